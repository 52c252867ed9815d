"""`opconv layout`."""

import io
import sys

import ml_dtypes
import numpy as np
import pytest

from opconv.cli import main
from tests.layouts import oracle
from tests.layouts.oracle import assert_same_bits, random_bits


@pytest.fixture
def layout(tmp_path, monkeypatch, capsys):
    """Run `IN SRC DST OUT [OPTION...]` in this process; give the exit status and standard error."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        path, src, dst, output, *options = line.split()
        arguments = [path, "--from-layout", src, "--to-layout", dst, "-o", output, *options]
        monkeypatch.setattr(sys, "argv", ["opconv", "layout", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, capsys.readouterr().err

    return run


def npy_bytes(array, **options):
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, **options)
    return stream.getvalue()


def test_to_a_dump_and_back_as_a_user_runs_it(opconv, tmp_path):
    logical = random_bits((2, 20, 7, 7), "f2")
    np.save(tmp_path / "x.npy", logical)
    done = opconv(*["layout", "x.npy", "--from-layout", "NCHW", "--to-layout", "NC1HWC0", "-o", "x.bin"])
    assert (done.returncode, done.stdout) == (0, "")
    assert "(2, 2, 7, 7, 16)" in done.stderr
    assert (tmp_path / "x.bin").read_bytes() == oracle.pack(logical, "NCHW", "NC1HWC0", 16).tobytes()
    back = "x.bin --from-layout 5HD --to-layout nchw --shape 2,20,7,7 --dtype fp16 -o y.npy"
    assert opconv("layout", *back.split()).returncode == 0
    assert_same_bits(np.load(tmp_path / "y.npy"), logical)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_fortran_order_and_big_endian(layout, tmp_path, version):
    logical = np.arange(6 * 5 * 2 * 3, dtype="<f4").reshape(6, 5, 2, 3)
    (tmp_path / "w.npy").write_bytes(npy_bytes(np.asfortranarray(logical.astype(">f4")), version=version))
    assert layout("w.npy NCHW FRACTAL_Z w.bin --groups 3 --c0 8")[0] == 0
    assert (tmp_path / "w.bin").read_bytes() == oracle.pack(logical, "NCHW", "FRACTAL_Z", 8, 3).tobytes()


@pytest.mark.parametrize(
    ("dtype", "options", "c0", "loads_as"),
    [
        (ml_dtypes.bfloat16, "", 16, "V2"),
        (ml_dtypes.float8_e5m2, "", 32, "V1"),
        ("complex32", "", 16, "V4"),
        (ml_dtypes.int4, "--dtype int4", 64, "V1"),
        ("u2", "--dtype bf16", 16, "u2"),
    ],
)
def test_extension_dtypes_in_npy_files(layout, dtype, options, c0, loads_as):
    if dtype == "complex32" and not hasattr(ml_dtypes, dtype):
        pytest.skip("this ml_dtypes has no complex32")
    logical = random_bits((3, 70), dtype)
    np.save("x.npy", logical)
    assert layout(f"x.npy ND NZ y.npy {options}")[0] == 0
    assert_same_bits(np.load("y.npy"), oracle.pack(logical.view(loads_as), "ND", "FRACTAL_NZ", c0))


def test_int4_values_are_packed_and_read_back(layout, tmp_path):
    np.save("x.npy", np.array([[1, -1, -8], [7, 0, 2]], "i1"))
    assert layout("x.npy ND NZ x.bin --dtype int4")[0] == 0
    assert (tmp_path / "x.bin").read_bytes() == b"\xf1\x08".ljust(32, b"\0") + b"\x07\x02".ljust(480, b"\0")
    assert layout("x.bin NZ ND y.npy --dtype int4 --shape (2,3)")[0] == 0
    assert np.load("y.npy").view(ml_dtypes.int4).tolist() == [[1, -1, -8], [7, 0, 2]]


@pytest.mark.parametrize(("order", "before", "after"), [("little", 0b000011, 0b000101), ("big", 0xC0, 0xA0)])
def test_uint1_dumps_in_either_bit_order(layout, tmp_path, order, before, after):
    (tmp_path / "m.bin").write_bytes(bytes([before]))
    assert layout(f"m.bin NC CN t.bin --dtype uint1 --shape 2,3 --bit-order {order}")[0] == 0
    assert (tmp_path / "t.bin").read_bytes() == bytes([after])


def test_dump_from_private_to_private(layout, tmp_path):
    logical = random_bits((18, 20, 2, 3), "f4")
    (tmp_path / "x.bin").write_bytes(oracle.pack(logical, "NCHW", "NC1HWC0", 8).tobytes())
    assert layout("x.bin NC1HWC0 FRACTAL_Z z.npy --dtype float --shape 18,20,2,3 --c0 8")[0] == 0
    assert_same_bits(np.load("z.npy"), oracle.pack(logical, "NCHW", "FRACTAL_Z", 8))


def test_an_empty_dump(layout, tmp_path):
    (tmp_path / "x.bin").touch()
    assert layout("x.bin NZ ND y.npy --dtype int4 --shape 0,5")[0] == 0
    assert np.load("y.npy").shape == (0, 5)


STORED = npy_bytes(np.zeros((2, 2, 7, 7, 16), "f2"))


@pytest.mark.parametrize(
    ("content", "line", "messages"),
    [
        (STORED, "x.npy NC1HWC0 NCHW", ["(2, 2, 7, 7, 16)", "--shape"]),
        (STORED, "x.npy NC1HWC0 NCHW --shape 2,40,7,7", ["(2, 3, 7, 7, 16)", "(2, 2, 7, 7, 16)"]),
        (STORED, "x.npy NC1HWC0 NCDHW --shape 2,20,1,7,7", ["not NCDHW"]),
        (STORED, "x.npy ND NZ --shape 2x3", ["--shape takes"]),
        (STORED, "x.npy ND NZ --dtype bfloat16", ["holds float16, not bfloat16"]),
        (STORED, "x.npy ND NZ --dtype quad", ["unknown dtype"]),
        (STORED[:-5], "x.npy ND NZ", ["expected 6272 bytes", "found 6267"]),
        (STORED[:30], "x.npy ND NZ", ["header"]),
        (STORED.replace(b"'shape'", b"'shap' "), "x.npy ND NZ", ["header"]),
        (b"", "x.npy ND NZ", ["not a .npy file"]),
        (npy_bytes(np.array([{}])), "x.npy ND NZ", ["pickled"]),
        (npy_bytes(np.zeros(2, "V1")), "x.npy ND NZ", ["--dtype"]),
        (npy_bytes(np.array([0x21], "u1")), "x.npy ND NZ --dtype int4", ["outside 0 to 15"]),
        (bytes(8), "x.bin ND NZ --shape 2,2", ["--dtype and --shape"]),
        (bytes(8), "x.bin ND NZ --shape 2,2 --dtype float32", ["16 bytes", "(2, 2)", "found 8"]),
        (bytes(512), "x.bin NZ ND --shape 2,2 --dtype float32", ["(1, 1, 16, 16)", "C0 of 8 would fit"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_message_and_no_output(layout, tmp_path, content, line, messages):
    name, src, dst, *options = line.split()
    (tmp_path / name).write_bytes(content)
    status, error = layout(" ".join([name, src, dst, "out.npy", *options]))
    assert status == 2
    assert all(message in error for message in messages), error
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_the_input_is_never_overwritten(layout, tmp_path):
    (tmp_path / "x.npy").write_bytes(STORED)
    status, error = layout("x.npy ND NZ ./x.npy")
    assert (status, "also an input" in error) == (2, True)
    assert (tmp_path / "x.npy").read_bytes() == STORED


def test_a_missing_input(layout):
    status, error = layout("x.npy ND NZ y.npy")
    assert (status, "cannot read x.npy" in error) == (2, True)


def test_a_dump_that_fits_two_block_widths_needs_one_named(opconv, tmp_path):
    matrix = np.arange(256, dtype=np.float32).reshape(16, 16)
    (tmp_path / "x.bin").write_bytes(matrix[:, :8].tobytes() + matrix[:, 8:].tobytes())
    line = [
        "layout",
        "x.bin",
        "--from-layout=NZ",
        "--to-layout=ND",
        "--shape=16,16",
        "--dtype=float32",
        "-oy.npy",
    ]
    assert "give --c0" in opconv(*line).stderr
    opconv(*line, "--c0", "8")
    assert (np.load(tmp_path / "y.npy") == matrix).all()
