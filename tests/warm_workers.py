"""Worker processes that are forked from one that has imported torch, which takes seconds each time.

Each is still a process of its own, which runs the product's code behind the product's pipes.
"""

import gc
import os
import pickle
import signal
import socket
import subprocess
import sys
from pathlib import Path
from threading import Lock


class Server:
    """Stands in for the module `subprocess`, as far as starting a worker needs it."""

    PIPE = subprocess.PIPE

    def __init__(self):
        self._process = None
        self._lock = Lock()

    def Popen(self, command, *, cwd, env, **_):
        ours, theirs = socket.socketpair()
        (orders, stdin), (stdout, answers) = os.pipe(), os.pipe()
        with self._lock, theirs:
            if self._process is None:
                self._start(env)
            socket.send_fds(self._requests, [b"."], [theirs.fileno(), orders, answers])
        os.close(orders)
        os.close(answers)
        with ours:
            ours.sendall(pickle.dumps((command[-1], cwd, env)))
            return ForkedWorker(ours.makefile("rb"), os.fdopen(stdin, "wb"), os.fdopen(stdout, "rb"))

    def _start(self, env):
        root = Path(__file__).parent.parent
        self._requests, theirs = socket.socketpair()
        with theirs:
            command = [sys.executable, "-m", "tests.warm_workers"]
            self._process = subprocess.Popen(command, stdin=theirs, cwd=root, env={**env, "PYTHONPATH": ""})

    def close(self):
        if self._process:
            self._requests.close()
            self._process.wait()


class ForkedWorker:
    def __init__(self, news, stdin, stdout):
        self._news, self.stdin, self.stdout = news, stdin, stdout
        self._lock = Lock()
        self.pid = pickle.load(news)

    def wait(self):
        with self._lock:
            if not self._news.closed:
                with self._news:
                    self._status = pickle.load(self._news)
        return self._status


def _serve():
    gc.disable()
    from opconv.execute.check.handler import ReferenceHandler
    from opconv.execute.references.shapes import warm_up

    ReferenceHandler(plugins=True).preload()
    warm_up()
    gc.freeze()
    gc.enable()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    requests = socket.socket(fileno=os.dup(0))
    while descriptors := socket.recv_fds(requests, 1, 3)[1]:
        if not os.fork():
            try:
                _watch_worker(*descriptors)
            finally:
                os._exit(1)
        for descriptor in descriptors:
            os.close(descriptor)
    os._exit(0)


def _watch_worker(channel, orders, answers):
    """Only a process's parent can learn how it ended."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if not (worker := os.fork()):
        _become_worker(channel, orders, answers)
    os.close(orders)
    os.close(answers)
    os.write(channel, pickle.dumps(os.waitstatus_to_exitcode(os.waitpid(worker, 0)[1])))


def _become_worker(channel, orders, answers):
    import numpy
    import torch

    os.setsid()
    with os.fdopen(channel, "rb") as stream:
        code, folder, env = pickle.load(stream)
        os.write(channel, pickle.dumps(os.getpid()))
    os.dup2(orders, 0)
    os.dup2(answers, 1)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(env)
    sys.path[:] = ["", *env["PYTHONPATH"].split(os.pathsep)]
    # Or a draw that the product forgot to seed would be the same in every worker.
    numpy.random.seed()
    torch.default_generator.seed()
    exec(code, {})
    os._exit(0)


if __name__ == "__main__":
    _serve()
