"""What several tables need. No helper computes a result for both sides."""

import importlib
from collections.abc import Callable, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from opconv.execute.errors import Contradiction, Skip
from opconv.language import tr


class _Lazy:
    """A part of torch, which is imported when first used, so that the references run without torch."""

    def __init__(self, prefix: str) -> None:
        self._prefix = prefix

    def __getattr__(self, name: str) -> Any:
        setattr(self, name, found := attrgetter(self._prefix + name)(importlib.import_module("torch")))
        return found


torch: Any = _Lazy("")
F: Any = _Lazy("nn.functional.")
aten: Any = _Lazy("ops.aten.")


def axes_of(x: Any, axes: Sequence[int] | None) -> tuple[int, ...]:
    """Each axis once, counted from the front; all of them if none is listed."""
    rank = max(x.ndim, 1)
    if any(not -rank <= axis < rank for axis in axes or ()):
        raise Contradiction(
            tr("the axes {axes} do not fit the shape {shape}", axes=axes, shape=list(x.shape))
        )
    return tuple(sorted({axis % rank for axis in axes} if axes and x.ndim else range(x.ndim)))


def others(x: Any, *axes: int) -> tuple[int, ...]:
    return tuple(axis for axis in range(x.ndim) if axis not in axes)


def is_float(x: Any) -> bool:
    """Whether an array or a tensor holds real or complex floats."""
    return "float" in str(x.dtype) or "complex" in str(x.dtype)


def total(x: Any, axes: Any = None, keep: bool = False) -> Any:
    """A sum in 64 bits: NumPy adds along an outer axis one element at a time, which loses digits."""
    return x.sum(axes, {"f": np.float64, "c": np.complex128}.get(x.dtype.kind, np.int64), keepdims=keep)


def mean(x: Any, axes: Any = None, keep: bool = False) -> Any:
    sums = total(x, axes, keep)
    return sums / (x.size / max(np.size(sums), 1))


def each(function: Callable[[float], float], x: Any) -> Any:
    """A function of `math` that NumPy lacks, element by element."""
    return np.fromiter(map(function, x.flat), np.float64, x.size).reshape(x.shape)


def like(value: Any, x: Any) -> Any:
    """An attribute in an array's dtype, wrapping as a C cast does."""
    return np.asarray(value).astype(x.dtype)


def within(indices: Any, low: int, high: int) -> Any:
    """Indices from `low` to below `high`. Many cases leave it to an input plugin to make them so."""
    if is_float(indices) or bool(((indices < low) | (indices >= high)).any()):
        raise Skip(tr("the indices that were drawn are not all from {low} to {high}", low=low, high=high - 1))
    return indices


def along(values: Any, x: Any, axis: int) -> Any:
    """One value for each place on an axis of `x`, shaped to broadcast."""
    return values.reshape([-1 if one == axis % x.ndim else 1 for one in range(x.ndim)])


def gradient(function: Callable[[Any], Any], x: Any, dy: Any) -> Any:
    """By torch's autograd."""
    with torch.enable_grad():
        y = function(x.requires_grad_())
        return torch.autograd.grad(y, x, dy.broadcast_to(y.shape).to(y.dtype))[0]
