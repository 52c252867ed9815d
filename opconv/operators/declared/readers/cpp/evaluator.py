"""Function calls and statements."""

import re
from typing import Any

from tree_sitter import Node

from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.cpp.expressions import MISUSE, Expressions, Scopes
from opconv.operators.declared.readers.cpp.values import (
    Fields,
    Function,
    Location,
    binary,
    child,
    declared_name,
    line_of,
    not_understood,
    text_of,
)

Jump = tuple[str, Any] | None  # how a statement ended early: return, break or continue


class Evaluator(Expressions):
    def invoke(self, callee: Function, arguments: list[Location]) -> Any:
        scopes = [*callee.scopes, {}]
        if len(arguments) > len(callee.parameters):
            raise not_understood(callee.body)
        for position, parameter in enumerate(callee.parameters):
            name, reference = declared_name(parameter.child_by_field_name("declarator"))
            given = position < len(arguments)
            place = arguments[position] if given else self._place(child(parameter, "default_value"), scopes)
            value = self._converted(child(parameter, "type"), place.get(), scopes)
            shared = reference and (value is place.get() or not text_of(parameter).startswith("const"))
            scopes[-1][name] = place if shared else Location([self._copy(value)], 0)
        result = (self._run(callee.body, scopes) or (None, None))[1]
        return result if callee.by_reference else self._copy(result)

    def _run(self, node: Node, scopes: Scopes) -> Jump:
        self._spend()
        try:
            return self._statement(node, scopes)
        except MISUSE as error:
            raise not_understood(node) from error
        except CannotRead as error:
            error.line = error.line or line_of(node)
            raise

    def _statement(self, node: Node, scopes: Scopes) -> Jump:
        match node.type:
            case "expression_statement":
                for expression in node.named_children:
                    self._value(expression, scopes)
            case "compound_statement" | "else_clause":
                return self._block(node.named_children, [*scopes, {}])
            case "declaration":
                for declarator in node.children_by_field_name("declarator"):
                    scopes[-1][declared_name(declarator)[0]] = self._declare(node, declarator, scopes)
            case "return_statement":
                return "return", self._value(node.named_children[0], scopes) if node.named_children else None
            case "break_statement" | "continue_statement":
                return node.type, None
            case "if_statement":
                taken = self._holds(child(node, "condition"), scopes)
                branch = node.child_by_field_name("consequence" if taken else "alternative")
                return self._run(branch, scopes) if branch else None
            case "for_statement" | "while_statement" | "for_range_loop":
                return self._loop(node, [*scopes, {}])
            case "switch_statement":
                return self._switch(node, [*scopes, {}])
            case "alias_declaration" | "type_definition":
                self._program.add_alias(node)
            case "using_declaration" | "static_assert_declaration":
                pass
            case "preproc_if" | "preproc_ifdef":
                raise CannotRead("what it declares depends on a preprocessor condition", line_of(node))
            case _:
                self._value(node, scopes)
        return None

    def _block(self, statements: list[Node], scopes: Scopes) -> Jump:
        for statement in statements:
            if jump := self._run(statement, scopes):
                return jump
        return None

    def _loop(self, node: Node, scopes: Scopes) -> Jump:
        if start := node.child_by_field_name("initializer"):
            self._run(start, scopes)
        over = node.child_by_field_name("right")
        items: Any = over and self._value(over, scopes)
        if isinstance(items, dict):
            self._spend(len(items))
            items = [Fields(first=key, second=items[key]) for key in sorted(items)]
        turn = 0
        while turn < len(items) if over else self._holds(child(node, "condition"), scopes):
            if over:
                name, reference = declared_name(child(node, "declarator"))
                scopes[-1][name] = (
                    Location(items, turn) if reference else Location([self._copy(items[turn])], 0)
                )
                if name.startswith("["):
                    parts = scopes[-1][name].get()
                    keys = list(parts) if isinstance(parts, Fields) else range(len(parts))
                    for part, key in zip(re.findall(r"\w+", name), keys, strict=True):
                        scopes[-1][part] = Location(parts, key)
            jump = self._run(child(node, "body"), scopes)
            if jump and jump[0] != "continue_statement":
                return jump if jump[0] == "return" else None
            if update := node.child_by_field_name("update"):
                self._value(update, scopes)
            turn += 1
        return None

    def _switch(self, node: Node, scopes: Scopes) -> Jump:
        subject = self._value(child(node, "condition"), scopes)
        cases = child(node, "body").named_children
        self._spend(len(cases))
        if any(case.type != "case_statement" for case in cases):
            raise not_understood(node)
        labels = [case.child_by_field_name("value") for case in cases]
        hits = (
            n for n, label in enumerate(labels) if label and binary("==", subject, self._value(label, scopes))
        )
        first = next(hits, labels.index(None) if None in labels else len(cases))
        for case, label in zip(cases[first:], labels[first:], strict=True):
            if jump := self._block(case.named_children[label is not None :], scopes):
                return None if jump[0] == "break_statement" else jump
        return None
