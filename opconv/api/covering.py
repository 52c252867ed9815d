"""Measuring coverage: reading case files, in workers where there are any, and joining their counts."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from opconv.model.findings import Finding

if TYPE_CHECKING:
    from pandas import DataFrame


class Coverage(Struct, frozen=True):
    """What cases cover of what their operators declare. docs/coverage.md lists the tables' columns.

    `declared` and `covered` count the dtype and format combinations of kernels. `operators` has a row for
    each kernel on each chip and for each API, and `cells` one for each thing that their cases can cover.
    `findings` name the cases and the definitions that could not be read.
    """

    declared: int
    covered: int
    operators: DataFrame
    cells: DataFrame
    findings: list[Finding]


def measure_coverage(
    *paths: str | os.PathLike[str],
    chip: str | None = None,
    ops: Iterable[str | os.PathLike[str]] = (),
    results: Iterable[str | os.PathLike[str]] = (),
) -> Coverage:
    """What `opconv coverage` measures in these files and folders, under the working folder's settings."""
    from opconv.api.measuring import Request, measured, new_job
    from opconv.convert.casefile import ReadOptions
    from opconv.convert.search import find_sources
    from opconv.support.settings import find_settings

    if any(isinstance(names, str) for names in (ops, results)):
        raise TypeError("ops and results each take a list, not one string")
    settings, folder = find_settings(Path.cwd())
    names = [os.fspath(path) for path in paths] or ["."]
    job = new_job(ReadOptions(limits=settings.limits), settings, folder, map(Path, ops), chip)
    request = Request(names, find_sources(names, settings.limits.file_bytes), [Path(run) for run in results])
    found = measured(job, request)
    unreadable = [
        Finding("unreadable-definition", "warning", one.reason, one.path.as_posix(), one.line)
        for one in found.unreadable
    ]
    declared, covered = (int(found.kernels[column].sum()) for column in ("declared", "covered"))
    return Coverage(declared, covered, found.operators, found.cells, found.findings + unreadable)
