"""Applying the rules to case files and operator folders."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.model.findings import Finding, Severity
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.limits import check_limits
from opconv.operators.declared.signature import Unreadable
from opconv.support.files import shown_path
from opconv.support.settings import Settings
from opconv.validators.baseline import TWIN, Keyed, content_key, relative_to
from opconv.validators.context import CheckedFile, CheckedFolder, Problem
from opconv.validators.duplicates.groups import Mark, duplicates, marks_of
from opconv.validators.registry import Choice, Rule, all_rules
from opconv.validators.rules.operator.naming import unreadable_problem
from opconv.validators.rules.repeats import duplicate_case

_BATCH_BYTES = 2**19  # handing a worker less costs more than the work
_MILDER: dict[Severity, Severity] = {"error": "warning", "warning": "note", "note": "note"}
# Applies a function to each target, in order; the command line's shows progress and uses workers.
Mapper = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


class Job(Struct, frozen=True):
    """Everything that a worker needs to know. Path patterns are relative to `settings_folder`."""

    options: ReadOptions
    settings: Settings
    settings_folder: Path
    ops: tuple[Path, ...] = ()
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    run: bytes = b""


class Targets(NamedTuple):
    sources: list[CaseSource]
    folders: list[Path]

    @property
    def size(self) -> int:
        """Bytes to read, with a guess at what a folder's definition and README cost."""
        return sum(source.size + 1000 for source in self.sources) + 20_000 * len(self.folders)


class Outcome(Struct):
    findings: list[Keyed] = []
    marks: list[Mark] = []
    files: list[str] = []
    cases: int = 0
    without_definition: int = 0
    folders: int = 0
    unread: set[Path] = set()  # operator folders whose declaration some case needed in vain


def new_job(
    options: ReadOptions,
    settings: Settings,
    settings_folder: Path,
    ops: Iterable[Path] = (),
    select: Iterable[str] = (),
    ignore: Iterable[str] = (),
) -> Job:
    check_limits(settings.operators)
    every_ops = settings.ops_paths(settings_folder, ops)
    job = Job(options, settings, settings_folder, every_ops, tuple(select), tuple(ignore), os.urandom(8))
    tools(job)  # bad settings fail here, not in a worker
    return job


def validate(settings: Settings) -> None:
    """Raise for an unknown rule, or for limits that make no sense."""
    check_limits(settings.operators)
    Choice(settings.lint)


class Tools(NamedTuple):
    catalog: Catalog
    choice: Choice


def tools(job: Job) -> Tools:
    """One catalog for each run and process, since it remembers the files that it has read."""
    slot = _slot(job.run)
    if not slot:
        slot.append(Tools(Catalog(job.ops), Choice(job.settings.lint, job.select, job.ignore)))
    return slot[0]


@lru_cache(2)
def _slot(run: bytes) -> list[Tools]:
    return []


def rules_for(job: Job, path: str | Path) -> dict[str, Severity | None]:
    return tools(job).choice.for_path(relative_to(job.settings_folder)(str(path)))


def _batches(catalog: Catalog, targets: Targets) -> list[Targets]:
    """A folder goes with its files, so that one worker reads its definition once for both."""
    by_operator: dict[object, Targets] = {}
    for source in targets.sources:
        owner = catalog.operator_folder(source.path) or source.path
        by_operator.setdefault(owner, Targets([], [])).sources.append(source)
    for folder in targets.folders:
        by_operator.setdefault(folder, Targets([], [])).folders.append(folder)
    batches: list[Targets] = []
    for part in by_operator.values():
        if batches and batches[-1].size < _BATCH_BYTES:
            batches[-1] = Targets(batches[-1].sources + part.sources, batches[-1].folders + part.folders)
        else:
            batches.append(part)
    return batches


def check(job: Job, targets: Targets, mapper: Mapper = map) -> Outcome:
    catalog = tools(job).catalog
    whole = Outcome()
    for part in mapper(partial(_check_batch, job), _batches(catalog, targets)):
        whole.findings += part.findings
        whole.marks += part.marks
        whole.files += part.files
        whole.cases += part.cases
        whole.without_definition += part.without_definition
        whole.folders += part.folders
        whole.unread |= part.unread
    for folder in sorted(whole.unread.difference(targets.folders)):
        checked = CheckedFolder(folder, catalog, job.settings)
        whole.findings += _check_folder(job, checked, [all_rules()["unreadable-definition"]])
    whole.findings += _duplicate_findings(job, whole.marks)
    whole.findings.sort(key=lambda keyed: _order(keyed.finding))
    return whole


def _order(finding: Finding) -> tuple[Any, ...]:
    return finding.path, finding.line or 0, finding.column or 0, finding.index or 0, finding.rule


def _check_batch(job: Job, batch: Targets) -> Outcome:
    outcome = Outcome(folders=len(batch.folders))
    catalog = tools(job).catalog
    catalog.trim()
    for source in batch.sources:
        if file := read_source(source, job.options):
            checked = CheckedFile(file, catalog, job.settings)
            outcome.findings += _check_file(checked, rules_for(job, file.path))
            outcome.marks += marks_of(checked)
            outcome.files.append(file.path)
            outcome.cases += len(file.cases)
            outcome.unread |= {s.found.folder for s in checked.subjects if s.found and s.found.unreadable}
            outcome.without_definition += sum(
                s.signature is None and s.case.level != "framework" for s in checked.subjects
            )
    for folder in batch.folders:
        outcome.findings += _check_folder(
            job, CheckedFolder(folder, catalog, job.settings), all_rules().values()
        )
    return outcome


def _check_file(checked: CheckedFile, chosen: dict[str, Severity | None]) -> Iterator[Keyed]:
    rules = all_rules()
    found = [
        Keyed(
            replace(finding, severity=chosen[finding.rule] or rules[finding.rule].severity),
            None,
            is_unread=finding.severity == "error",
        )
        for finding in checked.file.findings
        if finding.rule in chosen
    ]
    for name, severity in chosen.items():
        for problem in rules[name].check(checked) if rules[name].scope == "file" else ():
            found.append(
                Keyed(_finding(rules[name], severity, problem, checked.file.path), None, problem.doubtful)
            )
    indexes = {keyed.finding.index for keyed in found}
    keys: dict[int | None, str] = {
        place.position: content_key(case)
        for case, place in checked.file.placed()
        if place.position in indexes
    }
    return (keyed._replace(content=keys.get(keyed.finding.index)) for keyed in found)


def _check_folder(job: Job, folder: CheckedFolder, rules: Iterable[Rule]) -> Iterator[Keyed]:
    for rule in rules:
        for problem in rule.check(folder) if rule.scope == "folder" else ():
            path = shown_path(problem.path or folder.path).encode(errors="replace").decode()
            if rule.name in (chosen := rules_for(job, path)):
                yield Keyed(_finding(rule, chosen[rule.name], problem, path), None, problem.doubtful)


def broken_findings(job: Job, broken: Iterable[Unreadable]) -> Iterator[Keyed]:
    """For declarations that a change has made unreadable: errors, unless the settings say otherwise."""
    rule = all_rules()["unreadable-definition"]
    for one in broken:
        if rule.name in (chosen := rules_for(job, one.path)):
            problem = unreadable_problem(one, None)._replace(help="it could be read before this change")
            yield Keyed(_finding(rule, chosen[rule.name] or "error", problem, shown_path(one.path)), None)


def _finding(rule: Rule, severity: Severity | None, problem: Problem, path: str) -> Finding:
    message, help, field, subject, doubtful, line, _ = problem
    severity = severity or (_MILDER[rule.severity] if doubtful else rule.severity)
    if subject is None:
        return Finding(rule.name, severity, message, path, line, None, None, None, field, help)
    position, line, column = subject.place.position, subject.place.line, subject.place.column
    return Finding(rule.name, severity, message, path, line, column, subject.case.name, position, field, help)


def _duplicate_findings(job: Job, marks: list[Mark]) -> Iterator[Keyed]:
    rule = all_rules()["duplicate-case"]
    chosen_for = lru_cache(None)(partial(rules_for, job))
    for twins in duplicates(marks):
        group = tuple((mark.path, mark.case) for mark in (twins.keep, *twins.drop))
        for twin, problem in duplicate_case(twins):
            if rule.name in (chosen := chosen_for(twin.path)):
                finding = _finding(rule, chosen[rule.name], problem, twin.path)
                yield Keyed(
                    replace(finding, line=twin.line, column=twin.column, case=twin.case, index=twin.index),
                    TWIN,
                    twins=group,
                )
