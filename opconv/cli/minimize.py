"""`opconv minimize`."""

import typer

from opconv.cli.console import say, say_findings
from opconv.cli.inputs import Encoding, Force, From, Header, Inputs, Jobs, Ops, Paths
from opconv.cli.saving import Destination, To, case_outputs, check_destination, save_canonical, save_converted
from opconv.support.words import counted


def minimize(
    paths: Paths,
    output: Destination,
    to: To = None,
    force: Force = False,
    ops: Ops = None,
    format: From = None,
    encoding: Encoding = None,
    header: Header = None,
    jobs: Jobs = None,
) -> None:
    """Write the cheapest cases, by bytes of tensors, that cover all that the given ones cover.

    \b
    Examples:
      opconv minimize math/add -o smoke.jsonl
      opconv minimize . --from ttk --to ttk -o ../smoke/
    """
    from opconv.coverage.measuring import new_job
    from opconv.coverage.minimize import minimized
    from opconv.migrate.references import Surroundings
    from opconv.migrate.saving import converted

    check_destination(output, to)
    inputs = Inputs(format, encoding, header, jobs)
    outputs = case_outputs(inputs, paths, output, force)
    sources = outputs.sources
    job = new_job(inputs.options, inputs.settings, inputs.settings_folder, ops or (), detail="sizes")
    subset = minimized(job, sources, lambda work, batches: inputs.each(work, batches, "Reading"))
    say_findings(subset.findings)
    if not subset.kept:
        why = "is enabled and meant to succeed" if subset.cases else "was found"
        say(f"no case {why} in {', '.join(paths)}")
        raise typer.Exit(1)
    refused = 0
    if to is None:
        save_canonical(outputs, output, subset.kept)
    else:
        surroundings = Surroundings.of(inputs.settings, inputs.settings_folder, ops or ())
        refused = len(subset.kept) - save_converted(outputs, converted(subset.kept, output, to, surroundings))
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
