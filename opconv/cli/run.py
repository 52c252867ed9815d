"""`opconv run`."""

from collections import Counter
from contextlib import closing, suppress
from typing import Annotated, Literal

import typer

from opconv.cli.console import ClosedPipe, results, say, say_findings
from opconv.cli.inputs import Force, Output, Paths, on_project, protect
from opconv.cli.running import (
    Cases,
    MaxBytes,
    Sample,
    Seed,
    Shard,
    Timeout,
    byte_count,
    shard_numbers,
    stopping_on_interrupt,
    with_tally,
)
from opconv.language import tr
from opconv.project.project import Project
from opconv.support.words import counted


@on_project(plugins=True)
def run(
    project: Project,
    paths: Paths,
    backend: Annotated[
        str,
        typer.Option(metavar="NAME", help="torch, torch:cuda, torch:npu, replay:DIR, or an installed one."),
    ] = "torch",
    case: Cases = None,
    sample: Sample = None,
    max_bytes: MaxBytes = "1GB",
    timeout: Timeout = 120,
    seed: Seed = 0,
    compare: Annotated[
        str | None, typer.Option(metavar="METHOD", help="Compare by this method, not by each case's own.")
    ] = None,
    shard: Shard = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this dask.distributed cluster.")
    ] = None,
    output_format: Annotated[
        Literal["text", "json", "junit"], typer.Option(help="How the results are written.")
    ] = "text",
    verbose: Annotated[bool, typer.Option("--verbose", "-v", help="List every case in the text.")] = False,
    output: Output = None,
    force: Force = False,
) -> None:
    """Run cases, and compare a backend's outputs with a reference.

    \b
    Examples:
      opconv run math/add
      opconv run . --plugins --sample 2 --max-bytes 32MB
      opconv run cases.csv --backend replay:dump --output-format junit -o results.xml
    """
    from opconv.execute import reports
    from opconv.execute.run import Session, case_checker, with_repeat
    from opconv.execute.selection import Selection

    selection = Selection(tuple(case or ()), sample, shard_numbers(shard), byte_count(max_bytes), seed)
    work = case_checker(backend, project.plugins, seed, compare)
    sources = project.find(paths)
    protect(sources, output, force=force)
    session = Session(project, sources, selection, timeout, scheduler)
    reading = project.options
    stated = [
        ("--seed", seed, None), ("--backend", backend, "torch"), ("--compare", compare, None),
        ("--max-bytes", max_bytes, "1GB"), ("--timeout", timeout, 120), ("--from", reading.format, None),
        ("--encoding", reading.encoding, None), ("--header", ",".join(reading.header or ()), ""),
        *(("--ops", path, None) for path in project.ops),
    ]  # fmt: skip
    again = [word for option, value, default in stated if value != default for word in (option, str(value))]
    again += ["--plugins"] if project.plugins else []
    again += ["--allow-network"] if project.allow_network else []

    status, built_in = 1, Counter[str]()
    with suppress(ClosedPipe), stopping_on_interrupt(session), results(output) as emit:
        kinds = {"json": reports.JsonReport, "junit": reports.JUnitReport}
        report = (
            kinds[output_format](emit, backend)
            if output_format in kinds
            else reports.TextReport(emit, backend, verbose)
        )
        with closing(session.answers(work)) as answers:
            for result in with_tally(answers, session, report.tally):
                report.add(with_repeat(result, again))
                built_in.update([result.op] * result.has_only_built_in)
        say_findings(session.unread)
        if built_in:
            cases, ops = (
                counted(built_in.total(), "case"),
                ", ".join(list(built_in)[:5]) + ", ..." * (len(built_in) > 5),
            )
            say(
                tr(
                    "note: {cases} ({ops}) used a built-in reference, which their own tool will not have",
                    cases=cases,
                    ops=ops,
                )
            )
        counts, tally, shortfall = report.counts.copy(), report.tally(), report.nothing_compared()
        is_ok = report.is_ok(len(session.unread), session.stop.is_set())
        report.finish(len(session.unread), session.stop.is_set())
        if output or output_format != "text":
            say(tally)
        if session.stop.is_set():
            status = 130
        elif not sum(counts.values()):
            say(
                tr("no case was selected in {paths}", paths=", ".join(paths))
                if case or shard
                else tr("no case was found in {paths}", paths=", ".join(paths))
            )
        elif shortfall and (output or output_format != "text"):
            say(shortfall)
        elif is_ok:
            status = 0
    raise typer.Exit(status)
