"""A task whose case is the recorded call, so that data files and backends agree with the converted row."""

from typing import Any

import numpy as np
from msgspec.structs import replace

from opconv.execute.cases import Task
from opconv.execute.data.call import Call
from opconv.execute.data.drawing import case_seed, draw, pin, scalar_value
from opconv.execute.data.elements import name_of
from opconv.execute.data.seeds import seed_globals
from opconv.execute.data.torch_values import to_numpy
from opconv.execute.device.record import DeviceCall
from opconv.execute.device.recording import Recorder, device_call, outline
from opconv.execute.errors import Skip
from opconv.execute.references.base import LoadedReference
from opconv.execute.references.select import choose_reference
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Case, OperandList, Scalar, Tensor
from opconv.model.walk import leaves, map_members, members
from opconv.operators.binding.indexes import within_axes


def with_recorded_call(task: Task, seed: int) -> Task:
    recorded = device_call(task, seed)
    if recorded.why_no_outputs:
        raise Skip(recorded.why_no_outputs)
    if not recorded.fits:
        raise Skip(tr("the call that its executor makes does not fit {op}", op=task.case.op))
    if seed and _without_scalars(recorded.case) != _without_scalars(device_call(task).case):
        raise Skip(tr("with this seed its executor makes another call than the one that convert writes"))
    stated = replace(task, case=pin(task.case, seed))
    return replace(
        task,
        case=within_axes(recorded.case),
        stated=recorded.case,
        device_side=None,
        own_reference=lambda: _StatedReference(stated, recorded, seed),
    )


def _without_scalars(case: Case) -> Case:
    """Their values travel in the data files."""
    inputs = map_members(lambda one: replace(one, data=None) if isinstance(one, Scalar) else one, case.inputs)
    return outline(replace(case, inputs=inputs))


class _StatedReference(LoadedReference):
    """The case's own reference, which still takes the arguments as the case states them."""

    def __init__(self, task: Task, recorded: DeviceCall, seed: int) -> None:
        self._task, self._recorded, self._seed = task, recorded, seed
        self._reference = choose_reference(task, True)
        self.name, self.widens = self._reference.name, self._reference.widens

    def prepare(self, call: Call) -> Call:
        self._stated = self._stated_call(call)
        found = Recorder(self._task, self._seed).record(self._stated, self._recorded.results, "all")
        if outline(found.call.case) != outline(self._recorded.case):
            raise Skip(tr("with this data its executor makes another call than the one that convert writes"))
        seed_globals(case_seed(call.case, self._seed, "input plugin"))
        self._reference.begin(self._stated)
        return call.with_inputs(list(map(_value, call.case.inputs, found.inputs)))

    def _stated_call(self, call: Call) -> Call:
        """A tensor that reaches the API as it was drawn takes the given values, which may be a dump's."""
        drawn = draw(self._task.case, self._task.origin, self._seed)
        inputs = list(drawn.inputs)
        for source, array in zip(self._recorded.sources, leaves(call.inputs), strict=True):
            if source is not None:
                place, at = source
                holder, at = (inputs[place], at) if isinstance(inputs[place], list) else (inputs, place)
                if (holder[at].shape, holder[at].dtype) == (array.shape, array.dtype):
                    holder[at] = array
        return drawn.with_inputs(inputs)

    def compute(self, call: Call) -> list[Array | None]:
        arrays = self._reference.compute(self._stated.widen() if call.widened else self._stated)
        given = [array for array in arrays if array is not None]
        places = self._recorded.result_places
        return [given[place] if place is not None and place < len(given) else None for place in places]


def _value(operand: Any, argument: Any) -> Any:
    if isinstance(operand, OperandList):
        given = argument if isinstance(argument, list) else [None] * len(operand.items)
        return list(map(_value, members([operand]), given))
    if not isinstance(operand, Tensor):
        return scalar_value(operand) if isinstance(operand, Scalar) else None
    if argument.result is not None:  # an output that the API also reads
        return np.ones(operand.shape, to_numpy(argument.values).dtype)  # type: ignore[union-attr]
    array = None if argument.values is None or argument.values.is_meta else to_numpy(argument.values)
    if array is None or (array.shape, name_of(array.dtype)) != (operand.shape, operand.dtype):
        raise Skip(
            tr(
                "only a device can make the values that its executor passes as {operand}",
                operand=operand.name,
            )
        )
    return array
