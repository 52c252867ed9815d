"""--since, --files-from, baselines, settings and the hook."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.conftest import ROOT
from tests.validators.builders import kernel_row, table, write_files

TABLE = "math/add/tests/st/ttk_kernel_add_st.csv"
DEFINITION = "math/add/op_host/add_def.cpp"


def definition(*dtypes):
    columns = f".DataType({{{', '.join(f'ge::DT_{dtype}' for dtype in dtypes)}}});"
    chains = "".join(
        f'this->{side}("{name}"){columns}' for side, name in (("Input", "a"), ("Input", "b"), ("Output", "y"))
    )
    return f'class Add : public OpDef {{ public: Add(const char* n) : OpDef(n) {{ {chains} this->AICore().AddConfig("ascend950"); }} }}; OP_ADD(Add);'


def sized(name, size, **cells):
    return kernel_row(name, **{"input_shapes": ((size,), (size,)), "output_shapes": ((size,),)} | cells)


def bad(name, size):
    return sized(name, size, output_dtypes="float32")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    subprocess.run(["git", *identity, *arguments], cwd=folder, check=True, capture_output=True)


def commit(folder, files):
    write_files(folder, files)
    git(folder, "add", "-A")
    git(folder, "commit", "-m", "change")


@pytest.fixture
def repo(tmp_path):
    """A repository whose branch `base` has one old error."""
    git(tmp_path, "init")
    commit(tmp_path, {TABLE: table(sized("fine", 1), bad("old", 2)), DEFINITION: definition("FLOAT")})
    git(tmp_path, "branch", "base")
    return tmp_path


@pytest.fixture
def found(opconv):
    def run(*arguments, **options):
        done = opconv("lint", "--output-format", "json", *arguments, **options)
        findings = json.loads(done.stdout)["findings"]
        assert done.returncode == any(finding["severity"] == "error" for finding in findings)
        return [(finding["rule"], finding["case"]) for finding in findings]

    return run


def test_since_reports_only_what_was_added(repo, found):
    assert found("--since", "base") == []
    commit(repo, {TABLE: table(bad("new", 3), sized("fine", 1), bad("old", 2))})
    assert found("--since", "base") == [("bad-literal", "new")]
    assert found("--since", "base", cwd=repo / "math") == [("bad-literal", "new")]


def test_since_sees_uncommitted_and_untracked_files(repo, found):
    write_files(repo, {"别的/more.csv": table(bad("new", 3))})
    assert found("--since", "HEAD") == [("bad-literal", "new")]


def test_since_ignores_what_the_base_branch_did_meanwhile(repo, found):
    git(repo, "checkout", "base")
    commit(repo, {TABLE: table(sized("fine", 1))})
    git(repo, "checkout", "-")
    assert found("--since", "base") == []


@pytest.mark.parametrize("move", [(TABLE, TABLE.replace("_st", "_2")), ("math", "basic")])
def test_since_follows_moved_files(repo, found, move):
    git(repo, "mv", *move)
    assert found("--since", "base") == []


def test_since_survives_a_deleted_operator(repo, found):
    git(repo, "rm", "-r", "math")
    assert found("--since", "base") == []


def test_a_changed_definition_is_held_against_unchanged_cases(repo, found):
    commit(repo, {DEFINITION: definition("FLOAT16")})
    assert set(found("--since", "base")) == {("undeclared-dtype", "fine"), ("undeclared-dtype", "old")}
    assert ("undeclared-dtype", "fine") in found("--files-from", "-", stdin=DEFINITION)


def test_a_changed_definition_reaches_cases_kept_apart(repo, found):
    git(repo, "mv", "math/add/tests", "cases")
    commit(repo, {})
    write_files(repo, {DEFINITION: definition("FLOAT16")})
    assert set(found("--since", "HEAD")) == {("undeclared-dtype", "fine"), ("undeclared-dtype", "old")}


def test_a_changed_definition_reaches_cases_in_other_operators_folders(repo, found):
    commit(repo, {"math/sub/op_host/x.h": "", "math/sub/tests/a.csv": table(sized("borrowed", 3))})
    commit(
        repo,
        {f"experimental/{DEFINITION}": definition("FLOAT"), f"experimental/{TABLE}": table(bad("own", 4))},
    )
    write_files(repo, {DEFINITION: definition("FLOAT16")})
    assert ("undeclared-dtype", "borrowed") in found("--since", "HEAD")
    assert {case for _, case in found("--files-from", "-", stdin=DEFINITION)} == {"fine", "old", "borrowed"}


def test_a_new_file_that_repeats_its_neighbour(repo, found):
    write_files(repo, {TABLE.replace("_st", "_a"): table(sized("again", 1))})
    assert [rule for rule, _ in found("--since", "base")] == ["duplicate-case"]


def test_a_shallow_clone(repo, opconv, found, tmp_path_factory):
    commit(repo, {TABLE: table(sized("fine", 1), bad("old", 2), bad("new", 3))})
    clone = tmp_path_factory.mktemp("clone")
    git(clone, "clone", "--depth", "1", repo.as_uri(), ".")
    done = opconv("lint", "--since", "origin/base", cwd=clone)
    assert (done.returncode, "shallow" in done.stderr) == (2, True)
    git(clone, "fetch", "--depth", "1", "origin", "base:base")
    assert found("--since", "base", cwd=clone) == [("bad-literal", "new")]


@pytest.mark.parametrize("ref", ["nowhere", "--output=x", ""])
def test_an_unknown_ref_cannot_run(repo, opconv, ref):
    assert opconv("lint", f"--since={ref}").returncode == 2


def test_files_from_passes_over_deleted_and_other_files(repo, found):
    other = {"notes.json": {"a": 1}, "other.csv": table(bad("unlisted", 4))}
    git(repo, "rm", DEFINITION)
    write_files(repo, other | {"list.txt": f"{DEFINITION}\r\nnotes.json\r\n\r\n{TABLE}\r\n"})
    assert found("--files-from", "list.txt") == [("bad-literal", "old")]
    assert found("--files-from", "-", stdin="gone.csv\n") == [("unplaced-path", None)]


def test_files_from_reads_names_as_git_quotes_them(repo, found):
    write_files(repo, {"é.csv": table(bad("new", 4))})
    assert found("--files-from", "-", stdin='"\\303\\251.csv"\n') == [("bad-literal", "new")]


@pytest.mark.parametrize(
    ("rows", "expected"),
    [
        ([sized("above", 9), bad("old", 2)], []),
        ([bad("renamed", 2)], []),
        ([bad("old", 5)], []),
        ([bad("new", 3), bad("old", 2)], [("bad-literal", "new")]),
        ([bad("instead", 3)], [("bad-literal", "instead")]),
        ([bad("old", 2), bad("copy", 2)], [("bad-literal", "copy"), ("duplicate-case", "copy")]),
    ],
)
def test_a_baseline_follows_content(repo, opconv, found, rows, expected):
    assert opconv("lint", "--write-baseline", "known.json").returncode == 0
    write_files(repo, {TABLE: table(*rows)})
    assert found("--baseline", "../known.json", cwd=repo / "math") == expected


def test_a_stored_version_1_baseline_still_applies(repo, found):
    """Its message digest is of other words, as after a release that rewords the message."""
    stored = Path(__file__).with_name("baseline-v1.json")
    assert found("--baseline", stored) == []
    write_files(repo, {TABLE: table(bad("old", 7))})
    assert found("--baseline", stored) == [("bad-literal", "old")]


@pytest.mark.parametrize(
    "content", ["", "[]", '{"version": 2, "findings": []}', '{"version": 1, "findings": [1]}']
)
def test_a_broken_or_newer_baseline_cannot_run(repo, opconv, content):
    write_files(repo, {"known.json": content})
    done = opconv("lint", "--baseline", "known.json")
    assert (done.returncode, "known.json" in done.stderr) == (2, True)


@pytest.mark.parametrize(
    ("settings", "arguments", "severities"),
    [
        ("", [], ["error"]),
        ('[lint]\nignore = ["bad-*"]', [], []),
        ('[lint]\nignore = ["bad-literal"]', ["--select", "bad-literal"], ["error"]),
        ('[lint]\nselect = ["no-cases"]', [], []),
        ("", ["--ignore", "no-cases,bad-literal"], []),
        ('[lint.severity]\nbad-literal = "note"', [], ["note"]),
        ('[lint.paths."math/"]\nseverity = {bad-literal = "warning"}', [], ["warning"]),
        ('[lint.paths."math/**"]\nignore = ["*"]', [], []),
        ('[lint.paths."experimental/"]\nignore = ["*"]', [], ["error"]),
    ],
)
def test_settings_choose_rules_and_severities(repo, opconv, settings, arguments, severities):
    write_files(repo, {"opconv.toml": settings})
    done = opconv("lint", "--output-format", "json", *arguments, cwd=repo / "math")
    assert [finding["severity"] for finding in json.loads(done.stdout)["findings"]] == severities


def test_strict_and_pyproject(repo, opconv):
    write_files(repo, {"pyproject.toml": '[tool.opconv.lint.severity]\nbad-literal = "warning"'})
    assert (opconv("lint").returncode, opconv("lint", "--strict").returncode) == (0, 1)


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ('[lint]\nignore = ["bad-litteral"]', "bad-literal"),
        ("[lint]\nignroe = []", "ignroe"),
        ("[lint", "TOML"),
    ],
)
def test_bad_settings_cannot_run(repo, opconv, settings, named):
    write_files(repo, {"opconv.toml": settings})
    done = opconv("lint")
    assert (done.returncode, named in done.stderr) == (2, True)


def test_checking_nothing_is_no_pass(opconv):
    done = opconv("lint")
    assert (done.returncode, "no case was found" in done.stderr) == (1, True)


def test_the_hook_checks_what_is_staged(repo):
    def hook(**variables):
        environment = {**os.environ, "PYTHONPATH": str(ROOT), **variables}
        command = [sys.executable, "-m", "opconv.cli.hook", "--output-format", "json"]
        done = subprocess.run(command, cwd=repo, env=environment, capture_output=True)
        return done.returncode, [finding["case"] for finding in json.loads(done.stdout)["findings"]]

    assert hook() == (1, ["old"])
    assert hook(PRE_COMMIT_FROM_REF="base") == (0, [])
    write_files(repo, {TABLE: table(bad("old", 2), bad("new", 3)), "draft.csv": table(bad("unstaged", 4))})
    git(repo, "add", TABLE)
    assert hook() == (1, ["new"])


@pytest.mark.parametrize("paths", [[TABLE], ["math"], [TABLE, "math"]])
def test_an_unreadable_definition_is_reported_once(repo, found, paths):
    write_files(repo, {DEFINITION: definition("FLOAT").replace("{ge::DT_FLOAT}", "FromElsewhere()")})
    assert found(*paths, "--select", "unreadable-definition") == [("unreadable-definition", None)]


def test_a_doubt_that_becomes_a_certainty_is_new(repo, opconv, found):
    row = sized("wrong", 1, input_dtypes=("int8",))
    commit(repo, {TABLE: table(row | {"is_enabled": False})})
    opconv("lint", "--write-baseline", "known.json")
    write_files(repo, {TABLE: table(row)})
    assert (
        set(found("--since", "HEAD"))
        == set(found("--baseline", "known.json"))
        == {("undeclared-dtype", "wrong")}
    )


@pytest.mark.parametrize(("content", "rule"), [("", "no-cases"), ("a,b\n1,2\n", "unreadable")])
def test_a_file_that_is_no_longer_a_case_file(repo, found, content, rule):
    write_files(repo, {TABLE: content, "other.csv": "a,b\n"})
    assert found("--since", "base") == [(rule, None)]


def test_a_header_outside_the_operators_folder(repo, found):
    def header(dtype):
        return {"common/types.h": f"const std::vector<ge::DataType> TYPES = {{ge::DT_{dtype}}};"}

    shared = '#include "../../../common/types.h"\n' + definition("FLOAT").replace("{ge::DT_FLOAT}", "TYPES")
    commit(repo, header("FLOAT") | {DEFINITION: shared})
    write_files(repo, header("INT8"))
    assert ("undeclared-dtype", "fine") in found("--since", "HEAD")
    commit(repo, {})
    write_files(repo, {TABLE: (repo / TABLE).read_text() + "\n"})
    assert found("--since", "HEAD") == []


def test_new_limits_are_held_against_unchanged_cases(repo, found):
    write_files(repo, {"opconv.toml": "[operators.Add]\na.size = { max = 1 }"})
    assert found("--since", "base") == [("outside-limits", "old"), ("settings-changed", None)]
    commit(repo, {})
    write_files(repo, {TABLE: (repo / TABLE).read_text() + "\n"})
    assert found("--since", "HEAD") == []


def test_a_list_is_relative_to_the_repository_that_is_linted(repo, found):
    assert found("--files-from", "-", repo.name, stdin=TABLE, cwd=repo.parent) == [("bad-literal", "old")]


def test_since_refuses_two_repositories(repo, opconv, tmp_path_factory):
    assert opconv("lint", "--since", "HEAD", ".", tmp_path_factory.mktemp("other")).returncode == 2


def test_an_empty_selection_cannot_run(repo, opconv):
    assert opconv("lint", "--select", "").returncode == 2


def test_a_closed_pipe_keeps_the_verdict(repo):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [sys.executable, "-m", "opconv", "lint", repo], cwd=ROOT, stdout=writer, stderr=subprocess.PIPE
    )
    os.close(writer)
    assert (done.returncode, b"Traceback" in done.stderr) == (1, False)
