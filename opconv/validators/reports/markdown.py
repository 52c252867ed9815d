"""Findings for a pull-request comment, whose length does not grow with their number."""

import re
from collections.abc import Iterator, Sequence

from opconv.model.findings import Finding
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
_TITLE = "### Test case lint"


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
        more = f"Findings not shown: {left_out:,}. `opconv lint --output-format json` lists them all."
        blocks = [*_table("Rule", statistics(findings).rules, len(SEVERITIES)), *blocks, more]
    return _joined([_TITLE, *map(_sentence, summary), *blocks])


def statistics_comment(counts: Statistics, summary: Sequence[str]) -> bytes:
    tables = (*_table("Rule", counts.rules), *_table("Folder", counts.folders))
    return _joined([_TITLE, *map(_sentence, summary), *tables])


def _joined(blocks: Sequence[str]) -> bytes:
    return ("\n\n".join(filter(None, blocks)) + "\n").encode()


def _sentence(line: str) -> str:
    return f"{line[:1].upper()}{line[1:]}."


def _item(merged: Merged) -> str:
    finding: Finding = merged.first
    lines = [f"- **{finding.severity}** {finding.rule}: {_code(finding.message)}"]
    lines.append(f"Where: {', '.join(map(_code, filter(None, (location(finding), subject(finding)))))}")
    if merged.others:
        lines.append(f"The file has {len(merged.others):,} more like it.")
    if finding.help:
        lines.append(f"Help: {_code(finding.help)}")
    return "\n  - ".join(lines)


def _code(text: str) -> str:
    """In a code span, users' text cannot become a link, a mention or HTML."""
    text = printable(text)
    if len(text) > _WIDEST:
        text = f"{text[: _WIDEST // 2]} ... {text[-_WIDEST // 2 :]}"
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {text} {fence}" if "`" in text else f"`{text}`"


def _table(title: str, rows: Sequence[FindingCounts], columns: int = len(COUNT_TITLES)) -> Iterator[str]:
    cells = [(title, *COUNT_TITLES[:columns]), ("---", *["--:"] * columns)]
    for row in rows[:_MOST_ROWS]:
        name = _code(row.name.replace("|", "\\x7c"))  # a bar ends the cell, even in a code span
        cells.append((name, *(f"{number:,}" for number in row.numbers[:columns])))
    if rows:
        yield "\n".join(f"| {' | '.join(line)} |" for line in cells)
    if len(rows) > _MOST_ROWS:
        yield f"Rows not shown: {len(rows) - _MOST_ROWS:,}."
