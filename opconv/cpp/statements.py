"""Statements become closures that take a frame, and give a signal if they end early."""

import re
from collections.abc import Callable
from typing import Any

from tree_sitter import Node

from opconv.cpp import places, variables
from opconv.cpp.machine import Frame, Waived
from opconv.cpp.memory import tuple_part
from opconv.cpp.names import named
from opconv.cpp.operands import condition_in
from opconv.cpp.outline import outline
from opconv.cpp.scopes import Code, Fixed, Local, NameScope, constant
from opconv.cpp.syntax import BUILD_SETTING, child, not_understood, source_of
from opconv.cpp.values import (
    Instance,
    Opaque,
    Pointer,
    pointer_to,
)
from opconv.cpp.variables import DeclaredVariable, declared_in, static_cell

RETURN, BREAK, CONTINUE = "return", "break", "continue"
# Such an arm is tried first, as it leads to the end soonest.
_ENDS_WELL = re.compile(rb"(?:break|return\s+(?:true|[\w:]*SUCCESS));[\s}]*$")


def nested(node: Node, scope: NameScope) -> Code:
    return scope.block(node.named_children if node.type == "compound_statement" else [node])


def nothing(frame: Frame) -> None:
    return None


def expression_statement(node: Node, scope: NameScope) -> Code:
    if not node.named_child_count:
        return nothing
    inner = node.named_children[0]
    if inner.type == "identifier" and scope.meaning(source_of(inner)) is None:
        raise not_understood(node)  # a macro from a missing header
    code = scope.value(inner)

    def run(frame: Frame) -> None:
        code(frame)

    return run


def local_type(node: Node, scope: NameScope) -> Code:
    for entry in outline(
        scope.file, source_of(node) + ";", scope.site(node)[1], scope.namespace, expanded=True
    ):
        if meant := scope.program.linker.declared(entry, scope.inner()):
            scope.add(entry.name, meant)
    return nothing


def structured_binding(names: tuple[str, ...], scope: NameScope) -> Callable[[Frame, Any], None]:
    slots = [scope.declare(name, reference=True) for name in names]

    def bind(frame: Frame, whole: Any) -> None:
        for position, slot in enumerate(slots):
            if isinstance(whole, Instance):
                frame[slot] = Pointer(whole.fields, whole.cls.fields[position].key)
            else:
                frame[slot] = pointer_to(whole) if type(whole) is Opaque else tuple_part(whole, position)

    return bind


def _variable(variable: DeclaredVariable, scope: NameScope) -> Code:
    shape = variable.shape
    shared = shape.reference and not variable.constant and shape.value is not None and not shape.names
    make: Code
    if shared:
        assert shape.value is not None
        given = (
            shape.value.named_children[0]
            if shape.value.type in ("argument_list", "initializer_list")
            else shape.value
        )
        make = places.place(given, scope, writing=given.type == "call_expression")
    else:
        make = variables.initializer(variable, scope, zero=variable.static)
    if shape.names:
        bind = structured_binding(shape.names, scope)
        return lambda frame: bind(frame, make(frame))
    words = (
        set(re.findall(r"\w+", source_of(shape.value or shape.parameters))) if variable.constant else set()
    )
    independent = (
        variable.constant
        and "this" not in words
        and not any(
            isinstance(scope.names.get(word), Local) or (scope.cls and scope.cls.member(word))
            for word in words
        )
    )
    if (
        independent
        and not shape.reference
        and shape.value is not None
        and shape.value.type == "number_literal"
    ):
        scope.add(shape.name, Fixed(make({})))  # a lambda may use it without capturing it
        return nothing
    if not shared and (
        variable.static
        or (
            independent
            and shape.value is not None
            and shape.value.type == "initializer_list"
            and not any(size is not None for size in shape.sizes)
        )
    ):
        slot = scope.declare(shape.name, True, variable.constant)

        def static(frame: Frame) -> None:
            frame[slot] = Pointer(
                static_cell(slot, scope, make, frame, independent and "(" not in source_of(shape.value)),
                "value",
            )

        return static
    slot = scope.declare(shape.name, shared, variable.constant)

    def declare(frame: Frame) -> None:
        frame[slot] = make(frame)

    return declare


def declaration(node: Node, scope: NameScope) -> Code:
    if child(node, "type").child_by_field_name("body"):
        raise not_understood(node)
    codes = [_variable(variable, scope) for variable in declared_in(node)]

    def declare(frame: Frame) -> None:
        for code in codes:
            code(frame)

    return codes[0] if len(codes) == 1 else declare


def return_statement(node: Node, scope: NameScope) -> Code:
    result = scope.value(node.named_children[0]) if node.named_child_count else nothing
    convert, machine, site = scope.result, scope.machine, scope.site(node)
    fails = node.named_child_count and scope.program.library.failure.fullmatch(
        source_of(node.named_children[0]).strip()
    )

    def run(frame: Frame) -> str:
        frame["return"] = convert(result(frame))
        if fails:
            machine.report("return", [], site)
        return RETURN

    return run


def condition_of(clause: Node, scope: NameScope) -> Code:
    """The condition of an `if`, `while` or `switch`, which may declare variables in the scope."""
    if clause.type != "condition_clause":
        return scope.value(clause)
    start, test = clause.child_by_field_name("initializer"), child(clause, "value")
    first = start and start.named_children[0]
    before = (
        [(declaration if first.type == "declaration" else expression_statement)(first, scope)]
        if first
        else []
    )
    if test.type == "declaration":
        before.append(declaration(test, scope))
        code = named(declared_in(test)[0].shape.name, scope)
    else:
        code = scope.value(test)
    return (lambda frame: [*(step(frame) for step in before), code(frame)][-1]) if before else code


def if_statement(node: Node, scope: NameScope) -> Code:
    clause, machine = child(node, "condition"), scope.machine
    alternative = node.child_by_field_name("alternative")
    if clause.named_child_count > 1 or child(clause, "value").type == "declaration":
        scope = scope.inner()
    test, frozen = condition_of(clause, scope), scope.inner()
    if source_of(clause) == f"({BUILD_SETTING})":
        test = constant(Opaque("it depends on a preprocessor condition"))
    first = nested(child(node, "consequence"), frozen)
    second = nested(alternative.named_children[0], frozen) if alternative else None
    operands = condition_in(clause, frozen)
    ends_well = _ENDS_WELL.search(child(node, "consequence").text or b"") is not None

    def run(frame: Frame) -> Any:
        guesses = machine.guesses
        holds = test(frame)
        if type(holds) is not bool:
            holds = machine.holds(holds, ends_well)
        machine.check, machine.guessed = (operands, frame), machine.guesses != guesses
        try:
            if holds:
                return first(frame)
            return second(frame) if second else None
        except Waived:
            return None

    return run
