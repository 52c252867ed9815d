"""Products of matrices and vectors."""

from functools import partial

from opconv.language import tr
from opconv.model.case import Shape
from opconv.operators.ops.call import OpCall, Unknown, joined, text
from opconv.operators.ops.op import each, ops


def _matrices(call: OpCall, name: str, transpose: str | None) -> Shape:
    shape = call.shape(name)
    if transpose is None or not call.flag(transpose):
        return shape
    if len(shape) < 2:
        raise Unknown(tr("{name} is transposed but is no matrix", name=name))
    return (*shape[:-2], shape[-1], shape[-2])


def matmul(call: OpCall, transposes: tuple[str, str] | None = None, packing: tuple[str, ...] = ()) -> Shape:
    """Batches broadcast, and a vector loses its axis. A dtype in `packing` holds several weights."""
    if call.tensor("x1").dtype in packing or call.tensor("x2").dtype in packing:
        raise Unknown(tr("an operand may hold packed values"))
    first = _matrices(call, "x1", transposes[0] if transposes else None)
    second = _matrices(call, "x2", transposes[1] if transposes else None)
    if not first or not second:
        raise Unknown(tr("an operand is a scalar"))
    depth = second[-2] if len(second) > 1 else second[0]
    if first[-1] != depth:
        shapes = tr("{text} and {other_text}", text=text(call.shape("x1")), other_text=text(call.shape("x2")))
        raise call.impossible(
            "x2",
            tr(
                "the operands {shapes} have unequal K: {first} and {depth}",
                shapes=shapes,
                first=first[-1],
                depth=depth,
            ),
        )
    batch = joined(first[:-2], second[:-2])
    if batch is None:
        raise call.impossible(
            "x2",
            tr(
                "the batches {text} and {other_text} do not broadcast",
                text=text(first[:-2]),
                other_text=text(second[:-2]),
            ),
        )
    return batch + first[-2:-1] + (second[-1:] if len(second) > 1 else ())


def outer(call: OpCall) -> Shape:
    """Every element of one vector with every element of another."""
    first, second = call.shape("x1"), call.shape("x2")
    if len(first) != 1 or len(second) != 1:
        raise Unknown(tr("an operand is no vector"))
    return first + second


def distances(call: OpCall) -> Shape:
    """Every row of one batch of matrices with every row of another."""
    first, second = call.shape("x1"), call.shape("x2")
    batch = joined(first[:-2], second[:-2])
    if batch is None or min(len(first), len(second)) < 2:
        raise Unknown(tr("the operands are not matching batches of matrices"))
    if first[-1] != second[-1]:
        raise call.impossible(
            "x2",
            tr(
                "the rows of {text} and {other_text} differ in length",
                text=text(first),
                other_text=text(second),
            ),
        )
    return (*batch, first[-2], second[-2])


def nearest_points(call: OpCall) -> Shape:
    """One number for each point of two equal sets, whose coordinates come first."""
    shape = call.shape("xyz1")
    if len(shape) != 3 or call.shape("xyz2") != shape:
        raise Unknown(tr("the sets are not of one shape"))
    return shape[1:]


def per_matrix(call: OpCall) -> Shape:
    """One number for each square matrix of a batch."""
    shape = call.shape("x")
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise call.impossible("x", tr("{text} is not a batch of square matrices", text=text(shape)))
    return shape[:-2]


def summed_matmul(call: OpCall) -> Shape:
    """The products of a batch, added up."""
    return matmul(call)[1:]


def pair_distances(call: OpCall) -> Shape:
    """One number for each two rows of a matrix."""
    if len(shape := call.shape("x")) != 2:
        raise Unknown(tr("the input is no matrix"))
    return (shape[0] * (shape[0] - 1) // 2,)


def einsum(call: OpCall) -> Shape:
    """For an equation that states its result and has a letter for every axis."""
    terms, arrow, result = str(call.value("equation")).replace(" ", "").partition("->")
    shapes, sizes = call.shapes("x"), dict[str, Shape]()
    if not arrow or "." in terms or list(map(len, terms.split(","))) != list(map(len, shapes)):
        raise Unknown(tr("the equation does not name every axis"))
    for letter, size in zip(
        terms.replace(",", ""), (size for shape in shapes for size in shape), strict=True
    ):
        if (both := joined(sizes.get(letter, ()), (size,))) is None:
            raise call.impossible(
                "x",
                tr(
                    "the axis {letter} has the sizes {sizes} and {size}",
                    letter=letter,
                    sizes=sizes[letter][0],
                    size=size,
                ),
            )
        sizes[letter] = both
    if not set(result) <= set(sizes):
        raise Unknown(tr("the result has an axis that no operand has"))
    return tuple(sizes[letter][0] for letter in result)


_product = partial(ops, keeps_format=False)
_TRANSPOSES = ("transpose_x1", "transpose_x2")
_quantised = partial(ops, rule=matmul, transposes=_TRANSPOSES, packing=("int32", "float32"))
ROWS = [
    _product("MatMulV3=MatMulV2=MatMul FusedMatMul", "x1 x2 bias other", matmul, transposes=_TRANSPOSES),
    _product("BatchMatMulV3=BatchMatMulV2=BatchMatMul", "x1 x2 bias offset_w", matmul,
             transposes=("adj_x1", "adj_x2")),
    _product("aclnnMatmul=aclnnMm=aclnnMv=aclnnBatchMatMul=torch.matmul=torch.mm=torch.mv=torch.bmm",
             "x1 x2 -> *:x1+x2", matmul),
    _product(each("aclnn{}=torch.{lower}", "Addmm Baddbmm") + "aclnnAddmv", "x x1 x2 -> *:x+x1+x2", matmul),
    _product("aclnnAddbmm", "x x1 x2 -> *:x+x1+x2", summed_matmul),
    _product("aclnnGemm", "x1 x2 bias -> *:x1+x2", matmul, transposes=("transA", "transB")),
    _product("aclnnFusedMatmul", "x1 x2 bias x3 -> *:?", matmul),
    _quantised("QuantBatchMatmulV3", "x1 x2 scale offset bias pertoken_scale -> *:?"),
    _quantised("QuantBatchMatmulV4",
               "x1 x2 bias scale1 scale2 y_scale offset1 offset2 y_offset table -> *:?"),
    _quantised("WeightQuantBatchMatmulV2",
               "x1 x2 antiquant_scale antiquant_offset quant_scale quant_offset bias -> *:?",
               transposes=("transpose_x", "transpose_weight")),
    _product("aclnnEinsum", "x[]", einsum),
    _product("Ger=aclnnGer=torch.outer=torch.ger", "x1 x2 -> *:x1+x2", outer),
    ops("Cross=aclnnLinalgCross=torch.linalg.cross", "x1 x2 -> x1+x2", domain="structured"),
    ops("Cholesky", "x", domain="structured"),
    ops("aclnnAddLora", "y x weight_b indices weight_a"),
    _product("aclnnLogdet", "x", per_matrix),
    _product("aclnnSlogdet", "x -> * *:real", per_matrix),
    _product("Cdist", "x1 x2", distances),
    _product("aclnnPdistForward", "x", pair_distances),
    _product("ChamferDistance", "xyz1 xyz2 -> * * *:int32 *:int32", nearest_points),
    ops("aclnnChamferDistanceBackward", "xyz1 xyz2 idx1 idx2 dy1 dy2 -> xyz1 xyz2"),
]  # fmt: skip
