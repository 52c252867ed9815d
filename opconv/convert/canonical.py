"""Canonical JSON Lines, which people also edit by hand."""

import io
from collections.abc import Iterator
from functools import cache
from typing import Any

import msgspec

from opconv.convert.casefile import CaseFile, Place, Remark, Unreadable
from opconv.convert.formats import TOOLS
from opconv.convert.shared.json_array import check_numbers, nests_deeper, too_deep
from opconv.convert.shared.vocabulary import read_dtype, read_format
from opconv.language import tr
from opconv.model.case import Case, Scalar, Tensor
from opconv.model.codec import SCHEMA_VERSION, inconsistency, json_schema
from opconv.model.dtypes import DTYPES
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.walk import members
from opconv.support.words import closest, shown

_MOST_FAULTS = 20


def read(text: str, file: CaseFile, nesting: int) -> None:
    position, end = 0, 0
    for number, line in enumerate(io.StringIO(text, newline=""), 1):
        start, end = end, end + len(line)
        if not line.strip():
            continue
        place = Place(position, number, None, start, end)
        position += 1
        raw: Any = None
        remarks: list[Remark] = []
        try:
            raw = _parse(line.encode(), nesting)
            file.add(_case(raw, remarks), place, remarks)
        except Unreadable as error:
            name = raw.get("name") if isinstance(raw, dict) else None
            for remark in (*remarks, error.remark):
                file.report(remark, place, name if isinstance(name, str) else None)


def _parse(line: bytes, nesting: int) -> Any:
    try:
        raw = msgspec.json.decode(line)
    except RecursionError:
        raise too_deep(nesting) from None
    except msgspec.DecodeError as error:
        raise Unreadable(
            None, str(error), tr("write each case as strict JSON on one line"), "json-syntax"
        ) from None
    # A case nests a value a few levels deeper than its source did.
    if line.count(b"[") + line.count(b"{") > nesting and nests_deeper(line, nesting + 8):
        raise too_deep(nesting)
    check_numbers(line, raw)
    return raw


def _case(raw: Any, remarks: list[Remark]) -> Case:
    if not isinstance(raw, dict):
        raise Unreadable(None, tr("expected a case object, found {raw}", raw=shown(raw)))
    version = raw.pop("schema", None)
    if type(version) is not int or version < 1:
        raise Unreadable(
            "schema",
            tr("expected the schema version, found {version}", version=shown(version)),
            tr('add "schema": 1'),
        )
    if version > SCHEMA_VERSION:
        message = tr(
            "the case has schema version {version}, and this opconv reads up to {schema_version}",
            version=version,
            schema_version=SCHEMA_VERSION,
        )
        raise Unreadable("schema", message, tr("upgrade opconv"))
    try:
        case = msgspec.convert(raw, Case)
    except msgspec.ValidationError:
        case = _lenient_case(raw, remarks)
    if case.source and case.source.format not in TOOLS:
        case = _lenient_case(raw, remarks)  # which refuses it
    if fault := inconsistency(case):
        raise Unreadable(*fault)
    if _respell_names(case, raw, remarks):
        case = msgspec.convert(raw, Case)
    return case


def _respell_names(case: Case, raw: dict[str, Any], remarks: list[Remark]) -> bool:
    """Put canonical dtype and format names in `raw`, and say whether any was spelt otherwise."""
    operands = [
        item for item in members((*case.inputs, *(case.outputs or ()))) if isinstance(item, Tensor | Scalar)
    ]
    if all(
        item.dtype in DTYPES
        and getattr(item, "stored_format", "ND") == getattr(item, "format", "ND") in PLAIN_FORMATS
        for item in operands
    ):
        return False
    for side in ("inputs", "outputs"):
        for place, operand in enumerate(raw.get(side) or ()):
            for item in operand.get("items", [operand]):
                if item.get("dtype"):
                    item["dtype"] = read_dtype(item["dtype"], f"{side}[{place}].dtype", remarks)
                for holder in (item, item.get("storage") or {}):
                    if holder.get("format"):
                        holder["format"] = read_format(holder["format"], f"{side}[{place}].format", remarks)
    return True


def _lenient_case(raw: dict[str, Any], remarks: list[Remark]) -> Case:
    """Move unknown fields to `extras`; explain every other departure from the schema."""
    unknown: dict[str, Any] = {}
    faults = []
    for error in list(_specific(_validator().iter_errors({"schema": SCHEMA_VERSION, **raw}))):
        field = error.json_path.removeprefix("$").removeprefix(".")
        if error.validator != "additionalProperties":
            faults.append(Remark("unreadable", field or None, _explained(error), None, "error"))
            continue
        holder: Any = raw
        for step in error.absolute_path:
            holder = holder[step]
        for key in [key for key in holder if key not in error.schema["properties"]]:
            name = f"{field}.{key}" if field else key
            unknown[name] = holder.pop(key)
            meant = closest(key, error.schema["properties"])
            message = tr(
                "schema version {schema_version} has no field {key}; it is kept in extras",
                schema_version=SCHEMA_VERSION,
                key=shown(key),
            )
            remarks.append(
                Remark("unknown-field", name, message, meant and tr("did you mean {meant!r}?", meant=meant))
            )
    if faults:
        remarks += faults[:-1][:_MOST_FAULTS]
        raise Unreadable(faults[-1].field, faults[-1].message)
    try:
        raw["extras"] = raw.get("extras", {}) | unknown
        return msgspec.convert(raw, Case)
    except msgspec.ValidationError as error:
        cause, _, field = str(error).partition(" - at `$.")
        raise Unreadable(field.rstrip("`") or None, cause) from None


def _explained(error: Any) -> str:
    if error.validator == "oneOf":
        return tr("an attribute has exactly one of value, data and items")
    if error.validator != "anyOf":
        return str(error.message).replace(repr(error.instance), shown(error.instance))
    if tags := error.schema.get("discriminator") or next(
        (s["discriminator"] for s in error.schema["anyOf"] if "discriminator" in s), None
    ):
        return tr(
            "expected an object whose {propertyName} is one of {mapping}",
            propertyName=tags["propertyName"],
            mapping=", ".join(tags["mapping"]),
        )
    return tr("{instance} is not of the type that this field has", instance=shown(error.instance))


def _specific(errors: Any) -> Iterator[Any]:
    """Of the alternatives that a value matches none of, follow the one that it was meant to be."""
    for error in errors:
        branches: dict[int, list[Any]] = {}
        for cause in error.context if error.validator == "anyOf" else ():
            branches.setdefault(cause.relative_schema_path[0], []).append(cause)
        meant = [causes for causes in branches.values() if not any(map(_rules_out, causes))]
        yield from _specific(meant[0]) if len(meant) == 1 else [error]


def _rules_out(cause: Any) -> bool:
    path = list(cause.relative_path)
    if cause.validator == "required":
        return not path and cause.message.startswith(("'kind'", "'dist'"))
    return path in (["kind"], ["dist"]) or (not path and cause.validator in ("type", "enum"))


@cache
def _validator() -> Any:
    from jsonschema import Draft202012Validator

    return Draft202012Validator(json_schema(TOOLS))
