"""A list of changed files, as `--files-from` takes it."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from opconv.convert.casefile import Unreadable
from opconv.convert.shared.text import decode
from opconv.language import tr
from opconv.model.findings import Finding, Severity
from opconv.support.errors import OpconvError
from opconv.support.files import absolute, is_within
from opconv.support.git import git, listed_paths
from opconv.support.words import shown


class FileList(NamedTuple):
    """`unplaced` has a finding for each line that names neither a file here nor a deleted one."""

    paths: list[Path]
    unplaced: list[Finding]


def read_file_list(list_file: str, root: Path, within: Sequence[str]) -> FileList:
    """Its paths are relative to the repository's root, or else to here."""
    try:
        data = sys.stdin.buffer.read() if list_file == "-" else Path(list_file).read_bytes()
        lines = decode(data, None).content.replace("\0", "\n").splitlines()
    except OSError as error:
        raise OpconvError(
            tr("cannot read {list_file}: {strerror}", list_file=list_file, strerror=error.strerror)
        ) from error
    except Unreadable as error:
        raise OpconvError(tr("cannot read {list_file}: {error}", list_file=list_file, error=error)) from error
    paths, unplaced = [], []
    missing: dict[int, str] = {}

    def report(number: int, severity: Severity, what: str, help: str) -> None:
        message = f"{shown(lines[number - 1].strip(), 200)} " + what
        unplaced.append(Finding("unplaced-path", severity, message, list_file, number, help=help))

    for number, line in enumerate(lines, 1):
        if not (name := _unquoted(line.strip())):
            continue
        path = absolute(name if os.path.lexists(name) and not os.path.lexists(root / name) else root / name)
        paths.append(path)
        if not os.path.lexists(path):
            missing[number] = name
        elif not is_within(path, [root, *within]):
            report(
                number,
                "error",
                tr("lies outside the repository, so it is not checked"),
                tr("name it as a PATH"),
            )
    history = _history(root, set(missing.values())) if missing else _History(set(), [], False)
    for number, name in missing.items():
        if absolute(root / name) in history.ever or absolute(name) in history.ever:
            continue
        if meant := next(_meant_by(name, root, history.tracked), None):
            help = tr("write {meant}: one path a line, from the repository's root", meant=meant)
            report(number, "error", tr("is no path here, so it is not checked"), help)
        elif history.is_whole:
            report(number, "warning", tr("is no file, and git knows of no such file"), tr("correct the list"))
        else:
            report(
                number,
                "note",
                tr("is no file, and is taken for a deleted one"),
                tr("leave out deleted files"),
            )
    return FileList(paths, unplaced)


def _unquoted(name: str) -> str:
    """git prints a path with non-ASCII letters in quotes, with its bytes in octal."""
    if len(name) > 1 and name[0] == name[-1] == '"':
        data = name[1:-1].encode().decode("unicode_escape", "replace").encode("latin-1", "replace")
        return os.fsdecode(data).replace("\0", "\\0")
    return name


class _History(NamedTuple):
    ever: set[Path]
    tracked: list[str]
    is_whole: bool


def _history(root: Path, wanted: set[str]) -> _History:
    try:
        tracked = listed_paths(root, "ls-files", "-z")
        past = listed_paths(root, "ls-tree", "-r", "-z", "--name-only", "HEAD")
        if wanted.difference(tracked, past):  # a long history takes seconds, which a commit's hook is spared
            past += listed_paths(root, "log", "--all", "-z", "--format=", "--name-only", "--no-renames")
        is_whole = git(root, "rev-parse", "--is-shallow-repository").strip() == b"false"
    except OpconvError:
        return _History(set(), [], False)
    return _History({root / name for name in {*tracked, *past}}, tracked, is_whole)


def _meant_by(line: str, root: Path, tracked: list[str]) -> Iterator[str]:
    """Files that a line holds in another form: after a status, among others, or from another folder."""
    line = line.replace("\\", "/")
    names = re.split(r"""[\s,;"'\[\]]+""", line)
    parts = line.split("/")
    # A deleted experimental/math/x.csv does not mean math/x.csv, nor does old/README.md mean README.md.
    if not parts[0] or not os.path.lexists(root / parts[0]):
        names += ["/".join(parts[at:]) for at in range(1, len(parts) - 1)]
        names += [name for name in tracked if name.endswith(f"/{line}")] if len(parts) > 1 else []
    return (name for name in (line, *names) if os.path.isfile(root / name))  # noqa: PTH113 (never raises)
