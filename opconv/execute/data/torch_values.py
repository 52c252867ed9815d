"""Arrays and attribute values as torch takes them, and back."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from opconv.execute.data.call import parameters
from opconv.execute.data.elements import Hollow, element_type, hollow, name_of
from opconv.execute.errors import Skip
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Attr, Case
from opconv.model.dtypes import DTYPES
from opconv.model.walk import leaves

_OTHER_NAMES = {"float8_e8m0": "float8_e8m0fnu"}
# torch's int4 and uint1 are placeholders without operations.
TORCH_DTYPES: dict[str, torch.dtype] = {
    name: found
    for name, dtype in DTYPES.items()
    if dtype.bits >= 8 and (found := getattr(torch, _OTHER_NAMES.get(name, name), None))
}
_NAMES = {dtype: name for name, dtype in TORCH_DTYPES.items()}
_CODES = {1: torch.int8, 2: torch.int16, 4: torch.int32}


def torch_dtype(name: str) -> torch.dtype:
    if name not in TORCH_DTYPES:
        raise Skip(tr("torch has no {name}", name=name))
    return TORCH_DTYPES[name]


def to_torch(value: Any, device: str = "cpu") -> Any:
    """An array as a tensor with memory of its own; the members of a list likewise; anything else as it is."""
    if isinstance(value, list):
        return [to_torch(item, device) for item in value]
    if not isinstance(value, np.ndarray):
        return value
    if isinstance(value, Hollow):
        return torch.empty(value.shape, dtype=torch_dtype(name_of(value.dtype)), device="meta")
    if value.dtype.isbuiltin == 2:  # an extension type, whose bits both sides read alike
        dtype = torch_dtype(name_of(value.dtype))
        tensor = torch.from_numpy(value.copy().view(f"i{value.itemsize}")).view(dtype)
    else:
        tensor = torch.from_numpy(value.copy())
    return tensor if device == "cpu" else tensor.to(device)


def to_numpy(value: Any) -> Array | None:
    """A tensor, array or number as an array."""
    if not isinstance(value, torch.Tensor):
        return None if value is None else np.asarray(value)
    tensor = value if value.layout == torch.strided else value.to_dense()
    tensor = tensor.int_repr() if tensor.is_quantized else tensor
    if tensor.dtype not in _NAMES:
        raise Skip(tr("opconv has no array form for {dtype}", dtype=tensor.dtype))
    array_type = element_type(_NAMES[tensor.dtype])[1]
    if tensor.is_meta:
        return hollow(tuple(tensor.shape), array_type)
    if array_type.isbuiltin == 2:
        codes = tensor.detach().resolve_conj().resolve_neg().contiguous().view(_CODES[array_type.itemsize])
        return codes.numpy(force=True).view(array_type)
    return tensor.numpy(force=True)


def to_arrays(result: Any) -> list[Array | None]:
    return [to_numpy(value) for value in leaves(result)]


def torch_parameters(case: Case, inputs: Sequence[Any], device: str = "cpu") -> list[tuple[str | None, Any]]:
    """Each parameter's name and value, in call order."""

    def value_of(parameter: Any, value: Any) -> Any:
        if not isinstance(parameter, Attr):
            return to_torch(value, device)
        if parameter.type == "dtype" and isinstance(value, str):
            return torch_dtype(value)
        return bool(value) if parameter.type == "bool" and isinstance(value, int | float) else value

    return [(parameter.name, value_of(parameter, value)) for parameter, value in parameters(case, inputs)]
