"""Counting the cells that cases cover. Workers do this, and hand back only the counts."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Literal, NamedTuple

from msgspec import Struct

from opconv.convert.casefile import CaseFile
from opconv.coverage.cells import Cell, parameter_cells, stated_combination
from opconv.coverage.choice import CoverageChoice
from opconv.coverage.goals import (
    Goals,
    Measured,
    goals_of,
    kernel_targets,
    unread_dtypes,
    unreadable_in,
    without_figure,
)
from opconv.coverage.samples import MOST_SAMPLES, Sample
from opconv.coverage.shapes import EMPTY, shape_cells, stored_bytes
from opconv.coverage.values import SpecialValues
from opconv.coverage.verdicts import Verdicts, verdict_on
from opconv.model.case import Absent, Case, Operand, OperandList, Scalar
from opconv.model.findings import Finding
from opconv.model.names import operator_key
from opconv.operators.declared.signature import Found, Signature, UnreadDeclaration
from opconv.project.base import EarlierProject
from opconv.project.cases import BoundCase, bound_cases
from opconv.project.hits import (
    Given,
    combination_hit,
    declared_by_chip,
    given_by,
    is_meant_for,
    why_unmatched,
)
from opconv.project.project import Project, Scope
from opconv.project.will_run import Reason, RunCheck

Outcome = Literal["cases", "passed", "failed", "not_run"]
# What is kept of each case: nothing, its size, or also what a page shows of it.
Detail = Literal["none", "sizes", "text"]

# Counted like cells: every case, and with a reason, each that is not as declared or will not run.
ANY: Cell = ("total", "", "cases")
MISMATCH, LEFT_OUT = ("total", "mismatch"), ("total", "left-out")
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
    left_out: Reason | None = None


class OperatorFolder(Struct):
    """What a folder defines, and its `cases` of any kind. Of those, `api_cases` call an API and will run.

    `unreadable` has definitions, and documents whose dtypes could not be read.
    """

    path: str
    kernels: list[str] = []
    apis: list[str] = []
    cases: int = 0
    api_cases: int = 0
    unread: list[Finding] = []
    unreadable: list[UnreadDeclaration] = []

    @property
    def name(self) -> str:
        return next(iter((*self.kernels, *self.apis)), self.path)

    @property
    def has_no_case(self) -> bool:
        return bool(self.kernels or self.apis) and not self.cases and not self.unread


class Tally(Struct):
    """What one operator folder, or one file outside any, adds to the measure."""

    goals: dict[Measured, Goals] = {}
    counts: dict[tuple[Measured, Outcome], Counter[Cell]] = {}
    samples: dict[Measured, dict[object, Sample]] = {}  # by their rank and the inputs that they give
    unreadable: list[UnreadDeclaration] = []
    chips: set[str | None] = set()  # every one that is declared, measured or not
    counted: list[Counted] = []
    findings: list[Finding] = []
    cases: int = 0
    left_out: dict[tuple[Reason, str], int] = {}  # by file
    folders: dict[str, OperatorFolder] = {}
    unmatched: int = 0  # cases that are as declared on none of their chips
    with_verdict: int = 0


class _Route(NamedTuple):
    """A target that some cases count for, with the cell of each set of dtypes and formats seen so far."""

    target: Measured
    signature: Signature | None
    hits: dict[Given | None, tuple[Cell, bool]]  # the combination, or why none is hit


class _Routes(NamedTuple):
    targets: list[_Route]
    folders: list[OperatorFolder]


class Tallier:
    def __init__(self, project: Project, choice: CoverageChoice, detail: Detail) -> None:
        self.tally = Tally()
        self._project, self._catalog, self._choice, self._detail = project, project.catalog, choice, detail
        self._earlier = project if isinstance(project, EarlierProject) else None
        self._routes: dict[tuple[object, ...], _Routes] = {}
        self._omits = cache(
            lambda folder: choice.omits(self._earlier.in_root(folder) if self._earlier else folder, True)
        )

    def add_folder(self, folder: Path) -> None:
        """Everything that an operator folder declares counts, whether it has cases or not."""
        if self._omits(folder):
            return
        operator, is_on_other_chips = self._folder(folder), False
        for found in self._catalog.definitions(folder):
            self._note(found)
            targets = kernel_targets(found, self._choice.chips)
            self.tally.goals |= {target: goals_of(signature) for target, signature in targets}
            operator.unreadable += filter(None, [unreadable_in(found)])
            if declared_by_chip(found) and not targets:
                is_on_other_chips = True
            elif declaration := found.signature or found.unreadable:
                operator.kernels.append(declaration.op)
        for api in self._catalog.apis(folder):
            if operator.kernels or not is_on_other_chips:
                operator.apis.append(api.op)
            if isinstance(api, UnreadDeclaration):
                self.tally.unreadable.append(api)
                operator.unreadable.append(api)
                continue
            operator.unreadable += filter(None, [unread_dtypes(api)])
            if (own_goals := goals_of(api)).declared:
                self.tally.goals[Measured("api", operator_key(api.op), str(folder))] = own_goals

    def add_file(self, file: CaseFile, verdicts: Verdicts) -> None:
        tally, special_values = self.tally, SpecialValues()
        tally.findings += file.errors
        if file.errors and (folder := self._tested_folder(file.path)):
            self._folder(folder).unread += file.errors
        check, executors = RunCheck(self._project, file, self._locate), _labelling_executors(file.cases)
        for bound in bound_cases(self._catalog, file):
            stated, index, line = bound.stated, bound.place.position, bound.place.line
            results = verdicts.get((index, stated.name))
            verdict = verdict_on(stated, results) if results else None
            tally.cases += 1
            tally.with_verdict += bool(results)
            op = executor if executors and (executor := _executor(stated)) in executors else stated.op
            key = op, stated.level, bound.home, stated.chips
            if key not in self._routes:
                self._routes[key] = self._find_routes(bound, op)
            routes, folders = self._routes[key]
            reason = check.why_not(bound)
            for operator in folders:
                operator.cases += 1
                operator.api_cases += reason is None and stated.level != "kernel"
            if not routes:
                continue
            case, signature = bound.case, bound.signature if bound.is_bound else None
            of_shapes = shape_cells(case)
            shared = [ANY, *parameter_cells(case, signature), *of_shapes, *special_values(case)]
            covered = [(route.target, shared + self._own_cells(route, bound)) for route in routes]
            if reason:
                tally.left_out[reason, file.path] = tally.left_out.get((reason, file.path), 0) + 1
                if reason == "expected-to-fail":  # it is no case for its dtypes or shapes
                    covered = [(target, [ANY]) for target, _ in covered]
                for target, cells in covered:
                    self._count(target, "not_run", [*cells, (*LEFT_OUT, reason)])
            else:
                tally.unmatched += all(cells[-1][:2] == MISMATCH for _, cells in covered)
                for target, cells in covered:
                    self._count(target, "cases", cells)
                    if verdict in _OUTCOMES:
                        self._count(target, _OUTCOMES[verdict], cells)
                if signature and EMPTY not in of_shapes:
                    self._keep_sample(routes, bound, (*of_shapes[:1], *map(type, case.inputs)))
            if self._detail != "none":
                inputs = _described(case.inputs) if self._detail == "text" else ""
                size = stored_bytes(case)
                tally.counted.append(
                    Counted(file.path, index, line, case.name, size, inputs, verdict, covered, reason)
                )

    def _keep_sample(self, routes: list[_Route], bound: BoundCase, kind: object) -> None:
        for route in routes:
            samples = self.tally.samples.setdefault(route.target, {})
            if route.signature and kind not in samples and len(samples) < MOST_SAMPLES:
                samples[kind] = Sample.of(bound)

    def _locate(self, path: Path) -> Path:
        earlier = self._earlier
        return earlier.in_copy(path) if earlier and earlier.has_changed(path) else path

    def _tested_folder(self, case_file: str) -> Path | None:
        """At the base commit, the folder may have been an operator's although it is none today."""
        path = Path(case_file)
        copied = self._locate(path)
        return (copied != path and self._catalog.operator_folder(copied)) or self._catalog.tested_folder(path)

    def _folder(self, folder: Path) -> OperatorFolder:
        name = str(self._earlier.in_root(folder) if self._earlier else folder)
        return self.tally.folders.setdefault(name, OperatorFolder(name))

    def _count(self, target: Measured, outcome: Outcome, cells: list[Cell]) -> None:
        if (target, outcome) not in self.tally.counts:
            self.tally.counts[target, outcome] = Counter()
        self.tally.counts[target, outcome].update(cells)

    def _find_routes(self, bound: BoundCase, op: str) -> _Routes:
        """A case belongs to the operator that declares it, and to the one whose tests it is among."""
        found, folder = bound.found, self._tested_folder(bound.home)
        owners = [one for one in (found.folder if found else None, folder) if one]
        if owners and self._omits(owners[0]):
            return _Routes([], [])
        folders = {one.path: one for one in map(self._folder, owners)}
        return _Routes(self._find_targets(bound, op, folder), list(folders.values()))

    def _find_targets(self, bound: BoundCase, op: str, folder: Path | None) -> list[_Route]:
        """What cases like this one count for. Its operator is measured on all chips all the same."""
        level, found = bound.stated.level, bound.found
        goals = self.tally.goals
        self._note(found)
        chosen: tuple[str | None, ...] = self._choice.chips or (None,)
        is_chosen = any(is_meant_for(bound, chip) for chip in chosen)
        routes = []
        for target, signature in kernel_targets(found, self._choice.chips):
            goals[target] = goals_of(signature)
            if is_meant_for(bound, target.chip) if target.chip else is_chosen:
                routes.append(_Route(target, signature, {}))
        if routes or not is_chosen:
            return routes
        if found and found.signature and level == "api":
            target = Measured("api", operator_key(found.signature.op), str(found.folder))
            goals[target] = goals_of(found.signature)
            return [_Route(target, found.signature, {})]
        target, own_goals = without_figure(level, op, found, folder)
        goals.setdefault(target, own_goals)
        return [_Route(target, None, {})]

    def _own_cells(self, route: _Route, bound: BoundCase) -> list[Cell]:
        """The cells that depend on the chip. A mismatch comes last."""
        signature = route.signature
        if bound.case.level != "kernel":
            return [(*MISMATCH, why_unmatched(None, signature))] if signature and not bound.is_bound else []
        if signature is None:
            return [stated_combination(bound.case)]
        given = given_by(bound)
        if given not in route.hits:
            place = combination_hit(given, signature)
            if place is None:
                route.hits[given] = (*MISMATCH, why_unmatched(given, signature)), False
            else:
                route.hits[given] = self.tally.goals[route.target].declared[place], True
        cell, is_hit = route.hits[given]
        return [cell] if is_hit else [stated_combination(bound.case), cell]

    def _note(self, found: Found | None) -> None:
        self.tally.chips.update(declared_by_chip(found))
        if unreadable := unreadable_in(found):
            self.tally.unreadable.append(unreadable)


def _executor(case: Case) -> str:
    """The executor of a case that names no API, no kernel and no function of a module."""
    reference = case.reference
    if case.level != "framework" or "." in case.op or reference is None or reference.kind != "executor":
        return ""
    return reference.target or ""


def _labelling_executors(cases: list[Case]) -> set[str]:
    """Those whose cases have several names, which then label the cases and name no operator."""
    names = Counter(executor for executor, _ in {(_executor(case), case.op) for case in cases})
    return {executor for executor, count in names.items() if executor and count > 1}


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
    choice: CoverageChoice,
    detail: Detail = "none",
    verdicts: Mapping[str, Verdicts] | None = None,
) -> Iterator[Tally]:
    """One for each unit, in order. `verdicts` go by the real path of a case file."""
    work = [
        _Unit(
            unit, [verdicts.get(os.path.realpath(one.path), {}) if verdicts else {} for one in unit.sources]
        )
        for unit in map(choice.kept_sources, units)
    ]
    return project.each(partial(_tally, project, choice, detail), work, "Measuring")


def _tally(project: Project, choice: CoverageChoice, detail: Detail, unit: _Unit) -> Tally:
    tallier = Tallier(project, choice, detail)
    for source, verdicts in zip(unit.scope.sources, unit.verdicts, strict=True):
        if file := project.read(source):
            tallier.add_file(file, verdicts)
    for folder in unit.scope.folders:
        tallier.add_folder(folder)
    return tallier.tally
