"""The product table and the parameter table of an operator's README."""

import re
from pathlib import Path

from opconv.operators.declared.readers.tables import parameter_rows, plain, tables
from opconv.operators.declared.readers.text import Lines
from opconv.operators.declared.signature import ChipRow, ParameterRow, Readme

# In this order: the name of the 310B products holds "A2", too.
_PRODUCTS = {
    "ascend950": "ascend950",
    "atlas200i/500": "ascend310b",
    "atlasa3": "ascend910_93",
    "atlasa2": "ascend910b",
    "kirinx90": "kirinx90",
    "kirin9030": "kirin9030",
    "atlas推理系列": "ascend310p",
    "atlas训练系列": "ascend910",
}
_MARKS = dict.fromkeys(("√", "✓", "✔", "✅", "是", "支持", "yes"), True) | dict.fromkeys(
    ("×", "x", "✗", "✘", "❌", "否", "不支持", "no"), False
)
_HTML_END = re.compile("</table>")
_PIPES_END = re.compile(r"\n(?![ \t]*\|)")
_LISTED_PRODUCT = re.compile(r"^[-*] (<term>[^<\n]*</term>)[：:] ?(不?支持) *$", re.MULTILINE)


def read_tables(path: Path, text: str) -> Readme:
    lines = Lines(text)
    chips: list[ChipRow] = []
    parameters: list[ParameterRow] = []
    parameters_line = None
    section_end = len(text)
    start = end = 0
    for position, rows in tables(text, lines):
        if not chips and plain(rows[0].cells[0]).lower() in ("产品", "product"):
            chips = [_chip(cells[0], cells[1], line) for line, cells in rows[1:] if len(cells) > 1]
        elif position < section_end and (found := parameter_rows(rows)):
            # Inputs, attributes and outputs may have a table each, under one heading.
            parameters += found
            end = _table_end(text, position)
            if parameters_line is None:
                start, parameters_line = position, rows[0].line
                section_end = text.find("\n## ", position) % (len(text) + 1)
    chips = chips or [
        _chip(item[1], item[2], lines.at(item.start())) for item in _LISTED_PRODUCT.finditer(text)
    ]
    return Readme(
        path, tuple(chips) or None, tuple(parameters) or None, parameters_line, text[:start] + text[end:]
    )


def _table_end(text: str, start: int) -> int:
    closing = (_HTML_END if text.startswith("<table", start) else _PIPES_END).search(text, start)
    return closing.end() if closing else len(text)


def _chip(product: str, mark: str, line: int) -> ChipRow:
    product = plain(product)
    key = "".join(product.lower().split())
    chip = next((chip for words, chip in _PRODUCTS.items() if words in key), None)
    return ChipRow(product, chip, _MARKS.get(plain(mark).lower()), line)
