"""The files that a change consists of, from git or from a list."""

import os
import sys
from pathlib import Path
from typing import NamedTuple

from opconv.convert.casefile import Unreadable
from opconv.convert.text import decode
from opconv.operators.folders import absolute
from opconv.support.errors import OpconvError
from opconv.support.git import git, listed_paths, work_tree


class Change(NamedTuple):
    """The work tree against the commit `base`. Paths are absolute; `renamed` maps old to new, from `root`."""

    root: Path
    base: str
    paths: list[Path]
    renamed: dict[str, str]
    warning: str | None = None


def listed_in(list_file: str, root: Path) -> list[Path]:
    """The paths in a list of changed files, which are relative to the repository's root, or else to here."""
    try:
        data = sys.stdin.buffer.read() if list_file == "-" else Path(list_file).read_bytes()
        lines = decode(data, None).content.replace("\0", "\n").splitlines()
    except OSError as error:
        raise OpconvError(f"cannot read {list_file}: {error.strerror}") from error
    except Unreadable as error:
        raise OpconvError(f"cannot read {list_file}: {error}") from error
    names = [_unquoted(line.strip()) for line in lines if line.strip()]
    return [
        absolute(name if os.path.lexists(name) and not os.path.lexists(root / name) else root / name)
        for name in names
    ]


def _unquoted(name: str) -> str:
    """git prints a path with non-ASCII letters in quotes, with its bytes in octal."""
    if len(name) > 1 and name[0] == name[-1] == '"':
        return os.fsdecode(
            name[1:-1].encode().decode("unicode_escape", "replace").encode("latin-1", "replace")
        )
    return name


def change_since(ref: str, paths: list[str]) -> Change:
    start = Path(paths[0])
    root = work_tree(start)
    if any(work_tree(Path(path)) != root for path in paths):
        raise OpconvError("--since compares one repository; give each a run of its own")
    if root is None:
        raise OpconvError(f"--since needs a git repository, and {start} is in none")
    is_shallow = git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    try:
        base = git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    except OpconvError:
        advice = (
            "; this clone is shallow, so fetch it first (git fetch --deepen, or fetch-depth: 0)"
            if is_shallow
            else ""
        )
        raise OpconvError(f"git does not know the commit {ref!r}{advice}") from None
    warning = None
    try:
        base = git(root, "merge-base", base, "HEAD").decode().strip()
    except OpconvError:
        why = (
            "this clone is too shallow to show where HEAD left"
            if is_shallow
            else "HEAD shares no history with"
        )
        warning = f"{why} {ref}, so the work tree is compared with {ref} itself"
    fields = iter(listed_paths(root, "diff", "-z", "--name-status", "--find-renames", base, "--"))
    names: list[str] = []
    renamed: dict[str, str] = {}
    for status in fields:
        names.append(next(fields))
        if status[0] in "RC":
            names.append(next(fields))
            renamed |= {names[-2]: names[-1]} if status[0] == "R" else {}
    names += listed_paths(root, "ls-files", "-z", "--others", "--exclude-standard")
    return Change(root, base, [root / name for name in names], renamed, warning)
