"""The options of ATK's standards, as far as they are known."""

from collections.abc import Iterator

from opconv.convert.casefile import Remark
from opconv.convert.shared.vocabulary import ignored_key
from opconv.language import tr
from opconv.model.case import Compare
from opconv.model.dtypes import HALVES, dtype_name
from opconv.support.words import closest, shown

_PREFIXES = ("fp16", "bf16", "fp32", "hf32", "fp8e4m3", "fp8e5m2")
_MIXED = ("rtol", "atol", "required_matched_ratio", "max_abs_error_limit", "max_ulp_multiple")
# By standard: the options that follow a dtype's prefix, and the others.
_OPTIONS = {
    "mixed_tolerance_bm": (_MIXED, ("output_dtype_overrides",)),
    "mixed_tolerance_bm_v2": (_MIXED, ("output_dtype_overrides",)),
    "single_bm": (("error", "eb"), ("type",)),
}


def misspelt_thresholds(compare: Compare) -> Iterator[Remark]:
    """One that resembles no known option is not called refused, since a newer ATK may have it."""
    endings, plain = _OPTIONS.get(compare.method, ((), ()))
    known = frozenset({*plain, *(f"{prefix}_{ending}" for prefix in _PREFIXES for ending in endings)})
    for key in compare.params if known else ():
        prefix, _, ending = key.partition("_")
        is_other_dtype = ending in endings and dtype_name(prefix) not in (*HALVES, "float32", None)
        if key in known or is_other_dtype:
            continue
        field = f"standard.acc.{compare.method}.{key}"
        meant = f"{_PREFIXES[0]}_{key}" if key in endings else closest(key, known)
        if meant and compare.method != "single_bm":
            message = tr(
                "ATK refuses {key} as a threshold of {method}", key=shown(key), method=compare.method
            )
            yield Remark("refused-by-tool", field, message, tr("did you mean {meant!r}?", meant=meant))
        elif compare.method == "single_bm":
            yield ignored_key("ATK", field, key, known, compare.params)
        else:
            message = tr(
                "{key} is not an option of {method} that opconv knows", key=shown(key), method=compare.method
            )
            yield Remark(
                "unclear-value", field, message, meant and tr("did you mean {meant!r}?", meant=meant)
            )
