"""Shape rules on worked examples, and on cases that make no sense."""

import random

import pytest
from msgspec.structs import replace

from opconv.model.case import (
    Absent,
    Attr,
    Case,
    OperandList,
    Scalar,
    Storage,
    Tensor,
    attr_type,
)
from opconv.model.data import Constant, Uniform, Values
from opconv.model.dtypes import DTYPES
from opconv.operators.ops import (
    Impossible,
    Outputs,
    Unknown,
    domain_of,
    find_op,
    infer_outputs,
    output_tensors,
)
from opconv.operators.ops.inference import DTYPE_RULES
from opconv.operators.ops.op import level_of
from opconv.operators.ops.table import all_ops


def constant(value):
    if isinstance(value, list):
        return Tensor(dtype="int64", shape=(len(value),), data=Values(value))
    return Tensor(dtype="int64", shape=(), data=Constant(value))


def operand(given):
    if isinstance(given, list):
        return OperandList(items=tuple(map(operand, given)))
    return Tensor(shape=given) if isinstance(given, tuple) else given


def case(op, *inputs, **attrs):
    """A tuple stands for a tensor of that shape, and a list of tuples for a tensor list."""
    named = tuple(Attr(name=name, type=attr_type(value), value=value) for name, value in attrs.items())
    return Case("example", op, level_of(op), tuple(map(operand, inputs)), attrs=named)


def t(*shape, format="ND", **fields):
    return Tensor(shape=shape, format=format, **fields)


STRIDES = {"strides": [1, 1, 2, 2]}
IMAGE, FILTER = t(1, 4, 9, 9, format="NCHW"), t(6, 4, 3, 3, format="NCHW")


@pytest.mark.parametrize(
    ("given", "shapes"),
    [
        (case("diag_flat", (2,), diagonal=-20), [(22, 22)]),
        (case("Diag", (2, 3)), [(2, 3, 2, 3)]),
        (case("AddN", (2, 3), (2, 3), (2, 3)), [(2, 3)]),
        (case("ConcatV2", (2, 3), (2, 5), constant(-1)), [(2, 8)]),
        (case("ConcatD", [(0,), (2, 3), (4, 3)], concat_dim=0), [(6, 3)]),
        (case("ForeachSqrt", [(2,), (3, 4)]), [[(2,), (3, 4)]]),
        (case("SplitV", (9, 2), constant([2, -1, 3]), constant(0)), [[(2, 2), (4, 2), (3, 2)]]),
        (case("reduce_sum", (2, 3, 4), (1,), axis=[1]), [(2, 4)]),
        (case("ReduceSum", (2, 3), t(1, data=Uniform(1, 1)), keepdims=True), [(2, 1)]),
        (case("LpNormV2", (2, 3), axes=[], keepdim=True), [(1, 1)]),
        (case("ArgMaxWithValue", (2, 3), dimension=0), [(3,), (3,)]),
        (case("NLLLoss", (5, 3), (5,), reduction="none"), [(5,), ()]),
        (case("SparseSoftmaxCrossEntropyWithLogits", (5, 3), (5,)), [(5,), (5, 3)]),
        (case("AddRmsNorm", (2, 3, 8), (2, 3, 8), (8,)), [(2, 3, 8), (2, 3, 1), (2, 3, 8)]),
        (case("RmsNorm", (2, 8), (1, 8)), [(2, 8), None]),
        (case("LayerNorm", (2, 3, 8), (8,), (8,), begin_norm_axis=1), [(2, 3, 8), (2, 1, 1), (2, 1, 1)]),
        (case("GroupNorm", (2, 6, 5), (6,), (6,), num_groups=3), [(2, 6, 5), (2, 3), (2, 3)]),
        (case("AdamApplyOne", *[(4, 2)] * 4, *[(1,)] * 6), [(4, 2)] * 3),
        (case("BiasAddGrad", (2, 3, 4, 5), data_format="NHWC"), [(5,)]),
        (case("Conv2D", IMAGE, FILTER, **STRIDES, pad_mode="SAME_UPPER"), [(1, 6, 5, 5)]),
        (case("Conv2D", IMAGE, FILTER, **STRIDES, pads=[1] * 4, pad_mode="VALID"), [(1, 6, 4, 4)]),
        (case("Conv2D", IMAGE, FILTER, **STRIDES, pads=[0, 2, 0, 0]), [(1, 6, 5, 4)]),
        (
            case("AvgPool", (1, 9, 8, 3), ksize=[1, 4, 4, 1], strides=[1, 2, 3, 1], padding="SAME"),
            [(1, 5, 3, 3)],
        ),
        (case("MaxPoolV3", IMAGE, global_pooling=True), [(1, 4, 1, 1)]),
        (case("GlobalLpPool", (2, 3, 4, 5)), [(2, 3, 1, 1)]),
        (case("AdaptiveAvgPool3d", (5, 6, 7, 3), output_size=[1, 2, 4]), [(1, 2, 4, 3)]),
        (case("DepthToSpace", (1, 2, 3, 8), block_size=2), [(1, 4, 6, 2)]),
        (case("SpaceToDepth", (1, 2, 4, 6), block_size=2, data_format="NCHW"), [(1, 8, 2, 3)]),
        (case("SpaceToBatchND", (2, 5, 3), constant([3]), constant([1, 0])), [(6, 2, 3)]),
        (case("BatchToSpaceND", (6, 2, 3), constant([3]), constant([1, 0])), [(2, 5, 3)]),
        (case("PadV3", (2, 3), constant([1, 2, 3, 4]), paddings_contiguous=False), [(6, 9)]),
        (case("PadV3Grad", (9, 9), constant([1, 2, 3, 4])), [(6, 2)]),
        (case("Slice", (5, 6), constant([1, 2]), constant([3, -1])), [(3, 4)]),
        (case("StridedSliceV3", (9, 8), *map(constant, ([7], [1], [-1], [-2]))), [(9, 3)]),
        (case("GatherV2", (2, 7, 3), (2, 5), constant(1), batch_dims=1), [(2, 5, 3)]),
        (case("GatherNd", (7, 8, 3), (5, 2)), [(5, 3)]),
        (case("UnsortedSegmentSum", (9, 3), (9,), constant(4)), [(4, 3)]),
        (case("EmbeddingDenseGrad", (2, 5, 8), (2, 5), num_weights=20), [(20, 8)]),
        (case("OneHot", (2, 3), constant(7), (), (), axis=1), [(2, 7, 3)]),
        (case("Range", constant(0), constant(10), constant(5), is_closed=True), [(3,)]),
        (case("Expand", (3, 1), constant([2, -1, 4])), [(2, 3, 4)]),
        (case("Eye", num_rows=3, batch_shape=[2]), [(2, 3, 3)]),
        (case("Fill", constant([4, 2]), ()), [(4, 2)]),
        (case("ConfusionTransposeD", (24,), shape=[2, 3, 4], perm=[2, 0, 1]), [(4, 2, 3)]),
        (case("ChamferDistance", (2, 4, 9), (2, 4, 9)), [(4, 9)] * 4),
        (case("aclnnInplaceAdd", (2, 3), (3,), Scalar()), [(2, 3)]),
        (case("aclnnLogdet", (5, 3, 3)), [(5,)]),
        (case("aclnnRmsNorm", (2, 8), (8,)), [(2, 8), (2, 1)]),
        (case("aclnnAmax", (2, 3), dim=[0], keepDim="inf"), [(1, 3)]),
    ],
    ids=lambda value: getattr(value, "op", ""),
)
def test_worked_example(given, shapes):
    assert infer_outputs(given) == Outputs(tuple(shapes))


def test_a_convolution_is_laid_out_in_the_format_of_its_stated_output():
    stored = replace(FILTER, storage=Storage("FRACTAL_Z", (9, 1, 16, 16)))
    given = replace(case("Conv2D", IMAGE, stored, **STRIDES), outputs=(t(1, format="NHWC"),))
    assert infer_outputs(given) == Outputs(((1, 4, 4, 6),))


@pytest.mark.parametrize(
    "given",
    [
        case("NonZero", (3,)),
        case("ReduceSum", (2, 3), t(1, data=Uniform(0, 1))),
        case("ReduceSum", (2, 3), t(1, data=Constant(0, include=(1,)))),
        case("ReduceSum", (2, 3), constant([])),
        case("Add", t(1, 1, 16, 16, format="FRACTAL_NZ"), (16, 16)),
        case("MatMul", (2, 8), t(4, 3, dtype="int4")),
        case("WeightQuantBatchMatmulV2", (2, 8), t(8, 1, dtype="int32")),
        case("Abs", (2,), (2,)),
        case("Conv2D", (1, 4, 9, 9), (6, 4, 3, 3), **STRIDES),
        case("AvgPool", IMAGE, ksize=[2], strides=[2], padding="VALID", data_format="NHWC"),
        case("AvgPool3D", (1, 5, 5, 5, 1), ksize=[2], strides=[2], pads=[1], ceil_mode=True),
        case("Split", constant(0), (2**40,), num_split=2**40),
        replace(case("MatMul", (2, 3), (2, 3)), attrs=(Attr(type="bool", value=True),)),
        replace(case("DiagFlat", (2,)), attrs=(Attr(name="diagonal", type="int", data=Uniform(0, 9)),)),
    ],
    ids=lambda given: given.op,
)
def test_a_rule_that_lacks_something_answers_unknown(given):
    assert isinstance(infer_outputs(given), Unknown)


@pytest.mark.parametrize(
    ("given", "field", "words"),
    [
        (case("Add", (2, 3), (4,)), "inputs[1]", "[2, 3] and [4] do not broadcast"),
        (case("MatMul", (2, 3), (3, 4), transpose_x2=True), "inputs[1]", "unequal K: 3 and 4"),
        (case("SoftmaxV2", (2, 3), axes=[2]), "axes", "axis 2 is out of range for rank 2"),
        (case("Conv2D", IMAGE, FILTER, **STRIDES, groups=2), "inputs[1]", "4 channels"),
        (case("Transpose", (2, 3), constant([1, -1])), "inputs[1]", "repeats an axis"),
        (case("Slice", (5,), constant([3]), constant([3])), "inputs[2]", "do not fit a size of 5"),
        (case("SplitV", (5,), constant([1, 1]), constant(0)), "inputs[1]", "add up to 2"),
    ],
)
def test_inputs_that_cannot_go_together(given, field, words):
    answer = infer_outputs(given)
    assert isinstance(answer, Impossible)
    assert answer.field == field
    assert words in answer.reason


def test_rows_name_each_operator_once_and_only_their_own_inputs():
    for op in all_ops():
        assert all(find_op(name) is op for name in op.names), op.names
        for shape, dtype in op.outputs:
            assert set(shape.split("+")) <= {*op.inputs, "*", "?", "1"}, op.names
            assert dtype in ("", "?", *DTYPES, *DTYPE_RULES) or set(dtype.split("+")) <= set(op.inputs), (
                op.names
            )
        assert bool(op.rule) == any(shape == "*" for shape, _ in op.outputs), op.names


def test_other_spellings_twins_and_later_versions():
    assert find_op("floor_mod") is find_op("aclnnInplaceRemainderTensorScalar") is find_op("torch.remainder")
    assert find_op("aclnnAdd", "kernel") is find_op("torch.abs_") is find_op("aclnnInplaceAddRmsNorm") is None
    assert domain_of("floor_div_v2").second_integers == (1, 10)
    assert domain_of("Unheard").floats == (-4, 4)


ATTRS = """
    axes axis dim dims dimension keep_dims keepdim reduction begin_norm_axis num_groups transpose_x1 adj_x2
    strides stride pads padding dilations dilation groups transposed ksize ceil_mode output_size block_size
    concat_dim split_dim num_split perm shape diagonal num_rows num_weights bins batch_dims begin_mask
    ellipsis_mask new_axis_mask shrink_axis_mask paddings_contiguous data_format padding_mode pad_mode
    k size kernel_size pad repeats start end step equation normalizedShape dtype dst_type mode numsamples
"""
ODD = [
    None,
    "inf",
    "SAME",
    "CALCULATED",
    "NCHW",
    "none",
    0.5,
    2**70,
    -(2**63),
    {},
    [[1], [2, [3]]],
    [None],
    True,
]


ODD_DTYPES = ("float16", "float16", "int32", "bool", "complex64", "string", None)


def odd_value(draw):
    kind = draw.random()
    if kind < 0.1:
        return draw.choice(ODD)
    return draw.randint(-1, 2) if kind < 0.7 else [draw.randint(-1, 3) for _ in range(draw.randrange(7))]


def odd_operand(draw, rank):
    shape = [
        draw.choice((0, 1, 1, 2, 2, 4, 2**62)) for _ in range(draw.choice((rank, rank, draw.randrange(6))))
    ]
    tensor = t(
        *shape, format=draw.choice(("ND", "ND", "NCHW", "NCDHW", "NHWC")), dtype=draw.choice(ODD_DTYPES)
    )
    values = [draw.randint(-2, 3) for _ in range(draw.choice((1, rank, 2 * rank)))]
    odd = [Absent(), Scalar(), OperandList(items=()), OperandList(items=(tensor, Absent()))]
    odd += [OperandList(items=(tensor, tensor)), replace(tensor, data=Values([odd_value(draw)]))]
    return draw.choice([tensor, tensor, constant(values), constant(values), draw.choice(odd)])


def test_no_case_makes_a_rule_raise_or_give_a_negative_size():
    draw, answers = random.Random(1), set()
    pool = [
        tuple(
            Attr(name=name, type=attr_type(value := odd_value(draw)), value=value)
            for name in ATTRS.split()
            if draw.random() < 0.6
        )
        for _ in range(300)
    ]
    # Operators of one row share their rule, so one kernel and one API of each row will do.
    for op in {(id(op.outputs), level_of(op.names[-1])): op for op in all_ops()}.values():
        for _ in range(120 if op.rule else 10):
            rank, count = draw.randrange(6), len(op.inputs) + draw.choice((0, 0, 0, 0, 1, -1, -2))
            inputs, name = tuple(odd_operand(draw, rank) for _ in range(count)), draw.choice(op.names)
            given = Case("odd", name, level_of(name), inputs, attrs=draw.choice(pool))
            answers.add(type(answer := infer_outputs(given)))
            assert isinstance(output_tensors(given), list | Unknown | Impossible)
            for output in getattr(answer, "shapes", ()):
                for shape in output if isinstance(output, list) else [output or ()]:
                    assert all(type(size) is int and size >= 0 for size in shape), given
    assert answers == {Outputs, Unknown, Impossible}
