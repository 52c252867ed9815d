"""No command destroys cases, writes through a repository's link, or changes a file's rights."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
import typer
from typer.testing import CliRunner

import opconv as api
from opconv.cli import COMMANDS, application
from opconv.support.errors import OpconvError
from tests.validators.builders import atk_case, atk_entry, kernel_row, table, write_files
from tests.validators.test_adoption import commit, git

CASE_WRITERS = [
    "to-canonical src -o out.jsonl",
    "convert src --to ttk -o out.csv",
    "minimize src -o out.jsonl",
    "minimize src --to ttk -o out.csv",
    "fill ada_cast -o out.jsonl",
]
REPORTS = [
    "convert src --to ttk -o other.csv --report out.csv",
    "lint src -o out.csv",
    "lint src --write-baseline out.csv",
    "dedup src -o out.csv",
    "coverage src -o out.csv",
    "run src --max-bytes 1 --jobs 1 -o out.csv",
    "layout x.npy --from-layout ND --to-layout FRACTAL_NZ -o out.csv",
]
GEN_DATA = "gen-data src --for ttk --max-bytes 1 --jobs 1 -o data"


def rows(*names):
    """Each name has a shape of its own."""
    shapes = [(sum(name.encode()),) for name in names]
    return table(
        *(kernel_row(n, input_shapes=(s, s), output_shapes=(s,)) for n, s in zip(names, shapes, strict=True))
    )


def run(line):
    words = line.split()
    return CliRunner().invoke(application(words[:1]), words, catch_exceptions=False)


def names(path):
    return [case.name for case in api.read(path).cases]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, samples):
    folder = tmp_path / "repository"
    write_files(folder, {"src/a.csv": rows("a", "b")})
    shutil.copytree(samples / "conversion/ada_cast/op_host", folder / "ada_cast/op_host")
    row = kernel_row(op_name="ada_cast", input_shapes=((8,),), input_dtypes=("int8",), output_shapes=((8,),))
    write_files(folder, {"ada_cast/tests/st/t.csv": table(row)})
    np.save(folder / "x.npy", np.ones((2, 2), np.float16))
    monkeypatch.chdir(folder)
    return folder


def test_these_tests_know_every_command_that_writes():
    commands = typer.main.get_command(application()).commands
    options = {name: {word for one in commands[name].params for word in one.opts} for name in COMMANDS}
    writers = {name for name in COMMANDS if "--output" in options[name]}
    assert writers == {line.split()[0] for line in (*CASE_WRITERS, *REPORTS, GEN_DATA)}
    assert writers == {name for name in COMMANDS if "--force" in options[name]}


@pytest.mark.parametrize("line", CASE_WRITERS + REPORTS)
def test_cases_that_exist_nowhere_else_stay(line):
    output = Path(line.split()[-1])
    output.write_text(rows("by_hand"))
    with pytest.raises(OpconvError, match=r"would be lost|is a case file"):
        run(line)
    assert names(output) == ["by_hand"]
    if line in REPORTS:
        with pytest.raises(OpconvError, match="is a case file"):
            run(f"{line} --force")
    else:
        run(f"{line} --force")
    assert ("by_hand" in output.read_text()) == (line in REPORTS)


@pytest.mark.parametrize("line", [*CASE_WRITERS, *REPORTS, GEN_DATA])
@pytest.mark.parametrize("linked", ["file", "folder"])
def test_nothing_goes_through_a_link(line, linked, tmp_path):
    command, name = line.rsplit(" ", 1)
    (outside := tmp_path / "outside").mkdir()
    if linked == "file":
        Path(name).symlink_to(outside if line == GEN_DATA else outside / name)
    else:
        Path("linked").symlink_to(outside)
        line = f"{command} linked/{name}"
    with pytest.raises(OpconvError, match="is a link"):
        run(line)
    assert not list(outside.iterdir())
    run(f"{line} --force")
    assert list(outside.iterdir()) or name == "data"  # whose cases are all skipped


@pytest.mark.parametrize("line", CASE_WRITERS + REPORTS)
def test_a_second_run_keeps_the_rights_and_respects_them(line):
    output = Path(line.split()[-1])
    run(line)
    output.chmod(0o640)
    if is_root := hasattr(os, "geteuid") and os.geteuid() == 0:
        os.chown(output, 1234, 4321)
    Path("src/a.csv").write_text(rows("renamed"))
    run(line)
    assert output.stat().st_mode & 0o777 == 0o640
    assert not is_root or (output.stat().st_uid, output.stat().st_gid) == (1234, 4321)
    if line in CASE_WRITERS and "src" in line:
        assert names(output) == ["renamed"]
    output.chmod(0o444)
    with pytest.raises(OpconvError, match="read-only"):
        run(f"{line} --force")


def test_whose_link_it_is(tmp_path):
    subprocess.run(["git", "init", "-q"], check=True)
    (tmp_path / "disk").mkdir()
    Path(".gitignore").write_text("build\n")
    for link in (Path("build"), Path("held"), tmp_path / "system"):
        link.symlink_to(tmp_path / "disk")
    for folder in ("build", "../system"):
        assert run(f"to-canonical src -o {folder}/out.jsonl").exit_code == 0
    assert run(f"to-canonical src -o {os.devnull}").exit_code == 0
    with pytest.raises(OpconvError, match="held is a link"):
        run("to-canonical src -o held/out.jsonl")


@pytest.mark.parametrize(
    "content",
    [
        rows("a").replace("((97,), (97,))", "((97,"),
        rows("mine").partition("\n")[2],
        f"<<<<<<< HEAD\n{rows('mine')}=======\n",
        rows("mine").encode("utf-16-le"),
        '[{"id": 0, "aclnn_name": "Abs", "inputs": [',
    ],
)
@pytest.mark.parametrize("command", ["convert src --to ttk", "lint src"])
def test_a_damaged_case_file_is_not_empty(here, content, command):
    write_files(here, {"out.csv": content})
    with pytest.raises(OpconvError, match=r"would be lost|is a case file"):
        run(f"{command} -o out.csv")


@pytest.mark.parametrize("output", ["out.csv", "out"])
def test_an_output_in_the_folder_that_is_read(output):
    shutil.rmtree("ada_cast")
    written = Path(output if output.endswith("csv") else "out/src/a.csv")
    for wanted in (["a", "b"], ["c"]):
        Path("src/a.csv").write_text(rows(*wanted))
        assert run(f"convert . --to ttk -o {output}").exit_code == 0
        assert names(output) == wanted
    written.write_text(written.read_text() + written.read_text().splitlines()[1].replace("c,", "by_hand,", 1))
    with pytest.raises(OpconvError):
        run(f"convert . --to ttk -o {output}")
    with pytest.raises(OpconvError, match="by_hand"):
        run(f"convert src --to ttk -o {output}")
    assert names(output) == ["c", "by_hand"]


def test_a_migration_into_its_own_tree_is_made_anew(here, samples):
    shutil.copytree(samples / "math/minimum/op_api", "minimum/op_api")
    for count in (2, 1):
        cases = [atk_case(n, atk_entry("self"), atk_entry("other"), api="Minimum") for n in range(count)]
        write_files(here, {"minimum/tests/st/atk.json": cases})
        assert run("convert minimum --to ttk -o .").exit_code == 0
        [written] = Path("minimum").rglob("*.csv")
        assert len(names(written)) == count


def test_an_output_of_other_sources_goes_only_while_they_exist(here):
    write_files(here, {"first.csv": rows("first"), "second.csv": rows("second")})
    for source in ("first", "second"):
        run(f"convert {source}.csv --to ttk -o out.csv")
    Path("second.csv").unlink()
    with pytest.raises(OpconvError, match="second"):
        run("convert first.csv --to ttk -o out.csv")


def test_new_cases_are_not_replaced_by_old_ones():
    run("fill ada_cast -o out.jsonl")
    with pytest.raises(OpconvError, match="would be lost"):
        run("to-canonical ada_cast -o out.jsonl")


def test_without_receipts_only_what_exists_elsewhere_is_replaced():
    run("convert src --to ttk -o out.csv")
    for wanted in (["a", "b", "c"], ["a"]):
        shutil.rmtree(os.environ["XDG_CACHE_HOME"])
        Path("src/a.csv").write_text(rows(*wanted))
        outcome = CliRunner().invoke(application(), ["convert", "src", "--to", "ttk", "-o", "out.csv"])
        assert (bool(outcome.exit_code), names("out.csv")) == (wanted == ["a"], ["a", "b", "c"])


@pytest.mark.parametrize("line", CASE_WRITERS[:4])
@pytest.mark.parametrize("by_hand", [False, True])
def test_without_receipts_git_tells_an_earlier_output(here, line, by_hand):
    output = Path(line.split()[-1])
    git(here, "init")
    commit(here, {})
    run(line)
    if by_hand:
        output.write_text(output.read_text().replace("float32", "int8"))
    before = output.read_text()
    commit(here, {"src/a.csv": rows("a", "b").replace("float32", "float16")})
    Path("src/a.csv").write_text(rows("a", "b").replace("float32", "int32"))
    shutil.rmtree(os.environ["XDG_CACHE_HOME"])
    if by_hand:
        with pytest.raises(OpconvError, match="would be lost"):
            run(line)
        assert output.read_text() == before
    else:
        assert run(line).exit_code == 0
        assert {case.inputs[0].dtype for case in api.read(output).cases} == {"int32"}


def test_a_case_that_was_moved_out_of_the_sources_is_no_earlier_output(here):
    git(here, "init")
    commit(here, {})
    commit(here, {"src/a.csv": rows("a"), "out.csv": rows("b")})
    with pytest.raises(OpconvError, match="'b'"):
        run("convert src --to ttk -o out.csv")


def test_an_edited_export_goes_back_if_every_case_does():
    run("to-canonical src -o edited.jsonl")
    lines = Path("edited.jsonl").read_text().replace("float32", "float16").splitlines(keepends=True)
    Path("edited.jsonl").write_text(lines[0])
    with pytest.raises(OpconvError, match="'b'"):
        run("convert edited.jsonl --to ttk -o src/a.csv")
    Path("edited.jsonl").write_text("".join(lines))
    run("convert edited.jsonl --to ttk -o src/a.csv")
    assert [case.inputs[0].dtype for case in api.read("src").cases] == ["float16"] * 2
    with pytest.raises(OpconvError, match="would be lost"):
        Path("src/a.csv").write_text(rows("a", "b"))
        run("to-canonical src -o edited.jsonl")


def test_a_stale_export_does_not_undo_an_edit_of_its_table():
    run("to-canonical src -o export.jsonl")
    os.utime("export.jsonl", (0, 0))
    Path("src/a.csv").write_text(Path("src/a.csv").read_text().replace("float32", "int32"))
    with pytest.raises(OpconvError, match="would be lost"):
        run("convert export.jsonl --to ttk -o src/a.csv")


def test_the_python_function():
    for wanted in (["a", "b"], ["a", "b"], ["c"]):
        Path("src/a.csv").write_text(rows(*wanted))
        api.write(api.read("src").cases, "out.jsonl")
        assert names("out.jsonl") == wanted
    Path("suite.csv").write_text(rows("by_hand"))
    with pytest.raises(OpconvError, match="force=True"):
        api.write(api.read("src").cases, "suite.csv", to="ttk")
    api.write(api.read("src").cases, "suite.csv", to="ttk", force=True)
    assert names("suite.csv") == ["c"]


def test_users_text_starts_no_line(here, samples):
    shutil.copytree(samples / "math/minimum/op_api", "minimum/op_api")
    odd = atk_entry("x\n::error::forged\x1b[2J", "attr", "int", values=1)
    case = atk_case(0, atk_entry("self"), atk_entry("other"), odd, api="Minimum")
    write_files(here, {"minimum/a.json": [case], "::error::.csv": json.dumps([{"aclnn_name": 1}])})
    said = run("convert minimum ::error::.csv --to ttk -o out.csv").stderr
    assert "\n  [convert.aclnnMinimum]\n" in said and "\x1b" not in said
    assert not [line for line in said.splitlines() if line.lstrip().startswith("::")]
