"""The dtypes and shapes of APIs' outputs against torch, which is given the same arguments."""

import itertools

import pytest
import torch
from torch.nn import functional

from opconv.model.case import Scalar, Tensor
from opconv.model.data import Constant
from opconv.model.walk import members
from opconv.operators.ops import Impossible, Unknown, output_tensors
from tests.operators.test_shapes import case

DTYPES = ("bool", "uint8", "int8", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64")


def t(*shape, dtype="float32"):
    return Tensor(dtype=dtype, shape=shape)


def for_torch(argument):
    if isinstance(argument, list):
        return [for_torch(item) for item in argument]
    if isinstance(argument, Tensor):
        return torch.zeros(argument.shape, dtype=getattr(torch, argument.dtype))
    return argument.data.value if isinstance(argument, Scalar) else argument


def agree(api, function, *inputs, **attrs):
    inferred = members(output_tensors(case(f"aclnn{api}", *inputs, **attrs)))
    real = function(*map(for_torch, inputs), *attrs.values())
    real = real if isinstance(real, list | tuple) else [real]
    assert [(f"torch.{one.dtype}", one.shape) for one in inferred] == [
        (str(one.dtype), one.shape) for one in real
    ]


@pytest.mark.parametrize(
    ("api", "function"), [("Mul", torch.mul), ("Div", torch.div), ("EqTensor", torch.eq)]
)
@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_promotion(api, function):
    def on_meta(*operands):  # the CPU lacks some operations on complex32
        return function(*(one.to("meta") if torch.is_tensor(one) else one for one in operands))

    for one, other in itertools.product(DTYPES, repeat=2):
        agree(api, function, t(2, 1, dtype=one), t(3, dtype=other))
        agree(api, on_meta if "complex64" in (one, other) else function, t(2, dtype=one), t(dtype=other))
    for dtype, (kind, value) in itertools.product(DTYPES, [("bool", True), ("int8", 2), ("float64", 0.5)]):
        agree(api, function, t(2, dtype=dtype), Scalar(None, kind, Constant(value)))


def convolution(x, weight, *options):
    return torch.convolution(x, weight, None, *options)


def window(stride, padding, dilation, transposed, outputPadding, groups):
    return locals()


CALLS = [
    ("Sin", torch.sin, [t(2, dtype="int32")], {}),
    ("Abs", torch.abs, [t(2, dtype="complex64")], {}),
    ("Polar", torch.polar, [t(2), t(2)], {}),
    ("ReduceSum", torch.sum, [t(2, 3, dtype="int8")], {"dims": [0]}),
    ("Amax", torch.amax, [t(2, 3, 4)], {"dim": [0, -1], "keepDim": True}),
    ("Amax", torch.amax, [t(2, 3, 4)], {"dim": [], "keepDim": False}),
    ("MaxDim", torch.max, [t(2, 3)], {"dim": 1, "keepdim": False}),
    ("Topk", torch.topk, [t(2, 5)], {"k": 3, "dim": -1}),
    ("Matmul", torch.matmul, [t(5, 1, 2, 3), t(4, 3, 6)], {}),
    ("Matmul", torch.matmul, [t(3), t(4, 3, 6)], {}),
    ("Mv", torch.mv, [t(2, 3), t(3)], {}),
    ("Addbmm", torch.addbmm, [t(4), t(5, 2, 3), t(5, 3, 4)], {}),
    ("Cat", torch.cat, [[t(2, 3), t(0), t(2, 5, dtype="float64")]], {"dim": -1}),
    ("Stack", torch.stack, [[t(2, 3)] * 4], {"dim": -1}),
    ("SplitWithSize", torch.split, [t(2, 7)], {"splitSize": [3, 4], "dim": 1}),
    ("Expand", torch.Tensor.expand, [t(3, 1)], {"size": [2, -1, 4]}),
    ("Repeat", torch.Tensor.repeat, [t(3, 1)], {"repeats": [2, 2, 4]}),
    ("Diag", torch.diag, [t(3)], {"diagonal": 1}),
    ("Slice", torch.ops.aten.slice, [t(9, 2)], {"dim": 0, "start": -7, "end": 100, "step": 3}),
    ("ConstantPadNd", torch.constant_pad_nd, [t(2, 3, 4)], {"pad": [1, 2, 0, -1]}),
    ("Einsum", lambda x, text: torch.einsum(text, x), [[t(2, 3), t(3, 4)]], {"equation": "ab,bc->ca"}),
    (
        "AvgPool2d",
        functional.avg_pool2d,
        [t(1, 2, 5, 9)],
        {"kernelSize": [2, 3], "strides": [2], "paddings": [1, 0], "ceilMode": True},
    ),
    ("AvgPool3d", functional.avg_pool3d, [t(2, 5, 9, 4)], {"kernelSize": [2], "stride": [], "padding": [0]}),
    (
        "Convolution",
        convolution,
        [t(1, 4, 9, 8), t(6, 2, 3, 2)],
        window([2, 1], [1, 0], [1, 2], False, [0], 2),
    ),
    ("Convolution", convolution, [t(1, 4, 9), t(4, 3, 3)], window([2], [1], [1], True, [1], 2)),
    (
        "LayerNorm",
        lambda *given: torch.native_layer_norm(*given, None, None, 1),
        [t(2, 3, 4)],
        {"normalizedShape": [3, 4]},
    ),
    ("MseLoss", torch.ops.aten.mse_loss, [t(2, 3), t(2, 3)], {"reduction": 1}),
    ("MseLoss", torch.ops.aten.mse_loss, [t(2, 3), t(3)], {"reduction": 0}),
]


@pytest.mark.parametrize(("api", "function", "inputs", "attrs"), CALLS, ids=[call[0] for call in CALLS])
def test_shapes(api, function, inputs, attrs):
    agree(api, function, *inputs, **attrs)


@pytest.mark.parametrize(
    ("given", "answer"),
    [
        (case("aclnnMul", t(2), t(3)), Impossible),
        (case("aclnnAmax", t(2), dim=[1]), Impossible),
        (case("aclnnMm", t(2, 3), t(4, 5)), Impossible),
        (case("aclnnGlu", t(3), dim=0), Impossible),
        (case("aclnnCast", t(3), dtype=28), Unknown),
        (case("aclnnAscendQuant", t(8), t(8), dstType="int4"), Unknown),
        (case("aclnnSoftmaxBackward", t(3), t(3, dtype="float16"), dim=0), Unknown),
        (case("aclnnAmax", t(2, 3), Scalar(None, "int64", Constant(1))), Unknown),
    ],
)
def test_a_rule_without_outputs_says_why(given, answer):
    assert isinstance(output_tensors(given), answer)


def test_an_output_like_an_input_keeps_its_private_format():
    blocked = Tensor(dtype="float16", shape=(1, 1, 4, 4, 16), format="NC1HWC0")
    assert output_tensors(case("aclnnMul", blocked, t(1, dtype="float16"))) == [blocked]
    assert isinstance(output_tensors(case("aclnnMul", blocked, t(2, 1, 1, 1, 1))), Unknown)
