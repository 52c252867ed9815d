"""Where TTK and ATK refuse a tolerance or choose another, and comparisons that prove nothing."""

import numpy as np
import pytest
from ml_dtypes import bfloat16

from opconv.execute.compare.pair import Inconclusive
from opconv.execute.compare.routing import choose
from opconv.execute.errors import Contradiction
from opconv.model.case import Case, Compare, Tensor


def method(own="ttk", dtype="float32", spec=None, output=0, inputs="float32", override=None, **params):
    case = Case("c", "op", "kernel", (Tensor(dtype=inputs, shape=(1,)),), compare=Compare(own, params))
    return choose(case, override, output, dtype, {dtype: spec} if spec else {})


def agrees(judge, actual, dtype=np.float32, due=1.0):
    return judge.differences(np.array(actual, dtype), np.full(len(actual), due)) is None


@pytest.mark.parametrize(
    ("name", "dtype", "near", "far"),
    [("bfloat16", bfloat16, 2 / 128, 3 / 128), ("float16", np.float16, 2 / 1024, 3 / 1024)],
)
def test_the_second_mixed_tolerance_is_tighter(name, dtype, near, far):
    first, second = (method(own, name) for own in ("mixed_tolerance_bm", "mixed_tolerance_bm_v2"))
    assert (second.name, second.note) == ("mixed_tolerance_bm_v2", None)
    assert agrees(first, [1 + far] * 200, dtype) and not agrees(second, [1 + far] * 200, dtype)
    assert agrees(second, [1 + near / 2] * 200, dtype)


def test_the_second_mixed_tolerance_has_a_lower_hard_limit_and_no_figures_for_float32():
    one_off = [1.5] + [1.0] * 199  # 32 ULP of 1 are 0.25
    assert agrees(method("mixed_tolerance_bm", "bfloat16"), one_off, bfloat16)
    assert not agrees(method("mixed_tolerance_bm_v2", "bfloat16"), one_off, bfloat16)
    assert (
        "no known figures for float32: compared by mixed_tolerance_bm" in method("mixed_tolerance_bm_v2").note
    )


@pytest.mark.parametrize("own", ["mixed_tolerance_bm", "mixed_tolerance_bm_v2"])
def test_an_output_may_have_the_thresholds_of_another_dtype(own):
    overrides = {"output_dtype_overrides": {"1": "bf16"}}
    assert not agrees(method(own, **overrides), [1.01] * 200)
    judge = method(own, output=1, **overrides)
    assert (judge.name, judge.note) == (own, None)
    assert agrees(judge, [1.01] * 200) and agrees(judge, [1.2] + [1.0] * 199)
    assert not agrees(judge, [1.04] * 200)
    for bad in ({"0": "int8"}, {"0": "bf61"}, {"first": "bf16"}, ["bf16"]):
        with pytest.raises(Contradiction, match="output_dtype_overrides"):
            method(own, output_dtype_overrides=bad)


@pytest.mark.parametrize("key", ["fp32_rtoll", "rtol", "fp23_atol"])
def test_only_the_mixed_tolerance_refuses_a_misspelt_threshold(key):
    with pytest.raises(Contradiction, match=key):
        method("mixed_tolerance_bm", **{key: 0.5})
    for own in ("single_bm", "atk_default"):
        assert not agrees(method(own, **{key: 0.5}), [1.1])


@pytest.mark.parametrize(("dtype", "usual"), [("complex64", "close"), ("hifloat8", "requant")])
def test_binary_equal_is_not_bin_for_every_dtype(dtype, usual):
    chosen = [method(dtype=dtype, spec={"standard": word}).name for word in ("binary_equal", "bin", "binary")]
    assert chosen == [usual, "binary", "binary"]


@pytest.mark.parametrize(
    ("dtype", "inputs", "spec", "words"),
    [
        ("float32", "float32", {"threshold": 0.1}, "needs the standard stat_rel_err"),
        ("int32", "float32", {"standard": "quant"}, "quant is only for"),
        ("float16", "float32", {"standard": "quant"}, "quant is only for"),
        ("int8", "int32", {"standard": "quant"}, "needs a float input"),
        ("float64", "float32", {"standard": "cross_check"}, "cross_check is only for"),
        ("float32", "float32", {"standard": "equal"}, "'equal' is unknown"),
    ],
)
def test_a_tolerance_that_ttk_refuses(dtype, inputs, spec, words):
    with pytest.raises(Contradiction, match=words):
        method(dtype=dtype, spec=spec, inputs=inputs)
    assert method(dtype=dtype, spec=spec, inputs=inputs, override="binary").name == "binary"


def test_the_standard_does_not_matter_where_the_dtype_decides():
    assert method(dtype="int32", spec={"standard": "home_made"}).name == "binary"
    assert method(dtype="complex64", spec={"standard": "cross_check"}).name == "close"


@pytest.mark.parametrize(
    ("own", "params", "actual", "due"),
    [
        ("close", {"ptol": 1}, [5.0] * 9, 1.0),
        ("cosine", {"rtol": 2}, [-1.0] * 9, 1.0),
        ("cross_check", {}, [1000.0, 1000.0], 0.0),
        ("home_made", {}, [1.0001] * 9, 1.0),
    ],
)
def test_a_comparison_that_proves_nothing_is_no_pass(own, params, actual, due):
    judge = method(own, **params)
    with pytest.raises(Inconclusive):
        agrees(judge, actual, due=due)
    assert agrees(judge, [due] * 9, due=due)


def test_a_hard_limit_still_judges_when_any_fraction_is_forgiven():
    for judge in (method("mixed", required_matched_ratio=0), method("msopst", error=0.001, bad_fraction=1)):
        assert agrees(judge, [1.005] * 9) and not agrees(judge, [2.0] * 9)
    assert not agrees(method("home_made"), [2.0] * 9)


def test_a_threshold_on_which_msopst_crashes_is_named():
    assert "crashes" in method("msopst", error=0).note
