"""What plugins import from `ttk.utilities`. Every module of the stand-in `ttk` has all of these names."""

import importlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from opconv.execute.references.plugins.arrays import as_array, for_ttk
from opconv.model.walk import leaves

_PACKAGES = {
    **dict.fromkeys(("bfloat16", "int4", "float8_e5m2", "float8_e4m3fn"), "ml_dtypes"),
    **dict.fromkeys(("float8_e8m0", "float4_e2m1", "float4_e1m2", "hifloat8"), "en_dtypes"),
}


def _getter(name: str) -> Callable[[], Any]:
    return lambda: getattr(importlib.import_module(_PACKAGES[name]), name)


def resolve_custom_numpy_dtypes(names: Iterable[Any]) -> list[Any]:
    return [_getter(name)() if name in _PACKAGES else name for name in names]


def numpy_to_torch_tensor(array: Any, is_complex32: bool = False) -> Any:
    import torch

    from opconv.execute.data.torch_values import to_torch

    if array is None or (array.dtype.isbuiltin != 2 and not is_complex32):
        return array if array is None else torch.from_numpy(array)  # shared, for in-place input functions
    tensor = to_torch(as_array(array))
    return torch.view_as_complex(tensor) if is_complex32 else tensor


def torch_to_numpy_tensor(tensor: Any) -> Any:
    array = as_array(tensor)
    return for_ttk(array) if array is not None and array.dtype.isbuiltin == 2 else array


def str_to_torch_dtype(name: Any) -> Any:
    from opconv.execute.data.torch_values import torch_dtype

    return torch_dtype(name) if isinstance(name, str) else name


NAMES: dict[str, Any] = {
    **{f"numpy_{name}": _getter(name) for name in _PACKAGES},
    **{
        function.__name__: function
        for function in (
            resolve_custom_numpy_dtypes,
            numpy_to_torch_tensor,
            torch_to_numpy_tensor,
            str_to_torch_dtype,
        )
    },
    "ceil_div": lambda size, block: -(-size // block),
    "align": lambda size, block: -(-size // block) * block,
    "shape_product": lambda shape: int(np.prod(shape)),
    "deep_flatten": lambda values: tuple(leaves(values)),
}
