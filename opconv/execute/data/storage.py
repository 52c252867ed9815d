"""Moving a case's tensor between its logical form and the one in which a device stores it."""

import math

import numpy as np
from msgspec.structs import replace
from numpy.lib.stride_tricks import as_strided

from opconv.execute.errors import Contradiction
from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.shapes import storage_mismatch, storage_shape
from opconv.layouts.strided import Array
from opconv.layouts.transforms import transform
from opconv.model.case import Tensor
from opconv.model.formats import PLAIN_FORMATS, PRIVATE_FORMATS, permuted


def is_view(tensor: Tensor) -> bool:
    """Whether the tensor is a window on a buffer, not a rearrangement of its own elements."""
    storage = tensor.storage
    return storage is not None and storage.format is None and tensor.stored_shape != () and (
        storage.strides is not None or storage.offset > 0 or tensor.stored_shape != tensor.shape
    )  # fmt: skip


def convertible(tensor: Tensor, groups: int) -> Tensor:
    """The tensor, or its stored form alone if no verified index map leads there."""
    if tensor.storage is None:
        return tensor
    if is_view(tensor):
        last = tensor.storage.offset + sum(
            (size - 1) * stride for size, stride in zip(tensor.shape, _strides(tensor), strict=True)
        )
        if 0 not in tensor.shape and last >= math.prod(tensor.stored_shape):
            raise Contradiction(
                tr(
                    "a view reaches element {last} of a buffer of shape {stored_shape}",
                    last=last,
                    stored_shape=list(tensor.stored_shape),
                )
            )
        return tensor
    stored, format = tensor.stored_shape, tensor.stored_format
    if format in PLAIN_FORMATS and not _permutes(tensor) and math.prod(stored) == math.prod(tensor.shape):
        return tensor
    if expected := storage_mismatch(tensor.shape, tensor.format, stored, format, groups):
        raise Contradiction(
            tr(
                "{format} {shape} is stored in {other_format} as {expected}, but the case says {stored}",
                format=tensor.format,
                shape=list(tensor.shape),
                other_format=format,
                expected=list(expected),
                stored=list(stored),
            )
        )
    try:
        made = storage_shape(tensor.shape, tensor.format, format, c0=_c0(tensor), groups=groups)
        if math.prod(made) == math.prod(stored) and made[-1:] == stored[-1:]:
            return tensor
    except LayoutError:
        pass
    return replace(tensor, shape=stored, format=format, storage=None)


def pack(array: Array, tensor: Tensor, groups: int) -> Array:
    """The stored form of a logical array. What the array does not fill is zero."""
    if tensor.storage is None:
        return array
    if is_view(tensor):
        buffer = np.zeros(tensor.stored_shape, array.dtype)
        _view(buffer, tensor)[...] = array
        return buffer
    if tensor.stored_format in PRIVATE_FORMATS or _permutes(tensor):
        array = transform(array, tensor.format, tensor.stored_format, c0=_c0(tensor), groups=groups)
    return array.reshape(tensor.stored_shape)


def unpack(array: Array, tensor: Tensor, groups: int) -> Array:
    if tensor.storage is None:
        return array
    if is_view(tensor):
        return _view(np.ascontiguousarray(array), tensor).copy()
    format = tensor.stored_format
    if format in PRIVATE_FORMATS or _permutes(tensor):
        exact = storage_shape(tensor.shape, tensor.format, format, c0=_c0(tensor), groups=groups)
        array = transform(array.reshape(exact), format, tensor.format, shape=tensor.shape, groups=groups)
    return array.reshape(tensor.shape)


def _permutes(tensor: Tensor) -> bool:
    format = tensor.stored_format
    return format != tensor.format and permuted(tensor.shape, tensor.format, format) is not None


def _c0(tensor: Tensor) -> int | None:
    blocked = tensor.stored_format in PRIVATE_FORMATS and tensor.stored_shape
    return (tensor.stored_shape[-1] or None) if blocked else None


def _strides(tensor: Tensor) -> tuple[int, ...]:
    stated = tensor.storage and tensor.storage.strides
    if stated and len(stated) != len(tensor.shape):
        raise Contradiction(
            tr(
                "the strides {stated} do not fit the shape {shape}",
                stated=list(stated),
                shape=list(tensor.shape),
            )
        )
    return stated or tuple(math.prod(tensor.shape[axis + 1 :]) for axis in range(len(tensor.shape)))


def _view(buffer: Array, tensor: Tensor) -> Array:
    # Through plain unsigned integers, since NumPy cannot stride every extension dtype.
    codes = buffer.reshape(-1)[tensor.storage.offset if tensor.storage else 0 :]
    codes = codes.view(f"u{buffer.itemsize}") if buffer.dtype.isbuiltin == 2 else codes
    strides = [stride * buffer.itemsize for stride in _strides(tensor)]
    return as_strided(codes, tensor.shape, strides).view(buffer.dtype)
