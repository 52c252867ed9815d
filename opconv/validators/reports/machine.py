"""Findings for other programs: GitHub annotations, SARIF and JUnit. Users' text stays text in each."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from urllib.parse import quote

import msgspec

from opconv.language import tr_now, worded
from opconv.model.codec import to_json
from opconv.model.findings import Finding
from opconv.support.words import printable
from opconv.validators.registry import all_rules
from opconv.validators.reports.merging import Merged
from opconv.validators.reports.text import location, subject


def _sentence(finding: Finding, others: Sequence[Finding]) -> str:
    parts = (
        worded(finding.message),
        (where := subject(finding)) and tr_now("In {where}", where=where),
        tr_now("The file has {count:,} more like it", count=len(others)) if others else None,
        finding.help and tr_now("Help: {help}", help=finding.help),
    )
    return tr_now(". ").join(printable(part[:1000]) for part in parts if part)


def github(findings: Sequence[Merged]) -> bytes:
    lines = []
    for finding, others in findings:
        stated = {
            "file": finding.path,
            "line": finding.line,
            "col": finding.column,
            "title": f"opconv {finding.rule}",
        }
        properties = ",".join(
            f"{key}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
            for key, value in stated.items()
            if value
        )
        level = "notice" if finding.severity == "note" else finding.severity
        lines.append(f"::{level} {properties}::{_escaped(_sentence(finding, others))}\n")
    return "".join(lines).encode()


def _escaped(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def sarif(findings: Sequence[Merged], version: str) -> bytes:
    used = {one.first.rule for one in findings}
    rules = [
        {
            "id": rule.name,
            "shortDescription": {"text": rule.summary},
            "fullDescription": {"text": rule.page},
            "defaultConfiguration": {"level": rule.severity},
        }
        for rule in all_rules().values()
        if rule.name in used
    ]
    results = [
        {
            "ruleId": finding.rule,
            "level": finding.severity,
            # In SARIF, square brackets can make a link.
            "message": {"text": _sentence(finding, others).replace("](", "\\](")},
            "locations": [
                {
                    "physicalLocation": {
                        "artifactLocation": {
                            "uri": Path(finding.path).as_uri()
                            if Path(finding.path).is_absolute()
                            else quote(finding.path)
                        },
                        "region": {"startLine": finding.line or 1, "startColumn": finding.column or 1},
                    }
                }
            ],
        }
        for finding, others in findings
    ]
    run = {
        "tool": {"driver": {"name": "opconv", "version": version, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return msgspec.json.format(to_json(log)) + b"\n"


def junit(findings: Sequence[Merged], failing: Sequence[str], files: Sequence[str]) -> bytes:
    """A suite for each file, with a test for each finding; it fails if its severity is among `failing`."""
    from xml.etree.ElementTree import Element, SubElement, indent, tostring

    by_path = {path: list(group) for path, group in groupby(findings, lambda one: one.first.path)}
    root = Element("testsuites", name="opconv lint")
    for path in sorted({*files, *by_path}):
        shown = printable(path)
        suite = SubElement(root, "testsuite", name=shown)
        for finding, others in by_path.get(path, ()):
            name = printable(" ".join(filter(None, (finding.rule, subject(finding))))[:500])
            test = SubElement(suite, "testcase", classname=shown, name=name)
            if finding.severity in failing:
                detail = SubElement(
                    test, "failure", type=finding.rule, message=printable(worded(finding.message)[:1000])
                )
            else:
                detail = SubElement(test, "system-out")
            detail.text = f"{printable(location(finding))}: {finding.severity}: {_sentence(finding, others)}"
        if path not in by_path:
            SubElement(suite, "testcase", classname=shown, name="lint")
    for element in (root, *root):
        element.set("tests", str(len(element.findall(".//testcase"))))
        element.set("failures", str(len(element.findall(".//failure"))))
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True) + b"\n"  # type: ignore[no-any-return]
