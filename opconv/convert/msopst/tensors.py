"""The tensors of each sub-case of an entry."""

from itertools import product
from math import prod
from typing import Any

from msgspec import Struct, ValidationError
from msgspec.json import Decoder
from msgspec.structs import replace

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.msopst.alternatives import Expansion, describe, weight
from opconv.convert.msopst.parts import is_absent, read_tensor, write_tensor
from opconv.convert.msopst.words import MINDSPORE, SHAPE_BOUND_KEYS, check_unique, listed, refused
from opconv.convert.spelling import differences
from opconv.model.case import Member, Shape, Tensor
from opconv.model.codec import to_json

_SECOND_DESCRIPTION = frozenset({*SHAPE_BOUND_KEYS, "ori_format"})
_static_shapes = Decoder(list[list[Shape]]).decode


class Form(Struct, frozen=True, gc=False):
    """One sub-case: its inputs and then outputs, how they were spelt, and the end of its name."""

    operands: tuple[Member, ...]
    spelling: dict[str, Any]
    ending: str
    shape_place: int


class Tensors(Struct, frozen=True, gc=False):
    forms: list[Form]
    input_count: int
    extras: dict[str, Any]
    remarks: list[Remark]


# The tensors of entries that were read with blank shapes; None where that does not do.
Templates = dict[bytes, Tensors | None]


def read_tensors(
    entry: dict[str, Any], room: int, templates: Templates
) -> tuple[Tensors, list[tuple[Member, ...]]]:
    """The entry's tensors, and the operands of each sub-case.

    Entries and sub-cases differ mostly by shape, so the rest is read once and kept in `templates`.
    """
    mindspore = entry.get("st_mode") == MINDSPORE
    inputs = listed(entry, "input_desc")
    stated = inputs + listed(entry, "output_desc")
    if inputs and (shapes := _plain_shapes(stated)):
        blank = {"shape": [[1]] * len(shapes)}
        blanked = [tensor | blank for tensor in stated]
        key = to_json((blanked, len(inputs), mindspore))
        if key not in templates:
            templates[key] = _template(blanked, len(inputs), mindspore, room)
        if (tensors := templates[key]) and weight(len(tensors.forms), len(stated)) <= room:
            return tensors, [
                tuple(map(_with_shape, form.operands, shapes[form.shape_place])) for form in tensors.forms
            ]
    tensors, expansion = _expand(stated, len(inputs), mindspore, room)
    for count, picks in enumerate(expansion.sub_cases(), 1):
        ending = _ending(count, picks[len(inputs)], expansion.is_multiple, mindspore)
        tensors.forms.append(Form(*_read_picks(picks, expansion, mindspore, tensors.remarks), ending, 0))
    return tensors, [form.operands for form in tensors.forms]


def _with_shape(tensor: Any, shape: Shape) -> Any:
    return replace(tensor, shape=shape)


def _plain_shapes(tensors: list[Any]) -> list[tuple[Shape, ...]] | None:
    """For each alternative, the shape of each tensor; None if a shape needs more reading than that."""
    stated = []
    for tensor in tensors:
        shape = tensor.get("shape") if type(tensor) is dict else None
        if type(shape) is not list or not _SECOND_DESCRIPTION.isdisjoint(tensor):
            return None
        stated.append(shape if shape and type(shape[0]) is list else [shape])
    try:
        return list(zip(*_static_shapes(to_json(stated)), strict=True))
    except (ValidationError, ValueError):
        return None


def _template(blanked: list[Any], input_count: int, mindspore: bool, room: int) -> Tensors | None:
    """None where shapes bear on more than the tensors: on a finding, or on how an absent one is spelt."""
    tensors, expansion = _expand(blanked, input_count, mindspore, room)
    if expansion.draw_count > 1:
        return None
    first_shape = list(expansion.sub_cases(first_shape=True))
    read = [_read_picks(picks, expansion, mindspore, tensors.remarks) for picks in first_shape]
    if not all(type(operand) is Tensor for operands, _ in read for operand in operands):
        return None
    outer_count, shape_count, *inner_counts = expansion.counts[0]
    inner_count = prod(inner_counts)
    places = product(range(outer_count), range(shape_count), range(inner_count))
    for count, (outer, shape_place, inner) in enumerate(places, 1):
        at = outer * inner_count + inner
        ending = _ending(count, first_shape[at][input_count], expansion.is_multiple, mindspore)
        tensors.forms.append(Form(*read[at], ending, shape_place))
    return tensors


def _expand(stated: list[Any], input_count: int, mindspore: bool, room: int) -> tuple[Tensors, Expansion]:
    """The tensors, still without forms, and the expansion that gives those."""
    remarks: list[Remark] = []
    inputs, outputs = (
        [describe(raw, f"{side}[{place}]", mindspore, remarks) for place, raw in enumerate(part)]
        for side, part in (("input_desc", stated[:input_count]), ("output_desc", stated[input_count:]))
    )
    if not outputs:
        raise Unreadable("output_desc", "an entry needs at least one output")
    if mindspore and not inputs:
        remarks.append(refused("input_desc", "MindSpore mode needs at least one input"))
    expansion = Expansion(inputs, outputs, mindspore, room, remarks)
    for side, named in (("input_desc", inputs), ("output_desc", outputs)):
        check_unique(side, [tensor.fixed.get("name") for tensor in named], remarks)
    extras = {f"{t.field}.{key}": value for t in expansion.tensors for key, value in t.extras.items()}
    return Tensors([], input_count, extras, remarks), expansion


def _read_picks(
    picks: list[dict[str, Any]], expansion: Expansion, mindspore: bool, remarks: list[Remark]
) -> tuple[tuple[Member, ...], dict[str, Any]]:
    spelling: dict[str, Any] = {}
    if expansion.size > 1 and expansion.draw_count == 1:
        spelling["alternatives"] = expansion.counts[0]
    operands: list[Member] = []
    for tensor, picked in zip(expansion.tensors, picks, strict=True):
        operands.append(read_tensor(picked, tensor.field, mindspore, remarks))
        plain = write_tensor(operands[-1], tensor.field.startswith("input"), mindspore)
        if patch := differences(picked, plain):
            spelling[tensor.field] = _anchored(patch, picked)
    return tuple(operands), spelling


def _anchored(patch: dict[str, Any], picked: dict[str, Any]) -> dict[str, Any]:
    """A shape that the case does not hold is good only beside the `shape` that it came with."""
    return patch if patch.keys().isdisjoint(SHAPE_BOUND_KEYS) else {"shape": picked["shape"], **patch}


def _ending(count: int, output: dict[str, Any], multiple: bool, mindspore: bool) -> str:
    if mindspore:
        return f"_{'sub' if multiple else 'case'}_{count}_{output['type']}"
    form = "UNDEFINED_UNDEFINED" if is_absent(output, False) else f"{output['format']}_{output['type']}"
    return f"_{'sub_case' if multiple else 'case'}_{count:03}_{form}"
