"""Quantisation, and operators that draw random numbers."""

from math import prod

from opconv.language import tr
from opconv.model.case import Shape
from opconv.model.dtypes import named_dtype
from opconv.operators.ops.call import OpCall, Unknown
from opconv.operators.ops.op import aclnn, each, ops


def unpacked(call: OpCall, result: bool = True) -> Shape:
    """The shape of `x`, unless the quantised side holds several values in one element."""
    dtype = named_dtype(call.value("dst_type")) if result else call.tensor("x").dtype
    if dtype in ("int4", "int32"):
        raise Unknown(tr("the quantised values are packed"))
    return call.shape("x")


def bit_mask(call: OpCall) -> Shape:
    """One bit for each element, in whole blocks of 128."""
    return (-(-prod(call.shape("x") if "x" in call.names else call.sizes("shape")) // 128) * 16,)


def samples(call: OpCall) -> Shape:
    return call.shape("x")[:-1] + call.sizes("numsamples")


ROWS = [
    # Quantising
    ops("AscendAntiQuant AscendQuant", "x -> x:?"),
    ops("AscendQuantV2 Quantize aclnnQuantize", "x scale offset -> x:?", dtype_attr="dst_type|dtype"),
    ops("aclnnAscendQuant aclnnAscendQuantV3", "x scale offset -> *:?", unpacked, dtype_attr="dst_type"),
    ops("aclnnGroupQuant", "x scale groups offset -> *:?", unpacked, dtype_attr="dst_type"),
    ops("aclnnAscendAntiQuant", "x scale offset -> *:?", unpacked, result=False, dtype_attr="dst_type"),
    ops("aclnnDequantBias", "x weight_scale scale bias -> x:?", dtype_attr="output_dtype"),
    ops(each("aclnnFakeQuantPer{}AffineCachemask", "Channel Tensor"), "x scale zero -> x x:bool"),
    ops("DynamicBlockQuant DynamicMxQuant", "x -> x:? ?:?"),
    ops("GroupedDynamicBlockQuant GroupedDynamicMxQuant", "x groups -> x:? ?:?"),
    ops("DynamicQuant GeluQuant", "x scale other -> x:? ?:?"),
    ops("DynamicQuantV2", "x scale groups -> x:? ?:? ?:?"),
    ops("QuantMax", "x scale -> x:? 1"),
    ops("AddRmsNormQuant", "x x2 gamma scales1 scales2 zeros1 zeros2 beta -> x:? ?:? x"),
    ops("AddRmsNormDynamicQuant", "x x2 gamma scale1 scale2 beta -> ?:? ?:? x ?:? ?:?"),
    # Random numbers
    ops(aclnn("Bernoulli BernoulliTensor DropoutBackward DropoutDoMask"), "x other"),
    ops("aclnnInplaceRandom", "x", domain="fills"),
    ops("DropOutDoMask", "x mask keep_prob"),
    ops("DropOutV3", "x noise_shape p seed offset -> x ?:?"),
    ops("aclnnDropout", "x -> x *:uint8", bit_mask),
    ops(aclnn("DropoutGenMask DropoutGenMaskV2 DropoutGenMaskV2Tensor"), "seed offset -> *:uint8", bit_mask),
    ops("aclnnMultinomial aclnnMultinomialTensor", "x seed offset -> *:index", samples, keeps_format=False),
    ops("BernoulliMask", "mask -> *:?", OpCall.sizes, name="output_shape"),
    ops("StatelessRandperm aclnnRandperm", "n seed offset -> *:int64", OpCall.sizes, name="n",
        dtype_attr="dtype"),
    ops("RandomStandardNormalV2", "shape offset -> *:? ?:offset", OpCall.sizes, name="shape"),
]  # fmt: skip
