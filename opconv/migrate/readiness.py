"""Whether a written table can go to CI as it is."""

from collections import Counter
from pathlib import Path
from typing import Literal

from msgspec import Struct

from opconv.convert.formats import traits_of
from opconv.migrate.specs.writer import Table
from opconv.model.case import Tool
from opconv.project import ci_layout
from opconv.support.files import absolute


class Readiness(Struct, frozen=True):
    """`reason` says why a table is not ready."""

    path: str
    cases: int
    status: Literal["ready", "no-reference", "not-run"]
    reason: str | None = None


def readiness(table: Table, home: Path, to: Tool) -> Readiness:
    """`home` is where the table will lie in its repository."""
    path, count = table.path.as_posix(), len(table.cases)
    if missing := Counter(one.why_none for _, one in table.cases if one.why_none):
        [(why, _)] = missing.most_common(1)
        reason = why if missing.total() == count else f"for {missing.total():,} of {count:,} cases, {why}"
        return Readiness(path, count, "no-reference", reason)
    if why_not := _why_not_run(absolute(home), to):
        return Readiness(path, count, "not-run", why_not)
    return Readiness(path, count, "ready")


def _why_not_run(home: Path, to: Tool) -> str | None:
    if ci_layout.repository_with_script(home.parent) is None:
        return None
    if not traits_of(to).is_run_by_ci:
        return f"{ci_layout.SCRIPT} runs only TTK tables"
    if not ci_layout.has_run_name(home):
        return f"{ci_layout.SCRIPT} runs only tables named like ttk_kernel_*.csv or ttk_aclnn_*.csv"
    if not ci_layout.is_in_run_folder(home):
        return f"{ci_layout.SCRIPT} looks only in tests/st and its arch folders"
    return None
