"""The outputs of aclnn APIs. A rule takes the API's arguments in C order, without its outputs."""

from typing import Any

from opconv.convert.migration.attributes import dtype_of
from opconv.convert.migration.outputs import families as f
from opconv.convert.migration.outputs.families import Rule, joint, like, new, reduced
from opconv.model.case import Tensor


def _same(place: int) -> Rule:
    return lambda *arguments: like(arguments[place])


def _real(*operands: Any) -> Tensor:
    return joint(*operands, dtype=f.floating(f.promoted(*operands)))


def _abs(x: Tensor) -> Tensor:
    return like(x, dtype={"complex64": "float32", "complex128": "float64"}.get(x.dtype or ""))


def _group_norm(x: Tensor, groups: int) -> tuple[Tensor, ...]:
    return like(x), new([x.shape[0], groups], x.dtype), new([x.shape[0], groups], x.dtype)


def _channels(x: Tensor, count: int, dtype: str | None) -> tuple[Tensor, ...]:
    return (new([x.shape[1]], dtype),) * count


def _rms_norm(x: Tensor, gamma: Tensor, *_: Any) -> tuple[Tensor, Tensor]:
    return like(x), f.statistic(x, len(gamma.shape))


def _quantised(x: Tensor, *options: Any) -> Tensor:
    return like(x, dtype=_whole_bytes(dtype_of(options[4])))


def _whole_bytes(dtype: str) -> str:
    f.require(dtype not in ("int4", "int32"))  # these pack several results into one element
    return dtype


def _mask(shape: list[int], *_: Any) -> Tensor:
    """One bit for each element, in whole blocks of 128."""
    return new([-(-f.elements(new(shape, None)) // 128) * 16], "uint8")


def _repeated(x: Tensor, repeats: list[int]) -> Tensor:
    own = (1,) * (len(repeats) - len(x.shape)) + x.shape
    return like(x, [size * count for size, count in zip(own, repeats, strict=True)])


def _interleaved(x: Tensor, repeats: Tensor | int, dim: int | None, size: int) -> Tensor:
    """Only where the stated size is the one that the repeats give; plugins often put another in its place."""
    count = f.value(repeats) if isinstance(repeats, Tensor) else repeats
    f.require(size == count * (f.elements(x) if dim is None else x.shape[dim]))
    return like(x, [size] if dim is None else f.resized(x, dim, size))


def _alike(gradient: Tensor, x: Tensor, *_: Any) -> Tensor:
    f.require(gradient.dtype == x.dtype)
    return joint(gradient, x)


def _permuted(x: Tensor, dims: list[int]) -> Tensor:
    f.require(sorted(f.axis(x, dim) for dim in dims) == list(range(len(x.shape))))
    return new([x.shape[dim] for dim in dims], x.dtype)


def _split(x: Tensor, sizes: list[int], dim: int) -> list[Tensor]:
    f.require(sum(sizes) == x.shape[dim])
    return [like(x, f.resized(x, dim, size)) for size in sizes]


def _flattened(x: Tensor, dim: int) -> Tensor:
    return new([f.elements(new(part, None)) for part in (x.shape[:dim], x.shape[dim:])], x.dtype)


def _at_most(shape: list[int], dtype: str | None) -> Tensor:
    """The caller provides room for the largest result that the values can give."""
    return Tensor(dtype=dtype, shape=tuple(shape), shape_from_data=True)


_FOREACH = """
    Abs Acos AddList AddListV2 AddScalar AddScalarList AddScalarV2 AddcdivList AddcdivScalar AddcdivScalarList
    AddcdivScalarV2 AddcmulList AddcmulScalar AddcmulScalarList AddcmulScalarV2 Asin Atan Copy Cos Cosh
    DivList DivScalar DivScalarList DivScalarV2 Erf Erfc Exp Expm1 LerpList LerpScalar Log Log10 Log1p Log2
    MaximumList MaximumScalar MaximumScalarList MaximumScalarV2 MinimumList MinimumScalar MinimumScalarList
    MinimumScalarV2 MulList MulScalar MulScalarList MulScalarV2 Neg PowList PowScalar PowScalarList
    PowScalarV2 Reciprocal RoundOffNumber RoundOffNumberV2 Sigmoid Sign Sin Sinh Sqrt SubList SubListV2
    SubScalar SubScalarList SubScalarV2 Tan Tanh
"""
_PADS = "CircularPad2d CircularPad3d " + " ".join(
    f"{mode}Pad{dims}d" for mode in ("Reflection", "Replication") for dims in (1, 2, 3)
)
_LIKE_FIRST = """
    AdaLayerNorm AddLora AddMatMatElementsPlus ApplyTopKTopP BatchNormElemt Bernoulli BernoulliTensor
    BitwiseNot Ceil Celu ChannelShuffle CumsumV2 DropoutBackward DropoutDoMask Elu FastGelu Flip Floor Frac
    Gelu GeluV2 Hardshrink Hardsigmoid HardsigmoidV2 Hardswish Hardtanh IndexAdd IndexAddV2 IndexFill
    IndexFillTensor LeakyRelu LogSoftmax MaskedSoftmaxWithRelPosBias Mish Modulate Neg Prelu
    QuantizedBatchNorm RReluWithNoise Relu Renorm Roll Round Scale ScaledMaskedSoftmax Scatter ScatterAdd
    ScatterReduce ScatterValue Selu Sign Silu Sinkhorn Softmax Softplus Softshrink SquaredRelu Swish Threshold
    Tril Triu Trunc
    AcosGradV2 EluBackward LogSigmoidBackward LogitGrad ScaledMaskedSoftmaxBackward
    SqrtBackward
"""
_LIKE_SECOND = """
    AdaptiveAvgPool2dBackward AdaptiveAvgPool3dBackward AdaptiveMaxPool2dBackward AdaptiveMaxPool3dBackward
    AvgPool2dBackward AvgPool3dBackward BatchNormElemtBackward BinaryCrossEntropyBackward
    BinaryCrossEntropyWithLogitsBackward CrossEntropyLossGrad CtcLossBackward GeGluBackward GeGluV3Backward
    KlDivBackward MaxPool2dWithIndicesBackward MaxPool2dWithMaskBackward MaxPool3dWithArgmaxBackward
    MaxUnpool2dBackward MaxUnpool3dBackward NLLLoss2dBackward NLLLossBackward SituGluGrad
"""
_REAL = """
    Acos Acosh Asin Asinh Atan Atanh Cos Cosh Erf Erfc Erfinv Exp Exp2 Expm1 Log Log10 Log1p Log2 Logit
    Reciprocal Rsqrt Sigmoid Sin Sinc Sinh Sqrt Tan Tanh
"""
_BINARY = """
    Add AddRelu AddV3 Adds BitwiseAndScalar BitwiseAndTensor BitwiseOrScalar BitwiseOrTensor BitwiseXorScalar
    BitwiseXorTensor ClampMax ClampMaxTensor ClampMin ClampMinTensor FloorDivide FmodScalar FmodTensor Gcd
    Heaviside Maximum Minimum Mul Muls PowScalarTensor PowTensorScalar PowTensorTensor RemainderScalarTensor
    RemainderTensorScalar RemainderTensorTensor Rsub Rsubs Sub Subs
    FastGeluBackward GeluBackward GeluBackwardV2 HardsigmoidBackward HardswishBackward LeakyReluBackward
    SeluBackward SigmoidBackward SiluBackward SoftplusBackward SoftshrinkBackward SwishBackward
    TanhBackward ThresholdBackward
"""
_TERNARY = """
    Addcdiv Addcmul Clamp ClampTensor FusedMulAddN L1LossBackward Lerp MseLossBackward SmoothL1LossBackward
    SoftMarginLossBackward
"""
_COMPARING = " ".join(
    f"{test}{other}" for test in ("Eq", "Ne", "Ge", "Gt", "Le", "Lt") for other in ("Scalar", "Tensor")
)

_ROWS: dict[str, Rule] = {
    # Element by element
    _LIKE_FIRST: _same(0),
    _LIKE_SECOND: _same(1),
    _REAL: lambda x, *_: _real(x),
    _BINARY: lambda a, b, *_: joint(a, b),
    _TERNARY: lambda a, b, c, *_: joint(a, b, c),
    "Atan2 Div Divs LogAddExp LogAddExp2 XLogYScalarOther XLogYScalarSelf XLogYTensor": _real,
    "DivMod DivMods": lambda a, b, mode: joint(a, b) if mode else _real(a, b),
    f"{_COMPARING} IsClose LogicalAnd LogicalOr LogicalXor": lambda a, b, *_: joint(a, b, dtype="bool"),
    "IsFinite IsInf IsNegInf IsPosInf LogicalNot": lambda x: like(x, dtype="bool"),
    "LogSoftmaxBackward ReluGradV4 SoftmaxBackward": _alike,
    "Abs": _abs,
    "NanToNum": _same(0),
    "SWhere": lambda condition, a, b: joint(condition, a, b, dtype=f.promoted(a, b)),
    "Polar": lambda a, b: joint(a, b, dtype={"float32": "complex64", "float64": "complex128"}[a.dtype]),
    "Cast": lambda x, dtype: like(x, dtype=dtype_of(dtype)),
    "Cumsum": lambda x, _, dtype: like(x, dtype=dtype_of(dtype)),
    "LinalgCross": lambda a, b, _: joint(a, b),
    " ".join(f"Foreach{name}" for name in _FOREACH.split()): lambda xs, *_: [like(x) for x in xs],
    "ForeachPowScalarAndTensor": lambda _, xs: [like(x) for x in xs],
    "FatreluMul GeluMul": lambda x, _: f.halved(x),
    "Glu SituGlu": f.halved,
    "ClippedSwiglu": lambda x, _, dim, *__: f.halved(x, dim),
    "GeGlu GeGluV3": lambda x, dim, *_: (f.halved(x, dim),) * 2,
    # Quantisation
    "AscendQuant AscendQuantV3": _quantised,
    "AscendAntiQuant": lambda x, _, __, dtype, ___: _whole_bytes(x.dtype) and like(x, dtype=dtype_of(dtype)),
    "DequantBias": lambda x, *options: like(x, dtype=dtype_of(options[3])),
    "GroupQuant": lambda x, *options: like(x, dtype=_whole_bytes(dtype_of(options[3]))),
    "Quantize": lambda x, _, __, dtype, ___: like(x, dtype=dtype_of(dtype)),
    "FakeQuantPerChannelAffineCachemask FakeQuantPerTensorAffineCachemask": (
        lambda x, *_: f.with_indices(like(x), "bool")
    ),
    # Reductions
    "Max Min Median NanMedian": reduced,
    "Amax Amin": reduced,
    "All Any": lambda x, dims, keep: reduced(x, dims, keep, "bool"),
    "ArgMax ArgMin": lambda x, dim, keep: reduced(x, dim, keep, "int64"),
    "MaxV2 MeanV2": lambda x, dims, keep, idle: like(x) if idle and not dims else reduced(x, dims, keep),
    "Mean ProdDim ReduceSum": lambda x, dims, keep, dtype: reduced(x, dims, keep, dtype_of(dtype)),
    "Prod": lambda x, dtype: reduced(x, dtype=dtype_of(dtype)),
    "Norm": lambda x, _, dims, keep: reduced(x, dims, keep),
    "LinalgVectorNorm": lambda x, _, dims, keep, dtype: reduced(x, dims, keep, dtype_of(dtype)),
    "Std": lambda x, dims, _, keep: reduced(x, dims, keep),
    "StdMeanCorrection": lambda x, dims, _, keep: (reduced(x, dims, keep),) * 2,
    "MaxDim MinDim MedianDim NanMedianDim": lambda x, dim, keep: f.with_indices(reduced(x, dim, keep)),
    "Kthvalue": lambda x, _, dim, keep: f.with_indices(reduced(x, dim, keep)),
    "Cummax Cummin Sort": lambda x, *_: f.with_indices(like(x)),
    "Argsort": lambda x, *_: like(x, dtype="int64"),
    "Topk": lambda x, k, dim, *_: f.with_indices(like(x, f.resized(x, dim, k))),
    "Trace": lambda x: new((), x.dtype if f.kind(x.dtype) >= 2 else "int64"),
    "Equal": lambda *_: new([1], "bool"),
    "Histc": lambda x, bins, *_: new([bins], x.dtype),
    "ForeachNorm": lambda xs, _: [new((), x.dtype) for x in xs],
    "Slogdet": lambda x: (new(x.shape[:-2], x.dtype), _abs(new(x.shape[:-2], x.dtype))),
    "PdistForward": lambda x, _: new([x.shape[0] * (x.shape[0] - 1) // 2], x.dtype),
    # Losses
    "KlDiv L1Loss MseLoss SmoothL1Loss SoftMarginLoss": lambda x, y, how, *_: f.loss(x, y, how),
    "BinaryCrossEntropy": lambda x, _, __, how: like(x, [1] if how else None),
    "BinaryCrossEntropyWithLogits": lambda x, y, *options: f.loss(x, y, options[-1]),
    "SoftmaxCrossEntropyWithLogits": lambda x, y: (reduced(joint(x, y), -1), joint(x, y)),
    # Normalisations
    "LayerNorm LayerNormWithImplMode": lambda x, shape, *_: (
        like(x),
        *[f.statistic(x, len(shape), x.dtype)] * 2,
    ),
    "RmsNorm GemmaRmsNorm": _rms_norm,
    "AddRmsNorm": lambda x, _, gamma, __: (*_rms_norm(x, gamma), like(x)),
    "RmsNormGrad": lambda _, x, __, gamma: (like(x), like(gamma, dtype="float32")),
    "DeepNorm": lambda x, _, __, gamma, *___: (*[f.statistic(x, len(gamma.shape))] * 2, like(x)),
    "AddLayerNorm": lambda a, b, gamma, *_: (
        joint(a, b),
        *[f.statistic(a, len(gamma.shape))] * 2,
        joint(a, b),
    ),
    "AddLayerNormGrad": lambda dy, *rest: (like(dy), *[like(rest[4], dtype="float32")] * 2),
    "GroupNorm": lambda x, *options: _group_norm(x, options[5]),
    "GroupNormSilu GroupNormSiluV2 GroupNormSwish": lambda x, _, __, groups, *___: _group_norm(x, groups),
    "GroupNormSwishGrad": lambda _, __, ___, x, gamma, beta, *____: (like(x), like(gamma), like(beta)),
    "BatchNormStats": lambda x, _: _channels(x, 2, "float32"),
    # Windows
    _PADS + " ConstantPadNd": f.padded,
    " ".join(f"{name}Backward" for name in _PADS.split()): _same(1),
    "AdaptiveAvgPool2d AdaptiveAvgPool3d": f.with_tail,
    "AdaptiveMaxPool2d": lambda x, size: f.with_indices(f.with_tail(x, size)),
    "AdaptiveMaxPool3d": lambda x, size: f.with_indices(f.with_tail(x, size), "int32"),
    "GlobalAveragePool GlobalMaxPool": lambda x: f.with_tail(x, [1] * (len(x.shape) - 2)),
    "AvgPool2d": lambda x, size, step, pad, ceil, *_: f.pooled(x, 2, size, step, pad, [1], ceil),
    "AvgPool3d": lambda x, size, step, pad, ceil, *_: f.pooled(x, 3, size, step, pad, [1], ceil),
    "MaxPool2dWithIndices": lambda x, *options: f.with_indices(f.pooled(x, 2, *options), "int32"),
    "MaxPool3dWithArgmax": lambda x, *options: f.with_indices(f.pooled(x, 3, *options), "int32"),
    "Convolution": lambda x, weight, _, *options: f.convolved(x, weight, *options[:6]),
    "ConvDepthwise2d": lambda x, weight, _, __, *options: f.convolved(
        x, weight, *options[:3], False, None, x.shape[1]
    ),
    "ConvTbc": lambda x, weight, _, pad, __: like(
        x, [x.shape[0] + 2 * pad - weight.shape[0] + 1, x.shape[1], weight.shape[2]]
    ),
    "ConvTbcBackward": lambda _, x, weight, bias, *__: (like(x), like(weight), like(bias)),
    "PreluBackward": lambda _, x, weight: (like(x), like(weight)),
    "ChamferDistanceBackward": lambda a, b, *_: (like(a), like(b)),
    # Matrices
    "BatchMatMul Dot Matmul Mm Mv": f.product,
    "Addmm Addmv Baddbmm": lambda x, a, b, *_: joint(f.product(a, b), x),
    "Addbmm": lambda x, a, b, *_: joint(reduced(f.product(a, b), 0), x),
    "Gemm": lambda a, b, _, __, ___, flip_a, flip_b, ____: f.product(
        like(a, a.shape[:: -1 if flip_a else 1]), like(b, b.shape[:: -1 if flip_b else 1])
    ),
    "Einsum": f.einsum,
    "DiagFlat": lambda x, offset: new([f.elements(x) + abs(offset)] * 2, x.dtype),
    # Moving elements
    "Cat": f.concatenated,
    "Stack": f.stacked,
    "SplitWithSize": _split,
    "Expand": f.expanded,
    "Flatten": _flattened,
    "Permute": _permuted,
    "Repeat": _repeated,
    "RepeatInterleave RepeatInterleaveInt": lambda x, count, size: _interleaved(x, count, None, size),
    "RepeatInterleaveWithDim RepeatInterleaveIntWithDim": _interleaved,
    "Slice": lambda x, dim, start, end, step: f.sliced(x, [start], [end], [dim], [step]),
    "SliceV2": f.sliced,
    "Gather": lambda x, _, index: like(x, index.shape),
    "Take": lambda x, index: like(x, index.shape),
    "GatherV2": f.gathered,
    "GatherV3": lambda x, dim, index, batch, _: f.gathered(x, dim, index, batch),
    "GatherNd": lambda x, index, _: new([*index.shape[:-1], *x.shape[index.shape[-1] :]], x.dtype),
    "IndexSelect": lambda x, dim, index: like(x, f.resized(x, dim, f.elements(index))),
    "Embedding": lambda weight, index: f.gathered(weight, 0, index),
    "EmbeddingDenseBackward": lambda grad, _, count, *__: new([count, grad.shape[-1]], grad.dtype),
    "UnfoldGrad": lambda grad, sizes, *_: like(grad, sizes),
    "OneHot": lambda x, count, on, _, dim: new(
        [*x.shape[: f.axis(x, dim, 1)], count, *x.shape[f.axis(x, dim, 1) :]], on.dtype
    ),
    "AffineGrid": lambda theta, size, _: new([size[0], *size[2:], len(size) - 2], theta.dtype),
    "MaskedSelect": lambda x, mask: _at_most([f.elements(joint(x, mask))], x.dtype),
    "Nonzero": lambda x: _at_most([f.elements(x), len(x.shape)], "int64"),
    "NonzeroV2": lambda x: _at_most([len(x.shape), f.elements(x)], "int64"),
    # Random numbers
    "DropoutGenMask DropoutGenMaskV2 DropoutGenMaskV2Tensor": _mask,
    "Dropout": lambda x, *_: (like(x), _mask(list(x.shape))),
    "Multinomial MultinomialTensor": lambda x, count, *_: new([*x.shape[:-1], count], "int64"),
    "Randperm": lambda count, *_: new([count], "int64"),
}
RULES = {name: rule for names, rule in _ROWS.items() for name in names.split()}
