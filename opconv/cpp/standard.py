"""The functions and constants of the standard library that the interpreter knows. The list is closed."""

import math
import re
from collections.abc import Callable
from functools import cmp_to_key
from typing import Any

from opconv.cpp.arithmetic import BINARY, COMMON, LIMITS, as_number, truth, unary
from opconv.cpp.callees import BoundMethod, call_value
from opconv.cpp.containers import NOT_FOUND
from opconv.cpp.memory import copy, decayed, store, tuple_part
from opconv.cpp.standard_types import BASIC_TYPES
from opconv.cpp.types import AUTO, ForeignType, NumberType, Type, between
from opconv.cpp.values import (
    F32,
    I32,
    U64,
    WORK,
    Braces,
    Callee,
    NeedsValue,
    Opaque,
    Pointer,
    SortedTable,
    String,
    Vector,
    pointer_to,
    text_of,
    vector,
    with_call,
)

_LESS, _EQUAL, _ADD = BINARY["<"], BINARY["=="], BINARY["+"]
_FLOAT_LIMITS: dict[type, dict[str, float]] = {
    F32: {"max": 3.4028234663852886e38, "min": 1.1754943508222875e-38, "epsilon": 2.0**-23},
    float: {"max": 1.7976931348623157e308, "min": 2.2250738585072014e-308, "epsilon": 2.0**-52},
}
_C_LIMIT = re.compile(r"(U?INT(?:8|16|32|64)?|U?L?LONG|SIZE|U?SHRT|FLT|DBL)_(MAX|MIN|EPSILON)")
_C_TYPES = {
    "INT": "int", "UINT": "unsigned", "LONG": "long", "LLONG": "long", "ULONG": "size_t", "ULLONG": "size_t",
    "SHRT": "short", "USHRT": "uint16_t", "FLT": "float", "DBL": "double",
}  # fmt: skip
_FUNCTORS = {"multiplies": "*", "plus": "+", "minus": "-", "less": "<", "greater": ">", "equal_to": "=="}
_NAMED = {
    "M_PI": math.pi, "M_E": math.e, "INFINITY": F32(math.inf), "NAN": F32(math.nan), "endl": "\n",
    "nothrow": I32(0), "EOK": I32(0),
}  # fmt: skip


class _Functor(Callee):
    def __init__(self, symbol: str, operands: Type) -> None:
        self._apply, self._convert = BINARY[symbol], operands.convert

    def call(self, arguments: list[Any], site: Any = None) -> Any:
        return self._apply(*map(self._convert, arguments))


def _limit(meant: Any, which: str) -> Any:
    if not isinstance(meant, NumberType) or meant.kind is bool:
        return Opaque("the limits of a type are not known")
    kind = meant.kind
    if kind in LIMITS:
        return kind(LIMITS[kind][which == "max"]) if which in ("max", "min", "lowest") else kind(0)
    limits = _FLOAT_LIMITS[kind] | {
        "lowest": -_FLOAT_LIMITS[kind]["max"],
        "infinity": math.inf,
        "quiet_NaN": math.nan,
    }
    return kind(limits[which]) if which in limits else Opaque(f"{which} is not known")


def constant(name: str, arguments: list[Any], member: str) -> Any:
    """The value of `name<arguments>::member`, a function for it, or None."""
    first = arguments[0] if arguments else AUTO
    if name == "numeric_limits":
        return lambda: _limit(first, member)
    if name in _FUNCTORS:
        return lambda: _Functor(_FUNCTORS[name], first)
    if member == "npos":
        return NOT_FOUND
    if found := _C_LIMIT.fullmatch(name):
        return _limit(BASIC_TYPES[_C_TYPES.get(found[1], f"{found[1].lower()}_t")], found[2].lower())
    if name.startswith("is_") and arguments and (member == "value" or name.endswith("_v")):
        return _trait(name.removesuffix("_v"), arguments)
    return _NAMED.get(name)


def _trait(name: str, types: list[Any]) -> Any:
    if all(isinstance(one, Type) and one is not AUTO and not isinstance(one, ForeignType) for one in types):
        kind = types[0].kind if isinstance(types[0], NumberType) else None
        real = kind in (F32, float)
        signed = real or (kind in LIMITS and LIMITS[kind][0] < 0)
        known = {
            "is_same": types[0] == types[-1], "is_arithmetic": kind is not None, "is_floating_point": real,
            "is_integral": kind is not None and not real, "is_signed": signed,
            "is_unsigned": kind is not None and not signed,
        }  # fmt: skip
        if name in known:
            return known[name]
    return Opaque(f"std::{name} is not known")


def _real(function: Callable[..., Any], single: bool = False) -> Callable[..., Any]:
    def compute(*arguments: Any) -> Any:
        kind = F32 if single or all(type(value) is F32 for value in arguments) else float
        numbers = [float(as_number(kind, value)) for value in arguments]
        try:
            return as_number(kind, float(function(*numbers)))
        except (ValueError, OverflowError):
            return Opaque("a result is not finite", kind)

    return compute


def _rounded(value: float) -> float:
    return math.copysign(math.floor(abs(value) + 0.5), value)


def _extreme(greatest: bool) -> Callable[..., Any]:
    def choose(site: Any, *arguments: Any) -> Any:
        items = list(arguments[0]) if len(arguments) == 1 else list(arguments[:2])
        items = [site.types[0].convert(item) for item in items] if site and site.types else items
        WORK.add(len(items))
        best = items[0]
        for item in items[1:]:
            less = _LESS(best, item) if greatest else _LESS(item, best)
            if type(less) is Opaque or len(arguments) > 2:
                return less if type(less) is Opaque else Opaque("a comparison function is not followed")
            best = item if less else best
        return best

    return with_call(choose)


def _apply(function: Any, *arguments: Any) -> Any:
    return call_value(function, "a function argument", list(arguments), None)


def _searching(
    finish: Callable[[Any, list[bool], Any], Any], by_value: bool = False, stop: bool | None = None
) -> Callable[..., Any]:
    """An algorithm that tests items in turn, until one gives `stop`."""

    def search(first: Any, last: Any, test: Any) -> Any:
        results = []
        for item in between(first, last):
            results.append(bool(truth(_EQUAL(item, test) if by_value else _apply(test, item))))
            if results[-1] is stop:
                break
        return finish(decayed(first), results, last)

    return search


def _found(first: Pointer, results: list[bool], last: Pointer) -> Pointer:
    return Pointer(first.holder, first.key + len(results) - 1) if results and results[-1] else last


def _write(start: Any, values: list[Any]) -> Any:
    if isinstance(start, _Inserter):
        start.items += map((start.items.element or AUTO).convert, values)
        return vector(start.items) and start
    start = decayed(start)
    if type(start) is not Pointer:
        raise NeedsValue("a destination is not known")
    for offset, value in enumerate(values):
        store(start.holder, start.key + offset, value)
    return Pointer(start.holder, start.key + len(values))


class _Inserter:
    def __init__(self, items: Vector) -> None:
        self.items = items


def _order(less: Any) -> Any:
    def before(left: Any, right: Any) -> bool:
        return bool(truth(_LESS(left, right) if less is None else _apply(less, left, right)))

    return cmp_to_key(lambda left, right: -1 if before(left, right) else int(before(right, left)))


def _best(pick: Callable[..., int]) -> Callable[..., Any]:
    def best(first: Any, last: Any, less: Any = None) -> Any:
        items, key = between(first, last), _order(less)
        return _ADD(first, pick(range(len(items)), key=lambda at: key(items[at]))) if items else last

    return best


def _accumulate(first: Any, last: Any, start: Any, combine: Any = None) -> Any:
    total = [copy(start)]
    for item in between(first, last):
        store(total, 0, _ADD(total[0], item) if combine is None else _apply(combine, total[0], item))
    return total[0]


def _unique(site: Any, first: Any, last: Any) -> Any:
    items = between(first, last)
    return _write(first, [item for at, item in enumerate(items) if not at or not _EQUAL(items[at - 1], item)])


def _swap(site: Any, first: Any, second: Any) -> None:
    one, other, saved = site.place(0, first), site.place(1, second), copy(first)
    store(one.holder, one.key, second)
    store(other.holder, other.key, saved)


def _make_pointer(site: Any, *arguments: Any) -> Pointer:
    meant, site.types = site.types[0], []
    return pointer_to(meant.construct(list(arguments), site))


def _to_string(value: Any) -> String:
    if isinstance(value, int | float):
        return String(f"{value:f}" if isinstance(value, float) else str(int(value)))
    raise NeedsValue(value.reason if type(value) is Opaque else "an object is used as a number")


def _compare(first: Any, second: Any, count: int | None = None) -> I32:
    left, right = text_of(first)[:count], text_of(second)[:count]
    return I32((left > right) - (left < right))


def _items(container: Any) -> Any:
    if type(container) is Opaque:
        raise NeedsValue(container.reason)
    return container.items if isinstance(container, SortedTable) else container


def _letter(change: Callable[[str], str]) -> Callable[[Any], I32]:
    return lambda code: I32(ord(change(chr(code))) if 0 <= code < 128 else code)


def _letter_test(test: Callable[[str], bool]) -> Callable[[Any], I32]:
    return lambda code: I32(0 <= code < 128 and test(chr(code)))


def _leading_zeros(value: Any) -> Any:
    bits = int(as_number(U64, value)).bit_length()
    return I32(64 - bits) if bits else Opaque("the leading zeros of 0 are counted", I32)


def _same(value: Any, *_: Any) -> Any:
    return value


_MATH: dict[str, Callable[..., Any]] = {
    "ceil": math.ceil, "floor": math.floor, "trunc": math.trunc, "round": _rounded, "sqrt": math.sqrt,
    "pow": math.pow, "exp": math.exp, "log": math.log, "log2": math.log2, "log10": math.log10,
    "fabs": math.fabs, "fmod": math.fmod, "rint": round, "nearbyint": round, "fmax": max, "fmin": min,
}  # fmt: skip
# One that writes through its arguments takes its call, so that they become unknown if it cannot finish.
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: _real(function) for name, function in _MATH.items()},
    **{f"{name}f": _real(function, single=True) for name, function in _MATH.items()},
    **dict.fromkeys(("abs", "labs", "llabs"), lambda value: unary("-" if value < 0 else "+", value)),
    **dict.fromkeys(("move", "forward", "cref", "__builtin_expect", "likely", "unlikely"), _same),
    **dict.fromkeys(("make_pair", "make_tuple"), lambda *parts: vector(map(decayed, parts), None, "tuple")),
    **dict.fromkeys(("make_unique", "make_shared"), with_call(_make_pointer)),
    **dict.fromkeys(("strcmp", "strncmp"), _compare),
    **dict.fromkeys(("begin", "cbegin"), lambda items: Pointer(_items(items), 0)),
    **dict.fromkeys(("end", "cend"), lambda items: Pointer(_items(items), len(_items(items)))),
    **dict.fromkeys(
        ("sort", "stable_sort"),
        with_call(
            lambda site, first, last, less=None: _write(
                first, sorted(map(copy, between(first, last)), key=_order(less))
            )
        ),
    ),
    "__method": lambda this, pointed: BoundMethod(this, pointed),
    "__braces": lambda *items: Braces(items),
    "pthread_self": lambda: U64(1),  # there is one thread
    **dict.fromkeys(("__builtin_clzl", "__builtin_clzll"), _leading_zeros),
    "isnan": lambda value: math.isnan(value),
    "isinf": lambda value: math.isinf(value),
    "isfinite": lambda value: math.isfinite(value),
    "gcd": lambda left, right: as_number(
        COMMON[type(int(left) and left)][type(int(right) and right)], math.gcd(left, right)
    ),
    "lcm": lambda left, right: as_number(int, math.lcm(left, right)),
    "max": _extreme(True),
    "min": _extreme(False),
    "clamp": lambda value, low, high: low if _LESS(value, low) else high if _LESS(high, value) else value,
    "size": lambda items: U64(len(_items(items))),
    "distance": lambda first, last: BINARY["-"](last, first),
    "next": lambda at, count=1: _ADD(at, count),
    "prev": lambda at, count=1: BINARY["-"](at, count),
    "find": _searching(_found, by_value=True, stop=True),
    "find_if": _searching(_found, stop=True),
    "count": _searching(lambda first, results, last: sum(results), by_value=True),
    "count_if": _searching(lambda first, results, last: sum(results)),
    "any_of": _searching(lambda first, results, last: any(results), stop=True),
    "none_of": _searching(lambda first, results, last: not any(results), stop=True),
    "all_of": _searching(lambda first, results, last: all(results), stop=False),
    "equal": lambda first, last, other: all(
        _EQUAL(item, _ADD(other, at).get()) for at, item in enumerate(between(first, last))
    ),
    "for_each": lambda first, last, act: [_apply(act, item) for item in between(first, last)] and None,
    "max_element": _best(max),
    "min_element": _best(min),
    "accumulate": _accumulate,
    "unique": with_call(_unique),
    "reverse": with_call(
        lambda site, first, last: _write(first, [copy(item) for item in between(first, last)][::-1])
    ),
    "copy": with_call(lambda site, first, last, to: _write(to, between(first, last))),
    "copy_n": with_call(lambda site, first, count, to: _write(to, between(first, _ADD(first, count)))),
    "fill": with_call(lambda site, first, last, value: _write(first, [value] * len(between(first, last)))),
    "fill_n": with_call(
        lambda site, first, count, value: _write(first, [value] * len(between(first, _ADD(first, count))))
    ),
    "iota": with_call(
        lambda site, first, last, start: _write(
            first, [_ADD(start, I32(at)) for at in range(len(between(first, last)))]
        )
    ),
    "transform": with_call(
        lambda site, first, last, to, change: _write(
            to, [_apply(change, item) for item in between(first, last)]
        )
    ),
    "back_inserter": lambda items: _Inserter(_items(items)),
    "swap": with_call(_swap),
    "tie": with_call(
        lambda site, *parts: vector([site.place(at, part) for at, part in enumerate(parts)], None, "tie")
    ),
    "get": with_call(
        lambda site, parts: parts if type(parts) is Opaque else tuple_part(parts, site.types[0]).get()
    ),
    "to_string": _to_string,
    "strlen": lambda text: U64(len(text_of(text).encode())),
    "strcasecmp": lambda first, second: _compare(text_of(first).lower(), text_of(second).lower()),
    **{name: _letter_test(getattr(str, name)) for name in ("isalpha", "isalnum", "isdigit", "isspace")},
    "strchr": lambda text, letter: (
        text_of(text)[at:] if (at := text_of(text).find(chr(letter))) >= 0 else None
    ),
    "tolower": _letter(str.lower),
    "toupper": _letter(str.upper),
}
