"""The few questions that opconv asks git."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from opconv.language import tr
from opconv.support.errors import OpconvError
from opconv.support.files import real_path


def git(folder: Path, *arguments: str, given: bytes = b"") -> bytes:
    import subprocess

    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments], input=given, capture_output=True, check=False
        )
    except OSError as error:
        raise OpconvError(tr("cannot run git: {strerror}", strerror=error.strerror)) from error
    if done.returncode:
        raise OpconvError(
            tr(
                "git {arguments} failed: {decode}",
                arguments=arguments[0],
                decode=done.stderr.decode(errors="replace").strip(),
            )
        )
    return done.stdout


def listed_paths(folder: Path, *arguments: str) -> list[str]:
    """The paths that a git command prints; `arguments` must include `-z`."""
    return [os.fsdecode(name) for name in git(folder, *arguments).split(b"\0") if name]


def committed_versions(path: Path, most: int = 20) -> Iterator[bytes]:
    """The contents that the file has had, newest first. There are none outside a repository."""
    name = f"./{path.name}"
    with suppress(OpconvError):
        commits = git(path.parent, "--literal-pathspecs", "rev-list", f"-{most}", "HEAD", "--", name)
        for commit in commits.decode().split():
            yield git(path.parent, "cat-file", "blob", f"{commit}:{name}")


def work_tree(path: Path) -> Path | None:
    path = real_path(path)
    return next((folder for folder in (path, *path.parents) if (folder / ".git").exists()), None)
