"""Which files hold the argument checks of an operator's APIs."""

import re
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from opconv.cpp import SourceTree

_SOURCES = (".cpp", ".cc")
_PLACES = (("op_api",), ("op_host", "op_api"), ("op_host",), ())
_MAX_FILES = 200
_MAX_FOLDERS = 1000
_DEFINITION = re.compile(r"GetWorkspaceSize\s{0,40}\([^;{}]{0,8000}?\)\s{0,200}(?://.{0,400}\s{1,200})?\{")
_NAME_BEFORE = re.compile(r"\bacl\w+$")


class ApiIndex:
    """Where the APIs of one repository are defined. Each folder is searched once."""

    def __init__(self, tree: "SourceTree") -> None:
        self.tree = tree
        self._defined = lru_cache(_MAX_FOLDERS)(self._search)

    def files(self, folder: Path, api: str) -> list[str]:
        """The operator's own sources that define an API, or else those of the operators beside it."""
        if own := self._defined(folder).get(api):
            return own
        parent = folder.parent
        beside = [parent / name for name in sorted(self.tree.names_in(str(parent))) if "." not in name]
        return [path for other in beside[:_MAX_FOLDERS] for path in self._defined(other).get(api, ())]

    def _search(self, folder: Path) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for place in _PLACES:
            if place and place[0] not in self.tree.names_in(str(folder)):
                continue
            inner = folder.joinpath(*place)
            names = [name for name in sorted(self.tree.names_in(str(inner))) if name.endswith(_SOURCES)]
            names = [name for name in names if "op_api" in place or name.startswith("acl")]
            for path in (str(inner / name) for name in names[:_MAX_FILES]):
                text = self.tree.text(path) or ""
                for ending in _DEFINITION.finditer(text):
                    if api := _NAME_BEFORE.search(text, max(ending.start() - 200, 0), ending.start()):
                        found.setdefault(api[0], []).append(path)
        return {api: list(dict.fromkeys(paths)) for api, paths in found.items()}
