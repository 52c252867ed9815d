"""A kernel case as its tool hands it to the operator's host code."""

import math
from itertools import zip_longest
from typing import Any, NamedTuple

from msgspec import UNSET

from opconv.model.case import Attr, Case, Operand, Tensor
from opconv.model.data import NON_FINITE, Constant, Uniform, Values, is_number
from opconv.model.walk import members
from opconv.operators.declared.signature import Parameter, Signature

_MAX_VALUES = 4096
_MAX_TENSORS = 1024


class Presented(NamedTuple):
    """One tensor. `values` are those of a constant input, if they are certain.

    In a sketch of a call, a shape or any of its sizes is None where it is not known.
    """

    dtype: str | None
    shape: tuple[int, ...]
    stored_shape: tuple[int, ...]
    format: str
    stored_format: str
    values: tuple[Any, ...] | None = None


class KernelCall(NamedTuple):
    """All that host code can see of a case, by parameter. Equal calls get equal answers.

    None stands for an output, a list of outputs or an attribute that is not known.
    """

    op: str
    inputs: tuple[tuple[Presented, ...], ...]
    outputs: tuple[tuple[Presented | None, ...] | None, ...]
    attrs: tuple[Any, ...]
    has_views: bool = False
    is_sketch: bool = False

    @property
    def flat_outputs(self) -> list[Presented | None]:
        """The outputs up to the first list of unknown length."""
        known = self.outputs[: self.outputs.index(None)] if None in self.outputs else self.outputs
        return [tensor for group in known for tensor in group or ()]


def present(case: Case, signature: Signature) -> KernelCall | None:
    """None if the case is not bound to the signature."""
    if [operand.name for operand in case.inputs] != [parameter.name for parameter in signature.inputs]:
        return None
    if sum(1 for _ in members((*case.inputs, *(case.outputs or ())))) > _MAX_TENSORS:
        return None
    inputs = [
        tuple(
            [
                _input(one, parameter, is_launched_alone(case))
                for one in members([operand])
                if isinstance(one, Tensor)
            ]
        )
        for operand, parameter in zip(case.inputs, signature.inputs, strict=True)
    ]
    stated = {operand.name: operand for operand in case.outputs or ()}
    outputs = [_outputs(stated.get(parameter.name), parameter) for parameter in signature.outputs]
    attrs = {attr.name: attr for attr in case.attrs}
    values = [_attribute(attrs.get(parameter.name), parameter) for parameter in signature.attrs]
    views = any(
        isinstance(one, Tensor) and one.storage and one.storage.strides for one in members(case.inputs)
    )
    return KernelCall(signature.op, tuple(inputs), tuple(outputs), tuple(values), views)


def is_launched_alone(case: Case) -> bool:
    """Whether the kernel is called directly, and not as a node of a graph."""
    return case.source is not None and case.source.format == "ttk"


def _plain(tensor: Tensor) -> Presented:
    return Presented(tensor.dtype, tensor.shape, tensor.stored_shape, tensor.format, tensor.stored_format)


def _outputs(operand: Operand | None, parameter: Parameter) -> tuple[Presented | None, ...] | None:
    found = [
        _plain(one) if isinstance(one, Tensor) else None for one in members([operand] if operand else [])
    ]
    return tuple(found) if any(found) else None if parameter.is_list else (None,)


def _number(value: Any) -> Any:
    return float(value) if value in NON_FINITE else value


def _input(tensor: Tensor, parameter: Parameter, ttk: bool) -> Presented:
    plain, data = _plain(tensor), tensor.data
    if not (tensor.const or parameter.value_depend):
        return plain
    shape, values = tensor.stored_shape, None
    if isinstance(data, Values):
        values, sizes = data.values, [len(data.values)]
        while values and all(isinstance(row, list) and len(row) == len(values[0]) for row in values):
            sizes.append(len(values[0]))
            values = [item for row in values for item in row]
        if math.prod(shape) != len(values):
            if not ttk:
                return plain
            shape = tuple(sizes)  # TTK gives a constant the shape of its value
    elif math.prod(shape) <= _MAX_VALUES:
        if isinstance(data, Constant) and not data.include:
            values = [data.value] * math.prod(shape)
        elif isinstance(data, Uniform) and data.low is not None and data == Uniform(data.low, data.low):
            values = [data.low] * math.prod(shape)
    if values is not None and (
        len(values) > _MAX_VALUES or not all(isinstance(_number(v), int | float) for v in values)
    ):
        values = None
    return plain._replace(
        shape=shape, stored_shape=shape, values=None if values is None else tuple(map(_number, values))
    )


def _attribute(attr: Attr | None, parameter: Parameter) -> Any:
    if attr is None:
        return None
    value = [item.value for item in attr.items] if attr.items is not None else attr.value
    return typed_value(value, parameter.type or "")


def typed_value(value: Any, kind: str) -> Any:
    """The value as the declared type, or None where it is not certain what the tool makes of it."""
    if kind.startswith("list_"):
        if not isinstance(value, list | tuple) or len(value) > _MAX_VALUES:
            return None
        items = tuple([typed_value(item, kind.removeprefix("list_")) for item in value])
        return None if None in items else items
    if kind == "string" or value is UNSET:
        return value if isinstance(value, str) else None
    if kind == "float" and is_number(value):
        return float(value) if isinstance(value, str) or abs(value) < 1e308 else None
    if kind == "bool" and value in (0, 1):
        return bool(value)
    return int(value) if kind == "int" and isinstance(value, int) and -(2**63) <= value < 2**63 else None


def without_scalars(call: KernelCall) -> KernelCall:
    """The call with `(1,)` for each shape of rank 0."""

    def widened(tensor: Presented) -> Presented:
        return (
            tensor if tensor.stored_shape else tensor._replace(shape=tensor.shape or (1,), stored_shape=(1,))
        )

    return call._replace(inputs=tuple([tuple(map(widened, group)) for group in call.inputs]))


def with_outputs(call: KernelCall, shapes: tuple[tuple[tuple[int, ...] | None, ...], ...]) -> KernelCall:
    """The call with these shapes for its outputs. An output without one becomes unknown."""

    def changed(tensor: Presented | None, shape: tuple[int, ...] | None) -> Presented | None:
        if tensor is None or shape is None:
            return None
        return (
            tensor._replace(shape=shape, stored_shape=shape)
            if tensor.format == tensor.stored_format
            else tensor
        )

    outputs = [
        group and tuple([changed(tensor, shape) for tensor, shape in zip_longest(group, given or ())])
        for group, given in zip_longest(call.outputs, shapes)
    ]
    return call._replace(outputs=tuple(outputs))


def logical(call: KernelCall) -> KernelCall:
    """The call for InferShape. A logical shape counts only if the tensor is stored in another format."""

    def seen(tensor: Presented) -> Presented:
        shape = tensor.stored_shape if tensor.format == tensor.stored_format else tensor.shape
        return tensor._replace(shape=shape, stored_shape=shape)

    def blank(tensor: Presented | None) -> Presented | None:
        return tensor and tensor._replace(shape=(), stored_shape=())

    return call._replace(
        inputs=tuple([tuple(map(seen, group)) for group in call.inputs]),
        outputs=tuple([group and tuple(map(blank, group)) for group in call.outputs]),
    )
