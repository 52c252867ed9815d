"""The operators whose host code a change bears on: tiling, InferShape and the APIs' argument checks."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path, PurePath

from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.folders import SHARED_FOLDER, Tree

HEADERS = (".h", ".hpp", ".inc")
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*["<]([\w./-]+)[">]', re.MULTILINE)
_NO_HOST_CODE = frozenset({"tests", "test", "ut", "examples", "framework", "third_party", "op_kernel_aicpu"})
_FOR_THE_HOST = re.compile("tiling|struct", re.IGNORECASE)
_LARGEST_SOURCE = 2**21


def included_by(source: bytes) -> list[str]:
    return [name.decode() for name in _INCLUDE.findall(source)]


def may_be_host_code(inner: PurePath) -> bool:
    """Whether a file, by its path in a repository or an operator's folder, may be read to judge a case."""
    if inner.suffix not in (*HEADERS, ".cpp", ".cc") and inner.name != "CMakeLists.txt":
        return False
    if "op_kernel" in inner.parts:  # tiling includes its data's layout from the kernel
        return inner.suffix in HEADERS and bool(_FOR_THE_HOST.search(inner.name))
    return _NO_HOST_CODE.isdisjoint(inner.parts)


def operators_with_edited_code(catalog: Catalog, changed: Sequence[Path]) -> list[Path]:
    """Those that hold a changed file, that include it or its header, or that lie beside a shared folder."""
    tree = Tree()
    folders: dict[Path | None, None] = {}
    headers: dict[Path, set[str]] = {}  # by the folder in which their includers are looked for
    for path in changed:
        own = catalog.operator_folder(path)
        top = own or tree.repository_above(path.parent)
        if top is None or not may_be_host_code(path.relative_to(top)):
            continue
        folders[own] = None
        if own and SHARED_FOLDER.search(own.name):
            folders |= dict.fromkeys(catalog.operator_folders(own.parent))
        elif path.suffix != ".txt":
            names = [path.name] if path.suffix in HEADERS else [f"{path.stem}{end}" for end in HEADERS]
            is_in_repository = own and tree.repository_above(own.parent)
            headers.setdefault(top.parent if is_in_repository else top, set()).update(names)
    for place, wanted in headers.items():
        folders |= dict.fromkeys(map(catalog.operator_folder, _includers(place, wanted)))
    return list(filter(None, folders))


def _includers(place: Path, headers: set[str]) -> Iterator[Path]:
    """The files under `place` that include a header of one of these names, directly or through others."""
    users: dict[str, list[Path]] = {}
    for path in _host_files(place):
        for name in included_by(path.read_bytes()):
            users.setdefault(name.rpartition("/")[2], []).append(path)
    waiting = list(headers)
    while waiting:
        for path in users.pop(waiting.pop(), ()):
            waiting.append(path.name)
            yield path


def _host_files(place: Path) -> Iterator[Path]:
    for folder, inner, names in os.walk(place):
        inner[:] = [
            name for name in inner if name not in _NO_HOST_CODE and not name.startswith((".", "build"))
        ]
        for path in (Path(folder, name) for name in names):
            is_code = may_be_host_code(PurePath(*path.parts[len(place.parts) :])) and not path.is_symlink()
            if (
                is_code
                and os.access(path, os.R_OK)
                and path.is_file()
                and path.stat().st_size < _LARGEST_SOURCE
            ):
                yield path
