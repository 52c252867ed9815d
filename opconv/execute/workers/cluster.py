"""Running batches on dask.distributed. Each of its workers keeps worker processes of ours."""

import atexit
import time
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any
from uuid import uuid4

from opconv.execute.results import result
from opconv.execute.workers.child import Order
from opconv.execute.workers.parent import PATIENCE, Start, Workers
from opconv.language import tr
from opconv.support.errors import OpconvError

_on_this_machine = Workers()
atexit.register(_on_this_machine.close)


def _run(order: Order) -> list[Any]:
    return _on_this_machine.run(order, [])


@contextmanager
def cluster(address: str) -> Iterator[tuple[Start, int]]:
    try:
        distributed = import_module("distributed")
    except ImportError as error:
        raise OpconvError(tr("--scheduler needs dask.distributed; install the extra [cluster]")) from error
    try:
        client = distributed.Client(address, set_as_default=False)
    except TypeError as error:  # dask's answer to a tls:// address without certificates
        raise OpconvError(
            tr(
                "cannot reach the scheduler {address}: dask's settings name no certificates; set "
                "distributed.comm.tls.ca-file and distributed.comm.tls.client.cert",
                address=address,
            )
        ) from error
    except (OSError, ValueError, RuntimeError) as error:
        raise OpconvError(
            tr("cannot reach the scheduler {address}: {error}", address=address, error=error)
        ) from error

    def start(order: Order, answers: list[Any]) -> Callable[[], bool]:
        # Inside a partial, dask does not search every case for the keys of other tasks.
        future = client.submit(partial(_run, order), key=f"opconv-{uuid4().hex}")

        def finished() -> bool:
            if not future.done():
                time.sleep(PATIENCE / 5)
                return False
            try:
                answers.extend(future.result())
            except distributed.KilledWorker:
                reason = tr("every cluster worker that took its batch died")
                answers.extend(result(task, "error", reason) for task in order.tasks)
            except CancelledError as error:
                raise OpconvError(tr("lost the scheduler {address}", address=address)) from error
            return True

        return finished

    with client:
        if not (threads := sum(client.nthreads().values())):
            raise OpconvError(tr("the scheduler {address} has no worker", address=address))
        yield start, threads
