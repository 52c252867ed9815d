"""Writing migrated cases, so that each is compared with its source and not only with itself."""

from collections.abc import Hashable, Sequence
from itertools import count

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.formats import TOOLS
from opconv.convert.losses import Losses
from opconv.migrate.plan import Move
from opconv.model.case import Case, Tool


class Ledger(Losses):
    """The losses of one file, whose cases may be migrated or in the tool's terms already."""

    moves: dict[int, Move] = {}
    renamed: dict[int, Case] = {}

    def admit(self, entries: Sequence[Case | Move], to: Tool) -> list[Case]:
        """The cases to write, with the unique names that the tool requires.

        Repeats that a file already had are kept, unless the tool refuses them.
        """
        conventions = TOOLS[to].conventions()
        key_of = conventions.name_key
        owners: dict[str, str | None] = {}
        for entry in entries:
            if isinstance(entry, Case):
                owners.setdefault(key_of(entry.name), _file_of(entry))
        numbers, cases, is_told = count(), [], False
        loaded: set[Hashable] = set()

        def is_refused_repeat(case: Case) -> bool:
            is_repeat = (key := conventions.repeat_key(case)) is not None and key in loaded
            loaded.add(key)
            return is_repeat

        def named(case: Case, name: str | None) -> Case:
            while name is None or key_of(name) in owners:
                name = conventions.numbered_name(case, next(numbers))
            owners[key_of(name)] = None
            return replace(case, name=name)

        for entry in entries:
            if isinstance(entry, Move):
                case = entry.written
                cases.append(named(case, case.name if conventions.takes_name(case) else None))
                self.moves[id(cases[-1])] = entry
                if conventions.without_reference and case.reference is None and not is_told:
                    self.object_to(entry.bound.stated, conventions.without_reference)
                    is_told = True
            elif conventions.writer_names_cases or (
                owners[key_of(entry.name)] == _file_of(entry) and not is_refused_repeat(entry)
            ):
                cases.append(entry)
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
