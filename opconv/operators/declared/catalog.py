"""Finding the signature that applies to a case file."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from pathlib import Path

from msgspec import structs

from opconv.language import tr
from opconv.model.names import operator_key
from opconv.operators.declared import readers
from opconv.operators.declared.combinations import across_chips
from opconv.operators.declared.folders import API_DOC_FOLDERS, API_HEADER_FOLDERS, Tree
from opconv.operators.declared.signature import Declaration, Found, Readme, Signature, UnreadDeclaration
from opconv.support.errors import OpconvError
from opconv.support.files import absolute

# Where a kernel is declared inside an operator folder, best source first.
_KERNEL_SOURCES: tuple[tuple[tuple[str, ...], str | tuple[str, ...]], ...] = (
    (("op_host",), "_def.cpp"),
    (("op_host",), ".cpp"),
    ((), (".cpp", ".json", ".ini", "_proto.h")),
    (("op_host",), ".json"),
    (("op_info_cfg", "*", "*"), ".ini"),
    (("tbe", "op_info_cfg", "*", "*"), ".ini"),
    (("op_graph",), ".h"),
    (("op_proto",), ".h"),
    (("op_host", "config", "*"), "_binary.json"),
)
_AICPU_SOURCES = ((("op_kernel_aicpu",), "_def.cpp"), (("op_kernel_aicpu",), (".json", ".ini")))
_API_FOLDERS = ((), *API_HEADER_FOLDERS, *API_DOC_FOLDERS)
# An extra path with more operators than this is searched by folder and file name only.
_FEW_OPERATORS = 64
_MOST_REMEMBERED = 500


def is_api_file(path: Path) -> bool:
    return path.name.startswith("acl") and path.suffix in (".h", ".md")


class Catalog:
    """The operators around case files and under `extra_paths`. Files are read on demand, once."""

    def __init__(self, extra_paths: Iterable[Path | str] = ()) -> None:
        self.extra_paths = [absolute(path) for path in extra_paths]
        for path in self.extra_paths:
            if not path.exists():
                raise OpconvError(
                    tr("cannot look for operators in {path}: there is no such file or folder", path=path)
                )
        self._tree = Tree()
        self._read = cache(readers.read_declarations)
        self._read_readme = cache(readers.read_readme)
        self._found = cache(self._find)
        self._kernel_in = cache(self._find_kernel)
        self._apis_in = cache(self._read_apis)
        self._index = cache(self._build_index)
        # Every rule asks about the file that is being checked.
        self._operator_above = lru_cache(64)(lambda path: self._tree.operator_above(path))

    def trim(self) -> None:
        """Forget what was read, once that is much. A long run calls this between files, to stay small."""
        if self._read.cache_info().currsize > _MOST_REMEMBERED:
            self._tree = Tree()
            for known in (self._read, self._read_readme, self._found, self._kernel_in, self._apis_in):
                known.cache_clear()

    def find(self, op: str, level: str, case_file: Path | str | None = None) -> Found | None:
        """What declares `op`: in the file's own operator folder, the extra paths, then its repository."""
        return self._found(op, level, case_file)

    def operator_folder(self, path: Path | str) -> Path | None:
        """The operator folder that a file or folder belongs to. The file need not exist any more."""
        return self._operator_above(absolute(path))

    def tested_folder(self, case_file: Path | str) -> Path | None:
        """The operator folder around a case file, or the only one that `tests/.../NAME` is named after."""
        path = absolute(case_file)
        own = self.operator_folder(path)
        root = None if own or "tests" not in path.parts else self._tree.repository_above(path.parent)
        inner = path.parent.relative_to(root).parts if root else ()
        if root is None or "tests" not in inner:
            return own
        for name in reversed(inner[inner.index("tests") + 1 :]):
            if named := self._named(root, operator_key(name), "kernel"):
                return named[0] if len(named) == 1 else None
        return None

    def operator_folders(self, root: Path | str) -> list[Path]:
        """Every operator folder at or under `root`."""
        return [folder for folder in self._tree.walk(absolute(root)) if self._tree.is_operator(folder)]

    def definition_files(self, folder: Path) -> list[Path]:
        """The files of an operator folder in which `OpDef` classes are looked for."""
        files = self._tree.files(folder, "op_host", ending="_def.cpp")
        files = files or self._tree.files(folder, "op_host", ending=".cpp")
        return files + self._tree.files(folder, "op_kernel_aicpu", ending="_def.cpp")

    def definitions(self, folder: Path | str) -> list[Found]:
        """The kernels that `OpDef` classes in an operator folder define, readable or not."""
        folder = absolute(folder)
        files = self.definition_files(folder)
        keys = dict.fromkeys(operator_key(found.op) for path in files for found in self._read(path))
        kernels = (self._kernel_in(folder, key) for key in keys)
        return [structs.replace(found, own_folder=True) for found in kernels if found]

    def prototypes(self, folder: Path | str) -> list[Signature]:
        """The graph prototypes in an operator folder, which speak for all back ends together."""
        files = self._tree.files(absolute(folder), "op_graph", ending="_proto.h")
        return [found for path in files for found in self._read(path) if isinstance(found, Signature)]

    def prebuilt(self, folder: Path | str, chip: str | None = None) -> list[Signature]:
        """The lists of prebuilt kernels in an operator folder, for one chip or for all."""
        files = self._tree.files(absolute(folder), "op_host", "config", chip or "*", ending="_binary.json")
        return [found for path in files for found in self._read(path) if isinstance(found, Signature)]

    def apis(self, folder: Path | str) -> list[Declaration]:
        """The aclnn APIs that an operator folder declares in headers or documents."""
        return list(self._apis_in(absolute(folder)).values())

    def places_declared_by(self, file: Path) -> list[Path]:
        """The places whose operators are looked for in this file, which need not exist any more."""
        if file in self.extra_paths:
            return [file]
        sources = (*_KERNEL_SOURCES, *_AICPU_SOURCES)
        inners = [inner for inner, ending in sources if file.name.endswith(ending)]
        inners += _API_FOLDERS if is_api_file(file) else ()
        places = [
            file.parents[len(inner)]
            for inner in dict.fromkeys(inners)
            if len(inner) < len(file.parents) and (not inner or file.parent.match("/".join(inner)))
        ]
        own = self.operator_folder(file)
        return [place for place in places if own in (None, place) or place in self.extra_paths]

    def declares_operator(self, file: Path) -> bool:
        return (
            file.suffix in (".json", ".ini", ".cpp", ".h", ".md")
            and file.is_file()
            and bool(self._read(file))
        )

    def readme(self, folder: Path | str) -> Readme | None:
        """The tables of an operator folder's README, or None if it has no README that can be opened."""
        return self._read_readme(absolute(folder) / "README.md")

    def _find(self, op: str, level: str, case_file: Path | str | None) -> Found | None:
        if level not in ("kernel", "api"):
            return None
        key = operator_key(op)
        start = None if case_file is None else absolute(case_file).parent
        own = start and self._tree.operator_above(start)
        for place in self._places(key, level, start, own):
            if found := self._kernel_in(place, key) if level == "kernel" else self._find_api(place, key):
                several = place != own and self._has_namesake(place, key, level)
                return structs.replace(found, own_folder=place == own, one_of_several=several)
        return None

    def _has_namesake(self, place: Path, key: str, level: str) -> bool:
        given = next((path for path in self.extra_paths if place.is_relative_to(path)), None)
        root = given or self._tree.repository_above(place)
        return root is not None and len(self._named(root, key, level)) > 1

    def _places(self, key: str, level: str, start: Path | None, own: Path | None) -> Iterator[Path]:
        if own:
            yield own
        elif start and level == "kernel":
            yield start  # a prototype may lie beside the cases
        for path in self.extra_paths:
            yield path
            yield from self._named(path, key, level)
            folders = list(self._tree.walk(path))
            few = sum(map(self._tree.is_operator, folders)) <= _FEW_OPERATORS
            for folder in folders:
                if few if self._tree.is_operator(folder) else self._holds_ops_info(folder):
                    yield folder
        if start and (root := self._tree.repository_above(start)):
            # Many operators have a second, experimental copy with other dtypes.
            experimental = "experimental" in start.relative_to(root).parts
            named = self._named(root, key, level)
            yield from sorted(
                named, key=lambda f: ("experimental" in f.relative_to(root).parts) != experimental
            )

    def _holds_ops_info(self, folder: Path) -> bool:
        return any("ops-info" in name or name.endswith("_def.cpp") for name in self._tree.entries(folder))

    def _named(self, root: Path, key: str, level: str) -> list[Path]:
        index = self._index(root, level)
        keys = dict.fromkeys((key, key.replace("inplace", "", 1) if level == "api" else key))
        return [folder for name in keys for folder in index.get(name, ())]

    def _build_index(self, root: Path, level: str) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for folder in self.operator_folders(root):
            names = [folder.name]
            if level == "api":
                files = self._tree.api_docs(folder) + self._tree.api_headers(folder)
                names = [f"aclnn{folder.name}", *(name for path in files for name in path.stem.split("&"))]
            for key in dict.fromkeys(map(operator_key, names)):
                index.setdefault(key, []).append(folder)
        return index

    def _find_kernel(self, place: Path, key: str) -> Found | None:
        def declared(files: list[Path]) -> list[Declaration]:
            kernels = [
                found
                for path in files
                for found in self._read(path)
                if isinstance(found, UnreadDeclaration) or found.level == "kernel"
            ]
            matching = [found for found in kernels if operator_key(found.op) == key]
            # A lone definition stands for its folder, whatever its class is called.
            lone = len(kernels) == 1 and kernels[0].path.name.endswith("_def.cpp")
            return matching or (kernels if lone and key == operator_key(place.name) else [])

        def candidates() -> Iterator[list[Declaration]]:
            if place.is_file():
                yield declared([place])
            for inner, ending in _KERNEL_SOURCES:
                yield declared(self._tree.files(place, *inner, ending=ending))
            yield on_cpu

        cpu_groups = (declared(self._tree.files(place, *inner, ending=end)) for inner, end in _AICPU_SOURCES)
        on_cpu: list[Declaration] = next(filter(None, cpu_groups), [])
        unreadable = None
        for group in candidates():
            unreadable = unreadable or next(
                (found for found in group if isinstance(found, UnreadDeclaration)), None
            )
            if signatures := [found for found in group if isinstance(found, Signature)]:
                signature = _one_of(signatures)
                if on_cpu and group is not on_cpu:
                    per_chip = {chip: replace(s, aicpu=on_cpu[0]) for chip, s in signature.per_chip.items()}
                    signature = replace(signature, aicpu=on_cpu[0], per_chip=per_chip)
                return Found(signature, unreadable, place)
        return Found(None, unreadable, place) if unreadable else None

    def _find_api(self, place: Path, key: str) -> Found | None:
        found = self._apis_in(place).get(key)
        if isinstance(found, UnreadDeclaration):
            return Found(None, found, place)
        return Found(found, None, place) if found else None

    def _read_apis(self, place: Path) -> dict[str, Declaration]:
        loose = [place] if place.is_file() else self._tree.files(place, ending=(".h", ".md"))
        files = [path for path in loose if path.name.startswith("acl")]
        files += self._tree.api_headers(place) + self._tree.api_docs(place)
        return readers.join_apis(found for path in files for found in self._read(path))


def _one_of(signatures: list[Signature]) -> Signature:
    """The best of several declarations of one kernel; files that each describe one chip are joined."""
    order = ("def", "ops-info", "prototype", "proto", "binary", "aicpu")
    best = min(signatures, key=lambda signature: order.index(signature.source))
    if best.source not in ("ops-info", "binary"):
        return best
    per_chip = {chip: on for s in signatures if s.source == best.source for chip, on in s.per_chip.items()}
    return across_chips(best, per_chip) if per_chip else best
