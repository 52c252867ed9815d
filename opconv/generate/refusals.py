"""For each check of an operator that can be reached, a case that breaks it and expects to fail."""

import math
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.convert.formats import traits_of
from opconv.generate.changes import Hints, single_changes
from opconv.generate.checking import Checker, Rejected
from opconv.generate.deriving import donors_among
from opconv.generate.editing import given, is_listed, main_shape, reshaped, with_value, without
from opconv.generate.placing import placed
from opconv.generate.request import tool_for_refusals
from opconv.generate.suite import Suite, Tried
from opconv.generate.targets import Unsafe
from opconv.model.case import Case, Expect, Operand, Shape, Source, Tensor, Tool
from opconv.model.data import Uniform
from opconv.model.walk import map_members, map_tensors
from opconv.operators.chips import chip_of
from opconv.operators.declared.signature import Signature
from opconv.operators.host.answers import Accepted, Evaluation, Refused, Site
from opconv.project.cases import BoundCase

_MOST_BASES = 3
_MOST_CHANGES = 400
_MOST_ELEMENTS = 2**20
_ODD_DTYPES = ("float32", "float16", "int32", "bool", "float64", "complex128", "uint16")
_ODD_VALUES: dict[str | None, tuple[Any, ...]] = {
    "int": (-77, 0, 1_000_003),
    "float": (-77.0, 0.0, 1e9),
    "string": ("unknown",),
    "list_int": ([-77], [77], [0, 0], [1] * 9),
}


class _Breaking(NamedTuple):
    case: Case
    origin: str


class RefusalFiller:
    """Each case is one change away from a case that the operator takes."""

    def __init__(self, suite: Suite, signature: Signature, chip: str | None, counted_for: str | None) -> None:
        self._suite, self._signature, self._chip, self._counted_for = suite, signature, chip, counted_for
        self._checker = Checker(suite.project, signature)
        self._to: Tool = suite.to or tool_for_refusals(signature.level)
        self._used: set[str] = set()

    def fill(self) -> None:
        suite, cases = self._suite, self._suite.meant_for(self._counted_for)
        answers = (suite.project.own_code.judge(one) for one in cases if one.stated.expect)
        broken = {answer.site for answer in answers if isinstance(answer, Refused)}
        found: dict[Site, _Breaking] = {}
        kinds = {donor.given: donor for donor in donors_among(cases, self._signature)[::-1]}
        for donor in islice(reversed(kinds.values()), _MOST_BASES):
            if donor.bound.stated.name not in self._used:
                self._used.add(donor.bound.stated.name)
                self._break(donor.bound, broken, found)
        for site, breaking in found.items():
            suite.keep(self._tried(breaking.case, site), breaking.origin)

    def _break(self, donor: BoundCase, broken: set[Site], found: dict[Site, _Breaking]) -> None:
        """A case that breaks a later check too would still fail once its own check is lost."""
        origin = self._suite.origin(donor)
        try:
            base = self._base(donor)
            if not self._checker.judged(base).is_accepted:
                return
        except Unsafe:
            return
        for case in islice(self._wrong_cases(base), _MOST_CHANGES):
            try:
                self._checker.judged(case)
            except Rejected as rejected:
                if rejected.refusal is None or (site := rejected.refusal.site) in broken:
                    continue
                case = replace(case, expect=Expect("failure"), note=f"{origin}; {rejected}")
                is_alone = self._breaks_only(self._checker.bound(case), site)
                if (is_alone or site not in found) and self._is_written_so(case, site):
                    note = case.note if is_alone else f"{case.note}; a later check may refuse it too"
                    found[site] = _Breaking(replace(case, note=note), origin)
                    broken.update([site] * is_alone)

    def _breaks_only(self, bound: BoundCase, site: Site) -> bool:
        return isinstance(self._suite.project.own_code.judge(bound, how=Evaluation(waived=site)), Accepted)

    def _is_written_so(self, case: Case, site: Site) -> bool:
        """Whether the same check refuses the case once it is written for the tool and read again."""
        try:
            answer = self._suite.project.own_code.judge(self._tried(case, site).bound)
        except Unsafe:
            return False
        return isinstance(answer, Refused) and answer.site == site

    def _tried(self, case: Case, site: Site) -> Tried:
        return self._suite.tried(case, ("refused", str(site[1])), self._to)

    def _base(self, donor: BoundCase) -> Case:
        """Nothing is compared, and no plugin may mend the call."""
        case = replace(donor.case, reference=None, compare=None, extras={})
        if not traits_of(self._to).states_outputs:
            case = replace(case, outputs=None, call=None)
        bare = replace(donor, stated=replace(donor.stated, source=Source(self._to)))
        if donor.found and donor.found.own_folder:
            home = self._suite.home(self._chip)
            bare = replace(bare, home=home, chip=chip_of(home))
        return placed(case, bare, self._chip, False, self._to)

    def _wrong_cases(self, base: Case) -> Iterator[Case]:
        signature = self._signature
        for case in chain(_out_of_bounds(base, signature), single_changes(base, signature, Hints())):
            dtypes = {name: tensor.dtype for name, tensor in given(base)}
            inputs = tuple(_whole(operand, dtypes, signature) for operand in case.inputs)
            case = replace(case, inputs=inputs)
            if all(math.prod(tensor.shape) <= _MOST_ELEMENTS for _, tensor in given(case)):
                yield case


def _whole(operand: Operand, dtypes: dict[str, str | None], signature: Signature) -> Operand:
    """A tensor that a change has made anew gets a dtype and data."""
    declared = next(one.dtypes for one in signature.inputs if one.name == operand.name)
    dtype = dtypes.get(operand.name or "") or (declared or ("float32",))[0]

    def whole(member: Any) -> Any:
        if not isinstance(member, Tensor):
            return member
        return replace(member, dtype=member.dtype or dtype, data=member.data or Uniform(0, 1))

    return map_members(whole, [operand])[0]


def _out_of_bounds(base: Case, signature: Signature) -> Iterator[Case]:
    """Changes that few operators take: too many axes, no elements, other dtypes and far values."""
    main = main_shape(base)
    for odd in ((1,) * (9 - len(main)) + main, (0, *main[1:]), (*main[:-1], 0), ()):
        yield _all_reshaped(base, main, odd)
    for parameter in signature.inputs:
        name = parameter.name
        if parameter.value_depend and name in dict(given(base)):
            yield from (with_value(base, parameter, value) for value in _ODD_VALUES["list_int"])
        if signature.level == "api" and not parameter.optional:
            yield without(base, name)
        yield reshaped(base, lambda shape: (*shape[:-1], shape[-1] + 1) if shape else (2,), name)
        yield reshaped(base, lambda shape: (1,) * (9 - len(shape)) + shape, name)
        yield reshaped(base, lambda shape: (0, *shape[1:]), name)
        for dtype in _ODD_DTYPES:
            yield replace(base, inputs=_retyped(base.inputs, name, dtype))
    for parameter in signature.attrs:
        yield from (with_value(base, parameter, value) for value in _ODD_VALUES.get(parameter.type, ()))
    for output in base.outputs or ():
        yield from (
            replace(base, outputs=_retyped(base.outputs or (), output.name, one)) for one in _ODD_DTYPES[:3]
        )
    for dtype in _ODD_DTYPES:
        yield map_tensors(lambda tensor, dtype=dtype: _as(tensor, dtype), base)  # type: ignore[misc]


def _all_reshaped(case: Case, old: Shape, new: Shape) -> Case:
    return map_tensors(
        lambda one: replace(one, shape=new) if one.shape == old and not is_listed(one) else one, case
    )


def _as(member: Any, dtype: str) -> Any:
    if not isinstance(member, Tensor) or is_listed(member):
        return member
    return replace(member, dtype=dtype, data=member.data and Uniform(0, 1))


def _retyped(operands: tuple[Operand, ...], name: str | None, dtype: str) -> tuple[Operand, ...]:
    return tuple(map_members(lambda one: _as(one, dtype), [x])[0] if x.name == name else x for x in operands)
