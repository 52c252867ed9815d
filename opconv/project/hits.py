"""Which chips a case counts for, and which declared combination it hits on each."""

from collections.abc import Iterable

from opconv.language import tr
from opconv.model.case import Case, Tensor
from opconv.model.walk import members
from opconv.operators.chips import arch_chips, selected_chips
from opconv.operators.declared.combinations import accepts_format, matching
from opconv.operators.declared.signature import Combination, Found, Signature
from opconv.project.cases import BoundCase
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
        raise OpconvError(
            tr(
                "no operator here declares the chip {chip}, only {named}",
                chip=shown(chip),
                named=", ".join(named),
            )
        )


def can_cover(case: Case) -> bool:
    """Whether the case itself could show something to work, in a file that is run."""
    return case.enabled and case.expect is None


def is_meant_for(bound: BoundCase, chip: str | None) -> bool:
    """Whether a case states its combination for this chip, whether or not it will run there."""
    case = bound.stated
    own = arch_chips(bound.chip) if bound.chip else None
    if not case.chips or any(map(bound.runs_on, own or [None])):
        return bound.runs_on(chip)
    # It runs on no chip. Its folder says which it is meant for, or else its misspelt names do.
    return chip is None or chip in (own or selected_chips(case))


def why_unmatched(given: Given | None, signature: Signature) -> str:
    """Why a case hits no combination."""
    tensors = {(tensor.role, tensor.name): tensor for tensor in signature.tensors}
    if given is None:
        return tr("its inputs or outputs do not fit the operator's parameters")
    for role, name, dtype, stored in given:
        tensor = tensors.get((role, name))  # type: ignore[arg-type]
        if tensor is None:
            if role == "input" or signature.outputs:
                return tr("{name} is not declared on this chip", name=name)
        elif dtype and tensor.dtypes and dtype not in tensor.dtypes:
            return tr("{name} is {dtype}, which is not declared for it", name=name, dtype=dtype)
        elif tensor.formats and not any(accepts_format(one, stored) for one in tensor.formats):
            return tr("{name} is stored as {stored}, which is not declared for it", name=name, stored=stored)
    return tr("each dtype and format is declared, but not in this combination")


def given_by(bound: BoundCase) -> Given | None:
    """All that `combination_hit` looks at, or None if the case does not fit its kernel's slots."""
    case = bound.case
    if not bound.is_bound or case.level != "kernel":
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
    dtypes = [(column, [dtype]) for column, dtype, _ in placed if dtype]
    formats = [(column, stored) for column, _, stored in placed]

    def inexact(row: Combination) -> int:
        return sum(row[column][1] not in (None, stored) for column, stored in formats)

    fitting = matching(signature, dtypes, formats)
    return signature.combinations.index(min(fitting, key=inexact)) if fitting else None
