"""Each shape family against torch, on seeded random cases."""

import random

import pytest

from opconv.model.case import Tensor
from opconv.model.formats import permuted
from opconv.operators.ops import Impossible, Outputs, infer_outputs
from tests.operators.test_shapes import case, constant

torch = pytest.importorskip("torch")
F, zeros = torch.nn.functional, torch.zeros


class Draw(random.Random):
    def ints(self, count, low, high):
        return [self.randint(low, high) for _ in range(count)]

    def shape(self, least=1, most=4, low=1, high=4):
        return tuple(self.ints(self.randint(least, most), low, high))

    def axis(self, shape):
        return self.randint(-len(shape) - 1, len(shape))

    def flag(self):
        return self.random() < 0.5


def broadcast(draw):
    a, b = draw.shape(0, 3, 0, 2), draw.shape(0, 3, 0, 2)
    return case("Add", a, b), lambda: zeros(a) + zeros(b)


def reduction(draw):
    x, keep = draw.shape(), draw.flag()
    axes = list({axis % len(x): axis for axis in (draw.axis(x), draw.axis(x))}.values())
    return case("ReduceSum", x, constant(axes), keep_dims=keep), lambda: zeros(x).sum(axes, keep)


def arg_reduction(draw):
    axis = draw.axis(x := draw.shape())
    return case("ArgMin", x, constant(axis)), lambda: zeros(x).argmin(axis)


def loss(draw):
    x, mode = draw.shape(), draw.choice(["none", "mean", "sum"])
    return case("MseLoss", x, x, reduction=mode), lambda: F.mse_loss(zeros(x), zeros(x), reduction=mode)


def matmul(draw):
    a, b = draw.shape(high=3), draw.shape(high=3)
    return case("aclnnMatmul", a, b), lambda: zeros(a) @ zeros(b)


def transposed_matmul(draw):
    a, b, left, right = draw.shape(2, high=3), draw.shape(2, high=3), draw.flag(), draw.flag()
    given = case("BatchMatMulV3", a, b, adj_x1=left, adj_x2=right)
    return given, lambda: (zeros(a).mT if left else zeros(a)) @ (zeros(b).mT if right else zeros(b))


def distances(draw):
    a, b = draw.shape(2, 3, high=2), draw.shape(2, 3, high=2)
    return case("Cdist", a, b), lambda: torch.cdist(zeros(a), zeros(b))


def laid_out(shape, plain, format):
    return Tensor(shape=permuted(shape, plain, format), format=format)


def convolution(draw):
    dims, groups = draw.choice([2, 3]), draw.randint(1, 3)
    plain, last, taps = ("NCHW", "NHWC", "HWCN") if dims == 2 else ("NCDHW", "NDHWC", "DHWCN")
    format = draw.choice([plain, last])
    x, w = (2, 2 * groups, *draw.ints(dims, 3, 9)), (3 * groups, 2, *draw.ints(dims, 1, 3))
    strides, dilations, pads = draw.ints(dims, 1, 3), draw.ints(dims, 1, 2), draw.ints(2 * dims, 0, 2)
    given = case(
        f"Conv{dims}DV2",
        laid_out(x, plain, format),
        laid_out(w, plain, draw.choice([plain, taps])),
        strides=list(permuted((1, 1, *strides), plain, format)),
        dilations=list(permuted((1, 1, *dilations), plain, format)),
        pads=pads,
        groups=groups,
    )

    def run():
        y = getattr(F, f"conv{dims}d")(padded(x, pads), zeros(w), None, strides, 0, dilations, groups)
        return y if format == plain else y.movedim(1, -1)

    return given, run


def padded(shape, pads):
    return F.pad(zeros(shape), [pad for at in range(len(pads) - 2, -1, -2) for pad in pads[at : at + 2]])


def api_convolution(draw):
    dims, groups, transposed = draw.randint(1, 3), draw.randint(1, 2), draw.flag()
    x, w = (2, 4, *draw.ints(dims, 3, 7)), (4, 4 // groups, *draw.ints(dims, 1, 3))
    stride, padding, dilation = draw.ints(dims, 2, 3), draw.ints(dims, 0, 1), draw.ints(dims, 1, 2)
    extra = draw.ints(dims, 0, int(transposed))
    attrs = {"stride": stride, "padding": padding, "dilation": dilation, "transposed": transposed}
    given = case("aclnnConvolution", x, w, **attrs, outputPadding=extra, groups=groups)
    return given, lambda: torch.convolution(zeros(x), zeros(w), None, *attrs.values(), extra, groups)


def max_pooling(draw):
    x, ksize, strides = (1, 2, *draw.ints(2, 3, 9)), draw.ints(2, 2, 4), draw.ints(2, 1, 4)
    attrs = {"pads": draw.ints(2, 0, 1), "dilation": draw.ints(2, 1, 2), "ceil_mode": draw.flag()}
    given = case("MaxPoolWithArgmaxV3", x, ksize=ksize, strides=strides, **attrs)
    return given, lambda: F.max_pool2d(zeros(x), ksize, strides, *attrs.values())


def average_pooling(draw):
    x, ksize, strides = (1, 2, *draw.ints(3, 4, 9)), draw.ints(3, 2, 4), draw.ints(3, 1, 3)
    attrs = {"pads": draw.ints(3, 0, 1), "ceil_mode": draw.flag()}
    given = case("AvgPool3D", permuted(x, "NCDHW", "NDHWC"), ksize=ksize, strides=strides, **attrs)
    return given, lambda: F.avg_pool3d(zeros(x), ksize, strides, *attrs.values()).movedim(1, -1)


def adaptive_pooling(draw):
    x, size = draw.shape(3), draw.ints(2, 1, 5)
    return case("AdaptiveAvgPool2d", x, output_size=size), lambda: F.adaptive_avg_pool2d(zeros(x), size)


def concat(draw):
    shapes = [draw.shape(2, 2, high=2) for _ in range(draw.randint(1, 3))]
    axis = draw.axis(shapes[0])
    return case("ConcatD", shapes, concat_dim=axis), lambda: torch.cat([zeros(s) for s in shapes], axis)


def stack(draw):
    shapes, axis = [draw.shape(2, 2, high=2) for _ in range(draw.randint(1, 2))], draw.randint(-4, 3)
    return case("Pack", shapes, axis=axis), lambda: torch.stack([zeros(s) for s in shapes], axis)


def unstack(draw):
    axis = draw.axis(x := draw.shape())
    return case("Unpack", x, axis=axis), lambda: zeros(x).unbind(axis)


def split(draw):
    x, parts = draw.shape(), draw.randint(1, 3)
    axis = draw.axis(x)
    given = case("Split", constant(axis), x, num_split=parts)
    return given, lambda: zeros(x).split([x[axis] // parts] * parts, axis)


def halves(draw):
    axis = draw.axis(x := draw.shape())
    return case("GLU", x, dim=axis), lambda: F.glu(zeros(x), axis)


def transpose(draw):
    x = draw.shape(most=3)
    order = [draw.randint(-len(x), len(x) - 1) for _ in x]
    return case("Transpose", x, constant(order)), lambda: zeros(x).permute(order)


def tile(draw):
    x, times = draw.shape(), list(draw.shape(low=0))
    return case("Tile", x, constant(times)), lambda: zeros(x).tile(times)


def pad(draw):
    pads = draw.ints(2 * len(x := draw.shape(low=2)), -1, 2)
    return case("Pad", x, constant(pads)), lambda: padded(x, pads)


def gather(draw):
    x, indices = draw.shape(), draw.shape(0, 2)
    axis = draw.randrange(len(x))
    picks = (*[slice(None)] * axis, zeros(indices, dtype=torch.long))
    return case("GatherV2", x, indices, constant(axis)), lambda: zeros(x)[picks]


def repeat(draw):
    axis = draw.randrange(len(x := draw.shape()))
    counts = draw.ints(draw.choice([1, x[axis]]), 0, 3)
    given = case("RepeatInterleave", x, constant(counts), axis=axis)
    return given, lambda: zeros(x).repeat_interleave(torch.tensor(counts), axis)


def diag_flat(draw):
    x, offset = draw.shape(most=2), draw.randint(-5, 5)
    return case("DiagFlat", x, diagonal=offset), lambda: zeros(x).diagflat(offset)


def diagonal(draw):
    x, offset = draw.shape(2, 2), draw.randint(-2, 2)
    return case("DiagV2", x, diagonal=offset), lambda: zeros(x).diagonal(offset)


def steps(draw):
    bounds = [*draw.ints(2, -9, 9), draw.choice([-3, -1, 1, 2])]
    return case("Range", *map(constant, bounds)), lambda: torch.arange(*bounds)


def strided_slice(draw):
    x = draw.shape(3, 5, high=6)
    kinds = draw.sample(["ellipsis", "new_axis", "shrink_axis", "begin", "end", "plain"], 3)
    begin, end, step = draw.ints(3, -1, 0), draw.ints(3, -7, 7), draw.ints(3, 1, 3)
    masks = {f"{kind}_mask": 1 << place for place, kind in enumerate(kinds) if kind != "plain"}
    picks = tuple(
        {"ellipsis": ..., "new_axis": None, "shrink_axis": start}.get(
            kind, slice(None if kind == "begin" else start, None if kind == "end" else stop, by)
        )
        for kind, start, stop, by in zip(kinds, begin, end, step, strict=True)
    )
    return case("StridedSlice", x, *map(constant, (begin, end, step)), **masks), lambda: zeros(x)[picks]


FAMILIES = [
    *(broadcast, reduction, arg_reduction, loss, matmul, transposed_matmul, distances),
    *(convolution, api_convolution, max_pooling, average_pooling, adaptive_pooling),
    *(concat, stack, unstack, split, halves, transpose, tile, pad, gather, repeat),
    *(diag_flat, diagonal, steps, strided_slice),
]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_family_agrees_with_torch(family):
    draw, agreed = Draw(7), 0
    for _ in range(150):
        given, run = family(draw)
        answer = infer_outputs(given)
        try:
            result = run()
        except (RuntimeError, IndexError):
            assert not isinstance(answer, Outputs), given
            continue
        assert not isinstance(answer, Impossible), given
        if isinstance(answer, Outputs):
            due = [part.shape for part in result] if isinstance(result, tuple) else result.shape
            assert answer.shapes[0] == due, given
            agreed += 1
    assert agreed >= 30
