"""Filling the gaps: reading the cases, making new ones operator by operator, and writing them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from opconv.convert.casefile import CaseFile
from opconv.convert.formats import traits_of
from opconv.convert.search import CaseSource
from opconv.coverage.cells import documented_dtypes
from opconv.generate.apis import ApiFiller, stated_dtypes
from opconv.generate.combinations import CombinationFiller, hits, label
from opconv.generate.depth.filling import DepthFiller
from opconv.generate.placing import unused_name
from opconv.generate.refusals import RefusalFiller
from opconv.generate.request import Request
from opconv.generate.suite import Suite, home_of
from opconv.language import tr
from opconv.migrate.files import Conversion, is_file_target, mirrored
from opconv.model.case import Case, Level, Tool
from opconv.model.findings import Finding
from opconv.model.names import operator_key
from opconv.operators.chips import arch_folder
from opconv.operators.declared.signature import Found, Signature
from opconv.project.cases import Binder, BoundCase
from opconv.project.hits import can_cover, check_chip, declared_by_chip
from opconv.project.project import Project
from opconv.validators.engine import validate

_OPERATOR_BYTES = 150_000  # filling an operator takes about as long as reading so much


class Gap(NamedTuple):
    """A kernel's combination or an API's dtype that is still missing, and why."""

    op: str
    folder: Path
    chip: str | None
    combination: str
    reason: str


class Filling(Struct):
    """`declared` and `stated` count the combinations on the chips asked for, before any was filled."""

    cases: list[Case] = []
    gaps: list[Gap] = []
    disabled: list[Gap] = []  # these have a case, so they are no gap to fill
    declared: int = 0
    stated: int = 0


class _Subject(NamedTuple):
    """One copy of a kernel or an API, with its cases."""

    found: Found
    cases: list[BoundCase]

    @property
    def size(self) -> int:
        return _OPERATOR_BYTES


def filled(
    project: Project, paths: Sequence[str], sources: Sequence[CaseSource], request: Request
) -> tuple[Filling, list[Finding]]:
    """New cases for the operators in `paths` and those of the cases in `sources`, and what reading found."""
    request.check()
    validate(project.settings)
    catalog = project.catalog
    files = list(filter(None, project.each(partial(_cases_at, project, request.level), sources, "Reading")))
    known = [bound for file in files for bound in map(Binder(catalog, file), file.cases)]
    declared = (
        found for folder in project.operator_folders(paths) for found in _declared(project, folder, request)
    )
    subjects = _subjects(known, declared)
    check_chip(request.chip, (chip for one in subjects for chip in declared_by_chip(one.found)))
    whole, names = Filling(), {one.stated.name for one in known}
    for part in project.each(partial(_fill, project, request), subjects, "Filling"):
        for case in part.cases:  # two copies of an operator would give their cases the same names
            whole.cases.append(replace(case, name=unused_name(case.name, names)))
            names.add(whole.cases[-1].name)
        whole.gaps += part.gaps
        whole.disabled += part.disabled
        whole.declared += part.declared
        whole.stated += part.stated
    return whole, [finding for file in files for finding in file.findings]


def _declared(project: Project, folder: Path, request: Request) -> list[Found]:
    if request.level == "kernel":
        return project.catalog.definitions(folder)
    apis = (api for api in project.catalog.apis(folder) if isinstance(api, Signature))
    return [Found(api, None, folder, own_folder=True) for api in apis]


def _subjects(cases: Iterable[BoundCase], declared: Iterable[Found]) -> list[_Subject]:
    subjects: dict[tuple[Path, str], _Subject] = {}
    for found, case in [*((found, None) for found in declared), *((one.found, one) for one in cases)]:
        if found and found.signature:
            key = found.folder, operator_key(found.signature.op)
            subjects.setdefault(key, _Subject(found, [])).cases.extend([case] if case else [])
    return [subjects[key] for key in sorted(subjects)]


def _fill(project: Project, request: Request, subject: _Subject) -> Filling:
    suite = Suite(project, subject.found, subject.cases, request.to)
    return _fill_kernel(suite, request) if request.level == "kernel" else _fill_api(suite, request)


def _fill_api(suite: Suite, request: Request) -> Filling:
    signature, chip = suite.found.signature, request.chip
    assert signature
    declared, filler = documented_dtypes(signature), ApiFiller(suite, signature, chip)
    stated = stated_dtypes(suite.meant_for(chip), signature).intersection(declared)
    refusing = [RefusalFiller(suite, signature, chip, chip).fill] if request.refusals else []
    _until_nothing_is_added(suite, [filler.fill, *refusing])
    gaps = [Gap(signature.op, suite.found.folder, chip, *left) for left in filler.left.items()]
    return Filling(suite.new, gaps, declared=len(declared), stated=len(stated))


def _fill_kernel(suite: Suite, request: Request) -> Filling:
    filling, declared, folder = Filling(suite.new), declared_by_chip(suite.found), suite.found.folder
    fillers, steps = {}, list[Callable[[], None]]()
    # A case in an arch folder may serve several chips, so those go first.
    for chip in sorted(declared, key=lambda chip: not arch_folder(chip)):
        if request.chip is not None and chip not in (request.chip, None):
            continue
        signature, counted_for = declared[chip], chip or request.chip
        cases = [one for one in suite.meant_for(counted_for) if not one.stated.expect]
        stated = hits(cases, signature)
        filling.declared += len(signature.combinations)
        filling.stated += len(stated)
        for place in sorted(stated - hits([one for one in cases if can_cover(one.stated)], signature)):
            reason = tr("its case is disabled, perhaps for a reason")
            filling.disabled.append(Gap(signature.op, folder, chip, label(signature, place), reason))
        fillers[chip] = CombinationFiller(suite, signature, chip, counted_for)
        steps += fillers[chip].fill, *_further_steps(request, suite, signature, chip)
    _until_nothing_is_added(suite, steps)
    for chip, filler in fillers.items():
        filling.gaps += [Gap(declared[chip].op, folder, chip, *left) for left in filler.left.items()]
    return filling


def _further_steps(
    request: Request, suite: Suite, signature: Signature, chip: str | None
) -> Iterator[Callable[[], None]]:
    if request.depth != "dtypes":
        deeper = DepthFiller(suite, signature, chip, chip or request.chip)
        yield deeper.fill_edges
        if request.depth == "pairs":
            yield deeper.fill_pairs
    if request.refusals:
        yield RefusalFiller(suite, signature, chip, chip or request.chip).fill


def _until_nothing_is_added(suite: Suite, steps: list[Callable[[], None]]) -> None:
    """A new case may be the start of another. The last round is what a second `fill` would do."""
    count = -1
    while count < len(suite.new):
        count = len(suite.new)
        for step in steps:
            step()


def in_own_files(project: Project, cases: Sequence[Case], output: Path, to: Tool) -> Conversion:
    """In a folder, each case goes to the unused file that was chosen for it, not to a customary one."""
    if is_file_target(output, to):
        return _converted(project, cases, output, to)
    files: dict[Path, list[Case]] = {}
    for case in cases:
        (path,) = mirrored(output, home_of(case), to, [""])
        files.setdefault(path, []).append(case)
    whole = Conversion(output, to, None, False, project)
    for path, group in files.items():
        whole.absorb(_converted(project, group, path, to))
    whole.finish()
    return whole


def _converted(project: Project, cases: Sequence[Case], path: Path, to: Tool) -> Conversion:
    conversion = Conversion(path, to, None, True, project, traits_of(to).is_run_by_ci)
    conversion.add(CaseFile("-", "canonical", list(cases)))
    conversion.finish()
    conversion.waiting.clear()  # or a conversion that absorbs this one would write them again
    return conversion


def _cases_at(project: Project, level: Level, source: CaseSource) -> CaseFile | None:
    """Workers hand back only what is needed."""
    file = project.read(source)
    if file is None:
        return None
    cases = [case for case in file.cases if case.level == level]
    return CaseFile(file.path, file.format, cases, findings=file.errors)
