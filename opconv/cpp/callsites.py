"""The arguments of a call, their places, and what an unknown call does to them."""

import re
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from opconv.cpp.machine import Frame
from opconv.cpp.memory import spoil, spoil_through
from opconv.cpp.scopes import Code, NameScope
from opconv.cpp.syntax import child, shortened, source_of
from opconv.cpp.types import PointerType, Type
from opconv.cpp.values import (
    GiveUp,
    Instance,
    Native,
    Opaque,
    Pointer,
    pointer_to,
)


class Arguments:
    """The argument expressions of one call."""

    __slots__ = ("_places", "_writable", "listed", "nodes", "scope", "types", "values")

    def __init__(self, listed: Node, scope: NameScope, types: list[Any] | None = None) -> None:
        self.scope, self.listed, self.types = scope, listed, types or []
        self._places: dict[int, Callable[[Frame], Pointer]] = {}
        self._writable: dict[int, bool] = {}
        text = listed.text or b""
        if (known := scope.compiled.get(text)) is None:
            known = _compiled(listed.named_children, scope)
            if text.count(b"(") == 1 and b"[" not in text:  # nothing in it depends on its line
                scope.compiled[text] = known
        self.nodes: list[Node] = known[0]
        self.values: Code = known[1]

    @property
    def site(self) -> tuple[str, int]:
        return self.scope.site(self.listed)

    def place(self, position: int) -> Callable[[Frame], Pointer]:
        if position not in self._places:
            if re.search(r"\+\+|--", source_of(self.nodes[position])):
                raise GiveUp("an argument with a side effect is passed by reference")
            self._places[position] = self.scope.program.place(self.nodes[position], self.scope)
        return self._places[position]

    def is_writable(self, position: int) -> bool:
        if position not in self._writable:
            self._writable[position] = position < len(self.nodes) and self.scope.program.is_writable(
                self.nodes[position], self.scope
            )
        return self._writable[position]


def _compiled(nodes: list[Node], scope: NameScope) -> tuple[list[Node], Code]:
    """The arguments that are no pack, and code for the values of all."""
    if not nodes:
        return nodes, _no_values
    if nodes[-1].type == "parameter_pack_expansion":
        codes, pack = [scope.value(node) for node in nodes[:-1]], scope.value(_pack(nodes[-1]))
        return nodes[:-1], lambda frame: [code(frame) for code in codes] + list(pack(frame))
    if len(nodes) == 1:
        only = scope.value(nodes[0])
        return nodes, lambda frame: [only(frame)]
    codes = [scope.value(node) for node in nodes]
    return nodes, lambda frame: [code(frame) for code in codes]


def _no_values(frame: Frame) -> list[Any]:
    return []


def _pack(node: Node) -> Node:
    pattern = child(node, "pattern")
    if pattern.type == "call_expression" and "forward" in source_of(child(pattern, "function")):
        pattern = child(pattern, "arguments").named_children[0]
    if pattern.type != "identifier":
        raise GiveUp("a pack is expanded in an expression")
    return pattern


class CallSite:
    """One call as it is made. `types` are its template arguments, and `site` is its file and line."""

    __slots__ = ("_frame", "_listed", "types")

    def __init__(self, listed: Arguments, frame: Frame, types: list[Any] | None = None) -> None:
        self._listed, self._frame, self.types = listed, frame, types or listed.types

    @property
    def machine(self) -> Any:
        return self._listed.scope.machine

    @property
    def library(self) -> Any:
        return self._listed.scope.program.library

    @property
    def site(self) -> tuple[str, int]:
        return self._listed.site

    def pointer_as(self, pointer: Pointer) -> Any:
        """The pointer, cast to a pointer to the first template argument if there is one."""
        return PointerType(self.types[0]).convert(pointer) if self.types else pointer

    def text(self, position: int) -> str:
        return source_of(self._listed.nodes[position])

    def place(self, position: int, value: Any) -> Pointer:
        """The place of an argument whose value is known already."""
        listed = self._listed
        if isinstance(value, Instance) or position >= len(listed.nodes):
            return pointer_to(value)
        if listed.is_writable(position) or (
            listed.nodes[position].type == "call_expression" and ".at(" in self.text(position)
        ):
            return listed.place(position)(self._frame)
        return pointer_to(value)

    def spoil(self, position: int, reason: str) -> None:
        if self._listed.is_writable(position):
            spoil(self._listed.place(position)(self._frame), reason)

    def unknown(self, name: str, arguments: list[Any], receiver: Any = None) -> Opaque:
        """The result of a call that cannot be followed. It may have written to all that it can reach."""
        reason = f"{shortened(name)} is not defined in this file or a header nearby"
        if not self.library.harmless.fullmatch(name.rpartition("::")[2]):
            spoil_through(receiver, reason)
            self.forget(arguments, reason)
        return Opaque(reason)

    def forget(self, arguments: list[Any], reason: str) -> None:
        """Make unknown whatever can be written through the arguments."""
        self.machine.note(reason)
        for position, value in enumerate(arguments):
            if type(value) is Pointer or (isinstance(value, Native) and value.copy() is value):
                spoil_through(value, reason)
            elif type(value) is not Opaque:
                self.spoil(position, reason)

    def report(self, kind: str, arguments: list[Any]) -> None:
        """Record a failure that a native found by itself."""
        self.machine.check, self.machine.guessed = None, False
        self.machine.report(kind, arguments, self.site)


def construction(meant: Type, listed: Node, scope: NameScope) -> Code:
    arguments = Arguments(listed, scope)
    return lambda frame: meant.construct(arguments.values(frame), CallSite(arguments, frame))
