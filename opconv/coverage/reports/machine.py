"""The report for programs."""

from typing import Any

from opconv.coverage.reports import figures
from opconv.coverage.tables import CellCount, Changes, Measure, OperatorRow
from opconv.coverage.tally import OperatorFolder
from opconv.model.codec import json_report
from opconv.operators.declared.signature import UnreadDeclaration


def render(measure: Measure) -> bytes:
    with_passed = bool(measure.with_verdict)
    summary = _figure(figures.figure(measure.kernels), with_passed) | {
        "cases": measure.cases,
        "asked_own_code": measure.asked_own_code,
        "read_errors": len(measure.findings),
        "chips": [
            {"chip": chip or None} | _figure(one, with_passed)
            for chip, one in figures.by_chip(measure).items()
        ],
        "apis": _figure(figures.figure(measure.apis), with_passed),
        "folders": [
            {"path": path} | _figure(one, with_passed) for path, one in figures.by_folder(measure).items()
        ],
    }
    lists: dict[str, Any] = {
        "operators": [_entry(row, with_passed) for row in measure.kernels],
        "apis": [_entry(row, with_passed) for row in measure.apis],
        "unreadable": list(map(_unreadable, measure.unreadable)),
        "left_out": [
            {"path": path, "reason": reason, "cases": cases}
            for reason, files in measure.left_out.items()
            for path, cases in files.items()
        ],
        "no_case_of_any_kind": list(map(_operator, measure.without_cases)),
        "partly_read": [
            _operator(one) | {"unread": one.unread, "unreadable": list(map(_unreadable, one.unreadable))}
            for one in measure.folders.values()
            if one.unread or one.unreadable
        ],
    }
    if changes := measure.changes:
        kinds = [one.change for one in changes.cells if one.declared and one.row.level == "kernel"]
        covered, declared = changes.new_combinations
        summary |= {"gained": kinds.count("gained"), "lost": kinds.count("lost")}
        summary["new"] = {
            "declared": declared,
            "covered": covered,
            "percent": figures.percent(covered, declared),
        }
        lists |= _changes(changes)
        lists |= {"settings_changed": measure.settings_edits, "newly_unread": measure.newly_unread}
    return json_report(summary, **lists)


def _unreadable(one: UnreadDeclaration) -> dict[str, Any]:
    return {"op": one.op, "path": one.path.as_posix(), "line": one.line, "reason": one.reason}


def _operator(folder: OperatorFolder) -> dict[str, Any]:
    return {"op": folder.name, "path": folder.path}


def _changes(changes: Changes) -> dict[str, Any]:
    def named(row: OperatorRow) -> dict[str, Any]:
        return {"level": row.level, "op": row.op, "path": row.path or None, "chip": row.chip or None}

    def numbers(row: OperatorRow | None) -> dict[str, int] | None:
        return {name: getattr(row, name) for name in ("cases", "declared", "covered")} if row else None

    return {
        "changes": [
            {"change": change}
            | named(row)
            | {"aspect": cell.aspect, "subject": cell.subject, "value": cell.value, "declared": declared}
            for change, row, cell, declared in changes.cells
        ],
        "changed_operators": [
            named(one.row) | {"before": numbers(one.before), "after": numbers(one.after)}
            for one in changes.rows
        ],
        "new_without_cases": list(map(_operator, changes.untested)),
    }


def _figure(one: figures.Figure, with_passed: bool) -> dict[str, Any]:
    passed = {"passed": one.passed} if with_passed else {}
    return {
        "declared": one.declared,
        "covered": one.covered,
        "stated": one.stated,
        **passed,
        "percent": one.percent,
        "operators": one.operators,
        "without_cases": one.untested,
        "through_api": one.through_api,
    }


def _refusal(cell: CellCount) -> dict[str, Any]:
    return {"not_accepted": cell.refusal} if cell.refusal else {}


def _entry(row: OperatorRow, with_passed: bool) -> dict[str, Any]:
    own_goals, cells = row.goals, row.cells
    unhit = {cell.cell for cell in cells if cell.declared and not cell.cases}
    entry: dict[str, Any] = {
        # Programs compare the note, so it is the same in every language.
        name: str.__str__(getattr(row, name)) or None
        for name in ("op", "level", "path", "chip", "definition", "note")
    }
    entry |= {
        name: getattr(row, name) for name in ("cases", "unmatched", "declared", "covered", "stated", "state")
    }
    entry |= {"left_out": row.left_out, "mismatches": row.mismatches}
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
    entry["cells"] = [
        {name: getattr(cell, name) for name in names} | _refusal(cell) for cell in cells if row.cases
    ]
    return entry
