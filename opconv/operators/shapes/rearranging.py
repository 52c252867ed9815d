"""Families that join, cut, reorder or pick elements."""

from math import prod
from typing import Literal

from opconv.model.case import Shape
from opconv.operators.shapes.call import MOST_ITEMS, Call, Undecided, text


def _shape_and_axis(call: Call, axis: str, default: int | None = None, x: str = "x") -> tuple[Shape, int]:
    shape = call.shape(x) or (1,)
    return shape, call.axis(axis, call.integer(axis, default), len(shape))


def _resized(shape: Shape, axis: int, *sizes: int) -> Shape:
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def _sizes(values: list[int]) -> Shape:
    if min(values, default=0) < 0:
        raise Undecided("a size is negative")
    return tuple(values)


def concat(call: Call, axis: str = "concat_dim") -> Shape:
    """The members of `x` end to end. Operators pass over empty members of another shape."""
    shapes = [shape or (1,) for shape in call.shapes("x")]
    first = next((shape for shape in shapes if 0 not in shape), None)
    if first is None:
        raise Undecided("every member is empty")
    along, length = call.axis(axis, call.integer(axis), len(first)), 0
    for shape in shapes:
        if len(shape) == len(first) and _resized(shape, along) == _resized(first, along):
            length += shape[along]
        elif 0 not in shape:
            raise call.conflict("x", f"{text(first)} and {text(shape)} cannot be joined along axis {along}")
    return _resized(first, along, length)


def stack(call: Call) -> Shape:
    """The members of `x` along a new axis."""
    first, *others = call.shapes("x")
    for shape in others:
        if (shape or (1,)) != (first or (1,)):
            raise call.conflict("x", f"{text(first)} and {text(shape)} cannot be stacked")
    along = call.axis("axis", call.integer("axis", 0), len(first or (1,)) + 1)
    return (*first[:along], len(others) + 1, *first[along:])


def unstack(call: Call) -> list[Shape]:
    """One output for each index of an axis."""
    shape, along = _shape_and_axis(call, "axis", 0)
    if not 0 < shape[along] <= MOST_ITEMS:
        raise Undecided("there are no parts, or too many")
    return [_resized(shape, along)] * shape[along]


def split(call: Call) -> list[Shape]:
    """Equal parts."""
    (shape, along), parts = _shape_and_axis(call, "split_dim"), call.integer("num_split")
    if not 0 < parts <= MOST_ITEMS:
        raise Undecided("there are no parts, or too many")
    if shape[along] % parts:
        raise call.conflict("num_split", f"a size of {shape[along]} does not split into {parts} equal parts")
    return [_resized(shape, along, shape[along] // parts)] * parts


def split_sizes(call: Call) -> list[Shape]:
    """Parts of given sizes, of which one may be -1 for the rest."""
    (shape, along), sizes = _shape_and_axis(call, "split_dim"), call.ints("size_splits")
    if sizes.count(-1) == 1:
        sizes[sizes.index(-1)] = max(shape[along] - sum(sizes) - 1, 0)
    if sum(_sizes(sizes)) != shape[along]:
        raise call.conflict("size_splits", f"the parts add up to {sum(sizes)}, not to {shape[along]}")
    return [_resized(shape, along, size) for size in sizes]


def halves(call: Call, axis: str = "dim") -> Shape:
    """One half of an axis gates the other."""
    shape, along = _shape_and_axis(call, axis, -1)
    if shape[along] % 2:
        raise call.conflict("x", f"axis {along} of {text(shape)} does not split into halves")
    return _resized(shape, along, shape[along] // 2)


def transpose(call: Call, order: str = "perm") -> Shape:
    """The axes in another order."""
    shape, axes = call.shape("x") or (1,), call.ints(order)
    if len(axes) != len(shape):
        raise Undecided("the order does not list every axis")
    axes = [call.axis(order, axis, len(shape)) for axis in axes]
    if len(set(axes)) != len(axes):
        raise call.conflict(order, f"the order {text(tuple(axes))} repeats an axis")
    return tuple(shape[axis] for axis in axes)


def given_shape(call: Call, by: str) -> Shape:
    """The shape that an attribute or constant input states."""
    return _sizes(call.ints(by))


def tile(call: Call, times: str = "multiples") -> Shape:
    """Each axis repeated; the shorter of shape and multiples gains leading ones."""
    shape, counts = call.shape("x"), _sizes(call.ints(times))
    rank = max(len(shape), len(counts))
    pairs = zip((1,) * (rank - len(shape)) + shape, (1,) * (rank - len(counts)) + counts, strict=True)
    return tuple(size * count for size, count in pairs)


def pad(call: Call, sign: int = 1) -> Shape:
    """Each axis grows by two paddings; with a `sign` of -1, for a gradient, it shrinks."""
    shape, pads = call.shape("x"), call.ints("paddings")
    rank = len(shape)
    if len(pads) != 2 * rank:
        raise Undecided("there are not two paddings for each axis")
    before, after = (
        (pads[::2], pads[1::2]) if call.flag("paddings_contiguous", True) else (pads[:rank], pads[rank:])
    )
    return _sizes([size + sign * (low + high) for size, low, high in zip(shape, before, after, strict=True)])


def gather(call: Call) -> Shape:
    """The indices take the place of one axis."""
    (shape, along), indices = _shape_and_axis(call, "axis"), call.shape("indices")
    batch = call.integer("batch_dims", 0)
    if not 0 <= batch <= min(along, len(indices)):
        raise Undecided("the batch axes are unclear")
    return _resized(shape, along, *indices[batch:])


def gather_nd(call: Call) -> Shape:
    """Each row of the indices picks from the leading axes."""
    shape, indices = call.shape("x"), call.shape("indices")
    if not indices or indices[-1] > len(shape):
        raise Undecided("the indices do not address the input")
    return indices[:-1] + shape[indices[-1] :]


def segments(call: Call) -> Shape:
    """The axes that the ids span become one of `num_segments`."""
    shape, ids = call.shape("x"), call.shape("segment_ids")
    if shape[: len(ids)] != ids:
        raise Undecided("the ids do not span the leading axes")
    return _sizes([call.integer("num_segments")]) + shape[len(ids) :]


def table_rows(call: Call) -> Shape:
    """The gradient of an embedding table."""
    return _sizes([call.integer("num_weights")]) + call.shape("grad")[-1:]


def one_hot(call: Call) -> Shape:
    """A new axis of `depth` classes."""
    shape = call.shape("x")
    along = call.axis("axis", call.integer("axis", -1), len(shape or (1,)) + 1)
    return shape[:along] + _sizes([call.integer("depth")]) + shape[along:]


def diag_flat(call: Call) -> Shape:
    """A square that holds every element on one diagonal."""
    side = prod(call.shape("x")) + abs(call.integer("diagonal", 0))
    return side, side


def diag(call: Call) -> Shape:
    """The input on the diagonal of a tensor of twice its rank."""
    return call.shape("x") * 2


def diagonal(call: Call) -> Shape:
    """One diagonal of a matrix."""
    shape, offset = call.shape("x"), call.integer("diagonal", 0)
    if len(shape) != 2:
        raise Undecided("the input is no matrix")
    return _sizes([min(shape[0] + min(offset, 0), shape[1] - max(offset, 0))])


def eye(call: Call) -> Shape:
    """A batch of identity matrices; without a number of columns they are square."""
    rows, columns = call.integer("num_rows"), call.integer("num_columns", 0)
    return _sizes([*call.ints("batch_shape", []), rows, columns if columns > 0 else rows])


def repeat(call: Call) -> Shape:
    """Each index of an axis as often as `repeats` says, which has one count for all or one each."""
    shape, counts, axis = call.shape("x"), _sizes(call.ints("repeats")), call.integer("axis")
    if not -len(shape) <= axis < len(shape) or len(counts) not in (1, shape[axis]):
        raise Undecided("the counts do not line up with an axis")
    return _resized(shape, axis % len(shape), sum(counts) * (shape[axis] if len(counts) == 1 else 1))


def reshape_and_transpose(call: Call) -> Shape:
    """A reshape to `shape` and a transposition, in either order."""
    shape, order = _sizes(call.ints("shape")), call.ints("perm")
    if call.flag("transpose_first"):
        return shape
    if sorted(order) != list(range(len(shape))):
        raise Undecided("the order does not list every axis")
    return tuple(shape[axis] for axis in order)


def batch_blocks(call: Call, into: Literal["batch", "space"]) -> Shape:
    """Blocks of the axes after the first move into it, after padding, or out of it, before cropping."""
    shape, blocks, edges = call.shape("x"), call.ints("block_shape"), call.ints(call.names[2])
    if len(edges) != 2 * len(blocks) or len(shape) <= len(blocks) or min(blocks, default=0) < 1:
        raise Undecided("the blocks do not line up with the axes")
    axes = list(zip(shape[1:], blocks, map(sum, zip(edges[::2], edges[1::2], strict=True)), strict=False))
    if into == "space" and shape[0] % prod(blocks) == 0:
        sizes = [shape[0] // prod(blocks), *(size * block - edge for size, block, edge in axes)]
    elif into == "batch" and not any((size + edge) % block for size, block, edge in axes):
        sizes = [shape[0] * prod(blocks), *((size + edge) // block for size, block, edge in axes)]
    else:
        raise call.conflict("block_shape", f"blocks of {text(tuple(blocks))} do not divide {text(shape)}")
    return _sizes(sizes) + shape[len(sizes) :]
