"""Stand-ins for the toolkit's shapes, tensors and lists."""

import math
from collections.abc import Sequence
from typing import Any

from opconv.cpp import (
    F32,
    I8,
    I16,
    I32,
    U8,
    U16,
    U32,
    U64,
    CallSite,
    GiveUp,
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    as_number,
    describe,
    method,
    pointer_to,
    with_call,
)
from opconv.language import tr
from opconv.operators import enums

_SLOTS = 25
_ZEROS = (0,) * _SLOTS
NUMBER_KINDS: dict[str | None, type] = {
    "bool": bool, "int8": I8, "uint8": U8, "int16": I16, "uint16": U16, "int32": I32, "uint32": U32,
    "int64": int, "uint64": U64, "float32": F32, "float64": float,
}  # fmt: skip


def _dim(value: Any) -> Any:
    return value if type(value) is int else as_number(int, value)


class Shape(Native):
    """It has 25 slots, whatever its rank: reading beyond the rank is no error.

    `given` marks the shape of an input, which code cannot change. `written` tells that it has been set.
    """

    type_names = ("Shape",)
    rank: Any
    slots: list[Any]

    def __init__(self, dims: Sequence[Any] = (), given: bool = False) -> None:
        self.given, self.written = given, False
        if given and len(dims) <= _SLOTS:
            self.rank, self.slots = len(dims), [*dims, *_ZEROS[len(dims) :]]
        else:
            self._set(dims)

    def _set(self, dims: Sequence[Any]) -> None:
        if len(dims) > _SLOTS:
            raise GiveUp("a shape has more than 25 axes")
        self.rank = len(dims)
        self.slots = [*map(_dim, dims), *_ZEROS[len(dims) :]]

    @property
    def dims(self) -> list[Any]:
        return self.slots[: int(self.rank)]

    def copy(self) -> "Shape":
        twin = Shape.__new__(Shape)
        twin.given = twin.written = False
        twin.rank, twin.slots = self.rank, list(self.slots)
        return twin

    def assign(self, value: Any) -> bool:
        self.written = True
        if isinstance(value, Shape):
            self.rank, self.slots = value.rank, list(value.slots)
        elif isinstance(value, list):
            self._set(value)
        else:
            self.given = False
            self.spoil(
                value.reason if isinstance(value, Opaque) else "a shape is given another kind of value"
            )
        return True

    def spoil(self, reason: str) -> None:
        if not self.given:
            self.rank, self.slots, self.written = Opaque(reason), [Opaque(reason, int)] * _SLOTS, True

    def equals(self, other: Any) -> Any:
        if not isinstance(other, Shape):
            raise NeedsValue("a shape is compared with something else")
        return bool(self.dims == other.dims) and all(type(dim) is int or bool(dim) for dim in self.dims)

    def elements(self) -> Any:
        return self.slots

    def describe(self) -> str:
        return "?" if isinstance(self.rank, Opaque) else describe(self.dims)

    @method("GetDimNum")
    def dim_num(self) -> Any:
        return U64(self.rank) if type(self.rank) is int else as_number(U64, self.rank)

    @method("GetDim")
    def dim(self, index: int) -> Any:
        return self.slots[index] if 0 <= index < _SLOTS else -(2**63)

    @method("GetShapeSize")
    def size(self) -> Any:
        size = math.prod(self.slots[: self.rank])
        return size if -(2**63) <= size < 2**63 else -(2**63)

    @method("IsScalar")
    def is_scalar(self) -> bool:
        return bool(self.rank == 0)

    @method("SetDimNum", "SetScalar")
    def set_dim_num(self, rank: int = 0) -> None:
        if not 0 <= rank <= _SLOTS:
            raise GiveUp("a shape has more than 25 axes")
        self.rank, self.written = int(rank), True

    @method("SetDim")
    def set_dim(self, index: int, value: Any) -> None:
        if 0 <= index < _SLOTS:
            self.slots[index], self.written = _dim(value), True
            self.rank = max(self.rank, int(index))  # the toolkit does not count the axis itself

    @method("AppendDim")
    def append(self, value: Any) -> "Shape":
        if self.rank < _SLOTS:
            self.slots[self.rank] = _dim(value)
            self.rank, self.written = self.rank + 1, True
        return self


def make_shape(*arguments: Any) -> Any:
    if len(arguments) == 1 and isinstance(arguments[0], Opaque) and arguments[0].kind is None:
        return arguments[0]
    if len(arguments) == 1 and isinstance(arguments[0], Shape | list):
        return make_shape(*arguments[0]) if isinstance(arguments[0], list) else arguments[0].copy()
    return Shape(arguments)


class StorageShape(Native):
    type_names = ("StorageShape",)

    def __init__(self, origin: Any = (), stored: Any = ()) -> None:
        self.origin = origin if isinstance(origin, Shape) else Shape(origin)
        self.stored = stored if isinstance(stored, Shape) else Shape(stored)

    def copy(self) -> "StorageShape":
        return StorageShape(self.origin.copy(), self.stored.copy())

    def assign(self, value: Any) -> bool:
        known = isinstance(value, StorageShape)
        self.origin.assign(value.origin if known else None)
        return self.stored.assign(value.stored if known else None)

    def spoil(self, reason: str) -> None:
        self.origin.spoil(reason)
        self.stored.spoil(reason)

    def equals(self, other: Any) -> Any:
        if not isinstance(other, StorageShape):
            raise NeedsValue("a shape is compared with something else")
        return self.origin.equals(other.origin) and self.stored.equals(other.stored)

    def describe(self) -> str:
        return self.stored.describe()

    @method("GetOriginShape", "MutableOriginShape", "GetShape", "MutableShape")
    def get_origin(self) -> Shape:
        return self.origin

    @method("GetStorageShape", "MutableStorageShape")
    def get_stored(self) -> Shape:
        return self.stored


class Anything(Native):
    """An object that is surely there, but of which nothing is known."""

    def __init__(self, what: str) -> None:
        self._unknown = Opaque(f"{what} is not known")

    def field(self, name: str) -> Any:
        return self._unknown

    def elements(self) -> Any:
        raise NeedsValue(self._unknown.reason)

    def equals(self, other: Any) -> Any:
        return self._unknown


class TensorView(Native):
    """A tensor, its description and its format. `values` is None where its contents are not known."""

    type_names = ("Tensor", "CompileTimeTensorDesc", "StorageFormat")

    def __init__(
        self, dtype: str | None, shape: StorageShape, formats: tuple[str, str], values: Any = None
    ) -> None:
        self.dtype, self.shape, self._formats, self._values = dtype, shape, formats, values

    def describe(self) -> str:
        return f"{self.dtype} {self.shape.describe()}"

    @method("GetDataType")
    def data_type(self) -> Any:
        return enums.data_type(self.dtype)

    @method("GetOriginFormat")
    def origin_format(self) -> Any:
        return enums.format_of(self._formats[0])

    @method("GetStorageFormat")
    def stored_format(self) -> Any:
        return enums.format_of(self._formats[1])

    @method("GetFormat")
    def format(self) -> "TensorView":
        return self

    @method("GetShape")
    def both_shapes(self) -> StorageShape:
        return self.shape

    @method("GetOriginShape")
    def origin_shape(self) -> Shape:
        return self.shape.origin

    @method("GetStorageShape")
    def stored_shape(self) -> Shape:
        return self.shape.stored

    @method("GetShapeSize")
    def count(self) -> Any:
        return self.shape.stored.size()

    @method("GetSize")
    def size(self) -> Any:
        each = enums.element_size(self.data_type())
        return U64(each * self.count()) if each and each < 1000 else Opaque("a tensor's size is not known")

    @method("GetData", "GetAddr")
    @with_call
    def data(self, call: CallSite) -> Any:
        kind = NUMBER_KINDS.get(self.dtype)
        if self._values is None or kind is None:
            return Opaque("the contents of an input are not known")
        return call.pointer_as(Pointer(tuple([as_number(kind, value) for value in self._values]), 0))


def make_tensor(*arguments: Any) -> Any:
    """A tensor that host code makes around data of its own."""
    if len(arguments) != 5 or not isinstance(arguments[0], StorageShape):
        return Anything(tr("a tensor"))
    shape, _, _, dtype, data = arguments
    values = (
        data.holder[data.key :]
        if isinstance(data, Pointer) and isinstance(data.holder, list | tuple)
        else None
    )
    return TensorView(enums.dtype_of(dtype), shape, ("?", "?"), values)


class NumberList(Native):
    """The value of a list attribute."""

    type_names = ("ContinuousVector", "TypedContinuousVector", "ContinuousVectorVector")

    def __init__(self, items: tuple[Any, ...]) -> None:
        self._items = items

    def describe(self) -> str:
        return describe(list(self._items))

    @method("GetSize", "GetCapacity")
    def size(self) -> U64:
        return U64(len(self._items))

    @method("GetData", "MutableData")
    def data(self) -> Pointer:
        return Pointer(self._items, 0)

    @method("Get")
    def row(self, index: int) -> Any:
        return pointer_to(Pointer(self._items, int(index)).get())
