"""`--level api`, the golden beside a new table, and `opconv.fill`."""

import json

import pytest

import opconv
from opconv.support.errors import OpconvError
from tests.generate.operators import alike, operator

DOCUMENT = """# aclnnNeg
```cpp
aclnnStatus aclnnNegGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor)
```
## aclnnNegGetWorkspaceSize
| 参数名 | 输入/输出 | 数据类型 |
|---|---|---|
| self | 输入 | FLOAT、FLOAT16、INT8 |
| out | 输出 | FLOAT、FLOAT16、INT8 |
"""
SOURCE = """
aclnnStatus aclnnNegGetWorkspaceSize(const aclTensor* self, aclTensor* out, uint64_t* size, aclOpExecutor** executor) {
    if (self->GetDataType() == op::DataType::DT_INT8) { OP_LOGE(ACLNN_ERR_PARAM_INVALID, "no int8"); return ACLNN_ERR_PARAM_INVALID; }
    if (self->GetViewShape().GetDimNum() > 8) { OP_LOGE(ACLNN_ERR_PARAM_INVALID, "too many axes"); return ACLNN_ERR_PARAM_INVALID; }
    return ACLNN_SUCCESS;
}
"""
NEG = operator("Neg", "x -> y", alike(1, "float32", "int32"))
API = NEG | {"math/neg/docs/aclnnNeg.md": DOCUMENT, "math/neg/op_api/aclnn_neg.cpp": SOURCE}


def test_each_documented_dtype_that_the_api_takes_gets_a_row(repository):
    repository.write(API)
    arguments = "fill", ".", "--level", "api", "--to", "ttk", "-o", "."
    said = repository.command(*arguments).stderr
    cases = opconv.read("math/neg/tests/st/ttk_aclnn_neg_fill.csv").cases
    assert [(case.op, case.inputs[0].dtype) for case in cases] == [
        ("aclnnNeg", "float32"),
        ("aclnnNeg", "float16"),
    ]
    assert "refuses it: no int8\n  self int8" in said
    assert "wrote no new case" in repository.command(*arguments).stderr


def test_an_atk_case_passes_on_its_reference_and_gives_the_refusals(repository):
    tensor = {"name": "input", "type": "tensor", "dtype": "fp32", "shape": [4, 8], "range_values": [-1, 1]}
    entry = {"id": 0, "name": "torch.neg", "aclnn_name": "Neg", "inputs": [tensor]}
    files = API | {"math/neg/tests/st/atk_aclnnNeg.json": json.dumps([entry])}
    half, *refused = repository.fill(files, "--level", "api", "--refusals")
    assert (half.inputs[0].name, half.inputs[0].dtype, half.reference.target) == (
        "input",
        "float16",
        "torch.neg",
    )
    assert all(case.expect for case in refused)
    assert 9 in [len(case.inputs[0].shape) for case in refused]


def test_a_torch_function_gets_a_golden_and_any_other_operator_its_signature(repository):
    repository.write(NEG | operator("Gelu", "x -> y", alike(1, "float32"), attrs="fast:Bool=false"))
    said = repository.command("fill", ".", "--to", "ttk", "-o", ".").stderr
    assert "CI skips the new table of gelu until a Python file in math/gelu/tests/assets has" in said
    assert "def gelu_golden(x, *, fast=None, **kwargs): ..." in said
    assert "table of neg" not in said
    assert list((repository.root / "math/neg/tests/assets").glob("spec_*.py"))
    results = repository.report("run", "math/neg", "--plugins", "--jobs", "1")["results"]
    assert [result["verdict"] for result in results] == ["pass", "pass"]


def test_the_python_function_gives_the_commands_cases(repository):
    cases = repository.fill(NEG, "--depth", "edges")
    assert opconv.fill("math", depth="edges").cases == cases
    with pytest.raises(OpconvError, match="unknown depth"):
        opconv.fill("math", depth="all")
