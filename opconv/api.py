"""The public functions. Each imports what it needs when called, so that `import opconv` stays quick."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from opconv.convert.formats import FormatName, check_format
from opconv.model.case import Case
from opconv.model.findings import Finding
from opconv.support.errors import OpconvError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pandas import DataFrame

    from opconv.convert.losses import Loss
    from opconv.execute.results import Result
    from opconv.project.project import Project


class Reading(Struct, frozen=True):
    """The cases read, and the findings. A finding of severity `error` is about something not read."""

    cases: list[Case]
    findings: list[Finding]


class Run(Struct, frozen=True):
    """A result for each case, and the findings about what was not read."""

    results: list[Result]
    findings: list[Finding]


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


def read(
    *paths: str | os.PathLike[str],
    format: FormatName | None = None,
    encoding: str | None = None,
    header: str | Sequence[str] | None = None,
) -> Reading:
    """Read files and folders of any of the four formats. Bad content gives findings, not exceptions."""
    project = _project(format=format, encoding=encoding, header=header)
    reading = Reading([], [])
    for source in project.find(paths):
        if file := project.read(source):
            reading.cases.extend(file.cases)
            reading.findings.extend(file.findings)
    if not reading.cases and not reading.findings:
        reading.findings.append(_nothing_found(paths))
    return reading


def write(
    cases: Iterable[Case],
    path: str | os.PathLike[str],
    *,
    to: FormatName = "canonical",
    force: bool = False,
) -> list[Loss]:
    """Write cases to one file, and return what it cannot state. A refused case raises, writing nothing."""
    from opconv.convert.overwriting import save_cases
    from opconv.model.codec import encode_cases

    check_format(to)
    project, cases = _project(), list(cases)
    losses: list[Loss] = []
    if to == "canonical":
        if Path(path).suffix.lower() in (".csv", ".xlsx"):
            raise OpconvError(f"{path} is not a name for JSON Lines; pass to='ttk' for a table")
        data = encode_cases(cases)
    else:
        from opconv.migrate.files import converted

        conversion = converted(project, cases, None, to)
        text, losses = "".join(conversion.texts.values()), conversion.losses.items
        for loss in losses:
            if loss.kind == "refused":
                raise OpconvError(f"cannot write {loss.case}: {loss.message}")
        if not text:
            raise OpconvError("there is no case to write")
        data = text.encode()
    save_cases(project.options, cases, Path(path), data, force)
    return losses


def lint(
    *paths: str | os.PathLike[str],
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    ops: Iterable[str | os.PathLike[str]] = (),
) -> list[Finding]:
    """The findings of `opconv lint` on these files and folders, under the working folder's settings."""
    from opconv.validators.engine import Linter, validate
    from opconv.validators.lint import LintRequest, baseline_of, run_lint

    _require_lists(select=select, ignore=ignore, ops=ops)
    linter = Linter(_project(ops), tuple(select), tuple(ignore))
    validate(linter.project.settings, linter.select, linter.ignore)
    request = LintRequest(_names(paths), baseline=baseline_of(linter.project))
    found = run_lint(linter, request)
    return [_nothing_found(request.paths)] if found.checked_nothing else found.findings


def run(
    *paths: str | os.PathLike[str],
    backend: str = "torch",
    plugins: bool = False,
    allow_network: bool = False,
    cases: Iterable[str] = (),
    sample: int | None = None,
    max_bytes: int = 2**30,
    timeout: float = 120,
    seed: int = 0,
    compare: str | None = None,
    ops: Iterable[str | os.PathLike[str]] = (),
    jobs: int | None = None,
) -> Run:
    """Run the cases of these files and folders in worker processes, as `opconv run` does."""
    from opconv.execute.reports import nothing_shown
    from opconv.execute.run import Session, case_checker
    from opconv.execute.selection import Selection

    _require_lists(cases=cases, ops=ops)
    project = _project(ops, plugins=plugins, allow_network=allow_network, jobs=jobs)
    selection = Selection(tuple(cases), sample, max_bytes=max_bytes, seed=seed)
    session = Session(project, project.find(paths), selection, timeout)
    results = list(session.answers(case_checker(backend, plugins, seed, compare)))
    if not results and not session.unread:
        return Run(results, [_nothing_found(paths)])
    if results and (why := nothing_shown(Counter(result.verdict for result in results), backend)):
        idle = Finding("nothing-compared", "warning", why, ", ".join(map(str, paths)))
        return Run(results, [*session.unread, idle])
    return Run(results, session.unread)


def transform(
    array: NDArray[Any],
    src: str,
    dst: str,
    *,
    shape: Sequence[int] | None = None,
    c0: int | None = None,
    groups: int = 1,
) -> NDArray[Any]:
    """A new array with the same elements in layout `dst`. `shape` is the logical one; see docs/layouts.md."""
    from opconv.layouts import transforms

    return transforms.transform(array, src, dst, shape=shape, c0=c0, groups=groups)


def measure_coverage(
    *paths: str | os.PathLike[str],
    chip: str | None = None,
    ops: Iterable[str | os.PathLike[str]] = (),
    results: Iterable[str | os.PathLike[str]] = (),
) -> Coverage:
    """What `opconv coverage` measures in these files and folders, under the working folder's settings."""
    from opconv.coverage.measuring import measured, with_refusals

    _require_lists(ops=ops, results=results)
    project, names = _project(ops), _names(paths)
    found = measured(project, names, project.find(names), chip, [Path(run) for run in results])
    found = with_refusals(project, found) if found.is_about_few else found
    unreadable = [
        Finding("unreadable-definition", "warning", one.reason, one.path.as_posix(), one.line)
        for one in found.unreadable
    ]
    declared, covered = sum(row.declared for row in found.kernels), sum(row.covered for row in found.kernels)
    return Coverage(declared, covered, found.operators, found.cells, found.findings + unreadable)


def _project(ops: Iterable[str | os.PathLike[str]] = (), **options: Any) -> Project:
    from opconv.project.project import Project

    return Project.here(ops, **options)


def _names(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    return [os.fspath(path) for path in paths] or ["."]


def _require_lists(**arguments: object) -> None:
    for name, value in arguments.items():
        if isinstance(value, str):
            raise TypeError(f"{name} takes a list, not one string")


def _nothing_found(paths: Iterable[object]) -> Finding:
    return Finding("no-cases", "warning", "no case file was found", ", ".join(map(str, paths)))
