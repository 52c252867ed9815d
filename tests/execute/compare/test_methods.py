"""Routing, options, the rules that every method shares, and the words of a failure."""

import subprocess
import sys
import tracemalloc

import ml_dtypes
import numpy as np
import pytest

from opconv.execute.compare.options import NAMES
from opconv.execute.compare.routing import choose
from opconv.execute.errors import Contradiction, Skip
from opconv.model.case import Case, Compare

FORGIVING = {"ptol": 1, "rtol": 1e9, "required_matched_ratio": 0, "bad_fraction": 1, "error": 1}
ROW = Compare("ttk", {"rtol": 0.1, "ptol": 0}, ({}, {"rtol": 0.5}))


def method(own=None, dtype="float32", override=None, output=0, spec=None, **params):
    compare = Compare(own, params) if isinstance(own, str) else own
    case = Case("case", "op", "kernel", compare=compare)
    return choose(case, override, output, dtype, {dtype: spec} if spec else {})


def agrees(judge, actual, expected, dtype=np.float32):
    return judge.differences(np.array(actual, dtype), np.asarray(expected)) is None


@pytest.mark.parametrize(
    ("own", "dtype", "override", "standard", "name"),
    [
        (None, "float16", None, None, "mixed"),
        (ROW, "float8_e5m2", None, None, "mixed"),
        (ROW, "float32", None, "stat_rel_err", "stat_rel_err"),
        (ROW, "float32", None, "binary_equal", "binary"),
        (ROW, "float32", None, "IsClose", "close"),
        (ROW, "float32", "cosine", "cross_check", "cosine"),
        (ROW, "int32", "close", None, "binary"),
        (ROW, "bool", "cosine", None, "binary"),
        (ROW, "int8", None, "quant", "quant"),
        (ROW, "int8", "close", "quant", "quant"),
        (ROW, "int8", "binary", "quant", "binary"),
        (ROW, "complex64", "cosine", None, "close"),
        (ROW, "complex64", "binary", None, "binary"),
        (ROW, "float4_e2m1", "close", None, "binary"),
        (ROW, "float8_e8m0", None, None, "binary"),
        ("msopst", "int32", None, "binary_equal", "msopst"),
        ("msopst", "int64", None, None, "binary"),
        ("msopst", "float16", "equal", None, "equal"),
        ("cv_fused_double_benchmark", "bfloat16", None, None, "cv_fused_double_benchmark"),
    ],
)
def test_routing(own, dtype, override, standard, name):
    chosen = method(own, dtype, override, spec=standard and {"standard": standard})
    assert (chosen.name, chosen.note) == (name, None)


@pytest.mark.parametrize(
    ("own", "dtype", "name"),
    [
        ("atk_default", "float32", "mixed_tolerance_bm"),
        ("single_bm", "float32", "single_bm"),
        ("single_bm", "float8_e5m2", "stat_rel_err"),
        ("md5", "float32", "binary"),
        ("binary_standard_v2", "float32", "binary"),
        ("double_benchmark", "float32", "cv_fused_double_benchmark"),
        ("random_bm", "float32", "distribution"),
        ("stand_quantize", "float16", "mixed_tolerance_bm"),
        ("cross_check", "float64", "mixed"),
        ("home_made", "float32", "mixed"),
    ],
)
def test_a_stand_in_is_named(own, dtype, name):
    chosen = method(own, dtype)
    assert chosen.name == name
    assert chosen.note.endswith(f"compared by {name}")
    assert own.removeprefix("atk_") in chosen.note


def test_tolerances_of_a_row_count_only_where_ttk_reads_them():
    assert not agrees(method(ROW), [1.05], [1.0])
    assert agrees(method(ROW, override="close"), [1.05], [1.0])
    assert not agrees(method(ROW, override="close"), [1.3], [1.0])
    assert agrees(method(ROW, override="close", output=1), [1.3], [1.0])
    assert agrees(method(ROW, "complex64"), [1.05], [1.0], np.complex64)
    assert not agrees(method(ROW, spec={"standard": "isclose", "rtol": 0.9}), [1.3], [1.0])
    assert agrees(method(None, spec={"standard": "isclose", "rtol": np.float32(0.9)}), [1.3], [1.0])


def test_options_stay_with_their_method():
    assert agrees(method("msopst", override="msopst", error=0.5), [1.3], [1.0])
    assert not agrees(method("cosine", override="close", rtol=0.5), [1.3], [1.0])
    assert agrees(method("single_bm", fp32_error=0.5, fp32_eb=1), [1.3], [1.0])
    assert not agrees(method("single_bm", fp16_error=0.5, fp16_eb=1), [1.3], [1.0])
    assert agrees(method("mixed_tolerance_bm", fp32_rtol=0.5, fp32_max_abs_error_limit=1), [1.3], [1.0])
    one_off, ones = [1.0008] + [1.0] * 99, [1.0] * 100
    assert not agrees(method("cv_fused_double_benchmark"), one_off, ones)
    assert agrees(method("cv_fused_double_benchmark", max_re_ration=20), one_off, ones)
    assert not agrees(method(None, spec={"standard": "cross_check"}), [1.0004, *ones[1:]], ones)
    assert agrees(method(None, spec={"standard": "cross_check", "level": "L0"}), [1.0004, *ones[1:]], ones)


def test_a_threshold_of_zero_allows_nothing():
    assert not agrees(method("msopst", error=0, bad_fraction=0), [1.0001], [1.0])


@pytest.mark.parametrize("value", [-1, "nan", "2**", True, [0.1], {"a": 1}, float("nan")])
def test_a_bad_threshold_is_the_fault_of_the_case(value):
    with pytest.raises(Contradiction, match=r"rtol is .* in the case file"):
        method("close", rtol=value)


def test_other_bad_options():
    with pytest.raises(Contradiction, match="from 0 to 1"):
        method("close", ptol=5)
    with pytest.raises(Contradiction, match="choose from high_precision"):
        method("single_bm", type="fast")
    assert not agrees(method("close", rtol=10**400, atol=0), [1.0], [0.0])


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("dtype", [np.float16, ml_dtypes.bfloat16, np.float64, np.complex64])
def test_nan_and_infinity_meet_only_their_like(name, dtype):
    judge = method(name, np.dtype(dtype).name, **({} if name.startswith("mixed_tolerance") else FORGIVING))
    values = [np.nan, np.inf, -np.inf, 1.0]
    for got in values:
        for due in values:
            actual, expected = np.ones(2000, dtype), np.ones(2000)
            actual[1500], expected[1500] = got, due
            text = judge.differences(actual, expected)
            assert (text is None) == (got is due)
            assert text is None or "at [1500]" in text


@pytest.mark.parametrize("name", NAMES)
def test_a_matching_nan_hides_no_other_error(name):
    actual, expected = np.full(2000, 9, np.float32), np.linspace(-2, 2, 2000)
    actual[0] = expected[0] = np.nan
    assert "worst at" in method(name).differences(actual, expected)


def test_the_reference_overflows_as_the_output_does():
    assert agrees(method(dtype="float16"), [np.inf, 1.001], [70000.0, 1], np.float16)
    assert not agrees(method(dtype="float16"), [65504], [70000.0], np.float16)


@pytest.mark.parametrize("name", NAMES)
def test_an_integer_never_meets_a_nan(name):
    with np.errstate(invalid="ignore"):
        whatever = np.array([np.nan]).astype(np.int32)
    assert "expected nan" in method(name, "int32").differences(whatever, np.array([np.nan]))


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"distribution"}))
@pytest.mark.parametrize(("dtype", "value"), [("int64", 2**62), ("int64", -(2**63)), ("uint64", 2**64 - 3)])
def test_64_bit_integers_are_exact(name, dtype, value):
    text = method(name, dtype).differences(np.array([value + 2], dtype), np.array([value], dtype))
    assert f"got {value + 2}, expected {value} (error 2," in text


def test_integers_that_may_be_off_by_one():
    assert agrees(method("single_bm", "int8"), [5], [6], np.int8)
    assert not agrees(method("single_bm", "int8"), [127], [-128], np.int8)
    assert not agrees(method("single_bm", "uint8"), [5], [6], np.uint8)
    assert agrees(method("stand_quantize", "int64"), [2**62 + 1], [2**62], np.int64)
    assert not agrees(method("stand_quantize", "int64"), [2**63 - 1], [-(2**63)], np.int64)
    assert not agrees(method("stand_quantize", "bool"), [True], [False], bool)
    assert agrees(method("quant", "int4"), [-7], [-8], ml_dtypes.int4)


@pytest.mark.parametrize("name", sorted(set(NAMES) - {"distribution"}))
def test_imaginary_parts_count(name):
    judge = method(name, "complex64")
    assert not agrees(judge, [1 + 1j], [1 - 1j], np.complex64)
    assert not agrees(judge, [complex(1, np.nan)], [complex(np.nan, 1)], np.complex64)
    assert not agrees(judge, [complex(np.inf, 1)], [complex(np.inf, -1)], np.complex64)


def test_a_real_output_does_not_meet_a_complex_reference():
    assert agrees(method(), [1], [1 + 0j])
    assert not agrees(method(), [1], [1 + 1j])


def test_signs_of_zero_count_only_bit_by_bit():
    assert "got -0, expected 0" in method("binary").differences(np.float32([-0.0]), np.float32([0.0]))
    assert agrees(method("equal"), [-0.0], [0.0])
    assert agrees(method("binary"), [-np.nan], [np.nan])


def test_requant_counts_bit_patterns():
    judge = method("requant", "float8_e4m3fn")
    assert agrees(judge, [288], [256.0], ml_dtypes.float8_e4m3fn)
    assert not agrees(judge, [0.3125], [0.25], ml_dtypes.float8_e4m3fn)


def test_cosine_of_extreme_vectors():
    assert agrees(method("cosine"), [0, 0], [0.0, 0.0])
    assert not agrees(method("cosine"), [0, 0], [0.0, 1e-30])
    assert not agrees(method("cosine", "float64"), [1e300, 1e300], [1e300, -1e300], np.float64)


def test_a_few_random_numbers_are_not_judged():
    with pytest.raises(Skip, match="too small to judge"):
        agrees(method("random_bm"), [0.1, 0.7], [0.5, 0.2])


def test_the_words_of_a_failure():
    actual, expected = np.full((8, 512), 0.25, np.float16), np.full((8, 512), 0.25)
    actual[0, :2], actual[2, 511] = 0.2512, 0.2517
    row = Compare("ttk", {"rtol": 0.004, "ptol": 0.0005})
    assert method(row, "float16", "close").differences(actual, expected).split("\n") == [
        "3 of 4096 elements differ, and 2 may",
        "worst at [2, 511]: got 0.25171, expected 0.25 (error 0.00171, allowed 0.001 by close with "
        "rtol 0.004, ptol 0.0005 from the case file, otherwise its defaults for float16)",
    ]


@pytest.mark.parametrize("name", ["mixed", "cross_check", "binary", "msopst"])
def test_a_large_output_is_not_copied_wide(name):
    expected = np.linspace(1, 2, 2**21, dtype=np.float32)
    actual = expected.astype(np.float16)
    plain = actual.copy()
    actual[-5] = 900
    tracemalloc.start()
    text = method(name, "float16").differences(actual, expected, plain)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert f"at [{2**21 - 5}]" in text
    assert peak < 8 * actual.size * 0.6


def test_the_names_need_no_numpy():
    code = (
        "import sys, opconv.execute.compare.options, opconv.convert.dumps; sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
