"""What the rules about an operator's declaration share: which cases they judge, and how surely."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from opconv.convert.ttk.described import is_described
from opconv.language import tr
from opconv.model.case import Case, Operand, OperandList, Tensor
from opconv.operators.chips import chip_name, selected_chips
from opconv.operators.declared.signature import Signature
from opconv.project.cases import BoundCase
from opconv.validators.context import CheckedFile, Problem, problem_in, python_source

_MOST_LISTED = 12
_DESCRIBE = re.compile(r"\bdescribe\s*[(=]")


class Alike(NamedTuple):
    """Cases of one file that differ in nothing that a declaration speaks of, so one is judged for all.

    `tool` is the format that the cases were first written in. `doubtful` is set where breaking the
    declaration proves nothing: it may not be the one in force, or the cases are not run.
    """

    subjects: list[BoundCase]
    stated: Case
    case: Case
    home: str
    signature: Signature
    folder: Path
    chip: str | None
    tool: str | None
    doubtful: bool

    @property
    def is_bound(self) -> bool:
        return self.case is not self.stated


_groups: WeakKeyDictionary[CheckedFile, list[Alike]] = WeakKeyDictionary()


def alike_cases(checked: CheckedFile) -> list[Alike]:
    """The cases that are meant to be valid calls of a known operator, and reach it as they are written."""
    if checked not in _groups:
        _groups[checked] = [_alike(subjects) for subjects in _grouped(checked)]
    return _groups[checked]


def judged(checked: CheckedFile, judge: Callable[[Alike], Iterable[Problem]]) -> Iterator[Problem]:
    """Each problem that `judge` finds in a group, once for each of its cases."""
    for alike in alike_cases(checked):
        for problem in judge(alike):
            doubtful = problem.doubtful or alike.doubtful
            for subject in alike.subjects:
                yield problem_in(subject, problem.field, problem.message, problem.help, doubtful)


def _grouped(checked: CheckedFile) -> Iterable[list[BoundCase]]:
    groups: dict[tuple[Any, ...], list[BoundCase]] = {}
    describes = describer(checked)
    for subject in checked.subjects:
        case = subject.stated
        if subject.signature is None or case.expect:
            continue
        if (_has_plugin(case) and _may_rewrite(checked, subject)) or (not case.inputs and describes(subject)):
            continue
        key = (
            id(subject.found),
            subject.home,
            case.enabled,
            case.chips,
            case.call,
            subject.tool,
            _slots(case.inputs),
            case.outputs and _slots(case.outputs),
            *[(attr.name, attr.type) for attr in case.attrs],
        )
        groups.setdefault(key, []).append(subject)
    return groups.values()


def _slots(operands: Iterable[Operand]) -> tuple[Any, ...]:
    return tuple(
        [
            (slot.name, slot.dtype, slot.format, slot.storage and slot.storage.format, slot.in_place)
            if type(slot) is Tensor
            else (slot.name, frozenset(_slots(slot.items)))
            if type(slot) is OperandList
            else (slot.name, type(slot), getattr(slot, "dtype", None))
            for slot in operands
        ]
    )


def _has_plugin(case: Case) -> bool:
    """An ATK case that names code of its own, for the reference or for the call on the device."""
    if case.reference and case.reference.kind == "executor":
        return True
    return case.extras.get("aclnn_api_type") not in (None, "aclnn_function")


def _may_rewrite(checked: CheckedFile, subject: BoundCase) -> bool:
    """Whether an executor may change what the operator is given, as one that is not at hand may."""
    changes = checked.own_code.changes(subject, checked.file.path)
    return bool(changes.missing or changes.arguments) or changes.any_argument or changes.outputs


def plugin_source(checked: CheckedFile, home: str) -> str | None:
    """The text of the TTK plugins of a table's operator. None if the table is in no operator's folder."""
    folder = checked.catalog.operator_folder(home)
    return python_source(folder / "tests" / "assets") if folder else None


def describer(checked: CheckedFile) -> Callable[[BoundCase], bool]:
    """Tells whether a case gets shapes or dtypes from a spec. One that is not at hand may give them."""

    @cache
    def has_describe(home: str) -> bool:
        source = plugin_source(checked, home)
        return source is None or bool(_DESCRIBE.search(source))

    return lambda subject: is_described(subject.stated) and has_describe(subject.home)


def _alike(subjects: list[BoundCase]) -> Alike:
    subject = subjects[0]
    case, found, signature = subject.stated, subject.found, subject.signature
    assert found is not None
    assert signature is not None
    doubtful = not case.enabled or found.one_of_several
    chip, home = None, subject.home
    if case.level == "kernel":
        chip = subject.chip
        if chip is None and len(selected := selected_chips(case)) == 1:
            chip = chip_name(selected[0])
            signature = signature.on(chip)
        is_registered = chip is None or not signature.chips or chip in map(chip_name, signature.chips)
        doubtful = doubtful or not is_registered or signature.source in ("proto", "binary", "aicpu")
        doubtful = doubtful or Path(home).name.startswith("ttk_geir_")  # a graph may pick another kernel
    return Alike(subjects, case, subject.case, home, signature, found.folder, chip, subject.tool, doubtful)


def listed(names: Iterable[str]) -> str:
    names = list(names)
    rest = tr(" and {count} more", count=len(names) - _MOST_LISTED) if len(names) > _MOST_LISTED else ""
    return ", ".join(names[:_MOST_LISTED]) + rest


def declared_at(signature: Signature, line: int | None = None) -> str:
    line = line or signature.line
    return tr("see {path}", path=signature.path.name) + (tr(", line {line}", line=line) if line else "")
