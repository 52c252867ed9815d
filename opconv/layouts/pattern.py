"""A layout is a pattern of named axes; applied to a logical shape it becomes a `Tiling`.

In `n (c1 c0) h w -> n c1 h w c0` the left side writes each logical index as digits, the most
significant first, and the right side lists the digits in storage order. Shapes, packing and
unpacking all follow from that one line.
"""

import itertools
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

Shape = tuple[int, ...]
Terms = tuple[tuple[str, ...], ...]


class Window(NamedTuple):
    """The logical elements `source` go to the blocked tensor, shifted by `offsets` along each axis."""

    source: tuple[slice, ...]
    offsets: Shape


class AxisRun(NamedTuple):
    """Consecutive indices of one axis whose digits each cover a whole range."""

    indices: slice
    digits: tuple[slice, ...]


class Tiling(NamedTuple):
    """Where each element of one tensor is stored."""

    extents: Shape  # the logical tensor, reshaped to have one axis for each term of `logical`
    logical: Terms
    stored: Terms
    sizes: Mapping[str, int]  # of every digit
    windows: tuple[Window, ...]

    @property
    def storage_shape(self) -> Shape:
        return tuple(math.prod(self.sizes[digit] for digit in term) for term in self.stored)

    def boxes(self) -> Iterator[tuple[Window, tuple[AxisRun, ...]]]:
        """Cut the tensor into pieces that are rectangular both before and after blocking."""
        for window in self.windows:
            runs = [
                _runs(0, len(range(extent)[source]), offset, [self.sizes[digit] for digit in term])
                for extent, source, offset, term in zip(self.extents, *window, self.logical, strict=True)
            ]
            for box in itertools.product(*runs):
                yield window, box


def _runs(start: int, stop: int, offset: int, sizes: Sequence[int]) -> Iterator[AxisRun]:
    """Split a range into a ragged head, whole blocks and a ragged tail, at every level of blocking."""
    places = [math.prod(sizes[level + 1 :]) for level in range(len(sizes))]
    while start < stop:
        position = start + offset
        level = next(i for i, place in enumerate(places) if position % place == 0 and place <= stop - start)
        digits = [position // place % size for place, size in zip(places, sizes, strict=True)]
        count = min((stop - start) // places[level], sizes[level] - digits[level])
        counts = [1] * level + [count, *sizes[level + 1 :]]
        end = start + count * places[level]
        yield AxisRun(slice(start, end), tuple(slice(d, d + n) for d, n in zip(digits, counts, strict=True)))
        start = end


def _parse(side: str) -> Terms:
    return tuple(tuple(term.strip("()").split()) for term in re.findall(r"\([^)]*\)|\S+", side))


class Layout:
    """One private format.

    A digit belongs to the logical axis of its first letter; `s` is H and W together, `g` counts
    sets of convolution groups, and `...` stands for leading axes. `sizes` gives the size of each
    inner digit, as a number or a function of C0; an outermost digit is as large as it must be. A
    digit that is stored twice lies on a diagonal.
    """

    def __init__(self, pattern: str, *, fixed_c0: int | None = None, **sizes: int | Callable[[int], int]):
        logical, self.stored = map(_parse, pattern.split("->"))
        self.digits = {term[0][0]: term for term in logical if term != ("...",)}
        self.is_matrix = ("...",) in logical
        self.fixed_c0 = fixed_c0
        self._sizes = sizes

    def block_sizes(self, c0: int) -> dict[str, int]:
        return {digit: size(c0) if callable(size) else size for digit, size in self._sizes.items()}

    def tile(self, extents: Mapping[str, int], c0: int, merged_groups: int = 1) -> Tiling:
        """Apply the pattern to a tensor whose axes, in order, are `extents`.

        `merged_groups` consecutive groups share one matrix, each on its own stretch of the diagonal.
        """
        spans = dict(extents)
        if "g" in extents:
            spans["g"] = -(-extents["g"] // merged_groups)
            spans["n"] *= merged_groups
            spans["c"] *= merged_groups
        logical = tuple(self.digits.get(axis, (axis,)) for axis in extents)
        sizes = self.block_sizes(c0)
        for span, (outer, *inner) in zip(spans.values(), logical, strict=True):
            sizes.setdefault(outer, -(-span // math.prod(sizes[digit] for digit in inner)))
        leading = tuple((axis,) for axis in extents if axis not in self.digits)
        stored = leading + tuple(term for term in self.stored if term != ("...",))
        windows = tuple(
            Window(
                tuple(slice(group, None, merged_groups) if axis == "g" else slice(None) for axis in extents),
                tuple(group * extent if axis in ("n", "c") else 0 for axis, extent in extents.items()),
            )
            for group in range(merged_groups)
        )
        return Tiling(tuple(extents.values()), logical, stored, sizes, windows)
