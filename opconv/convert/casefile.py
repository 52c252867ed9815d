"""What reading one file gives, and how a reader reports on it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import Struct

from opconv.language import tr
from opconv.model.case import Case
from opconv.model.findings import Finding, Severity
from opconv.support.settings import Limits


class ReadOptions(Struct, frozen=True):
    format: str | None = None
    encoding: str | None = None
    header: tuple[str, ...] | None = None
    limits: Limits = Limits()


class Place(Struct, frozen=True, gc=False):
    """Where a case's row, entry or line is. `start` and `end` are offsets into the decoded text."""

    position: int
    line: int
    column: int | None = None
    start: int = 0
    end: int = 0


class Edit(NamedTuple):
    """Replace `text[start:end]`. Readers offer one where the repair leaves the test the same."""

    start: int
    end: int
    text: str
    rule: str = ""


class Remark(NamedTuple):
    """A finding without its place, so that it can be cached with a parsed value."""

    rule: str
    field: str | None
    message: str
    help: str | None = None
    severity: Severity = "warning"
    if_written: str | None = None  # the message about a file that is not written yet


class Unreadable(Exception):
    """A case, or a whole file, whose meaning is not clear."""

    def __init__(
        self, field: str | None, message: str, help: str | None = None, rule: str = "unreadable"
    ) -> None:
        super().__init__(message)
        self.remark = Remark(rule, field, message, help, "error")

    def within(self, field: str) -> "Unreadable":
        self.remark = within(field, self.remark)
        return self


class NotCases(Exception):
    """A file that holds something else: passed over in a folder, an error when named."""


def within(field: str, remark: Remark) -> Remark:
    return remark._replace(field=f"{field}.{remark.field}" if remark.field else field)


class CaseFile(Struct):
    """The cases of one file, each with its place. A finding is an error only if something was not read."""

    path: str
    format: str | None = None
    cases: list[Case] = []
    places: list[Place] = []
    findings: list[Finding] = []
    repairs: list[Edit] = []

    def add(self, case: Case, place: Place, remarks: Iterable[Remark] = ()) -> None:
        self.cases.append(case)
        self.places.append(place)
        for remark in remarks:
            self.report(remark, place, case.name)

    def report(self, remark: Remark, place: Place, case: str | None) -> None:
        rule, field, message, help, severity, _ = remark
        position, line, column = place.position, place.line, place.column
        self.findings.append(
            Finding(rule, severity, message, self.path, line, column, case, position, field, help)
        )

    def report_file(self, remark: Remark, line: int | None = None, column: int | None = None) -> None:
        rule, field, message, help, severity, _ = remark
        self.findings.append(
            Finding(rule, severity, message, self.path, line, column, None, None, field, help)
        )

    @property
    def errors(self) -> list[Finding]:
        """The findings about what was not read."""
        return [finding for finding in self.findings if finding.severity == "error"]

    def placed(self) -> Iterator[tuple[Case, Place]]:
        return zip(self.cases, self.places, strict=True)

    def report_no_cases(self) -> None:
        if not self.cases and not self.errors:
            self.report_file(
                Remark("no-cases", None, tr("the file holds no case"), tr("add cases or delete it"))
            )
