"""What `transform` promises beyond the index maps: C0, short shapes, private pairs, refusals."""

import re

import ml_dtypes
import numpy as np
import pytest

from opconv.layouts import LayoutError
from opconv.layouts.transforms import transform
from tests.layouts import oracle
from tests.layouts.oracle import assert_same_bits, random_bits


@pytest.mark.parametrize(
    ("dtype", "c0"),
    [("f8", 16), ("f4", 16), ("V2", 16), ("?", 32), (ml_dtypes.float8_e5m2, 32), (ml_dtypes.int4, 64)],
)
def test_default_c0_follows_the_dtype(dtype, c0):
    assert transform(np.zeros((1, 1), dtype), "ND", "NZ").shape == (1, 1, 16, c0)


def test_padding_is_zero_bits_even_where_that_is_not_the_number_zero():
    stored = transform(np.ones((1, 1), ml_dtypes.float8_e8m0fnu), "ND", "FRACTAL_NZ")
    assert stored.tobytes() == b"\x7f" + bytes(511)


@pytest.mark.parametrize(
    ("src", "dst"), [("ND", "ND"), ("ND", "NCHW"), ("NCHW", "NHWC"), ("NHWC", "NC1HWC0"), ("NZ", "NZ")]
)
def test_the_result_is_new_even_if_no_byte_moves(src, dst):
    source = random_bits((1, 1, 16, 16), "f2")
    source.flags.writeable = False
    result = transform(source, src, dst, shape=(16, 16) if src == "NZ" else None)
    assert not np.shares_memory(source, result)
    assert result.flags.writeable and result.flags.c_contiguous


def test_broadcast_input_and_scalars():
    row = np.broadcast_to(np.arange(300, dtype="f4"), (200, 300))
    assert_same_bits(transform(row, "ND", "NZ"), oracle.pack(row, "ND", "FRACTAL_NZ", 16))
    assert transform(np.float32(3), "ND", "NCHW").tolist() == 3
    assert transform(transform(np.int8(3), "ND", "NZ"), "NZ", "ND", shape=()).tolist() == 3


@pytest.mark.parametrize(
    ("plain", "private", "short", "full"),
    [
        ("NCHW", "NC1HWC0", (20,), (1, 20, 1, 1)),
        ("NCHW", "NC1HWC0", (20, 3), (1, 20, 3, 1)),
        ("NHWC", "NC1HWC0", (5, 3), (1, 5, 3, 1)),
        ("HWCN", "FRACTAL_Z", (2, 5, 18), (1, 2, 5, 18)),
        ("CHWN", "FRACTAL_Z", (2, 18), (1, 1, 2, 18)),
        ("NCDHW", "NDC1HWC0", (2, 3, 4), (1, 1, 2, 3, 4)),
        ("NDHWC", "NDC1HWC0", (3, 18), (1, 1, 1, 3, 18)),
        ("DHWCN", "FRACTAL_Z_3D", (7,), (1, 1, 1, 7, 1)),
        ("DHWNC", "FRACTAL_Z_3D", (3, 18), (1, 1, 1, 3, 18)),
        ("ND", "FRACTAL_NZ", (40,), (1, 40)),
        ("NCHW", "FRACTAL_NZ", (3, 40), (3, 40)),
    ],
)
def test_short_shapes_gain_axes_of_extent_one(plain, private, short, full):
    logical = random_bits(short, "f2")
    stored = oracle.pack(logical.reshape(full), plain, private, 16)
    assert_same_bits(transform(logical, plain, private), stored)
    assert_same_bits(transform(stored, private, plain, shape=short), logical)


def test_a_short_shape_between_plain_formats():
    bias = np.arange(20)
    assert_same_bits(transform(bias, "NCHW", "NHWC"), bias.reshape(1, 1, 1, 20))
    assert_same_bits(transform(bias.reshape(1, 1, 1, 20), "NHWC", "NCHW", shape=(20,)), bias)


@pytest.mark.parametrize(
    ("plain", "shape", "src", "src_c0", "dst", "dst_c0", "options"),
    [
        ("NCHW", (18, 20, 2, 3), "NC1HWC0", 8, "FRACTAL_Z", 8, {}),
        ("NCHW", (18, 5, 2, 3), "FRACTAL_Z", 16, "NC1HWC0", 16, {"groups": 3}),
        ("NCHW", (2, 20, 2, 3), "NC1HWC0", 16, "NC1HWC0", 8, {"c0": 8}),
        ("NCHW", (2, 3, 2, 3), "NC1HWC0_C04", 4, "NC1HWC0", 16, {}),
        ("NCHW", (2, 3, 5, 18), "FRACTAL_NZ", 16, "NC1HWC0", 16, {}),
        ("NCHW", (2, 3, 5, 18), "NC1HWC0", 16, "FRACTAL_NZ", 16, {}),
        ("NCDHW", (18, 5, 2, 1, 3), "NDC1HWC0", 16, "FRACTAL_Z_3D", 16, {"groups": 2}),
        ("ND", (20, 40), "FRACTAL_NZ", 8, "FRACTAL_NZ_C0_32", 32, {}),
        ("ND", (20, 40), "FRACTAL_NZ", 8, "FRACTAL_NZ_C0_32", 32, {"c0": 8}),
        ("ND", (20, 40), "FRACTAL_NZ_C0_2", 2, "FRACTAL_NZ", 8, {"c0": 8}),
        ("ND", (20, 40), "FRACTAL_NZ", 16, "FRACTAL_Z", 16, {}),
        ("ND", (2, 20, 40), "FRACTAL_ZZ", 16, "FRACTAL_NZ", 16, {}),
    ],
)
def test_private_to_private(plain, shape, src, src_c0, dst, dst_c0, options):
    logical, groups = random_bits(shape, "f4"), options.get("groups", 1)
    source = oracle.pack(logical, plain, src, src_c0, groups, padding=0xFF)
    expected = oracle.pack(logical, plain, dst, dst_c0, groups)
    assert_same_bits(transform(source, src, dst, shape=shape, **options), expected)


def test_one_nz_matrix_to_nc1hwc0_has_a_row_for_each_n():
    expected = oracle.pack(random_bits((18, 20, 2, 3), "f2"), "NCHW", "NC1HWC0", 16)
    matrix = oracle.pack(expected.reshape(18, -1), "ND", "FRACTAL_NZ", 16)
    assert_same_bits(transform(matrix, "FRACTAL_NZ", "NC1HWC0", shape=(18, 20, 2, 3)), expected)


def test_the_shapes_of_the_trans_data_golden_are_read():
    matrix, weights = random_bits((20, 40), "f2"), random_bits((18, 20, 2, 3), "f2")
    with_batch = oracle.pack(matrix, "ND", "FRACTAL_NZ", 16)[None]
    assert_same_bits(transform(with_batch, "NZ", "ND", shape=matrix.shape), matrix)
    unmerged = oracle.pack(weights, "NCHW", "FRACTAL_Z", 16).reshape(2, 2, 3, 2, 16, 16)
    assert_same_bits(transform(unmerged, "FRACTAL_ZN", "NCHW", shape=weights.shape), weights)


@pytest.mark.parametrize(
    ("given", "src", "dst", "options", "message"),
    [
        ((2, 2, 7, 7, 16), "NC1HWC0", "NCHW", {}, "give the logical shape"),
        ((2, 2, 7, 7, 16), "NC1HWC0", "NCHW", {"shape": (2, 40, 7, 7)}, "(2, 3, 7, 7, 16) for NCHW"),
        ((2, 2, 7, 7, 16), "NC1HWC0", "NCHW", {"shape": (2, 20, 7, 7), "c0": 8}, "(2, 3, 7, 7, 8)"),
        ((2, 20, 7, 7), "NC1HWC0", "NCHW", {"shape": (2, 20, 7, 7)}, "NC1HWC0 shape (2, 2, 7, 7, 16)"),
        ((2, 4, 1, 16, 16), "NZ", "ND", {"shape": (4, 16, 32)}, "the array has shape (2, 4, 1, 16, 16)"),
        ((2, 3), "ND", "NZ", {"shape": (3, 2)}, "expected ND shape (3, 2)"),
        ((1, 2, 3, 4), "NCHW", "NHWC", {"shape": (4, 3, 2, 1)}, "the array has shape (1, 2, 3, 4)"),
        ((1, 1, 1, 1), "ND", "NC1HWC0", {}, "NCHW, NHWC, HWCN, CHWN, not ND"),
        ((1, 1, 1, 1), "NCHW", "NCDHW", {}, "different axes"),
        ((1, 1, 1, 1, 1), "NCHW", "NC1HWC0", {}, "NCHW has 4 axes"),
        ((1, 1, 1, 1, 16), "NC1HWC0", "NDC1HWC0", {"shape": (1, 1, 1, 1)}, "only one of them has a D axis"),
        ((1, 1, 16, 16), "NZ", "NC1HWC0", {"shape": (16, 16)}, "in NCHW order"),
        ((1, 5, 1, 1), "NCHW", "FRACTAL_Z_C04", {}, "C <= 4"),
        ((1, 3, 1, 1), "NCHW", "FRACTAL_Z_C04", {"c0": 6}, "multiple of 4"),
        ((1, 2, 1, 1), "NCHW", "C1HWC0", {}, "C <= 1"),
        ((5, 1, 1, 1), "NCHW", "FRACTAL_Z", {"groups": 2}, "does not divide N = 5"),
        ((4, 1, 1, 1), "NCHW", "FRACTAL_Z_WINO", {"groups": 2}, "no grouped form"),
        ((2, 3), "ND", "FRACTAL_NZ_C0_8", {"c0": 16}, "always has C0 = 8"),
        ((2, 3), "ND", "FRACTAL_ZN_RNN", {}, "no verified index map"),
        ((2, 3), "ND", "NZZ", {}, "unknown format 'NZZ'"),
        ((2, 3), "ND", "NZ", {"c0": 0}, "c0 must be"),
        ((2, 3), "ND", "NZ", {"groups": 1.5}, "groups must be"),
        ((2, 3), "ND", "NZ", {"shape": (-1, 3)}, "negative"),
        ((2, 3), "ND", "NZ", {"shape": 6}, "sequence of whole numbers"),
        ((2, 3), "ND", "NZ", {"c0": 2**70}, "does not fit in memory"),
    ],
)
def test_refusals_say_why(given, src, dst, options, message):
    with pytest.raises(LayoutError, match=re.escape(message)):
        transform(np.zeros(given, "f2"), src, dst, **options)


@pytest.mark.parametrize("thing", [np.array([None]), [[1], [2, 3]]])
def test_objects_are_refused(thing):
    with pytest.raises(LayoutError, match="array"):
        transform(thing, "ND", "NZ")
