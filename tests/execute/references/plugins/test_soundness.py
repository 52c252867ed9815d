"""Random references, output dtypes and open shapes: what may be excused, and what may not."""

import numpy as np
import pytest

from opconv.execute.gen_data import _Export
from opconv.execute.workers.handler import guarded

DEFINITION = """
class Mystery : public OpDef {
public:
    explicit Mystery(const char* name) : OpDef(name) {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_INT32, ge::DT_FLOAT16}).FormatList({ge::FORMAT_ND});
        this->AICore().AddConfig("ascend950");
    }
};
OP_ADD(Mystery);
"""


def kernel(operator, returned, outputs=("float32",), inputs=("float32",), op="mystery", size=32, more=""):
    operator.write(
        "tests/assets/golden.py",
        f"import random\nimport numpy as np\n__golden__ = {{'kernel': {{{op!r}: 'golden'}}}}\n"
        f"def golden(x, *others, **_):\n    return {returned}\n{more}",
    )
    return operator.row(
        op_name=op,
        input_shapes=((size,),) * len(inputs),
        input_dtypes=inputs,
        output_shapes=((size,),) * len(outputs),
        output_dtypes=outputs,
        input_data_ranges=((70, 100),) * len(inputs),
    )


@pytest.mark.parametrize(
    ("returned", "verdict"),
    [
        ("x + 0 * np.random.rand()", "fail"),
        ("x * (1 + 1e-9 * np.random.rand())", "fail"),
        ("x + np.random.default_rng(1).random(32)", "fail"),
        ("x + np.random.rand(32)", "checked"),
        ("x + random.random()", "checked"),
        ("x + np.random.default_rng().random(32)", "checked"),
    ],
)
def test_a_reference_is_random_only_if_its_result_changes(operator, returned, verdict):
    assert operator.run(kernel(operator, returned), lambda x: [0 * x]).verdict == verdict


def test_a_coin_is_random_though_two_seeds_may_agree(operator):
    path = kernel(operator, "np.random.randint(0, 2, 1)", ("int64",), size=1)
    assert {operator.run(path, lambda _, side=side: [np.array([side])]).verdict for side in (0, 1)} == {"pass", "checked"}  # fmt: skip


def test_only_the_outputs_that_change_go_unjudged(operator):
    path = kernel(operator, "np.random.rand(32), -x", ("float32", "float32"))
    wrong = operator.run(path, lambda x: [x, x])
    assert (wrong.verdict, wrong.reason[:8]) == ("fail", "output 1")
    right = operator.run(path, lambda x: [x, -x])
    assert (
        right.reason
        == "compared 32 elements in 1 output; the reference draws random numbers for 1 other output"
    )


@pytest.mark.parametrize(
    ("test", "verdict"), [("np.allclose(got, due)", "checked"), ("abs(got.mean() - 0.5) < 0.4", "fail")]
)
def test_a_specs_refusal_stands_if_it_accepts_another_draw(operator, test, verdict):
    spec = "__spec__ = {'mystery': 'Spec'}\nclass Spec:\n    @staticmethod\n"
    spec += f"    def compare(got, due):\n        return {{'pass': bool({test})}}"
    assert operator.run(kernel(operator, "np.random.rand(32)", more=spec), lambda x: [x]).verdict == verdict


@pytest.mark.parametrize(
    ("returned", "dtype", "fits"),
    [
        ("x.astype('int8')", "int4", False),
        ("-np.rint(x)", "uint8", False),
        ("x", "int32", False),
        ("x * np.nan", "int32", False),
        ("np.rint(x)", "bool", False),
        ("x * 1j", "float32", False),
        ("np.full(32, 2**63, 'uint64')", "int64", False),
        ("np.full(32, -8, 'int8')", "int4", True),
        ("np.rint(x)", "int8", True),
        ("np.argsort(x)", "int32", True),
        ("np.full(32, 2**31 - 1, 'float32')", "int32", True),
        ("x * 1e9", "float16", True),
    ],
)
def test_gen_data_writes_no_golden_that_does_not_fit_its_dtype(operator, tmp_path, returned, dtype, fits):
    task = operator.task(kernel(operator, returned, (dtype,)))
    answer = guarded(_Export(True, "ttk", tmp_path), task)
    assert getattr(answer, "result", answer).verdict == ("pass" if fits else "fail")
    assert len(list(tmp_path.rglob("golden_*"))) == fits


def test_integer_arithmetic_may_overflow_though_its_golden_computes_wider(operator):
    path = kernel(operator, "x.astype('int32') + others[0]", ("int8",), ("int8", "int8"), "add")
    assert operator.run(path, lambda x, y: [x + y]).verdict == "pass"


@pytest.mark.parametrize(("op", "dtype", "verdict"), [("add", "bool", "fail"), ("less", "float32", "fail"), ("less", "int8", "pass")])  # fmt: skip
def test_a_built_in_operator_bounds_the_dtype_whatever_the_golden(operator, op, dtype, verdict):
    path = kernel(operator, "x > 0", (dtype,), ("float32", "float32"), op)
    assert operator.run(path, lambda x, _: [np.ones(32, dtype)]).verdict == verdict


@pytest.mark.parametrize(("dtype", "verdict"), [("int32", "pass"), ("float16", "fail"), ("int64", "fail")])
def test_the_definition_bounds_the_dtype_for_the_given_inputs(operator, dtype, verdict):
    operator.write("op_host/mystery_def.cpp", DEFINITION)
    result = operator.run(kernel(operator, "np.rint(x)", (dtype,)), lambda x: [np.rint(x).astype(dtype)])
    assert result.verdict == verdict
    assert verdict == "pass" or result.reason.endswith("the definition of mystery gives only int32")


def padded(x):
    return np.concatenate([x[x > 0], x[x <= 0]])


@pytest.mark.parametrize(
    ("returned", "declared", "device", "verdict"),
    [
        ("x[x > 0]", 40, lambda x: x[x > 0], "pass"),
        ("x[x > 0]", 40, padded, "pass"),
        ("x[x > 0]", 40, lambda x: padded(x).tobytes(), "pass"),
        ("x[x > 0]", 40, lambda x: x, "fail"),
        ("x[x > 0]", 2, lambda x: x[x > 0], "fail"),
        ("x[:20]", 40, lambda x: x, "fail"),
    ],
)
def test_an_api_output_may_be_declared_at_its_largest_only_if_data_shapes_it(
    operator, returned, declared, device, verdict
):
    golden = (
        f"__golden__ = {{'aclnn': {{'aclnnMystery': 'golden'}}}}\ndef golden(x, out, **_): return {returned}"
    )
    operator.write("tests/assets/golden.py", golden)
    path = operator.row(
        api_name="aclnnMystery",
        tensor_view_shapes=((40,), (declared,)),
        tensor_dtypes=("float32", "float32"),
        output_tensor_indexes=(1,),
    )
    assert operator.run(path, lambda x: [device(x)]).verdict == verdict
