"""Lint and dedup on ops-math and ops-nn. The lists of defects and clean files are model-labelled."""

import json
import shutil
from collections import Counter

import pytest

REPOSITORIES = ("ops-math", "ops-nn")


def listing(corpus, name):
    if not (corpus / name).is_file():
        pytest.skip(f"{name} is not in OPCONV_CORPUS")
    lines = (corpus / name).read_text("utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith(("#", "path\t"))]


def test_known_defects_are_found_and_clean_files_get_no_error(opconv, corpus, checkouts):
    findings = json.loads(opconv("lint", *REPOSITORIES, "--output-format", "json", cwd=checkouts).stdout)[
        "findings"
    ]
    findings += [f | other for f in findings for other in f.get("others", ())]
    found = {(f["path"], f["rule"], name) for f in findings for name in ("-", f["case"], f["field"])}
    found |= {
        (path, rule, name.rpartition("_")[2]) for path, rule, name in found if name and path.endswith(".json")
    }
    missed = [
        case
        for path, case, kind, _ in listing(corpus, "known-defects.tsv")
        if (path, kind, case) not in found
    ]
    assert len(missed) <= 3, missed
    clean = {path for path, _ in listing(corpus, "known-clean.tsv")}
    assert [f for f in findings if f["path"] in clean and f["severity"] == "error"] == []


@pytest.mark.parametrize(
    ("mistake", "rule"),
    [
        ("bare-dtype-word", "bad-literal"),
        ("bound-outside-dtype", "value-outside-dtype"),
        ("enum-given-as-range", "enum-given-as-range"),
        ("redundant-cases", "duplicate-case"),
        ("tolerance-too-tight", "tolerance-too-tight"),
        ("crlf-line-ends", None),
        ("only-tiny-shapes", None),
    ],
)
def test_mistakes_from_history(opconv, corpus, mistake, rule):
    folder = corpus / "mistakes" / mistake
    if not folder.is_dir():
        pytest.skip("mistakes/ is not in OPCONV_CORPUS")
    for pattern, expected in (("bad.*", {rule} - {None}), ("good.*", set())):
        report = json.loads(opconv("lint", *folder.glob(pattern), "--output-format", "json").stdout)
        assert {finding["rule"] for finding in report["findings"]} == expected


def test_dedup_removes_the_census_twins_and_only_rows(opconv, corpus, tmp_path):
    for name in REPOSITORIES:
        shutil.copytree(corpus / name, tmp_path / name, copy_function=shutil.copyfile)
    dedup = "dedup", *REPOSITORIES, "--drop-reseeded", "--output-format", "json"
    groups = json.loads(opconv(*dedup, "--write").stdout)["groups"]
    dropped = Counter(twin["path"] for group in groups for twin in group["drop"])
    found = dropped + Counter(group["keep"]["path"] for group in groups for _ in group["repair"])
    missed = {path: int(twins) - found[path] for path, _, twins, _ in listing(corpus, "atk.census.tsv")}
    assert {path: count for path, count in missed.items() if count > 0} == {}
    assert sum(count for path, count in found.items() if path.endswith(".csv")) >= 739
    for path, count in dropped.items():
        old, new = (corpus / path).read_bytes(), (tmp_path / path).read_bytes()
        if path.endswith(".json"):
            old_parts, new_parts = json.loads(old), json.loads(new)
        else:
            old_parts, new_parts = old.splitlines(keepends=True), new.splitlines(keepends=True)
        remaining = iter(old_parts)
        assert all(part in remaining for part in new_parts), path
        assert len(old_parts) - len(new_parts) == count, path
    assert json.loads(opconv(*dedup).stdout)["summary"]["duplicates"] == 0
