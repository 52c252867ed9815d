"""Moving an array from one format to another. Bits are moved, never interpreted."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import ArrayLike

from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.catalog import LAYOUTS, full_rank, tiling
from opconv.layouts.pattern import Shape, Tiling
from opconv.layouts.shapes import (
    c0_for_bits,
    checked_count,
    checked_format,
    checked_shape,
    equivalent_shapes,
    shared_format,
    storage_shape,
)
from opconv.layouts.strided import Array, copy_into
from opconv.model.dtypes import known_dtype

_MOST_AXES = 28  # blocking adds up to four, and NumPy 1 allows 32


class ShapeNeeded(LayoutError):
    """A blocked array cannot be unpacked without its logical shape."""


def transform(
    array: ArrayLike,
    src: str,
    dst: str,
    *,
    shape: Sequence[int] | None = None,
    c0: int | None = None,
    groups: int = 1,
) -> Array:
    """Return `array`, which is in format `src`, as a new C-contiguous array in format `dst`.

    `shape` is the logical shape. A private `src` needs it, because padding hides the true extents.
    Its axes are those of the plain format; between two private formats they are NCHW, NCDHW or
    those of a matrix. A private `src` has the C0 of its last axis. A private `dst` has `c0`, else
    that of `src`, else the default for the dtype. `groups` is that of a convolution's weights.

    Raises `LayoutError`, a `ValueError`, for an impossible pair or a shape that does not fit.
    """
    source = _checked_array(array)
    src, dst = checked_format(src), checked_format(dst)
    shape = None if shape is None else checked_shape(shape)
    c0 = None if c0 is None else checked_count("c0", c0)
    groups = checked_count("groups", groups)

    if src not in LAYOUTS and dst not in LAYOUTS:
        return _permute(source, src, dst, shape)
    if src not in LAYOUTS:
        if shape is not None and shape != source.shape:
            raise LayoutError(
                tr(
                    "expected {src} shape {shape}, but the array has shape {other_shape}",
                    src=src,
                    shape=shape,
                    other_shape=source.shape,
                )
            )
        return _pack(source, src, dst, c0, groups)
    if shape is None:
        raise ShapeNeeded(
            tr(
                "{src} shape {shape} does not tell data from padding; give the logical shape",
                src=src,
                shape=source.shape,
            )
        )
    if dst not in LAYOUTS:
        return _unpack(source, src, dst, shape, c0, groups)
    return _repack(source, src, dst, shape, c0, groups)


def _checked_array(array: ArrayLike) -> Array:
    try:
        checked = np.asarray(array)
    except (TypeError, ValueError, RuntimeError) as error:
        raise LayoutError(tr("cannot read the input as an array: {error}", error=error)) from error
    if checked.dtype.hasobject or not checked.itemsize:
        raise LayoutError(tr("an array of dtype {dtype} has no device layout", dtype=checked.dtype))
    return checked


def _zeros(shape: Shape, like: Array) -> Array:
    """All-zero bits, which for float8_e8m0 are not the number 0."""
    if len(shape) > _MOST_AXES:
        raise LayoutError(
            tr(
                "the result would have {count} axes; the limit is {most_axes}",
                count=len(shape),
                most_axes=_MOST_AXES,
            )
        )
    try:
        return np.zeros(shape, _bits_dtype(like)).view(like.dtype)
    except (MemoryError, ValueError) as error:
        raise LayoutError(
            tr("a {dtype} result of shape {shape} does not fit in memory", dtype=like.dtype, shape=shape)
        ) from error


def _bits_dtype(array: Array) -> np.dtype[Any]:
    """Opaque elements, so that NaN payloads and byte order survive and every dtype copies equally fast."""
    return np.dtype(f"{'u' if array.itemsize in (1, 2, 4, 8) else 'V'}{array.itemsize}")


def _bits(array: Array) -> Array:
    return array.view(_bits_dtype(array))


def _permute(source: Array, src: str, dst: str, shape: Shape | None) -> Array:
    result_shape = storage_shape(source.shape, src, dst)
    if shape is not None and shape not in (source.shape, result_shape):
        # A short logical shape on the way back, as from NHWC (1, 1, 1, 20) to NCHW (20,).
        if len(shape) >= len(result_shape) or storage_shape(shape, dst, src) != source.shape:
            raise LayoutError(
                tr(
                    "expected {src} shape {shape}, but the array has shape {other_shape}",
                    src=src,
                    shape=shape,
                    other_shape=source.shape,
                )
            )
        result_shape = shape
    result = _zeros(result_shape, source)
    if src != dst and "ND" not in (src, dst):
        source = source.reshape(full_rank(source.shape, src)).transpose([src.index(axis) for axis in dst])
    copy_into(_bits(result).reshape(source.shape), _bits(source))
    return result


def _default_c0(array: Array) -> int:
    known = known_dtype(array.dtype.name)
    return c0_for_bits(known.bits if known else 8 * array.itemsize)


def _pack(logical: Array, plain: str, private: str, c0: int | None, groups: int) -> Array:
    c0 = c0 or LAYOUTS[private].fixed_c0 or _default_c0(logical)
    tiles = tiling(logical.shape, plain, private, c0, groups)
    stored = _zeros(tiles.storage_shape, logical)
    for logical_box, stored_box in _boxes(logical, stored, tiles):
        copy_into(stored_box, logical_box)
    return stored


def _unpack(stored: Array, private: str, plain: str, shape: Shape, c0: int | None, groups: int) -> Array:
    c0 = c0 or LAYOUTS[private].fixed_c0
    accepted = equivalent_shapes(shape, plain, private, c0 or _default_c0(stored), groups)
    if c0 is None and stored.ndim in map(len, accepted) and stored.shape[-1]:
        accepted = equivalent_shapes(shape, plain, private, stored.shape[-1], groups)
    expected = accepted[0]
    if stored.shape not in accepted:
        grouping = tr(" in {groups} groups", groups=groups) if groups > 1 else ""
        raise LayoutError(
            tr(
                "expected {private} shape {expected} for {plain} {shape}{grouping}, but the array has "
                "shape {other_shape}",
                private=private,
                expected=expected,
                plain=plain,
                shape=shape,
                grouping=grouping,
                other_shape=stored.shape,
            )
        )
    logical = _zeros(shape, stored)
    tiles = tiling(shape, plain, private, expected[-1], groups)
    for logical_box, stored_box in _boxes(logical, stored, tiles):
        copy_into(logical_box, stored_box)
    return logical


def _repack(source: Array, src: str, dst: str, shape: Shape, c0: int | None, groups: int) -> Array:
    plain = shared_format(src, dst, len(shape))
    if (src, dst, source.ndim) == ("FRACTAL_NZ", "NC1HWC0", 4):
        # TransData's reading: a matrix with one row for each N, as a fully connected layer gives.
        src, groups = "FRACTAL_Z", 1
    source_is_free, result_is_free = (LAYOUTS[name].fixed_c0 is None for name in (src, dst))
    source_c0, result_c0 = (c0, None) if source_is_free and not result_is_free else (None, c0)
    logical = _unpack(source, src, plain, shape, source_c0, groups)
    if source_is_free and result_is_free:
        result_c0 = c0 or source.shape[-1]
    return _pack(logical, plain, dst, result_c0, groups)


def _boxes(logical: Array, stored: Array, tiles: Tiling) -> Iterator[tuple[Array, Array]]:
    """Pairs of equally shaped views that together cover every logical element once."""
    if not logical.size:
        return
    stored_digits = [digit for term in tiles.stored for digit in term]
    logical_digits = [digit for term in tiles.logical for digit in term]
    # These only split axes, which needs no copy, but for H and W of a strided FRACTAL_Z_C04 source.
    logical = _bits(logical).reshape(tiles.extents)
    stored = _bits(stored).reshape([tiles.sizes[digit] for digit in stored_digits])
    strides = dict.fromkeys(logical_digits, 0)
    for digit, stride in zip(stored_digits, stored.strides, strict=True):
        strides[digit] += stride  # two strides together walk a diagonal
    blocked = as_strided(stored, [tiles.sizes[digit] for digit in logical_digits], list(strides.values()))
    for window, runs in tiles.boxes():
        stored_box = blocked[tuple(digit for run in runs for digit in run.digits)]
        logical_box = logical[window.source][tuple(run.indices for run in runs)]
        yield logical_box.reshape(stored_box.shape), stored_box
