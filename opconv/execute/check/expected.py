"""A case's inputs, and the outputs that its reference expects."""

import dataclasses
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from opconv.execute.cases import Task
from opconv.execute.check.output_dtypes import may_wrap, refuse_impossible, unfit_value
from opconv.execute.data.call import Call, arrays_in, each_array
from opconv.execute.data.drawing import case_seed, draw
from opconv.execute.data.elements import cast, name_of
from opconv.execute.data.seeds import drew_since_seeding, seed_globals
from opconv.execute.data.storage import unpack
from opconv.execute.errors import Broken, Contradiction, Skip
from opconv.execute.references import plugins
from opconv.execute.references.base import LoadedReference
from opconv.execute.references.plugins.ttk_spec import Spec
from opconv.execute.references.select import BuiltIn, GoldenFiles
from opconv.execute.sizes import case_bytes, too_large
from opconv.execute.workers.handler import described, is_out_of_memory
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Tensor
from opconv.model.data import Constant, File, Values
from opconv.model.dtypes import WIDER
from opconv.model.walk import groups_of, map_tensors, members

# A few random elements may come out the same by chance, so a small output is drawn more often.
_FEW_ELEMENTS, _MANY_DRAWS = 1024, 16


class Output(NamedTuple):
    """An output as the case declares it, or else as the reference gave it. `place` counts list members."""

    place: int
    tensor: Tensor

    @property
    def label(self) -> str:
        return tr("output {tensor} ({dtype})", tensor=self.tensor.name or self.place, dtype=self.tensor.dtype)


def prepared(
    task: Task,
    reference: LoadedReference,
    seed: int,
    with_plugins: bool,
    recorded: Sequence[Any] | None = None,
) -> Call:
    """The inputs: those `recorded` by a device run, or else drawn and then shaped by the plugins."""
    if task.case.outputs and not task.case.expect:
        refuse_impossible(task)
    drawn = draw(task.case, task.origin, seed)
    open_shapes = frozenset(place for place, facts in enumerate(task.outputs) if facts.shape_from_data)

    def shaped(call: Call, by_input_function: bool = True) -> Call:
        if with_plugins:
            seed_globals(case_seed(call.case, seed, "input plugin"))
            if by_input_function and (shape_inputs := plugins.input_function(task)):
                call = shape_inputs(call)
        return dataclasses.replace(reference.prepare(call), open_shapes=open_shapes)

    if recorded is None:
        return shaped(drawn)
    # A reference that rewrites its inputs must arrive at the device's: from those, or from the drawn ones.
    given = drawn.with_stored(recorded)
    if (call := shaped(given, False)).has_arrays_of(given) or (call := shaped(drawn)).has_arrays_of(given):
        return call
    raise Skip(
        tr(
            "{reference} rewrites its inputs, and the dump's are not those of gen-data --seed {seed}",
            reference=reference.name,
            seed=seed,
        )
    )


class Expectation:
    """What the reference gives, as logical arrays by output place. Each precision is computed on demand."""

    def __init__(self, reference: LoadedReference, call: Call, seed: int, spec: Spec | None = None) -> None:
        self.reference, self.call, self._seed = reference, call, seed
        self.spec = spec or Spec()
        self.declared = bool(call.case.outputs)
        self._drew = False
        self._computed: dict[bool, list[Array | None] | Exception] = {}

    def refuse_beyond(self, max_bytes: int) -> None:
        """Outputs that the case does not state may be far larger than its inputs."""
        if self.declared:
            return
        try:
            case = replace(self.call.case, outputs=tuple(output.tensor for output in self.outputs))
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            raise Skip(tr("too large: its reference ran {described}", described=described(error))) from error
        if reason := too_large(case, case_bytes(case), max_bytes):
            raise Skip(reason)

    @cached_property
    def outputs(self) -> list[Output]:
        if self.declared:
            declared = enumerate(members(self.call.case.outputs or ()))
            return [Output(place, tensor) for place, tensor in declared if isinstance(tensor, Tensor)]
        arrays, narrower = self.plain, {}
        if isinstance(self._computed[False], Exception):  # only the widened call ran
            names = [name_of(array.dtype) for array in arrays_in(self.call.inputs)]
            narrower = {WIDER[name]: name for name in reversed(names) if name in WIDER}
        return [
            Output(place, Tensor(dtype=narrower.get(name := name_of(array.dtype), name), shape=array.shape))
            for place, array in enumerate(arrays)
            if array is not None
        ]

    @cached_property
    def wide(self) -> list[Array | None]:
        """On widened inputs, unless the reference cannot take those."""
        arrays = self._either(True)
        if not self.declared:
            return arrays if _shapes(arrays) == _shapes(self.plain) else self.plain
        if self._misfit(arrays):
            if fault := self._misfit(self.plain):
                raise Contradiction(fault)
            return self.plain
        return arrays

    def _misfit(self, arrays: list[Array | None]) -> str | None:
        for output in self.outputs:
            dtype, array = output.tensor.dtype, arrays[output.place]
            wraps = may_wrap(self.call.case, dtype)
            if array is not None and (value := unfit_value(array, dtype, wraps)) is not None:
                return tr(
                    "{label} cannot hold {value}, which {reference} gives",
                    label=output.label,
                    value=value,
                    reference=self.reference.name,
                )
        return None

    @property
    def is_random(self) -> bool:
        return bool(self.redrawn)

    @cached_property
    def redrawn(self) -> dict[int, Array]:
        """By place, each output that changes with the seed, as another seed gives it."""
        if isinstance(self.reference, BuiltIn | GoldenFiles):
            return {}
        widened = isinstance(self._compute(True), list)
        first, changed = self._either(widened), dict[int, Array]()
        given = {place: array for place, array in enumerate(first) if array is not None}
        for attempt in range(_MANY_DRAWS):
            arrays = self._attempt(self._wide_call if widened else self.call, f"reference {attempt}")
            if isinstance(arrays, list):
                with suppress(Contradiction):
                    for place, array in enumerate(self._held(arrays) if self.declared else arrays):
                        if array is not None and place in given and _differ(given[place], array):
                            changed[place] = array
                            del given[place]
            if not (self._drew and any(array.size <= _FEW_ELEMENTS for array in given.values())):
                break
        return changed

    @cached_property
    def plain(self) -> list[Array | None]:
        """On the inputs as they are, unless the reference takes only widened ones."""
        return self._either(False)

    @cached_property
    def _wide_call(self) -> Call:
        return self.call.widen() if self.reference.widens else self.call

    def _either(self, widened: bool) -> list[Array | None]:
        outcome = self._compute(widened)
        if isinstance(outcome, Exception):
            other = self._compute(not widened)
            # If both raise, the error of the call as the case states it is the one to report.
            outcome = other if widened or not isinstance(other, Exception) else outcome
        if isinstance(outcome, Exception):
            raise outcome
        return self._held(outcome) if self.declared else outcome

    def _compute(self, widened: bool) -> list[Array | None] | Exception:
        widened = widened and self._wide_call.widened
        if widened not in self._computed:
            self._computed[widened] = self._attempt(self._wide_call if widened else self.call)
        return self._computed[widened]

    def _attempt(self, call: Call, purpose: str = "reference") -> list[Array | None] | Exception:
        foreign = not isinstance(self.reference, BuiltIn)
        if foreign:
            seed_globals(case_seed(self.call.case, self._seed, purpose))
        try:
            arrays = self.reference.compute(call)
        except Exception as error:
            return error
        self._drew |= foreign and drew_since_seeding()
        if all(array is None for array in arrays):
            return Broken(tr("{reference} returned nothing", reference=self.reference.name))
        return arrays

    def _held(self, arrays: list[Array | None]) -> list[Array | None]:
        held: list[Array | None] = [None] * (self.outputs[-1].place + 1 if self.outputs else 0)
        # A reference may leave out the outputs that the case does not ask for.
        compact = len(arrays) == len(self.outputs) < len(held)
        for at, output in enumerate(self.outputs):
            at = at if compact else output.place
            if at < len(arrays) and (array := arrays[at]) is not None:
                held[output.place] = self._as_declared(array, output, at)
        if all(array is None for array in held):
            raise Broken(tr("{reference} gives none of the declared outputs", reference=self.reference.name))
        return held

    def _as_declared(self, array: Array, output: Output, at: int) -> Array:
        tensor, stored = output.tensor, self.reference.arrays == "stored"
        if tensor.shape_from_data:
            return array
        if self._is_buffer_for(array, output, at):
            self._open_shape(output)
            return array
        shape = tensor.stored_shape if stored else tensor.shape
        if array.shape != shape:
            if not array.size == math.prod(shape) == 1:  # kernels hold a scalar as one element
                gives = tr(
                    "{reference} gives {shape}", reference=self.reference.name, shape=list(array.shape)
                )
                raise Contradiction(
                    tr(
                        "{label} is declared as {shape}, but {gives}",
                        label=output.label,
                        shape=list(shape),
                        gives=gives,
                    )
                )
            array = array.reshape(shape)
        return unpack(array, tensor, groups_of(self.call.case)) if stored else array

    def _is_buffer_for(self, array: Array, output: Output, at: int) -> bool:
        """An API's output whose shape depends on the data is declared at its largest, with no mark."""
        shape = output.tensor.shape
        if self.call.case.level != "api" or array.shape == shape or array.ndim != len(shape):
            return False
        if any(size > largest for size, largest in zip(array.shape, shape, strict=True)):
            return False
        if output.place in self.call.open_shapes:
            return True
        for call in _with_other_data(self.call):
            others = self._attempt(call)
            if isinstance(others, list) and _shapes(others[at : at + 1]) not in ([], [None], [array.shape]):
                return True
        return False

    def _open_shape(self, output: Output) -> None:
        """Marks the output, for the backend too."""
        opened = replace(output.tensor, shape_from_data=True)
        case = map_tensors(lambda tensor: opened if tensor is output.tensor else tensor, self.call.case)
        self.call = dataclasses.replace(self.call, case=replace(self.call.case, outputs=case.outputs))
        self.outputs[self.outputs.index(output)] = Output(output.place, opened)


def _with_other_data(call: Call) -> Iterator[Call]:
    """With zeros, then with ones, in each tensor whose values the case leaves to chance."""
    for value in (0, 1):

        def filled(array: Array, tensor: Tensor, value: int = value) -> Array:
            fixed = tensor.const or isinstance(tensor.data, Constant | Values | File)
            return array if fixed else cast(np.full(array.shape, value, np.uint8), name_of(array.dtype))

        yield call.with_inputs(each_array(filled, call.inputs, call.case.inputs))


def _differ(one: Array, other: Array) -> bool:
    """By more than another order of summing would explain."""
    if one.shape != other.shape:
        return True
    if one.tobytes() == other.tobytes():
        return False
    if one.dtype.kind in "iub":
        return True
    return not np.allclose(cast(one, "complex128"), cast(other, "complex128"), atol=0, equal_nan=True)


def _shapes(arrays: list[Array | None]) -> list[tuple[int, ...] | None]:
    return [None if array is None else array.shape for array in arrays]
