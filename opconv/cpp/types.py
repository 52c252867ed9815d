"""Types: how each makes, converts and accepts values."""

from collections.abc import Callable
from typing import Any

from msgspec import Struct

from opconv.cpp.arithmetic import BITS, NUMBERS, as_number
from opconv.cpp.memory import OBJECTS, copy, decayed, spoil_through
from opconv.cpp.values import (
    F32,
    I32,
    WORK,
    Braces,
    Callee,
    Char,
    Enumerator,
    GiveUp,
    Instance,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    Vector,
    same_holder,
)

# How well a value suits a parameter.
NO, PERHAPS, CONVERTED, PROMOTED, EXACT = 0, 1, 2, 3, 4


class Type:
    """`auto`, and the base of the other types."""

    __slots__ = ()

    def convert(self, value: Any) -> Any:
        """A new value of this type."""
        return decayed(value)

    def bind(self, value: Any) -> Any:
        """What a reference of this type sees: the object itself, if it needs no conversion."""
        if isinstance(value, OBJECTS) and type(value) is not Braces and self.fit(value):
            return value
        return self.convert(value)

    def default(self, zero: bool) -> Any:
        """A variable without an initializer. With `zero`, numbers are 0, and otherwise unknown."""
        return Opaque(f"a value of the type {getattr(self, 'name', 'auto')} is not known")

    def construct(self, arguments: list[Any], site: Any = None) -> Any:
        return self.convert(arguments[0]) if len(arguments) == 1 else self.convert(Braces(arguments))

    def fit(self, value: Any) -> int:
        return PROMOTED

    def size(self) -> int | None:
        return None


AUTO = Type()


class ForeignType(Type, Struct, frozen=True):
    """A type that nothing declares. It may be an enumeration, or another name for a value's own type."""

    name: str

    def convert(self, value: Any) -> Any:
        return self.default(False) if type(value) is Braces else decayed(value)

    def construct(self, arguments: list[Any], site: Any = None) -> Any:
        if len(arguments) == 1 and type(arguments[0]) is Enumerator and arguments[0].family == self.name:
            return arguments[0]
        return site.unknown(self.name, arguments) if site else self.default(False)

    def fit(self, value: Any) -> int:
        if isinstance(value, Native) and value.type_names:
            return EXACT if self.name in value.type_names else NO
        return EXACT if type(value) is Enumerator and value.family == self.name else PERHAPS


class NumberType(Type, Struct, frozen=True):
    kind: type

    def convert(self, value: Any) -> Any:
        return value if type(value) is self.kind else as_number(self.kind, value)

    def default(self, zero: bool) -> Any:
        return self.kind(0) if zero else Opaque("a variable is read before it is set", self.kind)

    def fit(self, value: Any) -> int:
        kind = type(value)
        if kind not in NUMBERS:
            return PERHAPS if kind is Braces or (self.kind is bool and kind in (Pointer, str)) else NO
        promoted = float if kind is F32 else I32 if BITS.get(kind, 0) < 32 else None
        return EXACT if kind is self.kind else PROMOTED if self.kind is promoted else CONVERTED

    def size(self) -> int:
        return BITS[self.kind] // 8


class EnumType(Type, Struct, frozen=True):
    name: str
    member: Callable[[str], Any] | None = None
    named: Callable[[int], Any] | None = None

    def convert(self, value: Any) -> Any:
        if type(value) is Enumerator and value.family == self.name:
            return value
        if type(value) is Braces:
            return self.convert(value[0] if value else 0)
        if not isinstance(value, int):
            return value.untyped() if type(value) is Opaque else Opaque("an object is used as a number")
        return self.named(value) if self.named else Enumerator(value, str(int(value)), self.name)

    def default(self, zero: bool) -> Any:
        return self.convert(0) if zero else super().default(zero)

    def fit(self, value: Any) -> int:
        return EXACT if type(value) is Enumerator and value.family == self.name else NO


class PointerType(Type, Struct, frozen=True):
    """A plain pointer, or a `smart` one, which starts as null."""

    target: Type
    smart: bool = False

    def bind(self, value: Any) -> Any:
        return self.convert(value)

    def convert(self, value: Any) -> Any:
        if isinstance(value, Native):
            return value
        if type(value) is Braces:
            return self.convert(value[0]) if value else None
        if type(value) is Vector:
            value = Pointer(value, 0)
        if type(value) is Pointer and isinstance(self.target, NumberType):
            held = value.holder
            kind = type(value.get() if type(value.key) is str else held[0] if len(held) else None)
            if kind in BITS and kind is not self.target.kind:
                return _reinterpreted(value, kind, self.target.kind)
        if type(value) in NUMBERS:
            return None if value == 0 else Opaque("a number is used as an address")
        return value.untyped() if type(value) is Opaque else value

    def default(self, zero: bool) -> Any:
        return None if zero or self.smart else Opaque("a pointer is read before it is set")

    def fit(self, value: Any) -> int:
        if type(value) is Vector and value.family == "c_array":
            value = Pointer(value, 0)
        if type(value) is str:
            return EXACT if self.target == NumberType(Char) else NO
        if type(value) is Pointer:
            empty = isinstance(value.holder, list | tuple) and not 0 <= value.key < len(value.holder)
            fit = PERHAPS if empty or type(value.get()) is Opaque else self.target.fit(value.get())
            return PERHAPS if isinstance(self.target, NumberType) and fit in (CONVERTED, PROMOTED) else fit
        if isinstance(value, Native):
            return self.target.fit(value) if value.copy() is value else NO
        return CONVERTED if value is None or isinstance(value, Callee) else NO

    def size(self) -> int:
        return 8


def _reinterpreted(pointer: Pointer, kind: type, wanted: type) -> Any:
    """Read-only integers may be seen with the other sign. Anything else would be a matter of bytes."""
    same_bits = BITS[kind] == BITS[wanted] and not {kind, wanted} & {F32, float}
    if same_bits and isinstance(pointer.holder, tuple):
        return Pointer(tuple(as_number(wanted, item) for item in pointer.holder), pointer.key)
    spoil_through(pointer, "memory is used as another type")
    return Opaque("memory is used as another type")


def between(first: Any, last: Any) -> list[Any]:
    """The items from one iterator to another."""
    first = decayed(first) if type(first) is Vector else first
    for end in (first, last):
        if type(end) is not Pointer:
            raise NeedsValue(end.reason if type(end) is Opaque else "a value is used as an iterator")
    if not same_holder(first, last) or not 0 <= first.key <= last.key <= len(first.holder):
        raise GiveUp("it reads outside an array")
    WORK.add(4 * (last.key - first.key))
    return [first.holder[position] for position in range(first.key, last.key)]


class NativeType(Type, Struct, frozen=True):
    name: str
    make: Callable[..., Any]

    def convert(self, value: Any) -> Any:
        if isinstance(value, Native | Opaque | Instance):
            return copy(value)
        return self.construct(list(value) if type(value) is Braces else [value])

    def default(self, zero: bool) -> Any:
        return self.make()

    def construct(self, arguments: list[Any], site: Any = None) -> Any:
        if len(arguments) == 1 and isinstance(arguments[0], Native) and self.name in arguments[0].type_names:
            return arguments[0].copy()
        try:
            return self.make(*arguments)
        except NeedsValue as error:
            return Opaque(error.reason)

    def fit(self, value: Any) -> int:
        if isinstance(value, Native):
            return EXACT if self.name in value.type_names else NO if value.type_names else PERHAPS
        return PERHAPS if type(value) is Braces or isinstance(value, Instance) else NO
