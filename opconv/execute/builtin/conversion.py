"""How a case's values get to a record's function, and its results back."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from opconv.execute.builtin.parameters import Given
from opconv.execute.call import flattened
from opconv.execute.elements import cast, name_of
from opconv.execute.task import Skip
from opconv.layouts.strided import Array
from opconv.model.case import Absent, Case, OperandList, Tensor, members
from opconv.model.dtypes import DTYPES, dtype_name
from opconv.model.promotion import castable, common_dtype
from opconv.operators.readers.text import DTYPE_CODES

if TYPE_CHECKING:
    from opconv.execute.builtin.record import Operator

_BY_CODE = {code: name for name, code in DTYPE_CODES.items()}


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


@cache
def _working(name: str) -> str:
    """The dtype that holds `name`'s values while they are computed with."""
    if DTYPES[name].kind == "float" and DTYPES[name].bits < 32:
        return "float32"
    return {"complex32": "complex64", "int4": "int8", "uint1": "uint8"}.get(name, name)


def _typed(given: Given) -> Any:
    """A tensor as the case declares it, and a scalar as its value."""
    source, value = given
    if type(source) is OperandList:
        return [_typed(Given(*pair)) for pair in zip(source.items, value, strict=True)]
    return source if type(source) is Tensor else value


class Conversion:
    """For one call. With `double`, floats are computed as float64."""

    def __init__(
        self, record: Operator, case: Case, given: Mapping[str, Given], library: Library, double: bool
    ) -> None:
        self._record, self._case, self._given = record, case, given
        self._library, self._double = library, double
        self._operands = [
            name for name in record.parameters.inputs if name in given and name not in record.plain
        ]
        typed = [_typed(given[name]) for name in self._operands if name not in record.apart.split()]
        self._common = common_dtype(flattened(typed), tiered=case.level != "kernel")
        self._first = getattr(next(flattened(typed), None), "dtype", None)
        self._asked = self._dtype(given["dtype"].value) if "dtype" in given else None
        self._stated = {getattr(one, "dtype", None) or "" for one in flattened(typed)} - {""}

    def possible_dtypes(self, gives: str) -> frozenset[str] | None:
        """What an output may be declared as. `Operator.gives` explains the words."""
        common = self._asked or (self._first if self._record.keeps_dtype else None) or self._common
        if gives == "any" or common is None:
            return None
        record, kind = self._record, DTYPES[common].kind
        if gives in ("bool", "uint8", "float16"):
            dtypes = {gives}
        elif gives == "index":
            dtypes = {"int32", "int64"}
        elif gives == "real" and kind == "complex":
            dtypes = {f"float{DTYPES[common].bits // 2}"}
        elif record.floating and gives != "quotient" and kind in ("bool", "int"):
            dtypes = {"float16", "bfloat16", "float32"}
        else:
            dtypes = {common, *(one for one in self._stated if DTYPES[one].kind == kind)}
            if gives == "quotient" and kind in ("bool", "int"):
                dtypes.add("float32")
            if gives == "sum" and not self._asked:
                dtypes |= {"int32", "int64"} if kind in ("bool", "int") else {_working(common)}
        if self._case.level == "api":  # an API casts its result to the dtype of `out`
            return frozenset().union(*map(castable, dtypes))
        return frozenset(dtypes)

    def _dtype(self, value: Any) -> str:
        """An API's `dtype` parameter: the input is cast to it, and the result has it."""
        name = _BY_CODE.get(value) if type(value) is int else dtype_name(str(value))
        if name is None or name not in DTYPES or DTYPES[name].kind not in self._record.kinds:
            raise Skip(f"the built-in {self._case.op} does not handle dtype={value!r}")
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
            raise Skip(f"the built-in {self._case.op} does not handle an absent member of `{name}`")
        own = name_of((array := np.asarray(value)).dtype)
        operand = convert(self._library.adopt(array), _working(own))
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
        return convert(operand, _working(target))

    def _plain(self, name: str, array: Array) -> Any:
        flat = cast(array, _working(name_of(array.dtype))).ravel().tolist()
        # Real cases have float axes.
        flat = [int(one) if abs(one) < 2**53 and one == int(one) else one for one in flat]
        if name not in self._record.numbers.split():
            return flat
        if len(flat) != 1:
            raise Skip(f"the built-in {self._case.op} needs one value for `{name}`, not {len(flat)}")
        return flat[0]

    def outputs(self, results: Any) -> list[Array | None]:
        """The results in their declared dtypes, with lists flattened."""
        declared = dict(enumerate(members(self._case.outputs or ())))
        return [
            self._output(place, result, declared.get(place))
            for place, result in enumerate(flattened(results))
        ]

    def _output(self, place: int, result: Any, declared: Any) -> Any:
        if result is None or type(declared) is Absent:
            return None
        if declared is None:
            return self._library.deliver(result, self._undeclared(self._library.dtype_of(result)))
        if place in self._record.statistics and math.prod(declared.shape) == math.prod(result.shape):
            result = result.reshape(declared.shape)
        return self._library.deliver(result, declared.dtype)

    def _undeclared(self, computed: str) -> str:
        """The dtype that torch would give a result which was computed in another."""
        kind, common = DTYPES[computed].kind, DTYPES[self._common or computed]
        if self._asked:
            return self._asked
        if self._record.keeps_dtype and self._first and DTYPES[self._first].kind == kind == "int":
            return str(self._first)
        if kind == common.kind and (kind != "int" or self._record.elementwise):
            return common.name
        if kind == "float":
            return f"float{common.bits // 2}" if common.kind == "complex" else "float32"
        return computed
