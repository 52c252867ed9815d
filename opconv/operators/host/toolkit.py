"""The toolkit as a library for the interpreter."""

import re
from collections.abc import Callable
from functools import cache
from itertools import zip_longest
from pathlib import Path
from typing import Any

from opconv.cpp import (
    I32,
    U32,
    CallSite,
    Native,
    NativeLibrary,
    Opaque,
    String,
    as_number,
    describe,
    spoil_through,
    store,
    target,
    with_call,
)
from opconv.cpp.arithmetic import BINARY, BITS, COMMON
from opconv.operators import enums
from opconv.operators.host.messages import logging_macro
from opconv.operators.host.platform import UNKNOWN_SIZE, make_platform
from opconv.operators.host.tensors import Anything, Shape, StorageShape, make_shape, make_tensor
from opconv.operators.host.tilers import BroadcastTiler, ElementwiseTiler

INCLUDE_FOLDERS = (
    "inc", "include", "op_host", "op_kernel", "common/inc", "common/include", "common/inc/op_host", "common",
    "common/op_host", "utils/inc",
)  # fmt: skip
# Set by the build of unit tests, of a device's code, or of another product.
_UNDEFINED = frozenset({
    "ASCENDC_OP_TEST", "__CCE_AICORE__", "__NPU_ARCH__", "__CCE_KT_TEST__", "_WIN32", "_MSC_VER", "DEBUG",
    "__NPU_DEVICE__",
})  # fmt: skip
_HARMLESS = re.compile(
    r"[sg]et_\w+|Set[A-Z]\w*|\w*(?:ToString|2String|Str|TILING_KEY|TilingKey)|s?n?printf|fprintf|SaveToBuffer|GetDataSize|GetCapacity"
    r"|Is[A-Z]\w*|Get(?:Aiv|Aic)CoreNum|Get\w*Size|GetNodeName|TilingPrepareForOpCache"
)


class Implementation(Native):
    """What `IMPL_OP(name)` gives: it notes the functions that are chained to it."""

    def __init__(self, op: str) -> None:
        self.op = op
        self.functions: dict[str, Any] = {}
        self.compile_info: Any = None

    def other_method(self, name: str) -> Callable[..., Any]:
        def note(call: CallSite, *arguments: Any) -> "Implementation":
            self.functions[name] = arguments[0] if arguments else None
            if name == "TilingParse" and call.types:
                self.compile_info = call.types[0]
            return self

        return with_call(note)


class TilingData(Native):
    """A class that the tiling data macros declare."""

    def __init__(self, *_: Any) -> None:
        self._unknown = Opaque("the tiling data is not followed")

    def other_method(self, name: str) -> Callable[..., Any]:
        return lambda *_: self._unknown

    def field(self, name: str) -> Any:
        return self


def _rounding(upward: bool, aligned: bool) -> Callable[..., Any]:
    """Upward is towards infinity, and the other way is towards zero. A step of 0 is no error."""

    def compute(value: Any, step: Any) -> Any:
        if not (isinstance(value, int) and isinstance(step, int)):
            return next(
                (one.untyped() for one in (value, step) if isinstance(one, Opaque)),
                Opaque("a float is rounded"),
            )
        if step == 0:
            return type(value)(0) if aligned and type(value) in BITS else value
        count = -(-value // step) if upward else BINARY["/"](int(value), int(step))
        return as_number(COMMON[type(value)][type(step)], count * step if aligned else count)

    return compute


def _broadcast(first: Shape, second: Shape, result: Shape) -> bool:
    if [-2] in (first.dims, second.dims):
        return result.assign([-2])
    dims = []
    for one, other in zip_longest(first.dims[::-1], second.dims[::-1], fillvalue=1):
        if one != other and not {one, other} & {1, -1}:
            return False
        dims.append(other if one == 1 or (one == -1 and other != 1) else one)
    return result.assign(dims[::-1])


def _size(dtype: int) -> Any:
    size = enums.element_size(int(dtype))
    return I32(size) if size else Opaque("the size of a dtype is not known", I32)


def _length(call: CallSite, dtype: int, length: Any) -> Any:
    place, size = call.place(1, length), _size(dtype)
    known = not isinstance(size, Opaque) and size < 1000
    store(place.holder, place.key, size if known else Opaque("the size of a dtype is not known"))
    return True if known else Opaque("the size of a dtype is not known")


def _text(value: Any, *_: Any) -> Any:
    """Only for messages: the toolkit's exact spelling is not kept."""
    return String(describe(target(value)))


def _clear(call: CallSite, place: Any, *rest: Any) -> I32:
    spoil_through(place, "memory is written as bytes")
    return I32(0)


def _fail(*_: Any) -> Opaque:
    return Opaque("the toolkit's part of the work is not followed")


def _chip_size(*_: Any) -> Opaque:
    return Opaque(UNKNOWN_SIZE, U32)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "CeilDiv": _rounding(upward=True, aligned=False),
    "FloorDiv": _rounding(upward=False, aligned=False),
    "CeilAlign": _rounding(upward=True, aligned=True),
    "FloorAlign": _rounding(upward=False, aligned=True),
    "IsFloatEqual": lambda one, other: (
        True if one == other else abs(one - other) < 1e-5 and Opaque("two floats are close")
    ),
    "IsUnknownShape": lambda shape: (
        -1 in shape.dims if isinstance(shape, Shape) else Opaque("a shape is not known")
    ),
    "GetSizeByDataType": _size,
    "GetDataTypeLength": with_call(_length),
    "GetPrimaryFormat": lambda value: value if 0 <= value < 256 else I32(value & 255),
    "GetSubFormat": lambda value: I32((value & 0xFFFF00) >> 8),
    "DataTypeToSerialString": lambda value: String(enums.ENUMS["DataType"](value).name),
    "DataTypeToAscendString": lambda value: String(enums.ENUMS["DataType"](value).name),
    "FormatToSerialString": lambda value: String(enums.ENUMS["Format"](value).name.removeprefix("FORMAT_")),
    "FormatToAscendString": lambda value: String(enums.ENUMS["Format"](value).name.removeprefix("FORMAT_")),
    **dict.fromkeys(("ToString", "Shape2String", "GetShapeDebugStr"), _text),
    **dict.fromkeys(("memset_s", "memcpy_s", "memset", "memcpy"), with_call(_clear)),
    **dict.fromkeys(
        ("GetAivCoreNum", "GetAicCoreNum", "GetUbSize", "GetUbBlockSize", "GetVRegSize", "GetCacheLineSize"),
        _chip_size,
    ),
    "__broadcast": _broadcast,
    "__implement": Implementation,
    "__unknown": _fail,
}
TYPES: dict[str, Callable[..., Any]] = {
    "ElewiseBaseTiling": ElementwiseTiler, "BroadcastBaseTiling": BroadcastTiler, "Shape": make_shape,
    "ExpandDimsType": TilingData, "StorageFormat": lambda *_: Anything("a format"), "Tensor": make_tensor,
    "StorageShape": StorageShape, "PlatformAscendC": make_platform, "__TilingData": TilingData,
}  # fmt: skip


@cache
def library() -> NativeLibrary:
    return NativeLibrary(
        prelude=Path(__file__).with_name("prelude.h").read_text(encoding="utf-8"),
        functions=FUNCTIONS,
        types=TYPES,
        enums=enums.ENUMS,
        constant=enums.constant,
        forced_macro=logging_macro,
        harmless=_HARMLESS,
        failure=re.compile(r"(?:\w*::)*(?:GRAPH_)?FAILED"),
        include_folders=INCLUDE_FOLDERS,
        source_folders=("src", "src/op_host"),
        undefined=_UNDEFINED,
    )
