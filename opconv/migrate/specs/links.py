"""Where each argument of the old reference is to be found in the written case."""

import json
from collections.abc import Hashable
from typing import Any

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.shared.ranges import as_range, closed
from opconv.execute.data.call import attr_value
from opconv.language import tr
from opconv.migrate.arguments import arguments_of
from opconv.migrate.plan import Move
from opconv.migrate.references import pinned_case
from opconv.migrate.specs.writer import Json, NotCarried
from opconv.model.case import Absent, Attr, Case, Member, OperandList, Scalar, Tensor, call_order
from opconv.model.data import Constant, Custom, Data, Normal, Uniform
from opconv.model.dtypes import limits_of
from opconv.model.names import parameter_key
from opconv.model.walk import map_members, members
from opconv.operators.binding.binder import bind
from opconv.operators.binding.indexes import within_axes
from opconv.support.settings import ApiMapping

# An operand's place among a case's inputs, and a member's place in that operand.
Place = tuple[int, int]


def _places(case: Case) -> dict[Place, Member]:
    return {
        (at, k): one for at, operand in enumerate(case.inputs) for k, one in enumerate(members([operand]))
    }


def _bound_places(move: Move, mapping: ApiMapping) -> dict[Place, Place]:
    """Binds a copy whose every member has other data, and sees where each ends up."""
    stated, signature = move.bound.stated, move.bound.signature
    own = list(_places(stated))
    if signature is None:
        return dict(zip(own, own, strict=True))
    marks = iter(range(len(own)))

    def marked(member: Member) -> Member:
        mark = Constant(next(marks))
        return member if isinstance(member, Absent) else replace(member, data=mark)

    case = replace(_pinned(stated), inputs=map_members(marked, stated.inputs))
    if signature.level == "api":
        arguments = arguments_of(case, signature, mapping, [])
        case = replace(case, inputs=tuple(arguments[p.name] for p in signature.inputs))
    else:
        case = bind(case, signature)
    found: dict[Place, Place] = {}
    for place, one in _places(case).items():
        mark = getattr(getattr(one, "data", None), "value", None)
        if type(mark) is int and 0 <= mark < len(own) and type(_places(stated)[own[mark]]) is type(one):
            found.setdefault(own[mark], place)
    return found


def _pinned(case: Case) -> Case:
    scalars = [one for one in members(case.inputs) if isinstance(one, Scalar)]
    is_fixed = all(isinstance(one.data, Constant) for one in scalars)
    return case if is_fixed and not any(one.data or one.items for one in case.attrs) else pinned_case(case)


class ArgumentLinker:
    """Links the cases of one file, most of which have their arguments in the same places."""

    def __init__(self, mappings: dict[str, ApiMapping]) -> None:
        self._mappings = mappings
        self._known: dict[Hashable, dict[Place, Place]] = {}

    def __call__(self, move: Move) -> "Links":
        try:
            return Links(move, self._moved(move))
        except Unreadable as error:
            raise NotCarried(error.remark.message) from error

    def _moved(self, move: Move) -> dict[Place, Place]:
        stated, old, new = move.bound.stated, move.bound.signature, move.signature
        if move.recorded:
            moved = _recorded_places(move)
        else:
            kinds = tuple((place, type(one), one.name) for place, one in _places(stated).items())
            key = stated.op, stated.call, kinds, tuple(one.name for one in (*stated.inputs, *stated.attrs))
            if key not in self._known:
                self._known[key] = _bound_places(
                    move, self._mappings.get(old.op if old else "", ApiMapping())
                )
            moved = self._known[key]
        if old and new and old.level != new.level:  # the inputs pair off by name, or else by place
            before, after = ([parameter_key(p.name) for p in one.inputs] for one in (old, new))
            if sorted(before) == sorted(after):
                return {place: (after.index(before[at]), k) for place, (at, k) in moved.items()}
        return moved


def _recorded_places(move: Move) -> dict[Place, Place]:
    """A tensor that the executor alters is known by its label, or else by its name."""
    assert move.recorded
    stated, recorded, row = move.bound.stated, move.recorded, _places(move.meant)
    old, moved = _places(stated), dict[Place, Place]()
    for place, source in zip(row, recorded.sources, strict=False):
        if source and not (source in moved and _is_alike(old[source], row[moved[source]])):
            moved[source] = place  # it may be passed twice, and once transposed
    steps = [step for step in call_order(stated) if step[0] != "outputs"]
    inputs = {
        stated.inputs[at].name or place: at for place, (side, at) in enumerate(steps) if side == "inputs"
    }
    by_key = {parameter_key(str(label)): at for label, at in inputs.items()}
    labels = recorded.labels
    for slot, operand in enumerate(move.meant.inputs):
        name = operand.name or ""
        at = inputs.get(labels[name]) if name in labels else by_key.get(parameter_key(name))
        for k, _ in enumerate(members([operand]) if at is not None else ()):
            if (slot, k) not in moved.values():
                moved.setdefault((at, k), (slot, k))  # type: ignore[arg-type]
    return moved


def _is_alike(old: Member, new: Member | None) -> bool:
    if not isinstance(old, Tensor) or not isinstance(new, Tensor):
        return False
    return (new.dtype, new.shape) == (old.dtype, old.shape) and not (new.storage and new.storage.strides)


class Links:
    """`arguments` are in the form that `ConvertedRow.value` of the adapters reads, in the old call's order.

    `altered` has the row's inputs that do not hold an old tensor as it was drawn. `are_in_row` says that
    no old tensor had to be left out of the row. `old_data` has the old ranges of altered inputs.
    """

    def __init__(self, move: Move, moved: dict[Place, Place]) -> None:
        self._move, self._moved, self._row = move, moved, _places(move.meant)
        self._flat = {place: str(at) for at, place in enumerate(self._row)}
        self.stated = stated = _pinned(move.bound.stated)
        self._as_drawn: set[Place] = set()
        self.are_in_row = True
        self.old_data: dict[Place, Data | None] = {}
        self.labels: dict[str, str | int] = {}
        self.arguments: list[Json] = []
        for place, (side, at) in enumerate(step for step in call_order(stated) if step[0] != "outputs"):
            slot = getattr(stated, side)[at]
            link = self._attr(slot) if side == "attrs" else self._operand(at)
            self.arguments.append(({"name": slot.name} if slot.name else {}) | link)
            for (old, _), new in moved.items():
                if side == "inputs" and old == at and new in self._row:
                    self.labels[self.key(new)] = slot.name or place
        self.tensors = {self.key(at): one for at, one in self._row.items() if isinstance(one, Tensor)}
        others = (at for at, one in self._row.items() if isinstance(one, Tensor) and at not in self._as_drawn)
        self.altered = list(dict.fromkeys(self.key(at) for at in others if not self._is_allocated(at)))

    def _is_allocated(self, place: Place) -> bool:
        """An output that the API also reads. ATK allocates it, so no executor makes its values."""
        recorded = self._move.recorded
        if not recorded or not recorded.fits or self._move.level != "api":
            return False
        return recorded.sources[int(self._flat[place])] is None and self.key(place) not in recorded.made

    def key(self, place: Place) -> str:
        """What the adapters call an input of the row."""
        is_api = self._move.level == "api"
        return self._move.meant.inputs[place[0]].name or "" if is_api else self._flat[place]

    def _from(self, place: Place) -> Json:
        is_member = self._move.level == "api" and isinstance(self._move.meant.inputs[place[0]], OperandList)
        return {"from": self.key(place)} | ({"at": place[1]} if is_member else {})

    def _operand(self, at: int) -> Json:
        operand = self.stated.inputs[at]
        links = [self.member((at, k)) for k, _ in enumerate(members([operand]))]
        if not isinstance(operand, OperandList):
            return links[0]
        key = links[0].get("from") if links else None
        is_whole = [
            len(one.items) for one in self._move.meant.inputs if one.name == key and type(one) is OperandList
        ]
        if is_whole == [len(links)] and links == [{"from": key, "at": k} for k in range(len(links))]:
            return {"from": key}
        return {"items": links}

    def member(self, place: Place) -> Json:
        old, to = _places(self.stated)[place], self._moved.get(place)
        new = self._row.get(to) if to else None
        if isinstance(old, Absent):
            return {"value": None}
        if isinstance(old, Scalar):
            return self._scalar(old, to if isinstance(new, Scalar) else None)
        if to and isinstance(new, Tensor) and _is_alike(old, new):
            recorded = self._move.recorded
            is_source = not recorded or not recorded.fits or place in recorded.sources
            if is_source:
                self._as_drawn.add(to)
            elif new.data != old.data:
                self.old_data[to] = getattr(_places(within_axes(self.stated))[place], "data", None)
            is_rank_0 = self._move.level == "kernel" and not old.shape
            return self._from(to) | ({"rank": 0} if is_rank_0 else {})
        self.are_in_row = False
        return {"draw": _drawing(int(sum(place) + 100 * place[0]), _places(within_axes(self.stated))[place])}

    def _scalar(self, old: Scalar, to: Place | None) -> Json:
        from opconv.execute.data.drawing import scalar_value

        new = self._row[to] if to else None
        is_unchanged = isinstance(new, Scalar) and new.dtype == old.dtype
        if to and is_unchanged and (not self._move.recorded or getattr(new, "data", None) == old.data):
            return self._from(to) | {"as": "number"}
        return _literal(scalar_value(old))

    def _attr(self, attr: Attr) -> Json:
        value, kind = attr_value(attr), attr.type.removeprefix("list_")
        if attr.type == "dtype" and isinstance(value, str):
            return {"value": value, "as": "dtype"}
        value = bool(value) if attr.type == "bool" and isinstance(value, int | float) else value
        meant = self._move.meant
        same = [one for one in meant.attrs if one.value == attr.value and value is not None]
        if attr.name:
            same = [one for one in same if parameter_key(one.name or "") == parameter_key(attr.name)]
        elif len(meant.attrs) == len(self.stated.attrs):
            place = [one is attr for one in self.stated.attrs].index(True)
            same = [one for one in same if one is meant.attrs[place]]
        is_plain = kind in ("int", "float", "bool", "string") and "null" not in json.dumps(value)
        if len(same) == 1 and is_plain and same[0].name in {one.name for one in self._move.written.attrs}:
            return {"from": same[0].name, "as": kind}
        return _literal(value)


def _literal(value: Any) -> Json:
    if isinstance(value, complex):
        return {"value": [value.real, value.imag], "as": "complex"}
    if isinstance(value, list) and any(isinstance(item, complex) for item in value):
        return {"items": list(map(_literal, value))}
    return {"value": value}


def _drawing(place: int, tensor: Any) -> Json:
    drawing, data = {"place": place, "dtype": tensor.dtype, "shape": list(tensor.shape)}, tensor.data
    if isinstance(data, Normal) and not any(isinstance(one, tuple) for one in (data.mean, data.std)):
        return drawing | {"mean": float(data.mean), "std": float(data.std)}  # type: ignore[arg-type]
    if isinstance(data, Custom):
        raise NotCarried(tr("it needs a tensor that only a generator of ATK makes"))
    limits = limits_of(tensor.dtype)
    data = data if isinstance(data, Constant) else as_range(data or Uniform(-1, 1), limits)
    if isinstance(data, Uniform):
        data = closed(data, limits)
        bounds = [
            limits.low if data.low is None else data.low,
            limits.high if data.high is None else data.high,
        ]
        low, high = (min(max(float(one), limits.low, -1e300), limits.high, 1e300) for one in bounds)
        return drawing | {"low": low, "high": high}
    if not isinstance(data, Constant):
        raise NotCarried(tr("it needs a tensor that the written case does not have"))
    return drawing | {"low": float(data.value), "high": float(data.value)}
