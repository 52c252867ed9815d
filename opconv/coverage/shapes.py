"""The classes that a case's shapes fall in, and its size in bytes."""

import math
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import combinations, zip_longest

from opconv.coverage.cells import Cell
from opconv.model.case import Case, Tensor
from opconv.model.dtypes import DTYPES
from opconv.model.walk import members
from opconv.operators.declared.signature import Signature

_BLOCK_BITS = 32 * 8
_SIZE_LIMITS = (2**10, 2**18, 2**24)  # below the second, a tensor about fits the buffer of one core
_MOST_COMPARED = 8
_MOST_AXES = 64
_MOST_BYTES = 2**80
_BITS = {name: dtype.bits for name, dtype in DTYPES.items()}

SCALAR, EMPTY, BROADCAST = (("shape", "kind", kind) for kind in ("scalar", "empty", "broadcast"))
RANKS = (SCALAR, *[("shape", "rank", str(rank)) for rank in range(1, 9)], ("shape", "rank", "9+"))
ALIGNED, ROWS_UNALIGNED, UNALIGNED = (
    ("shape", "tail", tail) for tail in ("aligned", "rows unaligned", "unaligned")
)
SIZES = tuple(("shape", "size", size) for size in ("tiny", "small", "medium", "large"))


def shape_goals(signature: Signature | None) -> Iterator[Cell]:
    yield from (SCALAR, EMPTY)
    if signature and sum(one.kind == "tensor" and not one.value_depend for one in signature.inputs) > 1:
        yield BROADCAST
    yield from (*RANKS[1:-1], ALIGNED, ROWS_UNALIGNED, UNALIGNED, *SIZES)


def _bits(tensor: Tensor, shape: Sequence[int]) -> int:
    if len(shape) > _MOST_AXES:  # the full product could take minutes
        shape = sorted(size for size in shape if size != 1)[:_MOST_AXES]
    return math.prod(shape) * _BITS.get(tensor.dtype or "", 32)


def stored_bytes(case: Case) -> int:
    """The storage of all the tensors that the case states."""
    operands = members((*case.inputs, *(case.outputs or ())))
    return sum(
        min((_bits(tensor, tensor.stored_shape) + 7) // 8, _MOST_BYTES)
        for tensor in operands
        if isinstance(tensor, Tensor) and tensor.in_place is None
    )


def shape_cells(case: Case) -> list[Cell]:
    """Rank and tail are those of the main input: the largest among those of the highest rank."""
    inputs = [one for one in members(case.inputs) if type(one) is Tensor and not one.const]
    outputs = [one for one in members(case.outputs) if type(one) is Tensor] if case.outputs else []
    main, main_order, most_bits, is_empty = None, (-1, 0), 0, False
    for tensor in inputs or outputs:
        bits = _bits(tensor, tensor.shape)
        if (order := (len(tensor.shape), bits)) > main_order:
            main, main_order = tensor, order
        most_bits, is_empty = max(most_bits, bits), is_empty or not bits
    if main is None:
        return []
    for tensor in outputs:
        most_bits = max(most_bits, _bits(tensor, tensor.shape))
    cells = [RANKS[min(len(main.shape), len(RANKS) - 1)]]
    if is_empty:
        cells.append(EMPTY)
    if main_order[1]:  # the kernel returns at once if there is nothing to work on
        cells += _tail(main), SIZES[bisect(_SIZE_LIMITS, most_bits // 8)]
        if len(inputs) > 1 and _broadcasts(case, outputs):
            cells.append(BROADCAST)
    return cells


def _tail(tensor: Tensor) -> Cell:
    is_view = tensor.storage is not None and tensor.storage.strides is not None
    shape = tensor.shape if is_view else tensor.stored_shape
    if _bits(tensor, shape) % _BLOCK_BITS:
        return UNALIGNED
    return ROWS_UNALIGNED if _bits(tensor, shape[-1:]) % _BLOCK_BITS else ALIGNED


def _broadcasts(case: Case, outputs: Sequence[Tensor]) -> bool:
    """Two inputs of different shapes that broadcast together, to the shape of an output if any is stated."""
    shapes = dict.fromkeys([one.shape for one in case.inputs if type(one) is Tensor and not one.const])
    for first, second in combinations(list(shapes)[:_MOST_COMPARED], 2):
        axes = list(zip_longest(first[::-1], second[::-1], fillvalue=1))
        if all(a == b or a == 1 or b == 1 for a, b in axes):
            joint = tuple([b if a == 1 else a for a, b in reversed(axes)])
            if not outputs or any(output.shape == joint for output in outputs):
                return True
    return False
