"""Normalisations and their gradients. The rules give the shape of the saved statistics."""

from opconv.language import tr
from opconv.model.case import Shape
from opconv.operators.ops.call import OpCall, Unknown
from opconv.operators.ops.op import aclnn, ops
from opconv.operators.ops.reductions import reduced


def norm_from_axis(call: OpCall, axis: str = "begin_norm_axis") -> Shape:
    """Statistics over every axis from one on."""
    shape = call.shape("x")
    return reduced(shape, range(call.axis(axis, call.integer(axis, 0), len(shape)), len(shape)), True)


def norm_over_weight(call: OpCall) -> Shape:
    """Statistics over the last axes, which `gamma` spans."""
    shape, weight = call.shape("x"), call.shape("gamma")
    if not weight or shape[-len(weight) :] != weight:
        raise Unknown(tr("gamma does not span the last axes"))
    return shape[: -len(weight)] + (1,) * len(weight)


def group_norm(call: OpCall) -> Shape:
    """Statistics for each sample and group."""
    shape, groups = call.shape("x"), call.integer("num_groups|group")
    if len(shape) < 2 or groups < 1:
        raise Unknown(tr("there are no groups of channels"))
    return shape[0], groups


def norm_over_shape(call: OpCall) -> Shape:
    """Statistics over as many last axes as `normalizedShape` has."""
    shape, count = call.shape("x"), len(call.ints("normalizedShape"))
    if count > len(shape):
        raise Unknown(tr("normalizedShape has more axes than the input"))
    return shape[: len(shape) - count] + (1,) * count


def channels(call: OpCall) -> Shape:
    """One number for each channel, with channels first."""
    if len(shape := call.shape("x")) < 2:
        raise Unknown(tr("there is no axis of channels"))
    return shape[1:2]


_SUMS = "x sum square_sum scale offset -> x scale scale"
ROWS = [
    ops("LayerNorm LayerNormV3", "x gamma beta -> x *:gamma *:gamma", norm_from_axis),
    ops("LayerNormV4", "x normalized_shape gamma beta -> x *:float32 *:float32", norm_over_weight),
    ops("aclnnLayerNorm aclnnLayerNormWithImplMode", "x gamma beta -> x * *", norm_over_shape),
    ops("RmsNorm=aclnnRmsNorm aclnnGemmaRmsNorm", "x gamma -> x *:float32", norm_over_weight),
    ops("AddRmsNorm=InplaceAddRmsNorm=aclnnAddRmsNorm", "x x2 gamma -> x *:float32 x", norm_over_weight),
    ops("AddRmsNormCast", "x x2 gamma -> x:float32 x *:float32 x", norm_over_weight),
    ops("AddLayerNorm=InplaceAddLayerNorm", "x x2 gamma beta bias -> x:x+x2 *:float32 *:float32 ?:x+x2",
        norm_over_weight),
    ops("aclnnAddLayerNorm", "x x2 gamma beta bias -> x+x2 *:float32 *:float32 x+x2", norm_over_weight),
    ops("DeepNorm aclnnDeepNorm", "x gx beta gamma -> *:float32 *:float32 x", norm_over_weight),
    ops("GroupNorm GroupNormSilu GroupNormV2", "x gamma beta -> x * *", group_norm),
    ops(aclnn("GroupNorm GroupNormSilu GroupNormSiluV2 GroupNormSwish"), "x gamma beta -> x * *", group_norm),
    ops("InstanceNorm", "x gamma beta -> x ?:gamma ?:gamma"),
    ops("INInferV2", "x gamma beta mean variance -> x ?:mean ?:variance"),
    ops("MVNV2", "x", domain="structured"),
    ops("BatchNorm", "x scale offset mean variance -> x scale scale ?:scale ?:scale ?:scale"),
    ops("BatchNormV3", "x weight bias mean variance -> x mean variance ?:float32 ?:float32"),
    ops("BNTrainingUpdateV2", _SUMS),
    ops("BNTrainingUpdateV3", f"{_SUMS} scale scale"),
    ops("aclnnBatchNormStats", "x -> *:float32 *:float32", channels),
    ops("aclnnBatchNormElemt aclnnAdaLayerNorm", "x scale shift other1 other2"),
    ops("aclnnQuantizedBatchNorm", "x mean variance in_scale in_zero out_scale out_zero weight bias"),
    ops("SyncBatchNormGatherStats", "sum square_sum count mean variance -> mean mean mean variance"),
    # Gradients
    ops("BatchNormGrad", "dy x scale mean variance reserve -> x scale scale ?:scale ?:scale"),
    ops("BatchNormGradV3", "dy x weight mean variance saved_mean saved_rstd -> x weight weight"),
    ops("LayerNormGrad LayerNormGradV3 InstanceNormGrad", "dy x spread mean gamma -> x gamma gamma"),
    ops("GroupNormGrad", "dy mean rstd x gamma -> x gamma gamma"),
    ops("aclnnGroupNormSwishGrad", "dy mean rstd x gamma beta -> x gamma beta"),
    ops("RmsNormGrad=aclnnRmsNormGrad", "dy x rstd gamma -> x gamma:float32"),
    ops("aclnnAddLayerNormGrad", "dy x1 x2 rstd mean gamma dsum -> dy gamma:float32 gamma:float32"),
    ops("L2NormalizeGrad", "x y dy"),
    ops("SyncBatchNormBackwardElemt", "dy x mean invstd weight mean_dy mean_dy_xmu"),
    ops("aclnnBatchNormElemtBackward", "dy x mean invstd weight sum_dy sum_dy_xmu counter -> x"),
    ops("SyncBatchNormBackwardReduce", "sum_dy sum_dy_dx mean invstd -> sum_dy sum_dy"),
]  # fmt: skip
