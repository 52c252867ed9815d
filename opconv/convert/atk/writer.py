"""Canonical cases to ATK's."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from opconv.convert.atk.entries import write_parameter
from opconv.convert.atk.head import write_head
from opconv.convert.atk.labels import write_non_params
from opconv.convert.atk.reader import read_case
from opconv.convert.casefile import Unreadable
from opconv.convert.losses import Losses
from opconv.convert.shared.spelling import Spelt, apply, placed_extras, respelled, spellings
from opconv.model.case import Case, call_order
from opconv.model.codec import to_json


def write(cases: Sequence[Case], losses: Losses, dialect: str | None) -> list[str]:
    written: list[dict[str, Any]] = []

    def read(raw: dict[str, Any]) -> Case:
        case, remarks = read_case(to_json(raw), len(written))
        for remark in remarks:
            if remark.rule == "refused-by-tool":
                raise Unreadable(remark.field, remark.message)
        return case

    for case in cases:
        own_extras, part_extras = placed_extras(case)
        build = partial(_build, replace(case, extras=own_extras), len(written))
        try:
            raw, read_back = respelled(case, [*part_extras, *spellings(case, "atk")], build, read)
        except Unreadable as error:
            losses.refuse(case, error)
        else:
            written.append(raw)
            losses.compare(case, read_back)
    # One case a line keeps diffs readable, where ATK itself writes the whole file as one line.
    return ["[\n" + ",\n".join(map(json.dumps, written)) + "\n]\n"] if written else []


def _build(case: Case, position: int, spelt: Sequence[Spelt]) -> dict[str, Any]:
    numbered = re.search(r"_(-?[0-9]{1,19})$", case.name)
    case_id = int(numbered[1]) if numbered else position if case.seed is None else case.seed
    raw: dict[str, Any] = {"id": case_id, **write_head(case)}
    raw["id"] = case_id
    if case.seed not in (None, case_id):
        raw["default_seed"] = case.seed
    entries = raw["inputs"] = [
        write_parameter(getattr(case, side)[place]) for side, place in call_order(case) if side != "outputs"
    ]
    apply(raw, [change for change in spelt if change[0]])

    own = [change for change in spelt if not change[0]]
    non_params: Any = next((value for _, key, value in own if key == "non_params"), None)
    if _is_placed_entries(non_params):
        for place, entry in non_params:
            entries.insert(place, entry)
    else:
        entries += write_non_params(case)
    params = case.reference.params if case.reference else {}
    if params.get("receiver") and entries:
        raw["tensor_input"] = entries.pop(0)
    if type(count := params.get("constructor_args")) is int:
        raw["method_inputs"], entries[:] = entries[:count], entries[count:]
    return apply(raw, [change for change in own if change[1] != "non_params"])


def _is_placed_entries(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(pair, list) and len(pair) == 2 and type(pair[0]) is int and abs(pair[0]) < 2**31
        for pair in value
    )
