"""msOpST's `data_distribute` and `value_range`, whose two numbers are not always bounds."""

from typing import Any

from opconv.model.data import (
    Beta,
    Bounded,
    Constant,
    Data,
    Laplace,
    Normal,
    Number,
    Relu,
    Sigmoid,
    Softmax,
    Tanh,
    Triangular,
    Uniform,
    number,
)
from opconv.model.dtypes import limits_of

DEFAULT_RANGE = [0.1, 1.0]
_BOUNDED = {kind.__name__.lower(): kind for kind in (Triangular, Relu, Sigmoid, Softmax, Tanh)}
DISTRIBUTIONS = ("uniform", "normal", "laplace", "beta", *_BOUNDED)
# msOpST adds this to a spread so that it is never zero.
_FLOOR = 1e-4


def read_data(name: str, first: Number, second: Number, dtype: str) -> Data:
    if name == "normal":
        return Normal(first, _spread(second))
    if name == "laplace":
        return Laplace(first, _spread(second))
    if name == "beta":
        return Beta(_spread(first), _spread(second))
    if name in _BOUNDED:
        return _BOUNDED[name](first, second)
    kind = limits_of(dtype).kind
    if first == second and kind != "bool":
        return Constant(first)
    return Uniform(first, second, truncate=kind in ("int", "bool"))


def _spread(value: Number) -> Number:
    return number(round(abs(float(value)) + _FLOOR, 12))


def _unspread(value: Any) -> Number:
    return number(round(float(value[0] if isinstance(value, tuple) else value) - _FLOOR, 12))


def write_data(data: Data | None, dtype: str | None) -> tuple[str, list[Any]]:
    """What msOpST cannot state is written as its nearest form; reading back reveals the loss."""
    match data:
        case Uniform(low, high):
            limits = limits_of(dtype)
            return "uniform", [limits.low if low is None else low, limits.high if high is None else high]
        case Constant(value):
            return "uniform", [int(value) if isinstance(value, bool) else value] * 2
        case Normal(mean, std):
            return "normal", [mean[0] if isinstance(mean, tuple) else mean, _unspread(std)]
        case Laplace(mean, scale):
            return "laplace", [mean, _unspread(scale)]
        case Beta(alpha, beta):
            return "beta", [_unspread(alpha), _unspread(beta)]
        case Bounded(low, high):
            return type(data).__name__.lower(), [low, high]
    return "uniform", DEFAULT_RANGE
