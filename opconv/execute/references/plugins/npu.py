"""torch without a device: `npu` is the CPU, and a tensor on the meta device is at home on either."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any, Literal

import torch
from torch.overrides import TorchFunctionMode

from opconv.execute.errors import Skip
from opconv.execute.references.plugins import loading
from opconv.execute.references.plugins.placeholders import Lenient, Placeholder
from opconv.language import tr
from opconv.model.walk import leaves

# While only shapes matter, a larger tensor gets no values.
MOST_ELEMENTS = 2**18
_MOST_FILLED = 2**26
# Which tensors have values: all, or only small ones. Where a plugin then asks for the others', it is refused
# (`none`) or given made-up ones. What comes out the same with both of those kinds does not depend on them.
Values = Literal["all", "none", "ones", "alternating"]
_FACTORIES = frozenset({"empty", "zeros", "ones", "full", "rand", "randn", "randint", "normal"})
_SAME_VALUES = frozenset({
    "to", "cpu", "clone", "contiguous", "detach", "transpose", "permute", "t", "view", "reshape", "squeeze",
    "unsqueeze", "flatten", "float", "half", "bfloat16", "double", "type",
})  # fmt: skip
_UNSET = object()
_addresses: dict[int, torch.Tensor] = {}
_unused_addresses = count(2**60, 2**40)


def mark(tensor: torch.Tensor, source: tuple[int, int]) -> None:
    """Note that the tensor holds the drawn values of an input: its place, and its place in a list."""
    vars(tensor)["_drawn"] = source, tensor._version


def source_of(tensor: torch.Tensor) -> tuple[int, int] | None:
    """The input whose drawn values it still holds, in whatever shape or dtype."""
    source, version = vars(tensor).get("_drawn", (None, None))
    return source if version == tensor._version else None


def valueless(shape: Sequence[int], dtype: torch.dtype) -> torch.Tensor:
    return torch.empty(tuple(shape), dtype=dtype, device="meta")


def tensor_at(address: int | None) -> torch.Tensor | None:
    return _addresses.get(address or 0)


def _on_host(value: Any) -> Any:
    return "cpu" if isinstance(value, str) and value.partition(":")[0] == "npu" else value


def _without_values(value: Any) -> Any:
    if isinstance(value, list | tuple) and any(isinstance(item, torch.Tensor) for item in value):
        return type(value)(map(_without_values, value))
    return value.to("meta") if isinstance(value, torch.Tensor) else value


def _size(name: str, args: Any, kwargs: dict[str, Any]) -> int:
    shape = kwargs.get("size") or next((one for one in args if isinstance(one, list | tuple)), None)
    sizes = shape if shape is not None else args if name not in ("randint", "normal", "full") else ()
    return math.prod(sizes) if all(isinstance(size, int) for size in sizes) else 0


class NoDevice(TorchFunctionMode):
    def __init__(self, values: Values) -> None:
        super().__init__()
        self._values = values
        self.has_made_up_values = False

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name, kwargs = getattr(func, "__name__", ""), dict(kwargs or {})
        if name == "__get__":
            return func(*args)
        first = args[0] if args and isinstance(args[0], torch.Tensor) else None
        if name == "data_ptr" and first is not None:
            _addresses[address := func(first) or next(_unused_addresses)] = first
            return address
        if name in ("to", "device"):
            args = [_on_host(one) for one in args]
        if "device" in kwargs:
            kwargs["device"] = _on_host(kwargs["device"])
        try:
            result = (
                func(*args, **kwargs) if self._values == "all" else _shaped(func, name, first, args, kwargs)
            )
        except (RuntimeError, TypeError) as error:
            if self._values in ("all", "none") or not re.search(r"(?i)\bmeta\b|data-dependent", str(error)):
                raise
            result = func(*map(self._filled, args), **{key: self._filled(one) for key, one in kwargs.items()})
        keeps_values = name in _SAME_VALUES and first is not None and isinstance(result, torch.Tensor)
        if keeps_values and first is not None and (source := source_of(first)):
            mark(result, source)
        return result

    def _filled(self, value: Any) -> Any:
        if isinstance(value, list | tuple) and any(isinstance(item, torch.Tensor) for item in value):
            return [self._filled(item) for item in value]
        if not isinstance(value, torch.Tensor) or not value.is_meta:
            return value
        if value.numel() > _MOST_FILLED or value.is_quantized:
            raise Skip(tr("its plugin needs the values of a tensor, and the case is too large for that"))
        self.has_made_up_values = True
        filled = torch.ones(value.shape, dtype=value.dtype)
        if self._values == "alternating":
            filled.view(-1)[::2] = 0
        return filled


def _shaped(func: Any, name: str, first: torch.Tensor | None, args: Any, kwargs: dict[str, Any]) -> Any:
    """A call among tensors of which some may have no values."""
    if first is None and (name in _FACTORIES or name in ("tensor", "arange")):
        # The word asks for no values; a device object is only a plugin's `x.device`.
        if kwargs.pop("device", None) == "meta" or (
            name in _FACTORIES and _size(name, args, kwargs) > MOST_ELEMENTS
        ):
            kwargs = kwargs | {"device": "meta"}
            kwargs.pop("generator", None)
    elif first is not None and name in ("to", "cpu"):
        # A small tensor keeps its values, even if it is sent to where a large one is.
        dtypes = [getattr(one, "dtype", one) for one in (*args[1:], *kwargs.values())]
        return first.to(next((one for one in dtypes if isinstance(one, torch.dtype)), first.dtype))
    elif first is not None and first.is_meta and name in ("isnan", "isinf", "isfinite"):
        return torch.tensor(name == "isfinite").expand(first.shape)  # executors check their results
    given = [one for one in leaves([*args, *kwargs.values()]) if isinstance(one, torch.Tensor)]
    is_indexing = name in ("__getitem__", "__setitem__") and first is not None and first.is_meta
    if len({one.is_meta for one in given}) < 2 or is_indexing:  # a mask with values gives a known shape
        return func(*args, **kwargs)
    writes = name == "__setitem__" or name.startswith("__i") or (name.endswith("_") and name[-2] != "_")
    if first is not None and not first.is_meta and writes:
        # Its values are unknown from here on, so nothing may read the old ones.
        torch.utils.swap_tensors(first, torch.empty_like(first, device="meta"))  # type: ignore[no-untyped-call]
    return func(*map(_without_values, args), **{key: _without_values(one) for key, one in kwargs.items()})


def _moved(tensor: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
    return tensor.contiguous() if 0 in tensor.stride() else tensor  # a copy does not keep a broadcast


class _Npu(Lenient):
    """`torch.npu`. It is available only to the device side, so that a reference stays on the CPU."""

    is_there = False

    def is_available(self) -> bool:
        return self.is_there

    def device_count(self) -> int:
        return int(self.is_there)

    @staticmethod
    def current_device() -> int:
        return 0

    @staticmethod
    def get_device_name(*_: Any) -> str:
        return "Ascend910B"


_NPU = _Npu("torch.npu")


@contextmanager
def without_device(values: Values, is_device_side: bool) -> Iterator[NoDevice]:
    changes = [
        (torch.Tensor, "npu", _moved),
        (torch.Tensor, "is_npu", is_device_side),
        (torch, "npu", _NPU),
        (_NPU, "is_there", is_device_side),
        (Placeholder, "may_be_called", True),
    ]
    before = [vars(owner).get(name, _UNSET) for owner, name, _ in changes]
    for change in changes:
        setattr(*change)
    loading.lent["torch_npu"] = NAMES
    try:
        with (mode := NoDevice(values)):
            yield mode
    finally:
        loading.lent.clear()
        _addresses.clear()
        for (owner, name, _), old in zip(changes, before, strict=True):
            delattr(owner, name) if old is _UNSET else setattr(owner, name, old)


def _int4_packed(weight: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
    """Eight values in an int32. The values are left unknown, since their order is the device's."""
    return valueless((*weight.shape[:-1], weight.shape[-1] // 8), torch.int32)


def _quant_parameters(scale: torch.Tensor, offset: torch.Tensor | None = None, *_: Any, **__: Any) -> Any:
    shape = scale.shape if offset is None else torch.broadcast_shapes(scale.shape, offset.shape)  # type: ignore[no-untyped-call]
    return valueless(shape, torch.int64)


def _format_cast(tensor: torch.Tensor, *_: Any, **__: Any) -> torch.Tensor:
    """The API learns the format from `get_format`. The stored values are the device's business."""
    return tensor


# What `torch_npu` has meanwhile.
NAMES: dict[str, Callable[..., Any] | Lenient] = {
    "npu": _NPU,
    "npu_format_cast": _format_cast,
    "npu_format_cast_": _format_cast,
    "npu_dtype_cast": lambda tensor, dtype, *_, **__: tensor.to(dtype),
    "npu_convert_weight_to_int4pack": _int4_packed,
    "npu_trans_quant_param": _quant_parameters,
}
