"""Findings for a pull-request comment, whose length does not grow with their number."""

import re
from collections.abc import Iterator, Sequence

from opconv.language import tr_later, tr_now, worded
from opconv.model.findings import SEVERITY_WORDS, Finding
from opconv.support.words import printable
from opconv.validators.reports.merging import Merged
from opconv.validators.reports.statistics import (
    COUNT_TITLES,
    SEVERITIES,
    FindingCounts,
    Statistics,
    statistics,
)
from opconv.validators.reports.text import location, subject

_MOST_FINDINGS = 20
_MOST_OF_A_RULE_IN_A_FILE = 3
_MOST_ROWS = 15
_WIDEST = 200
_TITLE = tr_later("### Test case lint")


def comment(findings: Sequence[Merged], summary: Sequence[str]) -> bytes:
    # A reviewer must see an edit of the settings, however many findings there are.
    ranked = sorted(
        findings, key=lambda one: (one.first.rule != "settings-changed", SEVERITIES.index(one.first.severity))
    )
    groups: dict[object, list[Merged]] = {}
    for one in ranked:
        groups.setdefault((one.first.severity, one.first.rule, one.first.path), []).append(one)
    listed = [one for group in groups.values() for one in group[:_MOST_OF_A_RULE_IN_A_FILE]][:_MOST_FINDINGS]
    blocks = ["\n".join(map(_item, listed))]
    if left_out := len(findings) - len(listed):
        more = tr_now(
            "Findings not shown: {left_out:,}. `opconv lint --output-format json` lists them all.",
            left_out=left_out,
        )
        blocks = [*_table(tr_now("Rule"), statistics(findings).rules, len(SEVERITIES)), *blocks, more]
    return _joined([worded(_TITLE), *map(_sentence, summary), *blocks])


def statistics_comment(counts: Statistics, summary: Sequence[str]) -> bytes:
    tables = (*_table(tr_now("Rule"), counts.rules), *_table(tr_now("Folder"), counts.folders))
    return _joined([worded(_TITLE), *map(_sentence, summary), *tables])


def _joined(blocks: Sequence[str]) -> bytes:
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()


def _sentence(line: str) -> str:
    text = worded(line)
    return tr_now("{sentence}.", sentence=text[:1].upper() + text[1:])


def _item(merged: Merged) -> str:
    finding: Finding = merged.first
    lines = [f"- **{worded(SEVERITY_WORDS[finding.severity])}** {finding.rule}: {_code(finding.message)}"]
    lines.append(
        tr_now(
            "Where: {place}",
            place=", ".join(map(_code, filter(None, (location(finding), subject(finding))))),
        )
    )
    if merged.others:
        lines.append(tr_now("The file has {count:,} more like it.", count=len(merged.others)))
    if finding.help:
        lines.append(tr_now("Help: {help}", help=_code(finding.help)))
    return "\n  - ".join(lines)


def _code(text: str) -> str:
    """In a code span, users' text cannot become a link, a mention or HTML."""
    text = printable(worded(text))
    if len(text) > _WIDEST:
        text = f"{text[: _WIDEST // 2]} ... {text[-_WIDEST // 2 :]}"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _table(title: str, rows: Sequence[FindingCounts], columns: int = len(COUNT_TITLES)) -> Iterator[str]:
    cells = [(title, *map(worded, COUNT_TITLES[:columns])), ("---", *["--:"] * columns)]
    for row in rows[:_MOST_ROWS]:
        name = _code(row.name.replace("|", "\\x7c"))  # a bar ends the cell, even in a code span
        cells.append((name, *(f"{number:,}" for number in row.numbers[:columns])))
    if rows:
        yield "\n".join(f"| {' | '.join(line)} |" for line in cells)
    if len(rows) > _MOST_ROWS:
        yield tr_now("Rows not shown: {count:,}.", count=len(rows) - _MOST_ROWS)
