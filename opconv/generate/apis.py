"""A case for each dtype that an API's document gives an input, and that no case has."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

from msgspec.structs import replace

from opconv.convert.shared.attributes import attr_of
from opconv.coverage.cells import Cell, documented_dtypes, parameter_cells
from opconv.generate.checking import Checker
from opconv.generate.choosing import best_of
from opconv.generate.deriving import Donor, derived, distance, donors_among
from opconv.generate.first import Start, first_cases
from opconv.generate.placing import placed
from opconv.generate.suite import Suite, Tried
from opconv.generate.targets import Targets, Unsafe, family, known_limits, targets_of
from opconv.generate.values import number_for
from opconv.language import tr
from opconv.model.case import Case, Operand, Scalar, Tensor
from opconv.model.data import Constant
from opconv.model.walk import map_members, members
from opconv.operators.binding.matching import match
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.ops import find_op, output_dtypes
from opconv.project.cases import BoundCase

Dtypes = dict[str, str]  # by parameter
_MOST_DONORS = 4
_MOST_FAILED_SEARCHES = 2
_COMMON = ("float32", "float16", "int64", "int32", "bool")


def stated_dtypes(cases: list[BoundCase], signature: Signature) -> set[Cell]:
    bound = (one.case for one in cases if one.is_bound and not one.stated.expect)
    return {cell for case in bound for cell in parameter_cells(case, signature) if cell[0] == "dtype"}


class ApiFiller:
    """`left` has the reason for each dtype that the last `fill` left open."""

    def __init__(self, suite: Suite, signature: Signature, chip: str | None) -> None:
        self._suite, self._signature, self._chip = suite, signature, chip
        self._checker = Checker(suite.project, signature)
        self._failed: dict[tuple[object, ...], Unsafe] = {}
        self.left: dict[str, str] = {}

    def fill(self) -> None:
        suite, signature = self._suite, self._signature
        stated = stated_dtypes(suite.meant_for(self._chip), signature)
        missing = [cell for cell in documented_dtypes(signature) if cell not in stated]
        donors = donors_among(suite.cases, signature) if missing else []
        self.left = {}
        for cell in missing:
            if cell in stated:
                continue
            thorough = len(self.left) < _MOST_FAILED_SEARCHES
            key = cell, thorough, len(donors)
            try:
                if key in self._failed:
                    raise self._failed[key]
                attempts = self._attempts(cell, donors, thorough)
                tried, origin = best_of(attempts, lambda case, cell=cell: self._tried(case, cell))  # type: ignore[misc]
            except Unsafe as reason:
                self._failed[key], self.left[f"{cell[1]} {cell[2]}"] = reason, str(reason)
            else:
                suite.keep(tried, origin)
                stated |= stated_dtypes([tried.bound], signature)
                donors = donors or donors_among([tried.bound], signature)

    def _tried(self, case: Case, cell: Cell) -> Tried:
        tried = self._suite.tried(case)
        if cell not in stated_dtypes([tried.bound], self._signature):
            raise Unsafe(tr("no case gives {cell}", cell=cell[1]))
        return tried

    def _attempts(self, cell: Cell, donors: list[Donor], thorough: bool) -> Iterator[Start | Unsafe]:
        _, name, dtype = cell
        choices = self._choices(name, dtype)
        giving = [one for one in donors if name in _dtypes_of(one.bound.case)]
        for donor in sorted(giving, key=lambda one: distance(one, self._targets(choices[0])))[:_MOST_DONORS]:
            old = _dtypes_of(donor.bound.case)
            together = {
                other: dtype for other, its in old.items() if its == old[name] and self._takes(other, dtype)
            }
            for dtypes in _distinct([old | together, *choices, old | {name: dtype}]):
                try:
                    yield Start(
                        self._checker.judged(self._derived(donor.bound, dtypes)),
                        self._suite.origin(donor.bound),
                    )
                except Unsafe as reason:
                    yield reason
        for place, dtypes in enumerate(choices):
            targets, needed = self._targets(dtypes), [name] * (("input", name) in self._targets(dtypes))
            starts = first_cases(
                self._suite, self._checker, self._chip, targets, needed, thorough and not place
            )
            for start in islice(starts, 32):
                if isinstance(start, Unsafe):
                    yield start
                    continue
                try:
                    case = self._with_due_dtypes(self._with_scalars(start.checked.case, dtypes))
                    checked = self._checker.judged(case, start.checked.basis)
                    # A guess that nothing has checked is worth little.
                    if checked.is_accepted or find_op(case.op):
                        yield start._replace(checked=checked)
                except Unsafe as reason:
                    yield reason

    def _takes(self, name: str, dtype: str) -> bool:
        return any(
            one.name == name and dtype in (one.dtypes or (dtype,)) for one in self._signature.parameters
        )

    def _choices(self, name: str, dtype: str) -> list[Dtypes]:
        """The dtype for all that may have it; then for the inputs alone; then for the one parameter."""
        operands = [one for one in self._signature.parameters if one.kind != "attr"]
        is_index = all(
            family(one)[0] in ("int", "bool")
            for one in next(p for p in operands if p.name == name).dtypes or ()
        )
        usual = {one.name: _usual(one) for one in operands}
        alike = {one.name: dtype for one in operands if self._takes(one.name, dtype)}
        inputs = {one.name: dtype for one in self._signature.inputs if one.name in alike}
        choices = [usual | alike, usual | inputs, usual | {name: dtype}]
        return _distinct(choices[::-1] if is_index and name != operands[0].name else choices)

    def _targets(self, dtypes: Dtypes) -> Targets:
        return targets_of(
            self._signature, tuple((dtypes.get(one.name), None) for one in self._signature.tensors)
        )

    def _derived(self, donor: BoundCase, dtypes: Dtypes) -> Case:
        case = self._with_scalars(derived(donor, self._targets(dtypes), self._signature), dtypes)
        case = _as_stated(self._with_due_dtypes(case), donor.stated, self._signature)
        return placed(case, donor, self._chip or donor.chip, True, self._suite.to)

    def _with_scalars(self, case: Case, dtypes: Dtypes) -> Case:
        def typed(dtype: str | None, member: Any) -> Any:
            if not isinstance(member, Scalar) or dtype in (None, member.dtype):
                return member
            value = member.data.value if isinstance(member.data, Constant) else 2
            return replace(member, dtype=dtype, data=Constant(number_for(value, known_limits(dtype))))

        inputs = (map_members(partial(typed, dtypes.get(x.name or "")), [x])[0] for x in case.inputs)
        return replace(case, inputs=tuple(inputs))

    def _with_due_dtypes(self, case: Case) -> Case:
        """An API casts its result to the output's dtype, but its reference does not."""
        op = find_op(case.op, "api")
        due = output_dtypes(op, case) if op and case.outputs else []
        outputs = list(case.outputs or ())
        for place, dtype in enumerate(due if len(due) == len(outputs) else ()):
            output = outputs[place]
            if not isinstance(output, Tensor) or output.in_place is not None:
                continue
            if isinstance(dtype, str) and self._takes(output.name or "", dtype):
                outputs[place] = replace(output, dtype=dtype)
        return replace(case, outputs=case.outputs and tuple(outputs))


def _usual(parameter: Parameter) -> str:
    dtypes = parameter.dtypes or _COMMON
    return next((dtype for dtype in _COMMON if dtype in dtypes), dtypes[0])


def _distinct(choices: list[Dtypes]) -> list[Dtypes]:
    return [one for place, one in enumerate(choices) if one not in choices[:place]]


def _dtypes_of(case: Case) -> Dtypes:
    operands = (*(case.outputs or ()), *case.inputs)
    pairs = ((x.name, getattr(member, "dtype", None)) for x in operands for member in members([x]))
    return {name: dtype for name, dtype in pairs if name and dtype}


def _as_stated(bound: Case, donor: Case, signature: Signature) -> Case:
    """A plugin takes the arguments in the donor's order and under its names."""
    slots = match(donor, signature)
    sides: dict[str, list[Any]] = {"inputs": list(donor.inputs), "outputs": list(donor.outputs or ())}
    if slots is None:
        raise Unsafe(tr("the case does not fit the API's parameters"))
    pairs = [
        *zip(slots.outputs or (), bound.outputs or (), strict=False),
        *zip(slots.inputs, bound.inputs, strict=True),
    ]
    attrs = {attr.name: attr for attr in donor.attrs}
    for slot, operand in pairs:
        parts: list[Operand] = [operand] if len(slot.sources) == 1 else list(members([operand]))
        for (side, place), part in zip(slot.sources, parts, strict=False):
            old = sides[side][place]
            sides[side][place] = replace(part, name=old.name) if type(old) is type(part) else old
        if operand.name in attrs and isinstance(operand, Scalar) and isinstance(operand.data, Constant):
            attrs[operand.name] = attr_of(operand.name, operand.data.value)
    stated = tuple(attrs[attr.name] if attr.name else attr for attr in donor.attrs)
    outputs = donor.outputs and tuple(sides["outputs"])
    return replace(donor, inputs=tuple(sides["inputs"]), outputs=outputs, attrs=stated, compare=bound.compare)
