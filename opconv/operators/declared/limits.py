"""Limits declared under `[operators.<Name>]` in the settings. docs/shapes-and-limits.md has the syntax."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from msgspec import Struct

from opconv.language import join_messages, tr, tr_later
from opconv.model.data import NON_FINITE
from opconv.model.dtypes import DTYPES, OPAQUE_DTYPES, dtype_name
from opconv.model.formats import PLAIN_FORMATS, PRIVATE_FORMATS, format_name
from opconv.model.names import operator_key
from opconv.support.errors import OpconvError
from opconv.support.words import closest, shown

_NAME = r"[A-Za-z_][A-Za-z0-9_]*"
_POSITION = r"(inputs|outputs|attrs)\[([0-9]{1,6})\]"
_BOUNDS = {
    "min": tr_later("at least {bound}"),
    "above": tr_later("above {bound}"),
    "max": tr_later("at most {bound}"),
    "below": tr_later("below {bound}"),
    "multiple-of": tr_later("a multiple of {bound}"),
}
_COUNTS = ("rank", "size", "elements", "length")
_KEYS = (*_COUNTS, "axis", "dtype", "format", "value", "same-shape-as", "same-dtype-as")


class Allowed(Struct, frozen=True):
    """Either a list of values, or bounds on a number."""

    values: tuple[Any, ...] = ()
    bounds: dict[str, int | float] = {}

    def admits(self, value: Any) -> bool:
        if self.values:
            return value in self.values
        if value in NON_FINITE:
            value = float(value)
        return isinstance(value, int | float) and all(_holds(value, *bound) for bound in self.bounds.items())

    def __str__(self) -> str:
        if not self.values:
            return join_messages(
                tr(" and "), (tr(_BOUNDS[key], bound=bound) for key, bound in self.bounds.items())
            )
        *others, last = map(shown, self.values)
        values = tr("{others} or {last}", others=", ".join(others), last=last) if others else last
        return tr("{allowed_values}", allowed_values=values)  # Chinese puts a verb before them


class Limit(Struct, frozen=True):
    """What one parameter must keep to. `parameter` is a name, or a position such as `inputs[0]`."""

    parameter: str
    rank: Allowed | None = None
    size: Allowed | None = None
    elements: Allowed | None = None
    axis: dict[int, Allowed] = {}
    dtype: Allowed | None = None
    format: Allowed | None = None
    same_shape_as: str | None = None
    same_dtype_as: str | None = None
    value: Allowed | None = None
    length: Allowed | None = None

    @property
    def needs_tensor(self) -> bool:
        return any((self.rank, self.size, self.elements, self.axis, self.format, self.same_shape_as))

    @property
    def needs_operand(self) -> bool:
        return self.needs_tensor or any((self.dtype, self.same_dtype_as))


def _holds(value: float, key: str, bound: float) -> bool:
    if key == "multiple-of":
        return value % bound == 0
    return {"min": value >= bound, "above": value > bound, "max": value <= bound, "below": value < bound}[key]


def position(parameter: str) -> tuple[str, int] | None:
    """The side and place that `inputs[0]` stands for, or None for a name."""
    found = re.fullmatch(_POSITION, parameter) if parameter.endswith("]") else None
    return (found[1], int(found[2])) if found else None


def check_limits(operators: Mapping[str, Mapping[str, Any]]) -> None:
    """Raise OpconvError for the first table that is malformed."""
    seen: dict[str, str] = {}
    for name, table in operators.items():
        if (first := seen.setdefault(operator_key(name), name)) != name:
            raise _malformed(name, tr("it is the same operator as {first}; join the two tables", first=first))
        parse_limits(name, table)


def parse_limits(operator: str, table: Mapping[str, Any]) -> list[Limit]:
    return [_limit(f"{operator}.{parameter}", parameter, keys) for parameter, keys in table.items()]


def _malformed(where: str, why: str) -> OpconvError:
    return OpconvError(tr("in the settings, operators.{where}: {why}", where=where, why=why))


def _unknown(where: str, what: str, word: Any, known: Iterable[str]) -> OpconvError:
    meant = closest(str(word), known, 0.6)
    hint = (
        tr("did you mean {meant}?", meant=meant)
        if meant
        else tr("choose from {known}", known=", ".join(known))
    )
    return _malformed(where, tr("unknown {what} {word}; {hint}", what=what, word=shown(word), hint=hint))


def _parameter(where: str, name: Any) -> str:
    if not isinstance(name, str) or not (re.fullmatch(_NAME, name) or position(name)):
        raise _malformed(
            where,
            tr('{name} is no parameter; write a name, or a position such as "inputs[0]"', name=shown(name)),
        )
    return name


def _limit(where: str, parameter: str, keys: Any) -> Limit:
    if not isinstance(keys, dict) or not keys:
        example = f"x.{parameter} = ..." if parameter in _KEYS else f"{parameter}.value = {{ min = 1 }}"
        raise _malformed(
            where, tr("a limit names a parameter and what is limited, as in `{example}`", example=example)
        )
    fields: dict[str, Any] = {}
    for key, given in keys.items():
        if key in _BOUNDS:
            raise _malformed(
                where, tr("say what {key} bounds, as in `value = {{ {key} = 1 }}` or `rank = ...`", key=key)
            )
        if key not in _KEYS:
            raise _unknown(where, tr("key"), key, _KEYS)
        fields[key.replace("-", "_")] = _field(f"{where}.{key}", key, given)
    return Limit(_parameter(where, parameter), **fields)


def _field(where: str, key: str, given: Any) -> Any:
    if key == "dtype":
        return _names(where, key, given, dtype_name, [*DTYPES, *sorted(OPAQUE_DTYPES)])
    if key == "format":
        return _names(where, key, given, format_name, sorted(PLAIN_FORMATS | PRIVATE_FORMATS))
    if key.startswith("same-"):
        return _parameter(where, given)
    if key != "axis":
        return _allowed(where, given, counts=key in _COUNTS)
    if (
        not isinstance(given, dict)
        or not given
        or not all(re.fullmatch(r"0|-?[1-9][0-9]?", n) for n in given)
    ):
        raise _malformed(
            where, tr("give each axis by its number, as in `axis.0 = 1` or `axis.-1 = { max = 64 }`")
        )
    return {int(axis): _allowed(f"{where}.{axis}", sizes, counts=True) for axis, sizes in given.items()}


def _listed(where: str, given: Any) -> list[Any]:
    if given == []:
        raise _malformed(where, tr("an empty list allows nothing; list the allowed values"))
    return given if isinstance(given, list) else [given]


def _names(
    where: str, what: str, given: Any, canonical: Callable[[str], str | None], known: list[str]
) -> Allowed:
    words = _listed(where, given)
    for word in words:
        if not isinstance(word, str) or canonical(word) is None:
            raise _unknown(where, what, word, known)
    return Allowed(tuple(map(canonical, words)))


def _is_number(value: Any) -> bool:
    return type(value) is int or (type(value) is float and math.isfinite(value))


def _allowed(where: str, given: Any, counts: bool) -> Allowed:
    if isinstance(given, dict):
        return _bounded(where, given)
    values = _listed(where, given)
    for value in values:
        is_count = type(value) is int and value >= 0
        if not (is_count if counts else _is_number(value) or isinstance(value, str | bool)):
            due = tr("a whole number from 0 up") if counts else tr("a finite number, a string or a boolean")
            raise _malformed(
                where,
                tr(
                    "{value} is not {due}; write bounds as `{{ min = 1, max = 4 }}`",
                    value=shown(value),
                    due=due,
                ),
            )
    return Allowed(tuple(values))


def _bounded(where: str, given: dict[str, Any]) -> Allowed:
    if not given:
        raise _malformed(where, tr("the table is empty; give any of {bounds}", bounds=", ".join(_BOUNDS)))
    for key, bound in given.items():
        if key not in _BOUNDS:
            raise _unknown(where, tr("bound"), key, _BOUNDS)
        if key == "multiple-of" and not (type(bound) is int and 0 < bound < 2**63):
            raise _malformed(
                where, tr("multiple-of must be a whole number from 1 up, not {bound}", bound=shown(bound))
            )
        if not _is_number(bound):
            raise _malformed(
                where, tr("{key} must be a finite number, not {bound}", key=key, bound=shown(bound))
            )
    allowed = Allowed(bounds={key: given[key] for key in _BOUNDS if key in given})
    for low in given.keys() & {"min", "above"}:
        for high in given.keys() & {"max", "below"}:
            if not (_holds(given[high], low, given[low]) and _holds(given[low], high, given[high])):
                raise _malformed(where, tr("no number is {allowed}; correct the bounds", allowed=allowed))
    return allowed
