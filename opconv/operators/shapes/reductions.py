"""Reductions, losses, and the statistics of normalisations."""

from collections.abc import Collection
from typing import Literal

from opconv.model.case import Shape
from opconv.operators.shapes.call import Call, Undecided
from opconv.operators.shapes.elementwise import broadcast_of

_REDUCTIONS = ("none", "mean", "sum", "batchmean")


def _reduced(shape: Shape, axes: Collection[int], keep: bool) -> Shape:
    return tuple(1 if axis in axes else size for axis, size in enumerate(shape) if keep or axis not in axes)


def reduction(
    call: Call,
    axes: str = "axes",
    keep: str | None = "keep_dims",
    no_axes: Literal["all", "unknown"] = "unknown",
) -> Shape:
    """`x` without the axes of an attribute or constant input. Operators differ on what no axes mean."""
    shape = call.shape("x")
    chosen = {call.axis(axes, axis, len(shape)) for axis in call.ints(axes)}
    if not chosen and no_axes == "unknown":
        raise Undecided("no axes may mean all or none")
    return _reduced(shape, chosen or range(len(shape)), keep is not None and call.flag(keep))


def total(call: Call) -> Shape:
    """One number, whatever the inputs."""
    return ()


def loss(call: Call, of: str) -> Shape:
    """The inputs named in `of` broadcast together, or one number if `reduction` is not none."""
    each = broadcast_of(call, of.split())
    return each if call.word("reduction", _REDUCTIONS, "mean") == "none" else ()


def class_loss(call: Call) -> Shape:
    """A loss for each target, or one number."""
    return call.shape("target") if call.word("reduction", _REDUCTIONS, "mean") == "none" else ()


def row_loss(call: Call) -> Shape:
    """A loss for each row of a matrix of scores."""
    shape = call.shape("features")
    if len(shape) != 2 or call.shape("labels")[:1] != shape[:1]:
        raise Undecided("the scores are not a matrix with labels for each row")
    return shape[:1]


def norm_from_axis(call: Call, axis: str = "begin_norm_axis") -> Shape:
    """Statistics over every axis from one on."""
    shape = call.shape("x")
    return _reduced(shape, range(call.axis(axis, call.integer(axis, 0), len(shape)), len(shape)), True)


def norm_over_weight(call: Call, x: str = "x") -> Shape:
    """Statistics over the last axes, which `gamma` spans."""
    shape, weight = call.shape(x), call.shape("gamma")
    if not weight or shape[-len(weight) :] != weight:
        raise Undecided("gamma does not span the last axes")
    return shape[: -len(weight)] + (1,) * len(weight)


def group_norm(call: Call) -> Shape:
    """Statistics for each sample and group."""
    shape, groups = call.shape("x"), call.integer("num_groups")
    if len(shape) < 2 or groups < 1:
        raise Undecided("there are no groups of channels")
    return shape[0], groups


def per_channel(call: Call) -> Shape:
    """One number for each channel."""
    x, layout = call.tensor("x"), call.word("data_format", ("NCHW", "NHWC"))
    if len(x.shape) != 4 or x.format not in ("ND", layout):
        raise Undecided("the channel axis is unclear")
    return (x.shape[layout.index("C")],)
