"""Finding the files that a run of TTK or msOpST left for a case.

Folders are listed and their entries matched against a case's name, which so never becomes part of a path.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from opconv.convert.data_files import MSOPST_DATA, MSOPST_RESULTS, ttk_folder
from opconv.model.case import Case

# In order of preference, where one tensor was dumped in several.
_SUFFIXES = (".bin", ".npy", ".pt")
_IN_FOLDER = re.compile(
    r"(?P<role>input|output|scalar)(?:_(?P<mode>[a-z]\w*?))?_(?P<index>[0-9]{1,9})_(?P<dtype>[a-z]\w*?)"
    r"(?:__?shape_\w+)?"
)
_FLAT = re.compile(r"(?P<owner>.+)_(?P<role>input|output)(?P<view>_tensor)?_(?P<index>[0-9]{1,9})", re.DOTALL)
_FLAT_MODES = ("dyn", "cst", "bin", "geir", "fail")


class DataFile(NamedTuple):
    """`mode` is how TTK built the operator, or empty. A `logical` file holds a view, not its buffer."""

    role: str
    mode: str
    place: int
    path: Path
    dtype: str | None = None
    logical: bool = False


class Dumps:
    """What lies in one folder, or where the tools put their dumps below it."""

    def __init__(self, root: Path) -> None:
        runs = [root, *root.glob("run/out"), *sorted(root.glob("*/run/out"))]
        if root.name == MSOPST_RESULTS:
            runs = [root.parent]
        places = [
            root,
            root / "dump",
            *(run / part for run in runs for part in (MSOPST_RESULTS, MSOPST_DATA)),
        ]
        self._folders: dict[str, list[Path]] = defaultdict(list)
        self._flat: dict[str, list[DataFile]] = defaultdict(list)
        self.failed: set[str] = set()  # the sub-cases that msOpST could not run
        for path in (path for place in dict.fromkeys(places) if place.is_dir() for path in place.iterdir()):
            if path.suffix in _SUFFIXES and (name := _FLAT.fullmatch(path.stem)):
                file = DataFile(name["role"], "", int(name["index"]), path, logical=bool(name["view"]))
                self._flat[name["owner"]].append(file)
            elif path.parts[-2:] == (MSOPST_RESULTS, "result.txt"):
                self.failed.update(re.findall(r"  (\S+)  \[fail\]", path.read_text("utf-8", "replace")))
            elif path.is_dir():
                self._folders[path.name].append(path)

    def of(self, case: Case) -> list[DataFile]:
        """The case's files, with the preferred suffix first."""
        prefix = str(case.extras.get("dump_file_prefix") or "").strip("'\" ")
        files = []
        for name in dict.fromkeys(filter(None, (prefix, case.name))):
            files += self._flat.get(name, [])
            for mode in _FLAT_MODES:
                files += [file._replace(mode=mode) for file in self._flat.get(f"{name}_{mode}", [])]
            for folder in self._folders.get(ttk_folder(name), []):
                held = list(_in_folder(folder))
                # TTK dumps an API's input as its view. A replay set has no outputs, and holds the buffer.
                views = case.level != "kernel" and any(file.role == "output" for file in held)
                files += [file._replace(logical=views and file.role == "input") for file in held]
        return sorted(files, key=lambda file: (_SUFFIXES.index(file.path.suffix), file.path))


def _in_folder(folder: Path) -> Iterable[DataFile]:
    for path in folder.iterdir():
        if path.suffix in _SUFFIXES and (name := _IN_FOLDER.fullmatch(path.stem)) and name["dtype"] != "none":
            yield DataFile(name["role"], name["mode"] or "", int(name["index"]), path, name["dtype"])
