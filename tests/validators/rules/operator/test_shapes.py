"""The rules output-shape and incompatible-inputs."""

import pytest

from tests.validators.builders import atk_case, atk_entry, kernel_row, msopst_entry, table

RULES = ("output-shape", "incompatible-inputs")


@pytest.fixture
def found(lint_files):
    def lint(content, name="cases.csv"):
        return [(f.rule, f.severity, f.field, f.message) for f in lint_files({name: content}, *RULES)]

    return lint


def unary(op, shape, output, **cells):
    return (
        kernel_row(op_name=op, input_shapes=(shape,), input_dtypes=("float32",), output_shapes=(output,))
        | cells
    )


def test_another_element_count_is_an_error(found):
    row = kernel_row(op_name="pow", input_shapes=((1204,), (1,)), output_shapes=((1024,),))
    message = "the output is declared as [1024], but the inputs give [1204]"
    assert found(table(row)) == [("output-shape", "error", "outputs[0].shape", message)]


@pytest.mark.parametrize(
    "row",
    [
        kernel_row(output_shapes=((3, 2),)),
        kernel_row(output_shapes=((9,),), is_enabled=False),
        {
            "testcase_name": "api",
            "api_name": "aclnnAbs",
            "tensor_view_shapes": ((2, 3), (4,)),
            "tensor_dtypes": ("float32",),
            "output_tensor_indexes": (1,),
        },
    ],
    ids=["same count", "disabled", "aclnn"],
)
def test_a_doubtful_shape_is_a_warning(found, row):
    assert [finding[:2] for finding in found(table(row))] == [("output-shape", "warning")]


@pytest.mark.parametrize(
    "row",
    [
        kernel_row(),
        kernel_row(op_name="mse_loss", output_shapes=((1,),)),
        kernel_row(op_name="no_such_operator", output_shapes=((9,),)),
        kernel_row(output_shapes=((9,),), output_shape_unknown_indexes=(0,)),
        kernel_row(output_shapes=((1, 1, 16, 16),), output_formats=("FRACTAL_NZ",)),
        kernel_row(op_name="less", output_shapes=((1,),), output_dtypes=("uint1",)),
        unary("abs", (1, 2, 3, 4), (1, 3, 4, 2), input_formats=("NCHW",), output_formats=("NHWC",)),
        unary("square_sum_v1", (2, 3), (), output_shapes="REDUCE", attributes={"axis": [0]}),
    ],
)
def test_shapes_that_are_right_or_cannot_be_judged(found, row):
    assert found(table(row)) == []


def test_a_list_of_outputs_is_held_to_its_length_and_shapes(found):
    short = unary("unpack", (3, 2), ((2,), (2,)), testcase_name="short")
    wrong = unary("unpack", (3, 2), ((1, 2), (2,), (5,)), testcase_name="wrong")
    assert [finding[1:] for finding in found(table(short, wrong))] == [
        ("error", "outputs[0].items", "the output list has 2 tensors, but the inputs give 3"),
        ("error", "outputs[0].items[2].shape", "the output is declared as [5], but the inputs give [2]"),
    ]


def test_an_msopst_case_is_judged_unless_it_expects_to_fail(found):
    entry = msopst_entry()
    entry["output_desc"][0]["shape"] = [2, 4]
    assert [finding[:2] for finding in found([entry], "case.json")] == [("output-shape", "error")]
    assert found([entry | {"expect": "failed"}], "case.json") == []


def test_inputs_that_do_not_broadcast(found):
    assert found(table(kernel_row(input_shapes=((2, 3), (4,))))) == [
        ("incompatible-inputs", "error", "inputs[1]", "the shapes [2, 3] and [4] do not broadcast")
    ]


@pytest.mark.parametrize(("keys", "severity"), [({}, "error"), ({"api_type": "my_executor"}, "warning")])
def test_an_atk_executor_may_rework_the_inputs(found, keys, severity):
    case = atk_case(0, atk_entry(), atk_entry(shape=(4, 5)), api="Mm", **keys)
    assert [finding[:2] for finding in found([case], "atk.json")] == [("incompatible-inputs", severity)]


def test_the_default_of_the_definition_counts(lint_files):
    definition = """
        class MseLoss : public OpDef { public: explicit MseLoss(const char* name) : OpDef(name) {
            this->Input("predict").DataType({ge::DT_FLOAT});
            this->Input("label").DataType({ge::DT_FLOAT});
            this->Output("y").DataType({ge::DT_FLOAT});
            this->Attr("reduction").AttrType(OPTIONAL).String("none");
        } };
        OP_ADD(MseLoss);
    """
    files = {"mse_loss/tests/cases.csv": table(kernel_row(op_name="mse_loss"))}
    assert [finding.rule for finding in lint_files(files, *RULES)] == ["output-shape"]
    assert lint_files({"mse_loss/op_host/mse_loss_def.cpp": definition}, *RULES) == []


def test_every_api_with_a_row_is_judged(found):
    row = {
        "testcase_name": "norm",
        "api_name": "aclnnRmsNorm",
        "tensor_view_shapes": ((2, 8), (8,), (2, 8), (2, 8)),
        "tensor_dtypes": ("float32",),
        "output_tensor_indexes": (2, 3),
    }
    message = "the output is declared as [2, 8], but the inputs give [2, 1]"
    assert found(table(row)) == [("output-shape", "warning", "outputs[1].shape", message)]
