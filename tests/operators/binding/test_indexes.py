import pytest

from opconv.model.case import Case, Tensor
from opconv.model.data import Uniform
from opconv.operators.binding.indexes import within_axes


@pytest.mark.parametrize(
    ("dtype", "stated", "drawn"),
    [
        ("int64", Uniform(0, 7), Uniform(0, 6)),
        ("int32", Uniform(-7, 7), Uniform(-7, 6)),
        ("int64", Uniform(-1, 6), Uniform(0, 6)),
        ("int64", Uniform(0, 6), Uniform(0, 6)),
        ("int64", Uniform(0, 5), Uniform(0, 5)),  # only its own extent is 5
        ("int64", Uniform(0, 7, include_bounds=True), Uniform(0, 7, include_bounds=True)),
        ("float32", Uniform(0, 7), Uniform(0, 7)),
    ],
)
def test_only_a_range_that_overshoots_an_axis_by_one_is_narrowed(dtype, stated, drawn):
    inputs = Tensor(dtype="float16", shape=(3, 7)), Tensor(dtype=dtype, shape=(5,), data=stated)
    assert within_axes(Case("a", "aclnnGather", "api", inputs)).inputs[1].data == drawn
