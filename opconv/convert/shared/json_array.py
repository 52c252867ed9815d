"""The elements of a JSON array, each with its place. A syntax error costs only its own element."""

import re
import sys
from collections.abc import Iterator
from typing import Any

import msgspec

from opconv.convert.casefile import CaseFile, Edit, Place, Remark, Unreadable
from opconv.language import tr
from opconv.model.codec import to_json
from opconv.model.data import jsonable
from opconv.support.words import shown

_TOKEN = re.compile(
    r'(?P<string>"[^"\\\n]*(?:\\.[^"\\\n]*)*"?)(?P<colon>\s*:)?'
    r"|(?P<comment>//[^\r\n]*|/\*.*?(?:\*/|\Z))"
    r'|[\[\]{},]|[^\s\[\]{},"/]+|/',
    re.DOTALL,
)
_BRACKETS_ALIKE = bytes.maketrans(b"{}", b"[]")
_ALL_BUT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_DIGITS_ALIKE = bytes.maketrans(b"123456789", b"000000000")
_HUGE = b"0" * len(str(int(sys.float_info.max)))
split_array = msgspec.json.Decoder(list[msgspec.Raw]).decode
split_object = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_parse = msgspec.json.Decoder().decode


class Element(msgspec.Struct):
    """`value` is `msgspec.Raw` until it is parsed, and an `Unreadable` where it could not be."""

    value: Any
    place: Place


class _Lines:
    """Line and column of offsets, cheap when they are asked for in rising order."""

    def __init__(self, text: str) -> None:
        self.text, self.offset, self.line, self.line_start = text, 0, 1, 0

    def at(self, offset: int) -> tuple[int, int]:
        if offset < self.offset:
            self.offset, self.line, self.line_start = 0, 1, 0
        if self.text.find("\n", self.offset, offset) >= 0:  # quicker than counting, and often false
            self.line += self.text.count("\n", self.offset, offset)
            self.line_start = self.text.rindex("\n", self.offset, offset) + 1
        self.offset = offset
        return self.line, offset - self.line_start + 1


def nests_deeper(data: bytes, limit: int) -> bool:
    """Whether the brackets of valid JSON nest more than `limit` deep."""
    if b"\\" in data:
        data = re.sub(rb"\\.", b"", data)
    brackets = data.translate(_BRACKETS_ALIKE, _ALL_BUT_STRUCTURE).replace(b'""', b"")
    brackets = re.sub(rb'"[^"]*"', b"", brackets)
    for _ in range(limit):
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)


def too_deep(limit: int) -> Unreadable:
    return Unreadable(
        None,
        tr("brackets nest more than {limit} deep", limit=limit),
        tr("raise limits.nesting if that is meant"),
    )


def check_numbers(text: bytes | msgspec.Raw, value: Any) -> None:
    """Refuse an integer that no float can hold, on which arithmetic would fail."""
    level = [value] if len(text) >= len(_HUGE) and _HUGE in bytes(text).translate(_DIGITS_ALIKE) else []
    while level:
        if any(type(item) is int and abs(item) > sys.float_info.max for item in level):
            raise Unreadable(None, tr("a number is too large for any dtype"))
        nested = (item for item in level if isinstance(item, list | dict))
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]


def parse(text: bytes | msgspec.Raw) -> Any:
    """The value of JSON whose syntax is known to be sound."""
    try:
        value = _parse(text)
    except msgspec.DecodeError as error:
        raise Unreadable(None, tr("a value cannot be read: {error}", error=str(error).lower())) from None
    check_numbers(text, value)
    return value


def whole_numbers(value: Any) -> Any:
    """A list with 64 for each 64.0, as scripts that compute sizes leave them."""
    if not isinstance(value, list):
        return value
    return [int(item) if isinstance(item, float) and item.is_integer() else item for item in value]


def parsed(element: Element) -> Element:
    if not isinstance(element.value, msgspec.Raw):
        return element
    try:
        return Element(parse(element.value), element.place)
    except Unreadable as error:
        return Element(error, element.place)


def quick_elements(text: str, nesting: int) -> list[Element] | None:
    """The elements of a strict array, still unparsed; None for any text that needs `scanned_elements`."""
    data = text.encode()
    try:
        raws = split_array(data)
    except (msgspec.DecodeError, RecursionError):
        return None
    if nests_deeper(data, nesting):
        return None
    lines, elements, end = _Lines(text), [], text.index("[") + 1
    is_ascii = len(data) == len(text)
    for position, raw in enumerate(raws):
        start = text.index(chr(memoryview(raw)[0]), end)
        end = start + (len(raw) if is_ascii else len(bytes(raw).decode()))
        elements.append(Element(raw, Place(position, *lines.at(start), start, end)))
    return elements


def hand_written(elements: list[Element], text: str, file: CaseFile) -> Iterator[Element]:
    """Each element, parsed one at a time, with a finding for each key that it repeats."""
    scanner = _Scanner(text, file)
    for element in elements:
        if isinstance(element.value, msgspec.Raw):
            start, end = element.place.start, element.place.end
            element = parsed(element)
            if not isinstance(element.value, Unreadable) and _may_repeat_a_key(
                text[start:end], element.value
            ):
                tokens = _TOKEN.finditer(text, start, end)
                scanner.element(next(tokens), tokens)
        yield element


def _may_repeat_a_key(text: str, value: Any) -> bool:
    """Parsing drops a repeated key with its colon, though an escaped colon could make up for that."""
    return "\\" in text or to_json(value).count(b":") != text.count(":")


def scanned_elements(text: str, nesting: int, file: CaseFile) -> list[Element]:
    """The elements of any text that is meant as an array, with findings on its syntax."""
    lines, elements = _Lines(text), []
    for position, (start, end, deepest) in enumerate(_Scanner(text, file).spans()):
        place = Place(position, *lines.at(start), start, end)
        value, fault = (too_deep(nesting), 0) if deepest > nesting else _lenient(text[start:end])
        if fault:
            line, column = lines.at(start + fault)
            place = Place(position, line, column, start, end)
        elements.append(Element(value, place))
    return elements


def as_written(text: str) -> Any:
    """The value of JSON that may have comments and trailing commas, with `NaN` and `Infinity` as floats."""
    import rapidjson

    return rapidjson.loads(text, parse_mode=rapidjson.PM_COMMENTS | rapidjson.PM_TRAILING_COMMAS)


def _lenient(text: str) -> tuple[Any, int]:
    """The value; or why there is none, and the offset of the fault."""
    try:
        value = jsonable(as_written(text))
        check_numbers(to_json(value), value)
    except Unreadable as error:
        return error, 0
    except RecursionError:
        return too_deep(sys.getrecursionlimit()), 0
    except ValueError as error:
        stated = re.match(r"Parse error at offset (\d+): (.*?)\.?$", str(error))
        offset = len(text.encode()[: int(stated[1])].decode(errors="ignore")) if stated else 0
        cause = (stated[2] if stated else str(error)) or "invalid value"
        rest = text[offset:].partition("\n")[0].strip()
        if rest.startswith(("...", "…")):
            return Unreadable(
                None, tr("'...' is a placeholder, not JSON"), tr("fill it in or delete it"), "json-syntax"
            ), offset
        where = tr("at {rest}", rest=shown(rest, 30)) if rest else tr("at the end of the text")
        return Unreadable(
            None,
            tr("invalid JSON {where}: {cause}", where=where, cause=cause[0].lower() + cause[1:]),
            None,
            "json-syntax",
        ), offset
    return value, 0


class _Scanner:
    """Finds the top-level elements by their brackets, without parsing them."""

    def __init__(self, text: str, file: CaseFile) -> None:
        self.text, self.file, self.lines = text, file, _Lines(text)

    def say(self, offset: int, remark: Remark) -> None:
        self.file.report_file(remark, *self.lines.at(offset))

    def fail(self, offset: int, message: str) -> None:
        self.say(offset, Remark("json-syntax", None, message, None, "error"))

    def tokens(self) -> Iterator[re.Match[str]]:
        previous = None
        for token in _TOKEN.finditer(self.text):
            if token["comment"]:
                self.say(
                    token.start(), Remark("json-syntax", None, tr("JSON has no comments"), tr("delete it"))
                )
                continue
            if token[0] in ("]", "}") and previous and previous[0] == ",":
                remark = Remark("json-syntax", None, tr("JSON allows no trailing comma"), tr("delete it"))
                self.say(previous.start(), remark)
                self.file.repairs.append(Edit(*previous.span(), "", remark.rule))
            previous = token
            yield token

    def spans(self) -> Iterator[tuple[int, int, int]]:
        """Start, end and greatest depth of each element."""
        tokens = self.tokens()
        first = next(tokens, None)
        if first is None:
            return
        if first[0] == "[":
            yield from self.array(tokens)
        elif first[0] == "{":
            self.say(
                first.start(),
                Remark(
                    "refused-by-tool", None, tr("the file is one object, not an array"), tr("wrap it in [ ]")
                ),
            )
            yield self.element(first, tokens)
        else:
            self.fail(first.start(), tr("expected a JSON array, found {first}", first=shown(first[0], 30)))
            return
        if rest := next(tokens, None):
            self.fail(rest.start(), tr("more text follows the end of the JSON and was not read"))

    def array(self, tokens: Iterator[re.Match[str]]) -> Iterator[tuple[int, int, int]]:
        expects_element, end = True, 0
        for token in tokens:
            if token[0] == "]":
                return
            if token[0] == ",":
                if expects_element:
                    self.fail(token.start(), tr("a comma with no value before it"))
                expects_element = True
                continue
            if not expects_element:
                self.fail(token.start(), tr("missing a comma between two entries"))
            expects_element = False
            start, end, deepest = self.element(token, tokens)
            yield start, end, deepest
        self.fail(len(self.text.rstrip()), tr("the array is never closed; the file may be cut short"))

    def element(self, first: re.Match[str], tokens: Iterator[re.Match[str]]) -> tuple[int, int, int]:
        if first[0] not in ("[", "{"):
            return *first.span(), 1
        open_keys: list[set[str]] = [set()]
        deepest = 1
        for token in tokens:
            if token[0] in ("[", "{"):
                open_keys.append(set())
                deepest = max(deepest, len(open_keys))
            elif token[0] in ("]", "}"):
                open_keys.pop()
                if not open_keys:
                    return first.start(), token.end(), deepest + 1
            elif token["colon"]:
                key = token["string"][1:-1]
                if key in open_keys[-1]:
                    message = tr(
                        "the key {key} is given twice, and only the last value counts", key=shown(key)
                    )
                    self.say(token.start(), Remark("repeated-key", key, message, tr("delete one of them")))
                open_keys[-1].add(key)
        return first.start(), len(self.text), deepest + 1
