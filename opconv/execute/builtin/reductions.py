"""Reductions, scans and softmax."""

from typing import Any

import numpy as np

from opconv.execute.builtin.common import axes_of, total
from opconv.execute.builtin.record import Operator


def softmax(x: Any, axes: Any) -> Any:
    e = np.exp(x - x.max(axes, keepdims=True, initial=-np.inf))
    return e / total(e, axes, True)


OPERATORS = [
    Operator(
        "reduce_sum",
        lambda x, axes, *, keep_dims=False: total(x, axes_of(x, axes), keep_dims),
        lambda x, axes, keep: x.sum(axes, keep),
        lists="axes",
        ignores="noop_with_empty_axes",
    ),
    Operator(
        "arg_min",
        lambda x, dimension: x.argmin(dimension),
        "argmin",
        numbers="dimension",
        ignores="dtype",
        widens=False,
    ),
    Operator(
        "softmax_v2",
        lambda x, *, axes=-1: softmax(x, axes),
        "softmax",
        numbers="axes",
        ignores="half_to_float",
    ),
    Operator("aclnnSoftmax torch.softmax", lambda x, *, dim: softmax(x, dim), "softmax"),
]
