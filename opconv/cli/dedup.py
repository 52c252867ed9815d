"""`opconv dedup`."""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from opconv.cli.console import ClosedPipe, results, say, say_findings
from opconv.cli.inputs import Force, Output, Paths, on_project, protect
from opconv.language import tr, worded
from opconv.model.codec import json_report
from opconv.project.project import Project
from opconv.support.words import counted, log_line

if TYPE_CHECKING:
    from opconv.validators.duplicates.groups import Mark, Twins
    from opconv.validators.duplicates.keeping import TwinChoice


@on_project()
def dedup(
    project: Project,
    paths: Paths,
    write: Annotated[bool, typer.Option("--write", help="Remove the duplicates from their files.")] = False,
    keep_reseeded: Annotated[
        bool,
        typer.Option("--keep-reseeded/--drop-reseeded", help="Spare or remove twins that draw other data."),
    ] = True,
    output_format: Annotated[
        Literal["text", "json"], typer.Option(help="How the groups are written.")
    ] = "text",
    output: Output = None,
    force: Force = False,
) -> None:
    """Find or remove cases that run the same test.

    \b
    Examples:
      opconv dedup math/add
      opconv dedup . --write --drop-reseeded
    """
    from opconv.validators.duplicates.groups import near_duplicates
    from opconv.validators.duplicates.keeping import Standings, plan
    from opconv.validators.duplicates.removal import distinct_files, remove, survey

    sources = project.find(paths)
    protect(sources, output, force=force)
    standings = Standings(source.path for source in sources)
    sources = distinct_files(sources, standings)
    surveys = list(filter(None, project.each(partial(survey, project), sources, "Reading")))
    unread = [finding for file in surveys for finding in file.unread]
    say_findings(unread)
    marks = [mark for file in surveys for mark in file.marks]
    planned, near = plan(marks, standings, keep_reseeded), near_duplicates(marks)
    groups = planned.choices
    to_repair = sum(len(group.repair) for group in groups)
    twins = sum(len(group.drop) for group in groups)
    reseeded = sum(group.is_reseeded(twin) for group in groups for twin in group.drop)
    removed, notes = remove(project, surveys, groups) if write else (0, [])
    with suppress(ClosedPipe), results(output) as emit:
        if output_format == "json":
            summary = {
                "cases": len(marks),
                "duplicates": twins,
                "reseeded": reseeded,
                "spared": planned.reseeded + planned.unsure + to_repair,
                "near": len(near),
                "removed": removed,
            }
            listed = [
                {"keep": _reference(group.keep), "drop": list(map(_reference, group.drop))} for group in near
            ]
            emit(json_report(summary, groups=list(map(_group, groups)), near=listed))
        else:
            emit("".join(f"{log_line(worded(line)[:400])}\n" for line in _lines(groups, near)).encode())
    for note in notes:
        say(note)
    for count, reason in (
        (planned.reseeded, tr("another seed draws other data; --drop-reseeded counts such twins too")),
        (to_repair, tr("the name promises another test")),
        (planned.unsure, tr("the other twin is in a file that is less sure to be kept or run")),
    ):
        if count:
            say(tr("spared {twins}: {reason}", twins=counted(count, "twin"), reason=reason))
    of_them = "" if keep_reseeded else tr(" ({reseeded:,} reseeded)", reseeded=reseeded)
    found = tr(
        "{duplicates}{of_them} among {cases}",
        duplicates=counted(twins, "duplicate"),
        of_them=of_them,
        cases=counted(len(marks), "case"),
    )
    action = (
        tr("; removed {removed:,}", removed=removed)
        if write
        else tr("; --write removes them")
        if twins
        else ""
    )
    say(found + action if marks else tr("no case was found in {paths}", paths=", ".join(paths)))
    raise typer.Exit(1 if unread or not marks or (write and removed < twins) else 0)


def _reference(mark: "Mark") -> dict[str, Any]:
    return {"path": mark.path, "case": mark.case, "index": mark.index}


def _group(group: "TwinChoice") -> dict[str, Any]:
    return {
        "keep": _reference(group.keep),
        "drop": list(map(_reference, group.drop)),
        "reseeded": any(map(group.is_reseeded, group.drop)),
        "repair": [twin.case for twin in group.repair],
    }


def _lines(groups: "list[TwinChoice]", near: "list[Twins]") -> Iterator[str]:
    def named(mark: "Mark", beside: "Mark | None" = None) -> str:
        return (
            tr("{case} (line {line})", case=mark.case, line=mark.line)
            if beside and beside.path == mark.path
            else tr("{case} ({path}:{line})", case=mark.case, path=mark.path, line=mark.line)
        )

    for group in groups:
        yield tr("keep {named}", named=named(group.keep))
        for twin in group.drop:
            reseeded = tr(", reseeded") if group.is_reseeded(twin) else ""
            yield tr("  drop {named}{reseeded}", named=named(twin, group.keep), reseeded=reseeded)
        for twin in group.repair:
            yield tr(
                "  spare {named}; its name promises another test, so repair it instead",
                named=named(twin, group.keep),
            )
    for similar in near:
        yield tr("near duplicates, which are never removed: {named}", named=named(similar.keep))
        yield from (tr("  and {named}", named=named(twin, similar.keep)) for twin in similar.drop)
