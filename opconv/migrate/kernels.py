"""Kernel cases: how each tool spells the operator, and where it keeps constants and lists."""

from collections.abc import Generator
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.migrate.attributes import attr_of, typed
from opconv.migrate.differences import Note, retyped
from opconv.migrate.ranges import shaped
from opconv.model.case import Attr, Case, Member, Operand, OperandList, Tensor
from opconv.model.data import Constant, Values
from opconv.model.walk import fields, map_members, members
from opconv.operators.binding.binder import bind
from opconv.operators.declared.signature import Parameter, Signature


def bound_kernel(case: Case, signature: Signature | None, notes: list[Note]) -> Case:
    bound = bind(case, signature) if signature else case
    if signature and bound is case:
        raise Unreadable("inputs", f"the operands do not fit the definition of {signature.op}")
    declared = settled(bound, signature)
    for place, pair in enumerate(zip(bound.attrs, declared.attrs, strict=True)):
        notes += retyped(f"attrs[{place}]", *pair)
    for (path, old), new in zip(fields("inputs", bound.inputs), members(declared.inputs), strict=True):
        if old != new:
            notes.append(Note(f"{path}.data", "approximated", "the values are nested as the shape is"))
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


def constants_as_attrs(case: Case) -> Case:
    """TTK takes the contents of an input or scalar from the attribute of that name."""
    inputs, attrs = list(case.inputs), list(case.attrs)
    taken = {attr.name for attr in attrs}
    for place, operand in enumerate(inputs):
        values = [_stated_value(member) for member in members([operand])]
        if operand.name and operand.name not in taken and values and None not in values:
            attrs.append(attr_of(operand.name, values if isinstance(operand, OperandList) else values[0]))
            [inputs[place]] = map_members(lambda member: replace(member, data=None), (operand,))
    return replace(case, inputs=tuple(inputs), attrs=tuple(attrs))


def _stated_value(member: Member) -> Any:
    data = getattr(member, "data", None)
    if isinstance(data, Values):
        return data.values
    is_parameter = not isinstance(member, Tensor) or member.const
    return data.value if isinstance(data, Constant) and is_parameter and not data.include else None


def with_constants_of(meant: Case, row: Case) -> Generator[Note, None, Case]:
    """A row without a definition, its constants back in their inputs by the names that the source had."""
    keys = {attr.name for attr in row.attrs} - {attr.name for attr in meant.attrs}
    moved = [operand.name for operand in meant.inputs if operand.name in keys]
    if not moved:
        return row
    message = f"the values of {moved[0]} become an attribute, and no definition confirms the input's name"
    yield Note("attrs", "approximated", message)
    parameters = tuple(
        Parameter(operand.name or f"#{place}", "input", is_list=isinstance(operand, OperandList))
        for place, operand in enumerate(meant.inputs)
    )
    return bind(row, Signature(meant.op, "kernel", parameters, Path(), "def"))


def flattened(operands: tuple[Operand, ...]) -> tuple[Operand, ...]:
    """msOpST writes a list `x` as the tensors `x0`, `x1` ..."""
    return tuple(
        replace(member, name=f"{operand.name}{place}")
        if isinstance(operand, OperandList) and operand.name
        else member
        for operand in operands
        for place, member in enumerate(members([operand]))
    )


def require_names(attrs: tuple[Attr, ...]) -> None:
    if not all(attr.name for attr in attrs):
        raise Unreadable("attrs", "an attribute has no name, and no definition gives it one; see --ops")


def declared_attrs(attrs: tuple[Attr, ...], signature: Signature | None) -> tuple[Attr, ...]:
    """Without TTK's own switches, null values, and keys that the operator does not have."""
    require_names(attrs)
    names = {parameter.name for parameter in signature.attrs} if signature else None
    return tuple(
        attr
        for attr in attrs
        if attr.value is not None
        and not (attr.name or "").startswith(("!", "#", "@"))
        and (names is None or attr.name in names)
    )
