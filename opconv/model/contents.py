"""Which values a tensor's data holds. Lint, coverage and the drawing of data all go by this."""

from typing import Any

from opconv.model.data import Choice, Constant, Data, Uniform, Values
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
