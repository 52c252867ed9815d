"""Each method's formula: a function from a pair and its thresholds to a miss, or None."""

import math

import numpy as np

from opconv.execute.compare.pair import Inconclusive, Measure, Miss, Pair, Piece, spans, wide
from opconv.execute.data.elements import cast, element_type
from opconv.language import tr, tr_later
from opconv.layouts.strided import Array

_RELATIVE = tr_later("relative error")
_CHANCE, _FEWEST_SAMPLES = 1e-6, 1000


def within(pair: Pair, distance: float = 0, ptol: float = 0) -> Miss | None:
    return pair.beyond(lambda _: distance, share=ptol)


def same_bits(pair: Pair) -> Miss | None:
    def other_sign(piece: Piece) -> Array:
        signs = [np.signbit(side.view(np.float64)) for side in (piece.actual, piece.expected)]
        return np.asarray((signs[0] != signs[1]).reshape(piece.places.size, -1).any(axis=1), np.float64)

    return within(pair) or pair.beyond(lambda _: 0, other_sign, measure=tr("signs of zero that differ:"))


def neighbouring_codes(pair: Pair, ptol: float) -> Miss | None:
    def steps(piece: Piece) -> Array:
        codes = [side[piece.places].view(np.int8).astype(np.int16) for side in (pair.actual, pair.rounded)]
        return np.where(piece.error > 0, np.abs(codes[0] - codes[1]), 0)

    return pair.beyond(lambda _: 1, steps, share=ptol, measure=tr("distance between bit patterns"))


def close(pair: Pair, rtol: float, atol: float, ptol: float) -> Miss | None:
    return pair.beyond(lambda piece: atol + rtol * np.abs(piece.expected), share=ptol)


def mixed(
    pair: Pair,
    rtol: float,
    atol: float,
    matched: float,
    limit: float,
    ulps: float,
    every: bool,
    ulp_dtype: str | None = None,
) -> Miss | None:
    """The hard limit holds for `every` element, as in ATK, or for the worst alone, as in TTK.

    An ULP is that of `ulp_dtype`, or else of the output's own dtype.
    """
    if matched and (miss := close(pair, rtol, atol, 1 - matched)):
        return miss
    if (largest := pair.largest(lambda piece: piece.error)[0]) <= limit:
        return None
    import ml_dtypes  # slow, and seldom needed

    unit = element_type(ulp_dtype)[1] if ulp_dtype else pair.actual.dtype
    info = ml_dtypes.finfo(unit)  # type: ignore[no-untyped-call]

    def allowed(piece: Piece) -> Array:
        exponent = np.frexp(np.maximum(np.abs(piece.expected), float(info.smallest_normal)))[1]
        limits = np.maximum(limit, np.ldexp(float(ulps), exponent - 1 - info.nmant))
        return np.where(every or piece.error == largest, limits, np.inf)

    return pair.beyond(allowed)


def relative_errors(pair: Pair, threshold: float, eps: float) -> Miss | None:
    def relative(piece: Piece) -> Array:
        return np.asarray(piece.error / (np.abs(piece.expected) + eps))

    miss = pair.beyond(lambda _: math.nextafter(10 * threshold, 0), relative, measure=_RELATIVE)
    if miss is None and 0 < (mean := pair.mean(relative)) >= threshold:
        return pair.overall(tr("mean {relative}", relative=_RELATIVE), mean, threshold, relative)
    return miss


def balanced(pair: Pair, error: float, balance: float) -> Miss | None:
    def scale(piece: Piece) -> Array:
        return np.asarray(np.maximum(np.abs(piece.expected), 1))

    if miss := pair.beyond(lambda piece: error * scale(piece)):
        return miss
    if (mean := abs(pair.mean(lambda piece: (piece.actual - piece.expected) / scale(piece)))) > balance:
        return pair.overall(tr("error balance"), mean, balance, lambda piece: piece.error / scale(piece))
    return None


def cosine(pair: Pair, rtol: float) -> Miss | None:
    if not pair.largest(lambda piece: piece.error)[0]:
        return None
    # Each side is scaled to at most 1, so that its squares neither overflow nor vanish.
    actual_top = pair.largest(lambda piece: np.abs(piece.actual))[0]
    expected_top = pair.largest(lambda piece: np.abs(piece.expected))[0]
    distance = math.inf
    if actual_top and expected_top:
        product = pair.total(lambda piece: piece.actual / actual_top * (piece.expected / expected_top))
        squares = pair.total(lambda piece: (piece.actual / actual_top) ** 2)
        squares *= pair.total(lambda piece: (piece.expected / expected_top) ** 2)
        distance = 1 - product / math.sqrt(squares)
    if rtol >= 2 and distance <= rtol:
        raise Inconclusive(tr("the outputs differ, but no cosine distance is above 2"))
    if distance <= rtol:
        return None
    return pair.overall(tr("cosine distance"), distance, rtol, lambda piece: piece.error)


def three_way(
    pair: Pair, ratios: tuple[float, ...], small: float, small_error: float, ttk: bool
) -> Miss | None:
    """The output may be only so many times further from the reference than the plain result is.

    TTK and ATK differ in where a value of exactly `small` belongs, and in how they guard a division.
    """

    def large(piece: Piece) -> Array:
        return np.abs(piece.expected) >= small if ttk else np.abs(piece.expected) > small

    def relative(error: Measure) -> Measure:
        guard = np.add if ttk else np.maximum
        return lambda piece: np.where(large(piece), error(piece) / guard(np.abs(piece.expected), 1e-7), 0)

    def figures(error: Measure) -> tuple[float, float, float]:
        squares = pair.total(lambda piece: error(piece)[large(piece)] ** 2)
        return pair.largest(relative(error))[0], pair.total(relative(error)) / count, (squares / count) ** 0.5

    def own(piece: Piece) -> Array:
        return piece.error

    def plain_error(piece: Piece) -> Array:
        return np.asarray(np.abs(piece.plain - piece.expected))

    count = max(pair.total(large), 1)
    names = (
        tr("largest {relative}", relative=_RELATIVE),
        tr("mean {relative}", relative=_RELATIVE),
        tr("root mean square error"),
    )
    for name, ratio, figure, base in zip(names, ratios, figures(own), figures(plain_error), strict=True):
        if figure > (allowed := ratio * max(base, small)):
            return pair.overall(name, figure, allowed, relative(own))
    forgiven = 2 * max(pair.total(lambda piece: ~large(piece) & (plain_error(piece) > small_error)), 1)
    if forgiven >= pair.size and pair.total(large):  # the large values were judged, at least
        return None
    return pair.beyond(lambda piece: np.where(large(piece), np.inf, small_error), share=forgiven / pair.size)


def msopst(pair: Pair, error: float, bad_fraction: float) -> Miss | None:
    floor = 2**-14 / error if error else 0

    def relative(piece: Piece) -> Array:
        scale = np.maximum(np.maximum(np.abs(piece.actual), np.abs(piece.expected)), floor) + 1e-9
        return np.where(piece.error < error, piece.error, piece.error / scale)

    hard_limit = max(error, math.nextafter(0.1, 0))
    if bad_fraction < 1 and (
        miss := pair.beyond(lambda _: error, relative, share=bad_fraction, measure=_RELATIVE)
    ):
        return miss
    return pair.beyond(lambda _: hard_limit, relative, measure=_RELATIVE)


def distribution(pair: Pair) -> Miss | None:
    """The two-sample Kolmogorov-Smirnov test, which a right output fails once in a million runs at most."""
    if pair.size < _FEWEST_SAMPLES:
        raise Inconclusive(
            tr("a random output of {size} elements is too small to judge by its distribution", size=pair.size)
        )
    sortable = "float32" if pair.actual.dtype.isbuiltin == 2 else pair.dtype.name
    actual, expected = (np.sort(cast(side, sortable)) for side in (pair.actual, pair.rounded))
    gap, value = 0, actual[0]
    for values in (side[span] for side in (actual, expected) for span in spans(pair.size)):
        gaps = np.abs(actual.searchsorted(values, "right") - expected.searchsorted(values, "right"))
        gap, value = max((gap, value), (gaps.max(), values[gaps.argmax()]), key=lambda found: found[0])
    allowed = math.sqrt(math.log(2 / _CHANCE) / pair.size)
    if gap / pair.size <= allowed:
        return None
    measure = tr("gap between the shares of values up to {wide:.4g}:", wide=wide(np.array([value]))[0])
    return pair.overall(measure, gap / pair.size, allowed, lambda piece: piece.error)
