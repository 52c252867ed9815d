from tests.validators.rules.operator.declarations import definition, tensor

INFER = """
static ge::graphStatus Infer(gert::InferShapeContext* context) {
  auto y = context->GetOutputShape(0);
  y->SetDimNum(1);
  y->SetDim(0, context->GetInputShape(0)->GetDim(1) * 2);
  return ge::GRAPH_SUCCESS;
}
IMPL_OP_INFERSHAPE(Twice).InferShape(Infer);
"""


def test_a_kernel_without_a_rule_gets_its_outputs_from_its_own_infershape(migrate):
    x = {"name": "x", "type": "tensor", "dtype": "fp16", "shape": [2, 5], "range_values": [0, 1]}
    files = {
        "build.sh": "",
        "math/twice/op_host/twice_def.cpp": definition(
            tensor("Input", "x"), tensor("Output", "y"), op="Twice"
        ),
        "math/twice/op_host/twice_infershape.cpp": INFER,
        "math/twice/tests/st/atk_twice.json": [{"id": 0, "name": "", "kernel_name": "Twice", "inputs": [x]}],
    }
    [row] = migrate(files, "ttk").written
    assert (row["output_shapes"], row["output_dtypes"]) == (((10,),), ("float16",))
