"""The special values that a case's data is sure to hold."""

import math
from typing import Any

from opconv.coverage.cells import Cell
from opconv.model.case import Absent, Case, Scalar, Tensor
from opconv.model.contents import sure_values
from opconv.model.data import NON_FINITE, Data
from opconv.model.dtypes import DTYPES, DType
from opconv.model.walk import members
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
        self._known: dict[tuple[int, str | None], tuple[Data, set[Cell], int]] = {}

    def __call__(self, case: Case) -> list[Cell]:
        cells: set[Cell] = set()
        for one in members(case.inputs):
            if isinstance(one, Absent) or one.data is None:
                continue
            key = id(one.data), one.dtype
            if key not in self._known:
                self._known[key] = one.data, *_cells(one.data, DTYPES.get(one.dtype or ""))
            _, found, fewest = self._known[key]
            if found and fewest <= _drawn_elements(one):
                cells |= found
        return sorted(cells)


def _drawn_elements(operand: Tensor | Scalar) -> int:
    """A constant input is a parameter, not data."""
    return 1 if isinstance(operand, Scalar) else 0 if operand.const else math.prod(operand.shape)


def _cells(data: Data, dtype: DType | None) -> tuple[set[Cell], int]:
    """The cells, and the fewest elements that hold them all."""
    if dtype is None or dtype.kind == "bool":
        return set(), 0
    values, fewest = sure_values(data)
    return {("value", "special", name) for value in values if (name := _special(value, dtype))}, fewest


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
