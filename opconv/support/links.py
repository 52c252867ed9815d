"""Symbolic links that came with a repository. Whoever committed one chose where it leads."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from opconv.language import tr
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.git import git, work_tree

_MOST_LINKS = 40  # as in Linux


def refuse_links(path: Path, inputs: Iterable[str] = (), force_option: str = "--force") -> None:
    """Refuse to write to `path` through a link of a repository. `inputs` are the paths being read."""
    if link := held_link(path, inputs):
        advice = tr("{force_option} writes through it", force_option=force_option)
        raise OpconvError(
            tr(
                "cannot write {path}: {link} is a link to {readlink}; {advice}",
                path=path,
                link=link,
                readlink=link.readlink(),
                advice=advice,
            )
        )


def held_link(path: Path, inputs: Iterable[str] = ()) -> Path | None:
    link = next((link for link in _links_on_the_way(path) if _is_held(link, inputs)), None)
    return link.relative_to(Path.cwd()) if link and link.is_relative_to(Path.cwd()) else link


def _links_on_the_way(path: Path) -> Iterator[Path]:
    steps, reached, followed = list(path.absolute().parts), Path(), 0
    while steps and followed < _MOST_LINKS:
        step = steps.pop(0)
        place = reached.parent if step == ".." else reached / step
        if os.path.islink(place):  # noqa: PTH114 (never raises)
            yield place
            steps[:0], followed = place.readlink().parts, followed + 1
        else:
            reached = place


def _is_held(link: Path, inputs: Iterable[str]) -> bool:
    if root := work_tree(link.parent):
        try:
            git(root, "check-ignore", "--quiet", "--", str(link))
        except OpconvError:
            return True
        return False  # an ignored link, such as build/, is the user's own
    # An unpacked archive has no .git, so the folders being worked on stand in for the repository.
    folders = {real_path(name) for name in (".", *inputs)} - {real_path(os.path.expanduser("~"))}  # noqa: PTH111
    return any(link.is_relative_to(folder) for folder in folders if folder != folder.parent)
