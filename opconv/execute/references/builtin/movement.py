"""Operators that rearrange elements, or make a tensor from numbers."""

import math
from typing import Any

import numpy as np

from opconv.execute.errors import Contradiction, Skip
from opconv.execute.references.builtin.common import F, torch
from opconv.execute.references.builtin.record import Operator, moving
from opconv.language import tr

_PAD_MODES = ["constant", "reflect", "edge", "symmetric", "circular"]


def _pairs(x: Any, paddings: list[int], contiguous: bool = True) -> list[tuple[int, int]]:
    """(before, after) for each axis."""
    if len(paddings) != 2 * x.ndim:
        raise Contradiction(
            tr("{count} paddings do not fit the shape {shape}", count=len(paddings), shape=list(x.shape))
        )
    if min(paddings, default=0) < 0:
        raise Skip(tr("the built-in operator does not handle negative paddings"))
    before, after = (
        (paddings[::2], paddings[1::2]) if contiguous else (paddings[: x.ndim], paddings[x.ndim :])
    )
    return list(zip(before, after, strict=True))


def _pad(
    x: Any,
    paddings: list[int],
    constant_values: Any = None,
    *,
    mode: str = "constant",
    paddings_contiguous: bool = True,
) -> Any:
    fill = (
        {"constant_values": constant_values.flat[0]}
        if constant_values is not None and mode == "constant"
        else {}
    )
    numpy_mode: Any = mode.lower().replace("circular", "wrap")
    return np.pad(x, _pairs(x, paddings, paddings_contiguous), numpy_mode, **fill) if x.ndim else x


def _torch_pad(
    x: Any, paddings: list[int], value: Any = None, mode: str = "constant", contiguous: bool = True
) -> Any:
    pairs, mode = _pairs(x, paddings, contiguous), mode.lower()
    if mode == "constant":
        counts = [count for pair in reversed(pairs) for count in pair]
        inside = F.pad(torch.ones_like(x, dtype=torch.bool), counts)
        return F.pad(x, counts) if value is None else F.pad(x, counts).where(inside, value.flatten()[0])
    for axis, (before, after) in enumerate(pairs):
        size = x.shape[axis]
        places = torch.arange(-before, size + after, device=x.device)
        if mode in ("reflect", "symmetric"):
            period = max(2 * size - 2, 1) if mode == "reflect" else 2 * size
            places = torch.minimum(places % period, (-places - int(mode == "symmetric")) % period)
        x = x.index_select(axis, places % size if mode == "circular" else places.clamp(0, size - 1))
    return x


def _slice(x: Any, offsets: list[int], size: list[int]) -> Any:
    return x[
        tuple(
            slice(at, None if count == -1 else at + count)
            for _, at, count in zip(x.shape, offsets, size, strict=True)
        )
    ]


def _torch_slice(x: Any, offsets: list[int], size: list[int]) -> Any:
    for axis, (at, count) in enumerate(zip(offsets, size, strict=True)):
        x = x.narrow(axis, at, x.shape[axis] - at if count == -1 else count)
    return x


def _confusion(x: Any, *, perm: list[int], shape: list[int], transpose_first: bool) -> Any:
    return x.transpose(perm).reshape(shape) if transpose_first else x.reshape(shape).transpose(perm)


def _depth_to_space(x: Any, *, block_size: int, mode: str = "DCR", data_format: str = "NHWC") -> Any:
    n, c, h, w = (x := x if data_format == "NCHW" else x.transpose(0, 3, 1, 2)).shape
    depth = c // block_size**2
    if mode == "DCR":
        x = x.reshape(n, block_size, block_size, depth, h, w).transpose(0, 3, 4, 1, 5, 2)
    else:
        x = x.reshape(n, depth, block_size, block_size, h, w).transpose(0, 1, 4, 2, 5, 3)
    y = x.reshape(n, depth, h * block_size, w * block_size)
    return y if data_format == "NCHW" else y.transpose(0, 2, 3, 1)


def _torch_depth_to_space(x: Any, block_size: int, mode: str, data_format: str) -> Any:
    channels = data_format.index("C")
    x = x.movedim(channels, 1)
    x = x.unflatten(1, (block_size**2, -1)).transpose(1, 2).flatten(1, 2) if mode == "DCR" else x
    return F.pixel_shuffle(x, block_size).movedim(1, channels)


def _space_to_depth(x: Any, *, block_size: int, data_format: str = "NHWC") -> Any:
    """The kernel puts a block's pixels before the channels in NHWC, and after them in NCHW."""
    n, h, w, c = (x := x if data_format == "NHWC" else x.transpose(0, 2, 3, 1)).shape
    x = x.reshape(n, h // block_size, block_size, w // block_size, block_size, c).swapaxes(2, 3)
    x = x if data_format == "NHWC" else np.moveaxis(x, -1, 3)
    y = x.reshape(n, h // block_size, w // block_size, block_size**2 * c)
    return y if data_format == "NHWC" else y.transpose(0, 3, 1, 2)


def _torch_space_to_depth(x: Any, block_size: int, data_format: str) -> Any:
    if data_format == "NCHW":
        return F.pixel_unshuffle(x, block_size)
    y = F.pixel_unshuffle(x.movedim(3, 1), block_size)
    return y.unflatten(1, (-1, block_size**2)).transpose(1, 2).flatten(1, 2).movedim(1, 3)


def _set_diagonal(x: Any, diagonal: Any) -> Any:
    y, places = x.copy(), np.arange(min(x.shape[-2:]))
    y[..., places, places] = diagonal
    return y


def _eye(*, num_rows: int, num_columns: int = 0, batch_shape: Any = ()) -> Any:
    y = np.eye(num_rows, num_columns if num_columns > 0 else num_rows, dtype=np.float32)
    return np.broadcast_to(y, (*batch_shape, *y.shape))


def _same_shape(x: Any, shape: list[int]) -> list[int]:
    """-1 keeps the size that `x` has."""
    return [x.shape[at] if size == -1 else size for at, size in enumerate(shape, -len(shape))]


_FORMATS = {"data_format": ["NHWC", "NCHW"]}

OPERATORS: list[Operator] = [
    moving("transpose", lambda x, perm: x.transpose(perm), "permute", lists="perm"),
    moving("aclnnPermute", lambda x, *, dims: x.transpose(dims), "permute", lists="dims"),
    moving(
        "confusion_transpose_d",
        _confusion,
        lambda x, perm, shape, first: (
            x.permute(perm).reshape(shape) if first else x.reshape(shape).permute(perm)
        ),
    ),
    moving(
        "broadcast_to",
        lambda x, shape: np.broadcast_to(x, _same_shape(x, shape)),
        "broadcast_to",
        lists="shape",
    ),
    moving("tile", lambda x, multiples: np.tile(x, multiples), "tile", lists="multiples", ignores="input_m"),
    moving(
        "concat_d", lambda x, *, concat_dim: np.concatenate(x, concat_dim), "cat", gathers="x", ignores="N"
    ),
    moving("pack", lambda x, *, axis=0: np.stack(x, axis), "stack", gathers="x", ignores="N"),
    moving(
        "aclnnCat",
        lambda x, *, dim=0: np.concatenate([one for one in x if one.shape != (0,)] or x, dim),
        "cat",
        gathers="x",
    ),
    moving("aclnnStack", lambda x, *, dim=0: np.stack(x, dim), "stack", gathers="x"),
    moving(
        "split",
        lambda split_dim, x, *, num_split: np.split(x, num_split, split_dim),
        lambda dim, x, count: x.tensor_split(count, dim),
        numbers="split_dim",
    ),
    moving("unpack", lambda x, *, axis=0: list(np.moveaxis(x, axis, 0)), "unbind", ignores="num"),
    moving("slice", _slice, _torch_slice, lists="offsets size"),
    moving("reverse_v2", lambda x, axis: np.flip(x, axis), "flip", lists="axis"),
    moving("aclnnFlip", lambda x, *, dims: np.flip(x, dims if x.ndim else ()), "flip", lists="dims"),
    moving(
        "roll", lambda x, *, shifts, dims=(): np.roll(x, shifts, dims or None), "roll", lists="shifts dims"
    ),
    moving("pad", lambda x, paddings: _pad(x, paddings), _torch_pad, lists="paddings"),
    moving("pad_v3", _pad, _torch_pad, lists="paddings", only={"mode": _PAD_MODES}),
    moving(
        "mirror_pad",
        lambda x, paddings, *, mode: _pad(x, paddings, mode=mode),
        lambda x, paddings, mode: _torch_pad(x, paddings, mode=mode),
        lists="paddings",
        only={"mode": ["REFLECT", "SYMMETRIC"]},
    ),
    moving(
        "depth_to_space", _depth_to_space, _torch_depth_to_space, only={"mode": ["DCR", "CRD"], **_FORMATS}
    ),
    moving("space_to_depth", _space_to_depth, _torch_space_to_depth, only=_FORMATS),
    moving("tril", lambda x, *, diagonal=0: np.tril(x, diagonal), "tril"),
    moving("triu", lambda x, *, diagonal=0: np.triu(x, diagonal), "triu"),
    moving(
        "diag",
        lambda x: np.diagflat(x).reshape(x.shape * 2),
        lambda x: x.diagflat().reshape(*x.shape, *x.shape),
    ),
    moving("diag_flat", lambda x, *, diagonal=0: np.diagflat(x, diagonal), "diagflat"),
    moving("diag_v2", lambda x, *, diagonal=0: np.diag(x, diagonal), "diag"),
    moving(
        "diag_part",
        lambda x: x.reshape([math.isqrt(x.size)] * 2).diagonal().reshape(x.shape[: x.ndim // 2]),
        lambda x: x.flatten()[:: math.isqrt(x.numel()) + 1].reshape(x.shape[: x.ndim // 2]),
    ),
    moving("matrix_set_diag", _set_diagonal, lambda x, diagonal: x.diagonal_scatter(diagonal, 0, -2, -1)),
    moving(
        "fill",
        lambda dims, value: np.full(dims, value.reshape(())),
        lambda dims, value: value.reshape(()).expand(dims),
        lists="dims",
    ),
    moving(
        "eye",
        _eye,
        lambda rows, columns, batch: torch.eye(rows, columns if columns > 0 else rows).repeat(*batch, 1, 1),
        ignores="dtype",
    ),
    Operator(
        "lin_space",
        lambda start, stop, num: np.linspace(start, stop, num),
        lambda start, stop, num: torch.linspace(start, stop, num, dtype=torch.float64),
        numbers="start stop num",
        also_gives="int8 uint8 int16 int32 float16 bfloat16",
        widens=False,
    ),
]
