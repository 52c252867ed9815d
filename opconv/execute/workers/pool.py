"""Spreading batches of cases over worker processes, here or on a cluster, and keeping their order."""

from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from opconv.execute.cases import Task
from opconv.execute.results import Result
from opconv.execute.workers.child import Order
from opconv.execute.workers.cluster import cluster
from opconv.execute.workers.handler import Answer, Handler
from opconv.execute.workers.parent import PATIENCE, Start, Workers
from opconv.language import current_language

# A batch holds cases that came from one file. A Result in it is a case that was settled without running.
Batch = list[Task | Result]

_BATCHES_AHEAD = 16


class Runner(NamedTuple):
    jobs: int = 1
    max_bytes: int = 2**30
    timeout: float = 120.0
    scheduler: str | None = None
    allow_network: bool = False

    def map(
        self, work: Handler[Answer], batches: Iterable[Batch], stop: Event | None = None
    ) -> Generator[Answer | Result, None, None]:
        """An answer for each case, in order. Once `stop` is set, only those that are there already."""
        stop, folder = stop or Event(), Path.cwd()
        waiting: deque[tuple[Batch, list[Any], Callable[[], bool]]] = deque()
        pool = cluster(self.scheduler) if self.scheduler else _local(self.jobs)

        def oldest() -> Iterator[Answer | Result]:
            batch, answers, finished = waiting.popleft()
            taken = 0
            for item in batch:
                if isinstance(item, Result):
                    yield item
                    continue
                while taken == len(answers) and not stop.is_set() and not finished():
                    pass  # `finished` waits a moment
                if taken < len(answers):
                    yield answers[taken]
                    taken += 1

        with pool as (start, slots):
            for batch in batches:
                if stop.is_set():
                    break
                answers: list[Any] = []
                tasks = [item for item in batch if isinstance(item, Task)]
                order = Order(
                    work, tasks, self.max_bytes, self.timeout, folder, self.allow_network, current_language()
                )
                waiting.append((batch, answers, start(order, answers) if tasks else lambda: True))
                if len(waiting) > _BATCHES_AHEAD * slots:
                    yield from oldest()
            while waiting:
                yield from oldest()


@contextmanager
def _local(jobs: int) -> Iterator[tuple[Start, int]]:
    workers, threads = Workers(), ThreadPoolExecutor(jobs)

    def start(order: Order, answers: list[Any]) -> Callable[[], bool]:
        future = threads.submit(workers.run, order, answers)
        return lambda: bool(wait([future], PATIENCE).done) and future.result() is answers

    try:
        yield start, jobs
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
        workers.close()
        threads.shutdown()
