"""`opconv lint`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from opconv import __version__
from opconv.cli.console import ClosedPipe, results, say
from opconv.cli.inputs import Force, Output, on_project, protect
from opconv.language import join_messages, tr
from opconv.model.codec import json_report
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import refuse_overwrite, shown_path
from opconv.support.words import counted, log_line

if TYPE_CHECKING:
    from opconv.validators.engine import Linter
    from opconv.validators.lint import LintRequest, LintRun
    from opconv.validators.reports.merging import Merged

Rules = list[str] | None
OutputFormat = Literal["text", "json", "markdown", "github", "sarif", "junit"]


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
    errors_only: Annotated[bool, typer.Option("--errors-only", help="Leave out warnings and notes.")] = False,
    statistics: Annotated[
        bool, typer.Option("--statistics", help="Count findings and fixes by rule and folder.")
    ] = False,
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
    prune_baseline: Annotated[
        bool, typer.Option("--prune-baseline", help="Remove the baseline's entries that match nothing.")
    ] = False,
    fix: Annotated[
        bool, typer.Option("--fix", help="Make the repairs that keep each test the same.")
    ] = False,
    unsafe_fixes: Annotated[
        bool, typer.Option("--unsafe-fixes", help="With --fix or --diff: also repairs that change a test.")
    ] = False,
    diff: Annotated[bool, typer.Option("--diff", help="Show those repairs, and change nothing.")] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Say why an operator's code could not judge a case.")
    ] = False,
    force: Force = False,
) -> None:
    """Check cases against their tools and their operators.

    \b
    Examples:
      opconv lint math/add
      opconv lint --since origin/master --output-format github
      opconv lint --errors-only --unsafe-fixes --diff
      opconv lint --write-baseline opconv-baseline.json
    """
    from opconv.project.file_list import read_file_list
    from opconv.validators.engine import Linter, validate
    from opconv.validators.lint import LintRequest, baseline_of, root_of, run_lint
    from opconv.validators.reports.merging import merged

    if write_baseline and (since is not None or files_from or diff):
        raise OpconvError(
            tr("--write-baseline records a whole run; leave out --since, --files-from and --diff")
        )
    if prune_baseline and (since is not None or files_from or diff or write_baseline):
        raise OpconvError(
            tr("--prune-baseline cannot go with --since, --files-from, --diff or --write-baseline")
        )
    if errors_only and (strict or write_baseline):
        raise OpconvError(tr("--errors-only cannot go with --strict or --write-baseline"))
    if unsafe_fixes and not (fix or diff or statistics):
        raise OpconvError(tr("--unsafe-fixes needs --fix to make the repairs, or --diff to show them"))
    if statistics and output_format not in ("text", "json", "markdown"):
        raise OpconvError(tr("--statistics is written as text, json or markdown"))
    paths = paths or ["."]
    linter = Linter(project, tuple(select or ()), tuple(ignore or ()))
    validate(project.settings, linter.select, linter.ignore)  # a change that breaks the settings fails here
    request = LintRequest(paths) if since is None else _request_since(project, since, paths, baseline)
    if request.since:
        linter = linter._replace(project=request.since.project)
    settings, baseline = linter.project.settings.lint, baseline or baseline_of(linter.project)
    if prune_baseline and not baseline:
        raise OpconvError(tr("there is no baseline to prune; name it with --baseline"))
    listed = None if files_from is None else read_file_list(files_from, root_of(linter.project, paths), paths)
    request = request._replace(
        listed=listed, baseline=None if write_baseline else baseline, errors_only=errors_only
    )
    run = run_lint(linter, request)
    protect(run.sources, output, write_baseline, force=force)
    if output:
        refuse_overwrite(output, [Path(name) for name in (baseline, files_from) if name])
    if (fix or diff) and _repair(linter, run, unsafe_fixes, diff, output):
        run = run_lint(linter, request)
    checked_nothing = run.checked_nothing and not request.is_partial
    if write_baseline and not checked_nothing:
        _write_baseline(write_baseline, linter, paths, run)
        return
    if prune_baseline and baseline and not checked_nothing:
        _prune_baseline(baseline, linter, paths, run)
        run = run._replace(stale=0)
    failing = ("error", "warning") if strict or settings.strict else ("error",)
    findings = merged(run.findings)
    summary = _summary(run, findings, request)
    if statistics:
        report = _statistics(linter, run, findings, output_format, summary)
    else:
        report = _report(run, findings, output_format, failing, summary)
    with suppress(ClosedPipe), results(output) as emit:
        emit(report)
    say(*(_unjudged_lines(run) if verbose else ()), *summary)
    raise typer.Exit(1 if checked_nothing or any(f.severity in failing for f in run.findings) else 0)


def _request_since(project: Project, ref: str, paths: list[str], baseline: Path | None) -> "LintRequest":
    from opconv.project.since import change_since
    from opconv.validators.engine import validate
    from opconv.validators.lint import LintRequest, baseline_edit, baseline_of

    since = change_since(project, ref, paths, validate)
    for text in since.warnings:
        say(tr("warning: {text}", text=text))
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
                tr("{error}; its other entries cannot be kept, so mend it or delete it", error=error)
            ) from error
        old = []
    content, kept = updated_baseline(linter, paths, run.outcome, run.news, old)
    with results(path) as emit:
        emit(content)
    others = tr(", and kept {kept:,} that this run did not judge", kept=kept) if kept else ""
    say(
        tr(
            "wrote {findings} to {path}{others}",
            findings=counted(len(run.findings), "finding"),
            path=path,
            others=others,
        )
    )


def _prune_baseline(path: Path, linter: "Linter", paths: list[str], run: "LintRun") -> None:
    from opconv.validators.baseline import read_baseline
    from opconv.validators.lint import updated_baseline

    content, _ = updated_baseline(linter, paths, run.outcome, run.in_baseline, read_baseline(path))
    with results(path) as emit:
        emit(content)
    say(tr("removed {entries} from {path}", entries=counted(run.stale, "stale entry"), path=path))


def _repair(linter: "Linter", run: "LintRun", unsafe: bool, preview: bool, output: Path | None) -> bool:
    """Whether any file was changed. A preview ends the command."""
    from opconv.validators.fixes import NotRewritable, unified_diff
    from opconv.validators.fixing import planned_fixes

    rewrites = []
    for path, fixes in planned_fixes(linter, run.news, unsafe):
        if isinstance(fixes, NotRewritable):
            say(tr("{path} is left as it is: {fixes}", path=path, fixes=fixes))
        else:
            rewrites.append(fixes.rewrite)
    repairs, files = counted(sum(one.edits for one in rewrites), "repair"), counted(len(rewrites), "file")
    if preview:
        with results(output) as emit:
            emit("".join(map(unified_diff, rewrites)).encode())
        say(
            tr("--fix --unsafe-fixes would make {repairs} in {files}", repairs=repairs, files=files)
            if unsafe
            else tr("--fix would make {repairs} in {files}", repairs=repairs, files=files)
        )
        raise typer.Exit(1 if rewrites else 0)
    for rewrite in rewrites:
        rewrite.save()
    say(tr("made {repairs} in {files}", repairs=repairs, files=files))
    return bool(rewrites)


def _statistics(
    linter: "Linter",
    run: "LintRun",
    findings: list["Merged"],
    output_format: OutputFormat,
    summary: list[str],
) -> bytes:
    from opconv.validators.fixing import FileFixes, planned_fixes
    from opconv.validators.reports.markdown import statistics_comment
    from opconv.validators.reports.statistics import statistics, statistics_lines

    plans = [fixes for _, fixes in planned_fixes(linter, run.news, True) if isinstance(fixes, FileFixes)]
    counts = statistics(
        findings, [one for plan in plans for one in plan.safe], [one for plan in plans for one in plan.unsafe]
    )
    if output_format == "json":
        return json_report(_totals(run, findings), rules=counts.rules, folders=counts.folders)
    if output_format == "markdown":
        return statistics_comment(counts, summary)
    return "".join(f"{line}\n" for line in statistics_lines(counts)).encode()


def _report(
    run: "LintRun",
    findings: list["Merged"],
    output_format: OutputFormat,
    failing: tuple[str, ...],
    summary: list[str],
) -> bytes:
    if output_format == "text":
        from opconv.validators.reports.text import finding_lines

        return "".join(f"{line}\n" for line in finding_lines(run.findings)).encode()
    if output_format == "json":
        return json_report(_totals(run, findings), findings=[one.as_json() for one in findings])
    from opconv.validators.reports import machine, markdown

    if output_format == "markdown":
        return markdown.comment(findings, summary)
    if output_format == "junit":
        return machine.junit(findings, failing, run.outcome.files)
    return machine.github(findings) if output_format == "github" else machine.sarif(findings, __version__)


def _unjudged_lines(run: "LintRun") -> Iterator[str]:
    for path, answer, cases in sorted(run.outcome.unjudged, key=lambda one: one.path):
        line = tr(
            "{path}: {cases} not judged: {reason}",
            path=path,
            cases=counted(cases, "case"),
            reason=answer.reason,
        )
        yield log_line(
            tr(
                "{line} ({path}:{other_line})",
                line=line,
                path=shown_path(answer.path),
                other_line=answer.line,
            )
            if answer.path
            else line
        )


def _totals(run: "LintRun", findings: list["Merged"]) -> dict[str, int]:
    counts = Counter(one.first.severity for one in findings)
    return {
        "files": len(run.outcome.files),
        "cases": run.outcome.cases,
        "without_definition": run.outcome.without_definition,
        "not_judged": run.outcome.not_judged,
        "known": run.known,
        "excused": run.excused,
        "stale": run.stale,
        "errors": counts["error"],
        "warnings": counts["warning"],
        "notes": counts["note"],
    }


def _summary(run: "LintRun", findings: list["Merged"], request: "LintRequest") -> list[str]:
    is_partial = request.is_partial
    if run.checked_nothing and not (is_partial and findings):
        return [
            tr("the change leaves no case file or definition to check")
            if is_partial
            else tr("no case was found")
        ]
    counts = Counter(one.first.severity for one in findings)
    found = join_messages(
        tr(", "), (counted(counts[severity], severity) for severity in ("error", "warning", "note"))
    )
    if request.errors_only:
        found = counted(counts["error"], "error")
    checked = tr(
        "{cases} in {files}",
        cases=counted(run.outcome.cases, "case"),
        files=counted(len(run.outcome.files), "file"),
    )
    lines = [
        tr("checked {checked}: {found}", checked=checked, found=found)
        if run.outcome.cases
        else tr("no case was found; {found}", found=found)
    ]
    if run.known:
        lines[0] += tr(" ({known:,} already known)", known=run.known)
    if run.outcome.without_definition:
        lines.append(
            tr(
                "no definition was found for {without_definition:,} of them; see --ops",
                without_definition=run.outcome.without_definition,
            )
        )
    if run.outcome.not_judged:
        lines.append(
            tr(
                "the operators' own code could not judge {not_judged:,} of them; see --verbose",
                not_judged=run.outcome.not_judged,
            )
        )
    if repeats := len(run.news) - len(findings):
        lines.append(
            tr(
                "these counts leave out {repeats:,} findings that were merged with a like one in their file",
                repeats=repeats,
            )
        )
    if run.excused:
        lines.append(tr("the settings excuse {findings}", findings=counted(run.excused, "finding")))
    if run.stale:
        lines.append(
            tr("the baseline has {entries}; see --prune-baseline", entries=counted(run.stale, "stale entry"))
        )
    return lines
