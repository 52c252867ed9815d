"""The members of a TTK spec that say how outputs are compared. They apply whatever gives the golden."""

from collections.abc import Mapping
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np

from opconv.execute.cases import Task
from opconv.execute.compare.pair import Inconclusive
from opconv.execute.data.call import Call
from opconv.execute.data.elements import cast, name_of
from opconv.execute.errors import Broken
from opconv.execute.references.plugins import loading
from opconv.execute.references.plugins import ttk_arguments as arguments
from opconv.execute.references.plugins.arrays import as_array, for_ttk, nested
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.dtypes import dtype_name
from opconv.model.walk import leaves, members
from opconv.project.plugins import finding


class Spec:
    """As it stands, it serves an operator without a spec and changes nothing."""

    # Options for the comparison, by output dtype.
    standards: Mapping[str, Mapping[str, Any]] = {}
    compares = False  # whether it brings a comparison of its own

    @staticmethod
    def of(task: Task) -> "Spec":
        specs = (
            finding.ttk_plugins(task.origin.surroundings, task.case, "spec")
            if finding.follows_ttk(task.case)
            else []
        )
        return _Registered(task, specs[0]) if specs else Spec()

    def before_comparing(self, actual: list[Any], expected: list[Any]) -> tuple[list[Any], list[Any]]:
        """Both sides' outputs in the form in which they should agree, such as sorted."""
        return actual, expected

    def compare(self, actual: list[Any], expected: list[Any], call: Call) -> list[str] | None:
        """What differs; None if the spec has no comparison of its own."""
        return None


def loaded(plugin: finding.Plugin) -> Any:
    return loading.run(plugin.path, lambda module: loading.member(module, plugin.name, plugin.path))


class _Registered(Spec):
    def __init__(self, task: Task, plugin: finding.Plugin) -> None:
        self._task, self._path, self._spec = task, plugin.path, loaded(plugin)
        self.compares = getattr(self._spec, "compare", None) is not None
        tolerance = getattr(self._spec, "tolerance", None)
        if isinstance(tolerance, dict):
            self.standards = {
                dtype_name(str(dtype)) or str(dtype): options
                for dtype, options in tolerance.items()
                if isinstance(options, dict)
            }

    def before_comparing(self, actual: list[Any], expected: list[Any]) -> tuple[list[Any], list[Any]]:
        hook = getattr(self._spec, "pre_compare", None)
        if hook is None:
            return actual, expected

        def transformed(_: ModuleType) -> list[Array | None]:
            given = self._both_sides(actual, expected)
            result = hook(*given)
            return [as_array(value) for value in leaves(given if result is None else result)]

        values = loading.run(self._path, transformed)
        if len(values) != len(actual) + len(expected):
            raise Broken(
                tr(
                    "pre_compare returned {count} arrays for {other_count}",
                    count=len(values),
                    other_count=len(actual) + len(expected),
                )
            )
        if _has_elements(actual) and not _has_elements(values):
            raise Inconclusive(tr("pre_compare in {path} leaves no element to compare", path=self._path.name))
        return values[: len(actual)], values[len(actual) :]

    def compare(self, actual: list[Any], expected: list[Any], call: Call) -> list[str] | None:
        if not self.compares:
            return None
        hook = self._spec.compare
        if not finding.ttk_plugins(
            self._task.origin.surroundings, self._task.case, "golden"
        ):  # the hook expects a golden of the output's dtype
            expected = [
                due if got is None or due is None else cast(due, name_of(got.dtype))
                for got, due in zip(actual, expected, strict=True)
            ]
        actual, expected = self.before_comparing(actual, expected)
        wants_context = any(one.name == "compare_context" for one in arguments.parameters_of(hook))
        keywords = {"compare_context": self._compare_context(call)} if wants_context else {}
        result = loading.run(self._path, lambda _: hook(*self._both_sides(actual, expected), **keywords))
        verdicts = list(leaves(result))
        if not verdicts or not all(isinstance(verdict, dict) and "pass" in verdict for verdict in verdicts):
            raise Broken(
                tr(
                    "compare in {path} must return a dict with 'pass', or one per output",
                    path=self._path.name,
                )
            )
        return [
            tr("compare in {path} refuses output {place}: ", path=self._path.name, place=place)
            + str(verdict.get("error_info") or tr("precision {verdict}", verdict=verdict.get("precision")))
            for place, verdict in enumerate(verdicts)
            if not verdict["pass"]
        ]

    def _both_sides(self, actual: list[Any], expected: list[Any]) -> list[Any]:
        outputs = self._task.case.outputs
        sides = [[None if array is None else for_ttk(array) for array in side] for side in (actual, expected)]
        if outputs and len(actual) == len(expected) == len(list(members(outputs))):
            sides = [nested(iter(side), outputs) for side in sides]
        return sides[0] + sides[1]

    def _compare_context(self, call: Call) -> SimpleNamespace:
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
        return SimpleNamespace(
            api_name=case.op,
            testcase_name=case.name,
            input_tensors=[value for value in call.stored if not np.isscalar(value)],
            input_scalars=[value for value in call.stored if np.isscalar(value)],
            attributes=arguments.stated_attributes(self._task, call.case),
            csv_fields=fields,
        )


def _has_elements(arrays: list[Any]) -> bool:
    return any(array is not None and array.size for array in arrays)
