"""Every record, walked generically."""

import itertools
import pickle
import subprocess
import sys
from collections import Counter
from operator import attrgetter
from pathlib import Path

import numpy as np
import pytest
import torch

from opconv.execute.data.elements import cast, name_of
from opconv.execute.data.torch_values import to_numpy, to_torch
from opconv.execute.errors import Skip
from opconv.execute.references.builtin import OPERATORS, find
from opconv.execute.references.builtin.conversion import CallConversion
from opconv.execute.references.builtin.parameters import REQUIRED
from opconv.model.names import operator_key
from opconv.model.promotion import kind_rank
from opconv.operators.ops import Impossible, Outputs, infer_outputs
from opconv.operators.ops.op import level_of
from tests.execute.references.builtin import listing
from tests.execute.references.builtin.calls import assert_close, both, case_of, f, p
from tests.execute.references.builtin.examples import EXAMPLES

NAMES = [name for record in OPERATORS for op in record.ops for name in op.names]
SPECIAL = [0.0, -0.0, 1.0, -1.0, 0.5, -2.5, 30.0, -30.0, np.inf, -np.inf, np.nan]


def needed(record):
    return [
        name for name, default in record.parameters.defaults.items() if default is REQUIRED and name != "case"
    ]


def takes_any_tensors(record):
    return (
        record.elementwise and record.name != "cast" and set(needed(record)) <= set(record.parameters.inputs)
    )


def plain_examples(record):
    """What an element-wise record needs no table for."""

    def inputs(make):
        sizes = {"scalar": 1, "weight": 1, "scalars": 2} if record.gathers else {}
        return [
            [make(4), make(3)] if name in record.gathers.split() else make(sizes.get(name, 8))
            for name in needed(record)
        ]

    if not takes_any_tensors(record) or record.name == "add_n":
        return []
    makers = [p, f] if "float" in record.kinds else []
    makers += [lambda size: f(size, low=1, high=6, dtype="int32")] if "int" in record.kinds else []
    return [(inputs(make), {}) for make in makers]


CALLS = {record.name: [*EXAMPLES.get(record.name, []), *plain_examples(record)] for record in OPERATORS}


@pytest.mark.parametrize("name", CALLS)
def test_numpy_and_torch_agree(name):
    assert CALLS[name], "add an example to examples.py"
    for inputs, attrs in CALLS[name]:
        expected, actual = both(name, *inputs, **attrs)
        compared = [(got, wanted) for got, wanted in zip(actual, expected, strict=True) if wanted is not None]
        assert compared
        for got, wanted in compared:
            assert_close(got, wanted)


def test_every_reference_agrees_with_its_row(monkeypatch):
    """A reference is given its row's dtype, so what it computed must be of that kind before it is rounded."""
    computed, deliver = [], CallConversion._output

    def noting(self, place, result, declared):
        computed.append(None if result is None else name_of(np.asarray(result).dtype))
        return deliver(self, place, result, declared)

    monkeypatch.setattr(CallConversion, "_output", noting)
    unshaped = set()
    for record in OPERATORS:
        has_shapes = False
        for inputs, attrs in CALLS[record.name]:
            computed.clear()
            case = case_of(record.name, *inputs, **attrs)
            outputs, answer = record.expected(case, inputs), infer_outputs(case)
            assert not isinstance(answer, Impossible), record.name
            is_rounded = record.floating and outputs[0].dtype.kind == "i"  # as HardSigmoid is, of integers
            for dtype, output in zip(computed, outputs, strict=True):
                if output is not None and not case.outputs and not is_rounded:
                    assert kind_rank(dtype) == kind_rank(name_of(output.dtype)), record.name
                    assert output.dtype != np.float64, record.name
            shapes = answer.shapes if isinstance(answer, Outputs) else ()
            due = [shape for one in shapes for shape in (one if isinstance(one, list) else [one])]
            for shape, output in zip(due, outputs, strict=False):
                if shape is not None and output is not None:
                    assert output.shape == shape or {*shape, *output.shape} <= {1}, record.name
                    has_shapes = True
        unshaped |= set() if has_shapes else {record.name}
    # The data decides these shapes. The convolutions' examples have no formats, which their rule needs.
    assert unshaped == {"masked_select_v3", "unique_consecutive", "conv2d", "conv3dv2"}


def test_they_agree_on_zeros_infinities_and_nan():
    for record in OPERATORS:
        if (
            takes_any_tensors(record)
            and "float" in record.kinds
            and not record.gathers
            and len(needed(record)) <= 3
        ):
            grid = np.array(list(itertools.product(SPECIAL, repeat=len(needed(record)))), np.float32)
            expected, actual = both(record.name, *grid.T.copy())
            np.testing.assert_allclose(actual[0], expected[0], 2e-4, 2e-5, err_msg=record.name)


def test_no_function_changes_its_inputs():
    for name, calls in CALLS.items():
        inputs, attrs = calls[0]
        before = pickle.dumps(inputs)
        both(name, *inputs, **attrs)
        assert pickle.dumps(inputs) == before, name


def test_a_record_computes_what_its_torch_names_do():
    compared = 0
    for name in NAMES:
        record = find(case_of(name))
        for inputs, attrs in CALLS[record.name] if level_of(name) == "framework" else ():
            try:
                real = attrgetter(name.removeprefix("torch."))(torch)(*map(to_torch, inputs), **attrs)
            except (TypeError, RuntimeError):  # the example is one for the kernel or the aclnn API
                continue
            reals = real if isinstance(real, tuple) else [real]
            for got, wanted in zip(both(name, *inputs, **attrs)[0], reals, strict=True):
                assert_close(got, to_numpy(wanted))
                compared += 1
    assert compared > 250


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_half_types_are_rounded_once(dtype):
    inputs = [f(500, dtype=dtype) for _ in range(3)]
    once = cast(cast(inputs[0], "float64") * cast(inputs[1], "float64") + cast(inputs[2], "float64"), dtype)
    assert (inputs[0] * inputs[1] + inputs[2] != once).any()
    for [side] in both("fused_mul_add", *inputs):
        assert side.tobytes() == once.tobytes()


def test_a_dtype_that_torch_lacks_is_skipped_there_only():
    x = cast(np.array([-3, 2]), "int4")
    case = case_of("abs", x)
    assert find(case).expected(case, [x])[0].tolist() == [3, 2]
    with pytest.raises(Skip, match="torch has no int4"):
        find(case).on_torch(case, [x], "cpu")


def test_each_name_has_one_record_and_each_example_a_record():
    assert [key for key, count in Counter(map(operator_key, NAMES)).items() if count > 1] == []
    assert set(EXAMPLES) <= set(CALLS)


def test_the_references_run_without_torch():
    program = """
import sys
sys.modules["torch"] = sys.modules["scipy"] = None
from tests.execute.references.builtin.calls import case_of, find
from tests.execute.references.builtin.examples import EXAMPLES
for name, calls in EXAMPLES.items():
    for inputs, attrs in calls:
        find(case := case_of(name, *inputs, **attrs)).expected(case, inputs)
"""
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(__file__).parents[4])


def test_the_list_in_the_docs_is_current():
    page = listing.PAGE.read_text(encoding="utf-8")
    assert page == listing.updated(page), "run python -m tests.execute.references.builtin.listing"
