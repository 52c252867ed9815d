"""A case with another rank, tail or size. Its inputs keep the relations that their shapes show."""

import math
from collections.abc import Collection, Iterator
from itertools import product

from msgspec.structs import replace

from opconv.coverage.cells import Cell
from opconv.coverage.shapes import EMPTY, RANKS, ROWS_UNALIGNED, SIZES, shape_cells
from opconv.generate.editing import given, is_listed, main_shape, reshaped, value_of, with_value
from opconv.generate.meanings import is_axis
from opconv.model.case import Case, Shape, Tensor
from opconv.model.dtypes import DTYPES
from opconv.model.walk import leaves
from opconv.operators.declared.signature import Signature

# The bytes aimed at for each size. The second of each is for operators with wider tensors than the main one.
_BYTES = dict(zip(SIZES, ((400, 60), (6_000,), (300_000,), (17_000_000,)), strict=True))
_LAST_AXES = (64, 33, 8, 3, 40, 128, 4099)


def with_shape_cells(case: Case, wanted: Collection[Cell], signature: Signature) -> Iterator[Case]:
    """Cases whose main input has these classes. The case itself is the first if it has them."""
    if set(wanted) <= set(shape_cells(case)):
        yield case
    old = main_shape(case)
    dtype = next((one.dtype for _, one in given(case) if one.shape == old and not is_listed(one)), None)
    if dtype not in DTYPES or not wanted:
        return
    fewest = 2 if ROWS_UNALIGNED in wanted else 1
    rank = next((RANKS.index(cell) for cell in wanted if cell in RANKS), max(len(old), fewest))
    aims = next((_BYTES[cell] for cell in wanted if cell in _BYTES), (6_000, 400))
    for kept in _kept_axes(old, rank):
        shapes = (
            shape
            for aim in aims
            for shape in _shapes(rank, kept, aim * 8 // DTYPES[dtype].bits, EMPTY in wanted)
        )
        found = 0
        for shape in dict.fromkeys(shapes):
            probe = replace(case, inputs=(Tensor(dtype=dtype, shape=shape),), outputs=None)
            if found < 2 and set(wanted) <= set(shape_cells(probe)):
                found += 1
                batched, first = (_with_main(case, old, shape, signature, way) for way in (True, False))
                yield from (batched,) if batched == first else (batched, first)


def _kept_axes(old: Shape, rank: int) -> list[Shape]:
    """The last axes that stay as they are: none, then those that an operator most often constrains."""
    return list(
        dict.fromkeys(
            old[len(old) - count :]
            for count in (0, 1, 2, len(old) - 1)
            if 0 <= count < min(rank, len(old) + 1)
        )
    ) or [()]


def _shapes(rank: int, kept: Shape, elements: int, is_empty: bool) -> Iterator[Shape]:
    free = rank - len(kept)
    if not free:
        yield kept
        return
    lasts: list[Shape] = [(size,) for size in _LAST_AXES] if free > 1 and not kept else [()]
    for last, filler in product(lasts, (3, 1)):
        # Two of the middle axes are longer than 1, so that their order matters.
        middle = [filler if place < 2 else 1 for place in range(free - 1 - len(last))]
        rest = (*middle, *last, *kept)
        count = max(elements // max(math.prod(rest), 1), 1)
        firsts = (count | 1, -(-count // 32) * 32, count + count % 2, -(-count // 8) * 8)
        yield from ((first, *rest) for first in ((0,) if is_empty else firsts))


def _with_main(case: Case, old: Shape, new: Shape, signature: Signature, batches: bool) -> Case:
    def follow(shape: Shape) -> Shape:
        return _following(shape, old, new, batches)

    changed = reshaped(case, follow)
    # For an operator without InferShape. A size that no input has cannot be followed.
    outputs = [one for one in case.outputs or () if isinstance(one, Tensor) and {*one.shape} <= {*old, 1}]
    changed = replace(changed, outputs=tuple(replace(one, shape=follow(one.shape)) for one in outputs))
    for parameter in signature.attrs:
        sizes = value_of(case, parameter)
        if parameter.name == "output_size" and isinstance(sizes, list) and math.prod(new) < math.prod(sizes):
            changed = with_value(changed, parameter, [min(size, 2) for size in sizes])  # or it stays large
    for parameter in (*signature.inputs, *signature.attrs) if len(old) != len(new) else ():
        value = value_of(case, parameter)
        if is_axis(parameter.name) and value is not None and all(type(axis) is int for axis in leaves(value)):
            # New axes come first, so an axis keeps its distance from the end.
            axes = [
                max(axis + len(new) - len(old), 0) if axis >= 0 else max(axis, -len(new))
                for axis in leaves(value)
            ]
            distinct = list({axis % (len(new) or 1): axis for axis in axes}.values())
            changed = with_value(changed, parameter, distinct if isinstance(value, list) else distinct[0])
    return changed


def _following(shape: Shape, old: Shape, new: Shape, batches: bool) -> Shape:
    """What becomes of another input's shape when the main one goes from `old` to `new`.

    With `batches`, an input that shares the first axes gains and loses axes with the main one.
    """
    if shape == old or not new:
        return new
    if math.prod(shape) == 1 and len(shape) <= 1:
        return shape
    extra = len(new) - len(old)

    def size_at(place: int, size: int) -> int:
        return new[place + extra] if size == old[place] and place + extra >= 0 else size

    def fits(start: int) -> bool:
        return start >= 0 and all(size in (1, old[start + at]) for at, size in enumerate(shape))

    start = len(old) - len(shape)
    if start > 0 and fits(start):  # the last axes, as a bias has them
        sizes = tuple(size_at(start + at, size) for at, size in enumerate(shape))
        return sizes[max(len(sizes) - len(new), 0) :]
    if not batches and start > 0 and shape == old[: len(shape)]:
        return new[: len(shape)]
    if start == 0 or (start > 0 and fits(0)):  # the first axes, as a mean has them
        sizes = tuple(size_at(at, size) for at, size in enumerate(shape))
        added = new[:extra] if shape[0] == old[0] else (1,) * extra
        return (*added, *sizes) if extra >= 0 else sizes[-extra:]
    return tuple(size_at(old.index(size), size) if size in old and size != 1 else size for size in shape)
