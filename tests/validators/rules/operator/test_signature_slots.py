import pytest

from tests.validators.builders import atk_case, atk_entry, msopst_entry
from tests.validators.rules.operator.declarations import (
    BINARY,
    DEFINITION,
    add_operator,
    api_table,
    definition,
    graded,
    header,
    tensor,
)

RULES = ("slot-count", "slot-kind", "missing-tensor")
WITH_BIAS = (*BINARY, tensor("Input", "bias", option="OPTIONAL"))
LISTED = (tensor("Input", "x", option="DYNAMIC"), tensor("Output", "y"))
API = {
    "math/add/op_api/aclnn_add.h": header(
        "const aclTensor* self, const aclTensor* other, const aclScalar* alpha, aclTensor* out"
    )
}
TENSOR, SCALAR = atk_entry(), atk_entry(type="scalar", values=1)


def found(findings):
    return [(finding.rule, finding.severity, finding.field) for finding in findings]


@pytest.mark.parametrize(
    ("lines", "shapes", "expected"),
    [
        (BINARY, ((2,), (2,)), []),
        (BINARY, ((2,),), [("slot-count", "error", "inputs")]),
        (BINARY, ((2,), (2,), (2,)), [("slot-count", "error", "inputs")]),
        (BINARY, ((2,), None), [("missing-tensor", "error", "inputs[1]")]),
        (BINARY, ((2,), ((2,), (2,))), [("slot-kind", "error", "inputs[1]")]),
        (WITH_BIAS, ((2,), (2,)), [("slot-count", "error", "inputs")]),
        (WITH_BIAS, ((2,), (2,), None), []),
        (LISTED, (((2,), (2,)),), []),
        (LISTED, ((2,),), [("slot-kind", "warning", "inputs[0]")]),
        (LISTED, ((2,), (2,)), [("slot-count", "error", "inputs")]),
    ],
)
def test_ttk_wants_one_slot_of_the_right_kind_for_each_input(lint_files, lines, shapes, expected):
    files = add_operator(*lines, input_shapes=shapes, input_dtypes=("float32",))
    assert found(lint_files(files, *RULES)) == expected


def test_outputs_are_counted_unless_none_is_declared(lint_files):
    outputs = {"output_shapes": ((2, 3), (2, 3))}
    (finding,) = lint_files(add_operator(**outputs), *RULES)
    assert finding.message == "the case has 2 outputs, but Add takes 1: y"
    assert lint_files(add_operator(*BINARY[:2], **outputs), *RULES) == []


@pytest.mark.parametrize(
    ("lines", "count", "expected"),
    [(WITH_BIAS, 2, []), (LISTED, 1, []), (LISTED, 3, []), (BINARY, 1, [("error", "inputs")])],
)
def test_msopst_may_spread_a_list_and_leave_out_the_last_optional_inputs(lint_files, lines, count, expected):
    entry = msopst_entry(op="Add")
    entry["input_desc"] *= count
    files = {DEFINITION: definition(*lines), "math/add/tests/Add_case.json": [entry]}
    assert graded(lint_files(files, *RULES)) == expected


@pytest.mark.parametrize(
    ("shapes", "cells", "expected"),
    [
        (((2,), (2,), (2,)), {"scalar_dtypes": ("float32",), "output_tensor_indexes": (2,)}, []),
        (((2,), None, (2,)), {"scalar_dtypes": (None,)}, []),
        (((2,), (2,)), {}, [("slot-count", "error", "inputs")]),
        (((2,), (2,), (2,)), {"attributes": {"alpha": 1}}, [("slot-count", "error", "scalar_dtypes")]),
        (((2,), (2,), (2,)), {"scalar_dtypes": ("int8", "int8")}, [("slot-count", "error", "scalar_dtypes")]),
        ((((2,), (2,)), (2,), (2,)), {"scalar_dtypes": ("int8",)}, [("slot-kind", "error", "inputs[0]")]),
    ],
)
def test_an_aclnn_row_lists_every_tensor_and_scalar(lint_files, shapes, cells, expected):
    assert found(lint_files(API | api_table(shapes, **cells), *RULES)) == expected


@pytest.mark.parametrize(
    ("entries", "expected"),
    [
        ([TENSOR, TENSOR, SCALAR], []),
        ([TENSOR, TENSOR, SCALAR, TENSOR], []),
        ([TENSOR, TENSOR], [("slot-count", "warning", "inputs")]),
        (
            [TENSOR, TENSOR, atk_entry(type="attr", dtype="int", values=1)],
            [("slot-kind", "warning", "attrs[0]")],
        ),
    ],
)
def test_atk_entries_are_the_arguments_with_or_without_outputs(lint_files, entries, expected):
    files = API | {"math/add/tests/atk.json": [atk_case(0, *entries, api="Add")]}
    assert found(lint_files(files, *RULES)) == expected


@pytest.mark.parametrize(
    ("plugin", "count"),
    [
        ("", 0),
        ("@register('own')\nclass Own:\n    def init_by_input_data(self, data): data.args.append(1)", 0),
        ("@register('own')\nclass Own:\n    def __call__(self, data): ...", 1),
    ],
)
def test_a_plugin_that_may_rewrite_entries_excuses_them(lint_files, plugin, count):
    files = API | {"math/add/tests/atk.json": [atk_case(0, TENSOR, api="Add", api_type="own")]}
    assert len(lint_files(files | {"math/add/tests/executor.py": plugin}, *RULES)) == count
