"""The options of every command that reads cases, and the files that they lead to."""

from collections.abc import Callable, Sequence
from functools import wraps
from inspect import Signature, signature
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from opconv.cli.console import Lang, with_progress
from opconv.convert.formats import DEFAULT_TOOL, SUFFIXES, TOOLS
from opconv.convert.overwriting import check_report
from opconv.convert.search import CaseSource
from opconv.language import locale_language, set_language
from opconv.project.project import Project
from opconv.support.files import refuse_overwrite

if TYPE_CHECKING:
    FormatChoice = str
    ToolChoice = str
    DeviceToolChoice = str
    DialectChoice = str
else:
    _DEFAULT_FIRST = {DEFAULT_TOOL: TOOLS[DEFAULT_TOOL]} | TOOLS
    FormatChoice, ToolChoice = Literal[tuple(SUFFIXES)], Literal[tuple(TOOLS)]
    DeviceToolChoice = Literal[tuple(name for name, tool in _DEFAULT_FIRST.items() if tool.device_files)]
    DialectChoice = Literal[tuple(d for tool in _DEFAULT_FIRST.values() for d in tool.dialects)]

Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")]
Force = Annotated[
    bool, typer.Option("--force", help="Write even through a link, or over cases that exist nowhere else.")
]


def _open_project(
    ops: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", exists=True, help="Also look here for operator definitions."),
    ] = None,
    format: Annotated[
        FormatChoice | None, typer.Option("--from", help="Read only this format, where content would decide.")
    ] = None,
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="For text that is not UTF-8, UTF-16 or GB18030.")
    ] = None,
    header: Annotated[
        str | None, typer.Option(metavar="COLUMNS", help="Comma-joined names, for a table without a header.")
    ] = None,
    jobs: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Worker processes. Default: up to 4, for large inputs."),
    ] = None,
    plugins: Annotated[
        bool,
        typer.Option(
            "--plugins", help="Run the repository's own Python: goldens, executors, input functions."
        ),
    ] = False,
    allow_network: Annotated[
        bool, typer.Option("--allow-network", help="Let the code that --plugins runs use the network.")
    ] = False,
    lang: Lang = None,
) -> Project:
    set_language(lang or locale_language())  # for a fault in the settings
    fields = {"plugins": plugins, "allow_network": allow_network, "jobs": jobs, "progress": with_progress}
    project = Project.here(ops or (), format, encoding, header, **fields)
    set_language(lang or project.settings.language or locale_language())
    return project


def on_project(
    ops: bool = True, plugins: bool = False
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Gives a command the shared options, and the project that they describe as its first argument."""
    is_wanted = {"ops": ops, "plugins": plugins, "allow_network": plugins}
    shared = [one for one in signature(_open_project).parameters.values() if is_wanted.get(one.name, True)]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def with_options(**options: Any) -> None:
            command(_open_project(**{one.name: options.pop(one.name) for one in shared}), **options)

        _, *own = signature(command).parameters.values()
        with_options.__signature__ = Signature([*own, *shared])  # type: ignore[attr-defined]
        with_options.__annotations__ = {one.name: one.annotation for one in (*own, *shared)}
        return with_options

    return decorate


def protect(sources: Sequence[CaseSource], *reports: Path | None, force: bool = False) -> None:
    """Before the work: refuse a report that would replace a case file or go through a repository's link."""
    for report in reports:
        if report and str(report) != "-":
            refuse_overwrite(report, (Path(source.path) for source in sources if source.named))
            check_report(report, force)
