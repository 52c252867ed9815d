"""Dtypes and device bytes, against encodings written out from their definitions."""

import math
import struct
import sys

import numpy as np
import pytest

from opconv.layouts import LayoutError
from opconv.layouts.elements import byte_count, from_device_bytes, numpy_dtype, to_device_bytes
from opconv.model.dtypes import DTYPES


def available(name):
    if name in ("hifloat8", "float4_e1m2"):
        pytest.importorskip("en_dtypes")
    return numpy_dtype(name)


@pytest.mark.parametrize(
    ("name", "values", "data"),
    [
        ("bool", [True, False], b"\x01\x00"),
        ("int16", [1, -2], struct.pack("<2h", 1, -2)),
        ("float", [1.5], struct.pack("<f", 1.5)),
        ("bfloat16", [1, -2], b"\x80\x3f\x00\xc0"),
        ("complex32", [1 - 2j], struct.pack("<2e", 1, -2)),
        ("complex64", [1 - 2j], struct.pack("<2f", 1, -2)),
        ("float8_e5m2", [1, -57344], b"\x3c\xfb"),
        ("float8_e4m3fn", [1, -448], b"\x38\xfe"),
        ("float8_e8m0", [1, 2**-126, 8], b"\x7f\x01\x82"),
        ("hifloat8", [0, 1, -1.5, 32768, 2**-22, math.inf], b"\x00\x08\x8c\x6e\x01\x6f"),
        ("float4_e2m1", [0, 0.5, 1, 1.5, 2, 3, 4, 6, -6], b"\x10\x32\x54\x76\x0f"),
        ("float4_e1m2", [0.25, 1.75, -0.5], b"\x71\x0a"),
        ("int4", [1, -1, -8, 7, -2], b"\xf1\x78\x0e"),
        ("uint1", [1, 1, 0, 1, 0, 0, 0, 0, 1], b"\x0b\x01"),
    ],
)
def test_known_encodings(name, values, data):
    assert bytes(to_device_bytes(np.array(values).astype(available(name)))) == data
    assert from_device_bytes(data, name, [len(values)]).tolist() == values


def test_uint1_most_significant_bit_first():
    bits = [1, 1, 0, 1, 0, 0, 0, 0, 1]
    assert bytes(to_device_bytes(np.array(bits, numpy_dtype("uint1")), bit_order="big")) == b"\xd0\x80"
    assert from_device_bytes(b"\xd0\x80", "uint1", [9], bit_order="big").tolist() == bits


@pytest.mark.parametrize("name", DTYPES)
@pytest.mark.parametrize("shape", [(), (0, 3), (3, 5), (4, 128)])
def test_every_dtype_keeps_its_bits(name, shape):
    dtype, bits = available(name), math.prod(shape) * DTYPES[name].bits
    number = int.from_bytes(np.random.default_rng(0).bytes(bits // 8 + 1), "little") % 2**bits
    data = number.to_bytes(math.ceil(bits / 8), "little")
    array = from_device_bytes(data, name, shape)
    assert (array.shape, array.dtype, byte_count(name, shape)) == (shape, dtype, len(data))
    assert bytes(to_device_bytes(array)) == data


def test_bytes_are_row_major_and_little_endian_whatever_the_array():
    array = np.asfortranarray(np.array([[1, 2], [3, 4j]], ">c8"))
    assert bytes(to_device_bytes(array)) == struct.pack("<8f", 1, 0, 2, 0, 3, 0, 0, 4)


def test_without_en_dtypes_only_its_own_types_are_missing(monkeypatch):
    monkeypatch.setitem(sys.modules, "en_dtypes", None)
    for name in DTYPES:
        if name in ("hifloat8", "float4_e1m2"):
            with pytest.raises(LayoutError, match="pip install en_dtypes"):
                numpy_dtype(name)
        else:
            assert numpy_dtype(name).itemsize == math.ceil(DTYPES[name].bits / 8)


def test_refusals():
    with pytest.raises(LayoutError, match=r"expected 2 bytes for int4 shape \(3,\), but found 3"):
        from_device_bytes(bytes(3), "int4", [3])
    with pytest.raises(LayoutError, match="qint8 has no array form"):
        numpy_dtype("qint8")
