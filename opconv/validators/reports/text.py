"""Findings for people. No source line is printed: an ATK file is often one line of megabytes."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from opconv.language import tr_now, worded
from opconv.model.findings import SEVERITY_WORDS, Finding, Severity
from opconv.support.words import counted, log_line

_SHOWN_FOR_EACH_RULE = 5
_WIDTH = 400


def finding_lines(findings: Sequence[Finding], in_full: Severity | None = None) -> Iterator[str]:
    """Repeats are grouped and long runs cut short, except for findings of the severity `in_full`."""
    for path, of_file in groupby(findings, lambda finding: finding.path):
        groups: dict[object, list[Finding]] = {}
        for finding in of_file:
            key = id(finding) if finding.severity == in_full else (finding.rule, finding.message)
            groups.setdefault(key, []).append(finding)
        shown: Counter[str] = Counter()
        hidden: Counter[str] = Counter()
        for group in groups.values():
            rule = group[0].rule
            shown[rule] += 1
            if shown[rule] > _SHOWN_FOR_EACH_RULE and group[0].severity != in_full:
                hidden[rule] += len(group)
            else:
                yield from map(_fit, _group_lines(group))
        for rule, count in hidden.items():
            yield _fit(
                tr_now(
                    "{path}: and {count:,} more of {rule}; opconv lint --output-format json lists them all",
                    path=path,
                    count=count,
                    rule=rule,
                )
            )


def location(finding: Finding) -> str:
    return ":".join(str(part) for part in (finding.path, finding.line, finding.column) if part)


def subject(finding: Finding) -> str:
    return ", ".join(filter(None, (finding.case and tr_now("case {case}", case=finding.case), finding.field)))


def _group_lines(group: list[Finding]) -> Iterator[str]:
    first = group[0]
    severity = worded(SEVERITY_WORDS[first.severity])
    yield f"{location(first)}: {severity} {first.rule}: {worded(first.message)}"
    if where := subject(first):
        yield tr_now("  in {where}", where=where)
    if len(group) > 1:
        places = list(
            dict.fromkeys(other.case or tr_now("line {line}", line=other.line) for other in group[1:])
        )
        listed = ", ".join(places[:3]) + (", ..." if len(places) > 3 else "")
        yield tr_now("  {times}: {listed}", times=counted(len(group) - 1, "more time"), listed=listed)
    if first.help:
        yield tr_now("  help: {help}", help=first.help)


def _fit(line: str) -> str:
    return log_line(line if len(line) <= _WIDTH else f"{line[: _WIDTH // 2]} ... {line[-_WIDTH // 2 :]}")
