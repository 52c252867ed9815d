"""What expressions evaluate to, besides numbers, strings, lists and dicts."""

import operator
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

from tree_sitter import Node

from opconv.operators.declared.combinations import CannotRead

MAX_ITEMS = 100_000


class Enumerator(str):
    """A name from the toolkit's headers: `DT_FLOAT`, `FORMAT_ND`, `REQUIRED`."""

    __slots__ = ()


class Fields(dict[str, Any]):
    """A struct or a pair."""


class Location(NamedTuple):
    """Somewhere that holds a value: a variable, an element, or what an iterator points to."""

    holder: Any
    key: Any

    def get(self) -> Any:
        if isinstance(self.holder, list) and self.key < 0:
            raise IndexError(self.key)
        return self.holder[self.key]


@dataclass
class Function:
    parameters: list[Node]
    body: Node
    scopes: list[dict[str, Any]]
    by_reference: bool = False


class Builder:
    """An object of the toolkit. Arguments of the methods in `ignored` are never evaluated."""

    ignored: frozenset[str] = frozenset()

    def call(self, method: str, arguments: list[Any], line: int) -> Any:
        raise CannotRead(f"the call of {method} is not understood", line)

    def copy(self) -> "Builder":
        return self


class Unevaluated(NamedTuple):
    """An attribute's default that is known only by its text."""

    text: str


def text_of(node: Node | None) -> str:
    return "" if node is None else (node.text or b"").decode(errors="replace")


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def child(node: Node, field: str) -> Node:
    found = node.child_by_field_name(field)
    if found is None:
        raise not_understood(node)
    return found


def not_understood(node: Node) -> CannotRead:
    return CannotRead(f"`{' '.join(text_of(node)[:200].split())[:60]}` is not understood", line_of(node))


def last_name(text: str) -> str:
    """`std::vector<ge::Format>` gives `vector`."""
    return text.partition("<")[0].rpartition("::")[2].strip()


def declared_name(declarator: Node | None) -> tuple[str, bool]:
    """The name in a declarator, and whether it is a reference."""
    reference = False
    while declarator is not None and declarator.type.endswith("declarator") and declarator.named_children:
        reference |= declarator.type == "reference_declarator"
        if declarator.type == "structured_binding_declarator":
            break
        declarator = declarator.child_by_field_name("declarator") or declarator.named_children[0]
    return last_name(text_of(declarator)), reference


def parse_number(text: str) -> int | float:
    text = text.replace("'", "").lower()
    if whole := re.fullmatch(r"([-+]?(?:0x[\da-f]{1,16}|0b[01]{1,64}|\d{1,22}))[ulz]*", text):
        return int(whole[1], 8 if re.fullmatch(r"[-+]?0\d+", whole[1]) else 0)
    return float(text.rstrip("fl"))


def _divide(left: Any, right: Any) -> Any:
    if isinstance(left, float) or isinstance(right, float):
        return left / right
    return abs(left) // abs(right) * (-1 if (left < 0) != (right < 0) else 1)


_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul, "/": _divide,
    "%": lambda left, right: left - right * _divide(left, right),
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "&": operator.and_, "|": operator.or_,
}  # fmt: skip


def binary(sign: str, left: Any, right: Any) -> Any:
    """Raises TypeError or KeyError for operands and signs that it does not know."""
    if isinstance(left, Location) and isinstance(right, Location):
        left, right = (id(left.holder), left.key), (id(right.holder), right.key)
    if sign in ("==", "!="):
        if isinstance(left, Enumerator) != isinstance(right, Enumerator):
            raise TypeError(sign)
        return (left == right) == (sign == "==")
    if isinstance(left, Location) and sign in ("+", "-"):
        return Location(left.holder, binary(sign, left.key, right))
    if sign == "+" and type(left) is type(right) is str and len(left) + len(right) < 1000:
        return left + right
    if not (isinstance(left, int | float) and isinstance(right, int | float)):
        raise TypeError(sign)
    result = _ARITHMETIC[sign](left, right)
    if isinstance(result, int) and abs(result) >= 1 << 64:
        raise OverflowError(sign)
    return result


def span(first: Any, last: Any) -> list[Any]:
    """The elements between two iterators."""
    if first.holder is not last.holder or not 0 <= first.key <= last.key <= len(first.holder):
        raise IndexError(first.key)
    return list(first.holder[first.key : last.key])


def filled(*arguments: Any) -> list[Any]:
    """What `std::vector<T>(...)` holds. An element that was never set is None."""
    match arguments:
        case ():
            return []
        case (list() as items,):
            return items
        case (Location() as first, Location() as last):
            return span(first, last)
        case (int() as count, *value) if len(value) < 2:
            if not 0 <= count <= MAX_ITEMS:
                raise CannotRead(f"a list of {count} entries is too long")
            return (value or [None]) * count
    raise TypeError(arguments)


def container_method(target: Any, method: str, arguments: list[Any]) -> Any:
    match target, method, arguments:
        case str(), "c_str" | "data", []:
            return target
        case list() | dict() | str(), "size" | "length", []:
            return len(target)
        case list() | dict() | str(), "empty", []:
            return not target
        case list(), "begin" | "cbegin" | "end" | "cend", []:
            return Location(target, len(target) if method.endswith("end") else 0)
        case dict(), "end" | "cend", []:
            return None
        case dict(), "find", [key]:
            return Location([Fields(first=key, second=target[key])], 0) if key in target else None
        case dict(), "count", [key]:
            return int(key in target)
        case list() | dict(), "at", [key]:
            return Location(target, key).get()
        case list(), "push_back" | "emplace_back", [item]:
            target.append(item)
        case list(), "insert", [Location() as at, *rest] if at.holder is target:
            target[at.key : at.key] = (
                rest if len(rest) == 1 and not isinstance(rest[0], list) else filled(*rest)
            )
        case list(), "assign" | "clear", _:
            target[:] = filled(*arguments)
        case list(), "resize", [int() as count, *_]:
            target[:] = (target + filled(*arguments))[:count]
        case list(), "reserve", _:
            pass
        case _:
            raise TypeError(method)
    return None
