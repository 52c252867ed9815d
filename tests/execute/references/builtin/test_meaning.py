"""Results worked out by hand, or by a torch call that shares no code with the table."""

import numpy as np
import pytest
import torch
from msgspec.structs import replace

from opconv.execute.errors import Contradiction, Skip
from opconv.execute.references.builtin import find
from opconv.model.case import Tensor
from tests.execute.references.builtin.calls import assert_close, both, case_of, f, i


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "wanted"),
    [
        ("ada_cast", [i(0, 512, 1024, dtype="uint16")], {"pixel": 1024}, [0, 0.5, 1]),
        ("ada_cast", [i(65535, dtype="uint16")], {"pixel": 1}, [65504]),
        ("mod", [i(7, -7, 7), i(3, 3, -3)], {}, [1, -1, 1]),
        ("floor_mod", [i(7, -7, 7), i(3, 3, -3)], {}, [1, 2, -2]),
        ("div", [i(7, -7), i(2, 2)], {}, [3, -3]),
        ("floor_div", [i(7, -7), i(2, 2)], {}, [3, -4]),
        ("div_no_nan", [i(6, 1), i(3, 0)], {}, [2, 0]),
        ("add", [i(65535, dtype="uint16"), i(2, dtype="uint16")], {}, [1]),
        ("less", [i(2**53 + 1, dtype="int64"), i(2**53 + 2, dtype="int64")], {}, [True]),
        ("select", [i(True, False, dtype="bool"), i([1, 2], [3, 4]), i([5, 6], [7, 8])], {}, [[1, 2], [7, 8]]),
        ("select_v2", [i(True, False, dtype="bool"), i([1, 2], [3, 4]), i([5, 6], [7, 8])], {}, [[1, 6], [3, 8]]),
        ("reduce_sum", [i([1, 2], [3, 4]), i()], {}, [[1, 2], [3, 4]]),
        ("aclnnReduceSum", [i([1, 2], [3, 4])], {"dims": []}, 10),
        ("cumsum", [i(1, 2, 3), i(0)], {"exclusive": True, "reverse": True}, [5, 3, 0]),
        ("pad_v3", [i([1, 2]), i(1, 0, 0, 2), i(9)], {}, [[9, 9, 9, 9], [1, 2, 9, 9]]),
        ("pad_v3", [i([1, 2]), i(0, 1, 0, 0), i(9)], {"paddings_contiguous": False}, [[9, 1, 2]]),
        ("mirror_pad", [i(1, 2, 3), i([2, 1])], {"mode": "SYMMETRIC"}, [2, 1, 1, 2, 3, 3]),
        ("foreach_sub_scalar_list", [[i(5, 6), i(7)], i(1, 2)], {}, [4, 5]),
        ("foreach_norm", [[i(3, -4, dtype="float32")], i(7)], {}, 5),
        ("avg_pool", [np.arange(3.0).reshape(1, 1, 3, 1)], {"ksize": [1, 1, 2, 1], "strides": [1, 1, 2, 1], "padding": "SAME"}, [[[[0.5], [2]]]]),
    ],
)  # fmt: skip
def test_by_hand(op, inputs, attrs, wanted):
    for outputs in both(op, *inputs, **attrs):
        assert outputs[0].tolist() == wanted


def with_formats(case, *formats):
    inputs = (replace(tensor, format=format) for tensor, format in zip(case.inputs, formats, strict=False))
    return replace(case, inputs=(*inputs, *case.inputs[len(formats) :]))


def test_a_convolution_follows_the_formats_of_its_tensors():
    x, weight = f(2, 4, 7, 6), f(6, 2, 3, 2)
    wanted = torch.conv2d(torch.tensor(x), torch.tensor(weight), None, (2, 1), (1, 2), (1, 2), 2).numpy()
    inputs = x.transpose(0, 2, 3, 1), weight.transpose(2, 3, 1, 0)
    case = case_of(
        "Conv2D", *inputs, strides=[1, 2, 1, 1], pads=[1, 1, 2, 2], dilations=[1, 1, 2, 1], groups=2
    )
    case = with_formats(case, "NHWC", "HWCN")
    for [side] in find(case).expected(case, inputs), find(case).on_torch(case, inputs):
        assert_close(side, wanted.transpose(0, 2, 3, 1))


@pytest.mark.parametrize("bound", [5, 127])
def test_an_int8_convolution_is_exact_and_then_scaled(bound):
    x, weight = (f(count, 400, 2, 2, 2, low=bound - 4, high=bound, dtype="int8") for count in (1, 3))
    inputs = x, weight, i(1, 2, 3, dtype="float64"), i(1, 0.5, 2, dtype="float64")
    sums = (x.astype(np.int64) * weight).sum((1, 2, 3, 4))
    output = Tensor(dtype="float64", shape=(1, 1, 1, 1, 3), format="NDHWC")
    for [side] in both("conv3dv2", *inputs, None, None, outputs=(output,), strides=[1] * 5):
        assert side.tolist() == [[[[(sums * [1, 0.5, 2] + [1, 2, 3]).tolist()]]]]


@pytest.mark.parametrize(
    ("op", "inputs", "attrs", "shape"),
    [
        ("pow", [f(12), f(1)], {}, (12,)),
        ("diag_flat", [f(2)], {"diagonal": 20}, (22, 22)),
        ("mat_mul_v3", [f(2, 3), f(3, 6)], {}, (2, 6)),
        ("mse_loss", [f(12, 1), f(12, 1)], {}, ()),
    ],
)
def test_a_declared_shape_never_bends_the_true_one(op, inputs, attrs, shape):
    for [side] in both(op, *inputs, outputs=(Tensor(dtype="float16", shape=(3, 4)),), **attrs):
        assert (side.shape, side.dtype) == (shape, np.float16)


@pytest.mark.parametrize(
    ("op", "inputs", "error", "message"),
    [
        ("mod", [i(1), i(0)], Skip, "divisor is 0"),
        ("div", [i(-(2**31)), i(-1)], Skip, "lowest integer"),
        ("right_shift", [i(1), i(32)], Skip, "not from 0 to 31"),
        ("gather_v2", [f(3), i(-1), i(0)], Skip, "not all from 0 to 2"),
        ("reduce_sum", [f(3), i(1)], Contradiction, "do not fit the shape"),
    ],
)
def test_an_undefined_result_is_not_made_up(op, inputs, error, message):
    case = case_of(op, *inputs)
    for side in find(case).expected, find(case).on_torch:
        with pytest.raises(error, match=message):
            side(case, inputs)
