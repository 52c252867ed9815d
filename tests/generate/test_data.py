"""The data and tolerances of new cases."""

import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opconv.generate.values import suited_range
from opconv.model.data import Constant, Values
from opconv.model.dtypes import DTYPES
from tests.generate.operators import alike, bounds, operator, row

X = ("float32", (8, 16))
ARRAYS = {name: np.dtype(name) for name in ("int8", "uint8", "int32", "uint64", "float16", "float32")} | {
    "bfloat16": ml_dtypes.bfloat16,
    "float8_e4m3fn": ml_dtypes.float8_e4m3fn,
    "float8_e5m2": ml_dtypes.float8_e5m2,
    "float4_e2m1": ml_dtypes.float4_e2m1fn,
    "int4": ml_dtypes.int4,
}
BOUND = st.floats(allow_nan=False) | st.sampled_from([0, 1, -1, 0.001, 5, 6, 7, -8, 10, 100, 1e-38])


@settings(max_examples=400)
@given(BOUND, BOUND, st.sampled_from(sorted(ARRAYS)))
def test_a_range_survives_a_real_cast_and_stays_on_its_side_of_zero(one, other, dtype):
    old_low, old_high = sorted((one, other))
    low, high = suited_range(old_low, old_high, DTYPES[dtype], None)
    cast = np.linspace(low, high, 200).astype(ARRAYS[dtype]).astype(np.float64)
    assert len(set(cast)) > 1
    assert math.isclose(cast[0], low, abs_tol=max(-low, high) / 4)
    assert math.isclose(cast[-1], high, abs_tol=max(-low, high) / 4)
    if old_low > 0 or (old_high < 0 and dtype.startswith("u")):
        assert cast.min() > 0
    elif old_high < 0:
        assert cast.max() < 0


def test_each_dtype_gets_values_that_it_holds(repository):
    dtypes = ("float32", "bfloat16", "int32", "uint8", "bool", "float8_e8m0")
    donor = row([X], [X], ((-1, 1, math.inf, math.nan),))
    cases = repository.fill(operator("TensorMove", "x -> y", alike(1, *dtypes), donor))
    assert {case.inputs[0].dtype: bounds(case.inputs[0]) for case in cases} == {
        "bfloat16": (-1, 1),
        "int32": (-10, 10),
        "uint8": (0, 10),
        "bool": (0, 1),
        "float8_e8m0": (0.125, 128),
    }
    assert not any(case.inputs[0].data.include for case in cases)


@pytest.mark.parametrize(
    ("op", "second"), [("FloorMod", (1, 10)), ("Div", (1, 10)), ("RightShift", (0, 7)), ("Pow", (0, 2))]
)
def test_divisors_shifts_and_exponents_stay_defined(repository, op, second):
    donor = row([X, X], [X], ((-50, 50), (-50, 50)))
    (case,) = repository.fill(operator(op, "x1 x2 -> y", alike(2, "float32", "int8"), donor))
    assert [bounds(tensor) for tensor in case.inputs] == [(-10, 10), second]


def test_a_conversion_draws_what_the_output_holds(repository):
    donor = row([X], [("float16", (8, 16))], ((-1e30, 1e30),), attributes={"dst_type": 1})
    files = operator("Cast", "x -> y", ["float32 float16", "float32 uint8"], donor, attrs="dst_type:Int")
    (case,) = repository.fill(files)
    assert bounds(case.inputs[0]) == (0, 10)


def test_an_operator_about_infinities_gets_some(repository):
    files = operator("IsInf", "x -> y", ["float32 bool", "float16 bool"], row([X], [("bool", (8, 16))]))
    (case,) = repository.fill(files)
    assert {"inf", "-inf"} <= set(case.inputs[0].data.include)


def test_indices_keep_their_range_and_constants_their_values(repository):
    donor = row(
        [("float32", (300, 4)), ("int64", (9,)), ("int64", (1,))],
        [("float32", (9, 4))],
        ((-1, 1), (0, 299), (None, None)),
        attributes={"axis": [0]},
    )
    combinations = ["float32 int64 int64 float32", "int8 int32 int32 int8", "int8 uint8 int32 int8"]
    wide, narrow = repository.fill(operator("GatherV2", "x indices axis! -> y", combinations, donor))
    assert (bounds(wide.inputs[1]), bounds(narrow.inputs[1])) == ((0, 299), (0, 255))
    assert (wide.inputs[2].dtype, wide.inputs[2].data, wide.inputs[2].const) == ("int32", Values([0]), True)


def test_a_padding_value_follows_the_dtype(repository):
    donor = row(
        [X, ("int32", (2, 2)), ("float32", (1,))],
        [("float32", (8, 18))],
        attributes={"paddings": [[0, 0], [1, 1]], "constant_values": -4997.5},
    )
    combinations = [f"{dtype} int32 {dtype} {dtype}" for dtype in ("float32", "uint8")]
    (case,) = repository.fill(operator("PadV2", "x paddings! constant_values! -> y", combinations, donor))
    assert case.inputs[2].data == Constant(2)


def test_bounds_that_decide_the_output_shape_are_never_rounded(repository):
    one = ("float32", (1,))
    donor = row([one] * 3, [("float32", (257,))], attributes={"start": 0, "limit": 257, "delta": 1})
    combinations = alike(3, "float32", "int32", "bfloat16")
    (case,) = repository.fill(operator("Range", "start! limit! delta! -> y", combinations, donor))
    assert [tensor.data for tensor in case.inputs] == [Constant(0), Constant(257), Constant(1)]
    assert "the values of limit do not fit bfloat16" in repository.said


def test_tolerances_follow_each_output(repository):
    donor = row(
        [X],
        [X, ("float32", (8,))],
        precision_tolerances=((0.002, 0.0001), (0.0001, 0.0001)),
        absolute_precision=1e-6,
    )
    combinations = [f"{dtype} {dtype} float32" for dtype in ("float32", "float16", "bfloat16", "int32")]
    cases = repository.fill(operator("Norm", "x -> y rstd", combinations, donor))
    stated = [[case.compare.params | own for own in case.compare.per_output] for case in cases]
    assert [(y["rtol"], y["ptol"]) for y, _ in stated] == [(0.002, 0.001), (0.004, 0.004), (0, 0)]
    assert [rstd for _, rstd in stated] == [{"rtol": 0.0001, "ptol": 0.0001, "atol": 1e-6}] * 3


def test_a_finer_output_is_not_held_to_more_than_its_inputs_allow(repository):
    coarse = ("bfloat16", (8, 16))
    donor = row([coarse], [coarse], precision_tolerances=((0.002, 0.0005),))
    combinations = ["bfloat16 bfloat16", "float16 float32", "float32 float32"]
    cases = repository.fill(operator("Sum", "x -> y", combinations, donor))
    stated = [(case.compare.params["rtol"], case.compare.params["ptol"]) for case in cases]
    assert stated == [(0.001, 0.0005), (0.0001, 0.0001)]


def test_data_files_are_not_reinterpreted(repository):
    donor = row([X], [X], manual_input_binaries=("x.bin",))
    assert repository.fill(operator("Odd", "x -> y", alike(1, "float32", "float16"), donor)) == []
    assert "x is read from a file" in repository.said


def test_numbers_in_place_of_flags_have_both_signs_and_zero(repository):
    flags = ("bool", (8, 16))
    files = operator("LogicalNot", "x -> y", ["bool bool", "float16 bool"], row([flags], [flags], ((0, 1),)))
    (case,) = repository.fill(files)
    assert (bounds(case.inputs[0]), case.inputs[0].data.include) == ((-4, 4), (0,))
