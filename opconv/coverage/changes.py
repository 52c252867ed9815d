"""What one measure gained and lost against an earlier one."""

import pandas as pd

from opconv.coverage.tables import CELL, Measure

_OPERATOR = ["level", "op", "path", "chip"]


def changes_between(before: Measure, after: Measure) -> pd.DataFrame:
    """A row for each cell that is `gained`, `lost`, or newly declared and `untested`.

    `declared` marks those that move the figure.
    """
    redefined = _defined(before) ^ _defined(after)
    old, new = _cells(before, redefined), _cells(after, redefined)
    both = new.merge(old, on=[*_OPERATOR, *CELL], how="outer", suffixes=("", "_before"))
    is_declared, was_declared = both["declared"].eq(True), both["declared_before"].eq(True)
    is_hit, was_hit = both["cases"] > 0, both["cases_before"] > 0
    # A cell that is hit throughout still moves the figure if it comes to be declared, or ceases to be.
    counts, counted = is_hit & is_declared, was_hit & was_declared
    kinds = {
        "lost": (was_hit & ~is_hit) | (counted & ~counts),
        "gained": (is_hit & ~was_hit) | (counts & ~counted),
        "untested": is_declared & ~was_declared & ~is_hit & ~was_hit,
    }
    declared = {"lost": counted, "gained": counts, "untested": is_declared}
    parts = [both.assign(change=kind, declared=declared[kind])[rows] for kind, rows in kinds.items()]
    return pd.concat(parts, ignore_index=True)[["change", *_OPERATOR, *CELL, "declared"]]


def _defined(measure: Measure) -> set[str]:
    return set(measure.kernels.loc[measure.kernels["declared"] > 0, "path"])


def _cells(measure: Measure, redefined: set[str]) -> pd.DataFrame:
    """Cases get other cells while their folder has no readable definition, which is no gain or loss."""
    kernels = measure.kernels
    stand_ins = kernels.index[(kernels["declared"] == 0) & kernels["path"].isin(redefined)]
    return measure.cells.join(measure.operators[_OPERATOR].drop(stand_ins), on="operator", how="inner")
