"""The tensors of each sub-case of an entry."""

from collections.abc import Iterator, Sequence
from math import prod
from typing import Any

from msgspec import Struct

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.msopst.alternatives import Description, Expansion, describe, weight
from opconv.convert.msopst.fast_path import Column, Patch, read_column, usual
from opconv.convert.msopst.parts import is_absent, read_tensor, write_tensor
from opconv.convert.msopst.words import MINDSPORE, SHAPE_BOUND_KEYS, check_unique, listed, refused
from opconv.convert.shared.spelling import differences
from opconv.language import tr
from opconv.model.case import Member


class Tensors(Struct, gc=False):
    """A column for each input and then each output. For each sub-case, the end of its name."""

    columns: list[Column]
    input_count: int
    endings: list[str]
    alternatives: Sequence[int] | None
    extras: dict[str, Any] = {}

    def sub_cases(self, shared: Patch) -> Iterator[tuple[str, tuple[Member, ...], tuple[Member, ...], Patch]]:
        """Each one's ending, inputs, outputs and spelling, which begins with what is `shared`."""
        members, split = [column.members for column in self.columns], self.input_count
        inputs = zip(*members[:split], strict=True) if split else [()] * len(self.endings)
        outputs = zip(*members[split:], strict=True)
        return zip(self.endings, inputs, outputs, self._spellings(shared), strict=True)

    def _spellings(self, shared: Patch) -> list[Patch]:
        if self.alternatives:
            shared = shared | {"alternatives": list(self.alternatives)}
        spellings = plain = [shared] * len(self.endings)
        for place, column in enumerate(self.columns):
            if column.patches:
                at = place - self.input_count
                field = f"input_desc[{place}]" if at < 0 else f"output_desc[{at}]"
                if spellings is plain:
                    spellings = list(map(dict, plain))
                for spelling, patch in zip(spellings, column.patches, strict=True):
                    if patch:
                        spelling[field] = patch
        return spellings


def read_tensors(entry: dict[str, Any], room: int, remarks: list[Remark]) -> Tensors:
    mindspore = entry.get("st_mode") == MINDSPORE
    inputs, outputs = listed(entry, "input_desc"), listed(entry, "output_desc")
    tensors = None if mindspore else _read_usual(inputs, outputs, room)
    return tensors or _read_any(inputs, outputs, mindspore, room, remarks)


def _read_usual(inputs: list[Any], outputs: list[Any], room: int) -> Tensors | None:
    """None unless every tensor is usual, and they go together."""
    first = usual(outputs[0]) if outputs else None
    if first is None or weight(size := prod(first.counts), len(inputs) + len(outputs)) > room:
        return None
    columns, previous = [], None
    for side, is_input in ((inputs, True), (outputs, False)):
        names: set[str | None] = set()
        for raw in side:
            tensor = usual(raw) if is_input or names else first
            if tensor is None or tensor.counts != first.counts or tensor.stated.name in names:
                return None
            if (column := read_column(tensor, is_input, previous)) is None:
                return None
            names.add(tensor.stated.name or None)
            columns.append(column)
            previous = tensor
    forms = [f"{format}_{word}" for format in first.formats for _ in first.shapes for word in first.types]
    return Tensors(columns, len(inputs), _endings(forms, size > 1), first.counts if size > 1 else None)


def _read_any(
    stated_inputs: list[Any], stated_outputs: list[Any], mindspore: bool, room: int, remarks: list[Remark]
) -> Tensors:
    inputs, outputs = (
        [describe(raw, f"{side}[{place}]", mindspore, remarks) for place, raw in enumerate(part)]
        for side, part in (("input_desc", stated_inputs), ("output_desc", stated_outputs))
    )
    if not outputs:
        raise Unreadable("output_desc", tr("an entry needs at least one output"))
    if mindspore and not inputs:
        remarks.append(refused("input_desc", tr("MindSpore mode needs at least one input")))
    expansion = Expansion(inputs, outputs, mindspore, room, remarks)
    for side, named in (("input_desc", inputs), ("output_desc", outputs)):
        check_unique(side, [tensor.fixed.get("name") for tensor in named], remarks)
    columns = []
    unread = []
    for place, raw in enumerate(stated_inputs + stated_outputs):
        is_input, counts = place < len(inputs), tuple(expansion.counts[place])
        tensor = usual(raw) if not mindspore and expansion.draw_count == 1 else None
        column = read_column(tensor, is_input) if tensor and tensor.counts == counts else None
        columns.append(column or Column([], []))
        if column is None:
            unread.append(place)
    # Sub-case by sub-case, which is the order of the findings.
    for picks in zip(*map(expansion.picks, unread), strict=True):
        for place, picked in zip(unread, picks, strict=True):
            _add(columns[place], expansion.tensors[place], picked, mindspore, remarks)
    forms = [_form(picked, mindspore) for picked in expansion.picks(len(inputs))]
    return Tensors(
        columns,
        len(inputs),
        _endings(forms, expansion.is_multiple, mindspore),
        expansion.counts[0] if expansion.size > 1 and expansion.draw_count == 1 else None,
        {f"{t.field}.{key}": value for t in expansion.tensors for key, value in t.extras.items()},
    )


def _add(column: Column, tensor: Description, picked: Patch, mindspore: bool, remarks: list[Remark]) -> None:
    member = read_tensor(picked, tensor.field, mindspore, remarks)
    patch = differences(picked, write_tensor(member, tensor.field.startswith("input"), mindspore))
    # A shape that the case does not hold is good only beside the `shape` that it came with.
    if not patch.keys().isdisjoint(SHAPE_BOUND_KEYS):
        patch = {"shape": picked["shape"], **patch}
    column.members.append(member)
    column.patches.append(patch)


def _form(output: dict[str, Any], mindspore: bool) -> str:
    if mindspore:
        return str(output["type"])
    return "UNDEFINED_UNDEFINED" if is_absent(output, False) else f"{output['format']}_{output['type']}"


def _endings(forms: list[str], multiple: bool, mindspore: bool = False) -> list[str]:
    word, digits = ("sub", 1) if mindspore else ("sub_case", 3)
    word = word if multiple else "case"
    return [f"_{word}_{str(count).zfill(digits)}_{form}" for count, form in enumerate(forms, 1)]
