"""Element-wise arithmetic, comparison and logic on several tensors."""

from functools import partial, reduce
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import along, is_float, like, torch
from opconv.execute.references.builtin.record import ANY_KIND, Operator, exact, real, rounded
from opconv.language import tr
from opconv.model.case import Case

numeric = partial(rounded, kinds="int float complex")
dividing = partial(exact, kinds="int float")
bitwise = partial(exact, kinds="bool int")


def _of(function: Any) -> Any:
    return lambda x, other: function(x, other)


def _divisor(x: Any, other: Any) -> Any:
    """The divisor, unless a quotient is undefined: each device has its own answer to those."""
    if not is_float(other):
        if bool((other == 0).any()):
            raise Skip(tr("an integer divisor is 0, so the result is undefined"))
        if x.itemsize >= 4 and bool(((other == -1) & (x < 0) & (-x < 0)).any()):
            raise Skip(tr("the lowest integer is divided by -1, so the result is undefined"))
    return other


def _toward_zero(x: Any, other: Any) -> Any:
    return np.trunc(x / other) if is_float(x) else (x - np.fmod(x, _divisor(x, other))) // other


def _torch_toward_zero(x: Any, other: Any) -> Any:
    return torch.div(x, _divisor(x, other), rounding_mode="trunc")


def _divide(x: Any, other: Any) -> Any:
    return x / other if is_float(x) else _toward_zero(x, other)


def _torch_divide(x: Any, other: Any) -> Any:
    return torch.div(x, other) if is_float(x) else _torch_toward_zero(x, other)


def _in_64_bits(x: Any) -> Any:
    """A remainder or complex product on a CPU is NaN if a step inside it overflows."""
    return x.to(torch.promote_types(x.dtype, torch.float64)) if x.is_cpu and is_float(x) else x


def _power(x: Any, exponent: Any) -> Any:
    if is_float(x):
        return np.power(x, exponent)
    # A negative power of an integer is cut to 0, unless the base is 1 or -1.
    return np.where(
        (exponent < 0) & (np.abs(x) != 1), 0, np.power(x, np.where(exponent < 0, exponent % 2, exponent))
    )


def _shift(count: Any, case: Any) -> Any:
    bits = np.dtype(case.inputs[0].dtype).itemsize * 8
    if bool(((count < 0) | (count >= bits)).any()):
        raise Skip(tr("a shift is not from 0 to {bits}, so the result is undefined", bits=bits - 1))
    return count


def _clamp(x: Any, min: Any = None, max: Any = None) -> Any:
    x = x if min is None else np.maximum(x, min)
    return x if max is None else np.minimum(x, max)


def _lerp(start: Any, end: Any, weight: Any) -> Any:
    return np.where(np.abs(weight) < 0.5, start + weight * (end - start), end - (end - start) * (1 - weight))


def _rows(condition: Any, x: Any) -> Any:
    """Select lines a shorter condition up with the first axes, not the last."""
    return condition.reshape([*condition.shape, *[1] * (x.ndim - condition.ndim)])


def _by_parts(name: str, x1: Any, x2: Any) -> Any:
    """torch multiplies a complex operand by 1 first, which spreads a NaN or infinity to its other part."""
    method = getattr(torch, name)
    if x1.is_complex():
        return torch.complex(method(x1.real, x2.real), method(x1.imag, x2.imag))
    return method(x1, x2)


def _gives_floats(case: Case) -> bool:
    return any("float" in str(getattr(output, "dtype", "")) for output in case.outputs or ())


def _channel(data_format: str) -> int:
    return 1 if data_format.startswith("NC") else -1


OPERATORS: list[Operator] = [
    rounded("add assign_add", lambda x1, x2: x1 + x2, partial(_by_parts, "add"), kinds=ANY_KIND),
    rounded(
        "sub assign_sub",
        lambda x1, x2: x1 ^ x2 if x1.dtype == bool else x1 - x2,
        lambda x1, x2: x1 ^ x2 if x1.dtype == torch.bool else _by_parts("sub", x1, x2),
        kinds=ANY_KIND,
    ),
    rounded(
        "mul",
        _of(np.multiply),
        lambda x, other: (_in_64_bits(x) if x.is_complex() else x).mul(other),
        kinds=ANY_KIND,
    ),
    rounded(
        "axpy",
        lambda x, other, *, alpha=1: x + like(alpha, x) * other,
        lambda x, other, alpha: torch.add(x, other, alpha=alpha if is_float(x) else int(alpha)),
        kinds=ANY_KIND,
    ),
    numeric(
        "aclnnSub",
        lambda x, other, *, alpha=1: x - like(alpha, x) * other,
        lambda x, other, alpha: torch.sub(x, other, alpha=alpha if is_float(x) else int(alpha)),
    ),
    numeric(
        "aclnnRsub",
        lambda x, other, *, alpha=1: other - like(alpha, x) * x,
        lambda x, other, alpha: torch.sub(other, x, alpha=alpha if is_float(x) else int(alpha)),
    ),
    rounded("adds", lambda x, *, value: x + value, "add", kinds="int float"),
    rounded("muls", lambda x, *, value: x * value, "mul", kinds="int float complex"),
    numeric("add_n", lambda x: reduce(np.add, x), lambda x: reduce(torch.add, x), gathers="x", ignores="N"),
    rounded("axpy_v2", lambda x1, x2, alpha: x1 + alpha * x2, lambda x1, x2, alpha: x1.add(x2.mul(alpha))),
    numeric("fused_mul_add", lambda x1, x2, x3: x1 * x2 + x3, lambda x1, x2, x3: x3.addcmul(x1, x2)),
    numeric(
        "fused_mul_add_n",
        lambda x1, x2, x3: x1 * x3.flat[0] + x2,
        lambda x1, x2, x3: x2.addcmul(x1, x3.flatten()[0]),
    ),
    numeric(
        "addcmul",
        lambda x, tensor1, tensor2, value=1: x + value * tensor1 * tensor2,
        lambda x, tensor1, tensor2, value: x.addcmul(tensor1 * value, tensor2),
    ),
    real(
        "addcdiv",
        lambda x, tensor1, tensor2, value=1: x + value * tensor1 / tensor2,
        lambda x, tensor1, tensor2, value: x.addcdiv(tensor1 * value, tensor2),
    ),
    Operator(
        "bias_add",
        lambda x, bias, *, data_format="NHWC": x + along(bias, x, _channel(data_format)),
        lambda x, bias, data_format: (x.movedim(_channel(data_format), -1) + bias).movedim(
            -1, _channel(data_format)
        ),
    ),
    numeric(
        "squared_difference",
        lambda x1, x2: (x1 - x2) ** 2,
        lambda x1, x2: x1.sub(x2).square(),
        kinds="int float",
    ),
    real("lerp", _lerp, lambda start, end, weight: start.lerp(end, weight)),
    numeric("div", _divide, _torch_divide),
    rounded(
        "real_div",
        lambda x1, x2, *, case: x1 / x2 if _gives_floats(case) else _divide(x1, x2),
        lambda x1, x2, case: x1.div(x2) if _gives_floats(case) else _torch_divide(x1, x2),
        kinds=ANY_KIND,
        also_gives="float32",
    ),
    real("aclnnDiv", _of(np.divide), "div", kinds=ANY_KIND),
    numeric(
        "div_no_nan",
        lambda x1, x2: np.where(x2 == 0, 0, _divide(x1, np.where(x2 == 0, 1, x2))),
        lambda x1, x2: _torch_divide(x1, x2.masked_fill(x2 == 0, 1)).masked_fill(x2 == 0, 0),
    ),
    dividing("truncate_div", _toward_zero, _torch_toward_zero),
    dividing(
        "floor_div",
        lambda x1, x2: np.floor(x1 / x2) if is_float(x1) else x1 // _divisor(x1, x2),
        lambda x1, x2: x1.div(x2).floor() if is_float(x1) else x1.floor_divide(_divisor(x1, x2)),
    ),
    dividing(
        "mod",
        lambda x, other: np.fmod(x, _divisor(x, other)),
        lambda x, other: _in_64_bits(x).fmod(_in_64_bits(_divisor(x, other))),
    ),
    dividing(
        "floor_mod",
        lambda x, other: np.mod(x, _divisor(x, other)),
        lambda x, other: _in_64_bits(x).remainder(_in_64_bits(_divisor(x, other))),
    ),
    rounded("pow", _power, "pow", kinds="int float"),
    real("atan2", _of(np.arctan2), "atan2"),
    real("log_add_exp", _of(np.logaddexp), "logaddexp"),
    real("aclnnLogAddExp2", _of(np.logaddexp2), "logaddexp2"),
    real("xlogy", lambda x, other: np.where((x == 0) & ~np.isnan(other), 0, x * np.log(other)), "xlogy"),
    exact("gcd", _of(np.gcd), "gcd", kinds="int"),
    exact("minimum", _of(np.minimum), "minimum"),
    exact("maximum", _of(np.maximum), "maximum"),
    exact(
        "clip_by_value",
        lambda x, clip_value_min, clip_value_max: np.maximum(np.minimum(x, clip_value_max), clip_value_min),
        lambda x, low, high: x.minimum(high).maximum(low),
    ),
    exact(
        "clip_by_value_v2",
        _clamp,
        lambda x, low, high: x if low is None and high is None else x.clamp(low, high),
    ),
    exact("aclnnClampMax", _of(np.minimum), "clamp_max"),
    exact("equal", _of(np.equal), "eq", kinds=ANY_KIND),
    exact("not_equal", _of(np.not_equal), "ne", kinds=ANY_KIND),
    exact("less", _of(np.less), "lt"),
    exact("less_equal", _of(np.less_equal), "le"),
    exact("greater", _of(np.greater), "gt"),
    exact("greater_equal", _of(np.greater_equal), "ge"),
    exact(
        "is_close",
        lambda x1, x2, *, rtol=1e-5, atol=1e-8, equal_nan=False: np.isclose(x1, x2, rtol, atol, equal_nan),
        lambda x1, x2, rtol, atol, equal_nan: x1.isclose(x2, rtol, atol, bool(equal_nan)),
    ),
    exact("logical_and", _of(np.logical_and), "logical_and"),
    exact("logical_or", _of(np.logical_or), "logical_or"),
    exact("aclnnLogicalXor", _of(np.logical_xor), "logical_xor"),
    bitwise("bitwise_and", _of(np.bitwise_and), "bitwise_and"),
    bitwise("bitwise_or", _of(np.bitwise_or), "bitwise_or"),
    bitwise("bitwise_xor", _of(np.bitwise_xor), "bitwise_xor"),
    bitwise(
        "left_shift",
        lambda x, y, *, case: x << _shift(y, case),
        lambda x, y, case: x.bitwise_left_shift(_shift(y, case)),
    ),
    bitwise(
        "right_shift",
        lambda x, y, *, case: x >> _shift(y, case),
        lambda x, y, case: x.bitwise_right_shift(_shift(y, case)),
    ),
    exact(
        "select",
        lambda condition, x1, x2: np.where(_rows(condition, x1), x1, x2),
        lambda condition, x1, x2: torch.where(_rows(condition, x1).bool(), x1, x2),
        kinds=ANY_KIND,
    ),
    exact(
        "select_v2",
        lambda condition, x1, x2: np.where(condition, x1, x2),
        lambda condition, x1, x2: torch.where(condition.bool(), x1, x2),
        kinds=ANY_KIND,
    ),
    exact(
        "masked_fill",
        lambda x, mask, value: np.where(mask, value, x),
        lambda x, mask, value: value.where(mask.bool(), x),
    ),
    rounded(
        "masked_scale",
        lambda x, mask, *, value: x * mask * value,
        lambda x, mask, value: x.mul(mask).mul(value),
    ),
    exact("fills", lambda x, *, value: np.full_like(x, value), lambda x, value: x.new_full(x.shape, value)),
]
