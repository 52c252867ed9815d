"""Output shapes that a row gives as `ELEWISE` or `REDUCE`."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from opconv.convert.casefile import Unreadable
from opconv.convert.ttk.cells import evaluate
from opconv.convert.ttk.slots import is_sequence, is_shape
from opconv.language import tr
from opconv.model.case import Shape
from opconv.support.settings import Limits
from opconv.support.words import shown

KEYWORD = re.compile(r"(ELEWISE|REDUCE)\s*([(\[].*)?", re.DOTALL)
_MOST_OUTPUTS = 1024


def infer(text: str, inputs: Sequence[Shape | None], axes: Any, limits: Limits) -> tuple[list[Shape], bool]:
    """The shapes, and whether they are only upper bounds, as for a REDUCE that names no axes."""
    keyword, listed = KEYWORD.fullmatch(text).groups()  # type: ignore[union-attr]
    arguments: Any = evaluate(listed, limits).value if listed else (None, 1, None)[keyword == "ELEWISE" :]
    if not is_sequence(arguments) or len(arguments) != 2 + (keyword == "REDUCE"):
        raise _bad(text, tr("write ELEWISE(count, relations) or REDUCE(axes, count, relations)"))
    *own_axes, count, relations = arguments
    if type(count) is not int or not 0 < count <= _MOST_OUTPUTS:
        raise _bad(
            text, tr("the number of outputs must be from 1 to {most_outputs}", most_outputs=_MOST_OUTPUTS)
        )
    relations = [None] * count if relations is None else relations
    if not is_sequence(relations) or len(relations) != count or not all(map(is_shape, relations)):
        raise _bad(text, tr("give None or a tuple of input indexes for each output"))
    if count * sum(len(shape or ()) + 1 for shape in inputs) > limits.expression_size:
        raise _bad(
            text,
            tr("its value has more than {expression_size:,} parts", expression_size=limits.expression_size),
        )
    shapes = [_widest(text, inputs, relation) for relation in relations]
    if keyword == "ELEWISE":
        return shapes, False
    axes = own_axes[0] if axes is None else axes
    if axes is None:
        return shapes, True
    if not is_shape(axes):
        raise _bad(text, tr("the axes must be a list of whole numbers, not {axes}", axes=shown(axes)))
    axes = set(axes)
    return [
        tuple(1 if axis in axes or axis - len(shape) in axes else size for axis, size in enumerate(shape))
        for shape in shapes
    ], False


def _widest(text: str, inputs: Sequence[Shape | None], relation: Sequence[int] | None) -> Shape:
    if any(not -len(inputs) <= index < len(inputs) for index in relation or ()):
        raise _bad(text, tr("it names an input that the row does not have"))
    chosen = inputs if relation is None else [inputs[index] for index in relation]
    present = [shape or (1,) for shape in chosen if shape is not None]
    if not present or len(present) < len(chosen):
        raise _bad(text, tr("TTK infers a shape only from inputs that are all present"))
    return tuple(map(max, zip_longest(*(shape[::-1] for shape in present), fillvalue=1)))[::-1]


def _bad(text: str, why: str) -> Unreadable:
    return Unreadable(None, tr("{text} gives no shape: {why}", text=shown(text), why=why), rule="bad-literal")
