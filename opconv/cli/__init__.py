"""The `opconv` command. Each sub-command is one module that imports what it needs when it runs."""

import gc
import sys
from typing import Annotated

import typer

from opconv import __version__
from opconv.cli import convert, dedup, layout, lint, rule, schema, to_canonical
from opconv.cli.console import say
from opconv.support.errors import OpconvError

app = typer.Typer(
    add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None
)
app.command("to-canonical")(to_canonical.to_canonical)
app.command("convert")(convert.convert)
app.command("lint")(lint.lint)
app.command("rule")(rule.rule)
app.command("dedup")(dedup.dedup)
app.command("layout")(layout.layout)
app.command("schema")(schema.schema)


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
    """Read, convert, lint and deduplicate test cases for Ascend operators.

    Exit status: 0 fine, 1 the cases fall short, 2 the command could not run.

    \b
    Examples:
      opconv to-canonical ops-math -o cases.jsonl
      opconv lint --since origin/master
      opconv dedup math/add --write
    """


def main() -> None:
    # Cases hold no reference cycles, and the collector would spend a fifth of a run looking for them.
    gc.set_threshold(200_000, 50, 100)
    try:
        app(prog_name="opconv")
    except (OpconvError, OSError, MemoryError) as error:
        say(f"opconv: {str(error) or 'out of memory'}")
        sys.exit(2)
