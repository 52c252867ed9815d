"""From the recorded C arguments to a case."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from msgspec.structs import replace

from opconv.execute.data.drawing import scalar_value
from opconv.execute.device.record import DeviceCall
from opconv.execute.references.plugins import npu
from opconv.execute.references.plugins.acl import Described, DescribedTensor, PlainValue, ScalarValue
from opconv.execute.references.plugins.atk_device import CArguments
from opconv.model.case import (
    Absent,
    Attr,
    Case,
    OperandList,
    Scalar,
    Storage,
    Tensor,
    attr_type,
    call_order,
)
from opconv.model.data import Constant, Data, Uniform, jsonable
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.walk import leaves, members
from opconv.operators.binding.assembling import assembled, with_more_outputs
from opconv.operators.declared.signature import Parameter, Signature

_SCALAR_DTYPES = {bool: "bool", int: "int64", float: "float32"}


class Fitted(NamedTuple):
    """`inputs` are the recorded arguments behind `call.case.inputs`."""

    call: DeviceCall
    inputs: list[Described]
    is_exact: bool  # no argument had to be moved or left out
    takes_results: bool  # an argument was allocated from the reference's results


def fitted(case: Case, recorded: CArguments, signature: Signature, results: Sequence[Tensor]) -> Fitted:
    """`case` is the stated one with its drawn attributes pinned."""
    given, translate = recorded.arguments, _Translation(case, recorded)
    takes_results = any(map(_is_allocated, given))
    placed = _placed(given, signature.parameters)
    if placed is None:
        return Fitted(DeviceCall(translate.as_stated(given), False), [], False, takes_results)
    read_back = list(leaves(recorded.outputs))
    more_outputs = tuple(
        parameter.name
        for parameter, one in zip(signature.parameters, placed, strict=True)
        if parameter.role == "input" and any(_is_result(part, read_back) for part in leaves(one))
    )
    signature = with_more_outputs(signature, more_outputs)
    pairs = list(zip(signature.parameters, placed, strict=True))
    called = assembled(case, signature, {p.name: translate.argument(one, p.name, p) for p, one in pairs})
    sides = {"outputs": signature.outputs, "inputs": signature.inputs, "attrs": signature.attrs}
    steps = {p.name: f"{side}[{at}]" for side, listed in sides.items() for at, p in enumerate(listed)}
    inputs = [one for parameter, one in pairs if parameter in signature.inputs]
    outputs = list(leaves([one for parameter, one in pairs if parameter in signature.outputs]))
    call = DeviceCall(
        replace(called, call=tuple(steps[parameter.name] for parameter in signature.parameters)),
        True,
        tuple(map(_source, leaves(inputs))),
        tuple(p.name for p, one in pairs if p.role != "output" and any(map(_is_made, leaves(one)))),
        tuple(results),
        _result_places(outputs, read_back, len(results)),
        more_outputs=more_outputs,
        labels={p.name: label for p, one in pairs if (label := _label(one)) is not None},
    )
    is_exact = len(placed) == len(given) and all(map(lambda a, b: a is b, placed, given))
    return Fitted(call, inputs, is_exact, any(map(_is_allocated, placed)))


def _is_allocated(argument: Described) -> bool:
    return any(isinstance(one, DescribedTensor) and one.result is not None for one in leaves(argument))


def _is_result(argument: Described, read_back: list[Described]) -> bool:
    """One that holds a drawn input is not, even if ATK reads it back."""
    is_new = isinstance(argument, DescribedTensor) and argument.label is None and _is_made(argument)
    return _is_allocated(argument) or (is_new and argument in read_back)


def _label(argument: Described) -> str | int | None:
    return getattr(next(leaves(argument), None), "label", None)


def _source(argument: Described) -> tuple[int, int] | None:
    values = argument.values if isinstance(argument, DescribedTensor) else None
    return None if values is None else npu.source_of(values)


def _is_made(argument: Described) -> bool:
    return isinstance(argument, DescribedTensor) and argument.result is None and _source(argument) is None


def _result_places(
    outputs: list[Described], read_back: list[Described], count: int
) -> tuple[int | None, ...]:
    # An executor that lists no outputs reads them back itself, in `after_call`.
    read_back = read_back or [one for one in outputs if one is not None]
    return tuple(_result_place(one, read_back, count) for one in outputs)


def _result_place(output: Described, read_back: list[Described], count: int) -> int | None:
    if not isinstance(output, DescribedTensor):
        return None
    place = read_back.index(output) if len(read_back) == count and output in read_back else output.result
    if place is None and output in read_back:
        place = read_back.index(output)
    return place if place is not None and place < count else None


def _placed(given: list[Described], parameters: Sequence[Parameter]) -> list[Described] | None:
    """One argument for each parameter. ATK's own class puts the outputs last, wherever the API has them."""
    if _fits(given, parameters):
        return given
    inputs = [one for one in given if not _is_allocated(one)]
    outputs: list[Described] = [one for one in given if _is_allocated(one)]
    if _fits(inputs, parameters):  # the API works in place, or the case gives its outputs
        return inputs
    pure = [parameter for parameter in parameters if parameter.role == "output"]
    if len(pure) == 1 and pure[0].is_list:
        outputs = [list(leaves(outputs))]
    if len(outputs) == len(pure) and len(inputs) + len(pure) == len(parameters):
        moved = [(outputs if parameter in pure else inputs).pop(0) for parameter in parameters]
        return moved if _fits(moved, parameters) else None
    return None


def _is_null(argument: Described, parameter: Parameter) -> bool:
    """C takes the integer 0 for a null pointer. An empty list has no members to tell its kind by."""
    takes_pointer = parameter.kind == "tensor" or (parameter.type or "").startswith("list")
    if not takes_pointer or not isinstance(argument, PlainValue):
        return False
    is_zero = type(argument.value) is int and argument.value == 0 and argument.label is None
    return is_zero or (parameter.kind == "tensor" and argument.value == [])


def _fits(given: Sequence[Described], parameters: Sequence[Parameter]) -> bool:
    def takes(argument: Described, parameter: Parameter) -> bool:
        if argument is None:
            return parameter.type != "float"
        if _is_null(argument, parameter):
            return True
        holds_tensors = any(isinstance(one, DescribedTensor) for one in leaves(argument))
        if parameter.kind == "tensor":
            return holds_tensors and isinstance(argument, list) == parameter.is_list
        return not holds_tensors

    return len(given) == len(parameters) and all(map(takes, given, parameters))


class _Translation:
    def __init__(self, case: Case, recorded: CArguments) -> None:
        self._case, self._recorded = case, recorded
        slots = [getattr(case, side)[at] for side, at in call_order(case) if side != "outputs"]
        self._stated: dict[Any, Any] = {slot.name or place: slot for place, slot in enumerate(slots)}

    def as_stated(self, given: list[Described]) -> Case:
        """Under the case's own names, which the settings may map to the API's."""
        sides: dict[str, list[Any]] = {"inputs": [], "attrs": []}
        steps = []
        for one in (one for one in given if not _is_allocated(one)):
            label = _label(one)
            argument = self.argument(one, label if isinstance(label, str) else None, None)
            side = "attrs" if isinstance(argument, Attr) else "inputs"
            steps.append(f"{side}[{len(sides[side])}]")
            sides[side].append(argument)
        return replace(
            self._case, inputs=tuple(sides["inputs"]), attrs=tuple(sides["attrs"]), call=tuple(steps)
        )

    def argument(self, given: Described, name: str | None, parameter: Parameter | None) -> Any:
        kind = parameter.kind if parameter else "attr" if isinstance(given, PlainValue) else "operand"
        if parameter and _is_null(given, parameter):
            given = None
        elif parameter and given is None and parameter.type in ("int", "bool", "dtype"):
            given = PlainValue(False if parameter.type == "bool" else 0)  # as C reads a null pointer
        if kind == "attr":
            return self._attr(given, name)
        if isinstance(given, PlainValue) and isinstance(given.value, list):
            given = [PlainValue(value) for value in given.value]
        if isinstance(given, list):
            return OperandList(name=name, items=tuple(self._member(one, None) for one in given))
        return self._member(given, name)

    def _attr(self, given: Any, name: str | None) -> Attr:
        value = [one.value for one in given] if isinstance(given, list) else given and given.value
        return Attr(name=name, type=attr_type(value), value=jsonable(value))

    def _member(self, given: Any, name: str | None) -> Any:
        if given is None:
            return Absent(name)
        if isinstance(given, DescribedTensor):
            return self._tensor(given, name)
        stated = self._stated.get(given.label)
        dtype = given.dtype if isinstance(given, ScalarValue) else _SCALAR_DTYPES.get(type(given.value))
        if isinstance(stated, Scalar) and stated.dtype == dtype and scalar_value(stated) == given.value:
            return replace(stated, name=name)  # with its digits as they were before rounding
        value = given.value.real if isinstance(given.value, complex) else given.value
        return Scalar(name, dtype, Constant(jsonable(value)))

    def _tensor(self, view: DescribedTensor, name: str | None) -> Tensor:
        source = _source(view)
        slot = self._case.inputs[source[0]] if source else self._stated.get(view.label)
        listed = list(members([slot])) if isinstance(slot, Tensor | OperandList) else []
        stated = listed[source[1] if source else 0] if listed else None
        data = stated.data if isinstance(stated, Tensor) else None
        format = view.format
        if format == "ND" and not self._recorded.has_formats:  # then the case's own label stands
            like = [stated] if isinstance(stated, Tensor) else list(members(self._case.inputs))
            same_rank = (one for one in like if isinstance(one, Tensor) and len(one.shape) == len(view.shape))
            format = next((one.format for one in same_rank), "ND")
        storage = _storage(view, format)
        if source is None and self._recorded.has_true_values:
            data = _range_of(view.values) or data
        return Tensor(
            name=name,
            dtype=view.dtype,
            shape=view.shape,
            format="ND" if storage and storage.format else format,
            storage=storage,
            data=data,
        )


def _storage(view: DescribedTensor, format: str) -> Storage | None:
    dense = tuple(math.prod(view.shape[axis + 1 :]) for axis in range(len(view.shape)))
    strides = view.strides or dense
    is_dense = 0 in view.shape or all(
        size == 1 or a == b for size, a, b in zip(view.shape, strides, dense, strict=True)
    )
    buffer = view.storage_shape
    if format not in PLAIN_FORMATS and buffer not in (None, view.shape):
        return Storage(format, buffer, None if is_dense else strides, view.offset)
    if is_dense and not view.offset and (buffer is None or math.prod(buffer) == math.prod(view.shape)):
        return None
    reach = view.offset + 1 + sum((size - 1) * step for size, step in zip(view.shape, strides, strict=True))
    if buffer is None and reach == math.prod(view.shape):  # a transposed tensor
        buffer = tuple(size for _, size in sorted(zip(strides, view.shape, strict=True), reverse=True))
    buffer = buffer or (reach,)
    return Storage(None, None if buffer == view.shape else buffer, strides, view.offset)


def _range_of(values: torch.Tensor | None) -> Data | None:
    """Of values that an executor has made, as far as a range can say them."""
    if values is None or values.is_meta or values.is_complex() or not values.numel():
        return None
    wide = values.detach().double() if values.is_floating_point() else values.detach().long()
    low, high = wide.min().item(), wide.max().item()
    if not math.isfinite(low + high):
        return None
    return Constant(low) if low == high else Uniform(low, high)
