"""Finding the files that a device run left for a case.

Folders are listed and their entries matched against a case's name, which so never becomes part of a path.
"""

import re
from collections import defaultdict
from pathlib import Path

from opconv.convert.formats import TOOLS
from opconv.convert.shared.device_files import DUMP_SUFFIXES, DataFile
from opconv.model.case import Case

_FLAT = re.compile(r"(?P<owner>.+)_(?P<role>input|output)(?P<view>_tensor)?_(?P<index>[0-9]{1,9})", re.DOTALL)


class Dumps:
    """What lies in one folder, or where the tools put their dumps below it."""

    def __init__(self, root: Path) -> None:
        self._tools = [tool.device_files() for tool in TOOLS.values() if tool.device_files]
        places = [root, *(folder for tool in self._tools for folder in tool.dump_folders(root))]
        self._folders: dict[str, list[Path]] = defaultdict(list)
        self._flat: dict[str, list[DataFile]] = defaultdict(list)
        self.failed: set[str] = set()  # the cases that the device could not run
        for path in (path for place in dict.fromkeys(places) if place.is_dir() for path in place.iterdir()):
            if path.suffix in DUMP_SUFFIXES and (name := _FLAT.fullmatch(path.stem)):
                file = DataFile(name["role"], "", int(name["index"]), path, logical=bool(name["view"]))
                self._flat[name["owner"]].append(file)
            elif path.is_dir():
                self._folders[path.name].append(path)
            else:
                self.failed.update(name for tool in self._tools for name in tool.failed_cases(path))

    def of(self, case: Case) -> list[DataFile]:
        """The case's files, with the preferred suffix first."""
        files = [file for tool in self._tools for file in tool.dumps(case, self._flat, self._folders)]
        files += self._flat.get(case.name, [])
        return sorted(files, key=lambda file: (DUMP_SUFFIXES.index(file.path.suffix), file.path))
