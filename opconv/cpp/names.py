"""Looking a name up, and reading what it stands for."""

import re
from typing import Any

from opconv.cpp import standard
from opconv.cpp.callees import FunctionValue, template_arguments
from opconv.cpp.classes import Class, Template
from opconv.cpp.overloads import Overloads
from opconv.cpp.scopes import Builtin, Code, Field, Fixed, Local, NameScope, constant
from opconv.cpp.standard_types import BASIC_TYPES, TupleType, standard_type
from opconv.cpp.syntax import NamePart, parse_name
from opconv.cpp.types import AUTO, EnumType, NativeType
from opconv.cpp.values import Opaque
from opconv.cpp.variables import Global

_MAX_REMEMBERED = 50_000


def resolve(scope: NameScope, parts: tuple[NamePart, ...]) -> Any:
    name, arguments = parts[-1]
    if name in BASIC_TYPES:
        return BASIC_TYPES[name if name != "float" or scope.program.library.rounds_floats else "double"]
    found = None
    if len(parts) == 1:
        found = scope.names.get(name) or (scope.cls and scope.cls.visible_member(name))
    elif parts[0].name == "std":
        return _standard(scope, parts)
    else:
        owner = resolve(scope, parts[:-1])
        if isinstance(owner, Class):
            if not (found := owner.member(name)):
                return None
        elif isinstance(owner, EnumType) and owner.member:
            return None if (value := owner.member(name)) is None else Fixed(value)
    found = found or scope.program.linker.find(name, parts[-2].name if parts[1:] else "", scope)
    if isinstance(found, Template):
        return found.given([scope.template_argument(text) for text in arguments or ()])
    if found is not None:
        return found
    if any(part.arguments for part in parts):
        return _supplied(scope, parts)
    supplied = scope.program.library.meanings
    if parts not in supplied:
        if len(supplied) > _MAX_REMEMBERED:
            supplied.clear()
        supplied[parts] = _supplied(scope, parts)
    return supplied[parts]


def _supplied(scope: NameScope, parts: tuple[NamePart, ...]) -> Any:
    library, name = scope.program.library, parts[-1].name
    if name in library.functions:
        return Builtin(name, library.functions[name])
    if name in library.types:
        return NativeType(name, library.types[name])
    if name in library.enums:
        return EnumType(name, None, library.enums[name])
    if (value := library.constant(tuple(part.name for part in parts))) is not None:
        return Fixed(value)
    return _standard(scope, parts) if len(parts) == 1 or parts[-2].arguments else None


def _standard(scope: NameScope, parts: tuple[NamePart, ...]) -> Any:
    parts = parts[parts[0].name == "std" :]
    if not parts:
        return None
    name = parts[0].name
    if len(parts) == 1 and name in standard.FUNCTIONS:
        return Builtin(name, standard.FUNCTIONS[name])
    arguments = [scope.template_argument(text) for text in parts[0].arguments or ()]
    member = parts[-1].name if parts[1:] else ""
    if (value := standard.constant(name, arguments, member)) is not None:
        return Builtin(member, value) if callable(value) else Fixed(value)
    if name in ("tuple", "pair") and any(
        text.endswith("&") and not re.match(r"const\b[^*]*$", text) for text in parts[0].arguments or ()
    ):
        return TupleType(tuple(arguments), refers=True)
    if member == "type":
        return standard_type(f"{name}_t", arguments)
    return AUTO if member.endswith("iterator") else None if member else standard_type(name, arguments)


def named(text: str, scope: NameScope) -> Code:
    meant = scope.meaning(text)
    if isinstance(meant, Local):
        return meant.reader()
    if isinstance(meant, Field):
        key = meant.key
        return lambda frame: frame["this"].fields[key]
    if isinstance(meant, Global):
        cell, lasting = meant.cell, scope.machine.lasting
        return lambda frame: (lasting.get(meant) or cell())["value"]
    if isinstance(meant, Fixed):
        return constant(meant.value)
    if isinstance(meant, Overloads) and parse_name(text)[0][-1].arguments is None:
        return constant(meant)
    if isinstance(meant, Builtin | Overloads):
        return constant(FunctionValue(meant, template_arguments(text, scope)))
    if text in ("__func__", "__FUNCTION__", "__FILE__"):
        return constant("")
    return constant(Opaque(f"{text[:60]} is not defined in this file or a header nearby"))
