"""Stand-ins for the objects that an aclnn API is given. Each reads of the call only what it is asked for."""

import math
import struct
from collections.abc import Callable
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
    Native,
    NeedsValue,
    Opaque,
    Pointer,
    as_number,
    describe,
    method,
    vector,
    with_call,
)
from opconv.language import tr
from opconv.model.dtypes import DTYPES
from opconv.operators.enums import dtype_of
from opconv.operators.host.aclnn import facts
from opconv.operators.host.aclnn.call import UNKNOWN
from opconv.operators.host.aclnn.facts import Inquiry, Question
from opconv.operators.host.aclnn.names import TOOLKIT_DTYPES, dtype_enumerator, format_enumerator
from opconv.operators.host.aclnn.shape import LazyShape

_SCALAR_READERS: dict[str, type] = {
    "ToBool": bool, "ToInt8": I8, "ToInt16": I16, "ToInt32": I32, "ToInt64": int, "ToUint8": U8,
    "ToUint16": U16, "ToUint32": U32, "ToUint64": U64, "ToFloat": F32, "ToDouble": float,
}  # fmt: skip


class AclObject(Native):
    """What a pointer parameter points to. `subject` is the question whose answer is the argument."""

    def __init__(self, ask: Inquiry, subject: Question, name: str) -> None:
        self._ask, self._subject, self._name = ask, subject, name

    def _known(self, what: str, *question: Any) -> Any:
        found = self._ask(*question)
        if found is UNKNOWN:
            raise NeedsValue(f"the {what} of {self._name} is not known")
        return found

    def _field(self, name: str) -> Any:
        return self._known(name.replace("_", " "), facts.field, self._subject, name)


def pointer(kind: Callable[..., AclObject], ask: Inquiry, subject: Question, name: str) -> Any:
    present = ask(facts.presence, subject)
    return (
        Opaque(f"{name} is not known")
        if present is UNKNOWN
        else kind(ask, subject, name)
        if present
        else None
    )


class AclTensor(AclObject):
    type_names = ("aclTensor",)

    def __init__(self, ask: Inquiry, subject: Question, name: str) -> None:
        super().__init__(ask, subject, name)
        self._set: dict[str, Any] = {}  # what the code has changed, by the getter's name
        self._spoilt: str | None = None

    def spoil(self, reason: str) -> None:
        self._spoilt = reason
        self._set.clear()

    def _field(self, name: str) -> Any:
        if self._spoilt:
            raise NeedsValue(self._spoilt)
        return super()._field(name)

    def _shape(self, getter: str, name: str) -> Any:
        if getter in self._set:
            return self._set[getter]
        if self._spoilt:
            raise NeedsValue(self._spoilt)
        return LazyShape(
            self._ask, (facts.field, self._subject, name), f"the shape of {self._name} is not known"
        )

    def _format(self, getter: str) -> Any:
        return self._set[getter] if getter in self._set else format_enumerator(self._field("format"))

    @method("GetDataType")
    def dtype(self) -> Any:
        return self._set["DataType"] if "DataType" in self._set else dtype_enumerator(self._field("dtype"))

    def _dtype_question(self) -> Question | None:
        """None unless the dtype is still the call's, and is one that the toolkit has."""
        question = (facts.field, self._subject, "dtype")
        changed = self._spoilt or "DataType" in self._set
        return (
            None if changed or self._ask(facts.is_among, question, TOOLKIT_DTYPES) is not True else question
        )

    def has_dtype(self, codes: list[int]) -> Any:
        """Asking only this, and not which dtype it is, lets one evaluation serve them all."""
        question, dtypes = self._dtype_question(), frozenset(map(dtype_of, codes))
        if question is None or None in dtypes:
            return int(self.dtype()) in codes
        return self._ask(facts.is_among, question, dtypes)

    def has_dtype_of(self, other: "AclTensor") -> Any:
        first, second = self._dtype_question(), other._dtype_question()
        return self._ask(facts.are_same, first, second) if first and second else self.dtype() == other.dtype()

    @method("GetViewShape")
    def view_shape(self) -> Any:
        return self._shape("ViewShape", "shape")

    @method("GetStorageShape")
    def stored_shape(self) -> Any:
        return self._shape("StorageShape", "stored_shape")

    @method("GetOriginalShape")
    def original_shape(self) -> Any:
        return self._shape("OriginalShape", "stored_shape")

    @method("GetViewFormat")
    def view_format(self) -> Any:
        return self._format("ViewFormat")

    @method("GetStorageFormat")
    def stored_format(self) -> Any:
        return self._format("StorageFormat")

    @method("GetOriginalFormat")
    def original_format(self) -> Any:
        return self._format("OriginalFormat")

    @method("GetViewOffset")
    def offset(self) -> Any:
        return self._field("offset")

    @method("GetViewStrides")
    def strides(self) -> Any:
        self._field("strides")
        return vector(self._ask(facts.strides, self._subject))

    def is_dense(self) -> Any:
        if self._spoilt:
            raise NeedsValue(self._spoilt)
        return self._known("storage", facts.is_dense, self._subject)

    @method("IsEmpty")
    def is_empty(self) -> Any:
        return self.view_shape().is_empty()

    # C++ names that do not start with Get or Is would spoil the tensor if they raised.
    @method("Numel")
    def element_count(self) -> Any:
        return Opaque(self._spoilt, int) if self._spoilt else self.view_shape().element_count()

    @method("Size")
    def stored_count(self) -> Any:
        return Opaque(self._spoilt, int) if self._spoilt else self.stored_shape().element_count()

    def other_method(self, name: str) -> Callable[..., Any] | None:
        what = name.removeprefix("Set")
        if what in ("DataType", "ViewFormat", "StorageFormat", "OriginalFormat"):
            return lambda value: self._set.update({what: value})
        if what in ("StorageShape", "OriginalShape"):
            return lambda value: self._set.update({what: LazyShape.of(value).copy()})
        if name.startswith(("Get", "Is", "ToString")):
            return lambda *_: Opaque(f"{name} of {self._name} is not known")
        return None


class AclScalar(AclObject):
    type_names = ("aclScalar",)

    @method("GetDataType")
    def dtype(self) -> Any:
        return dtype_enumerator(self._field("dtype"))

    def _held(self) -> Any:
        """The value as its dtype holds it. What a tool makes of one that does not fit is not known."""
        value, dtype = self._field("value"), DTYPES.get(self._field("dtype"))
        if dtype and dtype.kind == "float" and not math.isfinite(value):
            return value
        if dtype and dtype.low <= value <= dtype.high:
            if dtype.kind in ("int", "bool") and value == int(value):
                return (U64 if dtype.name == "uint64" else int)(value)
            if dtype.name in ("float32", "float64"):
                return as_number(F32 if dtype.bits == 32 else float, float(value))
            if dtype.name == "float16":
                return struct.unpack("e", struct.pack("e", value))[0]
            if dtype.name == "bfloat16":
                fraction, exponent = math.frexp(value)
                return math.ldexp(round(fraction * 256), exponent - 8)
        raise NeedsValue(tr("the value of {name} is not known", name=self._name))

    def other_method(self, name: str) -> Callable[..., Any] | None:
        if kind := _SCALAR_READERS.get(name):
            return lambda: as_number(kind, self._held())
        return lambda *_: Opaque(f"{name} of {self._name} is not known")

    @method("CheckOverflows")
    @with_call
    def overflows(self, site: Any) -> Any:
        """Known only far from the limits, where the toolkit's versions agree."""
        value, kind = self._held(), getattr(site.types[0], "kind", None)
        if kind is None or kind is bool or not math.isfinite(value):
            raise NeedsValue(f"whether {self._name} overflows is not known")
        if kind in (F32, float):
            return not math.isfinite(as_number(kind, value))
        if as_number(kind, int(value)) == int(value) and abs(value) < 2**53:
            return (
                False if as_number(kind, math.ceil(value)) == math.ceil(value) else Opaque("a limit is near")
            )
        return value > 0 or Opaque(f"whether {self._name} overflows is not known")


class AclSequence(AclObject):
    """A list of tensors or scalars, or an array of plain values."""

    def __init__(self, ask: Inquiry, subject: Question, name: str) -> None:
        super().__init__(ask, subject, name)
        self._items: dict[int, Any] = {}

    @method("Size")
    def size(self) -> U64:
        return U64(len(self))

    def __len__(self) -> int:
        count: int = self._ask(facts.length, self._subject)
        return count

    def elements(self) -> Any:
        return self

    @method("at")
    def __getitem__(self, index: int) -> Any:
        if index not in self._items:
            if not 0 <= index < len(self):
                raise IndexError
            self._items[index] = self._item(
                (facts.item, self._subject, int(index)), f"{self._name}[{index:d}]"
            )
        return self._items[index]

    def __setitem__(self, index: int, value: Any) -> None:
        self._items[index] = value

    def _item(self, subject: Question, name: str) -> Any:
        value = self._ask(*subject)
        return Opaque(f"{name} is not known") if value is UNKNOWN else value

    @method("GetData")
    def data(self) -> Pointer:
        return Pointer(tuple(self[index] for index in range(len(self))), 0)

    @method("ToString")
    def text(self) -> Any:
        return AscendString(self.describe())

    def describe(self) -> str:
        return describe([self[index] for index in range(min(len(self), 17))])


class AclTensorList(AclSequence):
    type_names = ("aclTensorList",)

    def _item(self, subject: Question, name: str) -> Any:
        return pointer(AclTensor, self._ask, subject, name)

    def spoil(self, reason: str) -> None:
        for index in range(len(self)):
            if isinstance(member := self[index], AclTensor):
                member.spoil(reason)

    def describe(self) -> str:
        return "?"


class AclScalarList(AclSequence):
    type_names = ("aclScalarList",)

    def _item(self, subject: Question, name: str) -> Any:
        return pointer(AclScalar, self._ask, subject, name)


class AclIntArray(AclSequence):
    type_names = ("aclIntArray",)


class AclBoolArray(AclSequence):
    type_names = ("aclBoolArray",)


class AclFloatArray(AclSequence):
    type_names = ("aclFloatArray",)

    def _item(self, subject: Question, name: str) -> Any:
        return as_number(F32, super()._item(subject, name))


class AscendString(Native):
    """The toolkit's string."""

    type_names = ("AscendString",)

    def __init__(self, text: Any = "") -> None:
        self._text = text

    @method("GetString")
    def text(self) -> Any:
        return self._text

    def equals(self, other: Any) -> Any:
        return Opaque("two texts are compared")

    def describe(self) -> str:
        return describe(self._text)
