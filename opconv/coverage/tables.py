"""Joining the workers' counts into the rows that every report is made from."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple, cast

from msgspec import Struct, structs

from opconv.coverage.cells import ASPECTS, Cell
from opconv.coverage.goals import Goals, Measured
from opconv.coverage.samples import MOST_SAMPLES, Sample
from opconv.coverage.tally import ANY, LEFT_OUT, MISMATCH, Counted, OperatorFolder, Outcome, Tally
from opconv.model.findings import Finding
from opconv.operators.declared.signature import UnreadDeclaration
from opconv.project.will_run import Reason

if TYPE_CHECKING:
    from pandas import DataFrame

ChangeKind = Literal["lost", "untested", "gained"]
CellState = Literal["covered", "not-run", "not-accepted", "missing"]
RowState = Literal["tested", "api", "not-run", "unread", "elsewhere", "none"]
_ASPECT_ORDER = {aspect: place for place, aspect in enumerate(ASPECTS)}
_FEW = 12
_NOTHING: Counter[Cell] = Counter()


class Refusal(Struct, frozen=True):
    """The check that refuses a cell. `message` is its author's, with `?` for what may be anything."""

    message: str
    path: str
    line: int

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}".removesuffix(": ")


class CellCount(Struct, gc=False):
    """`cases` will run, and `not_run` state the cell but will not."""

    aspect: str
    subject: str
    value: str
    declared: bool
    cases: int
    passed: int
    failed: int
    not_run: int
    refusal: Refusal | None = None

    @property
    def cell(self) -> Cell:
        return self.aspect, self.subject, self.value

    @property
    def state(self) -> CellState:
        if self.cases or self.not_run:
            return "covered" if self.cases else "not-run"
        return "not-accepted" if self.refusal else "missing"


class OperatorRow(Struct, dict=True):
    """A kernel on one chip, or an API. docs/coverage.md describes the fields."""

    level: str
    key: str
    op: str
    path: str
    chip: str
    definition: str
    note: str
    goals: Goals
    operator: OperatorFolder | None
    counts: dict[Outcome, Counter[Cell]] = {}
    samples: list[Sample] = []

    def _of(self, outcome: Outcome) -> Counter[Cell]:
        return self.counts.get(outcome, _NOTHING)

    def _hit(self, *outcomes: Outcome) -> int:
        counts = [self.counts[outcome] for outcome in outcomes if outcome in self.counts]
        return len(set().union(*counts).intersection(self.goals.declared)) if counts else 0

    @property
    def cases(self) -> int:
        return self._of("cases")[ANY]

    @cached_property
    def mismatches(self) -> dict[str, int]:
        """The cases that are not as declared, by the sentence that says why."""
        return {cell[2]: count for cell, count in self._of("cases").items() if cell[:2] == MISMATCH}

    @property
    def unmatched(self) -> int:
        return sum(self.mismatches.values())

    @cached_property
    def left_out(self) -> dict[Reason, int]:
        counts = self._of("not_run").items()
        return {cast(Reason, cell[2]): count for cell, count in counts if cell[:2] == LEFT_OUT}

    @cached_property
    def declared(self) -> int:
        return len(set(self.goals.declared))

    @cached_property
    def covered(self) -> int:
        return self._hit("cases")

    @cached_property
    def stated(self) -> int:
        return self._hit("cases", "not_run")

    @cached_property
    def passed(self) -> int:
        return self._hit("passed")

    @property
    def state(self) -> RowState:
        operator = self.operator
        if self.cases:
            return "tested"
        if operator and operator.api_cases and self.level == "kernel":
            return "api"
        if self.left_out:
            return "not-run"
        if operator and operator.unread:
            return "unread"
        return "elsewhere" if operator and operator.cases else "none"

    @cached_property
    def cells(self) -> list[CellCount]:
        cases, not_run = self._of("cases"), self._of("not_run")
        passed, failed = self._of("passed"), self._of("failed")
        declared = set(self.goals.declared)
        known = dict.fromkeys([*self.goals.declared, *(self.goals.others if self.counts else ()), *cases])
        known |= dict.fromkeys(not_run)
        # An input is optional if its operator says so, or if some case leaves it out.
        cells = [
            cell
            for cell in known
            if cell[0] != ANY[0] and (cell[0] != "optional" or ("optional", cell[1], "absent") in known)
        ]
        cells.sort(key=lambda cell: _ASPECT_ORDER[cell[0]])
        return [
            CellCount(
                *one,
                one in declared,
                cases.get(one, 0),
                passed.get(one, 0),
                failed.get(one, 0),
                not_run.get(one, 0),
            )
            for one in cells
        ]


class CellChange(NamedTuple):
    """A cell that is `gained`, `lost`, or newly declared and `untested`. A `declared` one moves a figure."""

    change: ChangeKind
    row: OperatorRow
    cell: CellCount
    declared: bool


class RowChange(NamedTuple):
    """One kernel on one chip, or one API. Of its `new` declared cells, `new_covered` have a case."""

    before: OperatorRow | None
    after: OperatorRow | None
    cells: list[CellChange]
    new: int
    new_covered: int

    @property
    def row(self) -> OperatorRow:
        row = self.after or self.before
        assert row is not None
        return row

    @property
    def is_different(self) -> bool:
        old, new = self.before, self.after
        return bool(self.cells) or not (old and new) or (old.cases, old.declared) != (new.cases, new.declared)


class Changes(NamedTuple):
    """`rows` are those of the operators that the change touches.

    `untested` are new operators with no case of any kind, and `removed` the keys of those that are gone.
    `shrunk` are the folders that have fewer cases, each with the number that it had.
    """

    rows: list[RowChange]
    untested: list[OperatorFolder]
    removed: set[str]
    shrunk: list[tuple[OperatorFolder, int]]

    @property
    def cells(self) -> list[CellChange]:
        return [cell for row in self.rows for cell in row.cells]

    @property
    def losses(self) -> list[CellChange]:
        """To delete an operator together with its cases leaves nothing untested."""
        lost = (one for one in self.cells if one.change == "lost" and one.declared)
        return [one for one in lost if one.row.key not in self.removed]

    @property
    def new_combinations(self) -> tuple[int, int]:
        """Those that are covered, and all that the change newly declares."""
        rows = [one for one in self.rows if one.row.level == "kernel"]
        return sum(one.new_covered for one in rows), sum(one.new for one in rows)


@dataclass(frozen=True)
class Measure:
    """`rows` has the place of each target in `entries`, and `left_out` the cases by reason and file."""

    entries: list[OperatorRow]
    rows: dict[Measured, int]
    folders: dict[str, OperatorFolder]
    unreadable: list[UnreadDeclaration]
    counted: list[Counted]
    findings: list[Finding]
    cases: int
    left_out: dict[Reason, Counter[str]]
    unmatched: int
    with_verdict: int
    asked_own_code: bool = False  # whether the operators' code was asked about the cells without a case
    is_whole: bool = True  # else it holds only what a change bears on
    flattering: Sequence[Finding] = ()  # what is unread and may make the share too high
    # Only for a change: what it gained and lost, what it made unreadable, and its edits of the settings.
    changes: Changes | None = None
    newly_unread: Sequence[Finding] = ()
    settings_edits: Sequence[Finding] = ()

    @property
    def kernels(self) -> list[OperatorRow]:
        return [row for row in self.entries if row.level == "kernel"]

    @property
    def apis(self) -> list[OperatorRow]:
        return [row for row in self.entries if row.level != "kernel"]

    @property
    def is_about_few(self) -> bool:
        """Whether so few operators have cases that a report can spell out each cell."""
        return len({(row.level, row.path, row.op) for row in self.entries if row.counts}) <= _FEW

    @property
    def without_cases(self) -> list[OperatorFolder]:
        return [folder for folder in self.folders.values() if folder.has_no_case]

    @property
    def operators(self) -> "DataFrame":
        texts = ["level", "op", "path", "chip", "definition", "note"]
        numbers = ["cases", "unmatched", "declared", "covered", "passed", "stated"]
        types = dict.fromkeys(texts, "object") | dict.fromkeys(numbers, "int64") | {"state": "object"}
        return _frame([tuple(getattr(row, name) for name in types) for row in self.entries], types)

    @property
    def cells(self) -> "DataFrame":
        types = {"operator": "int64"} | dict.fromkeys(["aspect", "subject", "value"], "object")
        types |= {"declared": "bool"} | dict.fromkeys(["cases", "passed", "failed", "not_run"], "int64")
        types |= {"not_accepted": "object"}
        rows = enumerate(self.entries)
        records = [
            (at, *structs.astuple(cell)[:-1], str(cell.refusal or ""))
            for at, row in rows
            for cell in row.cells
        ]
        return _frame(records, types)


def _frame(records: Sequence[tuple[object, ...]], types: dict[str, str]) -> "DataFrame":
    import pandas as pd  # it takes longer to import than a change takes to measure

    return pd.DataFrame(list(records), columns=list(types), dtype=object).astype(types)


def shown_name(path: str) -> str:
    """An absolute path, from the working folder if it lies there, and fit to be written to any report."""
    here = os.path.join(Path.cwd(), "")  # noqa: PTH118 (a thousand times quicker with text)
    name = "." if path == here[:-1] else path.removeprefix(here)
    return os.fsencode(name).decode(errors="replace").replace(os.sep, "/")


def measure(tallies: Sequence[Tally], name_of: Callable[[str], str] = shown_name) -> Measure:
    """`name_of` names a folder or file for the reader. Folders that it gives one name are one."""
    shown = cache(lambda path: path and name_of(path))
    folders = _folders(tallies, shown)
    found: dict[Measured, OperatorRow] = {}
    named: dict[Measured, Measured] = {}
    left_out: dict[Reason, Counter[str]] = {}
    for tally in tallies:
        for target, goals in tally.goals.items():
            level, key, folder, chip = target
            name = named[target] = Measured(level, key, path := shown(folder), chip)
            if name not in found:
                definition, operator = shown(goals.definition), folders.get(path)
                found[name] = OperatorRow(
                    level, key, goals.op, path, chip, definition, goals.note, goals, operator
                )
        for (target, outcome), counts in tally.counts.items():
            own = found[named[target]].counts
            own[outcome] = own[outcome] + counts if outcome in own else counts
        for target, samples in tally.samples.items():
            kept = found[named[target]].samples
            kept += list(samples.values())[: MOST_SAMPLES - len(kept)]
        for (reason, file), count in tally.left_out.items():
            left_out.setdefault(reason, Counter())[file] += count
    targets = sorted(found, key=lambda target: (target.level != "kernel", target.key, target))
    places = {target: row for row, target in enumerate(targets)}
    unreadable = {one.path: one for tally in tallies for one in tally.unreadable}
    return Measure(
        [found[target] for target in targets],
        {target: places[name] for target, name in named.items()},
        folders,
        [_with_shown_path(one, shown) for _, one in sorted(unreadable.items())],
        [case for tally in tallies for case in tally.counted],
        [finding for tally in tallies for finding in tally.findings],
        sum(tally.cases for tally in tallies),
        left_out,
        sum(tally.unmatched for tally in tallies),
        sum(tally.with_verdict for tally in tallies),
    )


def _with_shown_path(one: UnreadDeclaration, shown: Callable[[str], str]) -> UnreadDeclaration:
    return structs.replace(one, path=Path(shown(str(one.path))))


def _folders(tallies: Sequence[Tally], shown: Callable[[str], str]) -> dict[str, OperatorFolder]:
    folders: dict[str, OperatorFolder] = {}
    for part in (part for tally in tallies for part in tally.folders.values()):
        whole = folders.setdefault(shown(part.path), OperatorFolder(shown(part.path)))
        whole.kernels += part.kernels
        whole.apis += part.apis
        whole.cases += part.cases
        whole.api_cases += part.api_cases
        whole.unread += part.unread
        whole.unreadable += [_with_shown_path(one, shown) for one in part.unreadable]
    return dict(sorted(folders.items()))
