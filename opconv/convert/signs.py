"""Which tool a JSON object is meant for, told without loading either reader."""

from typing import Any


def looks_like_case(value: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("inputs"), list):
        return False
    entries = [item for entry in value["inputs"] for item in (entry if isinstance(entry, list) else [entry])]
    if any(isinstance(entry, dict) and "range_values" in entry for entry in entries):
        return True
    return "id" in value and not value.keys().isdisjoint(("aclnn_name", "api_type", "standard"))


def looks_like_entry(value: Any, named: bool) -> bool:
    """Prototypes have no shapes, contest lists no `op`, and ATC lists neither a name nor data keys."""
    if (
        not isinstance(value, dict)
        or "op" not in value
        or value.keys().isdisjoint(("input_desc", "output_desc"))
    ):
        return False
    if "case_name" in value:
        return True
    sides = [value.get("input_desc"), value.get("output_desc")]
    keys = {key for side in sides if isinstance(side, list) for t in side if isinstance(t, dict) for key in t}
    if "shape" not in keys or keys & {"origin_format", "origin_shape", "dynamic_input"}:
        return False
    return named or bool(keys & {"data_distribute", "value_range"}) or "calc_expect_func_file" in value
