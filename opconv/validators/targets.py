"""The case files and operator folders to check: all under some paths, or those that a change bears on."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import starmap
from pathlib import Path

from opconv.convert.casefile import Unreadable
from opconv.convert.reading import is_workbook, load, read_source
from opconv.convert.search import CaseSource, find_sources, likely_source
from opconv.operators.binder import Binder
from opconv.operators.catalog import Catalog
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.settings import SETTINGS_FILES
from opconv.validators.engine import Job, Targets, shown_path, tools

# The parts of an operator folder that no rule reads.
_UNREAD_PARTS = frozenset({"op_kernel", "ut", "examples", "framework"})
_WORD_LETTERS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*"([\w./-]+)"', re.MULTILINE)


def whole_paths(job: Job, paths: Sequence[str]) -> Targets:
    sources = find_sources(paths, job.options.limits.file_bytes)
    return Targets(sources, _operator_folders(tools(job).catalog, paths))


def _operator_folders(catalog: Catalog, paths: Sequence[str]) -> list[Path]:
    return list(
        dict.fromkeys(f for path in paths if Path(path).is_dir() for f in catalog.operator_folders(path))
    )


def touched(job: Job, changed: Sequence[Path], within: Sequence[str], neighbours: bool) -> Targets:
    """`neighbours` adds the other case files of a changed case file's operator, which it may repeat."""
    catalog, most_bytes = tools(job).catalog, job.options.limits.file_bytes
    for name in within:
        if not Path(name).exists():
            raise OpconvError(f"{name}: no such file or folder")
    if any(_bears_on_all(job, real_path(path)) for path in changed):
        return whole_paths(job, within)
    sources: list[CaseSource] = []
    searched: dict[Path, None] = {}
    folders: dict[Path, None] = {}
    declaring: set[Path] = set()
    for path in (*changed, *definitions_including(changed, catalog, within)):
        folder = catalog.operator_folder(path)
        source = likely_source(shown_path(path)) if os.path.isfile(path) and not path.is_symlink() else None  # noqa: PTH113
        sources += [source] if source else []
        if folder is None:
            if _may_declare(path) and catalog.declares_operator(path):
                sources += filter(
                    None, (likely_source(shown_path(p)) for p in path.parent.glob("*") if p.is_file())
                )
            continue
        inner = path.relative_to(folder).parts
        if not _UNREAD_PARTS.isdisjoint(inner):
            continue
        in_tests = "tests" in inner
        declares = not in_tests and _may_declare(path)
        if declares or inner == ("README.md",):
            folders[folder] = None
        if declares or (neighbours if source else in_tests):
            searched[folder] = None
        if declares:
            declaring.add(folder)
    sources += find_sources([shown_path(folder) for folder in searched if folder.is_dir()], most_bytes)
    if declaring:
        sources += _cases_elsewhere(job, declaring, within)
    by_path = {real_path(source.path): source for source in sources if is_within(source.path, within)}
    return Targets([by_path[path] for path in sorted(by_path)], [f for f in folders if is_within(f, within)])


def _cases_elsewhere(job: Job, folders: set[Path], within: Sequence[str]) -> Iterator[CaseSource]:
    """The files outside these operator folders that have a case which one of them declares."""
    catalog = tools(job).catalog
    names = {folder.name for folder in folders}
    for folder in folders:
        names |= {declared.op for declared in catalog.apis(folder)}
        names |= {found.signature.op for found in catalog.definitions(folder) if found.signature}
    words = {b"%s " % _words(os.fsencode(name)).removeprefix(b"aclnn") for name in names}
    for source in find_sources(within, job.options.limits.file_bytes):
        if catalog.operator_folder(source.path) in folders or not _may_name(job, source, words):
            continue
        if file := read_source(source, job.options):
            binder = Binder(catalog, file.path, file.format == "canonical")
            calls = {(case.op, case.level, binder.home(case)) for case in file.cases}
            if any(found and found.folder in folders for found in starmap(catalog.find, calls)):
                yield source


def _words(data: bytes) -> bytes:
    """Words as `operator_key` spells them, with spaces for all else; UTF-16 loses its NULs."""
    return data.translate(_WORD_LETTERS, b"_\0")


def _may_name(job: Job, source: CaseSource, words: set[bytes]) -> bool:
    """Searching a file's bytes is much quicker than reading its cases."""
    try:
        data = load(source, job.options)
    except Unreadable:
        return False
    return is_workbook(data) or any(map(_words(data + b" ").__contains__, words))


def is_within(path: Path | str, scopes: Sequence[Path | str]) -> bool:
    return any(real_path(path).is_relative_to(real_path(scope)) for scope in scopes)


def _bears_on_all(job: Job, path: Path) -> bool:
    if path.parent == job.settings_folder and path.name in SETTINGS_FILES:
        return bool(job.settings.operators)
    return _may_declare(path) and is_within(path, job.ops) and not tools(job).catalog.operator_folder(path)


def _may_declare(path: Path) -> bool:
    if "tiling" in path.name or "infershape" in path.name:
        return False
    is_api = path.name.startswith("acl") and path.suffix in (".h", ".md")
    return (
        is_api
        or path.name.endswith(("_proto.h", "_def.cpp", ".json", ".ini"))
        or path.parent.name == "op_host"
    )


def included_by(source: bytes) -> list[str]:
    return [name.decode() for name in _INCLUDE.findall(source)]


def definitions_including(changed: Sequence[Path], catalog: Catalog, within: Sequence[str]) -> Iterator[Path]:
    headers = {
        path.name
        for path in changed
        if path.suffix in (".h", ".hpp", ".inc") and "op_kernel" not in path.parts
    }
    for folder in _operator_folders(catalog, within) if headers else ():
        for definition in filter(Path.is_file, folder.glob("op_host/*_def.cpp")):
            if any(name.rpartition("/")[2] in headers for name in included_by(definition.read_bytes())):
                yield definition
