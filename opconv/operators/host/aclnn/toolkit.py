"""The aclnn layer of the toolkit, as a library for the interpreter."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from opconv.cpp import (
    U64,
    CallSite,
    Enumerator,
    GiveUp,
    Native,
    NativeLibrary,
    NeedsValue,
    Opaque,
    Pointer,
    as_number,
    describe,
    method,
    store,
    target,
    vector,
    with_call,
)
from opconv.cpp.standard_types import BASIC_TYPES
from opconv.operators import enums
from opconv.operators.host import toolkit
from opconv.operators.host.aclnn import dtypes, names
from opconv.operators.host.aclnn.objects import AclScalar, AclSequence, AclTensor, AscendString
from opconv.operators.host.aclnn.shape import MAX_RANK, LazyShape, make_shape
from opconv.operators.host.messages import logging_macro

# Not `external` or `stub`: those hold copies of the toolkit's headers, for which the prelude stands.
_INCLUDE_FOLDERS = (
    "op_api", "op_host/op_api", "inc", "include", "common/inc", "common/include", "common/inc/op_api",
    "common/include/op_api", "common/op_host", "common/op_host/op_api", "common/op_api", "common",
)  # fmt: skip
_PRIVATE_FORMATS = {
    value
    for name, value in enums.FORMATS.items()
    if re.fullmatch(r"FORMAT_(ND?C1HWC0(_C04)?|FRACTAL_Z(_3D)?|FRACTAL_NZ(_C0_\d+)?)", name)
}
# The first steps of any computation.
_BUILDERS = (
    "__past_checks",
    "Contiguous",
    "Cast",
    "ViewCopy",
    "Reshape",
    "Transpose",
    "TransData",
    "ReFormat",
)


class PastChecks(GiveUp):
    """Ends a path that has passed the argument checks."""


def _past_checks(*_: Any) -> NoReturn:
    raise PastChecks("the argument checks are over")


class AclExecutor(Native):
    """What collects the computation. It is always there; what it allocates is unknown."""

    type_names = ("aclOpExecutor",)

    @method("get")
    def get(self) -> "AclExecutor":
        return self

    @method("ReleaseTo", "GetWorkspaceSize", "CreateView", "AllocTensor", "AllocTensorList")
    def finish(self, *_: Any) -> NoReturn:
        _past_checks()

    def other_method(self, name: str) -> Callable[..., Any]:
        return lambda *_: Opaque(f"the result of {name} is not known")


def _given(value: Any, *kinds: type) -> Any:
    if value is None:
        raise GiveUp("it uses a null pointer")
    if type(value) not in kinds:
        raise NeedsValue(getattr(value, "reason", "an object is used as a tensor"))
    return value


def _has_dtype(operand: Any, listed: Any) -> Any:
    codes = [int(code) for code in listed]
    operand = _given(operand, AclTensor, AclScalar)
    return operand.has_dtype(codes) if type(operand) is AclTensor else int(operand.dtype()) in codes


def _same_dtype(first: Any, second: Any) -> Any:
    if type(first) is type(second) is AclTensor:
        return first.has_dtype_of(second)
    return _given(first, AclTensor, AclScalar).dtype() == _given(second, AclTensor, AclScalar).dtype()


def _rank_within(tensor: Any, low: int, high: int) -> Any:
    ranks = range(as_number(U64, low), as_number(U64, high) + 1)
    return _given(tensor, AclTensor).view_shape().has_rank(ranks)


def _broadcast(call: CallSite, first: Any, second: Any, result: Any) -> Any:
    fits, common = LazyShape.of(first).broadcast(second)
    place = call.place(2, result)
    store(place.holder, place.key, common if fits is True else LazyShape.of(fits))
    return fits


def _to_shape(call: CallSite, *arguments: Any) -> None:
    sizes = arguments[0]
    if len(arguments) == 3:
        if not 0 <= arguments[1] <= MAX_RANK:
            raise NeedsValue("a shape has too many axes")
        start = sizes if type(sizes) is Pointer else Pointer(sizes, 0)
        sizes = [Pointer(start.holder, start.key + axis).get() for axis in range(arguments[1])]
    place = call.place(len(arguments) - 1, arguments[-1])
    store(place.holder, place.key, LazyShape.of(sizes))


def _to_string(value: Any) -> AscendString:
    """Code compares the names of formats too, so they are spelt as the toolkit does."""
    text = describe(target(value))
    if type(value) is Enumerator and value.family == "Format":
        text = text.removeprefix("FORMAT_")
    elif type(value) is Enumerator and value.family == "SocVersion":
        text = text.replace("ASCEND", "Ascend")
    elif text == "?" or (isinstance(value, int) and type(value) is not Enumerator):
        return AscendString(Opaque("a text is not known"))
    return AscendString(text)


def _type_size(dtype: int) -> Any:
    size = enums.element_size(int(dtype))
    return U64(size) if size else Opaque("the size of a dtype is not known", U64)


def _is_contiguous(tensor: Any, *rest: Any) -> Any:
    if type(tensor) is not AclTensor or rest:
        raise NeedsValue("it is not known whether a tensor is contiguous")
    return tensor.is_dense() or tensor.stored_format() in _PRIVATE_FORMATS


def _give_size(sequence: Any, size: Any) -> Any:
    known = isinstance(sequence, AclSequence)
    store(size.holder, size.key, sequence.size() if known else Opaque("the size of an array is not known"))
    return 0 if known else Opaque("the size of an array is not known")


_as_dtype, _as_format = enums.ENUMS["DataType"], enums.ENUMS["Format"]
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{
        name: toolkit.FUNCTIONS[name]
        for name in toolkit.FUNCTIONS
        if re.match("Ceil|Floor|Get.*Format|GetSizeBy|mem|.*ToSerial", name)
    },
    **dict.fromkeys(_BUILDERS, _past_checks),
    "ToOpDataType": lambda code: names.dtype_enumerator("undefined") if code == -1 else _as_dtype(int(code)),
    "ToOpFormat": lambda code: names.format_enumerator("UNDEFINED") if code == -1 else _as_format(int(code)),
    **dict.fromkeys(("aclGetIntArraySize", "aclGetTensorListSize", "aclGetScalarListSize"), _give_size),
    "__executor": AclExecutor,
    "__has_dtype": _has_dtype,
    "__same_dtype": _same_dtype,
    "__rank_within": _rank_within,
    "CheckType": lambda dtype, listed: int(dtype) in listed,
    "IsComplexType": dtypes.is_complex,
    "IsFloatingType": dtypes.is_floating,
    "IsIntegralType": dtypes.is_integral,
    "CanCast": dtypes.can_cast,
    "PromoteType": dtypes.promote,
    "TypeSize": _type_size,
    "IsPrivateFormat": lambda format: format in _PRIVATE_FORMATS,
    "IsContiguous": _is_contiguous,
    "CheckBroadcastShape": lambda first, second: LazyShape.of(first).broadcast(second)[0],
    "BroadcastInferShape": with_call(_broadcast),
    "ToShape": with_call(_to_shape),
    "ToShapeVector": lambda shape: vector(LazyShape.of(shape).sizes(), BASIC_TYPES["int64_t"]),
    "ToString": _to_string,
}


def library(platform: names.PlatformInfo) -> NativeLibrary:
    return NativeLibrary(
        prelude=Path(__file__).with_name("prelude.h").read_text(encoding="utf-8"),
        functions=_FUNCTIONS | {"GetCurrentPlatformInfo": lambda: platform},
        types={"Shape": make_shape, "AscendString": AscendString},
        enums=enums.ENUMS | {"aclDataType": _as_dtype, "aclFormat": _as_format},
        constant=names.constant,
        forced_macro=logging_macro,
        harmless=re.compile(r"\w*To(?:String|Str)|s?n?printf|Is[A-Z]\w*|Validate|Check(?:Null|NotNull)\w*"),
        failure=re.compile(r"false|ACLNN_ERR_\w+"),
        include_folders=_INCLUDE_FOLDERS,
        source_folders=("src", "src/op_api", "op_api", "op_host/op_api"),
        undefined=toolkit.library().undefined,
    )
