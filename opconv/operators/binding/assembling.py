"""A case from the arguments of an aclnn API."""

import dataclasses
from collections.abc import Collection
from typing import Any

from msgspec.structs import replace

from opconv.model.case import Attr, Case, Operand, Tensor
from opconv.model.walk import members, with_members
from opconv.operators.declared.signature import Parameter, Signature

Argument = Operand | Attr
Arguments = dict[str, Argument]


def assembled(case: Case, signature: Signature, arguments: Arguments) -> Case:
    """The case with these arguments. It has outputs if they are all among them."""
    inputs: Any = [arguments[parameter.name] for parameter in signature.inputs]
    outputs = None
    if signature.outputs and all(parameter.name in arguments for parameter in signature.outputs):
        outputs = tuple(_output(arguments[p.name], p, inputs) for p in signature.outputs)  # type: ignore[arg-type]
    attrs: Any = tuple(arguments[parameter.name] for parameter in signature.attrs)
    return replace(case, inputs=tuple(inputs), outputs=outputs, attrs=attrs, call=None)


def with_more_outputs(signature: Signature, names: Collection[str]) -> Signature:
    """A header may declare outputs as `const`, and then they were read as inputs."""
    if not names:
        return signature
    parameters = (replace(p, role="output") if p.name in names else p for p in signature.parameters)
    return dataclasses.replace(signature, parameters=tuple(parameters))


def _output(operand: Operand, parameter: Parameter, inputs: list[Operand]) -> Operand:
    start = None
    if parameter.role == "inout":
        start = len(list(members(inputs[: [one.name for one in inputs].index(parameter.name)])))
    items = [
        replace(item, data=None, mutated=False, in_place=None if start is None else start + place)
        if isinstance(item, Tensor)
        else item
        for place, item in enumerate(members([operand]))
    ]
    return with_members(operand, items)
