"""Macros and nearby headers. Line numbers are kept, and no build setting is assumed."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.text import (
    LITERAL,
    MAX_SOURCE_BYTES,
    read_text,
    split_arguments,
    without_comments,
)

_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(\w+)((?:\\\n|.)*)", re.MULTILINE)
_GUARD = re.compile(r"\s*#[ \t]*ifndef[ \t]+(\w+)\s*#[ \t]*define[ \t]+\1\b")
_DEFINITION = re.compile(r"\s*(\w+)(?:\(([\w\s,.]*)\))?(.*)", re.DOTALL)
_WORD = re.compile(rf"{LITERAL}|\w+")
_BODY_WORD = re.compile(rf"{LITERAL}|##|#?\w+")
_OPENING = re.compile(r"\s*\(")
_MAX_HEADERS = 32
_MAX_NESTING = 32


class Macro(NamedTuple):
    parameters: list[str] | None
    body: str


# What a macro under `#if` expands to: a name that nothing defines.
_UNDECIDED = Macro(None, "a_macro_that_depends_on_the_build")
_clean = lru_cache(maxsize=8)(without_comments)


class Preprocessor:
    def __init__(self) -> None:
        self.headers: dict[Path, str] = {}
        self._macros: dict[str, Macro] = {}
        self._budget = 2 * MAX_SOURCE_BYTES

    def run(self, path: Path, source: str, conditional: bool = False) -> str:
        """The source with macros expanded. Conditionals stay in it, for the evaluator to refuse."""
        source = _clean(source)
        guarded = _GUARD.match(source) is not None
        pieces, end, depth = [], 0, -guarded
        for directive in _DIRECTIVE.finditer(source):
            word, rest = directive[1], directive[2].replace("\\\n", " ")
            pieces.append(self._expand(source[end : directive.start()], ()))
            end = directive.end()
            depth += word.startswith("if")
            undecided = conditional or depth > 0
            kept = depth > 0 and word.startswith(("if", "el", "endif"))
            depth -= word == "endif"
            pieces.append(directive[0] if kept else "\n" * directive[0].count("\n"))
            if word == "include":
                self._include(path, rest, undecided)
            elif word in ("define", "undef") and (found := _DEFINITION.match(rest)):
                names = None if found[2] is None else [name.strip() for name in found[2].split(",")]
                self._macros[found[1]] = _UNDECIDED if undecided else Macro(names, found[3].strip())
                if word == "undef" and not undecided:
                    del self._macros[found[1]]
        return "".join(pieces) + self._expand(source[end:], ())

    def _include(self, path: Path, target: str, conditional: bool) -> None:
        if not (name := re.fullmatch(r'"([\w./-]+\.(?:h|hpp|inc))"', target.strip())):
            return
        header = Path(os.path.normpath(path.parent / name[1]))
        if header in self.headers or len(self.headers) >= _MAX_HEADERS:
            return
        try:
            source = read_text(header, MAX_SOURCE_BYTES)
        except CannotRead:
            return  # the toolkit's own headers are not in the repository
        self._spend(len(source))
        self.headers[header] = ""
        expanded = self.run(header, source, conditional)
        self.headers[header] = f"#if UNDECIDED\n{expanded}\n#endif\n" if conditional else expanded

    def _spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise CannotRead("its macros and headers expand to too much text")

    def _expand(self, text: str, active: tuple[str, ...]) -> str:
        if not self._macros or self._macros.keys().isdisjoint(re.findall(r"\w+", text)):
            return text
        if len(active) > _MAX_NESTING:
            raise CannotRead("its macros are nested too deeply")
        pieces, end = [], 0
        for word in _WORD.finditer(text):
            macro = self._macros.get(word[0])
            if macro is None or word.start() < end or word[0] in active:
                continue
            body, after = macro.body, word.end()
            if macro.parameters is not None:
                if not (opening := _OPENING.match(text, after)):
                    continue
                if not (call := split_arguments(text, opening.end(), "(")):
                    raise CannotRead(f"the arguments of {word[0]} are not closed")
                body, after = self._substitute(macro.parameters, body, call[0]), call[1]
            self._spend(len(body) + after - word.start() + 16)
            body = self._expand(body, (*active, word[0])).replace("\n", " ")
            pieces += [text[end : word.start()], body, "\n" * text.count("\n", word.start(), after)]
            end = after
        return "".join(pieces) + text[end:]

    def _substitute(self, parameters: list[str], body: str, arguments: list[str]) -> str:
        values = dict(zip(parameters, arguments, strict=False))
        if parameters[-1] == "...":
            values["__VA_ARGS__"] = ", ".join(arguments[len(parameters) - 1 :])

        def replacement(word: re.Match[str]) -> str:
            name = word[0].removeprefix("#")
            if name not in values:
                return word[0]
            self._spend(len(values[name]))
            return values[name] if name == word[0] else f'"{values[name]}"'

        return "".join(part.strip() for part in _BODY_WORD.sub(replacement, body).split("##"))
