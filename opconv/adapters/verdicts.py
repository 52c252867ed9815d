"""The comparison formulas of ATK and msOpST. A rule names one, and holds its thresholds."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from opconv.adapters.arrays import cast, dtype_of, is_torch, to_numpy, to_torch

# The bits after the point, and the exponent of the smallest normal number.
_PRECISION = {
    "float16": (10, -14),
    "bfloat16": (7, -126),
    "float32": (23, -126),
    "float64": (52, -1022),
    "float8_e4m3fn": (3, -6),
    "float8_e5m2": (2, -14),
}
_PARTS = {"complex32": "float16", "complex64": "float32", "complex128": "float64"}


class Finite(NamedTuple):
    """The finite elements of an output of `size` elements. `plain` is the unwidened reference."""

    actual: Any
    golden: Any
    plain: Any
    error: Any
    size: int
    dtype: str

    def few(self, misses: Any, share: float = 0) -> bool:
        return int(np.count_nonzero(misses)) <= int(share * self.size + 1e-9)


def within(x: Finite, distance: float = 0, ptol: float = 0) -> bool:
    return x.few(x.error > distance, ptol)


def same_bits(x: Finite) -> bool:
    signs = [np.signbit([side.real, side.imag]) for side in (x.actual, x.golden)]
    return within(x) and bool((signs[0] == signs[1]).all())


def close(x: Finite, rtol: float, atol: float, ptol: float) -> bool:
    return x.few(x.error > atol + rtol * abs(x.golden), ptol)


def mixed(
    x: Finite,
    rtol: float,
    atol: float,
    matched: float,
    limit: float,
    ulps: float,
    every: bool,
    ulp_dtype: str | None = None,
) -> bool:
    """Most elements are close, and `every` one, or else the worst, is within a hard limit."""
    bits, lowest = _PRECISION.get(ulp_dtype or x.dtype, _PRECISION["float32"])
    exponent = np.frexp(np.maximum(abs(x.golden), 2.0**lowest))[1]
    beyond = x.error > np.maximum(limit, np.ldexp(float(ulps), exponent - 1 - bits))
    return close(x, rtol, atol, 1 - matched) and x.few(beyond & (every | (x.error == x.error.max())))


def relative_errors(x: Finite, threshold: float, eps: float) -> bool:
    relative = x.error / (abs(x.golden) + eps)
    return not relative.any() or bool(relative.max() < 10 * threshold and relative.mean() < threshold)


def balanced(x: Finite, error: float, balance: float) -> bool:
    scale = np.maximum(abs(x.golden), 1)
    return x.few(x.error > error * scale) and bool(abs(((x.actual - x.golden) / scale).mean()) <= balance)


def three_way(x: Finite, ratios: list[float], small: float, small_error: float, ttk: bool) -> bool:
    """The output may be only so many times further from the golden than the plain result is."""
    large = abs(x.golden) >= small if ttk else abs(x.golden) > small
    scale = (np.add if ttk else np.maximum)(abs(x.golden[large]), 1e-7)
    rival = abs(x.plain - x.golden)

    def figures(error: Any) -> Any:
        return np.array([(error / scale).max(), (error / scale).mean(), (error**2).mean() ** 0.5])

    if large.any() and (figures(x.error[large]) > ratios * np.maximum(figures(rival[large]), small)).any():
        return False
    own, others = (np.count_nonzero(error[~large] > small_error) for error in (x.error, rival))
    return bool(own <= 2 * max(int(others), 1))


def msopst(x: Finite, error: float, bad_fraction: float) -> bool:
    scale = np.maximum(np.maximum(abs(x.actual), abs(x.golden)), 2**-14 / error if error else 0) + 1e-9
    relative = np.where(x.error < error, x.error, x.error / scale)
    return x.few(relative > error, bad_fraction) and x.few((relative > error) & (relative >= 0.1))


def distribution(x: Finite) -> bool:
    """The two-sample Kolmogorov-Smirnov test, which a right output fails once in a million runs at most."""
    actual, golden = np.sort(x.actual), np.sort(x.golden)
    both = np.concatenate([actual, golden])
    gap = abs(actual.searchsorted(both, "right") - golden.searchsorted(both, "right")).max()
    return bool(gap / actual.size <= math.sqrt(math.log(2e6) / actual.size))


FORMULAS: dict[str, Callable[..., bool]] = {
    formula.__name__: formula
    for formula in (
        within,
        same_bits,
        close,
        mixed,
        relative_errors,
        balanced,
        three_way,
        msopst,
        distribution,
    )
}


def verdict(output: Any, golden: Any, plain: Any, rule: Mapping[str, Any]) -> dict[str, Any]:
    """In the form that TTK takes from a spec's `compare`."""
    actual, wanted = to_numpy(output).reshape(-1), to_numpy(golden).reshape(-1)
    with np.errstate(all="ignore"):
        if actual.size != wanted.size:
            fault = f"the output has {actual.size} elements, and the golden {wanted.size}"
        else:
            fault = _fault(output, actual, wanted, golden if plain is None else plain, rule)
    if fault:
        return {"pass": False, "precision": "0%", "error_info": fault}
    return {"pass": True, "precision": "100%"}


def _fault(output: Any, actual: Any, golden: Any, plain: Any, rule: Mapping[str, Any]) -> str:
    dtype = dtype_of(output)

    def as_output(values: Any) -> Any:
        values = to_numpy(values).reshape(-1)
        return to_numpy(cast(to_torch(values) if is_torch(output) else values, dtype))

    if "complex" not in dtype and np.iscomplexobj(golden):
        if golden.imag.any():
            return f"the golden has imaginary parts, which {dtype} cannot hold"
        golden = golden.real
    rounded = as_output(golden)
    if "int" in dtype or dtype == "bool":
        if not np.isfinite(golden.astype(np.float64)).all():
            return "the golden is not finite"
        actual, rounded = (
            side.astype(np.uint64 if dtype == "uint64" else np.int64) for side in (actual, rounded)
        )
        error = np.maximum(actual, rounded).view(np.uint64) - np.minimum(actual, rounded).view(np.uint64)
        parts = [Finite(actual * 1.0, rounded * 1.0, rounded, error * 1.0, actual.size, dtype)]
    else:
        wide = np.complex128 if "complex" in dtype else np.float64
        sides = [actual, rounded if rule["rounds"] else golden, as_output(plain), rounded]
        sides = [side.astype(wide) for side in sides]
        by_part = "complex" in dtype and rule["by_part"]
        parts = []
        for part in (np.real, np.imag) if by_part else (np.asarray,):
            got, due, other, nearest = (np.asarray(part(side)) for side in sides)
            finite = np.isfinite(got) & np.isfinite(nearest)
            if not (finite | (got == nearest) | (np.isnan(got) & np.isnan(nearest))).all():
                return "NaN or infinity does not meet its like"
            if (got[finite] != nearest[finite]).any() or rule["formula"] == "same_bits":
                got, due, other = (
                    got[finite],
                    due[finite],
                    np.where(np.isfinite(other), other, nearest)[finite],
                )
                parts.append(Finite(got, due, other, abs(got - due), actual.size, _PARTS.get(dtype, dtype)))
    for one in parts:
        if one.error.size and not FORMULAS[rule["formula"]](one, **rule["thresholds"]):
            return f"{rule['method']} fails, with a largest error of {one.error.max():.3g}"
    return ""
