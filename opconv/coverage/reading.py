"""Reading case files and operator folders into tallies of coverage, a batch at a time."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct

from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.coverage.tally import Detail, Tallier, Tally, Verdicts
from opconv.operators.declared.catalog import Catalog

_BATCH_BYTES = 2**21
# Applies a function to each batch, in order; the command line's shows progress and uses workers.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


class Lookup(Struct, frozen=True):
    """Where definitions are. `run` tells runs apart, since a catalog remembers the files that it has read."""

    ops: tuple[Path, ...]
    run: bytes

    def new_catalog(self) -> Catalog:
        return Catalog(self.ops)


@lru_cache(2)
def catalog_of(lookup: Lookup) -> Catalog:
    return lookup.new_catalog()


class Job(Struct, frozen=True):
    """Everything that a worker needs to know."""

    options: ReadOptions
    lookup: Lookup
    chip: str | None
    detail: Detail


class Part(NamedTuple):
    """The files of one operator folder, or one file outside any. `folders` are those that count whole."""

    sources: list[tuple[CaseSource, Verdicts]]
    folders: list[Path]


class Batch(NamedTuple):
    parts: list[Part]
    size: int


def parts_of(
    catalog: Catalog, sources: Iterable[CaseSource], folders: Iterable[Path], verdicts: Mapping[str, Verdicts]
) -> list[Part]:
    """A folder goes with its files, so that one worker reads its definition once for both."""
    parts: dict[object, Part] = {}
    for source in sources:
        of_file = verdicts.get(os.path.realpath(source.path), {}) if verdicts else {}
        owner = catalog.operator_folder(source.path) or source.path
        parts.setdefault(owner, Part([], [])).sources.append((source, of_file))
    for folder in folders:
        parts.setdefault(folder, Part([], [])).folders.append(folder)
    return list(parts.values())


def tallies_of(job: Job, parts: Sequence[Part], mapper: Mapper) -> Iterator[Tally]:
    """One for each part, in order."""
    batches: list[Batch] = []
    for part in parts:
        size = sum(source.size for source, _ in part.sources) + 60_000 * len(part.folders)
        if batches and batches[-1].size < _BATCH_BYTES:
            batches[-1] = Batch([*batches[-1].parts, part], batches[-1].size + size)
        else:
            batches.append(Batch([part], size))
    for tallies in mapper(partial(_tally_batch, job), batches):
        yield from tallies


def _tally_batch(job: Job, batch: Batch) -> list[Tally]:
    return [_tally(job, part) for part in batch.parts]


def _tally(job: Job, part: Part) -> Tally:
    tallier = Tallier(catalog_of(job.lookup), job.chip, job.detail)
    for source, verdicts in part.sources:
        if file := read_source(source, job.options):
            cases = ((case, place.position, place.line) for case, place in file.placed())
            tallier.add_file(file.path, file.format == "canonical", cases, verdicts)
            tallier.tally.findings += [finding for finding in file.findings if finding.severity == "error"]
    for folder in part.folders:
        tallier.add_folder(folder)
    return tallier.tally
