"""Kernel cases, bound to their definition."""

from collections.abc import Generator
from pathlib import Path

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.shared.attributes import typed
from opconv.convert.shared.ranges import shaped
from opconv.language import tr
from opconv.migrate.differences import Note, retyped
from opconv.model.case import Case, Member, OperandList, Tensor
from opconv.model.data import Values
from opconv.model.walk import fields, map_members, members
from opconv.operators.binding.binder import bind
from opconv.operators.declared.signature import Parameter, Signature


def bound_kernel(case: Case, signature: Signature | None, notes: list[Note]) -> Case:
    bound = bind(case, signature) if signature else case
    if signature and bound is case:
        raise Unreadable("inputs", tr("the operands do not fit the definition of {op}", op=signature.op))
    declared = settled(bound, signature)
    for place, pair in enumerate(zip(bound.attrs, declared.attrs, strict=True)):
        notes += retyped(f"attrs[{place}]", *pair)
    for (path, old), new in zip(fields("inputs", bound.inputs), members(declared.inputs), strict=True):
        if old != new:
            notes.append(Note(f"{path}.data", "approximated", tr("the values are nested as the shape is")))
    return declared


def settled(case: Case, signature: Signature | None) -> Case:
    """A bound case with attributes in their declared types, and values nested as their tensor is."""
    declared = {parameter.name: parameter.type for parameter in signature.attrs} if signature else {}
    attrs = tuple(typed(attr, declared.get(attr.name or "", attr.type)) or attr for attr in case.attrs)
    return replace(case, inputs=map_members(_with_shaped_values, case.inputs), attrs=attrs, call=None)


def _with_shaped_values(member: Member) -> Member:
    if isinstance(member, Tensor) and isinstance(member.data, Values):
        return replace(member, data=shaped(member.data, member.stored_shape))
    return member


def with_constants_of(meant: Case, row: Case) -> Generator[Note, None, Case]:
    """A row without a definition, its constants back in their inputs by the names that the source had."""
    keys = {attr.name for attr in row.attrs} - {attr.name for attr in meant.attrs}
    moved = [operand.name for operand in meant.inputs if operand.name in keys]
    if not moved:
        return row
    message = tr(
        "the values of {moved} become an attribute, and no definition confirms the input's name",
        moved=moved[0],
    )
    yield Note("attrs", "approximated", message)
    parameters = tuple(
        Parameter(operand.name or f"#{place}", "input", is_list=isinstance(operand, OperandList))
        for place, operand in enumerate(meant.inputs)
    )
    return bind(row, Signature(meant.op, "kernel", parameters, Path(), "def"))
