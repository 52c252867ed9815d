"""The facts about dtypes against ml_dtypes, and promotion against torch."""

import itertools

import ml_dtypes
import pytest
import torch

from opconv.layouts.elements import numpy_dtype
from opconv.model.case import Tensor
from opconv.model.dtypes import DTYPES, named_dtype
from opconv.model.promotion import castable, common_dtype

FLOATS = (
    "float16 bfloat16 float32 float64 float8_e5m2 float8_e4m3fn float8_e8m0 float4_e2m1 complex64 complex128"
)
# torch promotes no other dtype.
PROMOTED = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex32 complex64 complex128"


@pytest.mark.parametrize("name", FLOATS.split())
def test_the_limits_of_a_float(name):
    dtype, info = DTYPES[name], ml_dtypes.finfo(numpy_dtype(name))
    assert (dtype.high, dtype.step, dtype.smallest) == tuple(map(float, (info.max, info.eps, info.tiny)))


@pytest.mark.filterwarnings("ignore:ComplexHalf")
def test_every_pair_is_promoted_and_cast_as_torch_does():
    def zeros(name, shape):
        return torch.empty(shape, dtype=getattr(torch, name))

    for one, other in itertools.product(PROMOTED.split(), repeat=2):
        assert (other in castable(one)) == torch.can_cast(getattr(torch, one), getattr(torch, other))
        for shapes in itertools.product([(), (2,)], repeat=2):
            ours = common_dtype([Tensor(dtype=one, shape=shapes[0]), Tensor(dtype=other, shape=shapes[1])])
            assert getattr(torch, ours) == torch.result_type(zeros(one, shapes[0]), zeros(other, shapes[1]))
    for one, shape, number in itertools.product(PROMOTED.split(), [(), (2,)], [True, 2, 0.5, 1j]):
        ours = common_dtype([Tensor(dtype=one, shape=shape), number])
        assert getattr(torch, ours) == torch.result_type(zeros(one, shape), number)


def test_an_attribute_names_a_dtype_in_words_or_by_its_code():
    assert [named_dtype(value) for value in (27, "DT_BF16", 28, True, [1])] == ["bfloat16"] * 2 + [None] * 3
