"""The special values that a case's data is sure to hold."""

import math
from collections.abc import Iterator
from typing import Any

from opconv.coverage.cells import Cell
from opconv.model.case import Absent, Case, Tensor, members
from opconv.model.data import NON_FINITE, Choice, Constant, Data, Uniform, Values
from opconv.model.dtypes import DTYPES, DType
from opconv.operators.declared.signature import Signature

_OF_FLOATS = (*NON_FINITE, "-0")
_LIMITS = ("min", "max")
_NEAR_LIMIT = 0.99  # cases write 3.4e38 for the limit of float32
_FINITE_ONLY = ("float4_e2m1", "float4_e1m2")
_NO_INFINITY = (*_FINITE_ONLY, "float8_e4m3fn", "float8_e8m0")


def value_goals(signature: Signature | None) -> list[Cell]:
    inputs = [one for one in signature.inputs if not one.value_depend] if signature else None
    dtypes = DTYPES if inputs is None else {dtype for one in inputs for dtype in one.dtypes or DTYPES}
    kinds = {DTYPES[dtype].kind for dtype in dtypes if dtype in DTYPES}
    names = (_OF_FLOATS if kinds & {"float", "complex"} else ()) + (_LIMITS if kinds - {"bool"} else ())
    return [("value", "special", name) for name in names]


class SpecialValues:
    """Judges the cases of one file, which share most of their data objects."""

    def __init__(self) -> None:
        # By identity, since -0.0 equals 0.0. Holding the object keeps its id in use.
        self._known: dict[tuple[int, str | None], tuple[Data, set[Cell]]] = {}

    def __call__(self, case: Case) -> list[Cell]:
        cells: set[Cell] = set()
        for one in members(case.inputs):
            if isinstance(one, Absent) or one.data is None:
                continue
            key = id(one.data), one.dtype
            if key not in self._known:
                self._known[key] = one.data, _cells(one.data, DTYPES.get(one.dtype or ""))
            found = self._known[key][1]
            if found and not (isinstance(one, Tensor) and (one.const or 0 in one.shape)):
                cells |= found
        return sorted(cells)


def _cells(data: Data, dtype: DType | None) -> set[Cell]:
    if dtype is None or dtype.kind == "bool":
        return set()
    return {("value", "special", name) for value in _certain(data) if (name := _special(value, dtype))}


def _certain(data: Data) -> Iterator[Any]:
    """A range counts only with the values that are planted in it: a draw may miss any other."""
    if isinstance(data, Constant):
        yield from (data.value, *data.include)
    elif isinstance(data, Values | Choice):
        yield from _flat(data.values)
    elif isinstance(data, Uniform):
        yield from data.include
        if data.include_bounds:
            ends = (data.low, data.low_open), (data.high, data.high_open)
            yield from (bound for bound, is_open in ends if not is_open)


def _flat(values: list[Any]) -> Iterator[Any]:
    for value in values:
        yield from _flat(value) if isinstance(value, list) else (value,)


def _special(value: Any, dtype: DType) -> str | None:
    if value in NON_FINITE and dtype.kind != "int":
        return None if dtype.name in (_FINITE_ONLY if value == "nan" else _NO_INFINITY) else str(value)
    if value in NON_FINITE:
        value = float(value)
    if not isinstance(value, int | float):
        return None
    if dtype.kind == "int":  # integers are clamped; 0 is no limit worth a test
        return "max" if value >= dtype.high else "min" if value <= dtype.low < 0 else None
    if value == 0:
        return "-0" if math.copysign(1, value) < 0 else None
    # Further out, the tools differ on whether the limit or an infinity is stored.
    if _NEAR_LIMIT * dtype.high <= abs(value) <= dtype.high * (1 + 2**-13):
        return "max" if value > 0 else "min"
    return None
