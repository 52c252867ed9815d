"""A whole conversion, for both `opconv convert` and `opconv.convert`."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from opconv.convert.formats import TOOLS
from opconv.convert.overwriting import CaseOutputs
from opconv.language import tr
from opconv.migrate.files import Conversion, convert_source, is_file_target
from opconv.migrate.specs.texts import is_unedited
from opconv.model.case import Tool
from opconv.model.findings import Finding
from opconv.project.outputs import case_outputs
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import atomic_write, real_path, refuse_overwrite


def sources_for(
    project: Project, paths: Sequence[str], output: Path, to: Tool, dialect: str | None, force: bool
) -> CaseOutputs:
    if dialect and dialect not in TOOLS[to].dialects:
        raise OpconvError(tr("{to} has no {dialect} cases", to=to, dialect=dialect))
    return case_outputs(project, paths, output, force).without_own(output, TOOLS[to].suffixes[0])


def convert_all(
    project: Project,
    outputs: CaseOutputs,
    output: Path,
    to: Tool,
    dialect: str | None,
    on_findings: Callable[[list[Finding]], object],
) -> Conversion:
    """Nothing is written yet."""
    conversion = Conversion(output, to, dialect, is_file_target(output, to), project, True)
    for part, findings in project.each(
        partial(convert_source, conversion.empty()), outputs.sources, "Converting"
    ):
        on_findings(findings)
        conversion.absorb(part)
    conversion.finish()
    return conversion


class Saved(NamedTuple):
    """The files that were written beside the tables, and those that were not, as someone has edited them."""

    references: list[Path]
    kept: list[Path]


def save(outputs: CaseOutputs, conversion: Conversion) -> Saved:
    """Write all, or none if one is refused."""
    origins = {path: conversion.origins[str(path).casefold()] for path in conversion.texts}
    read = {real_path(source.path): source for source in outputs.sources}
    for path in conversion.texts:
        source = read.get(real_path(path))
        if source and (source.named or not outputs.is_earlier_output(path)):
            refuse_overwrite(path, [Path(source.path)])
    saved = Saved([], [])
    for path, text in conversion.references.items():
        outputs.check(path, text.encode())
        is_edited = path.is_file() and not outputs.force and not is_unedited(path)
        (saved.kept if is_edited else saved.references).append(path)
    outputs.write({path: text.encode() for path, text in conversion.texts.items()}, origins)
    for path in saved.references:
        with atomic_write(path) as stream:
            stream.write(conversion.references[path].encode())
    return saved
