"""The options of every command that reads cases, and the files that they lead to."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Protocol, TypeVar

import typer

from opconv.cli.console import with_progress
from opconv.convert.formats import FormatName
from opconv.convert.overwriting import check_report
from opconv.convert.reading import read_options
from opconv.convert.search import CaseSource, find_sources
from opconv.support.files import refuse_overwrite
from opconv.support.pool import default_jobs, ordered_map
from opconv.support.settings import find_settings

if TYPE_CHECKING:
    from opconv.operators.declared.catalog import Catalog


class Sized(Protocol):
    @property
    def size(self) -> int: ...


Item = TypeVar("Item", bound=Sized)
Result = TypeVar("Result")


Paths = Annotated[
    list[str], typer.Argument(metavar="PATH...", help="Files, folders, or - for standard input.")
]
From = Annotated[
    FormatName | None, typer.Option("--from", help="Read only this format, where content would decide.")
]
Encoding = Annotated[
    str | None, typer.Option(metavar="NAME", help="For text that is not UTF-8, UTF-16 or GB18030.")
]
Header = Annotated[
    str | None, typer.Option(metavar="COLUMNS", help="Comma-joined names, for a table without a header.")
]
Jobs = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Worker processes. Default: up to 4, for large inputs.")
]
Output = Annotated[Path | None, typer.Option("--output", "-o", help="Write here, not to standard output.")]
Force = Annotated[
    bool, typer.Option("--force", help="Write even through a link, or over cases that exist nowhere else.")
]
Ops = Annotated[
    list[Path] | None,
    typer.Option(metavar="PATH", exists=True, help="Also look here for operator definitions."),
]


class Inputs:
    def __init__(
        self, format: FormatName | None, encoding: str | None, header: str | None, jobs: int | None
    ) -> None:
        self.settings, self.settings_folder = find_settings(Path.cwd())
        self.options = read_options(format, encoding, header, self.settings.limits)
        self.jobs = jobs

    def find(self, paths: Sequence[str]) -> list[CaseSource]:
        return find_sources(paths, self.options.limits.file_bytes)

    def catalog(self, ops: Sequence[Path] | None) -> "Catalog":
        from opconv.operators.declared.catalog import Catalog

        return Catalog(self.settings.ops_paths(self.settings_folder, ops or ()))

    def each(self, work: Callable[[Item], Result], sources: Sequence[Item], doing: str) -> Iterator[Result]:
        jobs = self.jobs or default_jobs(sum(source.size for source in sources))
        return with_progress(ordered_map(work, sources, jobs), len(sources), doing)


def protect(sources: Sequence[CaseSource], *reports: Path | None, force: bool = False) -> None:
    """Before the work: refuse a report that would replace a case file or go through a repository's link."""
    for report in reports:
        if report and str(report) != "-":
            refuse_overwrite(report, (Path(source.path) for source in sources if source.named))
            check_report(report, force)
