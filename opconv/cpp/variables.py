"""Variables: how they are initialized, and those that live outside a function's frame."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from tree_sitter import Node

from opconv.cpp.arithmetic import BINARY
from opconv.cpp.callsites import construction
from opconv.cpp.machine import MAX_DEPTH, Frame
from opconv.cpp.memory import decayed, spoil
from opconv.cpp.outline import SourceEntry
from opconv.cpp.scopes import Code, Fixed, NameScope
from opconv.cpp.standard_types import VectorType
from opconv.cpp.syntax import (
    Declarator,
    child,
    declarator,
    parse_expression,
    parse_statement,
    source_of,
    split_list,
)
from opconv.cpp.types import AUTO, EnumType, Type
from opconv.cpp.values import (
    I32,
    Enumerator,
    GiveUp,
    Opaque,
    OverBudget,
    Pointer,
    check_size,
)


class DeclaredVariable(NamedTuple):
    """One variable of a declaration. `constant` is about the variable itself, or what a reference sees."""

    shape: Declarator
    type_text: str
    constant: bool
    static: bool


def declared_in(node: Node) -> list[DeclaredVariable]:
    words = {
        source_of(part)
        for part in node.children
        if part.type in ("type_qualifier", "storage_class_specifier")
    }
    type_text = source_of(child(node, "type"))
    found = []
    parts: list[Node | None] = [*node.children_by_field_name("declarator")] or [None]
    for part in parts:
        shape = declarator(part)
        if shape.value is None:
            shape = shape._replace(value=node.child_by_field_name("value"))
        fixed_pointer = shape.pointers > 0 and re.match(r"[*\s]*const\b", source_of(part)) is not None
        constant = "constexpr" in words or fixed_pointer or ("const" in words and not shape.pointers)
        found.append(DeclaredVariable(shape, type_text, constant, "static" in words))
    return found


def variable_type(variable: DeclaredVariable, scope: NameScope) -> Callable[[Frame], Type]:
    """Code for the type, as the size of an array may be a local constant."""
    meant = scope.type(variable.type_text, variable.shape.pointers)
    sizes = [size and scope.value(size) for size in reversed(variable.shape.sizes)]

    def array_type(frame: Frame) -> Type:
        made = meant
        for size in sizes:
            count = size(frame) if size else None
            if type(count) is Opaque:
                return AUTO if variable.shape.value is None else VectorType(made, "c_array")
            made = VectorType(made, "c_array", count and check_size(count))
        return made

    return array_type


def initializer(variable: DeclaredVariable, scope: NameScope, zero: bool) -> Code:
    """Code that makes the variable's first value."""
    shape, get_type = variable.shape, variable_type(variable, scope)
    given = shape.value
    if shape.parameters is not None:  # `T x(a, b)` is parsed as the declaration of a function
        given = child(parse_expression(f"f{source_of(shape.parameters)}"), "arguments")
    if given is None:
        return lambda frame: get_type(frame).default(zero)
    if given.type == "argument_list":
        return construction(get_type({}), given, scope)
    value = scope.value(given)
    if shape.sizes:
        return lambda frame: get_type(frame).convert(value(frame))
    meant = get_type({})
    convert = meant.bind if shape.reference else decayed if meant is AUTO else meant.convert
    return lambda frame: convert(value(frame))


def static_cell(key: Any, scope: NameScope, make: Code, frame: Frame, lasting: bool) -> Frame:
    """Where a global or static variable lives. One that may change is made anew for each path."""
    machine = scope.machine
    cell = machine.lasting.get(key) or machine.variables.get(key)
    if cell is None:
        machine.depth += 1
        if machine.depth > MAX_DEPTH:
            raise OverBudget("its calls are nested too deeply")
        doubt = machine.doubt
        machine.doubt = None
        try:
            cell = {"value": make(frame)}
            if key in machine.changed_earlier:
                spoil(Pointer(cell, "value"), "a global variable may have been changed earlier")
            (machine.lasting if lasting and machine.doubt is None else machine.variables)[key] = cell
        finally:
            machine.doubt = doubt or machine.doubt
            machine.depth -= 1
    return cell


def entry_variable(entry: SourceEntry) -> DeclaredVariable:
    if entry.cache is None:
        text = re.sub(r"\b(?:mutable|inline)\b", "", entry.source())
        if entry.owner:
            text = re.sub(
                r"(?:\w+\s*::\s*)+(\w+)", lambda found: found[1] if found[1] == entry.name else found[0], text
            )
        node = parse_statement(re.sub(r"(?<=\w)\s*:\s*\d+\s*;$", ";", text))
        found = (
            [one for one in declared_in(node) if one.shape.name == entry.name]
            if node.type == "declaration"
            else []
        )
        if not found:
            raise GiveUp(f"the declaration of {entry.name} is not understood")
        entry.cache = found[0]
    return entry.cache  # type: ignore[no-any-return]


class Global:
    """A variable of a namespace, or a static member. It is initialized on first use."""

    def __init__(self, entry: SourceEntry, scope: NameScope) -> None:
        self.entry, self._scope = entry, scope
        self.constant = re.search(r"\bconst(?:expr)?\b", entry.head.partition("=")[0]) is not None

    @cached_property
    def _code(self) -> Code:
        return initializer(entry_variable(self.entry), self._scope, zero=True)

    def _make(self, frame: Frame) -> Any:
        try:
            return self._code(frame)
        except GiveUp as error:
            if not error.is_local:
                raise
            return Opaque(error.reason)

    def cell(self) -> Frame:
        return static_cell(self, self._scope, self._make, {}, self.constant)

    def place(self, frame: Frame) -> Pointer:
        return Pointer(self.cell(), "value")


def enumeration(entry: SourceEntry, scope: NameScope) -> EnumType:
    members: dict[str, Any] = {}
    by_value: dict[int, Enumerator] = {}

    def fill() -> None:
        inner = scope.inner()
        value: Any = I32(-1)
        body = entry.source().partition("{")[2].rpartition("}")[0]
        for item in split_list(body, angles=False):
            name, _, given = (part.strip() for part in item.partition("="))
            value = inner.constant(given) if given else BINARY["+"](value, I32(1))
            if not name.isidentifier():  # the build decides whether it is there
                name, value = (
                    re.sub(r"\W", "", name),
                    Opaque(f"the members of {entry.name} depend on the build"),
                )
            known = isinstance(value, int)
            members[name] = (
                (Enumerator(value, name, entry.name) if abs(value) < 2**31 else value) if known else value
            )
            inner.add(name, Fixed(members[name]))
            if type(members[name]) is Enumerator:
                by_value.setdefault(value, members[name])

    def member(name: str) -> Any:
        if not members:
            fill()
        return members.get(name)

    def named(value: int) -> Any:
        member("")
        return by_value.get(value, Enumerator(value, str(int(value)), entry.name))

    return EnumType(entry.name, member, named)
