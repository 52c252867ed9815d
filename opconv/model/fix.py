"""A change to one field of a case, as data."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from opconv.model.case import Case
from opconv.model.codec import to_json

Steps = tuple[str | int, ...]


class Fix(NamedTuple):
    """`field` is a path into the case as its file states it, such as `outputs[0].shape`."""

    field: str
    value: Any


def steps_of(field: str) -> Steps:
    """`("outputs", 0, "shape")` for `outputs[0].shape`."""
    return tuple(int(index) if index else key for index, key in re.findall(r"\[([0-9]+)\]|([^.\[]+)", field))


def with_fixes(case: Case, fixes: Iterable[Fix]) -> Case:
    whole = msgspec.json.decode(to_json(case))
    for field, value in fixes:
        *parents, last = steps_of(field)
        holder = whole
        for step in parents:
            holder = holder[step]
        holder[last] = value
    return msgspec.convert(whole, Case)
