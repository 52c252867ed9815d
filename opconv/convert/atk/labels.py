"""ATK's `non_param` entries, which are for the executor plugin and not for the operator."""

from typing import Any

from msgspec.structs import replace

from opconv.convert.atk.entries import write_entry
from opconv.model.case import Attr, Case, Member, Operand, Scalar, Tensor
from opconv.model.formats import format_name
from opconv.model.walk import map_members, members


def split_formats(text: Any) -> list[str] | None:
    """`NCL_ND_FRACTAL_NZ` as three names. Names hold underscores too, so the longest match wins."""
    if isinstance(text, list) and len(text) == 1:
        text = text[0]
    if not isinstance(text, str):
        return None
    parts, names, at = text.split("_"), [], 0
    while at < len(parts):
        for end in range(min(len(parts), at + 6), at, -1):
            if name := format_name("_".join(parts[at:end])):
                names.append(name)
                at = end
                break
        else:
            return None
    return names


def with_formats(inputs: list[Operand], names: list[str]) -> list[Operand]:
    """Several names go to the tensors in order. One goes to those of its rank, or else to all."""
    slots = [member for member in members(inputs) if not isinstance(member, Scalar)]
    if len(names) == 1:
        fits = [isinstance(slot, Tensor) and len(slot.shape) == len(names[0]) for slot in slots]
        to_all = not any(fits)
        names = [names[0] if fit or to_all else "ND" for fit in fits]
    remaining = iter(names)

    def labelled(member: Member) -> Member:
        name = "ND" if isinstance(member, Scalar) else next(remaining, "ND")
        return replace(member, format=name) if isinstance(member, Tensor) else member

    return list(map_members(labelled, inputs))


def write_non_params(case: Case) -> list[dict[str, Any]]:
    stated = case.reference.params.get("non_params") if case.reference else None
    values = dict(stated) if isinstance(stated, dict) else {}
    names = [
        getattr(member, "format", "ND") for member in members(case.inputs) if not isinstance(member, Scalar)
    ]
    if any(name != "ND" for name in names):
        one_will_do = with_formats(list(case.inputs), names[:1]) == list(case.inputs)
        values["format"] = names[0] if one_will_do else "_".join(names)
    return [
        write_entry(Attr(type="string", value=value), name, False) | {"dtype": "non_param"}
        for name, value in values.items()
    ]
