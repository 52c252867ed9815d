"""What migration asks of a case's reference: its drawn values, its outputs, and its torch function."""

import os
import time
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.execute.results import Result, result
from opconv.execute.sizes import SHAPE_RUN_BYTES, case_bytes
from opconv.execute.workers.handler import Handler
from opconv.language import current_language, tr
from opconv.migrate.outputs import Results
from opconv.model.case import Case
from opconv.operators.ops import find_op
from opconv.project.project import Project

if TYPE_CHECKING:
    from opconv.execute.workers.parent import Worker

_SECONDS_A_CASE = 30
_MOST_TIMEOUTS = 3


def pinned_case(case: Case) -> Case:
    from opconv.execute.data.drawing import pin
    from opconv.execute.errors import Broken, Contradiction, Skip

    try:
        return pin(case)
    except (Broken, Contradiction, Skip, ValueError) as error:
        raise Unreadable(
            "attrs", tr("a value that is drawn at run time cannot be pinned: {error}", error=error)
        ) from error


def torch_twin(case: Case) -> str | None:
    """The torch function that the built-in operators know as the same operation."""
    from opconv.execute.references import builtin

    op, operator = find_op(case.op), builtin.find(case)
    names = op.names if op and operator and not operator.why_not(case) else ()
    return next((name for name in names if name.startswith("torch.")), None)


def reference_outputs(project: Project, file: CaseFile, cases: Sequence[Case]) -> list[Results]:
    from opconv.execute.inference import Inference

    results: dict[int, Results] = {}
    asked: list[Case] = []
    for place, case in enumerate(cases):
        try:
            asked.append(_runnable(case, project.plugins))
        except Unreadable as obstacle:
            results[place] = obstacle.remark.message
    answers = map(_results, worker_answers(project, file, Inference(project.plugins), asked))
    return [results[place] if place in results else next(answers) for place in range(len(cases))]


def worker_answers(project: Project, file: CaseFile, work: Handler[Any], cases: Sequence[Case]) -> list[Any]:
    """For each case the work's answer, or a Result that says why there is none."""
    from opconv.execute.preparing import Tasks
    from opconv.execute.workers.child import Order

    task = Tasks(project.catalog, file)
    tasks = sorted(
        (task(case, index) for index, case in enumerate(cases)), key=lambda one: case_bytes(one.case)
    )
    order = Order(
        work, tasks, SHAPE_RUN_BYTES, _SECONDS_A_CASE, Path.cwd(), project.allow_network, current_language()
    )
    worker, answers, timeouts, start = _worker(os.getpid()), {}, 0, time.monotonic()
    for answer, asked in zip(worker.run(order), tasks, strict=False):
        answers[asked.index] = answer
        is_late = time.monotonic() - start >= _SECONDS_A_CASE
        timeouts += is_late and isinstance(answer, Result)
        if timeouts == _MOST_TIMEOUTS:  # each of the larger cases would cost as much, for nothing
            worker.close()
            _worker.cache_clear()
            break
        start = time.monotonic()
    reason = tr(
        "{most_timeouts} smaller cases of its file took longer than {seconds_a_case} s each",
        most_timeouts=_MOST_TIMEOUTS,
        seconds_a_case=_SECONDS_A_CASE,
    )
    answers |= {one.index: result(one, "skip", reason) for one in tasks if one.index not in answers}
    return [answers[index] for index in range(len(cases))]


@cache
def _worker(_process: int) -> "Worker":
    """Kept from file to file, since starting one takes seconds."""
    from multiprocessing.util import Finalize

    from opconv.execute.workers.parent import Worker

    worker = Worker()
    Finalize(worker, worker.close, exitpriority=0)  # `atexit` does not run in a pool's processes
    return worker


def _results(answer: Any) -> Results:
    if isinstance(answer, Result):
        return tr(
            "its reference gave none ({verdict}: {reason})", verdict=answer.verdict, reason=answer.reason
        )
    return [(one.dtype, one.shape) for one in answer]


def _runnable(case: Case, plugins: bool) -> Case:
    """The case with its drawn values fixed. Raises, without starting a worker, if no reference can run."""
    if case.reference is None:
        raise Unreadable("outputs", tr("the case names no reference"))
    if case.reference.kind in ("executor", "expect_func") and not plugins:
        raise Unreadable("outputs", tr("its reference is a plugin, which runs only under --plugins"))
    if not find_spec("torch"):
        raise Unreadable("outputs", tr("its reference needs torch, which is not installed"))
    return pinned_case(case)
