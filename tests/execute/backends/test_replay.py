"""Dumps of a run that drew its own inputs, right and wrong, under each tool's names."""

from pathlib import Path

import numpy as np
import pytest
from ml_dtypes import bfloat16, int4
from msgspec.structs import replace

from opconv.convert.shared.device_files import numbered_slots
from opconv.convert.ttk.device_files import TtkFiles, _folder_name
from opconv.execute.backends.replay import Replay
from opconv.execute.cases import Origin, Task
from opconv.execute.check.case import run_case
from opconv.execute.check.replay import Replayer
from opconv.execute.gen_data import _Export
from opconv.execute.workers.handler import guarded
from opconv.model.case import Absent, Attr, Case, Expect, OperandList, Reference, Scalar, Storage, Tensor
from opconv.model.data import Constant, Uniform
from tests.execute.backends.mock_device import dump

MATRIX = Tensor(dtype="float16", shape=(4, 8))
ADD = Case("case_1", "add", "kernel", (MATRIX, MATRIX), (MATRIX,))
FIRST, SECOND = np.random.default_rng(0).uniform(-9, 9, (2, 4, 8)).astype(np.float16)
TOTAL = FIRST + SECOND


def task_of(case):
    return Task(Origin("cases.csv", Path("cases.csv"), Path()), 0, case, case)


def replayed(folder, case=ADD):
    return guarded(Replayer(False, str(folder)), task_of(case))


@pytest.fixture(params=["flat", "folders"])
def write(request, tmp_path):
    """Dumps the inputs, and gives a function that dumps outputs."""

    def outputs(*arrays, **options):
        dump(tmp_path, request.param, ADD.name, "output", arrays, **options)

    dump(tmp_path, request.param, ADD.name, "input", [FIRST, SECOND])
    return outputs


@pytest.mark.parametrize("mode", ["", "dyn", "cst", "bin"])
@pytest.mark.parametrize(("suffix", "output"), [(".bin", TOTAL), (".npy", TOTAL), (".npy", TOTAL.ravel())])
def test_a_right_dump_passes(write, tmp_path, mode, suffix, output):
    write(output, mode=mode, suffix=suffix)
    assert replayed(tmp_path).verdict == "pass"


@pytest.mark.parametrize("suffix", [".bin", ".npy"])
@pytest.mark.parametrize(
    "outputs",
    [
        [TOTAL + np.eye(4, 8, dtype=np.float16) * 5],
        [TOTAL.ravel()[:-1]],
        [TOTAL[:0]],
        [np.append(TOTAL, np.float16(0))],
        [np.tile(TOTAL, 4000)],
        [TOTAL.T.copy()],
        [TOTAL.astype(np.float32)],
        [TOTAL, TOTAL],
    ],
)
def test_a_wrong_dump_fails(write, tmp_path, outputs, suffix):
    write(*outputs, suffix=suffix)
    assert replayed(tmp_path).verdict == "fail"


def test_the_dtype_in_a_name_counts(tmp_path):
    dump(tmp_path, "folders", ADD.name, "input", [FIRST, SECOND])
    dump(tmp_path, "folders", ADD.name, "output", [TOTAL.view(np.int16)])
    assert "should hold float16" in replayed(tmp_path).reason


def test_a_missing_output_fails(write, tmp_path):
    write(TOTAL)
    result = replayed(tmp_path, replace(ADD, outputs=(MATRIX, MATRIX)))
    assert (result.verdict, result.reason) == ("fail", "the dump has no file for output 1\nin mode dyn")


@pytest.mark.parametrize("wrong", ["dyn", "cst", "bin"])
def test_no_mode_is_passed_over(write, tmp_path, wrong):
    for mode in ("dyn", "cst", "bin"):
        write(-TOTAL if mode == wrong else TOTAL, mode=mode)
    result = replayed(tmp_path)
    assert (result.verdict, result.reason.split("\n")[-1]) == ("fail", f"in mode {wrong}")
    assert run_case(task_of(ADD), Replay(str(tmp_path))).verdict == "error"


def test_modes_may_differ_within_the_tolerance(write, tmp_path):
    write(TOTAL, mode="dyn")
    write(np.nextafter(TOTAL, np.float16(0)), mode="cst")
    result = replayed(tmp_path)
    assert (result.verdict, result.reason.endswith("in modes cst, dyn")) == ("pass", True)


def test_a_run_that_left_no_output_fails(write, tmp_path):
    result = replayed(tmp_path)
    assert (result.verdict, "inputs but no output" in result.reason) == ("fail", True)
    write(TOTAL)
    for name in ("case", "case_10", "*", "../dump/case_1", "case_1\0"):
        result = replayed(tmp_path, replace(ADD, name=name))
        assert (result.verdict, "no dump of it" in result.reason) == ("fail", True)


def test_no_dump_is_due_where_none_could_be_judged(tmp_path):
    for change in ({"op": "home_made"}, {"expect": Expect("failure")}, {"backward": True}):
        assert replayed(tmp_path, replace(ADD, **change)).verdict == "skip"


def test_a_mode_that_died_fails(write, tmp_path):
    write(TOTAL, mode="dyn")
    dump(tmp_path, "flat", ADD.name, "input", [FIRST, SECOND], mode="cst")
    result = replayed(tmp_path)
    assert (result.verdict, result.reason.endswith("no output in mode cst")) == ("fail", True)


def test_one_dump_does_not_pass_two_cases(write, tmp_path):
    write(TOTAL)
    first, other = task_of(ADD), task_of(replace(ADD, name="other"))
    replayer = Replayer(False, str(tmp_path))
    assert guarded(replayer.among([first, other]), first).verdict == "pass"
    assert guarded(replayer.among([first, first]), first).verdict == "error"


@pytest.mark.parametrize("suffix", [".bin", ".npy"])
@pytest.mark.parametrize(
    "storage", [Storage(shape=(8, 4), strides=(1, 4)), Storage(shape=(5, 12), strides=(12, 1), offset=3)]
)
def test_a_dumped_input_of_an_api_is_its_view(tmp_path, storage, suffix):
    case = Case("c", "aclnnAbs", "api", (replace(MATRIX, storage=storage),), (MATRIX,))
    dump(tmp_path, "folders", "c", "input", [FIRST], mode="", suffix=suffix)
    dump(tmp_path, "folders", "c", "output", [abs(FIRST)], mode="")
    assert replayed(tmp_path, case).verdict == "pass"
    (tmp_path / "c").mkdir()  # a replay set that the run did not use
    np.zeros(storage.shape, np.float16).tofile(tmp_path / "c/input_0_float16.bin")
    assert replayed(tmp_path, case).verdict == "pass"
    dump(tmp_path, "folders", "c", "output", [abs(FIRST).reshape(8, 4).T.copy()], mode="")
    assert replayed(tmp_path, case).verdict == "fail"


def test_an_input_of_gen_data_among_the_outputs_is_still_the_buffer(tmp_path):
    view = replace(MATRIX, storage=Storage(shape=(8, 4), strides=(1, 4)))
    case = Case("c", "aclnnAbs", "api", (view,), (MATRIX,))
    folder = guarded(_Export(False, "ttk", tmp_path), task_of(case)).source.rename(tmp_path / "c")
    buffer = np.fromfile(folder / "input_0_float16.bin", np.float16).reshape(8, 4)
    abs(buffer.T).tofile(folder / "output_0_float16.bin")
    assert replayed(tmp_path, case).verdict == "pass"


def test_of_an_aclnn_list_only_the_first_member_need_be_dumped(tmp_path):
    pair = OperandList(items=(MATRIX, MATRIX))
    case = Case(
        "c", "aclnnForeachAbs", "api", (pair,), (pair,), reference=Reference("function", "torch._foreach_abs")
    )
    dump(tmp_path, "folders", "c", "input", [FIRST, SECOND], mode="")
    dump(tmp_path, "folders", "c", "output", [abs(FIRST)], mode="")
    result = replayed(tmp_path, case)
    assert (result.verdict, "1 list member not compared" in result.reason) == ("pass", True)
    assert replayed(tmp_path, replace(case, op="foreach_abs", level="kernel")).verdict == "fail"
    for outputs in ([FIRST], [abs(FIRST), SECOND]):
        dump(tmp_path, "folders", "c", "output", outputs, mode="")
        assert replayed(tmp_path, case).verdict == "fail"


def test_a_pickle_is_not_loaded(write, tmp_path):
    write(TOTAL, suffix=".pt")
    assert replayed(tmp_path).verdict == "skip"
    write(np.array([{}]), suffix=".npy")
    assert replayed(tmp_path).verdict == "fail"


def test_inputs_that_do_not_fit_are_an_error(tmp_path):
    dump(tmp_path, "flat", ADD.name, "output", [TOTAL])
    result = replayed(tmp_path)
    assert (result.verdict, "the dump has no inputs" in result.reason) == ("fail", True)
    for inputs, words in [([FIRST], "has 1 input, but the case has 2"), ([FIRST, SECOND[1:]], "found 48")]:
        dump(tmp_path, "flat", ADD.name, "input", inputs)
        result = replayed(tmp_path)
        assert (result.verdict, words in result.reason) == ("error", True)


def test_the_prefix_of_a_row_names_its_dump(write, tmp_path):
    write(TOTAL)
    assert replayed(tmp_path, replace(ADD, name="x", extras={"dump_file_prefix": "case_1"})).verdict == "pass"


@pytest.mark.parametrize("given", ["", "Add", "Add/run/out", "Add/run/out/result_files"])
def test_msopst_from_any_of_its_folders(tmp_path, given):
    run = tmp_path / "Add/run/out"
    dump(run / "test_data/data", "flat", ADD.name, "input", [FIRST, SECOND], mode="")
    dump(run / "result_files", "flat", ADD.name, "output", [TOTAL], mode="")
    assert replayed(tmp_path / given).verdict == "pass"
    (run / "result_files/result.txt").write_text("1  case_1  [fail]\n")
    assert replayed(tmp_path / given).verdict == "error"


def test_an_api_with_a_view_and_a_scalar(tmp_path):
    view = replace(MATRIX, storage=Storage(shape=(8, 8), strides=(1, 8), offset=2))
    case = Case("c", "aclnnAdd", "api", (view, MATRIX, Scalar(None, "float32", Constant(2))), (MATRIX,))
    FIRST.tofile(tmp_path / "c_input_tensor_0.bin")
    SECOND.tofile(tmp_path / "c_input_tensor_1.bin")
    (FIRST + 2 * SECOND).tofile(tmp_path / "c_output_0.bin")
    assert replayed(tmp_path, case).verdict == "pass"
    drawn = replace(case, inputs=(view, MATRIX, Scalar(None, "float32", Uniform(1, 3))))
    for unknowable in (drawn, replace(case, attrs=(Attr(type="int", data=Uniform(1, 3)),))):
        assert "drew a parameter" in replayed(tmp_path, unknowable).reason


@pytest.mark.parametrize("suffix", [".bin", ".npy"])
def test_inputs_of_every_kind_are_decoded(tmp_path, suffix):
    tensors = [Tensor(dtype=dtype, shape=(2, 2)) for dtype in ("bfloat16", "int4", "uint1", "complex32")]
    case = Case("c", "op", "kernel", (OperandList(items=tuple(tensors[:2])), Absent(), *tensors[2:]))
    arrays = {
        0: np.array([[1, 2], [3, 4]], bfloat16),
        1: np.uint8([0xF1, 0x32]) if suffix == ".bin" else np.array([[1, -1], [2, 3]], int4),
        3: np.uint8([0b1001_0000]),
        4: np.arange(8, dtype=np.float16).reshape(2, 2, 2),
    }
    for index, array in arrays.items():
        path = tmp_path / f"c_dyn_input_{index}{suffix}"
        np.save(path, array) if suffix == ".npy" else array.tofile(path)
    (brain, nibbles), absent, bits, pairs = Replay(str(tmp_path)).inputs(case)
    assert absent is None
    assert [array.astype(int).tolist() for array in (brain, nibbles, bits)] == [
        [[1, 2], [3, 4]], [[1, -1], [2, 3]], [[1, 0], [0, 1]]
    ]  # fmt: skip
    assert pairs.astype(np.complex64).tolist() == [[1j, 2 + 3j], [4 + 5j, 6 + 7j]]


@pytest.mark.parametrize(
    "hidden", [np.uint64([2**31 + 2, 3, 2, *[1] * 6]), np.uint32([2, 3, 2, *[0] * 15]).view(np.uint64)]
)
def test_ttk_reports_shapes_in_a_last_output(tmp_path, hidden):
    case = replace(ADD, outputs=(replace(MATRIX, shape_from_data=True),))
    dump(tmp_path, "flat", case.name, "output", [TOTAL, hidden])
    [output] = Replay(str(tmp_path)).run(case, [])
    assert output.tolist() == TOTAL.ravel()[:6].reshape(3, 2).tolist()


def test_ttk_names():
    assert [_folder_name(name) for name in ("a.b-c_1", "x" * 120)] == ["a.b-c_1", "x" * 120]
    assert [_folder_name(name)[:-12] for name in ("_a b/c.", "..", "x" * 121)] == [
        "a_b_c-",
        "case-",
        "x" * 96 + "-",
    ]
    assert TtkFiles().name(None, "golden", 0, "complex32", (3,)) == "golden_0_float16__shape_3x2.bin"
    assert TtkFiles().name(None, "golden", 1, "uint1", (3, 3)) == "golden_1_uint8__shape_2.bin"
    assert TtkFiles().name(None, "input", 2, None, ()) == "input_2_none.bin"


def test_an_api_numbers_its_tensors_in_call_order():
    inputs = (MATRIX, OperandList(items=(MATRIX, MATRIX)), Scalar(), Absent())
    case = Case(
        "c", "aclnnX", "api", inputs, (MATRIX, replace(MATRIX, in_place=0)), call=("inputs[0]", "outputs[0]")
    )
    tensors, scalars = numbered_slots(case)
    assert [[place for _, place in slots] for slots in (tensors, scalars)] == [[0, None, 1, 2], [3, 4]]
