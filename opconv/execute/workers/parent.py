"""A worker process as its parent sees it. A crash or a hang costs the one case that was running."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from queue import Empty, LifoQueue, SimpleQueue
from threading import Lock, Thread
from typing import Any

from opconv.execute.results import result
from opconv.execute.workers.child import Ended, Order, Ready, Restart
from opconv.language import tr
from opconv.support.errors import OpconvError

# Starts an order. It fills the list with answers, and gives a function that waits a moment for the end.
Start = Callable[[Order, list[Any]], Callable[[], bool]]
PATIENCE = 0.1

_START_SECONDS = 600
# One thread each: workers share the cores, a sum's order stays the same, and forking is safe.
_THREADS = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")


class _Process:
    def __init__(self) -> None:
        # An empty working folder, so that no file of a pull request can be imported by accident.
        self._scratch = tempfile.TemporaryDirectory(prefix="opconv-", ignore_cleanup_errors=True)
        paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
        self._child = subprocess.Popen(
            [sys.executable, "-c", "from opconv.execute.workers.child import serve; serve()"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=self._scratch.name,
            env={**_THREADS, **os.environ, "PYTHONPATH": paths},
            start_new_session=True,
        )
        self.messages: SimpleQueue[Any] = SimpleQueue()
        self.gone = False
        Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout as stream, suppress(Exception):  # the stream ends wherever its writer dies
            while True:
                self.messages.put(pickle.load(stream))
        self.gone = True
        self.messages.put(Ended(self._child.wait()))

    def send(self, order: Order) -> None:
        assert self._child.stdin
        with suppress(OSError, ValueError):  # then it has died, which the listener reports
            self._child.stdin.write(pickle.dumps(order))
            self._child.stdin.flush()

    def kill(self) -> None:
        with suppress(OSError):
            if sys.platform == "win32":
                self._child.kill()
            else:
                os.killpg(self._child.pid, signal.SIGKILL)
        self._child.wait()
        with suppress(OSError):
            assert self._child.stdin
            self._child.stdin.close()
        self._scratch.cleanup()


class Worker:
    """Used by one thread at a time, though any thread may close it."""

    def __init__(self) -> None:
        self._process: _Process | None = None
        self._closed = False
        self._lock = Lock()

    def run(self, order: Order) -> Iterator[Any]:
        """An answer for each task, in order. It ends early only if the worker is closed."""
        done = 0
        while done < len(order.tasks) and (process := self._started()):
            process.send(order._replace(tasks=order.tasks[done:]))
            message = _next(process, _START_SECONDS)
            if isinstance(message, OpconvError):
                self._stop()
                raise message
            if not isinstance(message, Ready) and not self._closed:
                self._stop()
                raise OpconvError(
                    tr("a worker process could not start: it {fate}", fate=_fate(message, _START_SECONDS))
                )
            restart = False
            while not self._closed and not isinstance(message := _next(process, order.timeout), Ended | None):
                if not (restart := isinstance(message, Restart)):
                    done += 1
                    yield message
            order = order._replace(restarts_after_errors=order.restarts_after_errors - restart)
            if done < len(order.tasks) and not (self._closed or restart):
                yield result(
                    order.tasks[done], "error", tr("the case {fate}", fate=_fate(message, order.timeout))
                )
                done += 1
            # Where a process cannot be forked for each batch, a new one keeps plugins apart.
            if message is None or process.gone or (order.work.plugins and sys.platform != "linux"):
                self._stop()

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _started(self) -> _Process | None:
        with self._lock:
            if self._process is None and not self._closed:
                self._process = _Process()
            return self._process

    def _stop(self) -> None:
        with self._lock:
            if self._process:
                self._process.kill()
            self._process = None


class Workers:
    """Workers that are started when first needed."""

    def __init__(self) -> None:
        self._idle: LifoQueue[Worker] = LifoQueue()
        self._all: list[Worker] = []
        self._closed = False

    def run(self, order: Order, answers: list[Any]) -> list[Any]:
        try:
            worker = self._idle.get_nowait()
        except Empty:
            self._all.append(worker := Worker())
        try:
            for answer in () if self._closed else worker.run(order):
                answers.append(answer)
        finally:
            self._idle.put(worker)
        return answers

    def close(self) -> None:
        self._closed = True
        for worker in self._all:
            worker.close()


def _next(process: _Process, seconds: float) -> Any:
    try:
        return process.messages.get(timeout=min(seconds, 2**21))
    except Empty:
        return None


def _fate(message: Ended | None, seconds: float) -> str:
    if message is None:
        return tr("took longer than {seconds:g} s (--timeout)", seconds=seconds)
    if message.status < 0:
        return tr("crashed its process: {strsignal}", strsignal=signal.strsignal(-message.status))
    return tr("ended its process with status {status}", status=message.status)
