"""Filling the gaps: reading the cases, deriving new ones that lint accepts, and writing them."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from opconv.convert.casefile import CaseFile
from opconv.convert.search import CaseSource
from opconv.generate.gaps import Filler, Filling, kernels_of
from opconv.generate.placing import Placer
from opconv.generate.trial import home_of
from opconv.migrate.files import Conversion, converted, is_file_target, mirrored
from opconv.model.case import Case, Tool
from opconv.model.findings import Finding
from opconv.project.cases import Binder
from opconv.project.hits import check_chip
from opconv.project.project import Project
from opconv.validators.engine import validate


def filled(
    project: Project, paths: Sequence[str], sources: Sequence[CaseSource], chip: str | None, to: Tool | None
) -> tuple[Filling, list[Finding]]:
    """New cases for the kernels in `paths` and those of the cases in `sources`, and what reading found."""
    validate(project.settings)
    catalog, chip = project.catalog, chip and chip.lower()
    files = list(filter(None, project.each(partial(_kernel_cases, project), sources, "Reading")))
    known = [bound for file in files for bound in map(Binder(catalog, file), file.cases)]
    folders = project.operator_folders(paths)
    kernels = kernels_of(known, (found for folder in folders for found in catalog.definitions(folder)))
    filler = Filler(project, Placer(known, to), to, chip)
    for kernel in kernels:
        filler.fill(kernel)
    check_chip(chip, filler.filling.chips)
    return filler.filling, [finding for file in files for finding in file.findings]


def in_own_files(project: Project, cases: Sequence[Case], output: Path, to: Tool) -> Conversion:
    """In a folder, each case goes to the unused file that was chosen for it, not to a customary one."""
    if is_file_target(output, to):
        return converted(project, cases, output, to)
    files: dict[Path, list[Case]] = {}
    for case in cases:
        (path,) = mirrored(output, home_of(case), to, [""])
        files.setdefault(path, []).append(case)
    whole = converted(project, [], output, to)
    for path, group in files.items():
        whole.absorb(converted(project, group, path, to))
    return whole


def _kernel_cases(project: Project, source: CaseSource) -> CaseFile | None:
    """Workers hand back only what is needed."""
    file = project.read(source)
    if file is None:
        return None
    kernels = [case for case in file.cases if case.level == "kernel"]
    unread = file.errors
    return CaseFile(file.path, file.format, kernels, findings=unread)
