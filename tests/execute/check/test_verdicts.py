"""What must not be called a pass, and what is too large to run, on the torch backend."""

import json

import pytest

import opconv
from opconv.convert.casefile import CaseFile
from opconv.execute.check.handler import CaseChecker as Work
from opconv.execute.preparing import Tasks
from opconv.execute.results import Result
from opconv.execute.selection import Selection
from opconv.execute.workers.handler import guarded
from opconv.operators.declared.catalog import Catalog


def tensor(*shape):
    return {"kind": "tensor", "dtype": "float32", "shape": shape}


@pytest.fixture
def judge(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def judge(op, inputs, max_bytes=2**20, **fields):
        level = "framework" if "." in op else "api" if op.startswith("aclnn") else "kernel"
        case = {"schema": 1, "name": "one", "op": op, "level": level, "inputs": inputs, **fields}
        (path := tmp_path / "case.jsonl").write_text(json.dumps(case))
        task = Tasks(Catalog(), CaseFile(str(path), "canonical"))(opconv.read(path).cases[0], 0)
        [[item]] = Selection(max_bytes=max_bytes).batches([task])
        result = item if isinstance(item, Result) else guarded(Work(plugins=True), item)
        return f"{result.verdict}: {result.reason}"

    return judge


def test_empty_outputs_are_only_checked(judge):
    assert judge("add", [tensor(0, 3)] * 2, outputs=[tensor(0, 3)]).startswith(
        "checked: the outputs are empty"
    )
    assert judge("add", [tensor(0, 3)] * 2, outputs=[tensor(0, 4)]).startswith("fail")
    assert judge("add", [tensor(3)] * 2, outputs=[{"kind": "absent"}]).startswith("skip")


@pytest.mark.parametrize(
    "name", ["torch.i0 ", "torch.special.i0", "torch.Tensor.i0_", "torch.ops.aten.i0.default"]
)
def test_a_function_under_another_name_is_the_same_computation(judge, name):
    outcome = judge("torch.i0", [tensor(3)], reference={"kind": "function", "target": name})
    assert outcome.startswith("checked")
    assert outcome.endswith("the same computation")


def test_another_function_is_compared(judge):
    assert judge("torch.i0", [tensor(3)], reference={"kind": "function", "target": "torch.cos"})[:4] == "fail"


def test_a_spec_that_names_the_function_itself_is_the_same_computation(judge, tmp_path):
    (tmp_path / "spec.py").write_text('__spec__ = {"torch.i0": "Spec"}\nclass Spec:\n  golden = "torch.i0"')
    assert judge("torch.i0", [tensor(3)]).endswith("the same computation")


def test_outputs_that_are_not_stated_count_for_max_bytes(judge):
    column, row = tensor(400, 1), tensor(1, 400)
    assert judge("aclnnMul", [column, row]).startswith("skip: too large")
    assert judge("aclnnMul", [column, row], max_bytes=2**22).startswith("pass")


@pytest.mark.parametrize(
    ("op", "name", "type", "value"),
    [("torch.broadcast_to", "size", "list_int", [10**8, 10**7]), ("torch.repeat_interleave", "repeats", "int", 10**17)],
)  # fmt: skip
def test_an_attribute_that_makes_a_petabyte_is_a_skip(judge, op, name, type, value):
    attrs = [{"name": name, "type": type, "value": value}]
    assert judge(op, [tensor(1)], attrs=attrs).startswith("skip: too large")


@pytest.mark.parametrize("shape", [[1] * 500, [0, 10**15, 10**15]])
def test_a_shape_that_no_array_can_have_is_a_skip(judge, shape):
    assert judge("abs", [tensor(*shape)], outputs=[tensor(*shape)]).startswith("skip: an array cannot have")


def test_an_in_place_api_is_not_given_ones_for_the_tensor_that_it_reads(judge):
    outcome = judge("aclnnInplaceMul", [tensor(3)], outputs=[tensor(3)], call=["outputs[0]", "inputs[0]"])
    assert outcome.startswith("skip: without a signature")


def test_a_loop_of_links_is_no_folder(judge, tmp_path):
    (tmp_path / "loop").symlink_to("loop")
    source = {"format": "ttk", "path": "loop/tests/cases.csv"}
    assert judge("abs", [tensor(3)], outputs=[tensor(3)], source=source).startswith("pass")


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        (
            "testcase_name,op_name,output_shapes,output_dtypes,LENGTH\none,abs,ELEWISE,int8,8",
            "the spec's describe",
        ),
        (
            "testcase_name,api_name,tensor_view_shapes,tensor_dtypes,output_tensor_indexes\n"
            """one,aclnnAbs,"((-1, 4), (3, 4))","('float32', 'float32')","(1,)\"""",
            "built on the device",
        ),
    ],
)
def test_a_row_that_only_ttk_can_complete_is_a_skip(tmp_path, table, cause):
    (path := tmp_path / "ttk_cases.csv").write_text(table)
    [result] = opconv.run(path).results
    assert result.verdict == "skip"
    assert cause in result.reason


@pytest.mark.parametrize("name", ["All", "Any"])
def test_torch_may_give_a_truth_as_uint8(judge, name):
    inputs = [{**tensor(4, 3), "dtype": "uint8", "data": {"dist": "uniform", "low": 0, "high": 1}}]
    reference = {"kind": "function", "target": f"torch.{name.lower()}"}
    attrs = [{"name": "dim", "type": "list_int", "value": [1]}]
    assert judge(f"aclnn{name}", inputs, attrs=attrs, reference=reference).startswith("pass: compared 4 ")
