"""One reader for each kind of file that declares an operator. Each is imported when first needed."""

from collections.abc import Iterable
from pathlib import Path

from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.text import MAX_SOURCE_BYTES, read_text
from opconv.operators.declared.signature import Declaration, Readme, UnreadDeclaration

_MAX_TABLE_BYTES = 64 << 20  # an installed toolkit describes all its operators in one file


def read_declarations(path: Path) -> list[Declaration]:
    """What a file declares. A file of another kind declares nothing."""
    try:
        return _read(path)
    except CannotRead as error:
        op = (
            path.stem.removesuffix("_def")
            .removesuffix("_aicpu")
            .removesuffix("_proto")
            .removesuffix("_binary")
        )
        return [UnreadDeclaration(op, path, error.reason, error.line)]


def _read(path: Path) -> list[Declaration]:
    if path.suffix in (".json", ".ini"):
        from opconv.operators.declared.readers.descriptions import read_description

        return read_description(path, read_text(path, _MAX_TABLE_BYTES))
    text = read_text(path, MAX_SOURCE_BYTES)
    if path.suffix == ".md" or (path.suffix == ".h" and path.name.startswith("acl")):
        from opconv.operators.declared.readers.aclnn import read_apis

        return read_apis(path, text)
    if path.suffix == ".h":
        from opconv.operators.declared.readers.proto import read_proto

        return read_proto(path, text)
    if path.name.endswith("_def.cpp") or "OP_ADD" in text:
        from opconv.operators.declared.readers.opdef import read_opdef

        return read_opdef(path, text)
    return []


def join_apis(declarations: Iterable[Declaration]) -> dict[str, Declaration]:
    from opconv.operators.declared.readers import aclnn

    return aclnn.join_apis(declarations)


def read_readme(path: Path) -> Readme | None:
    from opconv.operators.declared.readers.readme import read_tables

    try:
        return read_tables(path, read_text(path, MAX_SOURCE_BYTES))
    except CannotRead:
        return None
