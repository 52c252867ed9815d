"""`dedup --write` takes out no test that would then be lost."""

import os
import subprocess
from pathlib import Path

import pytest
from typer.testing import CliRunner

import opconv as api
from opconv.cli import application
from opconv.convert.casefile import ReadOptions
from opconv.convert.search import CaseSource
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.settings import Settings
from opconv.validators.duplicates.keeping import Standings, plan
from opconv.validators.duplicates.removal import remove, survey
from tests.validators.builders import atk_case, atk_entry, kernel_row, table, write_files

TABLE = "add/tests/st/ttk_kernel_add_st.csv"
ROW = table(kernel_row("add_1"))
TWINS = table(kernel_row("add_1"), kernel_row("add_2"))


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def run(*words, stdin=None):
    return CliRunner().invoke(application(words[:1]), words, input=stdin, catch_exceptions=False)


def git(*words):
    subprocess.run(["git", "-c", "user.name=t", "-c", "user.email=t@example.invalid", *words], check=True)


def commit(folder="."):
    for words in (("init", "-q"), ("add", "-A"), ("commit", "-qm", "base")):
        git("-C", folder, *words)


def count(*paths):
    return [len(api.read(path).cases) for path in paths]


@pytest.mark.parametrize("state", ["untracked", "staged", "ignored"])
def test_the_committed_twin_stays(here, state):
    write_files(here, {"z.csv": ROW, ".gitignore": "a.csv" * (state == "ignored")})
    commit()
    write_files(here, {"a.csv": ROW})
    if state == "staged":
        git("add", "a.csv")
    run("dedup", "a.csv", "z.csv", "--write")
    assert count("z.csv", "a.csv") == [1, 0]


@pytest.mark.parametrize(
    "copy",
    ["cases - Copy.csv", "cases (1).csv", "cases 2.csv", "cases - 副本.csv", "Kopie von cases.csv",
     "cases.bak.csv", "cases.csv~", "backup/cases.csv"],
)  # fmt: skip
def test_without_git_the_backup_goes(here, copy):
    write_files(here, {copy: ROW, "cases.csv": ROW})
    run("dedup", copy, "cases.csv", "--write")
    assert count("cases.csv", copy) == [1, 0]


def test_without_git_an_output_goes(here):
    write_files(here, {"z.csv": ROW})
    run("convert", "z.csv", "--to", "ttk", "-o", "a.csv")
    run("dedup", ".", "--write")
    assert count("z.csv", "a.csv") == [1, 0]


def test_both_stay_if_one_is_committed_and_ci_runs_the_other(here):
    write_files(here, {"add/op_kernel/add.cpp": "", "add/tests/t.csv": ROW})
    commit()
    write_files(here, {TABLE: ROW})
    assert "spared 1 twin" in run("dedup", ".", "--write").stderr
    assert count("add/tests/t.csv", TABLE) == [1, 1]
    commit()
    run("dedup", ".", "--write")
    assert count("add/tests/t.csv", TABLE) == [0, 1]


def test_each_repository_keeps_its_own(here):
    for name in "ab":
        write_files(here, {f"{name}/t.csv": TWINS})
        commit(name)
    run("dedup", "a", "b", "--write")
    assert count("a", "b") == [1, 1]


def test_standard_input_and_other_names_of_the_file_keep_nothing(here):
    write_files(here, {"t.csv": TWINS})
    os.link("t.csv", "hard.csv")
    run("dedup", "-", ".", "--write", stdin=TWINS)
    assert count("t.csv") == [1] and Path("t.csv").samefile("hard.csv")


def test_a_twin_goes_only_while_the_kept_one_exists(here):
    write_files(here, {"a.csv": ROW, "b.csv": ROW})
    project = Project(Settings(), here, ReadOptions())
    surveys = [survey(project, CaseSource(name)) for name in ("a.csv", "b.csv")]
    choices = plan([mark for file in surveys for mark in file.marks], Standings([])).choices
    Path("a.csv").unlink()
    with pytest.raises(OpconvError, match=r"a\.csv changed"):
        remove(project, surveys, choices)
    assert count("b.csv") == [1]


def test_a_read_only_file_and_one_behind_a_link_stay(here, monkeypatch):
    write_files(here, {"outside.csv": TWINS, "repository/t.csv": TWINS})
    monkeypatch.chdir("repository")
    Path("t.csv").chmod(0o444)
    Path("link.csv").symlink_to("../outside.csv")
    assert [run("dedup", name, "--write").exit_code for name in ("t.csv", "link.csv")] == [1, 1]
    assert count("t.csv", "link.csv") == [2, 2]


@pytest.mark.parametrize(
    ("names", "left"),
    [
        ("add_aligned add_tail add_tail_2", 2),
        ("add_001 add_tail", 2),
        ("add_tail add_001", 1),
        ("add_axis_0 add_axis_1", 2),
        ("add_k3 add_k5", 2),
        ("add_case01 add_case02_copy", 1),
    ],
)
def test_names_that_promise_another_test(here, names, left):
    write_files(here, {"t.csv": table(*map(kernel_row, names.split()))})
    assert (run("dedup", ".", "--write").exit_code, count("t.csv")) == (0, [left])


def plugin(line, *rows):
    code = f"def make(x, **kwargs):\n    {line}"
    return {"add/op_kernel/add.cpp": "", "add/tests/assets/input.py": code, TABLE: table(*rows)}


@pytest.mark.parametrize(
    "files",
    [
        {"a.json": [atk_case(0), atk_case(1)]},
        {"a.json": [atk_case(n, atk_entry(values=1), api_type="own_data") for n in (0, 1)]},
        {"a.json": [atk_case(n, atk_entry(shape=[2] * (n + 1), values=["null"])) for n in (0, 1)]},
        {"a.json": [atk_case(n, atk_entry(values=1), aclnn_api_type=f"e{n}") for n in (0, 1)]},
        plugin('return "inf" in kwargs["testcase_name"]', kernel_row("add_inf"), kernel_row("add")),
        plugin('return crc32(kwargs["testcase_name"])', kernel_row("add_1"), kernel_row("add_2")),
        plugin('return kwargs["scene"]', kernel_row("add_1", scene="a"), kernel_row("add_2", scene="b")),
    ],
)
def test_twins_that_might_differ_stay_in_a_canonical_file_too(here, files, monkeypatch):
    write_files(here, files)
    assert run("dedup", ".", "--write").exit_code == 0
    run("to-canonical", ".", "-o", "elsewhere/all.jsonl")
    run("dedup", "elsewhere/all.jsonl", "--write")
    monkeypatch.chdir("elsewhere")
    run("dedup", "all.jsonl", "--write")
    assert count("all.jsonl") == [2]
