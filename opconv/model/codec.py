"""Cases as JSON Lines, and the JSON Schema that describes one line."""

import io
from collections.abc import Iterable
from typing import Any

import msgspec

from opconv.language import english, tr, worded
from opconv.model.case import Absent, Attr, Case
from opconv.model.walk import members

SCHEMA_VERSION = 1

_ENCODER = msgspec.json.Encoder(enc_hook=english)
to_json = _ENCODER.encode
# For reports, whose messages are in the user's language.
to_worded_json = msgspec.json.Encoder(enc_hook=worded).encode
_LINE_START = b'{"schema":%d' % SCHEMA_VERSION


def encode_cases(cases: Iterable[Case]) -> bytes:
    lines, line = io.BytesIO(), bytearray(_LINE_START)
    start, comma = len(line), ord(",")
    for case in cases:
        _ENCODER.encode_into(case, line, start)
        line[start] = comma  # for the case's brace: its fields go on in the object that the version opened
        line += b"\n"
        lines.write(line)
    return lines.getvalue()


def json_schema(tools: Iterable[str]) -> dict[str, Any]:
    _, definitions = msgspec.json.schema_components([Case], ref_template="#/$defs/{name}")
    for definition in definitions.values():
        for field in definition["properties"].values():
            if "default" in field:
                field["default"] = msgspec.to_builtins(field["default"])
    definitions["Attr"]["oneOf"] = [{"required": [key]} for key in ("value", "data", "items")]
    definitions["AttrItem"]["oneOf"] = [{"required": [key]} for key in ("value", "data")]
    definitions["Source"]["properties"]["format"] = {"enum": sorted(tools)}
    case = definitions.pop("Case")
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        **case,
        "title": f"opconv case, version {SCHEMA_VERSION}",
        "properties": {"schema": {"const": SCHEMA_VERSION}, **case["properties"]},
        "required": ["schema", *case["required"]],
        "$defs": definitions,
    }


def inconsistency(case: Case) -> tuple[str, str] | None:
    """The field and cause of a fault that the types alone cannot rule out."""
    for position, attr in enumerate(case.attrs):
        if not _has_one_content(attr):
            return f"attrs[{position}]", tr("an attribute has exactly one of value, data and items")
    if case.call:
        sides = {"inputs": case.inputs, "attrs": case.attrs, "outputs": case.outputs or ()}
        steps = {f"{side}[{place}]" for side, listed in sides.items() for place in range(len(listed))}
        for step in case.call:
            if step not in steps:
                return "call", tr(
                    "{step!r} does not exist; take it out of call, or delete call", step=step[:30]
                )
        if len(set(case.call)) < len(case.call):
            return "call", tr("a parameter is listed twice")
    present = [not isinstance(member, Absent) for member in members(case.inputs)] if case.outputs else []
    for output in members(case.outputs or ()):
        target = getattr(output, "in_place", None)
        if target is not None and not (0 <= target < len(present) and present[target]):
            return "outputs", tr("in_place is {target}, but there is no such input", target=target)
    return None


def _has_one_content(attr: Attr) -> bool:
    stated = (attr.value is not msgspec.UNSET) + (attr.data is not None) + (attr.items is not None)
    return stated == 1 and all(
        (item.value is msgspec.UNSET) != (item.data is None) for item in attr.items or ()
    )


def json_report(summary: dict[str, Any], **lists: Any) -> bytes:
    """A command's JSON output. Its version is apart from that of the case schema."""
    return msgspec.json.format(to_worded_json({"version": 1, "summary": summary, **lists})) + b"\n"
