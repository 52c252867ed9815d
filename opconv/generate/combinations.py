"""A case for each declared combination of a kernel that has none."""

from collections.abc import Iterator
from itertools import islice

from opconv.coverage.cells import combination_cell
from opconv.generate.checking import Checker, Rejected
from opconv.generate.choosing import best_of
from opconv.generate.deriving import Donor, derived, distance, donors_among
from opconv.generate.first import Start, first_cases, with_needed
from opconv.generate.mending import mended
from opconv.generate.placing import placed
from opconv.generate.suite import Suite, Tried
from opconv.generate.targets import Targets, Unsafe, family, targets_of
from opconv.language import tr
from opconv.model.case import Absent, Case
from opconv.operators.declared.signature import Signature
from opconv.project.cases import BoundCase
from opconv.project.hits import combination_hit, declared_by_chip, given_by

_MOST_DERIVED = 6
# A search takes up to a second, and an operator may declare hundreds of combinations.
_MOST_FAILED_SEARCHES = 2


def hits(cases: list[BoundCase], signature: Signature) -> set[int]:
    given = {given_by(one) for one in cases}
    return {place for one in given if (place := combination_hit(one, signature)) is not None}


def label(signature: Signature, place: int) -> str:
    return combination_cell(signature, signature.combinations[place])[-1]


def _is_quantised(cell: tuple[str | None, str | None]) -> bool:
    return family(cell[0]) in (("float", 4), ("float", 8), ("int", 4), ("float8_e8m0", 0))


class CombinationFiller:
    """For one chip. `left` has the reason for each combination that the last `fill` left open."""

    def __init__(self, suite: Suite, signature: Signature, chip: str | None, counted_for: str | None) -> None:
        self._suite, self._signature, self._chip, self._counted_for = suite, signature, chip, counted_for
        self._checker = Checker(suite.project, signature)
        self._failed: dict[tuple[object, ...], Unsafe] = {}
        self.left: dict[str, str] = {}

    def fill(self) -> None:
        suite, signature = self._suite, self._signature
        stated = hits([one for one in suite.meant_for(self._counted_for) if not one.stated.expect], signature)
        missing = [place for place in range(len(signature.combinations)) if place not in stated]
        # Later cases are derived from the first, so that one should be ordinary.
        missing.sort(key=lambda place: any(map(_is_quantised, signature.combinations[place])))
        donors = donors_among(suite.cases, signature) if missing else []
        self.left = {}
        for place in missing:
            targets = targets_of(signature, signature.combinations[place])
            nearest = sorted(donors, key=lambda donor: distance(donor, targets))
            thorough = len(self.left) < _MOST_FAILED_SEARCHES
            key = place, thorough, *(donor.bound.stated.name for donor in nearest[:_MOST_DERIVED])
            try:
                if key in self._failed:
                    raise self._failed[key]
                attempts = self._attempts(place, targets, nearest, thorough)
                tried, origin = best_of(attempts, lambda case, place=place: self._tried(case, place))  # type: ignore[misc]
            except Unsafe as reason:
                self._failed[key], self.left[label(signature, place)] = reason, str(reason)
            else:
                suite.keep(tried, origin)
                if (
                    not nearest
                    or distance(nearest[0], targets) >= 3
                    or origin != suite.origin(nearest[0].bound)
                ):
                    donors += donors_among([tried.bound], signature)

    def _attempts(
        self, place: int, targets: Targets, nearest: list[Donor], thorough: bool
    ) -> Iterator[Start | Unsafe]:
        """From each donor, then from the nearest one with changes, and at last from no case at all."""
        suite, checker, needed = self._suite, self._checker, self._needed(place)
        cases: list[tuple[Case, str]] = []
        for donor in nearest:
            try:
                case = self._placed(derived(donor.bound, targets, self._signature), donor.bound, place)
                cases.append((case, suite.origin(donor.bound)))
                self._check_hit(checker.bound(case), place)
                yield Start(checker.judged(case), cases[-1][1])
            except Unsafe as reason:
                yield reason
            if len(cases) >= (_MOST_DERIVED if thorough else 2) + len(needed) * 8:
                break
        for case, origin in cases[: int(thorough)]:
            case = with_needed(checker.bound(case).case, targets, needed)
            try:
                try:
                    checked = checker.completed(case, targets)
                except Rejected as refusal:
                    checked = mended(checker, case, targets, refusal, {})
                if checked.is_accepted:
                    yield Start(checked, f"{origin.removesuffix(' and mended')} and mended")
            except Unsafe as reason:
                yield reason
        for start in islice(first_cases(suite, checker, self._chip, targets, needed, thorough), 64):
            # What keeps a case from being derived holds for a guess too, unless tiling has passed that.
            if isinstance(start, Unsafe) or start.checked.is_accepted or not nearest:
                yield start

    def _placed(self, case: Case, donor: BoundCase, place: int) -> Case:
        combination = self._signature.combinations[place]
        is_on_all = all(combination in on.combinations for on in declared_by_chip(self._suite.found).values())
        return placed(case, donor, self._chip, is_on_all, self._suite.to)

    def _needed(self, place: int) -> list[str]:
        """The optional inputs without which a case would hit an earlier combination."""
        tensors, rows = self._signature.tensors, self._signature.combinations
        absent = {at for at, one in enumerate(tensors) if one.optional and one.role == "input"}
        for row in rows[:place] if absent else ():
            differing = [at for at in range(len(tensors)) if row[at] != rows[place][at]]
            if differing and absent.issuperset(differing):
                absent.remove(differing[0])
        inputs = enumerate(self._signature.inputs)
        return [one.name for at, one in inputs if one.optional and at not in absent]

    def _tried(self, case: Case, place: int) -> Tried:
        self._check_hit(self._checker.bound(case), place)
        tried = self._suite.tried(case)
        if combination_hit(given_by(tried.bound), self._signature) != place:
            raise Unsafe(tr("the format asked for cannot state its outputs or its storage formats"))
        return tried

    def _check_hit(self, bound: BoundCase, place: int) -> None:
        signature, case = self._signature, bound.case
        hit = combination_hit(given_by(bound), signature)
        if hit is None:
            raise Unsafe(tr("the case does not fit the operator's slots"))
        if hit == place:
            return
        if case.outputs is None:
            raise Unsafe(tr("no case states the outputs, which set it apart"))
        absent = {operand.name for operand in (*case.inputs, *case.outputs) if isinstance(operand, Absent)}
        pairs = zip(
            signature.tensors, signature.combinations[place], signature.combinations[hit], strict=True
        )
        name = next(
            (tensor.name for tensor, one, other in pairs if one != other and tensor.name in absent), None
        )
        if name is None:
            raise Unsafe(tr("a case for it is taken for an earlier combination"))
        raise Unsafe(tr("no fitting case gives {name}, which sets it apart", name=name))
