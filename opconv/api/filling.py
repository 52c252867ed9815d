"""Filling the gaps: reading the cases, deriving new ones that lint accepts, and writing them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from opconv.api.migrating import write_cases
from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.losses import Losses
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.convert.writing import Target, is_file_target, mirrored
from opconv.coverage.fill.gaps import Filler, Filling, kernels_of
from opconv.coverage.fill.placing import Placer
from opconv.model.case import Case
from opconv.model.codec import encode_cases
from opconv.model.findings import Finding
from opconv.operators.binder import Binder
from opconv.support.errors import OpconvError
from opconv.support.words import shown
from opconv.validators.engine import Job, Mapper, Targets, check, tools


def filled(
    job: Job,
    paths: Sequence[str],
    sources: Sequence[CaseSource],
    chip: str | None,
    to: str | None,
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
    filler = Filler(catalog, Placer(known, to), partial(_findings, job), chip)
    for kernel in kernels:
        filler.fill(kernel)
    declared = filler.filling.chips
    if chip and declared and declared.isdisjoint((chip, None)):
        others = ", ".join(sorted(filter(None, declared)))
        raise OpconvError(f"no operator here declares the chip {shown(chip)}, only {others}")
    return filler.filling, [finding for file in files for finding in file.findings]


def write_filled(
    cases: Sequence[Case], output: Path, to: Target, ops: Sequence[Path], protected: Sequence[Path]
) -> Losses:
    """In a folder, each case goes to the unused file that was chosen for it, not to a customary one."""
    files: dict[Path, list[Case]] = {}
    for case in cases:
        home = (case.source and case.source.path) or ""
        (path,) = (output,) if is_file_target(output, to) else mirrored(output, home, to, [""])
        files.setdefault(path, []).append(case)
    losses = Losses()
    for path, group in files.items():
        losses.absorb(write_cases(group, path, to, ops=ops, protected=protected))
    return losses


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
