"""Small cases, built from arrays."""

import numpy as np

from opconv.execute.data.elements import cast, name_of
from opconv.execute.references.builtin import find
from opconv.model.case import Absent, Attr, Case, OperandList, Scalar, Tensor, attr_type
from opconv.model.data import Constant, Values
from opconv.operators.ops.op import level_of


def f(*shape, low=-2.0, high=2.0, dtype="float32"):
    """Random values that differ between ranges and shapes, and from one call to the next."""
    return cast(_RANDOM.uniform(low, high, shape), dtype)


def p(*shape):
    return f(*shape, low=0.1, high=0.9)


def i(*values, dtype="int32"):
    return np.array(values, dtype)


_RANDOM = np.random.default_rng(0)


def operand(value):
    if value is None:
        return Absent()
    if isinstance(value, list):
        return OperandList(items=tuple(map(operand, value)))
    if isinstance(value, np.ndarray):
        return Tensor(dtype=name_of(value.dtype), shape=value.shape, data=Values(value.tolist()))
    return Scalar(data=Constant(value))


def case_of(op, *inputs, outputs=None, **attrs):
    stated = tuple(Attr(name=name, type=attr_type(value), value=value) for name, value in attrs.items())
    return Case("example", op, level_of(op), tuple(map(operand, inputs)), outputs, stated)


def both(op, *inputs, **attrs):
    """The outputs by NumPy, and those by torch."""
    case = case_of(op, *inputs, **attrs)
    record = find(case)
    assert record.why_not(case) is None
    return record.expected(case, inputs), record.on_torch(case, inputs, "cpu")


def assert_close(actual, expected, rtol=2e-4):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.kind in "iub":
        np.testing.assert_array_equal(actual, expected)
    else:
        np.testing.assert_allclose(cast(actual, "complex128"), cast(expected, "complex128"), rtol, rtol / 10)
