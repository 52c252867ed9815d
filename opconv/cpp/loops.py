"""Loops and `switch`."""

import re
from typing import Any

from tree_sitter import Node

from opconv.cpp.arithmetic import BINARY
from opconv.cpp.machine import BYTES_PER_STEP, Frame
from opconv.cpp.operands import condition_in
from opconv.cpp.scopes import Code, NameScope, constant
from opconv.cpp.statements import (
    BREAK,
    CONTINUE,
    RETURN,
    condition_of,
    declaration,
    nested,
    nothing,
    structured_binding,
)
from opconv.cpp.syntax import child, not_understood, source_of
from opconv.cpp.values import (
    Native,
    Opaque,
    OverBudget,
    Pointer,
    SortedTable,
    pointer_to,
)
from opconv.cpp.variables import declared_in


def _turn_cost(node: Node) -> int:
    return 1 + (node.end_byte - node.start_byte) // BYTES_PER_STEP


def loop(node: Node, scope: NameScope) -> Code:
    clause, body_first = node.child_by_field_name("condition"), node.type == "do_statement"
    if body_first and source_of(clause).strip("() ") in ("0", "false"):
        once = nested(child(node, "body"), scope)
        if not re.search(b"break|continue", node.text or b""):
            return once
        return lambda frame: RETURN if once(frame) is RETURN else None
    scope, machine, cost = scope.inner(), scope.machine, _turn_cost(node)
    first, step = node.child_by_field_name("initializer"), node.child_by_field_name("update")
    start = (
        nothing
        if first is None
        else declaration(first, scope)
        if first.type == "declaration"
        else scope.value(first)
    )
    test = condition_of(clause, scope) if clause else constant(True)
    update = scope.value(step) if step else nothing
    body = nested(child(node, "body"), scope)

    def run(frame: Frame) -> Any:
        start(frame)
        holds = body_first or test(frame)
        while holds is True or (holds is not False and machine.holds(holds)):
            machine.steps -= cost
            if machine.steps < 0:
                raise OverBudget("it takes too many steps")
            if (signal := body(frame)) and signal is not CONTINUE:
                return signal if signal is RETURN else None
            update(frame)
            holds = test(frame)
        return None

    return run


def range_loop(node: Node, scope: NameScope) -> Code:
    over, machine, cost = scope.value(child(node, "right")), scope.machine, _turn_cost(node)
    scope = scope.inner()
    variable = declared_in(node)[0]
    shape, meant = variable.shape, scope.type(variable.type_text, variable.shape.pointers)
    shared, convert = (
        shape.reference and not variable.constant,
        meant.bind if shape.reference else meant.convert,
    )
    bind = structured_binding(shape.names, scope) if shape.names else None
    slot = scope.declare(shape.name, shared, variable.constant)
    body = nested(child(node, "body"), scope)

    def run(frame: Frame) -> Any:
        items = over(frame)
        items = (
            items.items
            if isinstance(items, SortedTable)
            else items.elements()
            if isinstance(items, Native)
            else items
        )
        position = 0
        while machine.holds(items) if type(items) is Opaque else position < len(items):
            machine.spend(cost)
            place = pointer_to(items) if type(items) is Opaque else Pointer(items, position)
            if bind:
                bind(frame, convert(place.get()))
            else:
                frame[slot] = place if shared else convert(place.get())
            if (signal := body(frame)) and signal is not CONTINUE:
                return signal if signal is RETURN else None
            position += 1
        return None

    return run


def switch(node: Node, scope: NameScope) -> Code:
    scope, machine = scope.inner(), scope.machine
    clause = child(node, "condition")
    subject, cases = condition_of(clause, scope), child(node, "body").named_children
    if any(case.type != "case_statement" for case in cases):
        raise not_understood(node)
    nodes = [case.child_by_field_name("value") for case in cases]
    labels = [label and scope.value(label) for label in nodes]
    bodies = [
        scope.block(case.named_children[label is not None :])
        for case, label in zip(cases, nodes, strict=True)
    ]
    default, equal, operands = (
        labels.index(None) if None in labels else len(cases),
        BINARY["=="],
        condition_in(clause, scope),
    )

    def run(frame: Frame) -> Any:
        guesses = machine.guesses
        value = subject(frame)
        hits = (
            number
            for number, label in enumerate(labels)
            if label and machine.holds(equal(value, label(frame)))
        )
        first = next(hits, default)
        machine.check, machine.guessed = (operands, frame), machine.guesses != guesses
        for body in bodies[first:]:
            if signal := body(frame):
                return None if signal is BREAK else signal
        return None

    return run
