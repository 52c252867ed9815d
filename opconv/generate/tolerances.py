"""Tolerances that suit new output dtypes."""

from typing import Any

from msgspec.structs import replace

from opconv.convert.formats import traits_of
from opconv.model.case import Case, Compare
from opconv.model.dtypes import DTYPES
from opconv.model.walk import members

# The relative error and the share of elements beyond it, as these repositories commonly allow them.
_USUAL = {
    "float32": (1e-4, 1e-4), "float64": (1e-4, 1e-4), "complex64": (1e-4, 1e-4), "complex128": (1e-4, 1e-4),
    "float16": (1e-3, 1e-3), "complex32": (1e-3, 1e-3), "bfloat16": (4e-3, 4e-3),
    "float8_e4m3fn": (0.125, 1e-3), "float8_e5m2": (0.25, 1e-3), "hifloat8": (0.125, 1e-3),
}  # fmt: skip
_EXACT = (0.0, 0.0)


def compare_for(case: Case, donor: Case) -> Compare | None:
    """The donor's comparison, with new tolerances for each output whose dtype has changed."""
    compare = donor.compare
    keys = traits_of(compare.method).tolerance_keys if compare else None
    if compare is None or keys is None or not case.outputs or not donor.outputs:
        return compare
    inputs = {getattr(member, "dtype", "") for member in members(case.inputs)}
    rounds = any(DTYPES[name].kind == "float" for name in inputs if name in DTYPES)
    each = []
    for place, outputs in enumerate(zip(members(donor.outputs), members(case.outputs), strict=True)):
        params = compare.params | (compare.per_output[place] if place < len(compare.per_output) else {})
        old, new = (getattr(output, "dtype", "") for output in outputs)
        # An integer that is rounded from floats may be off by one, as it was in the donor.
        if old != new and (new in _USUAL or not rounds):
            params |= _tolerances(params, keys, old, new, inputs)
        each.append(params)
    shared = {
        key: value
        for key, value in (each[0] if each else {}).items()
        if all(one.get(key) == value for one in each)
    }
    own = tuple({key: value for key, value in one.items() if key not in shared} for one in each)
    return replace(compare, params=shared, per_output=own if any(own) else ())


def _tolerances(
    params: dict[str, Any], keys: tuple[str, str], old: str, new: str, inputs: set[str]
) -> dict[str, float]:
    """What the donor allows beyond the usual still holds while the output or an input is no finer.

    Otherwise it holds up to what is usual for the coarsest of them.
    """
    usual = _USUAL.get(new, _EXACT)
    coarsest = max(_USUAL.get(name, _EXACT) for name in (new, *inputs))
    holds = old in _USUAL and _USUAL[old] <= coarsest
    return {
        key: max(least, params[key] if holds else min(params[key], most))
        if isinstance(params.get(key), float)
        else least
        for key, least, most in zip(keys, usual, coarsest, strict=True)
    }
