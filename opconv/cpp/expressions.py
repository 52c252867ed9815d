"""Expressions become closures that take a frame and give a value, or a place."""

import operator
import re
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from opconv.cpp import calls, places
from opconv.cpp.arithmetic import BINARY, BITS, COMMON, NUMBERS, as_number, truth, unary
from opconv.cpp.callees import overloaded
from opconv.cpp.calls import call_of_value
from opconv.cpp.callsites import Arguments, construction
from opconv.cpp.functions import lambda_expression
from opconv.cpp.machine import Frame
from opconv.cpp.memory import store
from opconv.cpp.names import named
from opconv.cpp.overloads import Overloads
from opconv.cpp.places import dereferenced
from opconv.cpp.scopes import Code, Fixed, Local, NameScope, constant
from opconv.cpp.syntax import (
    NAMES,
    child,
    not_understood,
    number_literal,
    operator_of,
    source_of,
    string_literal,
)
from opconv.cpp.types import Type
from opconv.cpp.values import (
    I32,
    U64,
    Braces,
    Char,
    Enumerator,
    Instance,
    Native,
    Opaque,
    Pointer,
    Stream,
    Vector,
    pointer_to,
)

_ARRAY_LENGTH = re.compile(r"sizeof\s*\((\w+)\)\s*/\s*sizeof\s*\(\*?[\w:]+(?:\[0\])?\)")
_HAS_EFFECT = re.compile(r"[\w>]\s*\(|\+\+|--|[^=!<>]=[^=]")
_ONLY_NAMES = re.compile(r"\{\s*[A-Za-z][\w:,\s]*\}")
_SAME_TYPE = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge,
}  # fmt: skip
_LITERALS = {"true": True, "false": False, "null": None, "nullptr": None}


def value(node: Node, scope: NameScope) -> Code:
    kind = node.type
    if kind in NAMES:
        return named(source_of(node), scope)
    if kind in _LITERALS:
        return constant(_LITERALS[kind])
    if (make := _COMPILERS.get(kind)) is None:
        raise not_understood(node)
    return make(node, scope)


def _string(node: Node, scope: NameScope) -> Code:
    if node.type == "string_literal":
        return constant(string_literal(source_of(node)))
    # A name among the parts is a macro such as PRId64.
    texts = [
        string_literal(source_of(part)) if part.type != "identifier" else source_of(part)[3:4]
        for part in node.named_children
    ]
    return constant("".join(texts))


def _braces(node: Node, scope: NameScope) -> Code:
    if _ONLY_NAMES.fullmatch(
        text := source_of(node)
    ):  # tables of constants are long, with few distinct members
        texts = "".join(text[1:-1].split()).rstrip(",").split(",")
        meanings = {text: scope.meaning(text) for text in set(texts)}
        if all(type(meant) is Fixed for meant in meanings.values()):
            fixed = [meanings[text].value for text in texts]
            return lambda frame: Braces(fixed)
    parts = node.named_children
    if parts and parts[0].type == "initializer_pair":
        names = tuple(source_of(child(part, "designator")).lstrip(". ") for part in parts)
        codes = [value(child(part, "value"), scope) for part in parts]

        def designated(frame: Frame) -> Braces:
            made = Braces([code(frame) for code in codes])
            made.names = names
            return made

        return designated
    values = Arguments(node, scope).values
    return lambda frame: Braces(values(frame))


def _binary(node: Node, scope: NameScope) -> Code:
    symbol, first, second = operator_of(node), child(node, "left"), child(node, "right")
    bracketed = (
        symbol in "+-*&"
        and first.type == "parenthesized_expression"
        and first.named_children[0].type in NAMES
    )
    if bracketed and isinstance(meant := scope.meaning(source_of(first.named_children[0])), Type):  # `(T) -1`
        if symbol not in "+-" or second.type == "binary_expression":
            raise not_understood(node)
        operand = value(second, scope)
        return lambda frame: meant.convert(unary(symbol, operand(frame)))
    left = value(first, scope)
    if symbol in ("&&", "||"):
        return _logical(symbol == "||", left, second, scope)
    if symbol not in BINARY:
        raise not_understood(node)
    right, apply = value(second, scope), BINARY[symbol]
    counting = symbol == "/" and _ARRAY_LENGTH.fullmatch(source_of(node))
    if counting and not isinstance(scope.meaning(counting[1]), Type | None):
        return _array_length(named(counting[1], scope), left, right)
    if symbol in ("==", "!=") and second.type == "null":
        return _null_test(left, symbol == "==", apply)
    plain = _SAME_TYPE.get(symbol)

    def compare(frame: Frame) -> Any:
        one, other = left(frame), right(frame)
        kind = type(one)
        if kind is type(other) and kind in NUMBERS:
            return plain(one, other)  # type: ignore[misc]
        return overloaded(symbol, one, [other], scope) if kind is Instance else apply(one, other)

    def binary(frame: Frame) -> Any:
        one = left(frame)
        if type(one) is Instance:
            return overloaded(symbol, one, [right(frame)], scope)
        return apply(one, right(frame))

    def shift(frame: Frame) -> Any:
        one = left(frame)
        return apply(one, scope.machine.quietly(right, frame) if type(one) is Stream else right(frame))

    return shift if symbol == "<<" else compare if plain else binary


def _array_length(array: Code, whole: Code, each: Code) -> Code:
    """`sizeof(array) / sizeof(item)` needs no sizes, which are not known for an array of objects."""

    def length(frame: Frame) -> Any:
        items, size, item_size = array(frame), whole(frame), each(frame)
        is_of_objects = type(items) is Vector and items.family == "c_array" and type(size) is Opaque
        return (
            U64(len(items)) if is_of_objects and type(item_size) is Opaque else BINARY["/"](size, item_size)
        )

    return length


def _null_test(operand: Code, equal: bool, apply: Callable[[Any, Any], Any]) -> Code:
    def test(frame: Frame) -> Any:
        one = operand(frame)
        return apply(one, None) if type(one) is Opaque else (one is None) is equal

    return test


def _logical(decisive: bool, left: Code, second: Node, scope: NameScope) -> Code:
    right, machine = value(second, scope), scope.machine
    has_effect = _HAS_EFFECT.search(source_of(second)) is not None

    def logical(frame: Frame) -> Any:
        one = left(frame)
        if type(one) is not bool:
            one = truth(one)
            if type(one) is Opaque:
                if not has_effect:
                    return decisive if truth(machine.quietly(right, frame)) is decisive else one.untyped()
                one = machine.holds(one)
        if one is decisive:
            return one
        other = right(frame)
        return other if type(other) is bool else truth(other)

    return logical


def _conditional(node: Node, scope: NameScope) -> Code:
    arms = child(node, "consequence"), child(node, "alternative")
    test, machine = value(child(node, "condition"), scope), scope.machine
    first, second = (value(arm, scope) for arm in arms)
    pure = [_HAS_EFFECT.search(source_of(arm)) is None for arm in arms]

    def conditional(frame: Frame) -> Any:
        holds = truth(test(frame))
        if type(holds) is Opaque:
            if all(pure) and all(
                isinstance(machine.quietly(arm, frame), int | float | str | Opaque) for arm in (first, second)
            ):
                return holds.untyped()
            holds = machine.holds(holds)
        result = first(frame) if holds else second(frame)
        if type(result) in BITS and pure[holds]:  # the other arm has a say in the type
            other = machine.quietly(second if holds else first, frame)
            if type(other) in BITS and type(other) is not type(result):
                return as_number(COMMON[type(result)][type(other)], result)
        return result

    return conditional


def _unary(node: Node, scope: NameScope) -> Code:
    symbol, operand = operator_of(node), value(child(node, "argument"), scope)
    return lambda frame: unary(symbol, operand(frame))


def _pointer(node: Node, scope: NameScope) -> Code:
    argument = child(node, "argument")
    if operator_of(node) == "*":
        operand = value(argument, scope)
        return lambda frame: dereferenced(operand(frame))
    if argument.type in NAMES and isinstance(scope.meaning(source_of(argument)), Overloads):
        return value(argument, scope)
    return places.place(argument, scope)


def _assignment(node: Node, scope: NameScope) -> Code:
    symbol, left = operator_of(node)[:-1], child(node, "left")
    right, apply = value(child(node, "right"), scope), BINARY[symbol] if symbol else None
    meant = scope.meaning(source_of(left)) if left.type == "identifier" else None
    if isinstance(meant, Local) and not meant.reference and apply is None:
        slot = meant.slot
        return lambda frame: store(frame, slot, right(frame))
    where = places.place(left, scope, writing=True)

    def assign(frame: Frame) -> Any:
        new, place = right(frame), where(frame)
        old = place.get()
        if type(old) is Instance and (apply or old.cls.method("operator=", 1)):
            return overloaded(f"{symbol}=", old, [new], scope)
        return store(place.holder, place.key, apply(old, new) if apply else new)

    return assign


def _update(node: Node, scope: NameScope) -> Code:
    argument = child(node, "argument")
    where, apply = places.place(argument, scope, writing=True), BINARY[operator_of(node)[0]]
    prefix, one = argument.start_byte > node.start_byte, I32(1)

    def update(frame: Frame) -> Any:
        place = where(frame)
        old = place.get()
        new = store(place.holder, place.key, apply(old, one))
        return new if prefix else old

    return update


def _cast(node: Node, scope: NameScope) -> Code:
    text, operand = source_of(child(node, "type")), child(node, "value")
    meant = scope.meaning(text)
    if meant is not None and not isinstance(meant, Type):
        if operand.type != "parenthesized_expression":
            raise not_understood(node)
        return call_of_value(named(text, scope), text, Arguments(operand, scope))
    if (
        meant is None
        and operand.type in ("unary_expression", "pointer_expression", "number_literal")
        and source_of(operand)[0] in "+-*&"
        and "*" not in text
    ):
        return constant(Opaque(f"it is not known whether {text[:60]} is a type"))
    return calls.cast(scope.type(text), value(operand, scope))


def _size_of(node: Node, scope: NameScope) -> Code:
    operand = node.child_by_field_name("type") or child(node, "value")
    while operand.type == "parenthesized_expression":
        operand = operand.named_children[0]
    unknown, text = Opaque(f"{source_of(node)[:60]} is not known"), source_of(operand)
    if "..." in source_of(node):
        pack = named(text, scope)
        return lambda frame: U64(len(pack(frame)))
    is_name = operand.type in NAMES or operand.type == "type_descriptor"
    if is_name and isinstance(scope.meaning(text), Type | None):
        size = scope.type(text).size()
        return constant(U64(size) if size else unknown)
    if operand.type == "type_descriptor" and "[" in text:
        raise not_understood(node)
    code = named(text, scope) if is_name else value(operand, scope)

    def measure(found: Any) -> int | None:
        if type(found) is Vector and found.family.endswith("array") and found:
            each = measure(found[0])
            return each and each * len(found)
        if type(found) is Enumerator:
            return 4
        if (
            found is None
            or type(found) in (str, Pointer)
            or (isinstance(found, Native) and found.copy() is found)
        ):
            return (
                None if type(found) is str and operand.type == "identifier" else 8
            )  # a name may be an array of letters
        return BITS.get(found.kind if type(found) is Opaque else type(found), 0) // 8  # type: ignore[arg-type]

    def size_of(frame: Frame) -> Any:
        size = measure(scope.machine.quietly(code, frame))
        return U64(size) if size else unknown

    return size_of


def _new(node: Node, scope: NameScope) -> Code:
    meant, listed = scope.type(source_of(child(node, "type"))), node.child_by_field_name("arguments")
    if node.child_by_field_name("declarator"):
        return constant(Opaque("an array from new is not followed"))
    if listed is None:
        return lambda frame: pointer_to(meant.default(False))
    make = (
        construction(meant, listed, scope)
        if listed.type == "argument_list"
        else calls.cast(meant, value(listed, scope))
    )
    return lambda frame: pointer_to(make(frame))


def _compound_literal(node: Node, scope: NameScope) -> Code:
    return calls.cast(scope.type(source_of(child(node, "type"))), value(child(node, "value"), scope))


def _comma(node: Node, scope: NameScope) -> Code:
    left, right = value(child(node, "left"), scope), value(child(node, "right"), scope)
    return lambda frame: (left(frame), right(frame))[1]


_COMPILERS: dict[str, Callable[[Node, NameScope], Code]] = {
    "number_literal": lambda node, scope: constant(
        number_literal(source_of(node), scope.program.library.rounds_floats)
    ),
    "char_literal": lambda node, scope: constant(Char(ord(string_literal(source_of(node))[0]))),
    "string_literal": _string,
    "concatenated_string": _string,
    "this": lambda node, scope: lambda frame: Pointer([frame["this"]], 0),
    "parenthesized_expression": lambda node, scope: value(node.named_children[0], scope),
    "initializer_list": _braces,
    "binary_expression": _binary,
    "conditional_expression": _conditional,
    "unary_expression": _unary,
    "pointer_expression": _pointer,
    "assignment_expression": _assignment,
    "update_expression": _update,
    "cast_expression": _cast,
    "sizeof_expression": _size_of,
    "new_expression": _new,
    "delete_expression": lambda node, scope: constant(None),
    "compound_literal_expression": _compound_literal,
    "comma_expression": _comma,
    "field_expression": places.field_value,
    "subscript_expression": places.element_value,
    "call_expression": calls.call,
    "lambda_expression": lambda_expression,
}
