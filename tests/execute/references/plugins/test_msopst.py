"""msOpST expectation functions, and the sample plugins of all three tools."""

import json

import opconv
from opconv.convert.casefile import CaseFile
from opconv.execute.backends.torch_backend import Torch
from opconv.execute.check.case import run_case
from opconv.execute.preparing import Tasks
from opconv.operators.declared.catalog import Catalog


def case(operator, target):
    def tensor(name, type="float"):
        return {"name": name, "format": "ND", "type": type, "shape": [2, 3], "value_range": [-5, 5]}

    entry = {
        "case_name": "Test_Mystery", "op": "Mystery", "calc_expect_func_file": target,
        "input_desc": [tensor("a"), {"name": "gap", "format": "UNDEFINED", "type": "UNDEFINED", "shape": []}, tensor("b", "int32")],
        "output_desc": [{"name": "y", "format": "ND", "type": "float", "shape": [2, 3]}],
        "attr": [{"name": "to", "type": "data_type", "value": "float32"}, {"name": "step", "type": "int", "value": 4}],
    }  # fmt: skip
    return operator.write("tests/st/Mystery_case.json", json.dumps([entry]))


def test_tensors_come_as_dicts_under_their_names(operator):
    operator.write("tests/st/expect.py", """
        def Mystery(step, y, b, a, to):
            assert y == {"dtype": "float", "shape": [2, 3], "format": "ND"} and to == "DT_FLOAT"
            assert (a["dtype"], a["value"].dtype, b["dtype"]) == ("float", "float32", "int32")
            return (a["value"] - step * b["value"]).astype("float32").ravel()
    """)  # fmt: skip
    path = case(operator, "expect.py:")
    result = operator.run(path, lambda a, _, b: [(a - 4 * b).astype("float32")])
    assert result.verdict == "pass", result.reason
    assert operator.run(path, lambda a, _, b: [(b - 4 * a).astype("float32")]).verdict == "fail"


def test_a_file_outside_the_project_is_not_run(operator, tmp_path_factory):
    outside = tmp_path_factory.mktemp("elsewhere") / "expect.py"
    outside.write_text("open(__file__ + '.ran', 'w').close()")
    result = operator.run(case(operator, f"{outside}:f"))
    assert result.verdict == "error"
    assert "outside the project" in result.reason
    assert list(outside.parent.iterdir()) == [outside]


def test_the_sample_plugins_agree_with_torch(samples):
    catalog, references = Catalog(), set()
    for case in opconv.read(samples / "math/sub", samples / "activation").cases:
        result = run_case(Tasks(catalog, CaseFile(case.source.path))(case, 0), Torch(), plugins=True)
        empty = 0 in case.inputs[0].shape
        assert result.verdict == ("checked" if empty else "pass"), result.reason
        references.add(result.reference)
    assert references >= {
        "softmax_golden in golden.py",
        "sub_in_float32 in executor_aclnnSub.py",
        "difference in expect_sub.py",
    }
