"""ATK case files: a JSON array of cases whose parameters are all listed under `inputs`."""

import re
from typing import Any

from opconv.convert.format import Format, Traits, lazy
from opconv.language import tr

_DESIGN = re.compile(r"^(?:aclnn_name|dtype_numbers|api_type|generate):\s", re.MULTILINE)


def _is_case(value: Any, named: bool) -> bool:
    if not isinstance(value, dict) or not isinstance(value.get("inputs"), list):
        return False
    entries = [item for entry in value["inputs"] for item in (entry if isinstance(entry, list) else [entry])]
    if any(isinstance(entry, dict) and "range_values" in entry for entry in entries):
        return True
    return "id" in value and not value.keys().isdisjoint(("aclnn_name", "api_type", "standard"))


def _why_not_cases(text: str) -> str | None:
    is_design = _DESIGN.search(text.lstrip()[:100_000]) and re.search(r"^inputs:", text, re.MULTILINE)
    return tr("it is an ATK design in YAML; `atk case` makes the JSON cases from it") if is_design else None


FORMAT = Format(
    title="ATK",
    suffixes=(".json",),
    file_names=r"atk_.*\.json",
    sniff=_is_case,
    sniff_broken=lambda text, is_meant: '"range_values"' in text or '"aclnn_name"' in text,
    why_not_cases=_why_not_cases,
    read=lazy(__name__, "reader.read"),
    write=lazy(__name__, "writer.write"),
    conventions=lazy(__name__, "conventions.AtkConventions"),
    editor=lazy(__name__, "editing.AtkEditor"),
    dialects={"kernel": "kernel", "aclnn": "api", "e2e": "framework"},
    traits=Traits(
        is_json_array=True,
        refusing_rules=("json-syntax",),
        states_outputs=False,
        has_executors=True,
        draws_arguments=True,
        passes_in_order=True,
        prefers_apis=True,
        names_methods=True,
        framework_calls="as written",
    ),
)
