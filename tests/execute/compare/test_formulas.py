"""Each method against its formula, written out again on Python numbers."""

import math
import statistics

import numpy as np
import pytest
from ml_dtypes import bfloat16
from scipy.stats import ks_2samp

from opconv.execute.compare import pair
from opconv.execute.compare.routing import choose
from opconv.model.case import Case, Compare

TYPES = {"float16": np.float16, "bfloat16": bfloat16, "float32": np.float32}
FRACTION_BITS = {"float16": 10, "bfloat16": 7, "float32": 23}


def by_dtype(dtype, *figures):
    return figures[list(TYPES).index(dtype)]


def ulp(value, dtype):
    least = -14 if dtype == "float16" else -126
    return 2.0 ** (max(math.floor(math.log2(abs(value))), least) - FRACTION_BITS[dtype])


def share(flags):
    return statistics.fmean(flags)


def mixed(rows, dtype):
    rtol, atol, floor = by_dtype(dtype, (2**-9, 2**-9, 0.1), (2**-6, 2**-6, 1), (2**-10, 2**-16, 0.01))
    error, at = max((abs(a - g), g) for a, g, _ in rows)
    matched = share(abs(a - g) <= atol + rtol * abs(g) for a, g, _ in rows)
    return matched >= 0.99 and error <= max(floor, 32 * ulp(at, dtype))


def mixed_tolerance_bm(rows, dtype):
    rtol, atol, limit = by_dtype(
        dtype, (1.95e-3, 1.95e-3, 0.1), (1.56e-2, 1.56e-2, 1), (9.77e-4, 1.53e-5, 0.01)
    )
    return share(abs(a - g) <= atol + rtol * abs(g) for a, g, _ in rows) >= 0.99 and all(
        abs(a - g) <= limit or abs(a - g) <= 32 * ulp(g, dtype) for a, g, _ in rows
    )


def stat_rel_err(rows, dtype):
    t, eps = by_dtype(dtype, (2**-10, 2**-11), (2**-7, 2**-8), (2**-13, 2**-23))
    errors = [abs(a - g) / (abs(g) + eps) for a, g, _ in rows]
    return share(errors) < t and max(errors) < 10 * t


def close(rows, dtype):
    return share(abs(a - g) > 1e-3 + 0.004 * abs(g) for a, g, _ in rows) <= 0.02


def cosine(rows, dtype):
    norms = math.hypot(*(a for a, _, _ in rows)) * math.hypot(*(g for _, g, _ in rows))
    return 1 - sum(a * g for a, g, _ in rows) / norms <= 0.01


def requant(rows, dtype):
    return all(abs(a - g) <= 1 for a, g, _ in rows)


def three_way(rows, dtype, ratios, guarded):
    s, z = by_dtype(dtype, (2**-11, 2**-16), (2**-8, 2**-16), (2**-14, 2**-30))

    def figures(side):
        large = [(abs(row[side] - row[1]), abs(row[1])) for row in rows if abs(row[1]) >= s]
        relative = [error / guarded(g) for error, g in large]
        return max(relative), share(relative), math.sqrt(share(error**2 for error, _ in large))

    def misses(side):
        return sum(abs(row[side] - row[1]) > z for row in rows if abs(row[1]) < s)

    pairs = zip(figures(0), figures(2), ratios, strict=True)
    return all(own / max(other, s) <= ratio for own, other, ratio in pairs) and misses(0) <= 2 * max(
        misses(2), 1
    )


def single_bm(rows, dtype):
    error, balance = by_dtype(dtype, (2**-7, 2**-10), (2**-6, 2**-7), (2**-11, 2**-14))
    scaled = [(a - g) / max(1, abs(g)) for a, g, _ in rows]
    return max(map(abs, scaled)) <= error and abs(share(scaled)) <= balance


def msopst(rows, dtype):
    errors = [
        d if (d := abs(a - g)) < 0.01 else d / (max(abs(a), abs(g), 2**-14 / 0.01) + 1e-9) for a, g, _ in rows
    ]
    bad = [error for error in errors if error > 0.01]
    return len(bad) <= 0.05 * len(rows) and all(error < 0.1 for error in bad)


# The formula, the case's options, and whether its tool rounds the reference to the output's dtype.
FORMULAS = {
    "mixed": (mixed, {}, False),
    "stat_rel_err": (stat_rel_err, {}, True),
    "close": (close, {"rtol": 0.004, "atol": 1e-3, "ptol": 0.02}, True),
    "cosine": (cosine, {}, True),
    "requant": (requant, {}, True),
    "cross_check": (lambda *given: three_way(*given, (5, 1.5, 1.5), lambda g: g + 1e-7), {}, False),
    "mixed_tolerance_bm": (mixed_tolerance_bm, {}, False),
    "single_bm": (single_bm, {"type": "high_performance"}, False),
    "cv_fused_double_benchmark": (
        lambda *given: three_way(*given, (10, 2, 2), lambda g: max(g, 1e-7)),
        {},
        False,
    ),
    "msopst": (msopst, {}, True),
}


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", FORMULAS)
def test_verdicts_are_those_of_the_formula(name, dtype, monkeypatch):
    formula, params, rounds = FORMULAS[name]
    method = choose(Case("case", "op", "kernel", compare=Compare(name, params)), None, 0, dtype, {})
    random, verdicts = np.random.default_rng(7), []
    for trial in range(120):
        monkeypatch.setattr(pair, "_PIECE", 64 if trial % 3 == 0 else 2**15)
        expected = random.normal(0, 1, 200) * 10.0 ** random.uniform(-5, random.uniform(-1, 3), 200)
        wrong = random.random(200) < random.choice([0.005, 0.015, 0.05, 1])
        error = random.normal(random.choice([0, 1]), 1, 200) * 10 ** random.uniform(-5, 0.5)
        actual = (expected + wrong * error * (np.abs(expected) if trial % 4 else 1)).astype(TYPES[dtype])
        plain = (expected * random.normal(1, 10 ** random.uniform(-5, -2), 200)).astype(TYPES[dtype])
        rounded = expected.astype(TYPES[dtype])
        sides = (side.astype(float).tolist() for side in (actual, rounded if rounds else expected, plain))
        due = actual.tobytes() == rounded.tobytes() or formula(list(zip(*sides, strict=True)), dtype)
        assert (method.differences(actual, expected, plain) is None) == due, trial
        verdicts.append(due)
    assert 4 <= sum(verdicts) <= 116


def changed(size, count, value):
    array = np.ones(size, np.float32)
    array[:count] = value
    return array


@pytest.mark.parametrize(
    ("actual", "expected", "passes"),
    [
        (np.int32([1000]), np.int32([1005]), True),
        (np.float32([0.009]), np.float32([0]), True),
        (np.float32([0.011]), np.float32([0]), False),
        (changed(100, 5, 1.05), changed(100, 0, 1), True),
        (changed(100, 6, 1.05), changed(100, 0, 1), False),
        (changed(1000, 1, 1.2), changed(1000, 0, 1), False),
    ],
)
def test_verdicts_that_the_real_msopst_gave(actual, expected, passes):
    method = choose(Case("case", "op", "kernel", compare=Compare("msopst")), None, 0, actual.dtype.name, {})
    assert (method.differences(actual, expected) is None) == passes


def test_distribution_is_the_kolmogorov_smirnov_test():
    method = choose(Case("case", "op", "api", compare=Compare("random_bm")), None, 0, "float32", {})
    random, verdicts = np.random.default_rng(0), []
    for shift in np.linspace(0, 0.4, 21):
        actual, expected = (random.normal(mean, 1, 2000).astype(np.float32) for mean in (shift, 0))
        verdicts.append(
            ks_2samp(actual, expected, method="asymp").statistic <= math.sqrt(math.log(2e6) / 2000)
        )
        assert (method.differences(actual, expected) is None) == verdicts[-1]
    assert verdicts[0] and not verdicts[-1]
