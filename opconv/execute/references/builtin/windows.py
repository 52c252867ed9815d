"""A window that slides over the spatial axes, as convolution and pooling have it."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from opconv.execute.errors import Contradiction, Skip
from opconv.execute.references.builtin.common import F
from opconv.language import tr


class SlidingWindow(NamedTuple):
    """Each field has one entry for each spatial axis; `pads` holds (before, after)."""

    kernel: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Sequence[Sequence[int]]

    def counts(self, sizes: Sequence[int]) -> list[int]:
        """How many windows fit along each axis."""
        counts = [
            (size + sum(pads) - dilation * (kernel - 1) - 1) // stride + 1
            for size, kernel, stride, dilation, pads in zip(sizes, *self, strict=True)
        ]
        if min(counts) < 0:
            raise Contradiction(
                tr(
                    "a window of {kernel} does not fit into {sizes}",
                    kernel=list(self.kernel),
                    sizes=list(sizes),
                )
            )
        return counts

    def padded_same(self, sizes: Sequence[int]) -> "SlidingWindow":
        """With the padding that gives ceil(size / stride) windows, the odd element going last."""
        missing = [
            max((-(-size // stride) - 1) * stride + dilation * (kernel - 1) + 1 - size, 0)
            for size, kernel, stride, dilation, _ in zip(sizes, *self, strict=True)
        ]
        return self._replace(pads=[(count // 2, count - count // 2) for count in missing])

    def taps(self, x: Any, fill: float) -> Iterator[tuple[tuple[int, ...], Any]]:
        """For each place in the window, the element that it meets in every window. NumPy, channels first."""
        counts = self.counts(x.shape[2:])
        x = np.pad(x, [(0, 0), (0, 0), *self.pads], constant_values=fill)
        for place in itertools.product(*map(range, self.kernel)):
            steps = zip(place, self.dilations, self.strides, counts, strict=True)
            yield place, x[(..., *(slice(at * gap, at * gap + n * step, step) for at, gap, step, n in steps))]

    def pad_tensor(self, x: Any, fill: float) -> Any:
        return F.pad(x, [count for pair in reversed(self.pads) for count in pair], value=fill)


def channels_first(rank: int) -> str:
    return "NCHW" if rank == 4 else "NCDHW"


def order(source: str, target: str) -> list[int]:
    """The permutation from one format to another."""
    if sorted(source) != sorted(target):
        raise Skip(tr("the built-in operator does not handle the format {source} here", source=source))
    return [source.index(axis) for axis in target]


def spatial(values: Sequence[int], format: str) -> list[int]:
    """The spatial entries of an attribute that has one value, one for each spatial axis, or for each axis."""
    if len(values) == len(format):
        return [values[axis] for axis in order(format, channels_first(len(format)))[2:]]
    if len(values) not in (1, len(format) - 2):
        raise Contradiction(
            tr("{values} does not fit the axes of {format}", values=list(values), format=format)
        )
    return list(values) * ((len(format) - 2) // len(values))


def window_of(
    shape: Sequence[int], format: str, kernel: Any, strides: Any, dilations: Any, pads: Any, mode: str
) -> SlidingWindow:
    if len(shape) != len(format):
        raise Contradiction(
            tr("the shape {shape} does not fit the format {format}", shape=list(shape), format=format)
        )
    axes = len(format) - 2
    if mode in ("SAME", "VALID"):
        pads = [0]
    if len(pads) not in (1, axes, 2 * axes) or min(pads) < 0:
        raise Skip(tr("the built-in operator does not handle pads={pads}", pads=list(pads)))
    pairs = np.repeat(pads, 2 * axes // len(pads)).reshape(axes, 2).tolist()
    window = SlidingWindow(
        spatial(kernel, format), spatial(strides, format), spatial(dilations, format), pairs
    )
    return window.padded_same(spatial(shape, format)) if mode == "SAME" else window
