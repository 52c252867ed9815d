"""What a client adds to the language."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from opconv.cpp.macros import Macro

_NEVER = re.compile("(?!)")


@dataclass(frozen=True, eq=False)
class NativeLibrary:
    """Names are given without their namespaces. Whatever the repository declares wins over them.

    `prelude` is C++ that every file sees: macros, aliases, functions and classes.
    `functions` take and return values. One that needs an unknown argument gives an unknown result.
    `types` make an object from a constructor's arguments; a class in the source may derive from one.
    `enums` give, for the name of an enumeration, the enumerator that has a number.
    `constant` gives the value of a name, from its parts (`("ge", "DT_FLOAT")`), or None.
    `forced_macro` gives a macro that wins even over the repository's. That is meant for logging alone.
    `harmless` matches unknown functions and methods that write to none of their arguments.
    `failure` matches the returned expressions that are to be recorded as a `FailureReport`.
    `include_folders` are searched for headers, under each folder from the including file up to the root.
    `source_folders` are searched in the same way for the definition of a function that is only declared.
    `undefined` are macros that no build defines. Any other that the source lacks may be set by the build.
    `rounds_floats` may be turned off, to get numbers as their author wrote them: a float is then a double.
    """

    prelude: str = ""
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    types: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    enums: Mapping[str, Callable[[int], Any]] = field(default_factory=dict)
    constant: Callable[[tuple[str, ...]], Any] = lambda parts: None
    forced_macro: Callable[[str], Macro | None] = lambda name: None
    harmless: re.Pattern[str] = _NEVER
    failure: re.Pattern[str] = _NEVER
    include_folders: tuple[str, ...] = ()
    source_folders: tuple[str, ...] = ()
    undefined: frozenset[str] = frozenset()
    rounds_floats: bool = True
    meanings: dict[Any, Any] = field(default_factory=dict, init=False, repr=False)  # what was looked up in it
