"""What one measure gained and lost against an earlier one."""

from collections.abc import Collection, Hashable, Iterator

from opconv.coverage.tables import CellChange, CellCount, Changes, Measure, OperatorRow, RowChange
from opconv.coverage.tally import OperatorFolder
from opconv.model.names import operator_key


def changes_between(before: Measure, after: Measure, touched: Collection[str]) -> Changes:
    """`touched` names the folders whose rows are whole in both."""
    redefined = _defined(before) ^ _defined(after)
    rows = [_compared(old, new, redefined) for old, new in _paired(before.entries, after.entries)]
    rows = [one for one in rows if one.row.path in touched or one.is_different]
    # A row also goes when a chip is dropped, or a definition is deleted from under its cases.
    left = {(row.key, row.path) for row in after.entries}
    moved = {one.row.key for one in rows if one.before and one.after and one.before.path != one.after.path}
    removed = {one.row.key for one in rows if not one.after and (one.row.key, one.row.path) not in left}
    removed -= moved | {one.row.key for one in rows if not one.before}
    shrunk = [
        (folder, old.cases)
        for path, folder in after.folders.items()
        if after.cases < before.cases and (old := before.folders.get(path)) and folder.cases < old.cases
    ]
    return Changes(rows, list(_new_without_cases(before, after, touched)), removed, shrunk)


def _defined(measure: Measure) -> set[str]:
    return {row.path for row in measure.kernels if row.declared}


def _paired(
    before: list[OperatorRow], after: list[OperatorRow]
) -> Iterator[tuple[OperatorRow | None, OperatorRow | None]]:
    """A row that leaves one folder and appears in another has moved."""
    old = {(row.level, row.key, row.chip, row.path): row for row in before}
    pairs = [(old.pop((row.level, row.key, row.chip, row.path), None), row) for row in after]
    gone: dict[tuple[str, ...], list[OperatorRow]] = {}
    for key, row in old.items():
        gone.setdefault(key[:3], []).append(row)
    for earlier, row in pairs:
        moved = gone.get((row.level, row.key, row.chip))
        yield earlier or (moved.pop(0) if moved else None), row
    yield from ((row, None) for rows in gone.values() for row in rows)


def _compared(before: OperatorRow | None, after: OperatorRow | None, redefined: set[str]) -> RowChange:
    old, new = _cells(before, after, redefined), _cells(after, before, redefined)
    was_hit, is_hit = ({key for key, cell in side if cell.cases} for side in (old, new))
    was_declared, is_declared = ({key for key, cell in side if cell.declared} for side in (old, new))
    # A cell that is hit throughout still moves the figure if it comes to be declared, or ceases to be.
    counted, counts = was_hit & was_declared, is_hit & is_declared
    lost, gained = (was_hit - is_hit) | (counted - counts), (is_hit - was_hit) | (counts - counted)
    added = is_declared - was_declared
    untested = added - is_hit - was_hit
    cells = []
    if before:
        cells += [
            CellChange("lost", before, one, one.declared) for key, one in old if key in lost and one.cases
        ]
    if after:
        cells += [CellChange("untested", after, one, True) for key, one in new if key in untested]
        cells += [
            CellChange("gained", after, one, one.declared) for key, one in new if key in gained and one.cases
        ]
    fresh = [one for key, one in new if key in added]
    return RowChange(before, after, cells, len(fresh), sum(one.cases > 0 for one in fresh))


def _cells(
    row: OperatorRow | None, other: OperatorRow | None, redefined: set[str]
) -> list[tuple[Hashable, CellCount]]:
    """Each cell with what identifies it in both rows."""
    # Cases get other cells while their folder has no readable definition, which is no gain or loss.
    if row is None or (row.level == "kernel" and not row.declared and row.path in redefined):
        return []
    keys: dict[Hashable, Hashable] = {}
    names, other_names = row.goals.tensors, other.goals.tensors if other else ()
    if len(names) != len(other_names) and (shared := [name for name in sorted(names) if name in other_names]):
        # A tensor was added or removed. A combination is the same if it is so for the other tensors.
        columns = [names.index(name) for name in shared]
        for cell, combination in zip(row.goals.declared, row.goals.combinations, strict=True):
            keys[cell] = tuple(combination[column] for column in columns)
    return [(keys.get(one.cell, one.cell), one) for one in row.cells]


def _new_without_cases(before: Measure, after: Measure, touched: Collection[str]) -> Iterator[OperatorFolder]:
    """An operator is new if it has a definition, or else a whole folder of APIs, that was not there."""
    earlier = [
        folder
        for folder in before.folders.values()
        if folder.path in touched or folder.path not in after.folders
    ]
    known = {operator_key(name) for folder in earlier for name in (*folder.kernels, *folder.apis)}
    for folder in after.without_cases:
        names = folder.kernels or (() if folder.path in before.folders else folder.apis)
        if folder.path in touched and names and known.isdisjoint(map(operator_key, names)):
            yield folder
