"""Tables in Markdown documents, written in HTML or with pipes, and what their cells say."""

import html
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from opconv.model.dtypes import dtype_name
from opconv.model.formats import format_name
from opconv.operators.declared.readers.text import Lines
from opconv.operators.declared.signature import ParameterRow, Role

_TABLE = re.compile(r"<table\b|^[ \t]*\|.*(?:\n[ \t]*\|.*)+", re.MULTILINE)
_CELL = re.compile(r"<t[dh]\b([^<>]*)>")
_FOOTNOTE = re.compile(r"<sup>[^<]*</sup>")
_BREAK = re.compile(r"<(?:br|/li|/p)\b[^<>]*>")
_MARKUP = re.compile(r"</?[A-Za-z!][^<>]*>|[`*\\]")
_SEPARATOR = re.compile(r"[、,，/;；。|\s]+")
_SAME_AS = re.compile(
    r"(?:数据类型)?(?:需要?)?[与和同]\W?(?:输入)?(?:张量)?\s?(\w+)\W?(?:参数)?(?:保持)?(?:一致|相同)?。?",
    re.ASCII,
)
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_REMARK = re.compile(r"[(（][^()（）]*[)）]")
_NO_WHOLE_LIST = re.compile(r"不|除|等|见|推导|转换|[与和同].{1,30}(?:一致|相同)|\b(?:not|except|see|same)\b")
_LIKE_DTYPE = re.compile(r"(?:B?FLOAT|U?INT|COMPLEX)", re.IGNORECASE)
_MAX_COLUMNS = 32


class DocumentRow(NamedTuple):
    line: int
    cells: list[str]  # with their markup


def plain(cell: str) -> str:
    return html.unescape(_MARKUP.sub("", _BREAK.sub(" ", _FOOTNOTE.sub("", cell)))).strip()


def tables(text: str, lines: Lines) -> Iterator[tuple[int, list[DocumentRow]]]:
    """Each table with its position in the text. The first row is the header."""
    position = 0
    while found := _TABLE.search(text, position):
        if found[0] == "<table":
            position = text.find("</table>", found.end())
            position = len(text) if position < 0 else position
            rows = _html_rows(text[found.start() : position], lines.at(found.start()))
        else:
            position, first = found.end(), lines.at(found.start())
            rows = [
                DocumentRow(
                    first + offset, re.split(r"(?<!\\)\|", line.strip().removeprefix("|").removesuffix("|"))
                )
                for offset, line in enumerate(found[0].split("\n"))
                if line.strip("|:- \t")
            ]
        if rows:
            yield found.start(), rows


def _html_rows(table: str, line: int) -> list[DocumentRow]:
    rows: list[DocumentRow] = []
    spanning: dict[int, tuple[int, str]] = {}
    for row in table.split("<tr"):
        before, *parts = _CELL.split(row)
        cells: list[str] = []
        for options, cell in zip(parts[::2], parts[1::2], strict=True):
            while spanning and len(cells) in spanning and spanning[len(cells)][0] > len(rows):
                cells.append(spanning[len(cells)][1])
            spans = dict(re.findall(r"(row|col)span=\W?(\d{1,2})", options)) if "span" in options else {}
            for _ in range(min(int(spans.get("col", 1)), _MAX_COLUMNS - len(cells))):
                if "row" in spans:
                    spanning[len(cells)] = (len(rows) + int(spans["row"]), cell[:2000])
                cells.append(cell)
        while cells and spanning.get(len(cells), (0,))[0] > len(rows):
            cells.append(spanning[len(cells)][1])
        if cells:
            rows.append(DocumentRow(line + before.count("\n"), cells))
        line += row.count("\n")
    return rows


def parameter_rows(rows: list[DocumentRow], with_remarks: bool = False) -> list[ParameterRow] | None:
    """None if this is not a table of parameters. `with_remarks` also reads dtypes among prose."""
    if not re.match(r"参数(?!类型)|name|parameter", plain(rows[0].cells[0]), re.IGNORECASE):
        return None
    header = [plain(cell).lower() for cell in rows[0].cells]

    def column(*words: str) -> int | None:
        return next((n for n, title in enumerate(header) if n and any(word in title for word in words)), None)

    places = (
        column("输入", "方向", "类别", "input"),
        column("数据类型", "dtype", "data type"),
        column("格式", "format"),
    )
    if places[:2] == (None, None):
        return None
    found = []
    for line, cells in rows[1:]:
        # With a cell too few or too many, the later ones may be under the wrong heading.
        usable = len(cells) if len(cells) == len(header) else min(2, len(cells))
        role, dtypes, formats = (cells[p] if p is not None and p < usable else "" for p in places)
        for part in re.split(r"[、,，/]", re.split(r"[(（]", plain(cells[0]))[0])[:_MAX_COLUMNS]:
            if name := _NAME.match(part.strip()):
                known, unknown, same_as = dtypes_of(dtypes)
                if with_remarks and not (known or unknown or same_as):
                    known = _dtypes_among_remarks(dtypes)
                found.append(
                    ParameterRow(
                        name[0],
                        line,
                        *role_of(role),
                        known,
                        unknown,
                        same_as,
                        _formats_of(formats),
                        tuple(cells),
                    )
                )
    return found


@lru_cache(maxsize=512)
def role_of(cell: str) -> tuple[Role | None, bool]:
    """The role, and whether the parameter is optional."""
    text = plain(cell).lower()
    reads, writes = (
        any(word in text for word in words)
        for words in (("输入", "入参", "input"), ("输出", "出参", "output"))
    )
    optional = "可选" in text or "optional" in text
    if "属性" in text or "attr" in text:
        return "attr", optional
    return "inout" if reads and writes else "input" if reads else "output" if writes else None, optional


@lru_cache(maxsize=2048)
def dtypes_of(cell: str) -> tuple[tuple[str, ...] | None, tuple[str, ...], str | None]:
    """The dtypes, the words among them that are no dtypes, and the parameter referred to instead."""
    text = plain(cell)
    if same := _SAME_AS.fullmatch(text):
        return None, (), same[1]
    words = [word for word in _SEPARATOR.split(text) if word.strip("-")]
    if not words or not all(map(_NAME.fullmatch, words)):
        return None, (), None
    dtypes = tuple(dict.fromkeys(filter(None, map(dtype_name, words))))
    return dtypes or None, tuple(word for word in words if not dtype_name(word)), None


def _dtypes_among_remarks(cell: str) -> tuple[str, ...] | None:
    """Those of all chips together, where remarks say which chip takes which.

    A cell that rules dtypes out, or leads on to other ones, has no whole list.
    """
    text = _REMARK.sub("、", plain(cell))
    words = _NAME.findall(text)
    if _NO_WHOLE_LIST.search(text) or any(_LIKE_DTYPE.match(word) and not dtype_name(word) for word in words):
        return None
    return tuple(dtypes_mentioned(text)) or None


def dtypes_mentioned(text: str) -> list[str]:
    """The dtypes that running text names."""
    return list(dict.fromkeys(filter(None, map(dtype_name, dict.fromkeys(_NAME.findall(text))))))


@lru_cache(maxsize=512)
def _formats_of(cell: str) -> tuple[str, ...] | None:
    names = [format_name(word) for word in _SEPARATOR.split(plain(cell)) if word]
    return tuple(filter(None, names)) if names and all(names) else None
