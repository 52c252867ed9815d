"""Findings that say the same thing many times in a file, as one.

Only reports merge. Baselines, excuses and `--since` judge each occurrence, so an old one hides no new one.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import asdict

from opconv.model.findings import Finding

_FEWEST_MERGED = 10
_PLACE = ("line", "column", "case", "index", "field", "message")


class Merged(NamedTuple):
    first: Finding
    others: Sequence[Finding] = ()

    def as_json(self) -> Finding | dict[str, Any]:
        if not self.others:
            return self.first
        places = [{key: getattr(other, key) for key in _PLACE} for other in self.others]
        return asdict(self.first) | {"others": places}


def merged(findings: Sequence[Finding]) -> list[Merged]:
    """In the order of the findings. Errors stay apart, since each must be mended."""
    groups: dict[object, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(_statement(finding), []).append(finding)
    result, done = [], set()
    for finding in findings:
        group = groups[statement := _statement(finding)]
        if finding.severity == "error" or len(group) < _FEWEST_MERGED:
            result.append(Merged(finding))
        elif statement not in done:
            done.add(statement)
            result.append(Merged(finding, group[1:]))
    return result


def _statement(finding: Finding) -> object:
    # Each duplicate names another case, but together they say one thing: this file repeats its tests.
    words = None if finding.rule == "duplicate-case" else (finding.message, finding.help)
    return finding.path, finding.rule, finding.severity, words
