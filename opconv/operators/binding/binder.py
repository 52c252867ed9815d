"""Adding to a case what only its operator knows."""

from collections import Counter
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from msgspec import UNSET
from msgspec.structs import replace

from opconv.model.case import Absent, Attr, Case, Member, Operand, OperandList, Scalar, Tensor, call_order
from opconv.model.data import Constant, File, Values, is_number
from opconv.model.dtypes import DTYPES
from opconv.model.walk import map_members, members, with_members
from opconv.operators.binding.matching import FilledParameter, Match, at, match
from opconv.operators.declared.combinations import matching
from opconv.operators.declared.signature import Parameter, Signature

_MAX_PLANS = 4096
_HOLDING_TYPES = {"bool": ("bool",), "int": ("int", "float"), "float": ("float",)}


class _Plan(NamedTuple):
    """What binding does to every case with one pattern of slots."""

    slots: Match
    attrs: list[tuple[int, str | None] | Attr]  # a stated attribute's place and new name, or a default
    values: dict[int, int]  # an attribute's place, and the place of the input that it gives values to
    overwrites: list[tuple[int, int]]  # an output's place, and the place of the input that it overwrites
    call: tuple[str, ...] | None


_plans: WeakKeyDictionary[Signature, dict[tuple[Any, ...], _Plan | None]] = WeakKeyDictionary()


def bind(case: Case, signature: Signature) -> Case:
    """The case with named slots, constant inputs, direction, call order and defaults.

    Whatever does not match stays. If the slots do not fit the signature, the result `is` the case.
    """
    if case.level != signature.level:
        return case
    bound = _bind(case, signature)
    if bound is None and (plain := _with_plain_values(case, signature)):
        bound = _bind(plain, signature)
    return bound or case


def _with_plain_values(case: Case, signature: Signature) -> Case | None:
    """A call by position, with an attribute for each scalar that stands where the API takes a number."""
    given = [parameter for parameter in signature.parameters if parameter.role != "output"]
    count = len(case.inputs) + len(case.attrs)
    if case.level != "api" or case.outputs is not None or count != len(given):
        return None
    inputs: list[Operand] = []
    attrs: list[Attr] = []
    call = []
    for position, parameter in zip(call_order(case), given, strict=False):
        item = at(case, position)
        if isinstance(item, Scalar):
            item = _as_attr(item, parameter) or item
        if isinstance(item, Attr):
            call.append(f"attrs[{len(attrs)}]")
            attrs.append(item)
        else:
            call.append(f"inputs[{len(inputs)}]")
            inputs.append(item)
    changed = len(attrs) > len(case.attrs)
    return replace(case, inputs=tuple(inputs), attrs=tuple(attrs), call=tuple(call)) if changed else None


def _as_attr(scalar: Scalar, parameter: Parameter) -> Attr | None:
    """None unless the parameter is a plain one that holds whatever the scalar may be."""
    dtype = DTYPES.get(scalar.dtype or "")
    if not dtype or not scalar.data or parameter.type not in _HOLDING_TYPES.get(dtype.kind, ()):
        return None
    if isinstance(scalar.data, Constant):
        value = bool(scalar.data.value) if dtype.kind == "bool" else scalar.data.value
        return Attr(name=scalar.name, type=dtype.kind, value=value)
    return Attr(name=scalar.name, type=dtype.kind, data=scalar.data)


def _bind(case: Case, signature: Signature) -> Case | None:
    plans = _plans.get(signature)
    if plans is None or len(plans) > _MAX_PLANS:
        plans = _plans[signature] = {}
    pattern = (
        _pattern(case.inputs),
        None if case.outputs is None else _pattern(case.outputs),
        case.call,
        *[attr.name for attr in case.attrs],
    )
    try:
        plan = plans[pattern]
    except KeyError:
        plan = plans[pattern] = _plan(case, signature)
    return None if plan is None else _apply(plan, case, signature)


def _pattern(operands: tuple[Operand, ...]) -> tuple[Any, ...]:
    return tuple(
        [
            (operand.name, operand.in_place)
            if type(operand) is Tensor
            else (
                operand.name,
                type(operand),
                _pattern(operand.items) if type(operand) is OperandList else (),
            )
            for operand in operands
        ]
    )


def _plan(case: Case, signature: Signature) -> _Plan | None:
    slots = match(case, signature)
    if slots is None:
        return None
    targets = [
        slots.attrs.get(place) or signature.parameter_for(attr.name or "")
        for place, attr in enumerate(case.attrs)
    ]
    claims = Counter(target.name for target in targets if target)
    inputs = {slot.parameter.name: place for place, slot in enumerate(slots.inputs)}
    stated, values = {}, {}
    for place, target in enumerate(targets):
        if target is None or claims[target.name] > 1:
            continue  # two keys for one parameter both stay as they are
        if target.role == "attr":
            stated[target.name] = place
        elif target.name in inputs:
            values[place] = inputs[target.name]

    attrs: list[tuple[int, str | None] | Attr] = []
    names = []
    for declared in signature.attrs:
        if declared.name in stated:
            attrs.append((stated[declared.name], declared.name))
        elif declared.optional and declared.default is not UNSET and _may_default(declared, claims, case):
            attrs.append(Attr(name=declared.name, type=declared.type or "any", value=declared.default))
        else:
            continue
        names.append(declared.name)
    placed = set(stated.values())
    attrs += [(place, attr.name) for place, attr in enumerate(case.attrs) if place not in placed]

    if signature.level == "kernel" and case.call and not all(attr.name for attr in case.attrs):
        return None  # only the call tells what an attribute without a name is
    outputs = slots.outputs or []
    overwrites = [
        (place, inputs[slot.parameter.name])
        for place, slot in enumerate(outputs)
        if slot.parameter.name in inputs
    ]
    if signature.level == "kernel" and any(
        isinstance(member, Tensor) and member.in_place is not None for member in members(case.outputs or ())
    ):
        overwrites = []
    return _Plan(slots, attrs, values, overwrites, _call(signature, slots, names))


def _may_default(declared: Parameter, claims: Counter[str], case: Case) -> bool:
    # An attribute without a name might be this one.
    return declared.name not in claims and all(attr.name for attr in case.attrs)


def _call(signature: Signature, slots: Match, attrs: list[str]) -> tuple[str, ...] | None:
    if signature.level == "kernel":
        return None
    steps: dict[str, str] = {}
    sides = {
        "inputs": [slot.parameter.name for slot in slots.inputs],
        "attrs": attrs,
        "outputs": [slot.parameter.name for slot in slots.outputs or ()],
    }
    plain = []
    for side, names in sides.items():
        for place, name in enumerate(names):
            plain.append(f"{side}[{place}]")
            steps.setdefault(name, plain[-1])
    call = [steps[parameter.name] for parameter in signature.parameters if parameter.name in steps]
    return None if call == plain[: len(call)] else tuple(call)


def _apply(plan: _Plan, case: Case, signature: Signature) -> Case:
    inputs = [_operand(case, slot) for slot in plan.slots.inputs]
    moved = set()
    for place, target in plan.values.items():
        constant = plan.slots.inputs[target].parameter.value_depend
        if given := _with_value(inputs[target], case.attrs[place].value, constant):
            inputs[target] = given
            moved.add(place)

    attrs = []
    for step in plan.attrs:
        if isinstance(step, Attr):
            attrs.append(step)
        elif step[0] not in moved:
            attr = case.attrs[step[0]]
            attrs.append(attr if attr.name == step[1] else replace(attr, name=step[1]))

    outputs = None
    if plan.slots.outputs is not None:
        outputs = [_operand(case, slot) for slot in plan.slots.outputs]
        if signature.level == "api":
            outputs = list(map_members(_without_data, outputs))
        for place, target in plan.overwrites:
            start = sum(1 for _ in members(inputs[:target]))
            outputs[place] = _overwriting(outputs[place], inputs[target], start)

    operands = inputs + (outputs or [])
    for member in members(operands):
        if type(member) is not Absent and member.dtype is None:  # type: ignore[union-attr]
            operands = _with_dtypes(operands, plan.slots.inputs + (plan.slots.outputs or []), signature)
            inputs, outputs = operands[: len(inputs)], outputs and operands[len(inputs) :]
            break
    stated = case.outputs if outputs is None else tuple(outputs)
    return replace(case, inputs=tuple(inputs), outputs=stated, attrs=tuple(attrs), call=plan.call)


def _operand(case: Case, slot: FilledParameter) -> Operand:
    parameter, sources = slot
    if not sources:
        return Absent(parameter.name)
    side, first = sources[0]
    operands = getattr(case, side)
    operand: Operand = operands[first]
    if parameter.is_list and type(operand) is Tensor:
        return OperandList(name=parameter.name, items=operands[first : first + len(sources)])
    return operand if operand.name == parameter.name else replace(operand, name=parameter.name)


def _with_value(operand: Operand, value: Any, constant: bool) -> Operand | None:
    """None if the operand cannot take the value."""
    if isinstance(operand, OperandList):
        values = value if isinstance(value, list) else [value] * len(operand.items)
        if not values or len(values) != len(operand.items):
            return None
        items = [_with_value(item, one, constant) for item, one in zip(operand.items, values, strict=True)]
        return None if None in items else with_members(operand, items)
    if isinstance(operand, Scalar):
        return replace(operand, data=Constant(value)) if is_number(value) else None
    if isinstance(operand, Tensor) and (isinstance(value, list) or is_number(value)):
        if isinstance(operand.data, File | Values):
            return None  # it has contents of its own, and both are kept
        data = Values(value) if isinstance(value, list) else Constant(value)
        return replace(operand, data=data, const=operand.const or constant)
    return None


def _without_data(operand: Operand) -> Operand:
    return replace(operand, data=None) if isinstance(operand, Tensor) and operand.data else operand


def _overwriting(output: Operand, target: Operand, start: int) -> Operand:
    written, read = list(members([output])), list(members([target]))
    if len(written) != len(read):
        return output
    items = [
        replace(one, in_place=start + place) if isinstance(one, Tensor) and isinstance(other, Tensor) else one
        for place, (one, other) in enumerate(zip(written, read, strict=True))
    ]
    return with_members(output, items)


def _with_dtypes(
    operands: list[Operand], slots: list[FilledParameter], signature: Signature
) -> list[Operand]:
    """Fill each missing dtype that the parameter, or the dtypes beside it, leave no choice about."""
    if signature.extent not in ("columns", "sets"):
        return operands
    places = {(tensor.role, tensor.name): place for place, tensor in enumerate(signature.tensors)}
    columns = [places.get((slot.parameter.role, slot.parameter.name), 0) for slot in slots]
    stated = ({getattr(member, "dtype", None) for member in members([one])} - {None} for one in operands)
    rows = matching(signature, zip(columns, stated, strict=True))

    def filled(member: Member, choices: set[str | None]) -> Member:
        if isinstance(member, Absent) or member.dtype is not None or len(choices) != 1:
            return member
        return replace(member, dtype=next(iter(choices)))

    result = []
    for operand, slot, column in zip(operands, slots, columns, strict=True):
        choices = {row[column][0] for row in rows} or set(slot.parameter.dtypes or ())
        result.append(with_members(operand, [filled(member, choices) for member in members([operand])]))
    return result
