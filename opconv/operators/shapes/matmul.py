"""Products of matrices and vectors."""

from opconv.model.case import Shape
from opconv.operators.shapes.call import Call, Undecided, text
from opconv.operators.shapes.elementwise import joined


def _matrices(call: Call, name: str, transpose: str | None) -> Shape:
    shape = call.shape(name)
    if transpose is None or not call.flag(transpose):
        return shape
    if len(shape) < 2:
        raise Undecided(f"{name} is transposed but is no matrix")
    return (*shape[:-2], shape[-1], shape[-2])


def matmul(
    call: Call,
    left: str = "x1",
    right: str = "x2",
    transposes: tuple[str, str] | None = None,
    packing: tuple[str, ...] = (),
) -> Shape:
    """Batches broadcast, and a vector loses its axis. A dtype in `packing` holds several weights."""
    if call.tensor(left).dtype in packing or call.tensor(right).dtype in packing:
        raise Undecided("an operand may hold packed values")
    first = _matrices(call, left, transposes[0] if transposes else None)
    second = _matrices(call, right, transposes[1] if transposes else None)
    if not first or not second:
        raise Undecided("an operand is a scalar")
    depth = second[-2] if len(second) > 1 else second[0]
    if first[-1] != depth:
        shapes = f"{text(call.shape(left))} and {text(call.shape(right))}"
        raise call.conflict(right, f"the operands {shapes} have unequal K: {first[-1]} and {depth}")
    batch = joined(first[:-2], second[:-2])
    if batch is None:
        raise call.conflict(right, f"the batches {text(first[:-2])} and {text(second[:-2])} do not broadcast")
    return batch + first[-2:-1] + (second[-1:] if len(second) > 1 else ())


def outer(call: Call) -> Shape:
    """Every element of one vector with every element of another."""
    first, second = call.shape("x1"), call.shape("x2")
    if len(first) != 1 or len(second) != 1:
        raise Undecided("an operand is no vector")
    return first + second


def distances(call: Call) -> Shape:
    """Every row of one batch of matrices with every row of another."""
    first, second = call.shape("x1"), call.shape("x2")
    batch = joined(first[:-2], second[:-2])
    if batch is None or min(len(first), len(second)) < 2:
        raise Undecided("the operands are not matching batches of matrices")
    if first[-1] != second[-1]:
        raise call.conflict("x2", f"the rows of {text(first)} and {text(second)} differ in length")
    return (*batch, first[-2], second[-2])


def nearest_points(call: Call) -> Shape:
    """One number for each point of two equal sets, whose coordinates come first."""
    shape = call.shape("xyz1")
    if len(shape) != 3 or call.shape("xyz2") != shape:
        raise Undecided("the sets are not of one shape")
    return shape[1:]


def per_matrix(call: Call) -> Shape:
    """One number for each square matrix of a batch."""
    shape = call.shape("x")
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise call.conflict("x", f"{text(shape)} is not a batch of square matrices")
    return shape[:-2]
