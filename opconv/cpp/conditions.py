"""The conditions of `#if`: true, false, or None where they depend on the build."""

import re
from collections.abc import Callable, Container
from typing import Any

from tree_sitter import Node

from opconv.cpp.arithmetic import BINARY, truth, unary
from opconv.cpp.macros import Expander, Macro
from opconv.cpp.syntax import child, number_literal, operator_of, parse_expression, source_of
from opconv.cpp.values import GiveUp, Opaque

_DEFINED = re.compile(r"\bdefined\b\s*(?:\(\s*(\w+)\s*\)|(\w+))")
_ALWAYS = {"__cplusplus": Macro(None, "201703"), "__GNUC__": Macro(None, "9"), "__linux__": Macro(None, "1")}
_OPEN = Opaque("it depends on the build")


def decide(
    test: str,
    find: Callable[[str], Macro | None],
    undecided: Macro,
    undefined: Container[str],
    expander: Expander,
) -> bool | None:
    def defined(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        macro = find(name) or _ALWAYS.get(name)
        return "1" if macro and macro is not undecided else "0" if name in undefined else "unknown"

    def meaning(name: str) -> Macro | None:
        return find(name) or _ALWAYS.get(name) or (Macro(None, "0") if name in undefined else None)

    expander.find = meaning
    text = expander.expand(_DEFINED.sub(defined, test))
    try:
        holds = truth(_value(parse_expression(text)))
    except (GiveUp, TypeError, RecursionError):
        return None
    return None if type(holds) is Opaque else bool(holds)


def _value(node: Node) -> Any:
    match node.type:
        case "number_literal":
            return number_literal(source_of(node))
        case "parenthesized_expression":
            return _value(node.named_children[0])
        case "unary_expression":
            return unary(operator_of(node), _value(child(node, "argument")))
        case "binary_expression":
            symbol, sides = operator_of(node), [_value(child(node, side)) for side in ("left", "right")]
            if symbol not in ("&&", "||"):
                return BINARY[symbol](*sides) if symbol in BINARY else _OPEN
            truths = [truth(side) for side in sides]
            if any(side is (symbol == "||") for side in truths):
                return symbol == "||"
            return _OPEN if any(type(side) is Opaque for side in truths) else symbol == "&&"
    return _OPEN
