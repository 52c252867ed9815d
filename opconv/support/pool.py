"""Running one function over many files, in order, in worker processes where that pays."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from opconv.language import Language, current_language, set_language, tr
from opconv.support.errors import OpconvError

Item = TypeVar("Item")
Result = TypeVar("Result")

# Below this much input, starting workers takes longer than the work.
_PARALLEL_BYTES = 4 * 2**20
# Each worker holds its own caches, so memory grows with their number while speed soon stops doing so.
_MOST_WORKERS = 4


def default_jobs(total_bytes: int) -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _MOST_WORKERS) if total_bytes >= _PARALLEL_BYTES else 1


def ordered_map(work: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> Iterator[Result]:
    """Like `map`. Only a few results wait in memory, however slow their consumer is."""
    jobs = min(jobs, len(items))
    if jobs <= 1:
        yield from map(work, items)
        return
    from concurrent.futures import BrokenExecutor, Future, ProcessPoolExecutor

    pool = ProcessPoolExecutor(jobs, initializer=_follow_parent, initargs=(current_language(),))
    waiting: deque[Future[Result]] = deque()
    try:
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 8 * jobs:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenExecutor as error:
        raise OpconvError(tr("a worker process died, perhaps for lack of memory; try --jobs 1")) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent(language: Language) -> None:
    """Leave Ctrl-C to the parent, and end with it: a worker whose parent was killed would wait for ever."""
    from multiprocessing import parent_process
    from threading import Thread

    def end_with_parent() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    set_language(language)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    Thread(target=end_with_parent, daemon=True).start()
