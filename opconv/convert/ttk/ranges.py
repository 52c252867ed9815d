"""TTK's data ranges, `(low, high, extra...)`, read and written."""

import math
from collections.abc import Sequence
from typing import Any

from opconv.convert.casefile import Remark
from opconv.convert.shared.vocabulary import reversed_range
from opconv.model.data import Constant, Data, Uniform, number
from opconv.model.dtypes import limits_of


def read_range(entry: Sequence[float | None] | None, remarks: list[Remark]) -> Data:
    stated = [int(value) if isinstance(value, bool) else value for value in entry or (None,)]
    first, second = (stated * 2)[:2]
    low, high = -2 if first is None else first, 2 if second is None else second
    # Python 3.10 makes a new empty tuple here, and only `()` itself is left out of a line as a default.
    extras = tuple(number(value) for value in stated[2:] if value is not None)
    if low == high or (math.isnan(low) and math.isnan(high)):
        return Constant(number(low), extras or ())
    # TTK plants both bounds in the data, and draws as if an infinite one were the limit and NaN were 0.
    planted = tuple(number(bound) for bound in (low, high) if not math.isfinite(bound))
    has_nan = "nan" in planted
    if has_nan:
        planted = number(low), number(high)
        low, high = (0 if math.isnan(bound) else bound for bound in (low, high))
    if low > high:
        remarks += [] if has_nan else [reversed_range("", low, high)]
        low, high, planted = high, low, planted if has_nan else planted[::-1]
    return Uniform(
        None if math.isinf(low) else low,
        None if math.isinf(high) else high,
        include_bounds=not has_nan,
        include=planted + extras or (),
    )


def write_range(data: Data | None, dtype: str | None) -> tuple[Any, ...]:
    """What TTK cannot state is written as its nearest form; reading back reveals the loss."""
    if isinstance(data, Constant):
        return (data.value, data.value, *data.include)
    if not isinstance(data, Uniform):
        return (None, None)
    extras = list(data.include)
    if not data.include_bounds and "nan" in extras[:2] and len(extras) >= 2:
        return tuple(extras)
    limits = limits_of(dtype)
    bounds = []
    for bound, infinite, limit in ((data.low, "-inf", limits.low), (data.high, "inf", limits.high)):
        if bound is None and infinite in extras:
            bounds.append(extras.pop(extras.index(infinite)))
        else:
            bounds.append(limit if bound is None else bound)
    return (*bounds, *extras)
