"""The torch function that a case names. The name is looked up, never evaluated."""

import inspect
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch

from opconv.convert.formats import traits_of
from opconv.execute.data.call import Call
from opconv.execute.data.torch_values import TORCH_DTYPES, to_arrays, torch_parameters
from opconv.execute.errors import Skip
from opconv.execute.references.base import LoadedReference
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Case, tool_of
from opconv.model.dtypes import dtype_name
from opconv.model.promotion import rounds_integers
from opconv.model.walk import members
from opconv.support.words import shown

# Each namespace, and what the operator registry puts before the names in it.
_NAMESPACES = {
    "torch": "", "torch.Tensor": "", "torch.nn": "", "torch.nn.functional": "", "torch.ops.aten": "",
    "torch._C._nn": "", "torch.linalg": "linalg_", "torch.special": "special_", "torch.fft": "fft_",
}  # fmt: skip
# Registered as operators, but they touch files or raw memory, or take a name to import.
_NEVER = frozenset({
    "save", "load", "from_file", "type", "set_", "set_data", "_reshape_alias", "_resize_output_",
    "_assert_async", "backward", "pin_memory", "_pin_memory", "record_stream",
})  # fmt: skip
_CONVERSIONS = frozenset(
    {"half", "bfloat16", "float", "double", "bool", "char", "byte", "short", "int", "long"}
)
_PYTHON_OPERATORS = ("torch.nn.functional", "torch.functional")
_DEPEND_ON_DTYPE = ("nextafter", "nan_to_num", "view", "finfo", "pinv", "matrix_rank", "rms_norm", "RMSNorm")

# These jump, so an operand that torch rounds to the result's dtype must stay rounded.
_JUMPS = ("remainder", "fmod", "floor_divide", "heaviside")


@cache
def torch_function(name: str) -> Callable[..., Any]:
    """A tensor operator or a layer class, by its dotted name."""
    namespace, _, leaf = name.strip().rpartition(".")
    overload = []
    if namespace.startswith("torch.ops.aten."):
        namespace, _, leaf, overload = *namespace.rpartition("."), [leaf]
    if namespace.partition(".")[0] in ("torch_npu", "tf", "tensorflow", "onnx"):
        raise Skip(tr("{name} is not a function of torch itself", name=shown(name)))
    path = [*namespace.split(".")[1:], leaf, *overload]
    if namespace in _NAMESPACES and leaf not in _NEVER and all(part.isidentifier() for part in path):
        found: Any = torch
        for part in path:
            found = getattr(found, part, None)
        known_overload = not overload or (found is not None and overload[0] in _packet(leaf).overloads())
        if callable(found) and known_overload and _is_operator(found, namespace, leaf):
            return found  # type: ignore[no-any-return]
    raise Skip(tr("{name} is not one of torch's tensor operators", name=shown(name)))


def _packet(name: str) -> Any:
    return getattr(torch.ops.aten, name, None)


def _schemas(packet: Any) -> list[Any]:
    return [getattr(packet, overload)._schema for overload in packet.overloads()]


def _is_operator(found: Any, namespace: str, leaf: str) -> bool:
    if namespace == "torch.nn":
        return inspect.isclass(found) and found.__module__.startswith("torch.nn.modules.")
    if inspect.isfunction(found) and found.__module__ in _PYTHON_OPERATORS:
        return not leaf.startswith("_")
    if namespace == "torch.Tensor" and leaf in _CONVERSIONS:
        return True
    if namespace == "torch.nn.functional":
        leaf = getattr(found, "__name__", leaf)
    packet = _packet(_NAMESPACES[namespace] + leaf)
    return hasattr(packet, "overloads") and any("Tensor" in str(schema) for schema in _schemas(packet))


def may_widen(name: str, case: Case) -> bool:
    """Whether wider inputs change only the rounding of the result."""
    if any(word in name for word in (*_DEPEND_ON_DTYPE, *_JUMPS)):
        return False
    if any(attr.name == "rounding_mode" and attr.value for attr in case.attrs):
        return False
    before, aten, after = name.strip().partition(".aten.")
    packet = _packet((after.partition(".")[0] if aten else before.rpartition(".")[2]).removesuffix("_"))
    pointwise = hasattr(packet, "overloads") and any(
        torch.Tag.pointwise in getattr(packet, overload).tags for overload in packet.overloads()
    )
    return not (pointwise and rounds_integers(members(case.inputs)))


def function_name(case: Case) -> str:
    reference = case.reference
    if reference is None or reference.target is None:
        return case.op
    bare = reference.kind == "tensor_method" and "." not in reference.target
    return f"torch.Tensor.{reference.target}" if bare else reference.target


def call_function(name: str, case: Case, inputs: Sequence[Any], device: str = "cpu") -> list[Array | None]:
    function = torch_function(name)
    params = case.reference.params if case.reference else {}
    # A kernel's parameters have the definition's names, which torch does not know.
    parameters = [
        (None if case.level == "kernel" else key, _dtype(value) if key and "dtype" in key else value)
        for key, value in torch_parameters(case, inputs, device)
    ]
    unused = _unused_attributes(name, case)
    parameters = [(key, value) for key, value in parameters if key not in unused]
    if inspect.isclass(function):
        if case.level == "kernel":
            parameters = parameters[len(inputs) :] + parameters[: len(inputs)]
        built = len(case.attrs) if case.level == "kernel" else params.get("constructor_args", 0)
        function = _called(function, parameters[:built]).to(device)
        parameters = parameters[built:]
    elif name.startswith("torch.Tensor.") and parameters:
        parameters[0] = None, parameters[0][1]
    result = _called(function, parameters)
    if (chosen := params.get("result")) is not None:
        result = parameters[chosen][1] if isinstance(chosen, int) else dict(parameters)[chosen]
    elif result is None and parameters:  # it worked in place
        result = parameters[0][1]
    changed = [
        value
        for operand, (_, value) in zip(case.inputs, parameters, strict=False)
        if getattr(operand, "mutated", False) and case.call is None and value is not result
    ]
    return to_arrays([result, changed])


def _unused_attributes(name: str, case: Case) -> list[str]:
    """TTK passes on only what the function takes. The rest are hints for plugins, or another function's."""
    if case.level != "framework":
        return []
    by_keyword = traits_of(tool_of(case)).framework_calls == "by keyword"
    named = (*case.inputs, *case.attrs) if name != case.op else case.attrs if by_keyword else ()
    return [one.name for one in named if one.name and not _takes(torch_function(name), one.name)]


def _takes(function: Any, key: str) -> bool:
    if inspect.isfunction(function) or inspect.isclass(function):
        parts = [function, function.forward] if hasattr(function, "forward") else [function]
        return any(
            one.name == key or one.kind is one.VAR_KEYWORD
            for part in parts
            for one in inspect.signature(part).parameters.values()
        )
    packet = _packet(function.__name__.partition(".")[0])
    names = (key, "self") if key == "input" else (key,)
    return packet is None or any(one.name in names for schema in _schemas(packet) for one in schema.arguments)


def _dtype(value: Any) -> Any:
    return TORCH_DTYPES.get(dtype_name(value) or "", value) if isinstance(value, str) else value


def _called(function: Callable[..., Any], parameters: list[tuple[str | None, Any]]) -> Any:
    keywords = {key: value for key, value in parameters if key}
    return function(*(value for key, value in parameters if not key), **keywords)


class FunctionReference(LoadedReference):
    def __init__(self, case: Case) -> None:
        self.name = self.function = function_name(case)
        torch_function(self.name)
        self.widens = may_widen(self.name, case)
        if unused := _unused_attributes(self.name, case):
            self.note = tr(
                "left out {unused}, which {name} does not take", unused=", ".join(unused), name=self.name
            )

    def compute(self, call: Call) -> list[Array | None]:
        return call_function(self.name, call.case, call.inputs)
