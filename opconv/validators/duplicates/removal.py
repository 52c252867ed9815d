"""Surveying files for duplicates, and taking them out."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from opconv.convert.search import CaseSource
from opconv.language import tr
from opconv.model.findings import Finding
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.receipts import file_digest
from opconv.support.words import counted
from opconv.validators.context import CheckedFile
from opconv.validators.duplicates.groups import Mark, marks_of
from opconv.validators.duplicates.keeping import Standings, TwinChoice
from opconv.validators.fixes import NotRewritable, without


class Survey(NamedTuple):
    path: str
    digest: str | None
    marks: list[Mark]
    unread: list[Finding]


def distinct_files(sources: Sequence[CaseSource], standings: Standings) -> list[CaseSource]:
    """A file with several names, by hard links or mounts, counts once and under its surest name."""
    names: dict[object, list[CaseSource]] = {}
    for source in sources:
        status = None if source.content is not None or not source.size else Path(source.path).stat()
        key = (status.st_dev, status.st_ino) if status and status.st_ino else source.path
        names.setdefault(key, []).append(source)
    return [
        min(same, key=lambda source: standings.of(source.path)) if len(same) > 1 else same[0]
        for same in names.values()
    ]


def survey(project: Project, source: CaseSource) -> Survey | None:
    digest = file_digest(Path(source.path))  # before reading, so that any later change shows
    file = project.read(source)
    if file is None:
        return None
    return Survey(file.path, digest, marks_of(CheckedFile(project, file)), file.errors)


def remove(
    project: Project, surveys: Sequence[Survey], choices: Iterable[TwinChoice]
) -> tuple[int, list[str]]:
    """How many cases went, and what to tell of the rest. Every file is checked before one is saved."""
    by_path: dict[str, list[int]] = {}
    relied_on: dict[str, set[str]] = {}
    for choice in choices:
        for twin in choice.drop:
            by_path.setdefault(twin.path, []).append(twin.index)
            relied_on.setdefault(twin.path, {twin.path}).add(choice.keep.path)
    digests = {file.path: file.digest for file in surveys}
    _refuse_changed({path for paths in relied_on.values() for path in paths}, digests)
    rewrites, notes = [], []
    for file in surveys:
        if file.path not in by_path:
            continue
        try:
            rewrite, stuck = without(file.path, by_path[file.path], project.options)
        except NotRewritable as reason:
            notes.append(tr("{path} is left as it is: {reason}", path=file.path, reason=reason))
            continue
        rewrites += [rewrite] if rewrite else []
        if stuck:
            notes.append(
                tr(
                    "{path}: {sub_cases} in expanding entries; edit by hand",
                    path=file.path,
                    sub_cases=counted(len(stuck), "sub-case"),
                )
            )
        if rewrite and rewrite.edits == len(file.marks) and not file.unread:
            notes.append(tr("{path} now holds no case", path=file.path))
    for rewrite in rewrites:
        _refuse_changed(relied_on[rewrite.path], digests)  # the kept twins must still be there
        rewrite.save()
        digests[rewrite.path] = file_digest(Path(rewrite.path))
    return sum(rewrite.edits for rewrite in rewrites), notes


def _refuse_changed(paths: Iterable[str], digests: dict[str, str | None]) -> None:
    for path in sorted(paths):
        if file_digest(Path(path)) != digests[path]:
            raise OpconvError(
                tr("{path} changed while opconv was working on it; no more twins are removed", path=path)
            )
