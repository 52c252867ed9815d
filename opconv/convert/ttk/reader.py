"""TTK rows to canonical cases."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import compress, filterfalse

from opconv.convert.casefile import CaseFile, Edit, Place, ReadOptions, Remark, Unreadable
from opconv.convert.shared.text import DecodedText
from opconv.convert.shared.vocabulary import ignored_key
from opconv.convert.ttk import FORMAT, api, kernel, legacy, row
from opconv.convert.ttk.cells import Allowance
from opconv.convert.ttk.columns import ATTRIBUTES, CARRIED, MODELLED, Dialect, api_dialect, is_known_column
from opconv.convert.ttk.described import has_own_column, is_described, waits_for_shapes
from opconv.convert.ttk.row import Cells
from opconv.convert.ttk.slots import is_sequence
from opconv.convert.ttk.table import Row, Table, format_fault, text_table
from opconv.convert.ttk.tolerances import read_compare
from opconv.language import tr
from opconv.model.case import Attr, Case, Reference, Source
from opconv.support.settings import Limits
from opconv.support.words import shown

LEVELS = FORMAT.dialects
_MODELLED = {dialect: frozenset(columns) for dialect, columns in MODELLED.items()}
_EVERY_COLUMN = CARRIED.union(*_MODELLED.values(), legacy.OLD_NAMES.values())
_MORE_ATTRIBUTES = ATTRIBUTES[1:]
_MOST_COLUMNS = 16384  # as in a spreadsheet
# What a formula leaves when it fails, in any language of Excel, and in LibreOffice.
_SPREADSHEET_ERROR = re.compile(r"#(?:[¡¿]?[^\W\da-z][^\sa-z!?]{1,20}[!?]|N/[AD]|NV|GETTING_DATA)|Err:\d{3}")
# An error here hides which test is meant.
_SELECTING = ("op_name", "api_name", "golden_api", "soc_series")


def read_workbook(data: bytes, named: bool, options: ReadOptions, file: CaseFile) -> None:
    from opconv.convert.ttk.workbook import read_table

    _read(read_table(data, named, options, file), "", file, options.limits)


def read_text(text: DecodedText, named: bool, options: ReadOptions, file: CaseFile) -> None:
    table = text_table(text.content, named, options, file)
    if text.encoding.startswith("utf-16"):
        file.report_file(format_fault(tr("TTK cannot read UTF-16"), tr("save the file as UTF-8")))
    elif text.mark or text.encoding != "utf-8":
        what = tr("a byte-order mark") if text.mark else text.encoding
        message = tr("only newer TTK reads a file with {what}", what=what)
        file.report_file(
            Remark("file-encoding", None, message, tr("save it as UTF-8 without a mark"), "note")
        )
    _read(table, text.content, file, options.limits)


def _read(table: Table, text: str, file: CaseFile, limits: Limits) -> None:
    columns = _columns(table.header, file)
    dialect = _dialect(columns, table.rows)
    is_legacy = "stc_inputs" in columns and "input_shapes" not in columns
    _report_columns(columns, dialect, is_legacy, table.header.line or None, file)
    for remark in _spreadsheet_errors(dict(zip(columns, table.header.cells, strict=True))):
        file.report_file(remark, table.header.line or None)
    may_have_errors = not text or "#" in text or "Err:" in text
    position = 0
    allowance = Allowance(limits, len(text))
    may_repeat = not text or "*" in text  # a workbook has no text
    for stated in table.rows:
        if stated.fault is None and _is_filler(stated, table.header, file):
            continue
        place = Place(position, stated.line, None, stated.start, stated.end)
        position += 1
        cells = Cells(dict(compress(zip(columns, stated.cells, strict=False), stated.cells)), limits)
        name = cells.texts.get("testcase_name")
        try:
            if stated.fault:
                raise stated.fault
            if may_repeat:
                allowance.spend(stated.cells)
            _take_surplus(cells, columns, stated.cells)
            for remark in _spreadsheet_errors(cells.texts) if may_have_errors else ():
                if remark.field in _SELECTING:
                    raise Unreadable(remark.field, remark.message, remark.help)
                cells.remarks.append(remark)
            if name is None:
                cells.texts["testcase_name"] = f"auto_testcase_name_{position}"
                if "testcase_name" in columns:
                    cells.remarks.append(
                        Remark("refused-by-tool", "testcase_name", tr("TTK refuses a row with no name"))
                    )
            if is_legacy:
                legacy.modernise(cells)
            case = read_row(cells, dialect, file.path, stated.line)
        except Unreadable as error:
            file.report(_as_stated(error.remark, is_legacy), place, name)
            for remark in cells.remarks:
                if remark.rule == "extra-cell":
                    file.report(remark, place, name)
            continue
        file.add(case, place, _to_report(cells.remarks, case, is_legacy) if cells.remarks else ())
        if cells.mended and text and not is_legacy:
            file.repairs += _repairs(cells, columns, stated, text, table.delimiter)
    if any(map(is_described, file.cases)):  # then TTK does not ignore a table's own columns
        file.findings[:] = [finding for finding in file.findings if finding.rule != "unknown-column"]


def _spreadsheet_errors(texts: dict[str, str]) -> Iterator[Remark]:
    for column, text in texts.items():
        if _SPREADSHEET_ERROR.fullmatch(text):
            message = tr("the cell holds the spreadsheet error {text}", text=text)
            yield Remark("spreadsheet-error", column, message, tr("repair the formula, or type the value"))


def _to_report(remarks: list[Remark], case: Case, is_legacy: bool) -> Iterator[Remark]:
    for remark in dict.fromkeys(remarks):
        # The predecessor took bare words, and the header's finding covers such a file as a whole.
        if is_legacy and remark.rule == "bad-literal":
            continue
        # TTK drops a disabled row after parsing it, and so never checks how its cells fit together.
        is_check = remark.rule in ("list-length", "refused-by-tool") and remark.field != "testcase_name"
        yield _as_stated(
            remark._replace(rule="unclear-value") if is_check and not case.enabled else remark, is_legacy
        )


def _as_stated(remark: Remark, is_legacy: bool) -> Remark:
    return (
        remark._replace(field=legacy.OLD_NAMES.get(remark.field or "", remark.field)) if is_legacy else remark
    )


def _columns(header: Row, file: CaseFile) -> list[str]:
    if len(header.cells) > _MOST_COLUMNS:
        raise Unreadable(
            None, tr("the header has more than {most_columns:,} columns", most_columns=_MOST_COLUMNS)
        )
    columns: dict[str, None] = {}
    for number, stated in enumerate(header.cells, 1):
        name = stated.strip()
        if name != name.lower() and is_known_column(name.lower()):
            if header.line:
                message = tr("TTK finds columns by their exact name, so it ignores {name}", name=shown(name))
                file.report_file(
                    format_fault(message, tr("write {name}", name=name.lower()), name), header.line
                )
            name = name.lower()
        if name in columns and name in _EVERY_COLUMN:
            raise Unreadable(
                name, tr("the header has the column {name} twice", name=name), tr("delete one of them")
            )
        while not name or name in columns:
            name = f"{name or 'column'} {number}"
        columns[name] = None
    return list(columns)


def _dialect(columns: list[str], rows: list[Row]) -> Dialect:
    if "api_name" not in columns:
        return "kernel"
    at = columns.index("api_name")
    first = next((row.cells[at] for row in rows if len(row.cells) > at and row.cells[at]), "")
    return "kernel" if not first and "op_name" in columns else api_dialect(first)


def _report_columns(
    columns: list[str], dialect: Dialect, is_legacy: bool, line: int | None, file: CaseFile
) -> None:
    known = _MODELLED[dialect] | CARRIED
    if is_legacy:
        message = tr("today's TTK ignores the old stc_ and dyn_ columns, so these rows have no inputs")
        file.report_file(
            Remark("obsolete-columns", "stc_inputs", message, tr("rewrite it with opconv convert --to ttk")),
            line,
        )
    elif "precision_status" in columns:
        message = tr("the table has the result columns of a TTK run")
        file.report_file(Remark("result-file-committed", "precision_status", message, None, "note"), line)
    else:
        present = set(columns)
        for column in columns:
            if column not in known and not column.startswith("column "):
                resembled = frozenset[str]() if is_known_column(column) else known
                file.report_file(ignored_key("TTK", column, column, resembled, present, "column"), line)


def _is_filler(stated: Row, header: Row, file: CaseFile) -> bool:
    if not any(stated.cells):
        if len(stated.cells) > 1:
            message = tr("a line of only separators makes TTK refuse the whole file")
            file.report_file(Remark("empty-row", None, message, tr("delete the line")), stated.line)
            file.repairs.append(Edit(stated.start, stated.end, "", "empty-row"))
        return True
    if stated.cells == header.cells:
        file.report_file(
            format_fault(tr("the header is repeated, and TTK takes it for a row"), tr("delete it")),
            stated.line,
        )
        return True
    return False


def _take_surplus(cells: Cells, columns: list[str], stated: list[str]) -> None:
    if any(stated[len(columns) :]):
        surplus = {f"column {n}": cell for n, cell in enumerate(stated, 1) if cell and n > len(columns)}
        cells.texts |= surplus
        message = tr(
            "the row has {count} cells under {other_count} columns, and TTK drops the last",
            count=len(stated),
            other_count=len(columns),
        )
        cells.remarks.append(
            Remark("extra-cell", columns[-1], message, tr("put quotes around a cell that holds a comma"))
        )


def _repairs(cells: Cells, columns: list[str], stated: Row, text: str, delimiter: str) -> list[Edit]:
    """Edits that put each mended cell in the place of the faulty one, and touch nothing else."""
    edits, at = [], stated.start
    for column, cell in zip(columns, stated.cells, strict=False):
        start = text.find(cell.replace('"', '""'), at, stated.end)
        if start < 0:
            break
        at = start + len(cell.replace('"', '""'))
        if column in cells.mended:
            quoted = io.StringIO()
            csv.writer(quoted, delimiter=delimiter, lineterminator="").writerow([cells.mended[column]])
            in_quotes = text[stated.start : start].count('"') % 2
            new = cells.mended[column].replace('"', '""') if in_quotes else quoted.getvalue()
            if new.startswith('"') and not in_quotes:  # a quote counts only at the very start of a cell
                start = stated.start + len(text[stated.start : start].rstrip(" "))
                at = stated.end - len(text[at : stated.end].lstrip(" "))
            edits.append(Edit(start, at, new, "bad-literal"))
    return edits


def read_row(cells: Cells, dialect: Dialect, path: str | None = None, line: int | None = None) -> Case:
    texts, level = cells.texts, LEVELS[dialect]
    op_column = "op_name" if level == "kernel" else "api_name"
    if texts.get(op_column, "None") == "None":
        raise Unreadable(op_column, tr("the row names no operator"))
    if not texts[op_column].isascii():
        message = tr(
            "the operator's name {texts} has a character outside ASCII", texts=shown(texts[op_column])
        )
        cells.remarks.append(
            Remark("unclear-value", op_column, message, tr("retype it in half-width letters"))
        )
    if texts.get("graph_ops", "()") not in ("()", "None"):
        raise Unreadable(
            "graph_ops",
            tr("the row is a graph of several operators; it was not read"),
            rule="unsupported-case",
        )
    waiting = _take_waiting(cells, "input_shapes" if level == "kernel" else "tensor_view_shapes")
    attrs = _attrs(cells)
    operands = (
        kernel.read_operands(cells, attrs) if level == "kernel" else api.read_operands(cells, level == "api")
    )
    return Case(
        texts["testcase_name"],
        texts[op_column],
        level,
        operands.inputs,
        operands.outputs,
        attrs,
        operands.call,
        reference=_reference(cells, dialect),
        compare=read_compare(cells, operands.output_nesting),
        enabled=_enabled(cells),
        chips=_chips(cells),
        priority=_priority(cells),
        note=None if texts.get("remark") == "None" else texts.get("remark"),
        source=Source("ttk", path, line, cells.spelling),
        extras={
            column: texts[column]
            for column in filterfalse(_MODELLED[dialect].__contains__, texts)
            if not (texts[column] in ("()", "None") and column in CARRIED)
        }
        | waiting,
    )


def _take_waiting(cells: Cells, shapes_column: str) -> dict[str, str]:
    """The cells that have no tensors to go to, since the row leaves its shapes to the spec's `describe`."""
    texts = cells.texts
    if shapes_column in texts or not has_own_column(texts):
        return {}
    outputs = texts.get("output_shapes", "")
    waiting = {column: texts.pop(column) for column in list(texts) if waits_for_shapes(column, outputs)}
    if "output_shapes" in waiting:
        texts["output_shapes"] = "()"
    return waiting


def _attrs(cells: Cells) -> tuple[Attr, ...]:
    if cells.texts.keys().isdisjoint(_MORE_ATTRIBUTES):
        return cells.parse("attributes", row.attributes)  # type: ignore[no-any-return]
    columns = [column for column in ATTRIBUTES if column in cells.texts]
    merged = {attr.name: attr for column in columns for attr in cells.parse(column, row.attributes)}
    if not cells.spelling.keys().isdisjoint(columns):
        for column in columns:
            cells.keep(column)
    return tuple(merged.values())


def _reference(cells: Cells, dialect: Dialect) -> Reference | None:
    if dialect == "e2e":
        golden = cells.texts.get("golden_api", "None")
        if golden.lower() == "disable":
            return Reference("none")
        return None if golden == "None" else Reference("function", golden)
    if cells.texts.get("manual_golden_binaries", "()") == "()":
        return None
    paths = cells.fitted("manual_golden_binaries", "paths", None)
    return Reference("files", None, "stored", {"paths": list(paths)}) if any(paths) else None


def _enabled(cells: Cells) -> bool:
    text = cells.texts.get("is_enabled", "true").lower()
    if text in ("true", "false"):
        return text == "true"
    if text in ("yes", "no"):
        message = tr("TTK does not take {text!r} for a boolean", text=text)
        cells.remarks.append(
            Remark("bad-literal", "is_enabled", message, tr("write {value}", value=text == "yes"))
        )
        cells.mended["is_enabled"] = str(text == "yes")
        return text == "yes"
    return bool(_number(cells, "is_enabled", tr("true or false")))


def _priority(cells: Cells) -> int:
    if cells.texts.get("priority", "0") in ("0", "None"):
        return 0
    value = _number(cells, "priority", tr("a whole number"))
    if not float(value).is_integer():
        raise Unreadable(
            "priority", tr("expected a whole number, found {value}", value=value), rule="bad-literal"
        )
    return int(value)


def _number(cells: Cells, column: str, expected: str) -> float:
    value = cells.parse(column, row.literal)
    if not isinstance(value, int | float):
        raise Unreadable(
            column,
            tr("expected {expected}, found {value}", expected=expected, value=shown(value)),
            rule="bad-literal",
        )
    return value


def _chips(cells: Cells) -> tuple[str, ...]:
    text = cells.texts.get("soc_series", "None")
    if text[0] not in "([\"'":
        names = () if text == "None" else tuple(name.strip() for name in text.split(",") if name.strip())
        if len(names) > 1:
            message = tr("TTK takes a bare cell for one name, so the row runs on no chip")
            cells.remarks.append(
                Remark("unclear-value", "soc_series", message, tr("write {names}", names=names))
            )
        return names or ()
    value = cells.parse("soc_series", row.literal)
    listed = value if is_sequence(value) else [value]
    if not all(isinstance(name, str | None) for name in listed):
        raise Unreadable(
            "soc_series", tr("{text} is not a list of chip names", text=shown(text)), rule="bad-literal"
        )
    return tuple(filter(None, listed)) or ()
