"""Writing migrated cases, so that each is compared with its source and not only with itself."""

import re
from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.losses import Losses
from opconv.convert.migration.moves import Move
from opconv.convert.migration.targets import Tool
from opconv.model.case import Case

_ID = re.compile(r"_(0|[1-9][0-9]{0,17})")
_NO_REFERENCE = Remark(
    "nothing-compared", "name", "the cases name no reference; ATK needs a torch function or an api_type"
)


class Ledger(Losses):
    """The losses of one file, whose cases may come straight from their format or by a move."""

    moves: dict[int, Move] = {}

    def admit(self, entries: Sequence[Case | Move], to: Tool) -> list[Case]:
        """The cases to write. Moved ones get the unique names, or ATK's ids, that the tool requires."""
        taken = {_identity(entry.name, to) for entry in entries if isinstance(entry, Case)}
        numbers, cases, is_told = count(), [], False
        for entry in entries:
            if isinstance(entry, Case):
                cases.append(entry)
                continue
            case = entry.written
            stem = case.op if to == "atk" else case.name
            name = case.name if to != "atk" or _ID.fullmatch(case.name.removeprefix(stem)) else None
            while name is None or _identity(name, to) in taken:
                name = f"{stem}_{next(numbers)}"
            taken.add(_identity(name, to))
            cases.append(replace(case, name=name))
            self.moves[id(cases[-1])] = entry
            if to == "atk" and case.reference is None and not is_told:
                self.object_to(entry.bound.stated, _NO_REFERENCE)
                is_told = True
        return cases

    def refuse(self, case: Case, error: Unreadable) -> None:
        move = self.moves.get(id(case))
        Losses.refuse(self, move.bound.stated if move else case, error)

    def compare(self, case: Case, read_back: Case) -> None:
        move = self.moves.get(id(case))
        if move is None:
            Losses.compare(self, case, read_back)
            return
        self.written += 1
        for note in move.losses(read_back):
            self.add(move.bound.stated, *note)


def _identity(name: str, to: Tool) -> str:
    return name.rpartition("_")[2] if to == "atk" else name
