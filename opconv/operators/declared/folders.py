"""Where operators lie in a repository, told from the names of files and folders alone."""

import os
import re
from collections import deque
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

_SOURCE_FOLDERS = frozenset({"op_host", "op_kernel", "op_kernel_aicpu", "op_graph", "op_api", "op_proto"})
# These hold folders with the same names: tests/ut/op_host, op_host/op_api.
_INNER_FOLDERS = _SOURCE_FOLDERS | {"tests", "test", "ut", "st"}
_NOT_SEARCHED = _INNER_FOLDERS | {"build", "build_out", "third_party", "node_modules", "scripts", "docs"}
_REPOSITORY_MARKS = frozenset({".git", ".gitcode", "build.sh"})
_API_DOC = re.compile(r"acl(nn)?[A-Z].*\.md")
API_DOC_FOLDERS = (("docs",), ("doc",))
API_HEADER_FOLDERS = (("op_api",), ("op_host", "op_api"), ("op_host",), ("build_out", "autogen"))
SHARED_FOLDER = re.compile(r"(?:^|_)(?:common|utils?|base)$")  # of code that several operators use
_MAX_DEPTH = 8
_MAX_FOLDERS = 20_000


class Tree:
    """A view of the file system that lists each folder once."""

    def __init__(self) -> None:
        self._listings: dict[str, dict[str, bool]] = {}  # by text, as making and hashing paths is slow

    def entries(self, folder: Path | str) -> dict[str, bool]:
        """Each name in the folder, in order, and whether it is a folder itself."""
        folder = str(folder)
        if folder not in self._listings:
            try:
                with os.scandir(folder) as found:
                    listing = sorted([(entry.name, entry.is_dir(follow_symlinks=False)) for entry in found])
            except (OSError, ValueError):
                listing = []
            self._listings[folder] = dict(listing)
        return self._listings[folder]

    def files(self, folder: Path, *inner: str, ending: str | tuple[str, ...], start: str = "") -> list[Path]:
        """The files directly in `folder/inner...`, where `*` is any one folder."""
        places = [str(folder)]
        for step in inner:
            places = [
                os.path.join(place, name)  # noqa: PTH118
                for place in places
                for name in (self.entries(place) if step == "*" else (step,))
                if self.entries(place).get(name)
            ]
        return [
            Path(place, name)
            for place in places
            for name, is_dir in self.entries(place).items()
            if not is_dir and name.endswith(ending) and name.startswith(start)
        ]

    def api_docs(self, folder: Path) -> list[Path]:
        docs = [path for inner in API_DOC_FOLDERS for path in self.files(folder, *inner, ending=".md")]
        return [path for path in docs if _API_DOC.fullmatch(path.name)]

    def api_headers(self, folder: Path) -> list[Path]:
        return [
            path
            for inner in API_HEADER_FOLDERS
            for path in self.files(folder, *inner, start="acl", ending=".h")
        ]

    def is_operator(self, folder: Path) -> bool:
        if folder.name in _INNER_FOLDERS:
            return False
        return not _SOURCE_FOLDERS.isdisjoint(self.entries(folder)) or bool(self.api_docs(folder))

    def operator_above(self, start: Path) -> Path | None:
        for folder in chain([start], start.parents):
            if self.is_operator(folder):
                return folder
            if ".git" in self.entries(folder):
                break
        return None

    def repository_above(self, start: Path) -> Path | None:
        """The enclosing repository. An operator's own build script does not make it one."""
        for folder in (start, *start.parents):
            entries = self.entries(folder)
            if ".git" in entries or not (_REPOSITORY_MARKS.isdisjoint(entries) or self.is_operator(folder)):
                return folder
        return None

    def walk(self, root: Path) -> Iterator[Path]:
        """The folders under `root`, shallowest first, without the insides of operator folders."""
        waiting = deque([(root, 0)])
        for _ in range(_MAX_FOLDERS):
            if not waiting:
                return
            folder, depth = waiting.popleft()
            yield folder
            if depth < _MAX_DEPTH and (depth == 0 or not self.is_operator(folder)):
                waiting.extend(
                    (folder / name, depth + 1)
                    for name, is_dir in self.entries(folder).items()
                    if is_dir and name not in _NOT_SEARCHED and not name.startswith(".")
                )
