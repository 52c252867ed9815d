"""Which method judges an output: that of `--compare`, of the case, of its spec, or TTK's default."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache, partial
from typing import Any

from opconv.execute.compare import atk, formulas, ttk
from opconv.execute.compare.method import Method
from opconv.execute.compare.options import (
    ATK_MIXED_NAMES,
    ATK_NAMES,
    CASE,
    NAMES,
    SPEC,
    TTK_NAMES,
    Options,
    Stated,
)
from opconv.execute.data.elements import element_type
from opconv.execute.errors import Contradiction
from opconv.language import join_messages, tr, tr_later
from opconv.model.case import Case, Compare, Tensor
from opconv.model.dtypes import DTYPES, DType
from opconv.model.walk import members

# What a TTK row has: tolerances, and no method of its own.
_ROW = "ttk"
_READS_ROW = ("close", "cosine", "requant", "quant")
_SYNONYMS = {"mix_tolerance": "mixed", "isclose": "close", "binary_equal": "binary", "bin": "binary"}
_STAND_INS = {
    "atk_default": ("mixed_tolerance_bm", tr_later("ATK's default depends on its version")),
    "md5": ("binary", tr_later("the rule of md5 is unverified")),
    "binary_standard_v2": ("binary", tr_later("the rule of binary_standard_v2 is unverified")),
    "double_benchmark": (
        "cv_fused_double_benchmark",
        tr_later("the thresholds of double_benchmark are unverified"),
    ),
    "random_bm": ("distribution", tr_later("the formula of random_bm is unverified")),
}
_UNSTATED = Compare(_ROW)


def choose(
    case: Case, override: str | None, output: int, dtype: str, standards: Mapping[str, Mapping[str, Any]]
) -> Method:
    """The method for the output at the flattened place `output`. `standards` is a TTK spec's `tolerance`."""
    compare = case.compare or _UNSTATED
    params = (
        compare.params | compare.per_output[output] if output < len(compare.per_output) else compare.params
    )
    own = _known(compare.method)[0]
    if own in ATK_MIXED_NAMES and override in (None, own):
        if compare.method != "atk_default":  # which may be single_bm, and that ignores what it does not know
            atk.refuse_misspelt(params)
        if params.get(atk.OVERRIDES) is not None:
            params = params | {atk.OVERRIDES: atk.overriding_dtype(params[atk.OVERRIDES], output)}
    spec = standards.get(dtype) or {}
    if spec and compare.method == _ROW and not override:
        _refuse_as_ttk_does(case, element_type(dtype)[0], spec)
    return _method(compare.method, override, dtype, _stated(params, CASE), _stated(spec, SPEC))


def _refuse_as_ttk_does(case: Case, dtype: DType, spec: Mapping[str, Any]) -> None:
    stated = str(spec.get("standard") or "mixed")
    standard = _SYNONYMS.get(stated.lower(), stated.lower())
    inputs = [DTYPES.get(one.dtype or "") for one in members(case.inputs) if isinstance(one, Tensor)]
    if standard == "quant" and dtype.name not in ttk.QUANTIZED:
        fault = tr("quant is only for {quantized}", quantized=", ".join(ttk.QUANTIZED))
    elif standard == "quant" and inputs and all(one and one.kind in ("int", "bool") for one in inputs):
        fault = tr("quant needs a float input")
    elif dtype.kind != "float" or dtype.name in ttk.COARSE:
        return  # the dtype decides the method
    elif standard not in TTK_NAMES:
        fault = tr("the standard {stated!r:.60} is unknown", stated=stated)
    elif standard == "cross_check" and dtype.name not in ttk.SMALL_VALUES:
        fault = tr("cross_check is only for {small_values}", small_values=", ".join(ttk.SMALL_VALUES))
    elif standard == "mixed" and spec.get("threshold") is not None:
        fault = tr("threshold needs the standard stat_rel_err")
    else:
        return
    raise Contradiction(
        tr(
            "TTK refuses the tolerance of {spec} for {dtype}: {fault}",
            spec=SPEC,
            dtype=dtype.name,
            fault=fault,
        )
    )


def _stated(options: Mapping[str, Any], origin: str) -> tuple[Stated, ...]:
    """Options as a cache key. What is neither a number nor text is kept only to be shown in an error."""
    if not options:
        return ()
    return tuple(
        (key, value if value is None or type(value) in (int, float, str) else _plain(value), origin)
        for key, value in options.items()
    )


def _plain(value: Any) -> Any:
    return float(value) if hasattr(value, "is_integer") and not isinstance(value, bool) else repr(value)


@lru_cache(1024)
def _method(
    own: str, override: str | None, dtype: str, params: tuple[Stated, ...], spec: tuple[Stated, ...]
) -> Method:
    known = element_type(dtype)[0]
    standard = next((str(value) for key, value, _ in spec if key == "standard" and value), "mixed")
    asked = override or (standard if own == _ROW else own)
    if standard == "quant" and dtype in ttk.QUANTIZED and asked in TTK_NAMES and asked != "binary":
        asked = standard  # TTK's --compare is about floats
    if not override and asked.lower() == "binary_equal" and (known.kind == "complex" or dtype == "hifloat8"):
        asked = "mixed"  # for these, TTK takes only bin and binary to mean equal bits
    name, why = _known(asked)
    spec = spec if name in TTK_NAMES else ()
    row, params = (params, ()) if own == _ROW else ((), params if _known(own)[0] == name else ())
    options = Options(spec + params)
    method = _routed(name, known, options)
    if row and method.name in _READS_ROW:
        options = Options(spec + row)
        method = _routed(name, known, options)
    source = options.source(method.name, dtype)
    if row and not override and method.name == "mixed":
        source += tr("; the row's tolerances count under --compare close")
    doubts = [why, *options.notes] if why else options.notes
    note = (
        tr("{doubts}: compared by {method}", doubts=join_messages(tr("; "), doubts), method=method.name)
        if doubts
        else None
    )
    # Whatever the unknown method is, it accepts equal integers.
    guessed = bool(why) and asked.lower() not in _STAND_INS and method.name != "binary"
    return replace(method, source=source, note=note, guessed=guessed)


def _known(name: str) -> tuple[str, str | None]:
    """The method that is used for `name`, and why it is another."""
    plain = _SYNONYMS.get(name.lower(), name.lower())
    if plain in NAMES:
        return plain, None
    return _STAND_INS.get(plain, ("mixed", tr("the method {name!r:.60} is unknown", name=name)))


def _routed(name: str, dtype: DType, options: Options) -> Method:
    if name in TTK_NAMES:
        return ttk.method(name, dtype, options)
    if name in ATK_NAMES:
        return atk.method(name, dtype, options)
    if name == "distribution":
        return Method(name, formulas.distribution)
    if dtype.kind == "int" and dtype.bits == 64:
        return ttk.method("binary", dtype, options)
    error, bad_fraction = options.number("error", 0.01, 1), options.number("bad_fraction", 0.05, 1)
    if not error:
        options.notes.append(tr("msOpST itself crashes on a first threshold of 0"))
    return Method(name, partial(formulas.msopst, error=error, bad_fraction=bad_fraction))
