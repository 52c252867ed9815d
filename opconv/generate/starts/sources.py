"""All that an operator's folder says of its calls, the most trustworthy first."""

import math
from collections.abc import Iterator
from pathlib import Path

from opconv.cpp import GiveUp, NativeLibrary, SourceTree
from opconv.generate.starts.documents import from_prose, from_remarks
from opconv.generate.starts.programs import from_program
from opconv.generate.starts.sketch import SourceSketch
from opconv.generate.starts.unit_tests import from_unit_tests
from opconv.model.names import operator_key
from opconv.operators.declared.signature import Signature

_MOST_FILES = 4
_MOST_OF_TESTS = 16
_USUAL_ELEMENTS = 2**11


def _texts(folder: Path, *patterns: str, prefer: str = "") -> Iterator[tuple[Path, str]]:
    """Only plain files of a moderate size inside the folder are read."""
    tree = SourceTree(folder, NativeLibrary())
    for pattern in patterns:
        paths = sorted(folder.glob(pattern), key=lambda path: (prefer not in _key(path, folder), path.parts))
        for path in paths[:_MOST_FILES]:
            try:
                if text := tree.text(str(path)):
                    yield path, text
            except GiveUp:
                continue


def _key(path: Path, folder: Path) -> str:
    return operator_key(path.relative_to(folder).as_posix())


def _oddness(sketch: SourceSketch) -> float:
    sizes = [math.prod(shape) for shapes in sketch.inputs.values() for shape in shapes]
    return 100 * (0 in sizes) + abs(math.log2(max(sum(sizes), 1) / _USUAL_ELEMENTS))


def sketches_of(folder: Path, signature: Signature, arch: str | None) -> list[SourceSketch]:
    """`arch` is the folder of the chip, whose tests go first."""
    if signature.level == "api":
        name = operator_key(signature.op)
        files = list(_texts(folder, "docs/*.md", "examples/**/*.cpp", prefer=f"{name}."))
        return [one for path, text in files for one in from_program(path.name, text, signature)] + [
            one for path, text in files[:1] for one in from_prose(path.name, text, signature)
        ]
    tiling = list(_texts(folder, "test*/**/test*tiling*.cpp", prefer=arch or ""))
    inference = list(_texts(folder, "test*/**/test*infer*.cpp", prefer=arch or ""))
    documents = list(_texts(folder, "README.md", "docs/*.md"))
    host = _texts(folder, "op_host/**/*tiling*.cpp", "op_host/**/*tiling*.h", prefer=arch or "")
    programs = [*tiling, *_texts(folder, "examples/**/*.cpp", prefer=arch or ""), *documents]

    def tested(files: list[tuple[Path, str]]) -> list[SourceSketch]:
        found = [one for path, text in files for one in from_unit_tests(path, text, signature)]
        return sorted(found, key=_oddness)[:_MOST_OF_TESTS]

    return [
        *tested(tiling),
        *(one for path, text in programs for one in from_program(path.name, text, signature)),
        *(one for path, text in documents for one in from_prose(path.name, text, signature)),
        *(one for path, text in host for one in from_remarks(path.name, text, signature)),
        *tested(inference)[:4],  # InferShape often takes what the kernel does not
    ]
