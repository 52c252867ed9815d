"""The numbers and phrases that the reports share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from opconv.support.words import counted

if TYPE_CHECKING:
    from pandas import DataFrame

    from opconv.coverage.tables import Measure

ANY_CHIP = "any chip"


def percent(covered: int, declared: int) -> float | None:
    """The share as printed, to one decimal. Rounding never makes a part into nothing or all."""
    if not declared:
        return None
    share = round(100 * covered / declared, 1)
    return min(max(share, 0.1), 99.9) if 0 < covered < declared else share


class Figure(NamedTuple):
    """Sums over some rows of `operators`. `untested` of them have no case."""

    declared: int
    covered: int
    passed: int
    operators: int
    untested: int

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


def figure(operators: "DataFrame") -> Figure:
    rows = operators[operators["declared"] > 0]
    declared, covered, passed = (int(rows[column].sum()) for column in ("declared", "covered", "passed"))
    return Figure(declared, covered, passed, len(rows), int((rows["cases"] == 0).sum()))


def by_chip(measure: "Measure") -> dict[str, Figure]:
    """The largest first."""
    figures = {str(chip): figure(rows) for chip, rows in measure.kernels.groupby("chip")}
    return {
        chip: one for chip, one in sorted(figures.items(), key=lambda item: -item[1].declared) if one.declared
    }


def records(table: "DataFrame") -> Iterator[Any]:
    """Each row with its columns as attributes, and its label as `Index`."""
    return iter(table.itertuples())


def cells_of(measure: "Measure") -> list[list[Any]]:
    """For each row of `operators`, its rows of `cells`."""
    grouped: list[list[Any]] = [[] for _ in measure.goals]
    for cell in records(measure.cells):
        grouped[cell.operator].append(cell)
    return grouped


def headlines(measure: "Measure") -> Iterator[tuple[str, str]]:
    """Each figure that there is something declared for, with its name."""
    chips = list(by_chip(measure))
    where = f"on {chips[0]}" if len(chips) == 1 else f"on {len(chips)} chips"
    kernels = "Kernel dtype and format combinations" + (f" {where}" if any(chips) else "")
    for name, rows in ((kernels, measure.kernels), ("Documented API dtypes", measure.apis)):
        if (one := figure(rows)).declared:
            passed = f", {one.passed:,} by a case that passed" if measure.with_verdict else ""
            yield name, f"{one} covered{passed}"
    if not chips:
        yield kernels, "none is declared here; --ops names a place with definitions"


def remarks(measure: "Measure") -> Iterator[str]:
    """What the figures leave out."""
    operators = measure.operators
    if measure.unmatched:
        yield f"{counted(measure.unmatched, 'case')} with slots, dtypes or formats that are not declared"
    for note, cases in operators[operators["note"] != ""].groupby("note")["cases"].sum().items():
        yield f"{counted(cases, 'case')} with {note}"
    if measure.inactive:
        yield f"{counted(measure.inactive, 'case')} disabled or expected to fail"
    if measure.findings:
        yield f"what {counted(len(measure.findings), 'error')} left unread"


def alerts(measure: "Measure") -> Iterator[tuple[str, str, str]]:
    """What a reviewer of the change must know: a title, the file and the detail."""
    for finding in measure.settings_edits:
        yield "Measured without this edit", finding.path, finding.message
    for finding in measure.newly_unread:
        yield "Made unreadable", finding.path, finding.message


def cell_name(cell: Any) -> str:
    if cell.aspect == "combination":
        return str(cell.value) + (" (undeclared)" if cell.subject == "undeclared" else "")
    if cell.aspect == "value" or cell.subject == "kind":
        return f"{cell.aspect} {cell.value}"
    return f"{cell.subject}{' length' * (cell.aspect == 'list')} {cell.value}"


def change_counts(changes: "DataFrame") -> str:
    """How the figures moved."""
    declared = changes[changes["declared"]]
    is_kernel = declared["level"] == "kernel"
    parts = []
    for name, rows in (
        ("combinations", declared[is_kernel]),
        ("API dtypes", declared[~is_kernel]),
        ("other cells", changes[~changes["declared"]]),
    ):
        counts = rows["change"].value_counts()
        words = {"gained": "gained", "lost": "lost", "untested": "newly declared without a case"}
        if told := [f"{counts[kind]:,} {word}" for kind, word in words.items() if kind in counts]:
            parts.append(f"{name}: {', '.join(told)}")
    return "; ".join(parts) or "nothing gained or lost"


def change_rows(changes: "DataFrame") -> Iterator[tuple[str, str, str, list[str]]]:
    """The change, operator, chips and cells; losses first. Chips that changed alike share a row."""
    ordered = changes.sort_values("declared", ascending=False, kind="stable")
    named = ordered.assign(name=[cell_name(cell) for cell in records(ordered)])
    for change in ("lost", "untested", "gained"):
        chips: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
        for _, rows in named[named["change"] == change].groupby(["path", "op", "chip"], sort=False):
            first = next(records(rows))
            chips.setdefault((first.path, first.op, tuple(rows["name"])), []).append(first.chip)
        for (_, op, cells), names in chips.items():
            yield change, op, " ".join(names), list(cells)
