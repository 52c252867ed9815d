"""Coverage at the base commit of a change. Only what the change bears on is read again."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from opconv.coverage.tables import Measure, measure, shown_name
from opconv.coverage.tally import Tally, tallies_of
from opconv.project.base import EarlierProject, moved_operators, project_before
from opconv.project.change import Change
from opconv.project.project import Project, Scope
from opconv.support.files import is_within


def measured_before(
    project: Project,
    change: Change,
    paths: Sequence[str],
    chip: str | None,
    today: Sequence[tuple[Scope, Tally]],
) -> Measure:
    with project_before(project, change, paths) as before:
        same, again = [], project.units(_copied(project, before, paths))
        for unit, tally in today:
            sources = [source for source in unit.sources if not before.has_changed(source.path)]
            folders = [folder for folder in unit.folders if not before.has_changed(folder)]
            # A definition that is missing today may have been there.
            definitions = {own_goals.definition for own_goals in tally.goals.values()}
            if (
                unit == (sources, folders)
                and all(definitions)
                and not any(map(before.has_changed, definitions))
            ):
                same.append(tally)
            else:
                again.append(Scope(sources, folders))
        same += tallies_of(before, again, chip)
    root = change.root
    moved = {root / old: root / new for old, new in moved_operators(change, project.catalog).items()}
    known = {target.folder for _, tally in today for target in tally.goals if target.folder}
    return measure(same, partial(_name_today, before, moved, {Path(name).resolve(): name for name in known}))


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
