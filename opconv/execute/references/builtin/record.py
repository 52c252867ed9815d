"""One built-in operator."""

import inspect
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from opconv.execute.data.call import attr_value
from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import torch
from opconv.execute.references.builtin.conversion import NUMPY, CallConversion
from opconv.execute.references.builtin.formula import Formula
from opconv.execute.references.builtin.parameters import GivenValue, key_of, match
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Attr, Case, Operand, OperandList, Tensor
from opconv.model.data import Constant, File, Values
from opconv.model.dtypes import DTYPES
from opconv.model.formats import PRIVATE_FORMATS
from opconv.model.promotion import rounds_integers
from opconv.model.walk import members, tensors
from opconv.operators.ops import Op, find_op

# These choose how a kernel is built or scheduled, not what it computes.
_HARMLESS = "dynamic_shape use_locking impl_mode is_contiguous opImplMode _op_impl_mode_enum #enable_pad"


@dataclass(frozen=True, eq=False)
class Operator(Formula):
    """A built-in reference, with its torch counterpart."""

    _last_asked: list[Any] = field(default_factory=lambda: [None, None], init=False, repr=False)

    @property
    def name(self) -> str:
        return self.serves.partition(" ")[0]

    @cached_property
    def ops(self) -> list[Op]:
        found = {name: find_op(name) for name in self.serves.split()}
        if missing := [name for name, op in found.items() if op is None]:
            raise LookupError(f"{missing[0]} needs a row in opconv.operators.ops")
        return [op for op in found.values() if op]

    @cached_property
    def _passed_over(self) -> set[str]:
        names = (*_HARMLESS.split(), *self.ignores.split(), *self.only)
        return {key_of(name) for name in names if not self.parameters.named(name)}

    @cached_property
    def _torch_declares(self) -> bool:
        return bool(inspect.getfullargspec(self.torch).kwonlyargs)

    @property
    def _stepwise(self) -> bool:
        """A formula of several steps, between which rounding and overflow must not fail a case."""
        return self.floating and callable(self.torch)

    def why_not(self, case: Case) -> str | None:
        """Why this record cannot compute the case. Values that it cannot handle raise `Skip` later."""
        if self._last_asked[0] is not case:  # the reference and the backend both ask
            try:
                reason = next(self._objections(case), None)
            except Skip as skip:
                reason = str(skip)
            self._last_asked[:] = case, reason and tr("the built-in {op} {reason}", op=case.op, reason=reason)
        answer: str | None = self._last_asked[1]
        return answer

    def _objections(self, case: Case) -> Iterator[str]:
        for _, tensor in tensors(case):
            if tensor.dtype not in DTYPES or DTYPES[tensor.dtype].kind not in self.kinds:
                yield tr("does not handle {dtype}", dtype=tensor.dtype or tr("a tensor without a dtype"))
            if tensor.format in PRIVATE_FORMATS and not self.elementwise:
                yield tr("needs the logical shape of a tensor in {format}", format=tensor.format)
        for name, values in self.only.items():
            for attr in case.attrs:
                if key_of(attr.name or "") == key_of(name) and attr_value(attr) not in (*values, None):
                    yield tr("does not handle {attr}={value!r}", attr=attr.name, value=attr.value)
        for name, (source, value) in self._match(case, [None] * len(case.inputs)).items():
            if type(source) is Attr and name in self.only and value not in self.only[name]:
                yield tr("does not handle {name}={value!r}", name=name, value=value)
            if type(source) is Tensor and name in self.plain and not _is_fixed(source):
                yield tr("needs fixed values for `{name}`, which the case draws at random", name=name)
            if (type(source) is OperandList) != (name in self.gathers.split()):
                yield tr(
                    "does not fit the parameters: `{name}` is a list where none is taken, or the reverse",
                    name=name,
                )

    def _match(self, case: Case, inputs: Sequence[Any]) -> dict[str, GivenValue]:
        return match(self.parameters, case, inputs, self.gathers.partition(" ")[0], self._passed_over)

    def may_widen(self, case: Case) -> bool:
        """Whether wider inputs change only the rounding of the result."""
        return self.widens and not (self.elementwise and rounds_integers(members(case.inputs)))

    def possible_dtypes(self, case: Case) -> list[frozenset[str] | None]:
        """For each declared output, with lists flattened, the dtypes that it can have; None if any."""
        conversion = CallConversion(
            self, case, self._match(case, list(map(_blank, case.inputs))), NUMPY, False
        )
        return [
            conversion.possible_dtypes(place) if type(output) is Tensor else None
            for place, output in enumerate(members(case.outputs or ()))
        ]

    def expected(self, case: Case, inputs: Sequence[Any]) -> list[Array | None]:
        """The outputs by NumPy, in their true shapes."""
        conversion = CallConversion(self, case, self._match(case, inputs), NUMPY, self._stepwise)
        with np.errstate(all="ignore"):
            return conversion.outputs(self._declared_call(self.numpy, conversion.arguments().values()))

    def on_torch(self, case: Case, inputs: Sequence[Any], device: str = "cpu") -> list[Array | None]:
        """The outputs as a kernel would give them: computed in float32 at least, and rounded once."""
        from opconv.execute.references.builtin.on_torch import library

        double = self._stepwise and device == "cpu"
        conversion = CallConversion(self, case, self._match(case, inputs), library(device), double)
        # A tensor that is made from numbers alone belongs on the device too.
        with nullcontext() if device == "cpu" else torch.device(device):
            return conversion.outputs(self.counterpart(*conversion.arguments().values()))

    def counterpart(self, *values: Any) -> Any:
        """Calls the torch function."""
        if isinstance(self.torch, str):
            return getattr(torch, self.torch)(*values)
        return self._declared_call(self.torch, values) if self._torch_declares else self.torch(*values)

    def _declared_call(self, function: Callable[..., Any], values: Iterable[Any]) -> Any:
        named = dict(zip(self.parameters.defaults, values, strict=True))
        return function(*[named.pop(name) for name in self.parameters.inputs], **named)


def _blank(operand: Operand) -> Any:
    """What stands for an operand's value where only its dtype counts."""
    return [_blank(item) for item in operand.items] if type(operand) is OperandList else operand


def _is_fixed(tensor: Tensor) -> bool:
    return 0 in tensor.shape or type(tensor.data) in (Constant, Values, File)


# Shorthands for the tables.
ANY_KIND = "bool int float complex"
rounded = partial(Operator, elementwise=True)
exact = partial(Operator, elementwise=True, widens=False)
real = partial(Operator, elementwise=True, floating=True)
moving = partial(Operator, widens=False, kinds=ANY_KIND)
floats = partial(Operator, floating=True)
