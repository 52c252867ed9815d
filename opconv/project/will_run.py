"""Whether a case will run, and if not, why. Lint and coverage both ask here."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Literal

from opconv.convert.casefile import CaseFile
from opconv.convert.formats import traits_of
from opconv.convert.search import CaseSource
from opconv.language import tr_later
from opconv.model.case import Level
from opconv.model.findings import Finding
from opconv.operators.chips import arch_chips
from opconv.operators.declared.catalog import Catalog
from opconv.project.cases import BoundCase
from opconv.project.ci_layout import PREFIXES, has_run_name, is_in_run_folder, repository_with_script
from opconv.project.project import Project
from opconv.support.files import absolute

Reason = Literal[
    "expected-to-fail", "disabled", "no-chip", "refused-file", "refused-row", "ci-name", "ci-folder",
    "ci-no-reference",
]  # fmt: skip
REASONS: dict[Reason, str] = {
    "expected-to-fail": tr_later("expected to fail"),
    "disabled": tr_later("disabled"),
    "no-chip": tr_later("selected for no chip"),
    "refused-file": tr_later("the tool refuses the whole file"),
    "refused-row": tr_later("the tool refuses the case"),
    "ci-name": tr_later("CI does not run a table of this name"),
    "ci-folder": tr_later("CI does not look in this folder"),
    "ci-no-reference": tr_later("CI skips the table, since tests/assets has no golden"),
}
# The findings of a reader that make a tool give up on one case.
_REFUSE_CASE = ("refused-by-tool", "list-length")
# The path at which a file or folder can be read. For an earlier commit that is in a copy.
Locate = Callable[[Path], Path]


def is_refused(file: CaseFile) -> bool:
    """Whether the file's own tool gives up on all of it."""
    rules = traits_of(file.format).refusing_rules
    return any(
        (finding.rule in rules and finding.severity != "note") or _stops_loading(finding)
        for finding in file.findings
    )


def _stops_loading(finding: Finding) -> bool:
    """A TTK row with no name, a repeated ATK id, or a file that is no list of cases."""
    return finding.rule == "refused-by-tool" and (
        finding.index is None or finding.field in ("testcase_name", "id")
    )


def table_operator(catalog: Catalog, table: Path) -> Path | None:
    """The folder for which the CI script would run a TTK table. None where there is no such script."""
    table = absolute(table)
    if repository_with_script(table.parent) is None:
        return None
    tests = next((folder for folder in table.parents if folder.name == "tests"), None)
    return catalog.operator_folder(table) or (tests and tests.parent)


def ci_reasons(catalog: Catalog, table: Path, level: Level | None, locate: Locate = Path) -> list[Reason]:
    """Why the CI script passes over a TTK table whose rows are of this level."""
    folder = table_operator(catalog, table)
    if folder is None:
        return []
    is_right: dict[Reason, bool] = {
        "ci-name": has_run_name(table) and (level is None or table.name.startswith(PREFIXES[level])),
        "ci-folder": is_in_run_folder(table),
        "ci-no-reference": any(locate(folder / "tests" / "assets").glob("*.py")),
    }
    return [reason for reason, holds in is_right.items() if not holds]


class RunCheck:
    """Judges the cases of one file. A canonical case is judged by the file that it came from."""

    def __init__(self, project: Project, file: CaseFile, locate: Locate = Path) -> None:
        self._project, self._file, self._locate = project, file, locate
        self._faults = cache(self._find_faults)
        self._skipped = cache(lambda home, level: ci_reasons(project.catalog, Path(home), level, locate))

    def why_not(self, bound: BoundCase) -> Reason | None:
        case = bound.stated
        if case.expect is not None:
            return "expected-to-fail"
        if not case.enabled:
            return "disabled"
        if case.chips and not any(map(bound.runs_on, arch_chips(bound.chip) if bound.chip else [None])):
            return "no-chip"
        is_file_refused, by_case = self._faults(bound.home)
        if is_file_refused:
            return "refused-file"
        if by_case and (reason := by_case.get((case.name, case.source.line if case.source else None))):
            return reason
        if not traits_of(bound.tool).is_run_by_ci or bound.home == "-" or bound.home.endswith(".jsonl"):
            return None
        return next(iter(self._skipped(bound.home, case.level)), None)

    def _find_faults(self, home: str) -> tuple[bool, dict[tuple[str | None, int | None], Reason]]:
        file = self._file if home == self._file.path else self._read(home)
        if file is None:
            return False, {}
        by_case: dict[tuple[str | None, int | None], Reason] = {}
        for finding in file.findings:
            if finding.rule in _REFUSE_CASE:
                by_case[finding.case, finding.line] = "refused-row"
            elif (finding.rule, finding.field) == ("unclear-value", "soc_series"):
                by_case[finding.case, finding.line] = "no-chip"
        return is_refused(file), by_case

    def _read(self, home: str) -> CaseFile | None:
        path = self._locate(absolute(home))
        if not os.path.isfile(path):  # noqa: PTH113 (never raises)
            return None
        return self._project.read(CaseSource(str(path), False, path.stat().st_size))
