"""`opconv convert`."""

import time
from pathlib import Path
from typing import Annotated

import typer

from opconv.cli.console import has_bar, results, say, say_findings
from opconv.cli.inputs import DialectChoice, Force, Paths, ToolChoice, on_project, protect
from opconv.cli.losses import say_losses, say_readiness
from opconv.cli.saving import save_texts
from opconv.language import tr
from opconv.model.codec import json_report
from opconv.model.findings import Finding
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.words import counted


class Pace:
    """A line of progress now and then, where there is no bar: in a log, or for a few slow files."""

    seconds = 10.0

    def __init__(self, total: int) -> None:
        self._total, self._done, self._said = total, 0, time.monotonic()

    def step(self) -> None:
        self._done += 1
        is_due = time.monotonic() - self._said >= self.seconds
        if is_due and self._done < self._total and not has_bar(self._total):
            say(tr("converted {done:,} of {total:,} files", done=self._done, total=self._total))
            self._said = time.monotonic()


@on_project(plugins=True)
def convert(
    project: Project,
    paths: Paths,
    to: Annotated[ToolChoice, typer.Option(help="The format to write.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .json or .csv file, else a folder that mirrors the sources."),
    ],
    dialect: Annotated[
        DialectChoice | None,
        typer.Option(help="Kernel, API or framework cases, for TTK and ATK. Default: as they are."),
    ] = None,
    lossless: Annotated[
        bool, typer.Option("--lossless", help="Write nothing if anything would be lost.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List every loss here, as JSON.")
    ] = None,
    force: Force = False,
) -> None:
    """Write cases in any of the three formats, and name what is lost.

    \b
    Examples:
      opconv convert edited.jsonl --to ttk -o ttk_kernel_add_st.csv
      opconv convert ops-math --from atk --to ttk -o out/ --report losses.json
      opconv convert math/minimum --from atk --to ttk --dialect kernel -o out/
    """
    from opconv.migrate.converting import convert_all, sources_for

    outputs = sources_for(project, paths, output, to, dialect, force)
    protect(outputs.sources, report, force=force)
    errors, pace = 0, Pace(len(outputs.sources))

    def on_findings(findings: list[Finding]) -> None:
        nonlocal errors
        say_findings(findings)
        pace.step()
        errors += sum(finding.severity == "error" for finding in findings)

    conversion = convert_all(project, outputs, output, to, dialect, on_findings)
    if report and any(
        real_path(report) == real_path(path) for path in (*conversion.texts, *conversion.references)
    ):
        raise OpconvError(tr("{report} is both the report and an output", report=report))
    losses = conversion.losses.items
    say_losses(conversion.losses)
    withheld = lossless and bool(losses or errors)
    if not withheld:
        save_texts(outputs, conversion)
    written = 0 if withheld else conversion.losses.written
    refused = conversion.read - conversion.losses.written
    tables = [] if withheld else conversion.readiness()
    say_readiness(tables)
    if report:
        summary = {"read": conversion.read, "written": written, "refused": refused}
        if lossless:
            summary["withheld"] = conversion.losses.written - written
        with results(report) as emit:
            emit(json_report(summary, losses=losses, tables=tables))
    if not conversion.read:
        say(tr("no case was read") if errors else tr("no case was found in {paths}", paths=", ".join(paths)))
    elif withheld:
        say(tr("wrote 0 of {cases}, as --lossless asks", cases=counted(conversion.read, "case")))
    else:
        files = (
            "" if conversion.is_one_file else tr("{files} in ", files=counted(len(conversion.texts), "file"))
        )
        say(
            tr(
                "wrote {written:,} of {cases} to {files}{output}; refused {refused:,}",
                written=written,
                cases=counted(conversion.read, "case"),
                files=files,
                output=output,
                refused=refused,
            )
        )
    if errors and conversion.read:
        say(
            tr(
                "these counts leave out what could not be read: see the {errors} above",
                errors=counted(errors, "error"),
            )
        )
    if losses and not report:
        say(tr("--report FILE lists every loss and every refused case by name"))
    raise typer.Exit(1 if errors or not written or refused else 0)
