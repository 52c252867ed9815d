"""The report for a pull-request comment. Its length does not grow with the repository."""

import re
from collections.abc import Iterator, Sequence

from opconv.coverage.reports import figures
from opconv.coverage.tables import Measure
from opconv.support.words import counted, printable

_MOST_ROWS = 10
_MOST_CELLS = 4
_WIDEST = 70


def render(measure: Measure) -> bytes:
    blocks = ["### Test case coverage"]
    blocks.append("\n".join(f"- {_plain(name)}: **{text}**" for name, text in figures.headlines(measure)))
    if measure.changes is not None:
        blocks.append(f"**This change:** {figures.change_counts(measure.changes)}.")
        alerts = [[title, _code(path), _code(what, 200)] for title, path, what in figures.alerts(measure)]
        blocks += _table(["Attention", "File", "Detail"], alerts, 3)
        changes = [
            [change, _code(op), _code(chips), _some(cells)]
            for change, op, chips, cells in figures.change_rows(measure.changes)
        ]
        blocks += _table(["Change", "Operator", "Chip", "Cells"], changes, 4)
    else:
        blocks += _chips(measure)
        blocks += _largest_gaps(measure)
    remarks = list(figures.remarks(measure))
    if measure.unreadable:
        names = _some([one.op for one in measure.unreadable])
        remarks.append(f"{counted(len(measure.unreadable), 'unreadable definition')} ({names})")
    if remarks:
        blocks.append(f"Not counted: {'; '.join(remarks)}.")
    return ("\n\n".join(blocks) + "\n").encode()


def _plain(text: str) -> str:
    return re.sub(r"[^\w ]", "?", text[:_WIDEST])


def _code(text: str, widest: int = _WIDEST) -> str:
    """Users' text, which can then end no cell, start no tag and mention nobody."""
    text = printable(text if len(text) <= widest else f"{text[:widest]}...")
    return "`{}`".format(re.sub(r"[`|<]", lambda mark: f"\\x{ord(mark[0]):02x}", text)) if text else ""


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _MOST_CELLS:,} more" if len(names) > _MOST_CELLS else ""
    return ", ".join(map(_code, names[:_MOST_CELLS])) + more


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
    kernels = measure.kernels.assign(missing=lambda table: table["declared"] - table["covered"])
    gaps = kernels[kernels["missing"] > 0].sort_values("missing", ascending=False, kind="stable")
    rows = [
        [
            _code(row.op),
            _code(row.chip),
            _code(row.path),
            f"{row.cases:,}",
            f"{row.missing:,} of {row.declared:,}",
        ]
        for row in figures.records(gaps)
    ]
    return _table(["Largest gaps", "Chip", "Folder", "Cases", "Combinations missing"], rows, 3)
