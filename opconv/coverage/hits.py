"""Which chips a case counts for, and which declared combination it hits on each."""

from collections.abc import Iterable

from opconv.model.case import Case, Tensor, members
from opconv.model.formats import PLAIN_FORMATS
from opconv.operators.declared.folders import SAME_ARCH
from opconv.operators.declared.signature import Found, Signature
from opconv.project.cases import Bound
from opconv.support.errors import OpconvError
from opconv.support.words import shown

# The role, name, dtype and stored format of each tensor parameter that a case gives.
Given = tuple[tuple[str, str | None, str | None, str], ...]


def declared_by_chip(found: Found | None) -> dict[str | None, Signature]:
    """The signature on each chip, where all its combinations are known. None stands for any chip."""
    if found is None or found.signature is None or found.unreadable:
        return {}
    chips: tuple[str | None, ...] = found.signature.chips or (None,)
    signatures = {chip: found.signature.on(chip) for chip in chips}
    return {chip: signature for chip, signature in signatures.items() if signature.extent == "columns"}


def check_chip(chip: str | None, declared: Iterable[str | None]) -> None:
    """A misspelt chip must not be measured on only those operators that name no chip."""
    named = sorted(set(filter(None, declared)))
    if chip and named and chip not in named:
        raise OpconvError(f"no operator here declares the chip {shown(chip)}, only {', '.join(named)}")


def can_cover(case: Case) -> bool:
    """A case that is not run, or that must fail, shows nothing to work."""
    return case.enabled and case.expect is None


def counts_for(case: Case, arch_chip: str | None, chip: str | None) -> bool:
    """Whether the case is run on `chip`. `arch_chip` is `chip_of` the case's home."""
    if chip is None:
        return True
    if arch_chip and chip != arch_chip and chip not in SAME_ARCH.get(arch_chip, ()):
        return False
    names = [name.lower() for name in case.chips]
    return f"-{chip}" not in names and (chip in names or all(name.startswith("-") for name in names))


def given_by(bound: Bound) -> Given | None:
    """All that `combination_hit` looks at, or None if the case does not fit its kernel's slots."""
    case = bound.case
    if case is bound.stated or case.level != "kernel":
        return None
    given = []
    for role, operands in (("input", case.inputs), ("output", case.outputs or ())):
        for operand in operands:
            # A kernel for a list is chosen by its first tensor.
            first = next((member for member in members([operand]) if isinstance(member, Tensor)), None)
            if first is not None:
                given.append((role, operand.name, first.dtype, first.stored_format))
    return tuple(given)


def combination_hit(given: Given | None, signature: Signature) -> int | None:
    """The place in `signature.combinations` of the one that is hit. Pass the signature on one chip.

    A case runs one kernel, so it hits one combination at most. A declared ND accepts any plain format,
    but an exact format goes first. Of those that differ only in tensors that are not given, the first is hit.
    """
    columns: dict[tuple[str, str | None], int] = {
        (tensor.role, tensor.name): column for column, tensor in enumerate(signature.tensors)
    }
    if given and not signature.outputs:  # it works in place, and a case may list those inputs as outputs
        given = tuple(one for one in given if one[0] == "input")
    if given is None or any((role, name) not in columns for role, name, _, _ in given):
        return None
    placed = [(columns[role, name], dtype, stored) for role, name, dtype, stored in given]
    fitting = []
    for place, row in enumerate(signature.combinations):
        inexact = 0
        for column, dtype, stored in placed:
            declared_dtype, declared_format = row[column]
            if dtype and declared_dtype and dtype != declared_dtype:
                break
            if declared_format not in (None, stored):
                if declared_format != "ND" or stored not in PLAIN_FORMATS:
                    break
                inexact += 1
        else:
            fitting.append((inexact, place))
    return min(fitting)[1] if fitting else None
