"""`opconv gen-data`."""

from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from opconv.cli.console import say, say_findings
from opconv.cli.inputs import DeviceToolChoice, Force, Paths, on_project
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
from opconv.language import in_both, join_messages, tr
from opconv.project.project import Project
from opconv.support.words import counted, printable

_NAMED = 3


@on_project(plugins=True)
def gen_data(
    project: Project,
    paths: Paths,
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder for the files.")],
    tool: Annotated[DeviceToolChoice, typer.Option("--for", help="The tool that will read them.")],
    case: Cases = None,
    sample: Sample = None,
    max_bytes: MaxBytes = "1GB",
    timeout: Timeout = 120,
    seed: Seed = 0,
    shard: Shard = None,
    force: Force = False,
) -> None:
    """Write inputs and expected outputs for a run on a device.

    \b
    Examples:
      opconv gen-data ttk_kernel_add_st.csv --for ttk -o data
      opconv gen-data Conv2D_case.json --for msopst --plugins -o out
    """
    from opconv.execute.gen_data import generate
    from opconv.execute.results import VERDICT_WORDS
    from opconv.execute.run import Session
    from opconv.execute.selection import Selection

    selection = Selection(tuple(case or ()), sample, shard_numbers(shard), byte_count(max_bytes), seed)
    session = Session(project, project.find(paths), selection, timeout)
    counts: Counter[str] = Counter()
    remarks: dict[tuple[str, str, str], list[str]] = defaultdict(list)

    def tally() -> str:
        others = (
            tr(", {count:,} {verdict}", count=counts[verdict], verdict=VERDICT_WORDS[verdict])
            for verdict in ("skip", "fail", "error")
            if counts[verdict]
        )
        return tr(
            "wrote {cases} to {output}{others}",
            cases=counted(counts["pass"], "case"),
            output=output,
            others=join_messages("", others),
        )

    with stopping_on_interrupt(session), closing(generate(session, tool, output, force)) as results:
        for result in with_tally(results, session, tally):
            counts[result.verdict] += 1
            if result.verdict in ("fail", "error"):
                say(
                    tr(
                        "{verdict} {case} in {path}: {reason}",
                        verdict=in_both(str.upper, VERDICT_WORDS[result.verdict]),
                        case=printable(result.case),
                        path=result.path,
                        reason=result.reason,
                    )
                )
            elif result.reason:
                remarks[result.path, result.verdict, result.reason].append(result.case)
    for (path, verdict, reason), names in remarks.items():
        more = tr(" and {count:,} more", count=len(names) - _NAMED) if len(names) > _NAMED else ""
        word = tr("skip") if verdict == "skip" else tr("note on")
        say(
            printable(
                tr(
                    "{word} {names}{more} in {path}: {reason}",
                    word=word,
                    names=", ".join(names[:_NAMED]),
                    more=more,
                    path=path,
                    reason=reason,
                )
            )
        )
    say_findings(session.unread)
    if not counts:
        say(
            tr("no case was selected in {paths}", paths=", ".join(paths))
            if case or shard
            else tr("no case was found in {paths}", paths=", ".join(paths))
        )
    say(tally() + tr("; interrupted") * session.stop.is_set())
    fell_short = not counts["pass"] or counts["fail"] or counts["error"] or session.unread
    raise typer.Exit(130 if session.stop.is_set() else 1 if fell_short else 0)
