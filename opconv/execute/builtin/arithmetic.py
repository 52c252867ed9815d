"""Element-wise arithmetic, comparison and logic."""

from functools import partial, reduce

import numpy as np

from opconv.execute.builtin.common import torch
from opconv.execute.builtin.record import Operator

ANY = "bool int float complex"
rounded = partial(Operator, elementwise=True)
exact = partial(Operator, elementwise=True, widens=False)
real = partial(Operator, elementwise=True, floating=True)
bits = partial(exact, kinds="bool int")

OPERATORS = [
    rounded("add", lambda x1, x2: x1 + x2, "add", kinds=ANY),
    rounded("sub", lambda x1, x2: x1 ^ x2 if x1.dtype == bool else x1 - x2, "sub", kinds=ANY),
    rounded(
        "aclnnAdd torch.add",
        lambda x, other, *, alpha=1: x + alpha * other,
        lambda x, other, alpha: torch.add(x, other, alpha=alpha),
    ),
    rounded(
        "aclnnSub torch.sub",
        lambda x, other, *, alpha=1: x - alpha * other,
        lambda x, other, alpha: torch.sub(x, other, alpha=alpha),
    ),
    rounded("add_n", lambda x: reduce(np.add, x), lambda x: reduce(torch.add, x), gathers="x", ignores="N"),
    exact("minimum aclnnMinimum torch.minimum", lambda x1, x2: np.minimum(x1, x2), "minimum"),
    exact("less", lambda x1, x2: x1 < x2, "lt"),
    exact(
        "ada_cast",
        lambda x, *, pixel=65535: np.minimum(
            x.astype(np.float32) * (np.float32(1) / np.float32(pixel)), 65504
        ).astype(np.float16),
        lambda x, pixel: (
            (x.float() * torch.tensor(float(pixel), device=x.device).reciprocal()).clamp(max=65504).half()
        ),
    ),
]
