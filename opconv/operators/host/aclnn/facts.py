"""The questions that argument checks ask of a call, and a memory of where their answers led.

Checks are deterministic, so two calls that answer the same questions alike get the same verdict. Most checks
ask only for dtypes, ranks and whether two shapes agree, and then one evaluation serves hundreds of cases.
"""

from collections.abc import Callable, Hashable
from itertools import zip_longest
from math import prod
from typing import Any, Generic, TypeVar

from msgspec import Struct

from opconv.operators.host.aclnn.call import UNKNOWN, Arguments

# A function and its operands. An operand that is a plain tuple is itself a question.
Question = tuple[Any, ...]
_Verdict = TypeVar("_Verdict")
_MAX_REMEMBERED = 200_000  # answers


def answer(question: Question, arguments: Arguments) -> Any:
    return question[0](arguments, *question[1:])


def argument(arguments: Arguments, place: int) -> Any:
    return arguments[place]


def literal(arguments: Arguments, value: Any) -> Any:
    return value


def field(arguments: Arguments, owner: Question, name: str) -> Any:
    return getattr(arguments[owner[1]] if owner[0] is argument else answer(owner, arguments), name)


def presence(arguments: Arguments, subject: Question) -> Any:
    value = answer(subject, arguments)
    return value if value is UNKNOWN else value is not None


def length(arguments: Arguments, sequence: Question) -> Any:
    items = answer(sequence, arguments)
    return items if items is UNKNOWN else len(items)


def item(arguments: Arguments, sequence: Question, index: int) -> Any:
    items = answer(sequence, arguments)
    return items[index] if items is not UNKNOWN and 0 <= index < len(items) else UNKNOWN


def is_among(arguments: Arguments, subject: Question, choices: frozenset[Any] | range) -> Any:
    value = answer(subject, arguments)
    return value if value is UNKNOWN else value in choices


def are_same(arguments: Arguments, first: Question, second: Question) -> Any:
    left, right = answer(first, arguments), answer(second, arguments)
    return UNKNOWN if left is UNKNOWN or right is UNKNOWN else left == right


def element_count(arguments: Arguments, shape: Question) -> Any:
    sizes = answer(shape, arguments)
    return UNKNOWN if sizes is UNKNOWN or UNKNOWN in sizes or abs(prod(sizes)) >= 2**63 else prod(sizes)


def is_empty(arguments: Arguments, shape: Question) -> Any:
    sizes = answer(shape, arguments)
    return UNKNOWN if sizes is UNKNOWN or UNKNOWN in sizes else 0 in sizes


def are_equal(arguments: Arguments, first: Question, second: Question) -> Any:
    left, right = answer(first, arguments), answer(second, arguments)
    if left is UNKNOWN or right is UNKNOWN:
        return UNKNOWN
    return UNKNOWN if len(left) == len(right) and UNKNOWN in left + right else left == right


def broadcast(arguments: Arguments, first: Question, second: Question) -> Any:
    """The common shape, or None if there is none."""
    left, right = answer(first, arguments), answer(second, arguments)
    if left is UNKNOWN or right is UNKNOWN or UNKNOWN in left + right:
        return UNKNOWN
    pairs = list(zip_longest(left[::-1], right[::-1], fillvalue=1))[::-1]
    if any(one != other and 1 not in (one, other) for one, other in pairs):
        return None
    return tuple([other if one == 1 else one for one, other in pairs])


def strides(arguments: Arguments, tensor: Question) -> Any:
    given = answer(tensor, arguments)
    if given.strides is not None:
        return given.strides
    return tuple([prod(given.shape[axis + 1 :]) for axis in range(len(given.shape))])


def is_dense(arguments: Arguments, tensor: Question) -> Any:
    given = answer(tensor, arguments)
    if given.strides is None or given.strides is UNKNOWN:
        return given.strides or True
    steps = [
        (given.strides[axis], prod(given.shape[axis + 1 :])) for axis, n in enumerate(given.shape) if n > 1
    ]
    return 0 in given.shape or all(stride == dense for stride, dense in steps)


class Inquiry:
    """One call while it is evaluated. It notes each new question, with its answer."""

    def __init__(self, arguments: Arguments) -> None:
        self._arguments = arguments
        self.asked: dict[Question, Hashable] = {}

    def __call__(self, *question: Any) -> Any:
        found = self.asked[question] = question[0](self._arguments, *question[1:])
        return found


class _Trail(Struct, gc=False):
    """The end of one evaluation, from where it left an earlier one.

    `turns` lead to later evaluations, by the position and the answer at which they left this one.
    """

    questions: list[tuple[Callable[..., Hashable], Question]]
    answers: tuple[Hashable, ...]
    verdict: Any
    turns: "dict[tuple[int, Hashable], _Trail]"


class Verdicts(Generic[_Verdict]):
    """A decision tree of the evaluations of one API."""

    def __init__(self) -> None:
        self._first: _Trail | None = None
        self._shared: dict[Question, tuple[Callable[..., Hashable], Question]] = {}  # each question once
        self._size = 0

    def recall(self, arguments: Arguments) -> _Verdict | None:
        trail = self._first
        while trail:
            for position, (function, operands) in enumerate(trail.questions):
                if (answered := function(arguments, *operands)) != trail.answers[position]:
                    trail = trail.turns.get((position, answered))
                    break
            else:
                verdict: _Verdict = trail.verdict
                return verdict
        return None

    def remember(self, inquiry: Inquiry, verdict: _Verdict) -> None:
        if self._size > _MAX_REMEMBERED:
            self._first, self._shared, self._size = None, {}, 0
        shared = self._shared
        questions = [shared.get(one) or shared.setdefault(one, (one[0], one[1:])) for one in inquiry.asked]
        answers = tuple(inquiry.asked.values())
        self._size += len(answers)
        if self._first is None:
            self._first = _Trail(questions, answers, verdict, {})
            return
        trail, position = self._first, 0
        for step, answered in enumerate(answers):
            if position == len(trail.questions) or trail.questions[position] is not questions[step]:
                return  # the same answers led to another question, as when a budget ran out earlier
            if answered == trail.answers[position]:
                position += 1
            elif (position, answered) in trail.turns:
                trail, position = trail.turns[position, answered], 0
            else:
                trail.turns[position, answered] = _Trail(
                    questions[step + 1 :], answers[step + 1 :], verdict, {}
                )
                return
