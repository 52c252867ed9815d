"""Operators that join, cut, reorder or repeat elements, or make a tensor of a given shape."""

from functools import partial
from math import prod
from typing import Literal

from opconv.language import tr
from opconv.model.case import Shape
from opconv.operators.ops.call import MOST_ITEMS, OpCall, Unknown, as_shape, joined, resized, text
from opconv.operators.ops.op import aclnn, each, namesakes, ops


def concat(call: OpCall, axis: str = "concat_dim|dim") -> Shape:
    """The members of `x` end to end. Operators pass over empty members of another shape."""
    shapes = [shape or (1,) for shape in call.shapes("x")]
    first = next((shape for shape in shapes if 0 not in shape), None)
    if first is None and call.case.level != "kernel":  # torch passes over the empty vector only
        first = next((shape for shape in shapes if shape != (0,)), shapes[0])
    if first is None:
        raise Unknown(tr("every member is empty"))
    along, length = call.axis(axis, call.integer(axis), len(first)), 0
    for shape in shapes:
        if len(shape) == len(first) and resized(shape, along) == resized(first, along):
            length += shape[along]
        elif 0 not in shape:
            raise call.impossible(
                "x",
                tr(
                    "{text} and {other_text} cannot be joined along axis {along}",
                    text=text(first),
                    other_text=text(shape),
                    along=along,
                ),
            )
    return resized(first, along, length)


def stack(call: OpCall) -> Shape:
    """The members of `x` along a new axis."""
    first, *others = call.shapes("x")
    for shape in others:
        if (shape or (1,)) != (first or (1,)):
            raise call.impossible(
                "x", tr("{text} and {other_text} cannot be stacked", text=text(first), other_text=text(shape))
            )
    along = call.axis("axis|dim", call.integer("axis|dim", 0), len(first or (1,)) + 1)
    return (*first[:along], len(others) + 1, *first[along:])


def unstack(call: OpCall) -> list[Shape]:
    """One output for each index of an axis."""
    shape, along = call.shape_and_axis("axis", 0)
    if not 0 < shape[along] <= MOST_ITEMS:
        raise Unknown(tr("there are no parts, or too many"))
    return [resized(shape, along)] * shape[along]


def split(call: OpCall) -> list[Shape]:
    """Equal parts."""
    (shape, along), parts = call.shape_and_axis("split_dim"), call.integer("num_split")
    if not 0 < parts <= MOST_ITEMS:
        raise Unknown(tr("there are no parts, or too many"))
    if shape[along] % parts:
        raise call.impossible(
            "num_split",
            tr("a size of {shape} does not split into {parts} equal parts", shape=shape[along], parts=parts),
        )
    return [resized(shape, along, shape[along] // parts)] * parts


def split_sizes(call: OpCall) -> list[Shape]:
    """Parts of given sizes, of which one may be -1 for the rest."""
    (shape, along), sizes = call.shape_and_axis("split_dim|dim"), call.ints("size_splits|split_size")
    if sizes.count(-1) == 1:
        sizes[sizes.index(-1)] = max(shape[along] - sum(sizes) - 1, 0)
    if sum(as_shape(sizes)) != shape[along]:
        raise call.impossible(
            "size_splits|split_size",
            tr("the parts add up to {count}, not to {shape}", count=sum(sizes), shape=shape[along]),
        )
    return [resized(shape, along, size) for size in sizes]


def halves(call: OpCall) -> Shape:
    """One half of an axis gates the other."""
    shape, along = call.shape_and_axis("dim", -1)
    if shape[along] % 2:
        raise call.impossible(
            "x", tr("axis {along} of {text} does not split into halves", along=along, text=text(shape))
        )
    return resized(shape, along, shape[along] // 2)


def transpose(call: OpCall, order: str = "perm") -> Shape:
    """The axes in another order."""
    shape, axes = call.shape("x") or (1,), call.ints(order)
    if len(axes) != len(shape):
        raise Unknown(tr("the order does not list every axis"))
    axes = [call.axis(order, axis, len(shape)) for axis in axes]
    if len(set(axes)) != len(axes):
        raise call.impossible(order, tr("the order {text} repeats an axis", text=text(tuple(axes))))
    return tuple(shape[axis] for axis in axes)


def tile(call: OpCall) -> Shape:
    """Each axis repeated; the shorter of shape and multiples gains leading ones."""
    shape, counts = call.shape("x"), call.sizes("multiples|repeats")
    rank = max(len(shape), len(counts))
    pairs = zip((1,) * (rank - len(shape)) + shape, (1,) * (rank - len(counts)) + counts, strict=True)
    return tuple(size * count for size, count in pairs)


def pad(call: OpCall, sign: int = 1) -> Shape:
    """Each axis grows by two paddings; with a `sign` of -1, for a gradient, it shrinks."""
    shape, pads = call.shape("x"), call.ints("paddings")
    rank = len(shape)
    if len(pads) != 2 * rank:
        raise Unknown(tr("there are not two paddings for each axis"))
    before, after = (
        (pads[::2], pads[1::2]) if call.flag("paddings_contiguous", True) else (pads[:rank], pads[rank:])
    )
    return as_shape(
        [size + sign * (low + high) for size, low, high in zip(shape, before, after, strict=True)]
    )


def diag_flat(call: OpCall) -> Shape:
    """A square that holds every element on one diagonal."""
    side = prod(call.shape("x")) + abs(call.integer("diagonal", 0))
    return side, side


def diag(call: OpCall) -> Shape:
    """The input on the diagonal of a tensor of twice its rank."""
    return call.shape("x") * 2


def diagonal(call: OpCall) -> Shape:
    """One diagonal of a matrix. An API also makes a matrix of a vector."""
    shape, offset = call.shape("x"), call.integer("diagonal", 0)
    if len(shape) == 1 and call.case.level != "kernel":
        return diag_flat(call)
    if len(shape) != 2:
        raise Unknown(tr("the input is no matrix"))
    return as_shape([min(shape[0] + min(offset, 0), shape[1] - max(offset, 0))])


def eye(call: OpCall) -> Shape:
    """A batch of identity matrices; without a number of columns they are square."""
    rows, columns = call.integer("num_rows"), call.integer("num_columns", 0)
    return as_shape([*call.ints("batch_shape", []), rows, columns if columns > 0 else rows])


def repeat(call: OpCall) -> Shape:
    """Each index of an axis as often as `repeats` says, which has one count for all or one each."""
    shape, counts, axis = call.shape("x"), call.sizes("repeats"), call.integer("axis")
    if not -len(shape) <= axis < len(shape) or len(counts) not in (1, shape[axis]):
        raise Unknown(tr("the counts do not line up with an axis"))
    return resized(shape, axis % len(shape), sum(counts) * (shape[axis] if len(counts) == 1 else 1))


def reshape_and_transpose(call: OpCall) -> Shape:
    """A reshape to `shape` and a transposition, in either order."""
    shape, order = call.sizes("shape"), call.ints("perm")
    if call.flag("transpose_first"):
        return shape
    if sorted(order) != list(range(len(shape))):
        raise Unknown(tr("the order does not list every axis"))
    return tuple(shape[axis] for axis in order)


def batch_blocks(call: OpCall, into: Literal["batch", "space"]) -> Shape:
    """Blocks of the axes after the first move into it, after padding, or out of it, before cropping."""
    shape, blocks, edges = call.shape("x"), call.ints("block_shape"), call.ints(call.names[2])
    if len(edges) != 2 * len(blocks) or len(shape) <= len(blocks) or min(blocks, default=0) < 1:
        raise Unknown(tr("the blocks do not line up with the axes"))
    axes = list(zip(shape[1:], blocks, map(sum, zip(edges[::2], edges[1::2], strict=True)), strict=False))
    if into == "space" and shape[0] % prod(blocks) == 0:
        sizes = [shape[0] // prod(blocks), *(size * block - edge for size, block, edge in axes)]
    elif into == "batch" and not any((size + edge) % block for size, block, edge in axes):
        sizes = [shape[0] * prod(blocks), *((size + edge) // block for size, block, edge in axes)]
    else:
        raise call.impossible(
            "block_shape",
            tr(
                "blocks of {text} do not divide {other_text}",
                text=text(tuple(blocks)),
                other_text=text(shape),
            ),
        )
    return as_shape(sizes) + shape[len(sizes) :]


def expand(call: OpCall) -> Shape:
    """`x` broadcast to a constant shape, in which -1 keeps a size."""
    shape, target = call.shape("x"), call.ints("shape|size")
    lead = len(target) - len(shape)
    if lead < 0 or min(target[:lead], default=0) < 0 or min(target, default=0) < -1:
        raise Unknown(tr("the target shape is shorter than the input, or has a negative size"))
    wanted = tuple(shape[axis - lead] if size == -1 else size for axis, size in enumerate(target))
    both = joined(shape, wanted)
    if both is None:
        raise call.impossible(
            "shape|size",
            tr(
                "the shape {text} does not broadcast to {other_text}",
                text=text(shape),
                other_text=text(wanted),
            ),
        )
    if both != wanted:
        raise Unknown(tr("only some operators broadcast the target shape too"))
    return wanted


def first_half(call: OpCall) -> Shape:
    """The first half of the axes."""
    shape = call.shape("x")
    return shape[: len(shape) // 2]


def flatten(call: OpCall) -> Shape:
    """A matrix whose rows are the axes before `axis`."""
    shape, axis = call.shape("x"), call.integer("axis")
    return prod(shape[:axis]), prod(shape[axis:])


def pad_last_axes(call: OpCall) -> Shape:
    """Pairs of paddings count from the last axis, as in torch."""
    sizes, pads = list(call.shape("x")), call.ints("padding|pad")
    if len(pads) % 2 or len(pads) > 2 * len(sizes):
        raise Unknown(tr("there are not two paddings for each padded axis"))
    for place, count in enumerate(pads):
        sizes[-1 - place // 2] += count
    return as_shape(sizes)


def interleave(call: OpCall) -> Shape:
    """Only where the stated size is the one that the repeats give; plugins often put another in its place."""
    has_axis = call.value("dim", None) is not None
    shape, axis = call.shape_and_axis("dim") if has_axis else ((prod(call.shape("x")),), 0)
    counts, size = call.sizes("repeats"), call.integer("output_size")
    if size != sum(counts) * (shape[axis] if len(counts) == 1 else 1):
        raise Unknown(tr("outputSize is not what the repeats give"))
    return resized(shape, axis, size)


_PADS = "CircularPad2d CircularPad3d" + each("ReflectionPad{}d ReplicationPad{}d", "1 2 3")
_given = partial(ops, rule=OpCall.sizes)
ROWS = [
    ops("ConcatD ConcatDV2 aclnnCat=torch.cat", "x[]", concat),
    ops("Concat", "concat_dim x[] -> *:x", concat),
    ops("ConcatV2", "x[] concat_dim", concat),
    ops("Pack aclnnStack=torch.stack", "x[]", stack, keeps_format=False),
    ops("Unpack", "x", unstack),
    ops("Split", "split_dim x -> *:x", split),
    ops("SplitD", "x", split),
    ops("SplitV aclnnSplitWithSize", "x size_splits split_dim", split_sizes),
    ops("GLU=aclnnGlu=torch.nn.functional.glu SwiGlu=aclnnSwiGlu aclnnGeluMul aclnnSituGlu", "x", halves),
    ops("SwigluGroup" + aclnn("ClippedSwiglu FatreluMul SwigluGroup"), "x weight groups", halves),
    ops("GeGluV2 aclnnGeGlu aclnnGeGluV3", "x -> * *", halves),
    ops("SwiGluGrad=aclnnSwiGluGrad aclnnSituGluGrad", "dy x -> x"),
    ops("GeGluGradV2 aclnnGeGluBackward aclnnGeGluV3Backward", "dy x gelu -> x"),
    ops("Transpose", "x perm", transpose),
    ops("TransposeD", "x", transpose),
    ops("aclnnPermute=torch.permute", "x", transpose, order="dims", keeps_format=False),
    ops("ConfusionTransposeD", "x", reshape_and_transpose),
    ops("aclnnFlatten", "x", flatten, keeps_format=False),
    ops(namesakes("Roll Tril Triu") + "aclnnFlip=torch.flip aclnnChannelShuffle", "x"),
    ops("BroadcastTo=Expand=aclnnExpand", "x shape", expand),
    ops("Tile=aclnnRepeat", "x multiples", tile),
    ops("RepeatInterleave", "x repeats", repeat),
    ops(each("aclnn{} aclnn{}WithDim", "RepeatInterleave RepeatInterleaveInt"), "x repeats", interleave),
    ops("MirrorPad Pad", "x paddings", pad),
    ops("PadV3=PadV2", "x paddings constant_values", pad),
    ops("PadV3Grad", "x paddings", pad, sign=-1),
    ops(aclnn(_PADS + "ConstantPadNd"), "x", pad_last_axes),
    ops(each("aclnn{}Backward", _PADS), "dy x -> x"),
    ops("SpaceToBatchND", "x block_shape paddings", batch_blocks, into="batch"),
    ops("BatchToSpaceND", "x block_shape crops", batch_blocks, into="space"),
    ops("DiagFlat=aclnnDiagFlat", "x", diag_flat, keeps_format=False),
    ops("Diag", "x", diag),
    ops("DiagPart", "x", first_half),
    ops("DiagV2=aclnnDiag=torch.diag", "x", diagonal),
    ops("MatrixSetDiag", "x diagonal"),
    ops("MatrixSetDiagV2", "x diagonal k"),
    ops("Eye", "-> *:float32", eye, dtype_attr="dtype"),
    _given("Fill", "dims value -> *:value", name="dims"),
    _given("LinSpace", "start stop num -> *:float", name="num"),
    _given("aclnnUnfoldGrad", "dy", name="input_sizes"),
]  # fmt: skip
