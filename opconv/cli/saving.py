"""Where `fill` and `minimize` put their cases."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opconv.cli.console import say
from opconv.cli.losses import say_losses
from opconv.model.case import Tool
from opconv.support.errors import OpconvError

if TYPE_CHECKING:
    from opconv.convert.writing import Conversion

Destination = Annotated[
    Path, typer.Option("--output", "-o", help="A file, or with --to also a folder that mirrors the sources.")
]
To = Annotated[
    Tool | None,
    typer.Option(help="Write for this tool, and replace no file. Default: canonical."),
]


def check_destination(output: Path, to: Tool | None) -> None:
    """A wrong name fails before the work, not after it."""
    from opconv.convert.writing import is_file_target

    if to and str(output) == "-":
        raise OpconvError("with --to, -o takes a file or a folder")
    if to:
        is_file_target(output, to)
    elif output.suffix.lower() in (".csv", ".xlsx", ".json"):
        raise OpconvError(f"{output} is not a name for JSON Lines; use .jsonl, or name its format with --to")


def save_converted(conversion: "Conversion") -> int:
    """Write the files and say what they lose. Gives the number of cases in them."""
    from opconv.api.saving import save

    save(conversion.texts)
    say_losses(conversion.losses)
    for path in conversion.left_behind():
        say(f"note: the cases refer to {path}, which is not there; paths are written as they were")
    return conversion.losses.written
