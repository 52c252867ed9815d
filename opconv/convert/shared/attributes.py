"""Attribute values in the type that their parameter declares."""

from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.language import tr
from opconv.model.case import Attr, attr_type
from opconv.model.data import is_number
from opconv.model.dtypes import DTYPE_CODES, DTYPES_BY_CODE, dtype_name
from opconv.operators.declared.signature import Signature

_NUMBERS = {"int": int, "float": float, "bool": bool}


def typed(attr: Attr, declared: str | None) -> Attr | None:
    """The same value under the declared type: 1.0 for 1, a dtype for its code. None if it has none."""
    if declared is None or declared.replace("list_", "") not in (*_NUMBERS, "string", "dtype"):
        return attr
    if attr.value is UNSET or attr.value is None:
        return attr
    if attr.type == "dtype" and declared == "int":
        return attr if str(attr.value) in DTYPE_CODES else None
    if "string" in attr.type and declared.endswith("float"):
        return None
    try:
        return replace(attr, type=declared, value=_converted(attr.value, declared))
    except ValueError:
        return None


def _converted(value: Any, kind: str) -> Any:
    if kind.startswith("list_") and isinstance(value, list):
        return [_converted(item, kind[5:]) for item in value]
    if kind == "dtype" and isinstance(value, str | int) and not isinstance(value, bool):
        name = dtype_name(value) if isinstance(value, str) else DTYPES_BY_CODE.get(value)
        if name in DTYPE_CODES or isinstance(value, int):
            return name or value
    elif isinstance(value, str):
        if kind == "string" or (kind == "float" and is_number(value)):
            return value
    elif isinstance(value, int | float) and kind in _NUMBERS and abs(value) < 2**1000:
        converted = _NUMBERS[kind](value)
        if converted == value:
            return converted
    raise ValueError(value)


def attr_of(name: str | None, value: Any) -> Attr:
    return Attr(name=name, type=attr_type(value), value=value)


def require_names(attrs: tuple[Attr, ...]) -> None:
    if not all(attr.name for attr in attrs):
        raise Unreadable("attrs", tr("an attribute has no name, and no definition gives it one; see --ops"))


def declared_attrs(attrs: tuple[Attr, ...], signature: Signature | None) -> tuple[Attr, ...]:
    """Without a tool's own switches, null values, and keys that the operator does not have."""
    require_names(attrs)
    names = {parameter.name for parameter in signature.attrs} if signature else None
    return tuple(
        attr
        for attr in attrs
        if attr.value is not None
        and not (attr.name or "").startswith(("!", "#", "@"))
        and (names is None or attr.name in names)
    )
