import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from opconv.validators.registry import all_rules, rules_page
from tests.conftest import ROOT
from tests.validators.builders import atk_case, atk_entry, kernel_row, table, write_files

HOSTILE = "<b>&]]>\x1b[2J%0A\n::error::forged"


@pytest.fixture(autouse=True)
def files(tmp_path):
    bad = kernel_row(HOSTILE, output_dtypes="float32", input_data_ranges=((1, -1),))
    write_files(tmp_path, {"a,b c.csv": table(bad), "clean.json": [atk_case(0)]})


def test_json(opconv):
    report = json.loads(opconv("lint", "--output-format", "json").stdout)
    assert report["version"] == 1
    assert (report["summary"]["errors"], report["summary"]["warnings"], report["summary"]["cases"]) == (
        1,
        1,
        2,
    )
    finding = report["findings"][0]
    assert finding.keys() >= {"rule", "severity", "path", "line", "case", "index", "field", "message", "help"}
    assert (finding["case"], finding["index"], finding["line"]) == (HOSTILE, 0, 2)


def test_github_has_one_line_for_each_finding(opconv):
    error, warning = opconv("lint", "--output-format", "github").stdout.splitlines()
    assert error.startswith("::error file=a%2Cb c.csv,line=2,title=opconv bad-literal::")
    assert warning.startswith("::warning ")
    assert "%250A" in error


def test_sarif(opconv):
    log = json.loads(opconv("lint", "--output-format", "sarif").stdout)
    [run] = log["runs"]
    assert log["version"] == "2.1.0"
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == [
        result["ruleId"] for result in run["results"]
    ]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == ("a%2Cb%20c.csv", 2)


@pytest.mark.parametrize(("arguments", "failures"), [([], 1), (["--strict"], 2)])
def test_junit_fails_what_the_exit_status_fails(opconv, arguments, failures):
    root = ElementTree.fromstring(opconv("lint", "--output-format", "junit", *arguments).stdout.encode())
    assert (root.get("tests"), root.get("failures"), len(root.findall(".//failure"))) == (
        "3",
        str(failures),
        failures,
    )
    assert "<b>&]]>" in root.find(".//testcase").get("name")


def test_text_keeps_a_name_from_steering_the_terminal(opconv):
    text = opconv("lint").stdout
    assert text.startswith("a,b c.csv:2: error bad-literal: ")
    assert "\x1b" not in text
    assert "\n::" not in text


def test_text_groups_repeats_and_stays_short(opconv, tmp_path):
    cases = [atk_case(n, atk_entry(dtype="int8", shape=[n + 1], values=[0, 300])) for n in range(500)]
    write_files(tmp_path, {"long.json": [*cases, atk_case(500, atk_entry(dtype="x" * 100_000))]})
    lines = opconv("lint", "long.json").stdout.splitlines()
    assert lines[1:3] == [
        "  in case aclnnAbs_0, inputs[0].data",
        "  499 more times: aclnnAbs_1, aclnnAbs_2, aclnnAbs_3, ...",
    ]
    assert len(lines) < 10
    assert max(map(len, lines)) < 500


def test_workers_give_the_same_report(opconv, tmp_path):
    padded = json.dumps([atk_case(0)]) + " " * 2**19  # each is large enough to be a worker's whole batch
    write_files(tmp_path, {"b.json": padded, "d.json": padded})
    assert opconv("lint", "--jobs", "2").stdout == opconv("lint", "--jobs", "1").stdout != ""


def test_the_report_never_replaces_an_input(opconv, tmp_path):
    assert opconv("lint", "-o", "clean.json").returncode == 2
    assert json.loads((tmp_path / "clean.json").read_text())[0]["id"] == 0


def test_rule(opconv):
    assert [line.split()[0] for line in opconv("rule").stdout.splitlines()] == list(all_rules())
    assert "Bad: " in opconv("rule", "bad-literal").stdout
    done = opconv("rule", "bad-litteral")
    assert (done.returncode, "did you mean bad-literal" in done.stderr) == (2, True)


def test_the_rules_page_is_current():
    assert (ROOT / "docs/rules.md").read_text("utf-8") == rules_page(), "run make docs"


@pytest.mark.parametrize("command", ["lint", "dedup"])
def test_no_array_library_is_imported(samples, command):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "opconv", command, samples],
        capture_output=True,
        text=True,
        cwd=ROOT,
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "tree_sitter" in imported
    assert imported.isdisjoint({"numpy", "pandas", "torch"})
