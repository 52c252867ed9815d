"""The values of a running program.

A number's Python class is its C++ type: `int` is int64_t and `float` is double. `str` is a C string,
and None is the null pointer.
"""

from bisect import bisect_left
from collections.abc import Callable
from typing import Any, ClassVar, NoReturn, TypeVar

MAX_ITEMS = 20_000
MAX_TEXT = 20_000
_F = TypeVar("_F", bound=Callable[..., Any])


class GiveUp(Exception):
    """The evaluation cannot go on. `site` is the file and line of the statement that was running."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason
        self.site: tuple[str, int] | None = None

    @property
    def is_local(self) -> bool:
        """Whether only one value is lost. A budget or a client's own subclass always ends the path."""
        return type(self) in (GiveUp, NeedsValue, BadSyntax)


class BadSyntax(GiveUp):
    def __init__(self, what: str) -> None:
        super().__init__(f"{what} has a syntax error, or uses a macro from a missing header")


class OverBudget(GiveUp):
    pass


class NeedsValue(GiveUp):
    """Python code tried to use an unknown value."""


class _Work:
    """Counts the items and letters that are made, copied or compared, as one step may handle many."""

    LIMIT = 50 * MAX_ITEMS

    def __init__(self) -> None:
        self.items = 0

    def add(self, count: int) -> None:
        self.items += count
        if self.items > self.LIMIT:
            raise OverBudget("it makes and copies too much data")


WORK = _Work()


class Opaque:
    """An unknown value. `kind` is its class of number, if that is known.

    Using it as a Python number or condition raises `NeedsValue`, so it never passes for a known value.
    """

    __slots__ = ("kind", "reason")

    def __init__(self, reason: str, kind: type | None = None) -> None:
        self.reason, self.kind = reason, kind

    def _refuse(self, *_: Any) -> NoReturn:
        raise NeedsValue(self.reason)

    __bool__ = __index__ = __int__ = __float__ = __len__ = __iter__ = __getitem__ = __neg__ = _refuse
    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __abs__ = _refuse
    __add__ = __radd__ = __sub__ = __rsub__ = __mul__ = __rmul__ = __and__ = __rand__ = _refuse

    def untyped(self) -> "Opaque":
        return self if self.kind is None else Opaque(self.reason)


class I8(int):
    __slots__ = ()


class U8(int):
    __slots__ = ()


class Char(int):
    __slots__ = ()


class I16(int):
    __slots__ = ()


class U16(int):
    __slots__ = ()


class I32(int):
    __slots__ = ()


class U32(int):
    __slots__ = ()


class U64(int):
    __slots__ = ()


class F32(float):
    __slots__ = ()


class Enumerator(int):
    """A named member of an enumeration."""

    name: str
    family: str

    def __new__(cls, value: int, name: str, family: str = "") -> "Enumerator":
        self = super().__new__(cls, value)
        self.name, self.family = name, family
        return self


class Pointer:
    """The place `holder[key]`: a pointer, an iterator or a reference."""

    __slots__ = ("holder", "key")

    def __init__(self, holder: Any, key: Any) -> None:
        self.holder, self.key = holder, key

    def get(self) -> Any:
        try:
            if type(self.key) is not str and self.key < 0:
                raise IndexError
            return self.holder[self.key]
        except LookupError:
            raise GiveUp("it reads outside an array") from None


def pointer_to(value: Any) -> Pointer:
    return Pointer([value], 0)


class Reversed:
    """What reverse iterators point into."""

    def __init__(self, items: Any) -> None:
        self.items = items

    def __len__(self) -> int:
        return len(self.items)

    def __getitem__(self, position: int) -> Any:
        return Pointer(self.items, len(self.items) - 1 - position).get()

    def __setitem__(self, position: int, value: Any) -> None:
        self.items[len(self.items) - 1 - position] = value


def same_holder(first: Pointer, second: Pointer) -> bool:
    one, other = first.holder, second.holder
    return one is other or (type(one) is Reversed and type(other) is Reversed and one.items is other.items)


class Braces(list[Any]):
    """A list in braces that has no type yet. `names` are its designators."""

    names: tuple[str, ...] = ()


class Vector(list[Any]):
    """A sequence. `family` is vector, array, c_array or tuple; a pair is a tuple."""

    __slots__ = ("element", "family")
    element: Any  # the `Type` of its items, if it has one
    family: str


def vector(items: Any, element: Any = None, family: str = "vector") -> Vector:
    made = Vector(items)
    made.element, made.family = element, family
    check_size(len(made))
    return made


def check_size(count: int) -> int:
    if not 0 <= count <= MAX_ITEMS:
        raise OverBudget("a container is too long")
    return count


class String:
    """A `std::string`."""

    __slots__ = ("text",)

    def __init__(self, text: str) -> None:
        self.set(text)

    def set(self, text: str) -> "String":
        if len(text) > MAX_TEXT:
            raise OverBudget("a string grows too long")
        WORK.add(len(text) >> 5)
        self.text = text
        return self

    def __len__(self) -> int:
        return len(self.text)

    def __getitem__(self, index: int) -> Char:
        return Char(ord((self.text + "\0")[index]))

    def __setitem__(self, index: int, letter: int) -> None:
        self.set(self.text[:index] + chr(letter & 255) + self.text[index + 1 :])


class Stream(String):
    """A string stream."""

    __slots__ = ()


class SortedTable:
    """A map, whose `items` are pairs, or a set, for which `mapped` is None. Both are kept in order."""

    __slots__ = ("items", "key_type", "keys", "mapped")

    def __init__(self, key_type: Any, mapped: Any) -> None:
        self.key_type, self.mapped = key_type, mapped
        self.keys: list[Any] = []
        self.items: list[Any] = []

    def locate(self, key: Any) -> tuple[int, bool]:
        """Where the key is or belongs, and whether it is there."""
        plain = sort_key(self.key_type.convert(key))
        position = bisect_left(self.keys, plain)
        return position, position < len(self.keys) and self.keys[position] == plain

    def add(self, item: Any) -> tuple[int, bool]:
        """Where the item is, and whether it is new."""
        key = self.key_type.convert(item[0] if self.mapped else item)
        position, present = self.locate(key)
        if not present:
            check_size(len(self.keys) + 1)
            entry = vector([key, self.mapped.convert(item[1])], None, "tuple") if self.mapped else key
            self.keys.insert(position, sort_key(key))
            self.items.insert(position, entry)
        return position, not present


def sort_key(value: Any) -> Any:
    if isinstance(value, int | float | str):
        return value
    if isinstance(value, String):
        return value.text
    if isinstance(value, list):
        WORK.add(len(value))
        return tuple([sort_key(item) for item in value])
    if type(value) is Opaque:
        raise NeedsValue(value.reason)
    raise NeedsValue("objects are put in order")


class Instance:
    """An object of a class in the source. `native` is its part that a native base class holds."""

    __slots__ = ("cls", "fields", "native")

    def __init__(self, cls: Any) -> None:
        self.cls = cls
        self.fields: dict[str, Any] = {}
        self.native: Native | None = None


def method(*names: str) -> Callable[[_F], _F]:
    """Make a method of a `Native` callable from C++ under these names."""

    def marked(function: _F) -> _F:
        function.__dict__["cpp_names"] = names
        return function

    return marked


def with_call(function: _F) -> _F:
    """Pass a native function or method its `CallSite` before the C++ arguments."""
    function.__dict__["with_call"] = True
    return function


class Native:
    """An object that the client supplies. C++ reaches only the methods marked with `method`.

    By default it is a handle, which stands for a pointer to itself and is never copied. A class with
    value semantics overrides `copy`, `assign` and `spoil`, and is handed out through `pointer_to`.
    """

    methods: ClassVar[dict[str, Callable[..., Any]]] = {}
    type_names: ClassVar[tuple[str, ...]] = ()  # the C++ types that it is, for choosing among overloads

    def __init_subclass__(cls) -> None:
        own = {name: member for member in vars(cls).values() for name in getattr(member, "cpp_names", ())}
        cls.methods = cls.methods | own

    def other_method(self, name: str) -> Callable[..., Any] | None:
        """A function of the C++ arguments for a method that is not marked. None makes the call unknown."""
        return None

    def field(self, name: str) -> Any:
        return Opaque(f"the member {name} is not known")

    def copy(self) -> "Native":
        return self

    def assign(self, value: Any) -> bool:
        """Take over the value, in place. False lets the variable be bound anew."""
        return False

    def spoil(self, reason: str) -> None:
        """Unknown code may have changed this object."""

    def equals(self, other: Any) -> Any:
        return self is other

    def elements(self) -> Any:
        """What `[]` and range-for work on: a list, or an object with its `[]` and `len`."""
        raise NeedsValue("an object is used as a container")

    def describe(self) -> str:
        return "?"


class Callee:
    """Anything that can be called, as a value."""

    def call(self, arguments: list[Any], site: Any = None) -> Any:
        raise NotImplementedError


def text_of(value: Any) -> str:
    """The characters of a C string or `std::string`."""
    if isinstance(value, String):
        return value.text
    if type(value) is str:
        return value
    if type(value) is Char:
        return chr(value & 255)
    raise NeedsValue(value.reason if type(value) is Opaque else "a value is used as a string")


def target(value: Any) -> Any:
    """What a pointer points to, or else the value itself."""
    return value.get() if type(value) is Pointer else value


def describe(value: Any, depth: int = 0) -> str:
    """A value as a message shows it."""
    if depth > 2:
        return "..."
    if isinstance(value, Enumerator):
        return value.name
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(int(value))
    if isinstance(value, float):
        return f"{value:g}"
    if isinstance(value, str | String):
        return text_of(value)[:400]
    if isinstance(value, list | SortedTable):
        items = value.items if isinstance(value, SortedTable) else value
        shown = [describe(item, depth + 1) for item in items[:16]]
        return f"[{', '.join(shown + ['...'] * (len(items) > 16))}]"
    if isinstance(value, Native):
        return value.describe()
    return "null" if value is None else "?"
