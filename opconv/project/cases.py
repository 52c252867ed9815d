"""Binding the cases of one file, each to the signature that applies where it came from."""

from msgspec import Struct

from opconv.model.case import Case
from opconv.operators.binding.binder import bind
from opconv.operators.chips import chip_of
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Found, Signature


class Bound(Struct, frozen=True, gc=False):
    """One case, as `stated` in its file and as bound. `signature` is the one for the chip of `home`."""

    stated: Case
    case: Case
    home: str
    found: Found | None
    signature: Signature | None


class Binder:
    """For a canonical file, a case's home is where it first came from; otherwise the file itself."""

    def __init__(self, catalog: Catalog, path: str, canonical: bool) -> None:
        self._catalog, self._path, self._canonical = catalog, path, canonical
        self._known: dict[tuple[str, str, str], tuple[Found | None, Signature | None]] = {}

    def home(self, case: Case) -> str:
        stated = case.source.path if self._canonical and case.source else None
        return stated if stated and "\0" not in stated and len(stated) < 4096 else self._path

    def __call__(self, case: Case) -> Bound:
        home = self.home(case)
        key = case.op, case.level, home
        if key not in self._known:
            found = self._catalog.find(*key)
            self._known[key] = found, found.signature.on(chip_of(home)) if found and found.signature else None
        found, signature = self._known[key]
        return Bound(case, bind(case, signature) if signature else case, home, found, signature)
