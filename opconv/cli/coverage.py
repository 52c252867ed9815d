"""`opconv coverage`."""

from contextlib import suppress
from enum import Enum
from importlib import import_module
from pathlib import Path
from typing import Annotated, Literal

import typer

from opconv.cli.console import ClosedPipe, results, say, say_findings
from opconv.cli.inputs import Force, Output, on_project, protect
from opconv.language import join_messages, tr
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import refuse_overwrite
from opconv.support.words import counted


class Gate(str, Enum):
    LOSS = "loss"
    UNTESTED = "untested"


@on_project()
def coverage(
    project: Project,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="[PATH...]", help="Files, folders, or -. Default: this folder."),
    ] = None,
    output_format: Annotated[
        Literal["text", "json", "markdown", "html"], typer.Option(help="How the report is written.")
    ] = "text",
    output: Output = None,
    chip: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this chip, such as ascend950.")
    ] = None,
    fail_under: Annotated[
        float | None,
        typer.Option(metavar="PERCENT", help="Fail if a smaller share of kernel combinations is covered."),
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Show what was gained and lost since the branch left REF."),
    ] = None,
    fail_on: Annotated[
        list[Gate] | None,
        typer.Option(
            help="With --since: fail on lost coverage, or on a new operator with no case. Repeatable."
        ),
    ] = None,
    fail_under_new: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT", help="With --since: the same as --fail-under, for newly declared combinations."
        ),
    ] = None,
    runs: Annotated[
        list[Path] | None,
        typer.Option("--results", metavar="FILE", help="The JSON of `opconv run`: show what really passed."),
    ] = None,
    own_code: Annotated[
        bool | None,
        typer.Option(
            "--own-code/--no-own-code",
            help="Ask operators which cells they refuse. Default: for up to 12 operators.",
            show_default=False,
        ),
    ] = None,
    force: Force = False,
) -> None:
    """Measure cases against what their operators declare.

    \b
    Examples:
      opconv coverage math/add
      opconv coverage --chip ascend950 --output-format html -o coverage.html
      opconv coverage --since origin/master --fail-on loss --output-format markdown
    """
    from opconv.coverage.gates import failed_gates
    from opconv.coverage.measuring import measured, with_refusals
    from opconv.coverage.reports.figures import figure
    from opconv.project.since import change_since

    paths = paths or ["."]
    for option, limit in (("--fail-under", fail_under), ("--fail-under-new", fail_under_new)):
        if limit is not None and not 0 <= limit <= 100:
            raise OpconvError(tr("{option} takes a percentage from 0 to 100", option=option))
    if since is None and (fail_on or fail_under_new is not None):
        raise OpconvError(tr("--fail-on and --fail-under-new judge a change, so they need --since REF"))
    if since is not None and "-" in paths:
        raise OpconvError(
            tr("--since compares files with their earlier versions, and standard input has none")
        )
    detail: Literal["text", "none"] = "text" if output_format == "html" else "none"
    sources = project.find(paths)
    protect(sources, output, force=force)
    if output:
        refuse_overwrite(output, runs or ())
    change = None if since is None else change_since(project, since, paths)
    for text in change.warnings if change else ():
        say(tr("warning: {text}", text=text))
    whole = fail_under is not None or output_format in ("json", "html")
    project = change.project if change else project
    measure = measured(project, paths, sources, chip, runs or (), change, detail, whole)
    if own_code is None:
        own_code = measure.is_about_few
    # The text and Markdown of a change show no empty cells.
    if own_code and (change is None or output_format in ("json", "html")):
        measure = with_refusals(project, measure)
    say_findings(measure.findings)
    report = import_module(
        f"opconv.coverage.reports.{'machine' if output_format == 'json' else output_format}"
    )
    with suppress(ClosedPipe), results(output) as emit:
        emit(report.render(measure))

    known = tr(", {with_verdict:,} of them with a result", with_verdict=measure.with_verdict) if runs else ""
    said = [tr("read {cases}{known}", cases=counted(measure.cases, "case"), known=known)]
    if not measure.is_whole:
        said = [
            tr(
                "read {cases} that the change may bear on{known}",
                cases=counted(measure.cases, "case"),
                known=known,
            )
        ]
    if measure.findings:
        said.append(tr("{errors} left something unread", errors=counted(len(measure.findings), "error")))
    elif not measure.cases and measure.is_whole:
        said = [tr("no case was found in {paths}", paths=", ".join(paths))]
    if measure.unreadable:
        said.append(
            tr(
                "the figures leave out {definitions}",
                definitions=counted(len(measure.unreadable), "unreadable definition"),
            )
        )
    say(join_messages(tr("; "), said))
    share = figure(measure.kernels).percent
    is_under = fail_under is not None and (share is None or share < fail_under)
    if is_under:
        what = tr("no combination is declared here, which") if share is None else f"{share:.1f}%"
        say(tr("{what} falls short of --fail-under {fail_under:g}", what=what, fail_under=fail_under))
    failed = []
    if measure.changes:
        failed = list(failed_gates(measure.changes, [gate.value for gate in fail_on or ()], fail_under_new))
    for text in failed:
        say(text)
    blocking = list(measure.newly_unread)
    why = tr("the change leaves this unread")
    if not blocking and fail_under and not is_under:
        blocking = list(measure.flattering)
        why = tr(
            "--fail-under {fail_under:g} is not shown to be met, since the share leaves this out",
            fail_under=fail_under,
        )
        why += "" if change else tr(" (--since REF allows what was unread at REF)")
    if blocking:
        say(why + ":")
        say_findings(blocking)
    # An old unread case must not keep a gate shut for good.
    has_unread = bool(measure.findings) and fail_under is None and since is None
    found_nothing = measure.is_whole and not measure.entries and not measure.cases
    raise typer.Exit(1 if is_under or failed or blocking or has_unread or found_nothing else 0)
