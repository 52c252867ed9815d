import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from opconv.layouts import LayoutError
from opconv.layouts.shapes import storage_mismatch, storage_shape
from opconv.model.formats import PLAIN_FORMATS, PRIVATE_FORMATS


def test_shapes_need_no_numpy(samples):
    code = "import sys, opconv.layouts.shapes, opconv.cli.layout; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=samples.parent).returncode == 0


@pytest.mark.parametrize(
    ("shape", "logical", "stored", "options", "expected"),
    [
        ((2, 20, 7, 7), "nchw", "5HD", {}, (2, 2, 7, 7, 16)),
        ((256, 512, 1, 1, 1), "NCDHW", "FRACTAL_Z_3D", {"dtype": "int8"}, (16, 16, 16, 32)),
        ((40, 1, 3, 2), "NCHW", "FRACTAL_Z", {"groups": 40}, (18, 1, 16, 16)),
        ((512, 96), "ND", "FRACTAL_NZ", {"dtype": "int32", "c0": 2}, (48, 32, 16, 2)),
        ((1, 300), "ND", "FRACTAL_NZ", {"dtype": "uint1"}, (2, 1, 16, 256)),
        ((1, 65), "ND", "FRACTAL_NZ", {"dtype": "fp4_e2m1"}, (2, 1, 16, 64)),
        ((2, 3, 4, 5), "NCHW", "HWCN", {}, (4, 5, 3, 2)),
        ((2, 3), "ND", "NCHW", {}, (2, 3)),
    ],
)
def test_storage_shape(shape, logical, stored, options, expected):
    assert storage_shape(shape, logical, stored, **options) == expected


def test_storage_shape_refuses_what_it_cannot_know():
    with pytest.raises(LayoutError, match="no default C0"):
        storage_shape((2, 3), "ND", "NZ", dtype="string")
    with pytest.raises(LayoutError, match="must be a plain one"):
        storage_shape((1, 1, 16, 16), "NZ", "NZ")


@pytest.mark.parametrize(
    "stated",
    [
        ((2, 20, 7, 7), "NCHW", (2, 3, 7, 7, 8), "NC1HWC0"),
        ((64, 48), "ND", (1, 3, 4, 16, 16), "FRACTAL_NZ"),
        ((2, 3, 64, 48), "ND", (6, 3, 4, 16, 16), "FRACTAL_NZ"),
        ((40,), "ND", (3, 1, 16, 16), "FRACTAL_NZ"),
        ((40,), "ND", (1, 3, 16, 16), "FRACTAL_NZ"),
        ((3, 3, 20, 18), "HWCN", (2, 3, 3, 2, 16, 16), "C1HWNCoC0"),
        ((1, 2, 3, 40, 20), "DHWNC", (18, 1, 16, 32), "FRACTAL_Z_3D_TRANSPOSE"),
        ((18, 20, 2, 3), "NCHW", (2, 2, 3, 2, 16, 16), "FRACTAL_ZN"),
        ((2, 20), "NCHW", (2, 2, 1, 1, 16), "NC1HWC0"),  # an operator that reads two axes as NC
        ((3, 4, 16, 16), "ND", (3, 4, 16, 16), "FRACTAL_NZ"),
        ((3, 4, 16, 16), "FRACTAL_NZ", (3, 4, 16, 16), "FRACTAL_NZ"),
        ((-1, 20, 7, 7), "NCHW", (2, 2, 7, 7, 16), "NC1HWC0"),
        ((2, 20, 7, 7), "ND", (2, 2, 7, 7, 16), "NC1HWC0"),
        ((2, 3), "ND", (1, 1, 16, 16), "FRACTAL_ZN_RNN"),
        ((20,), "NCHW", (20,), "NHWC"),
        ((), "ND", (1,), "ND"),
    ],
)
def test_upstream_variants_and_unknowables_are_no_mismatch(stated):
    assert storage_mismatch(*stated) is None


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        (((2, 20, 7, 7), "NCHW", (2, 1, 7, 7, 16), "NC1HWC0"), (2, 2, 7, 7, 16)),
        (((2, 20, 7, 7), "NCHW", (2, 2, 7, 7, 8), "NC1HWC0"), (2, 3, 7, 7, 8)),
        (((2, 20, 7, 7), "NCHW", (2, 20, 7, 7), "NC1HWC0"), (2, 2, 7, 7, 16)),
        (((20,), "NCHW", (1, 3, 1, 1, 16), "NC1HWC0"), (1, 2, 1, 1, 16)),
        (((64, 48), "ND", (4, 3, 16, 16), "FRACTAL_NZ"), (3, 4, 16, 16)),
        (((64, 64), "ND", (4, 4, 16, 16), "FRACTAL_NZ_C0_32"), (2, 4, 16, 32)),
        (((40, 1, 3, 2), "NCHW", (6, 3, 16, 16), "FRACTAL_Z", 40), (18, 1, 16, 16)),
        (((2, 3, 4, 5), "NCHW", (2, 3, 4, 5), "NHWC"), (2, 4, 5, 3)),
    ],
)
def test_a_mismatch_gives_the_expected_shape(stated, expected):
    assert storage_mismatch(*stated) == expected


shapes = st.lists(st.integers(-1, 40), max_size=6)


@given(shapes, st.sampled_from(sorted(PLAIN_FORMATS)), shapes, st.integers(0, 4))
def test_mismatch_never_raises_and_accepts_its_own_advice(shape, logical, stated, groups):
    for stored in [*PLAIN_FORMATS, *PRIVATE_FORMATS, "unheard of"]:
        expected = storage_mismatch(shape, logical, stated, stored, groups)
        assert expected is None or storage_mismatch(shape, logical, expected, stored, groups) is None
