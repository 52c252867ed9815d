"""Normalisation over a batch, and from statistics that are given."""

from functools import partial
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import along, others, torch
from opconv.execute.references.builtin.norms import affine, channel_axis, samples, standardized
from opconv.execute.references.builtin.record import Operator, floats
from opconv.language import tr


def _batch_norm(tensors: Any, axis: int, training: bool, momentum: float, epsilon: float) -> Any:
    """y, the running mean and variance, and in training the batch's mean and reciprocal deviation."""
    x, gamma, beta, *olds = tensors
    if not training:
        y = (x - along(olds[0], x, axis)) / np.sqrt(along(olds[1], x, axis) + epsilon)
        return affine(y, gamma, beta, axis), *olds, None, None
    y, average, variance, rstd = standardized(x, others(x, axis), epsilon)
    count = samples(x, others(x, axis))
    # One sample has no unbiased variance.
    news = average.ravel(), variance.ravel() * count / (count - 1) if count > 1 else None
    running = [
        new if new is None or old is None or momentum == 1 else old + momentum * (new - old)
        for old, new in zip(olds, news, strict=True)
    ]
    return affine(y, gamma, beta, axis), *running, average.ravel(), rstd.ravel()


def _torch_batch_norm(tensors: Any, axis: int, training: bool, momentum: float, epsilon: float) -> Any:
    x, gamma, beta, *running = tensors
    samples(x, range(x.ndim))
    if training and (momentum == 1 or any(one is None for one in running)):
        running, momentum = [torch.zeros_like(gamma), torch.zeros_like(gamma)], 1
    x = x.movedim(axis, 1).contiguous()
    y, *saved = torch.native_batch_norm(x, gamma, beta, *running, bool(training), momentum, epsilon)
    return y.movedim(1, axis), *running, *(saved if training else (None, None))


def _v1(
    batch_norm: Any,
    x: Any,
    scale: Any,
    offset: Any,
    mean: Any = None,
    variance: Any = None,
    *,
    epsilon: float = 1e-4,
    data_format: str = "NHWC",
    is_training: bool = True,
    exponential_avg_factor: float = 1.0,
) -> Any:
    tensors, axis = (x, scale, offset, mean, variance), channel_axis(x, data_format)
    return batch_norm(tensors, axis, is_training, exponential_avg_factor, epsilon)


def _v3(
    batch_norm: Any,
    x: Any,
    weight: Any,
    bias: Any,
    running_mean: Any,
    running_var: Any,
    *,
    epsilon: float = 1e-5,
    momentum: float = 0.1,
    is_training: bool = True,
    case: Any,
) -> Any:
    tensors, axis = (x, weight, bias, running_mean, running_var), channel_axis(x, case.inputs[0].format)
    return batch_norm(tensors, axis, is_training, momentum, epsilon)


def _update(x: Any, sum: Any, square_sum: Any, scale: Any, offset: Any, *, epsilon: float, case: Any) -> Any:
    axis = channel_axis(x, case.inputs[0].format)
    count = samples(x, others(x, axis))
    average = sum / count
    variance = square_sum / count - average**2
    factor = scale / np.sqrt(variance + epsilon)
    return affine(x, factor, offset - factor * average, axis), average, variance


def _torch_update(
    x: Any, sums: Any, squares: Any, scale: Any, offset: Any, *, epsilon: float, case: Any
) -> Any:
    axis = channel_axis(x, case.inputs[0].format)
    count = samples(x, others(x, axis))
    average = sums.div(count)
    variance = squares.div(count).addcmul(average, average, value=-1)
    factor = scale * (variance + epsilon).rsqrt()
    y = offset.addcmul(factor, -average).addcmul(x.movedim(axis, -1), factor)
    return y.movedim(-1, axis), average, variance


def _update_v3(
    update: Any,
    x: Any,
    sum: Any,
    square_sum: Any,
    scale: Any,
    offset: Any,
    *,
    epsilon: float = 1e-5,
    case: Any,
) -> Any:
    """The variance is given unbiased, and then both statistics as they were used."""
    y, average, variance = update(x, sum, square_sum, scale, offset, epsilon=epsilon, case=case)
    count = samples(x, others(x, channel_axis(x, case.inputs[0].format)))
    return y, average, variance * (count / (count - 1) if count > 1 else 0), average, variance


def _per_instance(x: Any, *tensors: Any) -> list[Any]:
    return [one if one is None else one.reshape([*x.shape[:2], *[1] * (x.ndim - 2)]) for one in tensors]


def _infer(
    x: Any,
    gamma: Any = None,
    beta: Any = None,
    mean: Any = None,
    variance: Any = None,
    *,
    epsilon: float = 1e-5,
) -> Any:
    if mean is None or variance is None:
        raise Skip(tr("the built-in in_infer_v2 needs `mean` and `variance`"))
    gamma, beta, centre, spread = _per_instance(x, gamma, beta, mean, variance)
    return affine((x - centre) / np.sqrt(spread + epsilon), gamma, beta), mean, variance


def _torch_infer(x: Any, gamma: Any, beta: Any, mean: Any, variance: Any, epsilon: float) -> Any:
    gamma, beta, centre, spread = _per_instance(x, gamma, beta, mean, variance)
    return affine(x.sub(centre).mul(spread.add(epsilon).rsqrt()), gamma, beta), mean, variance


OPERATORS: list[Operator] = [
    floats("batch_norm", partial(_v1, _batch_norm), partial(_v1, _torch_batch_norm)),
    floats(
        "batch_norm_v3",
        partial(_v3, _batch_norm),
        partial(_v3, _torch_batch_norm),
        # Notes from the generator of the real cases; the definition has none of them.
        ignores="eps training is_weight is_bias is_runningmean is_runningvar",
    ),
    floats("bn_training_update_v2", _update, _torch_update),
    floats("bn_training_update_v3", partial(_update_v3, _update), partial(_update_v3, _torch_update)),
    floats("in_infer_v2", _infer, _torch_infer),
]
