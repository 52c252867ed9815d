"""What a rule is given to look at, and what it gives back."""

from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from opconv.convert.casefile import CaseFile
from opconv.model.fix import Fix
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.combinations import CannotRead
from opconv.operators.declared.readers.text import MAX_SOURCE_BYTES, read_text
from opconv.operators.host.answers import HostAnswer
from opconv.project.cases import BoundCase, bound_cases
from opconv.project.project import Project
from opconv.support.settings import Settings


class Problem(NamedTuple):
    """What a rule found. A `doubtful` one is reported a grade milder than its rule.

    The message is part of what baselines match on, so it holds no line number and no path; `help` may.
    `path` and `line` are for a problem that is not in a case. `same_as` names the rules that find the same
    fault if they report the case too.
    """

    message: str
    help: str | None = None
    field: str | None = None
    subject: BoundCase | None = None
    doubtful: bool = False
    line: int | None = None
    path: Path | None = None
    fixes: tuple[Fix, ...] = ()
    same_as: frozenset[str] = frozenset()

    def with_fix(self, field: str, value: Any) -> "Problem":
        """Offer `--unsafe-fixes` a new value for a field of the subject's `stated` case."""
        return self._replace(fixes=(*self.fixes, Fix(field, value)))


def problem_in(
    subject: BoundCase, field: str | None, message: str, help: str | None = None, doubtful: bool = False
) -> Problem:
    return Problem(message, help, field, subject, doubtful)


class CheckedFile:
    """A case file with each case bound."""

    def __init__(self, project: Project, file: CaseFile) -> None:
        self.file, self.path = file, Path(file.path)
        self.catalog, self.settings = project.catalog, project.settings
        self.own_code = project.own_code
        self.subjects = bound_cases(self.catalog, file)

    @cached_property
    def answers(self) -> list[tuple[BoundCase, HostAnswer]]:
        """What its operator's own code says of each case that has a definition."""
        judge, path = self.own_code.judge, self.file.path
        return [(subject, judge(subject, path)) for subject in self.subjects if subject.signature]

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
