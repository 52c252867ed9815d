"""The shape family of each kernel. `rows.row` explains the columns."""

from opconv.operators.shapes import elementwise as each
from opconv.operators.shapes import matmul, rearranging, reductions, slicing, windows
from opconv.operators.shapes.rows import row

_UNARY = """
    Abs Acos Acosh AdaCast Adds AngleV2 AscendAntiQuant AscendQuant Asin Asinh Atan Atanh BesselI0e BesselI1e
    BNLL Cast Ceil Celu CeluV2 Cholesky ComplexAbs Cos Cosh Dawsn Elu Erf Erfc Erfinv Exp Expint Expm1
    FastGelu FastGeluV2 Fills Floor FresnelCos FresnelSin Gelu GeluV2 HardShrink HardSigmoid HardSwish Inv
    Invert IsFinite IsInf IsNan IsNegInf IsPosInf LeakyRelu Log Log1p LogicalNot LogSigmoid LpNormUpdate Mish
    Muls MVNV2 NanToNum Ndtri Neg OnesLike PopulationCount Power Real Reciprocal Relu Relu6 Relu6D Rint Roll
    Round Rsqrt Selu Shrink Sigmoid Sign Signbit Sin Sinc Sinh Softplus SoftplusV2 Softshrink Softsign Spence
    Sqrt Square SquaredRelu Swish Tan Tanh TensorMove Threshold Tril Triu Trunc ZerosLike
"""
_BINARY = """
    Add AddV2 Atan2 Axpy BitwiseAnd BitwiseOr BitwiseXor Complex Div DivNoNan Equal FloorDiv FloorMod Gcd
    Greater GreaterEqual IsClose Less LessEqual LogAddExp LogicalAnd LogicalOr Maximum Minimum Mod Mul
    MulNoNan NotEqual Pow RealDiv SquaredDifference Sub TruncateDiv TruncateMod Xdivy Xlogy
"""
_GRADIENTS = """
    AbsGrad AcosGrad AcoshGrad AsinGrad AsinhGrad AtanGrad EluGrad EluGradV2 FastGeluGrad GeluGradV2
    HardShrinkGrad HardSigmoidGrad HardSwishGrad HardtanhGrad InvGrad LeakyReluGrad LogSigmoidGrad
    LogSoftmaxGrad Relu6Grad ReluGrad RsqrtGrad SeluGrad SigmoidGrad SiluGrad SoftmaxGrad SoftplusGrad
    SoftplusV2Grad SoftShrinkGrad SoftsignGrad SqrtGrad TanhGrad
"""
_FOREACH_UNARY = """
    Abs Acos Asin Atan Copy Cos Cosh Erf Erfc Exp Expm1 Log Log10 Log1p Log2 Neg Reciprocal Sigmoid Sign Sin
    Sinh Sqrt Tan Tanh
"""
_ARITHMETIC = "Add Div Maximum Minimum Mul Pow Sub"
_SCATTERS = "Scatter ScatterAdd ScatterElementsV2 ScatterNdAdd ScatterNdMax ScatterNdMin ScatterNdUpdate"
_ADAM = "var m v beta1_power beta2_power lr"
_STATE = "input0 input1 input2 input3"
_MOMENTS = f"{_STATE} input4 mul0_x mul1_x mul2_x mul3_x"
_TRANSPOSES = ("transpose_x1", "transpose_x2")
_PACKING = ("int32", "float32")


def _foreach(names: str, suffix: str = "") -> str:
    return " ".join(f"Foreach{name}{suffix}" for name in names.split())


_ELEMENTWISE = [
    row(_UNARY, "x", each.like_input),
    row(_BINARY, "x1 x2", each.broadcast),
    row(_GRADIENTS, "dy x", each.broadcast),
    row("RightShift Xlog1py", "x y", each.broadcast),
    row("FusedMulAdd", "x1 x2 x3", each.broadcast),
    row("AxpyV2", "x1 x2 alpha", each.broadcast),
    row("Addcdiv Addcmul", "input_data x1 x2 value", each.broadcast, of="input_data x1 x2"),
    row("ClipByValue ClipByValueV2", "x clip_value_min clip_value_max", each.broadcast),
    row("ClipByNormNoDivSum", "x greater_zeros select_ones maximum_ones", each.broadcast),
    row("Lerp", "start end weight", each.broadcast),
    row("MaskedFill", "x mask value", each.broadcast, of="x mask"),
    row("SelectV2", "condition x1 x2", each.broadcast),
    row("Select", "condition x1 x2", each.broadcast, of="x1 x2"),
    row("GeluGrad", "dy x y", each.broadcast, of="dy x"),
    row("MishGrad", "grad x tanhx", each.broadcast, of="grad x"),
    row("SwishGrad", "grad x y", each.broadcast, of="grad x"),
    row("MseLossGrad SmoothL1LossGradV2", "predict label dout", each.broadcast),
    row("BinaryCrossEntropyGrad", "x y grad_output weight", each.broadcast, of="x y grad_output"),
    row("AdamApplyOne", f"{_MOMENTS} add2_y -> * * *", each.alike, of=_STATE),
    row(
        "AdamApplyOneWithDecay AdamApplyOneWithDecayAssign",
        f"{_MOMENTS} mul4_x add2_y -> * * *",
        each.alike,
        of=_STATE,
    ),
    row("L1LossGrad", "grads predict label", each.broadcast),
    row("KlDivLossGrad", "grad input target", each.broadcast),
    row("AddN AccumulateNV2 Eltwise", "x[]", each.broadcast_list),
    row("BroadcastTo Expand", "x shape", each.expand),
    row("SoftmaxV2 LogSoftmaxV2", "x", each.along_axis, axis="axes"),
    row("Cumsum CumulativeLogsumexp ReverseV2", "x axis", each.along_axis, axis="axis"),
    row(_foreach(_FOREACH_UNARY), "x[]", each.foreach),
    row(_foreach(_ARITHMETIC, "Scalar"), "x[] scalar", each.foreach),
    row(_foreach(_ARITHMETIC, "ScalarList"), "x[] scalars", each.foreach),
    row(_foreach("Div Maximum Minimum Mul Pow", "List"), "x1[] x2[]", each.foreach),
    row("ForeachAddList ForeachSubList", "x1[] x2[] alpha", each.foreach),
    row("ForeachLerpList ForeachLerpScalar", "x1[] x2[] weight", each.foreach),
    row("ForeachAddcdivScalar ForeachAddcmulScalar", "x1[] x2[] x3[] scalar", each.foreach),
]

_LIKE_AN_INPUT = [
    row("AscendQuantV2", "x scale offset", each.like_input),
    row("Quantize", "x scales zero_points", each.like_input),
    row("DynamicQuant", "x smooth_scales group_index -> x ?", each.like_input),
    row("AssignAdd AssignSub", "var value", each.like_input),
    row("BiasAdd", "x bias", each.like_input),
    row("BucketizeV2", "x boundaries", each.like_input),
    row("Prelu", "x weight", each.like_input),
    row("ThresholdV2", "x threshold value", each.like_input),
    row("ReluV2", "x -> x ?", each.like_input),
    row("ReluGradV2", "gradients mask", each.like_input),
    row("DropOutDoMask", "x mask keep_prob", each.like_input),
    row("DropOutDoMaskV3D MaskedScale", "x mask", each.like_input),
    row("MaskedScatter", "x mask updates", each.like_input),
    row("MatrixSetDiag", "x diagonal", each.like_input),
    row("FusedMulAddN", "x1 x2 x3", each.like_input),
    row("FusedMulAddNL2loss", "x1 x2 x3 -> x1 1", each.like_input),
    row(f"{_SCATTERS} ScatterUpdate", "var indices updates", each.like_input),
    row("ScatterElements", "data indices updates", each.like_input),
    row("InplaceAdd InplaceSub", "x indices v", each.like_input),
    row("IndexFill InplaceIndexFill", "x indices value", each.like_input),
    row("InplaceIndexAdd", "var indices updates alpha", each.like_input),
    row("GatherElements GatherElementsV2", "x index", each.like_input, of="index"),
    row("ApplyAdagradD", "var accum lr grad -> var accum", each.like_input),
    row("ApplyAdam", f"{_ADAM} beta1 beta2 epsilon grad", each.like_input),
    row("ApplyAdamD", f"{_ADAM} beta1 beta2 epsilon grad -> var m v", each.like_input),
    row(
        "ApplyAdamW",
        f"{_ADAM} weight_decay beta1 beta2 epsilon grad max_grad_norm -> var m v",
        each.like_input,
    ),
    row("ApplyFtrl", "var accum linear grad lr l1 l2 lr_power", each.like_input),
    row("ApplyGradientDescent", "var alpha delta", each.like_input),
    row("ApplyKerasMomentum ApplyMomentum", "var accum lr grad momentum", each.like_input),
    row("InplaceApplyKerasMomentum", "var accum lr grad momentum -> var accum", each.like_input),
    row("ApplyAdamWV2", "var m v grad step max_grad_norm -> var m v", each.like_input),
    row(
        "SyncBatchNormBackwardElemt",
        "grad_output save_input mean invstd weight mean_dy mean_dy_xmu",
        each.like_input,
    ),
    row(
        "SyncBatchNormBackwardReduce",
        "sum_dy sum_dy_dx_pad mean invert_std -> sum_dy sum_dy",
        each.like_input,
    ),
    row(
        "SyncBatchNormGatherStats",
        "total_sum total_square_sum sample_count mean variance -> mean mean mean variance",
        each.like_input,
    ),
    row(
        "AddRmsNormQuant",
        "x1 x2 gamma scales1 scales2 zero_points1 zero_points2 beta -> x1 ? x1",
        each.like_input,
    ),
    row(
        "AddRmsNormDynamicQuant",
        "x1 x2 gamma smooth_scale1 smooth_scale2 beta -> ? ? x1 ? ?",
        each.like_input,
    ),
    row("DynamicBlockQuant DynamicMxQuant", "x -> x ?", each.like_input),
    row("DynamicQuantV2", "x smooth_scales group_index -> x ? ?", each.like_input),
    row("GroupedDynamicBlockQuant GroupedDynamicMxQuant", "x groups -> x ?", each.like_input),
    row("GeluQuant", "x input_scale input_offset -> x ?", each.like_input),
    row("QuantMax", "x scale -> x 1", each.like_input),
    row("DropOutV3", "x noise_shape p seed offset -> x ?", each.like_input),
    row("MatrixSetDiagV2", "input diagonal k", each.like_input),
    row("IndexFillD", "x assist1 assist2", each.like_input),
    row("IndexPutV2", "x value indexed_sizes indexed_strides indices[]", each.like_input),
    row("IndexPutWithSortV2", "self linear_index pos_idx values", each.like_input),
    row("MaskedScatterWithPosition", "x mask position updates", each.like_input),
    row("ScatterAddWithSorted", "var value sorted_index pos", each.like_input),
    row("StridedSliceAssignV2", "var input_value begin end strides axes", each.like_input),
    row(
        "FusedCrossEntropyLossWithMaxSum",
        "logits_max sum_exp_logits predicted_logits input weight logits -> logits_max ?",
        each.like_input,
    ),
    row(
        "CrossEntropySumExpAndIndexLogit",
        "logits target logits_max -> target target logits target target",
        each.like_input,
    ),
    row("NLLLossGrad", "x y_grad target weight total_weight", each.like_input),
    row(
        "CrossEntropyLossGrad",
        "grad_loss log_prob target weight grad_zloss lse_for_zloss -> log_prob",
        each.like_input,
    ),
    row("L2NormalizeGrad", "x y dy", each.like_input),
    row("MaxPoolGrad", "x1 x2 grad", each.like_input),
    row("MaxPoolGradWithArgmax MaxPoolGradWithArgmaxV3", "x grad argmax", each.like_input),
    row("AdaptiveAvgPool3dGrad SwiGluGrad", "y_grad x", each.like_input, of="x"),
    row("GeGluGradV2", "dy x gelu", each.like_input, of="x"),
]

_REDUCTIONS = [
    row(
        "ReduceAll ReduceAny ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean",
        "x axes",
        reductions.reduction,
    ),
    row("ReduceMin ReduceNansum ReduceProd ReduceSum", "x axes", reductions.reduction),
    row("ReduceMaxD ReduceMeanD ReduceMinD ReduceSumD", "x", reductions.reduction),
    row("SquareSumV1", "x", reductions.reduction, axes="axis"),
    row("LpNormV2", "x", reductions.reduction, keep="keepdim", no_axes="all"),
    row("ReduceStdV2 ReduceVar", "x -> * ?", reductions.reduction, axes="dim", keep="keepdim", no_axes="all"),
    row("ArgMaxV2 ArgMin", "x dimension", reductions.reduction, axes="dimension", keep=None),
    row("ArgMaxWithValue ArgMinWithValue", "x -> * *", reductions.reduction, axes="dimension"),
    row("BiasAddGrad", "x", reductions.per_channel),
    row("SoftmaxCrossEntropyWithLogits", "features labels -> * ?", reductions.row_loss),
    row("L2Loss", "x", reductions.total),
    row("DataCompare Dot TensorEqual", "x1 x2", reductions.total),
    row("SquareSumAll", "x1 x2 -> * *", reductions.total),
    row("LpLoss MseLoss SmoothL1LossV2", "predict label", reductions.loss, of="predict label"),
    row("KLDivV2 PoissonNllLoss SoftMarginLoss", "x target", reductions.loss, of="x target"),
    row("BinaryCrossEntropy", "x y weight", reductions.loss, of="x y"),
    row("NLLLoss", "x target weight -> * 1", reductions.class_loss),
    row("CrossEntropyLoss", "input target weight -> * input ? ?", reductions.class_loss),
    row("SparseSoftmaxCrossEntropyWithLogits", "features labels -> * features", reductions.row_loss),
]

_BATCH_STATISTICS = "x sum square_sum scale offset -> x scale scale"
_NORMS = [
    row("LayerNorm LayerNormV3", "x gamma beta -> x * *", reductions.norm_from_axis),
    row("LayerNormV4", "x normalized_shape gamma beta -> x * *", reductions.norm_over_weight),
    row("RmsNorm", "x gamma -> x *", reductions.norm_over_weight),
    row("AddRmsNorm InplaceAddRmsNorm", "x1 x2 gamma -> x1 * x1", reductions.norm_over_weight, x="x1"),
    row("AddRmsNormCast", "x1 x2 gamma -> x1 x1 * x1", reductions.norm_over_weight, x="x1"),
    row("AddLayerNorm", "x1 x2 gamma beta bias -> x1 * * ?", reductions.norm_over_weight, x="x1"),
    row("DeepNorm", "x gx beta gamma -> * * x", reductions.norm_over_weight),
    row("GroupNorm GroupNormSilu GroupNormV2", "x gamma beta -> x * *", reductions.group_norm),
    row("InstanceNorm", "x gamma beta -> x ? ?", each.like_input),
    row("INInferV2", "x gamma beta mean variance -> x ? ?", each.like_input),
    row("BatchNorm", "x scale offset mean variance -> x scale scale ? ? ?", each.like_input),
    row(
        "BatchNormV3",
        "x weight bias running_mean running_var -> x running_mean running_var ? ?",
        each.like_input,
    ),
    row("BNTrainingUpdateV2", _BATCH_STATISTICS, each.like_input),
    row("BNTrainingUpdateV3", f"{_BATCH_STATISTICS} scale scale", each.like_input),
    row("BatchNormGrad", "y_backprop x scale mean variance reserve -> x scale scale ? ?", each.like_input),
    row(
        "BatchNormGradV3",
        "dy x weight running_mean running_var save_mean save_rstd -> x weight weight",
        each.like_input,
    ),
    row("LayerNormGrad InstanceNormGrad", "dy x variance mean gamma -> x gamma gamma", each.like_input),
    row("LayerNormGradV3", "dy x rstd mean gamma -> x gamma gamma", each.like_input),
    row("GroupNormGrad", "dy mean rstd x gamma -> x gamma gamma", each.like_input),
    row("RmsNormGrad", "dy x rstd gamma -> x gamma", each.like_input),
]

_PRODUCTS = [
    row("MatMul MatMulV2 MatMulV3", "x1 x2 bias offset_w", matmul.matmul, transposes=_TRANSPOSES),
    row(
        "BatchMatMul BatchMatMulV2 BatchMatMulV3",
        "x1 x2 bias offset_w",
        matmul.matmul,
        transposes=("adj_x1", "adj_x2"),
    ),
    row("FusedMatMul", "x1 x2 bias x3", matmul.matmul, transposes=_TRANSPOSES),
    row(
        "QuantBatchMatmulV3",
        "x1 x2 scale offset bias pertoken_scale",
        matmul.matmul,
        transposes=_TRANSPOSES,
        packing=_PACKING,
    ),
    row(
        "QuantBatchMatmulV4",
        "x1 x2 bias x1_scale x2_scale y_scale x1_offset x2_offset y_offset x2_table",
        matmul.matmul,
        transposes=_TRANSPOSES,
        packing=_PACKING,
    ),
    row(
        "WeightQuantBatchMatmulV2",
        "x weight antiquant_scale antiquant_offset quant_scale quant_offset bias",
        matmul.matmul,
        left="x",
        right="weight",
        transposes=("transpose_x", "transpose_weight"),
        packing=_PACKING,
    ),
    row("ChamferDistance", "xyz1 xyz2 -> * * * *", matmul.nearest_points),
    row("Ger", "x1 x2", matmul.outer),
    row("Cdist", "x1 x2", matmul.distances),
]

_WINDOWS = [
    row("Conv2D Conv2DV2", "x filter bias offset_w", windows.convolution, dims=2),
    row("QuantConv2D", "x filter scale bias offset", windows.convolution, dims=2),
    row(
        "ExtendConv2D",
        "x filter bias offset_w scale0 relu_weight0 clip_value0 scale1 relu_weight1 clip_value1 -> * ?",
        windows.convolution,
        dims=2,
    ),
    row("Conv3D", "x filter bias offset_w", windows.convolution, dims=3),
    row("Conv3DV2", "x filter bias scale offset offset_w", windows.convolution, dims=3),
    row("QuantConv3D", "x filter scale bias offset", windows.convolution, dims=3),
    row("AvgPool MaxPool", "x", windows.pooling, dims=2, layout="NHWC", mode="padding"),
    row("MaxPoolV2", "x ksize strides", windows.pooling, dims=2, layout="NHWC", mode="padding"),
    row("MaxPoolWithArgmax", "x -> * *", windows.pooling, dims=2, layout="NHWC", mode="padding"),
    row("MaxPoolV3", "x", windows.pooling, dims=2, layout="NCHW", mode="padding_mode", last_window="dropped"),
    row("AvgPoolV2", "x", windows.pooling, dims=2, layout="NCHW", mode="padding_mode"),
    row(
        "MaxPoolWithArgmaxV3",
        "x -> * *",
        windows.pooling,
        dims=2,
        layout="NCHW",
        dilation="dilation",
        last_window="dropped",
    ),
    row("AvgPool3D", "x", windows.pooling, dims=3, layout="NDHWC"),
    row("MaxPool3D", "x", windows.pooling, dims=3, layout="NDHWC", mode="padding", dilation="dilation"),
    row("MaxPool3DWithArgmaxV2", "x -> * *", windows.pooling, dims=3, layout="NCDHW", dilation="dilation"),
    row("AdaptiveAvgPool2d", "x", windows.adaptive_pooling, dims=2, layout="NCHW"),
    row("AdaptiveAvgPool3d", "x", windows.adaptive_pooling, dims=3, layout="NDHWC"),
    row("AdaptiveMaxPool2d", "x -> * *", windows.adaptive_pooling, dims=2, layout="NCHW"),
    row("AdaptiveMaxPool3d", "x -> * *", windows.adaptive_pooling, dims=3, layout="NCDHW"),
    row("GlobalAveragePool GlobalLpPool", "x", windows.global_pooling),
    row("SpaceToDepth", "x", windows.blocks, into="depth"),
    row("DepthToSpace", "x", windows.blocks, into="space"),
]

_REARRANGING = [
    row("ConcatD ConcatDV2", "x[]", rearranging.concat),
    row("Concat", "concat_dim x[]", rearranging.concat),
    row("ConcatV2", "x[] concat_dim", rearranging.concat),
    row("Pack", "x[]", rearranging.stack),
    row("Unpack", "x", rearranging.unstack),
    row("Split", "split_dim x", rearranging.split),
    row("SplitD", "x", rearranging.split),
    row("SplitV", "x size_splits split_dim", rearranging.split_sizes),
    row("GLU SwiGlu", "x", rearranging.halves),
    row("SwigluGroup", "x weight group_index", rearranging.halves),
    row("GeGluV2", "x -> * *", rearranging.halves),
    row("Transpose", "x perm", rearranging.transpose),
    row("TransposeD", "x", rearranging.transpose),
    row("Tile", "x multiples", rearranging.tile),
    row("MirrorPad Pad", "x paddings", rearranging.pad),
    row("PadV2 PadV3", "x paddings constant_values", rearranging.pad),
    row("PadV3Grad", "x paddings", rearranging.pad, sign=-1),
    row("Slice", "x offsets size", slicing.block),
    row("StridedSlice", "x begin end strides", slicing.strided_slice),
    row("StridedSliceV2 StridedSliceV3", "x begin end axes strides", slicing.slice_axes),
    row("Range", "start limit delta", slicing.steps),
    row("RepeatInterleave", "x repeats", rearranging.repeat),
    row("ConfusionTransposeD", "x", rearranging.reshape_and_transpose),
    row("SpaceToBatchND", "x block_shape paddings", rearranging.batch_blocks, into="batch"),
    row("BatchToSpaceND", "x block_shape crops", rearranging.batch_blocks, into="space"),
    row("GatherV2", "x indices axis", rearranging.gather),
    row("GatherNd", "x indices", rearranging.gather_nd),
    row("UnsortedSegmentMin UnsortedSegmentSum", "x segment_ids num_segments", rearranging.segments),
    row("EmbeddingDenseGrad", "grad indices", rearranging.table_rows),
    row("EmbeddingDenseGradV2", "grad sort_indices pos_idx", rearranging.table_rows),
    row("OneHot", "x depth on_value off_value", rearranging.one_hot),
    row("DiagFlat", "x", rearranging.diag_flat),
    row("Diag", "x", rearranging.diag),
    row("DiagV2", "x", rearranging.diagonal),
    row("Eye", "", rearranging.eye),
]

_GIVEN = [
    row("Fill", "dims value", rearranging.given_shape, by="dims"),
    row("BernoulliMask", "mask", rearranging.given_shape, by="output_shape"),
    row("LinSpace", "start stop num", rearranging.given_shape, by="num"),
    row("Bincount", "array size weights", rearranging.given_shape, by="size"),
    row("HistogramV2", "x min max", rearranging.given_shape, by="bins"),
    row("StatelessRandperm", "n seed offset", rearranging.given_shape, by="n"),
    row("RandomStandardNormalV2", "shape offset -> * ?", rearranging.given_shape, by="shape"),
    row("ScatterNd", "indices x shape", rearranging.given_shape, by="shape"),
    row(
        "SparseToDense",
        "indices output_shape values default_value",
        rearranging.given_shape,
        by="output_shape",
    ),
    row("AdaptiveAvgPool2dGrad", "input_grad", rearranging.given_shape, by="orig_input_shape"),
    row(
        "AvgPool3DGrad AvgPoolGrad AvgPoolV2Grad",
        "orig_input_shape grads",
        rearranging.given_shape,
        by="orig_input_shape",
    ),
    row("Conv3DBackpropFilterV2", "x filter_size out_backprop", rearranging.given_shape, by="filter_size"),
    row("Conv3DBackpropInputV2", "input_size filter out_backprop", rearranging.given_shape, by="input_size"),
]

KERNELS = [
    *_ELEMENTWISE,
    *_LIKE_AN_INPUT,
    *_REDUCTIONS,
    *_NORMS,
    *_PRODUCTS,
    *_WINDOWS,
    *_REARRANGING,
    *_GIVEN,
]
