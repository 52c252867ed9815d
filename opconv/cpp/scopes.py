"""What a name means at one place in the source."""

import itertools
import re
from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from tree_sitter import Node

from opconv.cpp.library import NativeLibrary
from opconv.cpp.machine import Frame, Machine, Site
from opconv.cpp.outline import SourceEntry
from opconv.cpp.sources import SourceFile, SourceTree
from opconv.cpp.syntax import NamePart, parse_expression, parse_name
from opconv.cpp.types import AUTO, ForeignType, PointerType, Type
from opconv.cpp.values import Opaque, Pointer

Code = Callable[[Frame], Any]
_FUNCTION_POINTER = re.compile(r"\(\s*[\w:]*[*&]\s*\)\s*\([^()]*\)\s*(?:const\s*)?$")
_slots = itertools.count()


class Local(NamedTuple):
    """A variable in the frame. The slot of a `reference` holds a pointer."""

    slot: str
    reference: bool = False
    constant: bool = False

    def reader(self) -> Code:
        slot = self.slot
        return (lambda frame: frame[slot].get()) if self.reference else lambda frame: frame[slot]


class Field(NamedTuple):
    """A data member. Its `key` in an object differs from its name if it hides another."""

    key: str
    constant: bool
    entry: SourceEntry


class Fixed(NamedTuple):
    """A name for a value that never changes."""

    value: Any


class Builtin(NamedTuple):
    name: str
    function: Callable[..., Any]


def constant(fixed: Any) -> Code:
    return lambda frame: fixed


class Services(Protocol):
    """What a scope needs of its program. The lower modules reach the upper ones through this."""

    machine: Machine
    library: NativeLibrary
    tree: SourceTree
    sources: list[SourceFile]
    linker: Any
    meanings: dict[tuple[Any, ...], Any]  # of names that are not local
    resolve: Callable[["NameScope", tuple[NamePart, ...]], Any]
    value: Callable[[Node, "NameScope"], Code]
    place: Callable[[Node, "NameScope"], Callable[[Frame], Pointer]]
    is_writable: Callable[[Node, "NameScope"], bool]
    block: Callable[[list[Node], "NameScope"], Code]


class NameScope:
    """`names` are the locals, template arguments and local types. The parsed text starts at `line`."""

    def __init__(self, program: Services, entry: SourceEntry, cls: Any = None) -> None:
        self.program: Services = program
        self.machine: Machine = program.machine
        self.file, self.namespace, self.line, self.cls = entry.file, entry.namespace, entry.line, cls
        self.names: dict[str, Any] = dict(cls.scope.names) if cls else {}
        self.compiled: dict[bytes, Any] = {}  # argument lists by their text, while no name is declared
        self.result: Callable[[Any], Any] = AUTO.convert  # converts what is returned

    def inner(self) -> "NameScope":
        twin = NameScope.__new__(NameScope)
        twin.__dict__.update(self.__dict__)
        twin.names, twin.compiled = dict(self.names), {}
        return twin

    def declare(self, name: str, reference: bool = False, constant: bool = False) -> str:
        local = Local(f"{name}#{next(_slots)}", reference, constant)
        self.add(name, local)
        return local.slot

    def add(self, name: str, meaning: Any) -> None:
        self.names[name] = meaning
        self.compiled.clear()

    def value(self, node: Node) -> Code:
        return self.program.value(node, self)

    def block(self, nodes: list[Node]) -> Code:
        return self.program.block(nodes, self.inner())

    def site(self, node: Node) -> Site:
        return self.file.path, self.line + node.start_point[0]

    def meaning(self, text: str) -> Any:
        """A `Local`, `Fixed`, `Builtin`, `Type`, member, global variable or set of overloads; or None."""
        if found := self.names.get(text):
            return found
        parts = parse_name(text)[0]
        if parts[0].name in self.names or "<" in text:
            return self.program.resolve(self, parts)
        known, key = self.program.meanings, (text, self.file, self.namespace, self.cls)
        if key not in known:
            known[key] = self.program.resolve(self, parts)
        return known[key]

    def type(self, text: str, pointers: int = 0) -> Type:
        if "(" in text and _FUNCTION_POINTER.search(text):
            return PointerType(AUTO)
        parts, stars = parse_name(text)
        found = self.meaning(text)
        meant = found if isinstance(found, Type) else ForeignType(parts[-1].name)
        for _ in range(stars + pointers):
            meant = PointerType(meant)
        return meant

    def template_argument(self, text: str) -> Any:
        """A type or a value."""
        if _FUNCTION_POINTER.search(text):
            return self.type(text)
        if (
            re.match(r"[A-Za-z_:]", text)
            and text not in ("true", "false")
            and not re.search(r"[-+/!=|]|^sizeof", text)
        ):
            found = self.program.resolve(self, parse_name(text)[0])
            if found is None or isinstance(found, Type):
                return self.type(text)
        return self.constant(text)

    def constant(self, expression: str | Node) -> Any:
        """The value of a constant expression, or an unknown."""

        def evaluate(frame: Frame) -> Any:
            node = parse_expression(expression) if isinstance(expression, str) else expression
            return self.value(node)(frame)

        found = self.machine.quietly(evaluate, {})
        return found if found is not None else Opaque("a constant is not known")
