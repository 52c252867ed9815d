"""The operands of an aclnn or e2e row, which lists inputs and outputs together."""

from collections.abc import Iterator

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.ttk import row
from opconv.convert.ttk.operands import Operands, check_sizes, data_of, dtypes_of, grouped, positions
from opconv.convert.ttk.row import Cells
from opconv.convert.ttk.slots import Nesting, Shape
from opconv.model.case import Absent, Member, Operand, OperandList, Scalar, Storage, Tensor, members
from opconv.model.formats import PLAIN_FORMATS


def read_operands(cells: Cells, aclnn: bool) -> Operands:
    shapes, nesting = cells.parse("tensor_view_shapes", row.slots)
    check_sizes("tensor_view_shapes", shapes)
    slots = list(grouped(list(_tensors(cells, shapes, nesting, aclnn)), nesting))
    scalars = _scalars(cells) if aclnn else ()
    written = positions(cells, "output_tensor_indexes", len(slots))
    both = positions(cells, "output_inplace_indexes" if aclnn else "inplace_input_indexes", len(slots))
    if not aclnn or not written:
        # Without the list of outputs, all that is known of an in-place tensor is that the call changes it.
        slots = [_changed(slot, mutated=True) if place in both else slot for place, slot in enumerate(slots)]
    if not written:
        return Operands((*slots, *scalars), None, None, None)
    if not aclnn:
        both = [place for place in both if place in written]
    elif not set(both) <= set(written):
        raise Unreadable("output_inplace_indexes", "an in-place tensor must also be in output_tensor_indexes")

    read = [place for place in range(len(slots)) if place not in written or place in both]
    outputs = []
    for place in written:
        if place in both:
            first = sum(nesting[earlier] or 1 for earlier in read if earlier < place)
            outputs.append(_changed(slots[place], in_place=first, data=None, mutated=False))
        else:
            # Only the API's signature tells whether an output is read too, unless the row says which are.
            outputs.append(_changed(slots[place], data=None) if aclnn and both else slots[place])
    call = [
        f"inputs[{read.index(at)}]" if at in read else f"outputs[{written.index(at)}]"
        for at in range(len(slots))
    ]
    is_plain = [*read, *(place for place in written if place not in both)] == list(range(len(slots)))
    return Operands(
        (*(slots[place] for place in read), *scalars),
        tuple(outputs),
        None if is_plain else tuple(call),
        tuple(nesting[place] for place in written),
    )


def _changed(slot: Operand, in_place: int | None = None, **fields: object) -> Operand:
    items = [
        replace(item, in_place=None if in_place is None else in_place + place, **fields)
        if isinstance(item, Tensor)
        else item
        for place, item in enumerate(members([slot]))
    ]
    return OperandList(items=tuple(items)) if isinstance(slot, OperandList) else items[0]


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
        if stride and len(stride) != len(shape):
            raise Unreadable(
                "tensor_view_strides", f"the strides {list(stride)} do not fit the shape {list(shape)}"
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
