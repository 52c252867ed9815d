"""The header and rows of a table, however it was saved."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import accumulate, product
from typing import NamedTuple

from opconv.convert.casefile import CaseFile, NotCases, ReadOptions, Remark, Unreadable
from opconv.convert.ttk.cells import with_decimal_point
from opconv.convert.ttk.columns import is_header
from opconv.language import tr, tr_later

_DELIMITERS = {",": tr_later("commas"), ";": tr_later("semicolons"), "\t": tr_later("tabs")}
TITLE_LINES = 100
_NUMBER_COLUMNS = ("absolute_precision", "priority")
_SHAPE_CELL = re.compile(r"[(\[]\s*[(\[][\d\s,]*[)\]]|[(\[]\s*\d+\s*,")
_DTYPE_CELL = re.compile(
    r"""['"](?:b?float|u?int|fp|bf|bool|double|complex|hifloat)\w*['"]+\s*[,;)\]]""", re.IGNORECASE
)


class Row(NamedTuple):
    """`start` and `end` span the row's text with its line end. `fault` says why it has no cells."""

    cells: list[str]
    line: int
    start: int = 0
    end: int = 0
    fault: Unreadable | None = None


class Table(NamedTuple):
    header: Row
    rows: list[Row]
    delimiter: str = ","


def format_fault(message: str, help: str, field: str | None = None) -> Remark:
    return Remark("table-format", field, message, help)


def late_header() -> Remark:
    message = tr("TTK takes the first line for the header, but here the header comes later")
    return format_fault(message, tr("delete the lines above the header"))


def long_cell(most: int) -> Unreadable:
    message = tr("a cell is longer than {most:,} characters", most=most)
    return Unreadable(None, message, tr("raise limits.cell-length if that is meant"))


def is_case_row(line: str) -> bool:
    return bool(_SHAPE_CELL.search(line) and _DTYPE_CELL.search(line))


def text_table(text: str, named: bool, options: ReadOptions, file: CaseFile) -> Table:
    lines = list(io.StringIO(text, newline=""))
    csv.field_size_limit(max(options.limits.cell_length, csv.field_size_limit()))
    for number, line in enumerate(lines[:TITLE_LINES]):
        for delimiter in _DELIMITERS:
            if delimiter in line and is_header(_split(line, delimiter)):
                header, *rows = _rows(lines, number, delimiter, options.limits.cell_length)
                if header.fault:
                    raise header.fault.within("header")
                if any(above.strip() for above in lines[:number]):
                    file.report_file(late_header(), 1)
                return _table(header, rows, delimiter, text, file)
    first = next((line for line in lines if line.strip()), "")
    if not (named and options.header) and not is_case_row(first):
        help = (
            tr("; if it has no header, name its columns with --header") if _SHAPE_CELL.search(first) else ""
        )
        raise NotCases(tr("it has no TTK header with testcase_name and op_name or api_name{help}", help=help))
    header = stated_header(options)
    delimiter = min(_DELIMITERS, key=lambda mark: _misfit(first, mark, len(header.cells)))
    return _table(header, list(_rows(lines, 0, delimiter, options.limits.cell_length)), delimiter, text, file)


def _misfit(line: str, delimiter: str, columns: int) -> tuple[bool, int]:
    """The right delimiter leaves no bracket open in a cell, and gives about as many cells as columns."""
    cells = _split(line, delimiter)
    is_cut = len(cells) < 2 or any(cell.count("(") != cell.count(")") for cell in cells)
    return is_cut, abs(len(cells) - columns)


def stated_header(options: ReadOptions) -> Row:
    if options.header is None:
        help = tr("add the header, or name the columns with --header testcase_name,op_name,...")
        raise Unreadable(None, tr("the rows look like TTK cases, but the table has no header"), help)
    return Row(list(options.header), 0)


def _table(header: Row, rows: list[Row], delimiter: str, text: str, file: CaseFile) -> Table:
    if delimiter != ",":
        message = tr(
            "TTK reads only commas between cells, but this table has {delimiters}",
            delimiters=_DELIMITERS[delimiter],
        )
        file.report_file(format_fault(message, tr("save it as comma-separated CSV")), header.line or None)
        numeric = [at for at, name in enumerate(header.cells) if name.strip().lower() in _NUMBER_COLUMNS]
        for row, at in product(rows, numeric[: len(_NUMBER_COLUMNS)]):
            row.cells[at : at + 1] = map(with_decimal_point, row.cells[at : at + 1])
    elif ', "' in text:
        for row in rows:
            line = text[row.start : row.end]
            if ', "' in line and row.cells and len(_split(line, ",", False)) != len(row.cells):
                message = tr("a space before an opening quote makes TTK split the cell at its commas")
                file.report_file(format_fault(message, tr("delete the space")), row.line)
                break
    return Table(header, rows, delimiter)


def _split(line: str, delimiter: str, skip_spaces: bool = True) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=skip_spaces), [])
    except csv.Error:
        return []


def _rows(lines: list[str], first: int, delimiter: str, cell_length: int) -> Iterator[Row]:
    """Rows from line `first` on. A row that cannot be split costs only its own line."""
    offsets = [0, *accumulate(map(len, lines))]
    start = swallowed = first
    while start < len(lines):
        # Lines that an open quote ran over are read singly, or each could run to the end again.
        first, last = start, start + 1 if start < swallowed - 1 else len(lines)
        reader = csv.reader(
            map(lines.__getitem__, range(first, last)), delimiter=delimiter, skipinitialspace=True
        )
        try:
            for cells in reader:
                end = first + reader.line_num
                if end > start + 1 or lines[start].count('"') % 2:
                    _check_quotes(lines[start:end], delimiter)
                if offsets[end] - offsets[start] > cell_length and max(map(len, cells)) > cell_length:
                    raise csv.Error("field larger than field limit")
                if not lines[start].isspace():
                    yield Row(list(map(str.strip, cells)), start + 1, offsets[start], offsets[end])
                start = end
        except csv.Error as error:
            if "field limit" in str(error) and len(lines[start]) > cell_length:
                fault = long_cell(cell_length)
            else:
                fault = Unreadable(
                    None,
                    tr("the row cannot be split into cells: {error}", error=error),
                    tr("check its double quotes"),
                )
            yield Row([], start + 1, offsets[start], offsets[start + 1], fault)
            start, swallowed = start + 1, max(swallowed, first + reader.line_num)


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """An unclosed quote would otherwise swallow the rows after it."""
    text = re.sub(rf'" +(?={delimiter}|\r?$)', '"', "".join(lines), flags=re.MULTILINE)
    try:
        list(
            csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        raise csv.Error(tr("a quoted cell is not closed")) from None
