"""Calls of functions, methods and constructors."""

from typing import Any

from tree_sitter import Node

from opconv.cpp import containers, places
from opconv.cpp.callees import call_builtin, call_value, template_arguments
from opconv.cpp.callsites import Arguments, CallSite, construction
from opconv.cpp.classes import Class
from opconv.cpp.machine import Frame
from opconv.cpp.names import named
from opconv.cpp.overloads import Overloads
from opconv.cpp.places import dereferenced
from opconv.cpp.scopes import Builtin, Code, Field, NameScope, constant
from opconv.cpp.syntax import NAMES, not_understood, parse_name, source_of
from opconv.cpp.types import AUTO, NumberType, Type
from opconv.cpp.values import (
    Enumerator,
    GiveUp,
    Instance,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    pointer_to,
)

_CASTS = ("static_cast", "reinterpret_cast", "const_cast", "dynamic_cast")
REPORT = "__report"


def call_of_value(callee: Code, name: str, listed: Arguments) -> Code:
    return lambda frame: call_value(callee(frame), name, listed.values(frame), CallSite(listed, frame))


def _report(listed: Node, scope: NameScope) -> Code:
    def code(node: Node) -> Code:
        try:
            return scope.value(node)
        except GiveUp as error:
            return constant(Opaque(error.reason))

    codes, machine, site = [code(node) for node in listed.named_children], scope.machine, scope.site(listed)

    def report(frame: Frame) -> None:
        kind, *arguments = [machine.quietly(code, frame) for code in codes]
        machine.report(kind, arguments, site)

    return report


def call(node: Node, scope: NameScope) -> Code:
    function, given = node.children
    while (kind := function.type) == "parenthesized_expression":
        function = function.named_children[0]
    if kind == "field_expression":
        return _MethodCall(function, given, scope).run
    text = source_of(function)
    if function.type not in NAMES:
        return call_of_value(scope.value(function), text, Arguments(given, scope))
    if text == REPORT:
        return _report(given, scope)
    last = parse_name(text)[0][-1]
    if last.name in _CASTS and last.arguments:
        meant = AUTO if last.name == "const_cast" else scope.type(last.arguments[0])
        return cast(meant, scope.value(given.named_children[0]))
    meant = scope.meaning(text)
    if isinstance(meant, Type):
        return construction(meant, given, scope)
    listed = Arguments(given, scope, template_arguments(text, scope))
    values = listed.values
    if isinstance(meant, Builtin):
        builtin, plain = meant, "with_call" not in getattr(meant.function, "__dict__", ())
        return lambda frame: call_builtin(builtin, values(frame), None if plain else CallSite(listed, frame))
    if isinstance(meant, Overloads) and not meant.cls and last.name in scope.program.library.functions:
        return _own_or_supplied(meant, listed)
    if isinstance(meant, Overloads):
        return _function_call(meant, "::" in text, listed)
    if meant is not None:
        return call_of_value(named(text, scope), text, listed)
    name = "::".join(part.name for part in parse_name(text)[0])
    if (
        scope.cls
        and scope.cls.foreign_bases
        and name.rpartition("::")[0] in ("", *(getattr(base, "name", "") for base in scope.cls.foreign_bases))
    ):
        return lambda frame: _inherited(frame.get("this"), last.name, values(frame), CallSite(listed, frame))
    return lambda frame: CallSite(listed, frame).unknown(name, values(frame))


def _own_or_supplied(group: Overloads, listed: Arguments) -> Code:
    """The source may only add overloads to a function of the library, for other types."""
    supplied = Builtin(group.name, listed.scope.program.library.functions[group.name])

    def suits(meant: Type, value: Any) -> bool:
        if type(value) is Enumerator and isinstance(meant, NumberType):
            return False
        return type(value) is Opaque or bool(meant.fit(value))

    def function(frame: Frame) -> Any:
        arguments, site = listed.values(frame), CallSite(listed, frame)
        if any(
            one.takes(len(arguments)) and all(map(suits, one.types, arguments)) for one in group.functions
        ):
            return group.call_or_unknown(arguments, site)
        return call_builtin(supplied, arguments, site)

    return function


def _function_call(group: Overloads, qualified: bool, listed: Arguments) -> Code:
    values, machine, in_repository, name = (
        listed.values,
        listed.scope.machine,
        listed.scope.file.path,
        group.name,
    )
    owner = group.cls
    if owner is None:

        def function(frame: Frame) -> Any:
            arguments = values(frame)
            if in_repository:
                machine.caller = listed
            return group.call_or_unknown(arguments, CallSite(listed, frame))

        return function
    virtual = not qualified and owner.is_virtual(name)

    def method(frame: Frame) -> Any:
        this, arguments = frame.get("this"), values(frame)
        if in_repository:
            machine.caller = listed
        found = (this.cls if virtual and this else owner).method(name, len(arguments)) or group
        return found.call(arguments, CallSite(listed, frame), this)

    return method


def _inherited(this: Instance | None, name: str, arguments: list[Any], site: CallSite) -> Any:
    """A method that no class in the source declares."""
    if this and this.native and (name in this.native.methods or this.native.other_method(name)):
        return _native_call(this.native, name, arguments, site)
    return site.unknown(name, arguments, this)


def _native_call(receiver: Native, name: str, arguments: list[Any], site: CallSite) -> Any:
    try:
        if function := receiver.methods.get(name):
            return (
                function(receiver, site, *arguments)
                if "with_call" in function.__dict__
                else function(receiver, *arguments)
            )
        if function := receiver.other_method(name):
            return (
                function(site, *arguments)
                if "with_call" in getattr(function, "__dict__", ())
                else function(*arguments)
            )
    except NeedsValue as error:
        return _not_finished(receiver, name, error)
    return site.unknown(name, arguments, receiver)


def _not_finished(receiver: Native, name: str, error: NeedsValue) -> Opaque:
    if not name.lower().startswith(("get", "is")):
        receiver.spoil(error.reason)
    return Opaque(error.reason)


class _MethodCall:
    """`a.f(...)` or `a->f(...)`."""

    __slots__ = ("_arrow", "_base", "_listed", "_name", "_native", "_owner", "_plain", "_receiver")

    def __init__(self, function: Node, given: Node, scope: NameScope) -> None:
        self._owner, sign, field = function.children
        self._receiver, self._arrow = scope.program.value(self._owner, scope), sign.type == "->"
        self._name = text = source_of(field)
        if sign.type == ".*":
            raise not_understood(function)
        self._base = types = None
        self._native: Any = None
        self._plain: Any = None
        if not text.isidentifier():
            parts = parse_name(text)[0]
            self._name, types = parts[-1].name, template_arguments(text, scope)
            self._base = scope.meaning(parts[-2].name) if len(parts) > 1 else None
        self._listed = Arguments(given, scope, types)

    def run(self, frame: Frame) -> Any:
        receiver, name, listed = self._receiver(frame), self._name, self._listed
        if self._arrow and (type(receiver) is Pointer or receiver is None):
            receiver = dereferenced(receiver)
        arguments = listed.values(frame)
        if type(receiver) is self._native:  # most calls are of one plain native method, again and again
            try:
                return self._plain(receiver, *arguments)
            except NeedsValue as error:
                return _not_finished(receiver, name, error)
        site = CallSite(listed, frame)
        if isinstance(receiver, Native) and (
            self._arrow or name not in ("get", "reset", "release") or name in receiver.methods
        ):
            if (function := receiver.methods.get(name)) and "with_call" not in function.__dict__:
                self._native, self._plain = type(receiver), function
            return _native_call(receiver, name, arguments, site)
        if type(receiver) is Instance:
            return self._on_object(receiver, arguments, site, frame)
        if type(receiver) is Opaque:
            if arguments and name not in containers.NAMES:
                site.unknown(name, arguments)
            return receiver.untyped()
        if isinstance(receiver, list) and name in ("first", "second"):
            return call_value(receiver[name == "second"], name, arguments, site)
        return containers.call(receiver, name, arguments, site, lambda: self._place(frame))

    def _on_object(self, this: Instance, arguments: list[Any], site: CallSite, frame: Frame) -> Any:
        scope = self._listed.scope
        if scope.file.path:
            scope.machine.caller = self._listed
        name = self._name
        if found := (self._base if isinstance(self._base, Class) else this.cls).method(name, len(arguments)):
            return found.call(arguments, site, this)
        if type(member := this.cls.member(name)) is Field:
            return call_value(this.fields[member.key], name, arguments, site)
        return _inherited(this, name, arguments, site)

    def _place(self, frame: Frame) -> Pointer:
        if self._arrow:
            pointer = self._receiver(frame)
            return pointer if type(pointer) is Pointer else pointer_to(pointer)
        return places.place(self._owner, self._listed.scope)(frame)


def cast(meant: Type, operand: Code) -> Code:
    convert = meant.bind
    return lambda frame: convert(operand(frame))
