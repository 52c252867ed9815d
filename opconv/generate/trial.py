"""Trying a new case before it is kept: by lint, and through the file that it will be written to."""

from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.generate.targets import Unsafe
from opconv.migrate.files import converted
from opconv.model.case import Case, Tool
from opconv.model.findings import Finding
from opconv.project.project import Project
from opconv.validators.engine import Linter, check_cases


def home_of(case: Case) -> str:
    assert case.source and case.source.path  # the placer gives every new case its file
    return case.source.path


def read_back(project: Project, case: Case, to: Tool) -> Case:
    conversion = converted(project, [case], None, to)
    for text in conversion.texts.values():
        source = CaseSource(home_of(case), size=len(content := text.encode()), content=content)
        if (file := read_source(source, ReadOptions(to, limits=project.options.limits))) and file.cases:
            return file.cases[0]
    refusals = (loss.message for loss in conversion.losses.items if loss.kind == "refused")
    raise Unsafe(next(refusals, f"it cannot be written for {to}"))


def lint_findings(project: Project, case: Case) -> list[Finding]:
    return [keyed.finding for keyed in check_cases(Linter(project), [case]).findings]
