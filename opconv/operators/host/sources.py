"""Which files hold an operator's tiling and InferShape, and which chip each is for."""

# Paths are text here, as making and hashing `Path` objects is slow.
# ruff: noqa: PTH114, PTH118, PTH120, PTH206

import os
import re

from opconv.cpp import SourceTree
from opconv.operators.chips import tiling_folders
from opconv.operators.declared.folders import SHARED_FOLDER

_HOST_FOLDERS = ("op_host", "op_graph", "op_proto", "op_tiling")
_OTHER_FOLDERS = frozenset(
    {"op_api", "config", "tests", "test", "ut", "st", "fusion_pass", "examples", "build"}
)
_SOURCES = (".cpp", ".cc")
_ARCH = re.compile(r"(?:^|[/_])(arch\d\d|ascend\d\w*?)(?=[/.]|_tiling)")
_MAX_FILES = 200
_MAX_RELATED = 16


def own_sources(tree: SourceTree, folder: str) -> list[str]:
    names = tree.names_in(folder)
    found = [
        os.path.join(folder, name)
        for name in sorted(names)
        if name.endswith(_SOURCES) and re.search("tiling|infer", name)
    ]
    waiting = [(os.path.join(folder, name), 0) for name in _HOST_FOLDERS if name in names]
    while waiting and len(found) < _MAX_FILES:
        place, depth = waiting.pop(0)
        for name in sorted(tree.names_in(place)):
            if name.endswith(_SOURCES) and not name.startswith("aclnn"):
                found.append(os.path.join(place, name))
            elif (
                "." not in name
                and name not in _OTHER_FOLDERS
                and depth < 3
                and not os.path.islink(os.path.join(place, name))
            ):
                waiting.append((os.path.join(place, name), depth + 1))
    return found[:_MAX_FILES]


def _build_files(tree: SourceTree, folder: str) -> str:
    return "\n".join(
        tree.text(os.path.join(folder, inner, "CMakeLists.txt")) or "" for inner in ("", "op_host")
    )


def related_sources(tree: SourceTree, folder: str, headers: list[str]) -> list[str]:
    """The sources next door that serve an operator's family, or that it includes or is built with."""
    parent, own = os.path.split(folder)
    named = {
        word
        for listed in re.findall(r"DEPENDENCIES([^)]*)", _build_files(tree, folder))
        for word in re.findall(r"\w+", listed)
    }
    named |= {
        path[len(parent) + 1 :].split(os.sep)[0] for path in headers if path.startswith(parent + os.sep)
    }
    names = [
        name
        for name in sorted(tree.names_in(parent))
        if name != own and (name in named or SHARED_FOLDER.search(name))
    ]
    return [path for name in names[:_MAX_RELATED] for path in own_sources(tree, os.path.join(parent, name))]


def architecture_of(path: str, folder: str) -> str | None:
    """The architecture or chip that a file's place or name gives, such as `arch35`."""
    found = _ARCH.findall(
        os.path.relpath(path, os.path.dirname(folder)).replace(os.sep, "/").partition("/")[2]
    )
    return found[0] if found else None


def architectures_for(tree: SourceTree, folder: str, chip: str | None) -> tuple[str, ...]:
    """The names under which a chip's own tiling may lie. The operator's build file has the first say."""
    text = _build_files(tree, folder)
    lists = [
        re.search(rf"^\s*set\(\s*SUPPORT_{name}\s([^)]*)\)", text, re.MULTILINE)
        for name in ("COMPUTE_UNIT", "TILING_DIR")
    ]
    chips, places = (re.findall(r'"([^"]*)"', found[1]) if found else [] for found in lists)
    if chip and chip in chips and len(chips) == len(places) and _ARCH.match(places[chips.index(chip)] + "/"):
        return places[chips.index(chip)], chip
    return tiling_folders(chip) if chip else ()
