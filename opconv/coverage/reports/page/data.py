"""The measure as the page's scripts read it: a table of operators, and a detail for each."""

import base64
import zlib
from collections.abc import Iterator
from typing import Any

from opconv.coverage.cells import Cell
from opconv.coverage.reports import figures
from opconv.coverage.tables import CellCount, Measure, OperatorRow
from opconv.coverage.tally import MISMATCH, Counted
from opconv.model.codec import to_worded_json

_COLUMNS = (
    "level", "op", "path", "chip", "definition", "note", "state",
    "cases", "unmatched", "declared", "covered", "stated", "passed",
)  # fmt: skip

_OwnCases = list[tuple[Counted, list[Cell]]]


def _packed(data: Any) -> str:
    """Small, inert inside any tag, and unpacked by the page only when it is needed."""
    return base64.b64encode(zlib.compress(to_worded_json(data))).decode()


def packed_operators(measure: Measure) -> str:
    rows = measure.entries
    columns = {name: [getattr(row, name) for row in rows] for name in _COLUMNS}
    columns["leftOut"] = [sum(row.left_out.values()) for row in rows]
    columns["unread"] = [len(row.operator.unread) if row.operator else 0 for row in rows]
    return _packed({"operators": columns, "withResults": bool(measure.with_verdict)})


def packed_details(measure: Measure) -> Iterator[str]:
    cases: list[_OwnCases] = [[] for _ in measure.entries]
    for case in measure.counted:
        for target, cells in case.cells:
            cases[measure.rows[target]].append((case, cells))
    for row, own in zip(measure.entries, cases, strict=True):
        yield _packed(_cells_and_cases(row, own) | _notes(row) | _advice(row))


def _state(row: OperatorRow, cell: CellCount) -> str | None:
    """Only the rows of the heat map have one, and the classes that are not accepted."""
    if cell.refusal:
        return cell.state
    if cell.declared:
        return "unread" if cell.state == "missing" and row.operator and row.operator.unread else cell.state
    if cell.aspect not in ("combination", "dtype"):
        return None
    return cell.state if not cell.cases else "undeclared" if row.declared else None


def _cells_and_cases(row: OperatorRow, own: _OwnCases) -> dict[str, Any]:
    """A case has the places of its cells, and of its path."""
    places = {cell.cell: place for place, cell in enumerate(row.cells)}
    paths = {path: place for place, path in enumerate(dict.fromkeys(case.path for case, _ in own))}
    cases = []
    for case, cells in own:
        covers = [places[cell] for cell in cells if cell in places]
        mismatch = next((cell[2] for cell in cells if cell[:2] == MISMATCH), None)
        shown = case.name, paths[case.path], case.line, case.inputs, float(case.size), case.verdict
        cases.append((*shown, covers, mismatch, case.left_out))
    return {
        "tensors": row.goals.tensors,
        "cells": [(*cell.cell, cell.declared, _state(row, cell), cell.refusal) for cell in row.cells],
        "paths": list(paths),
        "cases": cases,
    }


def _notes(row: OperatorRow) -> dict[str, Any]:
    folder = row.operator
    if folder is None:
        return {"unread": [], "unreadable": [], "apiCases": 0}
    return {
        "unread": [{"path": one.path, "line": one.line, "message": one.message} for one in folder.unread],
        "unreadable": [
            {"op": one.op, "path": one.path.as_posix(), "reason": one.reason}
            for one in folder.unreadable
            if one.op == row.op
        ],
        "apiCases": folder.api_cases,
    }


def _advice(row: OperatorRow) -> dict[str, Any]:
    """How to add a case: the command, and the folder for the case."""
    return {"command": figures.fill_command(row), "folder": row.path and figures.case_folder(row)}
