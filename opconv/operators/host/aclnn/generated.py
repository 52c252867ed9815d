"""An API that the build generates from a definition hands its arguments to the kernel as they are."""

import re
from functools import lru_cache

from msgspec.structs import replace

from opconv.model.case import Case, Tensor
from opconv.model.names import operator_key
from opconv.model.walk import members
from opconv.operators.declared.signature import Parameter, Signature

_ADDED_ENDING = re.compile(r"(?:out)?(?:optional|ref)?$")


def _form(parameter: Parameter) -> tuple[str, str, bool]:
    return _ADDED_ENDING.sub("", operator_key(parameter.name)), parameter.kind, parameter.is_list


@lru_cache(16)
def is_generated_from(api: Signature, kernel: Signature) -> bool:
    """Whether the API has just the kernel's inputs and attributes, by name and in order."""
    return kernel.source == "def" and all(
        list(map(_form, ours)) == list(map(_form, theirs))
        for ours, theirs in ((api.inputs, kernel.inputs), (api.attrs, kernel.attrs))
    )


def kernel_case(case: Case, api: Signature, kernel: Signature) -> Case | None:
    """A bound API case with the kernel's names, and no outputs. None if it may not reach tiling like that."""
    tensors = [one for one in members(case.inputs) if isinstance(one, Tensor)]
    if len(case.inputs) != len(kernel.inputs) or any(
        0 in one.shape or one.storage or one.format != "ND" for one in tensors
    ):
        return None
    names = {ours.name: theirs.name for ours, theirs in zip(api.attrs, kernel.attrs, strict=True)}
    return replace(
        case,
        level="kernel",
        inputs=tuple(
            [replace(one, name=its.name) for one, its in zip(case.inputs, kernel.inputs, strict=True)]
        ),
        outputs=None,
        attrs=tuple([replace(attr, name=names[attr.name]) for attr in case.attrs if attr.name in names]),
    )
