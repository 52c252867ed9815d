"""Which cases of a file are run, and in which batches."""

import zlib
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from opconv.convert.formats import is_described
from opconv.execute.cases import Task
from opconv.execute.results import result
from opconv.execute.sizes import case_bytes, too_large
from opconv.execute.workers.pool import Batch
from opconv.language import tr, tr_later
from opconv.model.case import Case
from opconv.model.data import BUILT_ON_DEVICE
from opconv.model.walk import members

_BATCH_CASES, _BATCH_BYTES = 250, 2**28
TOO_LARGE = tr_later("too large for --max-bytes")


def is_named(name: str, wanted: str) -> bool:
    return name == wanted or fnmatchcase(name, wanted)


class Selection(NamedTuple):
    """`names` may hold wildcards, and `shard` counts from 1."""

    names: tuple[str, ...] = ()
    sample: int | None = None
    shard: tuple[int, int] = (1, 1)
    max_bytes: int = 2**30
    seed: int = 0

    def batches(self, tasks: Iterable[Task]) -> Iterator[Batch]:
        """The chosen ones among the tasks of one file."""
        named = (task for task in tasks if self._is_named(task.case.name))
        sized: Iterable[tuple[Task, int]] = ((task, case_bytes(task.case)) for task in named)
        if self.sample:
            sized = self._sampled(list(sized))
        batch: Batch = []
        total, home = 0, None
        for task, size in sized:
            if not self._in_shard(task):
                continue
            # A canonical file mixes operators. One's plugin may change the state of a library for the next.
            if batch and task.origin.home != home:
                yield batch
                batch, total = [], 0
            home = task.origin.home
            if reason := self._why_not(task, size) or _needs_own_tool(task.stated):
                is_large = task.case.enabled and size > self.max_bytes
                batch.append(replace(result(task, "skip", reason), cause=tr(TOO_LARGE) if is_large else None))
            else:
                batch.append(replace(task, max_bytes=self.max_bytes))
                total += size
            if len(batch) >= _BATCH_CASES or total >= _BATCH_BYTES:
                yield batch
                batch, total = [], 0
        if batch:
            yield batch

    def _is_named(self, name: str) -> bool:
        return not self.names or any(is_named(name, wanted) for wanted in self.names)

    def _why_not(self, task: Task, size: int) -> str | None:
        return too_large(task.case, size, self.max_bytes) if task.case.enabled else "disabled"

    def _sampled(self, sized: list[tuple[Task, int]]) -> list[tuple[Task, int]]:
        def random_key(pair: tuple[Task, int]) -> bytes:
            task, _ = pair
            return blake2b(repr((self.seed, task.case.name, task.index)).encode(), digest_size=8).digest()

        # A file of which nothing fits still shows in the results, as skipped.
        fitting = [pair for pair in sized if not self._why_not(*pair)] or sized
        return sorted(sorted(fitting, key=random_key)[: self.sample], key=lambda pair: pair[0].index)

    def _in_shard(self, task: Task) -> bool:
        mine, count = self.shard
        # The folder is left out, since it differs from machine to machine.
        return (
            count == 1
            or (zlib.crc32(ascii(Path(task.origin.path).name).encode()) + task.index) % count == mine - 1
        )


def _needs_own_tool(case: Case) -> str | None:
    if is_described(case):
        return tr("the row leaves its shapes or dtypes to the spec's describe, which only TTK calls")
    if any(getattr(member, "data", None) == BUILT_ON_DEVICE for member in members(case.inputs)):
        return tr("an input is built on the device, by a hook that only TTK calls")
    return None
