"""The nearest data that each tool can draw. Comparing the written case with its source names the change."""

import math
from itertools import islice
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.model.data import (
    Beta,
    Bounded,
    Choice,
    Constant,
    Custom,
    Data,
    File,
    Laplace,
    Normal,
    Number,
    Relu,
    Sigmoid,
    Softmax,
    Tanh,
    Uniform,
    Values,
    is_number,
)
from opconv.model.dtypes import DTYPES, HALVES, DType
from opconv.model.walk import leaves

# No more elements than this are spelt out where the source gave fewer.
MOST_VALUES = 65536


def for_ttk(data: Data | None, dtype: str | None) -> Data | None:
    if data is None or isinstance(data, Constant | File):
        return data
    bounds = _as_range(data, _limits(dtype))
    if not isinstance(bounds, Uniform) or bounds.include:
        return bounds
    return replace(_closed(bounds, _limits(dtype)), include_bounds=True)


def for_atk(data: Data | None, dtype: str | None) -> Data | None:
    if isinstance(data, File) or (isinstance(data, Values) and not _lone_value(data)):
        raise Unreadable("inputs", "ATK cannot state a tensor's elements, and random ones are another test")
    if data is None or isinstance(data, Constant | Normal | Choice | Custom):
        return data
    return _as_range(data, _limits(dtype))


def for_msopst(data: Data | None, dtype: str | None, shape: tuple[int, ...]) -> Data | None:
    limits = _limits(dtype)
    if isinstance(data, Constant) and _is_beyond_drawing(data.value, limits):
        if not math.prod(shape) or (limits.kind == "bool" and math.prod(shape) > MOST_VALUES):
            return Uniform(0, 1)
        return shaped(Values([_held(data.value, limits)]), shape)
    if isinstance(data, Normal) and not any(isinstance(part, tuple) for part in (data.mean, data.std)):
        # msOpST holds the two numbers to the rule for bounds, and adds a little to the second.
        return data if float(data.mean) < float(data.std) - 1e-4 else _for_msopst_range(data, limits)  # type: ignore[arg-type]
    if isinstance(data, Uniform | Normal | Choice | Custom):
        return _for_msopst_range(data, limits)
    return data


def shaped(data: Values, shape: tuple[int, ...]) -> Values:
    """The values nested as the shape is, as TTK does it: reshaped if their number fits, else broadcast."""
    flat, count = list(leaves(data.values)), math.prod(shape)
    if not count:
        return data
    if len(flat) != count:
        tails = (math.prod(shape[start:]) for start in range(len(shape) + 1))
        if len(flat) not in tails or (len(flat) > 1 and not _is_tail(data.values, shape)):
            raise Unreadable("inputs", f"{len(flat)} values do not fill the shape {list(shape)}")
        if count > MOST_VALUES:
            raise Unreadable(
                "inputs",
                f"the tool cannot draw this constant, and more than {MOST_VALUES:,} values are not spelt out",
            )
        flat *= count // len(flat)
    for size in reversed(shape[1:]):
        items = iter(flat)
        flat = [list(islice(items, size)) for _ in range(len(flat) // size)]
    return Values(flat)


def _is_tail(values: Any, shape: tuple[int, ...]) -> bool:
    sizes: list[int] = []
    while isinstance(values, list) and values:
        sizes += [len(values)] if sizes or len(values) > 1 else []
        values = values[0]
    return tuple(sizes) == shape[len(shape) - len(sizes) :]


def _limits(dtype: str | None) -> DType:
    return DTYPES.get(dtype or "", DTYPES["float32"])


def _lone_value(data: Values) -> Constant | None:
    flat = list(leaves(data.values))
    return Constant(flat[0]) if len(set(map(repr, flat))) == 1 and is_number(flat[0]) else None


def _as_range(data: Data, limits: DType) -> Uniform | Constant:
    """Plain bounds around what the distribution gives."""
    if isinstance(data, Uniform):
        return _untruncated(data, limits) if data.truncate else data
    if isinstance(data, Values) and (constant := _lone_value(data)):
        return constant
    if isinstance(data, Values):
        raise Unreadable(
            "inputs", "a row gives a tensor's elements by its name, which is not known; see --ops"
        )
    if isinstance(data, Choice) and data.values and all(map(is_number, data.values)):
        return Uniform(min(data.values, key=float), max(data.values, key=float))
    low, high = _extent(data)
    if math.isnan(low) or math.isnan(high):
        return Constant("nan")
    low, high = (min(max(bound, limits.low), limits.high) for bound in (low, high))
    return Uniform(int(low), int(high)) if limits.kind in ("int", "bool") else Uniform(low, high)


def _extent(data: Data) -> tuple[float, float]:
    match data:
        case Normal(mean, std):
            means, spread = _both(mean), 3 * max(map(abs, _both(std)))
            return round(min(means) - spread, 12), round(max(means) + spread, 12)
        case Laplace(mean, scale):
            return float(mean) - 6 * float(scale), float(mean) + 6 * float(scale)
        case Beta() | Softmax():
            return 0.0, 1.0
        case Relu(low, high):
            return max(float(low), 0.0), max(float(high), 0.0)
        case Sigmoid(low, high):
            return (1 + math.tanh(float(low) / 2)) / 2, (1 + math.tanh(float(high) / 2)) / 2
        case Tanh(low, high):
            return math.tanh(float(low)), math.tanh(float(high))
        case Bounded(low, high):
            return float(low), float(high)
    raise Unreadable("inputs", "the data comes from a generator that only the case's own tool knows")


def _both(parameter: Number | tuple[Number, Number]) -> list[float]:
    return list(map(float, parameter if isinstance(parameter, tuple) else [parameter]))


def _is_finite(*bounds: Number | None) -> bool:
    return all(isinstance(bound, int | float) for bound in bounds)


def _untruncated(data: Uniform, limits: DType) -> Uniform | Constant:
    """The whole numbers that cutting toward zero really gives."""
    if limits.kind == "bool":
        return Uniform(0, 1)
    if not _is_finite(data.low, data.high):
        return replace(data, truncate=False)
    low: Any = data.low
    high: Any = data.high
    least = math.floor(low) + 1 if low < 0 else math.floor(low)
    most = math.ceil(high) - 1 if high > 0 else math.ceil(high)
    return Constant(least) if least >= most else Uniform(least, most)


def _closed(data: Uniform, limits: DType) -> Uniform:
    """TTK plants both bounds in the data, so an open one moves inward to the next number."""

    def moved(bound: Any, is_open: bool, way: int) -> Any:
        if not is_open or not _is_finite(bound):
            return bound
        if limits.kind in ("int", "bool"):
            return math.floor(bound) + 1 if way > 0 else math.ceil(bound) - 1
        grid = limits if limits.name in HALVES else DTYPES["float32"]  # wider floats take float32's steps
        return bound + way * max(abs(bound) * grid.step, grid.smallest)

    low, high = moved(data.low, data.low_open, 1), moved(data.high, data.high_open, -1)
    if _is_finite(low, high) and low > high:
        raise Unreadable(
            "inputs", f"the open range from {data.low} to {data.high} is too narrow for {limits.name}"
        )
    return Uniform(low, high)


def _is_beyond_drawing(value: Number, limits: DType) -> bool:
    """msOpST draws even a constant: as a float64, and any bool at random."""
    return isinstance(value, str) or limits.kind == "bool" or (limits.kind == "int" and abs(value) > 2**53)


def _held(value: Number, limits: DType) -> Number:
    if limits.kind == "bool":
        return bool(float(value)) if isinstance(value, str) else bool(value)
    if limits.kind == "int" and isinstance(value, str):
        return {"inf": limits.high, "-inf": limits.low, "nan": 0}[value]
    return value


def _for_msopst_range(data: Data, limits: DType) -> Data:
    bounds = data if isinstance(data, Uniform) else _as_range(data, limits)
    if not isinstance(bounds, Uniform) or bounds.truncate:
        return bounds
    if limits.kind != "int":
        return bounds if "nan" not in (bounds.low, bounds.high) else Uniform(-2, 2)
    bounds = _closed(bounds, limits)
    # TTK keeps whole numbers inside the dtype, where msOpST would let them wrap.
    low: Any = math.ceil(max(bounds.low, limits.low)) if _is_finite(bounds.low) else limits.low  # type: ignore[type-var, arg-type]
    high: Any = math.floor(min(bounds.high, limits.high)) if _is_finite(bounds.high) else limits.high  # type: ignore[type-var, arg-type]
    if low >= high:
        return Constant(max(high, limits.low))
    # Draws are cut toward zero, so a bound that is to appear needs room beyond it.
    return Uniform(low - (-(2**53) < low < 0), high + (0 < high < 2**53), truncate=True)
