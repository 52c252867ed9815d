"""Each Ascend dtype as a NumPy dtype, and as the bytes that a device holds.

An array spends at least one byte on an element. Device bytes are little-endian and packed: two
4-bit elements to a byte, the first in the low half, or eight of uint1.
"""

import importlib
import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.shapes import checked_shape
from opconv.layouts.strided import Array
from opconv.model.dtypes import DTYPES, DType, dtype_name, known_dtype

BitOrder = Literal["little", "big"]

# Where both packages have a type they decode it alike, and only ml_dtypes is always installed.
_EXTENSION_TYPES = {
    "bfloat16": ("ml_dtypes", "bfloat16"),
    "complex32": ("ml_dtypes", "complex32"),
    "float8_e5m2": ("ml_dtypes", "float8_e5m2"),
    "float8_e4m3fn": ("ml_dtypes", "float8_e4m3fn"),
    "float8_e8m0": ("ml_dtypes", "float8_e8m0fnu"),
    "float4_e2m1": ("ml_dtypes", "float4_e2m1fn"),
    "int4": ("ml_dtypes", "int4"),
    "uint1": ("ml_dtypes", "uint1"),
    "hifloat8": ("en_dtypes", "hifloat8"),
    "float4_e1m2": ("en_dtypes", "float4_e1m2"),
}


def checked_dtype(spelling: str) -> DType:
    name = dtype_name(spelling)
    if name is not None and name in DTYPES:
        return DTYPES[name]
    problem = (
        tr("unknown dtype {spelling!r}", spelling=spelling)
        if name is None
        else tr("{name} has no array form", name=name)
    )
    raise LayoutError(tr("{problem}; choose from {dtypes}", problem=problem, dtypes=", ".join(DTYPES)))


def numpy_dtype(spelling: str) -> np.dtype[Any]:
    name = checked_dtype(spelling).name
    if name not in _EXTENSION_TYPES:
        return np.dtype(name)
    package, attribute = _EXTENSION_TYPES[name]
    try:
        scalar_type: type[np.generic] = getattr(importlib.import_module(package), attribute)
    except ImportError as error:
        raise LayoutError(
            tr("{name} needs the package {package}: pip install {package}", name=name, package=package)
        ) from error
    except AttributeError as error:
        raise LayoutError(
            tr("{name} needs a newer {package}: pip install --upgrade {package}", name=name, package=package)
        ) from error
    return np.dtype(scalar_type)


def byte_count(dtype: str, shape: Sequence[int]) -> int:
    """The size on a device; a last byte that is partly used counts."""
    return -(-math.prod(shape) * checked_dtype(dtype).bits // 8)


def to_device_bytes(array: Array, *, bit_order: BitOrder = "little") -> memoryview:
    """The packed bytes of `array` in row-major order. They may share its memory.

    `bit_order` matters to uint1 alone: "little" puts element 0 in the least significant bit.
    """
    known = known_dtype(array.dtype.name)
    if array.dtype.byteorder == ">":
        array = array.byteswap()
    codes = array.ravel().view(np.uint8)
    if known and known.bits == 1:
        return np.packbits(codes & 1, bitorder=bit_order).data
    if known and known.bits == 4:
        packed = codes[::2] & 0x0F
        packed[: codes.size // 2] |= codes[1::2] << 4
        return packed.data
    return codes.data


def from_device_bytes(
    data: bytes | memoryview, dtype: str, shape: Sequence[int], *, bit_order: BitOrder = "little"
) -> Array:
    """The inverse of `to_device_bytes`. The array may share the memory of `data`."""
    known, shape = checked_dtype(dtype), checked_shape(shape)
    codes = np.frombuffer(data, np.uint8)
    if codes.size != (expected := byte_count(dtype, shape)):
        raise LayoutError(
            tr(
                "expected {expected} bytes for {known} shape {shape}, but found {size}",
                expected=expected,
                known=known.name,
                shape=shape,
                size=codes.size,
            )
        )
    count = math.prod(shape)
    if known.bits == 1:
        codes = np.unpackbits(codes, count=count, bitorder=bit_order)
    elif known.bits == 4:
        packed, codes = codes, np.empty(count, np.uint8)
        np.bitwise_and(packed, 0x0F, out=codes[::2])
        np.right_shift(packed[: count // 2], 4, out=codes[1::2])
    elements = codes.view(numpy_dtype(dtype))
    try:
        return elements.reshape(shape)
    except ValueError as error:  # too many axes, or an empty tensor with an enormous extent
        raise LayoutError(tr("NumPy cannot hold shape {shape}: {error}", shape=shape, error=error)) from error
