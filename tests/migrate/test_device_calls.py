"""The row of an ATK case is the call that its executors make on the device."""

from pathlib import Path
from textwrap import dedent, indent

import numpy as np
import pytest
from typer.testing import CliRunner

from opconv.cli import application

pytest.importorskip("torch")

FOLDER = "math/blend"
HEADER = """
aclnnStatus aclnnBlendGetWorkspaceSize(const aclTensor* x, const aclTensor* biasOptional,
    const aclIntArray* sizesOptional, double factor, aclTensor* out, int8_t mode,
    uint64_t* workspaceSize, aclOpExecutor** executor);
"""
START = """
import ctypes, random, torch, torch_npu, some_missing_package
from atk.tasks.api_execute import register
from atk.tasks.api_execute.base_api import BaseApi
from atk.tasks.api_execute.aclnn_base_api import AclnnBaseApi
from atk.tasks.backends.lib_interface.acl_wrapper import *

torch.npu.set_device(0)

class Reference(BaseApi):
    def __call__(self, data, with_output=False):
        return data.kwargs["x"] * data.kwargs["factor"]

@register("plain")
class Plain(Reference):
    pass

class Device(AclnnBaseApi):
    def init_by_input_data(self, data):
        args, outs = super().init_by_input_data(data)
        args[4], args[5] = args[5], args[4]
        self.change(args, data)
        return args, outs
"""
REFERENCE_SIDES = {
    "fixes_factor": "data.kwargs['factor'] = 0.25",
    "draws_factor": "data.kwargs['factor'] = random.uniform(1, 2)",
    "only_on_cpu": "if self.device == 'cpu': data.kwargs['x'] = data.kwargs['x'].double().float()",
    "lists_sizes": """
        if self.device == 'pyaclnn':
            with torch.npu.device(0):
                some_missing_package.set_up()
            data.kwargs['sizes'] = list(data.kwargs['x'].npu().shape)
            data.kwargs['bias'] = torch.full((3,), 7, dtype=torch.int32, device='npu:0')
    """,
    "follows_data": "data.kwargs['factor'] = data.kwargs['x'].sum().item()",
    "breaks": "if self.device == 'pyaclnn': data.kwargs['x'] = data.kwargs['y']",
}
DEVICE_SIDES = {
    "nulls_bias": "args[1] = ctypes.cast(ctypes.c_void_p(None), ctypes.POINTER(AclTensor))",
    "calls_itself": "aclnn.aclnnBlendGetWorkspaceSize(args[0], ctypes.c_int64(0), *args[2:], None, None)",
    "transposes": "args[1] = self.backend.convert_input_data(data.kwargs['x'].t(), name='bias')[0]",
    "creates": """
        shape, strides = (Int64 * 2)(2, 6), (Int64 * 2)(6, 1)
        address = ctypes.c_void_p(data.kwargs['x'].data_ptr())
        args[1] = nnopbase.aclCreateTensor(
            shape, 2, AclDataType.ACL_INT16, strides, 0, AclFormat.ACL_FORMAT_NC, shape, 2, address)
        args[2] = nnopbase.aclCreateIntArray((Int64 * 2)(5, 6), 2)
        args[5] = ctypes.c_int8(3)
    """,
}


def method(head, body):
    return indent(f"{head}\n{indent(dedent(body).strip(), '    ')}\n", "    ")


def executors():
    text = START
    for name, body in REFERENCE_SIDES.items():
        text += f"@register({name!r})\nclass A(Reference):\n"
        text += method("def init_by_input_data(self, data):", body)
    for name, body in DEVICE_SIDES.items():
        text += f"@register({name!r})\nclass B(Device):\n" + method("def change(self, args, data):", body)
    text += "@register('formats')\nclass C(Reference):\n"
    body = "return AclFormat.ACL_FORMAT_NC if name == 'x' or index == 0 else AclFormat.ACL_FORMAT_ND"
    return text + method("def get_format(self, data, index=None, name=None):", body)


def case(number, name, shape=(2, 3)):
    def entry(name, kind, dtype, values, shape=None):
        return {"name": name, "type": kind, "dtype": dtype, "shape": shape, "range_values": values}

    keys = {"api_type": "plain", "aclnn_api_type": name} if name in DEVICE_SIDES else {"api_type": name}
    inputs = [
        entry("x", "tensor", "fp32", [1, 2], list(shape)),
        entry("bias", "tensor", "fp32", [-1, 1], []),
        [entry("sizes", "attrs", "int", 1)],
        entry("factor", "attr", "double", 2.0),
        entry("mode", "attr", "int", 0),
    ]
    return {"id": number, "name": "blend", "aclnn_name": "Blend", "inputs": inputs, **keys}


NAMES = [*REFERENCE_SIDES, *DEVICE_SIDES, "formats"]


def files(cases=None):
    cases = cases or [case(*pair) for pair in enumerate(NAMES)]
    return {
        f"{FOLDER}/op_api/aclnn_blend.h": HEADER,
        f"{FOLDER}/tests/st/aclnnBlend/executor_aclnnBlend.py": executors(),
        f"{FOLDER}/tests/st/aclnnBlend/atk_aclnnBlend.json": cases,
    }


def by_name(items, key):
    return {[*NAMES, "huge"][int(item[key].rpartition("_")[2])]: item for item in items}


def test_rows_and_data_are_those_of_the_recorded_call(migrate):
    cases = [case(*pair) for pair in enumerate(NAMES)]
    done = migrate(
        files([*cases, case(len(cases), "nulls_bias", (2**20, 2**20))]), "ttk", "--plugins", "--jobs", "1"
    )
    rows = by_name(done.written, "testcase_name")
    refused = by_name([loss for loss in done.losses if loss["kind"] == "refused"], "case")

    assert set(refused) == {"follows_data", "breaks"}
    assert "depend on the data" in refused["follows_data"]["message"]
    assert "executor_aclnnBlend.py" in refused["breaks"]["message"]
    assert rows["fixes_factor"]["attributes"] == {"sizesOptional": [1], "factor": 0.25, "mode": 0}
    assert rows["only_on_cpu"]["tensor_view_shapes"] == ((2, 3), (), (2, 3))
    assert rows["nulls_bias"]["tensor_view_shapes"] == ((2, 3), None, (2, 3))
    assert rows["calls_itself"]["tensor_view_shapes"] == ((2, 3), None, (2, 3))
    assert rows["huge"]["tensor_view_shapes"] == ((2**20, 2**20), None, (2**20, 2**20))
    assert rows["formats"]["tensor_formats"] == ("NC", "ND", "NC")
    assert rows["lists_sizes"]["attributes"]["sizesOptional"] == [2, 3]
    assert rows["lists_sizes"]["tensor_dtypes"] == ("float32", "int32", "float32")
    assert rows["lists_sizes"]["input_data_ranges"][:2] == ((1, 2), (7, 7))
    assert rows["transposes"]["tensor_view_shapes"][1] == (3, 2)
    assert rows["transposes"]["tensor_view_strides"][1] == (1, 3)
    assert rows["creates"]["attributes"] == {"sizesOptional": [5, 6], "factor": 2.0, "mode": 3}
    created = [rows["creates"][f"tensor_{key}"][1] for key in ("view_shapes", "dtypes", "formats")]
    assert created == [(2, 6), "int16", "NC"]
    assert not any("values of biasOptional" in loss["message"] for loss in done.losses)  # the spec makes them

    arguments = ["gen-data", FOLDER, "--for", "ttk", "--plugins", "--jobs", "1", "-o", "data"]
    CliRunner().invoke(application(["gen-data"]), arguments, catch_exceptions=False)

    def data(name, stem, dtype="float32"):
        [path] = Path("data", rows[name]["testcase_name"]).glob(f"{stem}_*")
        return np.fromfile(path, dtype)

    for name in ("fixes_factor", "draws_factor", "nulls_bias", "lists_sizes", "formats", "transposes"):
        expected = data(name, "input_0") * rows[name]["attributes"]["factor"]
        np.testing.assert_allclose(data(name, "golden_0"), expected, rtol=1e-6)
    assert data("nulls_bias", "input_1").size == 0
    assert data("lists_sizes", "input_1", "int32").tolist() == [7, 7, 7]
    assert data("transposes", "input_1").tolist() == data("transposes", "input_0").tolist()
    assert not Path("data", rows["creates"]["testcase_name"]).exists()  # its bytes have another dtype


def test_outputs_that_the_header_calls_const_stay_outputs(migrate):
    header = HEADER.replace(
        "aclTensor* out, int8_t mode", "int8_t mode, const aclTensor* a, const aclTensor* b"
    )
    given = files([case(0, "fixes_factor")]) | {f"{FOLDER}/op_api/aclnn_blend.h": header}
    path = f"{FOLDER}/tests/st/aclnnBlend/executor_aclnnBlend.py"
    given[path] = given[path].replace('data.kwargs["factor"]', '2, data.kwargs["x"].sum(0)')
    [row] = migrate(given, "ttk", "--plugins", "--jobs", "1").written
    assert (row["tensor_view_shapes"][2:], row["output_tensor_indexes"]) == (((2, 3), (3,)), (2, 3))


def test_without_plugins_a_call_that_may_be_changed_is_refused(migrate):
    settings = {"opconv.toml": '[convert.aclnnBlend]\noutputs = [{ like = "x" }]'}
    done = migrate(files() | settings, "ttk")
    assert list(by_name(done.written, "testcase_name")) == ["only_on_cpu"]
    assert done.refusal.count("pass --plugins") == len(NAMES) - 1


def test_a_device_executor_that_is_not_found_refuses_its_case(migrate):
    done = migrate(files([case(0, "plain") | {"aclnn_api_type": "elsewhere"}]), "ttk", "--plugins")
    assert "registers elsewhere" in done.refusal


def test_a_row_that_the_api_would_refuse_is_not_written(migrate):
    source = """
    aclnnStatus aclnnBlendGetWorkspaceSize(const aclTensor* x, const aclTensor* biasOptional,
        const aclIntArray* sizesOptional, double factor, aclTensor* out, int8_t mode,
        uint64_t* workspaceSize, aclOpExecutor** executor) {
      if (x->GetViewShape().GetDimNum() != 2) {
        OP_LOGE(ACLNN_ERR_PARAM_INVALID, "x must be a matrix");
        return ACLNN_ERR_PARAM_INVALID;
      }
      return ACLNN_SUCCESS;
    }"""
    cases = [case(0, "plain"), case(1, "plain", [6]), case(2, "plain", [6]) | {"expected_error_msg": ""}]
    more = {
        f"{FOLDER}/op_api/aclnn_blend.cpp": source,
        "opconv.toml": '[convert.aclnnBlend]\noutputs = [{ like = "x" }]',
    }
    done = migrate(files(cases) | more, "ttk")
    assert [loss["case"] for loss in done.losses if "x must be a matrix" in loss["message"]] == [
        "aclnnBlend_1"
    ]
    assert done.written[0]["testcase_name"] == "aclnnBlend_0"


def test_the_larger_cases_of_a_file_are_given_up_after_timeouts(migrate, monkeypatch):
    monkeypatch.setattr("opconv.migrate.references._SECONDS_A_CASE", 0)
    monkeypatch.setattr("opconv.migrate.references._MOST_TIMEOUTS", 1)
    cases = [case(0, "breaks", (9, 9)), case(1, "breaks")]
    done = migrate(files(cases), "ttk", "--plugins", "--jobs", "1")
    assert [loss["case"] for loss in done.losses if "smaller cases" in loss["message"]] == ["aclnnBlend_0"]
