"""Which values a tensor's data holds. Lint, coverage and the drawing of data all go by this."""

import math
from typing import Any

from opconv.model.data import (
    Beta,
    Bounded,
    Choice,
    Constant,
    Data,
    Laplace,
    Normal,
    Number,
    Relu,
    Sigmoid,
    Softmax,
    Tanh,
    Uniform,
    Values,
)
from opconv.model.walk import leaves

# With this many draws for each of its values, a choice misses one less than once in a million times.
_SURE_DRAWS = 20


def planted_values(data: Data) -> list[Any]:
    """The values that are put at random places, after the other elements are drawn."""
    if isinstance(data, Constant):
        return [data.value, *data.include] if data.include else []
    if not isinstance(data, Uniform):
        return []
    ends = ((data.low, data.low_open), (data.high, data.high_open)) if data.include_bounds else ()
    return [*data.include, *(bound for bound, is_open in ends if bound is not None and not is_open)]


def sure_values(data: Data) -> tuple[list[Any], int]:
    """The values that appear whatever the seed, and the fewest elements for which that holds.

    A range counts only with the values that are planted in it, since a draw may miss any other.
    """
    if isinstance(data, Values):
        return list(leaves(data.values)), 1
    if isinstance(data, Choice):
        values = list(leaves(data.values))
        return values, 1 if len(values) == 1 else _SURE_DRAWS * len(values)
    if isinstance(data, Constant) and not data.include:
        return [data.value], 1
    planted = planted_values(data)
    return planted, len(set(map(repr, planted)))  # by text, since -0.0 equals 0.0


def extent(data: Data) -> tuple[float, float] | None:
    """The bounds of nearly all draws, for a distribution that does not state them as Uniform does."""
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
    return None


def _both(parameter: Number | tuple[Number, Number]) -> list[float]:
    return list(map(float, parameter if isinstance(parameter, tuple) else [parameter]))
