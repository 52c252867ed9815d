"""The less common ways in which the three tools call a plugin or a function."""

import json

import numpy as np
import pytest

from tests.execute.references.plugins.test_msopst import case as msopst_case
from tests.execute.references.plugins.test_ttk import GOLDEN, kernel


@pytest.mark.parametrize(
    "golden",
    [
        "golden = 'np.abs'",
        "golden = 'torch.abs'",
        "golden = 'torch.ops.aten.abs.default'",
        "def golden(x, *, device): return {'cpu': abs(x)}[device]",
        "class golden:\n  def __call__(self, x, device): return {'cpu': abs(x)}[device]",
    ],
)
def test_forms_of_a_golden_beside_a_spare_attribute(operator, golden):
    path = kernel(operator, f"class MysteryTestSpec:\n {golden}", attributes={"approximate": True})
    result = operator.run(path, lambda x: [abs(x)])
    assert result.verdict == "pass", result.reason


def test_a_torch_operator_gets_the_attributes_of_its_schema(operator):
    spec = "class MysteryTestSpec:\n golden = 'torch.ops.aten.cumsum'"
    path = kernel(operator, spec, attributes={"dim": 1, "spare": 2})
    assert operator.run(path, lambda x: [x.cumsum(1)]).verdict == "pass"


@pytest.mark.parametrize("name", ["npu_device.compat.v1.ops.f", "npu_bridge.f"])
def test_a_golden_from_a_missing_package_is_skipped(operator, name):
    result = operator.run(kernel(operator, f"class MysteryTestSpec:\n golden = {name!r}"))
    assert (result.verdict, name.partition(".")[0] in result.reason) == ("skip", True)


@pytest.mark.parametrize(
    ("member", "verdict"),
    [
        ("tolerance = {'float16': {'standard': 'mixed'}}", "pass"),
        ("tolerance = {'float16': {'standard': 'binary_equal'}}", "fail"),
        ("def compare(got, due): return {'pass': got.dtype != due.dtype or (got == due).all()}", "fail"),
        ("def pre_compare(got, due): return -got, due", "fail"),
        ("def pre_compare(got, due): return got[:0], due[:0]", "checked"),
    ],
)
def test_a_spec_needs_no_golden(operator, member, verdict):
    source = f"class AbsTestSpec:\n {member}"
    path = kernel(operator, source, "float16", op_name="abs", input_data_ranges=((1, 2),))
    result = operator.run(path, lambda x: [np.nextafter(x, np.float16(9))])
    assert result.verdict == verdict, result.reason


def api(operator, body):
    tables = "".join(
        f"__{role}__ = {{'aclnn': {{'aclnnMystery': '{role}'}}}}\n" for role in ("golden", "input")
    )
    operator.write(
        GOLDEN, f"{tables}def golden(a, gap, b, out): return a - b\ndef input(a, gap, b, out, **row): {body}"
    )
    return operator.row(
        api_name="aclnnMystery", tensor_view_shapes=((3,), None, (3,), (3,)), tensor_dtypes=("float32",),
        output_tensor_indexes=(3,), input_data_ranges=((1, 1),),
    )  # fmt: skip


@pytest.mark.parametrize(
    ("body", "values"),
    [
        ("return a.double() * 5, None, None", [5, 1]),
        ("b.fill_(2); return a[:1] * 3, None, None", [3, 2]),
        ("b.fill_(len(row['testcase'].testcase_name) + row['batch_applied'])", [1, 3]),
    ],
)
def test_an_aclnn_input_function_may_return_its_tensors(operator, body, values):
    result = operator.run(api(operator, body), lambda a, _, b: [a - b])
    assert result.verdict == "pass", result.reason
    given = operator.device.given[::2]
    assert [(one.dtype, one.tolist()) for one in given] == [("float32", [value] * 3) for value in values]


@pytest.mark.parametrize(
    ("body", "verdict", "words"),
    [
        ("return a", "error", "returned 1 tensors for 2"),
        ("return a[:2], None, b", "error", "the shape [2]"),
        ("return a, a, b", "error", "which is absent"),
        ("row['testcase'].set_flat_tensor(0, a)", "skip", "testcase.set_flat_tensor"),
        ("row['testcase'].attributes['n'] = 1", "skip", "sets the attribute n"),
    ],
)
def test_what_an_aclnn_input_function_cannot_do(operator, body, verdict, words):
    result = operator.run(api(operator, body))
    assert (result.verdict, words in result.reason) == (verdict, True)


def test_an_e2e_function_gets_only_the_attributes_that_it_takes(operator):
    path = operator.row(
        api_name="torch.cumsum", tensor_view_shapes=((3, 5),), tensor_dtypes=("float32",),
        attributes={"dim": 1, "hint": 2},
    )  # fmt: skip
    result = operator.run(path, lambda x: [x.cumsum(1)])
    assert (result.verdict, "left out hint" in result.reason) == ("pass", True)


@pytest.mark.parametrize(("dtype", "verdict"), [("float32", "pass"), ("float64", "fail"), ("int32", "fail")])
def test_msopst_reads_the_bytes_of_an_expectation_as_the_declared_type(operator, dtype, verdict):
    operator.write("tests/st/expect.py", f"def f(b, **_): return (abs(b['value']) + 1).astype({dtype!r})")
    result = operator.run(msopst_case(operator, "expect.py:f"), lambda a, _, b: [np.float32(abs(b) + 1)])
    assert (result.verdict, dtype in result.reason) == (verdict, verdict == "fail")


def test_an_executor_gets_its_own_default_for_a_field_that_only_atk_has(operator):
    operator.write("tests/st/fields.py", "def novel(owner): return getattr(owner, 'novel', 3)")
    operator.write("tests/st/executor.py", """
        from fields import novel
        from atk.tasks.api_execute import register
        from atk.tasks.api_execute.base_api import BaseApi

        @register("own")
        class Own(BaseApi):
            def __call__(self, data, with_output=False):
                task = self.task_result
                self.unused = task.novel
                assert {novel(task) for _ in range(200)} == {3}  # also once Python has specialised the call
                assert not task.disable_id_seed and not hasattr(task, "novel") and hasattr(task, "nodes")
                return data.args[0] * novel(task.case_config) * len(getattr(task, "name", ""))
    """)  # fmt: skip
    tensor = {"name": "", "type": "tensor", "dtype": "fp32", "shape": [4], "range_values": [1, 2]}
    case = {"id": 0, "aclnn_name": "Mystery", "api_type": "own", "inputs": [tensor]}
    result = operator.run(operator.write("tests/st/atk_mystery.json", json.dumps([case])), lambda x: [x * 9])
    assert result.verdict == "pass", result.reason
