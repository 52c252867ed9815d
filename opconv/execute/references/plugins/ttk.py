"""A TTK golden or input function, whether it is registered by itself or is a member of a spec."""

import dataclasses
from contextlib import suppress
from typing import Any

import numpy as np
from msgspec.structs import replace

from opconv.execute.cases import Task
from opconv.execute.data.call import Call
from opconv.execute.data.elements import cast
from opconv.execute.errors import Broken, Skip
from opconv.execute.references import builtin
from opconv.execute.references.base import LoadedReference
from opconv.execute.references.plugins import ttk_arguments as arguments
from opconv.execute.references.plugins.arrays import as_outputs, decoded, nested
from opconv.execute.references.plugins.placeholders import Placeholder
from opconv.execute.references.plugins.rewriting import rewritten
from opconv.execute.references.plugins.ttk_calling import run_function
from opconv.execute.references.plugins.ttk_spec import Spec, loaded
from opconv.language import tr, tr_later
from opconv.layouts.strided import Array
from opconv.model.case import Case, Member, Operand, Scalar, Tensor
from opconv.model.dtypes import DTYPES
from opconv.model.walk import leaves, members
from opconv.project.plugins import finding


class Golden(LoadedReference):
    def __init__(self, task: Task, plugin: finding.Plugin, function: Any) -> None:
        self._task, self._path, self._golden = task, plugin.path, function
        self.name = tr("{plugin} in {path}", plugin=plugin.name, path=plugin.path.name)
        if isinstance(function, str) and function.startswith("torch."):
            self.function = function
        self.arrays = "stored" if task.case.level == "kernel" else "logical"
        # A spec's own comparison is written for a golden of the output's dtype.
        known = builtin.find(task.case)
        self.widens = not Spec.of(task).compares and (known is None or known.widens)

    @classmethod
    def of(cls, task: Task) -> "Golden | None":
        found = _function(task, "golden")
        return cls(task, *found) if found else None

    def compute(self, call: Call) -> list[Array | None]:
        try:
            return self._outputs(call)
        except Broken:
            if not self.widens:  # many goldens were only ever run widened, and cannot take bfloat16
                with suppress(Broken):
                    return self._outputs(call.widen())
            raise

    def _outputs(self, call: Call) -> list[Array | None]:
        if call.widened:
            call = _with_quantized_outputs(call, self._task.case)
        mode = {"golden_mode": "Promote" if call.widened else "Enable"} if call.case.level == "kernel" else {}
        if arguments.names_parameter(self._golden, "device"):
            mode["device"] = "cpu"
        return run_function(
            self._path,
            self._golden,
            self._task,
            call,
            mode,
            lambda result, _: as_outputs(result, self._task.case),
        )


def _with_quantized_outputs(call: Call, plain: Case) -> Call:
    """A widened call whose 8-bit outputs stay so: told `float32`, a golden would quantize in another way."""
    dtypes = [DTYPES.get(getattr(output, "dtype", None) or "") for output in members(plain.outputs or ())]
    if not any(dtype and dtype.kind == "float" and dtype.bits == 8 for dtype in dtypes):
        return call
    return dataclasses.replace(call, case=replace(call.case, outputs=plain.outputs))


def with_custom_inputs(task: Task, call: Call) -> Call:
    found = _function(task, "input")
    if found is None:
        return call
    case, path = call.case, found[0].path
    declared, is_kernel = list(members(case.inputs)), case.level == "kernel"

    def new_inputs(result: Any, given: list[Any]) -> list[Any]:
        # Without a result, the arguments were changed in place. For e2e, TTK ignores the result.
        values = list(leaves(result if is_kernel and result is not None else given))
        if case.level == "api" and result is not None:
            values = _with_returned(values, list(leaves(result)), declared, path.name)
        surplus = values[len(declared) :]
        missing = declared[len(values) :]
        if any(value is not None for value in surplus) or any(isinstance(one, Tensor) for one in missing):
            raise Broken(
                tr(
                    "the input function in {path} returned {count} inputs for {other_count}",
                    path=path.name,
                    count=len(values),
                    other_count=len(declared),
                )
            )
        pairs = zip(values + [None] * len(missing), declared, strict=False)
        return nested((_as_input(*pair) for pair in pairs), case.inputs)

    keywords = {"input_ranges": arguments.input_ranges(case), "batch_applied": False}
    if case.level == "api":
        keywords["testcase"] = _Row(task, case)
    return rewritten(call, run_function(path, found[1], task, call, keywords, new_inputs), stored=is_kernel)


class _Row:
    """The `testcase` that an aclnn input function is given. What only TTK has is a placeholder."""

    def __init__(self, task: Task, case: Case) -> None:
        self.testcase_name, self.api_name = case.name, case.op
        # A change to them would reach the device in TTK, and here it would not.
        self.attributes = _Attributes(arguments.stated_attributes(task, case))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return Placeholder(f"testcase.{name}", tr_later("the plugin uses {name}, which only TTK itself has"))


class _Attributes(dict[str, Any]):
    def __setitem__(self, name: str, value: Any) -> None:
        raise Skip(
            tr("the plugin sets the attribute {name} through testcase, which only TTK itself can", name=name)
        )


def _with_returned(given: list[Any], returned: list[Any], declared: list[Member], file: str) -> list[Any]:
    """An aclnn input function returns a value for each input tensor, absent or not. None keeps one."""
    present = [at for at, member in enumerate(declared) if isinstance(member, Tensor)]
    slots = [at for at, member in enumerate(declared) if not isinstance(member, Scalar)]
    slots = present if len(returned) == len(present) else slots
    if len(returned) > len(slots) or not set(present) <= set(slots[: len(returned)]):
        raise Broken(
            tr(
                "the input function in {file} returned {count} tensors for {other_count}",
                file=file,
                count=len(returned),
                other_count=len(present),
            )
        )
    values = given.copy()
    for at, value in zip(slots, returned, strict=False):
        tensor = declared[at]
        if (array := decoded(value, tensor)) is None:
            continue
        if not isinstance(tensor, Tensor):
            raise Broken(
                tr(
                    "the input function in {file} returned a value for input {at}, which is absent",
                    file=file,
                    at=at,
                )
            )
        try:
            values[at] = np.broadcast_to(array, tensor.shape).copy()  # TTK copies it into the row's tensor
        except ValueError:
            raise Broken(
                tr(
                    "the input function in {file} returned the shape {shape} for input {at}, which "
                    "has {other_shape}",
                    file=file,
                    shape=list(array.shape),
                    at=at,
                    other_shape=list(tensor.shape),
                )
            ) from None
    return values


def _as_input(value: Any, declared: Operand) -> Any:
    if isinstance(declared, Scalar):
        return value.item() if hasattr(value, "item") else value
    if not isinstance(declared, Tensor) or (array := decoded(value, declared)) is None:
        return None
    # The operator is compiled for the declared dtype, whatever the function returns.
    return cast(array, declared.dtype) if declared.dtype else array


def _function(task: Task, role: finding.Role) -> tuple[finding.Plugin, Any] | None:
    for plugin in finding.ttk_plugins(task.origin.surroundings, task.case, role):
        found = loaded(plugin)
        function = getattr(found, finding.SPEC_MEMBERS[role], None) if plugin.is_spec else found
        if function is not None:
            return plugin, function
    return None
