"""Arrays in the forms that plugins take and return, which for narrow dtypes differ from ours."""

import importlib
import math
from collections.abc import Iterator, Sequence
from itertools import accumulate, islice, zip_longest
from operator import mul
from typing import Any

import numpy as np

from opconv.execute.data.elements import cast, element_type, name_of
from opconv.execute.errors import Broken
from opconv.language import tr
from opconv.layouts.elements import byte_count, from_device_bytes
from opconv.layouts.strided import Array
from opconv.model.case import Case, Member, Operand, OperandList, Tensor
from opconv.model.dtypes import DTYPES
from opconv.model.walk import leaves, members

# Goldens tell these by the names that en_dtypes gives them; the bits are those of ml_dtypes.
_FROM_EN_DTYPES = ("float8_e8m0", "float4_e2m1")


def for_ttk(array: Array) -> Array:
    """A copy of the array, as TTK would hold it."""
    name = name_of(array.dtype)
    if name == "uint1":
        return np.packbits(array.ravel().view(np.uint8))
    if name == "complex32":
        return array.ravel().view(np.float16).reshape(*array.shape, 2).copy()
    if name in _FROM_EN_DTYPES:
        array = array.view(getattr(importlib.import_module("en_dtypes"), name))
    return array.copy()


def as_array(value: Any) -> Array | None:
    """A tensor of any framework, or a number, in one of our dtypes."""
    if value is None:
        return None
    if any(base.__module__ == "torch" for base in type(value).__mro__):
        from opconv.execute.data.torch_values import to_numpy

        return to_numpy(value)
    array = np.asarray(value)
    name = name_of(array.dtype)
    if array.dtype.char in "gG":
        return array.astype(np.complex128 if array.dtype.kind == "c" else np.float64)
    if array.dtype == object and array.size and np.asarray(array.tolist()).dtype != object:
        return as_array(array.tolist())
    if name not in DTYPES:
        raise Broken(
            tr(
                "the plugin gave {name} ({dtype}) in the place of a numeric array",
                name=type(value).__name__,
                dtype=array.dtype,
            )
        )
    return array.view(element_type(name)[1]) if array.dtype.isbuiltin == 2 else array


def decoded(value: Any, declared: Member | None) -> Array | None:
    """The value as an array, with raw bits and packed bytes read as the declared dtype."""
    array = as_array(value)
    if array is None or not isinstance(declared, Tensor) or declared.dtype not in DTYPES:
        return array
    dtype, shape = DTYPES[declared.dtype], declared.stored_shape
    count, is_bytes = math.prod(shape), array.dtype.kind in "iu" and array.itemsize == 1
    if (
        dtype.kind == "complex"
        and array.dtype.kind != "c"
        and array.shape[-1:] == (2,)
        and array.size == 2 * count
    ):
        pairs = np.ascontiguousarray(cast(array, "float64")).view(np.complex128)[..., 0]
        array = cast(pairs, dtype.name) if array.dtype == np.float16 else pairs
    elif is_bytes and dtype.bits < 8 and array.size == byte_count(dtype.name, shape):
        array = from_device_bytes(array.tobytes(), dtype.name, shape, bit_order="big")
    elif is_bytes and dtype.kind == "float" and dtype.bits <= 8:
        array = array.view(element_type(dtype.name)[1])
    elif is_bytes and dtype.kind == "bool":
        array = array != 0
    return array


def as_outputs(result: Any, case: Case) -> list[Array | None]:
    """What a golden returned, paired with the declared outputs by position. A surplus is dropped."""
    values = list(leaves(result))
    if case.outputs is None:
        return [as_array(value) for value in values]
    declared = list(members(case.outputs))
    pairs = zip_longest(values[: len(declared)], declared)
    return [_unfolded(decoded(value, output), output) for value, output in pairs]


def nested(values: Iterator[Any], operands: Sequence[Operand]) -> list[Any]:
    return [
        list(islice(values, len(operand.items))) if isinstance(operand, OperandList) else next(values)
        for operand in operands
    ]


def _unfolded(array: Array | None, declared: Member) -> Array | None:
    """The array in the declared shape, if it only merges neighbouring axes or differs by axes of 1.

    Both tools compare flat arrays, so a golden that is right may be that careless about shapes.
    """
    if array is None or not isinstance(declared, Tensor) or declared.shape_from_data:
        return array
    shape = declared.stored_shape
    fits = array.size == math.prod(shape) and {*accumulate(array.shape, mul)} <= {1, *accumulate(shape, mul)}
    return array.reshape(shape) if fits else array
