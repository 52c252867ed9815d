"""A case as a shape rule sees it: shapes and fixed values, by the names that the operator's row gives."""

from math import prod
from typing import Any

from msgspec import UNSET

from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Scalar, Shape, Tensor, operator_key
from opconv.model.data import Constant, Data, Uniform, Values
from opconv.model.formats import PLAIN_FORMATS

# Several elements share a byte, and case files count either elements or bytes.
PACKED_DTYPES = frozenset({"uint1", "int2", "uint2", "int4", "float4_e2m1", "float4_e1m2", "hifloat4"})
# No shape rule reads or makes a longer list.
MOST_ITEMS = 4096
_OTHER_SPELLING = {"axis": "axes", "axes": "axis"}


class Undecided(Exception):
    """The case does not state something that the rule needs."""


class Conflict(Exception):
    """The inputs and attributes cannot go together."""

    def __init__(self, reason: str, field: str) -> None:
        self.reason, self.field = reason, field


class Call:
    """Inputs are found by position and attributes by name. Whatever is lacking raises `Undecided`."""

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
            raise Undecided(f"{name} is empty")
        return [_plain(item, name).shape for item in items]

    def value(self, name: str, default: Any = UNSET) -> Any:
        """An attribute's value. A name such as `dim|axis` takes the first that the case has."""
        attr = self._attr(name)
        if attr is not None and attr.value is not UNSET:
            return attr.value
        if attr is not None and attr.items and all(item.value is not UNSET for item in attr.items):
            return [item.value for item in attr.items]
        # An attribute without a name might be this one.
        if attr is not None or default is UNSET or not all(other.name for other in self.case.attrs):
            raise Undecided(f"{name} has no fixed value")
        return default

    def flag(self, name: str, default: Any = False) -> bool:
        value = self.value(name, default)
        if value not in (0, 1):
            raise Undecided(f"{name} is neither true nor false")
        return bool(value)

    def word(self, name: str, known: tuple[str, ...], default: Any = UNSET) -> str:
        value = self.value(name, default)
        if value not in known:
            raise Undecided(f"{name} is not one of {', '.join(known)}")
        return str(value)

    def ints(self, name: str, default: Any = UNSET) -> list[int]:
        """The whole numbers of an attribute or a constant input, flattened."""
        if name not in self.names:
            return _whole_numbers(self.value(name, default), name)
        if not self.has(name):
            return _whole_numbers(default, name)
        count = prod(self.shape(name))
        # Until a case is bound, a constant input's values are among its attributes.
        unbound = self._attr(f"{name}|{_OTHER_SPELLING.get(name, name)}")
        stated = unbound.value if unbound else _fixed(getattr(self.operand(name), "data", None))
        values = _whole_numbers(stated, name) if count else []
        if len(values) == 1 and count <= MOST_ITEMS:
            return values * count
        if len(values) != count:
            raise Undecided(f"{name} has another number of values than its shape holds")
        return values

    def integer(self, name: str, default: Any = UNSET) -> int:
        values = self.ints(name, default)
        if len(values) != 1:
            raise Undecided(f"{name} is not one number")
        return values[0]

    def conflict(self, name: str, reason: str) -> Conflict:
        attr = self._attr(name)
        if name in self.names:
            return Conflict(reason, f"inputs[{self.names.index(name)}]")
        return Conflict(reason, attr.name if attr and attr.name else "attrs")

    def axis(self, name: str, axis: int, rank: int) -> int:
        """An axis counted from the front. The tools hold a scalar as one element, so it has axis 0."""
        if not -max(rank, 1) <= axis < max(rank, 1):
            raise self.conflict(name, f"axis {axis} is out of range for rank {rank}")
        return axis % max(rank, 1)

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
        raise Undecided(f"{name} is not a tensor")
    if operand.format not in PLAIN_FORMATS or operand.dtype in PACKED_DTYPES:
        raise Undecided(f"{name} has a private format without a logical shape, or a packed dtype")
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
            raise Undecided(f"{name} has no fixed whole numbers")
    return numbers


def text(shape: Shape) -> str:
    """A shape for a message."""
    sizes = [str(size) if size < 10**30 else "..." for size in shape[:16]]
    return f"[{', '.join(sizes)}{', ...' * (len(shape) > 16)}]"
