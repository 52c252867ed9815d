"""Joining the workers' counts into the two tables that every report is made from."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
from msgspec import structs

from opconv.coverage.cells import ASPECTS
from opconv.coverage.goals import Goals, Measured
from opconv.coverage.tally import ANY, Counted, Tally
from opconv.model.findings import Finding
from opconv.operators.declared.signature import UnreadDeclaration

CELL = ["aspect", "subject", "value"]
_COUNTS = ["cases", "passed", "failed"]


@dataclass(frozen=True)
class Measure:
    """docs/coverage.md describes the tables. `goals` and `rows` go with the rows of `operators`."""

    operators: pd.DataFrame
    cells: pd.DataFrame
    goals: list[Goals]
    rows: dict[Measured, int]
    unreadable: list[UnreadDeclaration]
    counted: list[Counted]
    findings: list[Finding]
    cases: int
    inactive: int
    unmatched: int
    with_verdict: int
    flattering: Sequence[Finding] = ()  # what is unread and may make the share too high
    # Only for a change: what it gained and lost, what it made unreadable, and its edits of the settings.
    changes: pd.DataFrame | None = None
    newly_unread: Sequence[Finding] = ()
    settings_edits: Sequence[Finding] = ()

    @property
    def kernels(self) -> pd.DataFrame:
        return self.operators[self.operators["level"] == "kernel"]

    @property
    def apis(self) -> pd.DataFrame:
        return self.operators[self.operators["level"] != "kernel"]


def shown_name(path: str) -> str:
    """An absolute path, from the working folder if it lies there, and fit to be written to any report."""
    here = os.path.join(Path.cwd(), "")  # noqa: PTH118 (a thousand times quicker with text)
    name = "." if path == here[:-1] else path.removeprefix(here)
    return os.fsencode(name).decode(errors="replace").replace(os.sep, "/")


def measure(tallies: Sequence[Tally], shown: Callable[[str], str] = shown_name) -> Measure:
    """`shown` names a folder or file for the reader. Folders that it gives one name are one."""
    found: dict[Measured, Goals] = {}
    named: dict[Measured, Measured] = {}
    for tally in tallies:
        for target, own_goals in tally.goals.items():
            named[target] = target._replace(folder=target.folder and shown(target.folder))
            found.setdefault(named[target], own_goals)
    targets = sorted(found, key=lambda target: (target.level != "kernel", target.key, target))
    places = {target: row for row, target in enumerate(targets)}
    rows = {target: places[name] for target, name in named.items()}
    goals = [found[target] for target in targets]
    operators = pd.DataFrame(
        [
            (level, one.op, folder, chip, one.definition and shown(one.definition), one.note)
            for (level, _, folder, chip), one in zip(targets, goals, strict=True)
        ],
        columns=["level", "op", "path", "chip", "definition", "note"],
        dtype=object,
    )
    cells = _cells(tallies, rows, goals)
    is_total = cells["aspect"] == ANY[0]
    operators = operators.join(_figures(cells, is_total).reindex(operators.index).fillna(0).astype("int64"))
    unreadable = {one.path: one for tally in tallies for one in tally.unreadable}
    return Measure(
        operators,
        cells[~is_total].reset_index(drop=True),
        goals,
        rows,
        [structs.replace(one, path=type(path)(shown(str(path)))) for path, one in sorted(unreadable.items())],
        [case for tally in tallies for case in tally.counted],
        [finding for tally in tallies for finding in tally.findings],
        sum(tally.cases for tally in tallies),
        sum(tally.inactive for tally in tallies),
        sum(tally.unmatched for tally in tallies),
        sum(tally.with_verdict for tally in tallies),
    )


def _cells(tallies: Sequence[Tally], rows: dict[Measured, int], goals: list[Goals]) -> pd.DataFrame:
    counts = [(rows[target], kind, of) for tally in tallies for (target, kind), of in tally.counts.items()]
    tested = {row for row, _, _ in counts}
    records = []
    for row, own_goals in enumerate(goals):
        records += [(row, *cell, "declared", 1) for cell in own_goals.declared]
        records += [(row, *cell, "goal", 1) for cell in own_goals.others if row in tested]
    records += [(row, *cell, kind, count) for row, kind, of in counts for cell, count in of.items()]
    long = pd.DataFrame(records, columns=["operator", *CELL, "kind", "count"], dtype=object)
    long = long.astype({"operator": "int64", "count": "int64"})
    kinds = ["declared", "goal", *_COUNTS]
    wide = long[["operator", *CELL]].assign(
        **{kind: long["count"] * (long["kind"] == kind) for kind in kinds}
    )
    cells = wide.groupby(["operator", *CELL], sort=False, as_index=False).sum()

    # An input is optional if its operator says so, or if some case leaves it out.
    inputs = cells[cells["aspect"] == "optional"]
    states = inputs.groupby(["operator", "subject"], sort=False)["value"].transform("size")
    cells = cells.drop(inputs.index[(states == 1) & (inputs["value"] == "present")])
    order = cells["aspect"].map({aspect: place for place, aspect in enumerate(ASPECTS)})
    cells = cells.assign(order=order, declared=cells["declared"] > 0).sort_values(["operator", "order"])
    return cells[["operator", *CELL, "declared", *_COUNTS]]


def _figures(cells: pd.DataFrame, is_total: "pd.Series[bool]") -> pd.DataFrame:
    declared, totals = cells[cells["declared"]], cells[is_total]
    hit = (declared[["cases", "passed"]] > 0).rename(columns={"cases": "covered"})
    figures = hit.assign(declared=1).groupby(declared["operator"]).sum()
    cases = totals.pivot(index="operator", columns="value", values="cases")
    return figures.join(cases, how="outer").reindex(
        columns=["cases", "unmatched", "declared", "covered", "passed"]
    )
