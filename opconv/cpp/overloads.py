"""Choosing among the functions of one name."""

from typing import Any

from opconv.cpp.callsites import CallSite
from opconv.cpp.functions import Function, parsed_function
from opconv.cpp.outline import SourceEntry
from opconv.cpp.types import PERHAPS, Type
from opconv.cpp.values import (
    Callee,
    GiveUp,
    Instance,
    Opaque,
    Pointer,
    String,
)


class Overloads(Callee):
    """The functions of one name. `prototypes` may declare some that are defined nowhere."""

    def __init__(
        self,
        name: str,
        defined: list[Function],
        prototypes: list[SourceEntry],
        cls: Any = None,
    ) -> None:
        self.name, self.functions, self.prototypes, self.cls = name, defined, prototypes, cls
        self.virtual = False
        self._by_count: dict[int, list[Function]] = {}
        for function in defined:
            function.prototypes = function.prototypes or prototypes

    def _taking(self, count: int) -> list[Function]:
        if count not in self._by_count:
            self._by_count[count] = [function for function in self.functions if function.takes(count)]
        return self._by_count[count]

    def takes(self, count: int) -> bool:
        return bool(self._taking(count)) or any(
            len(parsed_function(entry).formals) == count for entry in self.prototypes
        )

    def choose(self, arguments: list[Any]) -> Function | None:
        """None if no definition suits the arguments. Where several suit them equally, it gives up."""
        fitting = self._taking(len(arguments))
        if len(fitting) < 2 and len(self.prototypes) < 2:
            return fitting[0] if fitting else None
        ranked = []
        for function in fitting:
            fits = [_fit(meant, value) for meant, value in zip(function.types, arguments, strict=False)]
            if all(fits):
                ranked.append(
                    ((sum(fits), not function.parsed.open_ended, function.entry.template is None), function)
                )
        best = [function for rank, function in ranked if rank == max(rank for rank, _ in ranked)]
        if len(best) > 1 and not _interchangeable(best):
            raise GiveUp(f"it is not clear which {self.name} is meant")
        return best[0] if best else None

    def call(self, arguments: list[Any], site: Any = None, this: Instance | None = None) -> Any:
        if (
            self.cls
            and this is None
            and arguments
            and type(arguments[0]) is Pointer
            and not self._taking(len(arguments))
        ):
            this, arguments, site = arguments[0].get(), arguments[1:], None  # a pointer to a method
        function = self.choose(arguments)
        if function is None:
            if site is None:
                raise GiveUp(f"{self.name} is not defined")
            return site.unknown(self.name, arguments, this)
        return function.invoke(this, arguments, site)

    def call_or_unknown(self, arguments: list[Any], site: CallSite) -> Any:
        """A function of plain values can only give a result. If it cannot be followed, that is unknown."""
        machine = site.machine
        depth = machine.depth
        try:
            return self.call(arguments, site)
        except GiveUp as error:
            plain = all(isinstance(value, int | float | str | String | Opaque) for value in arguments)
            if not error.is_local or not plain or not arguments:
                raise
            machine.depth = depth
            machine.note(error.reason)
            return site.unknown(self.name, arguments)


def _fit(meant: Type, value: Any) -> int:
    if type(value) is Opaque:
        return meant.fit(value.kind(0)) if value.kind else PERHAPS
    return meant.fit(value)


def _interchangeable(tied: list[Function]) -> bool:
    """The const and non-const forms of a method, or copies of one function."""
    first = tied[0]
    if len({"".join(function.entry.text.split()) for function in tied}) == 1:
        return True
    same = all(function.types == first.types and not function.entry.doubtful for function in tied)
    return (
        same
        and len(tied) == 2
        and first.scope.cls is not None
        and first.entry.file is tied[1].entry.file
        and first.entry.template is None
    )
