"""Where the commands that write cases put them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opconv.cli.console import print_bytes, say
from opconv.cli.inputs import ToolChoice
from opconv.cli.losses import say_losses
from opconv.convert.overwriting import COPY, CaseOutputs
from opconv.model.case import Case, Tool
from opconv.model.codec import encode_cases
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import real_path, refuse_overwrite
from opconv.support.links import refuse_links

if TYPE_CHECKING:
    from opconv.migrate.files import Conversion

Destination = Annotated[
    Path, typer.Option("--output", "-o", help="A file, or with --to also a folder that mirrors the sources.")
]
To = Annotated[
    ToolChoice | None,
    typer.Option(help="Write for this tool. Default: canonical."),
]


def check_destination(output: Path, to: Tool | None) -> None:
    """A wrong name fails before the work, not after it."""
    from opconv.migrate.files import is_file_target

    if to and str(output) == "-":
        raise OpconvError("with --to, -o takes a file or a folder")
    if to:
        is_file_target(output, to)
    elif output.suffix.lower() in (".csv", ".xlsx", ".json"):
        raise OpconvError(f"{output} is not a name for JSON Lines; use .jsonl, or name its format with --to")


def case_outputs(
    project: Project, paths: Sequence[str], output: Path | None, force: bool, maker: str = COPY
) -> CaseOutputs:
    """Find the sources. An earlier output in a folder that is read is not one of them."""
    outputs = CaseOutputs(paths, project.find(paths), project.options, force, maker)
    if output is None or str(output) == "-":
        return outputs
    if not force:
        refuse_links(output, paths)
    target = real_path(output)
    if target.is_dir() and any(real_path(path).is_relative_to(target) for path in paths):
        return outputs  # with `-o .`, what was written earlier has become a part of the suite
    sources = [
        source
        for source in outputs.sources
        if source.named
        or not real_path(source.path).is_relative_to(target)
        or not (force or outputs.is_earlier_output(Path(source.path)))
    ]
    refuse_overwrite(output, (Path(source.path) for source in sources))
    return replace(outputs, sources=sources)


def save_canonical(outputs: CaseOutputs, output: Path, cases: Sequence[Case]) -> None:
    if str(output) == "-":
        print_bytes(encode_cases(cases))
    else:
        outputs.write({output: encode_cases(cases)})


def save_texts(outputs: CaseOutputs, conversion: "Conversion") -> None:
    origins = {path: conversion.origins[str(path).casefold()] for path in conversion.texts}
    read = {real_path(source.path): source for source in outputs.sources}
    for path in conversion.texts:
        source = read.get(real_path(path))
        if source and (source.named or not outputs.is_earlier_output(path)):
            refuse_overwrite(path, [Path(source.path)])
    outputs.write({path: text.encode() for path, text in conversion.texts.items()}, origins)
    for path in conversion.left_behind():
        say(f"note: the cases refer to {path}, which is not there; paths are written as they were")


def save_converted(outputs: CaseOutputs, conversion: "Conversion") -> int:
    """Write the files and say what they lose. Gives the number of cases in them."""
    save_texts(replace(outputs, spares_other_files=True), conversion)
    say_losses(conversion.losses)
    return conversion.losses.written
