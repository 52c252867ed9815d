"""Calling values: built-in functions, pointers to functions, and operators of classes."""

from typing import Any

from opconv.cpp.callsites import CallSite
from opconv.cpp.overloads import Overloads
from opconv.cpp.scopes import Builtin, NameScope
from opconv.cpp.syntax import parse_name
from opconv.cpp.values import Callee, GiveUp, Instance, NeedsValue, Opaque, Pointer, target


def template_arguments(text: str, scope: NameScope) -> list[Any]:
    return (
        [scope.template_argument(one) for one in parse_name(text)[0][-1].arguments or ()]
        if "<" in text
        else []
    )


def call_builtin(builtin: Builtin, arguments: list[Any], site: CallSite | None) -> Any:
    function = builtin.function
    try:
        return (
            function(site, *arguments)
            if "with_call" in getattr(function, "__dict__", ())
            else function(*arguments)
        )
    except NeedsValue as error:
        if site and "with_call" in getattr(function, "__dict__", ()):  # it may have been about to write
            site.unknown(builtin.name, arguments)
        return Opaque(error.reason)


class FunctionValue(Callee):
    """A built-in function, or a function with its template arguments, as a value."""

    def __init__(self, meant: Builtin | Overloads, types: list[Any]) -> None:
        self._meant, self._types = meant, types

    def call(self, arguments: list[Any], site: Any = None) -> Any:
        if isinstance(self._meant, Builtin):
            return call_builtin(self._meant, arguments, site)
        function = self._meant.choose(arguments)
        if function is None:
            raise GiveUp(f"{self._meant.name} is not defined")
        return function.invoke(None, arguments, site, self._types)


class BoundMethod(Callee):
    """`object->*method`."""

    def __init__(self, this: Any, pointed: Any) -> None:
        self._this, self._pointed = target(this), pointed

    def call(self, arguments: list[Any], site: Any = None) -> Any:
        known = isinstance(self._this, Instance) and isinstance(self._pointed, Overloads)
        if known and (found := self._this.cls.method(self._pointed.name, len(arguments))):
            return found.call(arguments, site, self._this)
        return site.unknown("a method that is called through a pointer", arguments, self._this)


def call_value(callee: Any, name: str, arguments: list[Any], site: CallSite | None) -> Any:
    if type(callee) is Pointer:
        callee = callee.get()
    if isinstance(callee, Callee):
        return callee.call(arguments, site)
    if isinstance(callee, Instance) and (found := callee.cls.method("operator()", len(arguments))):
        return found.call(arguments, site, callee)
    if callee is None or site is None:
        raise NeedsValue(f"{name} cannot be called")
    return site.unknown(name, arguments)


def overloaded(symbol: str, this: Instance, arguments: list[Any], scope: NameScope) -> Any:
    name = f"operator{symbol}"
    if found := this.cls.method(name, len(arguments)):
        return found.call(arguments, None, this)
    if isinstance(free := scope.program.linker.find(name, "", scope), Overloads):
        function = free.choose([this, *arguments])
        if function and function.types[0].fit(this):
            return function.invoke(None, [this, *arguments], None)
    raise GiveUp(f"{name} of {this.cls.name} is not defined")
