"""The operators that a change bears on, measured today and at the base commit. No other is read."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from opconv.convert.search import CaseSource
from opconv.coverage.choice import CoverageChoice
from opconv.coverage.tables import Measure, measure, shown_name
from opconv.coverage.tally import Tally, tallies_of
from opconv.coverage.verdicts import Verdicts
from opconv.model.names import operator_key
from opconv.project.base import EarlierProject, moved_operators, project_before
from opconv.project.change import Change
from opconv.project.project import Project, Scope
from opconv.project.touched import may_name, words_of
from opconv.support.files import is_within, real_path

# With more names than this, it is quicker to read every case file than to search each for them all.
_MOST_NAMES = 300


class BothSides(NamedTuple):
    """The rows of the `touched` folders are whole. Others have only the cases of the files that were read."""

    before: Measure
    after: Measure
    touched: set[str]
    chips: set[str | None]


def measured_sides(
    project: Project,
    change: Change,
    paths: Sequence[str],
    sources: list[CaseSource],
    choice: CoverageChoice,
    verdicts: dict[str, Verdicts],
) -> BothSides:
    """`sources` are all of today's case files in `paths`."""
    with project_before(project, change, paths) as before:
        changed = {source.path: source for source in sources if before.has_changed(source.path)}
        folders = _changed_folders(project, before, paths)
        today = list(
            tallies_of(project, project.units(Scope([*changed.values()], folders)), choice, verdicts=verdicts)
        )
        earlier = list(tallies_of(before, project.units(_copied(project, before, paths)), choice))

        # A file may hold the cases of an operator in another folder.
        reached = _folders_of(today) | {real_path(before.in_root(path)) for path in _folders_of(earlier)}
        others = [source for source in sources if source.path not in changed]
        if _declares_outside_folders(project, before):
            unchanged = [
                folder for folder in project.operator_folders(paths) if not before.has_changed(folder)
            ]
            same = list(tallies_of(project, project.units(Scope([], unchanged)), choice))
        else:
            unchanged = [
                one for one in sorted(reached) if not before.has_changed(one) and is_within(one, paths)
            ]
            same = list(tallies_of(project, project.units(Scope([], _as_given(unchanged, paths))), choice))
            others = _naming(project, others, [*today, *earlier, *same], reached)
        units = project.units(Scope(others, []))
        elsewhere = list(tallies_of(project, units, choice, verdicts=verdicts))
        today += same + elsewhere
        again = [
            unit
            for unit, tally in zip(units, elsewhere, strict=True)
            if not _is_same_before(before, unit, tally)
        ]
        earlier += same + [tally for unit, tally in zip(units, elsewhere, strict=True) if unit not in again]
        earlier += tallies_of(before, again, choice)
    root = change.root
    moved = {root / old: root / new for old, new in moved_operators(change, project.catalog).items()}
    known = {
        name for tally in today for name in (*tally.folders, *(one.folder for one in tally.goals)) if name
    }
    name_today = partial(_name_today, before, moved, {real_path(name): name for name in known})
    touched = {name_today(str(folder)) for folder in reached}
    chips = {chip for tally in today for chip in tally.chips}
    return BothSides(measure(earlier, name_today), measure(today), touched, chips)


def _changed_folders(project: Project, before: EarlierProject, paths: Sequence[str]) -> list[Path]:
    folders = [path for path in sorted(before.changed) if project.catalog.operator_folder(path) == path]
    return _as_given([folder for folder in folders if is_within(folder, paths)], paths)


def _as_given(folders: list[Path], paths: Sequence[str]) -> list[Path]:
    """Real paths, spelt as the search of `paths` spells them, which may be through a link."""
    given = {real_path(path): Path(path).absolute() for path in paths if Path(path).is_symlink()}
    return [
        next(
            (link / folder.relative_to(real) for real, link in given.items() if folder.is_relative_to(real)),
            folder,
        )
        for folder in folders
    ]


def _folders_of(tallies: list[Tally]) -> set[Path]:
    names = {name for tally in tallies for name in (*tally.folders, *(one.folder for one in tally.goals))}
    return {real_path(name) for name in names if name}


def _declares_outside_folders(project: Project, before: EarlierProject) -> bool:
    """Such a file, as an ops-info table or a prototype, may declare the operator of any case."""
    catalog = project.catalog
    return any(
        catalog.places_declared_by(path)
        and (catalog.declares_operator(path) or catalog.declares_operator(before.in_copy(path)))
        for path in before.changed
        if catalog.operator_folder(path) is None
    )


def _naming(
    project: Project, sources: list[CaseSource], tallies: list[Tally], folders: set[Path]
) -> list[CaseSource]:
    """The files that lie in these folders, or may hold cases of the operators in these tallies."""
    names = {target.key for tally in tallies for target in tally.goals} | {one.name for one in folders}
    names |= {
        name for tally in tallies for one in tally.folders.values() for name in (*one.kernels, *one.apis)
    }
    keys = {operator_key(name).removeprefix("aclnn") for name in names}
    if not keys or len(keys) > _MOST_NAMES:
        return sources if keys else []
    words = {b"%s " % words_of(key.encode(errors="replace")) for key in keys}

    def lies_there(source: CaseSource) -> bool:
        folder = project.catalog.tested_folder(source.path)
        return folder is not None and real_path(folder) in folders

    return [source for source in sources if lies_there(source) or may_name(project, source, words)]


def _is_same_before(before: EarlierProject, unit: Scope, tally: Tally) -> bool:
    # A definition that is missing today may have been there.
    definitions = {goals.definition for goals in tally.goals.values()}
    return all(definitions) and not any(map(before.has_changed, (*definitions, *tally.folders)))


def _copied(project: Project, before: EarlierProject, paths: Sequence[str]) -> Scope:
    """What the copy holds, with each case file under the path that it had in the repository."""
    sources = [
        source._replace(path=str(before.in_root(source.path)), content=Path(source.path).read_bytes())
        for source in before.find([before.copy])
        if is_within(before.in_root(source.path), paths)
    ]
    folders = [
        folder
        for folder in before.catalog.operator_folders(before.copy)
        if is_within(path := before.in_root(folder), paths)
        # The copy also holds single headers of operators that have not changed.
        and (before.has_changed(path) or project.catalog.operator_folder(path) != path)
    ]
    return Scope(sources, folders)


def _name_today(before: EarlierProject, moved: dict[Path, Path], spelt: dict[Path, str], name: str) -> str:
    """A folder may have been moved since, and may be known today by a path through a link."""
    path = before.in_root(name)
    path = moved.get(path, path)
    return shown_name(spelt.get(path, str(path)))
