"""`opconv to-canonical`."""

from functools import partial

import typer

from opconv.cli.console import results, say, say_findings
from opconv.cli.inputs import Encoding, From, Header, Inputs, Jobs, Output, Paths, protect
from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.model.codec import encode_cases
from opconv.model.findings import Finding
from opconv.support.words import counted


def to_canonical(
    paths: Paths,
    output: Output = None,
    format: From = None,
    encoding: Encoding = None,
    header: Header = None,
    jobs: Jobs = None,
) -> None:
    """Read cases of any format into canonical JSON Lines.

    \b
    Examples:
      opconv to-canonical ops-math ops-nn -o cases.jsonl
      opconv to-canonical rows.csv --header testcase_name,op_name,input_shapes,...
    """
    inputs = Inputs(format, encoding, header, jobs)
    sources = inputs.find(paths)
    protect(sources, output)
    cases = files = errors = 0
    with results(output) as emit:
        for lines, count, findings in inputs.each(partial(_convert, inputs.options), sources, "Reading"):
            emit(lines)
            say_findings(findings)
            cases += count
            files += bool(count)
            errors += sum(finding.severity == "error" for finding in findings)
        if not cases:
            say("no case was read" if errors else f"no case was found in {', '.join(paths)}")
            raise typer.Exit(1)  # which also leaves an old output file as it is
    unread = f"; {counted(errors, 'error')} left something unread" if errors else ""
    say(f"read {counted(cases, 'case')} from {counted(files, 'file')}{unread}")
    raise typer.Exit(1 if errors else 0)


def _convert(options: ReadOptions, source: CaseSource) -> tuple[bytes, int, list[Finding]]:
    file = read_source(source, options)
    if file is None:
        return b"", 0, []
    return (
        encode_cases(file.cases),
        len(file.cases),
        [finding for finding in file.findings if finding.severity != "note"],
    )
