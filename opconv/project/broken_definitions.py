"""The declarations that could be read at the base commit of a change, and no longer can."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from opconv.language import tr
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.readers import read_declarations
from opconv.operators.declared.signature import Declaration, Signature, UnreadDeclaration
from opconv.project.base import copy_before
from opconv.project.change import Change
from opconv.project.project import Project
from opconv.project.touched import cases_elsewhere, definitions_including
from opconv.support.files import is_within, real_path


def broken_definitions(project: Project, change: Change, within: Sequence[str]) -> list[UnreadDeclaration]:
    """Those that lie in `within` or in the catalog's extra paths, or that cases in `within` depend on."""
    catalog = project.catalog
    scopes = [*within, *map(str, catalog.extra_paths)]
    # Whoever checks an operator's tests alone still depends on its definition.
    scopes += [str(folder) for name in within if (folder := catalog.operator_folder(name))]
    including = map(real_path, definitions_including(project, change.paths, [str(change.root)]))
    names = [
        path.relative_to(change.root).as_posix()
        for path in dict.fromkeys((*change.paths, *including))
        if path.is_relative_to(change.root) and catalog.places_declared_by(path)
    ]
    today = {name: change.root / change.renamed.get(name, name) for name in names}
    if not today:
        return []
    with copy_before(change, today) as copy:
        before = {name: read_declarations(copy / name) for name in today if (copy / name).is_file()}
    # git sees no rename in a file that was also rewritten, or that is not staged.
    added = {path.name: path for name, path in today.items() if name not in before and path.is_file()}
    today = {name: path if path.exists() else added.get(path.name, path) for name, path in today.items()}

    def matters(path: Path) -> bool:
        folder = catalog.operator_folder(path)
        return is_within(path, scopes) or bool(
            folder and any(cases_elsewhere(project, {path: folder}, within))
        )

    broken = (
        (today[name], one) for name, old in before.items() for one in _broken(old, today[name], catalog)
    )
    return list(dict.fromkeys(one for path, one in broken if matters(path)))


def _broken(old: list[Declaration], path: Path, catalog: Catalog) -> Iterator[UnreadDeclaration]:
    signatures = [one for one in old if isinstance(one, Signature)]
    if not signatures:
        return
    new = read_declarations(path) if path.is_file() else []
    unread_before = {one.op for one in old if isinstance(one, UnreadDeclaration)}
    yield from (one for one in new if isinstance(one, UnreadDeclaration) and one.op not in unread_before)
    # The declaration may have gone to another file.
    for signature in () if new else signatures:
        found = catalog.find(signature.op, signature.level, path)
        if found and found.unreadable and signature.source == "def":
            yield found.unreadable
        elif path.is_file() and not (found and found.signature):
            yield UnreadDeclaration(
                signature.op, path, tr("no declaration is recognised in the file any more")
            )
