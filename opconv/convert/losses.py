"""What a written file does not say, found by reading it back."""

from collections.abc import Sequence
from typing import Literal

from msgspec import Struct

from opconv.convert.casefile import Remark, Unreadable
from opconv.language import join_messages, tr
from opconv.model.case import Case
from opconv.model.diff import MISSING, changes
from opconv.model.findings import Finding
from opconv.support.words import printable, shown

Kind = Literal["dropped", "approximated", "refused"]


class Loss(Struct, frozen=True, gc=False):
    path: str
    case: str
    field: str | None
    kind: Kind
    message: str


class NeedsEntry(Unreadable):
    """A refusal with the lines to write in the settings."""

    entry: tuple[str, ...] = ()


class Losses(Struct):
    """The losses of one output file, how many cases it holds, and what its tool will object to."""

    items: list[Loss] = []
    written: int = 0
    objections: list[Finding] = []
    lines: dict[str, list[str]] = {}  # of each message that ends in an entry for the settings

    def object_to(self, case: Case, remark: Remark) -> None:
        message = tr("as written, {message}", message=remark.message)
        self.objections.append(
            Finding(remark.rule, "warning", message, _path(case), case=case.name, field=remark.field)
        )

    def add(self, case: Case, field: str | None, kind: Kind, message: str, entry: Sequence[str] = ()) -> None:
        """Users' text in the message starts no line; each line of `entry` does."""
        lines = [printable(message), *("  " + printable(line) for line in entry)]
        text = join_messages("\n", lines)
        if entry:
            self.lines[text] = lines
        self.items.append(Loss(_path(case), case.name, field, kind, text))

    def absorb(self, other: "Losses") -> None:
        self.items += other.items
        self.objections += other.objections
        self.lines |= other.lines
        self.written += other.written

    def refuse(self, case: Case, error: Unreadable) -> None:
        entry = error.entry if isinstance(error, NeedsEntry) else ()
        self.add(case, error.remark.field, "refused", error.remark.message, entry)

    def compare(self, case: Case, read_back: Case) -> None:
        self.written += 1
        for field, old, new in changes(case, read_back):
            if new is MISSING:
                self.add(case, field, "dropped", tr("the file cannot state {old}", old=shown(old)))
            else:
                was = tr("nothing") if old is MISSING else shown(old)
                self.add(case, field, "approximated", tr("{was} becomes {new}", was=was, new=shown(new)))


def _path(case: Case) -> str:
    return (case.source and case.source.path) or "-"
