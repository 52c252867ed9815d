"""A bound case as an msOpST entry states it."""

import math
import re
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.msopst.words import MOST_ENTRIES
from opconv.convert.msopst.writer import objection
from opconv.convert.shared.attributes import declared_attrs
from opconv.convert.shared.conventions import LONGEST_NAME, Conventions
from opconv.convert.shared.ranges import MOST_VALUES, as_range, closed, is_finite, shaped
from opconv.language import tr
from opconv.model.case import (
    Absent,
    Case,
    Level,
    Member,
    Operand,
    OperandList,
    Scalar,
)
from opconv.model.data import Choice, Constant, Custom, Data, Normal, Number, Uniform, Values
from opconv.model.dtypes import DType, limits_of
from opconv.model.walk import map_members, members
from opconv.operators.declared.signature import Signature


class MsopstConventions(Conventions):
    writer_names_cases = True  # it names whole entries

    @property
    def why_split(self) -> str:
        return tr("msOpST loads at most {most} entries from a file", most=MOST_ENTRIES)

    def level_for(self, level: Level) -> Level:
        return "kernel" if level == "api" else level

    def needs_adapting(self, case: Case) -> bool:
        return any(isinstance(operand, OperandList) for operand in (*case.inputs, *(case.outputs or ())))

    def adapted(self, case: Case, signature: Signature | None, dialect: str | None) -> Case:
        def stated(member: Member) -> Member:
            if isinstance(member, Scalar):
                raise Unreadable("inputs", tr("a kernel has no scalars"))
            if isinstance(member, Absent):
                return member
            # msOpST runs a compile-time shape without -1 or -2 as it stands.
            dynamic = member.dynamic if member.dynamic and min(member.dynamic.shape, default=0) < 0 else None
            data = _nearest(member.data, member.dtype, member.stored_shape)
            return replace(member, dynamic=dynamic, data=data)

        case = replace(
            case,
            name=re.sub(r"\W", "_", case.name[:LONGEST_NAME], flags=re.ASCII),  # part of a C++ identifier
            inputs=_flattened(map_members(stated, case.inputs)),
            outputs=_flattened(case.outputs or ()),
            attrs=declared_attrs(case.attrs, signature),
        )
        absent = [isinstance(member, Absent) for member in case.inputs]
        if absent != sorted(absent):
            raise Unreadable(
                "inputs", tr("msOpST opens the wrong data file for an input that follows an absent one")
            )
        if remark := objection(case):
            field = "attrs" if (remark.field or "").startswith("attr") else "inputs"
            raise Unreadable(field, remark.if_written or remark.message)
        return case


def _flattened(operands: tuple[Operand, ...]) -> tuple[Operand, ...]:
    """msOpST writes a list `x` as the tensors `x0`, `x1` ..."""
    return tuple(
        replace(member, name=f"{operand.name}{place}")
        if isinstance(operand, OperandList) and operand.name
        else member
        for operand in operands
        for place, member in enumerate(members([operand]))
    )


def _nearest(data: Data | None, dtype: str | None, shape: tuple[int, ...]) -> Data | None:
    limits = limits_of(dtype)
    if isinstance(data, Constant) and _is_beyond_drawing(data.value, limits):
        if not math.prod(shape) or (limits.kind == "bool" and math.prod(shape) > MOST_VALUES):
            return Uniform(0, 1)
        return shaped(Values([_held(data.value, limits)]), shape)
    if isinstance(data, Normal) and not any(isinstance(part, tuple) for part in (data.mean, data.std)):
        # msOpST holds the two numbers to the rule for bounds, and adds a little to the second.
        return data if float(data.mean) < float(data.std) - 1e-4 else _nearest_range(data, limits)  # type: ignore[arg-type]
    if isinstance(data, Uniform | Normal | Choice | Custom):
        return _nearest_range(data, limits)
    return data


def _is_beyond_drawing(value: Number, limits: DType) -> bool:
    """msOpST draws even a constant: as a float64, and any bool at random."""
    return isinstance(value, str) or limits.kind == "bool" or (limits.kind == "int" and abs(value) > 2**53)


def _held(value: Number, limits: DType) -> Number:
    if limits.kind == "bool":
        return bool(float(value)) if isinstance(value, str) else bool(value)
    if limits.kind == "int" and isinstance(value, str):
        return {"inf": limits.high, "-inf": limits.low, "nan": 0}[value]
    return value


def _nearest_range(data: Data, limits: DType) -> Data:
    bounds = data if isinstance(data, Uniform) else as_range(data, limits)
    if not isinstance(bounds, Uniform) or bounds.truncate:
        return bounds
    if limits.kind != "int":
        return bounds if "nan" not in (bounds.low, bounds.high) else Uniform(-2, 2)
    bounds = closed(bounds, limits)
    # TTK keeps whole numbers inside the dtype, where msOpST would let them wrap.
    low: Any = math.ceil(max(bounds.low, limits.low)) if is_finite(bounds.low) else limits.low  # type: ignore[type-var, arg-type]
    high: Any = math.floor(min(bounds.high, limits.high)) if is_finite(bounds.high) else limits.high  # type: ignore[type-var, arg-type]
    if low >= high:
        return Constant(max(high, limits.low))
    # Draws are cut toward zero, so a bound that is to appear needs room beyond it.
    return Uniform(low - (-(2**53) < low < 0), high + (0 < high < 2**53), truncate=True)
