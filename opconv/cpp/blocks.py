"""Blocks of statements, each compiled when it is first reached."""

from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from opconv.cpp import loops
from opconv.cpp.machine import Frame, as_give_up
from opconv.cpp.scopes import Code, NameScope, constant
from opconv.cpp.statements import (
    BREAK,
    CONTINUE,
    declaration,
    expression_statement,
    if_statement,
    local_type,
    nested,
    nothing,
    return_statement,
)
from opconv.cpp.syntax import child, not_understood, shortened, source_of
from opconv.cpp.values import WORK, BadSyntax, GiveUp

_NESTING = frozenset(
    {
        "compound_statement",
        "if_statement",
        "else_clause",
        "for_statement",
        "while_statement",
        "do_statement",
        "for_range_loop",
        "switch_statement",
        "case_statement",
        "try_statement",
    }
)


_IGNORED = frozenset({"static_assert_declaration", "using_declaration", "namespace_alias_definition"})


_TYPES = frozenset(
    {"alias_declaration", "type_definition", "struct_specifier", "class_specifier", "enum_specifier"}
)


def block(nodes: list[Node], scope: NameScope) -> Code:
    """Each statement is compiled when it is first reached, in the scope that those before it left."""
    codes: list[Code] = []
    count = len(nodes)

    def run(frame: Frame) -> Any:
        position = 0
        try:
            for code in codes:
                if signal := code(frame):
                    return signal
                position += 1
            while position < count:
                if position == len(codes):
                    codes.append(_statement(nodes[position], scope))
                if signal := codes[position](frame):
                    return signal
                position += 1
        except Exception as error:
            failure = as_give_up(error)
            if failure.site is None and scope.file.path:
                failure.site = scope.site(nodes[position])
            raise failure from failure.__cause__
        return None

    return run


def _statement(node: Node, scope: NameScope) -> Code:
    kind = node.type
    if kind in _IGNORED or (
        node.has_error and source_of(node).startswith("static_assert") and source_of(node).count(";") == 1
    ):
        return nothing
    if node.has_error and (
        kind not in _NESTING
        or any(
            part.has_error and part.type not in _NESTING
            for part in node.children
            if kind not in ("compound_statement", "case_statement")
        )
    ):
        raise BadSyntax(f"`{shortened(source_of(node))}`")
    WORK.add(10 + len(scope.names) // 16)
    if kind in _TYPES:
        return local_type(node, scope)
    if (make := _COMPILERS.get(kind)) is None:
        raise not_understood(node)
    return make(node, scope)


def _throw(node: Node, scope: NameScope) -> Code:
    raise GiveUp("it throws an exception")


_COMPILERS: dict[str, Callable[[Node, NameScope], Code]] = {
    "expression_statement": expression_statement,
    "declaration": declaration,
    "compound_statement": nested,
    "return_statement": return_statement,
    "break_statement": lambda node, scope: constant(BREAK),
    "continue_statement": lambda node, scope: constant(CONTINUE),
    "if_statement": if_statement,
    "for_statement": loops.loop,
    "while_statement": loops.loop,
    "do_statement": loops.loop,
    "for_range_loop": loops.range_loop,
    "switch_statement": loops.switch,
    "try_statement": lambda node, scope: nested(child(node, "body"), scope),
    "throw_statement": _throw,
}
