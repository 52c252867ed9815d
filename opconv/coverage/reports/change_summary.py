"""A change as its author reads it: a line for each changed operator, and what to do next."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from opconv.coverage.reports import figures
from opconv.coverage.tables import Changes, OperatorRow, RowChange
from opconv.language import tr_now, worded

_MOST_NAMED = 10


class OperatorLine(NamedTuple):
    op: str
    chips: str
    covered: str
    cases: str
    note: str
    path: str


def lines(changes: Changes) -> list[OperatorLine]:
    """Losses first, then other differences. Chips with the same numbers share a line."""
    chips: dict[OperatorLine, list[str]] = {}
    for one in sorted(_worth_showing(changes.rows), key=lambda one: (_rank(one), one.row.path)):
        row = one.row
        line = OperatorLine(row.op, "", _moved(one, _covered), _moved(one, _cases), _note(one), row.path)
        chips.setdefault(line, []).append(row.chip)
    return [line._replace(chips=" ".join(names)) for line, names in chips.items()]


def _worth_showing(rows: list[RowChange]) -> Iterator[RowChange]:
    """A folder may have a dozen chips and APIs. Where none has changed, the tested ones stand for it."""
    folders: dict[str, list[RowChange]] = {}
    for one in rows:
        folders.setdefault(one.row.path, []).append(one)
    for own in folders.values():
        changed = [one for one in own if one.is_different or _has_moved(one)]
        kernels = [one for one in own if one.row.level == "kernel"]
        tested = [one for one in kernels if one.row.counts] or [one for one in own if one.row.counts]
        yield from changed or tested or kernels or own


def _has_moved(one: RowChange) -> bool:
    return bool(one.before and one.after and one.before.path != one.after.path)


def _rank(one: RowChange) -> int:
    if one.after and any(cell.change == "lost" and cell.declared for cell in one.cells):
        return 0
    if one.before and one.after and one.after.cases < one.before.cases:
        return 1
    return 2 if one.is_different else 3


def _covered(row: OperatorRow) -> str:
    return (
        tr_now("{covered:,} of {declared:,}", covered=row.covered, declared=row.declared)
        if row.declared
        else "-"
    )


def _cases(row: OperatorRow) -> str:
    return f"{row.cases:,}"


def _moved(one: RowChange, number: Callable[[OperatorRow], str]) -> str:
    return " → ".join(dict.fromkeys(number(row) for row in (one.before, one.after) if row))


def _note(one: RowChange) -> str:
    before, after = one.before, one.after
    if after is None:
        return tr_now("no longer declared") if one.row.declared else tr_now("its cases are gone")
    kinds = [cell.change for cell in one.cells if cell.declared]
    notes = [
        tr_now("{count:,} lost", count=kinds.count("lost")) if "lost" in kinds else "",
        tr_now("newly declared") if before is None and after.declared else "",
        tr_now("moved") if _has_moved(one) else "",
        "" if one.is_different else tr_now("no change"),
        worded(figures.STATES[after.state]) if after.state in ("none", "elsewhere") else "",
        figures.row_note(after),
    ]
    return tr_now("; ").join(filter(None, notes))


def conclusions(changes: Changes, quoted: Callable[[str], str] = str) -> Iterator[str]:
    """What the gates judge. `quoted` marks users' text."""
    for folder, cases in changes.shrunk[:_MOST_NAMED]:
        yield tr_now(
            "The cases of {path} go from {before:,} to {after:,}",
            path=quoted(folder.path),
            before=cases,
            after=folder.cases,
        )
    covered, declared = changes.new_combinations
    if declared:
        share = figures.share(covered, declared)
        yield tr_now(
            "Newly declared combinations that a kernel case covers: {covered:,} of {declared:,} ({share})",
            covered=covered,
            declared=declared,
            share=share,
        )
    if changes.untested:
        names = ", ".join(quoted(folder.name) for folder in changes.untested[:_MOST_NAMED])
        more = len(changes.untested) - _MOST_NAMED
        if more > 0:
            yield tr_now("New, with no case of any kind: {names} and {more:,} more", names=names, more=more)
        else:
            yield tr_now("New, with no case of any kind: {names}", names=names)


def fill_commands(changes: Changes) -> list[str]:
    """One for each operator in which the change leaves a combination or an API dtype without a case."""
    gaps: dict[tuple[str, str], list[OperatorRow]] = {}
    for one in changes.rows:
        has_gap = any(cell.declared and cell.change != "gained" for cell in one.cells)
        if has_gap and one.after and figures.fill_command(one.after):
            gaps.setdefault((one.after.path, one.after.level), []).append(one.after)
    return list(filter(None, (figures.fill_command(rows[0], len(rows) > 1) for rows in gaps.values())))
