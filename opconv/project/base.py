"""The project as it was at the base commit of a change: its files and its operators."""

import os
import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from opconv.convert.formats import CASE_SUFFIXES
from opconv.convert.search import CaseSource
from opconv.language import tr
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Found
from opconv.project.change import Change
from opconv.project.host_edits import HEADERS, included_by, may_be_host_code
from opconv.project.project import Project
from opconv.project.touched import definitions_including
from opconv.support.errors import OpconvError
from opconv.support.files import absolute, is_within, own_path, real_path, shown_path
from opconv.support.git import git, listed_paths
from opconv.support.settings import content_of


@dataclass(frozen=True, eq=False, kw_only=True)
class EarlierProject(Project):
    """`copy` holds the `changed` folders and files of the repository `root` as they were.

    Whatever it lacks has not changed, so today's files serve.
    """

    root: Path
    copy: Path
    changed: frozenset[Path]

    def _new_catalog(self) -> Catalog:
        return _EarlierCatalog(self)

    def has_changed(self, path: Path | str) -> bool:
        real = self._inside(path)
        return real in self.changed or not self.changed.isdisjoint(real.parents)

    def in_copy(self, path: Path | str) -> Path:
        return self.copy / self._inside(path).relative_to(self.root)

    def _inside(self, path: Path | str) -> Path:
        """A link that leads out of the repository may have been a file at the base commit."""
        real = real_path(path)
        return real if real.is_relative_to(self.root) else own_path(path)

    def in_root(self, path: Path | str) -> Path:
        path = Path(path)
        return self.root / path.relative_to(self.copy) if path.is_relative_to(self.copy) else path


class _EarlierCatalog(Catalog):
    """A case file may be named by its path in the copy or in the repository."""

    def __init__(self, project: EarlierProject) -> None:
        super().__init__(project.ops_paths)
        inside = (project.in_copy(path) for path in project.ops_paths if is_within(path, [project.root]))
        self._project, self._copied = project, Catalog(path for path in inside if path.exists())

    def find(self, op: str, level: str, case_file: Path | str | None = None) -> Found | None:
        project, old = self._project, None
        case_file = case_file and project.in_root(case_file)
        if case_file and is_within(case_file, [project.root]):
            old = self._copied.find(op, level, project.in_copy(case_file))
        today = super().find(op, level, case_file)
        declaration = (today.unreadable or today.signature) if today else None
        if declaration is None or (
            old and old.own_folder and project.has_changed(project.in_root(old.folder))
        ):
            return old
        if project.has_changed(declaration.path):
            return old or self._copied.find(op, level, project.in_copy(declaration.path))
        return today


@contextmanager
def project_before(
    project: Project,
    change: Change,
    within: Sequence[str],
    also: Iterable[Path] = (),
    host_code: bool = False,
) -> Iterator[EarlierProject]:
    """Its copy has the operators in `within` that the change bears on, and the paths in `also`.

    With `host_code`, it has that of all operators too, since one operator's code may call another's.
    """
    including = [real_path(path) for path in definitions_including(project, change.paths, within)]
    owners = (project.catalog.operator_folder(path) or path for path in (*change.paths, *including))
    changed = frozenset(path for path in (*owners, *also) if path.is_relative_to(change.root))
    with copy_before(
        change, [path.relative_to(change.root).as_posix() for path in changed], host_code
    ) as copy:
        own: dict[str, Any] = vars(project) | {"identity": os.urandom(8)}
        yield EarlierProject(**own, root=change.root, copy=copy, changed=changed)


def moved_operators(change: Change, catalog: Catalog) -> dict[str, str]:
    """The old and new name of each operator folder that was moved as a whole."""
    moved = {}
    for old, new in change.renamed.items():
        if folder := catalog.operator_folder(change.root / new):
            inner = f"/{(change.root / new).relative_to(folder).as_posix()}"
            if old.endswith(inner) and not catalog.operator_folder(change.root / old):
                moved[old.removesuffix(inner)] = new.removesuffix(inner)
    return moved


def no_longer_cases(project: Project, change: Change, read: Iterable[str]) -> Iterator[CaseSource]:
    """Files that held cases before the change, and that a search now passes over."""
    recognised = set(map(os.path.realpath, read))
    suffixes = set(CASE_SUFFIXES)
    for path in change.paths:
        if (
            path.suffix not in suffixes
            or not path.is_file()
            or path.is_symlink()
            or os.path.realpath(path) in recognised
        ):
            continue
        if _names_before(project, change, path):
            yield CaseSource(shown_path(path), True, path.stat().st_size)


def has_lost_cases(project: Project, change: Change, path: str) -> bool:
    """Whether a case that was read from this file at the base commit is not read from it today."""
    file = project.read(CaseSource(path, True, Path(path).stat().st_size))
    today = {case.name for case in file.cases} if file else set()
    return not _names_before(project, change, own_path(path)) <= today


def _names_before(project: Project, change: Change, path: Path) -> set[str]:
    name = Path(os.path.relpath(path, change.root)).as_posix()
    old = content_before(
        change, change.root / next((a for a, b in change.renamed.items() if b == name), name)
    )
    file = project.read(CaseSource(shown_path(path), False, len(old), old)) if old else None
    return {case.name for case in file.cases} if file else set()


def content_before(change: Change, path: Path) -> bytes | None:
    """None if there was no such file. One that is outside the repository, or ignored, is read as it is."""
    path = absolute(path)
    # Links are followed up to the repository. Inside it, they are followed as the base commit has them.
    top = next((f for f in reversed(path.parents) if real_path(f).is_relative_to(change.root)), None)
    if top is None:
        target = real_path(path)
        return content_before(change, target) if change.root in target.parents else content_of(path)
    path = real_path(top) / path.relative_to(top)
    name = f"{change.base}:{path.relative_to(change.root).as_posix()}\n".encode(errors="surrogateescape")
    answer = git(change.root, "cat-file", "--batch", "--follow-symlinks", given=name)
    header, _, content = answer.partition(b"\n")
    if re.fullmatch(rb"[0-9a-f]+ blob \d+", header):
        return content[:-1]
    return content_of(path) if {path, *path.parents, real_path(path)}.isdisjoint(change.paths) else None


@contextmanager
def copy_before(change: Change, names: Iterable[str], host_code: bool = False) -> Iterator[Path]:
    """A temporary repository with the regular files under these paths, and the headers that they include."""
    import tempfile

    blobs = {}
    for entry in listed_paths(change.root, "ls-tree", "-r", "-z", change.base):
        details, _, name = entry.partition("\t")
        if details.startswith("100") and {"..", ".git", ""}.isdisjoint(name.split("/")):
            blobs[name] = details.split()[2]
    prefixes = tuple("" if name == "." else f"{name}/" for name in names)
    wanted = [
        name
        for name in blobs
        if f"{name}/".startswith(prefixes) or (host_code and may_be_host_code(PurePosixPath(name)))
    ]
    headers: dict[str, list[str]] = {}
    for name in blobs:
        if name.endswith(HEADERS):
            headers.setdefault(posixpath.basename(name), []).append(name)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch).resolve()
        (copy / ".git").mkdir()
        while wanted:
            included = set()
            contents = _contents(change.root, [blobs.pop(name) for name in wanted])
            for name, content in zip(wanted, contents, strict=True):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                (copy / name).write_bytes(content)
                if may_be_host_code(PurePosixPath(name)) or name.endswith(HEADERS):
                    included |= {one for h in included_by(content) for one in _meant_by(h, name, headers)}
            wanted = sorted(included & blobs.keys())
        yield copy


def _meant_by(include: str, includer: str, headers: dict[str, list[str]]) -> list[str]:
    """The header beside its includer, or else each one that the build's search path may lead to."""
    beside = posixpath.normpath(posixpath.join(posixpath.dirname(includer), include))
    namesakes = headers.get(posixpath.basename(include), [])
    ending = "/" + posixpath.normpath(include).replace("../", "")
    others = [] if beside in namesakes else [name for name in namesakes if f"/{name}".endswith(ending)]
    return [beside, *others]


def _contents(root: Path, blobs: list[str]) -> Iterator[bytes]:
    batch = git(root, "cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs).encode())
    at = 0
    for _ in blobs:
        start = batch.index(b"\n", at) + 1
        size = batch[at:start].split()[-1]
        if not size.isdigit():
            raise OpconvError(tr("git lacks the content of the base commit; fetch it first"))
        yield batch[start : start + int(size)]
        at = start + int(size) + 1
