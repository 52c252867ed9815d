"""The dtypes and shapes of a reference's results, learnt with as few values as it takes."""

import math

import torch

from opconv.execute.cases import Task
from opconv.execute.data.call import Call, arrays_in, each_array, lacks_values
from opconv.execute.data.drawing import case_seed, draw
from opconv.execute.data.elements import element_type, hollow, name_of
from opconv.execute.data.seeds import seed_globals
from opconv.execute.errors import Broken, Skip
from opconv.execute.references.plugins import npu
from opconv.execute.references.select import BuiltIn, choose_reference
from opconv.execute.sizes import SHAPE_RUN_BYTES, case_bytes, shown_bytes
from opconv.language import tr
from opconv.model.case import Tensor
from opconv.model.dtypes import WIDER
from opconv.model.walk import map_tensors


def warm_up() -> None:
    """The first call on the meta device imports for seconds."""
    torch.empty(2, device="meta").sin().softmax(0)


def reference_results(
    task: Task, call: Call, seed: int, values: npu.Values, plugins: bool = True
) -> tuple[Tensor, ...]:
    """With lists flattened."""
    reference, narrower = choose_reference(task, plugins), {}
    if lacks_values(call) and isinstance(reference, BuiltIn):
        raise Skip(
            tr(
                "its reference needs real data, and the case takes {shown_bytes}",
                shown_bytes=shown_bytes(case_bytes(task.case)),
            )
        )
    seed_globals(case_seed(call.case, seed, "input plugin"))
    reference.begin(call)
    with npu.without_device(values, is_device_side=False):
        try:
            arrays = reference.compute(call)
        except Exception as error:  # the CPU lacks some operators for half types
            if lacks_values(call) or not (wide := call.widen()).widened:
                raise
            try:
                arrays = reference.compute(wide)
            except Exception:
                raise error from None
            names = [name_of(array.dtype) for array in arrays_in(call.inputs)]
            narrower = {WIDER[name]: name for name in reversed(names) if name in WIDER}
    given = [array for array in arrays if array is not None]
    if not given:
        raise Broken(tr("{reference} returned nothing", reference=reference.name))
    return tuple(
        Tensor(dtype=narrower.get(name := name_of(one.dtype), name), shape=one.shape) for one in given
    )


def hollow_call(task: Task, most_elements: int = -1, seed: int = 0) -> Call:
    """A tensor of more elements than this has no values."""

    def is_large(tensor: Tensor) -> bool:
        return math.prod(tensor.shape) > most_elements

    small = map_tensors(lambda one: Tensor(dtype=one.dtype, shape=(0,)) if is_large(one) else one, task.case)
    inputs = each_array(
        lambda array, one: hollow(one.shape, element_type(one.dtype)[1]) if is_large(one) else array,
        draw(small, task.origin, seed).inputs,
        task.case.inputs,
    )
    return Call(task.case, inputs, inputs)


def valued_call(task: Task, seed: int, is_second: bool = False) -> tuple[Call, npu.Values]:
    """The drawn call. In a large one only the small tensors have values. The second has other values."""
    seed += is_second
    values: npu.Values = "alternating" if is_second else "ones"
    if case_bytes(task.case) > SHAPE_RUN_BYTES:
        return hollow_call(task, npu.MOST_ELEMENTS, seed), values
    return draw(task.case, task.origin, seed), values
