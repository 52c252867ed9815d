"""Mixed operands against torch itself, and the dtypes that an output may be declared with."""

import numpy as np
import pytest
import torch

from opconv.execute.data.elements import cast
from opconv.execute.data.torch_values import to_numpy, to_torch
from opconv.execute.references.builtin import find
from opconv.model.case import Tensor
from tests.execute.references.builtin.calls import assert_close, both, case_of, f, i

BINARY = "add sub rsub mul div remainder fmod maximum minimum eq lt ge atan2 logaddexp xlogy"


@pytest.mark.parametrize(("dtype", "low"), [("bfloat16", 1000), ("float16", 5000), ("float32", 2**26)])
@pytest.mark.parametrize("name", BINARY.split())
def test_integers_are_rounded_to_the_floats_that_they_meet(name, dtype, low):
    whole = np.arange(low, low + 40, dtype=np.int32)
    x, other = cast(whole[::-1], dtype), whole * (-1 if name == "add" else 1)
    wanted = to_numpy(getattr(torch, name)(to_torch(x), to_torch(other)))
    for [side] in both(f"torch.{name}", x, other):
        assert_close(side, wanted, rtol=1e-2)
    case = case_of(f"torch.{name}", x, other)
    assert not find(case).may_widen(case)


def test_floats_alone_and_indices_may_be_widened():
    for case in (case_of("add", f(2), f(2, dtype="float16")), case_of("scatter_add", f(2), i(0), f(1))):
        assert find(case).may_widen(case)


@pytest.mark.parametrize(
    ("op", "inputs", "possible", "impossible"),
    [
        ("add", [f(2), f(2)], "float32", "bool int32 float16"),
        ("less", [f(2), f(2)], "bool", "float32 int8"),
        ("aclnnLtTensor", [f(2), f(2)], "bool float32 int8", ""),
        ("aclnnAdd", [f(2), i(1, 2)], "float16 float32", "int32 bool"),
        ("abs", [f(2, dtype="complex64")], "float32", "complex64"),
        ("sqrt", [i(4)], "float32", "int32"),
        ("arg_min", [f(2), i(0)], "int32 int64", "float32"),
        ("gather_v2", [f(2, dtype="float16"), i(0), i(0)], "float16", "int32 float32"),
        ("mat_mul", [f(2, 2, dtype="float16")] * 2, "float16 float32", "int32 bfloat16"),
        ("cast", [f(2)], "bool int8 float16", ""),
    ],
)
def test_the_dtypes_that_an_output_may_have(op, inputs, possible, impossible):
    for dtype in (*possible.split(), *impossible.split()):
        case = case_of(op, *inputs, outputs=(Tensor(dtype=dtype, shape=(2,)),))
        [allowed] = find(case).possible_dtypes(case)
        assert (allowed is None or dtype in allowed) == (dtype in possible.split()), dtype
