"""From a case as it was read to the case that is written, and what that loses."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.convert.formats import TOOLS, is_described, traits_of
from opconv.execute.device.record import DeviceCall
from opconv.language import tr
from opconv.migrate import framework, kernels, levels
from opconv.migrate.arguments import arguments_of, check_directions
from opconv.migrate.device_calls import device_calls, notes_on
from opconv.migrate.differences import Note, described, differences, lost_names
from opconv.migrate.outputs import OpenCall, with_outputs
from opconv.migrate.own_checks import as_written, inferred_outputs, refuse_invalid
from opconv.migrate.references import pinned_case, reference_outputs, torch_twin
from opconv.model.case import Attr, Case, Level, Scalar, Source, Tensor, Tool, tool_of
from opconv.model.codec import inconsistency
from opconv.model.data import BUILT_ON_DEVICE, Constant
from opconv.model.walk import fields, members
from opconv.operators.binding.assembling import assembled, with_more_outputs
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
    recorded: DeviceCall | None = None

    @property
    def needs_new_file(self) -> bool:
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


def _target_level(case: Case, to: Tool, dialect: str | None) -> Level:
    if dialect:
        return TOOLS[to].dialects[dialect]
    if traits_of(to).prefers_apis and case.level == "kernel" and tool_of(case) not in (None, to):
        return "api"
    return TOOLS[to].conventions().level_for(case.level)


def migrate(
    file: CaseFile, to: Tool, dialect: str | None, project: Project
) -> list[Case | Move | Unreadable]:
    """For each case: itself if it is in the target's terms already, else its move or why it has none."""
    binder = Binder(project.catalog, file)
    results: list[Case | Move | Unreadable] = []
    leaving = {
        place: bound
        for place, case in enumerate(file.cases)
        if _leaves_executors(case, to, dialect)
        and not inconsistency(case)
        and (bound := binder(case)).signature
    }
    calls_made = device_calls(project, file, leaving)
    for place, case in enumerate(file.cases):
        level = _target_level(case, to, dialect)
        try:
            if fault := inconsistency(case):
                raise Unreadable(*fault)
            if isinstance(recorded := calls_made.get(place), Unreadable):
                raise recorded
            results.append(
                case
                if _is_native(case, binder, to, level)
                else _bound_move(leaving.get(place) or binder(case), to, level, project, recorded)
            )
        except Unreadable as refusal:
            results.append(refusal)
    # References are run for a whole file at once.
    waiting = {
        place: move
        for place, move in enumerate(results)
        if isinstance(move, Move) and _needs_outputs(move, to)
    }
    calls = [
        OpenCall(
            move.meant,
            move.bound.stated,
            move.signature,
            move.notes,
            move.recorded.why_no_outputs if move.recorded else None,
            partial(inferred_outputs, project, as_written(move.bound, move.meant, to)),
        )
        for move in waiting.values()
    ]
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


def _leaves_executors(case: Case, to: Tool, dialect: str | None) -> bool:
    """Whether it is an API case that will be run without its executors."""
    if not traits_of(tool_of(case)).has_executors or case.level != "api":
        return False
    level = _target_level(case, to, dialect)
    return level == "kernel" or (level == "api" and to != tool_of(case))


def _is_native(case: Case, binder: Binder, to: Tool, level: Level) -> bool:
    if case.level != level or (case.source and case.source.format != to):
        return False
    if case.source is None and level != "framework":
        # It follows no tool's conventions yet, but an API's arguments are placed only by its signature.
        return level == "api" and binder(case).signature is None
    return not TOOLS[to].conventions().needs_adapting(case) or binder(case).signature is None


def _needs_outputs(move: Move, to: Tool) -> bool:
    is_needed = traits_of(to).states_outputs or move.level != move.meant.level
    return move.meant.outputs is None and move.level != "framework" and is_needed


def _bound_move(
    bound: BoundCase, to: Tool, level: Level, project: Project, recorded: DeviceCall | None
) -> Move:
    """The case bound at its own level, or as a framework call."""
    case, signature = bound.stated, bound.signature
    notes: list[Note] = []
    traits = traits_of(to)
    if not traits.draws_arguments:
        case = _pinned(case, notes)
    if recorded and signature:
        signature = with_more_outputs(signature, recorded.more_outputs)
        notes += notes_on(recorded)
        extras = {key: value for key, value in case.extras.items() if key != "aclnn_api_type"}
        case = replace(recorded.case, extras=extras)
    if "framework" in (level, case.level):
        if level != "framework" or not traits.framework_calls:
            raise Unreadable(
                "level", tr("a framework call such as {op} has no one API or kernel behind it", op=case.op)
            )
        translate = framework.as_e2e if traits.framework_calls == "by keyword" else framework.from_e2e
        case = translate(case, notes)
        return Move(bound, level, case, case, None, None, notes)
    if signature is None and (case.level == "api" or level != case.level):
        what = "definition" if case.level == "kernel" else tr("header or document")
        hint = tr(", or keep the kernel with --dialect kernel") if case.level == "kernel" else ""
        raise Unreadable(
            "op",
            tr(
                "no readable {what} of {op} was found; give its folder with --ops{hint}",
                what=what,
                op=case.op,
                hint=hint,
            ),
        )
    if signature and case.level == "api":
        mapping = project.settings.convert.get(signature.op, _UNMAPPED)
        check_directions(bound.case, signature, notes)
        if recorded and mapping.outputs:
            case = replace(case, outputs=None, call=None)
        case = assembled(case, signature, arguments_of(case, signature, mapping, notes))
    else:
        case = kernels.bound_kernel(case, signature, notes)
    return Move(bound, level, case, case, signature, bound.found, notes, recorded)


def _pinned(case: Case, notes: list[Note]) -> Case:
    """For a tool that draws no attributes. Scalars are fixed too, since an output's shape may follow them."""
    scalars = [member for member in members(case.inputs) if isinstance(member, Scalar)]
    draws_scalars = case.seed is not None and any(not isinstance(one.data, Constant) for one in scalars)
    if not draws_scalars and not any(attr.data or attr.items is not None for attr in case.attrs):
        return case
    pinned = pinned_case(case)
    for place, (old, new) in enumerate(zip(case.attrs, pinned.attrs, strict=True)):
        if old != new:
            drawn = described(old.data) if old.data else tr("a list with drawn members")
            message = tr(
                "{drawn} is pinned to {described} by the case's seed",
                drawn=drawn,
                described=described(new.value),
            )
            notes.append(Note(f"attrs[{place}]", "approximated", message))
    for (path, before), after in zip(fields("inputs", case.inputs), members(pinned.inputs), strict=True):
        if isinstance(before, Scalar) and isinstance(after, Scalar) and before != after:
            message = tr(
                "{described} is pinned to {other_described} by the case's seed",
                described=described(before.data),
                other_described=described(after.data),
            )
            notes.append(Note(f"{path}.data", "approximated", message))
    return pinned


def _finish(move: Move, to: Tool, dialect: str | None, project: Project) -> None:
    level, is_same_level = move.level, move.level == move.bound.stated.level
    if level != move.meant.level:
        _change_level(move, project)
    source = move.bound.stated.source
    origin = source.format if source else None
    if traits_of(origin).draws_arguments and not traits_of(to).draws_arguments:
        move.meant = _with_safe_indexes(move.meant, move.notes)
    case = move.meant
    op = _operator_name(move, to)
    if case.level == "kernel" and move.signature is None and (source or op != case.op):
        message = tr(
            "without a definition (see --ops), the name {op}, lists and constant inputs are unchecked", op=op
        )
        move.notes.append(Note("op", "approximated", message))
    elif is_same_level and all(case.op != _operator_name(move, tool) for tool in TOOLS):
        move.notes.append(
            Note(
                "op",
                "approximated",
                tr("{op} becomes the operator's own spelling, {other_op}", op=case.op, other_op=op),
            )
        )
    stated = _without_defaults(case, move.bound.stated, move.signature)
    if not is_same_level:
        stated = replace(stated, reference=None, extras={})  # they were written for the other level
    move.written = _in_conventions(replace(stated, op=op), to, move.signature, dialect)
    if move.signature:
        target = replace(move.bound, found=move.found, signature=move.signature)
        refuse_invalid(project, as_written(target, case, to))
    if origin == to and is_same_level and move.signature:
        move.written = _with_stated_keys(move.written, move.bound.stated, move.signature)
    if level == "api" and not move.written.reference:
        move.written = TOOLS[to].conventions().with_reference(move.written, torch_twin)


def _in_conventions(case: Case, to: Tool, signature: Signature | None, dialect: str | None) -> Case:
    """Whatever is left out or changed here shows when the written case is compared with `case`."""
    traits, conventions = TOOLS[to].traits, TOOLS[to].conventions()
    conventions.check(case)
    if not case.enabled and not traits.states_disabled:
        raise Unreadable(
            "enabled", tr("the case is disabled, and {title} would run it", title=TOOLS[to].title)
        )
    if is_described(case) and not case.inputs:
        raise Unreadable(
            "inputs", tr("the row leaves its shapes to the spec's describe, which only TTK calls")
        )
    has_hook = traits.has_row_plugins and case.level != "kernel"
    if not has_hook and any(
        getattr(member, "data", None) == BUILT_ON_DEVICE for member in members(case.inputs)
    ):
        raise Unreadable("inputs", tr("an input is built by a hook that only TTK's API rows have"))
    if any(getattr(member, "dtype", "") is None for member in members((*case.inputs, *(case.outputs or ())))):
        raise Unreadable("inputs", tr("an operand has no dtype, and no definition settles it"))
    method = case.compare.method if case.compare else None
    is_own = tool_of(case) in (None, to)
    plain = replace(
        case,
        # A reference is written for one tool's way of calling it, except a plain framework function.
        reference=case.reference if is_own or case.level == "framework" else None,
        compare=case.compare if method == to or (traits.names_methods and method not in TOOLS) else None,
        source=Source(to, case.source.path if case.source else None),
        extras=case.extras if is_own else {},
    )
    return conventions.adapted(plain, signature, dialect)


def _with_safe_indexes(case: Case, notes: list[Note]) -> Case:
    narrowed = within_axes(case)
    for (path, old), new in zip(fields("inputs", case.inputs), members(narrowed.inputs), strict=True):
        if isinstance(old, Tensor) and isinstance(new, Tensor) and old != new:
            message = tr(
                "{described} becomes {other_described}, to stay on the axis it may index",
                described=described(old.data),
                other_described=described(new.data),
            )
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
    message = tr(
        "the {level} {op} becomes the {other_level} {other_op}",
        level=old.level,
        op=old.op,
        other_level=new.level,
        other_op=new.op,
    )
    move.notes.append(Note("level", "approximated", message))


def _operator_name(move: Move, to: Tool) -> str:
    op, signature = move.meant.op, move.signature
    if move.meant.level == "kernel":
        return TOOLS[to].conventions().kernel_name(op, signature, move.found)
    return signature.op if signature else op


def _without_defaults(case: Case, stated: Case, signature: Signature | None) -> Case:
    """Defaults that binding filled in are not written."""
    if signature is None or case.level != "kernel" or stated.level != "kernel":
        return case
    given = {_declared_name(attr, signature) for attr in stated.attrs}
    return replace(case, attrs=tuple(attr for attr in case.attrs if attr.name in given))
