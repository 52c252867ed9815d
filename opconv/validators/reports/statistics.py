"""Findings counted by rule and by folder."""

import posixpath
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from os.path import commonprefix
from typing import NamedTuple, get_args

from msgspec import Struct

from opconv.language import tr_later, tr_now, worded
from opconv.model.findings import Finding, Severity
from opconv.support.words import log_line
from opconv.validators.reports.merging import Merged

SEVERITIES: tuple[Severity, ...] = get_args(Severity)
COUNT_TITLES = (
    tr_later("Errors"),
    tr_later("Warnings"),
    tr_later("Notes"),
    tr_later("Places"),
    tr_later("Safe fixes"),
    tr_later("Unsafe fixes"),
)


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
    from rich.cells import cell_len

    heads = list(map(worded, COUNT_TITLES))
    tables = ((tr_now("Rule"), counts.rules), (tr_now("Folder"), counts.folders))
    for title, rows in tables if counts.rules else ():
        if rows is counts.folders:
            yield ""
        yield "  ".join((*heads, title))
        for row in rows:
            cells = (f"{n:>{cell_len(head)},}" for n, head in zip(row.numbers, heads, strict=True))
            yield "  ".join((*cells, log_line(row.name)))
