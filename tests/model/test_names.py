import ml_dtypes
import numpy as np
import pytest

from opconv.model.dtypes import DTYPES, dtype_name
from opconv.model.formats import format_name, permuted


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("fp16", "float16"), ("torch.half", "float16"), (" BF16 ", "bfloat16"), ("float", "float32"),
        ("DT_FLOAT", "float32"), ("double", "float64"), ("int", "int32"), ("s8", "int8"), ("int1", "uint1"),
        ("fp8e4m3", "float8_e4m3fn"), ("hif8", "hifloat8"), ("c64", "complex64"), ("flaot16", None), ("", None),
    ],
)  # fmt: skip
def test_dtype_spellings(spelling, name):
    assert dtype_name(spelling) == name


@pytest.mark.parametrize(
    "name", ["float16", "bfloat16", "float32", "float64", "float8_e5m2", "float8_e4m3fn", "complex64"]
)
def test_float_limits_agree_with_the_array_libraries(name):
    limits = ml_dtypes.finfo(np.dtype(name))
    assert (DTYPES[name].low, DTYPES[name].high) == (float(limits.min), float(limits.max))


@pytest.mark.parametrize("name", [name for name in DTYPES if "int" in name and name != "uint1"])
def test_integer_limits_agree_with_the_array_libraries(name):
    limits = ml_dtypes.iinfo(np.dtype(name))
    assert (DTYPES[name].low, DTYPES[name].high, DTYPES[name].bits) == (limits.min, limits.max, limits.bits)


@pytest.mark.parametrize(
    ("spelling", "name"),
    [
        ("nchw", "NCHW"),
        ("NZ", "FRACTAL_NZ"),
        ("ACL_FORMAT_ND", "ND"),
        ("C1HWNCOC0", "C1HWNCoC0"),
        ("NCWH", None),
    ],
)
def test_format_spellings(spelling, name):
    assert format_name(spelling) == name


def test_permuted():
    assert permuted((1, 2, 3, 4), "NCHW", "NHWC") == (1, 3, 4, 2)
    assert permuted((1, 2, 3), "NCHW", "NHWC") is None
    assert permuted((1, 2), "ND", "NC") is None
