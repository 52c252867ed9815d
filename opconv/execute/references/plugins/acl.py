"""Stand-ins for ATK's wrappers of the acl libraries. They describe an argument and hold no device memory.

Each object is a real ctypes pointer, since executors cast, compare and null them.
"""

import ctypes
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Any

import numpy as np
import torch

from opconv.execute.data.torch_values import TORCH_DTYPES
from opconv.execute.references.plugins import npu
from opconv.execute.references.plugins.placeholders import Lenient
from opconv.language import tr
from opconv.model.dtypes import DTYPE_CODES, DTYPES, DTYPES_BY_CODE, dtype_name

_FORMAT_CODES = {
    "UNDEFINED": -1, "NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_Z": 4, "NC1HWC0_C04": 12,
    "HWCN": 16, "NDHWC": 27, "FRACTAL_NZ": 29, "NCDHW": 30, "NDC1HWC0": 32, "FRACTAL_Z_3D": 33, "NC": 35,
    "NCL": 47, "FRACTAL_NZ_C0_16": 50, "FRACTAL_NZ_C0_32": 51,
}  # fmt: skip
_DTYPE_WORDS = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16", "undefined": "DT_UNDEFINED"}
C_TYPES: dict[str, Any] = {
    "int": ctypes.c_int64, "float": ctypes.c_float, "float32": ctypes.c_float, "double": ctypes.c_double,
    "bool": ctypes.c_bool, "attr_bool": ctypes.c_bool, "string": ctypes.c_char_p,
    **{
        f"{sign}int{bits}{end}": getattr(ctypes, f"c_{sign}int{bits}")
        for sign in ("", "u") for bits in (8, 16, 32, 64) for end in ("", "_t")
    },
}  # fmt: skip

AclFormat: Any = IntEnum(  # type: ignore[misc]
    "AclFormat", {f"ACL_FORMAT_{name}": code for name, code in _FORMAT_CODES.items()}
)
AclDataType: Any = IntEnum(  # type: ignore[misc]
    "AclDataType", {f"ACL_{_DTYPE_WORDS.get(name, name.upper())}": code for name, code in DTYPE_CODES.items()}
)
_C_STRUCTS: dict[str, Any] = {
    name: type(name, (ctypes.Structure,), {"_fields_": [("unused", ctypes.c_int64)]})
    for name in (
        "AclTensor", "AclTensorList", "AclScalar", "AclScalarList", "AclIntArray", "AclFloatArray",
        "AclBoolArray", "OpExecutor",
    )
}  # fmt: skip


@dataclass(eq=False)
class DescribedTensor:
    """What `aclCreateTensor` is told. `label` is the name or position that the tensor was converted under."""

    shape: tuple[int, ...]
    dtype: str
    format: str
    strides: tuple[int, ...] | None = None
    offset: int = 0
    storage_shape: tuple[int, ...] | None = None
    values: torch.Tensor | None = None
    label: str | int | None = None
    result: int | None = None  # the place among the reference's results, if it was allocated for one


@dataclass(eq=False)
class ScalarValue:
    value: Any
    dtype: str
    label: str | int | None = None


@dataclass(eq=False)
class PlainValue:
    value: Any
    label: str | int | None = None


# A list is one of tensors or of scalars, and None a null pointer.
Described = DescribedTensor | ScalarValue | PlainValue | list[Any] | None
# By address. The pointer is kept, so that no other object gets that address.
created: dict[int, tuple[Any, Described]] = {}


def pointer_to(kind: str, description: Described) -> Any:
    pointer = ctypes.pointer(_C_STRUCTS[kind]())
    created[ctypes.addressof(pointer.contents)] = pointer, description
    return pointer


class AclTensorStruct(Lenient):
    def __init__(
        self, tensor: Any, addr: Any = None, shape: Any = None, dtype: Any = None, **more: Any
    ) -> None:
        super().__init__("AclTensorStruct")
        self.tensor, self.addr, self.shape, self.dtype = tensor, addr, shape, dtype
        self.pytensor = getattr(described(tensor), "values", None)
        vars(self).update(more)


class AclTensorlistStruct(list[Any]):
    def __init__(self, tensorlist: Any = None, *_: Any, **__: Any) -> None:
        self.tensorlist = self.tensor = tensorlist
        self.tensors = self.acl_tensor_structs = self


def described(argument: Any) -> Described:
    """What an argument of the C call stands for. Raises TypeError for what no C function could take."""
    if isinstance(argument, AclTensorStruct | AclTensorlistStruct):
        return described(argument.tensor)
    if argument is None:
        return None
    if isinstance(argument, ctypes._Pointer | ctypes.c_void_p):
        address = ctypes.cast(argument, ctypes.c_void_p).value
        if address and address not in created:
            if isinstance(argument, ctypes._Pointer) and argument._type_ is ctypes.c_char:
                return PlainValue(ctypes.string_at(address).decode())
            raise TypeError(tr("the call is given a pointer to memory of the executor's own"))
        return created[address][1] if address else None
    kept = getattr(argument, "described", None)
    if isinstance(kept, PlainValue) and repr(type(argument)(_encoded(kept.value)).value) == repr(
        argument.value
    ):
        return kept
    return None if (value := plain(argument)) is None else PlainValue(value)


def plain(value: Any) -> Any:
    """A ctypes, NumPy or Python value as a Python one."""
    if isinstance(value, ctypes.c_float):
        return float(str(np.float32(value.value)))  # the shortest digits that give the same 32 bits
    if isinstance(value, ctypes._SimpleCData) or getattr(value, "_type_", None) is ctypes.c_char:
        return plain(value.value)
    if isinstance(value, list | tuple | ctypes.Array):
        return [plain(item) for item in value]
    if isinstance(value, np.generic | np.ndarray | torch.Tensor):
        return value.tolist()
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, IntEnum):
        return int(value)
    if value is None or isinstance(value, int | float | complex | str):
        return value
    raise TypeError(tr("the call is given {value!r:.80}, which is no C value", value=value))


def c_value(value: Any, dtype: str | None, label: str | int | None) -> Any:
    """An attribute as ctypes holds it. It remembers the Python value, which 32 bits may round."""
    kinds: dict[type, Any] = {bool: ctypes.c_bool, int: ctypes.c_int64, float: ctypes.c_double}
    own = kinds.get(type(value), ctypes.c_char_p)
    try:
        held = C_TYPES.get(dtype or "", own)(_encoded(value)) if own is not ctypes.c_char_p else None
    except TypeError:
        held = None
    held = own(_encoded(value)) if held is None or isinstance(held, ctypes.c_char_p) else held
    held.described = PlainValue(held.value if isinstance(held, ctypes.c_bool) else value, label)
    return held


def _encoded(value: Any) -> Any:
    return value.encode() if isinstance(value, str) else value


def dtype_of(dtype: Any) -> str:
    """The model's name for a torch dtype, its name, or an aclDataType."""
    value = dtype if isinstance(dtype, torch.dtype) else plain(dtype)
    name = DTYPES_BY_CODE.get(value) if isinstance(value, int) else dtype_name(str(value))
    if name is None:
        raise TypeError(tr("the call is given the unknown dtype {value}", value=value))
    return name


def format_of(format: Any) -> str:
    code = AclFormat["ACL_FORMAT_ND"] if format is None else plain(format)
    return str(AclFormat(code).name).removeprefix("ACL_FORMAT_")


def tensor_struct(
    tensor: torch.Tensor, fmt: Any = None, storage_shape: Iterable[int] | None = None, *_: Any, **__: Any
) -> AclTensorStruct:
    view = DescribedTensor(tuple(tensor.shape), dtype_of(tensor.dtype), format_of(fmt), values=tensor)
    view.storage_shape = None if storage_shape is None else tuple(map(int, storage_shape))
    if not tensor.is_contiguous():
        view.strides, view.offset = tensor.stride(), int(tensor.storage_offset())
    address = ctypes.c_void_p(tensor.data_ptr())
    return AclTensorStruct(
        pointer_to("AclTensor", view), address, list(tensor.shape), AclDataType(DTYPE_CODES[view.dtype])
    )


def _counted(values: Any, count: Any) -> list[Any]:
    size = plain(count)
    return [] if values is None else list(values) if size is None else [values[at] for at in range(size)]


class Nnopbase(Lenient):
    """The functions that make arguments, under their C names and under those of ATK's helpers."""

    create_acl_tensor = staticmethod(tensor_struct)

    @staticmethod
    def aclCreateTensor(*arguments: Any) -> Any:
        shape, rank, dtype, strides, offset, format, storage, storage_rank, address = arguments
        view = DescribedTensor(tuple(plain(_counted(shape, rank))), dtype_of(dtype), format_of(format))
        view.strides, view.offset = tuple(plain(_counted(strides or None, rank))) or None, plain(offset)
        view.storage_shape = tuple(plain(_counted(storage or None, storage_rank))) or None
        view.values = npu.tensor_at(plain(address))
        return pointer_to("AclTensor", view)

    @staticmethod
    def create_acl_scalar(value: Any, dtype: Any) -> Any:
        return pointer_to("AclScalar", ScalarValue(plain(value), dtype_of(dtype)))

    @staticmethod
    def aclCreateScalar(address: Any, dtype: Any) -> Any:
        held = address.contents if isinstance(address, ctypes._Pointer) else getattr(address, "_obj", None)
        if held is None:
            raise TypeError(tr("aclCreateScalar is given a bare address"))
        return Nnopbase.create_acl_scalar(held, dtype)

    @staticmethod
    def create_x_list(items: Sequence[Any]) -> Any:
        parts = [described(item) for item in items]
        if any(isinstance(part, ScalarValue) for part in parts):
            return pointer_to("AclScalarList", parts)
        values = [part for part in parts if isinstance(part, PlainValue)]
        if len(values) == len(parts):
            label = values[0].label if values else None
            kinds = {type(part.value) for part in values}
            kind = "AclFloatArray" if float in kinds else "AclBoolArray" if bool in kinds else "AclIntArray"
            return pointer_to(kind, PlainValue([part.value for part in values], label))
        listed = AclTensorlistStruct(pointer_to("AclTensorList", parts))
        listed += items
        return listed

    create_acl_tensor_list = create_acl_tensorlist = create_x_list

    @staticmethod
    def aclCreateTensorList(items: Any, count: Any = None) -> Any:
        return pointer_to("AclTensorList", [described(item) for item in _counted(items, count)])

    @staticmethod
    def aclCreateScalarList(items: Any, count: Any = None) -> Any:
        return pointer_to("AclScalarList", [described(item) for item in _counted(items, count)])

    @staticmethod
    def aclCreateIntArray(values: Any, count: Any = None) -> Any:
        return pointer_to("AclIntArray", PlainValue(plain(_counted(values, count))))

    @staticmethod
    def aclCreateFloatArray(values: Any, count: Any = None) -> Any:
        return pointer_to("AclFloatArray", PlainValue(plain(_counted(values, count))))

    @staticmethod
    def aclCreateBoolArray(values: Any, count: Any = None) -> Any:
        return pointer_to("AclBoolArray", PlainValue(plain(_counted(values, count))))


class Runtime(Lenient):
    """The acl runtime, which has nothing to copy or wait for."""

    @staticmethod
    def data_type_size(dtype: Any) -> int:
        return math.ceil(DTYPES[dtype_of(dtype)].bits / 8)

    aclDataTypeSize = data_type_size

    def __getattr__(self, name: str) -> Any:
        succeeds = name.startswith(("aclrtSynchronize", "aclrtMemcpy", "aclrtFree", "aclrtSetDevice"))
        return (lambda *_: 0) if succeeds else super().__getattr__(name)


class ApiReached(BaseException):
    """Holds the arguments, if the executor passed them itself. No executor may catch it and go on."""


class _Apis(Lenient):
    """The library of the APIs, for an executor that makes the call itself."""

    def __getattr__(self, name: str) -> Any:
        def first_stage(*arguments: Any) -> None:
            raise ApiReached(*arguments[:-2])  # without the workspace's size and the executor

        return first_stage if name.endswith("GetWorkspaceSize") else super().__getattr__(name)

    def bind_function(self, name: str, *_: Any, **__: Any) -> Any:
        return getattr(self, name)


_CODES = {
    dtype: AclDataType(DTYPE_CODES[name]) for name, dtype in TORCH_DTYPES.items() if name in DTYPE_CODES
}
_WORDS = ("fp16", "bf16", "fp32", "fp64", "float", "double", *DTYPE_CODES)

NAMES: dict[str, Any] = {
    **_C_STRUCTS,
    "AclFormat": AclFormat,
    "AclDataType": AclDataType,
    "AclTensorStruct": AclTensorStruct,
    "AclTensorlistStruct": AclTensorlistStruct,
    "TensorPtr": ctypes.POINTER(_C_STRUCTS["AclTensor"]),
    "Int64": ctypes.c_int64,
    "Uint64": ctypes.c_uint64,
    "VoidPtr": ctypes.c_void_p,
    "AclnnStatus": ctypes.c_int32,
    "nnopbase": Nnopbase("nnopbase"),
    "ascendcl": Runtime("ascendcl"),
    "acl": Runtime("acl"),
    "aclnn": _Apis("aclnn"),
    "ctypes": ctypes,
    "PYTYPE_TO_CTYPE": C_TYPES,
    "PYTYPE_TO_ACLTYPE": {
        word: AclDataType(DTYPE_CODES[name]) for word in _WORDS if (name := dtype_name(word)) in DTYPE_CODES
    },
    "TORCH_TO_ACLTYPE": _CODES | {str(dtype): code for dtype, code in _CODES.items()},
    "TorchDtype_to_AclDtype": _CODES,
    "ACLTYPE_TO_TORCH": {code: dtype for dtype, code in _CODES.items()},
}
