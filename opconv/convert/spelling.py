"""Keeping how a source wrote a field, for as long as it still means what the case says."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.model.case import Case
from opconv.model.codec import to_json

Written = TypeVar("Written")
# The object it belongs to ("" for the case itself), the key, and the value or OMITTED.
Spelt = tuple[str, str, Any]
OMITTED = object()
_PART = re.compile(r"\w+(\[[0-9]{1,9}\])+")


def differences(raw: Mapping[str, Any], plain: Mapping[str, Any]) -> dict[str, Any]:
    """How to get from the object that a writer would write to the one that the source has."""
    patch = {
        key: value for key, value in raw.items() if key not in plain or to_json(value) != to_json(plain[key])
    }
    if omitted := [key for key in plain if key not in raw]:
        patch["omit"] = omitted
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


def placed_extras(case: Case) -> list[Spelt]:
    """Extras with the object that each came from: `inputs[0].tag` is `tag` of `inputs[0]`."""
    placed = []
    for name, value in case.extras.items():
        owner, dot, key = name.partition(".")
        placed.append((owner, key, value) if dot and _PART.fullmatch(owner) else ("", name, value))
    return placed


def apply(root: dict[str, Any], changes: Sequence[Spelt]) -> dict[str, Any]:
    """Change `root` in place. A change for a list goes to each member; one for nothing is skipped."""
    for owner, key, value in changes:
        target: Any = root
        try:
            for step in re.findall(r"\w+", owner):
                target = target[int(step) if isinstance(target, list) else step]
        except (LookupError, TypeError, ValueError):
            continue
        for part in target if isinstance(target, list) else [target]:
            if isinstance(part, dict) and value is OMITTED:
                part.pop(key, None)
            elif isinstance(part, dict):
                part[key] = value
    return root


def meaning(case: Case) -> bytes:
    """Equal for cases that differ only in source; unlike `==`, it tells 1 from 1.0 and -0.0 from 0."""
    return to_json(replace(case, source=None, extras=dict(sorted(case.extras.items()))))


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

    wanted = meaning(case)
    whole = attempt(candidates)
    if whole and meaning(whole[1]) == wanted:
        return whole
    written = build(())
    best = written, read(written)
    kept: list[Spelt] = []
    # Halving finds the few stale spellings of an edited case in few readings.
    groups = [candidates] if candidates else []
    while groups:
        group = groups.pop()
        result = attempt([*kept, *group])
        if result and _no_further(case, result[1], best[1]):
            best = result
            kept += group
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
    return best


def _no_further(case: Case, new: Case, old: Case) -> bool:
    """Whether each field of `new` is what the case says or what it already was."""
    return all(
        to_json(getattr(new, field)) in (to_json(getattr(case, field)), to_json(getattr(old, field)))
        for field in Case.__struct_fields__
        if field != "source"
    )
