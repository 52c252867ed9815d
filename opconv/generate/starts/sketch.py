"""What one source says of a call."""

from typing import Any

from msgspec import Struct

from opconv.model.case import Shape
from opconv.model.names import parameter_key
from opconv.operators.declared.signature import Parameter, Signature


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

    def place(self, parameter: Parameter, shape: Shape) -> None:
        """The first shape that a source gives stands."""
        side = self.outputs if parameter.role == "output" else self.inputs
        side.setdefault(parameter.name, [shape])


def parameters_by_key(signature: Signature) -> dict[str, Parameter]:
    """A kernel's documents may be those of its API, whose first input and output have set names."""
    known = {parameter_key(one.name): one for one in reversed(signature.parameters)}
    suffixes = {"input": ("in", "input"), "output": ("out", "output")}
    known = {key + end: one for key, one in known.items() for end in suffixes.get(one.role, ())} | known
    known = {key.removesuffix("out").removesuffix("ref"): one for key, one in known.items()} | known
    return dict(zip(("self", "out"), (*signature.inputs[:1], *signature.outputs[:1]), strict=False)) | known
