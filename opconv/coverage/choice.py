"""The chips and paths that one measurement is about."""

from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opconv.language import tr
from opconv.project.project import Project, Scope
from opconv.support.errors import OpconvError
from opconv.support.files import own_path

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec


class CoverageChoice(NamedTuple):
    """No `chips` stands for all. `omit` has gitignore patterns, from the folder `root`."""

    chips: tuple[str, ...] = ()
    omit: tuple[str, ...] = ()
    root: Path = Path()

    @classmethod
    def of(cls, project: Project, chip: str | None) -> "CoverageChoice":
        """The command line's chip replaces those of the settings."""
        settings = project.settings.coverage
        chips = dict.fromkeys(name.lower() for name in ([chip] if chip else settings.chips))
        return cls(tuple(chips), settings.omit, project.folder)

    def omits(self, path: Path | str, is_folder: bool = False) -> bool:
        if not self.omit or not (real := own_path(path)).is_relative_to(self.root):
            return False
        return _patterns(self.omit).match_file(real.relative_to(self.root).as_posix() + "/" * is_folder)

    def kept_sources(self, scope: Scope) -> Scope:
        return Scope([source for source in scope.sources if not self.omits(source.path)], scope.folders)


@lru_cache(4)
def _patterns(lines: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except ValueError as error:
        raise OpconvError(tr("coverage.omit has an invalid pattern: {error}", error=error)) from error
