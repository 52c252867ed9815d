"""NumPy arrays and torch tensors, handled alike. torch is imported only to make a tensor."""

from __future__ import annotations

import importlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np


def leaves(value: Any) -> Iterator[Any]:
    if isinstance(value, (list, tuple)):
        for item in value:
            yield from leaves(item)
    else:
        yield value


def is_torch(value: Any) -> bool:
    return any(base.__module__ == "torch" and base.__name__ == "Tensor" for base in type(value).__mro__)


def is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or is_torch(value)


def each(change: Callable[[Any], Any], value: Any) -> Any:
    """`value` with every array in it changed."""
    if isinstance(value, dict):
        return {key: each(change, item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        changed = [each(change, item) for item in value]
        return changed if isinstance(value, list) else tuple(changed)
    return change(value) if is_array(value) else value


def dtype_of(array: Any) -> str:
    return str(array.dtype).replace("torch.", "")


def size_of(array: Any) -> int:
    return int(np.prod(tuple(array.shape), dtype=np.int64))


def copied(array: Any) -> Any:
    return array.detach().clone().contiguous() if is_torch(array) else np.array(array)


def numpy_dtype(name: str) -> Any:
    is_extension = name in ("bfloat16", "int4") or name.startswith("float8")
    return np.dtype(getattr(importlib.import_module("ml_dtypes"), name) if is_extension else name)


def cast(array: Any, dtype: str) -> Any:
    if is_torch(array):
        return array.to(getattr(importlib.import_module("torch"), dtype))
    return np.asarray(array).astype(numpy_dtype(dtype))


def to_torch(array: Any) -> Any:
    """A tensor with memory of its own."""
    if is_torch(array):
        return copied(array)
    torch = importlib.import_module("torch")
    if array.dtype.isbuiltin != 2:
        return torch.from_numpy(np.array(array))
    if dtype_of(array) == "int4":  # torch cannot compute with it
        return torch.from_numpy(array.astype(np.int8))
    name = dtype_of(array).replace("e8m0", "e8m0fnu").replace("fnufnu", "fnu")
    return torch.from_numpy(np.array(array).view(f"i{array.itemsize}")).view(getattr(torch, name))


def to_numpy(value: Any) -> Any:
    """The same values as an array. What only an extension of NumPy could hold becomes wider."""
    if not is_torch(value):
        return np.asarray(value)
    tensor = value.detach().int_repr() if value.is_quantized else value.detach().to_dense()
    if dtype_of(tensor) == "bfloat16" or dtype_of(tensor).startswith("float8"):
        tensor = tensor.float()
    elif dtype_of(tensor) == "complex32":
        tensor = cast(tensor, "complex64")
    return tensor.resolve_conj().resolve_neg().numpy()


def same_values(one: Any, other: Any) -> bool:
    one, other = (to_numpy(side).reshape(-1) for side in (one, other))
    if one.dtype != other.dtype:
        one, other = one.astype(np.complex128), other.astype(np.complex128)
    return one.size == other.size and bool(((one == other) | ((one != one) & (other != other))).all())


def assign(target: Any, values: Any) -> None:
    """Write the values into `target`, which has as many elements."""
    if is_torch(target):
        target.copy_(to_torch(values).reshape(target.shape))
    else:
        target[...] = to_numpy(values).reshape(target.shape)
