"""The gradients of the normalisations, from the statistics that the forward pass saved."""

import math
from functools import partial
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import along, aten, mean, others, torch, total
from opconv.execute.references.builtin.norms import channel_axis, grouped, last_axes, samples
from opconv.execute.references.builtin.record import Operator, floats, real
from opconv.language import tr

_ALL = [True, True, True]


def _through_statistics(dy: Any, normed: Any, rstd: Any, axes: tuple[int, ...]) -> Any:
    """The gradient of (x - mean) * rstd, whose mean and rstd depend on x too."""
    return rstd * (dy - mean(dy, axes, True) - normed * mean(dy * normed, axes, True))


def _wanted(outputs: Any, mask: Any) -> list[Any]:
    if not any(mask):
        raise Skip(tr("the case asks for none of the outputs"))
    return [output if wanted else None for output, wanted in zip(outputs, mask, strict=True)]


def _non_empty(x: Any) -> Any:
    samples(x, range(x.ndim))
    return x


def _layer(dy: Any, x: Any, rstd: Any, mean: Any, gamma: Any, *, output_mask: Any = _ALL) -> Any:
    axes, normed = last_axes(x, gamma.ndim), (_non_empty(x) - mean) * rstd
    dx, outer = _through_statistics(dy * gamma, normed, rstd, axes), others(x, *axes)
    return _wanted([dx, total(dy * normed, outer), total(dy, outer)], output_mask)


def _torch_layer(dy: Any, x: Any, rstd: Any, mean: Any, gamma: Any, mask: Any = _ALL) -> Any:
    # torch multiplies x and the mean by rstd**3 before it subtracts them, which loses every digit.
    shape = x.shape[x.ndim - gamma.ndim :]
    return _wanted(
        aten.native_layer_norm_backward(
            dy, _non_empty(x) - mean, shape, torch.zeros_like(mean), rstd, gamma, gamma, _ALL
        ),
        mask,
    )


def _layer_epsilon(case: Any) -> float:
    return 1e-12 if case.inputs[1].dtype == "float32" else 1e-5


def _rms(dy: Any, x: Any, rstd: Any, gamma: Any) -> Any:
    axes = last_axes(x, gamma.ndim)
    rstd = rstd.reshape(x.shape[: x.ndim - gamma.ndim] + (1,) * gamma.ndim)
    dx = rstd * (dy * gamma - x * rstd * mean(dy * gamma * x * rstd, axes, True))
    return dx, total(dy * x * rstd, others(x, *axes))


def _torch_rms(dy: Any, x: Any, rstd: Any, gamma: Any) -> Any:
    rows, scale = (rstd.numel(), gamma.numel()), rstd.reshape(-1, 1)
    dy, normed = dy.reshape(rows), x.reshape(rows) * scale
    scaled = dy * gamma.flatten()
    dx = scaled.addcmul(normed, scaled.mul(normed).mean(1, True), value=-1) * scale
    return dx.reshape(x.shape), dy.mul(normed).sum(0).reshape(gamma.shape)


def _group(
    dy: Any,
    mean: Any,
    rstd: Any,
    x: Any,
    gamma: Any,
    *,
    num_groups: int,
    dx_is_require: bool = True,
    dgamma_is_require: bool = True,
    dbeta_is_require: bool = True,
) -> Any:
    mean, rstd = (one.reshape(len(x), num_groups, 1) for one in (mean, rstd))
    normed = (grouped(_non_empty(x), num_groups) - mean) * rstd
    dx = _through_statistics(grouped(dy * along(gamma, x, 1), num_groups), normed, rstd, (2,))
    outputs = (
        dx.reshape(x.shape),
        total(dy * normed.reshape(x.shape), others(x, 1)),
        total(dy, others(x, 1)),
    )
    return _wanted(outputs, [dx_is_require, dgamma_is_require, dbeta_is_require])


def _torch_group(dy: Any, mean: Any, rstd: Any, x: Any, gamma: Any, groups: int, *mask: bool) -> Any:
    sizes = *_non_empty(x).shape[:2], math.prod(x.shape[2:]), groups
    return _wanted(aten.native_group_norm_backward(dy, x, mean, rstd, gamma, *sizes, _ALL), mask)


def _batch(
    dy: Any, x: Any, gamma: Any, mean: Any, spread: Any, axis: int, training: bool, epsilon: float
) -> Any:
    """`spread` is the reciprocal deviation in training, and the running variance otherwise."""
    axes, rstd = (
        others(_non_empty(x), axis),
        along(spread if training else 1 / np.sqrt(spread + epsilon), x, axis),
    )
    normed = (x - along(mean, x, axis)) * rstd
    dx = _through_statistics(dy, normed, rstd, axes) if training else dy * rstd
    return dx * along(gamma, x, axis), total(dy * normed, axes), total(dy, axes)


def _torch_batch(
    dy: Any, x: Any, gamma: Any, mean: Any, spread: Any, axis: int, training: bool, epsilon: float
) -> Any:
    dy, x = (_non_empty(one).movedim(axis, 1).contiguous() for one in (dy, x))
    statistics = (None, None, mean, spread) if training else (mean, spread, None, None)
    dx, dgamma, dbeta = aten.native_batch_norm_backward(dy, x, gamma, *statistics, training, epsilon, _ALL)
    return dx.movedim(1, axis), dgamma, dbeta


def _batch_v1(
    batch: Any,
    y_backprop: Any,
    x: Any,
    scale: Any,
    mean: Any,
    spread: Any,
    unused: Any = None,
    *,
    epsilon: float = 1e-4,
    data_format: str = "NHWC",
    is_training: bool = True,
    output_mask: Any = (True, False, False),
) -> Any:
    outputs = batch(y_backprop, x, scale, mean, spread, channel_axis(x, data_format), is_training, epsilon)
    return _wanted(outputs, _ALL if is_training else output_mask)


def _batch_v3(
    batch: Any,
    dy: Any,
    x: Any,
    weight: Any,
    running_mean: Any,
    running_var: Any,
    save_mean: Any,
    save_rstd: Any,
    *,
    is_training: bool = True,
    epsilon: float = 1e-5,
    case: Any,
) -> Any:
    statistics = (save_mean, save_rstd) if is_training else (running_mean, running_var)
    return batch(dy, x, weight, *statistics, channel_axis(x, case.inputs[0].format), is_training, epsilon)


def _gather_stats(
    total_sum: Any,
    total_square_sum: Any,
    sample_count: Any,
    mean: Any,
    variance: Any,
    *,
    momentum: float,
    eps: float,
) -> Any:
    count = total(sample_count)
    average = total(total_sum, 0) / count
    spread = total(total_square_sum, 0) / count - average**2
    unbiased = spread * count / (count - 1)
    return (
        average,
        1 / np.sqrt(spread + eps),
        mean + momentum * (average - mean),
        variance + momentum * (unbiased - variance),
    )


def _torch_gather_stats(
    sums: Any, squares: Any, counts: Any, mean: Any, variance: Any, momentum: float, eps: float
) -> Any:
    count = counts.sum()
    average = sums.sum(0) / count
    spread = squares.sum(0).div(count).addcmul(average, average, value=-1)
    return (
        average,
        (spread + eps).rsqrt(),
        mean.lerp(average, momentum),
        variance.lerp(spread * count / (count - 1), momentum),
    )


OPERATORS: list[Operator] = [
    floats("layer_norm_grad_v3", _layer, _torch_layer),
    floats(
        "layer_norm_grad",
        lambda dy, x, variance, mean, gamma, *, case: _layer(
            dy, x, 1 / np.sqrt(variance + _layer_epsilon(case)), mean, gamma
        ),
        lambda dy, x, variance, mean, gamma, case: _torch_layer(
            dy, x, (variance + _layer_epsilon(case)).rsqrt(), mean, gamma
        ),
        widens=False,  # its epsilon depends on the dtype
    ),
    floats("rms_norm_grad", _rms, _torch_rms, ignores="epsilon"),
    floats("group_norm_grad", _group, _torch_group, only={"data_format": ["NCHW"]}),
    floats("batch_norm_grad", partial(_batch_v1, _batch), partial(_batch_v1, _torch_batch)),
    floats(
        "batch_norm_grad_v3",
        partial(_batch_v3, _batch),
        partial(_batch_v3, _torch_batch),
        only={"version": [0]},
    ),
    real(
        "sync_batch_norm_backward_elemt",
        lambda dy, x, mean, invstd, weight, mean_dy, mean_dy_xmu: (
            (dy - mean_dy - (x - mean) * invstd**2 * mean_dy_xmu) * invstd * weight
        ),
        lambda dy, x, mean, invstd, weight, mean_dy, mean_dy_xmu: (
            (dy - mean_dy).addcmul(mean - x, invstd.square() * mean_dy_xmu) * invstd * weight
        ),
    ),
    real(
        "sync_batch_norm_backward_reduce",
        lambda sum_dy, sum_dy_dx, mean, invstd: (centred := sum_dy_dx - sum_dy * mean, centred * invstd),
        lambda sum_dy, sum_dy_dx, mean, invstd: (
            centred := sum_dy_dx.addcmul(sum_dy, -mean),
            centred.mul(invstd),
        ),
    ),
    floats("sync_batch_norm_gather_stats", _gather_stats, _torch_gather_stats),
]
