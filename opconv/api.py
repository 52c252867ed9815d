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


class Reading(Struct, frozen=True):
    """The cases read, and the findings. A finding of severity `error` is about something not read."""

    cases: list[Case]
    findings: list[Finding]


class Run(Struct, frozen=True):
    """A result for each case, and the findings about what was not read."""

    results: list[Result]
    findings: list[Finding]


def read(
    *paths: str | os.PathLike[str],
    format: FormatName | None = None,
    encoding: str | None = None,
    header: str | Sequence[str] | None = None,
) -> Reading:
    """Read files and folders of any of the four formats. Bad content gives findings, not exceptions."""
    from opconv.convert.reading import read_options, read_source
    from opconv.convert.search import find_sources
    from opconv.support.settings import find_settings

    options = read_options(format, encoding, header, find_settings(Path.cwd())[0].limits)
    reading = Reading([], [])
    for source in find_sources(paths, options.limits.file_bytes):
        if file := read_source(source, options):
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
    from opconv.migrate.saving import save_cases
    from opconv.model.codec import encode_cases

    check_format(to)
    cases = list(cases)
    losses: list[Loss] = []
    if to == "canonical":
        if Path(path).suffix.lower() in (".csv", ".xlsx"):
            raise OpconvError(f"{path} is not a name for JSON Lines; pass to='ttk' for a table")
        data = encode_cases(cases)
    else:
        from opconv.migrate.references import as_one_file

        text, noted = as_one_file(cases, to)
        losses = noted.items
        for loss in losses:
            if loss.kind == "refused":
                raise OpconvError(f"cannot write {loss.case}: {loss.message}")
        if not text:
            raise OpconvError("there is no case to write")
        data = text.encode()
    save_cases(cases, Path(path), data, force)
    return losses


def lint(
    *paths: str | os.PathLike[str],
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    ops: Iterable[str | os.PathLike[str]] = (),
) -> list[Finding]:
    """The findings of `opconv lint` on these files and folders, under the working folder's settings."""
    from opconv.convert.casefile import ReadOptions
    from opconv.support.settings import find_settings
    from opconv.validators.engine import new_job
    from opconv.validators.lint import Request, run_lint

    if any(isinstance(names, str) for names in (select, ignore, ops)):
        raise TypeError("select, ignore and ops each take a list, not one string")
    settings, folder = find_settings(Path.cwd())
    job = new_job(ReadOptions(limits=settings.limits), settings, folder, map(Path, ops), select, ignore)
    baseline = folder / settings.lint.baseline if settings.lint.baseline else None
    request = Request([os.fspath(path) for path in paths] or ["."], baseline=baseline)
    verdict = run_lint(job, request)
    return [_nothing_found(request.paths)] if verdict.checked_nothing else verdict.findings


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
    from opconv.convert.casefile import ReadOptions
    from opconv.convert.search import find_sources
    from opconv.execute.reports import nothing_shown
    from opconv.execute.run import Session, tester
    from opconv.execute.selection import Selection
    from opconv.operators.declared.catalog import Catalog
    from opconv.support.settings import find_settings

    if isinstance(cases, str) or isinstance(ops, str):
        raise TypeError("cases and ops each take a list, not one string")
    settings, folder = find_settings(Path.cwd())
    session = Session(
        find_sources(paths, settings.limits.file_bytes),
        ReadOptions(limits=settings.limits),
        Catalog(settings.ops_paths(folder, ops)),
        Selection(tuple(cases), sample, max_bytes=max_bytes, seed=seed),
        jobs,
        timeout,
        allow_network=allow_network,
    )
    results = list(session.answers(tester(backend, plugins, seed, compare)))
    if not results and not session.unread:
        return Run(results, [_nothing_found(paths)])
    if results and (why := nothing_shown(Counter(result.verdict for result in results), backend)):
        idle = Finding("nothing-compared", "warning", why, ", ".join(map(str, paths)))
        return Run(results, [*session.unread, idle])
    return Run(results, session.unread)


def _nothing_found(paths: Iterable[object]) -> Finding:
    return Finding("no-cases", "warning", "no case file was found", ", ".join(map(str, paths)))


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
    from opconv.convert.casefile import ReadOptions
    from opconv.convert.search import find_sources
    from opconv.coverage.measuring import Request, measured, new_job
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
