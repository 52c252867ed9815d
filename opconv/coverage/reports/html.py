"""The report for a browser: one file that needs no network."""

import base64
import zlib
from importlib.resources import files
from typing import Any

import jinja2

from opconv.coverage.reports import figures
from opconv.coverage.tables import Measure
from opconv.coverage.tally import Counted
from opconv.model.codec import to_json
from opconv.support.words import counted

_MOST_CHANGES = 200


def render(measure: Measure) -> bytes:
    def source(name: str) -> str:
        return files(__package__).joinpath(name).read_text("utf-8")

    changes = None if measure.changes is None else list(figures.change_rows(measure.changes))
    template = jinja2.Template(source("page.html"), autoescape=True, trim_blocks=True, lstrip_blocks=True)
    page: str = template.render(
        style=source("page.css"),
        script=source("page.js"),
        data=_packed({"operators": _operators(measure), "withResults": bool(measure.with_verdict)}),
        details=[_packed(detail) for detail in _details(measure)],
        cases=counted(measure.cases, "case"),
        with_results=bool(measure.with_verdict),
        kernels=figures.figure(measure.kernels),
        apis=figures.figure(measure.apis),
        chips=figures.by_chip(measure),
        any_chip=figures.ANY_CHIP,
        remarks=list(figures.remarks(measure)),
        alerts=list(figures.alerts(measure))[:_MOST_CHANGES],
        unreadable=measure.unreadable,
        change_counts=measure.changes is not None and figures.change_counts(measure.changes),
        changes=changes and changes[:_MOST_CHANGES],
        more_changes=max(len(changes or ()) - _MOST_CHANGES, 0),
    )
    return page.encode()


def _packed(data: Any) -> str:
    """Small, inert inside any tag, and unpacked by the page only when it is needed."""
    return base64.b64encode(zlib.compress(to_json(data))).decode()


def _operators(measure: Measure) -> dict[str, list[Any]]:
    return {str(column): values.tolist() for column, values in measure.operators.items()}


def _details(measure: Measure) -> list[dict[str, Any]]:
    """For each operator its cells, and its cases with the places of the cells that they cover."""
    cases: list[list[tuple[Counted, list[Any]]]] = [[] for _ in measure.entries]
    for case in measure.counted:
        for target, cells in case.cells:
            cases[measure.rows[target]].append((case, cells))
    details = []
    for entry, own in zip(measure.entries, cases, strict=True):
        own_goals, rows = entry.goals, entry.cells
        places = {(row.aspect, row.subject, row.value): place for place, row in enumerate(rows)}
        paths = {path: place for place, path in enumerate(dict.fromkeys(case.path for case, _ in own))}
        listed = []
        for case, cells in own:
            covers = [places[cell] for cell in cells if cell in places]
            size = float(case.size)
            listed.append((case.name, paths[case.path], case.line, case.inputs, size, case.verdict, covers))
        details.append(
            {
                "tensors": own_goals.tensors,
                "cells": [(row.aspect, row.subject, row.value, row.declared) for row in rows],
                "paths": list(paths),
                "cases": listed,
            }
        )
    return details
