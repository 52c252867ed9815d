"""Gathering and scattering by index."""

from functools import partial
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import F, is_float, torch, within
from opconv.execute.references.builtin.record import ANY_KIND, Operator, moving
from opconv.language import tr

summing = partial(Operator, kinds=ANY_KIND)


def _places(indices: Any, size: int, negative: bool = False) -> Any:
    return within(indices, -size if negative else 0, size) % max(size, 1)


def _gather(x: Any, indices: Any, axis: int, *, negative_index_support: bool = False) -> Any:
    return x.take(_places(indices, x.shape[axis], negative_index_support), axis)


def _torch_gather(x: Any, indices: Any, axis: int, negative: bool = False) -> Any:
    y, axis = x.index_select(axis, _places(indices.long(), x.shape[axis], negative).flatten()), axis % x.ndim
    return y.reshape([*x.shape[:axis], *indices.shape, *x.shape[axis + 1 :]])


def _coordinates(x: Any, indices: Any, negative: bool = False) -> tuple[Any, ...]:
    """The last axis of `indices` holds a place on each leading axis of `x`."""
    if indices.shape[-1:] == (0,):
        raise Skip(tr("the built-in operator does not handle indices without coordinates"))
    return tuple(_places(indices[..., axis], x.shape[axis], negative) for axis in range(indices.shape[-1]))


def _gather_elements(x: Any, index: Any, *, dim: int = 0) -> Any:
    places = list(np.indices(index.shape, sparse=True))
    places[dim] = _places(index, x.shape[dim], True)
    return x[tuple(places)]


def _scattered(x: Any, places: Any, updates: Any) -> Any:
    y = x.astype(np.result_type(x, np.float64) if is_float(x) else x.dtype)
    np.add.at(y, places, updates)
    return y


def _torch_added(x: Any, places: tuple[Any, ...], updates: Any) -> Any:
    return x.index_put([one.long() for one in places], updates.to(x.dtype), accumulate=True)


def _row_updates(name: str, sign: int, wraps: bool) -> Operator:
    def rows(x: Any, indices: Any) -> Any:
        return indices % len(x) if wraps and len(x) else _places(indices, len(x))

    return summing(
        name,
        lambda x, indices, updates: _scattered(x, rows(x, indices), updates if sign > 0 else -updates),
        lambda x, indices, updates: _torch_added(x, (rows(x, indices),), updates if sign > 0 else -updates),
    )


def _segment_sum(x: Any, segment_ids: Any, num_segments: int) -> Any:
    zeros = np.zeros((num_segments, *x.shape[segment_ids.ndim :]), x.dtype)
    return _scattered(zeros, _places(segment_ids, num_segments), x)


def _torch_segment_sum(x: Any, ids: Any, count: int) -> Any:
    return _torch_added(x.new_zeros(count, *x.shape[ids.ndim :]), (_places(ids, count),), x)


def _bincount(array: Any, size: int, weights: Any) -> Any:
    counted = within(array, 0, 2**31 - 1) < size
    sums = np.bincount(array[counted], weights[counted] if weights.size else None, size)
    return sums.astype(np.float64) if is_float(weights) else sums


def _torch_bincount(array: Any, size: int, weights: Any) -> Any:
    places = within(array, 0, 2**31 - 1).clamp(max=size).flatten()
    return torch.bincount(places, weights.flatten() if weights.numel() else None, size)[:size]


def _runs(x: Any, *, return_idx: bool = False, return_counts: bool = False) -> Any:
    flat = x.ravel()
    starts = np.concatenate([np.ones(min(flat.size, 1), bool), flat[1:] != flat[:-1]])
    idx, counts = starts.cumsum().reshape(x.shape) - 1, np.diff(np.flatnonzero(starts), append=flat.size)
    return flat[starts], idx if return_idx else None, counts if return_counts else None


OPERATORS: list[Operator] = [
    moving(
        "gather_v2", _gather, _torch_gather, numbers="axis", ignores="axis_dict", only={"batch_dims": [0]}
    ),
    moving(
        "aclnnIndexSelect",
        lambda x, dim, index: _gather(x, index.ravel(), dim),
        lambda x, dim, index: _torch_gather(x, index.flatten(), dim),
        numbers="dim",
    ),
    moving(
        "gather_nd",
        lambda x, indices, *, negative_index_support=False: x[
            _coordinates(x, indices, negative_index_support)
        ],
        lambda x, indices, negative: x[_coordinates(x, indices.long(), negative)],
    ),
    moving(
        "gather_elements",
        _gather_elements,
        lambda x, index, dim: x.gather(dim, _places(index.long(), x.shape[dim], True)),
    ),
    moving(
        "embedding",
        lambda weight, indices: _gather(weight, indices, 0),
        lambda weight, indices: F.embedding(_places(indices, len(weight)), weight),
    ),
    moving(
        "masked_select_v3",
        lambda x, mask: np.extract(*np.broadcast_arrays(mask, x)),
        lambda x, mask: x.masked_select(mask.bool()),
    ),
    _row_updates("scatter_add", 1, wraps=False),
    _row_updates("scatter_sub", -1, wraps=False),
    _row_updates("inplace_add", 1, wraps=True),
    _row_updates("inplace_sub", -1, wraps=True),
    summing(
        "scatter_nd_add",
        lambda var, indices, updates: _scattered(var, _coordinates(var, indices), updates),
        lambda var, indices, updates: _torch_added(var, _coordinates(var, indices), updates),
    ),
    summing(
        "scatter_nd",
        lambda indices, x, shape: _scattered(
            zeros := np.zeros(shape, x.dtype), _coordinates(zeros, indices), x
        ),
        lambda indices, x, shape: _torch_added(zeros := x.new_zeros(shape), _coordinates(zeros, indices), x),
        lists="shape",
    ),
    summing(
        "unsorted_segment_sum",
        _segment_sum,
        _torch_segment_sum,
        numbers="num_segments",
        ignores="check_ids",
        only={"is_preprocessed": [False]},
    ),
    Operator(
        "unique_consecutive",
        _runs,
        lambda x, *_: x.unique_consecutive(return_inverse=True, return_counts=True),
        widens=False,
        ignores="out_idx",
        only={"axis": [1000]},  # which stands for none
    ),
    Operator("bincount", _bincount, _torch_bincount, numbers="size"),
]
