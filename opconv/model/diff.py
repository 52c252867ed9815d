"""What a case says apart from its source, and where two cases differ in that."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec.structs import replace

from opconv.model.case import Case
from opconv.model.codec import to_json

MISSING = object()
# A field's path, its old value and its new one.
Change = tuple[str, Any, Any]

_sorted_json = msgspec.json.Encoder(order="deterministic").encode


def meaning(case: Case) -> bytes:
    """Equal for cases that differ only in source; unlike `==`, it tells 1 from 1.0 and -0.0 from 0."""
    return _sorted_json(replace(case, source=None))


def changes(before: Case, after: Case) -> list[Change]:
    old, new = meaning(before), meaning(after)
    if old == new:
        return []
    return list(_changes("", *({"extras": {}} | msgspec.json.decode(text) for text in (old, new))))


def _changes(field: str, old: Any, new: Any) -> Iterator[Change]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            name = f"{field}.{key}" if field else key
            yield from _changes(name, old.get(key, MISSING), new.get(key, MISSING))
    elif _is_records(old) and _is_records(new) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(f"{field}[{position}]", *pair)
    elif old is MISSING or new is MISSING or to_json(old) != to_json(new):
        yield field, old, new


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
