"""Turning numbers into elements of a dtype, and moving arrays between narrow and wide dtypes."""

import math
from functools import cache
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.elements import numpy_dtype
from opconv.layouts.strided import Array
from opconv.model.dtypes import DTYPES, WIDER, DType, dtype_name


@cache
def element_type(name: str | None) -> tuple[DType, np.dtype[Any]]:
    if name is None:
        raise Skip(tr("a tensor has no dtype, and no definition settles it"))
    known = dtype_name(name)
    if known not in DTYPES:
        raise Skip(
            tr("{known} has no array form", known=known) if known else tr("unknown dtype {name!r}", name=name)
        )
    try:
        return DTYPES[known], numpy_dtype(known)
    except LayoutError as error:  # its package is not installed
        raise Skip(str(error)) from error


@cache
def name_of(dtype: np.dtype[Any]) -> str:
    """The model's name for a NumPy dtype."""
    return dtype_name(dtype.name) or dtype.name


def whole(value: Any, dtype: DType) -> int:
    """The nearest value toward zero that an integer type holds. NaN gives 0."""
    real = float(value) if isinstance(value, str) else value
    return 0 if real != real else int(min(max(real, dtype.low), dtype.high))


def elements(values: list[Any], name: str) -> Array:
    """Numbers in the model's form as a flat array. 64-bit integers stay exact."""
    dtype, array_type = element_type(name)
    if dtype.kind == "int":
        return np.array([whole(value, dtype) for value in values], dtype.widest).astype(array_type)
    return cast(np.array([real(value) for value in values], np.float64), name)


def real(value: Any) -> float:
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def cast(array: Array, name: str) -> Array:
    """`array` in another dtype. Floats overflow as the dtype does, and integers wrap."""
    dtype, array_type = element_type(name)
    if array.dtype == array_type:
        return array
    if array.dtype.kind == "c" and dtype.kind in ("int", "float"):
        array = array.real
    if array.dtype.isbuiltin == 2 and array_type.isbuiltin == 2:  # no direct cast between extension types
        array = array.astype(np.complex64 if name_of(array.dtype) == "complex32" else np.float32)
    with np.errstate(all="ignore"):
        return array.astype(array_type)


class Hollow(np.ndarray[Any, Any]):
    """An array that has a shape and a dtype but no values. To torch it is a tensor on the meta device."""


def hollow(shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    return np.broadcast_to(np.zeros((), dtype), shape).view(Hollow)


def widen(array: Array) -> Array:
    wider = WIDER.get(name_of(array.dtype))
    if wider and isinstance(array, Hollow):
        return hollow(array.shape, element_type(wider)[1])
    return cast(array, wider) if wider else array
