"""Canonical cases to a TTK table that both generations of TTK accept."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

from opconv.convert.casefile import Unreadable
from opconv.convert.losses import Losses
from opconv.convert.shared.spelling import Spelt, respelled, spellings
from opconv.convert.ttk.attributes import write_attrs
from opconv.convert.ttk.cells import literal_text
from opconv.convert.ttk.columns import (
    LAYOUT,
    METHOD,
    MODELLED,
    Dialect,
    api_dialect,
    is_known_column,
    is_onnx,
)
from opconv.convert.ttk.described import is_described, waits_for_shapes
from opconv.convert.ttk.inference import KEYWORD
from opconv.convert.ttk.operands import no_dtypes
from opconv.convert.ttk.ranges import write_range
from opconv.convert.ttk.reader import LEVELS, read_row
from opconv.convert.ttk.row import KINDS, Cells
from opconv.convert.ttk.slots import nest
from opconv.convert.ttk.tolerances import close_default
from opconv.language import tr
from opconv.model.case import Absent, Case, Operand, OperandList, Scalar, Storage, Tensor, call_order
from opconv.model.data import BUILT_ON_DEVICE, File
from opconv.model.walk import members, tensors
from opconv.support.settings import Limits

_NON_FINITE = re.compile(r"'(-?inf|nan)'")  # a bare one is a number only in ranges and attributes
DIALECTS: dict[str, Dialect] = {"kernel": "kernel", "api": "aclnn", "framework": "e2e"}


def write(cases: Sequence[Case], losses: Losses, dialect: Dialect | None = None) -> list[str]:
    chosen = dialect or DIALECTS[cases[0].level]
    limits = Limits()

    def read(texts: dict[str, str]) -> Case:
        cells = Cells({column: text.strip() for column, text in texts.items() if text.strip()}, limits)
        if "testcase_name" not in cells.texts:
            raise Unreadable("name", tr("a TTK row needs a name"))
        if any("\0" in text or len(text) > limits.cell_length for text in cells.texts.values()):
            raise Unreadable(None, tr("a cell would hold a NUL character, or be too long to read back"))
        case = read_row(cells, chosen)
        for remark in cells.remarks:
            # TTK parses a disabled row, but does not run it.
            if remark.rule == "bad-literal" or (remark.rule == "refused-by-tool" and case.enabled):
                raise Unreadable(remark.field, remark.message)
        return case

    rows: list[dict[str, str]] = []
    for case in cases:
        try:
            if case.level != LEVELS[chosen]:
                why = tr(
                    "a table holds one dialect, and {chosen} has no {level}-level cases",
                    chosen=chosen,
                    level=case.level,
                )
                raise Unreadable("level", tr("{why}; write to a folder instead", why=why))
            if not rows and case.level != "kernel" and api_dialect(case.op) != chosen:
                raise Unreadable(
                    "op",
                    tr("TTK would not take a table that starts with this name for {chosen}", chosen=chosen),
                )
            texts, read_back = respelled(case, spellings(case, "ttk"), partial(_build, case, chosen), read)
        except Unreadable as error:
            losses.refuse(case, error)
        else:
            rows.append(texts)
            losses.compare(case, read_back)
            if any(not tensor.dtype for _, tensor in tensors(case)) and not is_described(case):
                losses.object_to(case, no_dtypes())
    used = dict.fromkeys(column for row in rows for column in row)
    columns = list(dict.fromkeys([*(column for column in MODELLED[chosen] if column in used), *used]))
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    for cells in [columns, *([row.get(column, "") for column in columns] for row in rows)]:
        # csv quotes only the line ends that it writes itself.
        quoting = (
            csv.writer(table, lineterminator="\n", quoting=csv.QUOTE_ALL)
            if "\r" in "".join(cells)
            else writer
        )
        quoting.writerow(map(_as_text, cells))
    return [table.getvalue()] if rows else []


def _as_text(cell: str) -> str:
    """TTK strips a leading space, while a spreadsheet takes it as a sign that the cell is no formula."""
    return f" {cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _build(case: Case, dialect: Dialect, spelt: Sequence[Spelt]) -> dict[str, str]:
    kernel = case.level == "kernel"
    texts = {"testcase_name": case.name, "op_name" if kernel else "api_name": case.op}
    texts |= _kernel_cells(case) if kernel else _api_cells(case)
    texts["attributes"] = write_attrs(case.attrs)
    texts |= _tolerance_cells(case)
    reference = case.reference
    paths = reference.params.get("paths") if reference and reference.kind == "files" else None
    optional = {
        "is_enabled": None if case.enabled else "False",
        "remark": case.note,
        "soc_series": case.chips and literal_text(case.chips),
        "priority": case.priority and str(case.priority),
        "manual_golden_binaries": isinstance(paths, list) and literal_text(_like_outputs(case, paths)),
        "golden_api": reference and {"none": "disable", "function": reference.target}.get(reference.kind),
    }
    texts |= {column: text for column, text in optional.items() if isinstance(text, str)}
    spelling = {column: text for owner, column, text in spelt if not owner and isinstance(text, str)}
    texts |= {column: text for column, text in spelling.items() if _is_anchored(column, text, spelling)}
    modelled = MODELLED[dialect]
    waiting: set[str] = set()
    if is_described(case) and case.inputs:
        texts.pop("input_dtypes" if kernel else "tensor_dtypes")
    elif is_described(case) and not (case.outputs and not kernel):
        outputs = str(case.extras.get("output_shapes", ""))
        waiting = {column for column in modelled if waits_for_shapes(column, outputs)}
    return {
        column: text for column, text in texts.items() if column in modelled and column not in waiting
    } | {
        column: value if isinstance(value, str) else literal_text(value)
        for column, value in case.extras.items()
        if column in waiting or _is_extra(column, dialect)
    }


def _is_anchored(column: str, text: str, spelling: dict[str, str]) -> bool:
    """Logical shapes are kept only while the stored ones that they came with still hold."""
    is_logical = column.endswith("_ori_shapes") and not KEYWORD.fullmatch(text)
    return not is_logical or column.replace("_ori", "") in spelling


def _is_extra(column: str, dialect: Dialect) -> bool:
    """Whether a reader would give the column back under this name, and change nothing else for it."""
    if not column or column != column.strip() or "\0" in column:
        return False
    if column != column.lower():
        return not is_known_column(column.lower())
    deciding = ("api_name",) if LEVELS[dialect] == "kernel" else ("stc_inputs",)
    return column not in MODELLED[dialect] and column not in deciding


def _column(
    slots: Iterable[Operand], value: Callable[[Any], Any], absent: Any = None, floats: bool = False
) -> str:
    def entry(item: Operand) -> Any:
        if isinstance(item, OperandList):
            group = tuple(map(entry, item.items))
            return None if group and all(one is None for one in group) else group
        return value(item) if isinstance(item, Tensor | Scalar) else absent

    return literal_text(tuple(map(entry, slots)), floats)


def _dtype_column(slots: Iterable[Operand]) -> str:
    """No member of a list may be None here, so an absent tensor takes the dtype of another."""

    def entry(slot: Operand) -> Any:
        dtypes = [getattr(item, "dtype", None) for item in members([slot])]
        if not isinstance(slot, OperandList):
            return dtypes[0]
        other = next(filter(None, dtypes), None)
        return other and tuple(
            other if isinstance(item, Absent) else dtype
            for item, dtype in zip(slot.items, dtypes, strict=True)
        )

    return literal_text(tuple(map(entry, slots)))


def _tuple_column(
    slots: Iterable[Operand], value: Callable[[Tensor], Any], first: Callable[[Tensor], Any]
) -> str:
    """A list must begin with a tuple, so `first` gives one for a first member that has no value."""

    def entry(slot: Operand) -> Any:
        items = list(members([slot]))
        group = [value(item) if isinstance(item, Tensor) else None for item in items]
        if not isinstance(slot, OperandList) or all(one is None for one in group):
            return group[0] if group else None
        if group[0] is None and isinstance(items[0], Tensor):
            group[0] = first(items[0])
        return tuple(group)

    return literal_text(tuple(map(entry, slots)))


def _any(slots: Iterable[Operand], test: Callable[[Tensor], Any]) -> bool:
    return any(isinstance(item, Tensor) and test(item) for item in members(slots))


def _data_cells(slots: Sequence[Operand], files_column: str) -> dict[str, str]:
    texts = {"input_data_ranges": _column(slots, lambda t: write_range(t.data, t.dtype), (None, None), True)}
    if _any(slots, lambda t: isinstance(t.data, File)):
        texts[files_column] = _column(slots, lambda t: t.data.path if isinstance(t.data, File) else None)
    return texts


def _kernel_cells(case: Case) -> dict[str, str]:
    if case.outputs is None:
        raise Unreadable("outputs", tr("a kernel row must state its outputs"))
    if any(isinstance(item, Scalar) for item in members((*case.inputs, *case.outputs))):
        raise Unreadable("inputs", tr("a kernel row has no scalars"))
    texts = _data_cells(case.inputs, "manual_input_binaries")
    for side, slots in (("input", case.inputs), ("output", case.outputs)):
        texts[f"{side}_shapes"] = _column(slots, lambda t: t.stored_shape)
        texts[f"{side}_dtypes"] = _dtype_column(slots)
        texts[f"{side}_formats"] = _column(slots, lambda t: t.stored_format, "ND")
        if _any(slots, lambda t: t.storage):
            texts[f"{side}_ori_shapes"] = _column(slots, lambda t: t.shape)
            texts[f"{side}_ori_formats"] = _column(slots, lambda t: t.format, "ND")
    if _any(case.inputs, lambda t: t.dynamic):
        texts["dyn_input_shapes"] = _tuple_column(
            case.inputs, lambda t: t.dynamic and t.dynamic.shape, lambda t: t.stored_shape
        )
    flat = list(members(case.outputs))
    if _any(flat, lambda t: t.in_place is not None):
        texts["output_inplace_indexes"] = _column(flat, lambda t: t.in_place)
    if unknown := tuple(
        place for place, item in enumerate(flat) if _any([item], lambda t: t.shape_from_data)
    ):
        texts["output_shape_unknown_indexes"] = literal_text(unknown)
    return texts


def _api_cells(case: Case) -> dict[str, str]:
    inputs, outputs = case.inputs, case.outputs or ()
    # Scalars come last among the inputs, so an absent one is told from an absent tensor by its place.
    scalar_at = next(
        (at for at, slot in enumerate(inputs) if any(isinstance(m, Scalar) for m in members([slot]))),
        len(inputs),
    )
    scalars = {at: inputs[at] for at in range(scalar_at, len(inputs)) if not _any([inputs[at]], bool)}
    owners = [at for at, slot in enumerate(inputs) for _ in members([slot])]
    overwritten = {
        at: owners[item.in_place]
        for at, slot in enumerate(outputs)
        for item in members([slot])
        if isinstance(item, Tensor) and item.in_place is not None
    }
    order = [
        (side, at)
        for side, at in call_order(case)
        if (side == "inputs" and at not in scalars) or (side == "outputs" and at not in overwritten)
    ]
    places = {step: place for place, step in enumerate(order)}
    if any(("inputs", owner) not in places for owner in overwritten.values()):
        raise Unreadable("outputs", tr("an output can only overwrite a tensor"))
    slots = [(inputs if side == "inputs" else outputs)[at] for side, at in order]
    if any(isinstance(item, Scalar) for item in members(slots)):
        raise Unreadable("inputs", tr("a row cannot hold a scalar among tensors or outputs"))
    texts = _data_cells(slots, "manual_tensor_binaries") | {
        "tensor_view_shapes": _column(slots, partial(_view_shape, is_onnx(case.op))),
        "tensor_dtypes": _dtype_column(slots),
        "tensor_formats": _column(slots, lambda t: t.stored_format, "ND"),
    }
    if _any(slots, lambda t: t.storage):
        texts["tensor_storage_shapes"] = _column(slots, lambda t: t.stored_shape)
        texts["tensor_view_strides"] = _tuple_column(
            slots, lambda t: (t.storage or Storage()).strides, lambda _: ()
        )
        texts["tensor_view_offsets"] = _column(slots, lambda t: (t.storage or Storage()).offset, 0)
    if is_onnx(case.op):
        texts = {column: text for column, text in texts.items() if column not in LAYOUT}
    written = [
        ("inputs", overwritten[at]) if at in overwritten else ("outputs", at) for at in range(len(outputs))
    ]
    if written:
        texts["output_tensor_indexes"] = literal_text(tuple(places[step] for step in written))
    changed = {places[step] for step in written if step[0] == "inputs"}
    if changed := changed | {at for at, slot in enumerate(slots) if _any([slot], lambda t: t.mutated)}:
        texts["output_inplace_indexes"] = texts["inplace_input_indexes"] = literal_text(
            tuple(sorted(changed))
        )
    if scalars:
        listed = list(scalars.values())
        texts["scalar_dtypes"] = _column(listed, lambda scalar: scalar.dtype)
        texts["scalar_data_ranges"] = _column(
            listed, lambda s: write_range(s.data, s.dtype), (None, None), True
        )
    return texts


def _view_shape(infers_outputs: bool, tensor: Tensor) -> tuple[int, ...] | None:
    if tensor.data == BUILT_ON_DEVICE and tensor.dynamic:
        return tensor.dynamic.shape
    return None if infers_outputs and tensor.shape_from_data else tensor.shape


def _like_outputs(case: Case, flat: Sequence[Any]) -> tuple[Any, ...]:
    outputs = case.outputs or ()
    if len(flat) != len(list(members(outputs))):
        return tuple(flat)
    return nest(flat, tuple(len(slot.items) if isinstance(slot, OperandList) else 0 for slot in outputs))


def _completed(case: Case, entries: list[Any], varies: bool, are_pairs: bool) -> tuple[list[Any], bool]:
    """TTK takes no None in a pair or for a list's first member, so its own defaults are written out."""
    outputs = [(slot, item) for slot in case.outputs or () for item in members([slot])]
    if not varies and outputs and are_pairs and None in entries[0]:
        entries, varies = entries * len(outputs), True
    owners = outputs if len(outputs) == len(entries) else [(None, None)] * len(entries)
    completed = []
    for entry, (slot, item) in zip(entries, owners, strict=True):
        if entry is not None or isinstance(slot, OperandList):
            usual = close_default(getattr(item, "dtype", None))
            if are_pairs:
                entry = tuple(usual if one is None else one for one in entry or (None, None))
            elif entry is None:
                entry = KINDS["numbers"].padding
        completed.append(entry)
    return completed, varies


def _tolerance_cells(case: Case) -> dict[str, str]:
    if case.compare is None or case.compare.method != METHOD:
        return {}
    shared, own = case.compare.params, case.compare.per_output
    texts = {}
    for column, keys in (("precision_tolerances", ("rtol", "ptol")), ("absolute_precision", ("atol",))):
        varies = any(key in output for output in own for key in keys)
        stated = [tuple((shared | output).get(key) for key in keys) for output in (own if varies else ({},))]
        entries = [values[0] if len(keys) == 1 or values == (None, None) else values for values in stated]
        if any(entry is not None for entry in entries):
            entries, varies = _completed(case, entries, varies, len(keys) == 2)
        if any(entry is not None for entry in entries):
            whole = (
                _like_outputs(case, entries) if varies else entries[0] if len(keys) == 1 else tuple(entries)
            )
            texts[column] = _NON_FINITE.sub(r"float(\g<0>)", literal_text(whole))
    return texts
