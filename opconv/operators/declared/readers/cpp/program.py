"""The names that a source file and its headers declare."""

from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import tree_sitter_cpp
from tree_sitter import Language, Node, Parser

from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.cpp.preprocess import Preprocessor
from opconv.operators.declared.readers.cpp.values import (
    Function,
    child,
    declared_name,
    last_name,
    line_of,
    text_of,
)

_GROUPS = {"namespace_definition", "declaration_list", "linkage_specification", "template_declaration"}


class Pending(NamedTuple):
    """A variable that is evaluated when it is first used."""

    declaration: Node
    declarator: Node
    scopes: list[dict[str, Any]]


class Class(NamedTuple):
    node: Node
    bases: list[str]
    members: dict[str, Any]


@cache
def _language() -> Language:
    return Language(tree_sitter_cpp.language())


def _parse(source: str) -> Node:
    return Parser(_language()).parse(source.encode()).root_node


_parse_header = lru_cache(maxsize=8)(_parse)


def function(node: Node, scopes: list[dict[str, Any]]) -> Function:
    """A function definition or a lambda."""
    declarator = node.child_by_field_name("declarator")
    by_reference = declared_name(declarator)[1] or text_of(declarator).endswith("&")  # `-> T&`
    while declarator is not None and not declarator.type.endswith("function_declarator"):
        declarator = declarator.named_children[-1] if declarator.named_children else None
    listed = child(declarator, "parameters").named_children if declarator else []
    return Function([p for p in listed if text_of(p) != "void"], child(node, "body"), scopes, by_reference)


class Program:
    """A scope maps a name to a `Place`, a `Pending`, a list of overloads, or None if it is ambiguous."""

    def __init__(self, path: Path, source: str) -> None:
        self.globals: dict[str, Any] = {}
        self.classes: dict[str, Class] = {}
        self.aliases: dict[str, Node] = {}
        self.statements: list[Node] = []  # macro calls at file level, such as OP_ADD
        preprocessor = Preprocessor()
        root = _parse(preprocessor.run(path, source))
        if root.has_error:
            while inner := next((node for node in root.children if node.has_error), None):
                root = inner
            raise CannotRead("it has a syntax error, or uses a macro from a missing header", line_of(root))
        for header in preprocessor.headers.values():
            self.collect(_parse_header(header), [self.globals])
        self.statements.clear()
        self.collect(root, [self.globals])

    def collect(self, parent: Node, scopes: list[dict[str, Any]], doubtful: bool = False) -> None:
        for node in parent.named_children:
            kind = node.type
            if kind in _GROUPS or kind.startswith(("preproc_if", "preproc_el")):
                self.collect(node, scopes, doubtful or kind not in _GROUPS)
            elif kind == "expression_statement":
                self.statements.append(node)
            elif kind in ("class_specifier", "struct_specifier"):
                self._add_class(node, doubtful)
            elif kind in ("alias_declaration", "type_definition") and not doubtful:
                self.add_alias(node)
            elif kind == "function_definition" and node.child_by_field_name("body"):
                self._add_function(node, scopes, doubtful or node.has_error)
            elif kind in ("declaration", "field_declaration"):
                for declarator in node.children_by_field_name("declarator"):
                    inner = declarator.child_by_field_name("declarator") or declarator
                    if "function_declarator" in (declarator.type, inner.type) and not _is_fill(
                        node, declarator
                    ):
                        continue
                    name = declared_name(declarator)[0]
                    clear = not (doubtful or node.has_error or name in scopes[-1])
                    scopes[-1][name] = Pending(node, declarator, scopes) if clear else None

    def add_alias(self, node: Node) -> None:
        name = node.child_by_field_name("name") or child(node, "declarator")
        meaning = child(node, "type")
        self.aliases[text_of(name)] = meaning.child_by_field_name("type") or meaning

    def _add_class(self, node: Node, doubtful: bool) -> None:
        if body := node.child_by_field_name("body"):
            name = text_of(node.child_by_field_name("name"))
            clauses = [part for part in node.named_children if part.type == "base_class_clause"]
            bases = [b for clause in clauses for b in clause.named_children if b.type != "access_specifier"]
            doubtful |= name in self.classes
            self.classes[name] = Class(node, [last_name(text_of(base)) for base in bases], {})
            self.collect(body, [self.globals, self.classes[name].members], doubtful)

    def _add_function(self, node: Node, scopes: list[dict[str, Any]], doubtful: bool) -> None:
        declarator = child(node, "declarator")
        owner = last_name(text_of(declarator).partition("(")[0].rpartition("::")[0].lstrip("&* "))
        if owner in self.classes:
            scopes = [self.globals, self.classes[owner].members]
        name = declared_name(declarator)[0]
        overloads = scopes[-1].get(name, [])
        clear = isinstance(overloads, list) and not doubtful and len(overloads) < 16
        scopes[-1][name] = [*overloads, function(node, scopes)] if clear else None


def _is_fill(declaration: Node, declarator: Node) -> bool:
    """`vector<T> v(COUNT, DT_X)` parses as a function, but no parameter of a real one is an enumerator."""
    text = text_of(declarator)
    return declaration.type == "declaration" and any(mark in text for mark in ("DT_", "FORMAT_"))
