"""`opconv rule`."""

from typing import Annotated

import typer

from opconv.cli.console import Lang, choose_language, print_bytes
from opconv.language import worded
from opconv.model.findings import SEVERITY_WORDS


def rule(
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="Default: list them all.")] = None,
    lang: Lang = None,
) -> None:
    """Explain a lint rule, or list them all.

    \b
    Example:
      opconv rule misspelt-attr
    """
    from opconv.validators.registry import all_rules, named_rule

    choose_language(lang)
    if name is None:
        text = "".join(
            f"{one.name:24} {worded(SEVERITY_WORDS[one.severity]):8} {one.summary}\n"
            for one in all_rules().values()
        )
    else:
        one = named_rule(name)
        text = f"{one.name} ({worded(SEVERITY_WORDS[one.severity])})\n\n{one.page}\n"
    print_bytes(text.encode())
