"""The `attributes` cell, read and written."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET

from opconv.convert.casefile import Unreadable
from opconv.convert.ttk.cells import literal_text
from opconv.language import tr
from opconv.model.case import Attr, attr_type
from opconv.model.data import jsonable
from opconv.support.words import shown


def read_attrs(value: Any) -> tuple[Attr, ...]:
    if value in (None, (), [], {}):
        return ()
    if not isinstance(value, dict) or not all(isinstance(key, str) for key in value):
        raise Unreadable(
            None, tr("{value} is not a dict with quoted names", value=shown(value)), rule="bad-literal"
        )
    return tuple(
        Attr(
            name=name,
            type="complex" if isinstance(item, complex) else attr_type(item),
            value=jsonable(_real(item)),
        )
        for name, item in value.items()
    )


def _real(value: Any) -> Any:
    if isinstance(value, complex):
        return [value.real, value.imag]
    if isinstance(value, dict):
        return {key: _real(item) for key, item in value.items()}
    return [_real(item) for item in value] if isinstance(value, tuple | list) else value


def write_attrs(attrs: Iterable[Attr]) -> str:
    stated = [
        f"{attr.name!r}: {_text(attr)}" for attr in attrs if attr.name is not None and attr.value is not UNSET
    ]
    return f"{{{', '.join(stated)}}}"


def _text(attr: Attr) -> str:
    match attr.type, attr.value:
        case "complex", [float(real), float(imaginary)]:
            return repr(complex(real, imaginary))
    return literal_text(attr.value, floats="string" not in attr.type)
