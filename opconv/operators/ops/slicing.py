"""Operators whose sizes come from bounds and steps."""

from opconv.language import tr
from opconv.model.case import Shape
from opconv.model.dtypes import HALVES
from opconv.operators.ops.call import OpCall, Unknown
from opconv.operators.ops.op import ops

_MASKS = ("begin_mask", "end_mask", "ellipsis_mask", "new_axis_mask", "shrink_axis_mask")


def _length(size: int, start: int | None, stop: int | None, step: int) -> int:
    if step == 0:
        raise Unknown(tr("a step is 0"))
    start, stop, step = slice(start, stop, step).indices(size)
    return max(-((start - stop) // step), 0)


def strided_slice(call: OpCall) -> Shape:
    """Python's slices, with TensorFlow's masks for open ends, `...`, new axes and single indexes."""
    shape, begin, end, steps = call.shape("x"), call.ints("begin"), call.ints("end"), call.ints("strides")
    count = len(begin)
    open_begin, open_end, ellipsis, new, single = (
        {place for place in range(count) if mask >> place & 1}
        for mask in [call.integer(name, 0) for name in _MASKS]
    )
    skipped = len(shape) - count + len(new | ellipsis)
    if not count == len(end) == len(steps) or len(ellipsis) > 1 or skipped < 0:
        raise Unknown(tr("the bounds do not line up with the axes"))
    sizes, result = iter(shape), []
    for place in range(count):
        if place in ellipsis:
            result += [next(sizes) for _ in range(skipped)]
        elif place in new:
            result.append(1)
        elif place in single:
            next(sizes)
        else:
            start = None if place in open_begin else begin[place]
            result.append(
                _length(next(sizes), start, None if place in open_end else end[place], steps[place])
            )
    return (*result, *sizes)


def slice_axes(call: OpCall) -> Shape:
    """Python's slices on the listed axes."""
    sizes, begin, end = list(call.shape("x")), call.ints("begin|start|starts"), call.ints("end|ends")
    axes, steps = (
        call.ints("axes|dim", list(range(len(begin)))),
        call.ints("strides|step|steps", [1] * len(begin)),
    )
    if not sizes or not len(begin) == len(end) == len(axes) == len(steps):
        raise Unknown(tr("the bounds do not line up with the axes"))
    axes = [call.axis("axes|dim", axis, len(sizes)) for axis in axes]
    if len(set(axes)) < len(axes) or any(call.integer(name, 0) for name in _MASKS):
        raise Unknown(tr("an axis is repeated, or a mask is set"))
    if call.case.level != "kernel" and min(steps, default=1) < 1:
        raise Unknown(tr("only kernels step backward"))
    for axis, start, stop, step in zip(axes, begin, end, steps, strict=True):
        sizes[axis] = _length(sizes[axis], start, stop, step)
    return tuple(sizes)


def steps(call: OpCall) -> Shape:
    """The whole numbers from `start` up to `limit`."""
    start, limit, delta = (call.integer(name) for name in call.names)
    if delta * (limit - start) <= 0 or max(abs(start), abs(limit)) > 2**24:
        raise Unknown(tr("the range is empty, or too wide to be exact in float32"))
    if any(call.tensor(name).dtype in HALVES for name in call.names):
        raise Unknown(tr("the bounds are rounded"))
    return ((limit - start) // delta + 1 if call.flag("is_closed") else -((start - limit) // delta),)


def block(call: OpCall) -> Shape:
    """A block from `offsets` on; a size of -1 reaches the end."""
    shape, offsets, sizes = call.shape("x"), call.ints("offsets"), call.ints("size")
    if (
        not len(shape) == len(offsets) == len(sizes)
        or min(offsets, default=0) < 0
        or min(sizes, default=0) < -1
    ):
        raise Unknown(tr("there is not one offset and size for each axis"))
    result = []
    for whole, start, size in zip(shape, offsets, sizes, strict=True):
        if start + max(size, 0) > whole:
            raise call.impossible(
                "size",
                tr(
                    "{max} elements from {start} on do not fit a size of {whole}",
                    max=max(size, 0),
                    start=start,
                    whole=whole,
                ),
            )
        result.append(whole - start if size == -1 else size)
    return tuple(result)


ROWS = [
    ops("Slice", "x offsets size", block),
    ops("StridedSlice", "x begin end strides", strided_slice),
    ops("StridedSliceV2 StridedSliceV3 aclnnSlice aclnnSliceV2", "x begin end axes strides", slice_axes),
    ops("StridedSliceAssignV2", "x value begin end strides axes"),
    ops("Range", "start limit delta", steps),
]
