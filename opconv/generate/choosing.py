"""Choosing among the attempts at one new case."""

from collections.abc import Callable, Iterable

from opconv.generate.checking import OutputsUnknown, Rejected
from opconv.generate.first import Start
from opconv.generate.suite import Tried
from opconv.generate.targets import Unsafe
from opconv.language import tr
from opconv.model.case import Case

_MOST_PASSABLE = 3
_MOST_TRIED = 10


def best_of(attempts: Iterable[Start | Unsafe], try_out: Callable[[Case], Tried]) -> tuple[Tried, str]:
    """The first case that lint has nothing against, else the one with the fewest warnings; and its origin.

    Raises the most telling reason if there is none.
    """
    reasons: list[Unsafe] = []
    objections: list[Unsafe] = []
    passable: list[tuple[Tried, str]] = []
    for attempt in attempts:
        if isinstance(attempt, Unsafe):
            reasons.append(attempt)
            continue
        try:
            tried = try_out(attempt.checked.noted(attempt.origin))
        except Unsafe as reason:
            objections.append(reason)
        else:
            if not tried.warnings:
                return tried, attempt.origin
            passable.append((tried, attempt.origin))
        if len(passable) == _MOST_PASSABLE or len(objections) == _MOST_TRIED:
            break
    if passable:
        return min(passable, key=lambda pair: len(pair[0].warnings))
    if any(isinstance(one, OutputsUnknown) for one in reasons):  # then no check is in the way
        reasons = [one for one in reasons if not isinstance(one, Rejected)]
    refusals = [one for one in reasons if isinstance(one, Rejected) and one.refusal]
    furthest = sorted(refusals, key=lambda one: one.reach, reverse=True)
    raise [*objections, *furthest, *reasons, Unsafe(tr("there is no case to start from"))][0]
