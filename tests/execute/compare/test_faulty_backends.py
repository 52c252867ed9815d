"""Verdicts can fail: backends that are wrong in one way each, through the real test body."""

from pathlib import Path

import numpy as np
import pytest

from opconv.execute.backends.base import Backend
from opconv.execute.cases import Origin, Task
from opconv.execute.check.case import run_case
from opconv.execute.compare.options import NAMES
from opconv.model.case import Case, Storage, Tensor
from opconv.model.data import Uniform

SHAPE, BLOCKED = (2, 32, 16, 16), (2, 2, 16, 16, 16)
PLACE = (1, 0, 3, 4, 5)  # channel 5 of the logical tensor


class Add(Backend):
    def __init__(self, fault):
        self.fault = fault

    def why_not(self, case):
        return None

    def run(self, case, inputs):
        return self.fault(inputs[0] + inputs[1])


def judged(fault, method, dtype="float16"):
    form = {"dtype": dtype, "shape": SHAPE, "format": "NCHW", "storage": Storage("NC1HWC0", BLOCKED)}
    given = Tensor(**form, data=Uniform(-20, 20))
    case = Case("case", "add", "kernel", (given, given), (Tensor(**form),))
    task = Task(Origin("cases.csv", Path("cases.csv"), Path()), 0, case, case)
    return run_case(task, Add(fault), compare=method)


def one_element(change):
    def fault(total):
        total[PLACE] = change(total[PLACE])
        return [total]

    return fault


def as_nchw(total):
    return [total.transpose(0, 1, 4, 2, 3).reshape(BLOCKED)]


ALWAYS_CAUGHT = {
    "NaN": (one_element(lambda _: np.nan), "at [1, 5, 3, 4]: got nan"),
    "infinity": (one_element(lambda _: np.inf), "at [1, 5, 3, 4]: got inf"),
    "zeros": (lambda total: [total * 0], "elements differ"),
    "shape": (lambda total: [total.reshape(SHAPE)], "the shape [2, 32, 16, 16]"),
    "dtype": (lambda total: [total.astype(np.float32)], "gives float32"),
    "no list": (lambda total: None, "returned nothing"),
    "empty list": (lambda total: [], "returned nothing"),
    "short bytes": (lambda total: [total.tobytes()[:-2]], "but found 32766"),
    "long bytes": (lambda total: [total.tobytes() + b"\0\0"], "but found 32770"),
}


@pytest.mark.parametrize("method", NAMES)
def test_a_right_backend_passes(method):
    assert judged(lambda total: [total], method).verdict == "pass"
    assert judged(lambda total: [total.tobytes()], method, "int32").verdict == "pass"


@pytest.mark.parametrize("method", NAMES)
def test_what_every_method_catches(method):
    for name, (fault, words) in ALWAYS_CAUGHT.items():
        result = judged(fault, method)
        assert (result.verdict, words in result.reason) == ("fail", True), (name, result.reason)


@pytest.mark.parametrize("dtype", ["float16", "int32"])
@pytest.mark.parametrize("method", NAMES)
def test_a_swapped_layout_is_caught_unless_order_does_not_count(method, dtype):
    assert judged(as_nchw, method, dtype).verdict == ("pass" if method == "distribution" else "fail")


@pytest.mark.parametrize(
    ("dtype", "error", "forgiving"),
    [
        # Of 16,384 elements, close lets 16 be wrong by any amount.
        ("float16", 50, {"close", "cosine", "distribution"}),
        ("int32", 50, {"distribution"}),
        ("int8", 50, {"distribution"}),
    ],
)
def test_one_wrong_element(dtype, error, forgiving):
    results = {name: judged(one_element(lambda value: value + error), name, dtype) for name in NAMES}
    assert {name for name, result in results.items() if result.verdict != "fail"} == forgiving
    for name in results.keys() - forgiving:
        assert "1 of 16384 elements differs" in results[name].reason
        assert "worst at [1, 5, 3, 4]" in results[name].reason


def test_one_element_that_is_wrong_in_its_last_bit():
    fault = one_element(lambda value: np.nextafter(value, np.float16(99)))
    assert {name for name in NAMES if judged(fault, name).verdict == "fail"} == {"binary", "equal"}
