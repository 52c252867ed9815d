"""Changing a refused case, one thing at a time, until the operator's checks take it."""

import re
from itertools import islice

from opconv.generate.changes import Hints, single_changes
from opconv.generate.checking import Checked, Checker, Rejected, Shapes
from opconv.generate.targets import Targets, Unsafe
from opconv.model.case import Case

_MOST_TRIES = 160
_MOST_FOR_ONE_CHECK = 70


def _check_of(rejected: Rejected) -> object:
    """One line may check several parameters, which its message then tells apart."""
    refusal = rejected.refusal
    return refusal and (refusal.path, refusal.line, re.sub(r"[^A-Za-z]+\d*", "", refusal.message))


def mended(checker: Checker, case: Case, targets: Targets, rejected: Rejected, stated: Shapes) -> Checked:
    """A change is kept if the case then gets as far as a later check. Raises the last refusal."""
    tries = 0
    while tries < _MOST_TRIES:
        changes = single_changes(case, checker.signature, Hints.of(rejected.refusal))
        for candidate in islice(changes, min(_MOST_FOR_ONE_CHECK, _MOST_TRIES - tries)):
            tries += 1
            try:
                checked = checker.completed(
                    candidate, targets, stated if candidate.inputs == case.inputs else {}
                )
            except Rejected as later:
                if later.reach > rejected.reach and _check_of(later) != _check_of(rejected):
                    case, rejected = candidate, later
                    break
            except Unsafe:
                continue
            else:
                # Code that could not be followed to its end may have been lost before the same check.
                if checked.is_accepted or rejected.reach[0] < 2:
                    return checked
        else:
            break
    raise rejected
