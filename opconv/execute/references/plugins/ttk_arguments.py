"""What TTK passes to a golden or an input function, and how it meets the function's parameters."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from msgspec import UNSET

from opconv.execute.cases import Task
from opconv.execute.data.call import Call, attr_value
from opconv.execute.data.elements import real
from opconv.model.case import Attr, Case, Operand, OperandList, Tensor, call_order
from opconv.model.data import Constant, Uniform
from opconv.model.names import operator_key
from opconv.model.walk import leaves, members
from opconv.operators.chips import selected_chips, soc_name

_Parameter = inspect.Parameter
_FULL_CHIP_NAMES = {"Ascend910B": "Ascend910B2"}


class Argument(NamedTuple):
    name: str | None
    value: Any
    is_operand: bool


def per_slot(operands: Sequence[Operand], fact: Callable[[Any], Any], absent: Any = None) -> tuple[Any, ...]:
    return tuple(
        per_slot(operand.items, fact, absent) if isinstance(operand, OperandList)
        else fact(operand) if hasattr(operand, "dtype")
        else absent
        for operand in operands
    )  # fmt: skip


def api_slots(case: Case) -> list[tuple[str, int]]:
    """The parameters in call order. An output that overwrites an input is no parameter of its own."""
    return [
        (side, at)
        for side, at in call_order(case)
        if side != "outputs"
        or all(getattr(member, "in_place", None) is None for member in members([getattr(case, side)[at]]))
    ]


def _is_tensor_slot(operand: Operand | Attr) -> bool:
    return not isinstance(operand, Attr) and all(
        hasattr(member, "shape") or not hasattr(member, "dtype") for member in members([operand])
    )


def _range(tensor: Tensor) -> tuple[Any, ...]:
    def decoded(value: Any) -> Any:
        return real(value) if isinstance(value, str) else value

    match tensor.data:
        case Constant(value):
            return (decoded(value),) * 2
        case Uniform(low, high):
            return decoded("-inf" if low is None else low), decoded("inf" if high is None else high)
    return None, None


def context(task: Task, call: Call) -> dict[str, Any]:
    """The keywords that describe the row."""
    case = call.case
    chip = soc_name(task.origin.chip or next(iter(selected_chips(case)), "ascend950"))
    keywords: dict[str, Any] = {"testcase_name": case.name, "short_soc_version": chip}
    if case.level == "kernel":
        keywords["full_soc_version"] = _FULL_CHIP_NAMES.get(chip, chip)
        for side, operands in (("input", case.inputs), ("output", case.outputs or ())):
            keywords |= {
                f"{side}_dtypes": per_slot(operands, lambda tensor: tensor.dtype),
                f"{side}_formats": per_slot(
                    operands, lambda tensor: getattr(tensor, "stored_format", "ND"), "ND"
                ),
                f"{side}_ori_formats": per_slot(
                    operands, lambda tensor: getattr(tensor, "format", "ND"), "ND"
                ),
                f"{side}_ori_shapes": per_slot(operands, lambda tensor: getattr(tensor, "shape", ())),
            }
        return keywords
    slots = [getattr(case, side)[at] for side, at in api_slots(case) if side != "attrs"]
    tensors = [slot for slot in slots if _is_tensor_slot(slot)]
    return keywords | {
        "tensor_dtypes": per_slot(tensors, lambda tensor: tensor.dtype),
        "tensor_formats": per_slot(tensors, lambda tensor: tensor.stored_format, "ND"),
        "scalar_dtypes": per_slot(
            [slot for slot in slots if not _is_tensor_slot(slot)], lambda one: one.dtype
        ),
    }


def input_ranges(case: Case) -> tuple[Any, ...]:
    return per_slot([operand for operand in case.inputs if _is_tensor_slot(operand)], _range, (None, None))


def stated_attributes(task: Task, case: Case) -> dict[str, Any]:
    """The row's own attributes: no defaults, no inputs' values and none of TTK's private keys."""
    attrs = task.stated.attrs
    if not all(attr.name and attr.value is not UNSET for attr in attrs):
        attrs = case.attrs  # only the bound and pinned case has a name and a value for each
    inputs = {operand.name for operand in case.inputs}
    return {
        attr.name: attr_value(attr)
        for attr in attrs
        if attr.name and attr.name not in inputs and attr.name[0] not in "!#@"
    }


def parameters_of(function: Callable[..., Any]) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(function).parameters.values())
    except ValueError:  # written in C
        return [_Parameter("args", _Parameter.VAR_POSITIONAL)]


def names_parameter(function: Any, name: str) -> bool:
    """For a class, whether its constructor or its call does."""
    parts = [function, function.__call__] if isinstance(function, type) else [function]
    return any(one.name == name for part in parts if callable(part) for one in parameters_of(part))


def accepted(function: Callable[..., Any], keywords: dict[str, Any]) -> dict[str, Any]:
    parameters = parameters_of(function)
    if any(parameter.kind is _Parameter.VAR_KEYWORD for parameter in parameters):
        return keywords
    return {
        parameter.name: keywords[parameter.name] for parameter in parameters if parameter.name in keywords
    }


def call_kernel(
    function: Callable[..., Any], task: Task, case: Case, inputs: list[Any], keywords: dict[str, Any]
) -> Any:
    """Inputs by position and attributes by name."""
    parameters = parameters_of(function)
    positional = [one for one in parameters if one.kind in (one.POSITIONAL_ONLY, one.POSITIONAL_OR_KEYWORD)]
    keywords = stated_attributes(task, case) | keywords
    stated_flat = OperandList not in map(type, task.stated.inputs)
    if stated_flat and any(one.kind is one.VAR_POSITIONAL for one in parameters):
        inputs = list(leaves(inputs))  # binding gathers into a list what the row gives one by one
    # Binding adds the optional inputs that a row leaves out, and the defaults of attributes.
    required = {one.name for one in parameters if one.default is one.empty}
    needed = max(len(task.stated.inputs), sum(one.name in required for one in positional))
    while len(inputs) > needed and inputs[-1] is None:
        inputs = inputs[:-1]
    bound = {attr.name: attr_value(attr) for attr in case.attrs if attr.name}
    renamed = {"axis", "axes"} if {"axis", "axes"} & keywords.keys() else set()  # a row may write either
    keywords = {name: value for name, value in bound.items() if name in required | renamed} | keywords
    for parameter in positional[: len(inputs)]:
        keywords.pop(parameter.name, None)
    return function(*inputs, **accepted(function, keywords))


def call_by_name(function: Callable[..., Any], arguments: list[Argument], keywords: dict[str, Any]) -> Any:
    """Each parameter gets the argument of its name, else the next one that no parameter names.

    TTK orders the arguments by the API's installed header or schema, which the names stand in for.
    """
    every = parameters_of(function)
    parameters = [one for one in every if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)]
    wanted = {operator_key(parameter.name) for parameter in parameters}
    named = {
        operator_key(one.name): one.value
        for one in arguments
        if one.name and operator_key(one.name) in wanted
    }
    rest = [one for one in arguments if not one.name or operator_key(one.name) not in wanted]
    args, kwargs = [], {}
    for parameter in parameters:
        required = parameter.default is parameter.empty
        if operator_key(parameter.name) in named:
            value = named[operator_key(parameter.name)]
        elif parameter.name in keywords:
            value = keywords[parameter.name]
        elif rest and (rest[0].is_operand or required):
            value = rest.pop(0).value
        else:
            value = None if required else parameter.default
        if parameter.kind is parameter.KEYWORD_ONLY:
            kwargs[parameter.name] = value
        else:
            args.append(value)
    if any(parameter.kind is parameter.VAR_POSITIONAL for parameter in every):
        args += [one.value for one in rest if one.is_operand]
    others = {one.name: one.value for one in rest if one.name and not one.is_operand} | keywords
    others = {name: value for name, value in others.items() if operator_key(name) not in wanted}
    return function(*args, **kwargs, **accepted(function, others))


class OneElement(np.ndarray[Any, Any]):
    """An array that `int()` and `float()` take if it has one element, as they did before NumPy 2.4."""

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())
