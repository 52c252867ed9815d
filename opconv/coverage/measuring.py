"""One measurement of coverage, from the paths asked for to the finished tables."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.coverage.hits import check_chip
from opconv.coverage.reading import Job, Lookup, Mapper, catalog_of, parts_of, tallies_of
from opconv.coverage.tally import Detail
from opconv.coverage.verdicts import read_verdicts
from opconv.model.findings import Finding
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.settings import Settings

if TYPE_CHECKING:
    from opconv.coverage.tables import Measure
    from opconv.project.change import Change


class Request(NamedTuple):
    """`sources` are the case files found in `paths`, and `results` the JSON of runs."""

    paths: list[str]
    sources: list[CaseSource]
    results: Sequence[Path] = ()
    change: "Change | None" = None
    settings_edits: Sequence[Finding] = ()


def new_job(
    options: ReadOptions,
    settings: Settings,
    settings_folder: Path,
    ops: Iterable[Path] = (),
    chip: str | None = None,
    detail: Detail = "none",
) -> Job:
    every_ops = settings.ops_paths(settings_folder, ops)
    return Job(options, Lookup(every_ops, os.urandom(8)), chip.lower() if chip else None, detail)


def shown_name(path: str) -> str:
    """An absolute path, from the working folder if it lies there, and fit to be written to any report."""
    here = os.path.join(Path.cwd(), "")  # noqa: PTH118 (a thousand times quicker with text)
    name = "." if path == here[:-1] else path.removeprefix(here)
    return os.fsencode(name).decode(errors="replace").replace(os.sep, "/")


def measured(job: Job, request: Request, mapper: Mapper = map) -> "Measure":
    catalog = catalog_of(job.lookup)
    folders = [f for path in request.paths if Path(path).is_dir() for f in catalog.operator_folders(path)]
    sources = _with_former_case_files(job, request, request.change) if request.change else request.sources
    parts = parts_of(catalog, sources, dict.fromkeys(folders), read_verdicts(request.results))
    coming = tallies_of(job, parts, mapper)
    tallies = list(islice(coming, 1))
    from opconv.coverage.tables import measure

    tallies += coming
    found = measure(tallies, shown_name)
    check_chip(job.chip, (chip for tally in tallies for chip in tally.chips))
    if request.results and not found.with_verdict:
        raise OpconvError("the results are for none of these cases; measure from the folder of that run")
    from opconv.coverage.unread import flattering, newly_unread

    if (change := request.change) is None:
        return replace(found, flattering=list(flattering(found, catalog, folders, None)))
    from opconv.coverage.base import measured_before
    from opconv.coverage.changes import changes_between

    before = measured_before(job, change, request.paths, list(zip(parts, tallies, strict=True)), mapper)
    return replace(
        found,
        flattering=list(flattering(found, catalog, folders, (before, change))),
        changes=changes_between(before, found),
        newly_unread=newly_unread(before, found, change, catalog, request.paths),
        settings_edits=request.settings_edits,
    )


def _with_former_case_files(job: Job, request: Request, change: "Change") -> list[CaseSource]:
    """A file that held cases before the change counts as named, so that it is reported if it has none now."""
    from opconv.project.touched import is_within
    from opconv.validators.earlier import no_longer_cases

    changed = {path for path in change.paths if is_within(path, request.paths)}
    read = [s.path for s in request.sources if real_path(s.path) in changed and read_source(s, job.options)]
    former = list(no_longer_cases(job.options, change._replace(paths=sorted(changed)), read))
    replaced = {real_path(source.path) for source in former}
    return [source for source in request.sources if real_path(source.path) not in replaced] + former
