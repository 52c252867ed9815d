"""ATK executors, judged against a backend that the test itself computes."""

import json
from textwrap import dedent, indent

import numpy as np
import pytest

from opconv.execute.check.case import run_case

HEAD = """\
import torch, torch_npu
from atk.common.log import Logger
from atk.configs.dataset_config import InputDataset
from atk.tasks.api_execute import register
from atk.tasks.api_execute.aclnn_base_api import AclnnBaseApi
from atk.tasks.api_execute.base_api import BaseApi
from atk.tasks.api_execute.function_api import FunctionApi
from atk.tasks.backends.lib_interface.acl_wrapper import *
from atk.tasks.dataset.base_dataset import OpsDataset
FORMATS = {"ND": AclFormat.ACL_FORMAT_ND}
Logger().get_logger().debug("loaded")

@register("mine")
class Api(FunctionApi):
BODY

@register("mine_on_device")
class Api(AclnnBaseApi):
    def get_format(self, data: InputDataset) -> AclFormat | None: ...
"""


def entry(name, values, dtype="int", type="attr", shape=None):
    return {
        "name": name,
        "type": type,
        "required": True,
        "dtype": dtype,
        "shape": shape,
        "range_values": values,
    }


def tensor(name="x", dtype="fp32", values=(-2, 2), shape=(2, 3)):
    return entry(name, values, dtype, "tensor", shape)


def case(operator, body, *inputs, **keys):
    operator.write(
        "tests/st/aclnnMystery/executor_aclnnMystery.py", HEAD.replace("BODY", indent(dedent(body), "    "))
    )
    keys = {
        "id": 41,
        "name": "torch.neg",
        "aclnn_name": "Mystery",
        "api_type": "mine",
        "standard": {"acc": "single_bm"},
        **keys,
    }
    return operator.write(
        "tests/st/aclnnMystery/atk_aclnnMystery.json", json.dumps([{**keys, "inputs": inputs or [tensor()]}])
    )


def returning(expression):
    return f"def __call__(self, data, with_output=False): return {expression}"


def test_an_executor_decides_the_verdict(operator):
    path = case(operator, returning("data.kwargs['x'] * 2"))
    assert operator.run(path, lambda x: [x + x]).verdict == "pass"
    assert operator.run(path, lambda x: [x]).verdict == "fail"


@pytest.mark.parametrize(
    ("rewriting", "on_other_inputs"), [("x * 3", "skip"), ("torch.rand_like(x)", "skip"), ("x.abs()", "pass")]
)
def test_a_device_runs_inputs_are_not_rewritten_twice(operator, rewriting, on_other_inputs):
    body = f"def init_by_input_data(self, data): x = data.kwargs['x']; data.kwargs['x'] = {rewriting}\n"
    path = case(operator, body + returning("-data.kwargs['x']"))
    assert operator.run(path, lambda x: [-x]).verdict == "pass"
    device = operator.device
    for recorded, verdict in ((device.given, "pass"), ([np.ones((2, 3), "float32")], on_other_inputs)):
        device.inputs = lambda _, recorded=recorded: recorded
        assert run_case(operator.task(path), device, plugins=True).verdict == verdict


def test_parameters_and_the_task_come_as_the_file_states_them(operator):
    body = """
        def init_by_input_data(self, data):
            assert (data.kwargs["format"], data.kwargs["hint"]) == ("NCL", "fast")
        def __call__(self, data, with_output=False):
            assert with_output and (self.device, self.name, self.api_name) == ("cpu", "cpu", "torch.neg")
            assert data.kwargs == {"pads": (1, 2), "dims": [0], "kind": torch.int8, "bias": None, "flag": True}
            config = self.task_result.case_config
            assert (config.id, config.api_type, config.aclnn_name, config.standard.acc) == (41, "mine", "Mystery", "single_bm")
            first = config.inputs[0]
            assert (first.type, first.dtype, first.shape, first.range_values) == ("tensor", "fp16", [1, 2, 3], [-2, 2])
            assert self.get_config_by_name(config.inputs, "hint").range_values == "fast"
            assert [one.type for one in config.inputs[1]] == ["attr_tuple"] * 2
            return self.change_data_dtype(data.args, torch.float16, torch.float32)[0]
    """
    path = case(
        operator, body, tensor("", "fp16", shape=(1, 2, 3)), [entry("pads", n, type="attr_tuple") for n in (1, 2)],
        [entry("dims", 0, type="attrs")], entry("kind", ["int8"], "torch_dtype"), tensor("bias", values="default"),
        entry("flag", ["-inf"], "bool"), entry("hint", "fast", "non_param"), entry("format", "NCL", "non_param"),
    )  # fmt: skip
    result = operator.run(path, lambda x, _: [x])
    assert result.verdict == "pass", result.reason


def test_the_backend_gets_the_inputs_that_the_executor_rewrote(operator):
    body = """
        def init_by_input_data(self, data):
            data.kwargs.update(x=data.kwargs["x"].T.float(), index=torch.randperm(3), step=5, bias=None)
        def __call__(self, data, with_output=False):
            return data.kwargs["x"][data.kwargs["index"]] + data.kwargs["step"]
    """
    path = case(
        operator,
        body,
        tensor(dtype="fp16"),
        tensor("index", "int64", shape=(3,)),
        tensor("bias"),
        entry("step", 0),
    )
    assert operator.run(path, lambda x, index, bias: [x[index] + 5]).verdict == "pass"
    x, index, bias = operator.device.given
    assert (x.shape, x.dtype, sorted(index), bias) == ((3, 2), np.float16, [0, 1, 2], None)
    assert operator.device.case.attrs[0].value == 5
    # Random inputs must not excuse a difference, as a random operator would.
    assert operator.run(path, lambda x, index, bias: [x[index]]).verdict == "fail"


def test_a_rewrite_that_no_backend_can_be_given_is_only_checked(operator):
    body = "def init_by_input_data(self, data): data.kwargs['more'] = 1\n" + returning(
        "data.kwargs['x'] + data.kwargs['more']"
    )
    result = operator.run(case(operator, body), lambda x: [x])
    assert result.verdict == "checked"
    assert "init_by_input_data adds or removes parameters" in result.reason


def test_outputs_selects_the_argument_that_was_changed_in_place(operator):
    path = case(operator, returning("data.kwargs['x'].neg_() is None or None"), outputs="x")
    assert operator.run(path, lambda x: [-x]).verdict == "pass"


def test_the_default_executor_can_be_inherited(operator):
    assert operator.run(case(operator, "pass", tensor("")), lambda x: [-x]).verdict == "pass"


@pytest.mark.parametrize(
    ("name", "verdict"),
    [
        ("torch.neg", "pass"),
        ("open('marker', 'w') and torch.neg", "skip"),
        ("open", "skip"),
        ("torch.save", "skip"),
    ],
)
def test_eval_of_the_case_name_is_held_to_torch_operators(operator, tmp_path, name, verdict):
    path = case(operator, returning("eval(self.api_name)(eval('data').kwargs['x'])"), name=name)
    assert operator.run(path, lambda x: [-x]).verdict == verdict
    assert not (tmp_path / "marker").exists()


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("torch_npu.npu_neg(data.kwargs['x'])", "package torch_npu"),
        ("data.kwargs['x'].npu()", "an NPU"),
        ("data.kwargs['x'].to('npu:0')", "an NPU"),
        ("nnopbase.create(data)", "nnopbase.create"),
        ("data.kwargs['x'] * self.task_result.dist_task_info.rank", "dist_task_info.rank"),
    ],
)
def test_what_only_a_device_has_is_a_skip_that_names_it(operator, expression, reason):
    result = operator.run(case(operator, returning(expression)))
    assert result.verdict == "skip", result.reason
    assert reason in result.reason


@pytest.mark.parametrize(
    ("api_type", "reason"), [("other", "registers the executor 'other'"), ("mine_on_device", "AclnnBaseApi")]
)
def test_an_executor_that_is_not_for_the_cpu_is_a_skip(operator, api_type, reason):
    result = operator.run(case(operator, "pass", api_type=api_type))
    assert result.verdict == "skip"
    assert reason in result.reason
