"""The first half of the test body: a case's inputs, and the outputs that its reference expects."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.execute import plugins
from opconv.execute.call import Call, arrays_in
from opconv.execute.chance import drew_since_seeding, seed_globals
from opconv.execute.choosing import BuiltIn
from opconv.execute.drawing import case_seed, draw
from opconv.execute.elements import WIDER, name_of
from opconv.execute.reference import Reference
from opconv.execute.sizes import case_bytes, too_large
from opconv.execute.storage import groups_of, unpack
from opconv.execute.task import Broken, Contradiction, Skip, Task
from opconv.execute.work import described, is_out_of_memory
from opconv.layouts.strided import Array
from opconv.model.case import Tensor, members


class Output(NamedTuple):
    """An output as the case declares it, or else as the reference gave it. `place` counts list members."""

    place: int
    tensor: Tensor

    @property
    def label(self) -> str:
        return f"output {self.tensor.name or self.place} ({self.tensor.dtype})"


def prepared(
    task: Task, reference: Reference, seed: int, with_plugins: bool, recorded: Sequence[Any] | None = None
) -> Call:
    """The inputs: those `recorded` by a device run, or else drawn and then shaped by the plugins."""
    drawn = draw(task.case, task.origin, seed)

    def shaped(call: Call, by_input_function: bool = True) -> Call:
        if with_plugins:
            seed_globals(case_seed(call.case, seed, "input plugin"))
            if by_input_function and (shape_inputs := plugins.input_function(task)):
                call = shape_inputs(call)
        return reference.prepare(call)

    if recorded is None:
        return shaped(drawn)
    # A reference that rewrites its inputs must arrive at the device's: from those, or from the drawn ones.
    given = drawn.with_stored(recorded)
    if (call := shaped(given, False)).has_arrays_of(given) or (call := shaped(drawn)).has_arrays_of(given):
        return call
    raise Skip(
        f"{reference.name} rewrites its inputs, and the dump's are not those of gen-data --seed {seed}"
    )


class Expectation:
    """What the reference gives, as logical arrays by output place. Each precision is computed on demand."""

    def __init__(self, reference: Reference, call: Call, seed: int) -> None:
        self.reference, self.call, self._seed = reference, call, seed
        self.declared = bool(call.case.outputs)
        self.is_random = False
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
            raise Skip(f"too large: its reference ran {described(error)}") from error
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
        if not self.declared and _shapes(arrays) != _shapes(self.plain):
            return self.plain
        return arrays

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
        widened = widened and self._wide_call is not self.call
        if widened not in self._computed:
            foreign = not isinstance(self.reference, BuiltIn)
            if foreign:
                seed_globals(case_seed(self.call.case, self._seed, "reference"))
            try:
                arrays = self.reference.compute(self._wide_call if widened else self.call)
                if all(array is None for array in arrays):
                    raise Broken(f"{self.reference.name} returned nothing")
                self._computed[widened] = arrays
            except Exception as error:
                self._computed[widened] = error
            self.is_random |= foreign and drew_since_seeding()
        return self._computed[widened]

    def _held(self, arrays: list[Array | None]) -> list[Array | None]:
        held: list[Array | None] = [None] * (self.outputs[-1].place + 1 if self.outputs else 0)
        # A reference may leave out the outputs that the case does not ask for.
        compact = len(arrays) == len(self.outputs) < len(held)
        for at, output in enumerate(self.outputs):
            at = at if compact else output.place
            if at < len(arrays) and (array := arrays[at]) is not None:
                held[output.place] = self._as_declared(array, output)
        if all(array is None for array in held):
            raise Broken(f"{self.reference.name} gives none of the declared outputs")
        return held

    def _as_declared(self, array: Array, output: Output) -> Array:
        tensor, stored = output.tensor, self.reference.arrays == "stored"
        if tensor.shape_from_data:
            return array
        shape = tensor.stored_shape if stored else tensor.shape
        if array.shape != shape:
            if not array.size == math.prod(shape) == 1:  # kernels hold a scalar as one element
                gives = f"{self.reference.name} gives {list(array.shape)}"
                raise Contradiction(f"{output.label} is declared as {list(shape)}, but {gives}")
            array = array.reshape(shape)
        return unpack(array, tensor, groups_of(self.call.case)) if stored else array


def _shapes(arrays: list[Array | None]) -> list[tuple[int, ...] | None]:
    return [None if array is None else array.shape for array in arrays]
