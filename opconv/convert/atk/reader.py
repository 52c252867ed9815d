"""ATK cases to canonical ones."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import count
from typing import Any

from msgspec import DecodeError, Raw
from msgspec.structs import replace

from opconv.convert.atk.entries import read_parameter
from opconv.convert.atk.head import identity, operator, read_head
from opconv.convert.atk.labels import split_formats, with_formats, write_non_params
from opconv.convert.casefile import CaseFile, ReadOptions, Remark, Unreadable
from opconv.convert.shared.json_array import Element, parse, parsed, split_array, split_object
from opconv.language import tr
from opconv.model.case import Attr, Case, Operand, Reference, Slot, Source
from opconv.model.codec import to_json
from opconv.support.words import shown


def read(elements: Iterable[Element], content: str, options: ReadOptions, file: CaseFile) -> None:
    # What ATK makes of a lone object is not known, and only a proven refusal may be called one.
    file.findings[:] = [
        replace(finding, rule="unclear-value") if finding.rule == "refused-by-tool" else finding
        for finding in file.findings
    ]
    for element in elements:
        value, place = element.value, element.place
        try:
            if isinstance(value, Unreadable):
                raise value
            text = value if isinstance(value, Raw) else to_json(value)
            case, remarks = read_case(text, place.position, file.path, place.line)
        except Unreadable as error:
            file.report(error.remark, place, _name_of(parsed(element).value))
        else:
            file.add(case, place, remarks)
    _report_repeats(file)


def _report_repeats(file: CaseFile) -> None:
    if len({case.name.rpartition("_")[2] for case in file.cases}) == len(file.cases):
        return
    seen = set()
    for case, place in file.placed():
        if (key := identity(case)) in seen:
            message = tr(
                "ATK refuses the file: an earlier case has the same name and the id {key}", key=key[1]
            )
            file.report(
                Remark("refused-by-tool", "id", message, tr("give it an id of its own")), place, case.name
            )
        seen.add(key)


def _name_of(raw: Any) -> str | None:
    if not isinstance(raw, dict) or "id" not in raw:
        return None
    try:
        return f"{operator(raw)[0]}_{raw['id']}"
    except Unreadable:
        return f"id {raw['id']}"


def read_case(
    text: bytes | Raw, position: int, path: str | None = None, line: int | None = None
) -> tuple[Case, list[Remark]]:
    """Cases repeat most of their parts, so each part stays JSON text until a cache has missed it."""
    try:
        fields = split_object(text)
    except DecodeError:
        raise Unreadable(
            None, tr("expected a case object, found {parse}", parse=shown(parse(text)))
        ) from None
    stated_id, stated_inputs = fields.pop("id", None), fields.pop("inputs", b"null")
    head = read_head(to_json(fields))
    template = head.case
    spelling, extras, remarks = head.spelling.copy(), template.extras, list(head.remarks)
    try:
        entries = head.leading + split_array(stated_inputs)
    except DecodeError:
        if (found := parse(stated_inputs)) is not None or not head.leading:
            raise Unreadable(
                "inputs", tr("expected a list of entries, found {found}", found=shown(found))
            ) from None
        entries, spelling["inputs"] = head.leading, None
    case_id = _read_id(stated_id, position, spelling, remarks)

    inputs: list[Operand] = []
    attrs: list[Attr] = []
    sides: list[str] = []
    non_params: list[list[Any]] = []
    interleaved = False
    for entry in entries:
        parameter = read_parameter(bytes(entry), len(sides), template.backward)
        value = parameter.value
        if type(value) is Attr:
            sides.append("attrs")
            attrs.append(value)
        elif isinstance(value, Slot):
            sides.append("inputs")
            inputs.append(value)
            interleaved = interleaved or bool(attrs)
        else:
            non_params.append([len(sides) + len(non_params), value])
        if parameter.spelling:
            spelling |= parameter.spelling
        if parameter.extras or parameter.remarks:
            extras = extras.copy() if extras is template.extras else extras
            extras |= parameter.extras
            remarks += parameter.remarks

    reference = template.reference
    if non_params:
        formats, others = _read_non_params(non_params, remarks)
        inputs = with_formats(inputs, formats)
        if others:
            reference = reference or Reference("function")
            reference = replace(reference, params=reference.params | {"non_params": others})
    case = replace(
        template,
        name=f"{template.op}_{case_id}",
        inputs=tuple(inputs),
        attrs=tuple(attrs),
        call=_call(tuple(sides)) if interleaved else None,
        reference=reference,
        seed=case_id if template.seed is None else template.seed,
        source=Source("atk", path, line, spelling),
        extras=extras,
    )
    if non_params and to_json(non_params) != to_json(list(enumerate(write_non_params(case), len(sides)))):
        spelling["non_params"] = non_params
    return case, remarks


@lru_cache(256)
def _call(sides: tuple[str, ...]) -> tuple[str, ...]:
    places = {"inputs": count(), "attrs": count()}
    return tuple(f"{side}[{next(places[side])}]" for side in sides)


def _read_id(text: Raw | None, position: int, spelling: dict[str, Any], remarks: list[Remark]) -> int:
    if text is None:
        remarks.append(
            Remark(
                "unclear-value",
                "id",
                tr("the case has no id; its position, {position}, is used", position=position),
            )
        )
        spelling["omit"] = [*spelling.get("omit", ()), "id"]
        return position
    stated = parse(text)
    if type(stated) is int:
        return stated
    spelling["id"] = stated
    if isinstance(stated, float) and stated.is_integer():
        return int(stated)
    if isinstance(stated, str) and stated.strip().isdecimal() and len(stated) < 20:
        return int(stated)
    raise Unreadable("id", tr("expected a whole number, found {stated}", stated=shown(stated)))


def _read_non_params(placed: list[list[Any]], remarks: list[Remark]) -> tuple[list[str], dict[str, Any]]:
    """The formats that the entries give, and their other values by name."""
    formats: list[str] = []
    others = {}
    for place, entry in placed:
        name, value = str(entry.get("name")), entry.get("range_values")
        if name == "format":
            if names := split_formats(value):
                formats = names
                continue
            message = tr("{value} is not a format, or formats joined by '_'", value=shown(value))
            remarks.append(Remark("unknown-format", f"inputs[{place}].range_values", message))
        others[name] = value
    return formats, others
