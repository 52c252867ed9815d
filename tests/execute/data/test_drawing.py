import math
from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

from opconv.execute.cases import Origin
from opconv.execute.data.drawing import draw, pin
from opconv.execute.errors import Broken, Contradiction, Skip
from opconv.model.case import Absent, Attr, AttrItem, Case, OperandList, Scalar, Storage, Tensor
from opconv.model.data import (
    Beta,
    Choice,
    Constant,
    Custom,
    File,
    Laplace,
    Normal,
    Relu,
    Sigmoid,
    Softmax,
    Tanh,
    Triangular,
    Uniform,
    Values,
)
from opconv.model.dtypes import DTYPES

HERE = Origin("cases.jsonl", Path("/nowhere/cases.jsonl"), Path("/nowhere"))
FORMS = [
    None, Uniform(), Uniform(-3, 3, truncate=True), Uniform(-1e99, 1e99, include_bounds=True, include=("nan", "-inf")),
    Uniform(0, 1, True, True), Normal((-100, 100), (1, 25)), Constant("inf"), Constant(True), Constant(10**400, (1,)),
    Values([1, "nan"]), Choice([1, 2.5]), Laplace(0, 1), Beta(2, 3), Triangular(1, 1), Relu(-1, 1), Sigmoid(-1, 1),
    Softmax(-1e3, 1e3), Tanh(-1, 1),
]  # fmt: skip


def case_of(*inputs, **fields):
    return Case(**{"name": "a", "op": "op", "level": "kernel", "inputs": inputs, **fields})


def drawn(data, dtype="float32", shape=(20_000,), origin=HERE):
    return draw(case_of(Tensor(dtype=dtype, shape=shape, data=data)), origin, 0).inputs[0]


@pytest.mark.parametrize("dtype", DTYPES)
def test_every_form_gives_every_dtype(dtype):
    if dtype in ("hifloat8", "float4_e1m2"):
        pytest.importorskip("en_dtypes")
    for data in FORMS:
        for shape in ((3, 2), (0, 2)):
            array = drawn(data, dtype, shape)
            assert array.shape == shape
            assert array.dtype.name.startswith(dtype), data


@pytest.mark.parametrize(
    ("data", "mean", "deviation"),
    [
        (Uniform(2, 8), 5, 6 / math.sqrt(12)),
        (Normal(3, 2), 3, 2),
        (Laplace(1, 2), 1, 2 * math.sqrt(2)),
        (Beta(2, 6), 0.25, math.sqrt(12 / (64 * 9))),
        (Relu(-1, 1), 0.25, math.sqrt(1 / 6 - 1 / 16)),
        (Tanh(0, 1), math.log(math.cosh(1)), math.sqrt(1 - math.tanh(1) - math.log(math.cosh(1)) ** 2)),
        (Choice([1, 3]), 2, 1),
    ],
)
def test_moments_are_those_of_the_distribution(data, mean, deviation):
    values = drawn(data)
    assert values.mean() == pytest.approx(mean, abs=0.03 * deviation)
    assert values.std() == pytest.approx(deviation, rel=0.03)


@pytest.mark.parametrize(
    ("data", "dtype", "values"),
    [
        (Uniform(-1.5, 2), "int32", {-1, 0, 1, 2}),
        (Uniform(-3, 3, truncate=True), "int32", {-2, -1, 0, 1, 2}),
        (Uniform(0, 3, low_open=True, high_open=True), "int8", {1, 2}),
        (Uniform(-2, 2), "uint8", {0, 1, 2}),
        (Uniform(0.2, 0.8), "int8", {0}),
        (Uniform(2**64 - 3, None), "uint64", {2**64 - 3, 2**64 - 2, 2**64 - 1}),
        (Uniform(-5, 5), "bool", {False, True}),
        (Uniform(2, 5), "bool", {True}),
        (Constant("inf"), "int16", {32767}),
        (Constant("nan"), "int16", {0}),
        (Constant(2**53 + 1), "int64", {2**53 + 1}),
        (Constant(1, (7,)), "float16", {1, 7}),
        (Normal(-100, 1), "uint8", {0}),
        (Normal(1e30, 1), "int64", {2**63 - 1024}),
    ],
)
def test_the_set_of_values(data, dtype, values):
    assert set(drawn(data, dtype).tolist()) == values


def test_special_values():
    assert np.signbit(drawn(Constant(-0.0))).all()
    assert np.isfinite(drawn(Uniform(), "float64")).all()
    assert drawn(Softmax(-5, 5), shape=(40, 50)).sum() == pytest.approx(1)
    between = drawn(Uniform(0, 1, True, True), "float8_e4m3fn").astype(float)
    assert 0 < between.min() < between.max() < 1
    parts = drawn(Uniform(1, 2, include=("nan",)), "complex64")
    assert np.isnan(parts.real).any()
    assert np.isfinite(parts.imag).all()


def test_wanted_values_appear_even_in_a_tiny_tensor():
    data = Uniform(-1, 1, include_bounds=True, include=("nan", "inf"))
    assert sorted(map(str, drawn(data, shape=(4,)))) == ["-1.0", "1.0", "inf", "nan"]


def test_a_whole_float_range_with_bounds_spreads_over_magnitudes():
    values = np.abs(drawn(Uniform(include_bounds=True, include=("inf", "-inf"))))
    assert np.isinf(values).any()
    assert 0.3 < (values < 1).mean() < 0.6


def test_a_tensor_larger_than_one_piece_has_no_repeats():
    values = drawn(Uniform(0, 1), "float64", (2**20 + 500,))
    assert len(np.unique(values)) == values.size


def test_data_follows_the_seed_and_the_case_alone():
    case = case_of(*[Tensor(dtype="float32", shape=(8,))] * 2)

    def values(case, seed=0):
        return np.concatenate(draw(case, HERE, seed).inputs).tolist()

    assert len(set(values(case))) == 16
    assert values(case) == values(replace(case, note="other", priority=3))
    assert values(case) != values(case, 1)
    assert values(case) != values(replace(case, name="b"))
    assert values(replace(case, seed=4)) == values(replace(case, seed=4, name="b"))


def test_pinning_fixes_each_drawn_parameter_and_leaves_the_tensors_alone():
    case = case_of(
        Tensor(dtype="float32", shape=(3,)),
        OperandList(items=(Scalar(None, "int32", Uniform(5, 9)), Absent())),
        attrs=(
            Attr(name="p", type="float", data=Uniform(0, 1)),
            Attr(name="mode", type="string", data=Choice(["sum", "mean"])),
            Attr(name="size", type="list_int", items=(AttrItem(7), AttrItem(data=Uniform(1, 3)))),
        ),
    )
    pinned = pin(case)
    p, mode, size = (attr.value for attr in pinned.attrs)
    assert (0 <= p <= 1, mode in ("sum", "mean"), size[0], size[1] in (1, 2, 3)) == (True, True, 7, True)
    assert pin(pinned) is pinned
    first, second = draw(case, HERE, 0).inputs, draw(pinned, HERE, 0).inputs
    assert (first[0].tolist(), first[1]) == (second[0].tolist(), second[1])
    assert first[1][0] in range(5, 10)
    assert first[1][1] is None


def test_a_blocked_input_is_drawn_logical_and_stored_with_zero_padding():
    storage = Storage("NC1HWC0", (1, 2, 2, 3, 16))
    tensor = Tensor(dtype="float16", shape=(1, 20, 2, 3), format="NCHW", storage=storage, data=Uniform(1, 2))
    call = draw(case_of(tensor), HERE, 0)
    assert call.stored[0][0, 1, 1, 2, 3] == call.inputs[0][0, 19, 1, 2]
    assert not call.stored[0][0, 1, :, :, 4:].any()
    with pytest.raises(Contradiction, match=r"as \[1, 2, 2, 3, 16\], but the case says \[1, 1, 2, 3, 16\]"):
        draw(case_of(replace(tensor, storage=Storage("NC1HWC0", (1, 1, 2, 3, 16)))), HERE, 0)


def test_a_view_is_a_window_on_its_buffer():
    tensor = Tensor(dtype="bfloat16", shape=(2, 3), storage=Storage(None, (10,), (1, 3), 2))
    call = draw(case_of(tensor), HERE, 0)
    assert call.inputs[0].tolist() == [[call.stored[0][2 + i + 3 * j] for j in range(3)] for i in range(2)]
    with pytest.raises(Contradiction, match="reaches element 10"):
        draw(case_of(replace(tensor, storage=Storage(None, (10,), (1, 3), 3))), HERE, 0)


def test_listed_values_are_reshaped_or_broadcast():
    assert drawn(Values([1, 2, 3, 4]), "int8", (2, 2)).tolist() == [[1, 2], [3, 4]]
    assert drawn(Values([1, 2]), "int8", (2, 2)).tolist() == [[1, 2], [1, 2]]
    with pytest.raises(Contradiction, match="3 values"):
        drawn(Values([1, 2, 3]), "int8", (2, 2))


def test_data_files_must_be_regular_and_inside_the_project(tmp_path):
    (project := tmp_path / "project").mkdir()
    origin = Origin("a.json", project / "a.json", project)
    np.arange(4, dtype="<i2").tofile(project / "x.bin")
    np.save(project / "x.npy", np.arange(4))
    (tmp_path / "secret.bin").write_bytes(bytes(8))
    (project / "link.bin").symlink_to(tmp_path / "secret.bin")
    for name in ("x.bin", "x.npy"):
        assert drawn(File(name), "int16", (2, 2), origin).tolist() == [[0, 1], [2, 3]]
    for name, cause in {
        "../secret.bin": "outside",
        "link.bin": "outside",
        ".": "regular",
        "a\0": "cannot open",
    }.items():
        with pytest.raises(Broken, match=cause):
            drawn(File(name), "int16", (4,), origin)
    with pytest.raises(Broken, match="expected 6 bytes"):
        drawn(File("x.bin"), "int16", (3,), origin)


@pytest.mark.parametrize(("data", "dtype"), [(Custom("zipf"), "int8"), (None, "qint8"), (None, None)])
def test_what_cannot_be_drawn_is_a_skip(data, dtype):
    with pytest.raises(Skip):
        drawn(data, dtype)
