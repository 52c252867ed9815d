"""Functions and lambdas: passing arguments and running the body."""

import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

from tree_sitter import Node

from opconv.cpp.callsites import Arguments, CallSite
from opconv.cpp.machine import BYTES_PER_STEP, MAX_DEPTH, Frame
from opconv.cpp.macros import arguments_at
from opconv.cpp.outline import SourceEntry
from opconv.cpp.scopes import Code, Field, Local, NameScope
from opconv.cpp.standard_types import type_of
from opconv.cpp.syntax import child, parse, parse_name, source_of
from opconv.cpp.templates import bind_template, template_key, template_parameters
from opconv.cpp.types import AUTO, PERHAPS, Type
from opconv.cpp.values import (
    WORK,
    BadSyntax,
    Braces,
    Callee,
    GiveUp,
    Instance,
    Native,
    Opaque,
    OverBudget,
    Pointer,
    Vector,
    pointer_to,
)
from opconv.cpp.variables import DeclaredVariable, declared_in

_CALLED = re.compile(
    r"(?<![\w~])(?:\w+\s*(?:<[^()]{0,200}?>)?\s*::\s*)*(operator\b\s*(?:\(\s*\)|[^(]+?)|~?\w+)\s*(?:<[^()]{0,200}>\s*)?\("
)
_SPECIFIER = re.compile(
    r"^\s*(?:(?:static|inline|constexpr|virtual|explicit|extern|__\w+)\s+)*[A-Z][A-Z0-9]*_[A-Z0-9_]+\s+(?=[\w:])"
)


class Formal(NamedTuple):
    """A parameter as it is written."""

    variable: DeclaredVariable
    default: Node | None


class ParsedFunction(NamedTuple):
    formals: list[Formal]
    returns: str
    body: Node | None
    initializers: list[Node]
    line: int
    open_ended: bool  # it takes any number of further arguments


def _formals(listed: Node | None) -> tuple[list[Formal], bool]:
    nodes = [node for node in listed.named_children if source_of(node) != "void"] if listed else []
    found = [Formal(declared_in(node)[0], node.child_by_field_name("default_value")) for node in nodes]
    dots = listed is not None and any(node.type == "..." for node in listed.children)
    return found, dots or any(formal.variable.shape.variadic for formal in found)


def parsed_function(entry: SourceEntry) -> ParsedFunction:
    if entry.cache is None:
        text = entry.source()
        found = next((one for one in _CALLED.finditer(text) if "".join(one[1].split()) == entry.name), None)
        if not found or not (listed := arguments_at(text, found.end())):
            raise GiveUp(f"the declaration of {entry.name} is not understood")
        after = text[listed[1] :]
        tail = re.match(r"(?:[^:{;]|::)*", after)[0]  # type: ignore[index]
        rest = after[len(tail) :] if entry.kind == "function" else "{}"
        # tree-sitter has no default argument in braces.
        parameters = re.sub(r"=\s*\{([^{}]*)\}", r"= __braces(\1)", text[found.end() : listed[1]])
        root = parse(("S(" if rest[:1] == ":" else "void f(") + parameters + "\n" * tail.count("\n") + rest)
        node = root.children[0]
        if node.type != "function_definition" or (root.has_error and not _errors_are_contained(root)):
            raise BadSyntax(entry.name)
        formals, open_ended = _formals(child(child(node, "declarator"), "parameters"))
        lists = [part for part in node.named_children if part.type == "field_initializer_list"]
        returns = tail.partition("->")[2].replace("override", "") or _SPECIFIER.sub("", text[: found.start()])
        line = entry.line + text.count("\n", 0, found.end())
        entry.cache = ParsedFunction(
            formals, returns, child(node, "body"), lists[0].named_children if lists else [], line, open_ended
        )
    return entry.cache  # type: ignore[no-any-return]


def _errors_are_contained(root: Node) -> bool:
    """Whether each error lies in the body and leaves its braces alone, so that the rest can be run."""
    function = root.children[0]
    if root.child_count > 1 or any(part.has_error for part in function.children[:-1]):
        return False
    waiting = [function]
    while waiting:
        node = waiting.pop()
        if node.is_error and source_of(node).count("{") != source_of(node).count("}"):
            return False
        if node.is_missing and node.type in "{}":
            return False
        waiting += [part for part in node.children if part.has_error or part.is_missing]
    return True


class Body:
    """A function's code for one choice of template arguments."""

    def __init__(self, parsed: ParsedFunction, scope: NameScope, defaults: list[Code | None]) -> None:
        self._machine, self._defaults = scope.machine, defaults
        self.scope = scope = scope.inner()
        scope.line = parsed.line
        self._parameters: list[tuple[str, Callable[[Any], Any] | None, bool]] = []
        for (variable, _), meant in zip(parsed.formals, formal_types(parsed, scope), strict=True):
            shape = variable.shape
            shared = shape.reference and not variable.constant and not shape.variadic
            convert = None if shared else meant.bind if shape.reference else meant.convert
            self._parameters.append(
                (scope.declare(shape.name, shared, variable.constant), convert, shape.variadic)
            )
        returned = scope.type(parsed.returns) if parsed.returns.strip() else AUTO
        scope.result = returned.bind if parsed.returns.rstrip().endswith("&") else returned.convert
        self._nothing = (
            None
            if re.search(r"\bvoid\s*$|^\s*$", parsed.returns)
            else Opaque("a function ends without a result")
        )
        assert parsed.body is not None
        self._run = scope.block(parsed.body.named_children)
        self._cost = 3 + (parsed.body.end_byte - parsed.body.start_byte) // BYTES_PER_STEP
        self.before: Callable[[Frame], None] | None = None

    def run(self, frame: Frame, arguments: list[Any], site: CallSite | None) -> Any:
        machine, count = self._machine, len(arguments)
        machine.steps -= self._cost
        machine.depth += 1
        if machine.steps < 0 or machine.depth > MAX_DEPTH:
            raise OverBudget(
                "it takes too many steps" if machine.steps < 0 else "its calls are nested too deeply"
            )
        for position, (slot, convert, variadic) in enumerate(self._parameters):
            if variadic:
                frame[slot] = Braces(arguments[position:])
            elif position >= count:
                if (default := self._defaults[position]) is None:
                    raise GiveUp("a function is given too few arguments")
                frame[slot] = convert(default({})) if convert else pointer_to(default({}))
            elif convert:
                frame[slot] = convert(arguments[position])
            else:
                frame[slot] = (
                    site.place(position, arguments[position]) if site else pointer_to(arguments[position])
                )
        if self.before:
            self.before(frame)
        returned = self._run(frame)
        machine.depth -= 1
        return frame["return"] if returned else self._nothing


def formal_types(parsed: ParsedFunction, scope: NameScope) -> list[Type]:
    return [
        scope.type(
            variable.type_text,
            variable.shape.pointers + bool(variable.shape.sizes and not variable.shape.reference),
        )
        if not (variable.shape.sizes and variable.shape.reference)
        else _ARRAY
        for variable, _ in parsed.formals
    ]


class _ArrayReference(Type):
    def fit(self, value: Any) -> int:
        return 4 * (type(value) is Vector and value.family == "c_array") or PERHAPS * (type(value) is Braces)


_ARRAY = _ArrayReference()


class Function:
    def __init__(self, entry: SourceEntry, scope: NameScope) -> None:
        self.entry, self.scope = entry, scope
        self.prototypes: list[SourceEntry] = []
        self._bodies: dict[tuple[Any, ...], Body] = {}

    @cached_property
    def parsed(self) -> ParsedFunction:
        return parsed_function(self.entry)

    @cached_property
    def _template(self) -> list[str]:
        """The names of its own template parameters, without those of its class."""
        names = [parameter.name for parameter in template_parameters(self.entry)]
        return [] if self.scope.cls and names and all(name in self.scope.names for name in names) else names

    @cached_property
    def _defaults(self) -> list[tuple[Node | None, SourceEntry]]:
        own = self.parsed.formals
        sources = [self.entry]
        for prototype in self.prototypes if not any(formal.default for formal in own) else ():
            if "=" in prototype.head and len(parsed_function(prototype).formals) == len(own):
                sources.insert(0, prototype)
        return [(formal.default, sources[0]) for formal in parsed_function(sources[0]).formals]

    def takes(self, count: int) -> bool:
        most = len(self.parsed.formals)
        if count >= most:
            return count == most or self.parsed.open_ended
        return self._defaults[count][0] is not None or self.parsed.formals[count].variable.shape.variadic

    @cached_property
    def types(self) -> list[Type]:
        return formal_types(
            self.parsed,
            bind_template(self.entry, self.scope, [AUTO] * len(self._template))
            if self._template
            else self.scope,
        )

    def _deduced(self, arguments: list[Any], explicit: list[Any]) -> list[Any]:
        found = explicit + [None] * (len(self._template) - len(explicit))
        for (variable, _), value in zip(self.parsed.formals, arguments, strict=False):
            last = parse_name(variable.type_text)[0][-1]
            name, meant = last.name, None
            if last.arguments and type(value) is Vector:
                name, meant = last.arguments[0], value.element
            elif variable.shape.sizes and isinstance(value, list):
                meant = type_of(value[0]) if value else None
                if (size := source_of(variable.shape.sizes[0])) in self._template:
                    found[self._template.index(size)] = len(value)
            elif variable.shape.pointers:
                meant = type_of(value.get()) if type(value) is Pointer and len(value.holder) else None
            elif not variable.shape.variadic:
                by_value = isinstance(value, Native) and value.type_names and value.copy() is not value
                meant = self.scope.type(value.type_names[0]) if by_value else type_of(value)
            if name in self._template and found[place := self._template.index(name)] is None:
                found[place] = meant
            elif name in self._template and place >= len(explicit) and found[place] != meant:
                found[place] = AUTO  # the values do not tell their types exactly, so each keeps its own
        return found

    def _body(self, given: list[Any]) -> Body:
        WORK.add(200)
        scope = bind_template(self.entry, self.scope, given) if self._template else self.scope
        defaults = [
            node
            and (scope if entry is self.entry else NameScope(scope.program, entry, scope.cls)).value(node)
            for node, entry in self._defaults
        ]
        body = Body(self.parsed, scope, defaults)
        if scope.cls and self.entry.name == scope.cls.name:
            body.before = _initializer_list(scope.cls, self.parsed.initializers, body.scope)
        return body

    def invoke(
        self,
        this: Instance | None,
        arguments: list[Any],
        site: CallSite | None,
        types: list[Any] | None = None,
    ) -> Any:
        given = self._deduced(arguments, types or (site.types if site else [])) if self._template else []
        key = template_key(given) if given else ()
        if (body := self._bodies.get(key)) is None:
            body = self._bodies[key] = self._body(given)
        return body.run({"this": this}, arguments, site)


def _initializer_list(cls: Any, nodes: list[Node], scope: NameScope) -> Callable[[Frame], None]:
    def member(field: Field, listed: Arguments, braces: bool) -> Code:
        return lambda frame: cls.field_value(field, listed.values(frame), CallSite(listed, frame), braces)

    def base(listed: Arguments) -> Code:
        return lambda frame: (listed.values(frame), CallSite(listed, frame))

    given: dict[Any, Code] = {}
    for node in nodes:
        text, listed = source_of(node), node.named_children[-1]
        name, arguments = (
            text[: len(text) - len(source_of(listed))].strip(),
            Arguments(listed, scope),
        )
        if isinstance(field := cls.own_member(name), Field):
            given[field.key] = member(field, arguments, listed.type == "initializer_list")
        elif (meant := scope.type(name)) == cls:  # it delegates to another constructor
            delegate = base(arguments)
            return lambda frame: cls.initialize(frame["this"], *delegate(frame), False)
        else:
            given[next((one for one in cls.bases if one == meant), meant)] = base(arguments)
    return lambda frame: cls.prepare(frame["this"], given, frame, False)


class Lambda(Callee):
    """Its locals live in the frame that it captured."""

    def __init__(self, body: Callable[[], Body], frame: Frame) -> None:
        self._body, self._frame, self._running = body, frame, False

    def call(self, arguments: list[Any], site: Any = None) -> Any:
        if self._running:
            raise GiveUp("a lambda calls itself")
        self._running = True
        try:
            return self._body().run(self._frame, arguments, site)
        finally:
            self._running = False


def lambda_expression(node: Node, scope: NameScope) -> Code:
    head, captures = node.child_by_field_name("declarator"), child(node, "captures")
    inner = scope.inner()
    own = []  # the slots that it has copies of, with code for each
    listed = [part.strip() for part in source_of(captures)[1:-1].split(",")]
    words = set(re.findall(r"\w+", source_of(child(node, "body"))))
    for name, local in scope.names.items():
        if (
            isinstance(local, Local)
            and name in words
            and (name in listed or ("=" in listed and f"&{name}" not in listed))
        ):
            own.append((inner.declare(name), local.reader(), AUTO.convert))
    for part in captures.named_children:
        if part.type == "lambda_capture_initializer":
            keep = AUTO.bind if source_of(part).startswith("&") else AUTO.convert
            own.append(
                (
                    inner.declare(source_of(child(part, "left"))),
                    scope.value(child(part, "right")),
                    keep,
                )
            )
    made: list[Body] = []

    def body() -> Body:
        if not made:
            formals, open_ended = _formals(head and head.child_by_field_name("parameters"))
            returns = source_of(head).rpartition(")")[2].partition("->")[2]
            parsed = ParsedFunction(formals, returns, child(node, "body"), [], scope.line, open_ended)
            made.append(Body(parsed, inner, [default and scope.value(default) for _, default in formals]))
        return made[0]

    by_reference = "&" in source_of(captures)

    def make(frame: Frame) -> Lambda:
        captured = frame if by_reference else dict(frame)
        for slot, code, keep in own:
            captured[slot] = keep(code(frame))
        return Lambda(body, captured)

    return make
