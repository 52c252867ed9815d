"""`opconv minimize`."""

import typer

from opconv.cli.console import say, say_findings
from opconv.cli.inputs import Force, Paths, on_project
from opconv.cli.saving import Destination, To, case_outputs, check_destination, save_canonical, save_converted
from opconv.language import tr
from opconv.project.project import Project
from opconv.support.words import counted


@on_project()
def minimize(
    project: Project,
    paths: Paths,
    output: Destination,
    to: To = None,
    force: Force = False,
) -> None:
    """Write the cheapest cases, by bytes of tensors, that cover all that the given ones cover.

    \b
    Examples:
      opconv minimize math/add -o smoke.jsonl
      opconv minimize . --from ttk --to ttk -o ../smoke/
    """
    from opconv.coverage.minimize import minimized
    from opconv.migrate.files import converted

    check_destination(output, to)
    outputs = case_outputs(project, paths, output, force)
    subset = minimized(project, outputs.sources)
    say_findings(subset.findings)
    if not subset.kept:
        if subset.cases:
            say(tr("no case is enabled and meant to succeed in {paths}", paths=", ".join(paths)))
        else:
            say(tr("no case was found in {paths}", paths=", ".join(paths)))
        raise typer.Exit(1)
    refused = 0
    if to is None:
        save_canonical(outputs, output, subset.kept)
    else:
        refused = len(subset.kept) - save_converted(outputs, converted(project, subset.kept, output, to))
    say(
        tr(
            "kept {count:,} of {cases}, with {kept_bytes:,} of {bytes} of tensors",
            count=len(subset.kept),
            cases=counted(subset.cases, "case"),
            kept_bytes=subset.kept_bytes,
            bytes=counted(subset.bytes, "byte"),
        )
    )
    if subset.unproven:
        say(
            tr(
                "for {operators} the search was cut short; a cheaper subset may exist",
                operators=counted(subset.unproven, "operator"),
            )
        )
    if refused:
        say(
            tr(
                "{refused:,} of them could not be written, so {output} covers less",
                refused=refused,
                output=output,
            )
        )
    raise typer.Exit(1 if subset.findings or refused else 0)
