"""One step of an optimizer. torch.optim keeps state of its own, so these use fused operations."""

from typing import Any

import numpy as np

from opconv.execute.references.builtin.common import torch
from opconv.execute.references.builtin.record import Operator, real


def _adam(
    var: Any,
    m: Any,
    v: Any,
    beta1_power: Any,
    beta2_power: Any,
    lr: Any,
    beta1: Any,
    beta2: Any,
    epsilon: Any,
    grad: Any,
    *,
    use_nesterov: bool = False,
) -> Any:
    rate = lr * np.sqrt(1 - beta2_power) / (1 - beta1_power)
    m, v = m + (1 - beta1) * (grad - m), v + (1 - beta2) * (grad * grad - v)
    direction = m * beta1 + (1 - beta1) * grad if use_nesterov else m
    return var - rate * direction / (epsilon + np.sqrt(v)), m, v


def _torch_adam(
    var: Any,
    m: Any,
    v: Any,
    power1: Any,
    power2: Any,
    lr: Any,
    beta1: Any,
    beta2: Any,
    epsilon: Any,
    grad: Any,
    nesterov: bool,
) -> Any:
    m, v = m.addcmul(1 - beta1, grad - m), v.addcmul(1 - beta2, grad.square() - v)
    direction = (m * beta1).addcmul(1 - beta1, grad) if nesterov else m
    return var.addcdiv(direction * -(lr * (1 - power2).sqrt() / (1 - power1)), v.sqrt() + epsilon), m, v


def _adam_one(
    grad: Any,
    v: Any,
    m: Any,
    var: Any,
    lr: Any,
    m_kept: Any,
    m_new: Any,
    v_kept: Any,
    v_new: Any,
    decay: Any,
    epsilon: Any,
) -> Any:
    v, m = grad * grad * v_new + v * v_kept, m * m_kept + grad * m_new
    step = m / (np.sqrt(v) + epsilon)
    return v, m, var - (step if decay is None else step + var * decay) * lr


def _torch_adam_one(
    grad: Any,
    v: Any,
    m: Any,
    var: Any,
    lr: Any,
    m_kept: Any,
    m_new: Any,
    v_kept: Any,
    v_new: Any,
    decay: Any,
    epsilon: Any,
) -> Any:
    v, m = (v * v_kept).addcmul(grad.square(), v_new), (m * m_kept).addcmul(grad, m_new)
    step = m.div(v.sqrt() + epsilon)
    return v, m, var.addcmul(step if decay is None else step.addcmul(var, decay), -lr)


def _momentum(var: Any, accum: Any, lr: Any, grad: Any, momentum: Any, *, use_nesterov: bool = False) -> Any:
    accum = accum * momentum + grad
    return var - lr * (grad + accum * momentum if use_nesterov else accum)


def _torch_momentum(var: Any, accum: Any, lr: Any, grad: Any, momentum: Any, nesterov: bool) -> Any:
    accum = grad.addcmul(accum, momentum)
    return var.addcmul(grad.addcmul(accum, momentum) if nesterov else accum, -lr)


def _keras_momentum(
    var: Any, accum: Any, lr: Any, grad: Any, momentum: Any, *, use_nesterov: bool = False
) -> Any:
    accum = accum * momentum - lr * grad
    return var + (accum * momentum - lr * grad if use_nesterov else accum), accum


def _torch_keras_momentum(var: Any, accum: Any, lr: Any, grad: Any, momentum: Any, nesterov: bool) -> Any:
    accum = (-lr * grad).addcmul(accum, momentum)
    return var.add((-lr * grad).addcmul(accum, momentum) if nesterov else accum), accum


def _adagrad(var: Any, accum: Any, lr: Any, grad: Any, *, update_slots: bool = True) -> Any:
    accum = accum + grad * grad if update_slots else accum
    return var - lr * grad / np.sqrt(accum), accum


def _torch_adagrad(var: Any, accum: Any, lr: Any, grad: Any, update_slots: bool) -> Any:
    accum = accum.addcmul(grad, grad) if update_slots else accum
    return var.addcdiv(-lr * grad, accum.sqrt()), accum


def _ftrl(var: Any, accum: Any, linear: Any, grad: Any, lr: Any, l1: Any, l2: Any, lr_power: Any) -> Any:
    before, after = accum**-lr_power, (accum + grad * grad) ** -lr_power
    linear = linear + grad - (after - before) / lr * var
    return np.where(np.abs(linear) > l1, (np.sign(linear) * l1 - linear) / (after / lr + 2 * l2), 0)


def _torch_ftrl(var: Any, accum: Any, linear: Any, grad: Any, lr: Any, l1: Any, l2: Any, power: Any) -> Any:
    before, after = accum.pow(-power), accum.addcmul(grad, grad).pow(-power)
    linear = (linear + grad).addcmul((before - after) / lr, var)
    return torch.where(linear.abs() > l1, (linear.sign() * l1 - linear) / (2 * l2).addcdiv(after, lr), 0)


OPERATORS: list[Operator] = [
    real(
        "apply_gradient_descent",
        lambda var, alpha, delta: var - alpha * delta,
        lambda var, alpha, delta: var.addcmul(-alpha, delta),
    ),
    real("apply_momentum", _momentum, _torch_momentum),
    real("apply_keras_momentum inplace_apply_keras_momentum", _keras_momentum, _torch_keras_momentum),
    real("apply_adagrad_d", _adagrad, _torch_adagrad),
    real("apply_ftrl", _ftrl, _torch_ftrl),
    real("apply_adam apply_adam_d", _adam, _torch_adam),
    real(
        "adam_apply_one",
        lambda grad, v, m, var, lr, m_kept, m_new, v_kept, v_new, epsilon: _adam_one(
            grad, v, m, var, lr, m_kept, m_new, v_kept, v_new, None, epsilon
        ),
        lambda *values: _torch_adam_one(*[*values[:-1], None, values[-1]]),
    ),
    real("adam_apply_one_with_decay", _adam_one, _torch_adam_one),
]
