"""The `opconv` command. Each sub-command is one module that imports what it needs when it runs."""

import gc
import signal
import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Annotated

import typer

from opconv import __version__
from opconv.cli.console import say
from opconv.language import tr
from opconv.support.errors import OpconvError

# Each is a function in the module of the same name.
COMMANDS = (
    "to-canonical", "convert", "lint", "rule", "dedup", "run", "gen-data",
    "coverage", "fill", "minimize", "layout", "schema",
)  # fmt: skip


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"opconv {__version__}")
        raise typer.Exit


def opconv(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Lint, convert, run and measure test cases for Ascend operators.

    Exit status: 0 fine, 1 the cases fall short, 2 the command could not run.

    \b
    Examples:
      opconv to-canonical ops-math -o cases.jsonl
      opconv lint --since origin/master
      opconv run math/add --plugins
    """


def application(commands: Iterable[str] = COMMANDS) -> typer.Typer:
    app = typer.Typer(
        add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
    )
    app.callback()(opconv)
    for command in commands:
        name = command.replace("-", "_")
        app.command(command)(getattr(import_module(f"opconv.cli.{name}"), name))
    return app


def main() -> None:
    # Cases hold no reference cycles, and the collector would spend a fifth of a run looking for them.
    gc.set_threshold(200_000, 50, 100)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))  # so that no partial file stays
    try:
        # Setting up every command would slow each one's start.
        asked = [word for word in sys.argv[1:2] if word in COMMANDS]
        application(asked or COMMANDS)(prog_name="opconv")
    except (OpconvError, OSError, MemoryError) as error:
        say("opconv: " + (str(error) or tr("out of memory")))
        sys.exit(2)
    finally:
        gc.freeze()  # or Python would search everything once more on its way out
