"""Finding the cases that run the same test, within a file, across files and across formats."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from opconv.model.case import referenced_files
from opconv.model.fingerprint import draws_random_data, fingerprint
from opconv.operators.catalog import chip_of
from opconv.operators.folders import absolute
from opconv.validators.ci_layout import is_run_by_name_and_place
from opconv.validators.subjects import CheckedFile

_SERIAL = re.compile(r"(case|test|tc|id|no|row|copy|dup|[a-z])?\d+|copy|dup|duplicate|again|twin|[a-z]")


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
    rank: int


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
    flawed = {finding.index for finding in checked.file.findings if finding.severity != "note"}
    is_table = checked.format == "ttk"
    is_passed_over = is_table and not is_run_by_name_and_place(checked.path)
    file_rank = 4 * (checked.format == "canonical") + (None in flawed) + is_passed_over
    settings: dict[tuple[str, str], str] = {}
    marks = []
    for subject in checked.subjects:
        case, home = subject.bound, checked.home(subject.case)
        if (home, case.op) not in settings:
            # A row is another test on another chip, in graph mode, or for another copy of the operator.
            folder = subject.found.folder if subject.found else checked.catalog.operator_folder(home)
            settings[home, case.op] = f"{folder!r} {chip_of(home)} {'ttk_geir_' in home}"
        setting = settings[home, case.op]
        if checked.format != "atk":
            setting += "".join(repr(absolute(Path(home).parent / name)) for _, name in referenced_files(case))
        if checked.format == "atk" and case.outputs:
            # ATK fills an `out` like any input, which can test that it is overwritten.
            setting += repr(
                [getattr(operand, "data", None) for operand in subject.case.inputs[len(case.inputs) :]]
            )
        if is_table and not subject.case.inputs:  # a plugin may make its tensors from the custom columns
            setting += repr(case.extras)
        seed = case.seed if case.seed is not None and draws_random_data(case) else None
        position, line, column = subject.place[:3]
        # Of two twins, the one that its tool is surest to run is kept.
        lacks_slots = is_table and case.level == "kernel" and len(case.inputs) != len(subject.case.inputs)
        rank = file_rank + 2 * (position in flawed or lacks_slots)
        digests = fingerprint(case, setting)
        marks.append(Mark(checked.file.path, case.name, position, line, column, *digests, seed, rank))
    return marks


def duplicates(marks: Iterable[Mark], keep_reseeded: bool = False) -> list[Twins]:
    groups: dict[object, list[Mark]] = {}
    for mark in marks:
        key = mark.call, mark.outputs, mark.judging, mark.seed if keep_reseeded else None
        groups.setdefault(key, []).append(mark)
    return [_ranked(group) for group in groups.values() if len(group) > 1]


def near_duplicates(marks: Iterable[Mark]) -> list[Twins]:
    """Different tests of one call. Of cases that are duplicates, only the one that is kept takes part."""
    by_call: dict[bytes, dict[tuple[bytes | None, bytes], Mark]] = {}
    for mark in marks:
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
