"""The parts that output rules are made of. Each raises ValueError for arguments that it cannot serve."""

import math
from collections.abc import Callable, Sequence
from functools import reduce
from typing import Any

from opconv.model.case import Scalar, Shape, Tensor
from opconv.model.data import Constant
from opconv.model.dtypes import DTYPES
from opconv.model.formats import PLAIN_FORMATS

Rule = Callable[..., Any]
_KINDS = ("bool", "int", "float", "complex")
_DEFAULTS = {"int": "int64", "float": "float32", "complex": "complex64"}


def like(x: Tensor, shape: Sequence[int] | None = None, dtype: str | None = None) -> Tensor:
    """A result with the dtype and shape of `x`, unless given, and its format if the rank stays."""
    sizes = x.shape if shape is None else tuple(shape)
    if x.format not in PLAIN_FORMATS and sizes != x.shape:
        raise ValueError("the logical shape is not known")
    return Tensor(
        dtype=dtype or x.dtype, shape=sizes, format=x.format if len(sizes) == len(x.shape) else "ND"
    )


def new(shape: Sequence[int], dtype: str | None) -> Tensor:
    return Tensor(dtype=dtype, shape=tuple(shape))


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the arguments do not go together")


def value(x: Tensor) -> Any:
    if not isinstance(x.data, Constant):
        raise ValueError("the values are drawn at run time")
    return x.data.value


def axis(x: Tensor, dim: int, extra: int = 0) -> int:
    rank = max(len(x.shape) + extra, 1)
    require(type(dim) is int and -rank <= dim < rank)
    return dim % rank


def resized(x: Tensor, dim: int, size: int) -> list[int]:
    at = axis(x, dim)
    return [size if place == at else old for place, old in enumerate(x.shape)]


def kind(dtype: str | None) -> int:
    return _KINDS.index(DTYPES[dtype or ""].kind)


def floating(dtype: str | None) -> str | None:
    return dtype if kind(dtype) >= 2 else "float32"


def _wider(one: str, other: str) -> str:
    if one == other:
        return one
    low, high = sorted((DTYPES[one], DTYPES[other]), key=lambda dtype: (kind(dtype.name), dtype.bits))
    if high.kind == "complex" and low.name == "float64":
        return "complex128"
    if {one, other} == {"float16", "bfloat16"}:
        return "float32"
    if low.kind == high.kind == "int" and (low.low < high.low or low.high > high.high):
        require({one, other} == {"int8", "uint8"})
        return "int16"
    return high.name


def promoted(*operands: Tensor | Scalar | None) -> str:
    """torch's rule: a tensor of rank 0, and then a scalar, counts only if it is of a higher kind."""
    tensors = [one for one in operands if isinstance(one, Tensor)]
    tiers = [
        [one.dtype or "" for one in tensors if one.shape],
        [one.dtype or "" for one in tensors if not one.shape],
        [_DEFAULTS.get(_KINDS[kind(one.dtype)], "bool") for one in operands if isinstance(one, Scalar)],
    ]
    result, *lesser = [reduce(_wider, tier) for tier in tiers if tier]
    for dtype in lesser:
        result = dtype if kind(dtype) > kind(result) else result
    return result


def broadcast(*shapes: Shape) -> Shape:
    rank = max(map(len, shapes))
    sizes = []
    for column in zip(*((1,) * (rank - len(shape)) + tuple(shape) for shape in shapes), strict=True):
        [size] = set(column) - {1} or {1}
        sizes.append(size)
    return tuple(sizes)


def joint(*operands: Tensor | Scalar | None, dtype: str | None = None) -> Tensor:
    """The result of an element-by-element operation."""
    tensors = [one for one in operands if isinstance(one, Tensor)]
    return like(tensors[0], broadcast(*(one.shape for one in tensors)), dtype or promoted(*operands))


def reduced(x: Tensor, dims: Any = None, keep: Any = False, dtype: str | None = None) -> Tensor:
    """No axes means all of them."""
    listed = [dims] if isinstance(dims, int) else dims or range(len(x.shape))
    axes = {axis(x, dim) for dim in listed}
    require(len(axes) == len(listed))
    sizes = [1 if place in axes else size for place, size in enumerate(x.shape) if keep or place not in axes]
    return like(x, sizes, dtype)


def with_indices(values: Tensor, dtype: str = "int64") -> tuple[Tensor, Tensor]:
    return values, like(values, dtype=dtype)


def loss(x: Tensor, target: Tensor, reduction: int) -> Tensor:
    require(reduction in (0, 1, 2))
    return joint(x, target) if reduction == 0 else new((), promoted(x, target))


def padded(x: Tensor, pads: Sequence[int], *_: Any) -> Tensor:
    """Pairs of pads count from the last axis."""
    require(len(pads) % 2 == 0 and len(pads) <= 2 * len(x.shape))
    sizes = list(x.shape)
    for place, pad in enumerate(pads):
        sizes[-1 - place // 2] += pad
    return like(x, sizes)


def with_tail(x: Tensor, tail: Sequence[int]) -> Tensor:
    require(len(tail) <= len(x.shape))
    return like(x, [*x.shape[: len(x.shape) - len(tail)], *tail])


def per_axis(values: Sequence[int], dims: int) -> Sequence[int]:
    require(len(values) in (1, dims))
    return list(values) * (dims // len(values))


def pooled(x: Tensor, dims: int, window: Any, stride: Any, pad: Any, dilation: Any, ceil: bool) -> Tensor:
    require(len(x.shape) in (dims + 1, dims + 2) and x.format not in ("NHWC", "NDHWC"))
    columns = [per_axis(values, dims) for values in (window, stride or window, pad, dilation)]
    sizes = []
    for size, length, step, margin, spacing in zip(x.shape[-dims:], *columns, strict=True):
        count = (size + 2 * margin - spacing * (length - 1) - 1 + (step - 1) * bool(ceil)) // step + 1
        # The last window may not begin in the padding.
        sizes.append(count - bool(ceil and (count - 1) * step >= size + margin))
    require(min(sizes) > 0)
    return with_tail(x, sizes)


def convolved(x: Tensor, weight: Tensor, *options: Any) -> Tensor:
    stride, pad, dilation, transposed, extra, groups = options
    dims = len(x.shape) - 2
    require(dims > 0 and len(weight.shape) == dims + 2 and x.format in ("ND", "NCL", "NCHW", "NCDHW"))
    require(x.shape[1] == (weight.shape[0] if transposed else weight.shape[1] * groups))
    both = [2 * one for one in per_axis(pad, dims)] if len(pad) != 2 * dims else None
    margins = both or [pad[2 * place] + pad[2 * place + 1] for place in range(dims)]
    extras = per_axis(extra, dims) if transposed else [0] * dims
    columns = (weight.shape[2:], per_axis(stride, dims), margins, per_axis(dilation, dims), extras)
    sizes = [
        (size - 1) * step - margin + spacing * (length - 1) + more + 1
        if transposed
        else (size + margin - spacing * (length - 1) - 1) // step + 1
        for size, length, step, margin, spacing, more in zip(x.shape[2:], *columns, strict=True)
    ]
    return like(x, [x.shape[0], weight.shape[1] * groups if transposed else weight.shape[0], *sizes])


def product(a: Tensor, b: Tensor, *_: Any) -> Tensor:
    """torch.matmul: a vector loses the axis that it was lent."""
    require(a.shape[-1] == b.shape[-min(2, len(b.shape))])
    sizes = [*broadcast(a.shape[:-2], b.shape[:-2]), *a.shape[-2:-1], *b.shape[1:][-1:]]
    return new(sizes, _wider(a.dtype or "", b.dtype or ""))


def concatenated(tensors: list[Tensor], dim: int) -> Tensor:
    # torch passes over the empty vector, whatever the rank of the others.
    full = [one for one in tensors if one.shape != (0,)] or tensors
    require(len({tuple(resized(one, dim, 0)) for one in full}) == 1)
    size = sum(one.shape[dim] for one in full)
    return like(full[0], resized(full[0], dim, size), reduce(_wider, [one.dtype or "" for one in tensors]))


def stacked(tensors: list[Tensor], dim: int) -> Tensor:
    [shape] = {one.shape for one in tensors}
    at = axis(tensors[0], dim, 1)
    return new([*shape[:at], len(tensors), *shape[at:]], promoted(*tensors))


def gathered(x: Tensor, dim: int, index: Tensor, batch: int = 0) -> Tensor:
    at = axis(x, dim)
    return like(x, [*x.shape[:at], *index.shape[batch:], *x.shape[at + 1 :]])


def sliced(x: Tensor, *columns: Sequence[int]) -> Tensor:
    for start, end, dim, step in zip(*columns, strict=True):
        require(step > 0)
        x = like(x, resized(x, dim, len(range(x.shape[dim])[start:end:step])))
    return x


def halved(x: Tensor, dim: int = -1, *_: Any) -> Tensor:
    require(x.shape[dim] % 2 == 0)
    return like(x, resized(x, dim, x.shape[dim] // 2))


def statistic(x: Tensor, count: int, dtype: str | None = "float32") -> Tensor:
    """One number for each group of the last `count` axes, which stay as 1."""
    require(count <= len(x.shape))
    return like(with_tail(x, [1] * count), dtype=dtype)


def expanded(x: Tensor, size: list[int]) -> Tensor:
    own = (1,) * (len(size) - len(x.shape)) + x.shape
    sizes = tuple(old if wanted == -1 else wanted for old, wanted in zip(own, size, strict=True))
    require(broadcast(own, sizes) == sizes)
    return like(x, sizes)


def einsum(tensors: list[Tensor], equation: str) -> Tensor:
    terms, result = equation.replace(" ", "").split("->")
    sizes: dict[str, int] = {}
    for term, tensor in zip(terms.split(","), tensors, strict=True):
        for letter, size in zip(term, tensor.shape, strict=True):
            require(letter.isalpha())
            [sizes[letter]] = broadcast((sizes.get(letter, 1),), (size,))
    return new([sizes[letter] for letter in result], promoted(*tensors))


def elements(x: Tensor) -> int:
    return math.prod(x.shape)
