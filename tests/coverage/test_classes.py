import pytest

from opconv.coverage.shapes import shape_cells, stored_bytes
from opconv.coverage.values import SpecialValues
from opconv.model.case import Case, Storage, Tensor
from opconv.model.data import Constant, Normal, Uniform, Values


def case(*inputs, outputs=None):
    def tensors(specs):
        return tuple(one if isinstance(one, Tensor) else Tensor(dtype="float16", shape=one) for one in specs)

    return Case("a", "op", "kernel", tensors(inputs), outputs and tensors(outputs))


@pytest.mark.parametrize(
    ("given", "classes"),
    [
        (case(()), "scalar, unaligned, tiny"),
        (case((16,)), "1, aligned, tiny"),
        (case((511,)), "1, unaligned, tiny"),
        (case((512,)), "1, aligned, small"),
        (case((32, 7)), "2, rows unaligned, tiny"),
        (case((2**17,)), "1, aligned, medium"),
        (case((16,), outputs=[(2**23,)]), "1, aligned, large"),
        (case((4, 0), (1,)), "2, empty"),
        (case((4, 16), Tensor(dtype="int32", shape=(0,), const=True)), "2, aligned, tiny"),
        (case((4, 1), (16,)), "2, unaligned, tiny, broadcast"),
        (case((4, 16), (16,), outputs=[(4, 16)]), "2, aligned, tiny, broadcast"),
        (case((4, 16), (16,), outputs=[(16, 16)]), "2, aligned, tiny"),
        (case((4, 16), (4,)), "2, aligned, tiny"),
        (case(outputs=[(1,) * 9]), "9+, unaligned, tiny"),
        (case(Tensor(dtype="int4", shape=(32,))), "1, unaligned, tiny"),
        (case(), ""),
    ],
)
def test_shape_classes(given, classes):
    assert ", ".join(value for _, _, value in shape_cells(given)) == classes


def test_bytes_are_those_of_storage():
    padded = Tensor(dtype="float16", shape=(1, 3, 2, 2), storage=Storage("NC1HWC0", (1, 1, 2, 2, 16)))
    overwriting = Tensor(dtype="float16", shape=(1, 3, 2, 2), in_place=0)
    assert (
        stored_bytes(case(padded, Tensor(dtype="int4", shape=(3,)), outputs=[overwriting, (5,)]))
        == 128 + 2 + 10
    )


@pytest.mark.parametrize(
    ("dtype", "data", "values"),
    [
        ("float16", Uniform(), ""),
        ("float16", Uniform(-65504, 65504), ""),
        ("float16", Uniform(-65504, 65504, include_bounds=True), "max min"),
        ("float32", Uniform(-65504, 65504, include_bounds=True), ""),
        ("float32", Uniform(0, 3.4e38, include_bounds=True), "max"),
        ("float32", Uniform(include_bounds=True, include=("-inf", "inf")), "-inf inf"),
        ("float32", Constant(-0.0), "-0"),
        ("float32", Constant(0.0), ""),
        ("float32", Values([[1, "nan"], [2, 3]]), "nan"),
        ("float32", Normal(0, 1), ""),
        ("float8_e4m3fn", Uniform(include=("inf", "nan")), "nan"),
        ("int8", Uniform(-500, 126, include_bounds=True, include=("nan",)), "min"),
        ("int32", Constant("inf"), "max"),
        ("uint8", Uniform(0, 2, include_bounds=True), ""),
        ("bool", Constant(True), ""),
    ],
)
def test_only_values_that_are_sure_to_appear_count(dtype, data, values):
    found = SpecialValues()(case(Tensor(dtype=dtype, shape=(8,), data=data)))
    assert " ".join(sorted(value for _, _, value in found)) == values
    assert not SpecialValues()(case(Tensor(dtype=dtype, shape=(0,), data=data)))


def test_the_two_zeros_are_not_taken_for_each_other():
    judge = SpecialValues()
    zeros = [case(Tensor(dtype="float32", shape=(8,), data=Constant(zero))) for zero in (0.0, -0.0, 0.0)]
    assert [len(judge(one)) for one in zeros] == [0, 1, 0]
