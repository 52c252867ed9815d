"""The output rules against torch, which is given the same arguments."""

import itertools

import pytest
import torch
from torch.nn import functional

from opconv.convert.migration.outputs.table import RULES
from opconv.model.case import Scalar, Tensor
from opconv.model.data import Constant

DTYPES = ("bool", "uint8", "int8", "int32", "int64", "float16", "bfloat16", "float32", "float64", "complex64")


def t(*shape, dtype="float32"):
    return Tensor(dtype=dtype, shape=shape)


def for_torch(argument):
    if isinstance(argument, list):
        return [for_torch(item) for item in argument]
    if isinstance(argument, Tensor):
        return torch.zeros(argument.shape, dtype=getattr(torch, argument.dtype))
    return argument.data.value if isinstance(argument, Scalar) else argument


def agree(api, function, *arguments):
    inferred, real = RULES[api](*arguments), function(*map(for_torch, arguments))
    inferred, real = (one if isinstance(one, list | tuple) else [one] for one in (inferred, real))
    assert [(f"torch.{one.dtype}", one.shape) for one in inferred] == [
        (str(one.dtype), one.shape) for one in real
    ]


@pytest.mark.parametrize(
    ("api", "function"), [("Mul", torch.mul), ("Div", torch.div), ("EqTensor", torch.eq)]
)
def test_promotion(api, function):
    for one, other in itertools.product(DTYPES, repeat=2):
        agree(api, function, t(2, 1, dtype=one), t(3, dtype=other))
        if "complex64" not in (one, other):
            agree(api, function, t(2, dtype=one), t(dtype=other))
    for dtype, (kind, value) in itertools.product(DTYPES, [("bool", True), ("int8", 2), ("float64", 0.5)]):
        agree(api, function, t(2, dtype=dtype), Scalar(None, kind, Constant(value)))


def convolution(*arguments):
    return torch.convolution(*arguments[:-1])


CALLS = [
    ("Sin", torch.sin, t(2, dtype="int32")),
    ("Abs", torch.abs, t(2, dtype="complex64")),
    ("Amax", torch.amax, t(2, 3, 4), [0, -1], True),
    ("Amax", torch.amax, t(2, 3, 4), [], False),
    ("MaxDim", torch.max, t(2, 3), 1, False),
    ("Topk", torch.topk, t(2, 5), 3, -1, True, True),
    ("Matmul", lambda a, b, _: a @ b, t(5, 1, 2, 3), t(4, 3, 6), 0),
    ("Matmul", lambda a, b, _: a @ b, t(3), t(4, 3, 6), 0),
    ("Mv", lambda a, b, _: a @ b, t(2, 3), t(3), 0),
    ("Cat", torch.cat, [t(2, 3), t(0), t(2, 5, dtype="float64")], -1),
    ("Stack", torch.stack, [t(2, 3)] * 4, -1),
    ("SplitWithSize", torch.split, t(2, 7), [3, 4], 1),
    ("Expand", torch.Tensor.expand, t(3, 1), [2, -1, 4]),
    ("Repeat", torch.Tensor.repeat, t(3, 1), [2, 2, 4]),
    ("Slice", torch.ops.aten.slice, t(9, 2), 0, -7, 100, 3),
    ("ConstantPadNd", torch.constant_pad_nd, t(2, 3, 4), [1, 2, 0, -1]),
    ("Einsum", lambda tensors, equation: torch.einsum(equation, tensors), [t(2, 3), t(3, 4)], "ab,bc->ca"),
    ("AvgPool2d", functional.avg_pool2d, t(1, 2, 5, 9), [2, 3], [2], [1, 0], True),
    ("AvgPool3d", functional.avg_pool3d, t(2, 5, 9, 4), [2], [], [0], False),
    (
        "Convolution",
        convolution,
        t(1, 4, 9, 8),
        t(6, 2, 3, 2),
        None,
        [2, 1],
        [1, 0],
        [1, 2],
        False,
        [0, 0],
        2,
        0,
    ),
    ("Convolution", convolution, t(1, 4, 9), t(4, 3, 3), None, [2], [1], [1], True, [1], 2, 0),
    ("LayerNorm", torch.native_layer_norm, t(2, 3, 4), [3, 4], None, None, 1e-5),
    ("MseLoss", torch.ops.aten.mse_loss, t(2, 3), t(2, 3), 1),
    ("MseLoss", torch.ops.aten.mse_loss, t(2, 3), t(3), 0),
]


@pytest.mark.parametrize("call", CALLS, ids=[call[0] for call in CALLS])
def test_shapes(call):
    agree(*call)


@pytest.mark.parametrize(
    ("api", "arguments"),
    [("Mul", (t(2), t(3))), ("Amax", (t(2), [1], False)), ("Mm", (t(2, 3), t(4, 5), 0)), ("Glu", (t(3), 0))],
)
def test_arguments_that_do_not_go_together_give_no_outputs(api, arguments):
    with pytest.raises(ValueError, match=r"go together|unpack"):
        RULES[api](*arguments)
