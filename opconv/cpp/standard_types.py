"""The types of the standard library, and those that need no declaration."""

from typing import Any

from msgspec import Struct, structs

from opconv.cpp.arithmetic import BITS, NUMBERS
from opconv.cpp.memory import copy
from opconv.cpp.types import (
    AUTO,
    CONVERTED,
    EXACT,
    NO,
    PERHAPS,
    EnumType,
    ForeignType,
    NumberType,
    PointerType,
    Type,
    between,
)
from opconv.cpp.values import (
    F32,
    I8,
    I16,
    I32,
    U8,
    U16,
    U32,
    U64,
    WORK,
    Braces,
    Char,
    Enumerator,
    GiveUp,
    Instance,
    NeedsValue,
    Opaque,
    OverBudget,
    Pointer,
    SortedTable,
    Stream,
    String,
    Vector,
    check_size,
    text_of,
    vector,
)

_MAX_TYPE_PARTS = 500


class VectorType(Type, Struct, frozen=True):
    element: Type
    family: str = "vector"
    count: int | None = None

    def _of(self, items: list[Any]) -> Vector:
        WORK.add(len(items) + 1)
        return vector(map(self.element.convert, items), self.element, self.family)

    def convert(self, value: Any) -> Any:
        if type(value) is str and self.family == "c_array":
            return value
        if not isinstance(value, list):
            return value.untyped() if type(value) is Opaque else Opaque("a value is used as a container")
        if type(value) is Braces and value:
            if (
                len(value) == 2
                and type(value[0]) in BITS
                and type(value[1]) is Enumerator
                and self.family == "vector"
                and isinstance(self.element, EnumType | ForeignType)
            ):
                return self.construct(value)  # a number is no enumerator, so it is a count
            lone = len(value) == 1 and isinstance(value[0], list)
            if lone and (
                self.element.fit(value[0]) <= PERHAPS or ((self.count or 0) > 1 and self.family == "array")
            ):
                flat = isinstance(self.element, NumberType | EnumType | PointerType | StringType)
                if flat or type(value[0]) is Vector or all(isinstance(item, list) for item in value[0]):
                    return self.convert(value[0])
            if (
                type(value[0]) is Pointer
                and len(value) == 2
                and isinstance(self.element, NumberType | EnumType)
            ):
                value = between(*value)
            elif (
                self.family != "vector" and isinstance(self.element, VectorType) and type(value[0]) in NUMBERS
            ):
                return Opaque("an array of arrays is written without its inner braces")
        made = self._of(value)
        made += self._filled((self.count or 0) - len(made), True)
        return made

    def _filled(self, count: int, zero: bool) -> list[Any]:
        WORK.add(check_size(max(count, 0)))
        if isinstance(self.element, NumberType):
            return [self.element.default(zero)] * count
        return [self.element.default(zero) for _ in range(count)]

    def default(self, zero: bool) -> Any:
        return vector(self._filled(self.count or 0, zero), self.element, self.family)

    def construct(self, arguments: list[Any], site: Any = None) -> Any:
        if arguments and type(arguments[0]) in NUMBERS:
            count = check_size(arguments[0])
            return self._of(arguments[1:] * count if len(arguments) == 2 else self._filled(count, True))
        if len(arguments) == 2:
            try:
                return self._of(between(*arguments))
            except NeedsValue as error:
                return Opaque(error.reason)
        return super().construct(arguments)

    def fit(self, value: Any) -> int:
        if type(value) is Braces:
            return CONVERTED if all(type(v) is Opaque or self.element.fit(v) for v in value[:4]) else NO
        if type(value) is not Vector or value.family != self.family:
            return NO
        if value.element == self.element:
            return EXACT
        return NO if type(value.element) is type(self.element) is NumberType else PERHAPS

    def size(self) -> int | None:
        each = self.element.size()
        return each and self.count and each * self.count


class TupleType(Type, Struct, frozen=True):
    parts: tuple[Type, ...]
    refers: bool = False  # some part is a reference that can be written to

    def convert(self, value: Any) -> Any:
        if self.refers and type(value) is not Opaque:
            if type(value) is not Vector or value.family != "tie":
                raise GiveUp("a tuple of references is made without std::tie")
            return copy(value)
        if not isinstance(value, list) or len(value) not in (0, len(self.parts)):
            return value if type(value) is Opaque else Opaque("a value is used as a tuple")
        if not value:
            return self.default(True)
        WORK.add(len(value))
        items = [item.get() for item in value] if type(value) is Vector and value.family == "tie" else value
        return vector(
            [part.convert(item) for part, item in zip(self.parts, items, strict=True)], None, "tuple"
        )

    def default(self, zero: bool) -> Any:
        WORK.add(len(self.parts))
        return vector([part.default(True) for part in self.parts], None, "tuple")

    def fit(self, value: Any) -> int:
        return CONVERTED if isinstance(value, list) and len(value) == len(self.parts) else NO


class TableType(Type, Struct, frozen=True):
    key: Type
    mapped: Type | None

    def convert(self, value: Any) -> Any:
        if isinstance(value, SortedTable):
            return copy(value)
        table = self.default(True)
        try:
            if type(value) is Braces and len(value) == 2 and type(value[0]) is Pointer:
                value = between(*value)
            WORK.add(4 * len(value))
            for item in value:
                table.add(item)
        except NeedsValue as error:
            return Opaque(error.reason)
        return table

    def default(self, zero: bool) -> Any:
        return SortedTable(self.key, self.mapped)

    def fit(self, value: Any) -> int:
        return EXACT if isinstance(value, SortedTable) else PERHAPS if type(value) is Braces else NO


class StringType(Type, Struct, frozen=True):
    stream: bool = False

    def convert(self, value: Any) -> Any:
        try:
            if type(value) is Braces and len(value) == 2:
                first, second = value
                value = (
                    text_of(second) * check_size(first) if type(second) is Char else text_of(first)[:second]
                )
            elif type(value) is Braces:
                value = "".join(map(text_of, value))
            return (Stream if self.stream else String)(text_of(value))
        except NeedsValue as error:
            return Opaque(error.reason)

    def default(self, zero: bool) -> Any:
        return self.convert("")

    def fit(self, value: Any) -> int:
        return EXACT if isinstance(value, String) else CONVERTED if type(value) is str else NO


def type_of(value: Any) -> Type:
    """The type that a template deduces, as far as a value tells it."""
    kind = value.kind if type(value) is Opaque else type(value)
    if kind in BITS:
        return NumberType(kind)
    if kind is Vector and value.element and value.family == "vector":
        return VectorType(value.element)
    return value.cls if kind is Instance else StringType() if kind is String else AUTO


_NUMBER_NAMES: dict[type, str] = {
    bool: "bool", Char: "char", I8: "int8_t,signed char", U8: "uint8_t,unsigned char",
    I16: "int16_t,short,short int", U16: "uint16_t,unsigned short,unsigned short int",
    I32: "int32_t,int,signed,signed int", U32: "uint32_t,unsigned,unsigned int,uint",
    int: "int64_t,long,long int,long long,long long int,ssize_t,ptrdiff_t,intptr_t,intmax_t",
    U64: "uint64_t,size_t,size_type,uintptr_t,pthread_t,unsigned long,unsigned long int,unsigned long long",
    F32: "float,float_t", float: "double,long double,double_t",
}  # fmt: skip
BASIC_TYPES: dict[str, Type] = {
    name: NumberType(kind) for kind, names in _NUMBER_NAMES.items() for name in names.split(",")
} | dict.fromkeys(("auto", "void", "decltype"), AUTO)


def _check_nesting(types: list[Type]) -> None:
    """A chain of aliases can double a type at each link, and comparing it would never end."""
    waiting: list[Any] = list(types)
    for _ in range(_MAX_TYPE_PARTS):
        if not waiting:
            return
        if isinstance(part := waiting.pop(), Struct | tuple):
            waiting += part if isinstance(part, tuple) else structs.astuple(part)
    raise OverBudget("a type is nested too deeply")


def standard_type(name: str, arguments: list[Any]) -> Type | None:
    """A type of the standard library. Its template arguments are types or values."""
    types = [argument if isinstance(argument, Type) else AUTO for argument in arguments]
    _check_nesting(types)
    first, second, *_ = *types, AUTO, AUTO
    match name:
        case "string" | "string_view":
            return StringType()
        case "ostringstream" | "stringstream":
            return StringType(stream=True)
        case "vector" | "initializer_list" | "deque" | "list":
            return VectorType(first)
        case "array" if len(arguments) != 2 or isinstance(arguments[1], int):
            return VectorType(first, "array", check_size(arguments[1]) if arguments[1:] else None)
        case "pair" | "tuple" if types:
            return TupleType(tuple(types))
        case "map" | "unordered_map" if len(types) == 2 or name != "map":
            return TableType(first, second)
        case "set" | "unordered_set" if len(types) <= 1 or name != "set":
            return TableType(first, None)
        case "unique_ptr" | "shared_ptr" | "function":
            return PointerType(AUTO if name == "function" else first, smart=True)
        case "decay_t" | "remove_reference_t" | "remove_cv_t" | "remove_const_t":
            return first
        case "lock_guard" | "unique_lock" | "shared_lock" | "scoped_lock":  # there is one thread
            return AUTO
        case "enable_if_t":
            return second
        case "conditional_t" if len(types) == 3 and isinstance(arguments[0], int):
            return types[1 if arguments[0] else 2]
    return None
