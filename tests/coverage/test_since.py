import shutil
import subprocess

import pytest

from opconv.support.errors import OpconvError
from tests.coverage.repository import ADD, ADD_TABLE, add_definition, add_files, add_row
from tests.validators.builders import table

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
