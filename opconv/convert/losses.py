"""What a written file does not say, found by reading it back."""

from collections.abc import Iterator
from typing import Any, Literal

import msgspec
from msgspec import Struct

from opconv.convert.casefile import Unreadable
from opconv.convert.spelling import meaning
from opconv.model.case import Case
from opconv.model.codec import to_json
from opconv.support.words import shown

_MISSING = object()


class Loss(Struct, frozen=True):
    path: str
    case: str
    field: str | None
    kind: Literal["dropped", "approximated", "refused"]
    message: str


class Losses(Struct):
    """The losses of one output file, and how many cases it holds."""

    items: list[Loss] = []
    written: int = 0

    def refuse(self, case: Case, error: Unreadable) -> None:
        self.items.append(Loss(_path(case), case.name, error.remark.field, "refused", error.remark.message))

    def compare(self, case: Case, read_back: Case) -> None:
        self.written += 1
        before, after = meaning(case), meaning(read_back)
        if before == after:
            return
        for field, old, new in _changes("", msgspec.json.decode(before), msgspec.json.decode(after)):
            if new is _MISSING:
                loss = Loss(_path(case), case.name, field, "dropped", f"the file cannot state {shown(old)}")
            else:
                was = "nothing" if old is _MISSING else shown(old)
                loss = Loss(_path(case), case.name, field, "approximated", f"{was} becomes {shown(new)}")
            self.items.append(loss)


def _path(case: Case) -> str:
    return (case.source and case.source.path) or "-"


def _changes(field: str, old: Any, new: Any) -> Iterator[tuple[str, Any, Any]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            name = f"{field}.{key}" if field else key
            yield from _changes(name, old.get(key, _MISSING), new.get(key, _MISSING))
    elif _is_records(old) and _is_records(new) and len(old) == len(new):
        for position, pair in enumerate(zip(old, new, strict=True)):
            yield from _changes(f"{field}[{position}]", *pair)
    elif old is _MISSING or new is _MISSING or to_json(old) != to_json(new):
        yield field, old, new


def _is_records(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)
