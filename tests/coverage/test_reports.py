import json

import pytest

from opconv.coverage.reports.figures import percent
from opconv.support.errors import OpconvError
from tests.coverage.repository import ADD_TABLE, add_definition, add_files, add_row
from tests.validators.builders import table

FORMATS = ("text", "json", "markdown", "html")


@pytest.mark.parametrize(
    ("covered", "declared", "shown"),
    [(2, 3, 66.7), (1, 9000, 0.1), (8999, 9000, 99.9), (0, 5, 0), (5, 5, 100), (0, 0, None)],
)
def test_rounding_never_turns_a_part_into_nothing_or_all(covered, declared, shown):
    assert percent(covered, declared) == shown


def test_the_table_names_what_is_missing(folder):
    lines = (
        folder.write(add_files(add_row("a"), add_row("b", "int32"))).run("coverage", ".").stdout.splitlines()
    )
    assert lines[:2] == ["Add on ascend950 has no case for", "  float16, float16 -> float16"]
    assert "  size: small, medium, large" in lines
    assert ["Add", "ascend950", "2", "3", "2", "66.7%", "math/add"] in [line.split() for line in lines]
    assert lines[-1] == "Kernel dtype and format combinations on ascend950: 2 of 3 (66.7%) covered"


def test_the_threshold_judges_the_printed_number(folder):
    folder.write(add_files(add_row("a"), add_row("b", "int32")))
    assert [folder.run("coverage", ".", "--fail-under", limit).exit_code for limit in (66.7, 66.71)] == [0, 1]
    with pytest.raises(OpconvError, match="0 to 100"):
        folder.run("coverage", ".", "--fail-under", "nan")


def test_no_threshold_is_met_where_nothing_is_declared(folder):
    folder.write({"a.csv": table(add_row("a"))})
    assert [folder.run("coverage", ".", *more).exit_code for more in ([], ["--fail-under", 0])] == [0, 1]


def test_an_unread_case_is_told_and_fails_unless_a_threshold_decides(folder):
    folder.write(
        add_files(add_row("a")) | {"math/add/tests/b.csv": table(add_row("broken", input_shapes="((2,"))}
    )
    plain, gated = folder.run("coverage", "."), folder.run("coverage", ".", "--fail-under", 30)
    assert (plain.exit_code, gated.exit_code) == (1, 0)
    assert "broken" in gated.stderr
    assert gated.stderr.endswith("read 1 case; 1 error left something unread\n")
    assert folder.report()["summary"]["read_errors"] == 1


def test_a_case_that_is_not_as_declared_is_told_once_for_all_its_chips(folder):
    folder.write(add_files(add_row("odd", "int8"), chips=("ascend950", "ascend910b")))
    assert "Not counted: 1 case with slots, dtypes" in folder.run("coverage", ".").stdout


@pytest.mark.parametrize("format", FORMATS)
def test_finding_nothing_is_said(folder, format):
    done = folder.run("coverage", ".", "--output-format", format)
    assert (done.exit_code, done.stderr) == (1, "no case was found in .\n")


def test_the_output_never_replaces_an_input(folder):
    with pytest.raises(OpconvError, match="is a case file"):
        folder.write(add_files(add_row("a"))).run("coverage", ".", "-o", ADD_TABLE)


def test_markdown_stays_short_and_names_stay_text(folder):
    folder.write({f"math/op{n}/op_host/op{n}_def.cpp": add_definition(op=f"Op{n}") for n in range(30)})
    folder.write({"a|`<img src=x>\n@all/op_host/a_def.cpp": add_definition("FLOAT BF16 INT8 INT32", op="A")})
    text = folder.run("coverage", ".", "--output-format", "markdown").stdout
    rows = [line for line in text.splitlines() if line.startswith("|")]
    assert rows[2] == r"| `A` | `ascend950` | `a\x7c\x60\x3cimg src=x>\n@all` | 0 | 4 of 4 |"
    assert (len(rows), text.splitlines()[-3]) == (12, "And 21 more.")


def test_workers_give_the_same_report(folder, opconv):
    folder.write({f"math/op{n}/op_host/op{n}_def.cpp": add_definition(op=f"Op{n}") for n in range(40)})
    folder.write(add_files(add_row("a")))
    done = opconv("coverage", ".", "--jobs", 2, "--output-format", "html")
    assert (done.returncode, done.stdout) == (
        0,
        folder.run("coverage", ".", "--output-format", "html").stdout,
    )


def test_absurd_cases_are_measured_like_any_other(folder):
    operand = {
        "kind": "tensor",
        "dtype": "float32",
        "shape": [2**62] * 20_000,
        "data": {"dist": "values", "values": [{}, None, "x"]},
    }
    attrs = [{"name": "a", "type": "bool", "value": {"b": []}}, {"name": "a", "type": "list", "value": []}]
    case = {"schema": 1, "name": "a\x1b[2J", "op": "a\nb", "level": "kernel", "attrs": attrs}
    folder.write({"a.jsonl": json.dumps(case | {"inputs": [operand, {"kind": "list", "items": []}]})})
    for format in FORMATS:
        done = folder.run("coverage", ".", "--output-format", format)
        assert done.exit_code == 0
        assert "\x1b" not in done.stdout and "a\nb" not in done.stdout
    assert "kept 1 of 1 case" in folder.run("minimize", ".", "-o", "-").stderr
