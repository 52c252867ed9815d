"""Coverage at the base commit of a change. Only what the change bears on is read again."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from opconv.convert.search import find_sources
from opconv.coverage.measuring import shown_name
from opconv.coverage.reading import Job, Lookup, Mapper, Part, catalog_of, parts_of, tallies_of
from opconv.coverage.tables import Measure, measure
from opconv.coverage.tally import Tally
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Found
from opconv.project.base import copy_before
from opconv.project.change import Change
from opconv.project.touched import definitions_including, is_within
from opconv.validators.earlier import moved_operators


class EarlierLookup(Lookup, frozen=True):
    """`copy` holds the `changed` operator folders and loose files of the repository `root` as they were."""

    root: Path
    copy: Path
    changed: frozenset[Path]

    def new_catalog(self) -> Catalog:
        return _EarlierCatalog(self)

    def has_changed(self, path: Path | str) -> bool:
        real = Path(path).resolve()
        return real in self.changed or not self.changed.isdisjoint(real.parents)

    def in_copy(self, path: Path | str) -> Path:
        return self.copy / Path(path).resolve().relative_to(self.root)

    def in_root(self, path: Path | str) -> Path:
        return self.root / Path(path).relative_to(self.copy)


class _EarlierCatalog(Catalog):
    def __init__(self, lookup: EarlierLookup) -> None:
        super().__init__(lookup.ops)
        self._lookup, self._copied = lookup, Catalog()

    def find(self, op: str, level: str, case_file: Path | str | None = None) -> Found | None:
        lookup, old = self._lookup, None
        if case_file is not None and is_within(case_file, [lookup.root]):
            old = self._copied.find(op, level, lookup.in_copy(case_file))
        today = super().find(op, level, case_file)
        declaration = (today.unreadable or today.signature) if today else None
        if declaration is None or (old and old.own_folder and lookup.has_changed(lookup.in_root(old.folder))):
            return old
        if lookup.has_changed(declaration.path):
            return self._copied.find(op, level, lookup.in_copy(declaration.path))
        return today


def measured_before(
    job: Job, change: Change, paths: Sequence[str], today: Sequence[tuple[Part, Tally]], mapper: Mapper
) -> Measure:
    root, catalog = change.root, catalog_of(job.lookup)
    including = [path.resolve() for path in definitions_including(change.paths, catalog, paths)]
    owners = (catalog.operator_folder(path) or path for path in (*change.paths, *including))
    changed = frozenset(owner for owner in owners if owner.is_relative_to(root))
    with copy_before(change, [path.relative_to(root).as_posix() for path in changed]) as copy:
        lookup = EarlierLookup(job.lookup.ops, job.lookup.run, root, copy, changed)
        same, again = [], _old_parts(job, lookup, paths)
        for part, tally in today:
            sources = [pair for pair in part.sources if not lookup.has_changed(pair[0].path)]
            folders = [folder for folder in part.folders if not lookup.has_changed(folder)]
            # A definition that is missing today may have been there.
            definitions = {yardstick.definition for yardstick in tally.yardsticks.values()}
            is_same = all(definitions) and not any(map(lookup.has_changed, definitions))
            if is_same and len(sources) + len(folders) == len(part.sources) + len(part.folders):
                same.append(tally)
            else:
                again.append(Part(sources, folders))
        same += tallies_of(replace(job, lookup=lookup, detail="none"), again, mapper)
    moved = {root / old: root / new for old, new in moved_operators(change, catalog).items()}
    known = {target.folder for _, tally in today for target in tally.yardsticks if target.folder}
    return measure(same, partial(_name_today, lookup, moved, {Path(name).resolve(): name for name in known}))


def _old_parts(job: Job, lookup: EarlierLookup, paths: Sequence[str]) -> list[Part]:
    """What the copy holds, with each case file under the path that it had in the repository."""
    sources = [
        source._replace(path=str(lookup.in_root(source.path)), content=Path(source.path).read_bytes())
        for source in find_sources([lookup.copy], job.options.limits.file_bytes)
        if is_within(lookup.in_root(source.path), paths)
    ]
    folders = [
        folder
        for folder in Catalog().operator_folders(lookup.copy)
        if is_within(path := lookup.in_root(folder), paths)
        # The copy also holds single headers of operators that have not changed.
        and (lookup.has_changed(path) or catalog_of(job.lookup).operator_folder(path) != path)
    ]
    return parts_of(catalog_of(job.lookup), sources, folders, {})


def _name_today(lookup: EarlierLookup, moved: dict[Path, Path], spelt: dict[Path, str], name: str) -> str:
    """A folder may have been moved since, and may be known today by a path through a link."""
    path = lookup.in_root(name) if Path(name).is_relative_to(lookup.copy) else Path(name)
    path = moved.get(path, path)
    return shown_name(spelt.get(path, str(path)))
