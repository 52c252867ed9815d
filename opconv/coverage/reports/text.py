"""The report for a terminal: a table, then the totals."""

from collections.abc import Iterator, Sequence

from rich.cells import cell_len

from opconv.coverage.reports import change_summary, figures
from opconv.coverage.tables import CellCount, Measure, OperatorRow
from opconv.language import tr_now, worded
from opconv.project.will_run import REASONS
from opconv.support.words import counted, log_line, printable

_MOST_UNTESTED = 30  # operators that are listed although they have no case
_WIDEST = 200


def render(measure: Measure) -> bytes:
    blocks = [block for block in map(list, _blocks(measure)) if block]
    return "\n".join("".join(f"{log_line(line)}\n" for line in block) for block in blocks).encode()


def _blocks(measure: Measure) -> Iterator[Iterator[str]]:
    if measure.changes is not None:
        yield from _changes(measure)
        return
    tested = {(row.level, row.path, row.op) for row in measure.entries if row.counts}
    untested = [level for level, _, _ in {(row.level, row.path, row.op) for row in measure.entries} - tested]
    is_brief = len(untested) > _MOST_UNTESTED
    if measure.is_about_few:
        yield from _details(measure)
    yield from _refusals(measure)
    for title, rows in (("Kernel", measure.kernels), ("API", measure.apis)):
        shown = [row for row in rows if row.counts or row.state == "unread" or not is_brief]
        yield _operators(title, shown, bool(measure.with_verdict))
    yield _sums(tr_now("Folder"), figures.by_folder(measure))
    yield _sums(tr_now("Chip"), figures.by_chip(measure))
    yield _left_out(measure)
    yield _unread(measure)
    yield _totals(measure, untested if is_brief else [])


def _table(rows: Sequence[Sequence[str]], numbers: range) -> Iterator[str]:
    """The first row is the head, and the columns in `numbers` are set flush right."""
    texts = [[printable(text)[:_WIDEST] for text in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*texts, strict=True)]
    for row in texts if len(rows) > 1 else ():
        gaps = [" " * (width - cell_len(text)) for text, width in zip(row, widths, strict=True)]
        padded = (gaps[at] + text if at in numbers else text + gaps[at] for at, text in enumerate(row))
        yield "  ".join(padded).rstrip()


def _operators(title: str, rows: list[OperatorRow], with_passed: bool) -> Iterator[str]:
    has_chips = any(row.chip for row in rows)
    counts = ["declared", "covered", *["passed"] * with_passed]
    titles = [tr_now("Declared"), tr_now("Covered"), *[tr_now("Passed")] * with_passed]
    lines = [
        [title, *[tr_now("Chip")] * has_chips, tr_now("Cases"), *titles, tr_now("Share"), tr_now("Folder")]
    ]
    for row in rows:
        numbers = [f"{getattr(row, name):,}" if row.declared else "-" for name in counts]
        note = figures.row_note(row)
        place = f"{row.path} ({note})".strip() if note else row.path
        share = figures.share(row.covered, row.declared)
        lines.append([row.op, *[row.chip] * has_chips, f"{row.cases:,}", *numbers, share, place])
    return _table(lines, range(1 + has_chips, len(lines[0]) - 1))


def _details(measure: Measure) -> Iterator[Iterator[str]]:
    """What the cases of each operator leave out. Chips with the same gaps are told together."""
    chips: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
    for row in measure.entries:
        if row.cases and (gaps := tuple(_gaps(row.cells))):
            chips.setdefault((row.path, row.op, gaps), []).append(row.chip)
    for (_, op, gaps), names in chips.items():
        yield iter([tr_now("{op} has no case for", op=_on(op, ", ".join(names) * any(names))), *gaps])


def _refusals(measure: Measure) -> Iterator[Iterator[str]]:
    for op, chips, checks in figures.refusals(measure):
        lines = [line for cells, refusal in checks for line in (f"  {cells}", f"    {refusal}")]
        yield iter([tr_now("{op} does not accept", op=_on(op, chips)), *lines])


def _on(op: str, chips: str) -> str:
    return tr_now("{op} on {chips}", op=op, chips=chips) if chips else op


def _gaps(cells: list[CellCount]) -> Iterator[str]:
    missing: dict[str, list[str]] = {}
    for cell in cells:
        if cell.cases or cell.refusal:
            continue
        if cell.aspect == "combination":
            yield (
                tr_now("  {value} (its case will not run)", value=cell.value)
                if cell.not_run
                else f"  {cell.value}"
            )
        else:
            missing.setdefault(figures.cell_group(cell), []).append(figures.cell_class(cell))
    yield from (
        tr_now("  {name}: {values}", name=name, values=", ".join(values)) for name, values in missing.items()
    )


def _changes(measure: Measure) -> Iterator[Iterator[str]]:
    changes = measure.changes
    assert changes is not None
    lines = [[*one[:4], one.path, one.note] for one in change_summary.lines(changes)]
    yield _table(
        [
            [
                tr_now("Operator"),
                tr_now("Chip"),
                tr_now("Covered"),
                tr_now("Cases"),
                tr_now("Folder"),
                tr_now("Note"),
            ],
            *lines,
        ],
        range(0),
    )
    yield (
        line
        for change, op, chips, cells in figures.change_rows(changes)
        for line in (
            tr_now("{op}: {change}", op=_on(op, chips), change=figures.CHANGE_WORDS[change]),
            *(f"  {cell}" for cell in cells),
        )
    )
    yield (": ".join(alert) for alert in figures.alerts(measure))
    yield (
        tr_now("To write cases for the gaps: {command}", command=command)
        for command in change_summary.fill_commands(changes)
    )
    totals = (
        [tr_now("{name}: {text}", name=name, text=text) for name, text in figures.headlines(measure)]
        if measure.is_whole
        else []
    )
    yield iter(
        [
            *totals,
            *change_summary.conclusions(changes),
            tr_now("The change: {change_counts}", change_counts=figures.change_counts(changes)),
        ]
    )


def _sums(title: str, named: dict[str, figures.Figure]) -> Iterator[str]:
    lines = [
        [
            title,
            tr_now("Kernels"),
            tr_now("Without cases"),
            tr_now("Of those, through API"),
            tr_now("Declared"),
            tr_now("Covered"),
            tr_now("Share"),
        ]
    ]
    for name, one in named.items() if len(named) > 1 else ():
        numbers = (one.operators, one.untested, one.through_api, one.declared, one.covered)
        lines.append([name or worded(figures.ANY_CHIP), *(f"{number:,}" for number in numbers), one.share])
    return _table(lines, range(1, 7))


def _left_out(measure: Measure) -> Iterator[str]:
    for reason, files in measure.left_out.items():
        for path, cases in files.items():
            yield tr_now(
                "Left out: {path}: {cases} ({reason})",
                path=path,
                cases=counted(cases, "case"),
                reason=REASONS[reason],
            )


def _unread(measure: Measure) -> Iterator[str]:
    yield from (
        tr_now("Unreadable, and not counted: {path}: {reason}", path=one.path.as_posix(), reason=one.reason)
        for one in measure.unreadable
    )
    known = {one.path for one in measure.unreadable}
    documents = [
        one for folder in measure.folders.values() for one in folder.unreadable if one.path not in known
    ]
    if len(documents) > _MOST_UNTESTED:
        yield tr_now(
            "{count:,} documented APIs have dtypes that could not be read; the JSON lists them",
            count=len(documents),
        )
    else:
        yield from (
            tr_now(
                "Partly read: {path}: {op}: {reason}", path=one.path.as_posix(), op=one.op, reason=one.reason
            )
            for one in documents
        )


def _totals(measure: Measure, unlisted: list[str]) -> Iterator[str]:
    """`unlisted` has the level of each operator that the tables leave out."""
    if without := measure.without_cases:
        names = ", ".join(one.path for one in without[:_MOST_UNTESTED])
        if len(without) > _MOST_UNTESTED:
            names = tr_now("{count:,} operators; the JSON lists them", count=len(without))
        yield tr_now("No case of any kind: {names}", names=names)
    yield from (tr_now("{name}: {text}", name=name, text=text) for name, text in figures.headlines(measure))
    if unlisted:
        both = tr_now(
            "{kernels} and {apis}",
            kernels=counted(unlisted.count("kernel"), "kernel"),
            apis=counted(unlisted.count("api"), "API"),
        )
        yield tr_now("Counted as zero, and not listed: {both} without a case", both=both)
    yield from (tr_now("Not counted: {remark}", remark=remark) for remark in figures.remarks(measure))
