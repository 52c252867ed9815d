"""`opconv minimize`."""

import typer

from opconv.cli.console import say, say_findings
from opconv.cli.inputs import Force, Paths, on_project
from opconv.cli.saving import Destination, To, case_outputs, check_destination, save_canonical, save_converted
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
        why = "is enabled and meant to succeed" if subset.cases else "was found"
        say(f"no case {why} in {', '.join(paths)}")
        raise typer.Exit(1)
    refused = 0
    if to is None:
        save_canonical(outputs, output, subset.kept)
    else:
        refused = len(subset.kept) - save_converted(outputs, converted(project, subset.kept, output, to))
    say(
        f"kept {len(subset.kept):,} of {counted(subset.cases, 'case')}, "
        f"with {subset.kept_bytes:,} of {counted(subset.bytes, 'byte')} of tensors"
    )
    if subset.unproven:
        say(
            f"for {counted(subset.unproven, 'operator')} the search was cut short; a cheaper subset may exist"
        )
    if refused:
        say(f"{refused:,} of them could not be written, so {output} covers less")
    raise typer.Exit(1 if subset.findings or refused else 0)
