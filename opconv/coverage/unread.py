"""What was not read, and so keeps `opconv coverage` from passing."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from opconv.coverage.tables import Measure
from opconv.language import tr
from opconv.model.findings import Finding
from opconv.operators.declared.catalog import Catalog, is_api_file
from opconv.operators.declared.readers import read_declarations
from opconv.operators.declared.signature import UnreadDeclaration
from opconv.project.base import has_lost_cases
from opconv.project.broken_definitions import broken_definitions
from opconv.project.change import Change
from opconv.project.project import Project
from opconv.support.files import absolute, shown_path
from opconv.validators.baseline import Keyed, known_of, relative_to, without_known


def newly_unread(
    before: Measure, after: Measure, change: Change, project: Project, paths: Sequence[str]
) -> list[Finding]:
    """The rows and definitions that a change makes unreadable. Old ones must not block every change."""
    rows = _new_findings(before, after, change)
    # It is no fault to add a legal case that opconv does not read.
    paths_of_legal = {one.path for one in rows if one.rule == "unsupported-case"}
    shrunk = {path for path in paths_of_legal if has_lost_cases(project, change, path)}
    rows = [one for one in rows if one.rule != "unsupported-case" or one.path in shrunk]
    return rows + list(map(_as_finding, broken_definitions(project, change, paths)))


def _new_findings(before: Measure, after: Measure, change: Change) -> list[Finding]:
    relative = relative_to(change.root)
    known = [
        known_of(Keyed(finding, None), change.renamed.get(name := relative(finding.path), name))
        for finding in before.findings
    ]
    today = [Keyed(finding, None) for finding in after.findings if not change.has_old_link(finding.path)]
    return [keyed.finding for keyed in without_known(today, known, relative, reworded=False)]


def flattering(
    found: Measure, catalog: Catalog, folders: Iterable[Path], since: tuple[Measure, Change] | None
) -> Iterator[Finding]:
    """What is unread and may hide declared combinations, so that the share is too high."""
    rows = found.findings
    # A definition that lists no dtypes is read whole, and hides nothing, unless the change took them out.
    definitions = [one for one in found.unreadable if _cannot_be_read(one.path)]
    if since:
        before, change = since
        relative = relative_to(change.root)

        def today(path: Path | str) -> str:
            return change.renamed.get(name := relative(str(path)), name)

        old = {today(one.path) for one in before.unreadable}
        counted = {today(row.definition) for row in before.kernels if row.declared}
        definitions += [
            x for x in found.unreadable if x not in definitions and relative(str(x.path)) in counted
        ]
        definitions = [one for one in definitions if relative(str(one.path)) not in old]
        rows = _new_findings(before, found, change)
    # In a folder that counts whole, an unread case can only lower the share.
    whole = set(folders)
    yield from (finding for finding in rows if catalog.operator_folder(finding.path) not in whole)
    yield from (_as_finding(one) for one in definitions if not is_api_file(one.path))


def _cannot_be_read(path: Path) -> bool:
    return any(isinstance(one, UnreadDeclaration) for one in read_declarations(absolute(path)))


def _as_finding(one: UnreadDeclaration) -> Finding:
    message = tr("the declaration of {op} cannot be read: {reason}", op=one.op, reason=one.reason)
    return Finding("unreadable-definition", "error", message, shown_path(one.path), one.line)
