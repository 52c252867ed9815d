"""Reading and changing the arguments of a bound case by their names."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from msgspec.structs import replace

from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Shape, Tensor, attr_type
from opconv.model.data import Constant, Data, Values
from opconv.model.walk import leaves, map_members, members
from opconv.operators.declared.signature import Parameter


def given(case: Case) -> Iterator[tuple[str, Tensor]]:
    """Each input tensor, with the name of its parameter."""
    for operand in case.inputs:
        yield from ((operand.name or "", one) for one in members([operand]) if isinstance(one, Tensor))


def is_listed(tensor: Tensor) -> bool:
    """Whether its values are stated, so that its shape is theirs."""
    return tensor.const or isinstance(tensor.data, Values)


def main_shape(case: Case) -> Shape:
    """That of the largest input among those of the highest rank."""
    shapes = [tensor.shape for _, tensor in given(case) if not is_listed(tensor)]
    return max(shapes, key=lambda shape: (len(shape), math.prod(shape)), default=())


def with_input(case: Case, name: str, operand: Operand) -> Case:
    inputs = (replace(operand, name=name) if one.name == name else one for one in case.inputs)
    return replace(case, inputs=tuple(inputs))


def without(case: Case, name: str) -> Case:
    return with_input(case, name, Absent())


def operand_for(parameter: Parameter, shapes: list[Shape]) -> Operand:
    """Its dtype and data are left open."""
    if parameter.is_list:
        return OperandList(name=parameter.name, items=tuple(Tensor(shape=shape) for shape in shapes))
    return Tensor(name=parameter.name, shape=shapes[0])


def reshaped(case: Case, change: Callable[[Shape], Shape], only: str | None = None) -> Case:
    """With another shape for each input whose values are drawn, or for one of them."""

    def one(member: Any) -> Any:
        if not isinstance(member, Tensor) or is_listed(member):
            return member
        return replace(member, shape=change(member.shape))

    inputs = (map_members(one, [x])[0] if only in (None, x.name) else x for x in case.inputs)
    return replace(case, inputs=tuple(inputs))


def resized(case: Case, old: int, new: int) -> Case:
    """With `new` for each size `old`, also where a constant repeats a shape."""

    def change(shape: Shape) -> Shape:
        return tuple(new if size == old else size for size in shape)

    changed = reshaped(case, change)
    for name, tensor in given(case):
        if "shape" in name or name.endswith("size"):
            values = tensor.data.values if isinstance(tensor.data, Values) else []
            if old in values:
                changed = with_input(changed, name, replace(tensor, data=Values(list(change(tuple(values))))))
    return changed


def constant(value: Any, shape: Shape | None = None) -> Tensor:
    """A constant input. `shape` is kept if the value fills it."""
    flat = list(leaves(value))
    if shape is None or len(flat) not in (1, math.prod(shape)) or len(shape) > 2:
        shape = (len(value), len(value[0])) if flat and flat != value != flat[0] else (len(flat),)
    data: Data = Constant(flat[0]) if len(flat) == 1 and shape != (1,) else Values(flat)
    if len(shape) == 2 and isinstance(data, Values):
        data = Values([flat[row * shape[1] : (row + 1) * shape[1]] for row in range(shape[0])])
    return Tensor(shape=shape, data=data, const=True)


def value_of(case: Case, parameter: Parameter) -> Any:
    """That of an attribute or a constant input, or None."""
    if parameter.role == "attr":
        return next((attr.value for attr in case.attrs if attr.name == parameter.name), None)
    data = next((tensor.data for name, tensor in given(case) if name == parameter.name), None)
    return data.values if isinstance(data, Values) else data.value if isinstance(data, Constant) else None


def with_value(case: Case, parameter: Parameter, value: Any) -> Case:
    """With this value for an attribute or a constant input."""
    if parameter.role != "attr":
        return with_input(case, parameter.name, constant(value))
    attr = Attr(name=parameter.name, type=parameter.type or attr_type(value), value=value)
    if any(one.name == attr.name for one in case.attrs):
        return replace(case, attrs=tuple(attr if one.name == attr.name else one for one in case.attrs))
    return replace(case, attrs=(*case.attrs, attr))
