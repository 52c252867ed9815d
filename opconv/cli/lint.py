"""`opconv lint`."""

from collections import Counter
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from opconv import __version__
from opconv.cli.console import ClosedPipe, results, say
from opconv.cli.inputs import Force, Output, on_project, protect
from opconv.model.codec import json_report
from opconv.model.findings import Finding
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import refuse_overwrite
from opconv.support.words import counted

if TYPE_CHECKING:
    from opconv.validators.engine import Linter
    from opconv.validators.lint import LintRequest, LintRun

Rules = list[str] | None
OutputFormat = Literal["text", "json", "github", "sarif", "junit"]


@on_project()
def lint(
    project: Project,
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
) -> None:
    """Check cases against their tools and their operators.

    \b
    Examples:
      opconv lint math/add
      opconv lint --since origin/master --output-format github
      opconv lint --write-baseline opconv-baseline.json
    """
    from opconv.project.file_list import read_file_list
    from opconv.validators.engine import Linter, validate
    from opconv.validators.lint import LintRequest, baseline_of, root_of, run_lint

    if write_baseline and (since is not None or files_from or diff):
        raise OpconvError("--write-baseline records a whole run; leave out --since, --files-from and --diff")
    paths = paths or ["."]
    linter = Linter(project, tuple(select or ()), tuple(ignore or ()))
    validate(project.settings, linter.select, linter.ignore)  # a change that breaks the settings fails here
    request = LintRequest(paths) if since is None else _request_since(project, since, paths, baseline)
    if request.since:
        linter = linter._replace(project=request.since.project)
    settings, baseline = linter.project.settings.lint, baseline or baseline_of(linter.project)
    listed = None if files_from is None else read_file_list(files_from, root_of(linter.project, paths), paths)
    request = request._replace(listed=listed, baseline=None if write_baseline else baseline)
    run = run_lint(linter, request)
    protect(run.sources, output, write_baseline, force=force)
    if output:
        refuse_overwrite(output, [Path(name) for name in (baseline, files_from) if name])
    if (fix or diff) and _repair(run.findings, project, diff, output):
        run = run_lint(linter, request)
    checked_nothing = run.checked_nothing and not request.is_partial
    if write_baseline and not checked_nothing:
        _write_baseline(write_baseline, linter, paths, run)
        return
    failing = ("error", "warning") if strict or settings.strict else ("error",)
    with suppress(ClosedPipe), results(output) as emit:
        emit(_report(run, output_format, failing))
    for line in _summary(run, request.is_partial):
        say(line)
    raise typer.Exit(1 if checked_nothing or any(f.severity in failing for f in run.findings) else 0)


def _request_since(project: Project, ref: str, paths: list[str], baseline: Path | None) -> "LintRequest":
    from opconv.project.since import change_since
    from opconv.validators.engine import validate
    from opconv.validators.lint import LintRequest, baseline_edit, baseline_of

    since = change_since(project, ref, paths, validate)
    for text in since.warnings:
        say(f"warning: {text}")
    for path in dict.fromkeys([baseline] if baseline else map(baseline_of, (since.project, project))):
        since.edits.extend(filter(None, [baseline_edit(since.change, path)] if path else []))
    limits = project.settings.operators
    return LintRequest(
        paths, since, new_limits=None if limits == since.project.settings.operators else limits
    )


def _write_baseline(path: Path, linter: "Linter", paths: list[str], run: "LintRun") -> None:
    from opconv.validators.baseline import read_baseline
    from opconv.validators.lint import is_whole_run, updated_baseline

    try:
        old = read_baseline(path) if path.is_file() and path.stat().st_size else []
    except OpconvError as error:
        if not is_whole_run(linter, paths):
            raise OpconvError(
                f"{error}; its other entries cannot be kept, so mend it or delete it"
            ) from error
        old = []
    content, kept = updated_baseline(linter, paths, run, old)
    with results(path) as emit:
        emit(content)
    others = f", and kept {kept:,} that this run did not judge" if kept else ""
    say(f"wrote {counted(len(run.findings), 'finding')} to {path}{others}")


def _repair(findings: list[Finding], project: Project, preview: bool, output: Path | None) -> bool:
    """Whether any file was changed. A preview ends the command."""
    from opconv.validators.fixes import REPAIRED_RULES, NotRewritable, Rewrite, repaired, unified_diff

    rewrites: list[Rewrite] = []
    for path, of_file in groupby(
        (f for f in findings if f.rule in REPAIRED_RULES), lambda finding: finding.path
    ):
        try:
            rewrites += filter(None, [repaired(path, list(of_file), project.options)])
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


def _report(run: "LintRun", output_format: OutputFormat, failing: tuple[str, ...]) -> bytes:
    findings = run.findings
    if output_format == "text":
        from opconv.validators.reports.text import finding_lines

        return "".join(f"{line}\n" for line in finding_lines(findings)).encode()
    if output_format == "json":
        counts = Counter(finding.severity for finding in findings)
        summary = {
            "files": len(run.outcome.files),
            "cases": run.outcome.cases,
            "without_definition": run.outcome.without_definition,
            "known": run.known,
        }
        summary |= {"errors": counts["error"], "warnings": counts["warning"], "notes": counts["note"]}
        return json_report(summary, findings=findings)
    from opconv.validators.reports import machine

    if output_format == "junit":
        return machine.junit(findings, failing, run.outcome.files)
    return machine.github(findings) if output_format == "github" else machine.sarif(findings, __version__)


def _summary(run: "LintRun", is_partial: bool) -> list[str]:
    if run.checked_nothing and not (is_partial and run.findings):
        return ["the change touches no case file and no definition" if is_partial else "no case was found"]
    counts = Counter(finding.severity for finding in run.findings)
    found = ", ".join(counted(counts[severity], severity) for severity in ("error", "warning", "note"))
    checked = f"{counted(run.outcome.cases, 'case')} in {counted(len(run.outcome.files), 'file')}"
    lines = [f"checked {checked}: {found}" if run.outcome.cases else f"no case was found; {found}"]
    if run.known:
        lines[0] += f" ({run.known:,} already known)"
    if run.outcome.without_definition:
        lines.append(f"no definition was found for {run.outcome.without_definition:,} of them; see --ops")
    return lines
