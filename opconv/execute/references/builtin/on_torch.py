"""Tensors on their way to a record's torch function, and back."""

from functools import cache, partial
from typing import Any

import torch

from opconv.execute.data.torch_values import to_numpy, to_torch, torch_dtype
from opconv.execute.errors import Skip
from opconv.execute.references.builtin.conversion import Library
from opconv.language import tr
from opconv.model.dtypes import dtype_name

# torch stores these but hardly computes with them.
_UNSIGNED = (torch.uint16, torch.uint32, torch.uint64)


@cache
def library(device: str) -> Library:
    return Library(partial(to_torch, device=device), _convert, _dtype_of, _deliver)


def _convert(value: torch.Tensor, name: str) -> torch.Tensor:
    """`value` in a dtype, or in int64 if that is one without operations."""
    dtype = torch_dtype(name)
    converted = value if value.dtype == dtype else value.to(dtype)
    if converted.dtype not in _UNSIGNED:
        return converted
    signed = converted.to(torch.int64)
    if name == "uint64" and bool((signed < 0).any()):
        raise Skip(tr("torch cannot compute with uint64 values of 2**63 and more"))
    return signed


def _dtype_of(value: torch.Tensor) -> str:
    return dtype_name(str(value.dtype)) or str(value.dtype)


def _deliver(value: torch.Tensor, name: str) -> Any:
    dtype = torch_dtype(name)
    return to_numpy((value if dtype.is_complex else value.real).to(dtype).contiguous())
