"""An output beside its reference, measured piece by piece so that no wide copy of either is made."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from opconv.execute.data.elements import cast, element_type, name_of
from opconv.execute.errors import Skip
from opconv.language import tr
from opconv.layouts.strided import Array

_PIECE = 2**15


class Inconclusive(Skip):
    """A comparison found no fault, but that proves nothing. The message says why."""


class Piece(NamedTuple):
    """Finite elements in the widest type of their kind, with their flat `places` in the output."""

    actual: Array
    expected: Array
    plain: Array
    error: Array
    places: Array


class Miss(NamedTuple):
    """Why a rule fails. `error` is that of the worst element, unless `overall` names another figure."""

    differing: int
    place: int
    error: float
    allowed: float
    measure: str = ""
    overall: bool = False
    forgiven: int = 0


Measure = Callable[[Piece], Any]


class Pair:
    """Flat arrays. `rounded` is the reference in the output's dtype, and `plain` a third result."""

    def __init__(self, actual: Array, expected: Array, rounded: Array, plain: Array | None = None) -> None:
        self.actual, self.expected, self.rounded, self.plain = actual, expected, rounded, plain
        self.size = actual.size
        self.dtype = element_type(name_of(actual.dtype))[0]

    def identical(self) -> bool:
        return all(self.actual[span].tobytes() == self.rounded[span].tobytes() for span in spans(self.size))

    def non_finite_misses(self) -> tuple[int, int]:
        """How many NaNs and infinities on one side have no match on the other, and the first place."""
        integral = self.dtype.kind in ("int", "bool")
        if integral and self.expected.dtype.kind in "iub":
            return 0, 0
        count = first = 0
        for span in spans(self.size):
            # Rounding to an integer would turn the reference's NaN into a number.
            sides = self.actual[span], (self.expected if integral else self.rounded)[span]
            if np.isfinite(sides[0]).all() and np.isfinite(sides[1]).all():
                continue
            actual, expected = map(wide, sides)
            missed = _unlike(actual.real, expected.real) | _unlike(actual.imag, expected.imag)
            first = first if count else span.start + int(missed.argmax())
            count += int(np.count_nonzero(missed))
        return count, first

    def pieces(self) -> Iterator[Piece]:
        """The finite elements. The others are compared by `non_finite_misses`."""
        pieces = map(self._piece, spans(self.size)) if self.size > _PIECE else [self._only_piece]
        return (piece for piece in pieces if piece.places.size)

    @cached_property
    def _only_piece(self) -> Piece:
        return self._piece(slice(0, self.size))

    def _piece(self, span: slice) -> Piece:
        actual, places = wide(self.actual[span]), np.arange(span.start, span.stop)
        if self.dtype.kind in ("int", "bool"):
            expected = wide(self.rounded[span])
            # Unsigned, since the distance between two int64 may not fit one.
            high, low = (end(actual, expected).view(np.uint64) for end in (np.maximum, np.minimum))
            return Piece(actual, expected, expected, (high - low).astype(np.float64), places)
        expected = plain = wide(self.expected[span]).astype(actual.dtype, copy=False)
        if self.plain is not None:
            plain = wide(self.plain[span])
            plain = np.where(np.isfinite(plain), plain, wide(self.rounded[span]))
        if not (finite := np.isfinite(actual)).all():
            if self.dtype.kind == "complex":  # the other part may be finite
                known = np.isfinite(actual.view(np.float64))
                actual, expected, plain = (
                    np.where(known, side.view(np.float64), 0).view(np.complex128)
                    for side in (actual, expected, plain)
                )
            else:
                actual, expected, plain, places = (side[finite] for side in (actual, expected, plain, places))
        return Piece(actual, expected, plain, np.abs(actual - expected), places)

    def total(self, measure: Measure) -> float:
        return sum(float(np.sum(measure(piece))) for piece in self.pieces())

    def mean(self, measure: Measure) -> float:
        return self.total(measure) / max(sum(piece.places.size for piece in self.pieces()), 1)

    def largest(self, measure: Measure) -> tuple[float, int]:
        """The greatest value, and its place."""
        best = 0.0, 0
        for piece in self.pieces():
            values = measure(piece)
            if values[at := values.argmax()] > best[0]:
                best = float(values[at]), int(piece.places[at])
        return best

    def beyond(
        self,
        allowed: Measure,
        error: Measure = lambda piece: piece.error,
        *,
        share: float = 0.0,
        measure: str = "",
    ) -> Miss | None:
        """A miss if more than `share` of the elements have a greater error than they are allowed."""
        count, worst = 0, (-1.0, 0.0, 0, 0.0)
        for piece in self.pieces():
            errors, limits = error(piece), allowed(piece)
            if not (bad := np.flatnonzero(errors > limits)).size:
                continue
            count += bad.size
            errors, limits = errors[bad], np.broadcast_to(limits, errors.shape)[bad]
            excess = errors / limits
            at = np.where(excess == excess.max(), errors, -1).argmax()
            worst = max(
                worst, (excess[at], float(errors[at]), -int(piece.places[bad[at]]), float(limits[at]))
            )
        forgiven = int(share * self.size + 1e-9)  # 0.29 * 100 is just below 29
        if count and forgiven >= self.size:
            raise Inconclusive(tr("the outputs differ, but the method would forgive every element"))
        if count <= forgiven:
            return None
        return Miss(count, -worst[2], worst[1], worst[3], measure, forgiven=forgiven)

    def overall(self, measure: str, figure: float, allowed: float, worst_by: Measure) -> Miss:
        """The miss of a figure that is taken over all elements."""
        differing = int(self.total(lambda piece: piece.actual != wide(self.rounded[piece.places])))
        return Miss(differing, self.largest(worst_by)[1], figure, allowed, measure, overall=True)


def spans(size: int) -> Iterator[slice]:
    return (slice(start, min(start + _PIECE, size)) for start in range(0, size, _PIECE))


def wide(array: Array) -> Array:
    """The same values as contiguous int64, uint64, float64 or complex128."""
    return np.ascontiguousarray(cast(array, element_type(name_of(array.dtype))[0].widest))


def _unlike(actual: Array, expected: Array) -> Array:
    alike = (actual == expected) | (np.isnan(actual) & np.isnan(expected))
    unlike: Array = ~(alike | (np.isfinite(actual) & np.isfinite(expected)))
    return unlike
