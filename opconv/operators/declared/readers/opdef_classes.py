"""Running the constructors of the classes that a file registers with `OP_ADD`."""

import re
from collections.abc import Iterator
from pathlib import Path

from opconv.cpp import BadSyntax, Instance, Program, SourceFile, SourceTree
from opconv.cpp.machine import as_give_up
from opconv.language import tr, tr_later
from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.folders import Tree
from opconv.operators.declared.readers.opdef_toolkit import Definition, library

_MAX_CLASSES = 8
_SYNTAX_ERROR = tr_later("it has a syntax error, or uses a macro from a missing header")
_REGISTERED = re.compile(r"OP_ADD\s*\(\s*(\w+)")
_OWN_HEADER = re.compile(r'#\s*include\s*"(?!register/)')


def construct_definitions(
    path: Path, source: str
) -> Iterator[tuple[str, int, list[Definition] | CannotRead]]:
    """Each class's name and line, and what it declares under each setting of the build."""
    try:
        tree = SourceTree(_root(path) if _OWN_HEADER.search(source) else None, library())
        file = tree.from_text(str(path), source)
        statements = file.entries.get("", [])
    except Exception as error:
        raise CannotRead(as_give_up(error).reason, 1) from error
    calls = (_REGISTERED.match(entry.text) for entry in statements)
    names = list(dict.fromkeys(call[1] for call in calls if call))
    if not names and "OP_ADD" in file.text:
        raise CannotRead(tr(_SYNTAX_ERROR), file.text.count("\n", 0, file.text.rfind("OP_ADD")))
    if not 0 < len(names) <= _MAX_CLASSES:
        raise CannotRead(tr("it registers {count} classes with OP_ADD", count=len(names)), 1)
    for name in names:
        line = next((entry.line for entry in file.entries.get(name, ()) if entry.kind == "class"), 1)
        try:
            yield name, line, _construct(Program(tree, [file]), file, name)
        except CannotRead as error:
            yield name, line, error


def _root(path: Path) -> Path:
    folder = path.resolve().parent
    folders = Tree()
    # Without a repository, operators that lie side by side may still share a header.
    return folders.repository_above(folder) or (folders.operator_above(folder) or folder).parent


def _construct(program: Program, file: SourceFile, name: str) -> list[Definition]:
    for entry in file.entries[""]:
        if name in re.findall(r"CONFIG\s*\(\s*(\w+)", entry.text):
            raise CannotRead(tr("a chip is registered outside the constructor"), entry.line)
    registration = next(entry for entry in file.entries[""] if name in _REGISTERED.findall(entry.text))
    found = []
    for outcome in program.paths(lambda: program.construct(name, [name], registration)):
        if error := outcome.gave_up:
            raise CannotRead(
                tr(_SYNTAX_ERROR) if isinstance(error, BadSyntax) else error.reason,
                error.site[1] if error.site and error.site[0] == file.path else None,
            )
        if not isinstance(outcome.value, Instance) or not isinstance(outcome.value.native, Definition):
            raise CannotRead(tr("{name} is not a class that derives directly from OpDef", name=name))
        found.append(outcome.value.native)
    return found
