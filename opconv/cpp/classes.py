"""Classes in the source: their members, and making their objects."""

import re
from functools import cached_property
from typing import Any

from opconv.cpp import variables
from opconv.cpp.functions import Function
from opconv.cpp.machine import MAX_DEPTH
from opconv.cpp.memory import OBJECTS, copy
from opconv.cpp.outline import SourceEntry, outline
from opconv.cpp.overloads import Overloads
from opconv.cpp.scopes import Field, Fixed, NameScope
from opconv.cpp.syntax import source_of, split_list
from opconv.cpp.templates import bind_template, template_key
from opconv.cpp.types import EXACT, NO, PERHAPS, PROMOTED, NativeType, Type
from opconv.cpp.values import WORK, Braces, GiveUp, Instance, Native, Opaque, OverBudget
from opconv.cpp.variables import Global, entry_variable, variable_type

_MAX_ANCESTORS = 32
_PLAIN_NUMBER = re.compile(r"[{\s]*(?:[-\d][\w.]*|true|false|nullptr)?[}\s]*")


class Template:
    """A template of a class or alias."""

    def __init__(self, entry: SourceEntry, scope: NameScope) -> None:
        self._entry, self._scope = entry, scope
        self._made: dict[tuple[Any, ...], Any] = {}

    def given(self, arguments: list[Any]) -> Any:
        key = template_key(arguments)
        if key not in self._made:
            WORK.add(1000)
            scope = bind_template(self._entry, self._scope, arguments)
            self._made[key] = (
                Class(self._entry, scope) if self._entry.kind == "class" else scope.type(self._entry.detail)
            )
        return self._made[key]


class Class(Type):
    def __init__(self, entry: SourceEntry, scope: NameScope) -> None:
        self.name, self.entry = entry.name, entry
        self._outer = scope.cls
        self.scope = scope.inner()
        self.scope.cls = self
        self._own: dict[str, Any] = {}
        self._members: dict[str, Any] = {}
        self._methods: dict[tuple[str, int], Overloads | None] = {}

    @cached_property
    def entries(self) -> dict[str, list[SourceEntry]]:
        entry = self.entry
        if entry.cache is None:
            start, found = entry.text.find("{") + 1, {}  # type: ignore[var-annotated]
            body, line = (
                entry.text[start : entry.text.rfind("}")],
                entry.line + entry.text.count("\n", 0, start),
            )
            for member in outline(entry.file, body, line, entry.namespace, entry.expanded):
                found.setdefault(member.name, []).append(member)
            entry.cache = found
        return entry.cache  # type: ignore[no-any-return]

    @cached_property
    def bases(self) -> list[Type]:
        outside = self.scope.inner()
        outside.cls = self._outer
        listed = split_list(re.sub(r"\b(?:public|private|protected|virtual)\b", "", self.entry.detail))
        return [base for text in listed if (base := outside.type(text)) is not self]

    @cached_property
    def lineage(self) -> list["Class"]:
        """The class and its ancestors, each before its own bases."""
        found = [self, *(one for base in self.bases if isinstance(base, Class) for one in base.lineage)]
        if len(found) > _MAX_ANCESTORS:
            raise OverBudget("a class has too many ancestors")
        return list(dict.fromkeys(reversed(found)))[::-1]

    @cached_property
    def foreign_bases(self) -> list[Type]:
        return [base for one in self.lineage for base in one.bases if not isinstance(base, Class)]

    def own_member(self, name: str) -> Any:
        if name not in self._own:
            self._own[name] = self._declared(
                name, [e for e in self.entries.get(name, ()) if e.kind != "using"]
            )
        return self._own[name]

    def _scope_of(self, entry: SourceEntry) -> NameScope:
        return NameScope(self.scope.program, entry, self)

    def _declared(self, name: str, entries: list[SourceEntry]) -> Any:
        if not entries:
            return None
        linker, first = self.scope.program.linker, entries[0]
        if first.kind in ("function", "prototype"):
            prototypes = [
                e
                for e in entries
                if e.kind == "prototype" and not re.search(r"=\s*(?:default|delete)\s*$", e.head)
            ]
            defined = [entry for entry in entries if entry.kind == "function"]
            if wanted := [entry for entry in prototypes if not re.search(r"=\s*0\s*$", entry.head)]:
                defined += linker.definitions(wanted[0], self.name)
            group = Overloads(name, [Function(e, self._scope_of(e)) for e in defined], prototypes, self)
            group.virtual = any(re.search(r"\b(?:virtual|override|final)\b", entry.head) for entry in entries)
            return group
        if first.kind != "variable":
            return linker.declared(first, self._scope_of(first))
        before = first.head.partition("=")[0]
        if not re.search(r"\bstatic\b", before):
            hides = any(name in base.entries for base in self.lineage[1:])
            constant = re.search(r"\bconst\b", before) is not None and "*" not in before
            return Field(f"{name}@{self.name}" if hides else name, constant, first)
        if not re.search(r"[={]|\binline\b", first.text):
            if not (found := linker.definitions(first, self.name)):
                return Fixed(Opaque(f"{name} is not defined"))
            first = found[0]
        return Global(first, self._scope_of(first))

    def member(self, name: str) -> Any:
        if name not in self._members:
            found = (one if name == one.name else one.own_member(name) for one in self.lineage)
            self._members[name] = next((one for one in found if one is not None), None)
        return self._members[name]

    def visible_member(self, name: str) -> Any:
        """A member of this class or of one that it is nested in."""
        return self.member(name) or (self._outer and self._outer.visible_member(name))

    def method(self, name: str, count: int) -> Overloads | None:
        """The most derived overloads that take so many arguments."""
        if (name, count) not in self._methods:
            found = (one.own_member(name) for one in self.lineage)
            fitting = (one for one in found if isinstance(one, Overloads) and one.takes(count))
            self._methods[name, count] = next(fitting, None)
        return self._methods[name, count]

    def is_virtual(self, name: str) -> bool:
        found = (one.own_member(name) for one in self.lineage)
        return any(isinstance(one, Overloads) and one.virtual for one in found)

    @cached_property
    def fields(self) -> list[Field]:
        entries = [group[0] for group in self.entries.values() if group[0].kind == "variable"]
        return [field for entry in entries if isinstance(field := self.own_member(entry.name), Field)]

    @cached_property
    def constants(self) -> set[str]:
        return {field.key for one in self.lineage for field in one.fields if field.constant}

    @cached_property
    def _starts(self) -> tuple[dict[str, Any], dict[str, Any], list[tuple[str, Any, Any, bool]]]:
        """The first values that all objects share, without and with zeroing, and code for the others."""
        plain: dict[str, Any] = {}
        zeroed: dict[str, Any] = {}
        made = []
        for key, _, entry in self.fields:
            plain[key] = zeroed[key] = Opaque(f"the member {entry.name} is not known")
            try:
                variable, scope = entry_variable(entry), self._scope_of(entry)
                if variable.shape.reference:
                    continue
                codes = [variables.initializer(variable, scope, zero) for zero in (False, True)]
                simple = not variable.shape.sizes and not isinstance(
                    scope.type(variable.type_text, variable.shape.pointers), Class
                )
                if simple and _PLAIN_NUMBER.fullmatch(source_of(variable.shape.value)):
                    values = [code({}) for code in codes]
                    if isinstance(values[0], int | float | Opaque | None):
                        plain[key], zeroed[key] = values
                        continue
                made.append((key, codes[0], codes[1], variable.shape.value is None))
            except OverBudget:
                raise
            except GiveUp as error:
                plain[key] = zeroed[key] = Opaque(error.reason)
        return plain, zeroed, made

    @cached_property
    def _constructors(self) -> Overloads | None:
        found = self.own_member(self.name)
        return found if isinstance(found, Overloads) and (found.functions or found.prototypes) else None

    def field_value(self, field: Field, arguments: list[Any], site: Any, braces: bool = False) -> Any:
        variable = entry_variable(field.entry)
        meant = variable_type(variable, self._scope_of(field.entry))({})
        if variable.shape.reference and len(arguments) == 1:
            value = arguments[0]
            is_object = isinstance(value, OBJECTS) and not (
                isinstance(value, Native) and value.copy() is value
            )
            if not (variable.constant or is_object or type(value) is Opaque):
                if site is None:
                    raise GiveUp("a member refers to a number or a pointer")
                place = site.place(0, value)  # writes through the member are not followed
                place.holder[place.key] = Opaque("a member refers to a number or a pointer")
                return place.get()
            return meant.bind(arguments[0])
        return meant.convert(Braces(arguments)) if braces else meant.construct(arguments, site)

    def prepare(self, this: Instance, given: dict[Any, Any], frame: dict[str, Any], zero: bool) -> None:
        """Make the bases and members. `given` has code for those that a constructor's list names."""
        plain, zeroed, made = self._starts
        WORK.add(len(plain) + 1)
        this.fields.update(zeroed if zero else plain)
        own, later = {"this": this}, []
        for key, code, zeroing, independent in made:
            if key not in given and independent:  # made first, as a base may be given a reference to it
                this.fields[key] = (zeroing if zero else code)(own)
            elif key not in given:
                later.append((key, zeroing if zero else code))
        for base in self.bases:
            values, site = given[base](frame) if base in given else ([], None)
            if isinstance(base, Class):
                if base in given or not (
                    base.fields and base.fields[0].key in this.fields
                ):  # a shared base is made once
                    base.initialize(this, values, site, zero)
            elif isinstance(base, NativeType):
                this.native = base.construct(values)
        order = {field.key: place for place, field in enumerate(self.fields)} if given and later else None
        steps = later + [(key, code) for key, code in given.items() if type(key) is str]
        for key, code in sorted(steps, key=lambda step: order[step[0]]) if order else steps:
            this.fields[key] = code(frame if key in given else own)

    def initialize(self, this: Instance, arguments: list[Any], site: Any, zero: bool) -> None:
        machine = self.scope.machine
        machine.spend(2)
        machine.depth += 1
        if machine.depth > MAX_DEPTH:
            raise OverBudget("its calls are nested too deeply")
        constructors, whole = self._constructors, this.cls
        this.cls = self  # a constructor calls no override of a derived class
        if constructors and constructors.takes(len(arguments)):
            if (function := constructors.choose(arguments)) is None:
                raise GiveUp(f"the constructor of {self.name} is not defined")
            function.invoke(this, arguments, site)
        elif (
            arguments
            and self.bases
            and any(e.kind == "using" and e.name == e.detail for g in self.entries.values() for e in g)
        ):
            self.prepare(this, {self.bases[0]: lambda frame: (arguments, site)}, {}, zero)  # inherited
        elif arguments:
            raise GiveUp(f"{self.name} has no constructor for these arguments")
        else:
            self.prepare(this, {}, {}, zero)
        this.cls = whole
        machine.depth -= 1

    def default(self, zero: bool) -> Any:
        this = Instance(self)
        self.initialize(this, [], None, zero)
        return this

    def construct(self, arguments: list[Any], site: Any = None) -> Any:
        if len(arguments) == 1 and isinstance(arguments[0], Instance) and self in arguments[0].cls.lineage:
            return copy(arguments[0])
        this = Instance(self)
        self.initialize(this, arguments, site, True)
        return this

    def bind(self, value: Any) -> Any:
        return value if isinstance(value, Instance) and self in value.cls.lineage else self.convert(value)

    def convert(self, value: Any) -> Any:
        if type(value) is Opaque:
            return value.untyped()
        if isinstance(value, Instance) and value.cls.name == self.name:
            return copy(value)
        constructors = self._constructors
        if type(value) is not Braces:
            return (
                self.construct([value]) if self.fit(value) else Opaque(f"another type is used as {self.name}")
            )
        if constructors and value and not constructors.takes(len(value)):
            return self.construct([value])  # a constructor from an initializer_list
        if (
            constructors
            or not value
            or self.bases
            or (isinstance(value[0], Instance) and value[0].cls is self)
        ):
            return self.construct(list(value))
        this = self.default(True)
        fields = [self.member(name) for name in value.names] or self.fields
        if len(value) > len(fields):
            return Opaque(f"{self.name} is initialized without inner braces")
        for field, item in zip(fields, value, strict=False):
            braces = type(item) is Braces and not item.names
            this.fields[field.key] = self.field_value(field, item if braces else [item], None, braces)
        return this

    def fit(self, value: Any) -> int:
        if isinstance(value, Instance):
            return EXACT if value.cls is self else PROMOTED if self in value.cls.lineage else NO
        return (
            PERHAPS if type(value) is Braces or (self._constructors and self._constructors.takes(1)) else NO
        )
