"""Shapes and values that example programs give to variables named after parameters."""

import ast
import operator
import re
from collections.abc import Callable, Iterator
from typing import Any

from opconv.generate.starts.sketch import SourceSketch, parameters_by_key
from opconv.model.names import parameter_key
from opconv.operators.declared.signature import Signature

_ASSIGNMENT = re.compile(
    r"\b(\w{1,60}) ?(?:=\s*|(?=\{))(\{[-+*/()\w\s,.{}]{0,200}?\}|[-+*/(),\w .]{1,80}|\"\w{1,40}\")\s*;"
)
_NUMBER_SUFFIX = re.compile(r"(?<![\w.])(\d[\d.]*(?:e-?\d+)?)[fFuUlL]+\b")
_OPERATORS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
}
_LARGEST = 2**63


def from_program(name: str, text: str, signature: Signature) -> Iterator[SourceSketch]:
    """The first value of variables such as `xShape` or `dim`."""
    known, sketch = parameters_by_key(signature), SourceSketch(name)
    constants: dict[str, Any] = {"true": True, "false": False}
    for variable, expression in _ASSIGNMENT.findall(text):
        value, key = _value(expression, constants), parameter_key(variable)
        if value is None:
            continue
        if type(value) is int:
            constants.setdefault(variable, value)
        shaped = known.get(parameter_key(key.replace("shape", "", 1))) if "shape" in key else None
        valued = known.get(re.sub("(host)?(data|value|array|vec)$", "", key)) or known.get(key)
        if shaped and shaped.kind == "tensor":
            if isinstance(value, list) and all(type(size) is int and size >= 0 for size in value):
                sketch.place(shaped, tuple(value))
        elif valued and (valued.kind != "tensor" or valued.value_depend):
            sketch.values.setdefault(valued.name, value)
    if sketch.inputs:
        yield sketch


def _value(expression: str, constants: dict[str, Any]) -> Any:
    """None if it is not known. Of nested lists, the first: the logical shape comes before the stored one."""
    if expression.startswith("{"):
        expression = f"[{expression.lstrip('{ ').strip().lstrip('{').partition('}')[0]}]"
    try:
        # Such arithmetic is spelled alike in C++ and Python. It is only parsed.
        return _computed(
            ast.parse(_NUMBER_SUFFIX.sub(r"\1", expression).strip(), mode="eval").body, constants
        )
    except (SyntaxError, ValueError, LookupError, TypeError, ArithmeticError):
        return None


def _computed(node: ast.expr, constants: dict[str, Any]) -> Any:
    def integer(part: ast.expr) -> int:
        if abs(value := operator.index(_computed(part, constants))) > _LARGEST:
            raise OverflowError
        return value

    match node:
        case ast.Constant(int() | float() | str() as value):
            return value
        case ast.Name(name):
            return constants[name]
        case ast.List(items):
            return [_computed(item, constants) for item in items]
        case ast.UnaryOp(ast.USub(), operand):
            return -_computed(operand, constants)
        case ast.BinOp(left, sign, right):
            return _OPERATORS[type(sign)](integer(left), integer(right))
        case ast.Call(ast.Name(function), [size, step]) if re.search("(?i)ceil_?div|div_?ceil", function):
            return -(-integer(size) // integer(step))
    raise ValueError
