"""Surveying files for duplicates, and taking them out."""

from collections.abc import Iterable
from typing import NamedTuple

from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.model.findings import Finding
from opconv.support.words import counted
from opconv.validators.engine import Job, tools
from opconv.validators.rewriting import NotRewritable, file_digest, without
from opconv.validators.subjects import CheckedFile
from opconv.validators.twins import Mark, Twins, marks_of


class Survey(NamedTuple):
    path: str
    digest: bytes
    marks: list[Mark]
    unread: list[Finding]


def survey(job: Job, source: CaseSource) -> Survey | None:
    file = read_source(source, job.options)
    if file is None:
        return None
    catalog = tools(job).catalog
    catalog.trim()
    marks = marks_of(CheckedFile(file, catalog, job.settings))
    unread = [finding for finding in file.findings if finding.severity == "error"]
    return Survey(file.path, file_digest(file), marks, unread)


def remove(job: Job, surveys: Iterable[Survey], groups: Iterable[Twins]) -> tuple[int, list[str]]:
    """How many cases went, and what to tell of the rest. Every file is checked before one is saved."""
    by_path: dict[str, list[Mark]] = {}
    for twin in (twin for group in groups for twin in group.drop):
        by_path.setdefault(twin.path, []).append(twin)
    rewrites, notes = [], []
    for file in surveys:
        if file.path not in by_path:
            continue
        try:
            rewrite, stuck = without(file.path, by_path[file.path], file.digest, job.options)
        except NotRewritable as reason:
            notes.append(f"{file.path} is left as it is: {reason}")
            continue
        rewrites += [rewrite] if rewrite else []
        if stuck:
            notes.append(f"{file.path}: {counted(len(stuck), 'sub-case')} in expanding entries; edit by hand")
        if rewrite and rewrite.edits == len(file.marks) and not file.unread:
            notes.append(f"{file.path} now holds no case")
    for rewrite in rewrites:
        rewrite.save()
    return sum(rewrite.edits for rewrite in rewrites), notes
