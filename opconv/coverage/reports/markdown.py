"""The report for a pull-request comment. Its length does not grow with the repository."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from opconv.coverage.reports import change_summary, figures
from opconv.coverage.tables import Changes, Measure
from opconv.support.words import counted, printable

_MOST_ROWS = 10
_MOST_CELLS = 4
_WIDEST = 70


def render(measure: Measure) -> bytes:
    blocks = ["### Test case coverage"]
    totals = "\n".join(f"- {_plain(name)}: **{text}**" for name, text in figures.headlines(measure))
    if measure.changes is not None:
        blocks += _change(measure, measure.changes)
        blocks += [totals] * measure.is_whole
    else:
        blocks += [
            totals,
            *_chips(measure),
            *_folders(measure),
            *_largest_gaps(measure),
            *_not_counted(measure),
        ]
    return ("\n\n".join(blocks) + "\n").encode()


def _change(measure: Measure, changes: Changes) -> Iterator[str]:
    lines = [
        [_operator(one), _code(one.chips), one.covered, one.cases, one.note]
        for one in change_summary.lines(changes)
    ]
    yield from _table(["Changed operator", "Chip", "Covered", "Cases", "Note"], lines, 5)
    if lines or changes.untested:
        yield f"**This change:** {figures.change_counts(changes)}."
    else:
        yield "This change touches no operator that has cases or declared dtypes."
    yield from (f"{text}." for text in change_summary.conclusions(changes, _code))
    alerts = [[title, _code(path), _code(what, 200)] for title, path, what in figures.alerts(measure)]
    yield from _table(["Attention", "File", "Detail"], alerts, 3)
    gaps = [
        one
        for one in changes.cells
        if one.declared and one.change != "gained" and one.row.key not in changes.removed
    ]
    rows = [
        [change, _code(op), _code(chips), _some(list(map(_shortened, cells)))]
        for change, op, chips, cells in figures.grouped_cells(gaps)
    ]
    yield from _table(["Change", "Operator", "Chip", "Dtypes and formats"], rows, 4)
    others = [
        one
        for one in changes.cells
        if not one.declared and one.change == "lost" and one.row.key not in changes.removed
    ]
    rows = [[_code(op), _code(chips), _some(cells)] for _, op, chips, cells in figures.grouped_cells(others)]
    if rows:
        yield "<details><summary>Other cells that were lost: shapes, values, attributes</summary>"
        yield from _table(["Operator", "Chip", "No longer tested"], rows, 3)
        yield "</details>"
    if commands := change_summary.fill_commands(changes)[:_MOST_ROWS]:
        yield "To write cases for the gaps:"
        yield "\n".join(f"    {printable(command)}" for command in commands)


def _operator(line: change_summary.OperatorLine) -> str:
    return f"{_code(line.op)}<br>{_code(line.path)}" if line.path else _code(line.op)


def _not_counted(measure: Measure) -> Iterator[str]:
    if without := measure.without_cases:
        yield f"No case of any kind: {_some([one.path for one in without])}."
    remarks = list(figures.remarks(measure))
    if measure.unreadable:
        names = _some([one.op for one in measure.unreadable])
        remarks.append(f"{counted(len(measure.unreadable), 'unreadable definition')} ({names})")
    if remarks:
        yield f"Not counted: {'; '.join(remarks)}."


def _folders(measure: Measure) -> Iterator[str]:
    folders = figures.by_folder(measure)
    outermost = [name for name in folders if name.rpartition("/")[0] not in folders]
    outermost.sort(key=lambda name: -folders[name].declared)
    rows = [[_code(name), str(folders[name])] for name in outermost]
    return _table(["Folder", "Combinations covered"], rows if len(rows) > 1 else [], 1)


def _plain(text: str) -> str:
    return re.sub(r"[^\w ]", "?", text[:_WIDEST])


def _code(text: str, widest: int = _WIDEST) -> str:
    """Users' text, which can then end no cell, start no tag and mention nobody."""
    text = printable(text if len(text) <= widest else f"{text[:widest]}...")
    return "`{}`".format(re.sub(r"[`|<]", lambda mark: f"\\x{ord(mark[0]):02x}", text)) if text else ""


def _shortened(combination: str) -> str:
    """A long run of one dtype would hide what sets the combination apart."""
    sides = []
    for side in combination.split(" -> "):
        runs = [(name, len(list(run))) for name, run in groupby(side.split(", "))]
        sides.append(", ".join(f"{name} x {n}" if n > 3 else ", ".join([name] * n) for name, n in runs))
    return " -> ".join(sides)


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_CELLS:,} more" if len(names) > _MOST_CELLS else ""
    return ", ".join(_code(name, 200) for name in names[:_MOST_CELLS]) + more


def _table(head: list[str], rows: list[list[str]], first_number: int) -> Iterator[str]:
    rule = ["---" if column < first_number else "--:" for column in range(len(head))]
    if rows:
        yield "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows[:_MOST_ROWS]))
    if len(rows) > _MOST_ROWS:
        yield f"And {len(rows) - _MOST_ROWS:,} more."


def _chips(measure: Measure) -> Iterator[str]:
    rows = [
        [_code(chip) or figures.ANY_CHIP, str(one), f"{one.untested:,} of {one.operators:,}"]
        for chip, one in figures.by_chip(measure).items()
    ]
    return _table(["Chip", "Combinations covered", "Kernels without cases"], rows if len(rows) > 1 else [], 1)


def _largest_gaps(measure: Measure) -> Iterator[str]:
    gaps = [row for row in measure.kernels if row.covered < row.declared]
    gaps.sort(key=lambda row: row.covered - row.declared)
    rows = [
        [
            _code(row.op),
            _code(row.chip),
            _code(row.path),
            f"{row.cases:,}",
            f"{row.declared - row.covered:,} of {row.declared:,}",
        ]
        for row in gaps
    ]
    return _table(["Largest gaps", "Chip", "Folder", "Cases", "Combinations missing"], rows, 3)
