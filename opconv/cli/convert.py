"""`opconv convert`."""

import re
from collections import Counter
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from opconv.cli.console import results, say, say_findings
from opconv.cli.inputs import Encoding, From, Header, Inputs, Jobs, Paths, protect
from opconv.convert.ttk.columns import Dialect
from opconv.model.codec import json_report
from opconv.support.errors import OpconvError
from opconv.support.words import counted

if TYPE_CHECKING:
    from opconv.convert.losses import Loss


def convert(
    paths: Paths,
    to: Annotated[Literal["atk", "msopst", "ttk"], typer.Option(help="The format to write.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .json or .csv file, else a folder that mirrors the sources."),
    ],
    dialect: Annotated[
        Dialect | None, typer.Option(help="The TTK dialect. Default: the first case's.")
    ] = None,
    lossless: Annotated[
        bool, typer.Option("--lossless", help="Write nothing if anything would be lost.")
    ] = False,
    report: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List every loss here, as JSON.")
    ] = None,
    format: From = None,
    encoding: Encoding = None,
    header: Header = None,
    jobs: Jobs = None,
) -> None:
    """Write cases back to the format that they came from.

    Converting from one of the three formats to another is not supported yet.

    \b
    Examples:
      opconv convert edited.jsonl --to ttk -o ttk_kernel_add_st.csv
      opconv convert ops-math --from atk --to atk -o out/
    """
    from opconv.convert.writing import Conversion, convert_source, is_file_target

    if dialect and to != "ttk":
        raise OpconvError("--dialect applies only to --to ttk")
    inputs = Inputs(format, encoding, header, jobs)
    sources = inputs.find(paths)
    protect(sources, output, report)
    conversion = Conversion(output, to, dialect, is_file_target(output, to))
    errors = 0
    for part, findings in inputs.each(
        partial(convert_source, conversion.empty(), inputs.options), sources, "Converting"
    ):
        say_findings(findings)
        errors += sum(finding.severity == "error" for finding in findings)
        conversion.absorb(part)
    conversion.finish()
    protect(sources, *conversion.texts)
    if report and any(report.resolve() == path.resolve() for path in conversion.texts):
        raise OpconvError(f"{report} is both the report and an output")
    losses = conversion.losses.items
    _say_losses(losses)
    say_findings(conversion.losses.objections)
    withheld = lossless and bool(losses or errors)
    for path, text in () if withheld else conversion.texts.items():
        with results(path) as emit:
            emit(text.encode())
    for path in () if withheld else conversion.left_behind():
        say(f"note: the cases refer to {path}, which is not there; paths are written as they were")
    written = 0 if withheld else conversion.losses.written
    if report:
        with results(report) as emit:
            emit(json_report({"read": conversion.read, "written": written}, losses=losses))
    if not conversion.read:
        say("no case was read" if errors else f"no case was found in {', '.join(paths)}")
    else:
        say(
            f"wrote {written:,} of {counted(conversion.read, 'case')}"
            + (", as --lossless asks" if withheld else f" to {output}")
        )
    if losses and not conversion.texts and all(loss.field == "source.format" for loss in losses):
        raise typer.Exit(2)
    raise typer.Exit(1 if errors or not written or written < conversion.read else 0)


def _say_losses(losses: "list[Loss]") -> None:
    def group(loss: "Loss") -> tuple[str, str, str]:
        return (
            loss.kind,
            re.sub(r"\[\d+\]", "[]", loss.field or "case"),
            loss.message if loss.kind == "refused" else "",
        )

    examples = {group(loss): loss for loss in reversed(losses)}
    for key, count in Counter(map(group, losses)).items():
        loss = examples[key]
        more = f", and {count - 1:,} more" if count > 1 else ""
        say(f"{loss.kind} {loss.field or 'case'}: {loss.message}\n  in case {loss.case} of {loss.path}{more}")
