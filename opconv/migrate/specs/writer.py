"""What the writers of the three tools' references share."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from opconv.language import tr
from opconv.migrate.plan import Move
from opconv.model.case import Case, Level
from opconv.operators.chips import chip_of, selected_chips, soc_name
from opconv.project.plugins.finding import Plugin, Role, Surroundings, surroundings, ttk_plugins
from opconv.project.project import Project
from opconv.support.files import absolute, real_path

Json = dict[str, Any]


class NotCarried(Exception):
    """Why a case's reference stays behind."""


@dataclass
class Carried:
    """What one case brings along. `kept` are the fields of the case that are therefore not lost."""

    op: str
    call: Json | None = None
    standard: Json | None = None
    row: Json = field(default_factory=dict)
    parameters: list[str] | None = None
    kept: tuple[str, ...] = ()
    level: Level | None = None  # of the written case
    why_none: str | None = None  # why the written case has no reference


class WrittenTable(NamedTuple):
    """A written file, and what its cases bring along, by their written names."""

    path: Path
    source: str
    cases: Sequence[tuple[str, Carried]]


class ReferenceWriter:
    """For the cases of one file that go to one folder. As it stands, it carries nothing.

    `home_folder` is where that folder will lie once a mirror has been copied into the repository.
    """

    def __init__(self, project: Project, path: str, folder: Path, home_folder: Path) -> None:
        self.project, self._path = project, path
        self.folder, self.home_folder = absolute(folder), absolute(home_folder)
        self.around = cache(self._around)
        self.places = cache(self._places)
        self._plugins: dict[object, list[Plugin]] = {}

    def carry(self, move: Move) -> Carried:
        """May give `move.written` a reference, and add to `move.notes`."""
        return self.native(move.written)

    def native(self, case: Case) -> Carried:
        """For a case that is in the tool's own terms."""
        return Carried(case.op, why_none=None if case.reference else tr("the case names none"))

    @classmethod
    def files(cls, tables: Sequence[WrittenTable]) -> dict[Path, str]:
        return {}

    @staticmethod
    def code_folder(table_folder: Path) -> Path:
        return table_folder

    def plugins(self, home: str, case: Case, role: Role) -> list[Plugin]:
        key = home, case.op, case.level, role
        if key not in self._plugins:
            self._plugins[key] = ttk_plugins(self.around(home), case, role)
        return self._plugins[key]

    def _around(self, home: str) -> Surroundings:
        return surroundings(self.project.catalog, self._path, home)

    def _places(self, file: Path) -> list[str]:
        """How written code finds an old file: from the repository, and from a mirror of it."""
        starts = (self.code_folder(self.home_folder), self.code_folder(self.folder))
        return list(dict.fromkeys(_relative(real_path(file), real_path(start)) for start in starts))


def _relative(file: Path, start: Path) -> str:
    try:
        return Path(os.path.relpath(file, start)).as_posix()
    except ValueError:  # another drive
        return file.as_posix()


def file_stem(op: str) -> str:
    return re.sub(r"\W", "_", op, flags=re.ASCII)[:100]


def chip_context(move: Move) -> Json:
    """What TTK tells a golden about the chip."""
    chips = selected_chips(move.bound.stated)
    chip = soc_name(chip_of(absolute(move.bound.home)) or next(iter(chips), "ascend950"))
    return {"short_soc_version": chip, "full_soc_version": chip}


def numbered(values: Iterable[Json | None]) -> tuple[list[Any], list[int]]:
    """The distinct values, and the place of each among them."""
    distinct: dict[str, tuple[int, Mapping[str, Any] | None]] = {}
    places = [distinct.setdefault(repr(value), (len(distinct), value))[0] for value in values]
    return [value for _, value in distinct.values()], places
