"""What migration asks of a case's reference: its drawn values, its outputs, and its torch function."""

import os
from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.migrate.outputs import Results
from opconv.model.case import Case
from opconv.operators.ops import find_op
from opconv.project.project import Project

if TYPE_CHECKING:
    from opconv.execute.workers.parent import Workers

_SECONDS_A_CASE = 30


def pinned_case(case: Case) -> Case:
    from opconv.execute.data.drawing import pin
    from opconv.execute.errors import Broken, Contradiction, Skip

    try:
        return pin(case)
    except (Broken, Contradiction, Skip, ValueError) as error:
        raise Unreadable("attrs", f"a value that is drawn at run time cannot be pinned: {error}") from error


def torch_twin(case: Case) -> str | None:
    """The torch function that the built-in operators know as the same operation."""
    from opconv.execute.references import builtin

    op, operator = find_op(case.op), builtin.find(case)
    names = op.names if op and operator and not operator.why_not(case) else ()
    return next((name for name in names if name.startswith("torch.")), None)


def reference_outputs(project: Project, file: CaseFile, cases: Sequence[Case]) -> list[Results]:
    from opconv.execute.inference import Inference
    from opconv.execute.preparing import Tasks
    from opconv.execute.workers.child import Order

    results: dict[int, Results] = {}
    asked: list[Case] = []
    for place, case in enumerate(cases):
        try:
            pinned = _runnable(case, project.plugins)
        except Unreadable as obstacle:
            results[place] = obstacle.remark.message
        else:
            # The target tool draws other data, so a shape seen on real data must hold for another seed.
            asked += [pinned, replace(pinned, seed=(case.seed or 0) + 1)]
    task = Tasks(project.catalog, file)
    tasks, work = [task(case, index) for index, case in enumerate(asked)], Inference(project.plugins)
    order = Order(work, tasks, work.run_bytes, _SECONDS_A_CASE, Path.cwd(), project.allow_network)
    answers = _workers(os.getpid()).run(order, [])
    agreed = map(_agreed, answers[::2], answers[1::2])
    return [results[place] if place in results else next(agreed) for place in range(len(cases))]


@cache
def _workers(_process: int) -> "Workers":
    """Kept from file to file, since starting one takes seconds."""
    from multiprocessing.util import Finalize

    from opconv.execute.workers.parent import Workers

    workers = Workers()
    Finalize(workers, workers.close, exitpriority=0)  # `atexit` does not run in a pool's processes
    return workers


def _agreed(*answers: Any) -> Results:
    from opconv.execute.results import Result

    for answer in answers:
        if isinstance(answer, Result):
            return f"its reference gave none ({answer.verdict}: {answer.reason})"
    first, second = ([(one.dtype, one.shape) for one in answer] for answer in answers)
    return first if first == second else "its reference's shapes depend on the data"


def _runnable(case: Case, plugins: bool) -> Case:
    """The case with its drawn values fixed. Raises, without starting a worker, if no reference can run."""
    if case.reference is None:
        raise Unreadable("outputs", "the case names no reference")
    if case.reference.kind in ("executor", "expect_func") and not plugins:
        raise Unreadable("outputs", "its reference is a plugin, which runs only under --plugins")
    if not find_spec("torch"):
        raise Unreadable("outputs", "its reference needs torch, which is not installed")
    return pinned_case(case)
