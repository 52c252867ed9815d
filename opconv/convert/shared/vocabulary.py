"""Dtype, format and key names as the readers meet them."""

from collections.abc import Collection
from functools import lru_cache

from opconv.convert.casefile import Remark
from opconv.model.dtypes import DTYPES, dtype_name
from opconv.model.formats import PLAIN_FORMATS, PRIVATE_FORMATS, format_name
from opconv.support.words import closest, shown


def read_dtype(word: str, field: str, remarks: list[Remark]) -> str:
    if name := dtype_name(word):
        return name
    message = f"{shown(word)} is not a dtype that opconv knows; it is kept as written"
    remarks.append(Remark("unknown-dtype", field, message, _suggestion(word, frozenset(DTYPES))))
    return word


def read_format(word: str, field: str, remarks: list[Remark]) -> str:
    if name := format_name(word):
        return name
    message = f"{shown(word)} is not a format that opconv knows; it is kept as written"
    remarks.append(
        Remark("unknown-format", field, message, _suggestion(word, PLAIN_FORMATS | PRIVATE_FORMATS))
    )
    return word


def _suggestion(word: str, known: frozenset[str]) -> str | None:
    return f"did you mean {meant!r}?" if (meant := _closest(word, known)) else None


_closest = lru_cache(1024)(closest)


def ignored_key(
    tool: str, field: str, key: str, known: frozenset[str], present: Collection[str], noun: str = "key"
) -> Remark:
    """A key or column that its tool passes over: a likely misspelling if the one it resembles is missing."""
    meant = _closest(key, known)
    if meant is None or meant in present:
        return Remark(f"unknown-{noun}", field, f"{tool} ignores the {noun} {shown(key)}", None, "note")
    message = f"{tool} ignores the {noun} {shown(key)}, so {meant} keeps its default"
    return Remark("misspelt-key", field, message, f"did you mean {meant!r}?")


def reversed_range(field: str, low: object, high: object) -> Remark:
    message = f"the range {low} to {high} has its lower bound above the upper"
    return Remark("reversed-range", field, message, f"it is read as {high} to {low}; write what is meant")
