"""Following a baseline's entries to where their files have been moved."""

import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from os.path import commonprefix, lexists
from pathlib import Path

from msgspec.structs import replace

from opconv.validators.baseline import TWIN, Keyed, Known, known_of, relative_to


def with_moves_followed(entries: Sequence[Known], findings: Sequence[Keyed], root: Path) -> list[Known]:
    """A file that is gone has moved to the file of the same name that has most of its findings.

    That file must have no entries of its own. A copy is not a move, so its findings are new.
    """
    listed = {entry.path for entry in entries}
    gone = {path for path in listed if not lexists(root / path)}
    if not gone:
        return list(entries)
    old_paths: dict[object, set[str]] = {}
    for entry in entries:
        if entry.path in gone:
            old_paths.setdefault(_likeness(entry), set()).add(entry.path)
    shared = Counter(
        (old, entry.path)
        for entry in set(_as_entries(findings, root))
        if entry.path not in listed
        for old in old_paths.get(_likeness(entry), ())
    )

    def rank(pair: tuple[str, str]) -> tuple[int, int, tuple[str, str]]:
        same_ending = len(commonprefix([path.split("/")[::-1] for path in pair]))  # noqa: RUF071
        return -shared[pair], -same_ending, pair

    moved: dict[str, str] = {}
    for old, new in sorted(shared, key=rank):
        if old not in moved and new not in listed:
            moved[old] = new
            listed.add(new)
    return [replace(entry, path=moved.get(entry.path, entry.path)) for entry in entries]


def _likeness(entry: Known) -> object:
    return posixpath.basename(entry.path), entry.rule, entry.field, entry.case, entry.content or entry.message


def _as_entries(findings: Sequence[Keyed], root: Path) -> Iterator[Known]:
    relative, groups = relative_to(root), set()
    for keyed in findings:
        yield known_of(keyed, relative(keyed.finding.path))
        if keyed.twins and id(keyed.twins) not in groups:  # a move can change which duplicate is reported
            groups.add(id(keyed.twins))
            for path, case in keyed.twins:
                yield Known(relative(path), keyed.finding.rule, "", case, keyed.finding.field, TWIN)
