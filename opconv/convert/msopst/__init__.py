"""msOpST case files: a JSON array of entries, each of which expands into sub-cases."""

from typing import Any

from opconv.convert.format import Format, Traits, lazy

_KEYS = ('"case_name"', '"op"', '"input_desc"')


def _is_entry(value: Any, named: bool) -> bool:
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


FORMAT = Format(
    title="msOpST",
    suffixes=(".json",),
    file_names=r".*_case(_\d+)?\.json",
    sniff=_is_entry,
    sniff_broken=lambda text, is_meant: is_meant or all(key in text for key in _KEYS),
    read=lazy(__name__, "reader.read"),
    write=lazy(__name__, "writer.write"),
    conventions=lazy(__name__, "conventions.MsopstConventions"),
    device_files=lazy(__name__, "device_files.MsopstFiles"),
    editor=lazy(__name__, "editing.MsopstEditor"),
    dialects={"kernel": "kernel"},
    traits=Traits(
        is_json_array=True,
        refusing_rules=("json-syntax", "refused-by-tool", "unreadable", "list-length", "reversed-range"),
        tolerance_keys=("error", "bad_fraction"),
    ),
)
