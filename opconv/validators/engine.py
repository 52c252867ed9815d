"""Applying the rules to case files and operator folders."""

import dataclasses
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.search import CaseSource
from opconv.model.case import Case
from opconv.model.codec import encode_cases
from opconv.model.findings import Finding, Severity
from opconv.operators.declared.limits import check_limits
from opconv.operators.declared.signature import UnreadDeclaration
from opconv.project.project import Project, Scope
from opconv.support.files import shown_path
from opconv.support.settings import Settings
from opconv.validators.baseline import TWIN, Keyed, content_key, relative_to
from opconv.validators.context import CheckedFile, CheckedFolder, Problem
from opconv.validators.duplicates.groups import Mark, duplicates, marks_of
from opconv.validators.registry import RuleSelection, all_rules, named_rule
from opconv.validators.rule import Rule
from opconv.validators.rules.operator.naming import unreadable_problem
from opconv.validators.rules.repeats import duplicate_case

_MILDER: dict[Severity, Severity] = {"error": "warning", "warning": "note", "note": "note"}


class Linter(NamedTuple):
    """A project, and the rules that the command line selects and ignores."""

    project: Project
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()

    def rules_for(self, path: str | Path) -> dict[str, Severity | None]:
        return _choice(self).for_path(relative_to(self.project.folder)(str(path)))


@lru_cache(4)
def _choice(linter: Linter) -> RuleSelection:
    return RuleSelection(linter.project.settings.lint, linter.select, linter.ignore)


class Outcome(Struct):
    findings: list[Keyed] = []
    marks: list[Mark] = []
    files: list[str] = []
    cases: int = 0
    without_definition: int = 0
    folders: int = 0
    unread: set[Path] = set()  # operator folders whose declaration a case needs, but cannot be read


def validate(settings: Settings, select: Sequence[str] = (), ignore: Sequence[str] = ()) -> None:
    """Raise for an unknown rule, or for limits that make no sense, before any worker meets them."""
    check_limits(settings.operators)
    RuleSelection(settings.lint, select, ignore)
    for excuse in settings.lint.excuse:
        named_rule(excuse.rule)


def check(linter: Linter, scope: Scope) -> Outcome:
    project = linter.project
    whole = Outcome()
    for part in project.each(partial(_check_unit, linter), project.units(scope), "Linting"):
        whole.findings += part.findings
        whole.marks += part.marks
        whole.files += part.files
        whole.cases += part.cases
        whole.without_definition += part.without_definition
        whole.folders += part.folders
        whole.unread |= part.unread
    for folder in sorted(whole.unread.difference(scope.folders)):
        checked = CheckedFolder(folder, project.catalog, project.settings)
        whole.findings += _check_folder(linter, checked, [all_rules()["unreadable-definition"]])
    whole.findings += _duplicate_findings(linter, whole.marks)
    whole.findings.sort(key=lambda keyed: _order(keyed.finding))
    return whole


def check_cases(linter: Linter, cases: Sequence[Case]) -> Outcome:
    """Cases that are in no file yet, each judged where its source says that it lies."""
    lines = encode_cases(cases)
    options = ReadOptions("canonical", limits=linter.project.options.limits)
    project = dataclasses.replace(linter.project, options=options, jobs=1, progress=None)
    return check(linter._replace(project=project), Scope([CaseSource("-", True, len(lines), lines)], []))


def check_file(linter: Linter, file: CaseFile) -> list[Keyed]:
    """The findings of one file that has been read, without those that compare it with other files."""
    return list(_check_file(CheckedFile(linter.project, file), linter.rules_for(file.path)))


def _order(finding: Finding) -> tuple[Any, ...]:
    return finding.path, finding.line or 0, finding.column or 0, finding.index or 0, finding.rule


def _check_unit(linter: Linter, unit: Scope) -> Outcome:
    outcome = Outcome(folders=len(unit.folders))
    project = linter.project
    for source in unit.sources:
        if file := project.read(source):
            checked = CheckedFile(project, file)
            outcome.findings += _check_file(checked, linter.rules_for(file.path))
            outcome.marks += marks_of(checked)
            outcome.files.append(file.path)
            outcome.cases += len(file.cases)
            outcome.unread |= {s.found.folder for s in checked.subjects if s.found and s.found.unreadable}
            outcome.without_definition += sum(
                s.signature is None and s.stated.level != "framework" for s in checked.subjects
            )
    for folder in unit.folders:
        outcome.findings += _check_folder(
            linter, CheckedFolder(folder, project.catalog, project.settings), all_rules().values()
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
            finding = _finding(rules[name], severity, problem, checked.file.path)
            found.append(Keyed(finding, None, problem.doubtful, fixes=problem.fixes))
    indexes = {keyed.finding.index for keyed in found}
    keys: dict[int | None, str] = {
        place.position: content_key(case)
        for case, place in checked.file.placed()
        if place.position in indexes
    }
    return (keyed._replace(content=keys.get(keyed.finding.index)) for keyed in found)


def _check_folder(linter: Linter, folder: CheckedFolder, rules: Iterable[Rule]) -> Iterator[Keyed]:
    for rule in rules:
        for problem in rule.check(folder) if rule.scope == "folder" else ():
            path = shown_path(problem.path or folder.path).encode(errors="replace").decode()
            if rule.name in (chosen := linter.rules_for(path)):
                yield Keyed(_finding(rule, chosen[rule.name], problem, path), None, problem.doubtful)


def broken_findings(linter: Linter, broken: Iterable[UnreadDeclaration]) -> Iterator[Keyed]:
    """For declarations that a change has made unreadable: errors, unless the settings say otherwise."""
    rule = all_rules()["unreadable-definition"]
    for one in broken:
        if rule.name in (chosen := linter.rules_for(one.path)):
            problem = unreadable_problem(one, None)._replace(help="it could be read before this change")
            yield Keyed(_finding(rule, chosen[rule.name] or "error", problem, shown_path(one.path)), None)


def _finding(rule: Rule, severity: Severity | None, problem: Problem, path: str) -> Finding:
    message, help, field, subject, doubtful, line, *_ = problem
    severity = severity or (_MILDER[rule.severity] if doubtful else rule.severity)
    if subject is None:
        return Finding(rule.name, severity, message, path, line, None, None, None, field, help)
    position, line, column = subject.place.position, subject.place.line, subject.place.column
    return Finding(
        rule.name, severity, message, path, line, column, subject.stated.name, position, field, help
    )


def _duplicate_findings(linter: Linter, marks: list[Mark]) -> Iterator[Keyed]:
    rule = all_rules()["duplicate-case"]
    chosen_for = lru_cache(None)(linter.rules_for)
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
