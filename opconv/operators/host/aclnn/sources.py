"""Which files hold the argument checks of an operator's APIs."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from opconv.cpp import SourceTree

_SOURCES = (".cpp", ".cc")
_PLACES = (("op_api",), ("op_host", "op_api"), ("op_host",), ())
_MAX_FILES = 200


def is_api_source(path: Path, folder: Path) -> bool:
    """Whether a file may hold argument checks of the operator in `folder`. It need not exist any more."""
    if path.suffix not in (*_SOURCES, ".h", ".hpp", ".inc") or not path.is_relative_to(folder):
        return False
    *folders, name = path.relative_to(folder).parts
    return any(
        tuple(folders[: len(place)]) == place if "op_api" in place else tuple(folders) == place and name.startswith("acl")
        for place in _PLACES
    )


def defining_files(tree: SourceTree, folder: str, function: str) -> Iterator[str]:
    """The operator's sources that define a function."""
    definition = re.compile(rf"{re.escape(function)}\s*\([^;{{}}]*\)\s*(?://.*\s*)?\{{")
    for place in _PLACES:
        inner = os.path.join(folder, *place)
        names = [name for name in sorted(tree.names_in(inner)) if name.endswith(_SOURCES)]
        for name in names[:_MAX_FILES]:
            if "op_api" in place or name.startswith("acl"):
                if definition.search(tree.text(os.path.join(inner, name)) or ""):
                    yield os.path.join(inner, name)
