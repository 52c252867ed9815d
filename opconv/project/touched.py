"""The case files and operator folders that a change bears on."""

import os
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import starmap
from pathlib import Path

from opconv.convert.casefile import Unreadable
from opconv.convert.reading import is_workbook, load
from opconv.convert.search import CaseSource, likely_source, linked_source
from opconv.language import tr
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.readers import read_declarations
from opconv.project.cases import Binder
from opconv.project.host_edits import HEADERS, included_by, operators_with_edited_code
from opconv.project.project import Project, Scope
from opconv.support.errors import OpconvError
from opconv.support.files import absolute, is_within, own_path, real_path, shown_path
from opconv.support.settings import SETTINGS_FILES

# The parts of an operator folder that no rule reads.
_UNREAD_PARTS = frozenset({"op_kernel", "ut", "examples", "framework"})
_WORD_LETTERS = bytes(byte if bytes([byte]).isalnum() else ord(" ") for byte in range(256)).lower()


def touched(project: Project, changed: Sequence[Path], within: Sequence[str], neighbours: bool) -> Scope:
    """`neighbours` adds the other case files of a changed case file's operator, which it may repeat.

    It also adds the cases of an operator whose host code is edited.
    """
    catalog = project.catalog
    for name in within:
        if not Path(name).exists():
            raise OpconvError(tr("{name}: no such file or folder", name=name))
    if any(_bears_on_all(project, real_path(path)) for path in changed):
        return project.scope(within)
    sources: list[CaseSource] = []
    searched: dict[Path, None] = {}
    folders: dict[Path, None] = {}
    declaring: dict[Path, Path] = {}
    for path in (*changed, *definitions_including(project, changed, within)):
        folder = catalog.operator_folder(path)
        source = _source_at(path)
        sources += [source] if source else []
        if os.path.isdir(path) and not path.is_symlink() and is_within(path, within):  # noqa: PTH112
            searched[path] = None
            folders |= dict.fromkeys(catalog.operator_folders(path))
        if folder is None:
            places = catalog.places_declared_by(path)
            places = places if places and catalog.declares_operator(path) else []
            for place in [path.parent] if path.suffix == ".py" and neighbours else places:
                sources += filter(None, map(_source_at, place.glob("*")))
            continue
        inner = path.relative_to(folder).parts
        if not source and not _UNREAD_PARTS.isdisjoint(inner):
            continue
        in_tests = "tests" in inner
        declares = _declares(path, catalog)
        if declares or inner == ("README.md",):
            folders[folder] = None
        if declares or (neighbours and _UNREAD_PARTS.isdisjoint(inner) if source else in_tests):
            searched[folder] = None
        if declares:
            declaring[path] = folder
    for folder in operators_with_edited_code(catalog, changed) if neighbours else ():
        searched[folder] = None
        declaring[folder] = folder
    sources += project.find([shown_path(folder) for folder in searched if folder.is_dir()])
    if declaring:
        sources += cases_elsewhere(project, declaring, within)
    by_path = {own_path(source.path): source for source in sources if is_within(source.path, within)}
    return Scope([by_path[path] for path in sorted(by_path)], [f for f in folders if is_within(f, within)])


def _source_at(path: Path) -> CaseSource | None:
    if os.path.islink(path):  # noqa: PTH114 (never raises)
        return linked_source(shown_path(path))
    return likely_source(shown_path(path)) if os.path.isfile(path) else None  # noqa: PTH113


def cases_elsewhere(
    project: Project, declaring: dict[Path, Path], within: Sequence[str]
) -> Iterator[CaseSource]:
    """`declaring` has changed files with their operator folders; these are those operators' other files."""
    catalog, folders = project.catalog, set(declaring.values())
    names = {folder.name for folder in folders}
    names |= {one.op for path in declaring if path.is_file() for one in read_declarations(path)}
    for folder in folders:
        names |= {declared.op for declared in catalog.apis(folder)}
        names |= {found.signature.op for found in catalog.definitions(folder) if found.signature}
    words = {b"%s " % words_of(os.fsencode(name)).removeprefix(b"aclnn") for name in names}
    for source in project.find(within):
        if (
            source.is_link
            or catalog.operator_folder(source.path) in folders
            or not may_name(project, source, words)
        ):
            continue
        if file := project.read(source):
            binder = Binder(catalog, file)
            calls = {(case.op, case.level, binder.home(case)) for case in file.cases}
            if any(found and found.folder in folders for found in starmap(catalog.find, calls)):
                yield source


def words_of(data: bytes) -> bytes:
    """Words as `operator_key` spells them, with spaces for all else; UTF-16 loses its NULs."""
    return data.translate(_WORD_LETTERS, b"_\0")


def may_name(project: Project, source: CaseSource, words: set[bytes]) -> bool:
    """Searching a file's bytes is much quicker than reading its cases."""
    try:
        data = load(source, project.options)
    except Unreadable:
        return False
    return is_workbook(data) or any(map(words_of(data + b" ").__contains__, words))


def _bears_on_all(project: Project, path: Path) -> bool:
    if path.parent == project.folder and path.name in SETTINGS_FILES:
        return bool(project.settings.operators)
    catalog = project.catalog
    return is_within(path, project.ops_paths) and any(
        place != catalog.operator_folder(path) and _declares(path, catalog)
        for place in catalog.places_declared_by(path)
    )


def _declares(path: Path, catalog: Catalog) -> bool:
    if not catalog.places_declared_by(path):
        return False
    # Most C++ files are tiling or shape code. They declare nothing.
    is_mere_code = path.suffix == ".cpp" and not path.name.endswith("_def.cpp") and path.is_file()
    return not is_mere_code or catalog.declares_operator(path)


def definitions_including(project: Project, changed: Sequence[Path], within: Sequence[str]) -> Iterator[Path]:
    """The definitions that include a changed header, directly or through others."""
    catalog = project.catalog
    headers = {path.name for path in changed if path.suffix in HEADERS}
    own = filter(None, map(catalog.operator_folder, (path for path in changed if path.suffix in HEADERS)))
    includes = cache(lambda path: included_by(path.read_bytes()) if path.is_file() else [])
    for folder in dict.fromkeys((*own, *project.operator_folders(within))) if headers else ():
        for definition in catalog.definition_files(folder):
            reached = [definition]
            for path in reached:
                inner = dict.fromkeys(absolute(path.parent / name) for name in includes(path))
                reached += [header for header in inner if header not in reached]
            if any(path.name in headers for path in reached[1:]) and _declares(definition, catalog):
                yield definition
