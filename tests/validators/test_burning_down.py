"""Excuses, moved and stale baseline entries, merged findings and the comment."""

import json
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from opconv.cli import application
from opconv.support.errors import OpconvError
from tests.validators.builders import atk_case, atk_entry, kernel_row, table, write_files

EXCUSE = '[[lint.excuse]]\npath = "math/add/t.csv"\ncase = "{}"\nrule = "output-shape"\nreason = "{}"\n'


def git(*arguments):
    identity = ("-c", "user.name=Test", "-c", "user.email=test@example.invalid")
    subprocess.run(["git", *identity, *arguments], check=True, capture_output=True)


def commit():
    git("add", "-A")
    git("commit", "-m", "Add cases")


@pytest.fixture(autouse=True)
def repository(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git("init")


def lint(*more):
    return CliRunner().invoke(application(["lint"]), ["lint", "--jobs", "1", *more], catch_exceptions=False)


def report(*more):
    return json.loads(lint("--output-format", "json", *more).stdout)


def found(*more):
    return [(finding["rule"], finding["case"]) for finding in report(*more)["findings"]]


def wrong_rows(*names):
    return table(*(kernel_row(name, output_shapes=((9, sum(name.encode())),)) for name in names))


def test_an_excuse_covers_one_case_and_is_reported_when_unused(tmp_path):
    settings = EXCUSE.format("a", "Meant.") + EXCUSE.format("gone", "Meant.")
    write_files(
        tmp_path,
        {"math/add/t.csv": wrong_rows("a", "b"), "nn/t.csv": wrong_rows("c"), "opconv.toml": settings},
    )
    assert found("math") == [("output-shape", "b"), ("unused-excuse", None)]
    assert "'gone'" in report()["findings"][-1]["message"]
    assert report()["summary"]["excused"] == 1
    assert found("nn") == [("output-shape", "c")]
    assert found("math", "--ignore", "output-shape") == []


def test_an_excuse_needs_a_reason(tmp_path):
    write_files(tmp_path, {"math/add/t.csv": wrong_rows("a"), "opconv.toml": EXCUSE.format("a", " ")})
    with pytest.raises(OpconvError, match="reason"):
        lint()


def test_a_change_cannot_excuse_itself(tmp_path):
    write_files(tmp_path, {"opconv.toml": EXCUSE.format("a", "Meant.")})
    commit()
    settings = EXCUSE.format("a", "Meant.") + EXCUSE.format("b", "Meant.")
    write_files(tmp_path, {"math/add/t.csv": wrong_rows("a", "b"), "opconv.toml": settings})
    assert found("--since", "HEAD", "--errors-only") == [("output-shape", "b"), ("settings-changed", None)]


def test_a_baseline_follows_a_move_but_not_a_copy(tmp_path):
    write_files(tmp_path, {"math/add/t.csv": wrong_rows("a", "b")})
    lint("--write-baseline", "known.json")
    options = ("--baseline", "known.json", "--select", "output-shape")
    shutil.copytree("math", "moved")
    assert len(found(*options)) == 2
    shutil.rmtree("math")
    write_files(tmp_path, {"moved/add/t.csv": wrong_rows("a", "b", "new")})
    assert found(*options) == found("moved", *options) == [("output-shape", "new")]
    assert report(*options)["summary"]["stale"] == 0


def test_pruning_drops_only_stale_entries_and_accepts_nothing(tmp_path):
    write_files(tmp_path, {"math/add/t.csv": wrong_rows("a", "b"), "nn/u.csv": wrong_rows("c")})
    lint("--write-baseline", "known.json")
    (tmp_path / "math/add").rename("math/plus")
    write_files(tmp_path, {"math/plus/t.csv": wrong_rows("a", "new")})
    assert report("math", "--baseline", "known.json")["summary"]["stale"] == 1
    assert lint("math", "--baseline", "known.json", "--prune-baseline").exit_code == 1
    entries = json.loads((tmp_path / "known.json").read_text())["findings"]
    assert [(one["path"], one["case"]) for one in entries] == [("math/plus/t.csv", "a"), ("nn/u.csv", "c")]


def test_a_merged_finding_does_not_hide_a_new_occurrence(tmp_path):
    cases = [atk_case(n, atk_entry(shape=(n + 1,)) | {"label": 1}) for n in range(13)]
    write_files(tmp_path, {"atk_abs.json": cases[:12]})
    whole = report()
    assert whole["summary"]["notes"] == len(whole["findings"]) == 1
    assert [other["index"] for other in whole["findings"][0]["others"]] == list(range(1, 12))
    assert lint("--output-format", "github").stdout.count("::notice") == 1
    lint("--write-baseline", "known.json")
    commit()
    write_files(tmp_path, {"atk_abs.json": cases})
    assert found("--baseline", "known.json") == found("--since", "HEAD") == [("unknown-key", "aclnnAbs_12")]


def test_the_comment_is_short_and_keeps_text_as_text(tmp_path):
    name = "`` <img src=x> [a](b) @all | *c* `"
    write_files(tmp_path, {f"op{n:02}/t.csv": wrong_rows(name, "x" * 5000) for n in range(40)})
    comment = lint("--output-format", "markdown").stdout
    assert len(comment) < 15_000
    inline = [
        child for block in MarkdownIt().enable("table").parse(comment) for child in block.children or ()
    ]
    assert {token.type for token in inline} == {"text", "code_inline", "strong_open", "strong_close"}
    assert {token.type for token in inline if "@all" in token.content} == {"code_inline"}
    assert any(name in token.content for token in inline)
