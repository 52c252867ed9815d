"""`opconv rule`."""

from typing import Annotated

import typer

from opconv.cli.console import print_bytes


def rule(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: list them all.")] = None,
) -> None:
    """Explain a lint rule, or list them all.

    \b
    Example:
      opconv rule misspelt-attr
    """
    from opconv.validators.registry import all_rules, named_rule

    if name is None:
        text = "".join(f"{one.name:24} {one.severity:8} {one.summary}\n" for one in all_rules().values())
    else:
        one = named_rule(name)
        text = f"{one.name} ({one.severity})\n\n{one.doc}\n"
    print_bytes(text.encode())
