"""torch as a stand-in for a device."""

import importlib
from collections.abc import Sequence
from typing import Any

from opconv.execute.backends.base import Backend
from opconv.execute.cases import names_function
from opconv.execute.data.call import arrays_in, each_array
from opconv.execute.data.elements import cast, name_of, widen
from opconv.execute.data.storage import pack, unpack
from opconv.execute.errors import Skip
from opconv.execute.references import builtin
from opconv.execute.references.base import LoadedReference
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Case, Tensor
from opconv.model.dtypes import HALVES
from opconv.model.names import operator_key
from opconv.model.walk import groups_of, members
from opconv.support.errors import OpconvError


class Torch(Backend):
    """Runs the function that a case names, or else the built-in operator's torch counterpart."""

    def __init__(self, argument: str = "") -> None:
        import torch

        self.device = argument or "cpu"
        try:
            if self.device.startswith("npu"):
                importlib.import_module("torch_npu")
            torch.zeros(1, device=self.device).cpu()
        except Exception as error:  # torch raises AssertionError for a build without CUDA
            raise OpconvError(
                tr(
                    "torch cannot use the device {device}: {cause}",
                    device=self.device,
                    cause=str(error).splitlines()[0],
                )
            ) from error
        self.on_cpu = torch.device(self.device).type == "cpu"
        # By default CUDA convolves float32 in TF32, which misses every float32 tolerance.
        torch.backends.cudnn.allow_tf32 = False

    def why_not(self, case: Case) -> str | None:
        if names_function(case):
            from opconv.execute.references.torch_function import torch_function

            try:
                torch_function(_function(case))
            except Skip as reason:
                return str(reason)
            return None
        operator = builtin.find(case)
        return operator.why_not(case) if operator else tr("torch has no counterpart for the operator")

    def run(self, case: Case, inputs: Sequence[Any]) -> list[Array | None]:
        groups = groups_of(case)
        logical = each_array(lambda array, tensor: unpack(array, tensor, groups), inputs, case.inputs)
        try:
            outputs = self._logical_outputs(case, logical)
        except RuntimeError as error:
            if "not implemented for" in str(error):
                raise Skip(
                    tr(
                        "torch on {device}: {cause}",
                        device=self.device,
                        cause=str(error).splitlines()[0],
                    )
                ) from error
            raise
        for place, (array, tensor) in enumerate(zip(outputs, members(case.outputs or ()), strict=False)):
            if array is not None and isinstance(tensor, Tensor) and tensor.dtype:
                array = cast(array, tensor.dtype)
                outputs[place] = pack(array, tensor, groups) if array.shape == tensor.shape else array
        return outputs

    def _logical_outputs(self, case: Case, inputs: list[Any]) -> list[Array | None]:
        if names_function(case):
            from opconv.execute.references.torch_function import call_function, may_widen

            name = _function(case)
            outputs = call_function(name, case, inputs, self.device)
            halves = any(name_of(array.dtype) in HALVES for array in arrays_in(inputs))
            if not (self.on_cpu and halves and may_widen(name, case)):
                return outputs
            # A kernel computes half types in float32 and rounds once; torch on the CPU may round each step.
            singles = each_array(
                lambda x, _: widen(x) if name_of(x.dtype) in HALVES else x, inputs, case.inputs
            )
            return [
                cast(fine, name_of(own.dtype))
                if own is not None and fine is not None and name_of(own.dtype) in HALVES
                else own
                for own, fine in zip(outputs, call_function(name, case, singles), strict=True)
            ]
        operator = builtin.find(case)
        assert operator is not None
        return list(operator.on_torch(case, inputs, self.device))


def _function(case: Case) -> str:
    from opconv.execute.references.torch_function import function_name

    return case.op if case.level == "framework" and "." in case.op else function_name(case)


def repeats(case: Case, reference: LoadedReference) -> bool:
    """Whether torch on the CPU would only call the reference's own function again, under any of its names."""
    return names_function(case) and _operator(_function(case)) == _operator(reference.function)


def _operator(function: str) -> str:
    """`sinc` for `torch.special.sinc`, `torch.Tensor.sinc_`, `torch.ops.aten.sinc.default` and the like."""
    before, aten, after = function.strip().partition(".aten.")
    return operator_key(after.partition(".")[0] if aten else before.rpartition(".")[2])
