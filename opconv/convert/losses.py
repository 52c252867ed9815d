"""What a written file does not say, found by reading it back."""

from typing import Literal

from msgspec import Struct

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.meaning import MISSING, changes
from opconv.model.case import Case
from opconv.model.findings import Finding
from opconv.support.words import shown


class Loss(Struct, frozen=True):
    path: str
    case: str
    field: str | None
    kind: Literal["dropped", "approximated", "refused"]
    message: str


class Losses(Struct):
    """The losses of one output file, how many cases it holds, and what its tool will object to."""

    items: list[Loss] = []
    written: int = 0
    objections: list[Finding] = []

    def object_to(self, case: Case, remark: Remark) -> None:
        message = f"as written, {remark.message}"
        self.objections.append(
            Finding(remark.rule, "warning", message, _path(case), case=case.name, field=remark.field)
        )

    def refuse(self, case: Case, error: Unreadable) -> None:
        self.items.append(Loss(_path(case), case.name, error.remark.field, "refused", error.remark.message))

    def compare(self, case: Case, read_back: Case) -> None:
        self.written += 1
        for field, old, new in changes(case, read_back):
            if new is MISSING:
                loss = Loss(_path(case), case.name, field, "dropped", f"the file cannot state {shown(old)}")
            else:
                was = "nothing" if old is MISSING else shown(old)
                loss = Loss(_path(case), case.name, field, "approximated", f"{was} becomes {shown(new)}")
            self.items.append(loss)


def _path(case: Case) -> str:
    return (case.source and case.source.path) or "-"
