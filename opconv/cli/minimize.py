"""`opconv minimize`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from opconv.cli.console import results, say, say_findings
from opconv.cli.inputs import Encoding, From, Header, Inputs, Jobs, Ops, Paths, protect
from opconv.cli.losses import say_losses
from opconv.model.codec import encode_cases
from opconv.support.errors import OpconvError
from opconv.support.words import counted


def minimize(
    paths: Paths,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A file, or with --to also a folder that mirrors the sources."),
    ],
    to: Annotated[
        Literal["atk", "msopst", "ttk"] | None, typer.Option(help="The format to write. Default: canonical.")
    ] = None,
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
      opconv minimize . --from ttk --to ttk -o smoke/
    """
    from opconv.api.measuring import new_job
    from opconv.api.minimizing import minimized
    from opconv.convert.writing import is_file_target

    if to:
        is_file_target(output, to)  # refuses a wrong name before the work
    elif output.suffix.lower() in (".csv", ".xlsx"):
        raise OpconvError(f"{output} is not a name for JSON Lines; pass --to ttk for a table")
    inputs = Inputs(format, encoding, header, jobs)
    sources = inputs.find(paths)
    protect(sources, output)
    job = new_job(inputs.options, inputs.settings, inputs.settings_folder, ops or (), detail="sizes")
    subset = minimized(job, sources, lambda work, batches: inputs.each(work, batches, "Reading"))
    say_findings(subset.findings)
    if not subset.kept:
        why = "is enabled and meant to succeed" if subset.cases else "was found"
        say(f"no case {why} in {', '.join(paths)}")
        raise typer.Exit(1)
    refused = 0
    if to is None:
        with results(output) as emit:
            emit(encode_cases(subset.kept))
    else:
        from opconv.api.migrating import write_cases

        protected = [Path(source.path) for source in sources if source.content is None]
        losses = write_cases(subset.kept, output, to, ops=job.lookup.ops, protected=protected)
        say_losses(losses)
        refused = len(subset.kept) - losses.written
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
