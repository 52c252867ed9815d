"""torch as a backend, with the fault that the start of each case's name asks for."""

import numpy as np

from opconv.execute.backends.torch_backend import Torch


class Faulty(Torch):
    def run(self, case, inputs):
        fault, (first, *rest) = case.name.partition("-")[0], inputs
        if fault == "empty" and not first.size:
            raise ZeroDivisionError("no block to give to a core")
        if fault == "nan":
            first = np.where(np.isnan(first), 0, first).astype(first.dtype)
        if fault == "optional" and rest and (weight := rest[-1]) is not None:
            rest[-1] = np.ones_like(weight)
        (result,) = super().run(case, [first, *rest])
        if fault == "tail" and (tail := result.nbytes % 32 // result.itemsize):
            result = result.copy()
            result.flat[-tail:] = 0
        return [result]
