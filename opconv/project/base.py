"""The project as it was at the base commit of a change: its files, and the settings that judge the change."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.model.findings import Finding
from opconv.project.change import Change
from opconv.support.errors import OpconvError
from opconv.support.files import absolute, real_path, shown_path
from opconv.support.git import git, listed_paths
from opconv.support.settings import Settings, content_of, find_settings, settings_paths, settings_table

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([\w./-]+)"', re.MULTILINE)


class BaseSettings(NamedTuple):
    """`edits` has a finding for each settings file that the change edits."""

    settings: Settings
    folder: Path
    edits: list[Finding]
    warning: str | None = None


def settings_before(change: Change, validate: Callable[[Settings], object] = bool) -> BaseSettings:
    """The working folder's settings without the change. `validate` raises for ones that cannot be used."""
    here = Path.cwd()
    contents = {path: content_before(change, path) for path in settings_paths(here)}
    edits = [
        settings_edit(path, f"the change edits the settings: {', '.join(keys)}")
        for path, content in contents.items()
        if (keys := _edited_keys(_flat_table(path, content), _flat_table(path, content_of(path))))
    ]
    try:
        settings, folder = find_settings(here, contents.get)
        validate(settings)
    except OpconvError as error:  # the change may be the one that mends them
        warning = f"the base commit's settings cannot be used, so the defaults apply: {error}"
        return BaseSettings(Settings(), real_path(here), edits, warning)
    kept = [name for name in settings.ops if (folder / name).exists()]
    if len(kept) < len(settings.ops):
        # The change has moved the definitions, and only its own settings say where to.
        today, today_folder = find_settings(here)
        settings = replace(settings, ops=(*kept, *map(str, today.ops_paths(today_folder, ()))))
    return BaseSettings(settings, folder, edits)


def settings_edit(path: Path, message: str) -> Finding:
    help = "the change is judged without this edit, which applies once it is in the base commit"
    return Finding("settings-changed", "note", message, shown_path(absolute(path)), help=help)


def _flat_table(path: Path, content: bytes | None) -> dict[str, Any] | None:
    """The settings by names such as `lint.ignore`; None where the file has none that can be read."""
    try:
        table = settings_table(path, content)
    except OpconvError:
        return None
    if not isinstance(table, dict):
        return None
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= {f"{key}.{k}": v for k, v in value.items()} if isinstance(value, dict) else {key: value}
    return flat


def _edited_keys(old: dict[str, Any] | None, new: dict[str, Any] | None) -> list[str]:
    if old == new:
        return []
    old, new = old or {}, new or {}
    # Even an empty table hides the settings above it.
    return [key for key in sorted(old | new) if old.get(key) != new.get(key)] or ["the whole table"]


def content_before(change: Change, path: Path) -> bytes | None:
    """None if there was no such file. One that is outside the repository, or ignored, is read as it is."""
    path = absolute(path)
    # Links are followed up to the repository. Inside it, they are followed as the base commit has them.
    top = next((f for f in reversed(path.parents) if real_path(f).is_relative_to(change.root)), None)
    if top is None:
        target = real_path(path)
        return content_before(change, target) if change.root in target.parents else content_of(path)
    path = real_path(top) / path.relative_to(top)
    name = f"{change.base}:{path.relative_to(change.root).as_posix()}\n".encode(errors="surrogateescape")
    answer = git(change.root, "cat-file", "--batch", "--follow-symlinks", given=name)
    header, _, content = answer.partition(b"\n")
    if re.fullmatch(rb"[0-9a-f]+ blob \d+", header):
        return content[:-1]
    return content_of(path) if {path, *path.parents, real_path(path)}.isdisjoint(change.paths) else None


@contextmanager
def copy_before(change: Change, names: Iterable[str]) -> Iterator[Path]:
    """A temporary repository with the regular files under these paths, and the headers that they include."""
    import tempfile

    blobs = {}
    for entry in listed_paths(change.root, "ls-tree", "-r", "-z", change.base):
        details, _, name = entry.partition("\t")
        if details.startswith("100") and {"..", ".git", ""}.isdisjoint(name.split("/")):
            blobs[name] = details.split()[2]
    prefixes = tuple("" if name == "." else f"{name}/" for name in names)
    wanted = [name for name in blobs if f"{name}/".startswith(prefixes)]
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve()
        (copy / ".git").mkdir()
        while wanted:
            included = set()
            contents = _contents(change.root, [blobs.pop(name) for name in wanted])
            for name, content in zip(wanted, contents, strict=True):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
                if name.endswith((".cpp", ".h", ".hpp", ".inc")) and "/op_kernel/" not in name:
                    folder = posixpath.dirname(name)
                    included |= {posixpath.normpath(posixpath.join(folder, h)) for h in included_by(content)}
            wanted = sorted(included & blobs.keys())
        yield copy


def included_by(source: bytes) -> list[str]:
    return [name.decode() for name in _INCLUDE.findall(source)]


def _contents(root: Path, blobs: list[str]) -> Iterator[bytes]:
    batch = git(root, "cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs).encode())
    at = 0
    for _ in blobs:
        start = batch.index(b"\n", at) + 1
        size = batch[at:start].split()[-1]
        if not size.isdigit():
            raise OpconvError("git lacks the content of the base commit; fetch it first")
        yield batch[start : start + int(size)]
        at = start + int(size) + 1
