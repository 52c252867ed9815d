"""C++'s operators and conversions on values."""

import math
import operator
import struct
from collections.abc import Callable
from typing import Any

from opconv.cpp.values import (
    F32,
    I8,
    I16,
    I32,
    U8,
    U16,
    U32,
    U64,
    Char,
    Enumerator,
    GiveUp,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    SortedTable,
    Stream,
    String,
    Vector,
    describe,
    same_holder,
    sort_key,
    text_of,
)

BITS: dict[type, int] = {
    bool: 8, I8: 8, U8: 8, Char: 8, I16: 16, U16: 16, I32: 32, U32: 32, int: 64, U64: 64, F32: 32, float: 64,
}  # fmt: skip
LIMITS: dict[type, tuple[int, int]] = {
    kind: (0, 2**bits - 1) if kind in (U8, U16, U32, U64) else (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    for kind, bits in BITS.items()
    if kind not in (bool, F32, float)
}
_RANKS: list[type] = [I32, U32, int, U64, F32, float]
NUMBERS = frozenset({*BITS, Enumerator})
# The usual arithmetic conversions. What is smaller than an int becomes one.
COMMON: dict[type, dict[type, type]] = {
    left: {right: max(I32, *{left, right, I32} & set(_RANKS), key=_RANKS.index) for right in NUMBERS}
    for left in NUMBERS
}
_NONE: dict[type, type] = {}
_SINGLE = struct.Struct("f")
Binary = Callable[[Any, Any], Any]


def truth(value: Any) -> Any:
    """True, False or unknown."""
    kind = type(value)
    if kind in NUMBERS:
        return value != 0
    if kind is Opaque:
        return value
    return value is not None  # even an empty C string is true


def as_number(kind: type, value: Any) -> Any:
    """The value converted to a class of number."""
    given = type(value)
    if given is kind:
        return value
    if given is Opaque:
        return value if value.kind is kind else Opaque(value.reason, kind)
    if kind is bool and not isinstance(value, list):
        return truth(value)
    if given not in NUMBERS:
        if isinstance(value, list) and given is not Vector and len(value) < 2:
            return as_number(kind, value[0] if value else 0)
        return Opaque("an object is used as a number", kind)
    if limits := LIMITS.get(kind):
        low, high = limits
        if isinstance(value, float):
            fits = low - 1 < value < high + 1
            return kind(value) if fits else Opaque("a float does not fit an integer", kind)
        return kind(value if low <= value <= high else (value - low) % (high - low + 1) + low)
    if kind is float:
        return float(value)
    try:
        return F32(_SINGLE.unpack(_SINGLE.pack(value))[0])
    except OverflowError:
        return F32(math.copysign(math.inf, value))


def _divide(left: Any, right: Any) -> Any:
    if isinstance(left, float):
        if right == 0:
            return (
                math.nan
                if left == 0 or left != left
                else math.copysign(math.inf, left) * math.copysign(1, right)
            )
        return left / right
    if right == 0:
        raise GiveUp("it divides by zero")
    quotient = abs(left) // abs(right)
    return quotient if (left < 0) == (right < 0) else -quotient


def _remainder(left: int, right: int) -> Any:
    return left - _divide(left, right) * right


def _arithmetic(symbol: str, apply: Binary) -> Binary:
    def compute(left: Any, right: Any) -> Any:
        if (kind := COMMON.get(type(left), _NONE).get(type(right))) is None:
            return _on_objects(symbol, left, right)
        if kind is U64 and left >= 0 and right >= 0:
            return U64(apply(left, right) & 0xFFFFFFFFFFFFFFFF)
        if kind is int:
            result = apply(left, right)
            if -0x8000000000000000 <= result <= 0x7FFFFFFFFFFFFFFF:
                return int(result)
        elif kind is I32:
            result = int(apply(left, right))
            if -0x80000000 <= result <= 0x7FFFFFFF:
                return I32(result)
        else:
            result = apply(as_number(kind, left), as_number(kind, right))
        return as_number(kind, result)

    return compute


def _comparison(symbol: str, apply: Binary) -> Binary:
    def compare(left: Any, right: Any) -> Any:
        if (kind := COMMON.get(type(left), _NONE).get(type(right))) is None:
            return _compare_objects(symbol, apply, left, right)
        if kind is int or kind is I32 or (kind is U64 and left >= 0 and right >= 0):
            return apply(left, right)
        return apply(as_number(kind, left), as_number(kind, right))

    return compare


def _shift(symbol: str, apply: Binary) -> Binary:
    def shift(left: Any, right: Any) -> Any:
        if not (isinstance(left, int) and isinstance(right, int)):
            return _on_objects(symbol, left, right)
        kind = COMMON[type(left)][I32]
        if not 0 <= right < BITS[kind]:
            return Opaque("a shift is wider than its number")
        return as_number(kind, apply(int(left), right))

    return shift


def _on_objects(symbol: str, left: Any, right: Any) -> Any:
    if type(left) is Stream and symbol == "<<":
        shown = (
            chr(right & 255)
            if type(right) is Char
            else describe(int(right) if type(right) is bool else right)
        )
        return left.set(left.text + shown)
    for side in (left, right):
        if type(side) is Opaque:
            return side.untyped()
    if symbol == "+" and (isinstance(left, String) or isinstance(right, String)):
        return String(text_of(left) + text_of(right))
    if type(left) is Vector and left.family == "c_array":
        left = Pointer(left, 0)
    if type(left) is Pointer and symbol in "+-" and isinstance(left.key, int):
        if isinstance(right, int):
            return Pointer(left.holder, left.key + (right if symbol == "+" else -right))
        if type(right) is Pointer and same_holder(left, right) and symbol == "-":
            return left.key - right.key
    return Opaque(f"{symbol} is applied to objects")


def _compare_objects(symbol: str, apply: Binary, left: Any, right: Any) -> Any:
    if type(left) is Opaque:
        return left.untyped()
    if type(right) is Opaque:
        return right.untyped()
    equality = symbol in ("==", "!=")
    if equality and (left is None or right is None):
        return apply(truth(left), truth(right))
    if type(left) is Pointer and type(right) is Pointer:
        if same_holder(left, right):
            return apply(left.key, right.key)
        return Opaque("two addresses are compared")
    if type(left) is str and type(right) is str and not (equality and left != right):
        return Opaque("the addresses of two C strings are compared")
    try:
        if equality and isinstance(left, Native):
            same = left.equals(right)
            return same if type(same) is Opaque else apply(same, True)
        if isinstance(left, SortedTable) and isinstance(right, SortedTable):
            left, right = left.items, right.items
        if isinstance(left, list) != isinstance(right, list) or NUMBERS & {type(left), type(right)}:
            return Opaque("values of different kinds are compared")
        return apply(sort_key(left), sort_key(right))
    except NeedsValue as error:
        return Opaque(error.reason)


BINARY: dict[str, Binary] = {
    symbol: make(symbol, apply)
    for make, table in (
        (
            _arithmetic,
            {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide, "%": _remainder},
        ),
        (_arithmetic, {"&": operator.and_, "|": operator.or_, "^": operator.xor}),
        (_comparison, {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le}),
        (_comparison, {">": operator.gt, ">=": operator.ge}),
        (_shift, {"<<": operator.lshift, ">>": operator.rshift}),
    )
    for symbol, apply in table.items()
}


def unary(symbol: str, value: Any) -> Any:
    if type(value) is Opaque:
        return value.untyped()
    if symbol == "!":
        return not truth(value)
    if type(value) not in NUMBERS:
        return Opaque(f"{symbol} is applied to an object")
    result = -value if symbol == "-" else ~int(value) if symbol == "~" else value
    return as_number(COMMON[type(value)][I32], result)
