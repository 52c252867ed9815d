"""Closing the gaps of each kernel, one combination at a time."""

from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from opconv.coverage.cells import combination_cell
from opconv.generate.deriving import Donor, derived, distance, donors_among
from opconv.generate.placing import Placer
from opconv.generate.seeds import seed
from opconv.generate.targets import Unsafe, targets_of
from opconv.generate.trial import lint_findings, read_back
from opconv.model.case import Absent, Case, Tool
from opconv.model.names import kernel_names, operator_key
from opconv.operators.binding.binder import bind
from opconv.operators.chips import arch_folder, chip_of
from opconv.operators.declared.signature import Combination, Found, Signature
from opconv.project.cases import Binder, BoundCase
from opconv.project.ci_layout import table_folder
from opconv.project.hits import can_cover, combination_hit, declared_by_chip, given_by, is_meant_for
from opconv.project.project import Project

_MOST_JUDGED = 6
_DISABLED = "its case is disabled, perhaps for a reason"


class Gap(NamedTuple):
    """A combination that is still missing, and why."""

    op: str
    folder: Path
    chip: str | None
    combination: str
    reason: str


class Filling(Struct):
    """`declared` and `stated` count the combinations on the chips asked for, before any was filled."""

    cases: list[Case] = []
    gaps: list[Gap] = []
    disabled: list[Gap] = []  # these have a case, so they are no gap to fill
    declared: int = 0
    stated: int = 0
    chips: set[str | None] = set()  # every one that is declared, asked for or not


class Kernel(NamedTuple):
    found: Found
    cases: list[BoundCase]


def kernels_of(cases: Iterable[BoundCase], definitions: Iterable[Found]) -> list[Kernel]:
    """Each copy of an operator, with its kernel cases."""
    kernels: dict[tuple[Path, str], Kernel] = {}
    pairs = [*((found, None) for found in definitions), *((one.found, one) for one in cases)]
    for found, case in pairs:
        if found and found.signature:
            key = found.folder, operator_key(found.signature.op)
            kernel = kernels.setdefault(key, Kernel(found, []))
            kernel.cases.extend([case] if case else [])
    return [kernels[key] for key in sorted(kernels)]


class Filler:
    def __init__(self, project: Project, placer: Placer, to: Tool | None, chip: str | None) -> None:
        self.filling = Filling()
        self._binder = Binder(project.catalog)
        self._project, self._placer, self._to, self._chip = project, placer, to, chip

    def fill(self, kernel: Kernel) -> None:
        declared = declared_by_chip(kernel.found)
        self.filling.chips.update(declared)
        made: list[BoundCase] = []
        # A case in an arch folder may serve several chips, so those go first.
        for chip in sorted(declared, key=lambda chip: not arch_folder(chip)):
            if self._chip is None or chip in (self._chip, None):
                made += self._fill_chip(kernel, chip, declared[chip], made)

    def _fill_chip(
        self, kernel: Kernel, chip: str | None, signature: Signature, made: list[BoundCase]
    ) -> list[BoundCase]:
        def hits(cases: Iterable[BoundCase]) -> set[int]:
            given = {given_by(one) for one in cases if is_meant_for(one, chip or self._chip)}
            return {place for one in given if (place := combination_hit(one, signature)) is not None}

        stated = hits(one for one in kernel.cases if one.stated.expect is None)
        self.filling.declared += len(signature.combinations)
        self.filling.stated += len(stated)
        turned_off = stated - hits(one for one in kernel.cases if can_cover(one.stated))
        self.filling.disabled += [
            self._gap(kernel, chip, signature, place, _DISABLED) for place in sorted(turned_off)
        ]
        stated |= hits(made)
        missing = [place for place in range(len(signature.combinations)) if place not in stated]
        donors = donors_among(kernel.cases, signature) if missing else []
        new = []
        for place in missing:
            try:
                case = self._best(self._attempts(kernel, chip, signature, place, donors), signature, place)
            except Unsafe as reason:
                self.filling.gaps.append(self._gap(kernel, chip, signature, place, str(reason)))
            else:
                self._placer.keep(case)
                self.filling.cases.append(case)
                new.append(self._binder(case))
        return new

    def _gap(self, kernel: Kernel, chip: str | None, signature: Signature, place: int, reason: str) -> Gap:
        *_, label = combination_cell(signature, signature.combinations[place])
        return Gap(signature.op, kernel.found.folder, chip, label, reason)

    def _attempts(
        self, kernel: Kernel, chip: str | None, signature: Signature, place: int, donors: list[Donor]
    ) -> Iterator[Case | Unsafe]:
        """From each donor, the nearest first, and at last from the shape rule."""
        combination = signature.combinations[place]
        targets = targets_of(signature, combination)
        is_on_all_chips = all(
            combination in on.combinations for on in declared_by_chip(kernel.found).values()
        )
        nearest = sorted(donors, key=lambda donor: distance(donor, targets))
        for donor in (*(donor.bound for donor in nearest), None):
            try:
                start = donor or self._seeded(kernel, chip, signature)
                note = f"derived from {donor.stated.name}" if donor else "derived from the shape rule"
                case = replace(derived(start, targets, signature), note=note)
                case = self._placer.placed(case, start, chip, is_on_all_chips)
                self._check_hit(case, kernel.found, signature, place)
            except Unsafe as reason:
                yield reason
            else:
                yield case

    def _seeded(self, kernel: Kernel, chip: str | None, signature: Signature) -> BoundCase:
        folder = kernel.found.folder
        op = kernel_names(signature.op, folder.name, signature.interfaces)[0]
        home = (
            (table_folder(folder, chip) / "seed").as_posix()
            if kernel.found.own_folder
            else kernel.cases[0].home
        )
        case = seed(op, signature)
        return BoundCase(case, bind(case, signature), home, chip_of(home), kernel.found, signature)

    def _check_hit(self, case: Case, found: Found, signature: Signature, place: int) -> None:
        """Bind the case as it will be when it is read back."""
        bound = self._binder(case)
        if bound.found is None or bound.found.folder != found.folder:
            raise Unsafe("a new case would be taken for another copy of the operator")
        hit = combination_hit(given_by(bound), signature)
        if hit != place:
            raise Unsafe(_why_missed(case, signature, signature.combinations[place], hit))

    def _check_written(self, case: Case, signature: Signature, place: int) -> None:
        """A tool's file may not state what sets the combination apart, such as a blocked format."""
        if (
            self._to
            and combination_hit(given_by(self._binder(read_back(self._project, case, self._to))), signature)
            != place
        ):
            raise Unsafe("the format asked for cannot state its outputs or its storage formats")

    def _best(self, attempts: Iterator[Case | Unsafe], signature: Signature, place: int) -> Case:
        """The first case that lint has nothing against, else the first without an error."""
        reasons: list[Unsafe] = []
        passable = []
        for case in islice(_cases_among(attempts, reasons), _MOST_JUDGED):
            try:
                self._check_written(case, signature, place)
            except Unsafe as reason:
                reasons.insert(0, reason)
                continue
            findings = [
                finding for finding in lint_findings(self._project, case) if finding.severity != "note"
            ]
            if not findings:
                return case
            if error := next((finding for finding in findings if finding.severity == "error"), None):
                reasons.insert(0, Unsafe(f"lint would report {error.rule}: {error.message}"))
            else:
                passable.append(case)
        if not passable:
            raise reasons[0]
        return passable[0]


def _cases_among(attempts: Iterator[Case | Unsafe], reasons: list[Unsafe]) -> Iterator[Case]:
    for attempt in attempts:
        if isinstance(attempt, Unsafe):
            reasons.append(attempt)
        else:
            yield attempt


def _why_missed(case: Case, signature: Signature, wanted: Combination, hit: int | None) -> str:
    if hit is None:
        return "the case does not fit the operator's slots"
    if case.outputs is None:
        return "no case states the outputs, which set it apart"
    absent = {operand.name for operand in (*case.inputs, *case.outputs) if isinstance(operand, Absent)}
    pairs = zip(signature.tensors, wanted, signature.combinations[hit], strict=True)
    names = [tensor.name for tensor, one, other in pairs if one != other and tensor.name in absent]
    return f"no fitting case gives {' or '.join(names) or 'the tensor'}, which sets it apart"
