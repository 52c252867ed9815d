"""The table in an .xlsx workbook."""

import io
import re
import zipfile
import zlib

from python_calamine import CalamineWorkbook

from opconv.convert.casefile import CaseFile, NotCases, ReadOptions, Remark, Unreadable
from opconv.convert.ttk.columns import is_header
from opconv.convert.ttk.table import (
    TITLE_LINES,
    Row,
    Table,
    is_case_row,
    late_header,
    long_cell,
    stated_header,
)
from opconv.language import tr
from opconv.support.words import shown

_CELL_OR_ROW = re.compile(rb"<(?:\w{1,20}:)?(c|row)\b([^<>]*)>")
_REFERENCE = re.compile(rb"""\br\s?=\s?["']([A-Za-z]{0,7})(\d{1,10})["']""")
_SHARED_TEXT = re.compile(rb"<(?:\w{1,20}:)?si[ >/]")
_SHARED_USE = re.compile(rb"""\bt=["']s["'][^<>]{0,200}>\s*<(?:\w{1,20}:)?v>(\d{1,10})<""")
_ERROR_TYPE = re.compile(rb"""(<(?:\w{1,20}:)?c\s[^<>]{0,500}?\bt\s?=\s?)["']e["']""")
_UNCALCULATED = re.compile(rb"""(<c r="\w{1,20}")(?: s="\d{1,10}")?><f>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>""")
_BYTES_PER_CELL = 32


def read_table(data: bytes, named: bool, options: ReadOptions, file: CaseFile) -> Table:
    data = _with_errors_as_text(data, _parts(data, options.limits.file_bytes))
    tables, headless = {}, []
    for name, values in _sheets(data).items():
        texts = ([_cell_text(value) for value in cells] for cells in values)
        rows = [_row(cells, line, options) for line, cells in enumerate(texts, 1) if any(cells)]
        at = next((at for at, row in enumerate(rows[:TITLE_LINES]) if is_header(row.cells)), None)
        if at is not None:
            tables[name] = Table(rows[at], rows[at + 1 :]), at
        elif rows and ((named and options.header) or is_case_row(",".join(rows[0].cells))):
            headless.append(rows)
    if not tables and headless:
        return Table(stated_header(options), headless[0])
    if not tables:
        raise NotCases(tr("no sheet has a TTK header with testcase_name and op_name or api_name"))
    name, *others = tables
    if others:
        message = tr(
            "only the sheet {name} was read; {others} also hold cases", name=shown(name), others=shown(others)
        )
        file.report_file(
            Remark("unsupported-case", None, message, tr("save each as a file of its own"), "error")
        )
    table, title_rows = tables[name]
    if title_rows:
        file.report_file(late_header(), 1)
    return table


def _sheets(data: bytes) -> dict[str, list[list[object]]]:
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        return {
            name: list(map(list, book.get_sheet_by_name(name).to_python(skip_empty_area=False)))
            for name in book.sheet_names
        }
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic of the Rust reader is not an Exception
        raise _damaged(error) from error


def _damaged(error: BaseException) -> Unreadable:
    return Unreadable(None, tr("the workbook cannot be opened: {error}", error=error))


def _row(cells: list[str], line: int, options: ReadOptions) -> Row:
    most = options.limits.cell_length
    return Row([], line, fault=long_cell(most)) if max(map(len, cells)) > most else Row(cells, line)


def _cell_text(value: object) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return str(value).strip()


def _with_errors_as_text(data: bytes, parts: dict[str, bytes]) -> bytes:
    """calamine gives an error such as `#REF!`, and a formula that was never calculated, as an empty cell."""
    if not any(_ERROR_TYPE.search(part) or _UNCALCULATED.search(part) for part in parts.values()):
        return data
    marked = io.BytesIO()
    with zipfile.ZipFile(marked, "w") as archive:
        for name, part in parts.items():
            calculated = _UNCALCULATED.sub(rb'\1 t="str"><v>=\2</v></c>', part)
            archive.writestr(name, _ERROR_TYPE.sub(rb'\1"str"', calculated))
    return marked.getvalue()


def _parts(data: bytes, most_bytes: int) -> dict[str, bytes]:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            names = [name for name in archive.namelist() if name.lower().startswith("xl/")]
            if not names:
                raise NotCases(tr("it is a zip archive but not an .xlsx workbook; unpack it first"))
            size = sum(member.file_size for member in archive.infolist())
            if size <= most_bytes:
                parts = {name: archive.read(name) for name in archive.namelist()}
                size += _loaded_bytes({name.lower(): parts[name] for name in names})
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError, OSError) as error:
        raise _damaged(error) from error
    if size > most_bytes:
        message = tr("unpacked, the workbook takes more than {most_bytes:,} bytes", most_bytes=most_bytes)
        raise Unreadable(
            None, message, tr("delete stray cells far from the table, or raise limits.file-bytes")
        )
    return parts


def _loaded_bytes(parts: dict[str, bytes]) -> int:
    """A sheet is held as a full grid, and a shared text once for each use: small files can be huge."""
    lengths = dict(enumerate(map(len, _SHARED_TEXT.split(parts.get("xl/sharedstrings.xml", b""))[1:])))
    return sum(
        _BYTES_PER_CELL * _grid_cells(part)
        + sum(lengths.get(int(use), 0) for use in _SHARED_USE.findall(part))
        for part in parts.values()
        if b"sheetData" in part
    )


def _grid_cells(sheet: bytes) -> int:
    row = column = rows = columns = 0
    for tag in _CELL_OR_ROW.finditer(sheet):
        stated = _REFERENCE.search(tag[2])
        if tag[1] == b"row":
            row, column = int(stated[2]) if stated else row + 1, 0
            continue
        column += 1
        if stated:
            letters = reversed(stated[1].upper())
            row, column = (
                int(stated[2]),
                sum((letter - 64) * 26**power for power, letter in enumerate(letters)),
            )
        if not tag[2].endswith(b"/"):  # a cell that has only a style is not loaded
            rows, columns = max(rows, row), max(columns, column)
    return rows * columns
