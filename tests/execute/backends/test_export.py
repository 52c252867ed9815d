"""Which files a case gets, in process."""

from pathlib import Path

import numpy as np
import pytest
from msgspec.structs import replace

import opconv
from opconv.convert.shared.device_files import shape_words
from opconv.execute.cases import Origin, Task
from opconv.execute.gen_data import _Export, _published
from opconv.execute.workers.handler import guarded
from opconv.model.case import Attr, Case, Compare, Expect, Scalar, Storage, Tensor
from opconv.model.data import Constant, Uniform
from opconv.support.errors import OpconvError
from tests.execute.backends.mock_device import replay_set

VECTOR = Tensor(dtype="float16", shape=(64,))
ADD = Case("Test_case_001_ND_float16", "add", "kernel", (VECTOR, VECTOR), (VECTOR,))


def exported(case, folder, tool="ttk"):
    task = Task(Origin("cases.csv", Path("cases.csv"), Path()), 0, case, case)
    return guarded(_Export(False, tool, folder), task)


def names(staged):
    return sorted(path.name for path in staged.source.rglob("*.bin"))


@pytest.mark.parametrize(("op", "tensors"), [("aclnnAdd", 3), ("aclnnInplaceAdd", 2)])
def test_an_api_gets_a_tensor_for_an_output_that_it_does_not_state(op, tensors, tmp_path):
    case = Case("c", op, "api", (VECTOR, VECTOR, Scalar(None, "float32", Constant(2))))
    files = replay_set(exported(case, tmp_path).source)
    assert [len(files[role]) for role in ("input", "scalar", "golden")] == [tensors, 1, 1]
    np.testing.assert_array_equal(files["golden"][0], files["input"][0] + 2 * files["input"][1])


def test_an_absent_input_has_a_number_for_ttk_and_none_for_msopst(tmp_path, samples):
    [case] = opconv.read(samples / "conv/conv2d/tests/st/msopst/Conv2D_case.json").cases
    # TTK cannot take the sample's filter as it is stored.
    plain = replace(case.inputs[1], storage=None)
    assert names(exported(replace(case, inputs=(case.inputs[0], plain, *case.inputs[2:])), tmp_path))[1:] == [
        "input_0_float16.bin",
        "input_1_float16.bin",
        "input_2_none.bin",
    ]
    assert [name.removeprefix(case.name) for name in names(exported(case, tmp_path, "msopst"))] == [
        "_expect_output_0_float16.bin", "_input_0.bin", "_input_1.bin"
    ]  # fmt: skip


def test_a_golden_stays_wide_for_a_three_way_comparison(tmp_path):
    files = replay_set(exported(replace(ADD, compare=Compare("cross_check")), tmp_path).source)
    first, second = (array.astype(np.float32) for array in files["input"])
    assert files["golden"][0].tobytes() == (first + second).tobytes()


@pytest.mark.parametrize(
    ("change", "verdict", "words"),
    [
        ({"expect": Expect("failure")}, "skip", "expected failure"),
        ({"attrs": (Attr(name="n", type="int", data=Uniform(0, 9)),)}, "skip", "drawn at run time"),
        ({"outputs": (replace(VECTOR, shape=(8,)),)}, "fail", "declared as [8]"),
    ],
)
def test_no_files_for_a_case_that_they_would_not_describe(change, verdict, words, tmp_path):
    result = exported(replace(ADD, **change), tmp_path)
    assert (result.verdict, words in result.reason) == (verdict, True)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("format", "shape", "refused"),
    [
        ("NC1HWC0", (16, 1, 2, 2, 16), False),
        ("FRACTAL_Z", (4, 1, 16, 16), True),
        ("NHWC", (16, 2, 2, 16), True),
    ],
)
def test_no_data_set_for_an_input_that_ttk_cannot_convert_back(format, shape, refused, tmp_path):
    tensor = Tensor(dtype="float16", shape=(16, 16, 2, 2), format="NCHW", storage=Storage(format, shape))
    case = replace(ADD, inputs=(tensor, tensor), outputs=(tensor,))
    answer = exported(case, tmp_path)
    assert hasattr(answer, "source") != refused
    assert not refused or (answer.verdict, f"from {format} back to NCHW" in answer.reason) == ("skip", True)
    assert hasattr(exported(case, tmp_path, "msopst"), "source")


def test_shapes_that_depend_on_the_data_get_a_golden_of_their_own(tmp_path):
    matrix = Tensor(dtype="float16", shape=(4, 6))
    case = replace(ADD, inputs=(matrix, matrix), outputs=(replace(matrix, shape_from_data=True),))
    staged = exported(case, tmp_path)
    assert "golden_1_uint64__shape_9.bin" in names(staged)
    assert replay_set(staged.source)["golden"][1].tolist() == [2**31 + 2, 4, 6, 1, 1, 1, 1, 1, 1]
    assert shape_words([(), (5,)]) == [2**31, *[1] * 8, 1, 5, *[1] * 7]


@pytest.mark.parametrize("tool", ["ttk", "msopst"])
def test_a_read_only_file_is_not_replaced(tool, tmp_path):
    output = tmp_path / "out"
    output.mkdir()
    for _ in range(2):
        assert _published(exported(ADD, tmp_path, tool), tool, output, force=False).verdict == "pass"
    kept = min(output.rglob("*.bin"))
    kept.write_bytes(b"mine")
    kept.chmod(0o444)
    with pytest.raises(OpconvError, match="read-only"):
        _published(exported(ADD, tmp_path, tool), tool, output, force=False)
    assert kept.read_bytes() == b"mine"
