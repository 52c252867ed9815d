"""Changing one value in the text of a case, and leaving every other character as it is."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from opconv.convert.casefile import ReadOptions
from opconv.model.case import Case
from opconv.model.fix import Fix, Steps, steps_of

Span = tuple[int, int]
_BETWEEN_VALUES = re.compile(r"[\s,:]*")
_value_at = json.JSONDecoder().raw_decode


class CannotEdit(Exception):
    """The text does not state the value in a form that can be changed alone."""


class CaseText(NamedTuple):
    """The row, entry or line of `case`. An entry may hold several cases: `number` counts them from 0."""

    text: str
    case: Case
    number: int = 0


class Editor:
    """Edits the cases of one file. The caller reads the result back, so an editor need not prove it right.

    This class edits canonical JSON. A tool's editor says where its own format differs.
    """

    def __init__(self, content: str, options: ReadOptions) -> None:
        self.content, self.options = content, options

    def with_fix(self, stated: CaseText, fix: Fix) -> str:
        return with_json(stated.text, self.json_path(stated, steps_of(fix.field)), fix.value)

    def json_path(self, stated: CaseText, steps: Steps) -> Steps:
        """Where the entry has a field of the canonical case."""
        return steps

    def as_read(self, stated: CaseText, rule: str, field: str) -> str:
        """For a reader's finding: the field written as the reader understood it."""
        raise CannotEdit


def spliced(text: str, span: Span, new: str) -> str:
    return text[: span[0]] + new + text[span[1] :]


def swapped(text: str, first: Span, second: Span) -> str:
    return spliced(spliced(text, second, text[slice(*first)]), first, text[slice(*second)])


def json_children(text: str, start: int) -> Iterator[tuple[Any, Span]]:
    """The values in the array at `start`, or the keys and values in turn of the object there."""
    at = start + 1
    while text[start] in "[{" and (gap := _BETWEEN_VALUES.match(text, at)):
        if text.startswith(("]", "}"), gap.end()):
            return
        try:
            value, at = _value_at(text, gap.end())
        except ValueError:  # a comment, for example
            raise CannotEdit from None
        yield value, (gap.end(), at)


def json_value(text: str, path: Steps) -> tuple[Any, Span]:
    value, span = None, (len(text) - len(text.lstrip()), len(text))
    for step in path:
        children = list(json_children(text, span[0]))
        by_step: dict[Any, tuple[Any, Span]] = dict(enumerate(children))
        if text[span[0]] == "{":
            by_step = {key: child for (key, _), child in zip(children[::2], children[1::2], strict=False)}
        if step not in by_step:
            raise CannotEdit
        value, span = by_step[step]
    return value, span


def with_json(text: str, path: Steps, value: Any) -> str:
    _, span = json_value(text, path)
    is_spaced = '": ' in text
    return spliced(
        text, span, json.dumps(value, ensure_ascii=False, separators=None if is_spaced else (",", ":"))
    )


def with_rising_ranges(text: str, span: Span) -> str:
    """Each pair of numbers in this JSON value with the lower one first."""
    children = list(json_children(text, span[0])) if text[span[0]] == "[" else []
    if len(children) == 2 and all(type(value) in (int, float) for value, _ in children):
        (low, first), (high, second) = children
        return swapped(text, first, second) if low > high else text
    for _, inner in children:  # a swap keeps the length, so the later spans stay right
        text = with_rising_ranges(text, inner)
    return text
