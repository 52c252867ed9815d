"""Outputs of the upstream converters."""

import hashlib
import json

import numpy as np
import pytest

from opconv.layouts.shapes import storage_mismatch, storage_shape
from opconv.layouts.transforms import transform
from tests.layouts.oracle import assert_same_bits


@pytest.fixture(scope="module")
def vectors(corpus):
    folder = corpus / "layouts"
    if not folder.is_dir():
        pytest.skip(f"{folder} with the layout vectors is missing")
    rows = map(json.loads, (folder / "index.jsonl").read_text(encoding="utf-8").splitlines())
    with np.load(folder / "vectors.npz") as arrays:
        found = [(row, arrays[f"{row['id']}.src"], arrays[f"{row['id']}.dst"]) for row in rows]
    assert len(found) == 164
    return found


def convert(row, array, src, dst):
    return transform(
        array, row[src], row[dst], shape=row["logical_shape"], c0=row["c0"], groups=row["groups"] or 1
    )


def test_every_vector_bit_for_bit(vectors):
    for row, source, expected in vectors:
        assert_same_bits(convert(row, source, "src_format", "dst_format"), expected)


def test_every_vector_with_clean_padding_converts_back(vectors):
    for row, source, expected in vectors:
        if not row.get("dirty_padding"):
            assert_same_bits(convert(row, expected, "dst_format", "src_format"), source)


def test_shape_rules_agree_with_every_vector(vectors):
    for row, _, _ in vectors:
        side = "dst" if row["src_format"] == row["logical_format"] else "src"
        logical = row["logical_shape"], row["logical_format"]
        stored, stored_format, groups = row[f"{side}_shape"], row[f"{side}_format"], row["groups"] or 1
        assert storage_shape(*logical, stored_format, c0=row["c0"], groups=groups) == tuple(stored)
        assert storage_mismatch(*logical, stored, stored_format, groups) is None


def test_large_fractal_z_3d_has_the_upstream_digest():
    shape = (512, 512, 3, 3, 3)
    weights = (np.arange(np.prod(shape), dtype=np.int32) % 251 - 125).astype(np.int8).reshape(shape)
    stored = transform(weights, "NCDHW", "FRACTAL_Z_3D")
    assert stored.shape == (432, 32, 16, 32)
    digest = "4cedd5d8ad667cf91b942a4e10c1efe957ee807be82547927b84732fb5d0b8fd"
    assert hashlib.sha256(stored.tobytes()).hexdigest() == digest
    assert_same_bits(transform(stored, "FRACTAL_Z_3D", "NCDHW", shape=shape), weights)
