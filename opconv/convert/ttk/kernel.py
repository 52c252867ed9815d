"""The operands of a kernel or geir row."""

from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.shared.stored import tensor_form
from opconv.convert.ttk import row
from opconv.convert.ttk.inference import KEYWORD, infer
from opconv.convert.ttk.operands import (
    Operands,
    check_sizes,
    data_of,
    dtypes_of,
    grouped,
    positions,
)
from opconv.convert.ttk.refusals import can_convert
from opconv.convert.ttk.row import Cells
from opconv.convert.ttk.slots import Nesting
from opconv.language import tr
from opconv.model.case import Absent, Attr, Dynamic, Member, Shape, Tensor
from opconv.model.formats import PLAIN_FORMATS


def read_operands(cells: Cells, attrs: Sequence[Attr]) -> Operands:
    shapes, nesting = cells.parse("input_shapes", row.slots)
    data = data_of(cells, "manual_input_binaries", nesting)
    inputs = _tensors(cells, "input", shapes, nesting, _ori_shapes(cells, "input", shapes, nesting), data)
    if "dyn_input_shapes" in cells.texts:
        for place, shape in enumerate(cells.fitted("dyn_input_shapes", "shapes", nesting)):
            if shape is not None and min(shape, default=0) < -2:
                raise Unreadable("dyn_input_shapes", tr("a compile-time size is -1, -2 or from 0 up"))
            if shape is not None and isinstance(tensor := inputs[place], Tensor):
                inputs[place] = replace(tensor, dynamic=Dynamic(shape))
    outputs, output_nesting = _outputs(cells, inputs, attrs)
    if "output_inplace_indexes" in cells.texts:
        _mark_in_place(cells, inputs, outputs)
    for place in positions(cells, "output_shape_unknown_indexes", len(outputs)):
        if isinstance(tensor := outputs[place], Tensor):
            outputs[place] = replace(tensor, shape_from_data=True)
    return Operands(grouped(inputs, nesting), grouped(outputs, output_nesting), None, output_nesting)


def _outputs(cells: Cells, inputs: list[Member], attrs: Sequence[Attr]) -> tuple[list[Member], Nesting]:
    text = cells.texts.get("output_shapes")
    if text is None:
        raise Unreadable(
            "output_shapes", tr("the row gives no output shapes"), tr("write them, or ELEWISE or REDUCE")
        )
    shapes: Sequence[Shape | None]
    if KEYWORD.fullmatch(text):
        shapes, bounds_only = _inferred(cells, "output_shapes", inputs, "stored_shape", attrs)
        nesting: Nesting = (0,) * len(shapes)
    else:
        (shapes, nesting), bounds_only = cells.parse("output_shapes", row.slots), False
    ori_column = "output_ori_shapes" if "output_ori_shapes" in cells.texts else "output_shapes"
    if KEYWORD.fullmatch(cells.texts[ori_column]):
        ori_shapes: Sequence[Shape | None] = _inferred(cells, ori_column, inputs, "shape", attrs)[0]
        ori_shapes = [*ori_shapes, *[None] * len(shapes)][: len(shapes)]
    else:
        ori_shapes = _ori_shapes(cells, "output", shapes, nesting)
    outputs = _tensors(cells, "output", shapes, nesting, ori_shapes, [None] * len(shapes))
    if bounds_only:
        outputs = [replace(output, shape_from_data=True) for output in outputs]
    return outputs, nesting


def _inferred(
    cells: Cells, column: str, inputs: list[Member], form: str, attrs: Sequence[Attr]
) -> tuple[list[Shape], bool]:
    cells.keep(column)
    stated = {attr.name: attr.value for attr in attrs}
    sources = [getattr(tensor, form, None) for tensor in inputs]
    try:
        return infer(cells.texts[column], sources, stated.get("axes", stated.get("axis")), cells.limits)
    except Unreadable as error:
        raise error.within(column) from None


def _ori_shapes(
    cells: Cells, side: str, shapes: Sequence[Shape | None], nesting: Nesting
) -> Sequence[Shape | None]:
    column = f"{side}_ori_shapes"
    if column not in cells.texts:
        return [None] * len(shapes)
    if cells.texts[column] == cells.texts.get(f"{side}_shapes"):
        return shapes
    stated = cells.fitted(column, "ori shapes" if side == "input" else "padded ori shapes", nesting)
    if any(min(shape, default=0) < 0 for shape in stated if shape):
        message = tr("a logical shape has a negative size, which newer TTK refuses; the stored shape is used")
        cells.remarks.append(Remark("logical-shape", column, message, tr("write the shape that is run")))
    if len(shapes) > 1 and len(cells.fitted(column, "ori shapes", None)) == 1:
        # A lone entry is broadcast, but was meant for the data input and says nothing of the constants.
        _keep_logical_shapes(cells, side)
        return [ori if shape == shapes[0] else None for ori, shape in zip(stated, shapes, strict=True)]
    return stated


def _keep_logical_shapes(cells: Cells, side: str) -> None:
    """Shapes that the case does not hold are good only beside the stored ones that they came with."""
    cells.keep(f"{side}_shapes")
    cells.keep(f"{side}_ori_shapes")


def _tensors(
    cells: Cells,
    side: str,
    shapes: Sequence[Shape | None],
    nesting: Nesting,
    ori_shapes: Sequence[Shape | None],
    data: Sequence[Any],
) -> list[Member]:
    check_sizes(f"{side}_shapes", shapes)
    stored, logical = f"{side}_formats", f"{side}_ori_formats"
    formats = cells.fitted(
        logical if side == "output" and stored not in cells.texts else stored, "formats", nesting
    )
    ori_formats = cells.fitted(logical, "formats", nesting) if logical in cells.texts else formats
    dtypes = dtypes_of(cells, f"{side}_dtypes", shapes, nesting)
    tensors: list[Member] = []
    for shape, dtype, format, ori_shape, ori_format, drawn in zip(
        shapes, dtypes, formats, ori_shapes, ori_formats, data, strict=True
    ):
        if shape is None:
            tensors.append(Absent())
            continue
        if format in PLAIN_FORMATS and ori_format == format and ori_shape in (shape, None):
            tensors.append(Tensor(dtype=dtype, shape=shape, format=format, data=drawn))
            continue
        if side == "input":
            _check_drawable(cells, shape, format or "ND", ori_shape, ori_format or "ND")
        form = tensor_form(shape, format or "ND", ori_shape, ori_format)
        if form.remark:
            cells.remarks.append(form.remark._replace(field=f"{side}_ori_shapes"))
        if ori_shape is not None and ori_shape != form.shape:
            _keep_logical_shapes(cells, side)
        if ori_format is not None and ori_format != form.format:
            cells.keep(logical)
        tensors.append(
            Tensor(dtype=dtype, shape=form.shape, format=form.format, storage=form.storage, data=drawn)
        )
    return tensors


def _check_drawable(
    cells: Cells, shape: Shape, format: str, ori_shape: Shape | None, ori_format: str
) -> None:
    """TTK converts drawn inputs to the stored format, and those from files back for the golden."""
    source, target = ori_format, format
    if _names_files(cells, "manual_input_binaries"):
        if _names_files(cells, "manual_golden_binaries"):
            return
        source, target = target, source
    if not can_convert(source, target, ori_shape in (None, shape)):
        message = tr("TTK cannot convert an input from {source} to {target}", source=source, target=target)
        help = tr("state a logical format that it can convert, or the stored form in both places")
        cells.remarks.append(Remark("refused-by-tool", "input_ori_formats", message, help))


def _names_files(cells: Cells, column: str) -> bool:
    return cells.texts.get(column, "()") not in ("()", "None")


def _mark_in_place(cells: Cells, inputs: list[Member], outputs: list[Member]) -> None:
    column = "output_inplace_indexes"
    for place, target in enumerate(cells.parse(column, row.indexes)):
        if target is None:
            continue
        fits = place < len(outputs) and -len(inputs) <= target < len(inputs)
        if fits and isinstance(output := outputs[place], Tensor) and isinstance(inputs[target], Tensor):
            outputs[place] = replace(output, in_place=target % len(inputs))
            continue
        cells.keep(column)
        if place < len(outputs) and not fits:
            message = tr(
                "output {place} cannot overwrite input {target}: the row has no such input",
                place=place,
                target=target,
            )
            cells.remarks.append(Remark("unclear-value", column, message))
