"""Every layout, in each direction on its own, against the element-by-element oracle."""

import itertools
import tracemalloc
from unittest import mock

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from opconv.layouts import strided
from opconv.layouts.catalog import LAYOUTS
from opconv.layouts.shapes import storage_shape
from opconv.layouts.transforms import transform
from tests.layouts import oracle
from tests.layouts.oracle import assert_same_bits, random_bits

FOUR, FIVE = ["NCHW", "NHWC", "HWCN", "CHWN"], ["NCDHW", "NDHWC", "DHWCN", "DHWNC"]
FIXED_C0 = {"NC1HWC0_C04": 4} | {f"FRACTAL_NZ_C0_{c0}": c0 for c0 in (2, 4, 8, 16, 32)}
PARTNERS = {
    **dict.fromkeys(
        ["NC1HWC0", "NC1HWC0_C04", "C1HWNCoC0", "C1HWC0", "FRACTAL_Z_C04", "FRACTAL_Z_WINO"], FOUR
    ),
    **dict.fromkeys(["NDC1HWC0", "FRACTAL_Z_3D", "FRACTAL_Z_3D_TRANSPOSE"], FIVE),
    **{name: ["ND", "NHWC"] for name in ["FRACTAL_NZ", "FRACTAL_ZZ", *FIXED_C0] if "FRACTAL" in name},
    "FRACTAL_Z": [*FOUR, "ND"],
}
DTYPES = ["i1", "f2", ">f2", "f4", "f8", "c16", "V3", ml_dtypes.bfloat16, ml_dtypes.float8_e4m3fn]


def spaced_out(array):
    room = np.zeros((*array.shape[:-1], 2 * array.shape[-1] + 1), array.dtype)
    room[..., 1::2] = array
    return room[..., 1::2]


def misaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), np.uint8)[1:].view(array.dtype).reshape(array.shape)


# The same elements, arranged otherwise in memory.
arrangements = st.sampled_from(
    [np.copy, np.asfortranarray, spaced_out, misaligned, lambda array: np.flip(np.flip(array).copy())]
)
# Tiny thresholds send small tensors down the paths for large ones: blocks, staging, threads.
tunings = st.sampled_from(
    [
        {"_MOST_THREADS": 1},
        {"_SMALL_BYTES": 0, "_BLOCK_BYTES": 512, "_BYTES_PER_THREAD": 1024, "_usable_cores": lambda: 3},
        {"_SMALL_BYTES": 0, "_BLOCK_BYTES": 2048, "_CACHE_WAYS": 0},
    ]
)


def extents(most):
    """Mostly ragged, sometimes empty."""
    return st.sampled_from([*range(most, 0, -1), *range(1, most + 1)] * max(1, 12 // most) + [0])


@st.composite
def tensors(draw, private):
    plain = draw(st.sampled_from(PARTNERS[private]))
    widths = [4, 8, 16, 32] if private == "FRACTAL_Z_C04" else [16, 32, 8, 2, 3, 1]
    c0 = FIXED_C0.get(private) or draw(st.sampled_from(widths))
    groups = 1
    if plain == "ND" or "ND" in PARTNERS[private][:1]:
        leading = 2 if plain == "NHWC" else draw(st.integers(0, 2))
        shape = [draw(extents(2)) for _ in range(leading)] + [draw(extents(36)), draw(extents(40))]
    else:
        if private in ("FRACTAL_Z", "FRACTAL_Z_3D"):
            groups = draw(st.sampled_from([1, 1, 2, 3, 5, 8, 17, 35]))
        size = {axis: draw(extents(2 if axis == "D" else 3)) for axis in "DHW"}
        size["N"] = groups * draw(extents(max(2, 36 // groups)))
        size["C"] = 1 if private == "C1HWC0" else draw(extents(4 if private == "FRACTAL_Z_C04" else 20))
        shape = [size[axis] for axis in plain]
    return random_bits(shape, draw(st.sampled_from(DTYPES)), draw(st.integers(0, 9))), plain, c0, groups


def test_every_layout_is_covered_here():
    assert set(PARTNERS) == set(LAYOUTS)


@pytest.mark.parametrize("private", PARTNERS)
@settings(max_examples=40)
@given(data=st.data(), arrange=arrangements, tuning=tunings)
def test_both_directions_follow_the_index_map(private, data, arrange, tuning):
    logical, plain, c0, groups = data.draw(tensors(private))
    expected = oracle.pack(logical, plain, private, c0, groups)
    dirty = oracle.pack(logical, plain, private, c0, groups, padding=0xA5)
    assert storage_shape(logical.shape, plain, private, c0=c0, groups=groups) == expected.shape
    with mock.patch.multiple(strided, **tuning):
        assert_same_bits(transform(arrange(logical), plain, private, c0=c0, groups=groups), expected)
        assert_same_bits(
            transform(arrange(dirty), private, plain, shape=logical.shape, groups=groups), logical
        )


@pytest.mark.parametrize(
    "family", [FOUR, FIVE, ["NCL", "NLC"], ["NC", "CN"], ["NCW", "NWC"]], ids=lambda f: f[0]
)
@settings(max_examples=10)
@given(data=st.data(), dtype=st.sampled_from(DTYPES), arrange=arrangements, tuning=tunings)
def test_plain_formats_permute_by_letter(family, data, dtype, arrange, tuning):
    size = {axis: data.draw(extents(4)) for axis in family[0]}
    for src, dst in itertools.product(family, repeat=2):
        source = random_bits([size[axis] for axis in src], dtype)
        expected = np.zeros([size[axis] for axis in dst], dtype)
        bits = f"V{source.itemsize}"
        for index in np.ndindex(source.shape):
            expected.view(bits)[tuple(index[src.index(axis)] for axis in dst)] = source.view(bits)[index]
        with mock.patch.multiple(strided, **tuning):
            assert_same_bits(transform(arrange(source), src, dst), expected)


@pytest.mark.parametrize(
    ("plain", "private", "shape"),
    [
        ("NCHW", "NC1HWC0", (2, 275, 64, 64)),  # planes a power of two apart are staged
        ("NHWC", "NC1HWC0", (3, 500, 500, 3)),
        ("ND", "FRACTAL_NZ", (1201, 2048)),
        ("NCHW", "FRACTAL_Z", (515, 530, 3, 3)),
        ("DHWCN", "FRACTAL_Z_3D", (3, 3, 3, 300, 290)),
    ],
)
def test_large_tensors_follow_the_map_without_a_temporary_copy(plain, private, shape):
    logical = random_bits(shape, "u2")
    stored_shape, place = oracle.index_map(plain, private, shape, 16, 1)
    expected = np.zeros(stored_shape, "u2")
    expected[place(np.indices(shape, sparse=True))] = logical
    for source, src, dst, wanted in (
        (logical, plain, private, expected),
        (expected, private, plain, logical),
    ):
        with mock.patch.object(strided, "_usable_cores", lambda: 2):
            tracemalloc.start()
            result = transform(source, src, dst, shape=shape)
            _, peak = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        assert_same_bits(result, wanted)
        assert source.nbytes + peak <= 1.1 * (source.nbytes + result.nbytes)


def test_a_system_that_refuses_threads_gets_the_same_result():
    matrix = random_bits((2000, 1100), "u2")
    refusal = mock.patch("threading.Thread.start", side_effect=RuntimeError("can't start new thread"))
    with refusal as start, mock.patch.object(strided, "_usable_cores", lambda: 2):
        assert_same_bits(transform(matrix, "NC", "CN"), matrix.T)
    assert start.called
