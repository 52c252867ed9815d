"""Which reference a case gets."""

from typing import cast

from opconv.execute.cases import Origin, Task, names_function
from opconv.execute.data.call import Call
from opconv.execute.data.drawing import read_tensor
from opconv.execute.data.elements import element_type
from opconv.execute.errors import Skip
from opconv.execute.references import builtin, plugins
from opconv.execute.references.base import LoadedReference
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Case, Tensor
from opconv.model.names import is_in_place_api
from opconv.model.walk import members
from opconv.support.words import shown


class BuiltIn(LoadedReference):
    def __init__(self, operator: builtin.Operator) -> None:
        self._operator, self.widens = operator, operator.widens
        self.name = tr("the built-in reference")

    def prepare(self, call: Call) -> Call:
        if reason := self._operator.why_not(call.case):  # drawing may have made a tensor opaque
            raise Skip(reason)
        self.widens = self._operator.may_widen(call.case)
        return call

    def compute(self, call: Call) -> list[Array | None]:
        return self._operator.expected(call.case, call.inputs)


class GoldenFiles(LoadedReference):
    arrays, widens = "stored", False

    def __init__(self, origin: Origin, paths: object) -> None:
        self._origin, self._paths = origin, paths if isinstance(paths, list) else []
        self.name = tr("the case's golden files")

    def compute(self, call: Call) -> list[Array | None]:
        return [
            read_tensor(self._origin, path, element_type(output.dtype)[0].name, output.stored_shape)
            if isinstance(path, str) and isinstance(output, Tensor)
            else None
            for path, output in zip(self._paths, members(call.case.outputs or ()), strict=False)
        ]


def built_in(case: Case) -> BuiltIn | None:
    operator = builtin.find(case)
    return BuiltIn(operator) if operator and not operator.why_not(case) else None


def _overwrites_unknown_data(case: Case) -> bool:
    """Whether an in-place API has only outputs that neither a signature nor the case ties to an input."""
    if not (is_in_place_api(case.op) and case.call and case.call[0] == "outputs[0]"):
        return False
    first = next(iter(members(case.outputs or ())), None)
    return isinstance(first, Tensor) and first.name is None and first.in_place is None


def choose_reference(task: Task, with_plugins: bool) -> LoadedReference:
    """The case's own; else the operator's golden; else the built-in one. `task.case` is pinned."""
    if task.own_reference:
        return cast(LoadedReference, task.own_reference())
    case = task.case
    kind = case.reference.kind if case.reference else None
    if kind == "none":
        raise Skip(tr("the case switches its reference off"))
    if case.outputs and not any(isinstance(output, Tensor) for output in members(case.outputs)):
        raise Skip(tr("every output of the case is absent"))
    if _overwrites_unknown_data(case):
        raise Skip(
            tr(
                "without a signature, the row does not say that the API reads the tensor it overwrites; "
                "pass --ops, or state output_inplace_indexes"
            )
        )
    if case.reference and kind == "files":
        return GoldenFiles(task.origin, case.reference.params.get("paths"))
    if with_plugins and (plugin := plugins.reference(task)):
        return plugin
    if names_function(case):
        from opconv.execute.references.torch_function import FunctionReference

        return FunctionReference(case)
    if kind in ("executor", "expect_func"):
        raise Skip(
            tr("its plugin was not found")
            if with_plugins
            else tr("its reference is a plugin; pass --plugins")
        )
    if kind is not None:
        raise Skip(tr("opconv knows no reference of the kind {kind}", kind=shown(kind)))
    operator = builtin.find(case)
    reason = (
        operator.why_not(case)
        if operator
        else tr("no reference: the operator has no golden and is not built in")
    )
    if operator and not reason:
        return BuiltIn(operator)
    if not task.origin.home.is_relative_to(task.origin.project):
        raise Skip(
            tr(
                "the case came from outside the project, where no golden is looked for; "
                "run from its repository"
            )
        )
    raise Skip(
        tr("its reference is a plugin; pass --plugins")
        if not with_plugins and plugins.has_reference(task)
        else reason
    )
