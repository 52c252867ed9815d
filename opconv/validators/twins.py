"""Finding the cases that run the same test, within a file, across files and across formats."""

import re
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import Struct

from opconv.model.fingerprint import draws_random_data, fingerprint
from opconv.validators.ci_layout import is_run_by_name_and_place
from opconv.validators.setting import Setting
from opconv.validators.subjects import CheckedFile

_SERIAL = re.compile(r"(case|test|tc|id|no|row|copy|dup|[a-z])?\d+|copy|dup|duplicate|again|twin|[a-z]")
# What makes a tool give up on a whole file.
_REFUSING_RULES = {
    "ttk": ("bad-literal", "empty-row", "table-format", "obsolete-columns"),
    "msopst": ("json-syntax", "refused-by-tool", "unreadable", "list-length", "reversed-range"),
    "atk": ("json-syntax",),
}


class Mark(Struct, frozen=True, gc=False, array_like=True):
    """What is kept of a case to compare it with those of other files. `seed` is set only if it matters."""

    path: str
    case: str
    index: int
    line: int
    column: int | None
    call: bytes
    outputs: bytes | None
    judging: bytes
    seed: int | None
    rank: tuple[bool, ...]


class Twins(NamedTuple):
    keep: Mark
    drop: list[Mark]

    def is_reseeded(self, twin: Mark) -> bool:
        return twin.seed != self.keep.seed

    def needs_repair(self, twin: Mark) -> bool:
        """Whether each name has a word that the other lacks, so that different tests were likely meant."""
        kept, dropped = _promises(self.keep.case), _promises(twin.case)
        return bool(kept - dropped and dropped - kept)


def _promises(name: str) -> set[str]:
    return {word for word in re.findall(r"[^\W_]+", name.lower()) if not _SERIAL.fullmatch(word)}


def marks_of(checked: CheckedFile) -> list[Mark]:
    setting_of = Setting(checked)
    flaws = [finding for finding in checked.file.findings if finding.severity != "note"]
    flawed = {finding.index for finding in flaws}
    is_table = checked.format == "ttk"
    is_refused = any(finding.rule in _REFUSING_RULES.get(checked.format or "", ()) for finding in flaws)
    is_passed_over = is_table and not is_run_by_name_and_place(checked.path)
    # Of two twins, the one that its tool is surest to run is kept.
    ranks = [(checked.format == "canonical", is_refused, flaw, is_passed_over) for flaw in (False, True)]
    marks = []
    for subject in checked.subjects:
        case = subject.bound
        seed = case.seed if case.seed is not None and draws_random_data(case) else None
        position, line, column = subject.place.position, subject.place.line, subject.place.column
        lacks_slots = is_table and case.level == "kernel" and len(case.inputs) != len(subject.case.inputs)
        rank = ranks[position in flawed or lacks_slots]
        digests = fingerprint(case, setting_of(subject))
        marks.append(Mark(checked.file.path, case.name, position, line, column, *digests, seed, rank))
    return marks


def duplicates(marks: Iterable[Mark], keep_reseeded: bool = False) -> list[Twins]:
    groups: dict[object, list[Mark]] = {}
    for mark in _of_repeated_calls(marks):
        key = mark.call, mark.outputs, mark.judging, mark.seed if keep_reseeded else None
        groups.setdefault(key, []).append(mark)
    return [_ranked(group) for group in groups.values() if len(group) > 1]


def _of_repeated_calls(marks: Iterable[Mark]) -> list[Mark]:
    """Most calls occur once, and grouping those too would double the memory of a large run."""
    marks = list(marks)
    counts = Counter(mark.call for mark in marks)
    return [mark for mark in marks if counts[mark.call] > 1]


def near_duplicates(marks: Iterable[Mark]) -> list[Twins]:
    """Different tests of one call. Of cases that are duplicates, only the one that is kept takes part."""
    by_call: dict[bytes, dict[tuple[bytes | None, bytes], Mark]] = {}
    for mark in _of_repeated_calls(marks):
        distinct, key = by_call.setdefault(mark.call, {}), (mark.outputs, mark.judging)
        if key not in distinct or mark.rank < distinct[key].rank:
            distinct[key] = mark
    groups = [
        [mark for mark in distinct.values() if mark.outputs in (outputs, None)]
        for distinct in by_call.values()
        if len(distinct) > 1
        for outputs in dict.fromkeys(stated for stated, _ in distinct if stated) or [None]
    ]
    return [_ranked(group) for group in groups if len(group) > 1]


def _ranked(group: list[Mark]) -> Twins:
    keep = min(group, key=lambda mark: mark.rank)
    return Twins(keep, [mark for mark in group if mark is not keep])
