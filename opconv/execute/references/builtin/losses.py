"""Losses and their gradients."""

from functools import partial
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import F, aten, gradient, mean, torch, total, within
from opconv.execute.references.builtin.record import floats
from opconv.execute.references.builtin.reductions import log_softmax
from opconv.language import tr

_REDUCTIONS = ["none", "mean", "sum"]  # in the order of torch's codes
loss = partial(floats, only={"reduction": _REDUCTIONS})
classifying = partial(loss, apart="target labels")


def _reduced(losses: Any, reduction: str) -> Any:
    return {"none": np.asarray, "mean": mean, "sum": total}[reduction](losses)  # type: ignore[operator]


def _scaled(gradients: Any, reduction: str) -> Any:
    return gradients / max(gradients.size, 1) if reduction == "mean" else gradients


def _torch_backward(backward: Any, predict: Any, label: Any, dout: Any, reduction: str, *options: Any) -> Any:
    return backward(*torch.broadcast_tensors(dout, predict, label), _REDUCTIONS.index(reduction), *options)


def _smooth_l1(predict: Any, label: Any, *, sigma: float = 1.0, reduction: str = "mean") -> Any:
    distance = np.abs(predict - label)
    return _reduced(np.where(distance < sigma, distance**2 / 2 / sigma, distance - sigma / 2), reduction)


def _smooth_l1_grad(
    predict: Any, label: Any, dout: Any, *, sigma: float = 1.0, reduction: str = "mean"
) -> Any:
    return _scaled(np.clip((predict - label) / sigma, -1, 1) * dout, reduction)


def _probabilities(*values: Any) -> None:
    if not all(bool(((value >= 0) & (value <= 1)).all()) for value in values):
        raise Skip(tr("the probabilities that were drawn are not all from 0 to 1"))


def _binary_cross_entropy(x: Any, y: Any, weight: Any = None, *, reduction: str = "mean") -> Any:
    _probabilities(x, y)
    losses = (y - 1) * np.maximum(np.log1p(-x), -100) - y * np.maximum(np.log(x), -100)
    return _reduced(losses if weight is None else losses * weight, reduction)


def _torch_binary_cross_entropy(x: Any, y: Any, weight: Any, reduction: str) -> Any:
    _probabilities(x, y)
    return F.binary_cross_entropy(x, y, weight, reduction=reduction)


def _binary_cross_entropy_grad(
    x: Any, y: Any, grad_output: Any, weight: Any = None, *, reduction: str = "mean"
) -> Any:
    gradients = grad_output * (x - y) / np.maximum(x * (1 - x), 1e-12)
    return _scaled(gradients if weight is None else gradients * weight, reduction)


def _classes(target: Any, count: int, ignore_index: int) -> Any:
    within(target[target != ignore_index], 0, count)
    return target


def _kl_div_grad(
    grad: Any, input: Any, target: Any, *, reduction: str = "mean", log_target: bool = False
) -> Any:
    gradients = np.broadcast_arrays(-grad * (np.exp(target) if log_target else target), input)[0]
    return gradients / {"mean": input.size, "batchmean": len(input)}.get(reduction, 1)


def _torch_kl_div_grad(grad: Any, x: Any, target: Any, reduction: str, log_target: bool) -> Any:
    count = {"mean": x.numel(), "batchmean": len(x)}.get(reduction, 1)
    grad, x, target = (one.contiguous() for one in torch.broadcast_tensors(grad, x, target))
    gradients = gradient(lambda x: F.kl_div(x, target, reduction="none", log_target=log_target), x, grad)
    return gradients / count


def _weights(x: Any, target: Any, weight: Any, ignore_index: int) -> tuple[Any, Any]:
    """Each sample's class and weight; an ignored sample weighs 0. Classes are on axis 1, if there is one."""
    counted = _classes(target.astype(np.int64), x.shape[x.ndim > 1], ignore_index) != ignore_index
    classes = np.where(counted, target, 0)
    return classes, np.where(counted, 1.0 if weight is None else weight[classes], 0)


def _picked(x: Any, classes: Any) -> Any:
    axis = int(x.ndim > 1)
    return np.take_along_axis(x, classes.reshape(*x.shape[:axis], 1, *x.shape[2:]), axis).reshape(
        classes.shape
    )


def _weighted(losses: Any, weights: Any, reduction: str) -> Any:
    return total(losses) / total(weights) if reduction == "mean" else _reduced(losses, reduction)


def _nll_loss(
    x: Any, target: Any, weight: Any = None, *, reduction: str = "mean", ignore_index: int = -100
) -> Any:
    classes, weights = _weights(x, target, weight, ignore_index)
    losses = np.where(target != ignore_index, -_picked(x, classes) * weights, 0)
    return _weighted(losses, weights, reduction), None if reduction == "none" else total(weights)


def _torch_nll_loss(x: Any, target: Any, weight: Any, reduction: str, ignore_index: int) -> Any:
    target = _classes(target.long(), x.shape[x.ndim > 1], ignore_index)
    forward = aten.nll_loss2d_forward if x.ndim == 4 else aten.nll_loss_forward
    return forward(x, target, weight, _REDUCTIONS.index(reduction), ignore_index)


def _cross_entropy(
    input: Any,
    target: Any,
    weight: Any = None,
    *,
    reduction: str = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
) -> Any:
    log_prob = log_softmax(input, 1)
    classes, weights = _weights(input, target, weight, ignore_index)
    losses = -_picked(log_prob, classes) * weights
    if label_smoothing:
        spread = -mean(log_prob if weight is None else log_prob * weight, 1)
        losses = (1 - label_smoothing) * losses + label_smoothing * spread
    return _weighted(np.where(target != ignore_index, losses, 0), weights, reduction), log_prob, None, None


def _torch_cross_entropy(
    x: Any, target: Any, weight: Any, reduction: str, ignore_index: int, smoothing: float
) -> Any:
    target = _classes(target.long(), x.shape[1], ignore_index)
    options = {"reduction": reduction, "ignore_index": ignore_index, "label_smoothing": smoothing}
    return F.cross_entropy(x, target, weight, **options), x.log_softmax(1), None, None


def _softmax_cross_entropy(features: Any, labels: Any) -> Any:
    features, labels = np.broadcast_arrays(features, labels)
    log_prob = log_softmax(features, -1)
    return -total(labels * log_prob, -1), np.exp(log_prob) - labels


def _torch_softmax_cross_entropy(features: Any, labels: Any) -> Any:
    features, labels = torch.broadcast_tensors(features, labels)
    return -(labels * features.log_softmax(-1)).sum(-1), features.softmax(-1) - labels


def _sparse_cross_entropy(features: Any, labels: Any) -> Any:
    log_prob, count = log_softmax(features, -1), features.shape[-1]
    classes = within(labels, 0, count)[..., None]
    return -np.take_along_axis(log_prob, classes, -1)[..., 0], np.exp(log_prob) - (
        classes == np.arange(count)
    )


def _torch_sparse_cross_entropy(features: Any, labels: Any) -> Any:
    def losses(x: Any) -> Any:
        classes = within(labels, 0, x.shape[-1]).long().flatten()
        return F.cross_entropy(x.flatten(0, -2), classes, reduction="none").reshape(labels.shape)

    return losses(features), gradient(losses, features, features.new_ones(()))


OPERATORS = [
    loss(
        "mse_loss",
        lambda predict, label, *, reduction="mean": _reduced((predict - label) ** 2, reduction),
        lambda predict, label, reduction: F.mse_loss(
            *torch.broadcast_tensors(predict, label), reduction=reduction
        ),
    ),
    loss(
        "mse_loss_grad",
        lambda predict, label, dout, *, reduction="mean": _scaled(2 * (predict - label) * dout, reduction),
        lambda *values: _torch_backward(aten.mse_loss_backward, *values),
    ),
    floats(
        "lp_loss",
        lambda predict, label, *, reduction="mean": _reduced(np.abs(predict - label), reduction),
        lambda predict, label, reduction: F.l1_loss(
            *torch.broadcast_tensors(predict, label), reduction=reduction
        ),
        only={"reduction": _REDUCTIONS, "p": [1]},
    ),
    loss(
        "l1_loss_grad",
        lambda grads, predict, label, *, reduction="mean": _scaled(
            grads * np.subtract(predict > label, predict < label, dtype=grads.dtype), reduction
        ),
        lambda grads, predict, label, reduction: (
            (y := grads * predict.sub(label).sign()) / (y.numel() if reduction == "mean" else 1)
        ),
    ),
    loss(
        "smooth_l1_loss_v2",
        _smooth_l1,
        lambda predict, label, sigma, reduction: F.smooth_l1_loss(
            predict, label, reduction=reduction, beta=sigma
        ),
    ),
    loss(
        "smooth_l1_loss_grad_v2",
        _smooth_l1_grad,
        lambda predict, label, dout, sigma, reduction: _torch_backward(
            aten.smooth_l1_loss_backward, predict, label, dout, reduction, sigma
        ),
    ),
    loss("binary_cross_entropy", _binary_cross_entropy, _torch_binary_cross_entropy),
    loss(
        "binary_cross_entropy_grad",
        _binary_cross_entropy_grad,
        lambda x, y, grad, weight, reduction: aten.binary_cross_entropy_backward(
            *torch.broadcast_tensors(grad, x, y), weight, _REDUCTIONS.index(reduction)
        ),
    ),
    floats(
        "kl_div_loss_grad", _kl_div_grad, _torch_kl_div_grad, only={"reduction": [*_REDUCTIONS, "batchmean"]}
    ),
    classifying("nll_loss", _nll_loss, _torch_nll_loss),
    classifying(
        "cross_entropy_loss",
        _cross_entropy,
        _torch_cross_entropy,
        only={"reduction": _REDUCTIONS, "lse_square_scale_for_zloss": [0], "return_zloss": [False]},
    ),
    floats("softmax_cross_entropy_with_logits", _softmax_cross_entropy, _torch_softmax_cross_entropy),
    classifying(
        "sparse_softmax_cross_entropy_with_logits", _sparse_cross_entropy, _torch_sparse_cross_entropy
    ),
]
