"""ATK cases to canonical ones."""

from collections.abc import Iterable
from typing import Any

from msgspec.structs import replace

from opconv.convert.atk.entries import Parameter, read_parameter
from opconv.convert.atk.head import operator, read_head
from opconv.convert.atk.labels import is_non_param, split_formats, with_formats, write_non_params
from opconv.convert.casefile import CaseFile, Remark, Unreadable
from opconv.convert.json_array import Element
from opconv.model.case import Attr, Case, Operand, Reference, Source
from opconv.model.codec import to_json
from opconv.support.words import shown

# Parameters already read in this file, by position, JSON text and the case's `backward`.
Seen = dict[tuple[int, bytes, bool], Parameter]


def looks_like_case(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("inputs"), list):
        return False
    entries = [item for entry in value["inputs"] for item in (entry if isinstance(entry, list) else [entry])]
    if any(isinstance(entry, dict) and "range_values" in entry for entry in entries):
        return True
    return "id" in value and not value.keys().isdisjoint(("aclnn_name", "api_type", "standard"))


def read(elements: Iterable[Element], file: CaseFile) -> None:
    seen: Seen = {}
    for raw, place in elements:
        try:
            if isinstance(raw, Unreadable):
                raise raw
            case, remarks = read_case(raw, place.position, file.path, place.line, seen)
        except Unreadable as error:
            file.report(error.remark, place, _name_of(raw))
        else:
            file.add(case, place, remarks)


def _name_of(raw: Any) -> str | None:
    if not isinstance(raw, dict) or "id" not in raw:
        return None
    try:
        return f"{operator(raw)[0]}_{raw['id']}"
    except Unreadable:
        return f"id {raw['id']}"


def read_case(
    raw: Any, position: int, path: str | None = None, line: int | None = None, seen: Seen | None = None
) -> tuple[Case, list[Remark]]:
    if not isinstance(raw, dict):
        raise Unreadable(None, f"expected a case object, found {shown(raw)}")
    rest = raw.copy()
    stated_id, entries = rest.pop("id", None), rest.pop("inputs", None)
    params: dict[str, Any] = {}
    leading = _leading_entries(rest, params)
    if not isinstance(entries, list) and not (leading and entries is None):
        raise Unreadable("inputs", f"expected a list of entries, found {shown(entries)}")
    template, head_spelling, head_remarks = read_head(to_json(rest))
    spelling, extras, remarks = head_spelling.copy(), template.extras.copy(), list(head_remarks)
    if entries is None:
        spelling["inputs"] = None
    case_id = stated_id if type(stated_id) is int else _odd_id(raw, position, spelling, remarks)

    seen = {} if seen is None else seen
    inputs: list[Operand] = []
    attrs: list[Attr] = []
    call: list[str] = []
    non_params: list[list[Any]] = []
    interleaved = False
    for place, entry in enumerate(leading + (entries or [])):
        if is_non_param(entry):
            non_params.append([place, entry])
            continue
        key = (len(call), to_json(entry), template.backward)
        parameter = seen.get(key)
        if parameter is None:
            parameter = seen[key] = read_parameter(entry, f"inputs[{len(call)}]", template.backward)
        value, more_spelling, more_extras, more_remarks = parameter
        if isinstance(value, Attr):
            call.append(f"attrs[{len(attrs)}]")
            attrs.append(value)
        else:
            call.append(f"inputs[{len(inputs)}]")
            inputs.append(value)
            interleaved = interleaved or bool(attrs)
        if more_spelling:
            spelling |= more_spelling
        if more_extras or more_remarks:
            extras |= more_extras
            remarks += more_remarks
    for place, entry in non_params:
        inputs = _take_non_param(f"inputs[{place}]", entry, inputs, params, remarks)

    reference = template.reference
    if params:
        reference = reference or Reference("function")
        reference = replace(reference, params=reference.params | params)
    case = replace(
        template,
        name=f"{template.op}_{case_id}",
        inputs=tuple(inputs),
        attrs=tuple(attrs),
        call=tuple(call) if interleaved else None,
        reference=reference,
        seed=case_id if template.seed is None else template.seed,
        source=Source("atk", path, line, spelling),
        extras=extras,
    )
    if non_params and to_json(non_params) != to_json(list(enumerate(write_non_params(case), len(call)))):
        spelling["non_params"] = non_params
    return case, remarks


def _leading_entries(rest: dict[str, Any], params: dict[str, Any]) -> list[Any]:
    """Take out the receiver and the constructor's arguments, which lead the canonical call."""
    leading = []
    if rest.get("tensor_input"):
        leading.append(rest.pop("tensor_input"))
        params["receiver"] = True
    if rest.get("method_inputs"):
        arguments = rest.pop("method_inputs")
        if not isinstance(arguments, list):
            raise Unreadable("method_inputs", f"expected a list of entries, found {shown(arguments)}")
        leading += arguments
        params["constructor_args"] = len(arguments)
    return leading


def _odd_id(raw: dict[str, Any], position: int, spelling: dict[str, Any], remarks: list[Remark]) -> int:
    stated = raw.get("id")
    if "id" not in raw:
        remarks.append(
            Remark("unclear-value", "id", f"the case has no id; its position, {position}, is used")
        )
        spelling["omit"] = [*spelling.get("omit", ()), "id"]
        return position
    spelling["id"] = stated
    if isinstance(stated, float) and stated.is_integer():
        return int(stated)
    if isinstance(stated, str) and stated.strip().isdecimal() and len(stated) < 20:
        return int(stated)
    raise Unreadable("id", f"expected a whole number, found {shown(stated)}")


def _take_non_param(
    field: str, entry: dict[str, Any], inputs: list[Operand], params: dict[str, Any], remarks: list[Remark]
) -> list[Operand]:
    name, value = str(entry.get("name")), entry.get("range_values")
    if name == "format":
        if formats := split_formats(value):
            return with_formats(inputs, formats)
        message = f"{shown(value)} is not a format, or formats joined by '_'"
        remarks.append(Remark("unknown-format", f"{field}.range_values", message))
    params.setdefault("non_params", {})[name] = value
    return inputs
