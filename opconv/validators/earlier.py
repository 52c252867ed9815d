"""What the files of a change were like at its base commit."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from opconv.convert.casefile import ReadOptions
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource, likely_source
from opconv.operators.declared.catalog import Catalog
from opconv.project.base import content_before, copy_before
from opconv.project.change import Change
from opconv.project.ci_layout import SCRIPT
from opconv.support.files import absolute, shown_path
from opconv.validators.baseline import Known, known_of, relative_to
from opconv.validators.engine import Job, Mapper, Targets, check, new_job, tools


def no_longer_cases(options: ReadOptions, change: Change, read: Iterable[str]) -> Iterator[CaseSource]:
    """Files that held cases before the change, and that a search now passes over."""
    recognised = set(map(os.path.realpath, read))
    old_names = {new: old for old, new in change.renamed.items()}
    for path in change.paths:
        if (
            path.suffix not in (".csv", ".tsv", ".xlsx", ".json", ".jsonl")
            or not path.is_file()
            or path.is_symlink()
            or os.path.realpath(path) in recognised
        ):
            continue
        name = relative_to(change.root)(str(path))
        old = content_before(change, change.root / old_names.get(name, name))
        if old and (file := read_source(CaseSource(name, False, len(old), old), options)) and file.cases:
            yield CaseSource(shown_path(path), True, path.stat().st_size)


class Before(NamedTuple):
    """The findings at the base commit, and the path and name of each case read there, by today's paths."""

    known: list[Known]
    cases: set[tuple[str, str]]


def lint_before(job: Job, change: Change, targets: Targets, mapper: Mapper) -> Before:
    """Apply every rule to the same targets at the base commit."""
    root, catalog, relative = change.root, tools(job).catalog, relative_to(change.root)
    renamed = change.renamed | moved_operators(change, catalog)
    old_names = {new: old for old, new in renamed.items()}

    def old_name(path: Path | str) -> str:
        return old_names.get(name := relative(str(path)), name)

    files = [old_name(source.path) for source in targets.sources if not source.is_link]
    folders = list(map(old_name, targets.folders))
    homes = [catalog.operator_folder(s.path) or absolute(s.path).parent for s in targets.sources]
    homes += [catalog.operator_folder(root / name) or root / name for name in files]
    changed = [folder for path in change.paths if (folder := catalog.operator_folder(path))]
    ops = list(dict.fromkeys(map(old_name, (*job.ops, *changed))))
    with copy_before(change, {*map(old_name, homes), *folders, *ops, SCRIPT}) as before:
        # What was not extracted has not changed, so today's copy serves.
        old_ops = [*(before / name for name in ops if (before / name).exists()), *job.ops, root]
        old_job = new_job(job.options, job.settings, job.settings_folder, old_ops, ["*"])
        sources = (likely_source((before / name).as_posix()) for name in files if (before / name).is_file())
        old_targets = Targets(list(filter(None, sources)), [before / name for name in folders])
        outcome, old_relative = check(old_job, old_targets, mapper), relative_to(before)

        def new_name(path: str) -> str:
            return renamed.get(name := old_relative(path), name)

        known = [known_of(keyed, new_name(keyed.finding.path)) for keyed in outcome.findings]
        return Before(known, {(new_name(mark.path), mark.case) for mark in outcome.marks})


def moved_operators(change: Change, catalog: Catalog) -> dict[str, str]:
    """The old and new name of each operator folder that was moved as a whole."""
    moved = {}
    for old, new in change.renamed.items():
        if folder := catalog.operator_folder(change.root / new):
            inner = f"/{(change.root / new).relative_to(folder).as_posix()}"
            if old.endswith(inner) and not catalog.operator_folder(change.root / old):
                moved[old.removesuffix(inner)] = new.removesuffix(inner)
    return moved
