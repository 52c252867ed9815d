"""`opconv fill`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from opconv.cli.console import say, say_findings
from opconv.cli.inputs import Force, Paths, on_project
from opconv.cli.saving import Destination, To, case_outputs, check_destination, save_canonical, save_converted
from opconv.convert.formats import traits_of
from opconv.convert.overwriting import FILL
from opconv.generate.request import Depth, FillLevel, Request
from opconv.language import tr
from opconv.project.project import Project
from opconv.support.files import shown_path
from opconv.support.words import counted

if TYPE_CHECKING:
    from opconv.generate.fill import Gap


@on_project()
def fill(
    project: Project,
    paths: Paths,
    output: Destination,
    to: To = None,
    chip: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this chip, such as ascend950. Default: all.")
    ] = None,
    level: Annotated[FillLevel, typer.Option(help="Fill kernels, or the dtypes of aclnn APIs.")] = "kernel",
    depth: Annotated[
        Depth,
        typer.Option(help="Only dtypes and formats; also the other cells of coverage; or each two of them."),
    ] = "dtypes",
    refusals: Annotated[
        bool, typer.Option("--refusals", help="Also a case that must fail for each check of the operator.")
    ] = False,
    force: Force = False,
) -> None:
    """Write new cases for the declared dtype and format combinations that have no case.

    Each comes from the operator's nearest case, its unit tests or its documents, and is one that the
    operator's own checks do not refuse. What cannot be filled is listed.

    \b
    Examples:
      opconv fill math/add --chip ascend950 -o new.jsonl
      opconv fill math/add --chip ascend950 --to ttk -o .
      opconv fill math/add --chip ascend950 --depth edges --refusals -o new.jsonl
    """
    from opconv.generate.fill import filled, in_own_files
    from opconv.generate.goldens import MissingGolden, with_goldens

    check_destination(output, to)
    request = Request(chip and chip.lower(), to, level, depth, refusals)
    request.check()
    # An output that was written for another request is not this one's to replace.
    further = [word for word in (level, depth) if word not in ("kernel", "dtypes")] + ["refusals"] * refusals
    outputs = case_outputs(project, paths, output, force, " ".join([FILL, chip or "", *further]))
    filling, unread = filled(project, paths, outputs.sources, request)
    say_findings(unread)
    _say_gaps(filling.gaps + filling.disabled)
    if not filling.declared and not filling.cases:
        if level == "api":
            say(tr("no API with documented dtypes was found in {paths}; see --ops", paths=", ".join(paths)))
            raise typer.Exit(1)
        say(
            tr("no kernel with declared combinations was found in {paths}; see --ops", paths=", ".join(paths))
        )
        raise typer.Exit(1)
    written = len(filling.cases)
    if to is None:
        save_canonical(outputs, output, filling.cases)
    elif filling.cases:
        cases, lacking = filling.cases, list[MissingGolden]()
        if traits_of(to).is_run_by_ci:
            cases, lacking = with_goldens(project, cases)
        written = save_converted(outputs, in_own_files(project, cases, output, to))
        for op, folder, code in lacking:
            say(
                tr(
                    "CI skips the new table of {op} until a Python file in {folder} has its golden:",
                    op=op,
                    folder=shown_path(folder),
                )
            )
            say(*(f"  {line}" for line in code.splitlines()))
    missing = filling.declared - filling.stated
    declared = (
        counted(filling.declared, "combination")
        if level == "kernel"
        else counted(filling.declared, "documented dtype")
    )
    say(
        tr(
            "{missing:,} of {declared} had no case; {count:,} could not be filled",
            missing=missing,
            declared=declared,
            count=len(filling.gaps),
        )
    )
    refused = (
        tr(", and could not write {count:,}", count=len(filling.cases) - written)
        if written < len(filling.cases)
        else ""
    )
    say(
        (
            tr("wrote {cases} to {output}", cases=counted(written, "new case"), output=output)
            if written
            else tr("wrote no new case")
        )
        + refused
    )
    raise typer.Exit(1 if unread or written < len(filling.cases) else 0)


def _say_gaps(gaps: "list[Gap]") -> None:
    groups: dict[tuple[Path, str, str | None, str], list[Gap]] = {}
    for gap in gaps:
        groups.setdefault((gap.folder, gap.op, gap.chip, gap.reason), []).append(gap)
    for (folder, op, chip, reason), group in groups.items():
        say(
            tr(
                "{folder}: not filled for {op} on {chip}: {reason}",
                folder=shown_path(folder),
                op=op,
                chip=chip,
                reason=reason,
            )
            if chip
            else tr(
                "{folder}: not filled for {op}: {reason}", folder=shown_path(folder), op=op, reason=reason
            )
        )
        say(*(f"  {gap.combination}" for gap in group))
