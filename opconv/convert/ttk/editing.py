"""Edits to the text of a TTK row. Each changes a part of one cell, and keeps how the rest is written."""

import ast
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.convert.shared.editing import CannotEdit, CaseText, Editor, Span, spliced, swapped
from opconv.convert.ttk.cells import evaluate
from opconv.convert.ttk.columns import ATTRIBUTES
from opconv.convert.ttk.slots import is_sequence, is_shape
from opconv.convert.ttk.table import Table, text_table
from opconv.model.case import Case, Operand, OperandList
from opconv.model.fix import Fix, steps_of
from opconv.support.settings import Limits


class _CellTree:
    """A cell's text with its syntax tree."""

    def __init__(self, text: str, limits: Limits) -> None:
        self.text, self.limits = text, limits
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                self.root = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise CannotEdit from None

    def span(self, node: ast.expr) -> Span:
        def offset(line: int, column: int) -> int:  # `ast` counts columns in bytes
            lines = self.text.encode().splitlines(keepends=True)
            return len((b"".join(lines[: line - 1]) + lines[line - 1][:column]).decode())

        return offset(node.lineno, node.col_offset), offset(node.end_lineno or 1, node.end_col_offset or 0)

    def value(self, node: ast.expr) -> Any:
        try:
            return evaluate(f"({self.text[slice(*self.span(node))]})", self.limits, floats=True).value
        except Unreadable:
            raise CannotEdit from None

    def shape_at(self, path: Sequence[int]) -> ast.expr:
        node, value = self.root, self.value(self.root)
        if value and is_shape(value) and list(path) == [0]:  # one shape needs no brackets around it
            return node
        for index in path:
            if index >= len(items := _items(node)):
                raise CannotEdit
            node = items[index]
        return node

    def with_shape(self, path: Sequence[int], shape: Sequence[int]) -> str:
        node = self.shape_at(path)
        sizes = (", " if ", " in self.text else ",").join(map(str, shape))
        new = (
            f"[{sizes}]" if isinstance(node, ast.List) else f"({sizes},)" if len(shape) == 1 else f"({sizes})"
        )
        return spliced(self.text, self.span(node), f"({new},)" if node is self.root and not shape else new)

    def with_key(self, old: str | None, new: str) -> str:
        for key in self.root.keys if isinstance(self.root, ast.Dict) else ():
            if isinstance(key, ast.Constant) and key.value == old:
                start, end = self.span(key)
                return spliced(self.text, (start + 1, end - 1), new)
        raise CannotEdit

    def with_rising_ranges(self) -> str:
        text = self.text
        for node in ast.walk(self.root):
            if isinstance(node, ast.Tuple | ast.List) and len(node.elts) >= 2:
                low, high = map(self.value, node.elts[:2])
                if isinstance(low, int | float) and isinstance(high, int | float) and low > high:
                    text = swapped(text, *map(self.span, node.elts[:2]))  # this keeps the length
        return text

    def with_first(self, count: int) -> str:
        items = _items(self.root)
        surplus = self.span(items[count - 1])[1], self.span(items[-1])[1]
        has_comma = self.text[surplus[1] :].lstrip().startswith(",")
        needs_comma = count == 1 and isinstance(self.root, ast.Tuple) and not has_comma
        return spliced(self.text, surplus, "," if needs_comma else "")

    def nested_as(self, operands: Sequence[Operand]) -> str:
        text, items = self.text, _items(self.root)
        if (
            len(operands) == 1
            and items
            and not text[(end := self.span(items[-1])[1]) :].lstrip().startswith(",")
        ):
            text = spliced(text, (end, end), ",")
        for operand in reversed(operands):
            count = len(operand.items) if isinstance(operand, OperandList) else 1
            if not 0 < count <= len(items):
                raise CannotEdit
            items, group = items[:-count], items[-count:]
            if isinstance(operand, OperandList):
                start, end = self.span(group[0])[0], self.span(group[-1])[1]
                text = spliced(text, (start, end), f"({text[start:end]}{',' if count == 1 else ''})")
        return text


def _items(node: ast.expr) -> list[ast.expr]:
    if not isinstance(node, ast.Tuple | ast.List):
        raise CannotEdit
    return node.elts


class TtkEditor(Editor):
    def with_fix(self, stated: CaseText, fix: Fix) -> str:
        match steps_of(fix.field):
            case ("outputs", *places, "shape"):
                return self._with_output_shape(
                    stated, [at for at in places if isinstance(at, int)], fix.value
                )
            case ("attrs", int(place), "name"):
                old = stated.case.attrs[place].name
                for column in ATTRIBUTES:
                    with suppress(CannotEdit):
                        return self._edited(stated.text, column, lambda cell: cell.with_key(old, fix.value))
        raise CannotEdit

    def as_read(self, stated: CaseText, rule: str, field: str) -> str:
        if rule == "reversed-range":
            return self._edited(stated.text, field, _CellTree.with_rising_ranges)
        if rule == "list-length":
            return self._edited(stated.text, field, lambda cell: self._fitted(stated, field, cell))
        raise CannotEdit

    def _with_output_shape(self, stated: CaseText, path: list[int], shape: Sequence[int]) -> str:
        row = stated.text
        if stated.case.level != "kernel":
            indexes = self._value(row, "output_tensor_indexes")
            path[0] = indexes[path[0]] if is_sequence(indexes) else indexes
            if not isinstance(path[0], int):
                raise CannotEdit
            return self._edited(row, "tensor_view_shapes", lambda cell: cell.with_shape(path, shape))
        with suppress(CannotEdit):  # a logical shape that repeats the stored one changes with it
            both = (self._cell(row, column)[0] for column in ("output_shapes", "output_ori_shapes"))
            stored, logical = (cell.value(cell.shape_at(path)) for cell in both)
            if is_sequence(stored) and is_sequence(logical) and list(stored) == list(logical):
                row = self._edited(row, "output_ori_shapes", lambda cell: cell.with_shape(path, shape))
        return self._edited(row, "output_shapes", lambda cell: cell.with_shape(path, shape))

    def _fitted(self, stated: CaseText, column: str, cell: _CellTree) -> str:
        """Only where the row leaves no doubt about which entries are meant."""
        entries = list(map(cell.value, _items(cell.root)))
        if len(entries) > 1 and all(entry == entries[0] for entry in entries):
            return cell.with_first(1)
        operands = _operands_under(column, stated.case)
        if not 0 < len(operands) < len(entries):
            raise CannotEdit
        if column.endswith("_ori_shapes"):
            stored = self._value(stated.text, column.replace("_ori", ""))
            if is_sequence(stored) and entries[: len(operands)] == list(stored):
                return cell.with_first(len(operands))
        return cell.nested_as(operands)

    @cached_property
    def _table(self) -> Table:
        return text_table(self.content, True, self.options, CaseFile(""))

    def _cell(self, row: str, column: str) -> tuple[_CellTree, Span, bool]:
        """The cell, where the row has it without quotes and padding, and whether it is in quotes."""
        mark = self._table.delimiter
        cells = re.finditer(rf' *(?:"((?:[^"]|"")*)")?([^{mark}\r\n]*){mark}?', row)
        for name, cell in zip(self._table.header.cells, cells, strict=False):
            if name.strip().lower() == column:
                is_quoted = cell[1] is not None
                padded, start = cell[1 if is_quoted else 2], cell.start(1 if is_quoted else 2)
                span = start + len(padded) - len(padded.lstrip()), start + len(padded.rstrip())
                text = padded.strip().replace('""', '"') if is_quoted else padded.strip()
                return _CellTree(text, self.options.limits), span, is_quoted
        raise CannotEdit

    def _value(self, row: str, column: str) -> Any:
        cell = self._cell(row, column)[0]
        return cell.value(cell.root)

    def _edited(self, row: str, column: str, change: Callable[[_CellTree], str]) -> str:
        cell, span, is_quoted = self._cell(row, column)
        new = change(cell)
        if is_quoted:
            return spliced(row, span, new.replace('"', '""'))
        return spliced(
            row, span, '"{}"'.format(new.replace('"', '""')) if self._table.delimiter in new else new
        )


def _operands_under(column: str, case: Case) -> Sequence[Operand]:
    if case.level != "kernel":
        return ()
    return case.inputs if column.startswith("input_") else case.outputs or ()
