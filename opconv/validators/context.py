"""What a rule is given to look at, and what it gives back."""

from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct

from opconv.convert.casefile import CaseFile, Place
from opconv.model.case import Case, Tensor
from opconv.model.walk import tensors
from opconv.operators.chips import chip_of
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.text import MAX_SOURCE_BYTES, read_text
from opconv.operators.declared.signature import Found, Signature
from opconv.project.cases import Binder
from opconv.support.settings import Settings


class Problem(NamedTuple):
    """What a rule found. A `doubtful` one is reported a grade milder than its rule.

    The message is part of what baselines match on, so it holds no line number and no path; `help` may.
    `path` and `line` are for a problem that is not in a case.
    """

    message: str
    help: str | None = None
    field: str | None = None
    subject: "Subject | None" = None
    doubtful: bool = False
    line: int | None = None
    path: Path | None = None


class Subject(Struct, frozen=True, gc=False):
    """One case, as read and as bound to its operator. `signature` is the one for the file's chip."""

    case: Case
    bound: Case
    place: Place
    found: Found | None
    signature: Signature | None
    tensors: list[tuple[str, Tensor]]

    def problem(
        self, field: str | None, message: str, help: str | None = None, doubtful: bool = False
    ) -> Problem:
        return Problem(message, help, field, self, doubtful)


class CheckedFile:
    """A case file with each case bound."""

    def __init__(self, file: CaseFile, catalog: Catalog, settings: Settings) -> None:
        self.file, self.catalog, self.settings = file, catalog, settings
        self.path, self.format = Path(file.path), file.format
        self.chip = chip_of(self.path)
        self.subjects: list[Subject] = []
        binder = Binder(catalog, file.path, file.format == "canonical")
        self.home = binder.home
        for case, place in file.placed():
            one = binder(case)
            self.subjects.append(
                Subject(case, one.case, place, one.found, one.signature, list(tensors(one.case)))
            )

    @cached_property
    def operator_folder(self) -> Path | None:
        return self.catalog.operator_folder(self.path)


class CheckedFolder(NamedTuple):
    """An operator folder, for rules about its definition and README."""

    path: Path
    catalog: Catalog
    settings: Settings


def python_source(folder: Path) -> str:
    """The text of the plugins in a folder. It is searched for words, never run."""
    texts = []
    for path in sorted(folder.glob("*.py")):
        try:
            texts.append(read_text(path, MAX_SOURCE_BYTES))
        except CannotRead:
            continue
    return "\n".join(texts)
