"""Calling a TTK golden or input function in the way that its level and its kind require."""

import importlib
import pkgutil
from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from opconv.execute.cases import Task
from opconv.execute.data.call import Call, attr_value, each_array
from opconv.execute.data.elements import cast, elements
from opconv.execute.data.storage import is_view, pack
from opconv.execute.errors import Broken, Skip
from opconv.execute.references.plugins import loading
from opconv.execute.references.plugins import ttk_arguments as arguments
from opconv.execute.references.plugins.arrays import for_ttk
from opconv.execute.references.plugins.placeholders import Placeholder
from opconv.execute.references.plugins.ttk_arguments import Argument, OneElement
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Operand, OperandList, Scalar, Tensor
from opconv.model.names import operator_key, snake_case
from opconv.model.walk import members

Value = TypeVar("Value")

_NEEDS_OLD_NUMPY = "only 0-dimensional arrays can be converted to Python scalars"
_SHORT_NAMES = {"np": "numpy", "tf": "tensorflow"}
_TENSORFLOW = ("tensorflow", "npu_device", "npu_bridge")
_NOT_FOR_TORCH = ("implmode", "cubemathtype")


def run_function(
    path: Path,
    function: Any,
    task: Task,
    call: Call,
    keywords: dict[str, Any],
    read: Callable[[Any, list[Any]], Value],
) -> Value:
    """Call the function, and `read` its result and the inputs that it was given."""

    def attempt(array_type: type[Array]) -> Value:
        def form(array: Array) -> Array:
            return for_ttk(np.atleast_1d(array) if call.case.level == "kernel" else array).view(array_type)

        return loading.run(path, lambda _: read(*_called(function, task, call, keywords, form)))

    for array_type in (np.ndarray, OneElement):
        try:
            return attempt(array_type)
        except Broken as error:
            if not any(_NEEDS_OLD_NUMPY in str(cause) for cause in loading.causes(error)):
                raise
            failure = error
    raise Skip(tr("the plugin needs NumPy before 2.4 ({failure})", failure=failure))


def _called(
    function: Any, task: Task, call: Call, keywords: dict[str, Any], form: Callable[[Array], Array]
) -> tuple[Any, list[Any]]:
    case = call.case
    function = _named(function) if isinstance(function, str) else function
    package = str(getattr(function, "__module__", None) or type(function).__module__).partition(".")[0]
    if package == "torch":
        return _torch_result(function, task, call), []
    keywords = arguments.context(task, call) | keywords
    if case.level == "kernel":
        inputs = each_array(lambda array, _: form(array), call.stored, case.inputs)
        if package in _TENSORFLOW:  # TTK gives it no attributes
            return function(*inputs), inputs
        if not isinstance(function, type):
            keywords = {} if package == "numpy" else keywords
            return arguments.call_kernel(function, task, case, inputs, keywords), inputs
        given = [
            Argument(operand.name, value, True) for operand, value in zip(case.inputs, inputs, strict=True)
        ]
        given += [Argument(*pair, False) for pair in arguments.stated_attributes(task, case).items()]
    else:
        inputs, given, use_torch = _api_arguments(call, form)
        keywords |= {"use_torch": use_torch, "use_numpy": not use_torch}
    if isinstance(function, type):
        wanted = {operator_key(parameter.name) for parameter in arguments.parameters_of(function)}
        own = [one for one in given if not one.is_operand or operator_key(one.name or "") in wanted]
        function = arguments.call_by_name(function, own, keywords)
    return arguments.call_by_name(function, given, keywords), inputs


def _named(name: str) -> Any:
    package, *path = name.strip().split(".")
    package = _SHORT_NAMES.get(package, package)
    if package in _TENSORFLOW:  # they may be stand-ins, from which any name imports as a module
        found = reduce(getattr, path, importlib.import_module(package))
        return found() if isinstance(found, Placeholder) else found  # calling one skips the case
    return pkgutil.resolve_name(".".join([package, *path]))


def _api_arguments(call: Call, form: Callable[[Array], Array]) -> tuple[list[Any], list[Argument], bool]:
    """The inputs, every argument in call order, and whether they are torch tensors."""
    from opconv.execute.data.torch_values import TORCH_DTYPES, to_torch

    case = call.case
    every = [*members(case.inputs), *members(case.outputs or ())]
    use_torch = all(member.dtype in TORCH_DTYPES for member in every if isinstance(member, Tensor))
    converted = to_torch if use_torch else form

    def value_of(operand: Operand, value: Any) -> Any:
        if isinstance(operand, OperandList):
            values = value or [None] * len(operand.items)
            return [value_of(*pair) for pair in zip(operand.items, values, strict=True)]
        if isinstance(operand, Scalar) and operand.dtype:
            return converted(elements([value], operand.dtype).reshape(()))
        if not isinstance(operand, Tensor):
            return value
        if value is None:  # an output, which TTK fills with ones
            value = cast(np.ones(operand.shape, np.int8), operand.dtype or "float32")
        storage = operand.storage
        if not (storage and storage.strides and is_view(operand)) or operand.dtype in ("uint1", "complex32"):
            return converted(value)
        # Goldens tell a transposed operand by its strides.
        buffer: Any = converted(pack(value, operand, 1))
        if use_torch:
            return buffer.as_strided(operand.shape, storage.strides, storage.offset)
        strides = [stride * buffer.itemsize for stride in storage.strides]
        return np.ndarray(
            operand.shape, buffer.dtype, buffer.view(np.uint8), storage.offset * buffer.itemsize, strides
        )

    inputs = [value_of(*pair) for pair in zip(case.inputs, call.inputs, strict=True)]
    given = []
    for side, at in arguments.api_slots(case):
        slot = getattr(case, side)[at]
        value = (
            inputs[at] if side == "inputs" else attr_value(slot) if side == "attrs" else value_of(slot, None)
        )
        given.append(Argument(slot.name, value, side != "attrs"))
    return inputs, given, use_torch


def _torch_result(function: Callable[..., Any], task: Task, call: Call) -> Any:
    """A spec may name a torch function: it takes the tensors, and an API's other values in snake_case."""
    from opconv.execute.data.torch_values import to_torch

    case = call.case
    pairs = list(zip(case.inputs, call.stored if case.level == "kernel" else call.inputs, strict=True))
    named = arguments.stated_attributes(task, case)
    named |= {operand.name: value for operand, value in pairs if isinstance(operand, Scalar) and operand.name}
    keywords = {
        snake_case(name).replace("keep_dim", "keepdim"): value
        for name, value in named.items()
        if operator_key(name) not in _NOT_FOR_TORCH
    }
    if case.level == "kernel":
        # TTK passes only the attributes in an aten schema, which a function such as torch.abs does not have.
        schema = getattr(getattr(function, "default", function), "_schema", None)
        keywords = (
            {one.name: named[one.name] for one in schema.arguments if one.name in named} if schema else {}
        )
    args = [to_torch(value) for operand, value in pairs if operand.name not in named]
    while args and args[-1] is None:
        args.pop()
    return function(*args, **keywords)
