"""The cases that the settings excuse from a rule."""

from collections.abc import Callable, Iterator, Sequence

from opconv.language import tr
from opconv.model.findings import Finding
from opconv.project.project import Project
from opconv.support.files import shown_path
from opconv.support.settings import SETTINGS_FILES, Excuse
from opconv.support.words import shown
from opconv.validators.baseline import Keyed


def without_excused(
    project: Project, findings: Sequence[Keyed], relative: Callable[[str], str]
) -> tuple[list[Keyed], list[Excuse]]:
    """The findings that no excuse covers, and the excuses that cover none."""
    excuses = {
        (relative(str(project.folder / excuse.path)), excuse.case, excuse.rule): excuse
        for excuse in project.settings.lint.excuse
    }
    keys = [(relative(k.finding.path), k.finding.case, k.finding.rule) for k in findings]
    used = set(keys)
    left = [keyed for keyed, key in zip(findings, keys, strict=True) if key not in excuses]
    return left, [excuse for key, excuse in excuses.items() if key not in used]


def unused_excuses(project: Project, excuses: Sequence[Excuse]) -> Iterator[Finding]:
    path = next((project.folder / name for name in SETTINGS_FILES if (project.folder / name).is_file()), None)
    for excuse in excuses:
        case, file = shown(excuse.case, 200), shown(excuse.path, 200)
        message = tr(
            "the case {case} in {file} is excused from {rule}, but has no such finding",
            case=case,
            file=file,
            rule=excuse.rule,
        )
        help = tr("delete the excuse, or correct its path and case")
        yield Finding("unused-excuse", "warning", message, shown_path(path or project.folder), help=help)
