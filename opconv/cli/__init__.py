"""The `opconv` command. Each sub-command is one module that imports what it needs when it runs."""

import os
import sys
from typing import Annotated

import typer

from opconv import __version__
from opconv.cli import layout
from opconv.support.errors import OpconvError

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command("layout")(layout.layout)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"opconv {__version__}")
        raise typer.Exit


@app.callback()
def opconv(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Read, convert, lint and deduplicate test cases for Ascend operators."""


def main() -> None:
    try:
        app(prog_name="opconv")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(0)
    except (OpconvError, OSError) as error:
        print(f"opconv: {error}", file=sys.stderr)
        sys.exit(2)
