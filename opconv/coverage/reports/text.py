"""The report for a terminal: a table, then the totals."""

from collections.abc import Iterator, Sequence
from typing import Any

from rich.cells import cell_len

from opconv.coverage.reports import figures
from opconv.coverage.tables import Measure
from opconv.support.words import counted, log_line, printable

_MOST_DETAILED = 12  # operators whose gaps are spelt out
_MOST_UNTESTED = 30  # operators that are listed although they have no case
_WIDEST = 200


def render(measure: Measure) -> bytes:
    blocks = [block for block in map(list, _blocks(measure)) if block]
    return "\n".join("".join(f"{log_line(line)}\n" for line in block) for block in blocks).encode()


def _blocks(measure: Measure) -> Iterator[Iterator[str]]:
    cases = measure.operators.groupby(["level", "path", "op"])["cases"].sum()
    untested = cases[cases == 0].index.get_level_values("level").tolist()
    is_brief = len(untested) > _MOST_UNTESTED
    if measure.changes is None:
        if len(cases) - len(untested) <= _MOST_DETAILED:
            yield from _details(measure)
        for title, rows in (("Kernel", measure.kernels), ("API", measure.apis)):
            shown = rows[rows["cases"] > 0] if is_brief else rows
            yield _operators(title, list(figures.records(shown)), bool(measure.with_verdict))
    else:
        yield _changes(measure)
        yield (": ".join(alert) for alert in figures.alerts(measure))
    yield _chips(measure)
    yield (f"Unreadable, and not counted: {one.path.as_posix()}: {one.reason}" for one in measure.unreadable)
    yield _totals(measure, untested if is_brief else [])


def _table(rows: Sequence[Sequence[str]], numbers: range) -> Iterator[str]:
    """The first row is the head, and the columns in `numbers` are set flush right."""
    texts = [[printable(text)[:_WIDEST] for text in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    for row in texts if len(rows) > 1 else ():
        gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        padded = (gaps[at] + text if at in numbers else text + gaps[at] for at, text in enumerate(row))
        yield "  ".join(padded).rstrip()


def _operators(title: str, rows: list[Any], with_passed: bool) -> Iterator[str]:
    has_chips = any(row.chip for row in rows)
    counts = ["declared", "covered", *["passed"] * with_passed]
    lines = [[title, *["Chip"] * has_chips, "Cases", *map(str.title, counts), "Share", "Folder"]]
    for row in rows:
        numbers = [f"{getattr(row, name):,}" if row.declared else "-" for name in counts]
        note = f"{row.unmatched:,} not as declared" if row.unmatched else row.note
        place = f"{row.path} ({note})".strip() if note else row.path
        share = figures.share(row.covered, row.declared)
        lines.append([row.op, *[row.chip] * has_chips, f"{row.cases:,}", *numbers, share, place])
    return _table(lines, range(1 + has_chips, len(lines[0]) - 1))


def _details(measure: Measure) -> Iterator[Iterator[str]]:
    """What the cases of each operator leave out. Chips with the same gaps are told together."""
    chips: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for row, cells in zip(figures.records(measure.operators), figures.cells_of(measure), strict=True):
        if row.cases and (gaps := tuple(_gaps(cells))):
            chips.setdefault((row.path, row.op, gaps), []).append(row.chip)
    for (_, op, gaps), names in chips.items():
        yield iter([f"{op}{' on ' * any(names)}{', '.join(names)} has no case for", *gaps])


def _gaps(cells: list[Any]) -> Iterator[str]:
    missing: dict[str, list[str]] = {}
    for cell in cells:
        if cell.cases:
            continue
        if cell.aspect == "combination":
            yield f"  {cell.value}"
        else:
            name = figures.cell_name(cell).removesuffix(f" {cell.value}")
            missing.setdefault(name, []).append(cell.value)
    yield from (f"  {name}: {', '.join(values)}" for name, values in missing.items())


def _changes(measure: Measure) -> Iterator[str]:
    assert measure.changes is not None
    for change, op, chips, cells in figures.change_rows(measure.changes):
        yield f"{op}{' on ' * bool(chips)}{chips}: {change}"
        yield from (f"  {cell}" for cell in cells)


def _chips(measure: Measure) -> Iterator[str]:
    chips = figures.by_chip(measure)
    lines = [["Chip", "Kernels", "Without cases", "Declared", "Covered", "Share"]]
    for chip, one in chips.items() if len(chips) > 1 else ():
        numbers = (one.operators, one.untested, one.declared, one.covered)
        lines.append([chip or figures.ANY_CHIP, *(f"{number:,}" for number in numbers), one.share])
    return _table(lines, range(1, 6))


def _totals(measure: Measure, unlisted: list[str]) -> Iterator[str]:
    """`unlisted` has the level of each operator that the tables leave out."""
    yield from (f"{name}: {text}" for name, text in figures.headlines(measure))
    if measure.changes is not None:
        yield f"The change: {figures.change_counts(measure.changes)}"
    elif unlisted:
        both = f"{counted(unlisted.count('kernel'), 'kernel')} and {counted(unlisted.count('api'), 'API')}"
        yield f"Counted as zero, and not listed: {both} without a case"
    yield from (f"Not counted: {remark}" for remark in figures.remarks(measure))
