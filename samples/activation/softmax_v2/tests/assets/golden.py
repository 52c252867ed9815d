"""A TTK golden: inputs by position, attributes and facts about the row by keyword."""

import numpy as np

__golden__ = {"kernel": {"softmax_v2": "softmax_golden"}}


def softmax_golden(x, *, axes=(-1,), **kwargs):
    axes = tuple(axes)
    powers = np.exp(x - x.max(axes, keepdims=True))
    return (powers / powers.sum(axes, keepdims=True)).astype(kwargs["output_dtypes"][0])
