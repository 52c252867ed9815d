"""Asking an operator's checks about a call of which only a part is known.

What they refuse then, they refuse whatever the rest may be.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from opconv.model.formats import PLAIN_FORMATS
from opconv.operators.declared.signature import Combination, Parameter, Signature
from opconv.operators.host.aclnn.call import UNKNOWN, ScalarArgument, TensorArgument
from opconv.operators.host.aclnn.checks import ApiChecks
from opconv.operators.host.answers import HostAnswer
from opconv.operators.host.kernels import HostCode
from opconv.operators.host.presenting import KernelCall, Presented, typed_value

Sizes = tuple[int | None, ...]  # None is a size that is not known
_ANY_FORMAT = "?"


class Sketch(NamedTuple):
    """What is known, by the name of each parameter.

    `counts` are the tensors of each input, 0 for an absent one. A kernel needs them all, since its tiling
    finds an input by its place among those that are present. `combination` is only for a kernel.
    """

    counts: Mapping[str, int] = {}
    shapes: Mapping[str, Sizes] = {}
    values: Mapping[str, Any] = {}
    combination: Combination | None = None


class SketchChecks:
    """Keep one for a whole run, in one thread."""

    def __init__(self) -> None:
        self._kernels, self._apis = HostCode(), ApiChecks()

    def judge(self, sketch: Sketch, signature: Signature, folder: Path, chip: str | None) -> HostAnswer:
        if signature.level == "kernel":
            return self._kernels.tiling_of(_kernel_call(sketch, signature), folder, chip)
        arguments = [_argument(sketch, parameter) for parameter in signature.parameters]
        return self._apis.judge_arguments(arguments, signature, folder, chip)


def _kernel_call(sketch: Sketch, signature: Signature) -> KernelCall:
    declared = dict(zip(signature.tensors, sketch.combination or (), strict=False))

    def tensor(parameter: Parameter) -> Presented:
        dtype, stored = declared.get(parameter, (None, None))
        shape: Any = sketch.shapes.get(parameter.name) if parameter.role != "output" else None
        # A blocked format is stored with other axes than the logical ones.
        is_plain = all(one in PLAIN_FORMATS for one in ([stored] if stored else parameter.formats or ()))
        stored = stored if stored and stored != "ND" else _ANY_FORMAT  # ND stands for any plain format
        stored_shape: Any = shape if is_plain else None
        return Presented(dtype, shape, stored_shape, _ANY_FORMAT, stored)

    return KernelCall(
        signature.op,
        tuple((tensor(one),) * sketch.counts.get(one.name, 1) for one in signature.inputs),
        tuple(None if one.is_list else (tensor(one),) for one in signature.outputs),
        tuple(typed_value(sketch.values.get(one.name), one.type or "") for one in signature.attrs),
        is_sketch=True,
    )


def _argument(sketch: Sketch, parameter: Parameter) -> Any:
    name = parameter.name
    if parameter.kind == "attr":
        value = typed_value(sketch.values.get(name), parameter.type or "")
        return UNKNOWN if value is None else list(value) if isinstance(value, tuple) else value
    count = sketch.counts.get(name)
    if count is None and (parameter.optional or parameter.is_list):
        return UNKNOWN
    if count == 0:
        return None
    sizes = sketch.shapes.get(name)
    shape = UNKNOWN if sizes is None else tuple(UNKNOWN if size is None else size for size in sizes)
    member = TensorArgument(shape=shape) if parameter.kind == "tensor" else ScalarArgument(UNKNOWN, UNKNOWN)
    return [member] * (count or 0) if parameter.is_list else member
