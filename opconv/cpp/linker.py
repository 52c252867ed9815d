"""Finding what a name outside classes stands for, among the files of a program."""

# Paths are text here, as making and hashing `Path` objects is slow.
# ruff: noqa: PTH118, PTH120, PTH122

import os
import re
from collections.abc import Iterable, Iterator
from typing import Any

from opconv.cpp import variables
from opconv.cpp.classes import Class, Template
from opconv.cpp.functions import Function
from opconv.cpp.outline import SourceEntry
from opconv.cpp.overloads import Overloads
from opconv.cpp.scopes import Fixed, NameScope, Services
from opconv.cpp.sources import SourceFile
from opconv.cpp.values import GiveUp, Opaque
from opconv.cpp.variables import Global

_SOURCE_ENDINGS = (".cpp", ".cc")
_MAX_SEARCHED = 64


class Linker:
    def __init__(self, program: Services) -> None:
        self._program, self._tree = program, program.tree
        self._found: dict[tuple[Any, ...], Any] = {}
        self._meanings: dict[SourceEntry, Any] = {}
        self._texts: dict[str, str] = {}

    def find(self, name: str, qualifier: str, scope: NameScope) -> Any:
        if (
            scope.file.path
            and len(scope.file.visible) == 1
            and len(self._program.sources) == 1
            and name not in scope.file.entries
            and name not in self._tree.prelude.text
        ):
            return None  # the usual answer for a lone file, found quickly
        key = name, qualifier, scope.file, scope.namespace
        if key not in self._found:
            self._found[key] = self._find(name, qualifier, scope)
        return self._found[key]

    def _find(self, name: str, qualifier: str, scope: NameScope) -> Any:
        def declared(files: Iterable[SourceFile], qualifier: str) -> list[SourceEntry]:
            return [
                entry
                for entry in _entries(files, name)
                if (not entry.owner or self._owned_by_namespace(entry))
                and entry.kind != "using"
                and (not qualifier or qualifier in (*entry.namespace, entry.owner))
            ]

        seen = declared(scope.file.visible.values(), qualifier)
        seen = seen or declared([self._tree.prelude], "")
        library = self._program.library
        if not seen and name not in library.functions and name not in library.types and scope.file.path:
            # A header may rely on what its includer includes. Only what is in one place is taken.
            others = {
                path: file
                for source in self._program.sources
                if scope.file.path in source.visible
                for path, file in source.visible.items()
            }
            seen = declared(others.values(), qualifier)
            seen = seen if len({entry.file for entry in seen}) == 1 else []
        if not seen:
            return None
        if any(entry.kind in ("function", "prototype") for entry in seen) and not any(
            e.kind == "class" for e in seen
        ):
            return self._overloads(name, _nearest(seen, scope, functions=True) if not qualifier else seen)
        seen = _nearest([entry for entry in seen if entry.kind not in ("function", "prototype")], scope)
        if len(seen) > 1 or seen[0].head.startswith("extern"):
            defined = [entry for entry in seen if not entry.head.startswith("extern") or "=" in entry.text]
            seen = defined or [
                e for e in declared(self._program.sources, qualifier) if not e.head.startswith("extern")
            ]
        if len({"".join(entry.text.split()) for entry in seen}) != 1 or seen[0].kind == "unsupported":
            own = [entry for entry in seen if entry.file is scope.file]
            if len(own) != 1 or own[0].kind == "unsupported" or any(entry.doubtful for entry in seen):
                return Fixed(Opaque(f"{name} does not have exactly one definition"))
            seen = own
        return self.meaning(seen[0])

    def _owned_by_namespace(self, entry: SourceEntry) -> bool:
        spelt = (f"namespace {entry.owner} ", f"namespace {entry.owner}\n", f"namespace {entry.owner}{{")
        return any(one in file.text for file in entry.file.visible.values() for one in spelt)

    def meaning(self, entry: SourceEntry) -> Any:
        if entry not in self._meanings:
            self._meanings[entry] = self.declared(entry, NameScope(self._program, entry))
        return self._meanings[entry]

    def declared(self, entry: SourceEntry, scope: NameScope) -> Any:
        """The meaning of one declaration that stands in a scope."""
        match entry.kind:
            case "class" | "alias" if entry.template is not None:
                return Template(entry, scope)
            case "class":
                return Class(entry, scope)
            case "alias":
                parts = entry.detail.replace("struct ", "").split()
                return None if parts == [entry.name] else scope.type(entry.detail)
            case "enum":
                return variables.enumeration(entry, scope)
            case "enumerator":
                enum = self.declared(entry.detail, scope) if scope.cls else self.meaning(entry.detail)
                return Fixed(enum.member(entry.name))
            case "function":
                return Function(entry, scope)
            case "variable" if entry.template is None:
                return Global(entry, scope)
        return None

    def _overloads(self, name: str, seen: list[SourceEntry]) -> Overloads | None:
        defined = [entry for entry in seen if entry.kind == "function"]
        prototypes = [entry for entry in seen if entry.kind == "prototype"]
        for prototype in prototypes:
            if not any(entry.namespace == prototype.namespace for entry in defined) or len(prototypes) > len(
                defined
            ):
                defined += [entry for entry in self.definitions(prototype, "") if entry not in defined]
        if not defined:
            defined = [
                entry
                for entry in _entries([self._tree.prelude], name)
                if entry.kind == "function" and not entry.owner
            ]
            if not defined and name in self._program.library.functions:
                return None
        return Overloads(name, [self.meaning(entry) for entry in defined], prototypes)

    def definitions(self, declaration: SourceEntry, owner: str) -> list[SourceEntry]:
        """Where a function or static member that is only declared is defined. `owner` is its class."""
        kind = "function" if declaration.kind == "prototype" else declaration.kind
        header = declaration.file

        def fitting(files: Iterable[SourceFile]) -> list[SourceEntry]:
            found = [entry for entry in _entries(files, declaration.name) if entry.kind == kind]
            if owner:
                found = [e for e in found if e.owner == owner and header.path in e.file.visible]
                return [e for e in found if e.namespace == declaration.namespace] or found
            return [
                entry
                for entry in found
                if (*entry.namespace, entry.owner)[: len(entry.namespace) + bool(entry.owner)]
                == declaration.namespace
                and (entry.file is header or not re.match(r"(?:inline\s+)?static\b", entry.head))
            ]

        own = dict.fromkeys([header, *self._program.sources])
        if found := fitting(own) or fitting(
            {file: None for source in own for file in source.visible.values()}
        ):
            return found
        for path in self._beside(header.path):
            if path not in self._texts:
                self._texts[path] = self._tree.text(path) or ""
            mentioned = f"{owner}::{declaration.name}" if owner else declaration.name
            if (
                mentioned in self._texts[path]
                and (file := self._tree.open(path))
                and (found := fitting([file]))
            ):
                return found
        return []

    def _beside(self, header: str) -> Iterator[str]:
        """The source files that may implement a header of another folder."""
        folder, name = os.path.split(header)
        stem = os.path.splitext(name)[0]
        if not header or name.endswith(_SOURCE_ENDINGS):
            return
        places = [folder]
        while self._tree.names_in(folder) and folder != os.path.dirname(folder):
            places += [os.path.join(folder, inner) for inner in self._program.library.source_folders]
            folder = os.path.dirname(folder)
        for place in places:
            yield from (
                os.path.join(place, stem + end)
                for end in _SOURCE_ENDINGS
                if stem + end in self._tree.names_in(place)
            )
        names = sorted(name for name in self._tree.names_in(places[0]) if name.endswith(_SOURCE_ENDINGS))
        yield from (os.path.join(places[0], name) for name in names[:_MAX_SEARCHED])


def _entries(files: Iterable[SourceFile], name: str) -> Iterator[SourceEntry]:
    for file in files:
        if name.removeprefix("operator") in file.text:
            yield from file.entries.get(name, ())


def _nearest(entries: list[SourceEntry], scope: NameScope, functions: bool = False) -> list[SourceEntry]:
    """Those of the innermost enclosing namespace. Others can only be meant through `using`."""

    def depth(entry: SourceEntry) -> int:
        named = tuple(filter(None, entry.namespace))
        return len(named) if tuple(filter(None, scope.namespace))[: len(named)] == named else -1

    if not entries:
        raise GiveUp("a name has no meaning")
    best = max(map(depth, entries))
    nearest = [entry for entry in entries if depth(entry) == best]
    if best < 0 or (functions and best == 0):
        used = [e for e in entries if e.namespace and e.namespace[-1] in scope.file.used_namespaces]
        return list(dict.fromkeys(nearest + used)) if best == 0 else used or nearest
    return nearest
