"""A case as a shape rule sees it: shapes and fixed values, by the names that the operator's row gives."""

from collections.abc import Iterable
from math import prod
from typing import Any

from msgspec import UNSET

from opconv.language import tr
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Scalar, Shape, Tensor
from opconv.model.data import BUILT_ON_DEVICE, Constant, Data, Uniform, Values
from opconv.model.dtypes import PACKED_DTYPES
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.names import operator_key

# No shape rule reads or makes a longer list.
MOST_ITEMS = 4096
_OTHER_SPELLING = {"axis": "axes", "axes": "axis"}


class Unknown(Exception):
    """There is no rule for the operator, or the case does not state something that the rule needs."""


class Impossible(Exception):
    """The inputs and attributes cannot go together; `field` is where that shows."""

    def __init__(self, reason: str, field: str) -> None:
        super().__init__(reason, field)
        self.reason, self.field = reason, field


class OpCall:
    """Inputs are found by position and attributes by name. Whatever is lacking raises `Unknown`."""

    __slots__ = ("case", "names")

    def __init__(self, case: Case, names: tuple[str, ...]) -> None:
        self.case, self.names = case, names

    def operand(self, name: str) -> Operand:
        place = self.names.index(name)
        return self.case.inputs[place] if place < len(self.case.inputs) else Absent()

    def has(self, name: str) -> bool:
        return name in self.names and not isinstance(self.operand(name), Absent)

    def tensor(self, name: str) -> Tensor:
        return _plain(self.operand(name), name)

    def shape(self, name: str) -> Shape:
        operand = self.operand(name)
        return () if isinstance(operand, Scalar) else _plain(operand, name).shape

    def shapes(self, name: str) -> list[Shape]:
        """The members of a list input."""
        operand = self.operand(name)
        items = operand.items if isinstance(operand, OperandList) else (operand,)
        if not items:
            raise Unknown(tr("{name} is empty", name=name))
        return [_plain(item, name).shape for item in items]

    def broadcast(self, names: Iterable[str]) -> Shape:
        """These inputs, or their members, broadcast together. One that is stated as absent is left out."""
        result: Shape = ()
        for name in names:
            operand = self.operand(name)
            if isinstance(operand, Absent) and self.names.index(name) < len(self.case.inputs):
                continue
            for shape in self.shapes(name) if isinstance(operand, OperandList) else [self.shape(name)]:
                if (both := joined(result, shape)) is None:
                    raise self.impossible(
                        name,
                        tr(
                            "the shapes {text} and {other_text} do not broadcast",
                            text=text(result),
                            other_text=text(shape),
                        ),
                    )
                result = both
        return result

    def value(self, name: str, default: Any = UNSET) -> Any:
        """An attribute's value. A name such as `dim|axis` takes the first that the case has."""
        attr = self._attr(name)
        if attr is not None and attr.value is not UNSET:
            return attr.value
        if attr is not None and attr.items and all(item.value is not UNSET for item in attr.items):
            return [item.value for item in attr.items]
        # An attribute without a name might be this one, and so might a scalar that the row does not name.
        is_unclear = not all(other.name for other in self.case.attrs) or any(
            isinstance(extra, Scalar) and not extra.name for extra in self.case.inputs[len(self.names) :]
        )
        if attr is not None or default is UNSET or is_unclear:
            raise Unknown(tr("{name} has no fixed value", name=name))
        return default

    def flag(self, name: str, default: Any = False) -> bool:
        value = self.value(name, default)
        # ATK draws an infinity for a flag as for any number, and an API takes it as true.
        if value not in (0, 1) and (self.case.level == "kernel" or value not in ("inf", "-inf")):
            raise Unknown(tr("{name} is neither true nor false", name=name))
        return bool(value)

    def word(self, name: str, known: tuple[str, ...], default: Any = UNSET) -> str:
        value = self.value(name, default)
        if value not in known:
            raise Unknown(tr("{name} is not one of {known}", name=name, known=", ".join(known)))
        return str(value)

    def ints(self, name: str, default: Any = UNSET) -> list[int]:
        """The whole numbers of an attribute, or of the constant input that `name` begins with."""
        if not self.has(first := name.partition("|")[0]):
            return _whole_numbers(self.value(name, default), name)
        name = first
        count = prod(self.shape(name))
        # Until a case is bound, a constant input's values are among its attributes.
        unbound = self._attr(f"{name}|{_OTHER_SPELLING.get(name, name)}")
        stated = unbound.value if unbound else _fixed(getattr(self.operand(name), "data", None))
        values = _whole_numbers(stated, name) if count else []
        if len(values) == 1 and count <= MOST_ITEMS:
            return values * count
        if len(values) != count:
            raise Unknown(tr("{name} has another number of values than its shape holds", name=name))
        return values

    def integer(self, name: str, default: Any = UNSET) -> int:
        values = self.ints(name, default)
        if len(values) != 1:
            raise Unknown(tr("{name} is not one number", name=name))
        return values[0]

    def sizes(self, name: str) -> Shape:
        return as_shape(self.ints(name))

    def impossible(self, name: str, reason: str) -> Impossible:
        if self.has(first := name.partition("|")[0]):
            return Impossible(reason, f"inputs[{self.names.index(first)}]")
        attr = self._attr(name)
        return Impossible(reason, attr.name if attr and attr.name else "attrs")

    def axis(self, name: str, axis: int, rank: int) -> int:
        """An axis counted from the front. The tools hold a scalar as one element, so it has axis 0."""
        if not -max(rank, 1) <= axis < max(rank, 1):
            raise self.impossible(
                name, tr("axis {axis} is out of range for rank {rank}", axis=axis, rank=rank)
            )
        return axis % max(rank, 1)

    def shape_and_axis(self, axis: str, default: int | None = None) -> tuple[Shape, int]:
        """The shape of `x`, and the axis of it that `axis` names."""
        shape = self.shape("x") or (1,)
        return shape, self.axis(axis, self.integer(axis, default), len(shape))

    def _attr(self, name: str) -> Attr | None:
        for spelling in name.split("|"):
            for attr in self.case.attrs:
                if attr.name == spelling:
                    return attr
        # Namesakes of an operator write `keepdims` or `keep_dims`.
        keys = operator_key(name).split("|")
        return next((attr for attr in self.case.attrs if operator_key(attr.name or "") in keys), None)


def _plain(operand: Operand, name: str) -> Tensor:
    if not isinstance(operand, Tensor):
        raise Unknown(tr("{name} is not a tensor", name=name))
    if operand.data == BUILT_ON_DEVICE:
        raise Unknown(tr("the shape of {name} is settled on the device", name=name))
    if operand.format not in PLAIN_FORMATS or operand.dtype in PACKED_DTYPES:
        raise Unknown(tr("{name} has a private format without a logical shape, or a packed dtype", name=name))
    return operand


def _fixed(data: Data | None) -> Any:
    if isinstance(data, Values):
        return data.values
    if isinstance(data, Constant) and not data.include:
        return data.value
    if isinstance(data, Uniform) and data.low == data.high and not data.include:
        return data.low
    return None


def _whole_numbers(value: Any, name: str) -> list[int]:
    numbers: list[int] = []
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, list | tuple) and len(item) + len(numbers) <= MOST_ITEMS:
            pending += reversed(item)
        elif (type(item) is int or (type(item) is float and item.is_integer())) and abs(item) <= 2**63:
            numbers.append(int(item))
        else:
            raise Unknown(tr("{name} has no fixed whole numbers", name=name))
    return numbers


def text(shape: Shape) -> str:
    """A shape for a message."""
    sizes = [str(size) if size < 10**30 else "..." for size in shape[:16]]
    return f"[{', '.join(sizes)}{', ...' * (len(shape) > 16)}]"


def joined(first: Shape, second: Shape) -> Shape | None:
    """The shape that both broadcast to, or None."""
    if first == second:
        return first
    if len(first) < len(second):
        first, second = second, first
    lead = len(first) - len(second)
    sizes = list(first)
    for axis, size in enumerate(second, lead):
        if sizes[axis] == 1:
            sizes[axis] = size
        elif size not in (1, sizes[axis]):
            return None
    return tuple(sizes)


def resized(shape: Shape, axis: int, *sizes: int) -> Shape:
    """With these axes in the place of one."""
    return (*shape[:axis], *sizes, *shape[axis + 1 :])


def as_shape(sizes: list[int]) -> Shape:
    if min(sizes, default=0) < 0:
        raise Unknown(tr("a size is negative"))
    return tuple(sizes)
