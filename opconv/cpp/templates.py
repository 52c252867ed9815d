"""The parameters of templates."""

import re
from typing import Any, NamedTuple

from opconv.cpp.outline import SourceEntry
from opconv.cpp.scopes import Fixed, NameScope
from opconv.cpp.syntax import split_list
from opconv.cpp.types import AUTO, Type
from opconv.cpp.values import Opaque


class TemplateParameter(NamedTuple):
    name: str
    default: str


def template_parameters(entry: SourceEntry) -> list[TemplateParameter]:
    found = []
    for text in split_list(entry.template or ""):
        left, _, default = text.rpartition("=") if re.search(r"(?<![=!<>])=(?!=)", text) else (text, "", "")
        name = re.search(r"(\w*)\s*$", left)
        found.append(TemplateParameter(name[1] if name else "", default.strip()))
    return found


def bind_template(entry: SourceEntry, scope: NameScope, arguments: list[Any]) -> NameScope:
    """The scope in which the template's parameters are these types and values. None is one not given."""
    inner = scope.inner()
    for position, (name, default) in enumerate(template_parameters(entry)):
        given = arguments[position] if position < len(arguments) else None
        if given is None:
            given = inner.template_argument(default) if default else AUTO
        if name not in ("", "typename", "class"):
            inner.add(name, given if isinstance(given, Type) else Fixed(given))
    return inner


def template_key(arguments: list[Any]) -> tuple[Any, ...]:
    return tuple(
        [
            one if isinstance(one, Type | int | None) else "?" if type(one) is Opaque else id(one)
            for one in arguments
        ]
    )
