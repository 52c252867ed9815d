"""Where the commands that write cases put them."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opconv.cli.console import print_bytes, say
from opconv.cli.inputs import ToolChoice
from opconv.cli.losses import say_losses
from opconv.convert.overwriting import CaseOutputs
from opconv.language import tr
from opconv.model.case import Case, Tool
from opconv.model.codec import encode_cases
from opconv.project.outputs import case_outputs as case_outputs
from opconv.support.errors import OpconvError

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
        raise OpconvError(tr("with --to, -o takes a file or a folder"))
    if to:
        is_file_target(output, to)
    elif output.suffix.lower() in (".csv", ".xlsx", ".json"):
        raise OpconvError(
            tr(
                "{output} is not a name for JSON Lines; use .jsonl, or name its format with --to",
                output=output,
            )
        )


def save_canonical(outputs: CaseOutputs, output: Path, cases: Sequence[Case]) -> None:
    if str(output) == "-":
        print_bytes(encode_cases(cases))
    else:
        outputs.write({output: encode_cases(cases)})


def save_texts(outputs: CaseOutputs, conversion: "Conversion") -> None:
    from opconv.migrate.converting import save

    for path in save(outputs, conversion).kept:
        say(tr("note: {path} was edited, so it is kept as it is; --force replaces it", path=path))
    for path in conversion.left_behind():
        say(
            tr(
                "note: the cases refer to {path}, which is not there; paths are written as they were",
                path=path,
            )
        )


def save_converted(outputs: CaseOutputs, conversion: "Conversion") -> int:
    """Write the files and say what they lose. Gives the number of cases in them."""
    save_texts(replace(outputs, spares_other_files=True), conversion)
    say_losses(conversion.losses)
    return conversion.losses.written
