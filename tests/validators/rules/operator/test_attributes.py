import pytest

from tests.validators.builders import atk_case, atk_entry, msopst_entry
from tests.validators.rules.operator.declarations import (
    BINARY,
    DEFINITION,
    add_operator,
    api_table,
    attribute,
    definition,
    graded,
    header,
    tensor,
)

RULES = ("misspelt-attr", "undeclared-attr", "missing-attr", "attr-type")
LINES = (
    tensor("Input", "x"),
    tensor("Input", "multiples", more=".ValueDepend(OPTIONAL)"),
    tensor("Output", "y"),
    attribute("count_include_pad", "Bool(true)"),
    attribute("epsilon", "Float(0.5)"),
    attribute("nan", "Float(0)"),
    attribute("axes", "ListInt({0})"),
    attribute("offset_x", "Int(0)"),
    attribute("scale1", "Int(0)"),
)
API = {"math/add/op_api/aclnn_add.h": header("const aclTensor* self, bool keepDim, aclTensor* out")}


def found(findings):
    return [(finding.rule, finding.severity) for finding in findings]


@pytest.mark.parametrize(
    "attributes",
    [
        {},
        {"count_include_pad": False, "epsilon": 1, "axes": [], "offset_x": None},
        {"multiples": [1, 2], "axis": [0], "nan_in__": 1.5},
        {"@padding": 1, "#enable_pad": 1, "!switch": 1, "impl_mode": "high_precision"},
    ],
)
def test_legitimate_keys_and_values_are_quiet(lint_files, attributes):
    assert lint_files(add_operator(*LINES, attributes=attributes), *RULES) == []


@pytest.mark.parametrize(
    ("attributes", "meant", "severity"),
    [
        ({"count_inclue_pad": False}, "count_include_pad", "error"),
        ({"countIncludePad": False}, "count_include_pad", "error"),
        ({"count_inclue_pad": True}, "count_include_pad", "warning"),
        ({"multiple": [1, 2]}, "multiples", "error"),
        ({"eps": 0.1}, "epsilon", "warning"),
        ({"dim": [1]}, "axes", "warning"),
        ({"scale2": 1}, "scale1", "warning"),
    ],
)
def test_a_misspelt_key_is_reported_once_with_the_right_name(lint_files, attributes, meant, severity):
    findings = lint_files(add_operator(*LINES, attributes=attributes), *RULES)
    assert found(findings) == [("misspelt-attr", severity)]
    assert findings[0].message.endswith(f"did you mean {meant}?")


@pytest.mark.parametrize("attributes", [{"dynamic_shape": [[-1]]}, {"eps": 0.1, "epsilon": 0.1}])
def test_a_key_that_stands_for_nothing_is_undeclared(lint_files, attributes):
    findings = lint_files(add_operator(*LINES, attributes=attributes), *RULES)
    assert found(findings) == [("undeclared-attr", "warning")]


def test_a_key_that_a_plugin_reads_is_a_note(lint_files):
    files = add_operator(attributes={"seed": 1}) | {"math/add/tests/assets/input.py": "kwargs['seed']"}
    assert graded(lint_files(files, *RULES)) == [("note", "seed")]


@pytest.mark.parametrize(
    ("setter", "attributes", "expected"),
    [
        ("ListInt()", {"strides": [1]}, []),
        ("ListInt()", {}, [("missing-attr", "error")]),
        ("ListInt({1})", {}, [("missing-attr", "warning")]),
        ("ListInt()", {"stride": [1]}, [("misspelt-attr", "error")]),
    ],
)
def test_a_required_attribute_must_be_stated(lint_files, setter, attributes, expected):
    files = add_operator(*BINARY, attribute("strides", setter, "REQUIRED"), attributes=attributes)
    assert found(lint_files(files, *RULES)) == expected


@pytest.mark.parametrize(
    ("attributes", "severity"),
    [
        ({"offset_x": 0.0}, "warning"),
        ({"axes": 1}, "warning"),
        ({"axes": [0.5]}, "warning"),
        ({"count_include_pad": "False"}, "warning"),
        ({"count_include_pad": 0}, "note"),
    ],
)
def test_a_value_of_another_type(lint_files, attributes, severity):
    assert found(lint_files(add_operator(*LINES, attributes=attributes), *RULES)) == [("attr-type", severity)]


@pytest.mark.parametrize(("setter", "count"), [("Int()", 1), ("Int(1)", 0)])
def test_msopst_may_leave_out_what_has_a_value(lint_files, setter, count):
    files = {
        DEFINITION: definition(*BINARY, attribute("depth", setter, "REQUIRED")),
        "math/add/tests/Add.json": [msopst_entry(op="Add")],
    }
    assert len(lint_files(files, *RULES)) == count


def test_msopst_states_its_types(lint_files):
    attrs = [
        {"name": "epsilon", "type": "int", "value": 1},
        {"name": "offset_x", "type": "data_type", "value": "int32"},
    ]
    files = {DEFINITION: definition(*LINES), "math/add/tests/Add.json": [msopst_entry(op="Add", attr=attrs)]}
    assert graded(lint_files(files, *RULES)) == [("warning", "epsilon")]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ({"keepDim": True, "self": 1}, []),
        ({"keep_dim": True}, [("misspelt-attr", "error")]),
        ({}, [("missing-attr", "error")]),
    ],
)
def test_an_aclnn_row_uses_the_c_names(lint_files, attributes, expected):
    assert found(lint_files(API | api_table(((2,), (2,)), attributes=attributes), *RULES)) == expected


@pytest.mark.parametrize(
    ("dtype", "value", "expected"), [("bool", True, []), ("string", "yes", ["attr-type"])]
)
def test_atk_goes_by_position_not_by_name(lint_files, dtype, value, expected):
    entries = atk_entry("input"), atk_entry("keep_dims", "attr", dtype, values=value)
    files = API | {"math/add/tests/atk.json": [atk_case(0, *entries, api="Add")]}
    assert [finding.rule for finding in lint_files(files, *RULES)] == expected
