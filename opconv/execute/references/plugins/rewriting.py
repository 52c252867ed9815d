"""A call after a plugin has replaced its inputs, so that the backend is given the same ones."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from opconv.execute.data.call import Call
from opconv.execute.data.elements import name_of
from opconv.model.case import Absent, Operand, OperandList, Scalar, Tensor
from opconv.model.data import Constant, Values, jsonable


def rewritten(call: Call, values: Sequence[Any], stored: bool) -> Call:
    """Where a value no longer fits its operand, the case follows the value."""
    pairs = [_fitted(*pair, stored) for pair in zip(call.case.inputs, values, strict=True)]
    call = Call(replace(call.case, inputs=tuple(pair[0] for pair in pairs)), [], [])
    values = [pair[1] for pair in pairs]
    return call.with_stored(values) if stored else call.with_inputs(values)


def _fitted(operand: Operand, value: Any, stored: bool) -> tuple[Any, Any]:
    if value is None:
        return Absent(operand.name), None
    if isinstance(value, list | tuple):
        items = operand.items if isinstance(operand, OperandList) else ()
        padded = (*items, *[Absent()] * len(value))
        pairs = [_fitted(item, one, stored) for item, one in zip(padded, value, strict=False)]
        return OperandList(name=operand.name, items=tuple(pair[0] for pair in pairs)), [
            pair[1] for pair in pairs
        ]
    if not isinstance(value, np.ndarray):
        dtype = operand.dtype if isinstance(operand, Scalar) else None
        return Scalar(operand.name, dtype, Constant(jsonable(value))), value
    if not isinstance(operand, Tensor):
        return Tensor(name=operand.name, dtype=name_of(value.dtype), shape=value.shape), value
    shape = operand.stored_shape if stored else operand.shape
    tensor = replace(operand, dtype=name_of(value.dtype))
    if value.shape != shape and not (stored and value.size == math.prod(shape) == 1):
        format = tensor.stored_format if stored else tensor.format
        tensor, shape = replace(tensor, shape=value.shape, format=format, storage=None), value.shape
    if tensor.const and isinstance(tensor.data, Values | Constant):  # shape rules read a constant's values
        tensor = replace(tensor, data=Values(jsonable(value.tolist())))
    return tensor, value.reshape(shape)
