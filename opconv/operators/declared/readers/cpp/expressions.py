"""Expressions and declarations, with C++'s copying of values and a budget of steps."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from tree_sitter import Node

from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.cpp.program import Pending, Program, function
from opconv.operators.declared.readers.cpp.values import (
    Builder,
    Enumerator,
    Fields,
    Function,
    Location,
    Unevaluated,
    binary,
    child,
    container_method,
    declared_name,
    filled,
    last_name,
    line_of,
    not_understood,
    parse_number,
    span,
    text_of,
)

Scopes = list[dict[str, Any]]

_MAX_STEPS = 300_000
_ENUMERATOR = re.compile(
    r"(DT|FORMAT)_\w+|REQUIRED|OPTIONAL|DYNAMIC|VIRTUAL|IGNORE|ALL|DTYPE|FORMAT|SHAPE|TILING"
)
_ENUMERATOR_LIST = re.compile(rb"\{(?:\s*ge::(?:DT|FORMAT)_\w+\s*(?:,|(?=\})))+\s*\}")
_INTEGER_TYPE = re.compile(r"u?int\d*(_t)?|size_t|(unsigned|long|short).*")
_CONSTANTS = {"true": True, "false": False, "null": None, "nullptr": None}
_DEFAULT_SETTERS = re.compile(r"(List)*(Int|Float|Bool|String)")
# What Python raises when C++ that is wrong, or beyond this evaluator, is followed to the letter.
MISUSE = (TypeError, ValueError, LookupError, ArithmeticError, AttributeError)


@lru_cache(maxsize=512)
def _enumerators(text: bytes) -> tuple[Enumerator, ...] | None:
    """Most of a definition is lists of plain enumerators, which need no walk of the tree."""
    if not _ENUMERATOR_LIST.fullmatch(text):
        return None
    return tuple(map(Enumerator, re.findall(r"ge::(\w+)", text.decode())))


class Expressions(ABC):
    def __init__(self, program: Program, this: Builder, types: dict[str, Callable[[], Builder]]) -> None:
        self._program, self._this, self._types = program, this, types
        self._steps = _MAX_STEPS

    def _spend(self, steps: int = 1) -> None:
        self._steps -= steps
        if self._steps < 0:
            raise CannotRead("it takes too many steps to evaluate")

    @abstractmethod
    def invoke(self, callee: Function, arguments: list[Location]) -> Any:
        """Run a function and give its result."""

    def _holds(self, node: Node, scopes: Scopes) -> bool:
        value = self._value(node, scopes)
        if not isinstance(value, int | float):
            raise not_understood(node)
        return bool(value)

    def _declare(self, declaration: Node, declarator: Node, scopes: Scopes) -> Location:
        given = declarator.child_by_field_name("value") or declaration.child_by_field_name("default_value")
        if declarator.type == "function_declarator":  # `vector<T> v(COUNT, DT_X)`
            given = child(declarator, "parameters")
        inner = child(declarator, "declarator") if declarator.type == "init_declarator" else declarator
        while inner.type == "pointer_declarator":
            inner = child(inner, "declarator")
        kind = child(declaration, "type")
        if inner.type == "array_declarator":
            items = [
                self._converted(kind, item, scopes) for item in (self._value(given, scopes) if given else [])
            ]
            if size := inner.child_by_field_name("size"):
                items += filled(self._value(size, scopes) - len(items))
            return Location([self._copy(items)], 0)
        if given and declared_name(declarator)[1] and given.type != "initializer_list":
            return self._place(given, scopes)
        return Location([self._copy(self._construct(kind, given, scopes))], 0)

    def _resolved(self, kind: Node) -> tuple[str, list[Node]]:
        """A type's own name and its template arguments."""
        kind = kind.child_by_field_name("type") or kind
        kind = self._program.aliases.get(last_name(text_of(kind)), kind)
        while kind.type == "qualified_identifier":
            kind = child(kind, "name")
        arguments = kind.child_by_field_name("arguments")
        return last_name(text_of(kind)), arguments.named_children if arguments else []

    def _construct(self, kind: Node, given: Node | None, scopes: Scopes) -> Any:
        name, _ = self._resolved(kind)
        called = given is not None and given.type in ("argument_list", "parameter_list")
        nodes = [] if given is None else given.named_children if called else [given]
        values = [self._value(node, scopes) for node in nodes]
        if name in self._types:
            source = (
                values[0][0]
                if values and isinstance(values[0], list) and values[0]
                else next(iter(values), "")
            )
            if not isinstance(source, Builder | str) and source != []:
                raise not_understood(kind)
            return source if isinstance(source, Builder) else self._types[name]()
        if name == "vector" and called:
            return self._converted(kind, filled(*values), scopes)
        if len(values) > 1:
            raise not_understood(given or kind)
        container = name in ("vector", "array", "map", "unordered_map")
        return self._converted(kind, values[0] if values else [] if container else None, scopes)

    def _converted(self, kind: Node, value: Any, scopes: Scopes) -> Any:
        """A value, or a brace list, as the type `kind`."""
        self._spend()
        name, arguments = self._resolved(kind)
        if isinstance(value, int | float):
            if name in ("vector", "array") or name in self._program.classes:
                raise not_understood(kind)
            return (
                float(value)
                if name in ("float", "double")
                else int(value)
                if _INTEGER_TYPE.fullmatch(name)
                else value
            )
        if not isinstance(value, list):
            return value
        if name in ("map", "unordered_map"):
            return {key: self._converted(arguments[1], item, scopes) for key, item in reversed(value)}
        if name in ("set", "unordered_set"):  # their order is not the written one
            raise not_understood(kind)
        if name == "pair":
            return Fields(zip(("first", "second"), value, strict=True))
        if name in self._program.classes:
            members = self._program.classes[name].members
            if not all(isinstance(member, Pending) for member in members.values()):
                raise CannotRead(f"objects of the class {name} are not evaluated")
            return Fields(zip(members, value, strict=False))
        if name in ("vector", "array", "initializer_list") and arguments:
            element = self._resolved(arguments[0])[0]
            plain = element in ("DataType", "Format") or _INTEGER_TYPE.fullmatch(element)
            if plain and len(value) == 1 and isinstance(value[0], list):
                value = value[0]
            if plain and len(value) == 2 and isinstance(value[0], Location):
                value = span(*value)
            if name == "vector" and element in ("DataType", "Format") and value and type(value[0]) is int:
                value = filled(*value)  # a number is no enumerator, so the braces hold a count and a value
            if not plain:
                items = [self._converted(arguments[0], item, scopes) for item in value]
                value = value if all(a is b for a, b in zip(items, value, strict=True)) else items
            if name == "array" and (missing := self._value(arguments[1], scopes) - len(value)):
                value = value + [self._construct(arguments[0], None, scopes) for _ in filled(missing)]
        elif len(value) < 2 and (
            name in ("float", "double", "bool", "string") or _INTEGER_TYPE.fullmatch(name)
        ):
            return value[0] if value else {"string": ""}.get(name, 0)
        return value

    def _copy(self, value: Any) -> Any:
        if isinstance(value, list):
            self._spend(len(value) // 4 + 1)
            return [item if isinstance(item, str) else self._copy(item) for item in value]
        if isinstance(value, dict):
            self._spend(len(value))
            return type(value)({key: self._copy(item) for key, item in value.items()})
        if isinstance(value, Builder):
            self._spend(20)
            return value.copy()
        return value

    def _lookup(self, node: Node, scopes: Scopes) -> Any:
        text = text_of(node)
        name = last_name(text)
        owner = self._program.classes.get(last_name(text.rpartition("::")[0]))
        for scope in [owner.members] if owner else reversed(scopes):
            if name in scope:
                found, scope[name] = scope[name], None  # None, too, while it is evaluated: it may use itself
                try:
                    if isinstance(found, Pending):
                        found = self._declare(*found)
                finally:
                    scope[name] = found
                if found is None:
                    raise CannotRead(f"{name} is defined twice or under a condition", line_of(node))
                return found
        if _ENUMERATOR.fullmatch(name):
            return Location([Enumerator(name)], 0)
        raise CannotRead(f"{name[:60]} is not defined in this file or a header nearby", line_of(node))

    def _place(self, node: Node, scopes: Scopes) -> Location:
        if node.type in ("identifier", "qualified_identifier", "type_descriptor", "parameter_declaration"):
            found = self._lookup(node, scopes)
            return found if isinstance(found, Location) else Location(found if len(found) == 1 else [], 0)
        if node.type == "subscript_expression":
            (index,) = child(node, "indices").named_children
            return Location(self._value(child(node, "argument"), scopes), self._value(index, scopes))
        if node.type == "field_expression":
            owner = self._value(child(node, "argument"), scopes)
            if owner is self._this:
                return Location(*self._lookup(child(node, "field"), scopes[:2]))
            return Location(
                owner.get() if isinstance(owner, Location) else owner, text_of(child(node, "field"))
            )
        return Location([self._value(node, scopes)], 0)

    def _value(self, node: Node, scopes: Scopes) -> Any:
        self._spend()
        match node.type:
            case "call_expression":
                return self._call(node, scopes)
            case "this":
                return self._this
            case "string_literal" if node.named_child_count < 2 and "\\" not in text_of(node):
                return text_of(node).partition('"')[2][:-1]
            case "concatenated_string":
                return "".join(self._value(part, scopes) for part in node.named_children)
            case "initializer_list":
                if plain := _enumerators(node.text or b""):
                    self._spend(len(plain) // 16)
                    return list(plain)
                return [self._copy(self._value(item, scopes)) for item in node.named_children]
            case "identifier" | "qualified_identifier" | "type_descriptor" | "parameter_declaration":
                return self._place(node, scopes).get()
            case "subscript_expression" | "field_expression":
                return self._place(node, scopes).get()
            case "number_literal":
                return parse_number(text_of(node))
            case "true" | "false" | "null" | "nullptr":
                return _CONSTANTS[node.type]
            case "parenthesized_expression" | "condition_clause" if node.named_child_count == 1:
                return self._value(node.named_children[0], scopes)
            case "compound_literal_expression" | "cast_expression":
                return self._construct(child(node, "type"), child(node, "value"), scopes)
            case "conditional_expression":
                taken = self._holds(child(node, "condition"), scopes)
                return self._value(child(node, "consequence" if taken else "alternative"), scopes)
            case "lambda_expression":
                captures = text_of(child(node, "captures")).strip("[]").split(",")
                if any(part.strip() not in ("", "this") and "&" not in part for part in captures):
                    scopes = [*scopes[:2], *map(self._captured, scopes[2:])]
                return function(node, scopes)
        return self._operation(node, scopes)

    def _captured(self, scope: dict[str, Any]) -> dict[str, Any]:
        self._spend(len(scope))
        return {name: Location([self._copy(place.get())], 0) for name, place in scope.items()}

    def _operation(self, node: Node, scopes: Scopes) -> Any:
        sign = child(node, "operator").type
        if node.type == "binary_expression":
            left, right = child(node, "left"), child(node, "right")
            if sign in ("&&", "||"):
                first = self._holds(left, scopes)
                return first if first == (sign == "||") else self._holds(right, scopes)
            return binary(sign, self._value(left, scopes), self._value(right, scopes))
        if node.type == "assignment_expression":
            value = self._copy(self._value(child(node, "right"), scopes))
            place = self._place(child(node, "left"), scopes)
            place.holder[place.key] = value if sign == "=" else binary(sign[:-1], place.get(), value)
            return place.get()
        if sign == "!":
            return not self._holds(child(node, "argument"), scopes)
        place = self._place(child(node, "argument"), scopes)
        value = place.get()
        if node.type == "update_expression":
            place.holder[place.key] = binary(sign[0], value, 1)
            return place.get() if node.children[0].type == sign else value
        if node.type == "pointer_expression":
            if sign == "&":
                return place
            return value if value is self._this else value.get()
        return binary(sign, 0, value)

    def _call(self, node: Node, scopes: Scopes) -> Any:
        callee, given = child(node, "function"), child(node, "arguments")
        if callee.type == "field_expression":
            target = self._value(child(callee, "argument"), scopes)
            target = target.get() if isinstance(target, Location) else target
            callee = child(callee, "field")
            name = text_of(callee)
            if target is not self._this or name not in scopes[1 % len(scopes)]:
                return self._method(target, name, given, scopes)
        elif callee.type == "lambda_expression":
            return self.invoke(
                self._value(callee, scopes), [self._place(n, scopes) for n in given.named_children]
            )
        name = last_name(text_of(callee))
        if not any(name in scope for scope in scopes):
            return self._library_call(name, callee, given, scopes)
        found = self._lookup(callee, scopes)
        arguments = [self._place(argument, scopes) for argument in given.named_children]
        overloads = [found.get()] if isinstance(found, Location) else found
        (chosen,) = (
            overload
            for overload in overloads
            if sum(p.type == "parameter_declaration" for p in overload.parameters)
            <= len(arguments)
            <= len(overload.parameters)
        )
        return self.invoke(chosen, arguments)

    def _method(self, target: Any, name: str, given: Node, scopes: Scopes) -> Any:
        if not isinstance(target, Builder):
            values = [self._copy(self._value(argument, scopes)) for argument in given.named_children]
            before = len(target)
            result = container_method(target, name, values)
            self._spend(len(target) if name in ("resize", "assign") else abs(len(target) - before))
            return result
        if name in target.ignored:
            return target.call(name, [], 0)
        try:
            values = [self._copy(self._value(argument, scopes)) for argument in given.named_children]
        except (CannotRead, *MISUSE):
            if not _DEFAULT_SETTERS.fullmatch(name):
                raise
            values = [Unevaluated(text_of(given)[1:-1].strip())]
        return target.call(name, values, line_of(given))

    def _library_call(self, name: str, callee: Node, given: Node, scopes: Scopes) -> Any:
        kind, arguments = self._resolved(callee)
        if name == "static_cast":
            return self._construct(arguments[0], given, scopes)
        if kind in ("vector", "string", "float", "double", *self._types) or _INTEGER_TYPE.fullmatch(kind):
            return self._construct(callee, given, scopes)
        if name not in ("get", "size", "move", "begin", "end", "strcmp", "to_string", "for_each"):
            return self._method(self._this, name, given, scopes)
        match name, [self._value(argument, scopes) for argument in given.named_children]:
            case "get", [items]:
                return (list(items.values()) if isinstance(items, Fields) else items)[
                    self._value(arguments[0], scopes)
                ]
            case "move", [value]:
                return value
            case "size" | "begin" | "end", [items]:
                return container_method(items, name, [])
            case "strcmp", [str() as left, str() as right]:
                return (left > right) - (left < right)
            case "to_string", [int() as value]:
                return str(value)
            case "for_each", [first, last, Function() as action]:
                for offset in range(len(span(first, last))):
                    self.invoke(action, [Location(first.holder, first.key + offset)])
                return action
        raise not_understood(callee)
