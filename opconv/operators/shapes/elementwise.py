"""Families whose outputs are shaped like their inputs, alone or broadcast together."""

from collections.abc import Iterable

from opconv.model.case import Shape
from opconv.operators.shapes.call import Call, Undecided, text


def joined(first: Shape, second: Shape) -> Shape | None:
    """The shape that both broadcast to, or None."""
    if first == second:
        return first
    if len(first) < len(second):
        first, second = second, first
    lead = len(first) - len(second)
    sizes = list(first)
    for axis, size in enumerate(second, lead):
        if sizes[axis] == 1:
            sizes[axis] = size
        elif size not in (1, sizes[axis]):
            return None
    return tuple(sizes)


def broadcast_of(call: Call, names: Iterable[str]) -> Shape:
    result: Shape = ()
    for name in names:
        shape = call.shape(name)
        if (both := joined(result, shape)) is None:
            raise call.conflict(name, f"the shapes {text(result)} and {text(shape)} do not broadcast")
        result = both
    return result


def like_input(call: Call, of: str | None = None) -> Shape:
    """The shape of one input, by default the first."""
    return call.shape(of or call.names[0])


def broadcast(call: Call, of: str | None = None) -> Shape:
    """The inputs named in `of`, by default all, broadcast together."""
    return broadcast_of(call, of.split() if of else call.names)


def broadcast_list(call: Call) -> Shape:
    """The members of one list, broadcast together."""
    result: Shape = ()
    for shape in call.shapes("x"):
        if (both := joined(result, shape)) is None:
            raise call.conflict("x", f"the shapes {text(result)} and {text(shape)} do not broadcast")
        result = both
    return result


def along_axis(call: Call, axis: str) -> Shape:
    """The shape of the first input, which must have these axes."""
    shape = call.shape(call.names[0])
    try:
        axes = call.ints(axis)
    except Undecided:
        return shape
    for one in axes:
        call.axis(axis, one, len(shape))
    return shape


def foreach(call: Call) -> list[Shape]:
    """One output for each member of the first list."""
    return call.shapes(call.names[0])


def expand(call: Call) -> Shape:
    """`x` broadcast to a constant shape, in which -1 keeps a size."""
    shape, target = call.shape("x"), call.ints("shape")
    lead = len(target) - len(shape)
    if lead < 0 or min(target[:lead], default=0) < 0 or min(target, default=0) < -1:
        raise Undecided("the target shape is shorter than the input, or has a negative size")
    wanted = tuple(shape[axis - lead] if size == -1 else size for axis, size in enumerate(target))
    both = joined(shape, wanted)
    if both is None:
        raise call.conflict("shape", f"the shape {text(shape)} does not broadcast to {text(wanted)}")
    if both != wanted:
        raise Undecided("only some operators broadcast the target shape too")
    return wanted


def alike(call: Call, of: str) -> Shape:
    """The one shape of the inputs named in `of`, into which all others broadcast."""
    result = broadcast_of(call, call.names)
    if any(call.shape(name) != result for name in of.split()):
        raise Undecided("each output has a shape of its own")
    return result
