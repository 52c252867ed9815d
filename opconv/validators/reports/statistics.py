"""Findings counted by rule and by folder."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple, get_args

from msgspec import Struct

from opconv.model.findings import Finding, Severity
from opconv.support.words import log_line
from opconv.validators.reports.merging import Merged

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
COUNT_TITLES = ("Errors", "Warnings", "Notes", "Places", "Safe fixes", "Unsafe fixes")


class FindingCounts(Struct):
    """A merged finding counts once by severity. `places` and the fixes count each occurrence."""

    name: str
    errors: int
    warnings: int
    notes: int
    places: int
    safe_fixes: int
    unsafe_fixes: int

    @property
    def numbers(self) -> tuple[int, ...]:
        return self.errors, self.warnings, self.notes, self.places, self.safe_fixes, self.unsafe_fixes


class Statistics(NamedTuple):
    rules: list[FindingCounts]
    folders: list[FindingCounts]


def statistics(
    findings: Sequence[Merged], safe: Sequence[Finding] = (), unsafe: Sequence[Finding] = ()
) -> Statistics:
    """`safe` and `unsafe` are the occurrences that `--fix` and `--unsafe-fixes` remove."""

    def counted_by(name_of: Callable[[Finding], str]) -> list[FindingCounts]:
        graded = Counter((name_of(one.first), one.first.severity) for one in findings)
        places = Counter(name_of(each) for one in findings for each in (one.first, *one.others))
        safely, unsafely = Counter(map(name_of, safe)), Counter(map(name_of, unsafe))
        rows = []
        for name, count in sorted(places.items()):
            errors, warnings, notes = (graded[name, severity] for severity in SEVERITIES)
            rows.append(FindingCounts(name, errors, warnings, notes, count, safely[name], unsafely[name]))
        return sorted(rows, key=lambda row: row.numbers, reverse=True)

    folders = _top_folders(one.first.path for one in findings)
    return Statistics(counted_by(lambda finding: finding.rule), counted_by(lambda one: folders[one.path]))


def _top_folders(paths: Iterable[str]) -> dict[str, str]:
    """Each path's folder, cut one level below the folder that holds them all."""
    parts = {path: posixpath.dirname(path).split("/") for path in paths}
    depth = len(commonprefix(list(parts.values()))) + 1  # noqa: RUF071
    return {path: "/".join(folder[:depth]) or "." for path, folder in parts.items()}


def statistics_lines(counts: Statistics) -> Iterator[str]:
    for title, rows in (("Rule", counts.rules), ("Folder", counts.folders)) if counts.rules else ():
        if rows is counts.folders:
            yield ""
        yield "  ".join((*COUNT_TITLES, title))
        for row in rows:
            cells = (f"{n:>{len(head)},}" for n, head in zip(row.numbers, COUNT_TITLES, strict=True))
            yield "  ".join((*cells, log_line(row.name)))
