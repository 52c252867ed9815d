"""A bound case as a TTK row states it."""

import re
from functools import partial
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.shared.attributes import require_names
from opconv.convert.shared.conventions import LONGEST_NAME, Conventions
from opconv.convert.shared.ranges import as_range, closed, with_data
from opconv.convert.ttk.refusals import unpassable
from opconv.convert.ttk.writer import DIALECTS
from opconv.language import tr
from opconv.model.case import Absent, Attr, Case, Level, Member, OperandList, Scalar, Tensor, attr_type
from opconv.model.data import NON_FINITE, Constant, Data, File, Uniform, Values
from opconv.model.dtypes import DTYPE_CODES, limits_of
from opconv.model.names import kernel_names, snake_case
from opconv.model.walk import map_members, members
from opconv.operators.declared.signature import Found, Signature


class TtkConventions(Conventions):
    def check(self, case: Case) -> None:
        if case.expect:
            raise Unreadable("expect", tr("the call must fail, and a TTK row cannot say so"))

    def needs_adapting(self, case: Case) -> bool:
        return any(operand.name for operand in case.inputs)

    def adapted(self, case: Case, signature: Signature | None, dialect: str | None) -> Case:
        require_names(case.attrs)
        if case.level != "framework":
            case = _constants_as_attrs(replace(case, attrs=tuple(map(_with_dtype_code, case.attrs))))
        inputs = map_members(partial(with_data, _nearest), case.inputs)
        if dialect == "kernel":
            inputs = map_members(
                lambda one: replace(one, dynamic=None) if type(one) is Tensor else one, inputs
            )
        if case.level == "kernel":
            inputs = map_members(_drawable, inputs)
        name = re.sub(r"^\.|[^\w.-]", "_", case.name[:LONGEST_NAME], flags=re.ASCII)
        case = replace(case, name=name or "case", inputs=inputs)
        return _as_aclnn_row(case, signature) if signature and case.level == "api" else case

    def kernel_name(self, op: str, signature: Signature | None, found: Found | None) -> str:
        if signature and found:
            return kernel_names(signature.op, found.folder.name, signature.interfaces)[0]
        return snake_case(op)

    def customary_stem(self, op: str, level: Level, arch: str | None, dialect: str | None) -> str:
        return f"ttk_{dialect or DIALECTS[level]}_{snake_case(op.removeprefix('aclnn'))}_st"

    def fill_stem(self, tool: str, op: str, level: Level) -> str:
        return (
            f"ttk_{DIALECTS[level]}_{op if level == 'kernel' else snake_case(op.removeprefix('aclnn'))}_fill"
        )


def _nearest(data: Data | None, dtype: str | None) -> Data | None:
    if data is None or isinstance(data, Constant | File):
        return data
    bounds = as_range(data, limits_of(dtype))
    if not isinstance(bounds, Uniform) or bounds.include:
        return bounds
    return replace(closed(bounds, limits_of(dtype)), include_bounds=True)


def _with_dtype_code(attr: Attr) -> Attr:
    """A dtype as the number that C and the kernels know it by."""
    if attr.type == "dtype" and isinstance(attr.value, str) and attr.value in DTYPE_CODES:
        return replace(attr, type="int", value=DTYPE_CODES[attr.value])
    return attr


def _constants_as_attrs(case: Case) -> Case:
    """TTK takes the contents of an input or scalar from the attribute of that name."""
    inputs, attrs = list(case.inputs), list(case.attrs)
    taken = {attr.name for attr in attrs}
    for place, operand in enumerate(inputs):
        values = [_stated_value(member) for member in members([operand])]
        if operand.name and operand.name not in taken and values and None not in values:
            value = values if isinstance(operand, OperandList) else values[0]
            attrs.append(Attr(name=operand.name, type=attr_type(_as_numbers(value)), value=value))
            [inputs[place]] = map_members(lambda member: replace(member, data=None), (operand,))
    return replace(case, inputs=tuple(inputs), attrs=tuple(attrs))


def _as_numbers(value: Any) -> Any:
    """Infinity and NaN are text in a case, and torch.tensor takes no text."""
    if isinstance(value, list):
        return list(map(_as_numbers, value))
    return float(value) if value in NON_FINITE else value


def _stated_value(member: Member) -> Any:
    data = getattr(member, "data", None)
    if isinstance(data, Values):
        return data.values
    if isinstance(member, Scalar) and isinstance(data, Constant) and type(data.value) is int:
        limits = limits_of(member.dtype)  # TTK would wrap or refuse what the dtype cannot hold
        if limits.kind == "int":
            data = replace(data, value=min(max(data.value, limits.low), limits.high))
    is_parameter = not isinstance(member, Tensor) or member.const
    return data.value if isinstance(data, Constant) and is_parameter and not data.include else None


def _drawable(member: Member) -> Member:
    """FRACTAL_NZ blocks the last two axes whatever they are called, but TTK makes it only from ND."""
    is_blocked = isinstance(member, Tensor) and member.storage and member.storage.format == "FRACTAL_NZ"
    return replace(member, format="ND") if is_blocked else member


def _as_aclnn_row(case: Case, signature: Signature) -> Case:
    """Tensors in C order with the outputs among them, then the scalars."""
    for _, reason in unpassable(case.attrs, signature):
        raise Unreadable("attrs", reason)
    pairs = list(zip(signature.inputs, case.inputs, strict=True))
    tensors = [operand for parameter, operand in pairs if parameter.kind == "tensor"]
    # A scalar without a dtype is how the row says that one is null.
    scalars = [
        Scalar() if isinstance(operand, Absent) else operand
        for parameter, operand in pairs
        if parameter.kind == "scalar"
    ]
    steps = {parameter.name: f"outputs[{place}]" for place, parameter in enumerate(signature.outputs)}
    steps |= {operand.name or "": f"inputs[{place}]" for place, operand in enumerate(tensors)}
    owners = [operand.name for operand in case.inputs for _ in members([operand])]
    moved = [operand.name for operand in tensors for _ in members([operand])]

    def following(member: Member) -> Member:
        if not isinstance(member, Tensor) or member.in_place is None:
            return member
        owner = owners[member.in_place]
        return replace(member, in_place=member.in_place - owners.index(owner) + moved.index(owner))

    return replace(
        case,
        inputs=(*tensors, *scalars),
        outputs=map_members(following, case.outputs or ()),
        call=tuple(steps[parameter.name] for parameter in signature.tensors),
    )
