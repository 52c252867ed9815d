"""Element-wise functions of one tensor."""

import math
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import each, is_float, torch
from opconv.execute.references.builtin.record import ANY_KIND, Operator, exact, real, rounded
from opconv.language import tr
from opconv.model.case import Case
from opconv.model.dtypes import DTYPES


def _of(function: Any) -> Any:
    return lambda x: function(x)


def _integers_kept(function: Any) -> Any:
    return lambda x: function(x) if is_float(x) else x


def _natural_log(base: float) -> float:
    """A base of -1 stands for e."""
    return 1.0 if base == -1 else math.log(base)


def _affine(x: Any, scale: float, shift: float) -> Any:
    return x * scale + shift if shift else x * scale  # adding 0 would lose the sign of -0.0


def _ada_cast(x: Any, *, pixel: int = 65535) -> Any:
    scaled = x.astype(np.float32) * (np.float32(1) / np.float32(pixel))
    return np.clip(scaled, -65504, 65504).astype(np.float16)


def _torch_ada_cast(x: Any, pixel: int) -> Any:
    x = x.float()
    return (x * x.new_tensor(pixel).reciprocal()).clamp(-65504, 65504).half()


def _round(x: Any, *, decimals: int = 0) -> Any:
    return np.round(x, decimals) if is_float(x) else x


def _nan_to_num(x: Any, *, nan: float, posinf: float, neginf: float) -> Any:
    return np.nan_to_num(x, nan=nan, posinf=posinf, neginf=neginf)


def _castable(x: Any, *, case: Case) -> Any:
    """Each side converts its result to the declared dtype, so only what is undefined is left to do."""
    target = DTYPES.get(getattr((case.outputs or [None])[0], "dtype", ""))
    if target is None:
        raise Skip(tr("the built-in cast needs its output's dtype"))
    if (
        target.kind == "int"
        and is_float(x)
        and not bool(((x.real >= float(target.low)) & (x.real < float(target.high + 1))).all())
    ):
        raise Skip(tr("a value does not fit {target}, so the result is undefined", target=target.name))
    return x


def _bit_count(x: Any, *, case: Case) -> Any:
    return np.unpackbits(x[..., None].copy().view(np.uint8), axis=-1).sum(-1, np.uint8)


def _torch_bit_count(x: Any, case: Any) -> Any:
    bits = torch.iinfo(getattr(torch, case.inputs[0].dtype)).bits
    return torch.stack([(x >> bit) & 1 for bit in range(bits)]).sum(0, dtype=torch.uint8)


OPERATORS: list[Operator] = [
    rounded("abs", _of(np.abs), "abs", kinds=ANY_KIND),
    rounded("neg", _of(np.negative), "neg", kinds="int float complex"),
    rounded("square", lambda x: x * x, "square", kinds="int float complex"),
    exact("sign", lambda x: (x > 0).astype(x.dtype) - (x < 0), "sign", kinds="int float"),
    exact("ceil", _integers_kept(np.ceil), _integers_kept(lambda x: x.ceil())),
    exact("floor", _integers_kept(np.floor), _integers_kept(lambda x: x.floor())),
    exact("trunc", _integers_kept(np.trunc), _integers_kept(lambda x: x.trunc())),
    exact("rint", _integers_kept(np.rint), "round"),
    exact("round", _round, lambda x, decimals: x.round(decimals=decimals) if is_float(x) else x),
    real("reciprocal", lambda x: 1 / x, "reciprocal"),
    real("sqrt", _of(np.sqrt), "sqrt"),
    real("rsqrt", lambda x: 1 / np.sqrt(x), "rsqrt"),
    real(
        "exp",
        lambda x, *, base=-1.0, scale=1.0, shift=0.0: np.exp(_affine(x, scale, shift) * _natural_log(base)),
        lambda x, base, scale, shift: (
            (x * scale + shift).exp() if base == -1 else base ** (x * scale + shift)
        ),
    ),
    real(
        "log",
        lambda x, *, base=-1.0, scale=1.0, shift=0.0: np.log(_affine(x, scale, shift)) / _natural_log(base),
        lambda x, base, scale, shift: (x * scale + shift).log() / _natural_log(base),
    ),
    real(
        "power",
        lambda x, *, power=1.0, scale=1.0, shift=0.0: np.power(_affine(x, scale, shift), power),
        lambda x, power, scale, shift: _affine(x, scale, shift).pow(power),
    ),
    real("expm1", _of(np.expm1), "expm1"),
    real("log1p", _of(np.log1p), "log1p"),
    real("aclnnExp2", _of(np.exp2), "exp2"),
    real("aclnnLog2", _of(np.log2), "log2"),
    real("aclnnLog10", _of(np.log10), "log10"),
    real("sin", _of(np.sin), "sin"),
    real("cos", _of(np.cos), "cos"),
    real("tan", _of(np.tan), "tan"),
    real("asin", _of(np.arcsin), "asin"),
    real("acos", _of(np.arccos), "acos"),
    real("atan", _of(np.arctan), "atan"),
    real("sinh", _of(np.sinh), "sinh"),
    real("cosh", _of(np.cosh), "cosh"),
    real("tanh", _of(np.tanh), "tanh"),
    real("asinh", _of(np.arcsinh), "asinh"),
    real("acosh", _of(np.arccosh), "acosh"),
    real("atanh", _of(np.arctanh), "atanh"),
    real("sinc", _of(np.sinc), lambda x: x.sinc()),
    real("erf", lambda x: each(math.erf, x), "erf"),
    real("erfc", lambda x: each(math.erfc, x), "erfc"),
    real("angle_v2", lambda x: np.angle(x if x.dtype.kind == "c" else x + 0), "angle", kinds=ANY_KIND),
    exact("is_finite", _of(np.isfinite), "isfinite"),
    exact("is_inf", _of(np.isinf), "isinf"),
    exact("is_nan", _of(np.isnan), "isnan"),
    exact("is_pos_inf", _of(np.isposinf), "isposinf"),
    exact("is_neg_inf", _of(np.isneginf), "isneginf"),
    exact("signbit", _of(np.signbit), "signbit"),
    exact("nan_to_num", _nan_to_num, "nan_to_num"),
    exact("logical_not", _of(np.logical_not), "logical_not"),
    exact("invert", lambda x: ~x, "bitwise_not", kinds="bool int"),
    exact("population_count", _bit_count, _torch_bit_count, kinds="int"),
    exact("ada_cast", _ada_cast, _torch_ada_cast),
    exact("cast", _castable, _castable, kinds=ANY_KIND, ignores="dst_type"),
    exact("tensor_move", lambda x: x.copy(), "clone", kinds=ANY_KIND),
    exact("zeros_like", _of(np.zeros_like), "zeros_like", kinds=ANY_KIND),
    exact("ones_like", _of(np.ones_like), "ones_like", kinds=ANY_KIND),
]
