"""One measurement of coverage, from the paths asked for to the finished tables."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from opconv.convert.search import CaseSource
from opconv.coverage.hits import check_chip
from opconv.coverage.tally import Detail, tallies_of
from opconv.coverage.verdicts import read_verdicts
from opconv.project.base import no_longer_cases
from opconv.project.change import Change
from opconv.project.project import Project, Scope
from opconv.project.since import Since
from opconv.support.errors import OpconvError
from opconv.support.files import is_within, real_path

if TYPE_CHECKING:
    from opconv.coverage.tables import Measure


def measured(
    project: Project,
    paths: list[str],
    sources: list[CaseSource],
    chip: str | None = None,
    results: Sequence[Path] = (),
    since: Since | None = None,
    detail: Detail = "none",
) -> "Measure":
    """`sources` are the case files found in `paths`, and `results` the JSON of runs."""
    chip, folders = chip and chip.lower(), project.operator_folders(paths)
    if since:
        sources = _with_former_case_files(project, paths, sources, since.change)
    units = project.units(Scope(sources, folders))
    coming = tallies_of(project, units, chip, detail, read_verdicts(results))
    tallies = list(islice(coming, 1))
    from opconv.coverage.tables import measure  # pandas loads while the workers work
    from opconv.coverage.unread import flattering, newly_unread

    tallies += coming
    found = measure(tallies)
    check_chip(chip, (one for tally in tallies for one in tally.chips))
    if results and not found.with_verdict:
        raise OpconvError("the results are for none of these cases; measure from the folder of that run")
    if since is None:
        return replace(found, flattering=list(flattering(found, project.catalog, folders, None)))
    from opconv.coverage.base import measured_before
    from opconv.coverage.changes import changes_between

    change = since.change
    before = measured_before(project, change, paths, chip, list(zip(units, tallies, strict=True)))
    return replace(
        found,
        flattering=list(flattering(found, project.catalog, folders, (before, change))),
        changes=changes_between(before, found),
        newly_unread=newly_unread(before, found, change, project, paths),
        settings_edits=since.edits,
    )


def _with_former_case_files(
    project: Project, paths: list[str], sources: list[CaseSource], change: Change
) -> list[CaseSource]:
    """A file that held cases before the change counts as named, so that it is reported if it has none now."""
    changed = {path for path in change.paths if is_within(path, paths)}
    read = [source.path for source in sources if real_path(source.path) in changed and project.read(source)]
    former = list(no_longer_cases(project, change._replace(paths=sorted(changed)), read))
    replaced = {real_path(source.path) for source in former}
    return [source for source in sources if real_path(source.path) not in replaced] + former
