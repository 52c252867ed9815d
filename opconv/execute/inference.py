"""Learning a case's outputs from its reference: on torch's meta device, or else by running it."""

from contextlib import suppress
from dataclasses import dataclass

from msgspec.structs import replace

from opconv.execute.cases import Task
from opconv.execute.check.expected import Expectation, prepared
from opconv.execute.check.handler import ReferenceHandler
from opconv.execute.data.call import Call, each_array
from opconv.execute.data.drawing import draw, pin
from opconv.execute.data.elements import element_type, hollow
from opconv.execute.errors import Skip
from opconv.execute.references.select import BuiltIn, choose_reference
from opconv.execute.sizes import case_bytes, shown_bytes
from opconv.model.case import Tensor
from opconv.model.walk import map_tensors

Inferred = tuple[Tensor, ...]  # the outputs, with lists flattened


@dataclass(frozen=True)
class Inference(ReferenceHandler[Inferred]):
    """A case of more than `run_bytes` is tried on the meta device only."""

    run_bytes: int = 2**25
    seed: int = 0

    def preload(self) -> None:
        super().preload()
        with suppress(ImportError):
            import torch

            # The first call on the meta device imports for seconds.
            torch.empty(2, device="meta").sin().softmax(0)

    def __call__(self, task: Task) -> Inferred:
        task = replace(task, case=replace(pin(task.case, self.seed), outputs=None))
        with suppress(Exception):  # whatever needs values fails on the meta device
            if not isinstance(reference := choose_reference(task, self.plugins), BuiltIn):
                return _inferred(Expectation(reference, reference.prepare(_hollow_call(task)), self.seed))
        reference = choose_reference(task, self.plugins)
        if (size := case_bytes(task.case)) > self.run_bytes:
            raise Skip(f"its reference needs real data, and the case takes {shown_bytes(size)}")
        return _inferred(
            Expectation(reference, prepared(task, reference, self.seed, self.plugins), self.seed)
        )


def _inferred(expectation: Expectation) -> Inferred:
    return tuple(output.tensor for output in expectation.outputs)


def _hollow_call(task: Task) -> Call:
    tiny = map_tensors(lambda tensor: Tensor(dtype=tensor.dtype, shape=(0,)), task.case)
    inputs = each_array(
        lambda _, tensor: hollow(tensor.shape, element_type(tensor.dtype)[1]),
        draw(tiny, task.origin, 0).inputs,
        task.case.inputs,
    )
    return Call(task.case, inputs, inputs)
