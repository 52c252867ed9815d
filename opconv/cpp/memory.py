"""Copying and storing values, and forgetting those that unknown code may have changed."""

from typing import Any

from opconv.cpp.arithmetic import BITS, as_number
from opconv.cpp.values import (
    WORK,
    Braces,
    Enumerator,
    Instance,
    Native,
    Opaque,
    Pointer,
    SortedTable,
    String,
    Vector,
    text_of,
    vector,
)

OBJECTS = (list, String, SortedTable, Instance, Native)


def copy(value: Any) -> Any:
    if not isinstance(value, OBJECTS):
        return value
    if isinstance(value, Native):
        return value.copy()
    if isinstance(value, String):
        return type(value)(value.text)
    if isinstance(value, Instance):
        WORK.add(len(value.fields) + 1)
        twin = Instance(value.cls)
        twin.fields = {name: copy(field) for name, field in value.fields.items()}
        twin.native = value.native and value.native.copy()
        return twin
    if isinstance(value, SortedTable):
        table = SortedTable(value.key_type, value.mapped)
        table.keys, table.items = list(value.keys), copy(vector(value.items))
        return table
    WORK.add(len(value) + 1)
    items = [copy(item) if isinstance(item, OBJECTS) else item for item in value]
    return vector(items, value.element, value.family) if type(value) is Vector else Braces(items)


def decayed(value: Any) -> Any:
    """A copy, but a pointer for an array."""
    if not isinstance(value, OBJECTS):
        return value
    return Pointer(value, 0) if type(value) is Vector and value.family == "c_array" else copy(value)


def store(holder: Any, key: Any, value: Any) -> Any:
    """Assign to a place. What it holds tells its type, and an object is changed in place."""
    old = holder[key]
    kind = type(old)
    if kind is Opaque:
        kind = old.kind
    if kind in BITS:
        value = value if type(value) is kind else as_number(kind, value)
    elif not isinstance(old, OBJECTS):
        if type(value) is Braces:
            value = Opaque("a list in braces is given to something of unknown type")
        value = decayed(value)
    elif old is value or _assign(old, value):
        return old
    elif not isinstance(old, Native):
        value = Opaque(value.reason if type(value) is Opaque else "an assignment changes an object's type")
    holder[key] = value
    return value


def _assign(old: Any, value: Any) -> bool:
    if isinstance(old, Native):
        return old.assign(value)
    if isinstance(old, Instance):
        new = old.cls.convert(value)
        if isinstance(new, Instance):
            old.fields.update({name: new.fields[name] for name in old.fields.keys() & new.fields.keys()})
        else:
            spoil(Pointer([old], 0), "an unknown object is assigned")
        return True
    if isinstance(old, String) and isinstance(value, String | str):
        old.set(text_of(value))
    elif isinstance(old, SortedTable) and isinstance(value, SortedTable | Braces):
        items = list(value.items if isinstance(value, SortedTable) else value)
        old.keys, old.items = [], []
        for item in items:
            old.add(item)
    elif isinstance(old, Vector) and old.family == "tie":
        for position, place in enumerate(old):
            store(place.holder, place.key, value if type(value) is Opaque else value[position])
    elif isinstance(old, Vector) and isinstance(value, list):
        WORK.add(len(value))
        if old.family == "vector":
            old[:] = map(old.element.convert if old.element else copy, value)
        else:
            for position in range(len(old)):
                store(old, position, value[position] if position < len(value) else Braces())
    else:
        return False
    return True


def spoil(place: Pointer, reason: str, seen: set[int] | None = None) -> None:
    """Make unknown whatever can be written through a place."""
    try:
        value = place.holder[place.key]
    except LookupError:
        return
    WORK.add(1)
    if isinstance(value, Instance | Native | Pointer) or (
        type(value) is Vector and value.family == "c_array"
    ):
        spoil_through(value, reason, seen)
    elif type(value) is not Opaque and not isinstance(place.holder, String | str):
        kind = type(value)
        place.holder[place.key] = Opaque(reason, kind if kind in BITS and kind is not Enumerator else None)


def spoil_through(value: Any, reason: str, seen: set[int] | None = None) -> None:
    """Make unknown what a pointer, array or object gives access to."""
    seen = set() if seen is None else seen
    identity = id(value.holder) if type(value) is Pointer and type(value.key) is not str else id(value)
    if identity in seen:
        return
    seen.add(identity)
    if isinstance(value, Native):
        value.spoil(reason)
    elif isinstance(value, Instance):
        fields, constants = value.fields, value.cls.constants
        WORK.add(len(fields))
        for name, field in fields.items():
            if type(field) is not Opaque and name not in constants:
                spoil(Pointer(fields, name), reason, seen)
        if value.native:
            value.native.spoil(reason)
    elif type(value) is Pointer and not isinstance(value.holder, list):
        if not isinstance(value.holder, tuple):  # a tuple holds data that is read-only
            spoil(value, reason, seen)
    elif type(value) is Pointer or (type(value) is Vector and value.family == "c_array"):
        items: Any = value.holder if type(value) is Pointer else value
        WORK.add(len(items))
        for position, item in enumerate(items):
            if type(item) is not Opaque:
                spoil(Pointer(items, position), reason, seen)


def tuple_part(whole: Any, position: int) -> Pointer:
    """What `std::tie` makes holds places, not values."""
    place = Pointer(whole, position)
    return place.get() if type(whole) is Vector and whole.family == "tie" else place
