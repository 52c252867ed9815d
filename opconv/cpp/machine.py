"""The state of a run: its budgets, its guesses at unknown conditions, and what the code reported."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from opconv.cpp.arithmetic import truth
from opconv.cpp.values import WORK, GiveUp, NeedsValue, Opaque, OverBudget

MAX_STEPS = 150_000
BYTES_PER_STEP = 80  # a call or a turn of a loop costs steps by the length of its text
MAX_DEPTH = 48
MAX_PATHS = 64
_MAX_REPORTS = 200
Frame = dict[str, Any]
Site = tuple[str, int]  # a file, which is empty for the prelude, and a line


class Condition(NamedTuple):
    """Its operands with their values. Those of the part that decided it come first.

    That part begins at the byte `decided_at`. If it compares two integers, they are `compared`.
    """

    values: tuple[tuple[str, str], ...] = ()
    decided_at: int = 0
    compared: tuple[int, ...] = ()


class FailureReport(NamedTuple):
    """A call of `__report(kind, ...)`, or a return of a failure, whose kind is "return".

    `site` is in the repository, also for a report from the prelude. `guessed` means that the last
    condition before it was unknown. `condition()` gives that condition.
    """

    kind: str
    arguments: list[Any]
    site: Site
    step: int
    guessed: bool
    condition: Callable[[], Condition]


class PathOutcome(NamedTuple):
    """One path. `gave_up` is why it did not end; `doubt` is the first unknown condition or call on it."""

    value: Any
    gave_up: GiveUp | None
    doubt: str | None
    guesses: int
    reports: list[FailureReport]


class Waived(GiveUp):
    """The code came to the report at `Machine.waived`. The `if` around it ends there, and the run goes on."""


class Machine:
    def __init__(self) -> None:
        self.steps = MAX_STEPS
        self.lasting: dict[Any, Frame] = {}  # constants, and what the start of the program made
        self.changed_earlier: set[Any] = set()  # the variables that start each path as unknown
        self.waived: Site | None = None  # the report of a check that is to be passed over
        self._begin([])

    def _begin(self, plan: list[bool]) -> None:
        self._plan = plan
        self._taken: list[bool] = []
        self._quiet = False
        self.depth = 0
        self.doubt: str | None = None
        self.reports: list[FailureReport] = []
        self.variables: dict[Any, Frame] = {}  # the globals and statics of this path
        self.check: tuple[Callable[[Frame], Condition], Frame] | None = None
        self.guesses = 0
        self.guessed = False  # whether the latest condition needed a guess
        self.caller: Any = None  # the arguments of the latest call in the repository, which know their site

    def spend(self, steps: int) -> None:
        self.steps -= steps
        if self.steps < 0:
            raise OverBudget("it takes too many steps")

    @property
    def is_spent(self) -> bool:
        """Whether the latest run used up its steps or its work."""
        return self.steps < 0 or WORK.items > WORK.LIMIT

    def note(self, reason: str) -> None:
        """Something unknown was passed over."""
        if self.doubt is None and not self._quiet:
            self.doubt = reason

    def holds(self, value: Any, first: bool = False) -> bool:
        """The truth of a condition. An unknown one is `first` now, and the opposite on a later path."""
        value = truth(value)
        if type(value) is bool:
            return value
        if self._quiet:
            raise NeedsValue(value.reason)
        self.note(value.reason)
        count = len(self._taken)
        if count >= 3 * MAX_PATHS:
            raise OverBudget(f"too many conditions are unknown: {value.reason}")
        self._taken.append(count < len(self._plan) and self._plan[count])
        self.guesses += 1
        self.guessed = True
        return self._taken[-1] != first

    def quietly(self, evaluate: Callable[[Frame], Any], frame: Frame) -> Any:
        """A value that is not worth a guess or a failure, such as a part of a message."""
        saved = self._quiet, self.depth, self.check, self.guessed, self.caller, len(self.reports)
        self._quiet = True
        try:
            return evaluate(frame)
        except OverBudget:
            raise
        except Exception as error:
            return Opaque(as_give_up(error).reason)
        finally:
            self._quiet, self.depth, self.check, self.guessed, self.caller, count = saved
            del self.reports[count:]

    def report(self, kind: str, arguments: list[Any], site: Site) -> None:
        check = self.check if site[0] else None
        site = site if site[0] or not self.caller else self.caller.site
        if site == self.waived:
            raise Waived("the check that is passed over is not in an `if`")

        def condition() -> Condition:
            self.steps, WORK.items = MAX_STEPS // 10, 0
            try:
                found = self.quietly(*check) if check else None
            except OverBudget:
                found = None
            return found if type(found) is Condition else Condition()

        del self.reports[:-_MAX_REPORTS]
        self.reports.append(
            FailureReport(kind, arguments, site, MAX_STEPS - self.steps, self.guessed, condition)
        )

    def paths(self, run: Callable[[], Any]) -> Iterator[PathOutcome]:
        """Run once for each way through the unknown conditions. Past a budget, the last outcome gave up."""
        plan: list[bool] = []
        steps, WORK.items = MAX_STEPS, 0
        for _ in range(MAX_PATHS):
            self._begin(plan)
            self.steps = steps
            value = gave_up = None
            try:
                value = run()
            except Exception as error:
                gave_up = as_give_up(error)
            plan, steps, doubt = self._taken, self.steps, self.doubt
            yield PathOutcome(value, gave_up, doubt, len(plan), self.reports)
            while plan and plan[-1]:
                plan.pop()
            if not plan or isinstance(gave_up, OverBudget):
                return
            plan[-1] = True
        yield PathOutcome(None, OverBudget(f"it has too many paths: {doubt}"), doubt, len(plan), [])


def as_give_up(error: Exception) -> GiveUp:
    """Any failure of the interpreter is only a reason not to know."""
    if isinstance(error, GiveUp):
        return error
    if isinstance(error, RecursionError | MemoryError):
        return GiveUp("it is nested too deeply")
    failure = GiveUp(f"a value is used in a way that is not understood ({type(error).__name__})")
    failure.__cause__ = error
    return failure
