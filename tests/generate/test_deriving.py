"""Attributes, formats and shapes of new cases, and what is refused."""

import pytest
import torch

from opconv.model.case import Absent, Storage
from tests.generate.operators import alike, attrs_of, bounds, operator, row

X = ("float16", (8, 16))


def test_a_dtype_attribute_follows_the_output_and_so_does_the_rounding(repository):
    donor = row(
        [X], [("int8", (8, 16)), ("float32", (8,))], attributes={"dst_type": 2, "round_mode": "floor"}
    )
    combinations = [f"float16 {dtype} float32" for dtype in ("int8", "hifloat8", "float8_e4m3fn")]
    attrs = 'dst_type:Int=2 round_mode:String="rint"'
    cases = repository.fill(operator("Quant", "x -> y scale", combinations, donor, attrs=attrs))
    assert [attrs_of(case) for case in cases] == [
        {"dst_type": 34, "round_mode": "round"},
        {"dst_type": 36, "round_mode": "rint"},
    ]


def test_a_default_is_written_only_once_it_changes(repository):
    donor = row([("int32", (8, 16))], [("int32", (8,)), ("int32", (8,))])
    combinations = ["int32 int32 int32", "int64 int32 int64", "int32 int64 int32"]
    files = operator(
        "Best", "x -> index value", combinations, donor, attrs="indice_dtype:Int=3 keep:Bool=false"
    )
    assert [attrs_of(case) for case in repository.fill(files)] == [{}, {"indice_dtype": 9}]


def test_a_dtype_name_is_spelt_as_the_donor_shows_or_not_at_all(repository):
    donor = row([X], [("int8", (8, 16))], attributes={"dtype": "torch.qint8"})
    combinations = [f"float16 {dtype}" for dtype in ("int8", "uint8", "float8_e5m2")]
    (case,) = repository.fill(operator("Quant", "x -> y", combinations, donor, attrs="dtype:String"))
    assert attrs_of(case) == {"dtype": "torch.quint8"}
    assert "no case shows how the attribute dtype spells float8_e5m2" in repository.said


def test_a_convolution_in_another_format_is_the_same_convolution(repository):
    x, weight, y = (2, 6, 11, 13), (4, 6, 3, 2), (2, 4, 5, 4)
    attributes = {"strides": [1, 1, 2, 3], "dilations": [1, 1, 1, 2], "pads": [0] * 4, "data_format": "NCHW"}
    donor = row(
        [("int32", (4,)), ("float16", weight, "NCHW"), ("float16", y, "NCHW")],
        [("float16", x, "NCHW")],
        attributes=attributes | {"input_size": list(x)},
    )
    combinations = [
        "int32 float16@NCHW float16@NCHW float16@NCHW",
        "int32 float16@HWCN float16@NHWC float16@NHWC",
    ]
    attrs = "strides:ListInt dilations:ListInt pads:ListInt data_format:String"
    (case,) = repository.fill(
        operator("Backprop", "input_size! filter dy -> dx", combinations, donor, attrs=attrs)
    )
    size, taps, dy = case.inputs
    stated = attrs_of(case)
    assert (stated["data_format"], size.data.values) == ("NHWC", list(case.outputs[0].shape))
    result = torch.nn.functional.conv2d(
        torch.zeros(size.data.values).permute(0, 3, 1, 2),
        torch.zeros(taps.shape).permute(3, 2, 0, 1),
        stride=stated["strides"][1:3],
        dilation=stated["dilations"][1:3],
    )
    assert result.permute(0, 2, 3, 1).shape == dy.shape == (2, 5, 4, 4)


@pytest.mark.parametrize(
    ("attrs", "value", "reason"),
    [
        ("axis:Int", 1, "an axis is named by its number"),
        ("sizes:ListInt", [1, 2, 3, 4], "may be listed by axis"),
    ],
)
def test_axes_are_not_reordered_under_an_attribute_that_is_not_understood(repository, attrs, value, reason):
    image = ("float16", (2, 3, 4, 5), "NCHW")
    donor = row([image], [image], attributes={attrs.split(":")[0]: value})
    combinations = alike(1, "float16@NCHW", "float16@NHWC")
    assert repository.fill(operator("Odd", "x -> y", combinations, donor, attrs=attrs)) == []
    assert reason in repository.said


def test_blocks_follow_the_dtype(repository):
    donor = row([("float16", (20, 70)), ("float16", (70, 50))], [("float16", (20, 50))])
    combinations = [
        "float16 float16 float16",
        *(f"{dtype} {dtype}@FRACTAL_NZ {dtype}" for dtype in ("float16", "int8", "float32")),
    ]
    cases = repository.fill(operator("MatMul", "x1 x2 -> y", combinations, donor))
    assert [case.inputs[1].storage for case in cases] == [
        Storage("FRACTAL_NZ", (4, 5, 16, 16)),
        Storage("FRACTAL_NZ", (2, 5, 16, 32)),
    ]
    assert "operators differ on the blocks of float32" in repository.said


def test_packed_dtypes_take_a_donor_with_whole_bytes_in_a_row(repository):
    odd, even = (row([("int8", shape)], [("int8", shape)]) for shape in ((8, 15), (800, 150)))
    assert repository.fill(operator("Move", "x -> y", alike(1, "int8", "int4"), odd)) == []
    assert "packs 2 elements in a byte" in repository.said
    (case,) = repository.fill(operator("Move", "x -> y", alike(1, "int8", "int4"), odd, even))
    assert (case.inputs[0].shape, bounds(case.inputs[0])) == ((800, 150), (-2, 2))


def test_an_optional_input_that_sets_a_combination_apart_comes_from_a_case_that_has_it(repository):
    combinations = ["float16 float16 float16", "float16 float32 float16"]
    without, given = row([X, None], [X]), row([X, ("float16", (16,))], [X])
    assert repository.fill(operator("Shift", "x bias? -> y", combinations, without)) == []
    assert "no fitting case gives bias" in repository.said
    (case,) = repository.fill(operator("Shift", "x bias? -> y", combinations, without, given))
    assert (case.inputs[1].dtype, case.inputs[1].shape) == ("float32", (16,))


@pytest.mark.parametrize(
    ("wanted", "reason"),
    [
        ("int8 float32 float16", "x would go from float16 to int8"),
        ("float16 uint64 float16", "scale would go from float32 to uint64"),
        ("float16 float8_e8m0 float16", "block scales have a shape of their own"),
        ("float16 float32 int8", "y would go from float16 to int8"),
    ],
)
def test_a_dtype_that_selects_another_kind_of_quantisation_is_not_guessed(repository, wanted, reason):
    donor = row([X, ("float32", (16,))], [X])
    assert (
        repository.fill(operator("Quant", "x scale? -> y", ["float16 float32 float16", wanted], donor)) == []
    )
    assert reason in repository.said


def test_lists_and_outputs_in_place_change_together(repository):
    shapes = (((4, 8), (9,)),)
    donor = {
        "input_shapes": shapes,
        "output_shapes": shapes,
        "input_dtypes": "'int8'",
        "output_dtypes": "'int8'",
    }
    (case,) = repository.fill(operator("Bump", "x* -> x*", alike(1, "int8", "int64"), donor))
    assert [item.dtype for item in (*case.inputs[0].items, *case.outputs[0].items)] == ["int64"] * 4
    assert [item.in_place for item in case.outputs[0].items] == [0, 1]


def test_the_donor_is_small_plain_and_without_lint_errors(repository):
    def donor(shape, ranges=None, **cells):
        return row([("float16", shape)], [("float16", shape)], ranges, **cells)

    rows = [
        donor((0, 16)),
        donor((4096, 4096)),
        donor((8, 16), "((nan, nan),)"),
        donor((8, 16), attributes={"keep_dim": True}),
        donor((8, 16), is_enabled=False),
        donor((90, 16)),
    ]
    files = operator("Odd", "x -> y", alike(1, "float16", "float32"), *rows, attrs="keep_dims:Bool=false")
    (case,) = repository.fill(files)
    assert case.note == "derived from old_5; tiling not evaluated"


def test_a_huge_donor_is_cut_down_and_its_wrong_output_mended(repository):
    donor = row([("float16", (5000, 1, 7)), ("float16", (9000, 7))], [("float16", (5000, 7))])
    (case,) = repository.fill(operator("Add", "x1 x2 -> y", alike(2, "float16", "float32"), donor))
    shapes = [tensor.shape for tensor in case.inputs]
    assert shapes == [(40, 1, 7), (40, 7)]
    assert case.outputs[0].shape == torch.broadcast_shapes(*shapes)


def test_an_operator_without_cases_starts_from_its_shape_rule(repository):
    files = operator("ReduceSum", "x axes! -> y", ["float16 int64 float16"], attrs="keep_dims:Bool=true")
    files |= operator("Acosh", "x -> y", alike(1, "float32"))
    files |= operator("MishGrad", "grad x tanhx? -> y", alike(3, "float32"))
    files |= operator("Cholesky", "x -> y", alike(1, "float32"))
    acosh, mish, total = repository.fill(files)
    assert bounds(acosh.inputs[0])[0] > 1
    assert isinstance(mish.inputs[2], Absent)
    x, axes = total.inputs
    assert total.outputs[0].shape == torch.zeros(x.shape).sum(axes.data.values, keepdim=True).shape
    assert "not filled for Cholesky on ascend950: there is no case to start from" in repository.said


def test_results_of_a_kernel_without_outputs_follow_its_inputs(repository):
    combinations = ["float16 float16", "float16 float32"]
    donor = row([X, X], [X], output_inplace_indexes=(1,))
    (case,) = repository.fill(operator("Step", "grad var ->", combinations, donor))
    assert case.outputs[0].dtype == "float32"
