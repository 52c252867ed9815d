"""One lint run: what to check, and which of its findings are news."""

from pathlib import Path
from typing import NamedTuple

from opconv.convert.search import CaseSource
from opconv.model.findings import Finding
from opconv.support.git import work_tree
from opconv.validators.baseline import Keyed, encode_baseline, read_baseline, relative_to, without_known
from opconv.validators.changes import change_since, listed_in
from opconv.validators.earlier import known_before, no_longer_cases
from opconv.validators.engine import Job, Mapper, Outcome, Targets, check
from opconv.validators.targets import is_within, touched, whole_paths


class Request(NamedTuple):
    paths: list[str]
    since: str | None = None
    files_from: str | None = None
    baseline: Path | None = None

    @property
    def is_partial(self) -> bool:
        return self.since is not None or self.files_from is not None


class Verdict(NamedTuple):
    """`news` is what is left of the outcome's findings without the known ones."""

    outcome: Outcome
    news: list[Keyed]
    sources: list[CaseSource]
    root: Path
    warning: str | None

    @property
    def findings(self) -> list[Finding]:
        return [keyed.finding for keyed in self.news]

    @property
    def known(self) -> int:
        return len(self.outcome.findings) - len(self.news)

    @property
    def checked_nothing(self) -> bool:
        return not self.outcome.files and not self.outcome.folders

    def as_baseline(self) -> bytes:
        return encode_baseline(self.news, relative_to(self.root))


def run_lint(job: Job, request: Request, mapper: Mapper = map) -> Verdict:
    stored = read_baseline(request.baseline) if request.baseline else []
    root = work_tree(Path(request.paths[0])) or job.settings_folder
    change = None if request.since is None else change_since(request.since, request.paths)
    changed = change.paths if change else []
    if request.files_from is not None:
        changed = listed_in(request.files_from, root)
    if request.is_partial:
        targets = touched(job, changed, request.paths, neighbours=change is not None)
    else:
        targets = whole_paths(job, request.paths)
    outcome = check(job, targets, mapper)
    if change:
        within = [path for path in changed if is_within(path, [root]) and is_within(path, request.paths)]
        lost = check(
            job, Targets(list(no_longer_cases(job, change._replace(paths=within), outcome.files)), [])
        )
        outcome.findings += lost.findings
        outcome.files += lost.files
    keyed = outcome.findings
    if stored:
        keyed = without_known(keyed, stored, relative_to(root), reworded=True)
    if change and keyed:
        before = known_before(job, change, targets, mapper)
        added = set(map(id, without_known(outcome.findings, before, relative_to(root), reworded=False)))
        keyed = [item for item in keyed if id(item) in added]
    return Verdict(outcome, keyed, targets.sources, root, change.warning if change else None)
