"""Which twins `dedup` removes: only those for which a twin stays that is at least as sure to run."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import NamedTuple

from opconv.project.ci_layout import is_run_by_name_and_place
from opconv.support.errors import OpconvError
from opconv.support.files import is_stream, real_path
from opconv.support.git import listed_paths, work_tree
from opconv.support.receipts import receipts_for
from opconv.validators.duplicates.groups import Mark, equal_tests, promises_more

_COMMITTED, _STAGED, _UNTRACKED, _IGNORED, _NO_FILE = range(5)
_MOST_RIVALS = 50  # comparing each twin with all kept ones would take quadratic time
_BACKUP_WORD = re.compile(
    r"(?<![a-z])(?:copy|bak|bkp|backup|old|orig|original|save|saved|tmp|temp|prev|conflict(?:ed)?)(?![a-z])"
    r"|副本|备份|拷贝|复件|\(\d+\)|~|#"
)


class Standing(NamedTuple):
    """How likely a file is to be lost or passed over. In each field, less is better."""

    git: int
    is_output: bool
    backup_signs: int
    is_passed_over: bool


class TwinChoice(NamedTuple):
    """A case that stays, the twins that go for it, and those that stay because of their names."""

    keep: Mark
    drop: list[Mark]
    repair: list[Mark]

    def is_reseeded(self, twin: Mark) -> bool:
        return twin.draw != self.keep.draw


class Plan(NamedTuple):
    """`reseeded` and `unsure` count the twins that stay for their data and for their files."""

    choices: list[TwinChoice]
    reseeded: int
    unsure: int


class _Repository(NamedTuple):
    committed: set[str]
    staged: set[str]
    ignored: set[str]


class Standings:
    """The standing of each file. Git is asked only about files that have twins."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._stems: dict[Path, set[str]] = {}
        for path in map(Path, paths):
            self._stems.setdefault(path.parent, set()).add(path.name.partition(".")[0])
        self.of = cache(self._standing)
        self.owner = cache(self._owner)
        self._repository = cache(_read_repository)

    def _standing(self, name: str) -> Standing:
        path = real_path(name)
        git = _NO_FILE if name == "-" or is_stream(Path(name)) else self._in_git(path)
        is_output = git not in (_COMMITTED, _NO_FILE) and any(
            (path.parent / source).is_file() and real_path(path.parent / source) != path
            for receipt in receipts_for(path)
            for source in receipt.sources
        )
        # `cases 2.csv` and `Kopie von cases.csv` beside `cases.csv`, in any language.
        stem = Path(name).stem
        extends_name = any(
            other != stem and len(other) > 3 and other in stem
            for other in self._stems.get(Path(name).parent, ())
        )
        signs = len(_BACKUP_WORD.findall(path.as_posix().lower())) + extends_name
        return Standing(git, is_output, signs, not is_run_by_name_and_place(path))

    def _in_git(self, path: Path) -> int:
        root = work_tree(path.parent)
        if root is None or (repository := self._repository(root)) is None:
            return _UNTRACKED
        inner = path.relative_to(root)
        if inner.as_posix() in repository.staged:
            return _COMMITTED if inner.as_posix() in repository.committed else _STAGED
        is_ignored = any(step.as_posix() in repository.ignored for step in (inner, *inner.parents))
        return _IGNORED if is_ignored else _UNTRACKED

    def _owner(self, name: str) -> Path | None:
        """Where a twin must be kept for this file's case to go: its repository, if git tracks the file."""
        path = real_path(name)
        if (root := work_tree(path.parent)) and self._repository(root) is None:
            return path  # git gave no answer, so no other file is known to be tracked
        return root if self.of(name).git <= _STAGED else None


def _read_repository(root: Path) -> _Repository | None:
    try:
        staged = listed_paths(root, "ls-files", "-z")
        ignored = listed_paths(root, "ls-files", "-z", "-oi", "--exclude-standard", "--directory")
    except OpconvError:
        return None
    try:
        committed = listed_paths(root, "ls-tree", "-z", "-r", "--name-only", "HEAD")
    except OpconvError:  # no commit yet
        committed = []
    return _Repository(set(committed), set(staged), {name.rstrip("/") for name in ignored})


def plan(marks: Iterable[Mark], standings: Standings, keep_reseeded: bool = True) -> Plan:
    choices: list[TwinChoice] = []
    reseeded = unsure = 0
    for group in equal_tests(marks):
        by_draw: dict[int | None, list[TwinChoice]] = {}
        for mark in sorted(group, key=lambda mark: _risks(mark, standings)):
            kept = by_draw.setdefault(mark.draw if keep_reseeded else None, [])
            able = [choice for choice in kept[:_MOST_RIVALS] if _can_stand_in(choice.keep, mark, standings)]
            if same := next((choice for choice in able if not promises_more(mark, choice.keep)), None):
                same.drop.append(mark)
                continue
            if able:
                able[0].repair.append(mark)
            unsure += bool(kept and not able)
            kept.append(TwinChoice(mark, [], []))
        reseeded += len(by_draw) - 1
        choices += [choice for kept in by_draw.values() for choice in kept if choice.drop or choice.repair]
    return Plan(choices, reseeded, unsure)


def _risks(mark: Mark, standings: Standings) -> tuple[int, ...]:
    """A case in a canonical file is judged by that file, and also as it would be in its source."""
    git, is_output, backup_signs, is_passed_over = standings.of(mark.path)
    rank = mark.rank
    own = git, is_output, rank.is_canonical, backup_signs, rank.is_refused, rank.is_flawed, is_passed_over
    return *own, mark.is_away, mark.lacks_bounds, *standings.of(mark.home)


def _can_stand_in(keep: Mark, twin: Mark, standings: Standings) -> bool:
    if keep.path != twin.path and (
        standings.of(keep.path).git == _NO_FILE
        or standings.owner(twin.path) not in (None, standings.owner(keep.path))
    ):
        return False
    pairs = zip(_risks(keep, standings), _risks(twin, standings), strict=True)
    return all(kept <= dropped for kept, dropped in pairs)
