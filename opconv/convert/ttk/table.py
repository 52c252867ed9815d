"""The header and rows of a table, however it was saved."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from opconv.convert.casefile import CaseFile, NotCases, ReadOptions, Remark, Unreadable
from opconv.convert.ttk.cells import with_decimal_point
from opconv.convert.ttk.columns import is_header
from opconv.support.words import shown

_DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs"}
_TITLE_LINES = 100
_SHAPE_CELL = re.compile(r"[(\[]\s*[(\[][\d\s,]*[)\]]|[(\[]\s*\d+\s*,")
_DTYPE_CELL = re.compile(
    r"""['"](?:b?float|u?int|fp|bf|bool|double|complex|hifloat)\w*['"]+\s*[,)\]]""", re.IGNORECASE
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


def saved_otherwise(message: str, help: str, field: str | None = None) -> Remark:
    return Remark("table-format", field, message, help)


def read_text(text: str, options: ReadOptions, file: CaseFile) -> Table:
    lines = list(io.StringIO(text, newline=""))
    csv.field_size_limit(max(options.limits.cell_length, csv.field_size_limit()))
    for number, line in enumerate(lines[:_TITLE_LINES]):
        for delimiter in _DELIMITERS:
            if delimiter in line and is_header(_split(line, delimiter)):
                header, *rows = _rows(lines, number, delimiter, options.limits.cell_length)
                if any(above.strip() for above in lines[:number]):
                    message = "TTK takes the first line for the header, but here the header comes later"
                    file.report_file(saved_otherwise(message, "delete the lines above the header"), 1)
                return _table(header, rows, delimiter, text, file)
    first = next((line for line in lines if line.strip()), "")
    if not _SHAPE_CELL.search(first) or not _DTYPE_CELL.search(first):
        raise NotCases("it has no TTK header with testcase_name and op_name or api_name")
    header = stated_header(options)
    delimiter = max(_DELIMITERS, key=lambda mark: -abs(len(_split(first, mark)) - len(header.cells)))
    return _table(header, list(_rows(lines, 0, delimiter, options.limits.cell_length)), delimiter, text, file)


def stated_header(options: ReadOptions) -> Row:
    if options.header is None:
        help = "add the header, or name the columns with --header testcase_name,op_name,..."
        raise Unreadable(None, "the rows look like TTK cases, but the table has no header", help)
    return Row(list(options.header), 0)


def _table(header: Row, rows: list[Row], delimiter: str, text: str, file: CaseFile) -> Table:
    if delimiter != ",":
        message = f"TTK reads only commas between cells, but this table has {_DELIMITERS[delimiter]}"
        file.report_file(saved_otherwise(message, "save it as comma-separated CSV"), header.line or None)
        rows = [row._replace(cells=list(map(with_decimal_point, row.cells))) for row in rows]
    elif ', "' in text:
        for row in rows:
            line = text[row.start : row.end]
            if ', "' in line and row.cells and len(_split(line, ",", False)) != len(row.cells):
                message = "a space before an opening quote makes TTK split the cell at its commas"
                file.report_file(saved_otherwise(message, "delete the space"), row.line)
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
    while first < len(lines):
        rest = (lines[number] for number in range(first, len(lines)))
        reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True)
        start = first
        try:
            for cells in reader:
                end = first + reader.line_num
                if end > start + 1 or lines[start].count('"') % 2:
                    _check_quotes(lines[start:end], delimiter)
                if offsets[end] - offsets[start] > cell_length and max(map(len, cells)) > cell_length:
                    raise csv.Error("field larger than field limit")
                if offsets[end] - offsets[start] > 64 or lines[start].strip():
                    yield Row(list(map(str.strip, cells)), start + 1, offsets[start], offsets[end])
                start = end
            return
        except csv.Error as error:
            if "field limit" in str(error) and len(lines[start]) > cell_length:
                fault = Unreadable(
                    None,
                    f"a cell is longer than {cell_length:,} characters",
                    "raise limits.cell-length if that is meant",
                )
            else:
                fault = Unreadable(
                    None, f"the row cannot be split into cells: {error}", "check its double quotes"
                )
            yield Row([], start + 1, offsets[start], offsets[start + 1], fault)
            first = start + 1


def _check_quotes(lines: list[str], delimiter: str) -> None:
    """An unclosed quote would otherwise swallow the rows after it."""
    text = re.sub(rf'" +(?={delimiter}|\r?$)', '"', "".join(lines), flags=re.MULTILINE)
    try:
        list(
            csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
        )
    except csv.Error:
        raise csv.Error("a quoted cell is not closed") from None


def read_workbook(data: bytes, options: ReadOptions, file: CaseFile) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    _check_workbook(data, options.limits.file_bytes)
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in book.sheet_names
        }
    except CalamineError as error:
        raise Unreadable(None, f"the workbook cannot be opened: {error}") from error
    tables, headless = {}, []
    for name, values in sheets.items():
        texts = ([_cell_text(value) for value in cells] for cells in values)
        rows = [Row(cells, line) for line, cells in enumerate(texts, 1) if any(cells)]
        at = next((at for at, row in enumerate(rows[:_TITLE_LINES]) if is_header(row.cells)), None)
        if at is not None:
            tables[name] = Table(rows[at], rows[at + 1 :])
        elif rows and _SHAPE_CELL.search(first := ",".join(rows[0].cells)) and _DTYPE_CELL.search(first):
            headless.append(rows)
    if not tables and headless:
        return Table(stated_header(options), headless[0])
    if not tables:
        raise NotCases("no sheet has a TTK header with testcase_name and op_name or api_name")
    name, *others = tables
    if others:
        message = f"only the sheet {shown(name)} was read; {shown(others)} also hold cases"
        file.report_file(Remark("unsupported-case", None, message, "save each as a file of its own", "error"))
    return tables[name]


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value).strip()


def _check_workbook(data: bytes, most_bytes: int) -> None:
    import zipfile
    import zlib

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise NotCases("it is a zip archive but not an .xlsx workbook; unpack it first")
            size = sum(member.file_size for member in archive.infolist())
            for name in archive.namelist():
                if size <= most_bytes and name.startswith("xl/worksheets/"):
                    size += _grid_bytes(archive.read(name))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise Unreadable(None, f"the workbook cannot be opened: {error}") from error
    if size > most_bytes:
        message = f"unpacked, the workbook takes more than {most_bytes:,} bytes"
        raise Unreadable(None, message, "delete stray cells far from the table, or raise limits.file-bytes")


def _grid_bytes(sheet: bytes) -> int:
    """A sheet is held as a full grid, so one cell in the far corner would take gigabytes."""
    cells = re.findall(rb"""<(?:\w+:)?c\s[^>]*?\br=["']([A-Z]{1,7})(\d{1,10})["'][^>]*(?<!/)>""", sheet)
    widest = max((letters for letters, _ in cells), key=lambda letters: (len(letters), letters), default=b"")
    columns = sum((letter - 64) * 26**power for power, letter in enumerate(reversed(widest)))
    return int(32 * columns * max((int(row) for _, row in cells), default=0))
