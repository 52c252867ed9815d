"""Normalisations. Those over a batch, and the gradients, have files of their own."""

import math
from typing import Any

import numpy as np

from opconv.execute.errors import Contradiction, Skip
from opconv.execute.references.builtin.activations import sigmoid
from opconv.execute.references.builtin.common import F, along, aten, axes_of, mean, others, torch
from opconv.execute.references.builtin.record import Operator, floats, real
from opconv.language import tr


def channel_axis(x: Any, format: str) -> int:
    return x.ndim - 1 if format in ("NHWC", "NDHWC") else 1


def last_axes(x: Any, count: int) -> tuple[int, ...]:
    return tuple(range(x.ndim - count, x.ndim))


def grouped(x: Any, groups: int) -> Any:
    """As [N, groups, the rest]."""
    if x.ndim < 2 or groups < 1 or x.shape[1] % groups:
        raise Contradiction(
            tr(
                "the shape {shape} does not have {groups} groups of channels",
                shape=list(x.shape),
                groups=groups,
            )
        )
    return x.reshape(len(x), groups, math.prod(x.shape[1:]) // groups)


def samples(x: Any, axes: Any) -> int:
    if not (count := math.prod(x.shape[axis] for axis in axes)):
        raise Skip(tr("an empty axis has no mean, so the result is undefined"))
    return count


def standardized(x: Any, axes: tuple[int, ...], epsilon: float) -> tuple[Any, Any, Any, Any]:
    """With mean 0 and variance 1; then the mean, variance and reciprocal deviation that it had."""
    samples(x, axes)
    average = mean(x, axes, True)
    variance = mean((x - average) ** 2, axes, True)
    rstd = 1 / np.sqrt(variance + epsilon)
    return (x - average) * rstd, average, variance, rstd


def affine(x: Any, gamma: Any, beta: Any, axis: int | None = None) -> Any:
    """`gamma` and `beta` are optional, and lie on one axis or else on the last ones."""
    if gamma is not None:
        x = x * (gamma if axis is None else along(gamma, x, axis))
    return x if beta is None else x + (beta if axis is None else along(beta, x, axis))


def _layer_norm(x: Any, gamma: Any, beta: Any, count: int, epsilon: float, spread: str = "rstd") -> Any:
    y, average, variance, rstd = standardized(x, last_axes(x, count), epsilon)
    return affine(y, gamma, beta), average, rstd if spread == "rstd" else variance


def _torch_layer_norm(x: Any, gamma: Any, beta: Any, count: int, epsilon: float, spread: str = "rstd") -> Any:
    samples(x, axes := last_axes(x, count))
    y, average, rstd = torch.native_layer_norm(x, x.shape[x.ndim - count :], None, None, epsilon)
    return (
        affine(y, gamma, beta),
        average,
        rstd if spread == "rstd" else x.var(axes, correction=0, keepdim=True),
    )


def _layer_norms(name: str, default_epsilon: float, spread: str) -> Operator:
    return floats(
        name,
        lambda x, gamma, beta, *, begin_norm_axis=0, epsilon=default_epsilon: _layer_norm(
            x, gamma, beta, x.ndim - begin_norm_axis % x.ndim, epsilon, spread
        ),
        lambda x, gamma, beta, axis, epsilon: _torch_layer_norm(
            x, gamma, beta, x.ndim - axis % x.ndim, epsilon, spread
        ),
        ignores="begin_params_axis",
    )


def _add_layer_norm(
    x1: Any,
    x2: Any,
    gamma: Any,
    beta: Any,
    bias: Any = None,
    *,
    epsilon: float = 1e-5,
    additional_output: bool = False,
) -> Any:
    x = x1 + x2 if bias is None else x1 + x2 + bias
    return *_layer_norm(x, gamma, beta, gamma.ndim, epsilon), x if additional_output else None


def _torch_add_layer_norm(
    x1: Any, x2: Any, gamma: Any, beta: Any, bias: Any, epsilon: float, additional: bool
) -> Any:
    x = x1.add(x2) if bias is None else x1.add(x2).add(bias)
    return *_torch_layer_norm(x, gamma, beta, gamma.ndim, epsilon), x if additional else None


def _rms_norm(x: Any, gamma: Any, *, epsilon: float = 1e-6) -> Any:
    rstd = 1 / np.sqrt(mean(x * x, last_axes(x, gamma.ndim), True) + epsilon)
    return x * rstd * gamma, rstd


def _torch_rms_norm(x: Any, gamma: Any, epsilon: float) -> Any:
    rstd = x.square().mean(last_axes(x, gamma.ndim), True).add(epsilon).rsqrt()
    return F.rms_norm(x, x.shape[x.ndim - gamma.ndim :], eps=epsilon) * gamma, rstd


def _group_norm(
    x: Any, gamma: Any, beta: Any, groups: int, eps: float, spread: str = "rstd", silu: bool = False
) -> Any:
    y, average, variance, rstd = standardized(grouped(x, groups), (2,), eps)
    y = affine(y.reshape(x.shape), gamma, beta, 1)
    return y * sigmoid(y) if silu else y, average[..., 0], (rstd if spread == "rstd" else variance)[..., 0]


def _torch_group_norm(
    x: Any, gamma: Any, beta: Any, groups: int, eps: float, spread: str = "rstd", silu: bool = False
) -> Any:
    samples(rows := grouped(x, groups), [2])
    y, average, rstd = aten.native_group_norm(
        x.contiguous(), gamma, beta, *x.shape[:2], math.prod(x.shape[2:]), groups, eps
    )
    return F.silu(y) if silu else y, average, rstd if spread == "rstd" else rows.var(2, correction=0)


def _instance_norm(
    x: Any, gamma: Any, beta: Any, *, data_format: str = "NDHWC", epsilon: float = 1e-6
) -> Any:
    axis = channel_axis(x, data_format)
    y, average, variance, _ = standardized(x, others(x, 0, axis), epsilon)
    return affine(y, gamma, beta, axis), average, variance


def _torch_instance_norm(x: Any, gamma: Any, beta: Any, data_format: str, epsilon: float) -> Any:
    axis = channel_axis(x, data_format)
    samples(x, axes := others(x, 0, axis))
    # The added axis is there because torch takes no axes for all of them.
    variance, average = (
        one[..., 0] for one in torch.var_mean(x[..., None], (*axes, -1), correction=0, keepdim=True)
    )
    return affine(x.sub(average).mul((variance + epsilon).rsqrt()), gamma, beta, axis), average, variance


def _rootless(p: float) -> bool:
    """The norms 0 and ±inf take no root. The kernel writes the latter as the limits of int32."""
    return p == 0 or abs(p) >= 2**31 - 1


OPERATORS: list[Operator] = [
    _layer_norms("layer_norm", 1e-12, "variance"),
    _layer_norms("layer_norm_v3", 1e-5, "rstd"),
    floats(
        "layer_norm_v4",
        # Only the length of normalized_shape counts, and real cases leave its values to chance.
        lambda x, normalized_shape, gamma=None, beta=None, *, epsilon=1e-5: _layer_norm(
            x, gamma, beta, normalized_shape.size, epsilon
        ),
        lambda x, shape, gamma, beta, epsilon: _torch_layer_norm(x, gamma, beta, shape.numel(), epsilon),
    ),
    floats("add_layer_norm", _add_layer_norm, _torch_add_layer_norm, statistics=(1, 2)),
    floats("rms_norm", _rms_norm, _torch_rms_norm, statistics=(1,)),
    floats(
        "add_rms_norm",
        lambda x1, x2, gamma, *, epsilon=1e-6: (*_rms_norm(x1 + x2, gamma, epsilon=epsilon), x1 + x2),
        lambda x1, x2, gamma, epsilon: (*_torch_rms_norm(x := x1.add(x2), gamma, epsilon), x),
        statistics=(1,),
        ignores="kernelType",
    ),
    floats(
        "group_norm",
        lambda x, gamma, beta, *, num_groups, eps=1e-4: _group_norm(
            x, gamma, beta, num_groups, eps, "variance"
        ),
        lambda x, gamma, beta, groups, eps: _torch_group_norm(x, gamma, beta, groups, eps, "variance"),
        ignores="data_format is_training",
    ),
    floats(
        "group_norm_v2",
        lambda x, gamma=None, beta=None, *, num_groups, eps=1e-5: _group_norm(
            x, gamma, beta, num_groups, eps
        ),
        _torch_group_norm,
        ignores="data_format is_training",
    ),
    floats(
        "group_norm_silu",
        lambda x, gamma=None, beta=None, *, num_groups, eps=1e-5, activate_silu=True: _group_norm(
            x, gamma, beta, num_groups, eps, silu=activate_silu
        ),
        lambda x, gamma, beta, groups, eps, silu: _torch_group_norm(x, gamma, beta, groups, eps, silu=silu),
        statistics=(1, 2),
    ),
    floats("instance_norm", _instance_norm, _torch_instance_norm),
    floats(
        "mvn_v2",
        lambda x, *, eps=1e-9, axes=(0, 2, 3): (
            (centred := x - mean(x, axes_of(x, axes), True))
            / (np.sqrt(mean(centred**2, axes_of(x, axes), True)) + eps)
        ),
        lambda x, eps, axes: x.sub(x.mean(axes, True)).div(x.std(axes, correction=0, keepdim=True) + eps),
        lists="axes",
    ),
    real(
        "lp_norm_update",
        lambda x, *, p=2, epsilon=1e-12: np.maximum(x if _rootless(p) else x ** (1 / p), epsilon),
        lambda x, p, epsilon: (x if _rootless(p) else x.pow(1 / p)).clamp(min=epsilon),
    ),
]
