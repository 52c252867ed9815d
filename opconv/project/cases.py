"""A case with all that its place and its operator add to it."""

from functools import cached_property

from msgspec import Struct

from opconv.convert.casefile import CaseFile, Place
from opconv.model.case import Case, Tensor, Tool, tool_of
from opconv.model.walk import tensors
from opconv.operators.binding.binder import bind
from opconv.operators.chips import chip_of, runs_on
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Found, Signature

_NOWHERE = Place(0, 1)


class BoundCase(Struct, frozen=True, dict=True):
    """One case, as `stated` in its file and as bound to its operator.

    `home` is the file that the case first came from, which for a canonical case is not the one that was
    read. `chip` is that of the folder around `home`, and `signature` the one for that chip.
    """

    stated: Case
    case: Case
    home: str
    chip: str | None
    found: Found | None
    signature: Signature | None
    place: Place = _NOWHERE

    @property
    def is_bound(self) -> bool:
        """Whether the operands fit a signature."""
        return self.case is not self.stated

    @property
    def tool(self) -> Tool | None:
        return tool_of(self.stated)

    @cached_property
    def tensors(self) -> list[tuple[str, Tensor]]:
        return list(tensors(self.case))

    def runs_on(self, chip: str | None) -> bool:
        return runs_on(self.stated, self.chip, chip)


class Binder:
    """Binds the cases of one file. Without a file, each case is at home where its source says."""

    def __init__(self, catalog: Catalog, file: CaseFile | None = None) -> None:
        self._catalog, self._file = catalog, file or CaseFile("-", "canonical")
        self._known: dict[tuple[str, str, str], tuple[str | None, Found | None, Signature | None]] = {}

    def home(self, case: Case) -> str:
        stated = case.source.path if self._file.format == "canonical" and case.source else None
        return stated if stated and "\0" not in stated and len(stated) < 4096 else self._file.path

    def __call__(self, case: Case, place: Place = _NOWHERE) -> BoundCase:
        home = self.home(case)
        key = case.op, case.level, home
        if key not in self._known:
            chip, found = chip_of(home), self._catalog.find(*key)
            self._known[key] = chip, found, found.signature.on(chip) if found and found.signature else None
        chip, found, signature = self._known[key]
        bound = bind(case, signature) if signature else case
        return BoundCase(case, bound, home, chip, found, signature, place)


def bound_cases(catalog: Catalog, file: CaseFile) -> list[BoundCase]:
    return list(map(Binder(catalog, file), file.cases, file.places))
