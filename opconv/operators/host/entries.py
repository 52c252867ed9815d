"""Finding the function that an operator registers for tiling, InferShape or InferDataType."""

# Paths are text here, as making and hashing `Path` objects is slow.
# ruff: noqa: PTH119, PTH120

import os
import re
from typing import Any, Literal, NamedTuple

from opconv.cpp import (
    Enumerator,
    GiveUp,
    Instance,
    Opaque,
    Pointer,
    Program,
    SourceFile,
    SourceTree,
    describe,
)
from opconv.cpp.macros import arguments_at
from opconv.cpp.memory import spoil, spoil_through
from opconv.language import tr
from opconv.operators.host import sources
from opconv.operators.host.contexts import ParseContext
from opconv.operators.host.platform import Platform
from opconv.operators.host.toolkit import Implementation

Stage = Literal["Tiling", "InferShape", "InferDataType"]
_MENTIONS = {
    "Tiling": "tiling",
    "InferShape": "infer_?shape",
    "InferDataType": "infer_?(?:out)?d(?:ata)?_?type",
}
_FROM_THE_BUILD = "what was found out when the kernel was compiled is not known"


class EntryPoint(NamedTuple):
    program: Program
    function: Any
    registration: Implementation | None = None
    compile_info: Any = None


def with_compile_info(entry: EntryPoint, op: str, chip: str | None) -> EntryPoint:
    """The entry with what TilingParse notes, if that succeeds in one way. Else only the chip is taken."""
    program, registration = entry.program, entry.registration
    if not registration or not registration.compile_info:
        return entry
    contexts: list[ParseContext] = []
    found: list[Any] = []

    def run() -> Any:
        contexts.append(ParseContext(op, chip, _unset(registration.compile_info.default(False))))
        return program.call(registration.functions["TilingParse"], [contexts[-1]])

    for outcome in program.paths(run):
        program.machine.changed_earlier |= program.machine.variables.keys()
        if outcome.gave_up or not isinstance(outcome.value, int) or (found and outcome.value == 0):
            return entry._replace(compile_info=_only_the_chip(found[0], chip)) if found else entry
        found += [contexts[-1].info.get()] * (outcome.value == 0)
    if not found or not isinstance(found[0], Instance):
        return entry
    # What TilingParse leaves alone may come from the kernel's build instead.
    untouched = next(program.paths(lambda: registration.compile_info.default(False))).value
    for name, value in untouched.fields.items():
        if not isinstance(value, int | float) and describe(value) == describe(found[0].fields[name]):
            found[0].fields[name] = Opaque(_FROM_THE_BUILD)
    return entry._replace(compile_info=found[0])


def _only_the_chip(info: Any, chip: str | None) -> Instance | None:
    """Unknown, except where it holds the chip's own architecture or version."""
    if not isinstance(info, Instance):
        return None
    platform = Platform(chip)
    own = {describe(platform.architecture()), describe(platform.soc_version())}
    kept = {name: one for name, one in info.fields.items() if type(one) is Enumerator and one.name in own}
    spoil_through(info, _FROM_THE_BUILD)
    info.fields.update(kept)
    return info


def _unset(info: Any) -> Any:
    """With its numbers unknown, so that one which TilingParse sets to its default still counts as set."""
    for name, value in info.fields.items() if isinstance(info, Instance) else ():
        if isinstance(value, int | float):
            spoil(Pointer(info.fields, name), _FROM_THE_BUILD)
    return info


def find_entry(
    tree: SourceTree, folder: str, op: str, stage: Stage, architectures: tuple[str, ...]
) -> EntryPoint:
    """Raises `GiveUp` unless there is exactly one for these architectures."""
    own = sources.own_sources(tree, folder)
    found = _among(tree, folder, own, op, stage, architectures)
    if found is None:
        shared = [
            path
            for path in sources.related_sources(tree, folder, [])
            if re.search(rf"\(\s*{op}\s*[,)]", tree.text(path) or "")
        ]
        found = _among(tree, folder, shared + own, op, stage, architectures) if shared else None
    if found is None:
        raise GiveUp(
            tr("the operator registers no Tiling for this chip that can be found")
            if stage == "Tiling"
            else tr("the operator registers no {stage} that can be found", stage=stage)
        )
    return found


def _among(
    tree: SourceTree, folder: str, paths: list[str], op: str, stage: Stage, architectures: tuple[str, ...]
) -> EntryPoint | None:
    ranks = {}  # the chip's own files come first, and those for the graph after those for the host
    for path in paths:
        architecture, text = sources.architecture_of(path, folder), tree.text(path) or ""
        if re.search(_MENTIONS[stage], text, re.IGNORECASE):
            if architecture is None or architecture in architectures:
                ranks[path] = int(architecture is None) + 2 * (f"{os.sep}op_graph{os.sep}" in path)
            elif stage != "Tiling":  # shapes do not depend on the chip
                ranks[path] = 4
    files = {
        file: rank
        for path, rank in sorted(ranks.items(), key=lambda item: item[1])
        if (file := tree.open(path))
    }
    program = Program(tree, files)
    candidates = [
        (rank, point) for file, rank in files.items() for point in _registered(program, file, op, stage)
    ]
    best = [point for rank, point in candidates if rank == candidates[0][0]]
    if len({id(point.function) for point in best}) > 1:
        raise GiveUp(tr("the operator registers more than one {stage}", stage=stage))
    if best and isinstance(best[0].function, Opaque):
        raise GiveUp(best[0].function.reason)
    if best and stage == "Tiling":
        if any("DoTilingImpl" in file.text or _borrows(file, folder) for file in files):
            program.sources += _templates_elsewhere(tree, folder, op, architectures, list(files))
        for file in program.sources:
            _register_templates(program, file)
    return best[0] if best else None


def _borrows(file: SourceFile, folder: str) -> bool:
    """Whether it includes a registry, and a header of the operator next door."""
    parent = os.path.dirname(folder) + os.sep
    next_door = any(path.startswith(parent) and not path.startswith(folder + os.sep) for path in file.visible)
    return next_door and any("registry" in os.path.basename(path) for path in file.visible)


def _templates_elsewhere(
    tree: SourceTree, folder: str, op: str, architectures: tuple[str, ...], own: list[SourceFile]
) -> list[SourceFile]:
    """The files of related operators that register a tiling class for this one."""
    registers = re.compile(rf'REGISTER\w*\(\s*"?{op}"?\s*,')
    found = [
        tree.open(path)
        for path in sources.related_sources(tree, folder, [path for file in own for path in file.visible])
        if sources.architecture_of(path, folder) in (None, *architectures)
        and op in (text := tree.text(path) or "")
        and registers.search(text)
    ]
    return [file for file in found if file and file not in own]


def _registered(program: Program, file: SourceFile, op: str, stage: Stage) -> list[EntryPoint]:
    found = []
    if not re.search(rf"\b{op}\b", file.text):
        return []
    for entry in file.entries.get("", ()):
        if entry.text.startswith("__implement") and f'"{op}"' in entry.head[:200]:
            outcome = program.start(entry)
            if outcome.gave_up:
                raise outcome.gave_up
            functions = outcome.value.functions
            if stage in functions:
                found.append(EntryPoint(program, functions[stage], outcome.value))
            elif stage == "InferDataType" and "InferOutDataTypeSameWithFirstInput" in functions:
                found.append(EntryPoint(program, program.evaluate("__same_dtype_as_first_input", entry)))
    for entry in file.entries.get(op, ()) if f"Set{stage}" in file.text else ():  # in the definition
        for call in re.finditer(rf"\bSet{stage}\s*\(", entry.text):
            if arguments := arguments_at(entry.text, call.end()):
                found.append(
                    EntryPoint(program, program.evaluate(file.expand(arguments[0][0], entry.line), entry))
                )
    return found


def _register_templates(program: Program, file: SourceFile) -> None:
    """Run the initializers by which tiling classes enter a registry."""
    for group in list(file.entries.values()):
        for entry in group:
            registers = entry.kind == "variable" and re.search(r"(?i)regist[^;]*<[^;]*\(", entry.text)
            if (registers or entry.text.startswith("__register")) and (error := program.start(entry).gave_up):
                raise error
