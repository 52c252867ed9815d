"""Pooling."""

from functools import reduce
from typing import Any

import numpy as np

from opconv.execute.references.builtin.common import F, torch
from opconv.execute.references.builtin.record import Operator, floats
from opconv.execute.references.builtin.windows import SlidingWindow, channels_first, order, window_of

_PADDING = ["SAME", "VALID"]


def _max(x: Any, window: SlidingWindow) -> Any:
    return reduce(np.maximum, (met for _, met in window.taps(x.astype(np.float64), -np.inf)))


def _torch_max(x: Any, window: SlidingWindow) -> Any:
    pool = F.max_pool2d if x.ndim == 4 else F.max_pool3d
    return pool(window.pad_tensor(x, -torch.inf), window.kernel, window.strides, 0, window.dilations)


def _average(x: Any, window: SlidingWindow) -> Any:
    sums, counts = (
        sum(met for _, met in window.taps(one, 0)) for one in (x.astype(np.float64), np.ones(x.shape))
    )
    return sums / counts


def _torch_average(x: Any, window: SlidingWindow) -> Any:
    sums, counts = (
        F.avg_pool2d(window.pad_tensor(one, 0), window.kernel, window.strides)
        for one in (x, torch.ones_like(x))
    )
    return sums / counts


def _pooled(pool: Any, x: Any, ksize: Any, strides: Any, mode: str, pads: Any, format: str) -> Any:
    first = channels_first(len(format))
    window = window_of(x.shape, format, ksize, strides, [1], pads, mode)
    move = np.transpose if isinstance(x, np.ndarray) else torch.permute
    return move(pool(move(x, order(format, first)), window), order(first, format))


def _pool(name: str, default_format: str, numpy: Any, counterpart: Any) -> Operator:
    return floats(
        name,
        lambda x, ksize, strides, *, padding, data_format=default_format: _pooled(
            numpy, x, ksize, strides, padding, [0], data_format
        ),
        lambda x, ksize, strides, padding, format: _pooled(
            counterpart, x, ksize, strides, padding, [0], format
        ),
        lists="ksize strides",
        only={"padding": _PADDING},
        kinds="int float" if name == "max_pool_v2" else "float",
    )


def _adaptive_average(x: Any, sizes: list[int], first_axis: int) -> Any:
    for axis, count in enumerate(sizes, first_axis):
        size = x.shape[axis]
        spans = [range(at * size // count, -(-(at + 1) * size // count)) for at in range(count)]
        x = np.stack([x.take(span, axis).mean(axis, np.float64) for span in spans], axis)
    return x


OPERATORS: list[Operator] = [
    _pool("max_pool", "NHWC", _max, _torch_max),
    _pool("max_pool_v2", "NCHW", _max, _torch_max),
    _pool("avg_pool", "NHWC", _average, _torch_average),
    Operator(
        "max_pool_v3",
        lambda x, *, ksize, strides, padding_mode="CALCULATED", pads=(0,), data_format="NCHW": _pooled(
            _max, x, ksize, strides, padding_mode, pads, data_format
        ),
        lambda x, *options: _pooled(_torch_max, x, *options),
        kinds="float",
        widens=False,
        lists="ksize strides pads",
        only={"padding_mode": [*_PADDING, "CALCULATED"], "global_pooling": [False], "ceil_mode": [False]},
    ),
    floats(
        "adaptive_avg_pool2d",
        lambda x, *, output_size: _adaptive_average(x, output_size * (2 // len(output_size)), -2),
        lambda x, size: F.adaptive_avg_pool2d(x, size * (2 // len(size))),
        lists="output_size",
    ),
]
