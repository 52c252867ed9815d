"""Activation functions and their gradients."""

import math
from typing import Any

import numpy as np

from opconv.execute.references.builtin.common import F, along, aten, each, gradient, torch
from opconv.execute.references.builtin.record import Operator, exact, floats, real

_SELU_ALPHA, _SELU_SCALE = 1.6732632423543772, 1.0507009873554805
_GELU_MODES = {"approximate": ["none", "tanh"]}


def sigmoid(x: Any) -> Any:
    return 1 / (1 + np.exp(-x))


def _softplus(x: Any) -> Any:
    return np.logaddexp(x, 0)


def _elu(x: Any, *, alpha: float = 1.0, scale: float = 1.0, input_scale: float = 1.0) -> Any:
    return scale * np.where(x > 0, x, alpha * np.expm1(x * input_scale))


def _elu_grad(
    grads: Any,
    activations: Any,
    *,
    alpha: float = 1.0,
    scale: float = 1.0,
    input_scale: float = 1.0,
    is_result: bool = False,
) -> Any:
    below = activations + alpha * scale if is_result else alpha * scale * np.exp(activations * input_scale)
    return grads * np.where(activations <= 0, input_scale * below, scale)


def _torch_elu_grad(grads: Any, activations: Any, *options: Any) -> Any:
    # torch's vector and scalar loops take different branches for NaN.
    return aten.elu_backward(grads, *options, activations.masked_fill(activations.isnan(), 1))


def _normal_cdf(x: Any, approximate: str) -> Any:
    if approximate == "tanh":
        return sigmoid(math.sqrt(8 / math.pi) * (x + 0.044715 * x**3))
    return each(math.erfc, -x / math.sqrt(2)) / 2


def _gelu(x: Any, *, approximate: str = "none") -> Any:
    return x * _normal_cdf(x, approximate)


def _gelu_grad(dy: Any, x: Any, *, approximate: str = "none") -> Any:
    cdf = _normal_cdf(x, approximate)
    if approximate == "tanh":
        return dy * (cdf + x * cdf * (1 - cdf) * math.sqrt(8 / math.pi) * (1 + 3 * 0.044715 * x**2))
    return dy * (cdf + x * np.exp(-(x**2) / 2) / math.sqrt(2 * math.pi))


def _swish_grad(dy: Any, x: Any) -> Any:
    return dy * sigmoid(x) * (1 + x * sigmoid(-x))


def _mish_grad(grad: Any, x: Any, tanhx: Any = None) -> Any:
    inner = np.tanh(_softplus(x)) if tanhx is None else tanhx
    return grad * (inner + x * sigmoid(x) * (1 - inner**2))


def _glu(x: Any, *, dim: int = -1) -> Any:
    first, second = np.split(x, 2, dim)
    return first * sigmoid(second)


def _swi_glu(x: Any, *, dim: int = -1) -> Any:
    first, second = np.split(x, 2, dim)
    return first * sigmoid(first) * second


def _swi_glu_grad(y_grad: Any, x: Any, *, dim: int = -1) -> Any:
    first, second = np.split(x, 2, dim)
    return np.concatenate([_swish_grad(y_grad * second, first), y_grad * first * sigmoid(first)], dim)


def _torch_swi_glu(x: Any, dim: int) -> Any:
    first, second = x.tensor_split(2, dim)
    return F.silu(first) * second


OPERATORS: list[Operator] = [
    exact("relu", lambda x: np.maximum(x, 0), "relu", kinds="int float"),
    exact("relu6", lambda x: np.clip(x, 0, 6), "nn.functional.relu6", kinds="int float"),
    real(
        "leaky_relu",
        lambda x, *, negative_slope=0.0: np.where(x > 0, x, x * negative_slope),
        "nn.functional.leaky_relu",
    ),
    floats(
        "prelu",
        lambda x, weight: np.where(x > 0, x, x * (along(weight, x, 1) if x.ndim > 1 else weight)),
        lambda x, weight: F.prelu(x, weight.flatten()),
    ),
    real("elu", _elu, "ops.aten.elu"),
    real("selu", lambda x: _elu(x, alpha=_SELU_ALPHA, scale=_SELU_SCALE), "selu"),
    real("aclnnCelu", lambda x, *, alpha=1.0: np.where(x > 0, x, alpha * np.expm1(x / alpha)), "celu"),
    real("sigmoid", sigmoid, "sigmoid"),
    real("log_sigmoid", lambda x: -_softplus(-x), "nn.functional.logsigmoid"),
    real(
        "hard_sigmoid",
        lambda x, *, alpha=1 / 6, beta=0.5: np.clip(alpha * x + beta, 0, 1),
        lambda x, alpha, beta: F.hardtanh(alpha * x + beta, 0, 1),
    ),
    real("hard_swish", lambda x: x * np.clip(x + 3, 0, 6) / 6, lambda x: F.hardswish(x)),
    real("softplus", _softplus, "nn.functional.softplus"),
    real("softsign", lambda x: x / (1 + np.abs(x)), "nn.functional.softsign"),
    real("mish", lambda x: x * np.tanh(_softplus(x)), "nn.functional.mish"),
    real(
        "swish", lambda x, *, scale=1.0: x * sigmoid(scale * x), lambda x, scale: x * torch.sigmoid(scale * x)
    ),
    real("fast_gelu", lambda x: x * sigmoid(1.702 * x), lambda x: x * torch.sigmoid(1.702 * x)),
    real("gelu", lambda x: _gelu(x, approximate="tanh"), lambda x: F.gelu(x, approximate="tanh")),
    real("gelu_v2", _gelu, lambda x, mode: F.gelu(x, approximate=mode), only=_GELU_MODES),
    floats("glu", _glu, "nn.functional.glu"),
    floats("swi_glu", _swi_glu, _torch_swi_glu),
    floats(
        "swi_glu_grad", _swi_glu_grad, lambda dy, x, dim: gradient(lambda x: _torch_swi_glu(x, dim), x, dy)
    ),
    real("sigmoid_grad", lambda y, dy: dy * y * (1 - y), lambda y, dy: aten.sigmoid_backward(dy, y)),
    real("tanh_grad", lambda y, dy: dy * (1 - y * y), lambda y, dy: aten.tanh_backward(dy, y)),
    real("aclnnSigmoidBackward", lambda dy, y: dy * y * (1 - y), "ops.aten.sigmoid_backward"),
    real("aclnnTanhBackward", lambda dy, y: dy * (1 - y * y), "ops.aten.tanh_backward"),
    real("sqrt_grad", lambda y, dy: dy * 0.5 / y, lambda y, dy: dy.div(y).div(2)),
    real(
        "rsqrt_grad", lambda y, dy: -0.5 * y**3 * dy, lambda y, dy: y.pow(3).mul(dy).div(-2), kinds="float"
    ),  # on integers, the result depends on where the kernel rounds
    exact(
        "relu_grad",
        lambda gradients, features: np.where(features > 0, gradients, 0),
        lambda gradients, features: gradients.masked_fill(~features.gt(0), 0),
        kinds="int float",
    ),
    real(
        "leaky_relu_grad",
        lambda gradients, features, *, negative_slope=0.0: (
            gradients * np.where(features > 0, 1, negative_slope)
        ),
        lambda gradients, features, slope: aten.leaky_relu_backward(gradients, features, slope, False),
    ),
    real(
        "elu_grad",
        lambda grads, activations: _elu_grad(grads, activations, is_result=True),
        lambda grads, activations: _torch_elu_grad(grads, activations, 1, 1, 1, True),
    ),
    real("elu_grad_v2", _elu_grad, _torch_elu_grad),
    real(
        "gelu_grad",
        lambda dy, x, y: _gelu_grad(dy, x, approximate="tanh"),
        lambda dy, x, y: aten.gelu_backward(dy, x, approximate="tanh"),
    ),
    real(
        "gelu_grad_v2",
        _gelu_grad,
        lambda dy, x, mode: aten.gelu_backward(dy, x, approximate=mode),
        only=_GELU_MODES,
    ),
    real("silu_grad", _swish_grad, lambda dy, x: aten.silu_backward(dy, x)),
    real(
        "fast_gelu_grad",
        lambda dy, x: _swish_grad(dy, 1.702 * x),
        lambda dy, x: aten.silu_backward(dy, 1.702 * x),
    ),
    real(
        "swish_grad",
        lambda grad, x, y, *, scale=1.0: _swish_grad(grad, scale * x),
        lambda grad, x, y, scale: aten.silu_backward(grad, scale * x),
    ),
    real(
        "mish_grad",
        _mish_grad,
        lambda grad, x, tanhx: (
            aten.mish_backward(grad, x)
            if tanhx is None
            else grad * tanhx.addcmul(x * x.sigmoid(), 1 - tanhx.square())
        ),
    ),
    real(
        "log_sigmoid_grad",
        lambda grads, features: grads * sigmoid(-features),
        lambda grads, features: gradient(F.logsigmoid, features, grads),
    ),
]
