"""The findings that the files of a change had at its base commit."""

from pathlib import Path
from typing import NamedTuple

from opconv.convert.search import likely_source
from opconv.project.base import moved_operators, project_before
from opconv.project.change import Change
from opconv.project.ci_layout import SCRIPT
from opconv.project.project import Project, Scope
from opconv.support.files import absolute
from opconv.validators.baseline import Known, known_of, relative_to
from opconv.validators.engine import Linter, check

_HOST_RULES = ("refused-by-operator", "output-shape")


class Before(NamedTuple):
    """The findings at the base commit, and the path and name of each case read there, by today's paths."""

    known: list[Known]
    cases: set[tuple[str, str]]


def lint_before(project: Project, change: Change, scope: Scope, rules: set[str]) -> Before:
    """Apply these rules to the same files and folders at the base commit."""
    root, catalog, relative = change.root, project.catalog, relative_to(change.root)
    renamed = change.renamed | moved_operators(change, catalog)
    old_names = {new: old for old, new in renamed.items()}

    def old_name(path: Path | str) -> str:
        return old_names.get(name := relative(str(path)), name)

    files = [old_name(source.path) for source in scope.sources if not source.is_link]
    folders = list(map(old_name, scope.folders))
    homes = [catalog.operator_folder(s.path) or absolute(s.path).parent for s in scope.sources]
    homes += [catalog.operator_folder(root / name) or root / name for name in files]
    homes += [folder for path in change.paths if (folder := catalog.operator_folder(path))]
    names = {*map(old_name, (*homes, *project.ops_paths)), *folders, SCRIPT}
    with project_before(
        project, change, (), [root / name for name in names], not rules.isdisjoint(_HOST_RULES)
    ) as before:
        copy = before.copy
        sources = (likely_source((copy / name).as_posix()) for name in files if (copy / name).is_file())
        old_scope = Scope(list(filter(None, sources)), [copy / name for name in folders])
        outcome, old_relative = (
            check(Linter(before, tuple(sorted(rules)), keeps_repeats=True), old_scope),
            relative_to(copy),
        )

        def new_name(path: str) -> str:
            return renamed.get(name := old_relative(path), name)

        known = [known_of(keyed, new_name(keyed.finding.path)) for keyed in outcome.findings]
        return Before(known, {(new_name(mark.path), mark.case) for mark in outcome.marks})
