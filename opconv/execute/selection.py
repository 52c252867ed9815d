"""Which cases of a file are run, and in which batches."""

import zlib
from collections.abc import Callable, Iterable, Iterator
from fnmatch import fnmatchcase
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from opconv.execute.cases import Origin, Task, names_function
from opconv.execute.declared_outputs import Declared
from opconv.execute.results import result
from opconv.execute.sizes import case_bytes, too_large
from opconv.execute.workers.pool import Batch
from opconv.model.case import Case
from opconv.operators.binding.indexes import within_axes
from opconv.operators.chips import chip_of
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.folders import Tree
from opconv.project.cases import Binder
from opconv.support.files import absolute

_BATCH_CASES, _BATCH_BYTES = 250, 2**28


def is_named(name: str, wanted: str) -> bool:
    return name == wanted or fnmatchcase(name, wanted)


class Selection(NamedTuple):
    """`names` may hold wildcards, and `shard` counts from 1."""

    names: tuple[str, ...] = ()
    sample: int | None = None
    shard: tuple[int, int] = (1, 1)
    max_bytes: int = 2**30
    seed: int = 0

    def batches(
        self, tasks: Iterable[Task], obstacle: Callable[[Case], str | None] = lambda _: None
    ) -> Iterator[Batch]:
        """The chosen ones among the tasks of one file. `obstacle` gives a further reason to skip a case."""
        named = (task for task in tasks if not self.names or self._is_named(task.case.name))
        sized: Iterable[tuple[Task, int]] = ((task, case_bytes(task.case)) for task in named)
        if self.sample:
            sized = self._sampled(list(sized))
        batch: Batch = []
        total = 0
        for task, size in sized:
            if not self._in_shard(task):
                continue
            if reason := self._why_not(task, size) or obstacle(task.stated):
                batch.append(result(task, "skip", reason))
            else:
                batch.append(replace(task, max_bytes=self.max_bytes))
                total += size
            if len(batch) >= _BATCH_CASES or total >= _BATCH_BYTES:
                yield batch
                batch, total = [], 0
        if batch:
            yield batch

    def _is_named(self, name: str) -> bool:
        return any(is_named(name, wanted) for wanted in self.names)

    def _why_not(self, task: Task, size: int) -> str | None:
        return too_large(task.case, size, self.max_bytes) if task.case.enabled else "disabled"

    def _sampled(self, sized: list[tuple[Task, int]]) -> list[tuple[Task, int]]:
        def lot(pair: tuple[Task, int]) -> bytes:
            return blake2b(
                repr((self.seed, pair[0].case.name, pair[0].index)).encode(), digest_size=8
            ).digest()

        # A file of which nothing fits still shows in the results, as skipped.
        fitting = [pair for pair in sized if not self._why_not(*pair)] or sized
        return sorted(sorted(fitting, key=lot)[: self.sample], key=lambda pair: pair[0].index)

    def _in_shard(self, task: Task) -> bool:
        mine, count = self.shard
        # The folder is left out, since it differs from machine to machine.
        return (
            count == 1
            or (zlib.crc32(ascii(Path(task.origin.path).name).encode()) + task.index) % count == mine - 1
        )


class Tasks:
    """Makes tasks of the cases of one file."""

    def __init__(self, catalog: Catalog, path: str, canonical: bool) -> None:
        self._catalog, self._path = catalog, path
        self._binder = Binder(catalog, path, canonical)
        self._declared = Declared(catalog)
        self._origins: dict[str, Origin] = {}

    def __call__(self, case: Case, index: int) -> Task:
        home = self._binder.home(case)
        if home not in self._origins:
            self._origins[home] = self._origin(absolute(home))
        # These are called with the names and order that the case states, not those of the signature.
        as_stated = names_function(case) or (case.reference is not None and case.reference.kind == "executor")
        if as_stated:
            return Task(self._origins[home], index, within_axes(case), case)
        bound = self._binder(case)
        return Task(self._origins[home], index, bound.case, case, outputs=self._declared.outputs(bound))

    def _origin(self, home: Path) -> Origin:
        # The project follows from where the user pointed, since a canonical case can claim any home.
        tree, file, here = Tree(), absolute(self._path), Path.cwd()
        around = tree.repository_above(here) or here
        own = tree.repository_above(file.parent)
        if own is None:
            own = (
                around if file.is_relative_to(around) else self._catalog.operator_folder(file) or file.parent
            )
        project = around if home.is_relative_to(around) and not home.is_relative_to(own) else own
        return Origin(self._path, home, project, self._catalog.operator_folder(home), chip_of(home))
