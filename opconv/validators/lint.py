"""One lint run: what to check, and which of its findings to report."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.convert.search import CaseSource
from opconv.language import tr
from opconv.model.findings import Finding
from opconv.project.base import content_before, no_longer_cases
from opconv.project.broken_definitions import broken_definitions
from opconv.project.change import Change
from opconv.project.file_list import FileList
from opconv.project.project import Project, Scope
from opconv.project.since import Since, settings_edit
from opconv.project.touched import touched
from opconv.support.errors import OpconvError
from opconv.support.files import absolute, is_within
from opconv.support.git import work_tree
from opconv.support.settings import Excuse, content_of
from opconv.validators.baseline import (
    TWIN,
    Keyed,
    Known,
    decode_baseline,
    encode_baseline,
    known_of,
    read_baseline,
    relative_to,
    without_known,
)
from opconv.validators.earlier import lint_before
from opconv.validators.engine import Linter, Outcome, broken_findings, check
from opconv.validators.excuses import unused_excuses, without_excused
from opconv.validators.moves import with_moves_followed


class LintRequest(NamedTuple):
    """`new_limits` are the operators' limits as the change declares them, if it edits those."""

    paths: list[str]
    since: Since | None = None
    listed: FileList | None = None
    baseline: Path | None = None
    new_limits: dict[str, dict[str, Any]] | None = None
    errors_only: bool = False

    @property
    def is_partial(self) -> bool:
        return self.since is not None or self.listed is not None


class LintRun(NamedTuple):
    """`news` are the findings to report. The others are `excused` by the settings, or already `known`.

    `in_baseline` are those that the baseline lists, and `stale` counts its entries that match no finding.
    """

    outcome: Outcome
    news: list[Keyed]
    known: int
    sources: list[CaseSource]
    excused: int
    in_baseline: list[Keyed]
    stale: int

    @property
    def findings(self) -> list[Finding]:
        return [keyed.finding for keyed in self.news]

    @property
    def checked_nothing(self) -> bool:
        return not self.outcome.files and not self.outcome.folders


def root_of(project: Project, paths: list[str]) -> Path:
    """The folder that the paths in baselines and in lists of files are relative to."""
    return work_tree(Path(paths[0])) or project.folder


def baseline_of(project: Project) -> Path | None:
    name = project.settings.lint.baseline
    return project.folder / name if name else None


def run_lint(linter: Linter, request: LintRequest) -> LintRun:
    """Under `since`, the linter must have the settings of the base commit."""
    project, since, listed = linter.project, request.since, request.listed
    root = root_of(project, request.paths)
    relative = relative_to(root)
    stored = _stored(request)
    scope = _scope(project, request)
    outcome = check(linter, scope)
    if since:
        _add_what_was_broken(linter, request, since.change, outcome)
    if request.new_limits:  # both the old and the new limits apply
        settings = replace(project.settings, operators=request.new_limits)
        own = linter._replace(project=project.with_settings(settings, project.folder))
        seen = {keyed.finding for keyed in outcome.findings}
        outcome.findings += [keyed for keyed in check(own, scope).findings if keyed.finding not in seen]
    stored = with_moves_followed(stored, outcome.findings, root)
    unexcused, unused = without_excused(project, outcome.findings, relative)
    news = without_known(unexcused, stored, relative, reworded=True) if stored else unexcused
    unlisted = set(map(id, news))
    in_baseline = [keyed for keyed in unexcused if id(keyed) not in unlisted]
    if since and news:
        before = lint_before(project, since.change, scope, {keyed.finding.rule for keyed in news})
        added = set(map(id, without_known(outcome.findings, before.known, relative, reworded=False)))
        lost = before.cases - {(relative(mark.path), mark.case) for mark in outcome.marks}
        shrunk = {path for path, _ in lost}
        news = [
            _as_error(linter, keyed) if keyed.is_unread and relative(keyed.finding.path) in shrunk else keyed
            for keyed in news
            if id(keyed) in added
        ]
    known, stale = len(unexcused) - len(news), 0
    about_run = [*(since.edits if since else ()), *_selected(linter, listed.unplaced if listed else ())]
    if not request.is_partial and (stored or unused):
        is_judged = _judge(linter, request.paths, outcome)
        stale = max(sum(map(is_judged, stored)) - len(in_baseline), 0)
        unused = [excuse for excuse in unused if is_judged(_as_entry(excuse, project, relative))]
        about_run += _selected(linter, unused_excuses(project, unused))
    if request.is_partial or about_run:
        news = sorted([*(Keyed(one, None) for one in about_run), *news], key=lambda k: k.finding.path)
    if request.errors_only:
        news = [k for k in news if k.finding.severity == "error" or k.finding.rule == "settings-changed"]
    excused = len(outcome.findings) - len(unexcused)
    return LintRun(outcome, news, known, scope.sources, excused, in_baseline, stale)


def _as_entry(excuse: Excuse, project: Project, relative: Callable[[str], str]) -> Known:
    content = TWIN if excuse.rule == "duplicate-case" else None
    return Known(relative(str(project.folder / excuse.path)), excuse.rule, "", excuse.case, content=content)


def _stored(request: LintRequest) -> list[Known]:
    if request.baseline is None:
        return []
    if request.since is None:
        return read_baseline(request.baseline)
    content = content_before(request.since.change, request.baseline)
    if content is not None:
        with suppress(OpconvError):  # the change may be the one that mends it
            return decode_baseline(content, request.baseline)
    read_baseline(request.baseline)  # a mistyped name is still an error
    return []


def baseline_edit(change: Change, path: Path) -> Finding | None:
    old, new = content_before(change, path), content_of(path)
    if old == new:
        return None
    before: Counter[Known] = Counter()
    with suppress(OpconvError):
        before.update(decode_baseline(old or b"", path))
    after = Counter(() if new is None else decode_baseline(new, path))
    if old is not None and new is not None and before == after:
        return None
    counts = tr(
        "{total:,} added, {other_total:,} removed",
        total=(after - before).total(),
        other_total=(before - after).total(),
    )
    return settings_edit(path, tr("the change edits the baseline's entries: {counts}", counts=counts))


def _scope(project: Project, request: LintRequest) -> Scope:
    since, listed, paths = request.since, request.listed, request.paths
    if since is None:
        return touched(project, listed.paths, paths, neighbours=False) if listed else project.scope(paths)
    if request.new_limits:
        scope = project.scope(paths)
    else:
        scope = touched(project, (listed or since.change).paths, paths, neighbours=True)
    sources = [s for s in scope.sources if not (s.is_link and since.change.has_old_link(s.path))]
    return scope._replace(sources=sources)


def _add_what_was_broken(linter: Linter, request: LintRequest, change: Change, outcome: Outcome) -> None:
    """Case files and definitions that the change has left unrecognised or unreadable."""
    if request.listed:
        listed = set(request.listed.paths)
        listed |= {change.root / old for old, new in change.renamed.items() if change.root / new in listed}
        change = change._replace(paths=[path for path in change.paths if path in listed])
    within = change._replace(paths=[path for path in change.paths if is_within(path, request.paths)])
    lost = check(linter, Scope(list(no_longer_cases(linter.project, within, outcome.files)), []))
    broken = list(broken_findings(linter, broken_definitions(linter.project, change, request.paths)))
    told = {(absolute(keyed.finding.path), keyed.finding.message) for keyed in broken}
    others = [k for k in outcome.findings if (absolute(k.finding.path), k.finding.message) not in told]
    outcome.findings = [*others, *lost.findings, *broken]
    outcome.files += lost.files


def _as_error(linter: Linter, keyed: Keyed) -> Keyed:
    severity = linter.rules_for(keyed.finding.path).get(keyed.finding.rule) or "error"
    return keyed._replace(finding=replace(keyed.finding, severity=severity))


def _selected(linter: Linter, findings: Iterable[Finding]) -> Iterator[Finding]:
    for finding in findings:
        if finding.rule in (chosen := linter.rules_for(finding.path)):
            yield replace(finding, severity=chosen[finding.rule] or finding.severity)


def is_whole_run(linter: Linter, paths: list[str]) -> bool:
    return is_within(root_of(linter.project, paths), paths) and not (
        linter.project.options.format or linter.select or linter.ignore
    )


def updated_baseline(
    linter: Linter, paths: list[str], outcome: Outcome, findings: list[Keyed], old: list[Known]
) -> tuple[bytes, int]:
    """These findings with the old entries that the run did not judge, and the number of those."""
    root = root_of(linter.project, paths)
    relative, is_judged = relative_to(root), _judge(linter, paths, outcome)
    new = [known_of(k, relative(k.finding.path)) for k in findings if k.finding.rule != "unused-excuse"]
    kept = [entry for entry in with_moves_followed(old, outcome.findings, root) if not is_judged(entry)]
    return encode_baseline([*new, *kept]), len(kept)


def _judge(linter: Linter, paths: list[str], outcome: Outcome) -> Callable[[Known], bool]:
    """A test of whether the run would have made an entry's finding, if the fault were still there."""
    root = root_of(linter.project, paths)
    relative = relative_to(root)
    found_again = {(relative(k.finding.path), k.finding.rule, k.finding.case) for k in outcome.findings}
    read = set(map(relative, outcome.files))
    cases = {(relative(mark.path), mark.case) for mark in outcome.marks}
    saw_all_files = is_within(root, paths) and not linter.project.options.format

    @cache
    def judged_rules(name: str) -> Container[str]:
        path = root / name
        is_other_format = linter.project.options.format and name not in read and path.exists()
        return linter.rules_for(path) if is_within(path, paths) and not is_other_format else ()

    def is_judged(entry: Known) -> bool:
        if (entry.path, entry.rule, entry.case) in found_again:
            return True
        if entry.content == TWIN and not saw_all_files and (entry.path, entry.case) in cases:
            return False  # its twin may be in a file that this run did not read
        return entry.rule in judged_rules(entry.path)

    return is_judged
