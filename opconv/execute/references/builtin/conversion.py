"""How a case's values get to a record's function, and its results back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from msgspec.structs import replace

from opconv.execute.data.elements import cast, name_of
from opconv.execute.errors import Skip
from opconv.execute.references.builtin.formula import Formula
from opconv.execute.references.builtin.parameters import GivenValue
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Scalar, Tensor
from opconv.model.dtypes import DTYPES, HALVES, named_dtype
from opconv.model.promotion import castable, common_dtype
from opconv.model.walk import leaves, members
from opconv.operators.ops import find_op, output_dtypes


class Library(NamedTuple):
    """NumPy or torch. Each side converts with its own, so that a fault in one shows."""

    adopt: Callable[[Array], Any]
    convert: Callable[[Any, str], Any]
    dtype_of: Callable[[Any], str]
    deliver: Callable[[Any, str], Any]


NUMPY = Library(
    np.asarray,
    cast,
    lambda value: name_of(np.asarray(value).dtype),
    lambda value, name: cast(np.asarray(value), name),
)


def _typed(given: GivenValue) -> Any:
    """A tensor as the case declares it, and a scalar as its value."""
    source, value = given
    if type(source) is OperandList:
        return [_typed(GivenValue(*pair)) for pair in zip(source.items, value, strict=True)]
    return source if type(source) is Tensor else value


class CallConversion:
    """For one call. With `double`, floats are computed as float64."""

    def __init__(
        self, record: Formula, case: Case, given: Mapping[str, GivenValue], library: Library, double: bool
    ) -> None:
        self._record, self._case, self._given = record, case, given
        self._library, self._double = library, double
        self._operands = [
            name for name in record.parameters.inputs if name in given and name not in record.plain
        ]
        typed = [_typed(given[name]) for name in self._operands if name not in record.apart.split()]
        self._common = common_dtype(leaves(typed), tiered=case.level != "kernel")
        self._asked = self._dtype(given["dtype"].value) if "dtype" in given else None

    def _dtype(self, value: Any) -> str:
        """An API's `dtype` parameter: the input is cast to it, and the result has it."""
        name = named_dtype(value)
        if name is None or name not in DTYPES or DTYPES[name].kind not in self._record.kinds:
            raise Skip(tr("the built-in {op} does not handle dtype={value!r}", op=self._case.op, value=value))
        return name

    def arguments(self) -> dict[str, Any]:
        """Every parameter's value, in the record's order."""
        values = self._record.parameters.defaults | {name: given.value for name, given in self._given.items()}
        for name, value in values.items():
            if name == "case":
                values[name] = self._case
            elif name in self._operands:
                values[name] = self._operand(name, value)
            elif name in self._record.plain and value is not None:
                values[name] = self._plain(name, np.asarray(value))
        return values

    def _operand(self, name: str, value: Any) -> Any:
        record, convert = self._record, self._library.convert
        if isinstance(value, list) and name in record.gathers.split():
            return [self._operand(name, item) for item in value]
        if value is None:
            raise Skip(
                tr(
                    "the built-in {op} does not handle an absent member of `{name}`",
                    op=self._case.op,
                    name=name,
                )
            )
        own = name_of((array := np.asarray(value)).dtype)
        operand = convert(self._library.adopt(array), DTYPES[own].working)
        if name in record.apart.split():
            return operand
        meets = record.elementwise or DTYPES[own].kind == "float"
        target = self._asked or (meets and self._common) or own
        # Operands are promoted first, and only then widened. torch keeps a single number unrounded.
        if target != own and (self._asked or not record.widens or array.ndim):
            operand = convert(operand, target)
        if self._double:
            target = "complex128" if DTYPES[target].kind == "complex" else "float64"
        elif record.floating and DTYPES[target].kind in ("bool", "int"):
            target = "float32"
        return convert(operand, DTYPES[target].working)

    def _plain(self, name: str, array: Array) -> Any:
        flat = cast(array, DTYPES[name_of(array.dtype)].working).ravel().tolist()
        # Real cases have float axes.
        flat = [int(one) if abs(one) < 2**53 and one == int(one) else one for one in flat]
        if name not in self._record.numbers.split():
            return flat
        if len(flat) != 1:
            raise Skip(
                tr(
                    "the built-in {op} needs one value for `{name}`, not {count}",
                    op=self._case.op,
                    name=name,
                    count=len(flat),
                )
            )
        return flat[0]

    def outputs(self, results: Any) -> list[Array | None]:
        """The results in their declared dtypes, with lists flattened."""
        declared = dict(enumerate(members(self._case.outputs or ())))
        return [
            self._output(place, result, declared.get(place)) for place, result in enumerate(leaves(results))
        ]

    def _output(self, place: int, result: Any, declared: Any) -> Any:
        if result is None or type(declared) is Absent:
            return None
        if declared is None:
            return self._library.deliver(result, self._due(place)[1] or self._library.dtype_of(result))
        if place in self._record.statistics and math.prod(declared.shape) == math.prod(result.shape):
            result = result.reshape(declared.shape)
        return self._library.deliver(result, declared.dtype)

    @cached_property
    def _row_dtypes(self) -> list[tuple[str, str | None]]:
        """Each output's word in the operator's row and its dtype, for the arguments as they were matched."""
        op = find_op(self._case.op)
        assert op is not None
        inputs = tuple(_as_operand(self._given.get(name)) for name in self._record.parameters.inputs)
        asked = (Attr(name="dtype", type="dtype", value=self._asked),) if self._asked else ()
        named = tuple(attr for attr in self._case.attrs if attr.name)
        dtypes = output_dtypes(op, replace(self._case, inputs=inputs[: len(op.inputs)], attrs=asked + named))
        return [
            (rule.dtype, one) for rule, each in zip(op.outputs, dtypes, strict=True) for one in leaves(each)
        ]

    def _due(self, place: int) -> tuple[str, str | None]:
        """The parts of a split, however many, are all like the first."""
        return self._row_dtypes[min(place, len(self._row_dtypes) - 1)]

    def possible_dtypes(self, place: int) -> frozenset[str] | None:
        """What an output may be declared as, or None if anything. Kernels often allow several."""
        record, (word, due) = self._record, self._due(place)
        if due is None or due not in DTYPES:
            return None
        if self._case.level == "api":  # an API casts its result to the dtype of `out`
            return castable(due)
        given = {getattr(one, "dtype", None) or due for one in members(self._case.inputs)}
        dtypes, kind = {due, *record.also_gives.split()}, DTYPES[due].kind
        if record.elementwise or record.widens or record.floating:
            dtypes |= {one for one in given if DTYPES[one].kind == kind}
        if record.floating and all(DTYPES[one].kind in ("bool", "int") for one in given):
            dtypes |= {*HALVES, "float32"}
        is_accumulated = record.widens and not record.elementwise  # so it may be left in a wider dtype
        if kind == "int" and (is_accumulated or word in ("index", "int32")):
            dtypes |= {"int32", "int64"}
        return frozenset({*dtypes, DTYPES[due].working} if is_accumulated else dtypes)


def _as_operand(given: GivenValue | None) -> Operand:
    """A number that a case gives as an attribute is a scalar to the operator."""
    if given is None:
        return Absent()
    if isinstance(given.source, Tensor | OperandList):
        return given.source
    return Scalar(dtype=common_dtype([given.value]))
