"""A shape column's slots, and the fitting of every other per-tensor column to them."""

from collections.abc import Callable, Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple, TypeVar

from opconv.convert.casefile import Remark, Unreadable
from opconv.language import tr
from opconv.model.case import Shape
from opconv.support.words import counted, shown

Item = TypeVar("Item")
# For each slot, the number of tensors in its list, or 0 for a single or absent tensor.
Nesting = tuple[int, ...]
NO_PADDING = object()
_SEQUENCES = (tuple, list)
_INT = frozenset({int})
_NUMBERS = frozenset({int, float, bool, type(None)})


class Kind(NamedTuple):
    """What a column holds for one tensor, and what TTK fills in for slots that it leaves out."""

    what: str
    is_entry: Callable[[Any], bool]
    padding: Any = NO_PADDING


def is_sequence(value: Any) -> bool:
    return isinstance(value, _SEQUENCES)


def is_shape(value: Any) -> bool:
    return value is None or (isinstance(value, _SEQUENCES) and _INT.issuperset(map(type, value)))


def is_numbers(value: Any) -> bool:
    return value is None or (isinstance(value, _SEQUENCES) and _NUMBERS.issuperset(map(type, value)))


def read_slots(value: Any, remarks: list[Remark]) -> tuple[tuple[Shape | None, ...], Nesting]:
    """The shapes with lists flattened, None for an absent tensor, and how they nest."""
    slots = (
        () if value is None else value if is_sequence(value) and not (value and is_shape(value)) else [value]
    )
    shapes: list[Shape | None] = []
    nesting = []
    for slot in slots:
        if type(slot) is int:
            message = tr("({slot}) without a comma is a number, not a shape", slot=slot)
            remarks.append(Remark("bad-literal", None, message, tr("write ({slot},)", slot=slot)))
            slot = (slot,)
        listed = not is_shape(slot)
        if listed and not (is_sequence(slot) and all(map(is_shape, slot)) and any(map(is_sequence, slot))):
            raise Unreadable(
                None,
                tr("{slot} is not a shape, a list of shapes or None", slot=shown(slot)),
                rule="bad-literal",
            )
        shapes += [None if shape is None else tuple(shape) for shape in (slot if listed else [slot])]
        nesting.append(len(slot) if listed else 0)
    return tuple(shapes), tuple(nesting)


def member_count(nesting: Nesting) -> int:
    return sum(length or 1 for length in nesting)


def nest(flat: Iterable[Item], nesting: Nesting) -> tuple[Item | tuple[Item, ...], ...]:
    items = iter(flat)
    return tuple(tuple(islice(items, length)) if length else next(items) for length in nesting)


def entries_of(value: Any, kind: Kind) -> Sequence[Any]:
    """A column's entries; one entry needs no brackets around it."""
    if value is None or (is_sequence(value) and not value):
        return ()
    entries = [value] if kind.is_entry(value) or not is_sequence(value) else value
    for entry in entries:
        if not kind.is_entry(entry) and not (is_sequence(entry) and all(map(kind.is_entry, entry))):
            raise Unreadable(
                None, tr("{entry} is not {what}", entry=shown(entry), what=kind.what), rule="bad-literal"
            )
    return entries


def fit(
    entries: Sequence[Any], nesting: Nesting, kind: Kind, remarks: list[Remark], lenient: bool
) -> list[Any]:
    """One entry for each tensor. `lenient` is for a column that the case can do without."""
    slots, size = len(nesting), member_count(nesting)
    if not entries or not slots:
        return [None] * size
    given = tr(
        "{entries} for {tensors}", entries=counted(len(entries), "entry"), tensors=counted(slots, "tensor")
    )
    help = tr("give one entry for all tensors, or one for each, with lists nested")
    if len(entries) == 1:
        entries = list(entries) * slots
    elif len(entries) > slots:
        if len(entries) == size and all(map(kind.is_entry, entries)):
            remarks.append(
                Remark("list-length", None, tr("{given}: a list's members must be nested", given=given), help)
            )
            return list(entries)
        if not lenient and any(entry != entries[0] for entry in entries):
            raise Unreadable(
                None, tr("{given}, and it is not clear which are meant", given=given), help, "list-length"
            )
        remarks.append(Remark("list-length", None, tr("{given}; the surplus is left out", given=given), help))
        entries = entries[:slots]
    elif len(entries) < slots:
        if kind.padding is NO_PADDING:
            if not lenient:
                raise Unreadable(
                    None, tr("{given}, and it is not clear which has none", given=given), help, "list-length"
                )
            remarks.append(
                Remark("list-length", None, tr("{given}; the column is left out", given=given), help)
            )
            return [None] * size
        entries = [*entries, *[kind.padding] * (slots - len(entries))]
    flat: list[Any] = []
    for entry, length in zip(entries, nesting, strict=True):
        group = [entry] if kind.is_entry(entry) else entry or [None]
        if len(group) not in (1, length):
            message = tr(
                "a group of {count} entries is given for {tensors}",
                count=len(group),
                tensors=counted(length or 1, "tensor"),
            )
            if not lenient:
                raise Unreadable(None, message, help, "list-length")
            remarks.append(Remark("list-length", None, message, help))
            group = [None]
        flat += group if len(group) > 1 else list(group) * (length or 1)
    return flat
