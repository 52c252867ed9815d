"""What the files of a change were like at its base commit."""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path

from msgspec.structs import replace

from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource, likely_source
from opconv.operators.catalog import Catalog
from opconv.operators.folders import absolute
from opconv.support.errors import OpconvError
from opconv.support.git import git, listed_paths
from opconv.support.settings import SETTINGS_FILES, find_settings
from opconv.validators.baseline import Known, known_of, relative_to
from opconv.validators.changes import Change
from opconv.validators.ci_layout import SCRIPT
from opconv.validators.engine import Job, Mapper, Targets, check, new_job, shown_path, tools
from opconv.validators.targets import included_by


def no_longer_cases(job: Job, change: Change, read: Iterable[str]) -> Iterator[CaseSource]:
    """Files that held cases before the change, and that a search now passes over."""
    recognised = set(map(os.path.realpath, read))
    old_names = {new: old for old, new in change.renamed.items()}
    for path in change.paths:
        if (
            path.suffix not in (".csv", ".json", ".jsonl")
            or not path.is_file()
            or os.path.realpath(path) in recognised
        ):
            continue
        name = relative_to(change.root)(str(path))
        try:
            old = git(change.root, "cat-file", "blob", f"{change.base}:{old_names.get(name, name)}")
        except OpconvError:
            continue  # the file is new
        if (file := read_source(CaseSource(name, False, len(old), old), job.options)) and file.cases:
            yield CaseSource(shown_path(path), True, path.stat().st_size)


def known_before(job: Job, change: Change, targets: Targets, mapper: Mapper) -> list[Known]:
    """The findings of every rule on the same targets at the base commit."""
    import tempfile

    root, catalog, relative = change.root, tools(job).catalog, relative_to(change.root)
    renamed = change.renamed | moved_operators(change, catalog)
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
        settings = [old_name(job.settings_folder / name) for name in SETTINGS_FILES]
        extract(root, change.base, {*map(old_name, homes), *folders, *ops, *settings, SCRIPT}, before)
        (before / ".git").mkdir()
        # What was not extracted has not changed, so today's copy serves.
        old_ops = [*(before / name for name in ops if (before / name).exists()), *job.ops, root]
        old_job = _with_old_limits(job, (before / settings[0]).parent, old_ops)
        sources = (likely_source((before / name).as_posix()) for name in files if (before / name).is_file())
        old_targets = Targets(list(filter(None, sources)), [before / name for name in folders])
        old_relative = relative_to(before)
        return [
            known_of(keyed, renamed.get(name := old_relative(keyed.finding.path), name))
            for keyed in check(old_job, old_targets, mapper).findings
        ]


def moved_operators(change: Change, catalog: Catalog) -> dict[str, str]:
    """The old and new name of each operator folder that was moved as a whole."""
    moved = {}
    for old, new in change.renamed.items():
        if folder := catalog.operator_folder(change.root / new):
            inner = f"/{(change.root / new).relative_to(folder).as_posix()}"
            if old.endswith(inner) and not catalog.operator_folder(change.root / old):
                moved[old.removesuffix(inner)] = new.removesuffix(inner)
    return moved


def _with_old_limits(job: Job, old_settings_folder: Path, ops: list[Path]) -> Job:
    """Limits in the settings declare an operator as its definition does, so the old ones apply."""
    try:
        old_limits = find_settings(old_settings_folder)[0].operators
        return new_job(
            job.options, replace(job.settings, operators=old_limits), job.settings_folder, ops, ["*"]
        )
    except OpconvError:  # the change may be the one that mends the settings
        return new_job(job.options, replace(job.settings, operators={}), job.settings_folder, ops, ["*"])


def extract(root: Path, commit: str, names: Iterable[str], into: Path) -> None:
    """Write the regular files under these paths as the commit has them, and the headers they include."""
    blobs = {}
    for entry in listed_paths(root, "ls-tree", "-r", "-z", commit):
        details, _, name = entry.partition("\t")
        if details.startswith("100") and {"..", ".git", ""}.isdisjoint(name.split("/")):
            blobs[name] = details.split()[2]
    prefixes = tuple("" if name == "." else f"{name}/" for name in names)
    wanted = [name for name in blobs if f"{name}/".startswith(prefixes)]
    while wanted:
        included = set()
        for name, content in zip(wanted, _contents(root, [blobs.pop(name) for name in wanted]), strict=True):
            (into / name).parent.mkdir(parents=True, exist_ok=True)
            (into / name).write_bytes(content)
            if name.endswith(("_def.cpp", ".h", ".hpp", ".inc")) and "/op_kernel/" not in name:
                folder = posixpath.dirname(name)
                included |= {
                    posixpath.normpath(posixpath.join(folder, header)) for header in included_by(content)
                }
        wanted = sorted(included & blobs.keys())


def _contents(root: Path, blobs: list[str]) -> Iterator[bytes]:
    batch = git(root, "cat-file", "--batch", given="".join(f"{blob}\n" for blob in blobs).encode())
    at = 0
    for _ in blobs:
        start = batch.index(b"\n", at) + 1
        size = batch[at:start].split()[-1]
        if not size.isdigit():
            raise OpconvError("git lacks the content of the base commit; fetch it first")
        yield batch[start : start + int(size)]
        at = start + int(size) + 1
