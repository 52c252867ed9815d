"""`.npy` files, including those that `numpy.save` writes for extension dtypes but cannot load."""

import ast
import math
from typing import Any, BinaryIO

import numpy as np

from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.elements import checked_dtype, numpy_dtype
from opconv.layouts.shapes import checked_shape
from opconv.layouts.strided import Array

MAGIC = b"\x93NUMPY"

_LONGEST_HEADER = 10_000  # NumPy's own limit
_UNLOADABLE = {"<f1": "float8_e5m2", "|f1": "float8_e5m2", "<c4": "complex32"}


def parse_npy(data: bytes) -> Array:
    """The array in a file's bytes, in native byte order. Nothing is unpickled."""
    if not data.startswith(MAGIC):
        raise LayoutError(tr("not a .npy file"))
    header_start = 10 if data[6:7] == b"\x01" else 12
    header_length = int.from_bytes(data[8:header_start], "little")
    body_start = header_start + header_length
    if header_length > _LONGEST_HEADER or body_start > len(data):
        raise LayoutError(tr("the .npy header is cut short or damaged"))
    try:
        header = ast.literal_eval(data[header_start:body_start].decode("latin-1"))
        description, order = header["descr"], "F" if header["fortran_order"] else "C"
        shape = checked_shape(header["shape"])
    except (ValueError, SyntaxError, TypeError, KeyError, RecursionError) as error:
        raise LayoutError(tr("the .npy header is damaged")) from error
    dtype = _element_type(description)
    expected, found = math.prod(shape) * dtype.itemsize, len(data) - body_start
    if found != expected:
        raise LayoutError(
            tr(
                "expected {expected} bytes of data for {dtype} shape {shape}, but found {found}",
                expected=expected,
                dtype=dtype,
                shape=shape,
                found=found,
            )
        )
    flat = np.frombuffer(memoryview(data)[body_start:], np.uint8).view(dtype)
    try:
        array = flat.reshape(shape[::-1]).T if order == "F" else flat.reshape(shape)
    except ValueError as error:
        raise LayoutError(tr("NumPy cannot hold shape {shape}: {error}", shape=shape, error=error)) from error
    return array if dtype.isnative else array.byteswap().view(dtype.newbyteorder("="))


def _element_type(description: object) -> np.dtype[Any]:
    if isinstance(description, str):
        if description in _UNLOADABLE:
            return numpy_dtype(_UNLOADABLE[description])
        try:
            dtype = np.dtype(description)
        except (TypeError, ValueError, SyntaxError):
            pass
        else:
            if dtype.kind in "biufcV" and dtype.itemsize and not (dtype.fields or dtype.shape):
                return dtype
    raise LayoutError(
        tr(
            "holds elements of type {description!r}, not numbers (pickled objects are never loaded)",
            description=description,
        )
    )


def write_npy(stream: BinaryIO, array: Array) -> None:
    """Write a C-contiguous array so that `numpy.load` reads it: an extension dtype becomes void."""
    description = f"|V{array.itemsize}" if array.dtype.isbuiltin == 2 else array.dtype.str
    header = {"descr": description, "fortran_order": False, "shape": array.shape}
    np.lib.format.write_array_header_1_0(stream, header)
    stream.write(array.ravel().view(np.uint8).data)


def reinterpret(array: Array, dtype: str) -> Array:
    """View as `dtype` an array that holds its bit patterns, one element in each, as void or integers."""
    known, wanted = checked_dtype(dtype), numpy_dtype(dtype)
    if array.dtype == wanted:
        return array
    if array.itemsize != wanted.itemsize or array.dtype.kind not in (
        "Vuib" if wanted.isbuiltin == 2 else "Vu"
    ):
        raise LayoutError(
            tr(
                "holds {dtype}, not {known}; a layout change never casts values",
                dtype=array.dtype,
                known=known.name,
            )
        )
    if known.bits < 8 and array.size and array.dtype.kind != "V":
        signed = known.name == "int4" and array.dtype.kind == "i"
        low, high = (known.low, known.high) if signed else (0, 2**known.bits - 1)
        if array.min() < low or array.max() > high:
            raise LayoutError(
                tr(
                    "holds values outside {low} to {high}, so not one {known} in each byte; packed data "
                    "belongs in a raw file",
                    low=low,
                    high=high,
                    known=known.name,
                )
            )
    return array.view(wanted)
