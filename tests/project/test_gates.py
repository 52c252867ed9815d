"""What a change cannot do to `lint --since` and `coverage --since`, and what lint never passes over."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from opconv.operators.declared import readers
from opconv.operators.declared.catalog import Catalog
from opconv.support.errors import OpconvError
from tests.conftest import ROOT
from tests.coverage.conftest import Folder
from tests.validators.builders import atk_case, table
from tests.validators.test_adoption import DEFINITION, TABLE, bad, commit, definition, git, sized

FINE = sized("fine", 1)
UNREAD = sized("unread", 5, input_shapes="((2,")
SUB = "math/sub/op_host/sub_def.cpp"
needs_links = pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")


class Repository(Folder):
    def commit(self, files):
        commit(self.path, files)

    def lint(self, *arguments):
        done = self.run("lint", "--output-format", "json", *arguments)
        findings = json.loads(done.stdout)["findings"]
        return done.exit_code, sorted((one["rule"], one["severity"], one["path"]) for one in findings)

    def since(self, *arguments):
        return self.lint("--since", "HEAD", *arguments)

    def covers(self, *arguments):
        return self.run("coverage", *arguments).exit_code == 0


@pytest.fixture
def repo(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    git(tmp_path, "init")
    commit(tmp_path, {TABLE: table(FINE), DEFINITION: definition("FLOAT")})
    return Repository(tmp_path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("opconv.toml", '[lint]\nignore = ["*"]'),
        ("pyproject.toml", '[tool.opconv.lint.severity]\nbad-literal = "note"'),
        ("opconv.toml", "[limits]\nfile-bytes = 1"),
    ],
)
def test_a_change_is_judged_without_its_own_settings(repo, name, text):
    repo.write({TABLE: table(FINE, bad("new", 2)), name: text})
    assert repo.since() == (1, [("bad-literal", "error", TABLE), ("settings-changed", "note", name)])


def test_settings_apply_once_they_are_in_the_base(repo):
    repo.write({"opconv.toml": '[lint]\nignore = ["bad-literal"]'})
    assert repo.since("--strict") == (0, [("settings-changed", "note", "opconv.toml")])
    for command, formats in (
        ("lint", "text json github sarif junit"),
        ("coverage", "text json markdown html"),
    ):
        for format in formats.split():
            shown = repo.run(command, "--since", "HEAD", "--output-format", format).stdout
            assert "opconv.toml" in shown
            assert "lint.ignore" in shown
    repo.commit({})
    repo.write({TABLE: table(FINE, bad("new", 2))})
    assert repo.since() == (0, [])


def test_nearer_or_deleted_settings_do_not_hide_those_of_the_base(repo, monkeypatch):
    repo.commit({"opconv.toml": "[lint]\nstrict = true"})
    repo.write({TABLE: table(FINE, sized("again", 1)), "math/opconv.toml": ""})
    Path("opconv.toml").unlink()
    monkeypatch.chdir("math")
    status, findings = repo.since()
    assert (status, [rule for rule, _, _ in findings].count("settings-changed")) == (1, 2)


def test_other_edits_of_pyproject_are_not_named(repo):
    repo.commit({"pyproject.toml": "[tool.opconv.lint]\nstrict = true\n"})
    repo.write({"pyproject.toml": "[tool.other]\na = 1\n[tool.opconv.lint]\nstrict = true # yes\n"})
    assert repo.since() == (0, [])


@pytest.mark.parametrize("broken", ["[lint", '[lint]\nignore = ["nothing"]', 'ops = ["gone"]'])
def test_a_change_may_mend_the_settings(repo, broken):
    repo.commit({"opconv.toml": broken})
    repo.write({"opconv.toml": "[lint]\nstrict = false"})
    assert repo.since() == (0, [("settings-changed", "note", "opconv.toml")])
    assert repo.covers("--since", "HEAD")


def test_loosened_limits_still_hold(repo):
    repo.commit({"opconv.toml": "[operators.Add]\na.size = { max = 1 }"})
    repo.write({"opconv.toml": "[operators.Add]\na.size = { max = 9 }", TABLE: table(FINE, sized("big", 2))})
    assert "outside-limits" in [rule for rule, _, _ in repo.since()[1]]


@pytest.mark.parametrize("option", [[], ["--baseline", "known.json"]])
def test_a_change_is_judged_without_its_own_baseline(repo, option):
    repo.write({"opconv.toml": "" if option else '[lint]\nbaseline = "known.json"'})
    repo.run("lint", "--write-baseline", "known.json")
    assert repo.since(*option)[0] == 0
    repo.commit({})
    repo.write({TABLE: table(FINE, bad("new", 2))})
    repo.run("lint", "--write-baseline", "known.json")
    expected = [("bad-literal", "error", TABLE), ("settings-changed", "note", "known.json")]
    assert repo.since(*option) == (1, expected)
    git(repo.path, "commit", "-m", "accept", "known.json")
    assert repo.since(*option) == (0, [])


@needs_links
def test_linked_settings_are_those_of_the_base(repo):
    Path("opconv.toml").symlink_to("shared.toml")
    repo.commit({"shared.toml": '[lint]\nignore = ["no-cases"]'})
    repo.write({"shared.toml": '[lint]\nignore = ["*"]', TABLE: table(FINE, bad("new", 2))})
    assert repo.since() == (1, [("bad-literal", "error", TABLE), ("settings-changed", "note", "opconv.toml")])


@pytest.mark.parametrize(
    "files",
    [
        {DEFINITION: definition("FLOAT").replace("{ge::DT_FLOAT}", "FromElsewhere()")},
        {DEFINITION: "(("},
        {DEFINITION: ""},
        {TABLE: table(FINE, UNREAD)},
        {"loose.csv": "a,b\n1,2\n"},
    ],
)
def test_what_a_change_makes_unreadable_passes_neither_gate(repo, files):
    repo.commit({"loose.csv": table(sized("loose", 7))})
    repo.write(files)
    assert (repo.since()[0], repo.covers("--since", "HEAD")) == (1, False)
    assert [one["path"] for one in repo.report(".", "--since", "HEAD")["newly_unread"]] == list(files)
    repo.commit({})
    repo.write({TABLE: Path(TABLE).read_text().replace("fine", "renamed")})
    assert (repo.since()[0], repo.covers("--since", "HEAD")) == (0, True)


def test_a_broken_definition_fails_the_folders_whose_cases_depend_on_it(repo):
    repo.commit({"suite/a.csv": table(sized("far", 7)), "other/b.csv": table(sized("b", 9, op_name="mul"))})
    repo.write({DEFINITION: "(("})
    assert repo.since("suite") == (1, [("unreadable-definition", "error", DEFINITION)])
    assert not repo.covers("suite", "--since", "HEAD")
    assert (repo.since("other"), repo.covers("other", "--since", "HEAD")) == ((0, []), True)


@pytest.mark.parametrize("is_sound", [True, False])
def test_a_definition_that_is_moved_and_rewritten(repo, is_sound):
    Path("math/add").rename("math/plus")
    text = definition("FLOAT").replace("{ge::DT_FLOAT}", "{ge::DT_FLOAT }" if is_sound else "Elsewhere()")
    repo.write({DEFINITION.replace("/add/", "/plus/"): text})
    assert (repo.since()[0] == 0, repo.covers("--since", "HEAD")) == (is_sound, is_sound)


@pytest.mark.parametrize("name", ["old", "added"])
def test_an_added_case_does_not_hide_one_that_is_no_longer_read(repo, name):
    tensor = {
        "format": "ND",
        "type": "float",
        "shape": [2],
        "data_distribute": "uniform",
        "value_range": [0, 1],
    }
    old = {"case_name": "old", "op": "Other", "input_desc": [tensor], "output_desc": [tensor]}
    repo.commit({"a_case.json": json.dumps([old])})
    entries = {"old": old, name: old | {"case_name": name, "fuzz_impl": "fuzz.py"}}
    repo.write({"a_case.json": json.dumps([*entries.values()]), TABLE: table(FINE, sized("more", 2))})
    assert repo.covers("--since", "HEAD") == (name == "added")


def test_a_move_that_git_was_not_told_of_adds_nothing(repo):
    repo.commit({TABLE: table(FINE, UNREAD)})
    Path("math").rename("calc")
    assert repo.since() == (0, [])
    assert repo.report(".", "--since", "HEAD")["changes"] == []
    repo.write({TABLE.replace("math", "calc"): table(FINE, UNREAD, bad("new", 3))})
    assert repo.since()[0] == 1


@needs_links
def test_a_table_that_becomes_a_link_out_of_the_repository(repo, tmp_path_factory):
    outside = Path(TABLE).rename(tmp_path_factory.mktemp("outside") / "a.csv")
    Path(TABLE).symlink_to(outside)
    assert (repo.since()[0], repo.covers("--since", "HEAD")) == (1, False)


def test_a_header_that_breaks_a_definition_through_another(repo):
    source = '#include "../../common/a.h"\n' + definition("FLOAT").replace("ge::DT_FLOAT", "ONE")
    headers = {"math/common/a.h": '#include "b.h"\n', "math/common/b.h": "#define ONE ge::DT_FLOAT\n"}
    repo.commit({DEFINITION: source} | headers)
    repo.write({"math/common/b.h": "#define ONE FromElsewhere()\n"})
    assert repo.since() == (1, [("unreadable-definition", "error", DEFINITION)])
    assert not repo.covers("--since", "HEAD")


def test_a_new_unreadable_definition_is_no_error_but_meets_no_threshold(repo):
    repo.write(
        {SUB: definition("FLOAT").replace("Add ", "Sub ").replace("{ge::DT_FLOAT}", "FromElsewhere()")}
    )
    assert repo.since() == (0, [("unreadable-definition", "note", SUB)])
    gates = ["--since", "HEAD"], ["--fail-under", 80], ["--since", "HEAD", "--fail-under", 80]
    assert [repo.covers(*gate) for gate in gates] == [True, False, False]
    repo.commit({})
    assert [repo.covers(*gate) for gate in gates] == [True, False, True]


def test_a_definition_without_dtypes_fails_only_the_change_that_takes_them_out(repo):
    sub = definition("INT8").replace("Add ", "Sub ").replace("Add(", "Sub(").replace("(Add)", "(Sub)")
    repo.commit({SUB: sub})
    repo.write({SUB: sub.replace(".DataType({ge::DT_INT8})", "")})
    assert (repo.covers("--fail-under", 80), repo.covers("--fail-under", 80, "--since", "HEAD")) == (
        True,
        False,
    )


def test_an_unread_case_cannot_take_its_operator_out_of_the_share(repo):
    repo.write(
        {SUB: definition("INT8").replace("Add ", "Sub ").replace("Add(", "Sub(").replace("(Add)", "(Sub)")}
    )
    for row in (sized("s", 2), UNREAD):
        repo.write({"cases/a.csv": table(FINE, row | {"op_name": "sub"})})
        assert not repo.covers("cases", "--fail-under", 80)


def test_every_file_that_the_catalog_reads_brings_in_its_operator(repo, monkeypatch):
    folders = ["", "op_host", "op_graph", "op_proto", "op_api", "op_host/op_api", "op_host/config/c", "docs"]
    folders += ["doc", "op_kernel_aicpu", "op_info_cfg/a/b", "tbe/op_info_cfg/a/b", "build_out/autogen"]
    names = ["x_def.cpp", "x.json", "x_binary.json", "x.ini", "x.h", "x_proto.h", "aclnn_x.h", "aclnnX.md"]
    repo.write({f"math/add/{folder}/{name}": "" for folder in folders for name in names})
    repo.write({TABLE: table(bad("old", 1)), "math/add/op_host/add_tiling.cpp": definition("FLOAT")})
    read = []
    with monkeypatch.context() as patch:
        patch.setattr(readers, "read_declarations", lambda path: read.append(path) or [])
        for level in ("kernel", "api"):
            Catalog().find("absent", level, TABLE)
    assert len(read) > 25
    for path in read:
        repo.write({"list.txt": str(path)})
        assert repo.lint("--files-from", "list.txt", "--select", "bad-literal")[0] == 1, path
    repo.write(
        {"math/add/op_host/add_tiling.cpp": "int tile;", "list.txt": "math/add/op_host/add_tiling.cpp"}
    )
    assert repo.lint("--files-from", "list.txt") == (0, [])


@pytest.mark.parametrize("part", [["math/add"], [TABLE], ["--from", "atk"], ["--select", "no-cases"]])
def test_a_partial_run_keeps_the_entries_that_it_did_not_judge(repo, part):
    repo.write({TABLE: table(FINE, bad("a", 2)), "a.csv": table(bad("b", 3), FINE), "a.json": [atk_case(0)]})
    repo.run("lint", "--write-baseline", "known.json")
    whole = Path("known.json").read_text()
    assert ("duplicate-case" in whole, "bad-literal" in whole) == (True, True)
    assert repo.run("lint", *part, "--write-baseline", "known.json").exit_code == 0
    assert Path("known.json").read_text() == whole


def test_a_partial_run_drops_what_it_found_mended(repo):
    repo.write(
        {TABLE: table(bad("a", 2)), "math/add/gone.csv": table(bad("b", 3)), "a.csv": table(bad("c", 4))}
    )
    repo.run("lint", "--write-baseline", "known.json")
    repo.write({TABLE: table(FINE)})
    Path("math/add/gone.csv").unlink()
    repo.run("lint", "math/add", "--write-baseline", "known.json")
    assert [entry["case"] for entry in json.loads(Path("known.json").read_text())["findings"]] == ["c"]
    repo.write({"known.json": "<<<<<<< ours"})
    with pytest.raises(OpconvError, match="cannot be kept"):
        repo.run("lint", "math/add", "--write-baseline", "known.json")


@pytest.mark.parametrize(("order", "new"), [("bac", 0), ("cab", 0), ("cb", 0), ("cbad", 1), ("dabc", 1)])
def test_reordered_twins_stay_known(repo, order, new):
    repo.commit({TABLE: table(*(sized(name, 1) for name in "abc"))})
    repo.run("lint", "--write-baseline", "known.json")
    repo.write({TABLE: table(*(sized(name, 1) for name in order))})
    assert len(repo.since()[1]) == len(repo.lint("--baseline", "known.json")[1]) == new


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("atk_aclnnAdd.json", "version https://git-lfs.github.com/spec/v1\n", [("json-syntax", "error")]),
        ("math/add/tests/st/atk_add.json", {"a": 1}, [("unreadable", "error")]),
        ("ttk_kernel_add.csv", "name,shape\na,1\n", [("unreadable", "error")]),
        ("Add_case_20240101.json", [{"a": 1}], [("unreadable", "error")]),
        ("ttk_kernel_add.csv", "", [("no-cases", "warning")]),
        ("test_case.json", {"a": 1}, [("no-cases", "warning")]),
        ("other.json", {"a": 1}, []),
    ],
)
def test_a_file_that_is_named_as_a_case_file(repo, name, content, expected):
    repo.write({name: content})
    assert repo.lint()[1] == repo.since()[1] == [(*one, name) for one in expected]
    assert repo.lint("--from", "ttk" if name.endswith("json") else "atk")[1] == [] or not content


def test_an_atk_design_is_named_as_one(repo):
    repo.write({"neg.yaml": "name: torch.neg\naclnn_name: Neg\ninputs:\n  - name: self\n"})
    assert "ATK design" in repo.run("lint", "neg.yaml").stdout
    assert repo.lint() == (0, [])


@needs_links
@pytest.mark.parametrize(
    ("target", "expected"),
    [
        (TABLE, ("linked-file", "warning")),
        ("x.bak", ("unreadable", "error")),
        ("gone", ("unreadable", "error")),
    ],
)
def test_a_linked_case_file(repo, target, expected):
    repo.write({"x.bak": table(bad("hidden", 2))})
    link = TABLE.replace("_st", "_2")
    Path(link).symlink_to(repo.path / target)
    assert repo.lint()[1] == repo.since()[1] == [(*expected, link)]
    repo.commit({})
    repo.write({TABLE: table(sized("renamed", 1))})
    assert (repo.since(), repo.covers("--since", "HEAD")) == ((0, []), True)


def test_lines_that_cannot_be_placed(repo):
    repo.commit({"old.csv": ""})
    Path("old.csv").unlink()
    repo.commit({"draft/a.csv": table(bad("a", 2))})
    lines = {f"M\t{TABLE}": "error", f"b/{TABLE}": "error", TABLE.removeprefix("math/"): "error"}
    lines |= {f"{TABLE} {DEFINITION}": "error", __file__: "error", "never.csv": "warning"}
    for line, severity in lines.items():
        repo.write({"list.txt": f"old.csv\n{line}\n"})
        assert repo.lint("--files-from", "list.txt")[1] == [("unplaced-path", severity, "list.txt")], line
    repo.write({"list.txt": "draft/\n"})
    assert repo.lint("--files-from", "list.txt")[1] == [("bad-literal", "error", "draft/a.csv")]


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such names")
@pytest.mark.parametrize("format", ["text", "json", "github", "sarif", "junit"])
def test_a_path_stays_text(repo, format):
    repo.write({"::error::a\x1b[2J\n##[error].csv": table(bad("a", 2))})
    shown = repo.run("lint", "--output-format", format).stdout
    assert "bad-literal" in shown
    assert "\x1b" not in shown
    assert not [line for line in shown.splitlines() if line.lstrip().startswith(("::error::", "##["))]


def test_a_commit_that_adds_nothing_passes_the_hook(repo, monkeypatch):
    repo.commit({TABLE: table(bad("old", 2))})
    hook = repo.path / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(f'#!/bin/sh\nexec "{Path(sys.executable).as_posix()}" -m opconv.cli.hook\n')
    hook.chmod(0o755)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    git(repo.path, "commit", "--amend", "-m", "reworded")
    git(repo.path, "commit", "--allow-empty", "-m", "empty")
    with pytest.raises(subprocess.CalledProcessError):
        repo.commit({TABLE: table(bad("old", 2), bad("new", 3))})
