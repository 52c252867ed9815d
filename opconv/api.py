"""The public functions. Each imports what it needs when called, so that `import opconv` stays quick."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

from opconv.convert.formats import TOOLS, FormatName, check_format
from opconv.model.case import Case
from opconv.model.findings import Finding
from opconv.support.errors import OpconvError

if TYPE_CHECKING:
    from numpy.typing import NDArray
    from pandas import DataFrame

    from opconv.convert.losses import Loss
    from opconv.convert.search import CaseSource
    from opconv.execute.results import Result
    from opconv.generate.fill import Gap
    from opconv.generate.request import Depth, FillLevel
    from opconv.migrate.readiness import Readiness
    from opconv.project.project import Project


PathOrCases = str | os.PathLike[str] | Case | Iterable[Case]


class Reading(Struct, frozen=True):
    """The cases read, and the findings. A finding of severity `error` is about something not read."""

    cases: list[Case]
    findings: list[Finding]


class Run(Struct, frozen=True):
    """A result for each case, and the findings about what was not read."""

    results: list[Result]
    findings: list[Finding]


class Converted(Struct, frozen=True):
    """What `convert` did. `read` is the sum of `written`, `refused` and, under `lossless`, `withheld`.

    `tables` has the written case files, and `references` the files beside them. `kept` are those that
    were not replaced, since someone has edited them. `findings` are about what could not be read.
    """

    read: int
    written: int
    refused: int
    withheld: int
    tables: list[Readiness]
    references: list[Path]
    kept: list[Path]
    losses: list[Loss]
    findings: list[Finding]


class Filled(Struct, frozen=True):
    """The new cases, what is still missing and why, and the findings about what was not read."""

    cases: list[Case]
    gaps: list[Gap]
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


def convert(
    *paths: PathOrCases,
    to: str,
    output: str | os.PathLike[str],
    dialect: str | None = None,
    format: FormatName | None = None,
    encoding: str | None = None,
    header: str | Sequence[str] | None = None,
    ops: Iterable[str | os.PathLike[str]] = (),
    plugins: bool = False,
    allow_network: bool = False,
    lossless: bool = False,
    force: bool = False,
    jobs: int | None = 1,
) -> Converted:
    """Write what `opconv convert` writes. A refused case is among the losses, and the others are written."""
    from dataclasses import replace

    from opconv.migrate.converting import Saved, convert_all, save, sources_for

    _require_lists(ops=ops)
    if to not in TOOLS:
        raise OpconvError(f"cannot convert to {to!r}; choose from {', '.join(TOOLS)}")
    reading = {"format": format, "encoding": encoding, "header": header}
    project = _project(ops, plugins=plugins, allow_network=allow_network, jobs=jobs, **reading)
    names, cases = _sorted_out(paths)
    if cases and format:
        raise OpconvError("format chooses among files, so it does not go with Case objects")
    outputs = sources_for(project, names, Path(output), to, dialect, force)
    outputs = replace(outputs, sources=[*outputs.sources, *_as_sources(cases)])
    findings: list[Finding] = []
    conversion = convert_all(project, outputs, Path(output), to, dialect, findings.extend)
    losses, count = conversion.losses, conversion.losses.written
    if not conversion.read and not findings:
        findings.append(_nothing_found(names))
    withholds = lossless and bool(losses.items or any(one.severity == "error" for one in findings))
    saved = Saved([], []) if withholds else save(outputs, conversion)
    return Converted(
        read=conversion.read,
        written=0 if withholds else count,
        refused=conversion.read - count,
        withheld=count if withholds else 0,
        tables=[] if withholds else conversion.readiness(),
        references=saved.references,
        kept=saved.kept,
        losses=losses.items,
        findings=findings + losses.objections,
    )


def lint(
    *paths: PathOrCases,
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
    ops: Iterable[str | os.PathLike[str]] = (),
) -> list[Finding]:
    """The findings of `opconv lint` on files, folders and cases, under the working folder's settings."""
    from opconv.validators.engine import Linter, check_cases, validate
    from opconv.validators.lint import LintRequest, baseline_of, run_lint

    _require_lists(select=select, ignore=ignore, ops=ops)
    linter = Linter(_project(ops), tuple(select), tuple(ignore))
    validate(linter.project.settings, linter.select, linter.ignore)
    names, cases = _sorted_out(paths or ["."])
    findings = [keyed.finding for keyed in check_cases(linter, cases).findings] if cases else []
    found = run_lint(linter, LintRequest(names, baseline=baseline_of(linter.project))) if names else None
    if not cases and (found is None or found.checked_nothing):
        return [_nothing_found(names)]
    return (found.findings if found else []) + findings


def run(
    *paths: PathOrCases,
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
    """Run these cases, and those of these files and folders, in worker processes, as `opconv run` does."""
    from opconv.execute.reports import nothing_shown
    from opconv.execute.run import Session, case_checker
    from opconv.execute.selection import Selection

    _require_lists(cases=cases, ops=ops)
    project = _project(ops, plugins=plugins, allow_network=allow_network, jobs=jobs)
    selection = Selection(tuple(cases), sample, max_bytes=max_bytes, seed=seed)
    names, given = _sorted_out(paths)
    session = Session(project, [*project.find(names), *_as_sources(given)], selection, timeout)
    results = list(session.answers(case_checker(backend, plugins, seed, compare)))
    if not results and not session.unread:
        return Run(results, [_nothing_found(names)])
    if results and (why := nothing_shown(Counter(result.verdict for result in results), backend)):
        idle = Finding("nothing-compared", "warning", why, ", ".join(names) or "-")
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


def fill(
    *paths: str | os.PathLike[str],
    chip: str | None = None,
    level: FillLevel = "kernel",
    depth: Depth = "dtypes",
    refusals: bool = False,
    ops: Iterable[str | os.PathLike[str]] = (),
    jobs: int | None = 1,
) -> Filled:
    """The cases that `opconv fill` would add. Nothing is written."""
    from opconv.generate.fill import filled
    from opconv.generate.request import Request

    _require_lists(ops=ops)
    project, names = _project(ops, jobs=jobs), _names(paths)
    request = Request(chip and chip.lower(), None, level, depth, refusals)
    filling, findings = filled(project, names, project.find(names), request)
    if not filling.declared and not filling.cases:
        raise OpconvError(f"no operator with declared dtypes was found in {', '.join(names)}; see ops")
    return Filled(filling.cases, filling.gaps, findings)


def _project(ops: Iterable[str | os.PathLike[str]] = (), **options: Any) -> Project:
    from opconv.project.project import Project

    return Project.here(ops, **options)


def _names(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    return [os.fspath(path) for path in paths] or ["."]


def _sorted_out(given: Iterable[PathOrCases]) -> tuple[list[str], list[Case]]:
    names: list[str] = []
    cases: list[Case] = []
    for one in given:
        if isinstance(one, str | os.PathLike):
            names.append(os.fspath(one))
        else:
            cases += [one] if isinstance(one, Case) else one
    if stranger := next((type(one) for one in cases if not isinstance(one, Case)), None):
        raise TypeError(f"a list must hold Case objects, not {stranger.__name__}; pass paths one by one")
    return names, cases


def _as_sources(cases: Sequence[Case]) -> list[CaseSource]:
    """As if they came from standard input, each at home where its source says."""
    from opconv.convert.search import CaseSource
    from opconv.model.codec import encode_cases

    lines = encode_cases(cases)
    return [CaseSource("-", True, len(lines), lines)] if cases else []


def _require_lists(**arguments: object) -> None:
    for name, value in arguments.items():
        if isinstance(value, str):
            raise TypeError(f"{name} takes a list, not one string")


def _nothing_found(paths: Iterable[object]) -> Finding:
    return Finding("no-cases", "warning", "no case file was found", ", ".join(map(str, paths)))
