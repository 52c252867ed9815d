"""A method with its thresholds settled, and the words in which it reports a difference."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from opconv.execute.compare.pair import Inconclusive, Miss, Pair, wide
from opconv.execute.data.elements import cast, name_of
from opconv.language import tr
from opconv.layouts.strided import Array


@dataclass(frozen=True)
class Method:
    name: str
    formula: Callable[[Pair], Miss | None]
    exact: bool = False  # wants the reference computed in the output's own precision
    three_way: bool = False  # wants that result as well as the wider one
    rounds: bool = True  # measures against the reference rounded to the output's dtype
    by_part: bool = True  # judges real and imaginary parts separately
    source: str = ""  # where the thresholds came from
    note: str | None = None
    guessed: bool = False  # stands in for an unknown method, so it can fail an output but not pass one

    def differences(self, actual: Array, expected: Array, plain: Array | None = None) -> str | None:
        """Two lines on how `actual` misses `expected`, which has its shape, or None if they agree."""
        dtype, shape = name_of(actual.dtype), actual.shape
        actual, expected = actual.reshape(-1), expected.reshape(-1)
        if "complex" in name_of(expected.dtype) and "complex" not in dtype:
            if (expected := cast(expected, "complex128")).imag.any():
                return tr("the reference has imaginary parts, which {dtype} cannot hold", dtype=dtype)
            expected = expected.real
        rounded = cast(expected, dtype)
        whole = Pair(actual, expected, rounded)
        if whole.identical() and (whole.dtype.kind in ("float", "complex") or expected.dtype.kind in "iub"):
            return None
        with np.errstate(all="ignore"):
            count, place = whole.non_finite_misses()
            shown = rounded if whole.dtype.kind in ("float", "complex") else expected
            if count:
                return tr(
                    "{differing} in NaN or infinity\nfirst {element} (no method forgives that)",
                    differing=_differing(count, whole.size),
                    element=_element(place, shape, actual, shown),
                )
            if self.three_way:
                plain = rounded if plain is None else cast(plain.reshape(-1), dtype)
            expected = rounded if self.rounds or shown is expected else expected
            pair = Pair(actual, expected, rounded, plain if self.three_way else None)
            for part in _parts(pair) if self.by_part and pair.dtype.kind == "complex" else [pair]:
                if miss := self.formula(part):
                    return self._report(miss, pair, shape)
        if self.guessed:
            raise Inconclusive(
                tr("{note}, which proves nothing; choose a method with --compare", note=self.note)
            )
        return None

    def _report(self, miss: Miss, pair: Pair, shape: tuple[int, ...]) -> str:
        summary = _differing(miss.differing, pair.size) + (
            tr(", and {forgiven} may", forgiven=miss.forgiven) * bool(miss.forgiven)
        )
        error, allowed = _apart(miss.error, miss.allowed)
        figures = miss.measure + f" {error}" if miss.measure else tr("error {error}", error=error)
        if miss.overall:
            got, due = (wide(side[miss.place :][:1]).item() for side in (pair.actual, pair.expected))
            figures = tr("error {error:.3g}; overall {figures}", error=abs(got - due), figures=figures)
        element = _element(miss.place, shape, pair.actual, pair.expected)
        return tr(
            "{summary}\nworst {element} ({figures}, allowed {allowed} by {source})",
            summary=summary,
            element=element,
            figures=figures,
            allowed=allowed,
            source=self.source,
        )


def _parts(pair: Pair) -> list[Pair]:
    def part(array: Array, imaginary: bool) -> Array:
        if name_of(array.dtype) == "complex32":
            return np.ascontiguousarray(array).view(np.float16)[int(imaginary) :: 2]
        return array.imag if imaginary else array.real

    sides = [side for side in (pair.actual, pair.expected, pair.rounded, pair.plain) if side is not None]
    return [Pair(*(part(side, imaginary) for side in sides)) for imaginary in (False, True)]


def _differing(count: int, size: int) -> str:
    if count != 1:
        return tr("{count} of {size} elements differ", count=count, size=size)
    return tr("1 of 1 element differs") if size == 1 else tr("1 of {size} elements differs", size=size)


def _element(place: int, shape: tuple[int, ...], actual: Array, expected: Array) -> str:
    sides = (side[place : place + 1] for side in (actual, expected))
    values = [(side if side.dtype == bool else wide(side)).item() for side in sides]
    got, due = _apart(values[0], values[1], digits=5)
    return tr(
        "at {index}: got {got}, expected {due}",
        index=[int(at) for at in np.unravel_index(place, shape)],
        got=got,
        due=due,
    )


def _apart(one: complex, other: complex, digits: int = 3) -> tuple[str, str]:
    """Two numbers, with as many digits as it takes to tell them apart."""
    for count in range(digits, 18):
        first, second = (
            str(value) if isinstance(value, int) else f"{value:.{count}g}" for value in (one, other)
        )
        if first != second or one == other:
            break
    return first, second
