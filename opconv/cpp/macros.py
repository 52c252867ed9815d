"""Macro expansion on text. Line numbers are kept."""

import re
from collections.abc import Callable
from typing import NamedTuple

from opconv.cpp.values import GiveUp, OverBudget

LITERAL = r""""(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.){1,8}'"""
_NAME = re.compile(r"[A-Za-z_]\w*")
_WORD = re.compile(rf"{LITERAL}|\w+")
_BODY_WORD = re.compile(rf"{LITERAL}|,\s*##\s*\w+|\s*##\s*|#\s*\w+|\w+")
_PASTE = re.compile(r"\s*##")
_OPENING = re.compile(r"\s*\(")
_PUNCTUATION = re.compile(rf"{LITERAL}|[(),]")
_DEFINITION = re.compile(r"\s*(\w+)(?:\(([\w\s,.]*)\))?(.*)", re.DOTALL)
_MAX_NESTING = 40
_MAX_TEXT = 2_000_000


class Macro(NamedTuple):
    parameters: tuple[str, ...] | None
    body: str


def define(text: str) -> tuple[str, Macro] | None:
    """The macro in what follows `#define`."""
    if not (found := _DEFINITION.match(text)):
        return None
    names = None if found[2] is None else tuple("".join(found[2].split()).split(","))
    return found[1], Macro(names, re.sub(rf"({LITERAL})|\s+", lambda part: part[1] or " ", found[3]).strip())


def arguments_at(text: str, start: int) -> tuple[list[str], int] | None:
    """The arguments that start after an opening bracket, and the position after the closing one."""
    depth, parts = 0, []
    for mark in _PUNCTUATION.finditer(text, start):
        sign = mark[0]
        if sign == "(":
            depth += 1
        elif depth:
            depth -= sign == ")"
        elif sign in ",)":
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
            if sign == ")":
                return parts, start
    return None


class Expander:
    """Expands texts, within one budget for all of them."""

    def __init__(self, find: Callable[[str], Macro | None]) -> None:
        self.find, self._budget = find, _MAX_TEXT

    def spend(self, size: int) -> None:
        self._budget -= size
        if self._budget < 0:
            raise OverBudget("its macros expand to too much text")

    def expand(self, text: str, active: tuple[str, ...] = (), depth: int = 0) -> str:
        find = self.find
        self.spend(len(text) >> 4)
        used = {
            name: macro for name in set(_NAME.findall(text)) if (macro := find(name)) and name not in active
        }
        if not used:
            return text
        if depth > _MAX_NESTING:
            raise OverBudget("its macros are nested too deeply")
        pieces: list[str] = []
        end = 0
        for word in _WORD.finditer(text):
            name = word[0]
            if name not in used or word.start() < end:
                continue
            macro, after, inner = used[name], word.end(), (*active, name)
            while macro.parameters is None and macro.body not in inner and (renamed := find(macro.body)):
                macro, inner = renamed, (*inner, macro.body)  # another name for a macro with parameters
            body = macro.body
            if macro.parameters is not None:
                if not (opening := _OPENING.match(text, after)):
                    continue
                if not (call := arguments_at(text, opening.end())):
                    raise GiveUp(f"the arguments of {name} are not closed")
                body, after = self._substitute(macro, call[0], active, depth), call[1]
            self.spend(len(body) + after - word.start() + 32)
            body = self.expand(body, inner, depth + 1).replace("\n", " ")
            tail = find(body.strip()) if body.strip() not in inner else None
            opening = _OPENING.match(text, after) if tail and tail.parameters is not None else None
            if opening and (call := arguments_at(text, opening.end())):  # it gave the name of another macro
                body = self.expand(body + text[after : call[1]], inner, depth + 1).replace("\n", " ")
                after = call[1]
            pieces += [text[end : word.start()], " ", body, " ", "\n" * text.count("\n", word.start(), after)]
            end = after
        return "".join(pieces) + text[end:]

    def _substitute(self, macro: Macro, arguments: list[str], active: tuple[str, ...], depth: int) -> str:
        parameters = macro.parameters or ("",)
        values = dict.fromkeys(parameters, "") | dict(zip(parameters, arguments, strict=False))
        rest = None
        if parameters[-1].endswith("..."):
            rest = parameters[-1][:-3] or "__VA_ARGS__"
            values[rest] = ", ".join(arguments[len(parameters) - 1 :])
        elif len(arguments) > len(parameters):
            return "a_macro_with_too_many_arguments @"
        body = macro.body

        def replacement(word: re.Match[str]) -> str:
            token = word[0]
            name = token.lstrip(",# \t") if token[0] in ",#" else token
            if name not in values or not name:
                return "" if token.strip() == "##" else f",{name}" if token[0] == "," else token
            value = values[name]
            self.spend(len(value))
            if token[0] == ",":
                return "" if name == rest and not value else f", {value}"
            if token[0] == "#":
                return '"' + " ".join(value.split()).replace("\\", "\\\\").replace('"', '\\"') + '"'
            pasted = body[max(0, word.start() - 40) : word.start()].rstrip().endswith("##") or _PASTE.match(
                body, word.end()
            )
            return value if pasted else self.expand(value, active, depth + 1).strip()

        return _BODY_WORD.sub(replacement, body)
