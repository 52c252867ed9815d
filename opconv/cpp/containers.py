"""The methods of the standard library's containers, strings and smart pointers."""

from collections.abc import Callable
from typing import Any

from opconv.cpp.memory import copy, spoil, store
from opconv.cpp.types import AUTO, between
from opconv.cpp.values import (
    I32,
    U64,
    WORK,
    Braces,
    GiveUp,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    Reversed,
    SortedTable,
    Stream,
    String,
    Vector,
    check_size,
    text_of,
    vector,
)

NOT_FOUND = U64(2**64 - 1)
_CHANGING = frozenset({
    "push_back", "emplace_back", "pop_back", "clear", "resize", "assign", "insert", "emplace", "erase",
    "fill", "swap", "append", "replace", "try_emplace",
})  # fmt: skip
NAMES = _CHANGING - {"swap"} | {
    "size", "length", "empty", "begin", "end", "cbegin", "cend", "data", "at", "front", "back", "reserve",
    "c_str", "str", "find", "count", "substr", "get", "compare",
}  # fmt: skip
_UNKNOWN_METHOD = object()


def call(receiver: Any, name: str, arguments: list[Any], site: Any, where: Callable[[], Pointer]) -> Any:
    """`where` gives the receiver's place, for a method that replaces it."""
    try:
        if receiver is None or isinstance(receiver, Pointer | Native):
            result = _smart_pointer(receiver, name, arguments, where)
        elif name == "swap":
            other, mine = site.place(0, arguments[0]), copy(receiver)
            store([receiver], 0, arguments[0])
            result = store(other.holder, other.key, mine)
        elif isinstance(receiver, SortedTable):
            result = _table(receiver, name, arguments)
        elif isinstance(receiver, String | str):
            result = _string(receiver if isinstance(receiver, String) else String(receiver), name, arguments)
        else:
            result = _sequence(receiver, name, arguments) if isinstance(receiver, list) else _UNKNOWN_METHOD
    except NeedsValue as error:
        if name in _CHANGING:
            spoil(where(), error.reason)
        return Opaque(error.reason)
    if result is _UNKNOWN_METHOD:
        if not site.library.harmless.fullmatch(name):
            spoil(where(), f"{name} is not known")
        return site.unknown(name, arguments)
    return result


def _smart_pointer(pointer: Any, name: str, arguments: list[Any], where: Callable[[], Pointer]) -> Any:
    if name in ("reset", "release"):
        place = where()
        place.holder[place.key] = arguments[0] if arguments else None
    elif name != "get":
        return _UNKNOWN_METHOD
    return pointer


def _common(items: Any, name: str) -> Any:
    match name:
        case "size" | "length":
            return U64(len(items))
        case "empty":
            return not len(items)
        case "begin" | "cbegin" | "data":
            return Pointer(items, 0)
        case "end" | "cend":
            return Pointer(items, len(items))
        case "rbegin" | "crbegin" | "rend" | "crend":
            return Pointer(Reversed(items), len(items) * name.endswith("end"))
        case "front" | "back":
            return Pointer(items, 0 if name == "front" else len(items) - 1).get()
        case "reserve" | "shrink_to_fit":
            return None
    return _UNKNOWN_METHOD


def _position(iterator: Any) -> int:
    if type(iterator) is not Pointer:
        raise NeedsValue("an iterator is not known")
    return int(iterator.key)


def _sequence(items: list[Any], name: str, arguments: list[Any]) -> Any:
    if name == "at":
        return Pointer(items, int(arguments[0])).get()
    if name not in _CHANGING:
        return _common(items, name)
    element = (items.element if type(items) is Vector else None) or AUTO
    match name, arguments:
        case "push_back", [value]:
            items.append(element.convert(value))
        case "emplace_back", _:
            items.append(element.construct(arguments))
        case "pop_back", []:
            items.pop()
        case "clear", []:
            items.clear()
        case "resize", [count, *value]:
            del items[check_size(count) :]
            items += [
                element.convert(value[0]) if value else element.default(True)
                for _ in range(count - len(items))
            ]
        case "fill", [value]:
            items[:] = [element.convert(value) for _ in items]
        case "assign", _:
            items[:] = map(element.convert, _source(arguments))
        case "insert" | "emplace", [at, *source]:
            single = len(source) == 1 and (type(source[0]) is not Braces or not element.fit(source[0][0]))
            items[_position(at) : _position(at)] = map(element.convert, source if single else _source(source))
            check_size(len(items))
            WORK.add(len(items))
            return at
        case "erase", [first, *last]:
            del items[_position(first) : _position(last[0]) if last else _position(first) + 1]
            return first
        case _:
            return _UNKNOWN_METHOD
    WORK.add(1 if name.endswith("back") else len(items))
    check_size(len(items))
    return None


def _source(arguments: list[Any]) -> list[Any]:
    """The items of a list, of a count and a value, or between two iterators."""
    if len(arguments) == 1:
        return list(arguments[0])
    return arguments[1:] * check_size(arguments[0]) if isinstance(arguments[0], int) else between(*arguments)


def _table(table: SortedTable, name: str, arguments: list[Any]) -> Any:
    match name, arguments:
        case "find" | "count" | "contains" | "at" | "lower_bound" | "upper_bound", [key]:
            position, present = table.locate(key)
            if name == "at" and not present:
                raise GiveUp("it looks up a key that a map does not have")
            if name in ("count", "contains", "at"):
                return (
                    table.items[position][1] if name == "at" else U64(present) if name == "count" else present
                )
            position += present and name == "upper_bound"
            return Pointer(table.items, position if present or name != "find" else len(table.items))
        case "insert", [Pointer() as first, last]:
            for item in between(first, last):
                table.add(item)
        case "insert", [Braces() as items] if not table.mapped or (items and isinstance(items[0], list)):
            for item in items:
                table.add(item)
        case "insert" | "emplace" | "try_emplace", [first, *rest]:
            position, added = table.add(arguments if rest else first)
            return vector([Pointer(table.items, position), added], None, "tuple")
        case "erase", [key]:
            position, present = (key.key, True) if type(key) is Pointer else table.locate(key)
            if present:
                del table.keys[position], table.items[position]
            return key if type(key) is Pointer else U64(present)
        case "clear", []:
            table.keys, table.items = [], []
        case _:
            return _common(table.items, name)
    return None


def _string(string: String, name: str, arguments: list[Any]) -> Any:
    text = string.text
    WORK.add(len(text) >> 4)
    match name, arguments:
        case "c_str" | "data" | "GetString", []:
            return text
        case "str", []:
            return String(text)
        case "str" | "assign", [value]:
            return string.set(text_of(value))
        case "append" | "push_back", [value]:
            return string.set(text + text_of(value))
        case "pop_back", []:
            return string.set(text[:-1])
        case "clear", []:
            return string if type(string) is Stream else string.set("")
        case "at", [position]:
            return Pointer(string, int(position)).get()
        case "substr", [start, *count]:
            return String(text[start : start + count[0] if count else None])
        case "compare", [other]:
            return I32((text > text_of(other)) - (text < text_of(other)))
        case "find" | "rfind", [part, *start]:
            part = text_of(part)
            found = (
                text.find(part, *start)
                if name == "find"
                else text.rfind(part, 0, min(start[0], len(text)) + len(part) if start else None)
            )
            return NOT_FOUND if found < 0 else U64(found)
    return _common(string, name)
