"""A TTK golden or input function, whether it is registered by itself or is a member of a spec."""

import dataclasses
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from msgspec.structs import replace

from opconv.execute import builtin
from opconv.execute.call import Call, flattened
from opconv.execute.elements import cast
from opconv.execute.plugins import finding, loading
from opconv.execute.plugins import ttk_arguments as arguments
from opconv.execute.plugins.arrays import as_array, as_outputs, decoded, for_ttk
from opconv.execute.plugins.rewriting import rewritten
from opconv.execute.plugins.ttk_calling import run_function
from opconv.execute.reference import Reference
from opconv.execute.task import Broken, Task
from opconv.layouts.strided import Array
from opconv.model.case import Case, Operand, OperandList, Scalar, Tensor, members
from opconv.model.dtypes import DTYPES, dtype_name


class Golden(Reference):
    def __init__(self, task: Task, plugin: finding.Plugin, function: Any) -> None:
        self._task, self._path, self._golden = task, plugin.path, function
        self._call: Call | None = None
        self.name = f"{plugin.name} in {plugin.path.name}"
        if isinstance(function, str) and function.startswith("torch."):
            self.function = function
        self.arrays = "stored" if task.case.level == "kernel" else "logical"
        specs = finding.ttk_plugins(task, "spec")
        self._spec_path = specs[0].path if specs else plugin.path
        self._spec = _loaded(specs[0]) if specs else None
        # A spec's own comparison is written for a golden of the output's dtype.
        known = builtin.find(task.case)
        self.widens = not getattr(self._spec, "compare", None) and (known is None or known.widens)
        tolerance = getattr(self._spec, "tolerance", None)
        if isinstance(tolerance, dict):
            self.standards = {
                dtype_name(str(dtype)) or str(dtype): options
                for dtype, options in tolerance.items()
                if isinstance(options, dict)
            }

    @classmethod
    def of(cls, task: Task) -> "Golden | None":
        found = _function(task, "golden")
        return cls(task, *found) if found else None

    def compute(self, call: Call) -> list[Array | None]:
        self._call = call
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
        return run_function(
            self._path,
            self._golden,
            self._task,
            call,
            mode,
            lambda result, _: as_outputs(result, self._task.case),
        )

    def before_comparing(self, actual: list[Any], expected: list[Any]) -> tuple[list[Any], list[Any]]:
        hook = getattr(self._spec, "pre_compare", None)
        if hook is None:
            return actual, expected

        def transformed(_: ModuleType) -> list[Array | None]:
            given = self._both_sides(actual, expected)
            result = hook(*given)
            return [as_array(value) for value in flattened(given if result is None else result)]

        values = loading.run(self._spec_path, transformed)
        if len(values) != len(actual) + len(expected):
            raise Broken(f"pre_compare returned {len(values)} arrays for {len(actual) + len(expected)}")
        return values[: len(actual)], values[len(actual) :]

    def compare(self, actual: list[Any], expected: list[Any]) -> list[str] | None:
        hook = getattr(self._spec, "compare", None)
        if hook is None:
            return None
        actual, expected = self.before_comparing(actual, expected)
        wants_context = any(one.name == "compare_context" for one in arguments.parameters_of(hook))
        keywords = {"compare_context": self._compare_context()} if wants_context else {}
        result = loading.run(self._spec_path, lambda _: hook(*self._both_sides(actual, expected), **keywords))
        verdicts = list(flattened(result))
        if not verdicts or not all(isinstance(verdict, dict) and "pass" in verdict for verdict in verdicts):
            raise Broken(
                f"compare in {self._spec_path.name} must return a dict with 'pass', or one per output"
            )
        return [
            f"compare in {self._spec_path.name} refuses output {place}: "
            + str(verdict.get("error_info") or f"precision {verdict.get('precision')}")
            for place, verdict in enumerate(verdicts)
            if not verdict["pass"]
        ]

    def _both_sides(self, actual: list[Any], expected: list[Any]) -> list[Any]:
        outputs = self._task.case.outputs
        sides = [[None if array is None else for_ttk(array) for array in side] for side in (actual, expected)]
        if outputs and len(actual) == len(expected) == len(list(members(outputs))):
            sides = [_nested(iter(side), outputs) for side in sides]
        return sides[0] + sides[1]

    def _compare_context(self) -> SimpleNamespace:
        case = self._task.case
        fields = {"testcase_name": case.name, **case.extras}
        if case.compare and case.compare.method == "ttk":
            stated = [case.compare.params | own for own in case.compare.per_output or [{}]]
            if all("rtol" in one for one in stated):
                pairs = tuple((one["rtol"], one.get("ptol", one["rtol"])) for one in stated)
                fields["precision_tolerances"] = repr(pairs)
            if all("atol" in one for one in stated):
                values = tuple(one["atol"] for one in stated)
                fields["absolute_precision"] = repr(values if len(set(values)) > 1 else values[0])
        inputs = self._call.stored if self._call else []
        return SimpleNamespace(
            api_name=case.op,
            testcase_name=case.name,
            input_tensors=[value for value in inputs if not np.isscalar(value)],
            input_scalars=[value for value in inputs if np.isscalar(value)],
            attributes=arguments.stated_attributes(self._task, self._call.case if self._call else case),
            csv_fields=fields,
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
        # An API's input function changes its arguments in place, and TTK ignores what it returns.
        values = list(flattened(result if is_kernel and result is not None else given))
        surplus = values[len(declared) :]
        missing = declared[len(values) :]
        if any(value is not None for value in surplus) or any(isinstance(one, Tensor) for one in missing):
            raise Broken(
                f"the input function in {path.name} returned {len(values)} inputs for {len(declared)}"
            )
        pairs = zip(values + [None] * len(missing), declared, strict=False)
        return _nested((_as_input(*pair) for pair in pairs), case.inputs)

    keywords = {"input_ranges": arguments.input_ranges(case)}
    return rewritten(call, run_function(path, found[1], task, call, keywords, new_inputs), stored=is_kernel)


def _as_input(value: Any, declared: Operand) -> Any:
    if isinstance(declared, Scalar):
        return value.item() if hasattr(value, "item") else value
    if not isinstance(declared, Tensor) or (array := decoded(value, declared)) is None:
        return None
    # The operator is compiled for the declared dtype, whatever the function returns.
    return cast(array, declared.dtype) if declared.dtype else array


def _nested(values: Iterator[Any], operands: Sequence[Operand]) -> list[Any]:
    return [
        list(islice(values, len(operand.items))) if isinstance(operand, OperandList) else next(values)
        for operand in operands
    ]


def _loaded(plugin: finding.Plugin) -> Any:
    return loading.run(plugin.path, lambda module: loading.member(module, plugin.name, plugin.path))


def _function(task: Task, role: finding.Role) -> tuple[finding.Plugin, Any] | None:
    for plugin in finding.ttk_plugins(task, role):
        found = _loaded(plugin)
        function = getattr(found, finding.SPEC_MEMBERS[role], None) if plugin.is_spec else found
        if function is not None:
            return plugin, function
    return None
