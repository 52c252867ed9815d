"""ATK's standards: which one a dtype gets, and its thresholds."""

import re
from collections.abc import Mapping
from functools import partial
from typing import Any

from opconv.execute.compare import formulas, ttk
from opconv.execute.compare.method import Method
from opconv.execute.compare.options import ATK_MIXED_NAMES, Options
from opconv.execute.errors import Contradiction
from opconv.language import tr
from opconv.model.dtypes import DTYPES, DType, dtype_name

# By the prefix of a dtype's options. Floats that are not listed count as float32.
_PREFIXES = {"float16": "fp16", "bfloat16": "bf16", "float8_e4m3fn": "fp8e4m3", "float8_e5m2": "fp8e5m2"}
_MIXED = {  # rtol, atol, the least hard limit
    "fp16": (1.95e-3, 1.95e-3, 0.1),
    "bf16": (1.56e-2, 1.56e-2, 1.0),
    "fp32": (9.77e-4, 1.53e-5, 0.01),
    "fp8e4m3": (0.125, 0.125, 0.5),
    "fp8e5m2": (0.25, 0.25, 1.0),
}
_MIXED_V2 = {"fp16": (1e-3, 1e-3, 0.1), "bf16": (7.8e-3, 7.8e-3, 0.1)}  # no others are known
_MIXED_OPTION = re.compile(r"(\w+?)_(rtol|atol|required_matched_ratio|max_abs_error_limit|max_ulp_multiple)")
# By output index, the dtype whose thresholds apply.
OVERRIDES = "output_dtype_overrides"
_SINGLE = {  # the error for high_precision and for high_performance, the error balance
    "fp16": (2**-11, 2**-7, 2**-10),
    "bf16": (2**-8, 2**-6, 2**-7),
    "fp32": (2**-14, 2**-11, 2**-14),
}
_TYPES = ("high_precision", "high_performance", "vector_fused")
_RATIOS = {"max_re_ratio": 10, "avg_re_ratio": 2, "root_mean_squared_ratio": 2}


def refuse_misspelt(params: Mapping[str, Any]) -> None:
    """ATK raises for an option that its mixed tolerance does not have."""
    for key in params:
        if key != OVERRIDES and not ((option := _MIXED_OPTION.fullmatch(key)) and dtype_name(option[1])):
            raise Contradiction(
                tr(
                    "ATK's mixed tolerance has no option {key!r:.60}; its options are named like fp16_rtol",
                    key=key,
                )
            )


def overriding_dtype(overrides: Any, output: int) -> str | None:
    """The float dtype that the option `output_dtype_overrides` names for an output."""
    if not isinstance(overrides, dict) or not all(str(index).isdecimal() for index in overrides):
        raise Contradiction(
            tr(
                '{overrides} is {other_overrides!r:.40}; it must be like {{"0": "bf16"}}',
                overrides=OVERRIDES,
                other_overrides=overrides,
            )
        )
    if (word := overrides.get(str(output), overrides.get(output))) is None:
        return None
    name = dtype_name(str(word))
    if name is None or DTYPES[name].kind != "float" or name in ttk.COARSE:
        raise Contradiction(
            tr(
                "{overrides} has {word!r:.40} for output {output}, which has no thresholds",
                overrides=OVERRIDES,
                word=word,
                output=output,
            )
        )
    return name


def method(name: str, dtype: DType, options: Options) -> Method:
    if name == "equal":
        return Method(name, formulas.within, exact=dtype.kind in ("float", "complex"), by_part=False)
    if dtype.kind in ("int", "bool"):
        loose = dtype.name == "int8" or (name == "stand_quantize" and dtype.high > 1)
        return Method(name, partial(formulas.within, distance=int(loose)))
    if dtype.name in ttk.COARSE:
        options.notes.append(tr("{name} is not defined for {dtype}", name=name, dtype=dtype.name))
        return ttk.method("mixed", dtype, options)
    part = dtype.part or dtype.name
    if name == "single_bm":
        return _single(part, options)
    if name == "cv_fused_double_benchmark" and part in ttk.SMALL_VALUES:
        return _double(part, options)
    if name not in ATK_MIXED_NAMES:
        options.notes.append(tr("{name} is not defined for {dtype}", name=name, dtype=dtype.name))
        name = "mixed_tolerance_bm"
    return _mixed(name, part, options)


def _mixed(name: str, dtype: str, options: Options) -> Method:
    override = options.word(OVERRIDES, "", DTYPES)
    prefix = _PREFIXES.get(override or dtype, "fp32")
    if name == "mixed_tolerance_bm_v2" and prefix not in _MIXED_V2:
        options.notes.append(
            tr("{name} has no known figures for {override}", name=name, override=override or dtype)
        )
        name = "mixed_tolerance_bm"
    rtol, atol, limit = (_MIXED if name == "mixed_tolerance_bm" else _MIXED_V2)[prefix]
    formula = partial(
        formulas.mixed,
        rtol=options.number(f"{prefix}_rtol", rtol),
        atol=options.number(f"{prefix}_atol", atol),
        matched=options.number(f"{prefix}_required_matched_ratio", 0.99, 1),
        limit=options.number(f"{prefix}_max_abs_error_limit", limit),
        ulps=options.number(f"{prefix}_max_ulp_multiple", 32),
        every=True,
        ulp_dtype=override if override in _PREFIXES or override == "float32" else None,
    )
    return Method(name, formula, rounds=False)


def _single(dtype: str, options: Options) -> Method:
    """ATK's older scheme. The newer is unverified, and would fail a right sum that nearly cancels."""
    prefix = _PREFIXES.get(dtype, "fp32")
    older = any(key == "type" or key.endswith(("_error", "_eb")) for key in options.stated)
    if not older or dtype.startswith("float8"):
        options.notes.append(tr("without a type, the formula of single_bm is unverified"))
    if prefix not in _SINGLE:
        return ttk.stat_rel_err(dtype, options)
    kind = options.word("type", _TYPES[0 if older else 1], _TYPES)
    if kind == "vector_fused":
        options.notes.append(tr("vector_fused has no known figures, so those of high_performance apply"))
    precise, fast, balance = _SINGLE[prefix]
    formula = partial(
        formulas.balanced,
        error=options.number(f"{prefix}_error", precise if kind == _TYPES[0] else fast),
        balance=options.number(f"{prefix}_eb", balance),
    )
    return Method("single_bm", formula, rounds=False)


def _double(dtype: str, options: Options) -> Method:
    if "max_re_ration" in options.stated:  # ATK's own spelling
        options.stated["max_re_ratio"] = options.stated["max_re_ration"]
    small, small_error = ttk.SMALL_VALUES[dtype]
    ratios = tuple(map(options.number, _RATIOS, _RATIOS.values()))
    formula = partial(formulas.three_way, ratios=ratios, small=small, small_error=small_error, ttk=False)
    return Method("cv_fused_double_benchmark", formula, three_way=True, rounds=False)
