import json
import subprocess
import sys

import pytest
from msgspec.structs import asdict

import opconv
from opconv.api import measure_coverage
from opconv.support.errors import OpconvError
from tests.coverage.repository import (
    ADD,
    ADD_TABLE,
    DOCUMENT,
    add_definition,
    add_files,
    add_row,
    definition,
    run_json,
    tensor,
)
from tests.validators.builders import atk_case, atk_entry, kernel_row, msopst_entry, table


def figures(report):
    return {(one["op"], one["chip"]): (one["covered"], one["declared"]) for one in report["operators"]}


def cells(entry, aspect):
    return {(one["subject"], one["value"]): one["cases"] for one in entry["cells"] if one["aspect"] == aspect}


def test_the_headline_counts_operators_without_cases_and_lists_unreadable_ones_apart(folder):
    report = folder.write(
        add_files(
            add_row("a"), add_row("b"), add_row("off", "float16", is_enabled=False), add_row("odd", "int8")
        )
        | {"math/sub/op_host/sub_def.cpp": add_definition("FLOAT BF16", op="Sub")}
        | {"math/mul/op_host/mul_def.cpp": definition("Mul", 'this->Input("x").DataType(Elsewhere());')}
    ).report()
    assert figures(report) == {("Add", "ascend950"): (1, 3), ("Sub", "ascend950"): (0, 2)}
    assert (report["summary"]["covered"], report["summary"]["declared"]) == (1, 5)
    assert [one["path"] for one in report["unreadable"]] == ["math/mul/op_host/mul_def.cpp"]
    add = report["operators"][0]
    assert (add["path"], add["cases"], add["unmatched"], add["tensors"]) == (ADD, 3, 1, ["x1", "x2", "y"])
    assert add["missing"] == [
        {"dtypes": [dtype] * 3, "formats": ["ND"] * 3} for dtype in ("float16", "int32")
    ]


def test_all_formats_count_together_and_an_expected_failure_does_not(folder):
    operand = {"kind": "tensor", "shape": [2]}
    lines = [
        {"schema": 1, "name": dtype, "op": "abs", "level": "kernel", "inputs": [operand | {"dtype": dtype}]}
        | more
        for dtype, more in (("int8", {}), ("int32", {"expect": {"outcome": "failure"}}))
    ]
    row = kernel_row(op_name="abs", input_shapes=((2, 3),), input_dtypes=("float32",))
    dtypes = "FLOAT16 FLOAT INT8 INT32"
    report = folder.write({
        "abs/op_host/abs_def.cpp": definition("Abs", tensor("Input", "x", dtypes), tensor("Output", "y", dtypes)),
        "abs/tests/cases.json": [msopst_entry()],
        "abs/tests/cases.csv": table(row),
        "abs/tests/cases.jsonl": "".join(f"{json.dumps(line)}\n" for line in lines),
    }).report()  # fmt: skip
    assert [one["dtypes"] for one in report["operators"][0]["missing"]] == [["int32", "int32"]]


@pytest.mark.parametrize(
    ("inner", "series", "chips"),
    [
        ("", "", {"ascend950", "ascend910b", "ascend910_93", "ascend310p"}),
        ("arch35/", "", {"ascend950"}),
        ("arch22/", "", {"ascend910b", "ascend910_93"}),
        ("", ("Ascend310P",), {"ascend310p"}),
        ("", ("-Ascend950", "-Ascend310P"), {"ascend910b", "ascend910_93"}),
        ("arch35/", ("Ascend910B",), set()),
    ],
)
def test_a_case_counts_for_the_chips_that_run_it(folder, inner, series, chips):
    folder.write(add_files(chips=("ascend950", "ascend910b", "ascend910_93", "ascend310p")))
    report = folder.write({f"{ADD}/tests/st/{inner}a.csv": table(add_row("a", soc_series=series))}).report()
    assert {chip for (_, chip), (covered, _) in figures(report).items() if covered} == chips
    assert report["summary"]["declared"] == 12


def test_one_chip_can_be_chosen_and_a_misspelt_one_is_refused(folder):
    folder.write(add_files(add_row("a"), chips=("ascend950", "ascend910b")))
    assert figures(folder.report(".", "--chip", "Ascend950")) == {("Add", "ascend950"): (1, 3)}
    folder.write({"math/sub/op_host/sub_def.cpp": add_definition(op="Sub", chips=())})
    with pytest.raises(OpconvError, match="only ascend910b, ascend950"):
        folder.report(".", "--chip", "ascend905")


def test_a_case_hits_one_combination_and_an_exact_format_goes_first(folder):
    lines = (
        tensor("Input", "x", "FLOAT FLOAT FLOAT FLOAT", "ND ND NCHW NC1HWC0"),
        tensor("Input", "bias", "FLOAT FLOAT16 FLOAT FLOAT", kind="OPTIONAL"),
    )

    def missing(format):
        shapes = {
            "input_shapes": ((1, 2, 3, 4), None),
            "input_formats": (format, "ND"),
            "input_ori_formats": (format, "ND"),
        }
        folder.write(
            {
                "add/op_host/add_def.cpp": definition("Add", *lines),
                "add/tests/a.csv": table(kernel_row(**shapes)),
            }
        )
        return [(one["formats"][0], one["dtypes"][1]) for one in folder.report()["operators"][0]["missing"]]

    # The kernel declares no output, so the row's output is the input that it overwrites.
    assert missing("NHWC") == [("ND", "float16"), ("NCHW", "float32"), ("NC1HWC0", "float32")]
    assert missing("NCHW") == [("ND", "float32"), ("ND", "float16"), ("NC1HWC0", "float32")]


def test_api_cases_are_held_to_the_document_and_kept_out_of_the_headline(folder):
    cases = [atk_case(0), atk_case(1, atk_entry(dtype="int8")), atk_case(2, *[atk_entry()] * 4)]
    report = folder.write(
        add_files() | {f"{ADD}/docs/aclnnAbs.md": DOCUMENT, f"{ADD}/tests/atk.json": cases}
    ).report()
    assert (report["summary"]["covered"], report["summary"]["declared"]) == (0, 3)
    (api,) = report["apis"]
    assert (api["covered"], api["declared"], api["unmatched"]) == (1, 3, 1)
    assert api["missing"] == [{"parameter": "self", "dtype": dtype} for dtype in ("float16", "int32")]


def test_optional_inputs_attributes_and_lists(folder):
    lines = (
        tensor("Input", "x", "FLOAT", kind="DYNAMIC"),
        tensor("Input", "bias", "FLOAT", kind="OPTIONAL"),
        tensor("Output", "y", "FLOAT"),
        'this->Attr("keep").AttrType(OPTIONAL).Bool(false);',
        'this->Attr("eps").AttrType(OPTIONAL).Float(1e-5f);',
        'this->Attr("axes").AttrType(OPTIONAL).ListInt({0});',
    )
    rows = [
        kernel_row(
            "a", input_shapes=(((2, 3),) * 3, None), input_dtypes=("float32",), attributes={"eps": 1e-5}
        ),
        kernel_row(
            "b", input_shapes=(((2, 3),) * 9, None), input_dtypes=("float32",), attributes={"axes": [0, 1]}
        ),
    ]
    folder.write({"add/op_host/add_def.cpp": definition("Add", *lines), "add/tests/a.csv": table(*rows)})
    (entry,) = folder.report()["operators"]
    assert cells(entry, "optional") == {("bias", "present"): 0, ("bias", "absent"): 2}
    assert cells(entry, "attribute") == {
        ("keep", "true"): 0, ("keep", "false"): 2, ("eps", "default"): 2, ("eps", "other"): 0,
        ("axes", "default"): 1, ("axes", "other"): 1,
    }  # fmt: skip
    assert cells(entry, "list") == {
        ("x", "1"): 0,
        ("x", "2-8"): 1,
        ("x", "9+"): 1,
        ("axes", "1"): 1,
        ("axes", "2"): 1,
    }


def test_cases_without_a_definition_still_get_their_classes(folder):
    rows = (
        add_row("a", attributes={"fast": True}, input_data_ranges="((-1, 1, nan),)"),
        add_row("b", input_shapes=((2, 3), None)),
    )
    (entry,) = folder.write({"a.csv": table(*rows)}).report()["operators"]
    assert (entry["declared"], entry["note"], entry["path"]) == (0, "no definition", None)
    assert cells(entry, "optional") == {("inputs[1]", "present"): 1, ("inputs[1]", "absent"): 1}
    assert cells(entry, "attribute") == {("fast", "true"): 1}
    assert (cells(entry, "shape")["rank", "2"], cells(entry, "shape")["size", "large"]) == (2, 0)
    assert cells(entry, "value")["special", "nan"] == 1


def test_only_a_pass_of_that_very_case_counts_as_passed(folder):
    folder.write(
        add_files(add_row("a"), add_row("b", "float16"), add_row("c", "int32"), add_row("d", "int32"))
    )
    folder.write({
        "one.txt": run_json(f"./{ADD_TABLE}", (0, "a", "pass"), (1, "b", "checked"), (2, "c", "pass"), (3, "renamed", "pass")),
        "two.txt": run_json(str(folder.path / ADD_TABLE), (0, "a", "skip"), (2, "c", "fail")),
    })  # fmt: skip
    report = folder.report(".", "--results", "one.txt", "--results", "two.txt")
    assert (report["summary"]["covered"], report["summary"]["passed"]) == (3, 1)
    combinations = [one for one in report["operators"][0]["cells"] if one["aspect"] == "combination"]
    assert [(one["cases"], one["passed"], one["failed"]) for one in combinations] == [
        (1, 0, 0),
        (1, 1, 0),
        (2, 0, 1),
    ]


def test_a_pass_does_not_count_for_a_case_that_was_edited_since(folder):
    folder.write(add_files(add_row("a"), add_row("b", "float16")))
    results = [asdict(result) for result in opconv.run(".").results]
    folder.write({"run.txt": json.dumps({"version": 1, "results": results})})
    assert folder.report(".", "--results", "run.txt")["summary"]["passed"] == 2
    folder.write(add_files(add_row("a"), add_row("b", "int32")))
    assert folder.report(".", "--results", "run.txt")["summary"]["passed"] == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not the JSON"),
        ('{"version": 2, "results": []}', "not the JSON"),
        (run_json("b.csv", (0, "a", "pass")), "none of these"),
    ],
)
def test_results_that_do_not_apply_are_refused(folder, text, message):
    with pytest.raises(OpconvError, match=message):
        folder.write(add_files(add_row("a")) | {"run.txt": text}).report(".", "--results", "run.txt")


def test_the_public_function(folder):
    folder.write(
        add_files(add_row("a")) | {f"{ADD}/tests/b.csv": table(add_row("broken", input_shapes="((2,"))}
    )
    found = measure_coverage(folder.path / ADD, chip="ascend950")
    assert (found.covered, found.declared) == (1, 3)
    assert found.operators[["op", "path", "cases", "covered"]].values.tolist() == [["Add", ADD, 1, 1]]
    assert found.cells.query("declared and cases > 0")["value"].tolist() == ["float32, float32 -> float32"]
    assert [finding.case for finding in found.findings] == ["broken"]
    probe = "import sys, opconv.api; sys.exit('pandas' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", probe], check=False).returncode == 0
