"""The inside of a worker process: batches come in on one pipe, and answers go out on another."""

import gc
import os
import pickle
import signal
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from opconv.execute.cases import Task
from opconv.execute.results import Result, result
from opconv.execute.workers.handler import Handler, guarded
from opconv.execute.workers.network import NetworkGuard
from opconv.language import Language, set_language, tr
from opconv.support.errors import OpconvError

# Beyond a case's own arrays, a reference needs temporaries and a framework needs its arenas.
_MEMORY_FACTOR, _MEMORY_BASE = 4, 2**31


class Order(NamedTuple):
    work: Handler[Any]
    tasks: list[Task]
    max_bytes: int
    timeout: float
    folder: Path
    allow_network: bool = False
    language: Language = "en"
    # A plugin that raises may leave its library unusable. Where every case raises, restarts only cost time.
    restarts_after_errors: int = 8


class Ready(NamedTuple):
    """Starting is over, and the first case's time begins."""


class Restart(NamedTuple):
    """The rest of the batch needs a fresh process."""


class Ended(NamedTuple):
    """The batch is over. A `status` other than 0 is that of the process that ran it."""

    status: int


def serve() -> None:
    orders, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):  # what a plugin prints must not reach the report
        os.dup2(nowhere, stream)
    warnings.simplefilter("ignore")
    gc.set_threshold(100_000, 50, 100)  # or a sixth of importing torch is spent on collecting
    scratch = Path.cwd()
    while orders.peek(1):
        order: Order = pickle.load(orders)
        set_language(order.language)
        order.work.preload()
        if order.work.plugins and sys.platform == "linux":
            if not (child := os.fork()):
                try:
                    _run(order, answers, scratch)
                    os._exit(0)
                finally:
                    os._exit(1)
            _send(answers, Ended(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])))
        else:
            _run(order, answers, scratch)
            _send(answers, Ended(0))


def _run(order: Order, answers: BinaryIO, scratch: Path) -> None:
    with suppress(OSError):  # a cluster's machine may not have the caller's folder
        os.chdir(order.folder)
    guard = NetworkGuard() if order.work.plugins and not order.allow_network else None
    try:
        order.work.start()
        if guard and guard.refusal:
            raise OpconvError(tr("cannot start the backend: {refusal}", refusal=guard.refusal))
    except OpconvError as error:
        return _send(answers, error)
    if order.work.plugins:  # some write files where they are run
        os.chdir(scratch)
    _limit_memory(order.max_bytes)
    _send(answers, Ready())
    for task in order.tasks:
        _die_after(order.timeout + 10)
        answer = guarded(order.work, task)
        if guard and guard.refusal:
            _send(answers, result(task, "skip", guard.refusal))
            # A plugin that caught the refusal may have kept a fallback, which later cases would use.
            _send(answers, Restart())
            break
        _send(answers, answer)
        is_error = isinstance(answer, Result) and answer.verdict == "error"
        if is_error and order.work.plugins and order.restarts_after_errors > 0:
            _send(answers, Restart())
            break
    _die_after(0)


def _send(answers: BinaryIO, message: object) -> None:
    answers.write(pickle.dumps(message))
    answers.flush()


def _die_after(seconds: float) -> None:
    """The parent keeps the time. This ends a hanging case whose parent has been killed."""
    if sys.platform != "win32":
        signal.alarm(int(min(seconds, 2**30)))


def _limit_memory(max_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[5]) * resource.getpagesize()
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        most = min(used + _MEMORY_FACTOR * max_bytes + _MEMORY_BASE, sys.maxsize)
        resource.setrlimit(resource.RLIMIT_DATA, (most if hard < 0 else min(most, hard), hard))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
