"""ATK's `range_values`, read and written."""

import re
from enum import Enum
from typing import Any

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.shared.vocabulary import reversed_range
from opconv.language import tr
from opconv.model.data import Choice, Constant, Custom, Data, Normal, Number, Uniform, number
from opconv.support.words import shown

FIELD = "range_values"
_INTERVAL = re.compile(r"\s*([\[(])([^,]+),([^,]+)([\])])\s*")


class Special(Enum):
    ABSENT = "default"
    EMPTY = "null"


def as_number(value: Any) -> Number | None:
    """A number, also one that a YAML design left as text (`"1e-6"`, `"-inf"`)."""
    if isinstance(value, bool):
        return int(value)
    if isinstance(value, str):
        for kind in (int, float) if len(value) < 300 else (float,):
            try:
                return number(kind(value))
            except ValueError:
                pass
    return value if isinstance(value, int | float) else None


def with_flags(raw: Any) -> Any:
    """`"true"` and `"false"`, in any letter case, as booleans."""
    if isinstance(raw, list):
        return list(map(with_flags, raw))
    return {"true": True, "false": False}.get(raw.strip().lower(), raw) if isinstance(raw, str) else raw


def read_special(raw: Any) -> Special | None:
    word = raw[0] if isinstance(raw, list) and len(raw) == 1 else raw
    return Special(word) if word in ("default", "null") else None


def read_data(raw: Any, remarks: list[Remark]) -> Data:
    if isinstance(raw, dict):
        return _named(raw)
    if isinstance(raw, list) and len(raw) == 1:
        return read_data(raw[0], remarks)
    if isinstance(raw, bool):
        return Constant(raw)
    if isinstance(raw, str) and (interval := _INTERVAL.fullmatch(raw)):
        opening, low, high, closing = interval.groups()
        return _uniform(raw, [low, high], remarks, opening == "(", closing == ")")
    if not isinstance(raw, list):
        return Constant(_numbers(raw, [raw])[0])
    if len(raw) == 2:
        return _uniform(raw, raw, remarks)
    message = tr(
        "ATK does not document a list of {count} values; it is read as a choice among them", count=len(raw)
    )
    remarks.append(
        Remark("unclear-value", FIELD, message, tr("give one value, or a lower and an upper bound"))
    )
    return Choice(_numbers(raw, raw))


def _numbers(raw: Any, values: list[Any]) -> list[Number]:
    numbers = [found for value in values if (found := as_number(value)) is not None]
    if not values or len(numbers) < len(values):
        raise Unreadable(FIELD, tr("{raw} is not a number, a range or a distribution", raw=shown(raw)))
    return numbers


def _uniform(
    raw: Any, bounds: list[Any], remarks: list[Remark], low_open: bool = False, high_open: bool = False
) -> Data:
    low, high = _numbers(raw, bounds)
    if low == high:
        return Constant(bounds[0] if isinstance(bounds[0], bool) else low)
    if "nan" in (low, high):
        remarks.append(Remark("unclear-value", FIELD, tr("ATK does not document a range with one bound NaN")))
    if not isinstance(low, str) and not isinstance(high, str):
        is_reversed = low > high
    else:
        is_reversed = "nan" not in (low, high) and (low == "inf" or high == "-inf")
    if is_reversed:
        if not isinstance(bounds[0], bool):  # [true, false] is the usual way to ask for both
            remarks.append(reversed_range(FIELD, low, high))
        low, high, low_open, high_open = high, low, high_open, low_open
    return Uniform(None if low == "-inf" else low, None if high == "inf" else high, low_open, high_open)


def _named(raw: dict[str, Any]) -> Data:
    name = raw.get("name")
    if not isinstance(name, str):
        raise Unreadable(FIELD, tr("the distribution {raw} has no name", raw=shown(raw)))
    if name != "nd":
        return Custom(name, {key: value for key, value in raw.items() if key != "name"})
    return Normal(_parameter(raw.get("mean", [-100, 100])), _parameter(raw.get("std", [1, 25])))


def _parameter(raw: Any) -> Number | tuple[Number, Number]:
    values = _numbers(raw, raw if isinstance(raw, list) else [raw])
    if len(values) > 2:
        raise Unreadable(FIELD, tr("a mean or std is one number or a range, not {raw}", raw=shown(raw)))
    return values[0] if values[0] == values[-1] else (values[0], values[1])


def write_data(data: Data | None) -> Any:
    """What ATK cannot state is written as its nearest form; reading back reveals the loss."""
    match data:
        case Constant(value):
            return [value] if isinstance(value, str) else value
        case Uniform(low, high, low_open, high_open):
            bounds = ["-inf" if low is None else low, "inf" if high is None else high]
            if not (low_open or high_open):
                return bounds
            return f"{'(' if low_open else '['}{bounds[0]}, {bounds[1]}{')' if high_open else ']'}"
        case Normal(mean, std):
            mean_range, std_range = (list(x) if isinstance(x, tuple) else [x, x] for x in (mean, std))
            return {"name": "nd", "mean": mean_range, "std": std_range}
        case Choice(values):
            return values
        case Custom(name, params):
            return {"name": name, **params}
    return [-1, 1]
