"""Reductions, scans and losses."""

from collections.abc import Collection
from typing import Any, Literal

from opconv.language import tr
from opconv.model.case import Shape
from opconv.operators.ops.call import OpCall, Unknown, resized
from opconv.operators.ops.op import aclnn, each, ops

_REDUCTIONS = ("none", "mean", "sum", "batchmean")


def reduced(shape: Shape, axes: Collection[int], keep: bool) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape) if keep or axis not in axes)


def reduction(call: OpCall, axes: str = "axes", no_axes: Literal["all", "unknown"] = "unknown") -> Shape:
    """`x` without the axes of an attribute or constant input. Operators differ on what no axes mean."""
    shape = call.shape("x")
    listed = call.ints(axes, [] if no_axes == "all" else None)
    chosen = {call.axis(axes, axis, len(shape)) for axis in listed}
    if not chosen and no_axes == "unknown":
        raise Unknown(tr("no axes may mean all or none"))
    if len(chosen) < len(listed) and call.case.level != "kernel":
        raise Unknown(tr("an axis is repeated"))
    if not chosen and call.flag("noop_with_empty_axes|noop_with_empty_dims"):
        return shape
    return reduced(shape, chosen or range(len(shape)), call.flag("keep_dims|keepdim"))


def along_axis(call: OpCall, axis: str) -> Shape:
    """The shape of the first input, which must have these axes."""
    shape = call.shape(call.names[0])
    try:
        axes = call.ints(axis)
    except Unknown:
        return shape
    for one in axes:
        call.axis(axis, one, len(shape))
    return shape


def top(call: OpCall) -> Shape:
    """`k` elements of one axis."""
    return resized(*call.shape_and_axis("dim"), *call.sizes("k"))


def per_member(call: OpCall) -> list[Shape]:
    return [()] * len(call.shapes("x"))


def single(call: OpCall) -> Shape:
    """One number, which an API gives as a vector."""
    return (1,) if call.case.level == "api" else ()


def _is_reduced(call: OpCall) -> bool:
    """Kernels name the reduction, and APIs give torch's number for it."""
    if call.value("reduction", "mean") not in (*_REDUCTIONS, 0, 1, 2):
        raise Unknown(tr("the reduction is not known"))
    return call.value("reduction", "mean") not in ("none", 0)


def loss(call: OpCall, result: Shape = ()) -> Shape:
    """The first two inputs broadcast together, or one number if `reduction` is not none."""
    losses = call.broadcast(call.names[:2])
    return result if _is_reduced(call) else losses


def class_loss(call: OpCall) -> Shape:
    """A loss for each target, or one number."""
    return () if _is_reduced(call) else call.shape("target")


def row_loss(call: OpCall) -> Shape:
    """A loss for each row of a matrix of scores."""
    if call.case.level == "api":
        return call.broadcast(call.names)[:-1]
    shape = call.shape("features")
    if len(shape) != 2 or call.shape("labels")[:1] != shape[:1]:
        raise Unknown(tr("the scores are not a matrix with labels for each row"))
    return shape[:1]


def per_channel(call: OpCall) -> Shape:
    """One number for each channel."""
    x, layout = call.tensor("x"), call.word("data_format", ("NCHW", "NHWC"))
    if len(x.shape) != 4 or x.format not in ("ND", layout):
        raise Unknown(tr("the channel axis is unclear"))
    return (x.shape[layout.index("C")],)


_TORCH: dict[str, Any] = {"axes": "dim|dims", "no_axes": "all"}
_F = "torch.nn.functional"
ROWS = [
    # Over axes
    ops("ReduceMax ReduceMin ReduceNansum ReduceProd ReduceLogSumExp", "x axes", reduction),
    ops("ReduceAll ReduceAny", "x axes -> *:bool", reduction),
    ops("ReduceLogSum", "x axes", reduction, domain="positive"),
    ops("ReduceSum", "x axes", reduction, domain="sum"),
    ops("ReduceMean", "x axes", reduction, domain="mean"),
    ops("ReduceMaxD ReduceMinD", "x", reduction),
    ops("ReduceSumD", "x", reduction, domain="sum"),
    ops("ReduceMeanWithCount", "x count count_sum -> ?", domain="mean"),
    ops("ReduceMeanD", "x", reduction, domain="mean"),
    ops("SquareSumV1", "x", reduction, axes="axis", domain="sum"),
    ops("LpNormV2", "x", reduction, no_axes="all", domain="positive"),
    ops("ArgMaxV2 ArgMin", "x dimension -> *:index", reduction, axes="dimension"),
    ops("ArgMaxWithValue ArgMinWithValue", "x -> *:index *", reduction, axes="dimension"),
    ops("ReduceStdV2 ReduceVar", "x -> * ?", reduction, **_TORCH),
    ops("aclnnStdMeanCorrection=torch.std_mean torch.var_mean", "x -> * *", reduction, **_TORCH),
    ops("aclnnAmax=aclnnMax=torch.amax aclnnAmin=aclnnMin=torch.amin" + aclnn("MaxV2 Median NanMedian Std"),
        "x", reduction, **_TORCH),
    ops("aclnnMeanV2", "x", reduction, domain="mean", **_TORCH),
    ops("aclnnNorm aclnnLinalgVectorNorm", "x p", reduction, dtype_attr="dtype", **_TORCH),
    ops("aclnnReduceSum=torch.sum", "x -> *:sum", reduction, dtype_attr="dtype", domain="sum", **_TORCH),
    ops("aclnnMean=torch.mean", "x -> *:float", reduction, dtype_attr="dtype", domain="mean", **_TORCH),
    ops("aclnnProd=aclnnProdDim=torch.prod", "x -> *:sum", reduction, dtype_attr="dtype", **_TORCH),
    ops("aclnnLogSumExp=torch.logsumexp", "x -> *:float", reduction, **_TORCH),
    ops("aclnnAll aclnnAny", "x -> *:bool", reduction, **_TORCH),
    ops("aclnnArgMax aclnnArgMin", "x -> *:index", reduction, axes="dim"),
    ops(aclnn("Kthvalue MaxDim MedianDim MinDim NanMedianDim"), "x -> * *:index", reduction, axes="dim"),
    ops("aclnnTopk", "x -> * *:index", top),
    ops("BiasAddGrad", "x", per_channel, domain="sum"),
    # Totals
    ops("L2Loss", "x -> 1"),
    ops("aclnnTrace", "x -> 1:sum"),
    ops("Dot=aclnnDot=torch.dot", "x1 x2 -> 1:x1+x2", domain="sum"),
    ops("DataCompare", "x1 x2 -> 1:?"),
    ops("TensorEqual=aclnnEqual", "x1 x2 -> *:bool", single),
    ops("SquareSumAll", "x1 x2 -> 1 1", domain="sum"),
    ops("FusedMulAddNL2loss", "x1 x2 x3 -> x1 1"),
    ops("ForeachNorm aclnnForeachNorm", "x[] scalar", per_member, domain="structured"),
    # Scans
    ops("SoftmaxV2 LogSoftmaxV2", "x", along_axis, axis="axes"),
    ops(f"aclnnSoftmax=torch.softmax={_F}.softmax aclnnLogSoftmax=torch.log_softmax={_F}.log_softmax", "x",
        along_axis, axis="dim"),
    ops("Cumsum CumulativeLogsumexp ReverseV2", "x axis", along_axis, axis="axis"),
    ops("aclnnCumsum=torch.cumsum", "x -> *:sum", along_axis, axis="dim", dtype_attr="dtype"),
    ops("aclnnCumsumV2 aclnnRenorm aclnnSinkhorn", "x"),
    ops(aclnn("ApplyTopKTopP MaskedSoftmaxWithRelPosBias ScaledMaskedSoftmax"), "x mask other"),
    ops(aclnn("Cummax Cummin Sort"), "x -> x x:index"),
    ops("aclnnArgsort", "x -> x:index"),
    # Losses
    ops("LpLoss MseLoss SmoothL1LossV2 KLDivV2 PoissonNllLoss SoftMarginLoss", "x target -> *:x+target",
        loss),
    ops(aclnn("KlDiv L1Loss MseLoss SmoothL1Loss SoftMarginLoss"), "x target -> *:x+target", loss),
    ops("BinaryCrossEntropy", "x target weight", loss),
    ops("aclnnBinaryCrossEntropy", "x target weight", loss, result=(1,)),
    ops("aclnnBinaryCrossEntropyWithLogits", "x target weight pos_weight -> *:x+target", loss),
    ops("NLLLoss", "x target weight -> * 1", class_loss),
    ops("CrossEntropyLoss", "x target weight -> * x ? ?", class_loss),
    ops("SoftmaxCrossEntropyWithLogits", "features labels -> * ?", row_loss),
    ops("aclnnSoftmaxCrossEntropyWithLogits", "features labels -> *:features+labels features+labels",
        row_loss),
    ops("SparseSoftmaxCrossEntropyWithLogits", "features labels -> * features", row_loss),
    ops("FusedCrossEntropyLossWithMaxSum", "max sum_exp predicted input weight logits -> max ?"),
    ops("CrossEntropySumExpAndIndexLogit",
        "x target max -> target:float32 target:float32 x:float32 target target"),
    ops("MseLossGrad=MseLossGradV1 SmoothL1LossGradV2", "x target dy -> x+target+dy"),
    ops("KlDivLossGrad", "dy x target -> dy+x+target", domain="not zero"),
    ops("L1LossGrad" + each("aclnn{}LossBackward", "L1 Mse SmoothL1 SoftMargin"),
        "dy x target -> dy+x+target"),
    ops("BinaryCrossEntropyGrad", "x y dy weight -> x+y+dy", domain="positive"),
    ops("NLLLossGrad", "x dy target weight total_weight"),
    ops("CrossEntropyLossGrad aclnnCrossEntropyLossGrad", "dy log_prob target weight dz lse -> log_prob"),
    ops(each("aclnn{}Backward", "BinaryCrossEntropy BinaryCrossEntropyWithLogits CtcLoss KlDiv")
        + "aclnnNLLLossBackward aclnnNLLLoss2dBackward", "dy x target weight other -> x"),
]  # fmt: skip
