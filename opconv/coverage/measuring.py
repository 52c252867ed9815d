"""One measurement of coverage, from the paths asked for to the finished tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from opconv.convert.search import CaseSource
from opconv.coverage.choice import CoverageChoice
from opconv.coverage.tables import Measure, measure
from opconv.coverage.tally import Detail, tallies_of
from opconv.coverage.unread import flattering, newly_unread
from opconv.coverage.verdicts import Verdicts, read_verdicts
from opconv.language import tr
from opconv.project.base import no_longer_cases
from opconv.project.change import Change
from opconv.project.hits import check_chip, declared_by_chip
from opconv.project.project import Project, Scope
from opconv.project.since import Since
from opconv.support.errors import OpconvError
from opconv.support.files import is_within, real_path


def measured(
    project: Project,
    paths: list[str],
    sources: list[CaseSource],
    chip: str | None = None,
    results: Sequence[Path] = (),
    since: Since | None = None,
    detail: Detail = "none",
    whole: bool = True,
) -> Measure:
    """`sources` are the case files found in `paths`, and `results` the JSON of runs.

    With `since`, and unless the `whole` is asked for, only what the change bears on is measured.
    """
    choice = CoverageChoice.of(project, chip)
    verdicts = read_verdicts(results)
    if since is None:
        folders = project.operator_folders(paths)
        found = _whole(project, Scope(sources, folders), choice, detail, verdicts, bool(results))
        return replace(found, flattering=list(flattering(found, project.catalog, folders, None)))
    from opconv.coverage.base import measured_sides
    from opconv.coverage.changes import changes_between

    change = since.change
    sources = _with_former_case_files(project, paths, sources, change)
    before, after, touched, chips = measured_sides(project, change, paths, sources, choice, verdicts)
    if whole:
        folders = project.operator_folders(paths)
        found = _whole(project, Scope(sources, folders), choice, detail, verdicts, bool(results))
        found = replace(found, flattering=list(flattering(after, project.catalog, folders, (before, change))))
    else:
        _check_chips(project, paths, choice, chips)
        found = replace(after, is_whole=False)
    unread = newly_unread(before, after, change, project, paths)
    return replace(
        found,
        changes=changes_between(before, after, touched),
        newly_unread=[finding for finding in unread if not choice.omits(finding.path)],
        settings_edits=since.edits,
    )


def with_refusals(project: Project, found: Measure) -> Measure:
    """Marks the cells that the operators' own code refuses. It takes about ten times as long as measuring."""
    if any(row.samples for row in found.entries):
        from opconv.coverage.acceptance import mark_refusals

        mark_refusals(project, found.entries)
    return replace(found, asked_own_code=True)


def _whole(
    project: Project,
    scope: Scope,
    choice: CoverageChoice,
    detail: Detail,
    verdicts: dict[str, Verdicts],
    needs_verdicts: bool,
) -> Measure:
    tallies = list(tallies_of(project, project.units(scope), choice, detail, verdicts))
    for chip in choice.chips:
        check_chip(chip, (one for tally in tallies for one in tally.chips))
    found = measure(tallies)
    if needs_verdicts and not found.with_verdict:
        raise OpconvError(tr("the results are for none of these cases; measure from the folder of that run"))
    return found


def _check_chips(project: Project, paths: list[str], choice: CoverageChoice, seen: set[str | None]) -> None:
    """The changed operators need not declare a chosen chip, so others are read until one does."""
    if seen.issuperset(choice.chips):
        return
    for folder in project.operator_folders(paths):
        seen = seen.union(*map(declared_by_chip, project.catalog.definitions(folder)))
        if seen.issuperset(choice.chips):
            return
    for chip in choice.chips:
        check_chip(chip, seen)


def _with_former_case_files(
    project: Project, paths: list[str], sources: list[CaseSource], change: Change
) -> list[CaseSource]:
    """A file that held cases before the change counts as named, so that it is reported if it has none now."""
    changed = {path for path in change.paths if is_within(path, paths)}
    read = [source.path for source in sources if real_path(source.path) in changed and project.read(source)]
    former = list(no_longer_cases(project, change._replace(paths=sorted(changed)), read))
    replaced = {real_path(source.path) for source in former}
    return [source for source in sources if real_path(source.path) not in replaced] + former
