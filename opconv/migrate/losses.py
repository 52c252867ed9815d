"""Writing migrated cases, so that each is compared with its source and not only with itself."""

import re
from collections.abc import Sequence
from itertools import count

from msgspec.structs import replace

from opconv.convert.atk.head import identity
from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.losses import Losses
from opconv.migrate.plan import Move
from opconv.model.case import Case, Tool

_ID = re.compile(r"_(0|[1-9][0-9]{0,17})")
_NO_REFERENCE = Remark(
    "nothing-compared", "name", "the cases name no reference; ATK needs a torch function or an api_type"
)


class Ledger(Losses):
    """The losses of one file, whose cases may come straight from their format or by a move."""

    moves: dict[int, Move] = {}
    renamed: dict[int, Case] = {}

    def admit(self, entries: Sequence[Case | Move], to: Tool) -> list[Case]:
        """The cases to write, with the unique names, or ATK's ids, that the tool requires.

        Repeats that a file already had are kept, unless the tool refuses them.
        """
        owners: dict[str, str | None] = {}
        for entry in entries:
            if isinstance(entry, Case):
                owners.setdefault(_identity(entry.name, to), _file_of(entry))
        numbers, cases, is_told = count(), [], False

        loaded: set[tuple[str, str]] = set()

        def is_refused_repeat(case: Case) -> bool:
            if to != "atk":
                return False
            is_repeat = (key := identity(case)) in loaded
            loaded.add(key)
            return is_repeat

        def named(case: Case, name: str | None) -> Case:
            while name is None or _identity(name, to) in owners:
                name = f"{case.op if to == 'atk' else case.name}_{next(numbers)}"
            owners[_identity(name, to)] = None
            return replace(case, name=name)

        for entry in entries:
            if isinstance(entry, Move):
                case = entry.written
                fits = to != "atk" or _ID.fullmatch(case.name.removeprefix(case.op))
                cases.append(named(case, case.name if fits else None))
                self.moves[id(cases[-1])] = entry
                if to == "atk" and case.reference is None and not is_told:
                    self.object_to(entry.bound.stated, _NO_REFERENCE)
                    is_told = True
            elif to == "msopst" or (
                owners[_identity(entry.name, to)] == _file_of(entry) and not is_refused_repeat(entry)
            ):
                cases.append(entry)  # msOpST's writer names whole entries
            else:
                cases.append(named(entry, None))
                self.renamed[id(cases[-1])] = entry
        return cases

    def refuse(self, case: Case, error: Unreadable) -> None:
        move = self.moves.get(id(case))
        Losses.refuse(self, move.bound.stated if move else self.renamed.get(id(case), case), error)

    def compare(self, case: Case, read_back: Case) -> None:
        move = self.moves.get(id(case))
        if move is None:
            Losses.compare(self, self.renamed.get(id(case), case), read_back)
            return
        self.written += 1
        for note in move.losses(read_back):
            self.add(move.bound.stated, *note)


def _file_of(case: Case) -> str | None:
    return case.source.path if case.source else None


def _identity(name: str, to: Tool) -> str:
    return name.rpartition("_")[2] if to == "atk" else name
