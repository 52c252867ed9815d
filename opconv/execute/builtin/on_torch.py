"""Values on their way to a record's torch function, and back."""

from typing import Any

import torch

from opconv.execute.task import Skip
from opconv.execute.torch_values import to_numpy, to_torch, torch_dtype
from opconv.layouts.strided import Array
from opconv.model.dtypes import dtype_name

# torch stores these but hardly computes with them.
_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


def tensor(array: Array, device: str) -> Any:
    return to_torch(array, device)


def working(value: torch.Tensor, name: str) -> torch.Tensor:
    """`value` in a dtype, or in int64 if that is one without operations."""
    converted = value.to(torch_dtype(name))
    if converted.dtype not in _UNSIGNED:
        return converted
    signed = converted.to(torch.int64)
    if name == "uint64" and bool((signed < 0).any()):
        raise Skip("torch cannot compute with uint64 values of 2**63 and more")
    return signed


def dtype_of(value: torch.Tensor) -> str:
    return dtype_name(str(value.dtype)) or str(value.dtype)


def array(value: torch.Tensor, name: str) -> Any:
    dtype = torch_dtype(name)
    return to_numpy(
        (value.real if value.is_complex() and not dtype.is_complex and name != "bool" else value).to(dtype)
    )
