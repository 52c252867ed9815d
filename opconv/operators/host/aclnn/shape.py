"""`op::Shape`. It stays a question about the call until the code changes it, so that its sizes go unread."""

from typing import Any

from opconv.cpp import U64, Native, NeedsValue, Opaque, as_number, describe, method
from opconv.operators.host.aclnn import facts
from opconv.operators.host.aclnn.call import UNKNOWN
from opconv.operators.host.aclnn.facts import Inquiry, Question

MAX_RANK = 25
_COMPUTED = "a computed shape is not known"


def _plain(size: Any) -> Any:
    size = as_number(int, size)
    return UNKNOWN if type(size) is Opaque else size


class LazyShape(Native):
    """`ask` is None for a shape that the code has made. `reason` explains whatever is unknown about it."""

    type_names = ("Shape",)

    def __init__(self, ask: Inquiry | None, subject: Question, reason: str = _COMPUTED) -> None:
        self._ask, self._subject, self._reason = ask, subject, reason

    @staticmethod
    def of(value: Any) -> "LazyShape":
        """What a value is where a shape is wanted."""
        if type(value) is LazyShape:
            return value
        if isinstance(value, list) and len(value) <= MAX_RANK:
            return LazyShape(None, (facts.literal, tuple(map(_plain, value))))
        return LazyShape.unknown(value.reason if type(value) is Opaque else _COMPUTED)

    @staticmethod
    def unknown(reason: str = _COMPUTED) -> "LazyShape":
        return LazyShape(None, (facts.literal, UNKNOWN), reason)

    def _answer(self, *question: Any) -> Any:
        return self._ask(*question) if self._ask else facts.answer(question, [])

    def _value(self, kind: type, *question: Any) -> Any:
        found = self._answer(*question)
        return Opaque(self._reason, kind) if found is UNKNOWN else kind(found)

    def sizes(self) -> list[Any]:
        sizes = self._answer(*self._subject)
        if sizes is UNKNOWN:
            raise NeedsValue(self._reason)
        return [Opaque(self._reason, int) if size is UNKNOWN else size for size in sizes]

    def copy(self) -> "LazyShape":
        return LazyShape(self._ask, self._subject, self._reason)

    def assign(self, value: Any) -> bool:
        value = LazyShape.of(value)
        self._ask, self._subject, self._reason = value._ask, value._subject, value._reason
        return True

    def spoil(self, reason: str) -> None:
        self.assign(LazyShape.unknown(reason))

    def _joined(self, other: Any, function: Any) -> "LazyShape":
        """A question about both shapes. It has the reason of the one that is unknown."""
        other = LazyShape.of(other)
        reason = self._reason if self._answer(facts.presence, self._subject) is UNKNOWN else other._reason
        return LazyShape(self._ask or other._ask, (function, self._subject, other._subject), reason)

    def equals(self, other: Any) -> Any:
        both = self._joined(other, facts.are_equal)
        return both._value(bool, *both._subject)

    def broadcast(self, other: Any) -> tuple[Any, "LazyShape"]:
        """Whether the two have a common shape, and that shape."""
        both = self._joined(other, facts.broadcast)
        return both._value(bool, facts.presence, both._subject), both

    def is_empty(self) -> Any:
        return self._value(bool, facts.is_empty, self._subject)

    @method("GetShapeSize")
    def element_count(self) -> Any:
        return self._value(int, facts.element_count, self._subject)

    @method("GetDimNum")
    def rank(self) -> Any:
        return self._value(U64, facts.length, self._subject)

    def has_rank(self, ranks: range) -> Any:
        return self._value(bool, facts.is_among, (facts.length, self._subject), ranks)

    @method("IsScalar")
    def is_scalar(self) -> Any:
        return self.has_rank(range(1))

    @method("GetDim", "at")
    def __getitem__(self, axis: Any) -> Any:
        """Reading beyond the rank is no error in C++, and gives what the memory holds."""
        return axis if type(axis) is Opaque else self._value(int, facts.item, self._subject, int(axis))

    def __setitem__(self, axis: int, size: Any) -> None:
        try:
            self.set_size(axis, size)
        except NeedsValue as error:
            self.spoil(error.reason)

    def __len__(self) -> int:
        return int(self.rank())

    def elements(self) -> Any:
        return self

    @method("SetDim")
    def set_size(self, axis: int, size: Any) -> None:
        sizes = self.sizes()
        if not 0 <= axis < len(sizes):  # the toolkit's versions differ on what that does to the rank
            raise NeedsValue("a size is set beyond the rank")
        sizes[axis] = size
        self.assign(sizes)

    @method("SetDimNum")
    def set_rank(self, rank: int) -> None:
        if not 0 <= rank <= MAX_RANK:
            raise NeedsValue("a shape has too many axes")
        self.assign((self.sizes() + [Opaque(_COMPUTED)] * rank)[:rank])

    @method("SetScalar")
    def set_scalar(self) -> None:
        self.assign([])

    @method("AppendDim")
    def append(self, size: Any) -> "LazyShape":
        self.assign([*self.sizes(), size])
        return self

    def describe(self) -> str:
        return "?" if type(self.rank()) is Opaque else describe(self.sizes())


def make_shape(*arguments: Any) -> LazyShape:
    """The constructor. A lone unknown argument may be a size or a whole shape."""
    lone = (
        len(arguments) == 1 and not isinstance(arguments[0], int) and not getattr(arguments[0], "kind", None)
    )
    return LazyShape.of(arguments[0] if lone else list(arguments)).copy()
