"""Filling the gaps: reading the cases, deriving new ones that lint accepts, and writing them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.coverage.hits import check_chip
from opconv.generate.gaps import Filler, Filling, kernels_of
from opconv.generate.placing import Placer
from opconv.generate.targets import Unsafe
from opconv.migrate.files import Conversion, is_file_target, mirrored
from opconv.migrate.references import Surroundings
from opconv.migrate.saving import converted
from opconv.model.case import Case, Tool
from opconv.model.codec import encode_cases
from opconv.model.findings import Finding
from opconv.project.cases import Binder
from opconv.validators.engine import Job, Mapper, Targets, check, tools


def filled(
    job: Job,
    paths: Sequence[str],
    sources: Sequence[CaseSource],
    chip: str | None,
    to: Tool | None,
    mapper: Mapper = map,
) -> tuple[Filling, list[Finding]]:
    """New cases for the kernels in `paths` and those of the cases in `sources`, and what reading found."""
    catalog, chip = tools(job).catalog, chip and chip.lower()
    files: list[CaseFile] = list(filter(None, mapper(partial(_kernel_cases, job.options), sources)))
    known = [
        bound
        for file in files
        for bound in map(Binder(catalog, file.path, file.format == "canonical"), file.cases)
    ]
    folders = [folder for path in paths if Path(path).is_dir() for folder in catalog.operator_folders(path)]
    kernels = kernels_of(known, (found for folder in folders for found in catalog.definitions(folder)))
    read_back = partial(_read_back, job, _surroundings(job), to) if to else None
    filler = Filler(catalog, Placer(known, to), partial(_findings, job), read_back, chip)
    for kernel in kernels:
        filler.fill(kernel)
    check_chip(chip, filler.filling.chips)
    return filler.filling, [finding for file in files for finding in file.findings]


def in_own_files(job: Job, cases: Sequence[Case], output: Path, to: Tool) -> Conversion:
    """In a folder, each case goes to the unused file that was chosen for it, not to a customary one."""
    surroundings = _surroundings(job)
    if is_file_target(output, to):
        return converted(cases, output, to, surroundings)
    files: dict[Path, list[Case]] = {}
    for case in cases:
        (path,) = mirrored(output, _home(case), to, [""])
        files.setdefault(path, []).append(case)
    whole = converted([], output, to, surroundings)
    for path, group in files.items():
        whole.absorb(converted(group, path, to, surroundings))
    return whole


def _surroundings(job: Job) -> Surroundings:
    return Surroundings(job.settings, job.ops, plugins=False, run=job.run)


def _home(case: Case) -> str:
    assert case.source and case.source.path  # the placer gives every new case its file
    return case.source.path


def _read_back(job: Job, surroundings: Surroundings, to: Tool, case: Case) -> Case:
    conversion = converted([case], Path(_home(case)), to, surroundings)
    for text in conversion.texts.values():
        content = text.encode()
        source = CaseSource(_home(case), size=len(content), content=content)
        if (file := read_source(source, ReadOptions(to, limits=job.options.limits))) and file.cases:
            return file.cases[0]
    refusals = (loss.message for loss in conversion.losses.items if loss.kind == "refused")
    raise Unsafe(next(refusals, f"it cannot be written for {to}"))


def _kernel_cases(options: ReadOptions, source: CaseSource) -> CaseFile | None:
    """Workers hand back only what is needed."""
    file = read_source(source, options)
    if file is None:
        return None
    kernels = [case for case in file.cases if case.level == "kernel"]
    unread = [finding for finding in file.findings if finding.severity == "error"]
    return CaseFile(file.path, file.format, kernels, findings=unread)


def _findings(job: Job, case: Case) -> list[Finding]:
    line = encode_cases([case])
    source = CaseSource("new.jsonl", size=len(line), content=line)
    canonical = replace(job, options=ReadOptions("canonical", limits=job.options.limits))
    return [keyed.finding for keyed in check(canonical, Targets([source], [])).findings]
