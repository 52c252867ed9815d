"""Whether a written table can go to CI as it is."""

from collections import Counter
from pathlib import Path
from typing import Literal

from msgspec import Struct

from opconv.convert.formats import traits_of
from opconv.language import tr
from opconv.migrate.specs.writer import WrittenTable
from opconv.model.case import Tool
from opconv.operators.declared.catalog import Catalog
from opconv.project.will_run import REASONS, ci_reasons, table_operator
from opconv.support.files import absolute


class Readiness(Struct, frozen=True):
    """`reason` says why a table is not ready."""

    path: str
    cases: int
    status: Literal["ready", "no-reference", "not-run"]
    reason: str | None = None


def readiness(table: WrittenTable, home: Path, to: Tool, catalog: Catalog) -> Readiness:
    """`home` is where the table will lie in its repository."""
    path, count = table.path.as_posix(), len(table.cases)
    if missing := Counter(one.why_none for _, one in table.cases if one.why_none):
        [(why, _)] = missing.most_common(1)
        reason = (
            why
            if missing.total() == count
            else tr("for {total:,} of {count:,} cases, {why}", total=missing.total(), count=count, why=why)
        )
        return Readiness(path, count, "no-reference", reason)
    if why_not := _why_not_run(table, absolute(home), to, catalog):
        return Readiness(path, count, "not-run", why_not)
    return Readiness(path, count, "ready")


def _why_not_run(table: WrittenTable, home: Path, to: Tool, catalog: Catalog) -> str | None:
    if not traits_of(to).is_run_by_ci:
        return tr("its script runs only TTK tables") if table_operator(catalog, home) else None
    has_spec = any(one.standard for _, one in table.cases)  # which is not written yet
    reasons = ci_reasons(catalog, home, table.cases[0][1].level)
    return next((REASONS[one] for one in reasons if not (has_spec and one == "ci-no-reference")), None)
