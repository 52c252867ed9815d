"""Parsing with tree-sitter, and reading literals and the names of types."""

import re
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from opconv.cpp.arithmetic import LIMITS, as_number
from opconv.cpp.macros import LITERAL
from opconv.cpp.values import F32, I32, U32, U64, BadSyntax, GiveUp, OverBudget

# tree-sitter takes `a < 0 || a >= f<T>(x)` for a template, and reports no error. So a `<` that compares is
# written as `<=` and a form feed, which `operator_of` turns back.
_LESS = re.compile(
    rf"{LITERAL}|(<(?<= <)(?= )|<(?<!<<)(?![<=])(?=(?:[^<>;{{}}\"]|->){{0,200}}?(?:\|\||&&\s*[^>,\s]|\?)))"
)
# It may also take `(a) - b` for a cast.
_NOT_A_CAST = re.compile(
    rf"{LITERAL}|((?:[-+*/%=<(,?:&|!]|\breturn)\s*)\(\s*((?!(?:int|long|float|double|bool|char|short|unsigned|void)\b)[a-z]\w*(?<!_t))\s*\)(?=\s*[-+*&])"
)
# What else tree-sitter misreads, and how it is written instead.
_RESPELLINGS = [
    (hint, re.compile(rf"{LITERAL}|{pattern}"), spelling)
    for hint, pattern, spelling in (
        ("&&", r"\)(\s*)&&", r")\1 and "),  # `(f(x)) && y` would be a cast
        ("operator[]", r"(->|\.)operator\[\]", r"\1at"),
        ("::*", r"\(\s*\w+::\*\s*(\w+)\s*\)", r"(*\1)"),
        ("->*", r"\((\w+) ?->\* ?([\w.\[\]>()-]{1,80}?)\)\s*\(", r"__method(\1, \2)("),
        (".*", r"\((\w+) ?\.\* ?([\w.\[\]>()-]{1,80}?)\)\s*\(", r"__method(\1, \2)("),
        ('R"', r'\bR()(?=")', ""),  # a raw string was made a plain one with the comments
    )
]
_LIST_MARKS = re.compile(rf"{LITERAL}|->|<<|<=|[(){{}}\[\]<>,]")
_QUALIFIERS = re.compile(
    r"\b(?:const|constexpr|static|inline|volatile|typename|struct|class|enum|mutable|extern|virtual|explicit"
    r"|thread_local|template|register)\b"
)
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{1,2}|[0-7]{1,3}|.)")
_ESCAPED = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
BUILD_SETTING = "__build_setting"
_MAX_PARSED = 400_000


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_cpp.language()))


def _respelt(spelling: str, found: re.Match[str]) -> str:
    return found[0] if found[1] is None else found.expand(spelling)


def parse(text: str) -> Node:
    if len(text) > _MAX_PARSED:
        raise OverBudget("a declaration is too long")
    if "<" in text:
        text = _LESS.sub(lambda found: "<=\f" if found[1] else found[0], text)
    if re.search(r"\)\s*[-+*&]", text):
        text = _NOT_A_CAST.sub(lambda found: f"{found[1]} {found[2]} " if found[2] else found[0], text)
    for hint, pattern, spelling in _RESPELLINGS:
        if hint in text:
            text = pattern.sub(partial(_respelt, spelling), text)
    if "\x01" in text:
        text = (
            text.replace("\x01", f"if ({BUILD_SETTING}) {{").replace("\x02", "} else {").replace("\x03", "}")
        )
    return _parser().parse(text.encode()).root_node


def parse_statement(text: str) -> Node:
    root = parse(f"void f() {{ {text}\n}}")
    body = root.children[0].child_by_field_name("body")
    if root.has_error or body is None or not body.named_children:
        raise BadSyntax(f"`{shortened(text)}`")
    return body.named_children[0]


@lru_cache(maxsize=1024)
def parse_expression(text: str) -> Node:
    return parse_statement(f"return {text};").named_children[0]


def child(node: Node, field: str) -> Node:
    if (found := node.child_by_field_name(field)) is None:
        raise not_understood(node)
    return found


def source_of(node: Node | None) -> str:
    text = (node.text or b"").decode() if node else ""
    return text.replace("<=\f", "<") if "\f" in text else text


def operator_of(node: Node) -> str:
    sign = child(node, "operator")
    symbol = sign.type
    if symbol == "<=":
        after = sign.end_byte - node.start_byte
        return "<" if (node.text or b"")[after : after + 1] == b"\f" else symbol
    return {"and": "&&", "or": "||", "not": "!", "not_eq": "!="}.get(symbol, symbol)


def shortened(text: str, size: int = 60) -> str:
    text = " ".join(text[: 8 * size].split())
    return text if len(text) <= size else f"{text[: size - 3]}..."


def not_understood(node: Node) -> GiveUp:
    return GiveUp(f"`{shortened(source_of(node))}` is not understood")


def split_list(text: str, angles: bool = True) -> list[str]:
    """The parts between the commas that are in no brackets."""
    parts, depth, start = [], 0, 0
    for mark in _LIST_MARKS.finditer(text):
        sign = mark[0]
        if sign in ("(", "[", "{") or (angles and sign == "<"):
            depth += 1
        elif sign in (")", "]", "}") or (angles and sign == ">"):
            depth -= 1
        elif sign == "," and depth <= 0:
            parts.append(text[start : mark.start()].strip())
            start = mark.end()
    last = text[start:].strip()
    return [*parts, last] if last else parts


class NamePart(NamedTuple):
    """One step of a qualified name, with the text of its template arguments."""

    name: str
    arguments: tuple[str, ...] | None = None


@lru_cache(maxsize=8192)
def parse_name(text: str) -> tuple[tuple[NamePart, ...], int]:
    """The steps of a name or type, and how many pointers lead to it."""
    parts: list[NamePart] = []
    depth = start = 0
    outer, arguments = "", None
    for found in re.finditer(r"::|->|[<>()]|[^<>():-]+|.", text + "::"):
        token = found[0]
        if token in ("<", "("):
            start, depth = start if depth else found.end(), depth + 1
        elif token in (">", ")"):
            depth -= 1
            if not depth:
                arguments = tuple(split_list(text[start : found.start()]))
        elif not depth and token != "::":
            outer += token
        elif not depth:
            if name := " ".join(_QUALIFIERS.sub(" ", outer).replace("&", " ").replace("*", " ").split()):
                parts.append(NamePart(name, arguments))
            if found.start() == len(text):
                break
            outer, arguments = "", None
    return tuple(parts) or (NamePart("?"),), outer.count("*")


@lru_cache(maxsize=1024)
def number_literal(text: str, rounds_floats: bool = True) -> Any:
    text = text.replace("'", "").lower()
    if text[0] in "+-":
        value = number_literal(text[1:], rounds_floats)
        return as_number(type(value), -value if text[0] == "-" else value)
    try:
        if not text.startswith(("0x", "0b")) and re.search("[.ef]", text):
            return as_number(F32 if rounds_floats and text.endswith("f") else float, float(text.rstrip("fl")))
        digits = text.rstrip("ulz")
        value = int(digits, 8) if re.fullmatch(r"0\d+", digits) else int(digits, 0)
    except ValueError:
        raise GiveUp(f"the number {shortened(text)} is not understood") from None
    suffix = text[len(digits) :]
    kinds: list[type] = (
        [U32, U64] if "u" in suffix else [I32, U32, int, U64] if text[0] == "0" else [I32, int, U64]
    )
    for kind in kinds:
        if value <= LIMITS[kind][1] and not ("l" in suffix and kind in (I32, U32)):
            return kind(value)
    raise GiveUp("a number is too large")


def string_literal(text: str) -> str:
    def unescaped(found: re.Match[str]) -> str:
        code = found[1]
        if code[0] in "01234567" or (code[0] == "x" and len(code) > 1):
            return chr(int(code[1:], 16) if code[0] == "x" else int(code, 8))
        return _ESCAPED.get(code, code)

    text = text.lstrip("uUL8")[1:-1]
    return _ESCAPE.sub(unescaped, text) if "\\" in text else text


class Declarator(NamedTuple):
    """What surrounds a declared name. `names` are those of a structured binding."""

    name: str
    pointers: int = 0
    reference: bool = False
    sizes: tuple[Node | None, ...] = ()
    value: Node | None = None
    parameters: Node | None = None
    names: tuple[str, ...] = ()
    variadic: bool = False


def declarator(node: Node | None) -> Declarator:
    name, pointers, reference, value, parameters, variadic = "", 0, False, None, None, False
    sizes: list[Node | None] = []
    names: tuple[str, ...] = ()
    while node is not None:
        kind = node.type.removeprefix("abstract_")
        inner = node.child_by_field_name("declarator")
        if kind == "init_declarator":
            value = node.child_by_field_name("value")
        elif kind == "pointer_declarator":
            pointers += 1
        elif kind == "array_declarator":
            sizes.insert(0, node.child_by_field_name("size"))
        elif kind == "function_declarator":
            to_function = inner is not None and inner.type == "parenthesized_declarator"
            parameters = None if to_function else node.child_by_field_name("parameters")
        elif kind == "structured_binding_declarator":
            names = tuple(source_of(part) for part in node.named_children)
        elif kind.endswith("_declarator"):
            reference |= kind == "reference_declarator"
            variadic |= kind == "variadic_declarator"
            inner = node.named_children[-1] if node.named_child_count else None
        elif kind != "operator_cast":
            name = source_of(node).rpartition("::")[2].strip()
        node = inner
    return Declarator(name, pointers, reference, tuple(sizes), value, parameters, names, variadic)


NAMES = frozenset(
    {
        "identifier",
        "qualified_identifier",
        "template_function",
        "type_identifier",
        "primitive_type",
        "template_type",
    }
)
