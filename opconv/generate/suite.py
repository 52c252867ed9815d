"""The cases of one operator, old and new. A new one is tried before it is kept."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from msgspec.structs import replace

from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.generate.placing import name_for, placed, unused_name
from opconv.generate.starts.sketch import SourceSketch
from opconv.generate.starts.sources import sketches_of
from opconv.generate.targets import Unsafe
from opconv.language import tr
from opconv.migrate.files import converted
from opconv.model.case import Case, Tool
from opconv.model.names import kernel_names
from opconv.operators.chips import arch_folder, chip_of
from opconv.operators.declared.signature import Found, Signature
from opconv.project.cases import Binder, BoundCase
from opconv.project.ci_layout import table_folder
from opconv.project.hits import is_meant_for
from opconv.project.project import Project
from opconv.validators.engine import Linter, check_cases


class Tried(NamedTuple):
    """A case without a lint error. `bound` is what it will be once it is written and read again."""

    case: Case
    bound: BoundCase
    warnings: frozenset[str]


class Suite:
    def __init__(self, project: Project, found: Found, cases: Sequence[BoundCase], to: Tool | None) -> None:
        self.project, self.found, self.to = project, found, to
        self.cases = list(cases)
        self.new: list[Case] = []
        self._origins: dict[str, str] = {}
        self._names = {one.stated.name for one in cases}
        self._binder = Binder(project.catalog)
        self.sketches = cache(self._read_sketches)

    def _read_sketches(self, signature: Signature, chip: str | None) -> list[SourceSketch]:
        return sketches_of(self.found.folder, signature, arch_folder(chip)) if self.found.own_folder else []

    def meant_for(self, chip: str | None) -> list[BoundCase]:
        return [one for one in self.cases if is_meant_for(one, chip)]

    def origin(self, donor: BoundCase) -> str:
        """For the note of a case that is derived from this one. A new case passes on its own."""
        return self._origins.get(donor.stated.name, f"derived from {donor.stated.name}")

    def home(self, chip: str | None) -> str:
        """A file in the folder where the chip's cases belong."""
        if not self.found.own_folder:
            return self.cases[0].home
        return (table_folder(self.found.folder, chip) / "-").as_posix()

    def blank(self, signature: Signature, chip: str | None) -> Case:
        """A case without arguments, where a first one belongs."""
        folder, op = self.found.folder, signature.op
        if signature.level == "kernel":
            op = kernel_names(op, folder.name, signature.interfaces)[0]
        home, case = self.home(chip), Case("new", op, signature.level)
        return placed(
            case, BoundCase(case, case, home, chip_of(home), self.found, None), chip, False, self.to
        )

    def tried(self, case: Case, words: Sequence[str] = (), to: Tool | None = None) -> Tried:
        """Named after the `words` too. With `to`, it must suit that tool even in a canonical file."""
        case = replace(case, name=unused_name(name_for(case, words), self._names))
        found = self._binder(case).found
        if found is None or found.folder != self.found.folder:
            raise Unsafe(tr("a new case would be taken for another copy of the operator"))
        to = self.to or to
        written = _read_back(self.project, case, to) if to else case
        findings = [keyed.finding for keyed in check_cases(Linter(self.project), [written]).findings]
        if error := next((finding for finding in findings if finding.severity == "error"), None):
            raise Unsafe(tr("lint would report {rule}: {message}", rule=error.rule, message=error.message))
        warnings = frozenset(finding.rule for finding in findings if finding.severity == "warning")
        return Tried(case, self._binder(replace(written, name=case.name)), warnings)

    def keep(self, tried: Tried, origin: str) -> None:
        self.new.append(tried.case)
        self.cases.append(tried.bound)
        self._names.add(tried.case.name)
        self._origins[tried.case.name] = origin


def home_of(case: Case) -> str:
    assert case.source and case.source.path  # every new case is given its file
    return case.source.path


def _read_back(project: Project, case: Case, to: Tool) -> Case:
    conversion = converted(project, [case], None, to)
    for text in conversion.texts.values():
        source = CaseSource(home_of(case), size=len(content := text.encode()), content=content)
        if (file := read_source(source, ReadOptions(to, limits=project.options.limits))) and file.cases:
            return file.cases[0]
    refusals = (loss.message for loss in conversion.losses.items if loss.kind == "refused")
    raise Unsafe(next(refusals, tr("it cannot be written for {to}", to=to)))
