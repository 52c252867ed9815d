"""Rules that hold cases to the limits declared for their operator in the settings."""

import math
import re
from collections.abc import Iterator
from typing import Any

from msgspec import UNSET

from opconv.language import tr
from opconv.model.case import Attr, Case, Operand, OperandList, Scalar, Tensor
from opconv.model.data import Choice, Constant, Data, Uniform, Values
from opconv.model.dtypes import DTYPES
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.names import operator_key
from opconv.model.walk import leaves, members
from opconv.operators.declared.limits import Allowed, Limit, parse_limits, position
from opconv.operators.declared.signature import Signature
from opconv.operators.ops.call import text
from opconv.project.cases import BoundCase
from opconv.support.words import closest, shown
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule

# The part of a parameter that is at fault, what is wrong, and whether that depends on a random draw.
Breach = tuple[str, str, bool]


def _by_operator(checked: CheckedFile) -> Iterator[tuple[str | None, list[BoundCase]]]:
    """The cases of each operator, with the name of its table in the settings."""
    tables = {operator_key(name): name for name in checked.settings.operators}
    groups: dict[tuple[str, str], list[BoundCase]] = {}
    for subject in checked.subjects if tables else ():
        groups.setdefault((subject.stated.op, subject.stated.level), []).append(subject)
    return ((tables.get(operator_key(op)), subjects) for (op, _), subjects in groups.items())


def _limits(checked: CheckedFile, table: str | None) -> list[Limit]:
    return [] if table is None else parse_limits(table, checked.settings.operators[table])


def _find(case: Case, parameter: str) -> tuple[str, Operand | Attr] | None:
    """The field and the item that a name or position stands for; an input goes before its namesakes."""
    wanted = position(parameter)
    for side, items in (("inputs", case.inputs), ("outputs", case.outputs or ()), ("attrs", case.attrs)):
        for place, item in enumerate(items):
            if item.name == parameter or wanted == (side, place):
                return item.name if side == "attrs" and item.name else f"{side}[{place}]", item
    return None


def _named(parameter: str, signature: Signature | None) -> str:
    """A case may leave attributes out, so their places count in the definition where there is one."""
    side, place = position(parameter) or ("", 0)
    if signature and side == "attrs" and place < len(signature.attrs):
        return signature.attrs[place].name
    return parameter


@rule("outside-limits", "error")
def outside_limits(checked: CheckedFile) -> Iterator[Problem]:
    """A case breaks a limit that the settings declare for its operator, and expects no failure.

    Limits that a README gives only in prose are written under `[operators.<Name>]`. Where only some of
    the values that may be drawn break a limit, the finding is a warning.
    Bad: `{'pixel': 0}` with `pixel.value = { above = 0 }` declared.
    Good: `{'pixel': 1023}`.
    """
    for table, subjects in _by_operator(checked):
        limits = _limits(checked, table)
        for subject in subjects if limits else ():
            for limit in limits if not subject.stated.expect else ():
                if found := _find(subject.case, _named(limit.parameter, subject.signature)):
                    for part, wrong, by_chance in _breaches(subject.case, limit, found[1]):
                        help = tr(
                            "keep to the limit, or correct it under [operators.{table}] in the settings",
                            table=table,
                        )
                        yield problem_in(
                            subject, found[0] + part, f"{limit.parameter} " + wrong, help, by_chance
                        )


def _breaches(case: Case, limit: Limit, item: Operand | Attr) -> Iterator[Breach]:
    listed = item.value if isinstance(item, Attr) and item.items is None else getattr(item, "items", None)
    if limit.length and isinstance(listed, list | tuple) and not limit.length.admits(len(listed)):
        yield (
            "",
            tr("has length {count}, but that must be {length}", count=len(listed), length=limit.length),
            False,
        )
    if isinstance(item, Attr):
        whole = "int" in item.type
        for one in item.items or (item,):
            if limit.value and (breach := _wrong_value(limit.value, one.value, one.data, whole)):
                yield "", *breach
                break
        return
    for place, member in enumerate(members([item])):
        if isinstance(member, Tensor | Scalar):
            prefix = f".items[{place}]" if isinstance(item, OperandList) else ""
            for part, wrong, by_chance in _member_breaches(case, limit, member, place):
                yield prefix + part, wrong, by_chance


def _member_breaches(case: Case, limit: Limit, member: Tensor | Scalar, place: int) -> Iterator[Breach]:
    if limit.dtype and member.dtype and not limit.dtype.admits(member.dtype):
        yield (
            ".dtype",
            tr("is {dtype}, but must be {other_dtype}", dtype=shown(member.dtype), other_dtype=limit.dtype),
            False,
        )
    other = _counterpart(case, limit.same_dtype_as, place)
    if other and member.dtype and other.dtype and member.dtype != other.dtype:
        yield (
            ".dtype",
            tr(
                "is {dtype}, but must be {other_dtype} like {same_dtype_as}",
                dtype=member.dtype,
                other_dtype=other.dtype,
                same_dtype_as=limit.same_dtype_as,
            ),
            False,
        )
    dtype = DTYPES.get(member.dtype or "")
    whole = dtype is not None and dtype.kind in ("int", "bool")
    if limit.value and (breach := _wrong_value(limit.value, UNSET, member.data, whole)):
        yield ".data", *breach
    if not isinstance(member, Tensor):
        return
    if limit.format and not limit.format.admits(member.stored_format):
        yield (
            ".format",
            tr(
                "has the format {stored_format}, but must have {format}",
                stored_format=shown(member.stored_format),
                format=limit.format,
            ),
            False,
        )
    if member.format in PLAIN_FORMATS:  # otherwise the logical shape is not known
        for wrong in _wrong_shape(limit, member, _counterpart(case, limit.same_shape_as, place)):
            yield ".shape", wrong, False


def _counterpart(case: Case, parameter: str | None, place: int) -> Tensor | Scalar | None:
    """The other parameter, or of a list the member at the same place."""
    found = _find(case, parameter) if parameter else None
    item = found[1] if found else None
    if isinstance(item, OperandList):
        item = item.items[place] if place < len(item.items) else None
    return item if isinstance(item, Tensor | Scalar) else None


def _wrong_shape(limit: Limit, tensor: Tensor, other: Tensor | Scalar | None) -> Iterator[str]:
    shape = tensor.shape
    if limit.rank and not limit.rank.admits(len(shape)):
        yield tr("has rank {count}, but that must be {rank}", count=len(shape), rank=limit.rank)
    if limit.size and not all(map(limit.size.admits, shape)):
        yield tr("has the shape {text}, but every size must be {size}", text=text(shape), size=limit.size)
    if limit.elements and not limit.elements.admits(math.prod(shape)):
        yield tr(
            "has the shape {text}, but its number of elements must be {elements}",
            text=text(shape),
            elements=limit.elements,
        )
    for axis, allowed in limit.axis.items():
        if -len(shape) <= axis < len(shape) and not allowed.admits(shape[axis]):
            yield tr(
                "has the shape {text}, but the size of axis {axis} must be {allowed}",
                text=text(shape),
                axis=axis,
                allowed=allowed,
            )
    if (
        isinstance(other, Tensor)
        and other.format in PLAIN_FORMATS
        and (shape or (1,)) != (other.shape or (1,))
    ):
        yield tr(
            "has the shape {text}, but must have {other_text} like {same_shape_as}",
            text=text(shape),
            other_text=text(other.shape),
            same_shape_as=limit.same_shape_as,
        )


def _wrong_value(allowed: Allowed, value: Any, data: Data | None, whole: bool) -> tuple[str, bool] | None:
    certain = [value] if value is not UNSET else []
    certain += [data.value] if isinstance(data, Constant) else data.values if isinstance(data, Values) else []
    for one in _leaves(certain):
        if not allowed.admits(one):
            return tr(
                "has the value {one}, but that must be {allowed}", one=shown(one), allowed=allowed
            ), False
    possible = (
        data.values if isinstance(data, Choice) else _ends(data, whole) if isinstance(data, Uniform) else []
    )
    for one in _leaves([possible, getattr(data, "include", ())]):
        if not allowed.admits(one):
            return tr("may be drawn as {one}, but must be {allowed}", one=shown(one), allowed=allowed), True
    return None


def _leaves(value: Any) -> Iterator[Any]:
    return (one for one in leaves(value) if one is not None)


def _ends(data: Uniform, whole: bool) -> list[Any]:
    """The least and the greatest value that can be drawn, where the case states them."""
    low, high = data.low, data.high
    if isinstance(low, int | float):
        if whole:
            low = math.floor(low) + 1 if data.low_open else int(low) if data.truncate else math.ceil(low)
        elif data.low_open and abs(low) < 1e308:
            low = math.nextafter(low, math.inf)
    if isinstance(high, int | float) and data.low != data.high:
        if whole:
            high = math.ceil(high) - 1 if data.high_open or (data.truncate and high > 0) else math.floor(high)
        elif data.high_open and abs(high) < 1e308:
            high = math.nextafter(high, -math.inf)
    return [low] if data.low == data.high else [low, high]


@rule("unusable-limit", "error")
def unusable_limit(checked: CheckedFile) -> Iterator[Problem]:
    """A limit in the settings cannot be applied to the operator's cases.

    It names a parameter that the definition lacks, or limits the shape of an attribute, so it would pass
    every case. It is a warning where no definition names the tensors, or the operator's name looks misspelt.
    Bad: `pixels.value = { above = 0 }` for an operator whose attribute is `pixel`.
    Good: `pixel.value = { above = 0 }`.
    """
    for table, subjects in _by_operator(checked):
        first, signature = subjects[0], subjects[0].signature
        if table is None and signature and (meant := _misspelt_table(checked, first)):
            message = tr(
                "limits are declared for {meant}, which has no definition; did you mean {op}?",
                meant=meant,
                op=signature.op,
            )
            yield Problem(
                message, tr("rename [operators.{meant}] in the settings", meant=meant), doubtful=True
            )
        for limit in _limits(checked, table):
            uses = [(limit.parameter, limit.needs_tensor, limit.needs_operand)]
            uses += [(limit.same_shape_as, True, True)] if limit.same_shape_as else []
            uses += [(limit.same_dtype_as, False, True)] if limit.same_dtype_as else []
            for parameter, tensor, operand in dict.fromkeys(uses):
                if signature:
                    why = _not_declared(signature, parameter, tensor, operand)
                else:
                    why = _not_stated([subject.stated for subject in subjects], parameter, operand)
                if why:
                    message = tr(
                        "the limits of {table} name {parameter}, {why}",
                        table=table,
                        parameter=parameter,
                        why=why,
                    )
                    yield Problem(
                        message,
                        tr("correct [operators.{table}] in the settings", table=table),
                        doubtful=not signature,
                    )


def _misspelt_table(checked: CheckedFile, subject: BoundCase) -> str | None:
    case = subject.stated
    meant = closest(operator_key(case.op), checked.settings.operators, 0.85)
    if meant is None or checked.catalog.find(meant, case.level, subject.home):
        return None
    # Conv2D and Conv3D, or MatMul and MatMulV2, are different operators.
    stems = {re.sub(r"v?[0-9]+", "", operator_key(name)) for name in (meant, case.op)}
    return meant if len(stems) == 2 else None


def _not_declared(signature: Signature, name: str, tensor: bool, operand: bool) -> str | None:
    if place := position(name):
        declared = getattr(signature, place[0])
        if place[1] >= len(declared):
            return tr(
                "but its definition has {count} {place}, counted from 0", count=len(declared), place=place[0]
            )
        kind = declared[place[1]].kind
    else:
        kinds = {parameter.name: parameter.kind for parameter in reversed(signature.parameters)}
        if name not in kinds:
            meant = closest(name, kinds, 0.6)
            hint = (
                tr("did you mean {meant}?", meant=meant)
                if meant
                else tr("it has {names}", names=", ".join(reversed(kinds)))
            )
            return tr("which its definition lacks; {hint}", hint=hint)
        kind = kinds[name]
    if (tensor and kind != "tensor") or (operand and kind == "attr"):
        return tr("which is not a tensor; limit its value instead")
    return None


def _not_stated(cases: list[Case], name: str, operand: bool) -> str | None:
    if any(_find(case, name) for case in cases):
        return None
    if name.startswith("outputs[") and all(case.outputs is None for case in cases):
        return None
    stated = {
        item.name or "" for case in cases for item in (*case.inputs, *(case.outputs or ()), *case.attrs)
    }
    if meant := closest(name, stated):
        return tr("which no case has; did you mean {meant}?", meant=meant)
    if not operand:
        return None  # an attribute may be left to its default
    return tr('which no case has, and no definition was found; use --ops, or a position such as "inputs[0]"')
