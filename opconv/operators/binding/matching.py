"""Which slot of a case is which parameter. It depends on the slots' kinds and names alone."""

from typing import NamedTuple

from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Scalar, Tensor, call_order
from opconv.model.names import operator_key
from opconv.operators.declared.signature import Parameter, Signature

Position = tuple[str, int]


class FilledParameter(NamedTuple):
    """A parameter and the operands of the case that fill it: none pads it, several make up a list."""

    parameter: Parameter
    sources: tuple[Position, ...]


class Match(NamedTuple):
    """`attrs` holds the attributes that are matched by place; the others go by name."""

    inputs: list[FilledParameter]
    outputs: list[FilledParameter] | None
    attrs: dict[int, Parameter]


def at(case: Case, position: Position) -> Operand | Attr:
    found: Operand | Attr = getattr(case, position[0])[position[1]]
    return found


def match(case: Case, signature: Signature) -> Match | None:
    """None if the slots do not fit."""
    if signature.level == "api":
        return _match_api(case, signature)
    inputs = _match_side(case, "inputs", signature.inputs)
    if inputs is not None and not signature.outputs:
        return Match(inputs, None, {})  # it works in place, and a case may name any results
    outputs = None if case.outputs is None else _match_side(case, "outputs", signature.outputs)
    if inputs is None or (outputs is None) != (case.outputs is None):
        return None
    return Match(inputs, outputs, {})


def _match_side(case: Case, side: str, parameters: tuple[Parameter, ...]) -> list[FilledParameter] | None:
    operands: tuple[Operand, ...] = getattr(case, side)
    lists = [parameter for parameter in parameters if parameter.is_list]
    spare = len(operands) - len(parameters)
    slots, start = [], 0
    for parameter in parameters:
        end = min(start + 1, len(operands))
        if start == end and not parameter.optional:
            return None
        if parameter.is_list and start < end and isinstance(operands[start], Tensor):
            # A list may be written as separate tensors: x0, x1 ..., or all that the others leave over.
            while end < len(operands) and operands[end].name == f"{parameter.name}{end - start}":
                end += 1
            if end == start + 1 and len(lists) == 1:
                end += max(spare, 0)
            if not all(isinstance(operand, Tensor) for operand in operands[start:end]):
                return None
        elif start < end and _contradicts(operands[start], parameter, parameters):
            return None
        slots.append(FilledParameter(parameter, tuple((side, place) for place in range(start, end))))
        start = end
    return slots if start == len(operands) else None


def _contradicts(item: Operand | Attr, parameter: Parameter, parameters: tuple[Parameter, ...]) -> bool:
    """The slot bears the name of another parameter."""
    return item.name != parameter.name and any(item.name == other.name for other in parameters)


def _fits(item: Operand | Attr, parameter: Parameter) -> bool:
    if isinstance(item, Attr) or parameter.kind == "attr":
        return isinstance(item, Attr) and parameter.kind == "attr"
    if isinstance(item, Absent):
        return True
    if isinstance(item, OperandList) != parameter.is_list:
        return False
    return not any(
        isinstance(one, Scalar if parameter.kind == "tensor" else Tensor) for one in _members(item)
    )


def _match_api(case: Case, signature: Signature) -> Match | None:
    try:
        order = call_order(case)
        # An output that overwrites an input is the same parameter as that input.
        order = [place for place in order if at(case, place) and not _in_place(case, place)]
    except (IndexError, ValueError):
        return None
    if len(set(order)) != len(order):
        return None
    operands = [place for place in order if place[0] != "attrs"]
    parameters = signature.parameters
    declared = [parameter for parameter in parameters if parameter.kind != "attr"]
    given = [parameter for parameter in declared if parameter.role != "output"]
    # Beside a full set of unnamed tensors, named attributes are keywords: a misspelt one must stay so.
    by_place = case.outputs is None and (
        any(attr.name is None for attr in case.attrs)
        or any(operand.name for operand in case.inputs)
        or len(operands) < len(declared)
        or not signature.outputs
    )
    attempts = []
    if by_place:
        attempts += [(order, [p for p in parameters if p.role != "output"]), (order, list(parameters))]
    attempts += [(operands, declared), (operands, given)]
    scalars = [parameter for parameter in declared if parameter.kind == "scalar"]
    tensors = list(signature.tensors)
    if scalars and len(case.inputs) >= len(scalars):
        last = [("inputs", place) for place in range(len(case.inputs) - len(scalars), len(case.inputs))]
        attempts.append(([place for place in operands if place not in last] + last, tensors + scalars))
    names = {at(case, place).name for place in operands}
    attempts += [(operands, [p for p in declared if p.name in names]), (operands, tensors)]

    for places, wanted in attempts:
        if len(places) != len(wanted):
            continue
        pairs = list(zip(places, wanted, strict=True))
        if not all(_fits(at(case, s), p) and not _contradicts(at(case, s), p, parameters) for s, p in pairs):
            continue
        attrs = {place[1]: parameter for place, parameter in pairs if place[0] == "attrs"}
        # Where attributes do not line up, their order is still part of the call and must not be lost.
        if by_place and places is not order and not _in_declared_order(case, order, dict(pairs), signature):
            return None
        return _directed(case, signature, [pair for pair in pairs if pair[0][0] != "attrs"], attrs)
    return None


def _in_declared_order(
    case: Case, order: list[Position], matched: dict[Position, Parameter], signature: Signature
) -> bool:
    """Declared parameters come in their order, and whatever the API does not have comes after them."""
    ranks = {operator_key(parameter.name): rank for rank, parameter in enumerate(signature.parameters)}
    names = [matched[place].name if place in matched else at(case, place).name for place in order]
    found = [ranks.get(operator_key(name), len(signature.parameters)) for name in names if name]
    return len(found) == len(names) and found == sorted(found)


def _in_place(case: Case, position: Position) -> bool:
    return any(isinstance(one, Tensor) and one.in_place is not None for one in _members(at(case, position)))


def _directed(
    case: Case, signature: Signature, pairs: list[tuple[Position, Parameter]], attrs: dict[int, Parameter]
) -> Match | None:
    rank = {parameter.name: place for place, parameter in enumerate(signature.parameters)}
    slots = sorted(
        (FilledParameter(p, (place,)) for place, p in pairs), key=lambda slot: rank[slot.parameter.name]
    )
    if case.outputs is None:
        outputs = [slot for slot in slots if slot.parameter.role != "input"]
        if len(outputs) != len(signature.outputs) or not outputs:
            return Match(slots, None, attrs)
        return Match([slot for slot in slots if slot.parameter.role != "output"], outputs, attrs)

    # What the case states about direction stands.
    inputs = [slot for slot in slots if slot.sources[0][0] == "inputs"]
    outputs = [slot for slot in slots if slot.sources[0][0] == "outputs"]
    overwriting = [("outputs", n) for n in range(len(case.outputs)) if _in_place(case, ("outputs", n))]
    if overwriting:
        owners = [slot for slot in inputs for _ in _members(at(case, slot.sources[0]))]
        by_source = sorted(owners, key=lambda slot: slot.sources)
        for place in overwriting:
            first = _members(at(case, place))[0]
            if not isinstance(first, Tensor) or first.in_place is None or first.in_place >= len(by_source):
                return None
            outputs.append(FilledParameter(by_source[first.in_place].parameter, (place,)))
        outputs.sort(key=lambda slot: slot.sources)
    else:
        inputs += [
            slot
            for slot in outputs
            if slot.parameter.name.endswith("Ref") and not isinstance(at(case, slot.sources[0]), Absent)
        ]
        inputs.sort(key=lambda slot: rank[slot.parameter.name])
    return Match(inputs, outputs, attrs)


def _members(item: Operand | Attr) -> tuple[Operand | Attr, ...]:
    return item.items if isinstance(item, OperandList) else (item,)
