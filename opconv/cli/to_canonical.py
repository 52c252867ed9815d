"""`opconv to-canonical`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import typer

from opconv.cli.console import print_bytes, say, say_findings
from opconv.cli.inputs import Force, Output, Paths, on_project
from opconv.cli.saving import case_outputs
from opconv.convert.overwriting import CaseOutputs
from opconv.convert.search import CaseSource
from opconv.language import tr
from opconv.model.codec import encode_cases
from opconv.model.findings import Finding
from opconv.project.project import Project
from opconv.support.files import atomic_write
from opconv.support.words import counted


@on_project(ops=False)
def to_canonical(
    project: Project,
    paths: Paths,
    output: Output = None,
    force: Force = False,
) -> None:
    """Read cases of any format into canonical JSON Lines.

    \b
    Examples:
      opconv to-canonical ops-math ops-nn -o cases.jsonl
      opconv to-canonical rows.csv --header testcase_name,op_name,input_shapes,...
    """
    outputs = case_outputs(project, paths, output, force)
    sources = outputs.sources
    cases = files = errors = 0
    with _destination(outputs, output) as emit:
        for lines, count, findings in project.each(partial(_convert, project), sources, "Reading"):
            emit(lines)
            say_findings(findings)
            cases += count
            files += bool(count)
            errors += sum(finding.severity == "error" for finding in findings)
        if not cases:
            say(
                tr("no case was read")
                if errors
                else tr("no case was found in {paths}", paths=", ".join(paths))
            )
            raise typer.Exit(1)  # which also leaves an old output file as it is
    unread = tr("; {errors} left something unread", errors=counted(errors, "error")) if errors else ""
    say(
        tr(
            "read {cases} from {files}{unread}",
            cases=counted(cases, "case"),
            files=counted(files, "file"),
            unread=unread,
        )
    )
    raise typer.Exit(1 if errors else 0)


@contextmanager
def _destination(outputs: CaseOutputs, output: Path | None) -> Iterator[Callable[[bytes], object]]:
    if output is None or str(output) == "-":
        yield print_bytes
        return
    outputs.check(output)
    with atomic_write(output) as stream:
        yield stream.write
    outputs.note(output)


def _convert(project: Project, source: CaseSource) -> tuple[bytes, int, list[Finding]]:
    file = project.read(source)
    if file is None:
        return b"", 0, []
    return (
        encode_cases(file.cases),
        len(file.cases),
        [finding for finding in file.findings if finding.severity != "note"],
    )
