"""Copying between two views of the same shape whose strides differ, at close to memory speed.

NumPy walks the target in memory order, whatever that does to the source, and pays for each short
inner loop. So short rows become single elements, and the work is cut into blocks that fit the cache.
"""

import itertools
import math
import os
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

_SMALL_BYTES = 64 << 10  # planning would take longer than copying
_BLOCK_BYTES = 1 << 20  # stays in cache, yet outlasts a handover of the interpreter lock
_CACHE_LINE, _CACHE_SETS, _CACHE_WAYS = 64, 64, 8  # the L1 data cache of most processors
_WIDEST_ELEMENT = 1024  # a longer row is worth an inner loop of its own
_SHORTEST_LOOP = 5
_BYTES_PER_THREAD = 2 << 20
_MOST_THREADS = 4  # more would only wait for memory and for the interpreter lock


def copy_into(target: Array, source: Array) -> None:
    """`target[...] = source`, for arrays of one shape and dtype that do not overlap."""
    if target.nbytes <= _SMALL_BYTES:
        target[...] = source
        return
    target, source = _widen_rows(*_merge_axes(target, source))
    threads = max(1, min(_usable_cores(), _MOST_THREADS, target.nbytes // _BYTES_PER_THREAD))
    # Each thread may stage a block, and those together must stay a small part of the tensor.
    block_bytes = min(_BLOCK_BYTES, max(_SMALL_BYTES, target.nbytes // (8 * threads)))
    steps = _block_shape(target, source, block_bytes)
    cuts = [
        [slice(i, i + step) for i in range(0, n, step)] for n, step in zip(target.shape, steps, strict=True)
    ]
    blocks = list(itertools.product(*cuts))

    def copy_blocks(share: Sequence[tuple[slice, ...]]) -> None:
        staging = _staging_buffer(source, steps) if _evicts_itself(source, steps) else None
        for block in share:
            piece = source[block]
            if staging is not None:
                staged = staging[tuple(map(slice, piece.shape))]
                staged[...] = piece
                piece = staged
            target[block] = piece

    if threads == 1:
        copy_blocks(blocks)
        return
    # Neighbouring blocks stay with one thread, so that two do not wait on the same page fault.
    each = -(-len(blocks) // threads)
    try:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(copy_blocks, [blocks[i : i + each] for i in range(0, len(blocks), each)]))
    except RuntimeError:  # the system allows no more threads
        copy_blocks(blocks)


def _usable_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _merge_axes(target: Array, source: Array) -> tuple[Array, Array]:
    """Order the axes as the target has them in memory, and join neighbours that both arrays allow."""
    target, source = target.squeeze(), source.squeeze()
    order = sorted(range(target.ndim), key=lambda axis: -target.strides[axis])
    target, source = target.transpose(order), source.transpose(order)
    shape = [1]
    for axis, extent in enumerate(target.shape):
        if axis and any(
            array.strides[axis - 1] != array.strides[axis] * extent for array in (target, source)
        ):
            shape.append(1)
        shape[-1] *= extent
    return target.reshape(shape), source.reshape(shape)


def _widen_rows(target: Array, source: Array) -> tuple[Array, Array]:
    """Treat a short row that is contiguous on both sides, such as C0 elements, as one element."""
    row_bytes = target.shape[-1] * target.itemsize
    contiguous = target.strides[-1] == source.strides[-1] == target.itemsize
    if not contiguous or row_bytes > _WIDEST_ELEMENT or target.ndim == 1:
        return target, source
    row = np.dtype((np.void, row_bytes))
    return target.view(row)[..., 0], source.view(row)[..., 0]


def _block_shape(target: Array, source: Array, block_bytes: int) -> list[int]:
    """Grow a block along the closest-packed axes of each array in turn, to use whole cache lines of both."""
    steps = [1] * target.ndim
    while math.prod(steps) * target.itemsize * 3 // 2 < block_bytes:
        unfinished = [axis for axis, extent in enumerate(target.shape) if steps[axis] < extent]
        if not unfinished:
            break
        _, axis = min(
            (abs(array.strides[axis]) * steps[axis], axis)
            for array in (target, source)
            for axis in unfinished
        )
        steps[axis] = min(steps[axis] * 2, target.shape[axis])
    if target.shape[-1] < _SHORTEST_LOOP:  # three colour channels, say: loop along the next axis instead
        steps[-1] = 1
    return steps


def _evicts_itself(source: Array, steps: list[int]) -> bool:
    """Whether an inner loop reads more lines of one cache set than it holds, as with 64 x 64 images."""
    if math.prod(steps[:-1]) * source.itemsize < _CACHE_LINE:  # too little is read again to matter
        return False
    lines = {index * source.strides[-1] // _CACHE_LINE for index in range(min(steps[-1], _CACHE_SETS))}
    return max(Counter(line % _CACHE_SETS for line in lines).values()) >= _CACHE_WAYS


def _staging_buffer(source: Array, steps: list[int]) -> Array:
    """Room for one block, ordered like the source, but an odd number of lines apart along the last axis."""
    *outer, last = range(source.ndim)
    order = [last, *sorted(outer, key=lambda axis: -abs(source.strides[axis]))]
    slab_bytes = math.prod(steps[:-1]) * source.itemsize
    slabs = np.empty((steps[-1], (-(-slab_bytes // _CACHE_LINE) | 1) * _CACHE_LINE), np.uint8)
    staging = slabs[:, :slab_bytes].view(source.dtype).reshape([steps[axis] for axis in order])
    return staging.transpose(np.argsort(order))
