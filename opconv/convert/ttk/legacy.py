"""Rows in the columns of TTK's predecessor, restated in today's columns."""

from typing import Any

from opconv.convert.casefile import Unreadable
from opconv.convert.ttk import row
from opconv.convert.ttk.cells import evaluate, literal_text
from opconv.convert.ttk.inference import KEYWORD
from opconv.convert.ttk.row import KINDS, Cells
from opconv.convert.ttk.slots import Nesting, entries_of, member_count, nest
from opconv.language import tr

# Today's column, its kind, and the old columns that stand for it, the first non-empty one counting.
_INPUT_COLUMNS = (
    ("input_shapes", "shapes", "stc_inputs", "dyn_inputs"),
    ("input_ori_shapes", "shapes", "stc_ori_inputs", "dyn_inputs"),
    ("input_dtypes", "dtypes", "stc_input_dtypes", "dyn_input_dtypes"),
    ("input_formats", "formats", "stc_input_formats", "dyn_input_formats"),
    ("input_ori_formats", "formats", "stc_input_ori_formats", "dyn_input_ori_formats"),
    ("input_data_ranges", "ranges", "input_data_ranges", ""),
    ("manual_input_binaries", "paths", "manual_input_data_binaries", ""),
)
_RENAMED = {
    "stc_outputs": "output_shapes",
    "stc_ori_outputs": "output_ori_shapes",
    "manual_output_data_binaries": "manual_golden_binaries",
    "other_compilation_params": "attributes1",
    "other_runtime_params": "attributes2",
}
_OUTPUT_KINDS = {
    "output_shapes": "shapes", "output_ori_shapes": "shapes", "output_dtypes": "dtypes",
    "output_formats": "formats", "output_ori_formats": "formats", "precision_tolerances": "tolerances",
}  # fmt: skip
OLD_NAMES = {new: old for old, new in _RENAMED.items()} | {new: old for new, _, old, _ in _INPUT_COLUMNS}


def modernise(cells: Cells) -> None:
    texts = cells.texts
    constants = sorted(
        index for index in cells.parse("const_input_indexes", row.indexes) if index is not None
    )
    count = len(_entries(cells, "stc_inputs", "shapes"))
    nesting = _nesting(cells, "stc_input_as_list_distribution", count)
    for index in constants:
        nesting = (*nesting[:index], 0, *nesting[index:])
    # The static columns leave constant inputs out; their dynamic twins have them.
    places = [member_count(nesting[:index]) for index in constants]
    for new, kind, old, twin in _INPUT_COLUMNS:
        entries, whole = _entries(cells, old, kind), _entries(cells, twin, kind)
        if not entries and kind != "shapes":
            entries = whole
        elif len(entries) == count or (len(entries) == 1 and kind != "shapes"):
            entries = entries * (count // len(entries)) if entries else []
            for place in places:
                entries.insert(
                    place, whole[place] if place < len(whole) else whole[0] if len(whole) == 1 else None
                )
        texts.pop(old, None)
        if new == "input_shapes" and any(entries[place] is None for place in places if place < len(entries)):
            raise Unreadable("dyn_inputs", tr("a constant input has no shape in dyn_inputs"))
        if entries:
            texts[new] = _text(entries, nesting)
    texts.update({new: texts.pop(old) for old, new in _RENAMED.items() if old in texts})
    if "output_as_list_distribution" in texts and not KEYWORD.fullmatch(texts.get("output_shapes", "")):
        nesting = _nesting(
            cells, "output_as_list_distribution", len(_entries(cells, "output_shapes", "shapes"))
        )
        for column, kind in _OUTPUT_KINDS.items():
            if entries := _entries(cells, column, kind):
                texts[column] = _text(entries, nesting)
    texts.pop("const_input_indexes", None)
    texts.setdefault("precision_tolerances", "(0.001, 0.001)")
    texts.setdefault("absolute_precision", "0")


def _entries(cells: Cells, column: str, kind: str) -> list[Any]:
    try:
        text = cells.texts.get(column, "None")
        value = evaluate(
            text, cells.limits, floats=kind == "ranges", words=kind in ("dtypes", "formats")
        ).value
        return list(entries_of(value, KINDS[kind]))
    except Unreadable as error:
        raise error.within(column) from None


def _nesting(cells: Cells, column: str, count: int) -> Nesting:
    stated = tuple(length or 0 for length in cells.parse(column, row.indexes))
    cells.texts.pop(column, None)
    if min(stated, default=0) < 0 or member_count(stated) > count:
        raise Unreadable(
            column,
            tr("{stated} does not divide {count} tensors into lists", stated=list(stated), count=count),
        )
    return stated + (0,) * (count - member_count(stated))


def _text(entries: list[Any], nesting: Nesting) -> str:
    return literal_text(nest(entries, nesting) if len(entries) == member_count(nesting) else tuple(entries))
