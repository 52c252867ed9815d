"""Finding the cases that run the same test, within a file, across files and across formats."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import NamedTuple

from msgspec import Struct

from opconv.convert.formats import traits_of
from opconv.model.case import Case, Tensor
from opconv.model.data import Uniform
from opconv.model.dtypes import dtype_name
from opconv.model.fingerprint import draws_random_data, fingerprint
from opconv.model.walk import members
from opconv.project import will_run
from opconv.project.ci_layout import is_run_by_name_and_place
from opconv.validators.context import CheckedFile
from opconv.validators.duplicates.run_context import RunContext

_SERIAL = re.compile(
    r"(case|test|tc|id|no|row|copy|dup|gen|fuzz|[ct])?\d+|case|test|copy|dup|duplicate|again|twin|[a-z]"
)
# After these words a number is no serial number: `axis_0` and `axis_1`.
_WORD = re.compile(
    r"(?:axis|axes|dims?|rank|size|shape|len|length|stride|pad|groups?|batch|mode|alpha)_\d+|[^\W_]+"
)


class Rank(NamedTuple):
    """Reasons why a tool may not run a case. Of equal cases, lint keeps the one with the fewest."""

    is_canonical: bool
    is_refused: bool
    is_flawed: bool
    is_passed_over: bool


class Mark(Struct, frozen=True, gc=False, array_like=True):
    """What is kept of a case to compare it with those of other files.

    `seed` is set if the case states random data, and `draw` also if something else may use the seed.
    `home` is the file that the case came from, and `is_away` says that no operator's folder holds it.
    """

    path: str
    case: str
    index: int
    line: int
    column: int | None
    call: bytes
    outputs: bytes | None
    judging: bytes
    seed: int | None
    rank: Rank
    draw: int | None
    title: str
    home: str
    is_away: bool
    lacks_bounds: bool


class Twins(NamedTuple):
    keep: Mark
    drop: list[Mark]

    def is_reseeded(self, twin: Mark) -> bool:
        return twin.seed != self.keep.seed


def promises_more(twin: Mark, kept: Mark) -> bool:
    """Whether the twin's name has a word that the kept one lacks, so that another test was likely meant."""
    its, others = _promises(twin.case, twin.title), _promises(kept.case, kept.title)
    if others - its:
        return bool(its - others)
    # msOpST adds the format and the dtype to every name.
    return bool(others) and any(word != "nd" and not dtype_name(word) for word in its - others)


@lru_cache(4096)
def _promises(name: str, title: str) -> frozenset[str]:
    return frozenset(word for word in _WORD.findall(f"{name} {title}".lower()) if not _SERIAL.fullmatch(word))


def marks_of(checked: CheckedFile) -> list[Mark]:
    context_of = RunContext(checked)
    flaws = [finding for finding in checked.file.findings if finding.severity != "note"]
    flawed = {finding.index for finding in flaws}
    traits = traits_of(checked.file.format)
    is_refused = will_run.is_refused(checked.file)
    is_passed_over = traits.is_run_by_ci and not is_run_by_name_and_place(checked.path)
    is_away = cache(lambda home: checked.catalog.operator_folder(home) is None)
    ranks = [
        Rank(checked.file.format == "canonical", is_refused, flaw, is_passed_over) for flaw in (False, True)
    ]
    marks = []
    for subject in checked.subjects:
        case = subject.case
        seed = case.seed if case.seed is not None and draws_random_data(case) else None
        position, line, column = subject.place.position, subject.place.line, subject.place.column
        lacks_slots = (
            traits.is_run_by_ci and case.level == "kernel" and len(case.inputs) != len(subject.stated.inputs)
        )
        rank = ranks[position in flawed or lacks_slots]
        digests = fingerprint(case, context_of(subject))
        draw = case.seed if seed is not None or _may_use_seed(case) else None
        home = subject.home
        lacks_bounds = not any(type(x.data) is Uniform and x.data.include_bounds for _, x in subject.tensors)
        placed = checked.file.path, case.name, position, line, column
        marks.append(
            Mark(*placed, *digests, seed, rank, draw, _title(case), home, is_away(home), lacks_bounds)
        )
    return marks


def _may_use_seed(case: Case) -> bool:
    """A plugin may draw its own data, a backward pass draws gradients, and unstated data is drawn too."""
    if case.seed is None:
        return False
    return (
        case.backward
        or (case.reference is not None and case.reference.kind == "executor")
        or any(type(x) is Tensor and x.data is None and 0 not in x.shape for x in members(case.inputs))
    )


def _title(case: Case) -> str:
    """ATK names a case by its number. With a plugin, its `name` key is free to describe it."""
    return str(case.reference.params.get("function", "")) if case.reference else ""


def equal_tests(marks: Iterable[Mark]) -> list[list[Mark]]:
    """The groups of cases that differ in nothing but their names and seeds."""
    groups: dict[object, list[Mark]] = {}
    for mark in _of_repeated_calls(marks):
        groups.setdefault((mark.call, mark.outputs, mark.judging), []).append(mark)
    return [group for group in groups.values() if len(group) > 1]


def duplicates(marks: Iterable[Mark]) -> list[Twins]:
    return list(map(_ranked, equal_tests(marks)))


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
