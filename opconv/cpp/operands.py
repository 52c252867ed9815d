"""What is shown of a condition that led to a failure. It is worked out only then, from the frame."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

from tree_sitter import Node

from opconv.cpp.arithmetic import truth
from opconv.cpp.machine import Condition, Frame
from opconv.cpp.scopes import NameScope
from opconv.cpp.syntax import child, shortened, source_of
from opconv.cpp.values import describe

_CALL = re.compile(r"[\w>]\s*\(")
_READING_CALL = re.compile(r"(?:Get\w*|size|length|Is\w+|Size|Num\w*|empty|static_cast<\w+>)\s*\(")
_STEP = re.compile(r"\+\+|--|[^=!<>]=[^=]")
_VARIABLES = ("identifier", "field_expression", "subscript_expression", "pointer_expression")
_MOST_EVALUATED, _MOST_SHOWN = 16, 8
Evaluate = Callable[[Node], Any]


def condition_in(clause: Node, scope: NameScope) -> Callable[[Frame], Condition]:
    def compute(node: Node, frame: Frame) -> Any:
        return scope.value(node)(frame)

    def shown(frame: Frame) -> Condition:
        def evaluate(node: Node) -> Any:
            return scope.machine.quietly(partial(compute, node), frame)

        decisive = _decisive(clause, evaluate) if _only_reads(clause) else clause
        values = {}
        for node in [*_operands(decisive), *_operands(clause)][:_MOST_EVALUATED]:
            name = shortened(source_of(node))
            if name not in values and (value := describe(evaluate(node))) not in ("?", name):
                values[name] = value
        place = decisive.start_byte - clause.start_byte
        return Condition(tuple(values.items())[:_MOST_SHOWN], place, _compared(decisive, evaluate))

    return shown


def _only_reads(node: Node) -> bool:
    text = source_of(node)
    return len(_READING_CALL.findall(text)) == len(_CALL.findall(text)) and not _STEP.search(text)


def _operator(node: Node) -> str | None:
    return child(node, "operator").type if node.type in ("binary_expression", "unary_expression") else None


def _decisive(node: Node, evaluate: Evaluate) -> Node:
    """The part that settled a chain of `||` or `&&`, or the whole where all parts count."""
    if node.type in ("condition_clause", "parenthesized_expression") and node.named_child_count == 1:
        return _decisive(node.named_children[0], evaluate)
    if (operator := _operator(node)) == "!":
        return _decisive(child(node, "argument"), evaluate)
    for side in ("left", "right") if operator in ("||", "&&") else ():
        if truth(evaluate(child(node, side))) is (operator == "||"):
            return _decisive(child(node, side), evaluate)
    return node


def _compared(node: Node, evaluate: Evaluate) -> tuple[int, ...]:
    """The two integers of a comparison. Of `a != 1 && a != 2`, those of the first."""
    while _operator(node) in ("||", "&&") or node.type == "parenthesized_expression":
        node = node.named_children[0]
    if _operator(node) not in ("==", "!=", "<", "<=", ">", ">=") or not _only_reads(node):
        return ()
    sides = [evaluate(child(node, side)) for side in ("left", "right")]
    return tuple(map(int, sides)) if all(isinstance(side, int) for side in sides) else ()


def _operands(node: Node) -> Iterator[Node]:
    """Its variables, and the calls in it that only read."""
    if node.type == "call_expression" and _only_reads(node) and "_cast<" not in source_of(node)[:20]:
        yield node
    elif node.type == "call_expression":
        function = child(node, "function")
        yield from _operands(child(function, "argument")) if function.type == "field_expression" else ()
        yield from _operands(child(node, "arguments"))
    elif node.type in _VARIABLES:
        yield from () if _STEP.search(source_of(node)) else [node]
    elif node.type not in ("qualified_identifier", "lambda_expression", "sizeof_expression"):
        for part in node.named_children:
            yield from _operands(part)
