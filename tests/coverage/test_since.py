import json
import shlex
import shutil
import subprocess

import pytest

from opconv.support.errors import OpconvError
from tests.coverage.repository import (
    ADD,
    ADD_TABLE,
    DOCUMENT,
    add_definition,
    add_files,
    add_row,
    definition,
    tensor,
)
from tests.validators.builders import atk_case, atk_entry, table

SUB = {
    "math/sub/op_host/sub_def.cpp": add_definition(op="Sub"),
    "math/sub/tests/a.csv": table(add_row("s", op_name="sub")),
}


def git(*arguments):
    subprocess.run(
        ["git", "-c", "user.name=a", "-c", "user.email=a@b", "-c", "commit.gpgsign=false", *arguments],
        check=True,
        capture_output=True,
    )


@pytest.fixture
def committed(folder):
    folder.write(add_files(add_row("a"), add_row("b", "float16")) | SUB)
    folder.write({"loose/more.csv": table(add_row("c", "int32"))})
    for arguments in (["init"], ["add", "."], ["commit", "-m", "base"]):
        git(*arguments)
    return folder


def moved(folder, *paths):
    changes = folder.report(*(paths or ["."]), "--since", "HEAD")["changes"]
    return sorted(
        (one["change"], one["op"], one["value"].split(",")[0]) for one in changes if one["declared"]
    )


def test_no_change_and_a_change_that_covers_the_same(committed):
    assert committed.report(".", "--since", "HEAD")["changes"] == []
    committed.write({ADD_TABLE: table(add_row("x", "float16"), add_row("y")), "README.md": "new"})
    assert committed.report(".", "--since", "HEAD")["changes"] == []


def test_cases_gained_and_lost(committed):
    committed.write(
        {
            ADD_TABLE: table(add_row("a")),
            "math/sub/tests/new.csv": table(add_row("n", "int32", (0,), op_name="sub")),
        }
    )
    assert moved(committed) == [("gained", "Sub", "int32"), ("lost", "Add", "float16")]
    assert moved(committed, "math/sub") == [("gained", "Sub", "int32")]
    text = committed.run("coverage", ".", "--since", "HEAD").stdout
    assert "Add on ascend950: lost\n  float16, float16 -> float16\n" in text
    assert "combinations: 1 gained, 1 lost; other cells: 2 gained" in text
    markdown = committed.run("coverage", ".", "--since", "HEAD", "--output-format", "markdown").stdout
    assert "| lost | `Add` | `ascend950` | `float16, float16 -> float16` |" in markdown


def test_a_changed_definition_applies_to_cases_that_lie_elsewhere(committed):
    committed.write(add_files(dtypes="FLOAT16 FLOAT BF16"))
    assert moved(committed) == [("lost", "Add", "int32"), ("untested", "Add", "bfloat16")]


def test_a_changed_header_changes_the_definitions_that_include_it(committed):
    source = '#include "../../common/types.h"\n' + add_definition("FLOAT", op="Sub").replace(
        "{ge::DT_FLOAT}", "{ONE}"
    )
    committed.write(
        {"math/sub/op_host/sub_def.cpp": source, "math/common/types.h": "#define ONE ge::DT_INT8\n"}
    )
    git("add", ".")
    git("commit", "-m", "header")
    committed.write({"math/common/types.h": "#define ONE ge::DT_FLOAT\n"})
    assert moved(committed) == [("gained", "Sub", "float32")]


def test_deleted_files_and_operators(committed):
    (committed.path / "loose/more.csv").unlink()
    shutil.rmtree("math/sub")
    assert moved(committed) == [("lost", "Add", "int32"), ("lost", "Sub", "float32")]


def test_a_new_operator_and_a_moved_one(committed):
    (committed.path / "other").mkdir()
    git("mv", ADD, "other/add")
    committed.write({"math/mul/op_host/mul_def.cpp": add_definition("INT8", op="Mul")})
    assert moved(committed) == [("untested", "Mul", "int8")]


def test_from_a_folder_inside_and_through_a_link(committed, monkeypatch, tmp_path_factory):
    committed.write({ADD_TABLE: table(add_row("a"))})
    link = tmp_path_factory.mktemp("links") / "repository"
    link.symlink_to(committed.path)
    assert moved(committed, link) == [("lost", "Add", "float16")]
    monkeypatch.chdir(ADD)
    assert moved(committed) == [("lost", "Add", "float16")]


def test_breaking_a_definition_gains_nothing_and_mending_it_loses_nothing(committed):
    def kinds():
        return {one["change"] for one in committed.report("math", "--since", "HEAD")["changes"]}

    committed.write({"math/sub/op_host/sub_def.cpp": "(("})
    assert kinds() == {"lost"}
    git("commit", "-am", "break")
    committed.write(SUB)
    assert kinds() == {"gained", "untested"}


def test_standard_input_has_no_earlier_version(committed):
    with pytest.raises(OpconvError, match="standard input"):
        committed.run("coverage", "-", "--since", "HEAD")


def gated(folder, *options):
    """Markdown, for which only what the change touches is measured."""
    return folder.run("coverage", "--since", "HEAD", "--output-format", "markdown", *options)


def test_a_loss_fails_and_the_command_in_the_comment_mends_it(committed):
    committed.write({ADD_TABLE: table(add_row("a"))})
    done = gated(committed, "--fail-on", "loss")
    assert (done.exit_code, gated(committed, "--fail-on", "untested").exit_code) == (1, 0)
    assert "| `ascend950` | 3 of 3 → 2 of 3 | 3 → 2 | 1 lost |" in done.stdout
    assert "Sub" not in done.stdout and "read 2 cases" in done.stderr
    committed.run(*shlex.split(done.stdout.splitlines()[-1])[1:])
    assert gated(committed, "--fail-on", "loss").exit_code == 0


def test_the_command_in_the_comment_fills_the_dtypes_of_a_new_api(committed):
    committed.write({"math/abs/op_host/abs.cpp": "", "math/abs/docs/aclnnAbs.md": DOCUMENT})
    git("add", ".")
    command = gated(committed).stdout.splitlines()[-1]
    assert "--level api" in command
    committed.run(*shlex.split(command)[1:])
    written = "".join(path.read_text() for path in (committed.path / "math/abs").rglob("*.csv"))
    assert all(dtype in written for dtype in ("float32", "float16", "int32"))


def test_a_case_in_another_folder_counts_on_both_sides(committed):
    committed.write({"loose/more.csv": table(add_row("b", "float16"))})
    assert "3 of 3 → 2 of 3" in gated(committed).stdout
    git("commit", "-am", "repeat b")
    committed.write({ADD_TABLE: table(add_row("a"))})
    assert gated(committed, "--fail-on", "loss").exit_code == 0


def test_deleting_a_golden_is_a_loss_where_ci_needs_one(committed):
    golden = f"{ADD}/tests/assets/golden.py"
    committed.write({"scripts/ci/ops_st_test.sh": "ttk_kernel", golden: ""})
    git("add", ".")
    git("commit", "-m", "ci")
    git("rm", golden)
    done = gated(committed, "--fail-on", "loss")
    assert done.exit_code == 1 and "2 left out: CI skips the table" in done.stdout


def test_removing_an_operator_passes_but_removing_its_definition_alone_does_not(committed):
    git("rm", "math/sub/op_host/sub_def.cpp")
    assert gated(committed, "--fail-on", "loss").exit_code == 1
    shutil.rmtree("math/sub")
    done = gated(committed, "--fail-on", "loss")
    assert done.exit_code == 0 and "no longer declared" in done.stdout


def test_a_new_optional_input_loses_nothing(committed):
    slots = [
        tensor(role, name, "FLOAT16 FLOAT INT32")
        for role, name in (("Input", "x1"), ("Input", "x2"), ("Output", "y"))
    ]
    bias = tensor("Input", "bias", "FLOAT FLOAT INT32", kind="OPTIONAL")
    committed.write({"math/sub/op_host/sub_def.cpp": definition("Sub", *slots[:2], bias, slots[2])})
    shapes = {"input_shapes": ((2, 3), (2, 3), None), "input_dtypes": ("float32",) * 3}
    committed.write({"math/sub/tests/a.csv": table(add_row("s", op_name="sub", **shapes))})
    assert moved(committed) == []
    assert gated(committed, "--fail-on", "loss", "--fail-under-new", 100).exit_code == 0


def test_a_new_operator_needs_a_case_of_any_kind_and_its_move_none(committed):
    committed.write({"math/abs/op_host/abs_def.cpp": add_definition(op="Abs")})
    done = gated(committed, "--fail-on", "untested")
    assert done.exit_code == 1 and "New, with no case of any kind: `Abs`" in done.stdout
    committed.write({"math/abs/tests/atk_abs.json": json.dumps([atk_case(0, atk_entry())])})
    done = gated(committed, "--fail-on", "untested")
    assert done.exit_code == 0 and "newly declared; reached through its API" in done.stdout
    shutil.rmtree("math/abs/tests")
    git("add", ".")
    git("commit", "-m", "abs")
    git("mv", "math/abs", "math/absolute")
    assert gated(committed, "--fail-on", "untested", "--fail-under-new", 100).exit_code == 0


def test_the_threshold_on_what_is_newly_declared(committed):
    rows = add_row("a"), add_row("b", "float16"), add_row("n", "int8")
    committed.write(add_files(*rows, dtypes="FLOAT16 FLOAT INT32 INT8 BF16"))
    assert [gated(committed, "--fail-under-new", share).exit_code for share in (50, 50.1)] == [0, 1]
    assert committed.report(".", "--since", "HEAD")["summary"]["new"] == {
        "declared": 2,
        "covered": 1,
        "percent": 50,
    }


def test_an_api_that_moves_to_another_operator_is_no_change(committed):
    cases = json.dumps([atk_case(0, atk_entry())])
    committed.write({f"{ADD}/docs/aclnnAbs.md": DOCUMENT, f"{ADD}/tests/api/atk_abs.json": cases})
    git("add", ".")
    git("commit", "-m", "api")
    git("mv", f"{ADD}/docs", "math/sub/docs")
    git("mv", f"{ADD}/tests/api", "math/sub/tests/api")
    assert committed.report(".", "--since", "HEAD")["changes"] == []
    assert "| 1 of 3 | 1 | moved; no change |" in gated(committed).stdout


def test_a_gate_cannot_be_slipped_by_settings_or_a_misspelt_chip(committed):
    committed.write({ADD_TABLE: table(add_row("a")), "opconv.toml": '[coverage]\nomit = ["math/add"]\n'})
    assert gated(committed, "--fail-on", "loss").exit_code == 1
    with pytest.raises(OpconvError, match="declares the chip"):
        gated(committed, "--fail-on", "loss", "--chip", "ascend95")
    with pytest.raises(OpconvError, match="need --since"):
        committed.run("coverage", "--fail-on", "loss")
