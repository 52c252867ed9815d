"""Recording a case's device call with as little data as it takes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from opconv.execute.cases import DeviceSide, Task
from opconv.execute.data.call import Call
from opconv.execute.data.drawing import case_seed, pin
from opconv.execute.data.seeds import drew_since_seeding, seed_globals
from opconv.execute.device.fitting import Fitted, fitted
from opconv.execute.device.record import DeviceCall
from opconv.execute.errors import Broken, Skip
from opconv.execute.references.plugins import npu
from opconv.execute.references.plugins.atk_device import c_arguments
from opconv.execute.references.shapes import hollow_call, reference_results, valued_call
from opconv.execute.workers.handler import described
from opconv.language import tr
from opconv.model.case import Case, Tensor
from opconv.model.walk import map_tensors, members
from opconv.operators.ops import output_tensors


def device_call(task: Task, seed: int = 0) -> DeviceCall:
    """Raises Skip where the call cannot be recorded, or would be another one with other data."""
    recorder = Recorder(replace(task, case=replace(pin(task.case, seed), outputs=None)), seed)
    return recorder.call()


def outline(case: Case) -> Case:
    """The call without its data."""
    return map_tensors(lambda tensor: replace(tensor, data=None), case)


@dataclass
class Recorder:
    """`task.case` is pinned."""

    task: Task
    seed: int
    _drew: bool = False

    @property
    def _side(self) -> DeviceSide:
        assert self.task.device_side
        return self.task.device_side

    def call(self) -> DeviceCall:
        hollow, results = hollow_call(self.task), None
        with suppress(Exception):  # whatever needs values fails without them
            if found := self._without_reference(hollow, "none"):
                return self._finished(found, hollow, "none")
        with suppress(Exception):
            results = reference_results(self.task, hollow, self.seed, "none")
            return self._finished(self.record(hollow, results, "none"), hollow, "none")
        call, values = valued_call(self.task, self.seed)
        first = self._with_values(call, values, results)
        # The target tool draws other values for the tensors that reach the API as they were drawn.
        passed = {source[0] for source in first.call.sources if source}
        other, other_values = valued_call(self.task, self.seed, is_second=True)
        inputs = [(other if at in passed else call).inputs[at] for at in range(len(call.inputs))]
        second = self._with_values(Call(call.case, inputs, inputs), other_values, results)
        if outline(second.call.case) != outline(first.call.case):
            raise Skip(tr("the shapes or plain values of its call depend on the data, which is drawn anew"))
        return self._finished(first, call, values)

    def _with_values(self, call: Call, values: npu.Values, results: Sequence[Tensor] | None) -> Fitted:
        if results is not None:
            return self.record(call, results, values)
        with suppress(Exception):
            if found := self._without_reference(call, values):
                return found
        try:
            results = reference_results(self.task, call, self.seed, values)
        except Exception as error:
            found = self._with_blank_outputs(call, values)
            if found is None:
                raise
            why = str(error) if isinstance(error, Skip | Broken) else described(error)
            case = replace(found.call.case, outputs=None, call=None)
            return found._replace(call=replace(found.call, case=case, why_no_outputs=why))
        return self.record(call, results, values)

    def record(self, call: Call, results: Sequence[Tensor], values: npu.Values, purpose: str = "") -> Fitted:
        side, stated = self._side, self.task.stated
        seed_globals(case_seed(call.case, self.seed, purpose or "input plugin"))
        arguments = c_arguments(stated, side.executors, call, results, values)
        self._drew = drew_since_seeding()
        return fitted(pin(stated, self.seed), arguments, side.signature, results)

    def _finished(self, found: Fitted, call: Call, values: npu.Values) -> DeviceCall:
        if not self._drew:
            return found.call
        with suppress(Exception):
            other = self.record(call, found.call.results, values, "other draws")
            if outline(other.call.case) == outline(found.call.case):
                return found.call
        return replace(found.call, is_drawn=True)

    def _with_blank_outputs(self, call: Call, values: npu.Values) -> Fitted | None:
        """With as many made-up results as it takes for the arguments to fit."""
        outputs = self._side.signature.outputs
        pure = sum(parameter.role == "output" for parameter in outputs)
        for count in dict.fromkeys((pure or 1, len(outputs) or 1, *range(1, len(outputs)))):
            try:
                if (trial := self.record(call, _blanks(count, 1), values)).is_exact:
                    return trial
            except Broken as error:  # unless the executor only expects another number of them
                if not isinstance(error.__cause__, IndexError | ValueError):
                    raise
        return None

    def _without_reference(self, call: Call, values: npu.Values) -> Fitted | None:
        """Where the executor makes the outputs itself, or the API's rule gives them."""
        pure = [parameter for parameter in self._side.signature.outputs if parameter.role == "output"]
        found = self._with_blank_outputs(call, values)
        if found is None:
            return None
        count = len(found.call.results)
        if not found.takes_results:  # unless it has read their shapes
            other = self.record(call, _blanks(count, 2), values)
            return found if outline(other.call.case) == outline(found.call.case) else None
        outputs = output_tensors(replace(found.call.case, outputs=None, call=None))
        if not isinstance(outputs, list) or not len(outputs) == len(pure) == count:
            return None
        results = [one for one in outputs if isinstance(one, Tensor)]
        inputs = {getattr(one, "dtype", None) for one in members(found.call.case.inputs)}
        pairs = zip(results, pure, strict=False)
        if len(results) < count or any(
            one.dtype not in {*(p.dtypes or [one.dtype]), *inputs} for one, p in pairs
        ):
            return None
        return self.record(call, results, values)


def _blanks(count: int, size: int) -> list[Tensor]:
    return [Tensor(dtype="float32" if size == 1 else "float16", shape=(size,) * size)] * count
