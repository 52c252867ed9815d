"""From a case of a file to what a worker is given."""

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile
from opconv.execute.cases import DeviceSide, Origin, Task, names_function
from opconv.execute.declared_outputs import Declared
from opconv.model.case import Case
from opconv.operators.binding.indexes import within_axes
from opconv.operators.chips import chip_of
from opconv.operators.declared.catalog import Catalog
from opconv.project.cases import Binder
from opconv.project.plugins.executors import call_changes, executors_of
from opconv.project.plugins.finding import surroundings


class Tasks:
    """Makes tasks of the cases of one file."""

    def __init__(self, catalog: Catalog, file: CaseFile) -> None:
        self._catalog, self._path = catalog, file.path
        self._binder = Binder(catalog, file)
        self._declared = Declared(catalog)
        self._origins: dict[str, Origin] = {}

    def __call__(self, case: Case, index: int) -> Task:
        home = self._binder.home(case)
        if home not in self._origins:
            around = surroundings(self._catalog, self._path, home)
            self._origins[home] = Origin(self._path, *around, chip_of(around.home))
        # These are called with the names and order that the case states, not those of the signature.
        as_stated = names_function(case) or (case.reference is not None and case.reference.kind == "executor")
        task = Task(self._origins[home], index, case, case, gives_one_list=self._gives_one_list(case, home))
        if as_stated:
            return replace(task, case=within_axes(case), device_side=self._device_side(task.origin, case))
        bound = self._binder(case)
        return replace(task, case=bound.case, outputs=self._declared.outputs(bound))

    def _gives_one_list(self, case: Case, home: str) -> bool:
        found = self._catalog.find(case.op, "api", home) if case.level == "api" and not case.outputs else None
        return bool(found and found.signature and [one.is_list for one in found.signature.outputs] == [True])

    def _device_side(self, origin: Origin, case: Case) -> DeviceSide | None:
        if case.level != "api" or not call_changes(origin.surroundings, case).changes_call:
            return None
        signature = self._binder(case).signature
        return DeviceSide(executors_of(origin.surroundings, case), signature) if signature else None
