"""Counting the cells that cases cover. Workers do this, and hand back only the counts."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from opconv.convert.casefile import CaseFile
from opconv.coverage.cells import Cell, parameter_cells, stated_combination
from opconv.coverage.goals import Goals, Measured, goals_of, kernel_targets, unreadable_in, without_figure
from opconv.coverage.hits import Given, can_cover, combination_hit, declared_by_chip, given_by
from opconv.coverage.shapes import shape_cells, stored_bytes
from opconv.coverage.values import SpecialValues
from opconv.model.case import Absent, Operand, OperandList, Scalar
from opconv.model.findings import Finding
from opconv.model.names import operator_key
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Found, Signature, UnreadDeclaration
from opconv.project.cases import BoundCase, bound_cases
from opconv.project.project import Project, Scope

# The verdict of each case of one file, by its place and name.
Verdicts = Mapping[tuple[int, str], str]
Outcome = Literal["cases", "passed", "failed"]
# What is kept of each case: nothing, its size, or also what a page shows of it.
Detail = Literal["none", "sizes", "text"]

# Counted like cells: every case, and each that does not fit what its operator declares.
ANY: Cell = ("total", "", "cases")
UNMATCHED: Cell = ("total", "", "unmatched")
_OUTCOMES: dict[str | None, Outcome] = {"pass": "passed", "fail": "failed", "error": "failed"}
_MOST_SHOWN = 8


class Counted(Struct, gc=False, array_like=True):
    """One case, with the cells that it covers on each chip."""

    path: str
    index: int
    line: int
    name: str
    size: int
    inputs: str
    verdict: str | None
    cells: list[tuple[Measured, list[Cell]]]


class Tally(Struct):
    """What one operator folder, or one file outside any, adds to the measure."""

    goals: dict[Measured, Goals] = {}
    counts: dict[tuple[Measured, Outcome], Counter[Cell]] = {}
    unreadable: list[UnreadDeclaration] = []
    chips: set[str | None] = set()  # every one that is declared, measured or not
    counted: list[Counted] = []
    findings: list[Finding] = []
    cases: int = 0
    inactive: int = 0
    unmatched: int = 0  # cases that are as declared on none of their chips
    with_verdict: int = 0


class _Route(NamedTuple):
    """A target that some cases count for, with the cell of each set of dtypes and formats seen so far."""

    target: Measured
    signature: Signature | None
    hits: dict[Given | None, Cell | None]


class Tallier:
    def __init__(self, catalog: Catalog, chip: str | None, detail: Detail) -> None:
        self.tally = Tally()
        self._catalog, self._chip, self._detail = catalog, chip, detail
        self._routes: dict[tuple[object, ...], list[_Route]] = {}

    def add_folder(self, folder: Path) -> None:
        """Everything that an operator folder declares counts, whether it has cases or not."""
        for found in self._catalog.definitions(folder):
            self._note(found)
            for target, signature in kernel_targets(found, self._chip):
                self.tally.goals[target] = goals_of(signature)
        for api in self._catalog.apis(folder):
            if isinstance(api, UnreadDeclaration):
                self.tally.unreadable.append(api)
            elif (own_goals := goals_of(api)).declared:
                self.tally.goals[Measured("api", operator_key(api.op), str(folder))] = own_goals

    def add_file(self, file: CaseFile, verdicts: Verdicts) -> None:
        tally, special_values = self.tally, SpecialValues()
        tally.findings += file.errors
        for bound in bound_cases(self._catalog, file):
            stated, index, line = bound.stated, bound.place.position, bound.place.line
            verdict = verdicts.get((index, stated.name))
            tally.cases += 1
            tally.with_verdict += verdict is not None
            key = stated.op, stated.level, bound.home, stated.chips
            if key not in self._routes:
                self._routes[key] = self._find_routes(bound)
            if not can_cover(stated):
                tally.inactive += 1
                continue
            case, signature = bound.case, bound.signature if bound.is_bound else None
            shared = [ANY, *parameter_cells(case, signature), *shape_cells(case), *special_values(case)]
            covered = [(route.target, shared + self._own_cells(route, bound)) for route in self._routes[key]]
            tally.unmatched += bool(covered) and all(UNMATCHED in own for _, own in covered)
            for target, cells in covered:
                self._count(target, "cases", cells)
                if verdict in _OUTCOMES:
                    self._count(target, _OUTCOMES[verdict], cells)
            if covered and self._detail != "none":
                inputs = _described(case.inputs) if self._detail == "text" else ""
                size = stored_bytes(case)
                tally.counted.append(
                    Counted(file.path, index, line, case.name, size, inputs, verdict, covered)
                )

    def _count(self, target: Measured, outcome: Outcome, cells: list[Cell]) -> None:
        if (target, outcome) not in self.tally.counts:
            self.tally.counts[target, outcome] = Counter()
        self.tally.counts[target, outcome].update(cells)

    def _find_routes(self, bound: BoundCase) -> list[_Route]:
        """What cases like this one count for. Its operator is measured on all chips all the same."""
        case, found = bound.stated, bound.found
        goals = self.tally.goals
        self._note(found)
        routes = []
        for target, signature in kernel_targets(found, self._chip):
            goals[target] = goals_of(signature)
            if bound.runs_on(target.chip or None):
                routes.append(_Route(target, signature, {}))
        if routes or not bound.runs_on(self._chip):
            return routes
        if found and found.signature and case.level == "api":
            target = Measured("api", operator_key(found.signature.op), str(found.folder))
            goals[target] = goals_of(found.signature)
            return [_Route(target, found.signature, {})]
        folder = self._catalog.operator_folder(bound.home)
        target, own_goals = without_figure(case.level, case.op, found, folder)
        goals.setdefault(target, own_goals)
        return [_Route(target, None, {})]

    def _own_cells(self, route: _Route, bound: BoundCase) -> list[Cell]:
        """The cells that depend on the chip."""
        if bound.case.level != "kernel":
            return [UNMATCHED] if route.signature and not bound.is_bound else []
        if route.signature is None:
            return [stated_combination(bound.case)]
        given = given_by(bound)
        if given not in route.hits:
            place = combination_hit(given, route.signature)
            route.hits[given] = None if place is None else self.tally.goals[route.target].declared[place]
        hit = route.hits[given]
        return [hit] if hit else [UNMATCHED, stated_combination(bound.case)]

    def _note(self, found: Found | None) -> None:
        self.tally.chips.update(declared_by_chip(found))
        if unreadable := unreadable_in(found):
            self.tally.unreadable.append(unreadable)


def _described(operands: tuple[Operand, ...]) -> str:
    words = []
    for one in operands[:_MOST_SHOWN]:
        if isinstance(one, OperandList):
            words.append(f"({_described(one.items[:1])}) x {len(one.items)}")
        elif isinstance(one, Absent | Scalar):
            words.append("absent" if isinstance(one, Absent) else one.dtype or "scalar")
        else:
            format = "" if one.stored_format == "ND" else f" {one.stored_format}"
            words.append(f"{one.dtype or ''}[{','.join(map(str, one.shape))}]{format}")
    return ", ".join(words) + (", ..." if len(operands) > _MOST_SHOWN else "")


class _Unit(NamedTuple):
    scope: Scope
    verdicts: list[Verdicts]  # for each of its files

    @property
    def size(self) -> int:
        return self.scope.size


def tallies_of(
    project: Project,
    units: Iterable[Scope],
    chip: str | None,
    detail: Detail = "none",
    verdicts: Mapping[str, Verdicts] | None = None,
) -> Iterator[Tally]:
    """One for each unit, in order. `verdicts` go by the real path of a case file."""
    work = [
        _Unit(
            unit, [verdicts.get(os.path.realpath(one.path), {}) if verdicts else {} for one in unit.sources]
        )
        for unit in units
    ]
    return project.each(partial(_tally, project, chip, detail), work, "Measuring")


def _tally(project: Project, chip: str | None, detail: Detail, unit: _Unit) -> Tally:
    tallier = Tallier(project.catalog, chip, detail)
    for source, verdicts in zip(unit.scope.sources, unit.verdicts, strict=True):
        if file := project.read(source):
            tallier.add_file(file, verdicts)
    for folder in unit.scope.folders:
        tallier.add_folder(folder)
    return tallier.tally
