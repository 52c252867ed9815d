"""The files that a change consists of, as git tells them."""

import os
from pathlib import Path
from typing import NamedTuple

from opconv.language import tr
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.git import git, listed_paths, work_tree


class Change(NamedTuple):
    """The work tree against the commit `base`. Paths are absolute; `renamed` maps old to new, from `root`."""

    root: Path
    base: str
    paths: list[Path]
    renamed: dict[str, str]
    warning: str | None = None

    def has_old_link(self, name: str) -> bool:
        """Whether this is a link that the change leaves alone. A copy of the base commit has no links."""
        path = Path(name)
        return path.is_symlink() and real_path(path.parent) / path.name not in self.paths


def changed_files(ref: str, paths: list[str]) -> Change:
    start = Path(paths[0])
    root = work_tree(start)
    if any(work_tree(Path(path)) != root for path in paths):
        raise OpconvError(tr("--since compares one repository; give each a run of its own"))
    if root is None:
        raise OpconvError(tr("--since needs a git repository, and {start} is in none", start=start))
    is_shallow = git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    try:
        base = git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    except OpconvError:
        advice = (
            tr("; this clone is shallow, so fetch it first (git fetch --deepen, or fetch-depth: 0)")
            if is_shallow
            else ""
        )
        raise OpconvError(
            tr("git does not know the commit {ref!r}{advice}", ref=ref, advice=advice)
        ) from None
    warning = None
    try:
        base = git(root, "merge-base", base, "HEAD").decode().strip()
    except OpconvError:
        why = (
            tr("this clone is too shallow to show where HEAD left")
            if is_shallow
            else tr("HEAD shares no history with")
        )
        warning = tr("{why} {ref}, so the work tree is compared with {ref} itself", why=why, ref=ref)
    fields = iter(listed_paths(root, "diff", "-z", "--raw", "--no-abbrev", "--find-renames", base, "--"))
    names: list[str] = []
    renamed: dict[str, str] = {}
    deleted: dict[str, str] = {}
    for details in fields:
        *_, blob, _, status = details.split()
        names.append(next(fields))
        if status[0] in "RC":
            names.append(next(fields))
            renamed |= {names[-2]: names[-1]} if status[0] == "R" else {}
        elif status == "D":
            deleted[names[-1]] = blob
    untracked = listed_paths(root, "ls-files", "-z", "--others", "--exclude-standard")
    renamed |= _moved_without_git(root, deleted, untracked)
    return Change(root, base, [root / name for name in (*names, *untracked)], renamed, warning)


def _moved_without_git(root: Path, deleted: dict[str, str], untracked: list[str]) -> dict[str, str]:
    """git finds no rename to an untracked file. These have the name and the content of a deleted one."""
    gone = {(Path(name).name, blob): name for name, blob in deleted.items()}
    file_names = {name for name, _ in gone}
    found = [name for name in untracked if Path(name).name in file_names and (root / name).is_file()]
    lines = b"".join(b"./%s\n" % os.fsencode(name) for name in found)
    try:
        blobs = git(root, "hash-object", "--stdin-paths", given=lines).decode().split() if found else []
    except OpconvError:  # a file that cannot be opened
        return {}
    keys = ((Path(name).name, blob) for name, blob in zip(found, blobs, strict=False))
    return {gone[key]: name for key, name in zip(keys, found, strict=False) if key in gone}
