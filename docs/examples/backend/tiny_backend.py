"""A backend for three kernels. A real one would launch them on its device in `run`."""

import numpy as np

import opconv

KERNELS = {"add": np.add, "minimum": np.minimum, "less": np.less}


class Tiny(opconv.Backend):
    arrays = "logical"  # leave this out to get and give tensors as the device stores them

    def why_not(self, case):
        if case.level != "kernel" or case.op.lower() not in KERNELS:
            return f"tiny has no {case.op}"
        return None

    def run(self, case, inputs):
        return [KERNELS[case.op.lower()](*inputs)]
