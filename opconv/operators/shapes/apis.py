"""The shape family of each aclnn API and torch function. `rows.row` explains the columns."""

from opconv.operators.shapes import elementwise as each
from opconv.operators.shapes import matmul, rearranging, reductions, windows
from opconv.operators.shapes.rows import row

_UNARY = """
    Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Cos Cosh Erf Erfc Erfinv Exp Expm1 Floor Frac Gelu
    Hardsigmoid Hardswish Log Log10 Log1p Log2 LogicalNot Mish Neg Reciprocal Relu Round Rsqrt Selu Sigmoid
    Sign Silu Sin Sinc Sinh Sqrt Tan Tanh Trunc
"""
_BINARY = """
    Atan2 BitwiseAndTensor BitwiseOrTensor BitwiseXorTensor Div EqTensor FloorDivide FmodTensor Gcd GeTensor
    GtTensor LeTensor LogicalAnd LogicalOr LogicalXor LtTensor Maximum Minimum Mul NeTensor
"""


def _aclnn(names: str) -> str:
    """Each API with its in-place twin, whose first input is also its output."""
    return " ".join(f"aclnn{name} aclnnInplace{name}" for name in names.split())


APIS = [
    row(_aclnn(_UNARY), "self", each.like_input),
    row(_aclnn(_BINARY), "self other", each.broadcast),
    row(_aclnn("Add Sub Rsub"), "self other alpha", each.broadcast, of="self other"),
    row(_aclnn("Adds Subs Rsubs Divs Muls"), "self other alpha", each.like_input),
    row(_aclnn("Addcdiv Addcmul"), "self tensor1 tensor2 value", each.broadcast, of="self tensor1 tensor2"),
    row("aclnnSWhere", "condition self other", each.broadcast),
    row("aclnnSoftmax aclnnLogSoftmax aclnnCumsum", "self", each.along_axis, axis="dim"),
    row("aclnnArgMax aclnnArgMin", "x", reductions.reduction, axes="dim", keep="keepdim"),
    row("aclnnAmax aclnnAmin aclnnMean", "x", reductions.reduction, axes="dim", keep="keepDim"),
    row("aclnnReduceSum", "x", reductions.reduction, axes="dims", keep="keepDims"),
    row("aclnnPermute", "x", rearranging.transpose, order="dims"),
    row("aclnnCat", "x[]", rearranging.concat, axis="dim"),
    row("aclnnSwigluGroup", "x weight groupIndex", rearranging.halves),
    row("aclnnLogdet", "x", matmul.per_matrix),
    row("aclnnBatchMatMul aclnnMatmul aclnnMm torch.bmm torch.matmul torch.mm", "x1 x2", matmul.matmul),
    row(f"{_aclnn('Addmm Baddbmm')} torch.addmm torch.baddbmm", "self x1 x2 beta alpha", matmul.matmul),
    row("aclnnFusedMatmul", "x1 x2 bias x3", matmul.matmul),
    row("aclnnConvolution", "input weight bias", windows.torch_convolution),
    row("aclnnQuantConvolution", "input weight bias scale offset", windows.torch_convolution),
    row(
        "torch.ops.aten.convolution",
        "input weight bias",
        windows.torch_convolution,
        output_padding="output_padding",
    ),
]
