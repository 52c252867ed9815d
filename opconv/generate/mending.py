"""Changing a refused case, one thing at a time, until the operator's checks take it."""

import re
from itertools import islice

from opconv.generate.changes import Hints, single_changes
from opconv.generate.checking import Checked, Checker, OutputsUnknown, Rejected, Shapes
from opconv.generate.editing import given
from opconv.generate.targets import Targets, Unsafe
from opconv.model.case import Case

_MOST_TRIES = 240
_MOST_FOR_ONE_CHECK = 60


def _check_of(rejected: Rejected) -> object:
    """One line may check several parameters, which its message then tells apart."""
    refusal = rejected.refusal
    return refusal and (refusal.site, refusal.decided_at, re.sub(r"[^A-Za-z]+\d*", "", refusal.message))


def mended(checker: Checker, case: Case, targets: Targets, rejected: Rejected, stated: Shapes) -> Checked:
    """A change is kept if the case then gets as far as a later check. Raises the furthest refusal.

    If none does, one that leads to another check is kept: an added input must first pass its own.
    """
    tries, furthest, seen = 0, rejected, {_check_of(rejected)}
    while tries < _MOST_TRIES:
        changes = single_changes(case, checker.signature, Hints.of(rejected.refusal))
        others: list[tuple[Case, Rejected]] = []
        for candidate in islice(changes, min(_MOST_FOR_ONE_CHECK, _MOST_TRIES - tries)):
            tries += 1
            try:
                checked = checker.completed(candidate, targets, _following(stated, case, candidate))
            except Rejected as later:
                is_further = later.reach > rejected.reach and _check_of(later) != _check_of(rejected)
                if is_further or _check_of(later) not in seen:
                    others.append((candidate, later))
                if is_further:
                    break
            except OutputsUnknown:  # it may have passed every check, and no other change gives the outputs
                if rejected.reach[0] == 2:
                    raise
            except Unsafe:
                continue
            else:
                # Code that could not be followed to its end may have been lost before the same check.
                if checked.is_accepted or rejected.reach[0] < 2:
                    return checked
        if not others:
            break
        candidate, rejected = max(others, key=lambda pair: pair[1].reach)
        case, stated = candidate, _following(stated, case, candidate)
        seen.add(_check_of(rejected))
        furthest = max(furthest, rejected, key=lambda one: one.reach)
    raise furthest


def _following(stated: Shapes, old: Case, new: Case) -> Shapes:
    """Once a shape has changed, only the outputs that had an input's shape are still known."""
    before, after = ({name: tensor.shape for name, tensor in given(case)} for case in (old, new))
    if before.items() <= after.items() or after.items() <= before.items():
        return stated
    moved = {shape: after[name] for name, shape in reversed(before.items()) if name in after}
    return {
        name: [moved[shapes[0]]] for name, shapes in stated.items() if len(shapes) == 1 and shapes[0] in moved
    }
