"""One call of an operator: a case whose every value is fixed, and its input arrays."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from typing import Any

import numpy as np
from msgspec import structs

from opconv.execute.data.elements import Hollow, widen
from opconv.execute.data.storage import pack, unpack
from opconv.layouts.strided import Array
from opconv.model.case import Attr, Case, Operand, OperandList, Tensor, call_order
from opconv.model.data import NON_FINITE
from opconv.model.dtypes import WIDER
from opconv.model.walk import groups_of, leaves, map_tensors, members


@dataclass(frozen=True)
class Call:
    """`inputs` are logical and `stored` as a device holds them, one for each of `case.inputs`.

    Each is an array, a Python number for a scalar, None for an absent operand, or a list of these.
    Both may be the same array, so whoever might write to one takes a copy.
    """

    case: Case
    inputs: list[Any]
    stored: list[Any]
    widened: bool = False
    # The places of the outputs whose shape, by the operator's definition, depends on the data.
    open_shapes: frozenset[int] = frozenset()

    def with_inputs(self, inputs: Sequence[Any]) -> "Call":
        groups = groups_of(self.case)
        stored = each_array(lambda array, tensor: pack(array, tensor, groups), inputs, self.case.inputs)
        return replace(self, inputs=list(inputs), stored=stored)

    def with_stored(self, stored: Sequence[Any]) -> "Call":
        groups = groups_of(self.case)
        inputs = each_array(lambda array, tensor: unpack(array, tensor, groups), stored, self.case.inputs)
        return replace(self, inputs=inputs, stored=list(stored))

    def has_arrays_of(self, other: "Call") -> bool:
        pairs = zip_longest(arrays_in(self.inputs), arrays_in(other.inputs), fillvalue=np.empty(0))
        return all(mine is theirs or mine.tobytes() == theirs.tobytes() for mine, theirs in pairs)

    def widen(self) -> "Call":
        """The call with floats one step wider, in the case's dtypes too. Itself, if no input is narrow."""
        case = self.case
        given = [member for member in members(case.inputs) if type(member) is Tensor]
        if not any(tensor.dtype in WIDER for tensor in given):
            return self
        inputs = stored = each_array(lambda array, _: widen(array), self.inputs, case.inputs)
        if any(tensor.storage for tensor in given):
            stored = each_array(lambda array, _: widen(array), self.stored, case.inputs)
        return Call(map_tensors(_wider, case), inputs, stored, widened=True)


def _wider(tensor: Tensor) -> Tensor:
    return structs.replace(tensor, dtype=WIDER[tensor.dtype]) if tensor.dtype in WIDER else tensor


def each_array(
    change: Callable[[Array, Tensor], Any], values: Sequence[Any], operands: Sequence[Operand]
) -> list[Any]:
    """`values` with each array changed, nested as before."""
    return [
        change(value, operand) if type(operand) is Tensor and isinstance(value, np.ndarray)
        else each_array(change, value, operand.items) if type(operand) is OperandList and value is not None
        else value
        for value, operand in zip(values, operands, strict=True)
    ]  # fmt: skip


def arrays_in(values: Sequence[Any]) -> Iterator[Array]:
    return (value for value in leaves(values) if isinstance(value, np.ndarray))


def lacks_values(call: Call) -> bool:
    return any(isinstance(array, Hollow) for array in arrays_in(call.inputs))


def attr_value(attr: Attr) -> Any:
    """A pinned attribute as a Python value: `"inf"` is a float unless the attribute is text."""
    kind = attr.type.replace("list_", "")

    def decoded(value: Any) -> Any:
        if isinstance(value, list) and not (kind == "complex" and value and not isinstance(value[0], list)):
            return [decoded(item) for item in value]
        if isinstance(value, list):
            return complex(*map(float, value))
        return float(value) if kind != "string" and value in NON_FINITE else value

    return decoded(attr.value)


def parameters(case: Case, inputs: Sequence[Any]) -> list[tuple[Operand | Attr, Any]]:
    """Each input and attribute with its value, in call order."""
    return [
        (case.inputs[at], inputs[at]) if side == "inputs" else (case.attrs[at], attr_value(case.attrs[at]))
        for side, at in call_order(case)
        if side != "outputs"
    ]
