"""Data that suits a new dtype.

A part of a valid range is valid too, so a range is narrowed where it can be. Where too little would be
left, a plain range takes its place, on the same side of zero.
"""

import math
from typing import Any

from msgspec.structs import replace

from opconv.generate.targets import WIDE_FLOATS, Target, Targets, Unsafe, family, known_limits
from opconv.language import tr
from opconv.model.case import Tensor
from opconv.model.data import NON_FINITE, Constant, Data, File, Normal, Uniform, Values
from opconv.model.dtypes import DType
from opconv.model.walk import leaves
from opconv.operators.ops import domain_of
from opconv.operators.ops.op import Domain

# By bits, what no float of that width rounds to zero. Wider ones go by float16.
_SMALLEST = {4: 0.5, 8: 2.0**-6, 16: 2.0**-14}
_FEWEST_INTEGERS = 5
_FAR = 2**64  # beyond any integer dtype, and any range that is kept
# Larger data belongs to a test of overflow.
_PLAIN_SIZE = 1000


def data_for(tensor: Tensor, target: Target, op: str, targets: Targets) -> Data | None:
    """The data of one input once it has the target's dtype."""
    data, is_new, result = tensor.data, target.dtype not in (None, tensor.dtype), _converted_to(targets)
    if isinstance(data, File):
        raise Unsafe(tr("{target} is read from a file", target=target.name))
    is_free = not is_new and not result  # nothing forces a change, though odd floats are made plain
    if is_free and family(tensor.dtype)[0] != "float":
        return data
    dtype = known_limits(target.dtype or tensor.dtype)
    inputs = [other for other in targets.values() if other.is_input]
    if due := demanded(domain_of(op), inputs.index(target), dtype, tensor.const):
        return due
    # Where all inputs are read on the host, as the bounds of a range are, they decide the output's shape.
    is_exact = target.is_index or all(other.parameter.value_depend for other in inputs)
    if isinstance(data, Values) or (isinstance(data, Constant) and is_exact):
        return _same_values(data, dtype, is_exact, target.name) if is_new else data
    if target.is_index:
        return _same_integers(data, dtype, target.name)
    # A constant may be a condition of the operator, but as the main input it only makes a weak test.
    if isinstance(data, Constant) and (target != inputs[0] or tensor.const or math.prod(tensor.shape) == 1):
        is_plain = not isinstance(data.value, str) and abs(data.value) <= _PLAIN_SIZE
        return data if is_plain and is_free else Constant(number_for(data.value, dtype))
    if not isinstance(data, Uniform | Constant | Normal):
        if data is not None and is_new and family(dtype.name) != WIDE_FLOATS:
            raise Unsafe(
                tr(
                    "the distribution of {target} is not one for {dtype}",
                    target=target.name,
                    dtype=dtype.name,
                )
            )
        return data
    if tensor.dtype == "bool" != dtype.name and dtype.low <= 0:
        # A flag's range says nothing about numbers, except that zero matters.
        return Uniform(*suited_range(-4, 4, dtype, result), include_bounds=True, include=(0,))
    low, high = _bounds(data)
    if is_free and low < high and _SMALLEST[16] <= max(-low, high) <= _PLAIN_SIZE:
        return _without_specials(data)
    low, high = suited_range(low, high, dtype, result)
    return Uniform(low, high, include_bounds=getattr(data, "include_bounds", True))


def demanded(domain: Domain, place: int, dtype: DType, is_const: bool) -> Data | None:
    """What some operators need of an input, whatever the donor has."""
    if place == 0 and family(dtype.name) == WIDE_FLOATS and domain.needs_specials:
        return Uniform(-10, 10, include_bounds=True, include=("inf", "-inf", "nan"))
    if place == 1 and dtype.kind == "int" and domain.second_integers:
        low, high = domain.second_integers
        return Constant(high) if is_const else Uniform(low, high, include_bounds=True)
    return None


def number_for(value: Any, dtype: DType) -> int | float:
    """The value itself if it is moderate and the dtype holds it, else a plain one that is not zero."""
    is_rounded = family(dtype.name) == WIDE_FLOATS or dtype.kind == "complex"
    if _holds(dtype, value, not is_rounded) and abs(value) <= 100:
        return _as_kind(value, dtype)
    return _as_kind(2 if _holds(dtype, 2, True) else 1, dtype)


def _converted_to(targets: Targets) -> DType | None:
    """The output's dtype in a conversion. One that overflows is undefined, so the input must fit both."""
    if len(targets) != 2:
        return None
    source, result = targets.values()
    if not source.is_input or result.is_input or result.carried or result.dtype in (None, "bool"):
        return None
    return known_limits(result.dtype) if result.varies else None


def _as_kind(value: float, dtype: DType) -> int | float:
    return int(value) if dtype.kind in ("int", "bool") else float(value)


def _holds(dtype: DType, value: Any, exactly: bool) -> bool:
    if not isinstance(value, int | float) or not dtype.low <= value <= dtype.high:
        return False
    if dtype.kind in ("int", "bool"):
        return value == int(value)
    if value and abs(value) < _SMALLEST[min(dtype.bits, 16)]:
        return False
    return not exactly or (math.frexp(value)[0] * 2**dtype.precision).is_integer()


def _same_values(data: Values | Constant, dtype: DType, exactly: bool, name: str) -> Data:
    def typed(value: Any) -> Any:
        return list(map(typed, value)) if isinstance(value, list) else _as_kind(value, dtype)

    stated = data.values if isinstance(data, Values) else data.value
    if not all(_holds(dtype, value, exactly) for value in leaves(stated)):
        raise Unsafe(tr("the values of {name} do not fit {dtype}", name=name, dtype=dtype.name))
    return Values(typed(stated)) if isinstance(data, Values) else Constant(typed(stated))


def _same_integers(data: Data | None, dtype: DType, name: str) -> Data | None:
    """Indices are valid only within their range, so there is no other to fall back on."""
    if data is None:
        return None
    if isinstance(data, Uniform):
        low, high = _bounds(data)
        # The least integer has no opposite.
        low, high = math.ceil(max(low, -dtype.high, dtype.low)), math.floor(min(high, dtype.high))
        if low <= high:
            include = tuple(value for value in data.include if _holds(dtype, value, True))
            return replace(data, low=low, high=high, include=include or ()) if low < high else Constant(low)
    raise Unsafe(tr("the values of {name} do not fit {dtype}", name=name, dtype=dtype.name))


def _bounds(data: Uniform | Constant | Normal) -> tuple[float, float]:
    def value(bound: Any, otherwise: float) -> float:
        return min(max(bound, -_FAR), _FAR) if isinstance(bound, int | float) else otherwise

    if isinstance(data, Uniform):
        return value(data.low, -_FAR), value(data.high, _FAR)
    if isinstance(data, Constant):
        return value(data.value, 1), value(data.value, 1)
    mean, spread = value(data.mean, 0), 3 * value(data.std, 1)
    return mean - spread, mean + spread


def _without_specials(data: Data) -> Data:
    if not isinstance(data, Uniform):
        return data
    return replace(data, include=tuple(value for value in data.include if value not in NON_FINITE) or ())


def suited_range(low: float, high: float, dtype: DType, result: DType | None) -> tuple[float, float]:
    """Bounds for `dtype` in place of these. They also fit `result`, the dtype that it is converted to."""
    if dtype.kind == "bool" or dtype.bits == 1:
        return 0, 1
    if dtype.name == "float8_e8m0":
        return 0.125, 128.0
    both = (dtype, result or dtype)
    is_whole = any(one.kind == "int" for one in both)
    bits = min(one.bits for one in both)
    # Sums and products of a few such values still fit.
    size = 100 if bits > 16 else 10
    least, most = max(-size, *(one.low for one in both)), min(size, *(one.high for one in both))
    start, end = max(low, least), min(high, most)
    if is_whole:
        is_useful = start < end and math.floor(end) - math.ceil(start) + 1 >= _FEWEST_INTEGERS
    else:
        smallest = _SMALLEST[min(bits, 16)]
        start, end = max(start, smallest) if start > 0 else start, min(end, -smallest) if end < 0 else end
        reach = max(-start, end)
        # Several steps of the dtype must lie between the bounds.
        is_useful = end - start >= reach / (32 if bits > 8 else 2) and reach >= smallest * min(bits, 16) / 2
    if not is_useful:
        # Small floats stay below 1, where many functions' domains end.
        is_small = not is_whole and bits > 4 and min(abs(low), abs(high)) < 1 >= max(-low, high)
        near, far = (0.125, 0.875) if is_small else (1, 10)
        if low >= 0 or (high <= 0 and least == 0):
            start, end = (0 if low <= 0 <= high and low < high else near), far
        else:
            start, end = -far, (far if high > 0 else -near)
        start, end = max(start, least), min(end, most)
    return (math.ceil(start), math.floor(end)) if dtype.kind == "int" else (start, end)
