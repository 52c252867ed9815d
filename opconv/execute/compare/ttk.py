"""TTK's methods: which one a dtype gets, and its thresholds."""

from functools import partial

from opconv.convert.ttk.tolerances import close_default
from opconv.execute.compare import formulas
from opconv.execute.compare.method import Method
from opconv.execute.compare.options import Options
from opconv.language import tr
from opconv.model.dtypes import DType

# Floats that a table does not list get the figures of float32.
_MIXED = {  # rtol, atol, the least hard limit
    "float16": (2**-9, 2**-9, 0.1),
    "bfloat16": (2**-6, 2**-6, 1.0),
    "float32": (2**-10, 2**-16, 0.01),
    "float8_e4m3fn": (2**-2, 2**-4, 1.0),
    "float8_e5m2": (2**-1, 2**-3, 0.1),
}
_RELATIVE = {  # threshold, eps
    "float16": (2**-10, 2**-11),
    "bfloat16": (2**-7, 2**-8),
    "float32": (2**-13, 2**-23),
    "float8_e4m3fn": (2**-3, 1e-7),
    "float8_e5m2": (2**-2, 1e-7),
}
_LEVELS = {"L0": (10, 2, 2), "L1": (5, 1.5, 1.5), "L2": (2, 1.2, 1.2)}
# Below the first figure a value is small, and above the second its error counts. ATK has the same.
SMALL_VALUES = {"float16": (2**-11, 2**-16), "bfloat16": (2**-8, 2**-16), "float32": (2**-14, 2**-30)}
QUANTIZED = ("int4", "int8", "uint8")
# Too coarse for a tolerance.
COARSE = ("float4_e2m1", "float4_e1m2", "float8_e8m0", "hifloat8")


def method(name: str, dtype: DType, options: Options) -> Method:
    if name == "quant" and dtype.name in QUANTIZED:
        return Method(name, partial(formulas.within, distance=1, ptol=options.number("ptol", 0, 1)))
    if dtype.kind in ("int", "bool"):
        return Method("binary", formulas.within)
    if name == "binary" or (dtype.name in COARSE and dtype.name != "hifloat8"):
        return Method("binary", formulas.same_bits, exact=True, by_part=False)
    if dtype.kind == "complex":
        return _close(dtype.name, options)
    if dtype.name == "hifloat8":
        return _requant(dtype.name, options)
    if name == "quant" or (name == "cross_check" and dtype.name not in SMALL_VALUES):
        options.notes.append(tr("{name} is not defined for {dtype}", name=name, dtype=dtype.name))
        name = "mixed"
    return _FLOAT_METHODS[name](dtype.name, options)


def _mixed(dtype: str, options: Options) -> Method:
    rtol, atol, limit = _MIXED.get(dtype, _MIXED["float32"])
    formula = partial(
        formulas.mixed,
        rtol=options.number("rtol", rtol),
        atol=options.number("atol", atol),
        matched=options.number("required_matched_ratio", 0.99, 1),
        limit=options.number("max_abs_error_limit", limit),
        ulps=0 if "max_abs_error_limit" in options.stated else 32,
        every=False,
    )
    return Method("mixed", formula, rounds=False)


def stat_rel_err(dtype: str, options: Options) -> Method:
    threshold, eps = _RELATIVE.get(dtype, (2**-13, 1e-7))
    formula = partial(formulas.relative_errors, threshold=options.number("threshold", threshold), eps=eps)
    return Method("stat_rel_err", formula)


def _close(dtype: str, options: Options) -> Method:
    default = close_default(dtype)
    formula = partial(
        formulas.close,
        rtol=options.number("rtol", default),
        atol=options.number("atol", 1e-8),
        ptol=options.number("ptol", default, 1),
    )
    return Method("close", formula, by_part=False)


def _cosine(dtype: str, options: Options) -> Method:
    return Method("cosine", partial(formulas.cosine, rtol=options.number("rtol", 0.01)))


def _requant(dtype: str, options: Options) -> Method:
    if "float8" in dtype:
        return Method("requant", partial(formulas.neighbouring_codes, ptol=options.number("ptol", 0.001, 1)))
    return Method("requant", partial(formulas.within, distance=1, ptol=options.number("ptol", 0, 1)))


def _cross_check(dtype: str, options: Options) -> Method:
    defaults = _LEVELS[options.word("level", "L1", _LEVELS)]
    small, small_error = SMALL_VALUES[dtype]
    formula = partial(
        formulas.three_way,
        ratios=tuple(map(options.number, ("mare_ratio", "mere_ratio", "rmse_ratio"), defaults)),
        small=options.number("small_value", small),
        small_error=options.number("small_value_atol", small_error),
        ttk=True,
    )
    return Method("cross_check", formula, three_way=True, rounds=False)


_FLOAT_METHODS = {
    "mixed": _mixed,
    "stat_rel_err": stat_rel_err,
    "close": _close,
    "cosine": _cosine,
    "requant": _requant,
    "cross_check": _cross_check,
}
