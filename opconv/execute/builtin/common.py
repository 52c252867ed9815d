"""What several tables need. Each helper serves one side only, unless it deals in shapes alone."""

import importlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from opconv.execute.task import Contradiction


class _Lazy:
    """A module that is imported when first used, so that the references run without torch."""

    def __init__(self, module: str) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        return getattr(importlib.import_module(self._module), name)


torch: Any = _Lazy("torch")
F: Any = _Lazy("torch.nn.functional")


def axes_of(x: Any, axes: Sequence[int] | None) -> tuple[int, ...]:
    """Each axis once, counted from the front; all of them if none is listed."""
    rank = max(x.ndim, 1)
    if any(not -rank <= axis < rank for axis in axes or ()):
        raise Contradiction(f"the axes {axes} do not fit the shape {list(x.shape)}")
    return tuple(sorted({axis % rank for axis in axes} if axes and x.ndim else range(x.ndim)))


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
