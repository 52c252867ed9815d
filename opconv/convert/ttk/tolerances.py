"""A row's `precision_tolerances` and `absolute_precision`, which together give its comparison."""

from functools import lru_cache
from typing import Any

from opconv.convert.ttk.columns import METHOD
from opconv.convert.ttk.row import Cells
from opconv.convert.ttk.slots import Nesting
from opconv.model.case import Compare
from opconv.model.codec import to_json
from opconv.support.settings import Limits

_PAIRS, _ABSOLUTE = "precision_tolerances", "absolute_precision"
_CLOSE = {"float16": 0.001, "bfloat16": 0.001, "complex32": 0.001, "float8_e4m3fn": 0.25, "float8_e5m2": 0.5}


def close_default(dtype: str | None) -> float:
    """What TTK's `close` takes for an rtol or ptol that is not stated."""
    return _CLOSE.get(dtype or "", 0.0001)


def read_compare(cells: Cells, nesting: Nesting | None) -> Compare | None:
    texts = cells.texts
    compare, found = _read(
        texts.get(_PAIRS, "None"), texts.get(_ABSOLUTE, "None"), nesting or None, cells.limits
    )
    if found.remarks:
        cells.remarks += found.remarks
        cells.mended |= found.mended
    return compare


@lru_cache(1024)
def _read(
    pairs_text: str, absolute_text: str, nesting: Nesting | None, limits: Limits
) -> tuple[Compare | None, Cells]:
    """What all outputs share goes to `params`, the rest to `per_output`."""
    cells = Cells({_PAIRS: pairs_text, _ABSOLUTE: absolute_text}, limits)
    pairs = cells.fitted(_PAIRS, "tolerances", nesting)
    columns = {
        "rtol": [pair[0] if pair else None for pair in pairs],
        "ptol": [pair[1] if pair and len(pair) > 1 else None for pair in pairs],
        "atol": list(cells.fitted(_ABSOLUTE, "numbers", nesting)),
    }
    params: dict[str, Any] = {}
    varying: dict[str, list[Any]] = {}
    for key, values in columns.items():
        if len(set(map(to_json, values))) > 1:
            varying[key] = values
        elif values and values[0] is not None:
            params[key] = values[0]
    per_output = tuple(
        {key: values[at] for key, values in varying.items() if at < len(values) and values[at] is not None}
        for at in range(max(map(len, varying.values()), default=0))
    )
    return (Compare(METHOD, params, per_output or ()) if params or per_output else None), cells
