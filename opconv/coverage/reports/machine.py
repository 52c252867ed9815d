"""The report for programs."""

from typing import Any

from opconv.coverage.goals import Goals
from opconv.coverage.reports import figures
from opconv.coverage.tables import Measure
from opconv.model.codec import json_report


def render(measure: Measure) -> bytes:
    with_passed = bool(measure.with_verdict)
    operators: list[dict[str, Any]] = []
    apis: list[dict[str, Any]] = []
    rows = zip(figures.records(measure.operators), measure.goals, figures.cells_of(measure), strict=True)
    for row, own_goals, cells in rows:
        (operators if row.level == "kernel" else apis).append(_entry(row, own_goals, cells, with_passed))
    summary = _figure(figures.figure(measure.kernels), with_passed) | {
        "cases": measure.cases,
        "read_errors": len(measure.findings),
        "chips": [
            {"chip": chip or None} | _figure(one, with_passed)
            for chip, one in figures.by_chip(measure).items()
        ],
        "apis": _figure(figures.figure(measure.apis), with_passed),
    }
    unreadable = [
        {"op": one.op, "path": one.path.as_posix(), "line": one.line, "reason": one.reason}
        for one in measure.unreadable
    ]
    lists: dict[str, Any] = {"operators": operators, "apis": apis, "unreadable": unreadable}
    if measure.changes is not None:
        changes = measure.changes
        counts = changes[changes["declared"] & (changes["level"] == "kernel")]["change"].value_counts()
        summary |= {kind: int(counts.get(kind, 0)) for kind in ("gained", "lost")}
        lists["changes"] = [
            row | {"path": row["path"] or None, "chip": row["chip"] or None}
            for row in changes.to_dict("records")
        ]
        lists |= {"settings_changed": measure.settings_edits, "newly_unread": measure.newly_unread}
    return json_report(summary, **lists)


def _figure(one: figures.Figure, with_passed: bool) -> dict[str, Any]:
    passed = {"passed": one.passed} if with_passed else {}
    return {
        "declared": one.declared,
        "covered": one.covered,
        **passed,
        "percent": one.percent,
        "operators": one.operators,
        "without_cases": one.untested,
    }


def _entry(row: Any, own_goals: Goals, cells: list[Any], with_passed: bool) -> dict[str, Any]:
    unhit = {(cell.aspect, cell.subject, cell.value) for cell in cells if cell.declared and not cell.cases}
    entry = {
        name: getattr(row, name) or None for name in ("op", "level", "path", "chip", "definition", "note")
    }
    entry |= {name: getattr(row, name) for name in ("cases", "unmatched", "declared", "covered")}
    if with_passed:
        entry["passed"] = row.passed
    if row.level == "kernel":
        entry["tensors"] = own_goals.tensors
        entry["missing"] = [
            {"dtypes": [dtype for dtype, _ in combination], "formats": [name for _, name in combination]}
            for cell, combination in zip(own_goals.declared, own_goals.combinations, strict=True)
            if cell in unhit
        ]
    else:
        entry["missing"] = [
            {"parameter": cell[1], "dtype": cell[2]} for cell in own_goals.declared if cell in unhit
        ]
    names = ["aspect", "subject", "value", "cases", *(("passed", "failed") if with_passed else ())]
    entry["cells"] = [{name: getattr(cell, name) for name in names} for cell in cells if row.cases]
    return entry
