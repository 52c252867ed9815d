"""Products of vectors and matrices, and distances."""

from typing import Any

import numpy as np

from opconv.execute.references.builtin.common import torch, total
from opconv.execute.references.builtin.record import Operator

# Each may lower a device's precision, which is for the comparison to allow.
_PRECISION = "enable_hf32 cubeMathType"


def _matmul(x1: Any, x2: Any, bias: Any, transpose_x1: bool, transpose_x2: bool) -> Any:
    y = (x1.swapaxes(-1, -2) if transpose_x1 else x1) @ (x2.swapaxes(-1, -2) if transpose_x2 else x2)
    return y if bias is None else y + bias


def _torch_matmul(x1: Any, x2: Any, bias: Any, transpose_x1: bool, transpose_x2: bool) -> Any:
    y = torch.matmul(x1.mT if transpose_x1 else x1, x2.mT if transpose_x2 else x2)
    return y if bias is None else y.add(bias)


def _add_product(x: Any, x1: Any, x2: Any, out: Any = None, *, beta: float = 1, alpha: float = 1) -> Any:
    return alpha * (x1 @ x2) + (beta * x if beta else 0)  # with beta 0, a NaN in x does not count


def _cross(x1: Any, x2: Any, *, dim: int = -1) -> Any:
    return np.roll(x1, -1, dim) * np.roll(x2, 1, dim) - np.roll(x1, 1, dim) * np.roll(x2, -1, dim)


def _chamfer(xyz1: Any, xyz2: Any) -> Any:
    """The coordinates come first: [2, batch, points]."""
    squares = sum((one[:, :, None] - other[:, None]) ** 2 for one, other in zip(xyz1, xyz2, strict=True))
    return np.min(squares, 2), np.min(squares, 1), np.argmin(squares, 2), np.argmin(squares, 1)


def _torch_chamfer(xyz1: Any, xyz2: Any) -> Any:
    squares = xyz1.unsqueeze(3).sub(xyz2.unsqueeze(2)).square().sum(0)
    (dist1, idx1), (dist2, idx2) = squares.min(2), squares.min(1)
    return dist1, dist2, idx1, idx2


def _matrices(names: str, numpy: Any, counterpart: Any) -> Operator:
    return Operator(names, numpy, counterpart, kinds="float", ignores=_PRECISION, only={"offset_x": [0]})


# ATK lists the `out` of these APIs among their inputs.
OPERATORS: list[Operator] = [
    _matrices(
        "mat_mul_v3",
        lambda x1, x2, bias=None, *, transpose_x1=False, transpose_x2=False: _matmul(
            x1, x2, bias, transpose_x1, transpose_x2
        ),
        _torch_matmul,
    ),
    _matrices(
        "batch_mat_mul_v3",
        lambda x1, x2, bias=None, *, adj_x1=False, adj_x2=False: _matmul(x1, x2, bias, adj_x1, adj_x2),
        _torch_matmul,
    ),
    _matrices("aclnnMatmul", lambda x, other, out=None: x @ other, lambda x, other, out: x.matmul(other)),
    _matrices(
        "aclnnAddmm",
        _add_product,
        lambda x, x1, x2, out, beta, alpha: x.addmm(x1, x2, beta=beta, alpha=alpha),
    ),
    _matrices(
        "aclnnBaddbmm",
        _add_product,
        lambda x, x1, x2, out, beta, alpha: x.baddbmm(x1, x2, beta=beta, alpha=alpha),
    ),
    Operator(
        "dot", lambda x1, x2: total(x1 * x2).astype(x1.dtype), lambda x1, x2: x1.mul(x2).sum(dtype=x1.dtype)
    ),
    Operator("chamfer_distance", _chamfer, _torch_chamfer, widens=False, kinds="int float"),
    Operator("ger", lambda x1, x2: np.outer(x1, x2), "outer"),
    Operator("cross", _cross, lambda x1, x2, dim: torch.linalg.cross(x1, x2, dim=dim)),
]
