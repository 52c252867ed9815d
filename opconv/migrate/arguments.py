"""Which parameter of an aclnn API each argument of a case fills."""

import json
from collections.abc import Iterable
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.formats import traits_of
from opconv.convert.losses import NeedsEntry
from opconv.convert.shared.attributes import attr_of, typed
from opconv.language import tr
from opconv.migrate.differences import Note, retyped
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Scalar, call_order, tool_of
from opconv.model.data import Constant, is_number, jsonable
from opconv.model.names import parameter_key
from opconv.model.walk import members
from opconv.operators.binding.assembling import Argument, Arguments
from opconv.operators.binding.binder import bind
from opconv.operators.declared.signature import Parameter, Signature
from opconv.support.settings import ApiMapping
from opconv.support.words import shown

_SCALAR_DTYPES = {bool: "bool", int: "int64"}


def needs_entry(field: str, op: str, why: str, *lines: str) -> Unreadable:
    """A refusal that shows what to write in the settings."""
    refusal = NeedsEntry(field, tr("{why}; complete this entry in opconv.toml:", why=why))
    refusal.entry = (f"[convert.{_toml_key(op)}]", *lines)
    return refusal


def arguments_of(case: Case, signature: Signature, mapping: ApiMapping, notes: list[Note]) -> Arguments:
    """The arguments by parameter, in C order. Outputs that the case does not state are left out."""
    _check_entry(mapping, signature)
    given = _by_name(case, signature, mapping, notes)
    arguments: Arguments = {}
    missing = []
    for parameter in signature.parameters:
        name = parameter.name
        argument = _with_mapped_value(given.get(name), name, mapping.values.get(name, UNSET), notes)
        if argument is not None:
            arguments[name] = _fitted(argument, parameter, case.op, notes)
        elif parameter.optional and parameter.role != "output":
            arguments[name] = attr_of(name, None) if parameter.kind == "attr" else Absent(name)
        elif parameter.role != "output":
            missing.append(parameter)
    if tensors := [parameter.name for parameter in missing if parameter.kind == "tensor"]:
        raise Unreadable(
            "inputs",
            tr("{op} takes {tensors}, which the case does not give", op=case.op, tensors=", ".join(tensors)),
        )
    if missing:
        why = tr(
            "{op} takes {missing}, which the case does not give",
            op=case.op,
            missing=", ".join(p.name for p in missing),
        )
        raise needs_entry("attrs", case.op, why, *(f'values.{p.name} = "?"' for p in missing))
    return arguments


def _check_entry(mapping: ApiMapping, signature: Signature) -> None:
    """A misspelt or unfinished entry must not be passed over."""
    if not mapping.values and not mapping.arguments:
        return
    names = [parameter.name for parameter in signature.parameters]
    plain = set(map(parameter_key, names))
    faults = [f"values.{name}" for name in mapping.values if name not in names]
    faults += [
        f"arguments.{key}"
        for key, name in mapping.arguments.items()
        if name and parameter_key(name) not in plain
    ]
    if faults:
        message = tr(
            "{faults} under [convert.{op}] names none of its parameters: {names}",
            faults=faults[0],
            op=signature.op,
            names=", ".join(names),
        )
        raise Unreadable(None, message)
    for name, value in mapping.values.items():
        if "?" in (value.values() if isinstance(value, dict) else [value]):
            raise Unreadable(
                None, tr('values.{name} under [convert.{op}] still has its "?"', name=name, op=signature.op)
            )


def check_directions(bound: Case, signature: Signature, notes: list[Note]) -> None:
    """A case that states its outputs must agree with the signature on which tensors those are."""
    declared = {parameter.name for parameter in signature.outputs}
    stated = {operand.name for operand in bound.outputs or ()}
    known = {parameter.name for parameter in signature.tensors}
    for operand in (*bound.inputs, *bound.outputs) if bound.outputs is not None else ():
        if operand.name in known and (operand.name in declared) != (operand.name in stated):
            role = tr("an output") if operand.name in declared else tr("only an input")
            message = tr(
                "{operand} is {role} of {op}, and the case says otherwise",
                operand=operand.name,
                role=role,
                op=signature.op,
            )
            if isinstance(operand, Absent) or operand.name in {p.name for p in signature.inputs} & declared:
                notes.append(Note("outputs", "approximated", message))
            else:
                raise Unreadable("outputs", message)


def _listed(case: Case) -> list[Argument]:
    """The arguments in call order. An output that overwrites an input is no argument of its own."""
    listed = [getattr(case, side)[place] for side, place in call_order(case)]
    return [
        argument
        for argument in listed
        if isinstance(argument, Attr)
        or all(getattr(item, "in_place", None) is None for item in members([argument]))
    ]


def _labels(arguments: list[Argument]) -> list[str]:
    return [argument.name or str(place) for place, argument in enumerate(arguments)]


def _by_name(case: Case, signature: Signature, mapping: ApiMapping, notes: list[Note]) -> Arguments:
    known = {parameter_key(parameter.name): parameter.name for parameter in signature.parameters}
    stated = _listed(case)
    labels = _labels(stated)
    wanted = [mapping.arguments.get(label, label) for label in labels]
    if any(name and parameter_key(name) not in known for name in wanted):
        stated, wanted = _by_position(case, signature, mapping, wanted, known)
        labels = [argument.name or "" for argument in stated]
    given: Arguments = {}
    for argument, label, name in zip(stated, labels, wanted, strict=True):
        if not name:
            side = "attrs" if isinstance(argument, Attr) else "inputs"
            notes.append(
                Note(
                    side, "dropped", tr("the argument {label} is left out, as the settings ask", label=label)
                )
            )
        elif given.setdefault(known[parameter_key(name)], argument) is not argument:
            raise Unreadable("inputs", tr("two arguments of the case are both {name}", name=name))
    in_c_order = [parameter.name for parameter in signature.parameters if parameter.name in given]
    if traits_of(tool_of(case)).passes_in_order and list(given) != in_c_order:
        message = tr(
            "the arguments {given} go by name, in the order {in_c_order}",
            given=", ".join(given),
            in_c_order=", ".join(in_c_order),
        )
        notes.append(Note("call", "approximated", message))
    return given


def _by_position(
    case: Case, signature: Signature, mapping: ApiMapping, wanted: list[str], known: dict[str, str]
) -> tuple[list[Argument], list[str]]:
    """Only where kinds and places agree with the signature, and no argument is plainly something else."""
    bound = bind(case, signature)
    listed = _listed(bound)
    names = [argument.name or "" for argument in listed]
    pairs = zip(_listed(case), names, strict=False) if all(one.name for one in case.inputs) else ()
    fits = bound is not case and _obeys(_listed(case), listed, mapping)
    if fits and not any(_contradicts(one, name, signature, known) for one, name in pairs):
        names = [
            mapping.arguments.get(name, name) if parameter_key(name) not in known else name for name in names
        ]
        if all(
            parameter_key(name) in known or (not name and one.name)
            for name, one in zip(names, listed, strict=True)
        ):
            return listed, names
        wanted = [name or one.name or "?" for name, one in zip(names, listed, strict=True)]
    strangers = [name for name in wanted if name and parameter_key(name) not in known]
    taken = {parameter_key(name) for name in wanted}
    free = [p.name for p in signature.parameters if parameter_key(p.name) not in taken and p.role != "output"]
    choices = tr("one of {free}, or ", free=", ".join(free)) if free else ""
    raise needs_entry(
        "inputs",
        case.op,
        tr("{op} has no parameter for the case's {strangers}", op=case.op, strangers=", ".join(strangers)),
        tr('# For each, {choices}"" to leave it out.', choices=choices),
        *(f'arguments.{_toml_key(name)} = "?"' for name in strangers),
    )


def _obeys(stated: list[Argument], bound: list[Argument], mapping: ApiMapping) -> bool:
    """Whether each argument that the settings speak of has, by its place, gone where they say."""
    for place, label in enumerate(_labels(stated)):
        if label in mapping.arguments:
            name = bound[place].name if place < len(bound) else None
            if name != label and parameter_key(name or "") != parameter_key(mapping.arguments[label]):
                return False
    return True


def _contradicts(argument: Argument, name: str, signature: Signature, known: dict[str, str]) -> bool:
    """It has another parameter's name, or is a plugin's flag in the place of a number."""
    own = parameter_key(argument.name or name)
    is_flag = isinstance(argument, Attr) and argument.type == "bool"
    takes_flag = getattr(signature.parameter_for(name), "type", "bool") == "bool"
    return own != parameter_key(name) and (own in known or (is_flag and not takes_flag))


def _toml_key(name: str) -> str:
    return name if name.isascii() and name.replace("_", "").isalnum() else json.dumps(name)


def _with_mapped_value(argument: Argument | None, name: str, mapped: Any, notes: list[Note]) -> Any:
    """A table in the settings translates the case's words; any other value stands in for the case's."""
    old = argument.value if isinstance(argument, Attr) else UNSET
    if isinstance(mapped, dict):
        mapped = mapped.get(old if isinstance(old, str) else json.dumps(old, default=str), UNSET)
    if mapped is UNSET:
        return argument
    was = "" if old is UNSET else tr(", not {old}", old=shown(old))
    notes.append(
        Note(
            "attrs",
            "approximated",
            tr("{name} is {mapped}{was}, as the settings ask", name=name, mapped=shown(mapped), was=was),
        )
    )
    return attr_of(name, jsonable(mapped))


def _fitted(argument: Argument, parameter: Parameter, op: str, notes: list[Note]) -> Argument:
    name = parameter.name
    if isinstance(argument, Attr) and argument.value is None and parameter.kind != "attr":
        return Absent(name)
    if parameter.kind == "attr":
        return _as_attr(argument, parameter, op, notes)
    if isinstance(argument, Attr):
        if parameter.kind == "scalar" and not parameter.is_list and is_number(argument.value):
            dtype = _SCALAR_DTYPES.get(type(argument.value), "float32")
            notes.append(
                Note(
                    "attrs",
                    "approximated",
                    tr("the plain value {name} becomes a {dtype} scalar", name=name, dtype=dtype),
                )
            )
            return Scalar(name, dtype, Constant(argument.value))
    elif isinstance(argument, Absent) or (
        isinstance(argument, OperandList) == parameter.is_list
        and _kinds(members([argument])) <= {parameter.kind, "absent"}
    ):
        return argument if argument.name == name else replace(argument, name=name)
    expected = (
        tr("a list of {kind}s", kind=parameter.kind)
        if parameter.is_list
        else tr("a {kind}", kind=parameter.kind)
    )
    raise Unreadable(
        "inputs",
        tr(
            "{op} takes {name} as {expected}, and the case gives something else",
            op=op,
            name=name,
            expected=expected,
        ),
    )


def _kinds(operands: Iterable[Operand]) -> set[str]:
    return {type(operand).__name__.lower() for operand in operands}


def _as_attr(argument: Argument, parameter: Parameter, op: str, notes: list[Note]) -> Attr:
    name, declared = parameter.name, parameter.type
    if isinstance(argument, Scalar) and isinstance(argument.data, Constant):
        notes.append(
            Note(
                "inputs",
                "approximated",
                tr("the scalar {name} becomes a plain {declared}", name=name, declared=declared),
            )
        )
        argument = attr_of(name, argument.data.value)
    elif isinstance(argument, Absent):
        argument = attr_of(name, None)
    if not isinstance(argument, Attr):
        raise Unreadable(
            "inputs",
            tr(
                "{op} takes {name} as a plain {declared}, and the case gives an operand",
                op=op,
                name=name,
                declared=declared,
            ),
        )
    attr = replace(argument, name=name)
    if fitted := typed(attr, declared):
        notes += retyped("attrs", attr, fitted)
        return fitted
    value, nearest = attr.value, None
    if declared == "bool" and is_number(value):
        nearest = attr_of(name, value != 0)
    elif declared and declared.startswith("list_") and type(value) in (int, float, bool):
        nearest = typed(attr_of(name, [value]), declared)
    if nearest:
        notes.append(
            Note(
                "attrs",
                "approximated",
                tr(
                    "{name} = {value} becomes {other_value}",
                    name=name,
                    value=value,
                    other_value=nearest.value,
                ),
            )
        )
        return nearest
    word = value if isinstance(value, str) else json.dumps(value)
    why = tr(
        "{op} takes {name} as {declared}, and only a plugin knows what {value} stands for",
        op=op,
        name=name,
        declared=declared,
        value=shown(value),
    )
    raise needs_entry("attrs", op, why, f'values.{name}.{_toml_key(word[:200])} = "?"')
