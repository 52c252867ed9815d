"""Source files after their directives: includes, macro definitions and conditions.

Macros are not expanded here, but in each declaration when it is needed. A condition that depends on the
build keeps all its arms, between marks.
"""

# Paths are text here, as making and hashing `Path` objects is slow.
# ruff: noqa: PTH113, PTH118, PTH119, PTH120, PTH123, PTH208

import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property

from opconv.cpp.conditions import decide
from opconv.cpp.library import NativeLibrary
from opconv.cpp.macros import LITERAL, Expander, Macro, define
from opconv.cpp.outline import ELSE, END, IF, SourceEntry, outline
from opconv.cpp.values import GiveUp, OverBudget

MAX_FILE_BYTES = 2_000_000
_MAX_INCLUDE_DEPTH = 40
_MAX_INCLUDED = 400
_MAX_INCLUDED_BYTES = 12_000_000
_MAX_CACHED = 600
_COMMENT = re.compile(
    rf'//(?:[^\n\\]+|\\\n?)*|/\*(?s:.*?)(?:\*/|\Z)|"(?<=R")(\w*)\((?s:(.*?))(?:\)\1"|\Z)'
    rf'|"(?:[^"\\\n]|\\(?s:.))*"?|{LITERAL}'
)
_DIRECTIVE = re.compile(r"\n[ \t]*#[ \t]*(\w*)((?:[^\n\\]+|\\\n?)*)")
_HEADER = re.compile(r'\s*["<]([\w./+-]+)[">]')
# What a macro becomes whose definition depends on the build: a name that nothing defines.
UNDECIDED = Macro(None, "a_macro_that_depends_on_the_build")


def _without_comment(found: re.Match[str]) -> str:
    text = found[0]
    if found[2] is not None:  # a raw string, whose R the parser allows for
        escaped = found[2].replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        return f'"{escaped}"' + "\n" * text.count("\n")
    if text[0] != "/":  # a string may go on in the next line
        return text.replace("\\\n", "") + "\\\n" * text.count("\\\n")
    return " " + "\n" * text.count("\n")


class SourceFile:
    """One file. `visible` is the file itself and all that it includes, by path."""

    def __init__(self, path: str, tree: "SourceTree") -> None:
        self.path, self._tree = path, tree
        self.text = ""
        self._includes = 0
        self._expander = Expander(lambda name: None)  # one budget for all its conditions
        self.visible: dict[str, SourceFile] = {path: self}
        self.macros: dict[str, Macro] = {}
        self._earlier: list[tuple[int, dict[str, Macro]]] = []  # the macros up to a line that changed one

    @cached_property
    def entries(self) -> dict[str, list[SourceEntry]]:
        """The declarations by name. Statements, such as calls of unknown macros, have the empty name."""
        found: dict[str, list[SourceEntry]] = {}
        for entry in outline(self, self.text, 0, ()):
            found.setdefault(entry.name, []).append(entry)
        return found

    @cached_property
    def used_namespaces(self) -> frozenset[str]:
        """The words in its `using` declarations."""
        return frozenset(re.findall(r"\w+", " ".join(re.findall(r"using\s+([\w: ]+);", self.text))))

    def macro_finder(self, line: int) -> Callable[[str], Macro | None]:
        own = next((macros for last, macros in self._earlier if line <= last), self.macros)
        forced, fallback = self._tree.library.forced_macro, self._tree.fallback_macros
        return lambda name: forced(name) or own.get(name) or fallback.get(name)

    def expand(self, text: str, line: int) -> str:
        return Expander(self.macro_finder(line)).expand(text)

    def read(self, source: str, depth: int) -> None:
        # The text starts with a line 0, so that every directive follows a line end.
        source = source.replace("\r\n", "\n")
        for mark in ("\f", IF, ELSE, END):
            source = source.replace(mark, " ")
        source = _COMMENT.sub(_without_comment, "\n" + source.removeprefix("\ufeff"))
        pieces: list[str] = []
        # For each open condition: whether this arm is kept, whether an arm was surely taken, and its marks.
        conditions: list[list[int]] = []
        end = line = 0
        for directive in _DIRECTIVE.finditer(source):
            live = all(condition[0] for condition in conditions)
            between = source[end : directive.start()]
            pieces.append(between if live else "\n" * between.count("\n"))
            lines, end = directive[0].count("\n"), directive.end()
            line += between.count("\n") + lines
            pieces.append("\n" * lines)
            word, rest = directive[1], directive[2].replace("\\\n", " ")
            if word in ("if", "ifdef", "ifndef"):
                if len(conditions) > 64:
                    raise OverBudget("its preprocessor conditions are nested too deeply")
                holds = live and self._holds(word, rest, source[end : end + 400])
                conditions.append([holds is not False, not live or holds is True, holds is None])
                pieces.append(IF * (holds is None))
            elif word in ("elif", "else") and conditions:
                _, taken, marks = conditions[-1]
                holds = not taken and (word == "else" or self._holds("if", rest, ""))
                conditions[-1] = [holds is not False, taken or holds is True, marks + (holds is None)]
                pieces.append(ELSE * bool(marks and holds is not False) + IF * (holds is None))
            elif word == "endif" and conditions:
                pieces.append(END * conditions.pop()[2])
            elif live and word == "include":
                self._include(rest, depth, any(condition[2] for condition in conditions))
            elif live and word in ("define", "undef") and (macro := define(rest)):
                self._define(word, *macro, line, any(condition[2] for condition in conditions))
        self.text = ("".join(pieces) + source[end:]).replace("\\\n", " \n")

    def _holds(self, word: str, rest: str, following: str) -> bool | None:
        name = rest.strip()
        if word == "ifndef" and re.match(rf"\s*#\s*define\s+{re.escape(name)}\b", following):
            return name not in self.macros  # a guard, or a default
        test = rest if word == "if" else f"{'!' * (word == 'ifndef')}defined({name})"
        return decide(
            test, lambda name: self.macros.get(name), UNDECIDED, self._tree.library.undefined, self._expander
        )

    def _define(self, word: str, name: str, macro: Macro, line: int, doubtful: bool) -> None:
        known = self.macros.get(name)
        if known and (word == "undef" or known != macro) and len(self._earlier) < 200:
            self._earlier.append((line, dict(self.macros)))
        if doubtful and (macro.parameters is None or (known and known != macro)):
            self.macros[name] = UNDECIDED
        elif word == "define":
            self.macros[name] = macro
        else:
            self.macros.pop(name, None)

    def _include(self, rest: str, depth: int, doubtful: bool) -> None:
        name = _HEADER.match(rest)
        self._includes += 1
        if self._includes > _MAX_INCLUDED:
            raise OverBudget("it includes too much")
        if (
            name
            and (header := self._tree.include(self.path, name[1], depth + 1))
            and header.path not in self.visible
        ):
            self.visible.update(header.visible)
            for key, macro in header.macros.items():
                self.macros[key] = UNDECIDED if doubtful and self.macros.get(key, macro) != macro else macro
            size = sum(len(file.text) for file in self.visible.values())
            if len(self.visible) > _MAX_INCLUDED or size > _MAX_INCLUDED_BYTES:
                raise OverBudget("it includes too much")


class SourceTree:
    """The files under one root, each read once. Nothing outside the root is opened, even through a link."""

    def __init__(self, root: os.PathLike[str] | str | None, library: NativeLibrary) -> None:
        self.library = library
        self._root = (
            "\0" if root is None else os.path.join(os.path.realpath(root), "")
        )  # None: no file at all
        self._files: dict[str, SourceFile] = {}
        self._listings: dict[str, frozenset[str]] = {}
        self._folders: dict[str, list[str]] = {}
        self.fallback_macros: dict[str, Macro] = {}
        self.prelude = self.from_text("", library.prelude)
        self.fallback_macros = self.prelude.macros

    def from_text(self, path: str, source: str) -> SourceFile:
        file = SourceFile(os.path.realpath(path) if path else "", self)
        file.read(source, 0)
        return file

    def trim(self) -> None:
        """Forget the files that were read, once they are many."""
        if len(self._files) > _MAX_CACHED:
            self._files.clear()
            self._listings.clear()

    def text(self, path: str) -> str | None:
        """The raw text of a plain file under the root."""
        real = os.path.realpath(path)
        if not real.startswith(self._root) or not os.path.isfile(real):
            return None
        try:
            with open(real, "rb") as stream:
                data = stream.read(MAX_FILE_BYTES + 1)
        except OSError:
            return None
        if len(data) > MAX_FILE_BYTES:
            raise OverBudget(f"{os.path.basename(path)} is too large")
        return data.decode(errors="replace")

    def open(self, path: str, depth: int = 0) -> SourceFile | None:
        if path in self._files:
            return self._files[path]
        if depth > _MAX_INCLUDE_DEPTH:
            raise OverBudget("its includes are nested too deeply")
        if (real := os.path.realpath(path)) not in self._files:
            if (source := self.text(real)) is None:
                return None
            file = self._files[real] = SourceFile(real, self)
            try:
                file.read(source, depth)
            except GiveUp:
                del self._files[real]
                raise
        self._files[path] = self._files[real]
        return self._files[real]

    def names_in(self, folder: str) -> frozenset[str]:
        if folder not in self._listings:
            try:
                inside = os.path.join(folder, "").startswith(self._root)
                self._listings[folder] = frozenset(os.listdir(folder) if inside else ())
            except OSError:
                self._listings[folder] = frozenset()
        return self._listings[folder]

    def include(self, includer: str, name: str, depth: int) -> SourceFile | None:
        """None for a header that is not in the repository, such as the standard library's."""
        first = name.partition("/")[0]
        for folder in self.search_path(os.path.dirname(includer)) if includer and "." in name else ():
            possible = first in (".", "..") or first in self.names_in(folder)
            if possible and (file := self.open(os.path.normpath(os.path.join(folder, name)), depth)):
                return file
        return None

    def search_path(self, folder: str) -> list[str]:
        if folder not in self._folders:
            self._folders[folder] = list(dict.fromkeys(self._search_path(folder)))
        return self._folders[folder]

    def _search_path(self, folder: str) -> Iterator[str]:
        while os.path.join(folder, "").startswith(self._root):
            yield folder
            for inner in self.library.include_folders:
                place = folder
                for step in inner.split("/"):
                    if step not in self.names_in(place):
                        break
                    place = os.path.join(place, step)
                else:
                    yield place
            folder, last = os.path.split(folder)
            if not last:
                return
