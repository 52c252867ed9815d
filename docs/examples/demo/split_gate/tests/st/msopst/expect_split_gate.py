"""The msOpST expectation function of SplitGate."""

import numpy


def gated(x, y):
    value, gate = numpy.split(x["value"], 2, axis=-1)
    return [value / (1 + numpy.exp(-gate))]
