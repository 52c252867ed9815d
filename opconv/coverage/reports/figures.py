"""The numbers and phrases that the reports share."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from opconv.coverage.tables import CellChange, CellCount, Changes, Measure, OperatorRow, RowState
from opconv.project.ci_layout import table_folder
from opconv.project.will_run import REASONS
from opconv.support.files import absolute
from opconv.support.words import counted

STATES: dict[RowState, str] = {
    "tested": "tested",
    "api": "reached through its API",
    "not-run": "no case will run",
    "unread": "its cases could not be read",
    "elsewhere": "only other chips or APIs of this operator have cases",
    "none": "no case of any kind",
}
ANY_CHIP = "any chip"


def percent(covered: int, declared: int) -> float | None:
    """The share as printed, to one decimal. Rounding never makes a part into nothing or all."""
    if not declared:
        return None
    share = round(100 * covered / declared, 1)
    return min(max(share, 0.1), 99.9) if 0 < covered < declared else share


class Figure(NamedTuple):
    """Sums over some rows. `untested` of them have no case that will run.

    Of those, `through_api` are reached through their API, and declare `api_combinations`.
    """

    declared: int
    covered: int
    passed: int
    operators: int
    untested: int
    stated: int
    through_api: int
    api_combinations: int

    @property
    def percent(self) -> float | None:
        return percent(self.covered, self.declared)

    @property
    def share(self) -> str:
        return share(self.covered, self.declared)

    def __str__(self) -> str:
        return f"{self.covered:,} of {self.declared:,} ({self.share})"


def share(covered: int, declared: int) -> str:
    return f"{percent(covered, declared):.1f}%" if declared else "-"


def figure(entries: Iterable[OperatorRow]) -> Figure:
    rows = [row for row in entries if row.declared]
    reached = [row.declared for row in rows if row.state == "api"]
    return Figure(
        sum(row.declared for row in rows),
        sum(row.covered for row in rows),
        sum(row.passed for row in rows),
        len(rows),
        sum(not row.cases for row in rows),
        sum(row.stated for row in rows),
        len(reached),
        sum(reached),
    )


def _figures(named: Iterable[tuple[str, OperatorRow]]) -> dict[str, Figure]:
    groups: dict[str, list[OperatorRow]] = {}
    for name, row in named:
        groups.setdefault(name, []).append(row)
    return {name: one for name in sorted(groups) if (one := figure(groups[name])).declared}


def by_chip(measure: Measure) -> dict[str, Figure]:
    """The largest first."""
    figures = _figures((row.chip, row) for row in measure.kernels)
    return dict(sorted(figures.items(), key=lambda item: -item[1].declared))


def by_folder(measure: Measure) -> dict[str, Figure]:
    """The kernels under each folder, at any depth, that holds some of them but not all."""
    rows = [row for row in measure.kernels if row.declared]
    above = {path: [str(one) for one in PurePosixPath(path).parents] for path in {row.path for row in rows}}
    figures = _figures((folder, row) for row in rows for folder in above[row.path])
    return {folder: one for folder, one in figures.items() if one.operators < len(rows)}


def row_note(row: OperatorRow) -> str:
    """What a reader must know beside the numbers of a row."""
    operator = row.operator
    notes = [row.note]
    if row.state == "api":
        notes.append(STATES["api"])
    if row.unmatched:
        notes.append(f"{row.unmatched:,} not as declared")
    notes += [f"{cases:,} left out: {REASONS[reason]}" for reason, cases in row.left_out.items()]
    if operator and operator.unread:
        notes.append(f"{counted(len(operator.unread), 'error')} left something unread")
    if operator and row.level == "api" and any(one.op == row.op for one in operator.unreadable):
        notes.append("some dtypes in its document could not be read")
    return "; ".join(filter(None, notes))


def case_folder(row: OperatorRow) -> str:
    """Where new cases for a kernel go."""
    return table_folder(absolute(row.path), row.chip or None).as_posix()


def fill_command(row: OperatorRow, every_chip: bool = False) -> str | None:
    """What writes cases for the combinations that have none, into the operator's own folder."""
    if row.level != "kernel" or row.stated == row.declared:
        return None
    path = f"./{row.path}" if row.path.startswith("-") else row.path
    chip = ["--chip", row.chip] if row.chip and not every_chip else []
    # The output folder mirrors paths from the working folder.
    output = ["-o", "new-cases"] if Path(path).is_absolute() else ["-o", "."]
    return shlex.join(["opconv", "fill", path, *chip, "--to", "ttk", *output])


def headlines(measure: Measure) -> Iterator[tuple[str, str]]:
    """Each figure that there is something declared for, with its name."""
    chips = list(by_chip(measure))
    where = f"on {chips[0]}" if len(chips) == 1 else f"on {len(chips)} chips"
    kernels = "Kernel dtype and format combinations" + (f" {where}" if any(chips) else "")
    for name, rows in ((kernels, measure.kernels), ("Documented API dtypes", measure.apis)):
        if (one := figure(rows)).declared:
            passed = f", {one.passed:,} by a case that passed" if measure.with_verdict else ""
            yield name, f"{one} covered{passed}"
        if one.stated > one.covered:
            yield "With the cases that will not run", f"{one.stated:,} of {one.declared:,} have a case"
        if one.through_api:
            reached = len({(row.path, row.key) for row in rows if row.declared and row.state == "api"})
            total = len({(row.path, row.key) for row in rows if row.declared})
            yield (
                "Kernels reached only through their API",
                f"{reached:,} of {total:,}, with {one.api_combinations:,} of the uncovered combinations",
            )
    if not chips:
        yield kernels, "none is declared here; --ops names a place with definitions"


def remarks(measure: Measure) -> Iterator[str]:
    """What the figures leave out."""
    if measure.unmatched:
        yield f"{counted(measure.unmatched, 'case')} with slots, dtypes or formats that are not declared"
    notes: Counter[str] = Counter()
    for row in measure.entries:
        notes[row.note] += row.cases
    for note, cases in sorted(notes.items()):
        if note and cases:
            yield f"{counted(cases, 'case')} with {note}"
    for reason, words in REASONS.items():
        if files := measure.left_out.get(reason):
            yield f"{counted(files.total(), 'case')} in {counted(len(files), 'file')} ({words})"
    if measure.findings:
        yield f"what {counted(len(measure.findings), 'error')} left unread"


def alerts(measure: Measure) -> Iterator[tuple[str, str, str]]:
    """What a reviewer of the change must know: a title, the file and the detail."""
    for finding in measure.settings_edits:
        yield "Measured without this edit", finding.path, finding.message
    for finding in measure.newly_unread:
        yield "Made unreadable", finding.path, finding.message


def cell_name(cell: CellCount) -> str:
    if cell.aspect == "combination":
        return cell.value + (" (undeclared)" if cell.subject == "undeclared" else "")
    if cell.aspect == "value" or cell.subject == "kind":
        return f"{cell.aspect} {cell.value}"
    return f"{cell.subject}{' length' * (cell.aspect == 'list')} {cell.value}"


def change_counts(changes: Changes) -> str:
    """How the figures moved."""
    counts = Counter(
        (
            "other cells"
            if not one.declared
            else "combinations"
            if one.row.level == "kernel"
            else "API dtypes",
            one.change,
        )
        for one in changes.cells
    )
    words = {"gained": "gained", "lost": "lost", "untested": "newly declared without a case"}
    parts = []
    for name in ("combinations", "API dtypes", "other cells"):
        if told := [f"{count:,} {word}" for kind, word in words.items() if (count := counts[name, kind])]:  # type: ignore[index]
            parts.append(f"{name}: {', '.join(told)}")
    return "; ".join(parts) or "nothing gained or lost"


def change_rows(changes: Changes) -> Iterator[tuple[str, str, str, list[str]]]:
    return grouped_cells(changes.cells)


def grouped_cells(changed: list[CellChange]) -> Iterator[tuple[str, str, str, list[str]]]:
    """The change, operator, chips and cells; losses first. Chips that changed alike share a row."""
    ordered = sorted(changed, key=lambda one: not one.declared)
    for change in ("lost", "untested", "gained"):
        cells: dict[tuple[str, str, str], list[str]] = {}
        for one in ordered:
            if one.change == change:
                cells.setdefault((one.row.path, one.row.op, one.row.chip), []).append(cell_name(one.cell))
        chips: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
        for (path, op, chip), names in cells.items():
            chips.setdefault((path, op, tuple(names)), []).append(chip)
        for (_, op, alike), names in chips.items():
            yield change, op, " ".join(names), list(alike)
