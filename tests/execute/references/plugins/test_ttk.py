"""TTK goldens, input functions and specs, judged against a backend that the test itself computes."""

import sys

import ml_dtypes
import numpy as np
import pytest

from opconv.execute.references import plugins

HEAD = 'import numpy as np\n__golden__ = {"kernel": {"mystery": "golden"}}\n'
GOLDEN = "tests/assets/golden.py"


def kernel(operator, source, dtype="float32", shape=(2, 3), out=None, out_shape=None, **cells):
    operator.write(GOLDEN, source)
    plain = {"input_shapes": (shape,), "input_dtypes": (dtype,), "output_dtypes": (out or dtype,)}
    outputs = (shape if out_shape is None else out_shape,)
    return operator.row(**{"op_name": "mystery", "output_shapes": outputs, **plain, **cells})


def test_a_golden_decides_the_verdict_and_runs_only_on_request(operator):
    path = kernel(operator, HEAD + "def golden(x, *, step, **_): return x + step", attributes={"step": 3})
    assert operator.run(path, lambda x: [x + 3]).verdict == "pass"
    assert operator.run(path, lambda x: [x + 4]).verdict == "fail"
    assert "--plugins" in operator.run(path, plugins=False).reason


def test_finding_runs_nothing_and_running_writes_nothing(operator):
    operator.write("tests/assets/other.py", '__golden__ = {"kernel": {"other": "f"}}\nraise SystemExit')
    operator.write("tests/assets/helper.py", "def twice(x): return 2 * x")
    path = kernel(operator, HEAD + "open('ran', 'w').close()\nfrom helper import twice as golden")
    before, search = sorted(operator.folder.rglob("*")), sys.path.copy()
    assert plugins.has_reference(operator.task(path))
    assert not (operator.folder.parents[1] / "ran").exists()
    assert operator.run(path, lambda x: [x + x]).verdict == "pass"
    assert (sorted(operator.folder.rglob("*")), sys.path) == (before, search)
    assert "ttk" not in sys.modules


def test_two_operators_keep_their_own_helpers(operator):
    for factor in (2, 3):
        operator.folder = operator.folder.with_name(f"times{factor}")
        operator.write("tests/assets/helper.py", f"def golden(x): return {factor} * x")
        path = kernel(operator, HEAD + "from helper import golden")
        assert operator.run(path, lambda x, factor=factor: [factor * x]).verdict == "pass"


def test_a_link_to_a_file_outside_the_project_is_no_plugin(operator, tmp_path_factory):
    path = kernel(operator, "")
    outside = tmp_path_factory.mktemp("elsewhere") / "golden.py"
    outside.write_text(HEAD + "def golden(x): return x")
    (operator.folder / "tests/assets/linked.py").symlink_to(outside)
    assert not plugins.has_reference(operator.task(path))


def test_the_keywords_describe_the_row_and_arrays_come_as_stored(operator):
    source = """
def golden(x, missing, scalar, **row):
    assert (x.shape, missing, scalar.shape) == ((1, 1, 2, 2, 16), None, (1,))
    assert row["input_formats"][0] == "NC1HWC0" and row["input_ori_formats"][0] == "NCHW"
    assert row["input_ori_shapes"][0] == (1, 3, 2, 2) and "#private" not in row
    assert (row["short_soc_version"], row["testcase_name"]) == ("Ascend950", "one")
    assert (row["golden_mode"], row["output_dtypes"], x.dtype) == ("Promote", ("float32",), "float32")
    return -x
"""
    stored, logical = (1, 1, 2, 2, 16), (1, 3, 2, 2)
    path = kernel(
        operator, HEAD + source, "float16", stored, attributes={"#private": 1},
        input_shapes=(stored, None, ()), input_ori_shapes=(logical, None, ()), output_ori_shapes=(logical,),
        input_formats=("NC1HWC0", "ND", "ND"), input_ori_formats=("NCHW", "ND", "ND"),
        output_formats=("NC1HWC0",), output_ori_formats=("NCHW",),
    )  # fmt: skip
    result = operator.run(path, lambda x, *_: [-x])
    assert result.verdict == "pass", result.reason


@pytest.mark.parametrize(
    ("dtype", "out", "returned", "device"),
    [
        ("int32", "bool", "(x > 0).astype('int8')", lambda x: x > 0),
        ("float16", "float8_e5m2", "x.astype(numpy_float8_e5m2()).view('uint8')", lambda x: x.astype(ml_dtypes.float8_e5m2)),
        ("int32", "uint1", "np.packbits(x.ravel() > 0)", lambda x: (x > 0).astype(ml_dtypes.uint1)),
        ("uint1", "int32", "np.unpackbits(x)[:6].astype('int32')", lambda x: x.astype(np.int32)),
        ("int8", "int4", "(x.ravel()[::2] & 15) | (x.ravel()[1::2] << 4)", lambda x: x.astype(ml_dtypes.int4)),
        ("int8", "complex32", "np.stack([x, -x], -1).astype('float16')", lambda x: (x - 1j * x).astype(ml_dtypes.complex32)),
        ("int8", "bfloat16", "numpy_to_torch_tensor(x).bfloat16()", lambda x: x.astype(ml_dtypes.bfloat16)),
        ("int32", "int32", "[x.reshape(2, 1, 3), 'surplus']", lambda x: x),
    ],
)  # fmt: skip
def test_what_a_golden_returns_is_read_as_the_declared_output(operator, dtype, out, returned, device):
    imports = "from ttk.utilities.dtypes import numpy_float8_e5m2, numpy_to_torch_tensor\n"
    path = kernel(operator, f"{HEAD}{imports}def golden(x): return {returned}", dtype, out=out)
    result = operator.run(path, lambda x: [device(x)])
    assert result.verdict == "pass", result.reason
    assert operator.run(path, lambda x: [np.zeros_like(device(x))]).verdict == "fail"


@pytest.mark.parametrize("declared", [(3, 2), (6,), (2, 4), (1,)])
def test_a_wrong_declared_shape_fails(operator, declared):
    result = operator.run(kernel(operator, HEAD + "def golden(x): return x", out_shape=declared))
    assert result.verdict == "fail"
    assert "gives [2, 3]" in result.reason


def test_int_of_a_one_element_array_works_as_it_used_to(operator):
    path = kernel(operator, HEAD + "def golden(x): return np.int32(int(x) + 1)", "int32", ())
    assert operator.run(path, lambda x: [x + 1]).verdict == "pass"


@pytest.mark.parametrize(
    ("source", "verdict", "reason"),
    [
        ("import absent_one.part as a\na.set_up()\ndef golden(x): return x", "pass", ""),
        ("def golden(x):\n from absent_one import f\n return x", "pass", ""),
        ("def golden(x):\n try: import absent_one\n except ImportError: return x", "pass", ""),
        ("import absent_one\ndef golden(x): return absent_one.f(x)", "skip", "package absent_one"),
        ("import absent_one\nK = absent_one.k()\ndef golden(x): return x * K", "skip", "package absent_one"),
        ("import absent_one\ndef golden(x): return absent_one.value", "skip", "package absent_one"),
        ("import absent_one\ndef golden(x): return x + (x.dtype == absent_one.half)", "skip", "package absent_one"),
        ("import absent_one\ndef golden(x):\n try: return absent_one.f(x)\n except: return x", "skip", "package absent_one"),
        ("try: import absent_one as a\nexcept ImportError: pass\ndef golden(x): return a.f(x)", "skip", "package absent_one"),
        ("def golden(x):\n try: import absent_one\n except ImportError: raise OSError('install it')", "skip", "package absent_one"),
        ("from ttk.core import magic\ndef golden(x): return magic(x)", "skip", "ttk.core.magic"),
        ("def golden(x): return 1 // 0", "error", "golden.py:3: ZeroDivisionError"),
        ("def golden(x): return 'text'", "error", "numeric array"),
        ("def golden(x): pass", "error", "returned nothing"),
        ("def misspelt(x): return x", "error", "does not define 'golden'"),
        ("def golden(x) return x", "error", "SyntaxError"),
    ],
)  # fmt: skip
def test_missing_packages_and_faulty_goldens(operator, source, verdict, reason):
    result = operator.run(kernel(operator, HEAD + source), lambda x: [x])
    assert result.verdict == verdict, result.reason
    assert reason in result.reason
    assert "absent_one" not in sys.modules


def test_the_backend_gets_what_the_input_function_returns(operator):
    operator.write("tests/assets/input.py", """
        import numpy as np
        __input__ = {"kernel": {"mystery": "ascending"}}
        def ascending(x, *, input_ranges, **_): return [np.arange(6).reshape(2, 3) + input_ranges[0][1]]
    """)  # fmt: skip
    path = kernel(operator, HEAD + "def golden(x): return x", "int32", input_data_ranges=((0, 10),))
    assert operator.run(path, lambda x: [x]).verdict == "pass"
    np.testing.assert_array_equal(operator.device.given[0], [[10, 11, 12], [13, 14, 15]], strict=False)
    assert operator.device.given[0].dtype == np.int32


@pytest.mark.parametrize(
    "spec",
    [
        "class MysteryTestSpec:\n def golden(x, **_): return np.abs(x)",
        "class MysteryTestSpec:\n golden = 'numpy.abs'",
        "class MysteryTestSpec:\n golden = 'torch.abs'",
        "__spec__ = {'mystery': 'S'}\nclass S:\n class golden:\n  def __call__(self, x): return abs(x)",
        "__spec__ = {'mystery': 'S'}\nclass B:\n golden = staticmethod(abs)\nclass S(B): pass",
    ],
)
def test_a_spec_beats_a_plain_registration(operator, spec):
    result = operator.run(kernel(operator, f"{HEAD}def golden(x): return x\n{spec}"), lambda x: [abs(x)])
    assert result.verdict == "pass", result.reason


def test_a_class_golden_takes_attributes_by_name(operator):
    spec = """
        class MysteryTestSpec:
            class golden:
                def __init__(self, low, high): self.bounds = low, high
                def __call__(self, x): return x.clip(*self.bounds)
    """
    path = kernel(operator, spec, attributes={"high": 1, "low": 0})
    assert operator.run(path, lambda x: [x.clip(0, 1)]).verdict == "pass"


@pytest.mark.parametrize(
    ("member", "allowed"),
    [
        ("tolerance = {'float32': {'standard': 'mix_tolerance', 'atol': 0.5, 'max_abs_error_limit': 1}}", lambda x: x + 0.25),
        ("def pre_compare(got, expected): return [np.sort(got), np.sort(expected)]", lambda x: x[:, ::-1]),
        ("def pre_compare(got, expected): got[0] = expected[0] = 0", lambda x: x * np.float32([[0], [1]])),
        (
            "def compare(got, expected, compare_context):\n"
            "  limit = float(compare_context.csv_fields['absolute_precision'])\n"
            "  return {'pass': abs(got - expected).max() < limit, 'precision': 0}",
            lambda x: x + 0.25,
        ),
    ],
)  # fmt: skip
def test_a_spec_shapes_the_comparison(operator, member, allowed):
    plain = HEAD + "def golden(x): return x\n"
    assert operator.run(kernel(operator, plain), lambda x: [allowed(x)]).verdict == "fail"
    operator.folder = operator.folder.with_name("with_spec")
    path = kernel(operator, f"{plain}class MysteryTestSpec:\n {member}", absolute_precision=0.3)
    assert operator.run(path, lambda x: [allowed(x)]).verdict == "pass"
    assert operator.run(path, lambda x: [x + 2]).verdict == "fail"


def test_an_aclnn_golden_takes_the_header_order_with_outputs(operator):
    operator.write("op_api/aclnn_mystery.h", """
        aclnnStatus aclnnMysteryGetWorkspaceSize(const aclTensor* self, const aclScalar* alpha, int64_t stepSize,
            int64_t unset, aclTensor* out, uint64_t* workspaceSize, aclOpExecutor** executor);
    """)  # fmt: skip
    operator.write(GOLDEN, """
        import torch
        __golden__ = {"aclnn": {"aclnnMystery": "golden"}}
        __input__ = {"aclnn": {"aclnnMystery": "positive"}}
        def positive(self, *_, **__): self.abs_()
        def golden(x, factor, step_size, unset, out, **row):
            assert unset is None and out.dtype == torch.int64 and row["tensor_dtypes"] == ("int32", "int64")
            return (x * factor + step_size).to(out.dtype)
    """)  # fmt: skip
    path = operator.row(
        api_name="aclnnMystery", tensor_view_shapes=((9,), (9,)), tensor_dtypes=("int32", "int64"),
        scalar_dtypes=("int32",), attributes={"stepSize": 7, "alpha": 5}, output_tensor_indexes=(1,),
    )  # fmt: skip
    result = operator.run(path, lambda x, alpha: [np.abs(x).astype(np.int64) * 5 + 7])
    assert result.verdict == "pass", result.reason


def test_an_e2e_golden_fills_keyword_parameters_with_the_remaining_tensors(operator):
    operator.write(GOLDEN, """
        __golden__ = {"e2e": {"torch_npu.mystery": "golden"}}
        def golden(x, *, offset=None, bias=None, power=1, **_): return x**power - bias
    """)  # fmt: skip
    path = operator.row(
        api_name="torch_npu.mystery", tensor_view_shapes=((9,), None, (9,)), tensor_dtypes=("int32",), attributes={"power": 2}
    )  # fmt: skip
    assert operator.run(path, lambda x, _, bias: [x * x - bias]).verdict == "pass"


@pytest.mark.parametrize("dtype", ["int32", "int4"])
def test_an_api_golden_sees_the_strides_of_a_view(operator, dtype):
    operator.write(GOLDEN, """
        import numpy as np
        __golden__ = {"aclnn": {"aclnnMystery": "golden"}}
        def golden(x, out, use_torch, **_):
            assert (x.stride() if use_torch else x.strides) == (1, 2)
            return np.asarray(x).astype("int32")
    """)  # fmt: skip
    path = operator.row(
        api_name="aclnnMystery", tensor_view_shapes=((2, 3), (2, 3)), tensor_dtypes=(dtype, "int32"),
        tensor_view_strides=((1, 2), (3, 1)), output_tensor_indexes=(1,),
    )  # fmt: skip
    result = operator.run(path, lambda buffer: [buffer.reshape(3, 2).T.astype(np.int32)])
    assert result.verdict == "pass", result.reason


def test_a_golden_that_quantizes_is_told_the_real_output_dtype(operator):
    source = "def golden(x, output_dtypes, **_): return x if output_dtypes == ('float8_e5m2',) else x + 9"
    path = kernel(operator, HEAD + source, "float16", out="float8_e5m2")
    assert operator.run(path, lambda x: [x.astype(ml_dtypes.float8_e5m2)]).verdict == "pass"


def test_a_comparison_of_its_own_gets_the_golden_in_the_output_dtype(operator):
    spec = """
        class MysteryTestSpec:
            def golden(x, **_): return x * x
            def compare(got, expected): return {"pass": (got == expected).all(), "precision": 0}
    """
    assert operator.run(kernel(operator, spec, "float16"), lambda x: [x * x]).verdict == "pass"
