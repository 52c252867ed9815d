"""What each tensor of a case must become, and which changes of dtype keep the case valid."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple

from msgspec.structs import replace

from opconv.language import tr
from opconv.model.case import Case, Operand, OperandList, Tensor
from opconv.model.dtypes import DTYPES, DType
from opconv.model.walk import members
from opconv.operators.declared.signature import Combination, Parameter, Signature

WIDE_FLOATS = ("float", 16)


class Unsafe(Exception):
    """Why a case cannot be turned into one for the combination without guessing."""


class Target(NamedTuple):
    """One parameter in the wanted combination. None leaves its dtype or format as it is.

    `formats` are all that are declared for it with these dtypes. A dtype is `carried` if a required input
    and an output share it in every combination, as those of a transposition do. An index, a size or the
    like is an integer in all of them.
    """

    parameter: Parameter
    dtype: str | None
    format: str | None
    formats: frozenset[str | None]
    carried: bool
    is_index: bool

    @property
    def name(self) -> str:
        return self.parameter.name

    @property
    def is_input(self) -> bool:
        return self.parameter.role == "input"

    @property
    def varies(self) -> bool:
        return len(self.parameter.dtypes or ()) > 1


# By role and name, since an output that is updated in place has its input's name.
Targets = dict[tuple[str, str | None], Target]


def targets_of(signature: Signature, combination: Combination) -> Targets:
    whole = [_is_whole(parameter) for parameter in signature.tensors]
    dtypes = [dtype for dtype, _ in combination]
    siblings = [row for row in signature.combinations if [dtype for dtype, _ in row] == dtypes]
    targets: Targets = {}
    for place, (parameter, carried) in enumerate(zip(signature.tensors, _carried(signature), strict=True)):
        # Where every tensor is an integer, as in a bitwise operator, they hold plain values.
        is_index = whole[place] and not (carried and all(whole))
        rivals = frozenset(row[place][1] for row in siblings)
        for side in _sides(parameter):
            targets[side.role, side.name] = Target(side, *combination[place], rivals, carried, is_index)
    return targets


def _sides(parameter: Parameter) -> list[Parameter]:
    if parameter.role != "inout":
        return [parameter]
    return [replace(parameter, role="input"), replace(parameter, role="output")]


def _is_whole(parameter: Parameter) -> bool:
    return {DTYPES[name].kind if name in DTYPES else None for name in parameter.dtypes or ()} == {"int"}


@lru_cache(16)
def _carried(signature: Signature) -> list[bool]:
    columns = [
        tuple(row[place][0] for row in signature.combinations) for place in range(len(signature.tensors))
    ]
    pairs = list(zip(signature.tensors, columns, strict=True))
    taken = {column for tensor, column in pairs if tensor.role == "input" and not tensor.optional}
    given = {column for tensor, column in pairs if tensor.role != "input"}
    return [len(set(column)) > 1 and column in taken and column in given for column in columns]


def paired(case: Case, targets: Targets) -> Iterator[tuple[Tensor, Target]]:
    """Each tensor of a bound case, with its target."""
    for role, operands in (("input", case.inputs), ("output", case.outputs or ())):
        for operand in operands:
            if target := targets.get((role, operand.name)):
                yield from ((item, target) for item in members([operand]) if isinstance(item, Tensor))


def changed(case: Case, targets: Targets, change: Callable[[Tensor, Target], Tensor]) -> Case:
    """The bound case with `change` applied to each tensor."""

    def one(role: str, operand: Operand) -> Operand:
        target = targets.get((role, operand.name))
        if target and isinstance(operand, OperandList):
            items = (change(item, target) if isinstance(item, Tensor) else item for item in operand.items)
            return replace(operand, items=tuple(items))
        return change(operand, target) if target and isinstance(operand, Tensor) else operand

    inputs = tuple(one("input", operand) for operand in case.inputs)
    return replace(
        case, inputs=inputs, outputs=case.outputs and tuple(one("output", x) for x in case.outputs)
    )


def known_limits(name: str | None) -> DType:
    if name not in DTYPES:
        raise Unsafe(
            tr("the values of {name} are not known", name=name) if name else tr("a tensor has no dtype")
        )
    return DTYPES[name]


def family(name: str | None) -> tuple[str, int]:
    """Dtypes of one family stand in for each other: the wide floats, the 8-bit floats, the wide integers."""
    dtype = DTYPES.get(name or "")
    if dtype is None or name == "float8_e8m0":
        return name or "", 0
    return dtype.kind, min(dtype.bits, 16)


def check_dtypes(case: Case, targets: Targets) -> None:
    """Refuse a change of dtype that would also change what a tensor means."""
    has_modes = any(target.parameter.optional and target.is_input for target in targets.values())
    for tensor, target in paired(case, targets):
        old, new = tensor.dtype, target.dtype or tensor.dtype
        if old == new or target.carried:
            continue
        change = tr("{target} would go from {old} to {new}", target=target.name, old=old, new=new)
        if "float8_e8m0" in (old, new):
            raise Unsafe(tr("{change}, and block scales have a shape of their own", change=change))
        if "uint1" in (old, new) and "mask" in target.name:
            raise Unsafe(tr("{change}, and a mask of bits has a shape of its own", change=change))
        if has_modes and _selects_mode(target, old, new):
            raise Unsafe(tr("{change}, which may call for other optional inputs", change=change))


def _selects_mode(target: Target, old: str | None, new: str | None) -> bool:
    """In quantised operators, these dtypes decide which scales and offsets must be given."""
    if not target.is_input:
        return (family(old) == WIDE_FLOATS) != (family(new) == WIDE_FLOATS)
    if target.is_index or (target.parameter.optional and "scale" not in target.name):
        return False
    return family(old) != family(new)
