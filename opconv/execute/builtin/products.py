"""Products of vectors and matrices."""

from typing import Any

import numpy as np

from opconv.execute.builtin.common import torch, total
from opconv.execute.builtin.record import Operator

# Each may lower a device's precision, which is for the comparison to allow.
_PRECISION = "enable_hf32 cubeMathType"


def _matmul(x1: Any, x2: Any, bias: Any, transpose_x1: bool, transpose_x2: bool) -> Any:
    y = (x1.swapaxes(-1, -2) if transpose_x1 else x1) @ (x2.swapaxes(-1, -2) if transpose_x2 else x2)
    return y if bias is None else y + bias


def _torch_matmul(x1: Any, x2: Any, bias: Any, transpose_x1: bool, transpose_x2: bool) -> Any:
    y = torch.matmul(x1.mT if transpose_x1 else x1, x2.mT if transpose_x2 else x2)
    return y if bias is None else y.add(bias)


def _add_product(x: Any, x1: Any, x2: Any, *, beta: float = 1, alpha: float = 1) -> Any:
    return alpha * (x1 @ x2) + (beta * x if beta else 0)  # with beta 0, a NaN in x does not count


def _cross(x1: Any, x2: Any, *, dim: int = -1) -> Any:
    return np.roll(x1, -1, dim) * np.roll(x2, 1, dim) - np.roll(x1, 1, dim) * np.roll(x2, -1, dim)


def _matrices(names: str, numpy: Any, counterpart: Any) -> Operator:
    return Operator(names, numpy, counterpart, kinds="float", ignores=_PRECISION, only={"offset_x": [0]})


OPERATORS: list[Operator] = [
    _matrices(
        "mat_mul_v3 mat_mul_v2 mat_mul",
        lambda x1, x2, bias=None, *, transpose_x1=False, transpose_x2=False: _matmul(
            x1, x2, bias, transpose_x1, transpose_x2
        ),
        _torch_matmul,
    ),
    _matrices(
        "batch_mat_mul_v3 batch_mat_mul_v2 batch_mat_mul",
        lambda x1, x2, bias=None, *, adj_x1=False, adj_x2=False: _matmul(x1, x2, bias, adj_x1, adj_x2),
        _torch_matmul,
    ),
    _matrices(
        "aclnnMatmul aclnnMm aclnnMv aclnnBatchMatMul torch.matmul torch.mm torch.mv torch.bmm",
        lambda x, other: x @ other,
        "matmul",
    ),
    _matrices(
        "aclnnAddmm torch.addmm",
        _add_product,
        lambda x, x1, x2, beta, alpha: x.addmm(x1, x2, beta=beta, alpha=alpha),
    ),
    _matrices(
        "aclnnBaddbmm torch.baddbmm",
        _add_product,
        lambda x, x1, x2, beta, alpha: x.baddbmm(x1, x2, beta=beta, alpha=alpha),
    ),
    Operator(
        "dot aclnnDot torch.dot",
        lambda x1, x2: total(x1 * x2).astype(x1.dtype),
        lambda x1, x2: x1.mul(x2).sum(dtype=x1.dtype),
    ),
    Operator("ger aclnnGer torch.outer torch.ger", lambda x1, x2: np.outer(x1, x2), "outer"),
    Operator(
        "cross aclnnLinalgCross torch.linalg.cross",
        _cross,
        lambda x1, x2, dim: torch.linalg.cross(x1, x2, dim=dim),
    ),
]
