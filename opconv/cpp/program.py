"""A set of source files, and running code in them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from opconv.cpp import blocks, expressions, places, variables
from opconv.cpp.callees import call_value
from opconv.cpp.library import NativeLibrary
from opconv.cpp.linker import Linker
from opconv.cpp.machine import MAX_STEPS, Machine, PathOutcome
from opconv.cpp.names import resolve
from opconv.cpp.outline import SourceEntry
from opconv.cpp.scopes import NameScope, Services
from opconv.cpp.sources import SourceFile, SourceTree
from opconv.cpp.syntax import parse_expression
from opconv.cpp.values import WORK
from opconv.cpp.variables import entry_variable


class Program(Services):
    """`sources` are linked together. Whatever may raise `GiveUp` belongs inside `paths`."""

    def __init__(self, tree: SourceTree, sources: Iterable[SourceFile]) -> None:
        self.tree, self.sources = tree, list(sources)
        self.library: NativeLibrary = tree.library
        WORK.items = 0
        self.machine = Machine()
        self._start_steps = 0
        self.linker: Any = Linker(self)
        self.resolve, self.value, self.block = resolve, expressions.value, blocks.block
        self.place, self.is_writable = places.place, places.is_writable
        self.meanings: dict[tuple[Any, ...], Any] = {}

    def paths(self, run: Callable[[], Any]) -> Iterator[PathOutcome]:
        """Call `run` once for each way through the unknown conditions. It must make its arguments anew."""
        return self.machine.paths(run)

    def function(self, name: str) -> Any:
        """The function of this name that one of the sources defines outside a class, or None."""
        for source in self.sources:
            for entry in source.entries.get(name, ()) if name in source.text else ():
                if entry.kind == "function" and not entry.owner:
                    return self.scope(entry).meaning(name)
        return None

    def call(self, function: Any, arguments: list[Any]) -> Any:
        """Call what `function` gave, or a function or lambda that C++ handed to a native."""
        return call_value(function, "the function", arguments, None)

    def construct(self, name: str, arguments: list[Any], entry: SourceEntry) -> Any:
        """An object of the class that has this name at a declaration."""
        return self.scope(entry).type(name).construct(arguments)

    def scope(self, entry: SourceEntry) -> NameScope:
        return NameScope(self, entry)

    def evaluate(self, text: str, entry: SourceEntry) -> Any:
        """The value of an expression, with names as they are at a declaration."""
        return expressions.value(parse_expression(text), self.scope(entry))({})

    def start(self, entry: SourceEntry) -> PathOutcome:
        """Run a statement or an initializer that stands outside functions, as a program's start does.

        What it stores in global and static variables lasts for all later runs.
        """

        def run() -> Any:
            self.machine.spend(self._start_steps)  # one budget serves the whole start
            if entry.kind == "statement":
                return self.evaluate(entry.source().rstrip("; \n"), entry)
            variable = entry_variable(entry)
            return variables.initializer(variable, self.scope(entry), zero=True)({})

        outcome = next(self.paths(run))
        self._start_steps = MAX_STEPS - self.machine.steps
        self.machine.lasting.update(self.machine.variables)
        return outcome
