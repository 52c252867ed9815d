"""The one test body, which serves every backend."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from msgspec.structs import replace

from opconv.execute.backend import Backend
from opconv.execute.call import arrays_in, each_array, flattened
from opconv.execute.choosing import built_in, choose_reference
from opconv.execute.compare.routing import choose
from opconv.execute.drawing import pin
from opconv.execute.elements import element_type, name_of
from opconv.execute.expectation import Expectation, Output, prepared
from opconv.execute.reference import Reference
from opconv.execute.storage import groups_of, unpack
from opconv.execute.task import Broken, Contradiction, Result, Skip, Task, result
from opconv.execute.torch_backend import Torch, is_reference_too
from opconv.execute.work import Work, described
from opconv.layouts import LayoutError
from opconv.layouts.elements import byte_count, from_device_bytes
from opconv.layouts.strided import Array
from opconv.model.dtypes import DTYPES
from opconv.support.errors import OpconvError
from opconv.support.words import counted, shown


@cache
def _opened(factory: Callable[[str], Backend], argument: str) -> Backend:
    try:
        return factory(argument)
    except OpconvError:
        raise
    except Exception as error:
        raise OpconvError(f"cannot start the backend: {described(error)}") from error


@dataclass(frozen=True)
class Tester(Work[Result]):
    factory: Callable[[str], Backend] = Torch
    argument: str = ""
    seed: int = 0
    compare: str | None = None

    def start(self) -> None:
        _opened(self.factory, self.argument)

    def __call__(self, task: Task) -> Result:
        return run_case(task, _opened(self.factory, self.argument), self.seed, self.plugins, self.compare)


def run_case(
    task: Task, backend: Backend, seed: int = 0, plugins: bool = False, compare: str | None = None
) -> Result:
    """Raises what `guarded` turns into the other verdicts."""
    task = replace(task, case=pin(task.case, seed))
    case = task.case
    if case.backward:
        raise Skip("opconv does not run the backward pass")
    if case.expect and not backend.validates_arguments:
        raise Skip("an expected failure is judged only on a backend that validates its arguments")
    alone = backend.why_not(case)
    # torch on the CPU stands in for no device, so what it cannot run is still worth its reference's check.
    stand_in = isinstance(backend, Torch) and backend.on_cpu
    if alone and not stand_in:
        raise Skip(alone)
    if case.expect:
        return _expected_failure(task, backend, seed, plugins)

    reference = choose_reference(task, plugins)
    if is_reference_too(backend, case, reference.name):
        reference = built_in(case) or reference
    if is_reference_too(backend, case, reference.name):
        alone = "the torch backend would be the same computation"
    expectation = Expectation(reference, prepared(task, reference, seed, plugins, backend.inputs(case)), seed)
    arrays = expectation.wide if expectation.declared else expectation.plain
    alone = alone or reference.keeps_inputs
    if not alone:
        try:
            return _compared(task, expectation, _backend_outputs(backend, expectation), compare)
        except Skip as reason:
            if not stand_in:
                raise
            alone = str(reason)
    count = counted(sum(array is not None for array in arrays), "output")
    verified = f"gives {count} of the declared shape" if expectation.declared else f"runs and gives {count}"
    return result(task, "checked", f"the reference {verified}; {alone}", None, reference.name)


def _given(backend: Backend, call: Any) -> list[Any]:
    inputs = call.stored if backend.arrays == "stored" else call.inputs
    return each_array(lambda array, _: array.copy(), inputs, call.case.inputs)


def _expected_failure(task: Task, backend: Backend, seed: int, plugins: bool) -> Result:
    call = prepared(task, Reference(), seed, plugins)
    wanted = (task.case.expect and task.case.expect.message) or ""
    try:
        backend.run(call.case, _given(backend, call))
    except (Skip, MemoryError):
        raise
    except Exception as error:
        if _matches(wanted, str(error)):
            return result(task, "pass", f"refused as expected: {described(error)}")
        return result(task, "fail", f"expected a refusal with {shown(wanted)}, but got {described(error)}")
    return result(task, "fail", "the call was expected to fail, but it ran")


def _matches(wanted: str, message: str) -> bool:
    try:
        return wanted in message or bool(re.search(wanted, message))
    except re.error:
        return False


def _backend_outputs(backend: Backend, expectation: Expectation) -> list[Any]:
    """The backend's outputs by place, as logical arrays; for one that cannot be, the text of its fault."""
    call = expectation.call
    try:
        returned = list(flattened(backend.run(call.case, _given(backend, call))))
    except (Skip, Broken, Contradiction, MemoryError):
        raise
    except Exception as error:
        raise Broken(f"the backend raised {described(error)}") from error
    actual: list[Any] = [None] * len(expectation.wide)
    for output in expectation.outputs:
        if (expected := expectation.wide[output.place]) is not None:
            got = returned[output.place] if output.place < len(returned) else None
            try:
                actual[output.place] = _brought_back(got, expected, output, backend, expectation)
            except (Contradiction, LayoutError) as fault:
                actual[output.place] = f"{output.label}: {fault}"
    return actual


def _brought_back(
    got: Any, expected: Array, output: Output, backend: Backend, expectation: Expectation
) -> Array:
    tensor = output.tensor
    dtype = element_type(tensor.dtype)[0].name
    stored = backend.arrays == "stored" and not tensor.shape_from_data
    shape = tensor.stored_shape if stored else expected.shape
    if got is None:
        raise Contradiction("the backend returned nothing for it")
    if isinstance(got, bytes | bytearray | memoryview):
        if tensor.shape_from_data and len(got) == byte_count(dtype, tensor.shape):  # the whole buffer
            got = got[: byte_count(dtype, shape)]
        got = from_device_bytes(bytes(got), dtype, shape, bit_order="big")
    array = np.asarray(got)
    if name_of(array.dtype) != dtype and not _may_differ(array, dtype, expectation):
        raise Contradiction(f"the backend gives {name_of(array.dtype)}")
    if array.shape != shape and not array.size == math.prod(shape) == 1:
        raise Contradiction(f"the backend gives the shape {list(array.shape)}, not {list(shape)}")
    array = array.reshape(shape)
    return unpack(array, tensor, groups_of(expectation.call.case)) if stored else array


def _may_differ(array: Array, dtype: str, expectation: Expectation) -> bool:
    """Where no dtype is declared, a reference may have left its result wider than the inputs."""
    known = DTYPES.get(name_of(array.dtype))
    if expectation.declared or known is None or known.kind != DTYPES[dtype].kind:
        return False
    return known.kind == "int" or any(
        array.dtype == given.dtype for given in arrays_in(expectation.call.inputs)
    )


def _compared(task: Task, expectation: Expectation, actual: list[Any], override: str | None) -> Result:
    reference = expectation.reference
    faults = [got for got in actual if isinstance(got, str)]
    if faults:
        return result(task, "fail", _joined(faults), None, reference.name)
    sizes = [got.size for got in actual if got is not None]
    methods, notes = {"the plugin's own": None}, {}
    own = None if override else reference.compare(actual, expectation.wide)
    if own is None:
        faults, methods, notes = _by_method(task, expectation, actual, override)
    faults += own or []
    method = ", ".join(methods)
    if faults and expectation.is_random and "distribution" not in methods:
        reason = "the reference draws random numbers, so only dtypes and shapes could be compared"
        return result(task, "checked", reason, None, reference.name)
    if faults:
        return result(task, "fail", "\n".join([_joined(faults), *notes]), method, reference.name)
    reason = f"compared {counted(sum(sizes), 'element')} in {counted(len(sizes), 'output')}"
    if open_outputs := len(expectation.outputs) - len(sizes):
        reason += f"; the reference leaves {counted(open_outputs, 'output')} open"
    return result(task, "pass", "; ".join([reason, *notes]), method, reference.name)


def _by_method(
    task: Task, expectation: Expectation, actual: list[Any], override: str | None
) -> tuple[list[str], dict[str, None], dict[str, None]]:
    reference = expectation.reference
    faults, methods, notes = [], {}, {}
    got_all, wide = reference.before_comparing(actual, expectation.wide)
    for output in expectation.outputs:
        place = output.place
        if actual[place] is None:
            continue
        got, dtype = got_all[place], name_of(actual[place].dtype)
        method = choose(task.case, override, place, dtype, reference.standards)
        plain = reference.before_comparing(actual, expectation.plain)[1][place] if method.three_way else None
        fault = method.differences(got, wide[place], plain)
        if fault and (method.exact or DTYPES[dtype].kind in ("int", "bool")):
            # Rounding decides such a result, so either precision of the reference is right.
            plain = reference.before_comparing(actual, expectation.plain)[1][place]
            if plain is not None and plain.shape == got.shape and not method.differences(got, plain, plain):
                fault = None
        methods[method.name] = None
        notes |= {method.note: None} if method.note else {}
        faults += [f"{output.label}: {fault}"] if fault else []
    return faults, methods, notes


def _joined(faults: list[str]) -> str:
    more = [f"and {counted(len(faults) - 3, 'other output')}"] if len(faults) > 3 else []
    return "\n".join(faults[:3] + more)
