"""The canonical case. docs/schema.md is the reference for every field."""

from typing import Annotated, Any, Final, Literal

from msgspec import UNSET, Meta
from msgspec.structs import force_setattr

from opconv.model.data import Data, Record

Count = Annotated[int, Meta(ge=0)]
Shape = tuple[Count, ...]
Level = Literal["kernel", "api", "framework"]
Tool = str  # a name from the table in convert/formats.py
_ND: Final = "ND"
_LOGICAL: Final = "logical"


class Storage(Record, frozen=True):
    """The stored form, where it differs from the logical one. Strides and offset count elements."""

    format: str | None = None
    shape: Shape | None = None
    strides: tuple[Count, ...] | None = None
    offset: Count = 0


class Dynamic(Record, frozen=True):
    """The stored shape at compile time: -1 is an unknown size, -2 an unknown rank."""

    shape: tuple[Annotated[int, Meta(ge=-2)], ...]
    ranges: tuple[tuple[int, int], ...] | None = None


class Slot(Record, frozen=True, tag_field="kind", tag=str.lower):
    name: str | None = None


class Tensor(Slot, frozen=True, kw_only=True):
    """A tensor, by its logical shape and format."""

    dtype: str | None = None
    shape: Shape
    format: str = _ND
    storage: Storage | None = None
    dynamic: Dynamic | None = None
    data: Data | None = None
    const: bool = False
    mutated: bool = False
    requires_grad: bool = False
    in_place: Count | None = None
    shape_from_data: bool = False

    def __post_init__(self) -> None:
        # msgspec leaves a default out only if it is that very object.
        if self.format == _ND and self.format is not _ND:
            force_setattr(self, "format", _ND)

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return self.shape if self.storage is None or self.storage.shape is None else self.storage.shape

    @property
    def stored_format(self) -> str:
        return (self.storage and self.storage.format) or self.format


class Scalar(Slot, frozen=True):
    """One typed number, such as an aclScalar."""

    dtype: str | None = None
    data: Data | None = None


class Absent(Slot, frozen=True):
    """An optional parameter that is not given."""


Member = Tensor | Scalar | Absent


class OperandList(Slot, frozen=True, kw_only=True, tag="list"):
    """Several tensors or scalars that fill one parameter."""

    items: tuple[Member, ...]


Operand = Tensor | Scalar | Absent | OperandList


class AttrItem(Record, frozen=True):
    """One member of a list attribute: a `value`, or `data` to draw it from."""

    value: Any = UNSET
    data: Data | None = None


class Attr(Record, frozen=True, kw_only=True):
    """A plain parameter, with exactly one of `value`, `data` and `items`."""

    name: str | None = None
    type: str
    value: Any = UNSET
    data: Data | None = None
    items: tuple[AttrItem, ...] | None = None


class Reference(Record, frozen=True):
    """What computes the expected outputs."""

    kind: str
    target: str | None = None
    arrays: Literal["logical", "stored"] = _LOGICAL
    params: dict[str, Any] = {}

    def __post_init__(self) -> None:
        if self.arrays == _LOGICAL:
            force_setattr(self, "arrays", _LOGICAL)


class Compare(Record, frozen=True):
    """A comparison method with its own parameters; `per_output` overrides them output by output."""

    method: str
    params: dict[str, Any] = {}
    per_output: tuple[dict[str, Any], ...] = ()


class Expect(Record, frozen=True):
    """The call must fail, with this message if one is given."""

    outcome: Literal["failure"]
    message: str | None = None


class Source(Record, frozen=True):
    """Where the case was read, and how that file spelt it."""

    format: Tool
    path: str | None = None
    line: Annotated[int, Meta(ge=1)] | None = None
    spelling: dict[str, Any] = {}


class Case(Record, frozen=True):
    """One test of one operator."""

    name: str
    op: str
    level: Level
    inputs: tuple[Operand, ...] = ()
    outputs: tuple[Operand, ...] | None = None
    attrs: tuple[Attr, ...] = ()
    call: tuple[Annotated[str, Meta(pattern=r"^(inputs|attrs|outputs)\[[0-9]+\]$")], ...] | None = None
    reference: Reference | None = None
    compare: Compare | None = None
    expect: Expect | None = None
    backward: bool = False
    seed: int | None = None
    enabled: bool = True
    chips: tuple[str, ...] = ()
    priority: int = 0
    note: str | None = None
    source: Source | None = None
    extras: dict[str, Any] = {}


def tool_of(case: Case) -> Tool | None:
    """The format that the case was first written in, never that of the file that holds it."""
    return case.source.format if case.source else None


def call_order(case: Case) -> list[tuple[str, int]]:
    """Each parameter as (side, position): those that `call` lists, then the rest in plain order."""
    sizes = {"inputs": len(case.inputs), "attrs": len(case.attrs), "outputs": len(case.outputs or ())}
    plain = [(side, position) for side, size in sizes.items() for position in range(size)]
    if case.call is None:
        return plain
    stated = [(side, int(position)) for side, position in (step[:-1].split("[") for step in case.call)]
    return list(dict.fromkeys(stated + plain))


def attr_type(value: Any) -> str:
    """The attribute type that a Python value has: `int`, `list_float`, `list_list_int` ..."""
    if not isinstance(value, list | tuple):
        return _SCALAR_TYPES.get(type(value), "any")
    kinds = {attr_type(item) for item in value}
    if len(kinds) > 1:
        kinds.discard("list")  # an empty row fits any other
    if kinds in ({"int", "float"}, {"list_int", "list_float"}):
        kinds = {min(kinds)}
    return f"list_{kinds.pop()}" if len(kinds) == 1 else "list"


_SCALAR_TYPES = {bool: "bool", int: "int", float: "float", str: "string", dict: "dict", type(None): "none"}
