"""Rows that TTK takes or refuses, by what their operator declares."""

from pathlib import Path

import pytest

import opconv
from opconv.model.codec import encode_cases
from tests.validators.builders import kernel_row, table
from tests.validators.rules.operator.declarations import BINARY, add_operator, attribute, header

ATTRIBUTE_RULES = ("c-parameter", "missing-attr", "misspelt-attr")
PARAMETERS = (
    "const aclTensor* self, const aclIntArray* axesOptional, aclDataType dtype, char* mode, aclTensor* out"
)
GIVEN = {"axesOptional": None, "dtype": 1, "mode": "sum"}


def found(findings):
    return [(finding.rule, finding.severity) for finding in findings]


def own_table(files):
    return next(name for name in files if name.endswith(".csv"))


@pytest.mark.parametrize(
    ("attributes", "rule"),
    [
        (GIVEN, None),
        (GIVEN | {"dtype": "float16"}, "c-parameter"),
        (GIVEN | {"mode": 1}, "c-parameter"),
        (GIVEN | {"mode": None}, "c-parameter"),
        ({"dtype": 1, "mode": "sum"}, "missing-attr"),
        ({"axes": None, "dtype": 1, "mode": "sum"}, "misspelt-attr"),
        ({"axesOptional": None, "dtype_in__": 1, "mode": "sum"}, "c-parameter"),
    ],
)
def test_an_aclnn_row_gives_every_c_parameter_by_name_and_type(lint_files, attributes, rule):
    row = {"testcase_name": "a", "api_name": "aclnnAdd", "tensor_view_shapes": ((2,), (2,))}
    files = {
        "math/add/op_api/aclnn_add.h": header(PARAMETERS),
        "math/add/tests/st/t.csv": table(row | {"tensor_dtypes": ("float32",), "attributes": attributes}),
    }
    assert found(lint_files(files, *ATTRIBUTE_RULES)) == [(rule, "error")] * bool(rule)


@pytest.mark.parametrize(
    ("column", "rule"), [("input_shapes", "slot-count"), ("input_dtypes", "list-length")]
)
def test_a_row_may_leave_cells_to_describe_only_if_the_spec_has_one(lint_files, column, rule):
    files = add_operator(*BINARY)
    files[own_table(files)] = table(kernel_row(**{column: ""}, LENGTH=8))
    rules = (rule, "unsupported-case", "unknown-column")
    assert found(lint_files(files, *rules)) == [(rule, "error")]
    spec = {"math/add/tests/assets/spec.py": "class AddTestSpec:\n    def describe(params): ..."}
    assert found(lint_files(spec, *rules)) == [("unsupported-case", "note")]


@pytest.mark.parametrize(("name", "expected"), [("ttk_geir_add", 0), ("cases", 0), ("ttk_kernel_add", 1)])
def test_a_graph_takes_the_name_of_a_dtype_for_a_type(lint_files, name, expected):
    files = add_operator(*BINARY, attribute("dst_type", "Int(0)"), attributes={"dst_type": "float32"})
    files[f"math/add/tests/st/{name}.csv"] = files.pop(own_table(files))
    files["math/add/op_graph/add_proto.h"] = (
        "REG_OP(Add).INPUT(x1, TensorType({DT_FLOAT})).ATTR(dst_type, Type, DT_FLOAT).OP_END_FACTORY_REG(Add)"
    )
    assert len(lint_files(files, "attr-type")) == expected


def test_a_canonical_file_gets_the_verdicts_of_its_source(lint_files):
    files = add_operator(*BINARY)
    files[own_table(files)] = table(
        kernel_row("wide", input_dtypes=("float16",), input_data_ranges=((-3e38, 3e38),)),
        kernel_row("plugin_key", attributes={"for_golden": 1}),
        kernel_row("listed", input_shapes=(((2, 3),), (2, 3))),
    )
    files["math/add/tests/assets/golden.py"] = "for_golden = None"
    rules = ("value-outside-dtype", "undeclared-attr", "slot-kind")
    expected = [("value-outside-dtype", "note")] * 2 + [("undeclared-attr", "note"), ("slot-kind", "error")]
    assert found(lint_files(files, *rules)) == expected
    Path("all.jsonl").write_bytes(encode_cases(opconv.read("math").cases))
    assert found(opconv.lint("all.jsonl", select=rules)) == expected


def test_a_size_that_the_device_settles_is_not_held_against_the_others(lint_files):
    def rows(size):
        row = {"testcase_name": "a", "api_name": "aclnnMul", "tensor_dtypes": ("float32",)}
        return {
            "t.csv": table(row | {"tensor_view_shapes": ((size,), (1,), (8,)), "output_tensor_indexes": 2})
        }

    assert len(lint_files(rows(1), "output-shape")) == 1
    assert lint_files(rows(-1), "output-shape") == []
