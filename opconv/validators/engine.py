"""Applying the rules to case files and operator folders."""

import dataclasses
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.search import CaseSource
from opconv.language import tr
from opconv.model.case import Case
from opconv.model.codec import encode_cases
from opconv.model.findings import Finding, Severity
from opconv.operators.declared.limits import check_limits
from opconv.operators.declared.signature import UnreadDeclaration
from opconv.operators.host.answers import Undecided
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
_GRADES: dict[Severity, int] = {"note": 0, "warning": 1, "error": 2}


class Linter(NamedTuple):
    """A project, and the rules that the command line selects and ignores.

    `keeps_repeats` reports a fault under each rule that finds it.
    """

    project: Project
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    keeps_repeats: bool = False

    def rules_for(self, path: str | Path) -> dict[str, Severity | None]:
        return _choice(self).for_path(relative_to(self.project.folder)(str(path)))


@lru_cache(4)
def _choice(linter: Linter) -> RuleSelection:
    return RuleSelection(linter.project.settings.lint, linter.select, linter.ignore)


class Unjudged(NamedTuple):
    """The cases of a file that their operator's code could not judge, for one reason."""

    path: str
    answer: Undecided
    cases: int


class Outcome(Struct):
    findings: list[Keyed] = []
    marks: list[Mark] = []
    files: list[str] = []
    cases: int = 0
    without_definition: int = 0
    unjudged: list[Unjudged] = []
    folders: int = 0
    unread: set[Path] = set()  # operator folders whose declaration a case needs, but cannot be read

    @property
    def not_judged(self) -> int:
        return sum(one.cases for one in self.unjudged)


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
        whole.unjudged += part.unjudged
        whole.folders += part.folders
        whole.unread |= part.unread
    for folder in sorted(whole.unread.difference(scope.folders)):
        checked = CheckedFolder(folder, project.catalog, project.settings)
        whole.findings += _check_folder(linter, checked, [all_rules()["unreadable-definition"]])
    whole.findings = _each_plugin_once(whole)
    whole.findings += _duplicate_findings(linter, whole.marks)
    whole.findings.sort(key=lambda keyed: _order(keyed.finding))
    return whole


def _each_plugin_once(outcome: Outcome) -> list[Keyed]:
    """Several case files may lead to the same fault in a plugin."""
    files = set(outcome.files)
    return list({id(k) if k.finding.path in files else k.finding: k for k in outcome.findings}.values())


def check_cases(linter: Linter, cases: Sequence[Case]) -> Outcome:
    """Cases that are in no file yet, each judged where its source says that it lies."""
    lines = encode_cases(cases)
    options = ReadOptions("canonical", limits=linter.project.options.limits)
    project = dataclasses.replace(linter.project, options=options, jobs=1, progress=None)
    return check(linter._replace(project=project), Scope([CaseSource("-", True, len(lines), lines)], []))


def check_file(linter: Linter, file: CaseFile) -> list[Keyed]:
    """The findings of one file that has been read, without those that compare it with other files."""
    return list(_check_file(linter, CheckedFile(linter.project, file)))


def _order(finding: Finding) -> tuple[Any, ...]:
    return finding.path, finding.line or 0, finding.column or 0, finding.index or 0, finding.rule


def _check_unit(linter: Linter, unit: Scope) -> Outcome:
    outcome = Outcome(folders=len(unit.folders))
    project = linter.project
    for source in unit.sources:
        if file := project.read(source):
            checked = CheckedFile(project, file)
            outcome.findings += _check_file(linter, checked)
            if "refused-by-operator" in linter.rules_for(file.path):
                undecided = Counter(answer for _, answer in checked.answers if isinstance(answer, Undecided))
                outcome.unjudged += [Unjudged(file.path, *pair) for pair in undecided.items()]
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


def _check_file(linter: Linter, checked: CheckedFile) -> Iterator[Keyed]:
    rules, chosen = all_rules(), linter.rules_for(checked.file.path)
    found = [
        Keyed(
            replace(finding, severity=chosen[finding.rule] or rules[finding.rule].severity),
            None,
            is_unread=finding.severity == "error",
        )
        for finding in checked.file.findings
        if finding.rule in chosen
    ]
    seconds: list[tuple[Keyed, frozenset[str]]] = []
    for name, severity in chosen.items():
        for problem in rules[name].check(checked) if rules[name].scope == "file" else ():
            path = _shown(problem.path) if problem.path else checked.file.path
            if problem.path and name not in linter.rules_for(path):
                continue
            finding = _finding(rules[name], severity, problem, path)
            found.append(Keyed(finding, None, problem.doubtful, fixes=problem.fixes))
            seconds += [(found[-1], problem.same_as)] if problem.same_as else []
    if seconds and not linter.keeps_repeats:
        found = _without_repeats(found, seconds)
    indexes = {keyed.finding.index for keyed in found}
    keys: dict[int | None, str] = {
        place.position: content_key(case)
        for case, place in checked.file.placed()
        if place.position in indexes
    }
    return (keyed._replace(content=keys.get(keyed.finding.index)) for keyed in found)


def _without_repeats(found: list[Keyed], seconds: list[tuple[Keyed, frozenset[str]]]) -> list[Keyed]:
    """Of two findings of one fault, the graver stays, or else that of the rule which the other names."""
    by_case: dict[int | None, list[Keyed]] = {}
    for keyed in found:
        by_case.setdefault(keyed.finding.index, []).append(keyed)
    kept = {id(keyed): keyed for keyed in found}
    for second, names in seconds:
        firsts = [k for k in by_case[second.finding.index] if k.finding.rule in names]
        if any(_GRADES[k.finding.severity] >= _GRADES[second.finding.severity] for k in firsts):
            kept.pop(id(second), None)
        elif firsts:
            kept[id(second)] = second._replace(fixes=tuple(fix for k in firsts for fix in k.fixes))
            for first in firsts:
                kept.pop(id(first), None)
    return list(kept.values())


def _shown(path: Path) -> str:
    return shown_path(path).encode(errors="replace").decode()


def _check_folder(linter: Linter, folder: CheckedFolder, rules: Iterable[Rule]) -> Iterator[Keyed]:
    for rule in rules:
        for problem in rule.check(folder) if rule.scope == "folder" else ():
            path = _shown(problem.path or folder.path)
            if rule.name in (chosen := linter.rules_for(path)):
                yield Keyed(_finding(rule, chosen[rule.name], problem, path), None, problem.doubtful)


def broken_findings(linter: Linter, broken: Iterable[UnreadDeclaration]) -> Iterator[Keyed]:
    """For declarations that a change has made unreadable: errors, unless the settings say otherwise."""
    rule = all_rules()["unreadable-definition"]
    for one in broken:
        if rule.name in (chosen := linter.rules_for(one.path)):
            problem = unreadable_problem(one, None)._replace(help=tr("it could be read before this change"))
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
