"""The operands of an aclnn or e2e row, which lists inputs and outputs together."""

from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.ttk import row
from opconv.convert.ttk.columns import LAYOUT, is_onnx
from opconv.convert.ttk.operands import Operands, check_sizes, data_of, dtypes_of, grouped, positions
from opconv.convert.ttk.row import Cells
from opconv.convert.ttk.slots import Nesting, nest
from opconv.language import tr
from opconv.model.case import Absent, Dynamic, Member, Operand, Scalar, Shape, Storage, Tensor
from opconv.model.data import BUILT_ON_DEVICE
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.walk import members, with_members


def read_operands(cells: Cells, aclnn: bool) -> Operands:
    shapes, nesting = cells.parse("tensor_view_shapes", row.slots)
    slots = list(grouped(list(_tensors(cells, shapes, nesting, aclnn)), nesting))
    scalars = _scalars(cells) if aclnn else ()
    written = positions(cells, "output_tensor_indexes", len(slots))
    for item in members(slots[place] for place in written):
        if isinstance(item, Tensor) and item.dynamic:
            raise _left_to_hook(item.dynamic.shape)
    if is_onnx(cells.texts["api_name"]):
        _settle_onnx(cells, slots, written, nesting)
    column = "output_inplace_indexes" if aclnn else "inplace_input_indexes"
    changed = set(positions(cells, column, len(slots)))
    both = changed.intersection(written)
    if aclnn and written and changed != both:
        message = tr("an in-place tensor is missing from output_tensor_indexes")
        cells.remarks.append(Remark("unclear-value", column, message, tr("list it in both columns")))
    # Of an in-place tensor that is not listed as an output, all that is known is that the call changes it.
    for place in changed - both if aclnn else changed:
        slots[place] = _changed(slots[place], mutated=True)
    if not written:
        return Operands((*slots, *scalars), None, None, None)

    only_written = set(written) - both
    read = [place for place in range(len(slots)) if place not in only_written]
    first_member = dict(
        zip(read, accumulate((nesting[place] or 1 for place in read), initial=0), strict=False)
    )
    outputs = []
    for place in written:
        if place in both:
            outputs.append(_changed(slots[place], in_place=first_member[place], data=None, mutated=False))
        else:
            # Only the API's signature tells whether an output is read too, unless the row says which are.
            outputs.append(_changed(slots[place], data=None) if aclnn and both else slots[place])
    steps = {place: f"inputs[{at}]" for at, place in enumerate(read)}
    steps |= {place: f"outputs[{at}]" for at, place in enumerate(written) if place in only_written}
    return Operands(
        (*(slots[place] for place in read), *scalars),
        tuple(outputs),
        None if list(steps) == sorted(steps) else tuple(steps[place] for place in sorted(steps)),
        tuple(nesting[place] for place in written),
    )


def _left_to_hook(shape: Shape) -> Unreadable:
    message = tr("the shape {shape} is left to a hook on the device; the row was not read", shape=list(shape))
    return Unreadable("tensor_view_shapes", message, rule="unsupported-case")


def _settle_onnx(cells: Cells, slots: list[Operand], written: list[int], nesting: Nesting) -> None:
    """In an onnx row, None in an output's place declares one whose shape is inferred."""
    dtypes: tuple[Any, ...] = nest(cells.fitted("tensor_dtypes", "dtypes", nesting), nesting)
    for place in written:
        if isinstance(slots[place], Absent):
            slots[place] = Tensor(dtype=dtypes[place], shape=(), shape_from_data=True)
    for column in LAYOUT:
        if cells.texts.get(column, "()") not in ("()", "None"):
            message = tr("an onnx row takes no {column}", column=column)
            cells.remarks.append(Remark("refused-by-tool", column, message, tr("leave the cell empty")))
    if any(isinstance(item, Tensor) and item.dynamic for item in members(slots)):
        message = tr("an onnx row takes no negative size")
        cells.remarks.append(Remark("refused-by-tool", "tensor_view_shapes", message))


def _changed(slot: Operand, in_place: int | None = None, **fields: object) -> Operand:
    items = [
        replace(item, in_place=None if in_place is None else in_place + place, **fields)
        if isinstance(item, Tensor)
        else item
        for place, item in enumerate(members([slot]))
    ]
    return with_members(slot, items)


def _tensors(
    cells: Cells, shapes: tuple[Shape | None, ...], nesting: Nesting, aclnn: bool
) -> Iterator[Member]:
    buffers = cells.fitted("tensor_storage_shapes", "shapes", nesting)
    strides = cells.fitted("tensor_view_strides", "shapes", nesting)
    offsets = cells.fitted("tensor_view_offsets", "offsets", nesting)
    check_sizes("tensor_storage_shapes", buffers)
    check_sizes("tensor_view_strides", strides)
    check_sizes("tensor_view_offsets", [(offset or 0,) for offset in offsets])
    for shape, dtype, format, buffer, stride, offset, data in zip(
        shapes,
        dtypes_of(cells, "tensor_dtypes", shapes, nesting),
        cells.fitted("tensor_formats", "formats" if aclnn else "exact formats", nesting),
        buffers,
        strides,
        offsets,
        data_of(cells, "manual_tensor_binaries", nesting)
        if aclnn
        else cells.fitted("input_data_ranges", "ranges", nesting),
        strict=True,
    ):
        if shape is None:
            yield Absent()
            continue
        if shape and min(shape) < 0:
            if min(shape) < -1:
                raise _left_to_hook(shape)
            for column in ("input_data_ranges", *LAYOUT):
                cells.keep(column)
            sizes = tuple(map(abs, shape))
            yield Tensor(
                dtype=dtype, shape=sizes, format=format or "ND", dynamic=Dynamic(shape), data=BUILT_ON_DEVICE
            )
            continue
        if stride and len(stride) != len(shape):
            raise Unreadable(
                "tensor_view_strides",
                tr(
                    "the strides {stride} do not fit the shape {shape}",
                    stride=list(stride),
                    shape=list(shape),
                ),
            )
        format, buffer = format or "ND", buffer if buffer and buffer != shape else None
        blocked = buffer is not None and format not in PLAIN_FORMATS
        storage = Storage(format if blocked else None, buffer, stride or None, offset or 0)
        yield Tensor(
            dtype=dtype,
            shape=shape,
            format="ND" if blocked else format,
            storage=None if storage == Storage() else storage,
            data=data,
        )


def _scalars(cells: Cells) -> tuple[Operand, ...]:
    nesting = cells.parse("scalar_dtypes", row.scalar_slots)
    dtypes = cells.fitted("scalar_dtypes", "dtypes", nesting)
    data = cells.fitted("scalar_data_ranges", "ranges", nesting)
    flat = [
        Scalar(None, dtype, drawn) if dtype else Absent() for dtype, drawn in zip(dtypes, data, strict=True)
    ]
    return grouped(flat, nesting)
