"""What the kernel and the API dialects share in reading operands."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.ttk import row
from opconv.convert.ttk.described import has_own_column
from opconv.convert.ttk.row import Cells
from opconv.convert.ttk.slots import Nesting, nest
from opconv.language import tr
from opconv.model.case import Member, Operand, OperandList, Shape
from opconv.model.data import File


class Operands(Struct, frozen=True, gc=False):
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...] | None
    call: tuple[str, ...] | None
    output_nesting: Nesting | None


def grouped(flat: Sequence[Member], nesting: Nesting) -> tuple[Operand, ...]:
    if not any(nesting):
        return tuple(flat)
    return tuple(OperandList(items=slot) if isinstance(slot, tuple) else slot for slot in nest(flat, nesting))


def check_sizes(column: str, shapes: Sequence[Shape | None]) -> None:
    for shape in shapes:
        if shape and min(shape) < 0:
            raise Unreadable(
                column,
                tr("{shape} has a negative size", shape=list(shape)),
                tr("write the shape that is run"),
            )


def dtypes_of(
    cells: Cells, column: str, shapes: Sequence[Shape | None], nesting: Nesting
) -> Sequence[str | None]:
    dtypes = cells.fitted(column, "dtypes", nesting)
    if not all(dtypes) and any(
        shape is not None and not dtype for shape, dtype in zip(shapes, dtypes, strict=True)
    ):
        # Only the operator's spec can tell whether `describe` gives them, so lint reports that case.
        if column in cells.texts or column == "output_dtypes" or not has_own_column(cells.texts):
            remark = no_dtypes()._replace(field=column)
            partly = remark._replace(message=tr("a tensor that is present has no dtype"))
            cells.remarks.append(partly if any(dtypes) else remark)
        return [dtype or None for dtype in dtypes]
    return dtypes


def data_of(cells: Cells, files_column: str, nesting: Nesting) -> Sequence[Any]:
    data = cells.fitted("input_data_ranges", "ranges", nesting)
    if cells.texts.get(files_column, "()") == "()":
        return data
    paths = cells.fitted(files_column, "paths", nesting)
    if any(paths):
        cells.keep("input_data_ranges")
    return [File(path) if path else drawn for path, drawn in zip(paths, data, strict=True)]


def positions(cells: Cells, column: str, count: int) -> list[int]:
    """An index column's entries, counted from 0."""
    if cells.texts.get(column, "()") == "()":
        return []
    stated = [index for index in cells.parse(column, row.indexes) if index is not None]
    if stray := [index for index in stated if not -count <= index < count]:
        message = tr("there is no tensor {stray} among {count}", stray=stray[0], count=count)
        if column == "output_tensor_indexes":
            raise Unreadable(column, message)
        cells.remarks.append(Remark("unclear-value", column, message, tr("count the tensors from 0")))
        cells.keep(column)
    return list(dict.fromkeys(index % count for index in stated if -count <= index < count))


def no_dtypes() -> Remark:
    return Remark(
        "list-length", None, tr("the tensors have no dtypes"), tr("give one for all tensors, or one for each")
    )
