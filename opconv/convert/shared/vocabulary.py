"""Dtype, format and key names as the readers meet them."""

from collections.abc import Collection
from functools import lru_cache

from opconv.convert.casefile import Remark
from opconv.language import tr, tr_later
from opconv.model.dtypes import DTYPES, dtype_name
from opconv.model.formats import PLAIN_FORMATS, PRIVATE_FORMATS, format_name
from opconv.support.words import closest, shown


def read_dtype(word: str, field: str, remarks: list[Remark]) -> str:
    if name := dtype_name(word):
        return name
    message = tr("{word} is not a dtype that opconv knows; it is kept as written", word=shown(word))
    remarks.append(Remark("unknown-dtype", field, message, _suggestion(word, frozenset(DTYPES))))
    return word


def read_format(word: str, field: str, remarks: list[Remark]) -> str:
    if name := format_name(word):
        return name
    message = tr("{word} is not a format that opconv knows; it is kept as written", word=shown(word))
    remarks.append(
        Remark("unknown-format", field, message, _suggestion(word, PLAIN_FORMATS | PRIVATE_FORMATS))
    )
    return word


def _suggestion(word: str, known: frozenset[str]) -> str | None:
    return tr("did you mean {meant!r}?", meant=meant) if (meant := _closest(word, known)) else None


_NOUNS = {"key": tr_later("key"), "column": tr_later("column")}
_closest = lru_cache(1024)(closest)


def ignored_key(
    tool: str, field: str, key: str, known: frozenset[str], present: Collection[str], noun: str = "key"
) -> Remark:
    """A key or column that its tool passes over: a likely misspelling if the one it resembles is missing."""
    meant, what = _closest(key, known), _NOUNS[noun]
    if meant is None or meant in present:
        return Remark(
            f"unknown-{noun}",
            field,
            tr("{tool} ignores the {noun} {key}", tool=tool, noun=what, key=shown(key)),
            None,
            "note",
        )
    message = tr(
        "{tool} ignores the {noun} {key}, so {meant} keeps its default",
        tool=tool,
        noun=what,
        key=shown(key),
        meant=meant,
    )
    return Remark("misspelt-key", field, message, tr("did you mean {meant!r}?", meant=meant))


def reversed_range(field: str, low: object, high: object) -> Remark:
    message = tr("the range {low} to {high} has its lower bound above the upper", low=low, high=high)
    return Remark(
        "reversed-range",
        field,
        message,
        tr("it is read as {high} to {low}; write what is meant", high=high, low=low),
    )
