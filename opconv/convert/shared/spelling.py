"""Keeping how a source wrote a field, for as long as it still means what the case says."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from opconv.convert.casefile import Unreadable
from opconv.model.case import Case
from opconv.model.codec import to_json
from opconv.model.diff import MISSING, changes, meaning

Written = TypeVar("Written")
# The object it belongs to ("" for the case itself), the key, and the value or OMITTED.
Spelt = tuple[str, str, Any]
OMITTED = object()
_PART = re.compile(r"(inputs|input_desc|output_desc|attr)(\[[0-9]{1,9}\]){1,2}")
_MOST_ATTEMPTS = 200


def differences(raw: Mapping[str, Any], plain: Mapping[str, Any]) -> dict[str, Any]:
    """How to get from the object that a writer would write to the one that the source has."""
    patch = {
        key: value
        for key, value in raw.items()
        if key not in plain or (value is not plain[key] and to_json(value) != to_json(plain[key]))
    }
    if not plain.keys() <= raw.keys():
        patch["omit"] = [key for key in plain if key not in raw]
    return patch


def spellings(case: Case, format: str) -> list[Spelt]:
    if case.source is None or case.source.format != format:
        return []
    return list(_flattened("", case.source.spelling))


def _flattened(owner: str, patch: dict[str, Any]) -> Iterator[Spelt]:
    for key, value in patch.items():
        if key == "omit" and isinstance(value, list):
            yield from ((owner, str(name), OMITTED) for name in value)
        elif not owner and isinstance(value, dict) and _PART.fullmatch(key):
            yield from _flattened(key, value)
        else:
            yield owner, key, value


def placed_extras(case: Case) -> tuple[dict[str, Any], list[Spelt]]:
    """The case's own extras, and those of its parts: `inputs[0].tag` is `tag` of `inputs[0]`."""
    own, placed = {}, []
    for name, value in case.extras.items():
        owner, dot, key = name.partition(".")
        if dot and _PART.fullmatch(owner):
            placed.append((owner, key, value))
        else:
            own[name] = value
    return own, placed


def apply(root: dict[str, Any], spelt: Sequence[Spelt]) -> dict[str, Any]:
    """Change `root` in place. A change for a list goes to each member; one for nothing is skipped."""
    for owner, key, value in spelt:
        side, *places = owner.replace("]", "").split("[")
        target = root.get(side) if owner else root
        for place in map(int, places):
            target = target[place] if isinstance(target, list) and place < len(target) else None
        for part in target if isinstance(target, list) else [target]:
            if isinstance(part, dict) and value is OMITTED:
                part.pop(key, None)
            elif isinstance(part, dict):
                part[key] = value
    return root


def respelled(
    case: Case,
    candidates: Sequence[Spelt],
    build: Callable[[Sequence[Spelt]], Written],
    read: Callable[[Written], Case],
) -> tuple[Written, Case]:
    """Build a case with every spelling that leaves its meaning alone; give that and how it reads back."""

    def attempt(chosen: Sequence[Spelt]) -> tuple[Written, Case] | None:
        written = build(chosen)
        try:
            return written, read(written)
        except Unreadable:
            return None

    if not candidates:
        written = build(())
        return written, read(written)
    whole = attempt(candidates)
    if whole and meaning(whole[1]) == meaning(case):
        return whole
    written = build(())
    best = written, read(written)
    gaps = _gaps(case, best[1])
    kept: list[Spelt] = []
    # Halving finds the few stale spellings of an edited case in few readings.
    groups = [candidates]
    for _ in range(_MOST_ATTEMPTS):
        if not groups:
            break
        group = groups.pop()
        result = attempt([*kept, *group])
        if result and (left := _gaps(case, result[1])) <= gaps:
            best, gaps = result, left
            kept += group
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
    return best


def _gaps(case: Case, read_back: Case) -> set[tuple[str, bytes]]:
    return {(field, b"" if new is MISSING else to_json(new)) for field, _, new in changes(case, read_back)}
