"""Turning one case into a case for another combination, and choosing the case to start from."""

import math
from collections.abc import Iterable
from itertools import count
from typing import NamedTuple

from msgspec import UNSET
from msgspec.structs import replace

from opconv.generate.attributes import attrs_for, names_dtype
from opconv.generate.formats import check_packing, in_formats
from opconv.generate.meanings import group_ends
from opconv.generate.sizes import MOST_ELEMENTS, shrunk, with_due_outputs
from opconv.generate.targets import Target, Targets, Unsafe, changed, check_dtypes, family
from opconv.generate.tolerances import compare_for
from opconv.generate.values import data_for
from opconv.language import tr
from opconv.model.case import Attr, Case, Member, Operand, OperandList, Tensor
from opconv.model.data import NON_FINITE, Constant, Uniform
from opconv.model.walk import members, tensors
from opconv.operators.binding.binder import bind
from opconv.operators.declared.signature import Signature
from opconv.project.cases import BoundCase
from opconv.project.hits import Given, can_cover, given_by

# Of the cases with the same dtypes and formats, only the best are tried.
_MOST_ALIKE = 50
_FEWEST_ELEMENTS = 2**6
_MOST_AXES = 64  # no tool runs more, and the size of such a tensor could take minutes to work out


class Donor(NamedTuple):
    """A case to start from, bound for the chip. `oddness` is how far it is from a small, plain test."""

    bound: BoundCase
    given: Given
    oddness: float


def donors_among(cases: Iterable[BoundCase], signature: Signature) -> list[Donor]:
    alike: dict[Given, list[Donor]] = {}
    for one in cases:
        if any(len(tensor.shape) > _MOST_AXES for _, tensor in tensors(one.stated)):
            continue
        if one.signature is not signature:
            one = replace(one, case=bind(one.stated, signature), signature=signature)
        if can_cover(one.case) and (given := _given(one)) is not None:
            alike.setdefault(given, []).append(Donor(one, given, _oddness(one.case, signature)))
    best = (donor for group in alike.values() for donor in sorted(group, key=_order)[:_MOST_ALIKE])
    return sorted(best, key=_order)


def _order(donor: Donor) -> tuple[float, int, str]:
    """It does not depend on the order in which the files were read."""
    name = donor.bound.stated.name
    return donor.oddness, len(name), name


def _given(bound: BoundCase) -> Given | None:
    """An API's tensors are told apart as a kernel's are."""
    as_kernel = replace(bound, case=replace(bound.case, level="kernel"))
    return given_by(as_kernel) if bound.is_bound else None


def _oddness(case: Case, signature: Signature) -> float:
    given = [tensor for _, tensor in tensors(case)]
    sizes = [math.prod(tensor.shape) for tensor in given] or [1]
    bits = math.log2(max(sum(sizes), 1))
    oddness = max(bits - math.log2(MOST_ELEMENTS), 2 * (math.log2(_FEWEST_ELEMENTS) - bits), 0) + bits / 100
    oddness += 20 * (0 in sizes) + 3 * any(map(_has_special_data, given))
    defaults = {attr.name: attr.default for attr in signature.attrs if not names_dtype(attr)}
    for attr in case.attrs:
        is_unusual = defaults.get(attr.name or "", UNSET) not in (UNSET, attr.value)
        oddness += 10 if attr.type == "float" and attr.value in NON_FINITE else is_unusual / 2
    return oddness


def _has_special_data(tensor: Tensor) -> bool:
    data = tensor.data
    if isinstance(data, Constant):
        return data.value in NON_FINITE or (math.prod(tensor.shape) > 1 and not tensor.const)
    return isinstance(data, Uniform) and any(value in NON_FINITE for value in data.include)


def distance(donor: Donor, targets: Targets) -> float:
    """How much must change, and how odd the case is to begin with. The nearest donor is tried first."""
    steps = set()
    for role, name, dtype, stored in donor.given:
        if target := targets.get((role, name)):
            if target.dtype not in (None, dtype):
                is_kin = family(dtype) == family(target.dtype)
                steps.add((dtype, target.dtype, 1 if is_kin else 3 + 3 * (not target.carried)))
            if target.format not in (None, stored) and target.parameter.formats != ("ND",):
                steps.add((stored, target.format, 3))
    return donor.oddness + sum(cost for _, _, cost in steps)


def derived(donor: BoundCase, targets: Targets, signature: Signature) -> Case:
    """The donor's bound case with the dtypes and formats of the targets, and all that depends on them."""
    old = shrunk(with_due_outputs(donor.case), targets)
    if old.reference and old.reference.kind == "files":
        raise Unsafe(tr("the expected outputs are read from files"))
    check_dtypes(old, targets)
    moved = in_formats(old, targets)

    def retyped(tensor: Tensor, target: Target) -> Tensor:
        data = data_for(tensor, target, old.op, targets) if target.is_input else None
        if target.is_index and isinstance(data, Uniform):  # drawn ends would not rise
            data = group_ends(moved, tensor, target.name) or data
        return replace(tensor, dtype=target.dtype or tensor.dtype, data=data, dynamic=None)

    case = changed(moved, targets, retyped)
    if case.outputs and not signature.outputs:
        case = replace(case, outputs=_results(case, old))
    check_packing(case, old, targets)
    attrs = _as_stated(attrs_for(moved, targets, signature), donor, signature)
    return replace(case, attrs=attrs, compare=compare_for(case, old))


def _results(case: Case, donor: Case) -> tuple[Operand, ...]:
    """A kernel without outputs works in place, and its cases list the inputs that it overwrites."""
    before, after = list(members(donor.inputs)), list(members(case.inputs))
    places = count()

    def following(output: Member) -> Member:
        place = next(places)
        if not isinstance(output, Tensor):
            return output
        place = place if output.in_place is None else output.in_place
        old, new = (before[place], after[place]) if place < len(before) else (None, None)
        if not isinstance(old, Tensor) or not isinstance(new, Tensor) or old.shape != output.shape:
            raise Unsafe(tr("the case has outputs that the operator does not declare"))
        return replace(output, dtype=new.dtype, shape=new.shape, format=new.format, storage=new.storage)

    return tuple(
        replace(output, items=tuple(map(following, output.items)))
        if isinstance(output, OperandList)
        else following(output)
        for output in donor.outputs or ()
    )


def _as_stated(attrs: Iterable[Attr], donor: BoundCase, signature: Signature) -> tuple[Attr, ...]:
    """A golden takes attributes under the donor's names, and need not expect one that was left out."""
    names = {
        (signature.parameter_for(attr.name or "") or attr).name: attr.name for attr in donor.stated.attrs
    }
    return tuple(
        replace(attr, name=names.get(attr.name, attr.name))
        for attr in attrs
        if attr.name in names or attr not in donor.case.attrs
    )
