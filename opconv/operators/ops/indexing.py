"""Operators that pick, place or count elements by index."""

from functools import partial
from math import prod

from opconv.language import tr
from opconv.model.case import Shape
from opconv.operators.ops.call import OpCall, Unknown, as_shape, resized
from opconv.operators.ops.op import aclnn, each, ops


def gather(call: OpCall, default: int | None = None) -> Shape:
    """The indices take the place of one axis."""
    (shape, along), indices = call.shape_and_axis("axis|dim", default), call.shape("indices")
    batch = call.integer("batch_dims", 0)
    if not 0 <= batch <= min(along, len(indices)):
        raise Unknown(tr("the batch axes are unclear"))
    return resized(shape, along, *indices[batch:])


def gather_nd(call: OpCall) -> Shape:
    """Each row of the indices picks from the leading axes."""
    shape, indices = call.shape("x"), call.shape("indices")
    if not indices or indices[-1] > len(shape):
        raise Unknown(tr("the indices do not address the input"))
    return indices[:-1] + shape[indices[-1] :]


def scatter_nd(call: OpCall) -> Shape:
    """The input's shape. There is one update for each element that the indices pick."""
    shape, updates, picked = call.shape("x"), call.shape("updates"), gather_nd(call)
    if prod(updates) not in (1, prod(picked)):
        raise call.impossible(
            "updates",
            tr(
                "the indices pick {picked}, but updates is {updates}",
                picked=list(picked),
                updates=list(updates),
            ),
        )
    return shape


def segments(call: OpCall) -> Shape:
    """The axes that the ids span become one of `num_segments`."""
    shape, ids = call.shape("x"), call.shape("segment_ids")
    if shape[: len(ids)] != ids:
        raise Unknown(tr("the ids do not span the leading axes"))
    return as_shape([call.integer("num_segments")]) + shape[len(ids) :]


def table_rows(call: OpCall) -> Shape:
    """The gradient of an embedding table."""
    return as_shape([call.integer("num_weights")]) + call.shape("grad")[-1:]


def one_hot(call: OpCall) -> Shape:
    """A new axis of `depth` classes."""
    shape = call.shape("x")
    along = call.axis("axis", call.integer("axis", -1), len(shape or (1,)) + 1)
    return shape[:along] + as_shape([call.integer("depth|num_classes")]) + shape[along:]


def index_select(call: OpCall) -> Shape:
    """As many places on one axis as there are indices."""
    return resized(*call.shape_and_axis("dim"), prod(call.shape("indices")))[: len(call.shape("x"))]


def selected(call: OpCall) -> Shape:
    """Room for every element."""
    return (prod(call.broadcast(call.names)),)


def coordinates(call: OpCall, order: int = 1) -> Shape:
    """Room for the coordinates of every element."""
    shape = call.shape("x")
    return (prod(shape), len(shape))[::order]


_new = partial(ops, keeps_format=False)
ROWS = [
    ops("GatherV2 aclnnGatherV2 aclnnGatherV3", "x indices axis", gather),
    ops("Embedding=aclnnEmbedding", "x indices", gather, default=0),
    ops("aclnnIndexSelect=torch.index_select", "x indices", index_select),
    _new("GatherNd=aclnnGatherNd", "x indices", gather_nd),
    ops("GatherElements GatherElementsV2 aclnnGather aclnnTake", "x index -> index:x"),
    _new("MaskedSelectV3=aclnnMaskedSelect=torch.masked_select", "x mask", selected, at_most=True),
    _new("aclnnNonzero", "x -> *:index", coordinates, at_most=True),
    _new("aclnnNonzeroV2", "x -> *:index", coordinates, order=-1, at_most=True),
    ops("UniqueConsecutive", "x -> ? ?:index ?:index"),
    ops(each("Scatter{}", "Add Elements ElementsV2 Sub Update"), "x indices updates"),
    ops(each("ScatterNd{}", "Add Max Min Sub Update"), "x indices updates", scatter_nd),
    ops("Scatter InplaceAdd InplaceSub IndexFill InplaceIndexFill IndexFillD MaskedScatter",
        "x indices updates"),
    ops(aclnn("IndexAdd IndexAddV2 IndexFill IndexFillTensor"), "x indices updates"),
    ops(aclnn("Scatter ScatterAdd ScatterReduce ScatterValue"), "x indices updates"),
    ops("InplaceIndexAdd IndexPutWithSortV2 MaskedScatterWithPosition ScatterAddWithSorted",
        "x other1 other2 other3"),
    ops("IndexPutV2", "x value indexed_sizes indexed_strides indices[]"),
    ops("ScatterNd", "indices x shape -> *:x", OpCall.sizes, name="shape"),
    ops("SparseToDense", "indices output_shape values default -> *:values", OpCall.sizes,
        name="output_shape"),
    ops("UnsortedSegmentMin UnsortedSegmentSum", "x segment_ids num_segments", segments),
    _new("EmbeddingDenseGrad aclnnEmbeddingDenseBackward", "grad indices", table_rows),
    ops("EmbeddingDenseGradV2", "grad sort_indices pos_idx", table_rows),
    ops("OneHot", "x depth on off -> *:on", one_hot),
    _new("aclnnOneHot", "x on off -> *:on", one_hot),
    ops("Bincount", "array size weights -> *:weights", OpCall.sizes, name="size"),
    ops("HistogramV2", "x min max -> *:?", OpCall.sizes, name="bins"),
    _new("aclnnHistc", "x", OpCall.sizes, name="bins"),
]  # fmt: skip
