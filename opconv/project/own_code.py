"""What an operator's own code says of a case, once the case is presented as its tool presents it."""

from __future__ import annotations

from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from opconv.language import tr, tr_later
from opconv.model.case import Case, call_order
from opconv.operators.binding.matching import match
from opconv.operators.chips import arch_chips, chip_name, selected_chips
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Signature
from opconv.operators.host.answers import IN_FULL, NOT_BOUND, Evaluation, HostAnswer, Refused, Undecided
from opconv.project.cases import BoundCase
from opconv.project.plugins.executors import CallChanges, call_changes
from opconv.project.plugins.finding import Surroundings, surroundings

if TYPE_CHECKING:
    from opconv.operators.host.aclnn.checks import ApiChecks
    from opconv.operators.host.kernels import HostCode, InferredDtypes, InferredShapes

_NO_DEFINITION = Undecided(tr_later("no definition of the operator was found"))
_NAMESAKES = Undecided(tr_later("several folders define an operator of this name"))
_NO_EXECUTOR = Undecided(tr_later("the case's executor was not found, and it may change the call"))
_CHANGED = Undecided(tr_later("the case's executor may change any part of the call"))


class OwnCode:
    """It remembers code and answers, so give it the cases of one operator together. Not for threads.

    `read_from` is the file that holds the case, if that is not its home. The interpreter is imported
    when the first case needs it.
    """

    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog
        self._around = lru_cache(64)(self._surroundings)

    @cached_property
    def _kernels(self) -> HostCode:
        from opconv.operators.host.kernels import HostCode

        return HostCode()

    @cached_property
    def _apis(self) -> ApiChecks:
        from opconv.operators.host.aclnn.checks import ApiChecks

        return ApiChecks()

    def _surroundings(self, path: str, home: str) -> Surroundings:
        return surroundings(self._catalog, path, home)

    def around(self, bound: BoundCase, read_from: str | None = None) -> Surroundings:
        """Where the case's plugins are looked for."""
        return self._around(read_from or bound.home, bound.home)

    def changes(self, bound: BoundCase, read_from: str | None = None) -> CallChanges:
        return call_changes(self.around(bound, read_from), bound.stated)

    def judge(self, bound: BoundCase, read_from: str | None = None, how: Evaluation = IN_FULL) -> HostAnswer:
        """The answer of a kernel's tiling, or of an API's argument checks."""
        changes = self.changes(bound, read_from)
        if isinstance(operator := _operator_of(bound, changes), Undecided):
            return operator
        signature, folder = operator
        if signature.level == "kernel":
            return self._kernels.tiling(bound.case, signature, folder, bound.chip, how)
        return self._judge_api(bound, signature, folder, changes, how)

    def shapes(self, bound: BoundCase, read_from: str | None = None) -> InferredShapes | Refused | Undecided:
        """What InferShape gives a kernel case. It is often simpler than the kernel, so prefer the tables."""
        if isinstance(kernel := self._kernel_of(bound, read_from), Undecided):
            return kernel
        return self._kernels.shapes(bound.case, *kernel, bound.chip)

    def dtypes(self, bound: BoundCase, read_from: str | None = None) -> InferredDtypes | Refused | Undecided:
        """What InferDataType gives a kernel case."""
        if isinstance(kernel := self._kernel_of(bound, read_from), Undecided):
            return kernel
        return self._kernels.dtypes(bound.case, *kernel, bound.chip)

    def _kernel_of(self, bound: BoundCase, read_from: str | None) -> tuple[Signature, Path] | Undecided:
        if bound.stated.level != "kernel":
            return Undecided(tr("only a kernel has InferShape and InferDataType"))
        return _operator_of(bound, self.changes(bound, read_from))

    def _judge_api(
        self, bound: BoundCase, signature: Signature, folder: Path, changes: CallChanges, how: Evaluation
    ) -> HostAnswer:
        from opconv.operators.host.aclnn.call import Unknowns

        may_be_generated = not changes.changes_call and not self._apis.has_source(signature, folder)
        if may_be_generated and (of_kernel := self._judge_generated(bound, signature, folder, how)):
            return of_kernel
        changed = _parameters_of(changes.arguments, bound.stated, signature)
        if changed is None:
            return _CHANGED
        if changes.outputs:
            changed |= {parameter.name for parameter in signature.parameters if parameter.role == "output"}
        formats = frozenset(tensor.name for tensor in signature.tensors if changes.formats)
        refusals = []
        for chip in _chips_of(bound):
            answer = self._apis.judge(
                bound.case, signature, folder, chip, Unknowns(changed, formats), how.waived
            )
            if not isinstance(answer, Refused):
                return answer
            refusals.append(answer)
        return refusals[0]

    def _judge_generated(
        self, bound: BoundCase, api: Signature, folder: Path, how: Evaluation
    ) -> HostAnswer | None:
        """What the kernel's tiling says, if the API is generated from that kernel's definition."""
        from opconv.operators.host.aclnn.generated import is_generated_from, kernel_case

        found = self._catalog.find(api.op.removeprefix("aclnn"), "kernel", bound.home)
        kernel = found.signature if found and found.folder == folder else None
        if kernel is None or not is_generated_from(api, kernel):
            return None
        case = kernel_case(bound.case, api, kernel)
        return self._kernels.tiling(case, kernel, folder, bound.chip, how) if case else None


def _operator_of(bound: BoundCase, changes: CallChanges) -> tuple[Signature, Path] | Undecided:
    if bound.signature is None or bound.found is None:
        return _NO_DEFINITION
    if changes.missing:
        return _NO_EXECUTOR
    if changes.any_argument or (changes.changes_call and bound.stated.level == "kernel"):
        return _CHANGED
    if not bound.is_bound:
        return NOT_BOUND
    return _NAMESAKES if bound.found.one_of_several else (bound.signature, bound.found.folder)


def _chips_of(bound: BoundCase) -> list[str | None]:
    """The chips that an API case is meant for. None stands for every chip."""
    named = arch_chips(bound.chip) if bound.chip else selected_chips(bound.stated)
    return [*dict.fromkeys(chip_name(chip) for chip in named if bound.runs_on(chip))] or [bound.chip]


def _parameters_of(keys: frozenset[str | int], case: Case, signature: Signature) -> frozenset[str] | None:
    """The parameters that these arguments of a case fill. None if one of them fills none."""
    if not keys:
        return frozenset()
    if (slots := match(case, signature)) is None:
        return None
    filled = {
        ("attrs", place): parameter.name
        for place, attr in enumerate(case.attrs)
        if (parameter := slots.attrs.get(place) or signature.parameter_for(attr.name or ""))
    }
    for slot in (*slots.inputs, *(slots.outputs or ())):
        filled |= dict.fromkeys(slot.sources, slot.parameter.name)
    names: dict[str | int | None, str] = {}
    for place, (side, at) in enumerate(step for step in call_order(case) if step[0] != "outputs"):
        if (side, at) in filled:
            names[place] = names[getattr(case, side)[at].name] = filled[side, at]
    return frozenset(names[key] for key in keys) if keys <= names.keys() else None
