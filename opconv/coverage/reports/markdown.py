"""The report for a pull-request comment. Its length does not grow with the repository."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from opconv.coverage.reports import change_summary, figures
from opconv.coverage.tables import Changes, Measure
from opconv.language import tr_now, worded
from opconv.support.words import counted, printable

_MOST_ROWS = 10
_MOST_CELLS = 4
_WIDEST = 70


def render(measure: Measure) -> bytes:
    blocks = [tr_now("### Test case coverage")]
    totals = "\n".join(
        tr_now("- {name}: **{text}**", name=_plain(name), text=text)
        for name, text in figures.headlines(measure)
    )
    if measure.changes is not None:
        blocks += _change(measure, measure.changes)
        blocks += [totals] * measure.is_whole
    else:
        blocks += [
            totals,
            *_chips(measure),
            *_folders(measure),
            *_largest_gaps(measure),
            *_refusals(measure),
            *_not_counted(measure),
        ]
    return ("\n\n".join(blocks) + "\n").encode()


def _change(measure: Measure, changes: Changes) -> Iterator[str]:
    lines = [
        [_operator(one), _code(one.chips), one.covered, one.cases, one.note]
        for one in change_summary.lines(changes)
    ]
    yield from _table(
        [tr_now("Changed operator"), tr_now("Chip"), tr_now("Covered"), tr_now("Cases"), tr_now("Note")],
        lines,
        5,
    )
    if lines or changes.untested:
        yield tr_now("**This change:** {change_counts}.", change_counts=figures.change_counts(changes))
    else:
        yield tr_now("This change touches no operator that has cases or declared dtypes.")
    yield from (tr_now("{sentence}.", sentence=text) for text in change_summary.conclusions(changes, _code))
    alerts = [[title, _code(path), _code(what, 200)] for title, path, what in figures.alerts(measure)]
    yield from _table([tr_now("Attention"), tr_now("File"), tr_now("Detail")], alerts, 3)
    gaps = [
        one
        for one in changes.cells
        if one.declared and one.change != "gained" and one.row.key not in changes.removed
    ]
    rows = [
        [worded(figures.CHANGE_WORDS[change]), _code(op), _code(chips), _some(list(map(_shortened, cells)))]
        for change, op, chips, cells in figures.grouped_cells(gaps)
    ]
    yield from _table(
        [tr_now("Change"), tr_now("Operator"), tr_now("Chip"), tr_now("Dtypes and formats")], rows, 4
    )
    others = [
        one
        for one in changes.cells
        if not one.declared and one.change == "lost" and one.row.key not in changes.removed
    ]
    rows = [[_code(op), _code(chips), _some(cells)] for _, op, chips, cells in figures.grouped_cells(others)]
    if rows:
        yield tr_now("<details><summary>Other cells that were lost: shapes, values, attributes</summary>")
        yield from _table([tr_now("Operator"), tr_now("Chip"), tr_now("No longer tested")], rows, 3)
        yield "</details>"
    if commands := change_summary.fill_commands(changes)[:_MOST_ROWS]:
        yield tr_now("To write cases for the gaps:")
        yield "\n".join(f"    {printable(command)}" for command in commands)


def _operator(line: change_summary.OperatorLine) -> str:
    return f"{_code(line.op)}<br>{_code(line.path)}" if line.path else _code(line.op)


def _refusals(measure: Measure) -> Iterator[str]:
    rows = [
        [_code(op), _code(chips), _code(cells), _code(one.message or str(one), 200)]
        for op, chips, checks in figures.refusals(measure)
        for cells, one in checks
    ]
    head = [tr_now("Operator"), tr_now("Chip"), tr_now("Not accepted"), tr_now("The operator's check says")]
    return _table(head, rows, 4)


def _not_counted(measure: Measure) -> Iterator[str]:
    if without := measure.without_cases:
        yield tr_now("No case of any kind: {names}.", names=_some([one.path for one in without]))
    remarks = list(figures.remarks(measure))
    if measure.unreadable:
        names = _some([one.op for one in measure.unreadable])
        remarks.append(
            tr_now(
                "{definitions} ({names})",
                definitions=counted(len(measure.unreadable), "unreadable definition"),
                names=names,
            )
        )
    if remarks:
        yield tr_now("Not counted: {remarks}.", remarks=tr_now("; ").join(remarks))


def _folders(measure: Measure) -> Iterator[str]:
    folders = figures.by_folder(measure)
    outermost = [name for name in folders if name.rpartition("/")[0] not in folders]
    outermost.sort(key=lambda name: -folders[name].declared)
    rows = [[_code(name), str(folders[name])] for name in outermost]
    return _table([tr_now("Folder"), tr_now("Combinations covered")], rows if len(rows) > 1 else [], 1)


def _plain(text: str) -> str:
    return re.sub(r"[^\w （）]", "?", text[:_WIDEST])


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
    more = tr_now(" and {count:,} more", count=len(names) - _MOST_CELLS) if len(names) > _MOST_CELLS else ""
    return ", ".join(_code(name, 200) for name in names[:_MOST_CELLS]) + more


def _table(head: list[str], rows: list[list[str]], first_number: int) -> Iterator[str]:
    rule = ["---" if column < first_number else "--:" for column in range(len(head))]
    if rows:
        yield "\n".join(f"| {' | '.join(row)} |" for row in (head, rule, *rows[:_MOST_ROWS]))
    if len(rows) > _MOST_ROWS:
        yield tr_now("And {count:,} more.", count=len(rows) - _MOST_ROWS)


def _chips(measure: Measure) -> Iterator[str]:
    rows = [
        [
            _code(chip) or worded(figures.ANY_CHIP),
            str(one),
            tr_now("{untested:,} of {operators:,}", untested=one.untested, operators=one.operators),
        ]
        for chip, one in figures.by_chip(measure).items()
    ]
    return _table(
        [tr_now("Chip"), tr_now("Combinations covered"), tr_now("Kernels without cases")],
        rows if len(rows) > 1 else [],
        1,
    )


def _largest_gaps(measure: Measure) -> Iterator[str]:
    gaps = [row for row in measure.kernels if row.covered < row.declared]
    gaps.sort(key=lambda row: row.covered - row.declared)
    rows = [
        [
            _code(row.op),
            _code(row.chip),
            _code(row.path),
            f"{row.cases:,}",
            tr_now("{missing:,} of {declared:,}", missing=row.declared - row.covered, declared=row.declared),
        ]
        for row in gaps
    ]
    return _table(
        [
            tr_now("Largest gaps"),
            tr_now("Chip"),
            tr_now("Folder"),
            tr_now("Cases"),
            tr_now("Combinations missing"),
        ],
        rows,
        3,
    )
