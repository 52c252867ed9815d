"""The cheapest cases among some files that cover all that the files cover."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from opconv.convert.search import CaseSource
from opconv.coverage.choice import CoverageChoice
from opconv.coverage.minimal import cheapest_subset
from opconv.coverage.tally import Counted, tallies_of
from opconv.language import tr
from opconv.model.case import Case
from opconv.model.findings import Finding
from opconv.project.project import Project, Scope
from opconv.support.errors import OpconvError


class Minimized(NamedTuple):
    """`kept` of `cases` in all, which take `kept_bytes` of `bytes`. Cases that cover nothing take none."""

    kept: list[Case]
    cases: int
    kept_bytes: int
    bytes: int
    unproven: int
    findings: list[Finding]


class _Picks(NamedTuple):
    """The names of the cases wanted from a file, by their place in it."""

    source: CaseSource
    names: dict[int, str]

    @property
    def size(self) -> int:
        return self.source.size


def minimized(project: Project, sources: Sequence[CaseSource]) -> Minimized:
    """Files are read twice, which is quicker than handing every case back."""
    tallies = list(tallies_of(project, project.units(Scope(list(sources), [])), CoverageChoice(), "sizes"))
    counted = _candidates([case for tally in tallies for case in tally.counted])
    subset = cheapest_subset(counted)
    names: dict[str, dict[int, str]] = {}
    for case in subset.kept:
        names.setdefault(case.path, {})[case.index] = case.name
    read_as = [os.fsencode(source.path).decode(errors="replace") for source in sources]
    picks = [
        _Picks(source, names[path]) for source, path in zip(sources, read_as, strict=True) if path in names
    ]
    return Minimized(
        [case for cases in project.each(partial(_picked, project), picks, "Reading") for case in cases],
        sum(tally.cases for tally in tallies),
        sum(case.size for case in subset.kept),
        sum(case.size for case in counted),
        subset.unproven,
        [finding for tally in tallies for finding in tally.findings],
    )


def _candidates(counted: list[Counted]) -> list[Counted]:
    """A case in a file that is not run is kept only for what no running case covers, so no test is lost."""
    cases = [case for case in counted if case.left_out not in ("disabled", "expected-to-fail", "no-chip")]
    if not any(case.left_out for case in cases):
        return cases
    running = {
        (target, cell) for one in cases if not one.left_out for target, cells in one.cells for cell in cells
    }
    for case in cases:
        if case.left_out:
            case.cells = [
                (on, [cell for cell in cells if (on, cell) not in running]) for on, cells in case.cells
            ]
    return cases


def _picked(project: Project, picks: _Picks) -> list[Case]:
    file = project.read(picks.source)
    placed = file.placed() if file else ()
    cases = [case for case, place in placed if picks.names.get(place.position) == case.name]
    if len(cases) != len(picks.names):
        raise OpconvError(tr("{path} gave other cases when it was read again", path=picks.source.path))
    return cases
