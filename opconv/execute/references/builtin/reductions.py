"""Reductions, scans and softmax."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from opconv.execute.errors import Skip
from opconv.execute.references.builtin.common import aten, axes_of, is_float, mean, others, torch, total
from opconv.execute.references.builtin.record import Operator, floats
from opconv.language import tr

Reduce = Callable[[Any, tuple[int, ...], bool], Any]
choosing = partial(Operator, widens=False)


def log_sum_exp(x: Any, axes: Any, keep: bool = True) -> Any:
    top = x.max(axes, keepdims=True, initial=-np.inf)
    top = np.where(np.isfinite(top), top, 0)
    result = np.log(total(np.exp(x - top), axes, True)) + top
    return result if keep else result.squeeze(axes)


def log_softmax(x: Any, axes: Any) -> Any:
    shifted = x - x.max(axes, keepdims=True, initial=-np.inf)
    return shifted - np.log(total(np.exp(shifted), axes, True))


def _extreme(name: str) -> Reduce:
    def reduce(x: Any, axes: tuple[int, ...], keep: bool) -> Any:
        if any(x.shape[axis] == 0 for axis in axes):
            raise Skip(tr("an empty axis has no extreme, so the result is undefined"))
        return getattr(x, name)(axes, keepdims=keep)

    return reduce


def _product(x: Any, axes: tuple[int, ...], keep: bool) -> Any:
    return x.prod(axes, np.float64 if is_float(x) else np.int64, keepdims=keep)


def norm(x: Any, axes: tuple[int, ...], keep: bool, p: float) -> Any:
    x = np.abs(x).astype(np.float64)
    if math.isinf(p):
        return _extreme("max" if p > 0 else "min")(x, axes, keep)
    return total(x != 0, axes, keep) * 1.0 if p == 0 else total(x**p, axes, keep) ** (1 / p)


def _joined(x: Any, axes: tuple[int, ...]) -> Any:
    """A tensor with these axes joined into one, the last, since torch often takes only one."""
    rest = others(x, *axes)
    return x.permute([*rest, *axes]).reshape(
        [*(x.shape[axis] for axis in rest), math.prod(x.shape[axis] for axis in axes)]
    )


def _torch_reduce(function: Callable[[Any], Any] | str) -> Reduce:
    def reduce(x: Any, axes: tuple[int, ...], keep: bool) -> Any:
        joined = _joined(x, axes)
        y = getattr(joined, function)(-1) if isinstance(function, str) else function(joined)
        return y.reshape([1 if axis in axes else size for axis, size in enumerate(x.shape)]) if keep else y

    return reduce


def _torch_across(function: str, axes: list[int], *tensors: Any) -> Any:
    """A torch function that keeps the shape, over several axes as if they were one."""
    x, chosen = tensors[0], axes_of(tensors[0], axes)
    last = tuple(range(x.ndim - len(chosen), x.ndim))
    joined = [_joined(tensor, chosen) for tensor in tensors]
    y = getattr(aten, function)(*joined, -1, *([x.dtype] * (len(tensors) - 1)))
    return y.reshape(x.movedim(chosen, last).shape).movedim(last, chosen)


def _reductions(
    kernel: str, apis: str, numpy: Reduce, counterpart: Any, noop: bool = True, **options: Any
) -> list[Operator]:
    """A kernel, for which no axes may mean no reduction, and its APIs, for which it means all axes."""
    on_torch = _torch_reduce(counterpart)

    def chosen(x: Any, axes: list[int], noop: bool) -> tuple[int, ...]:
        return () if noop and not axes else axes_of(x, axes)

    return [
        Operator(
            kernel,
            lambda x, axes, *, keep_dims=False, noop_with_empty_axes=noop: numpy(
                x, chosen(x, axes, noop_with_empty_axes), bool(keep_dims)
            ),
            lambda x, axes, keep, noop: on_torch(x, chosen(x, axes, noop), keep),
            lists="axes",
            **options,
        ),
        Operator(
            apis,
            lambda x, *, dim=None, keepdim=False, dtype=None: numpy(x, axes_of(x, dim), bool(keepdim)),
            lambda x, dim, keep, dtype: on_torch(x, axes_of(x, dim), keep),
            lists="dim",
            **options,
        ),
    ]


def _arg_extremes(kind: str) -> list[Operator]:
    def both(x: Any, axis: int, keep: bool) -> tuple[Any, Any]:
        values = _extreme(kind)(x, axes_of(x, [axis]), bool(keep))
        return getattr(x, f"arg{kind}")(axis, keepdims=bool(keep)), values

    def on_torch(x: Any, axis: int, keep: bool) -> Any:
        return tuple(getattr(x, kind)(axis, bool(keep)))

    return [
        choosing(
            "arg_min" if kind == "min" else "arg_max_v2",
            lambda x, dimension: both(x, dimension, False)[0],
            f"arg{kind}",
            numbers="dimension",
            ignores="dtype",
        ),
        choosing(
            f"arg_{kind}_with_value",
            lambda x, *, dimension, keep_dims=False: both(x, dimension, keep_dims),
            lambda *values: on_torch(*values)[::-1],
            ignores="indice_dtype",
        ),
        choosing(
            f"aclnn{kind.title()}Dim", lambda x, *, dim, keepdim=False: both(x, dim, keepdim)[::-1], on_torch
        ),
    ]


def _cumsum(x: Any, axis: int, *, exclusive: bool = False, reverse: bool = False) -> Any:
    order = slice(None, None, -1 if reverse else 1)
    terms = np.atleast_1d(x).swapaxes(axis, 0)[order]
    terms = np.concatenate([np.zeros_like(terms[:1]), terms[:-1]]) if exclusive else terms
    return terms.cumsum(0, np.float64 if is_float(x) else np.int64)[order].swapaxes(axis, 0)


def _torch_cumsum(x: Any, axis: int, exclusive: bool, reverse: bool) -> Any:
    y = (x.flip(axis) if reverse else x).cumsum(axis)
    if exclusive and x.numel():
        y = y.roll(1, axis)
        y.select(axis, 0).zero_()
    return y.flip(axis) if reverse else y


def _variance(
    x: Any, *, dim: Any = None, correction: int = 1, keepdim: bool = False, is_mean_out: bool = True
) -> Any:
    axes = axes_of(x, dim)
    freedom = max(math.prod(x.shape[axis] for axis in axes) - correction, 0)
    variance = total((x - mean(x, axes, True)) ** 2, axes, bool(keepdim)) / freedom
    return variance, mean(x, axes, bool(keepdim)) if is_mean_out else None


def _deviation(
    x: Any, *, dim: Any = None, correction: int = 1, keepdim: bool = False, is_mean_out: bool = True
) -> Any:
    variance, average = _variance(x, dim=dim, correction=correction, keepdim=keepdim, is_mean_out=is_mean_out)
    return np.sqrt(variance), average


def _torch_spread(name: str) -> Any:
    return lambda x, dim, correction, keep, _: getattr(torch, name)(
        x, dim or None, correction=correction, keepdim=bool(keep)
    )


def _all_but_channels(x: Any, data_format: str) -> tuple[int, ...]:
    return others(x, 1 if data_format.startswith("NC") else x.ndim - 1)


OPERATORS: list[Operator] = [
    *_reductions("reduce_sum", "aclnnReduceSum", total, "sum"),
    *_reductions("reduce_mean", "aclnnMean", mean, "mean", floating=True),
    *_reductions("reduce_prod", "aclnnProd", _product, "prod"),
    *_reductions("reduce_max", "aclnnAmax", _extreme("max"), "amax", widens=False),
    *_reductions("reduce_min", "aclnnAmin", _extreme("min"), "amin", widens=False),
    *_reductions(
        "reduce_all",
        "aclnnAll",
        lambda x, axes, keep: x.all(axes, keepdims=keep),
        lambda x: x.bool().all(-1),
        widens=False,
    ),
    *_reductions(
        "reduce_any",
        "aclnnAny",
        lambda x, axes, keep: x.any(axes, keepdims=keep),
        lambda x: x.bool().any(-1),
        widens=False,
    ),
    *_reductions("reduce_log_sum_exp", "aclnnLogSumExp", log_sum_exp, "logsumexp", noop=False, floating=True),
    *_arg_extremes("min"),
    *_arg_extremes("max"),
    floats("reduce_var torch.var_mean", _variance, _torch_spread("var_mean"), lists="dim"),
    floats("reduce_std_v2 aclnnStdMeanCorrection", _deviation, _torch_spread("std_mean"), lists="dim"),
    floats(
        "lp_norm_v2",
        lambda x, *, p=2.0, axes=None, keepdim=False, epsilon=1e-12: np.maximum(
            norm(x, axes_of(x, axes), keepdim, p), epsilon
        ),
        lambda x, p, axes, keep, epsilon: torch.linalg.vector_norm(x, p, axes or None, keep).clamp(
            min=epsilon
        ),
        lists="axes",
    ),
    Operator(
        "square_sum_v1",
        lambda x, *, axis, keep_dims=False: total(x * x, axes_of(x, axis), keep_dims),
        lambda x, axis, keep: x.square().sum(axis or None, keep),
        lists="axis",
        only={"noop_with_empty_axes": [False]},
    ),
    floats(
        "square_sum_all",
        lambda x1, x2: (total(x1 * x1), total(x2 * x2)),
        lambda *tensors: [x.square().sum() for x in tensors],
    ),
    floats("l2_loss", lambda x: total(x * x) / 2, lambda x: x.square().sum() / 2),
    floats(
        "fused_mul_addn_l2loss",
        lambda x1, x2, x3: (x1 * x3.flat[0] + x2, total(x1 * x1) / 2),
        lambda x1, x2, x3: (x2.addcmul(x1, x3.flatten()[0]), x1.square().sum() / 2),
    ),
    Operator(
        "bias_add_grad",
        lambda x, *, data_format="NHWC": total(x, _all_but_channels(x, data_format)),
        lambda x, data_format: _joined(x, _all_but_channels(x, data_format)).sum(-1),
    ),
    floats(
        "global_avg_pool",
        lambda x: mean(x, tuple(range(2, x.ndim)), True),
        lambda x: _torch_reduce("mean")(x, tuple(range(2, x.ndim)), True),
    ),
    floats(
        "global_lp_pool",
        lambda x, *, p=2.0: norm(x, tuple(range(2, x.ndim)), True, p),
        lambda x, p: _torch_reduce(lambda rows: rows.norm(p, -1))(x, tuple(range(2, x.ndim)), True),
    ),
    choosing(
        "tensor_equal", lambda x1, x2: np.array_equal(x1, x2), lambda x1, x2: torch.tensor(x1.equal(x2))
    ),
    Operator("cumsum", _cumsum, _torch_cumsum, numbers="axis"),
    Operator(
        "aclnnCumsum", lambda x, *, dim, dtype=None: _cumsum(x, dim), lambda x, dim, dtype: x.cumsum(dim)
    ),
    floats(
        "softmax_v2",
        lambda x, *, axes=-1: np.exp(log_softmax(x, axes_of(x, axes))),
        lambda x, axes: _torch_across("softmax", axes, x),
        lists="axes",
        ignores="half_to_float",
    ),
    floats(
        "log_softmax_v2",
        lambda x, *, axes=-1: log_softmax(x, axes_of(x, axes)),
        lambda x, axes: _torch_across("log_softmax", axes, x),
        lists="axes",
    ),
    floats("aclnnSoftmax", lambda x, *, dim: np.exp(log_softmax(x, axes_of(x, [dim]))), "softmax"),
    floats("aclnnLogSoftmax", lambda x, *, dim: log_softmax(x, axes_of(x, [dim])), "log_softmax"),
    floats(
        "softmax_grad",
        lambda y, dy, *, axes=-1: y * (dy - total(y * dy, axes_of(y, axes), True)),
        lambda y, dy, axes: _torch_across("_softmax_backward_data", axes, dy, y),
        lists="axes",
    ),
    floats(
        "log_softmax_grad",
        lambda grad, x, *, axis=-1: grad - np.exp(x) * total(grad, axes_of(x, axis), True),
        lambda grad, x, axis: _torch_across("_log_softmax_backward_data", axis, grad, x),
        lists="axis",
    ),
]
