"""Expressions that name a place: variables, members, elements and what pointers point to."""

from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from opconv.cpp.callees import overloaded, template_arguments
from opconv.cpp.classes import Class
from opconv.cpp.containers import NOT_FOUND
from opconv.cpp.machine import Frame
from opconv.cpp.memory import OBJECTS, spoil, tuple_part
from opconv.cpp.scopes import Code, Field, Fixed, Local, NameScope, constant
from opconv.cpp.syntax import NAMES, child, operator_of, source_of
from opconv.cpp.values import (
    WORK,
    Braces,
    Char,
    GiveUp,
    Instance,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    SortedTable,
    Vector,
    pointer_to,
)
from opconv.cpp.variables import Global

PlaceCode = Callable[[Frame], Pointer]
_PAIR = {"first": 0, "second": 1}


def dereferenced(pointer: Any) -> Any:
    if type(pointer) is Pointer:
        return pointer.get()
    if pointer is None:
        raise GiveUp("it uses a null pointer")
    if type(pointer) is Vector and pointer.family == "c_array":
        return Pointer(pointer, 0).get()
    if type(pointer) is str:
        return Char(ord(pointer[:1] or "\0"))
    return pointer.untyped() if type(pointer) is Opaque else pointer  # a handle points to itself


def _member(owner: Any, name: str) -> Pointer:
    if type(owner) is Instance:
        found = owner.cls.member(name)
        if type(found) is Field:
            return Pointer(owner.fields, found.key)
        if isinstance(found, Global):
            return found.place({})
        if isinstance(found, Fixed):
            return pointer_to(found.value)
        owner = owner.native
    if isinstance(owner, list) and name in _PAIR:
        return Pointer(owner, _PAIR[name])
    if name == "npos":
        return pointer_to(NOT_FOUND)
    if isinstance(owner, Native):
        return pointer_to(owner.field(name))
    return pointer_to(owner.untyped() if type(owner) is Opaque else Opaque(f"the member {name} is not known"))


def field_value(node: Node, scope: NameScope) -> Code:
    owner, name = scope.value(child(node, "argument")), source_of(child(node, "field"))
    arrow = operator_of(node) == "->"

    def field(frame: Frame) -> Any:
        found = dereferenced(owner(frame)) if arrow else owner(frame)
        if type(found) is Instance and type(member := found.cls.member(name)) is Field:
            return found.fields[member.key]
        return _member(found, name).get()

    return field


def element(container: Any, index: Any, scope: NameScope, writing: bool = False) -> Pointer:
    kind = type(container)
    if kind is Instance:
        return temporary(overloaded("[]", container, [index], scope), writing)
    try:
        if kind is SortedTable:
            position, present = container.locate(index)
            if not present:
                container.add(
                    [
                        index,
                        Braces() if isinstance(container.mapped, Class) else container.mapped.default(True),
                    ]
                )
            return Pointer(container.items[position], 1)
        if isinstance(container, Native):
            container = container.elements()
        if type(index) is Opaque or kind is Opaque:
            raise NeedsValue((container if kind is Opaque else index).reason)
    except NeedsValue as error:
        items = container.items if kind is SortedTable else container.holder if kind is Pointer else container
        if writing and kind is SortedTable:
            raise
        for position in range(len(items)) if writing and isinstance(items, list) else ():
            spoil(Pointer(items, position), error.reason)
        return pointer_to(Opaque(error.reason))
    if container is None:
        raise GiveUp("it uses a null pointer")
    if kind is Vector and container.family == "tie":
        return tuple_part(container, index)
    if kind is Pointer:
        return Pointer(container.holder, container.key + index if index else container.key)
    if kind is str:
        WORK.add(len(container))
        return Pointer(tuple(Char(ord(letter)) for letter in container + "\0"), index)
    return Pointer(container, index)


def _subscript(node: Node, scope: NameScope) -> tuple[Code, Code]:
    index = child(node, "indices").named_children[0]
    return scope.value(child(node, "argument")), scope.value(index)


def element_value(node: Node, scope: NameScope) -> Code:
    container, index = _subscript(node, scope)

    def item(frame: Frame) -> Any:
        items, at = container(frame), index(frame)
        if type(items) is Vector and isinstance(at, int) and 0 <= at < len(items):
            return items[at]
        return element(items, at, scope).get()

    return item


def temporary(value: Any, writing: bool) -> Pointer:
    """A place for a result. An object is changed in place, but a write to a number would be lost."""
    if writing and not isinstance(value, (*OBJECTS, Opaque)):
        raise GiveUp("it writes to a number that a function refers to")
    return pointer_to(value)


def place(node: Node, scope: NameScope, writing: bool = False) -> PlaceCode:
    kind = node.type
    if kind == "parenthesized_expression":
        return place(node.named_children[0], scope, writing)
    if kind in NAMES:
        meant = scope.meaning(source_of(node))
        if isinstance(meant, Local):
            slot = meant.slot
            return (lambda frame: frame[slot]) if meant.reference else lambda frame: Pointer(frame, slot)
        if isinstance(meant, Field):
            key = meant.key
            return lambda frame: Pointer(frame["this"].fields, key)
        if isinstance(meant, Global):
            return meant.place
    elif kind == "field_expression":
        argument, name = child(node, "argument"), source_of(child(node, "field"))
        if operator_of(node) == "->":
            pointer = scope.value(argument)
            return lambda frame: _member(dereferenced(pointer(frame)), name)
        owner = place(argument, scope, writing)
        return lambda frame: _member(owner(frame).get(), name)
    elif kind == "subscript_expression":
        container, index = _subscript(node, scope)
        return lambda frame: element(container(frame), index(frame), scope, writing)
    elif kind == "pointer_expression" and operator_of(node) == "*":
        operand = scope.value(child(node, "argument"))
        return lambda frame: (
            found
            if type(found := operand(frame)) is Pointer
            else (Pointer(found, 0) if type(found) is Vector else pointer_to(dereferenced(found)))
        )
    elif kind == "conditional_expression":
        test, holds = scope.value(child(node, "condition")), scope.machine.holds
        first, second = (place(child(node, arm), scope, writing) for arm in ("consequence", "alternative"))
        return lambda frame: first(frame) if holds(test(frame)) else second(frame)
    elif kind == "call_expression" and (found := _called_place(node, scope, writing)):
        return found
    code = scope.value(node)
    return lambda frame: temporary(code(frame), writing)


def _called_place(node: Node, scope: NameScope, writing: bool) -> PlaceCode | None:
    """The calls of the standard library that give a reference."""
    function, given = child(node, "function"), child(node, "arguments").named_children
    text = source_of(function)
    if len(given) == 1 and (text.startswith(("const_cast", "std::move", "std::forward"))):
        return place(given[0], scope, writing)
    if len(given) == 1 and text.startswith("std::get<"):
        container, number = scope.value(given[0]), template_arguments(text, scope)[0]
        return lambda frame: element(container(frame), number, scope, writing)
    name = source_of(function.child_by_field_name("field"))
    if (name, len(given)) not in (("at", 1), ("front", 0), ("back", 0)):
        return None
    owner = scope.value(child(function, "argument"))
    index = scope.value(given[0]) if given else constant(0)
    whole = scope.value(node)

    def found(frame: Frame) -> Pointer:
        items = dereferenced(owner(frame)) if operator_of(function) == "->" else owner(frame)
        if not isinstance(items, Vector | SortedTable):
            return temporary(whole(frame), writing)
        return element(items, len(items) - 1 if name == "back" else index(frame), scope, writing)  # type: ignore[arg-type]

    return found


def is_writable(node: Node, scope: NameScope) -> bool:
    """Whether a function could write to this argument through a reference."""
    kind = node.type
    if kind == "parenthesized_expression":
        return is_writable(node.named_children[0], scope)
    if kind in NAMES:
        meant = scope.meaning(source_of(node))
        return isinstance(meant, Local | Field | Global) and not meant.constant
    if kind == "field_expression":
        return operator_of(node) == "->" or is_writable(child(node, "argument"), scope)
    if kind == "subscript_expression":
        return is_writable(child(node, "argument"), scope)
    return kind == "pointer_expression" and operator_of(node) == "*"
