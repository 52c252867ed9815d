"""From a case as it was read to the case that is written, and what the journey loses."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import get_args

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.convert.ttk.columns import Dialect
from opconv.convert.ttk.reader import LEVELS
from opconv.migrate import framework, kernels, levels
from opconv.migrate.arguments import arguments_of, assembled, check_directions
from opconv.migrate.differences import Note, described, differences, lost_names
from opconv.migrate.outputs import OpenCall, with_outputs
from opconv.migrate.references import pinned_case, reference_outputs, torch_twin
from opconv.migrate.targets import in_conventions, with_torch_reference
from opconv.model.case import Attr, Case, Level, OperandList, Scalar, Tensor, Tool
from opconv.model.codec import inconsistency
from opconv.model.data import Constant
from opconv.model.names import class_name, kernel_names, snake_case
from opconv.model.walk import fields, members
from opconv.operators.binding.binder import bind
from opconv.operators.binding.indexes import within_axes
from opconv.operators.declared.signature import Found, Signature
from opconv.project.cases import Binder, BoundCase
from opconv.project.project import Project
from opconv.support.settings import ApiMapping

_UNMAPPED = ApiMapping()


@dataclass
class Move:
    """`meant` is the source's meaning at the target's level; `written` is that in the target's terms."""

    bound: BoundCase
    level: Level
    meant: Case
    written: Case
    signature: Signature | None
    found: Found | None
    notes: list[Note] = field(default_factory=list)

    @property
    def leaves_home(self) -> bool:
        """Whether the case belongs in another file than the one that it came from."""
        stated, written = self.bound.stated, self.written
        is_foreign = stated.source and written.source and stated.source.format != written.source.format
        return bool(is_foreign) or stated.level != written.level

    def losses(self, read_back: Case) -> Iterator[Note]:
        yield from self.notes
        signature = self.signature
        try:
            if signature is None:
                got = yield from kernels.with_constants_of(self.meant, read_back)
            elif signature.level == "api":
                got = assembled(read_back, signature, arguments_of(read_back, signature, _UNMAPPED, []))
            else:
                got = kernels.settled(bind(read_back, signature), signature)
        except Unreadable:
            got = read_back
        yield from differences(self.meant, got)
        yield from lost_names(self.bound.stated, got if signature else replace(read_back, attrs=got.attrs))


def _target_level(case: Case, to: Tool, dialect: Dialect | None) -> Level:
    if dialect:
        return LEVELS[dialect]
    is_foreign = case.source is not None and case.source.format != to
    if to == "msopst" and case.level == "api":
        return "kernel"
    return "api" if to == "atk" and case.level == "kernel" and is_foreign else case.level


def migrate(
    file: CaseFile, to: Tool, dialect: Dialect | None, project: Project
) -> list[Case | Move | Unreadable]:
    """For each case: itself if it is in the target's terms already, else its move or why it has none."""
    binder = Binder(project.catalog, file)
    results: list[Case | Move | Unreadable] = []
    for case in file.cases:
        level = _target_level(case, to, dialect)
        try:
            if fault := inconsistency(case):
                raise Unreadable(*fault)
            results.append(
                case if _is_native(case, binder, to, level) else _begun(binder(case), to, level, project)
            )
        except Unreadable as refusal:
            results.append(refusal)
    # References are run for a whole file at once.
    waiting = {
        place: move
        for place, move in enumerate(results)
        if isinstance(move, Move) and _needs_outputs(move, to)
    }
    calls = [OpenCall(move.meant, move.bound.stated, move.signature, move.notes) for move in waiting.values()]
    outcomes = with_outputs(calls, project.settings.convert, partial(reference_outputs, project, file))
    for place, outcome in zip(waiting, outcomes, strict=True):
        if isinstance(outcome, Unreadable):
            results[place] = outcome
        else:
            waiting[place].meant = outcome
    for place, move in enumerate(results):
        if isinstance(move, Move):
            try:
                _finish(move, to, dialect, project)
            except Unreadable as refusal:
                results[place] = refusal
    return results


def _is_native(case: Case, binder: Binder, to: Tool, level: Level) -> bool:
    if case.level != level or (case.source and case.source.format != to):
        return False
    if case.source is None and level != "framework":
        # It follows no tool's conventions yet, but an API's arguments are placed only by its signature.
        return level == "api" and binder(case).signature is None
    # A bound case says things that its own format has to say in another way.
    if to == "ttk":
        is_bound = any(operand.name for operand in case.inputs)
    elif to == "msopst":
        is_bound = any(isinstance(operand, OperandList) for operand in (*case.inputs, *(case.outputs or ())))
    else:
        is_bound = case.outputs is not None
    return not is_bound or binder(case).signature is None


def _needs_outputs(move: Move, to: Tool) -> bool:
    level = move.level
    return move.meant.outputs is None and level != "framework" and (to != "atk" or level != move.meant.level)


def _begun(bound: BoundCase, to: Tool, level: Level, project: Project) -> Move:
    """The case bound at its own level, or as a framework call."""
    case, signature = bound.stated, bound.signature
    notes: list[Note] = []
    if to != "atk":
        case = _pinned(case, notes)
    if "framework" in (level, case.level):
        if level != "framework" or to == "msopst":
            raise Unreadable(
                "level", f"a framework call such as {case.op} has no one API or kernel behind it"
            )
        translate = framework.as_e2e if to == "ttk" else framework.from_e2e
        case = translate(case, notes)
        return Move(bound, level, case, case, None, None, notes)
    if signature is None and (case.level == "api" or level != case.level):
        what = "definition" if case.level == "kernel" else "header or document"
        hint = ", or keep the kernel with --dialect kernel" if case.level == "kernel" else ""
        raise Unreadable("op", f"no readable {what} of {case.op} was found; give its folder with --ops{hint}")
    if signature and case.level == "api":
        mapping = project.settings.convert.get(signature.op, _UNMAPPED)
        check_directions(bound.case, signature, notes)
        case = assembled(case, signature, arguments_of(case, signature, mapping, notes))
    else:
        case = kernels.bound_kernel(case, signature, notes)
    return Move(bound, level, case, case, signature, bound.found, notes)


def _pinned(case: Case, notes: list[Note]) -> Case:
    """Only ATK draws attributes. Its scalars are fixed too, since an output's shape may follow them."""
    scalars = [member for member in members(case.inputs) if isinstance(member, Scalar)]
    draws_scalars = case.seed is not None and any(not isinstance(one.data, Constant) for one in scalars)
    if not draws_scalars and not any(attr.data or attr.items is not None for attr in case.attrs):
        return case
    pinned = pinned_case(case)
    for place, (old, new) in enumerate(zip(case.attrs, pinned.attrs, strict=True)):
        if old != new:
            drawn = described(old.data) if old.data else "a list with drawn members"
            message = f"{drawn} is pinned to {described(new.value)} by the case's seed"
            notes.append(Note(f"attrs[{place}]", "approximated", message))
    for (path, before), after in zip(fields("inputs", case.inputs), members(pinned.inputs), strict=True):
        if isinstance(before, Scalar) and isinstance(after, Scalar) and before != after:
            message = f"{described(before.data)} is pinned to {described(after.data)} by the case's seed"
            notes.append(Note(f"{path}.data", "approximated", message))
    return pinned


def _finish(move: Move, to: Tool, dialect: Dialect | None, project: Project) -> None:
    level, is_same_level = move.level, move.level == move.bound.stated.level
    if level != move.meant.level:
        _change_level(move, project)
    source = move.bound.stated.source
    origin = source.format if source else None
    if origin == "atk" and to != "atk":
        move.meant = _with_safe_indexes(move.meant, move.notes)
    case = move.meant
    op = _spelt(move, to)
    if case.level == "kernel" and move.signature is None and (source or op != case.op):
        message = f"without a definition (see --ops), the name {op}, lists and constant inputs are unchecked"
        move.notes.append(Note("op", "approximated", message))
    elif is_same_level and all(case.op != _spelt(move, tool) for tool in get_args(Tool)):
        move.notes.append(Note("op", "approximated", f"{case.op} becomes the operator's own spelling, {op}"))
    stated = _without_defaults(case, move.bound.stated, move.signature)
    if not is_same_level:
        stated = replace(stated, reference=None, extras={})  # they were written for the other level
    move.written = in_conventions(replace(stated, op=op), to, move.signature, dialect != "kernel")
    if origin == to and is_same_level and move.signature:
        move.written = _with_stated_keys(move.written, move.bound.stated, move.signature)
    if to == "atk" and level == "api" and not move.written.reference:
        move.written = with_torch_reference(move.written, torch_twin)


def _with_safe_indexes(case: Case, notes: list[Note]) -> Case:
    narrowed = within_axes(case)
    for (path, old), new in zip(fields("inputs", case.inputs), members(narrowed.inputs), strict=True):
        if isinstance(old, Tensor) and isinstance(new, Tensor) and old != new:
            message = f"{described(old.data)} becomes {described(new.data)}, to stay on the axis it may index"
            notes.append(Note(f"{path}.data", "approximated", message))
    return narrowed


def _with_stated_keys(case: Case, stated: Case, signature: Signature) -> Case:
    """A tool's golden takes an attribute under the key that its cases use, such as `nan_in__`."""
    keys = {_declared_name(attr, signature): attr.name for attr in stated.attrs if attr.name}
    if len(keys) < len(stated.attrs):
        return case
    attrs = (replace(attr, name=keys.get(attr.name, attr.name)) for attr in case.attrs)
    return replace(case, attrs=tuple(attrs))


def _declared_name(attr: Attr, signature: Signature) -> str | None:
    parameter = signature.parameter_for(attr.name or "")
    return parameter.name if parameter else attr.name


def _change_level(move: Move, project: Project) -> None:
    old, home = move.signature, move.bound.home
    assert old and move.found
    if move.level == "kernel":
        mapping = project.settings.convert.get(old.op, _UNMAPPED)
        move.found = levels.kernel_behind(old, move.found, mapping, project.catalog, home)
    else:
        move.found = levels.api_before(old.op, project.settings.convert, project.catalog, home)
    assert move.found.signature
    new = move.signature = move.found.signature.on(move.bound.chip)
    case = levels.as_other_level(move.meant, old, new, move.notes)
    if new.level == "api":
        move.meant = assembled(case, new, arguments_of(case, new, _UNMAPPED, move.notes))
    else:
        move.meant = kernels.bound_kernel(case, new, move.notes)
    levels.check_outputs(move.meant, new)
    message = f"the {old.level} {old.op} becomes the {new.level} {new.op}"
    move.notes.append(Note("level", "approximated", message))


def _spelt(move: Move, to: Tool) -> str:
    op, signature = move.meant.op, move.signature
    if move.meant.level == "kernel" and to == "ttk":
        return (
            kernel_names(signature.op, move.found.folder.name, signature.interfaces)[0]
            if signature and move.found
            else snake_case(op)
        )
    if signature:
        return signature.op
    return class_name(op) if move.meant.level == "kernel" else op


def _without_defaults(case: Case, stated: Case, signature: Signature | None) -> Case:
    """Defaults that binding filled in stay the operator's own business."""
    if signature is None or case.level != "kernel" or stated.level != "kernel":
        return case
    given = {_declared_name(attr, signature) for attr in stated.attrs}
    return replace(case, attrs=tuple(attr for attr in case.attrs if attr.name in given))
