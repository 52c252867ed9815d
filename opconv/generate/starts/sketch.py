"""What one source says of a call."""

from typing import Any

from msgspec import Struct

from opconv.model.case import Shape


class SourceSketch(Struct):
    """By parameter: the shapes of its tensors, its dtype, and the value of an attribute or a constant.

    An optional input without shapes is left out. Whatever else is missing is guessed. `origin` names the
    source in the case's note, and is None for a guess. Unless `is_checked`, the source gives any shape to
    an input that it does not look at.
    """

    origin: str | None
    inputs: dict[str, list[Shape]] = {}
    outputs: dict[str, list[Shape]] = {}
    values: dict[str, Any] = {}
    dtypes: dict[str, str] = {}
    is_checked: bool = True
