"""What a change touches, and the findings that were there before it."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from opconv.convert.casefile import Unreadable
from opconv.convert.search import CaseSource, find_sources, likely_source
from opconv.convert.text import decode
from opconv.operators.catalog import Catalog
from opconv.operators.folders import absolute
from opconv.support.errors import OpconvError
from opconv.support.git import git, listed_paths, work_tree
from opconv.validators.baseline import Known, known_of, relative_to
from opconv.validators.ci_layout import SCRIPT
from opconv.validators.engine import Job, Mapper, Targets, check, new_job, shown_path, tools

# The parts of an operator folder that no rule reads.
_UNREAD_PARTS = frozenset({"op_kernel", "ut", "examples", "framework"})


class Change(NamedTuple):
    """The work tree against the commit `base`. Paths are absolute; `renamed` maps old to new, from `root`."""

    root: Path
    base: str
    paths: list[Path]
    renamed: dict[str, str]
    warning: str | None = None


def whole_paths(job: Job, paths: Sequence[str]) -> Targets:
    sources = find_sources(paths, job.options.limits.file_bytes)
    catalog = tools(job).catalog
    folders = [folder for path in paths if Path(path).is_dir() for folder in catalog.operator_folders(path)]
    return Targets(sources, list(dict.fromkeys(folders)))


def listed_in(list_file: str) -> list[Path]:
    """The paths in a list of changed files, which are relative to here or to the repository's root."""
    try:
        data = sys.stdin.buffer.read() if list_file == "-" else Path(list_file).read_bytes()
        lines = decode(data, None).content.replace("\0", "\n").splitlines()
    except OSError as error:
        raise OpconvError(f"cannot read {list_file}: {error.strerror}") from error
    except Unreadable as error:
        raise OpconvError(f"cannot read {list_file}: {error}") from error
    names = [_unquoted(line.strip()) for line in lines if line.strip()]
    root = work_tree(Path.cwd()) or Path.cwd()
    return [absolute(name if os.path.lexists(name) else root / name) for name in names]


def _unquoted(name: str) -> str:
    """git prints a path with non-ASCII letters in quotes, with its bytes in octal."""
    if len(name) > 1 and name[0] == name[-1] == '"':
        return os.fsdecode(
            name[1:-1].encode().decode("unicode_escape", "replace").encode("latin-1", "replace")
        )
    return name


def change_since(ref: str, start: Path) -> Change:
    root = work_tree(start)
    if root is None:
        raise OpconvError(f"--since needs a git repository, and {start} is in none")
    is_shallow = git(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    try:
        base = git(root, "rev-parse", "--verify", "--end-of-options", f"{ref}^{{commit}}").decode().strip()
    except OpconvError:
        advice = (
            "; this clone is shallow, so fetch it first (git fetch --deepen, or fetch-depth: 0)"
            if is_shallow
            else ""
        )
        raise OpconvError(f"git does not know the commit {ref!r}{advice}") from None
    warning = None
    try:
        base = git(root, "merge-base", base, "HEAD").decode().strip()
    except OpconvError:
        why = (
            "this clone is too shallow to show where HEAD left"
            if is_shallow
            else "HEAD shares no history with"
        )
        warning = f"{why} {ref}, so the work tree is compared with {ref} itself"
    fields = iter(listed_paths(root, "diff", "-z", "--name-status", "--find-renames", base, "--"))
    names: list[str] = []
    renamed: dict[str, str] = {}
    for status in fields:
        names.append(next(fields))
        if status[0] in "RC":
            names.append(next(fields))
            renamed |= {names[-2]: names[-1]} if status[0] == "R" else {}
    names += listed_paths(root, "ls-files", "-z", "--others", "--exclude-standard")
    return Change(root, base, [root / name for name in names], renamed, warning)


def touched(job: Job, changed: Iterable[Path], within: Sequence[str], neighbours: bool) -> Targets:
    """The case files and operator folders on which these files bear.

    `neighbours` adds the other case files of a changed case file's operator, which it may repeat.
    """
    catalog, most_bytes = tools(job).catalog, job.options.limits.file_bytes
    scopes = [Path(os.path.realpath(path)) for path in within]
    for name in within:
        if not Path(name).exists():
            raise OpconvError(f"{name}: no such file or folder")

    def in_scope(path: Path | str) -> bool:
        return any(Path(os.path.realpath(path)).is_relative_to(scope) for scope in scopes)

    sources: list[CaseSource] = []
    searched: dict[Path, None] = {}
    folders: dict[Path, None] = {}
    has_new_definition = False
    for path in changed:
        folder = catalog.operator_folder(path)
        source = likely_source(shown_path(path)) if os.path.isfile(path) and not path.is_symlink() else None  # noqa: PTH113
        sources += [source] if source else []
        if folder is None or not _UNREAD_PARTS.isdisjoint(path.relative_to(folder).parts):
            continue
        is_readme, declares = path == folder / "README.md", _may_declare(path)
        if is_readme or declares:
            folders[folder] = None
        if declares or (source and neighbours) or (not source and not is_readme and "tests" in path.parts):
            searched[folder] = None
        has_new_definition = has_new_definition or (declares and not (folder / "tests").is_dir())
    found = find_sources([shown_path(folder) for folder in searched if folder.is_dir()], most_bytes)
    if has_new_definition:  # its cases may be kept apart from it
        found += [s for s in find_sources(within, most_bytes) if catalog.operator_folder(s.path) is None]
    by_path = {
        os.path.realpath(source.path): source for source in (*sources, *found) if in_scope(source.path)
    }
    return Targets(
        [by_path[path] for path in sorted(by_path)], [folder for folder in folders if in_scope(folder)]
    )


def _may_declare(path: Path) -> bool:
    if "tests" in path.parts[-5:] or "tiling" in path.name or "infershape" in path.name:
        return False
    is_api = path.name.startswith("acl") and path.suffix in (".h", ".md")
    return (
        is_api
        or path.name.endswith(("_proto.h", "_def.cpp", "_def.h", ".json", ".ini"))
        or path.parent.name == "op_host"
    )


def known_before(job: Job, change: Change, targets: Targets, mapper: Mapper) -> list[Known]:
    """The findings of every rule on the same targets at the base commit."""
    import tempfile

    root, catalog, relative = change.root, tools(job).catalog, relative_to(change.root)
    renamed = change.renamed | _moved_operators(change, catalog)
    old_names = {new: old for old, new in renamed.items()}

    def old_name(path: Path | str) -> str:
        return old_names.get(name := relative(str(path)), name)

    files = [old_name(source.path) for source in targets.sources]
    folders = list(map(old_name, targets.folders))
    homes = [catalog.operator_folder(s.path) or absolute(s.path).parent for s in targets.sources]
    homes += [catalog.operator_folder(root / name) or root / name for name in files]
    changed = [folder for path in change.paths if (folder := catalog.operator_folder(path))]
    ops = list(dict.fromkeys(map(old_name, (*job.ops, *changed))))
    with tempfile.TemporaryDirectory() as scratch:
        before = Path(scratch).resolve()
        _extract(root, change.base, {*map(old_name, homes), *folders, *ops, SCRIPT}, before)
        (before / ".git").mkdir()
        # What was not extracted has not changed, so today's copy serves.
        old_ops = [*(before / name for name in ops if (before / name).exists()), *job.ops, root]
        old_job = new_job(job.options, job.settings, job.settings_folder, old_ops, ["*"])
        sources = (likely_source((before / name).as_posix()) for name in files if (before / name).is_file())
        old_targets = Targets(list(filter(None, sources)), [before / name for name in folders])
        old_relative = relative_to(before)
        return [
            known_of(keyed, renamed.get(name := old_relative(keyed.finding.path), name))
            for keyed in check(old_job, old_targets, mapper).findings
        ]


def _moved_operators(change: Change, catalog: Catalog) -> dict[str, str]:
    """The old and new name of each operator folder that was moved as a whole."""
    moved = {}
    for old, new in change.renamed.items():
        if folder := catalog.operator_folder(change.root / new):
            inner = f"/{(change.root / new).relative_to(folder).as_posix()}"
            if old.endswith(inner) and not catalog.operator_folder(change.root / old):
                moved[old.removesuffix(inner)] = new.removesuffix(inner)
    return moved


def _extract(root: Path, commit: str, names: Iterable[str], into: Path) -> None:
    """Write the regular files under these paths, as the commit has them."""
    prefixes = tuple("" if name == "." else f"{name}/" for name in names)
    blobs = []
    for entry in listed_paths(root, "ls-tree", "-r", "-z", commit):
        details, _, name = entry.partition("\t")
        parts = name.split("/")
        if (
            f"{name}/".startswith(prefixes)
            and details.startswith("100")
            and not {"..", ".git", ""} & set(parts)
        ):
            target = into.joinpath(*parts)
            target.parent.mkdir(parents=True, exist_ok=True)
            if _UNREAD_PARTS.isdisjoint(parts) or name.endswith((".json", ".csv")):
                blobs.append((details.split()[2], target))
    batch = git(root, "cat-file", "--batch", given="".join(f"{blob}\n" for blob, _ in blobs).encode())
    at = 0
    for _, target in blobs:
        start = batch.index(b"\n", at) + 1
        size = batch[at:start].split()[-1]
        if not size.isdigit():
            raise OpconvError(f"git lacks the old content of {target.relative_to(into)}; fetch it first")
        target.write_bytes(batch[start : start + int(size)])
        at = start + int(size) + 1
