"""Calling a backend, and bringing its outputs back to logical arrays."""

import math
from typing import Any

import numpy as np

from opconv.execute.backends.base import Backend
from opconv.execute.check.expected import Expectation, Output
from opconv.execute.data.call import Call, arrays_in, each_array
from opconv.execute.data.elements import cast, element_type, name_of
from opconv.execute.data.storage import unpack
from opconv.execute.errors import Broken, Contradiction, Skip
from opconv.execute.workers.handler import described
from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.elements import byte_count, from_device_bytes
from opconv.layouts.strided import Array
from opconv.model.dtypes import DTYPES
from opconv.model.walk import groups_of, leaves


def given_inputs(backend: Backend, call: Call) -> list[Any]:
    inputs = call.stored if backend.arrays == "stored" else call.inputs
    return each_array(lambda array, _: array.copy(), inputs, call.case.inputs)


def backend_outputs(backend: Backend, expectation: Expectation, first_may_do: bool = False) -> list[Any]:
    """The backend's outputs by place, as logical arrays; for one that cannot be, the text of its fault.

    `first_may_do` is for a dump of one list whose length only the reference knows.
    """
    call = expectation.call
    try:
        returned = list(leaves(backend.run(call.case, given_inputs(backend, call))))
    except (Skip, Broken, Contradiction, MemoryError):
        raise
    except Exception as error:
        raise Broken(tr("the backend raised {described}", described=described(error))) from error
    actual: list[Any] = [None] * len(expectation.wide)
    if first_may_do and len(returned) == 1:
        returned += [...] * len(actual)
    for output in expectation.outputs:
        if (expected := expectation.wide[output.place]) is not None:
            got = returned[output.place] if output.place < len(returned) else None
            if got is ...:  # a dump that never holds this output
                continue
            try:
                actual[output.place] = _brought_back(got, expected, output, backend, expectation)
            except (Contradiction, LayoutError) as fault:
                actual[output.place] = tr("{label}: {fault}", label=output.label, fault=fault)
    return actual


def _brought_back(
    got: Any, expected: Array, output: Output, backend: Backend, expectation: Expectation
) -> Array:
    tensor = output.tensor
    dtype = element_type(tensor.dtype)[0].name
    stored = backend.arrays == "stored" and not tensor.shape_from_data
    shape = tensor.stored_shape if stored else expected.shape
    stored_buffer = backend.arrays == "stored" and expectation.call.case.level == "api"
    if got is None:
        raise Contradiction(tr("the backend returned nothing for it"))
    if isinstance(got, bytes | bytearray | memoryview):
        if tensor.shape_from_data and len(got) == byte_count(dtype, tensor.shape):  # the whole buffer
            got = got[: byte_count(dtype, shape)]
        got = from_device_bytes(bytes(got), dtype, shape, bit_order="big")
    array = np.asarray(got)
    if (
        tensor.shape_from_data
        and stored_buffer
        and array.shape == tensor.shape
        and array.size >= expected.size
    ):
        array = array.ravel()[: expected.size].reshape(
            shape
        )  # the whole buffer, which is filled from its start
    if (given := name_of(array.dtype)) != dtype:
        if not _may_differ(array, dtype, expectation):
            raise Contradiction(tr("the backend gives {given}", given=given))
        if DTYPES[dtype].kind != "int" and DTYPES[given].bits > DTYPES[dtype].bits:
            array = cast(array, dtype)  # the reference is no more exact than that
    if array.shape != shape and not array.size == math.prod(shape) == 1:
        raise Contradiction(
            tr(
                "the backend gives the shape {shape}, not {other_shape}",
                shape=list(array.shape),
                other_shape=list(shape),
            )
        )
    array = array.reshape(shape)
    return unpack(array, tensor, groups_of(expectation.call.case)) if stored else array


def _may_differ(array: Array, dtype: str, expectation: Expectation) -> bool:
    """Where no dtype is declared, a reference may have left its result wider than the inputs."""
    known = DTYPES.get(name_of(array.dtype))
    if expectation.declared or known is None:
        return False
    is_an_inputs = any(array.dtype == given.dtype for given in arrays_in(expectation.call.inputs))
    if (known.name, dtype) == ("uint8", "bool"):  # torch.all and torch.any keep uint8
        return is_an_inputs
    return known.kind == DTYPES[dtype].kind and (known.kind == "int" or is_an_inputs)
