"""Steps towards the nearest data that a tool can draw."""

import math
from itertools import islice
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.language import tr
from opconv.model.case import Absent, Member
from opconv.model.contents import extent
from opconv.model.data import (
    Choice,
    Constant,
    Data,
    Number,
    Uniform,
    Values,
    is_number,
)
from opconv.model.dtypes import DTYPES, HALVES, DType
from opconv.model.walk import leaves

# No more elements than this are spelt out where the source gave fewer.
MOST_VALUES = 65536


def shaped(data: Values, shape: tuple[int, ...]) -> Values:
    """The values nested as the shape is, as TTK does it: reshaped if their number fits, else broadcast."""
    flat, count = list(leaves(data.values)), math.prod(shape)
    if not count:
        return data
    if len(flat) != count:
        tails = (math.prod(shape[start:]) for start in range(len(shape) + 1))
        if len(flat) not in tails or (len(flat) > 1 and not _is_tail(data.values, shape)):
            raise Unreadable(
                "inputs",
                tr("{count} values do not fill the shape {shape}", count=len(flat), shape=list(shape)),
            )
        if count > MOST_VALUES:
            raise Unreadable(
                "inputs",
                tr(
                    "the tool cannot draw this constant, and more than {most:,} values are not spelt out",
                    most=MOST_VALUES,
                ),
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


def lone_value(data: Values) -> Constant | None:
    flat = list(leaves(data.values))
    return Constant(flat[0]) if len(set(map(repr, flat))) == 1 and is_number(flat[0]) else None


def as_range(data: Data, limits: DType) -> Uniform | Constant:
    """Plain bounds around what the distribution gives."""
    if isinstance(data, Uniform):
        return _untruncated(data, limits) if data.truncate else data
    if isinstance(data, Values) and (constant := lone_value(data)):
        return constant
    if isinstance(data, Values):
        raise Unreadable(
            "inputs", tr("a row gives a tensor's elements by its name, which is not known; see --ops")
        )
    if isinstance(data, Choice) and data.values and all(map(is_number, data.values)):
        return Uniform(min(data.values, key=float), max(data.values, key=float))
    if (bounds := extent(data)) is None:
        raise Unreadable("inputs", tr("the data comes from a generator that only the case's own tool knows"))
    low, high = bounds
    if math.isnan(low) or math.isnan(high):
        return Constant("nan")
    low, high = (min(max(bound, limits.low), limits.high) for bound in (low, high))
    return Uniform(int(low), int(high)) if limits.kind in ("int", "bool") else Uniform(low, high)


def is_finite(*bounds: Number | None) -> bool:
    return all(isinstance(bound, int | float) for bound in bounds)


def _untruncated(data: Uniform, limits: DType) -> Uniform | Constant:
    """The whole numbers that cutting toward zero really gives."""
    if limits.kind == "bool":
        return Uniform(0, 1)
    if not is_finite(data.low, data.high):
        return replace(data, truncate=False)
    low: Any = data.low
    high: Any = data.high
    least = math.floor(low) + 1 if low < 0 else math.floor(low)
    most = math.ceil(high) - 1 if high > 0 else math.ceil(high)
    return Constant(least) if least >= most else Uniform(least, most)


def closed(data: Uniform, limits: DType) -> Uniform:
    """TTK plants both bounds in the data, so an open one moves inward to the next number."""

    def moved(bound: Any, is_open: bool, way: int) -> Any:
        if not is_open or not is_finite(bound):
            return bound
        if limits.kind in ("int", "bool"):
            return math.floor(bound) + 1 if way > 0 else math.ceil(bound) - 1
        grid = limits if limits.name in HALVES else DTYPES["float32"]  # wider floats take float32's steps
        return bound + way * max(abs(bound) * grid.step, grid.smallest)

    low, high = moved(data.low, data.low_open, 1), moved(data.high, data.high_open, -1)
    if is_finite(low, high) and low > high:
        raise Unreadable(
            "inputs",
            tr(
                "the open range from {low} to {high} is too narrow for {limits}",
                low=data.low,
                high=data.high,
                limits=limits.name,
            ),
        )
    return Uniform(low, high)


def with_data(nearest: Any, member: Member) -> Member:
    return member if isinstance(member, Absent) else replace(member, data=nearest(member.data, member.dtype))
