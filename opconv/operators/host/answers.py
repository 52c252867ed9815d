"""What an operator's own code says of a call."""

from pathlib import Path

from msgspec import Struct

from opconv.language import join_messages, tr, tr_later

_MOST_VALUES = 6
Site = tuple[str, int]  # a file and a line


class Evaluation(Struct, frozen=True):
    """How to run the checks. The one at `waived` is passed over.

    If it `is_search` for a good case, a long tiling that refuses is not run again for every other guess at
    what is unknown. That is far faster, but too unsure for a finding.
    """

    waived: Site | None = None
    is_search: bool = False


IN_FULL = Evaluation()


class Accepted(Struct, frozen=True):
    """No check refuses the call. `doubt` is the first unknown thing on the way, if there was one."""

    doubt: str | None = None

    @property
    def complete(self) -> bool:
        """Whether the checks ran to the end with nothing unknown."""
        return self.doubt is None


class Refused(Struct, frozen=True):
    """Every path refuses the call.

    `message` is the author's own, with its arguments filled in; it is empty if the check logs nothing.
    `values` are the operands of the check's condition: each one's source text, and its value.
    `step` says how far the code got before it refused.
    """

    path: Path
    line: int
    message: str
    values: tuple[tuple[str, str], ...] = ()
    step: int = 0
    decided_at: int = 0  # where in the condition the part that decided it begins
    compared: tuple[int, ...] = ()  # the two integers of that part, if it is such a comparison

    @property
    def operands(self) -> str:
        pairs = self.values[:_MOST_VALUES]
        return join_messages(
            tr(", "), (tr("{text} is {value}", text=text, value=value) for text, value in pairs)
        )

    @property
    def why(self) -> str:
        """The author's message, or else the values in the condition. It may be empty."""
        return self.message or self.operands

    @property
    def site(self) -> Site:
        """What tells one check from another."""
        return str(self.path), self.line


class Undecided(Struct, frozen=True):
    """The code could not be followed, or there is none. `path` and `line` are where it was lost."""

    reason: str
    path: Path | None = None
    line: int | None = None


HostAnswer = Accepted | Refused | Undecided
NOT_BOUND = Undecided(tr_later("the case does not fit the operator's parameters"))
