"""`opconv lint`."""

from collections import Counter
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from msgspec.structs import replace

from opconv import __version__
from opconv.cli.console import ClosedPipe, results, say
from opconv.cli.inputs import Encoding, Force, From, Header, Inputs, Jobs, Ops, Output, protect
from opconv.model.codec import json_report
from opconv.model.findings import Finding
from opconv.support.errors import OpconvError
from opconv.support.files import refuse_overwrite
from opconv.support.settings import Settings
from opconv.support.words import counted

if TYPE_CHECKING:
    from opconv.validators.engine import Job
    from opconv.validators.lint import Since, Verdict

Rules = list[str] | None
OutputFormat = Literal["text", "json", "github", "sarif", "junit"]


def lint(
    paths: Annotated[
        list[str] | None, typer.Argument(metavar="[PATH...]", help="Files and folders. Default: here.")
    ] = None,
    output_format: Annotated[OutputFormat, typer.Option(help="How findings are written.")] = "text",
    output: Output = None,
    select: Annotated[
        Rules, typer.Option(metavar="RULES", help="Only these rules: a,b or never-run-*.")
    ] = None,
    ignore: Annotated[Rules, typer.Option(metavar="RULES", help="Not these rules.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Warnings fail too.")] = False,
    since: Annotated[
        str | None, typer.Option(metavar="REF", help="Only what was added since the branch left REF.")
    ] = None,
    files_from: Annotated[
        str | None, typer.Option(metavar="FILE", help="Only what these changed files bear on.")
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Leave out the findings listed here.")
    ] = None,
    write_baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List today's findings here.")
    ] = None,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the repairs that keep each test the same.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show those repairs, and change nothing.")] = False,
    force: Force = False,
    ops: Ops = None,
    format: From = None,
    encoding: Encoding = None,
    header: Header = None,
    jobs: Jobs = None,
) -> None:
    """Check cases against their tools and their operators.

    \b
    Examples:
      opconv lint math/add
      opconv lint --since origin/master --output-format github
      opconv lint --write-baseline opconv-baseline.json
    """
    from opconv.project.file_list import read_file_list
    from opconv.validators.lint import Request, root_of, run_lint

    if write_baseline and (since is not None or files_from or diff):
        raise OpconvError("--write-baseline records a whole run; leave out --since, --files-from and --diff")
    inputs = Inputs(format, encoding, header, jobs)
    paths = paths or ["."]
    job, change = _job(inputs, ops or [], select or [], ignore or [], since, paths, baseline)
    settings = job.settings.lint
    if baseline is None and settings.baseline:
        baseline = job.settings_folder / settings.baseline
    listed = None if files_from is None else read_file_list(files_from, root_of(job, paths), paths)
    request = Request(paths, change, listed, None if write_baseline else baseline)

    def run() -> "Verdict":
        return run_lint(job, request, lambda work, batches: inputs.each(work, batches, "Linting"))

    verdict = run()
    protect(verdict.sources, output, write_baseline, force=force)
    if output:
        refuse_overwrite(output, [Path(name) for name in (baseline, files_from) if name])
    if (fix or diff) and _repair(verdict.findings, inputs, diff, output):
        verdict = run()
    checked_nothing = verdict.checked_nothing and not request.is_partial
    if write_baseline and not checked_nothing:
        _write_baseline(write_baseline, job, paths, verdict)
        return
    failing = ("error", "warning") if strict or settings.strict else ("error",)
    with suppress(ClosedPipe), results(output) as emit:
        emit(_report(verdict, output_format, failing))
    for line in _summary(verdict, request.is_partial):
        say(line)
    raise typer.Exit(1 if checked_nothing or any(f.severity in failing for f in verdict.findings) else 0)


def _job(
    inputs: Inputs,
    ops: list[Path],
    select: list[str],
    ignore: list[str],
    since: str | None,
    paths: list[str],
    baseline: Path | None,
) -> "tuple[Job, Since | None]":
    """Under --since, the job has the settings of the base commit."""
    from opconv.project.base import settings_before
    from opconv.project.change import change_since
    from opconv.validators.engine import new_job, validate
    from opconv.validators.lint import Since, baseline_edit

    def job_with(settings: Settings, folder: Path) -> "Job":
        return new_job(replace(inputs.options, limits=settings.limits), settings, folder, ops, select, ignore)

    today = inputs.settings
    job = job_with(today, inputs.settings_folder)  # a change that breaks the settings fails here
    if since is None:
        return job, None
    change = change_since(since, paths)
    settings, folder, edits, warning = settings_before(change, validate)
    for text in filter(None, (change.warning, warning)):
        say(f"warning: {text}")
    named = [(folder, settings.lint.baseline), (inputs.settings_folder, today.lint.baseline)]
    for path in dict.fromkeys([baseline] if baseline else [at / name for at, name in named if name]):
        edits += filter(None, [baseline_edit(change, path)])
    own_job = None
    if today.operators and today.operators != settings.operators:
        own_job = job_with(replace(settings, operators=today.operators), folder)
    return job_with(settings, folder), Since(change, edits, own_job)


def _write_baseline(path: Path, job: "Job", paths: list[str], verdict: "Verdict") -> None:
    from opconv.validators.baseline import read_baseline
    from opconv.validators.lint import is_whole_run, updated_baseline

    try:
        old = read_baseline(path) if path.is_file() and path.stat().st_size else []
    except OpconvError as error:
        if not is_whole_run(job, paths):
            raise OpconvError(
                f"{error}; its other entries cannot be kept, so mend it or delete it"
            ) from error
        old = []
    content, kept = updated_baseline(job, paths, verdict, old)
    with results(path) as emit:
        emit(content)
    others = f", and kept {kept:,} that this run did not judge" if kept else ""
    say(f"wrote {counted(len(verdict.findings), 'finding')} to {path}{others}")


def _repair(findings: list[Finding], inputs: Inputs, preview: bool, output: Path | None) -> bool:
    """Whether any file was changed. A preview ends the command."""
    from opconv.validators.fixes import REPAIRED_RULES, NotRewritable, Rewrite, repaired, unified_diff

    rewrites: list[Rewrite] = []
    for path, of_file in groupby(
        (f for f in findings if f.rule in REPAIRED_RULES), lambda finding: finding.path
    ):
        try:
            rewrites += filter(None, [repaired(path, list(of_file), inputs.options)])
        except NotRewritable as reason:
            say(f"{path} is left as it is: {reason}")
    what = (
        f"{counted(sum(rewrite.edits for rewrite in rewrites), 'repair')} in {counted(len(rewrites), 'file')}"
    )
    if preview:
        with results(output) as emit:
            emit("".join(map(unified_diff, rewrites)).encode())
        say(f"--fix would make {what}")
        raise typer.Exit(1 if rewrites else 0)
    for rewrite in rewrites:
        rewrite.save()
    say(f"made {what}")
    return bool(rewrites)


def _report(verdict: "Verdict", output_format: OutputFormat, failing: tuple[str, ...]) -> bytes:
    findings = verdict.findings
    if output_format == "text":
        from opconv.validators.reports.text import finding_lines

        return "".join(f"{line}\n" for line in finding_lines(findings)).encode()
    if output_format == "json":
        counts = Counter(finding.severity for finding in findings)
        summary = {
            "files": len(verdict.outcome.files),
            "cases": verdict.outcome.cases,
            "without_definition": verdict.outcome.without_definition,
            "known": verdict.known,
        }
        summary |= {"errors": counts["error"], "warnings": counts["warning"], "notes": counts["note"]}
        return json_report(summary, findings=findings)
    from opconv.validators.reports import machine

    if output_format == "junit":
        return machine.junit(findings, failing, verdict.outcome.files)
    return machine.github(findings) if output_format == "github" else machine.sarif(findings, __version__)


def _summary(verdict: "Verdict", is_partial: bool) -> list[str]:
    if verdict.checked_nothing and not (is_partial and verdict.findings):
        return ["the change touches no case file and no definition" if is_partial else "no case was found"]
    counts = Counter(finding.severity for finding in verdict.findings)
    found = ", ".join(counted(counts[severity], severity) for severity in ("error", "warning", "note"))
    checked = f"{counted(verdict.outcome.cases, 'case')} in {counted(len(verdict.outcome.files), 'file')}"
    lines = [f"checked {checked}: {found}" if verdict.outcome.cases else f"no case was found; {found}"]
    if verdict.known:
        lines[0] += f" ({verdict.known:,} already known)"
    if verdict.outcome.without_definition:
        lines.append(f"no definition was found for {verdict.outcome.without_definition:,} of them; see --ops")
    return lines
