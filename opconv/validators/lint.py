"""One lint run: what to check, and which of its findings are news."""

from collections import Counter
from collections.abc import Container, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from opconv.convert.search import CaseSource
from opconv.model.findings import Finding
from opconv.project.base import content_before, settings_edit
from opconv.project.broken_definitions import broken_definitions
from opconv.project.change import Change
from opconv.project.file_list import FileList
from opconv.project.touched import is_within, touched, whole_paths
from opconv.support.errors import OpconvError
from opconv.support.files import absolute
from opconv.support.git import work_tree
from opconv.support.settings import content_of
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
from opconv.validators.earlier import lint_before, no_longer_cases
from opconv.validators.engine import Job, Mapper, Outcome, Targets, broken_findings, check, rules_for, tools


class Since(NamedTuple):
    """A change, for a job that has the settings of its base commit.

    `own_job` has the operators' limits as the change declares them, if it edits those.
    """

    change: Change
    edits: list[Finding]
    own_job: Job | None = None


class Request(NamedTuple):
    paths: list[str]
    since: Since | None = None
    listed: FileList | None = None
    baseline: Path | None = None

    @property
    def is_partial(self) -> bool:
        return self.since is not None or self.listed is not None


class Verdict(NamedTuple):
    """`news` is what is left of the outcome's findings without the `known` ones."""

    outcome: Outcome
    news: list[Keyed]
    known: int
    sources: list[CaseSource]

    @property
    def findings(self) -> list[Finding]:
        return [keyed.finding for keyed in self.news]

    @property
    def checked_nothing(self) -> bool:
        return not self.outcome.files and not self.outcome.folders


def root_of(job: Job, paths: list[str]) -> Path:
    """The folder that the paths in baselines and in lists of files are relative to."""
    return work_tree(Path(paths[0])) or job.settings_folder


def run_lint(job: Job, request: Request, mapper: Mapper = map) -> Verdict:
    since, listed, relative = request.since, request.listed, relative_to(root_of(job, request.paths))
    stored = _stored(request)
    targets = _targets(job, request)
    outcome = check(job, targets, mapper)
    if since:
        _add_what_was_broken(job, request, since.change, outcome)
    if since and since.own_job:  # a change is held to limits that it tightens, and to those that it loosens
        seen = {keyed.finding for keyed in outcome.findings}
        outcome.findings += [
            k for k in check(since.own_job, targets, mapper).findings if k.finding not in seen
        ]
    news = without_known(outcome.findings, stored, relative, reworded=True) if stored else outcome.findings
    if since and news:
        before = lint_before(job, since.change, targets, mapper)
        added = set(map(id, without_known(outcome.findings, before.known, relative, reworded=False)))
        lost = before.cases - {(relative(mark.path), mark.case) for mark in outcome.marks}
        shrunk = {path for path, _ in lost}
        news = [
            _as_error(job, keyed) if keyed.is_unread and relative(keyed.finding.path) in shrunk else keyed
            for keyed in news
            if id(keyed) in added
        ]
    known = len(outcome.findings) - len(news)
    about_run = [*(since.edits if since else ()), *(_unplaced(job, listed) if listed else ())]
    if request.is_partial:
        news = sorted([*(Keyed(one, None) for one in about_run), *news], key=lambda k: k.finding.path)
    return Verdict(outcome, news, known, targets.sources)


def _stored(request: Request) -> list[Known]:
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
    counts = f"{(after - before).total():,} added, {(before - after).total():,} removed"
    return settings_edit(path, f"the change edits the baseline's entries: {counts}")


def _targets(job: Job, request: Request) -> Targets:
    since, listed = request.since, request.listed
    if since is None:
        return touched(job, listed.paths, request.paths, False) if listed else whole_paths(job, request.paths)
    if since.own_job:
        targets = whole_paths(job, request.paths)
    else:
        targets = touched(job, (listed or since.change).paths, request.paths, neighbours=True)
    sources = [s for s in targets.sources if not (s.is_link and since.change.has_old_link(s.path))]
    return targets._replace(sources=sources)


def _add_what_was_broken(job: Job, request: Request, change: Change, outcome: Outcome) -> None:
    """Case files and definitions that the change has left unrecognised or unreadable."""
    if request.listed:
        listed = set(request.listed.paths)
        listed |= {change.root / old for old, new in change.renamed.items() if change.root / new in listed}
        change = change._replace(paths=[path for path in change.paths if path in listed])
    within = change._replace(paths=[path for path in change.paths if is_within(path, request.paths)])
    lost = check(job, Targets(list(no_longer_cases(job.options, within, outcome.files)), []))
    broken = list(broken_findings(job, broken_definitions(change, tools(job).catalog, request.paths)))
    told = {(absolute(keyed.finding.path), keyed.finding.message) for keyed in broken}
    others = [k for k in outcome.findings if (absolute(k.finding.path), k.finding.message) not in told]
    outcome.findings = [*others, *lost.findings, *broken]
    outcome.files += lost.files


def _as_error(job: Job, keyed: Keyed) -> Keyed:
    severity = rules_for(job, keyed.finding.path).get(keyed.finding.rule) or "error"
    return keyed._replace(finding=replace(keyed.finding, severity=severity))


def _unplaced(job: Job, listed: FileList) -> Iterator[Finding]:
    for finding in listed.unplaced:
        if finding.rule in (chosen := rules_for(job, finding.path)):
            yield replace(finding, severity=chosen[finding.rule] or finding.severity)


def is_whole_run(job: Job, paths: list[str]) -> bool:
    return is_within(root_of(job, paths), paths) and not (job.options.format or job.select or job.ignore)


def updated_baseline(job: Job, paths: list[str], verdict: Verdict, old: list[Known]) -> tuple[bytes, int]:
    """The run's findings with the old entries that it did not judge, and the number of those."""
    root = root_of(job, paths)
    relative = relative_to(root)
    new = [known_of(keyed, relative(keyed.finding.path)) for keyed in verdict.news]
    found_again = {(entry.path, entry.rule, entry.case) for entry in new}
    read = set(map(relative, verdict.outcome.files))
    cases = {(relative(mark.path), mark.case) for mark in verdict.outcome.marks}
    saw_all_files = is_within(root, paths) and not job.options.format

    @cache
    def judged_rules(name: str) -> Container[str]:
        path = root / name
        is_other_format = job.options.format and name not in read and path.exists()
        return rules_for(job, path) if is_within(path, paths) and not is_other_format else ()

    def is_judged(entry: Known) -> bool:
        if (entry.path, entry.rule, entry.case) in found_again:
            return True
        if entry.content == TWIN and not saw_all_files and (entry.path, entry.case) in cases:
            return False  # its twin may be in a file that this run did not read
        return entry.rule in judged_rules(entry.path)

    kept = [entry for entry in old if not is_judged(entry)]
    return encode_baseline([*new, *kept]), len(kept)
