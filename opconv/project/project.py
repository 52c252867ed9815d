"""What every command works on: the settings, the catalog of operators, and the case files."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from msgspec import structs

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.formats import FormatName
from opconv.convert.reading import read_options, read_source
from opconv.convert.search import CaseSource, find_sources
from opconv.support.pool import default_jobs, ordered_map
from opconv.support.settings import Settings, find_settings

if TYPE_CHECKING:
    from opconv.operators.declared.catalog import Catalog
    from opconv.project.own_code import OwnCode

_BATCH_BYTES = 2**20  # handing a worker less costs more than the work
_FOLDER_BYTES = 30_000  # a guess at what reading an operator's own files costs


class Sized(Protocol):
    @property
    def size(self) -> int: ...


Item = TypeVar("Item", bound=Sized)
Answer = TypeVar("Answer")


class Scope(NamedTuple):
    """Case files, and operator folders whose own files count too."""

    sources: list[CaseSource]
    folders: list[Path]

    @property
    def size(self) -> int:
        return sum(source.size + 1000 for source in self.sources) + _FOLDER_BYTES * len(self.folders)


@dataclass(frozen=True, eq=False)
class Project:
    """It is pickled to worker processes, and has one catalog in each. A changed copy shares that catalog.

    Paths in `settings` are relative to `folder`. `ops` are further places of definitions. `jobs` is None
    where the size of the work decides. `progress` is given the answers, their number and a word for the work.
    """

    settings: Settings
    folder: Path
    options: ReadOptions
    ops: tuple[Path, ...] = ()
    plugins: bool = False
    allow_network: bool = False
    jobs: int | None = 1
    progress: Callable[[Iterator[Any], int, str], Iterator[Any]] | None = None
    identity: bytes = field(default_factory=lambda: os.urandom(8))

    @classmethod
    def here(
        cls,
        ops: Iterable[str | os.PathLike[str]] = (),
        format: FormatName | None = None,
        encoding: str | None = None,
        header: str | Sequence[str] | None = None,
        **fields: Any,
    ) -> Project:
        """Under the settings of the working folder."""
        settings, folder = find_settings(Path.cwd())
        options = read_options(format, encoding, header, settings.limits)
        return cls(settings, folder, options, tuple(map(Path, ops)), **fields)

    def with_settings(self, settings: Settings, folder: Path) -> Project:
        options = structs.replace(self.options, limits=settings.limits)
        return replace(self, settings=settings, folder=folder, options=options, identity=os.urandom(8))

    @property
    def ops_paths(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys(self.settings.ops_paths(self.folder, self.ops)))

    @property
    def catalog(self) -> Catalog:
        slot = _catalog_slot(self.identity)
        if not slot:
            slot.append(self._new_catalog())
        return slot[0]

    @property
    def own_code(self) -> OwnCode:
        """What evaluates the operators' host code. Like the catalog, there is one in each process."""
        return _own_code(self.catalog)

    def _new_catalog(self) -> Catalog:
        from opconv.operators.declared.catalog import Catalog

        return Catalog(self.ops_paths)

    def find(self, paths: Sequence[str | os.PathLike[str]]) -> list[CaseSource]:
        return find_sources(paths, self.options.limits.file_bytes)

    def read(self, source: CaseSource) -> CaseFile | None:
        return read_source(source, self.options)

    def operator_folders(self, paths: Iterable[str]) -> list[Path]:
        under = (self.catalog.operator_folders(path) for path in paths if Path(path).is_dir())
        return list(dict.fromkeys(folder for folders in under for folder in folders))

    def scope(self, paths: Sequence[str]) -> Scope:
        return Scope(self.find(paths), self.operator_folders(paths))

    def units(self, scope: Scope) -> list[Scope]:
        """Each operator folder with its case files, so that one worker reads its definition for both."""
        units: dict[object, Scope] = {}
        for source in scope.sources:
            owner = self.catalog.operator_folder(source.path) or source.path
            units.setdefault(owner, Scope([], [])).sources.append(source)
        for folder in scope.folders:
            units.setdefault(folder, Scope([], [])).folders.append(folder)
        return list(units.values())

    def each(self, work: Callable[[Item], Answer], items: Sequence[Item], doing: str) -> Iterator[Answer]:
        """Like `map`, but in batches, and in worker processes where that pays."""
        sizes = [item.size for item in items]
        batches: list[list[Item]] = []
        filled = _BATCH_BYTES
        for item, size in zip(items, sizes, strict=True):
            if filled >= _BATCH_BYTES:
                batches.append([])
                filled = 0
            batches[-1].append(item)
            filled += size
        jobs = self.jobs or default_jobs(sum(sizes))
        done = ordered_map(partial(_work_on, self.identity, work), batches, jobs)
        answers = (answer for batch in done for answer in batch)
        return self.progress(answers, len(items), doing) if self.progress else answers


@lru_cache(4)
def _catalog_slot(_identity: bytes) -> list[Catalog]:
    return []


@lru_cache(2)
def _own_code(catalog: Catalog) -> OwnCode:
    from opconv.project.own_code import OwnCode

    return OwnCode(catalog)


def _work_on(identity: bytes, work: Callable[[Item], Answer], batch: list[Item]) -> list[Answer]:
    for catalog in _catalog_slot(identity):
        catalog.trim()
    return list(map(work, batch))


# CPython keeps frames in chunks of 16 KB, and maps a new one whenever a call crosses the end of the last.
# In the C++ interpreter's deep recursion, that costs up to a quarter of the time. A frame of just over
# 512 KB gets a chunk of 1 MB, and the calls below it use the other half.
_work_on.__code__ = _work_on.__code__.replace(co_stacksize=2**16)
