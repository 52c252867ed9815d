"""Writing cases in any of the tools' formats, whichever they came from."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.convert.losses import Losses
from opconv.migrate.files import Conversion
from opconv.migrate.framework import Keyword
from opconv.migrate.outputs import Results
from opconv.migrate.plan import Means
from opconv.model.case import Case, Tool
from opconv.operators.declared.catalog import Catalog
from opconv.operators.ops import find_op
from opconv.support.settings import Settings, find_settings

if TYPE_CHECKING:
    from opconv.execute.workers.parent import Workers

_SECONDS_A_CASE = 30


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What a conversion takes from its run, in a form that can be sent to worker processes."""

    settings: Settings
    ops: tuple[Path, ...]
    plugins: bool
    run: bytes
    allow_network: bool = False

    @classmethod
    def of(
        cls,
        settings: Settings,
        folder: Path,
        ops: Iterable[Any] = (),
        plugins: bool = False,
        allow_network: bool = False,
    ) -> "Surroundings":
        every = dict.fromkeys(settings.ops_paths(folder, ops))
        return cls(settings, tuple(every), plugins, os.urandom(8), allow_network)

    def means(self) -> Means:
        catalog = _catalog(self.ops, self.run)
        outputs = partial(_reference_outputs, catalog, self.plugins, self.allow_network)
        return Means(catalog, self.settings.convert, _pin, _overloads, outputs, _torch_twin)


@lru_cache(1)
def _catalog(ops: tuple[Path, ...], _run: bytes) -> Catalog:
    """One for each run and process, since it remembers the files that it has read."""
    return Catalog(ops)


def as_one_file(cases: Sequence[Case], to: Tool) -> tuple[str, Losses]:
    """The text of one file with these cases, empty if all are refused, and its losses."""
    conversion = Conversion(Path(), to, None, True, Surroundings.of(*find_settings(Path.cwd())).means)
    conversion.add(CaseFile("-", "canonical", list(cases)))
    conversion.finish()
    return "".join(conversion.texts.values()), conversion.losses


def _pin(case: Case) -> Case:
    from opconv.execute.data.drawing import pin
    from opconv.execute.errors import Broken, Contradiction, Skip

    try:
        return pin(case)
    except (Broken, Contradiction, Skip, ValueError) as error:
        raise Unreadable("attrs", f"a value that is drawn at run time cannot be pinned: {error}") from error


def _torch_twin(case: Case) -> str | None:
    """The torch function that the built-in operators know as the same operation."""
    from opconv.execute.references import builtin

    op, operator = find_op(case.op), builtin.find(case)
    names = op.names if op and operator and not operator.why_not(case) else ()
    return next((name for name in names if name.startswith("torch.")), None)


def _reference_outputs(
    catalog: Catalog, plugins: bool, allow_network: bool, file: CaseFile, cases: Sequence[Case]
) -> list[Results]:
    from opconv.execute.inference import Inference
    from opconv.execute.selection import Tasks
    from opconv.execute.workers.child import Order

    results: dict[int, Results] = {}
    asked: list[Case] = []
    for place, case in enumerate(cases):
        try:
            pinned = _runnable(case, plugins)
        except Unreadable as obstacle:
            results[place] = obstacle.remark.message
        else:
            # The target tool draws other data, so a shape seen on real data must hold for another seed.
            asked += [pinned, replace(pinned, seed=(case.seed or 0) + 1)]
    task = Tasks(catalog, file.path, file.format == "canonical")
    tasks, work = [task(case, index) for index, case in enumerate(asked)], Inference(plugins)
    order = Order(work, tasks, work.run_bytes, _SECONDS_A_CASE, Path.cwd(), allow_network)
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
    """The pinned case, unless it is plain without a worker that its reference cannot be asked."""
    if case.reference is None:
        raise Unreadable("outputs", "the case names no reference")
    if case.reference.kind in ("executor", "expect_func") and not plugins:
        raise Unreadable("outputs", "its reference is a plugin, which runs only under --plugins")
    if not find_spec("torch"):
        raise Unreadable("outputs", "its reference needs torch, which is not installed")
    return _pin(case)


@cache
def _overloads(name: str) -> list[list[Keyword]]:
    """The parameters of a torch function, as Python or the operator registry declares them."""
    if not find_spec("torch"):
        raise Unreadable(
            "inputs", "naming the arguments of a torch function needs torch, which is not installed"
        )
    import inspect

    import torch

    from opconv.execute.errors import Skip
    from opconv.execute.references.torch_function import torch_function

    try:
        function = torch_function(name)
    except Skip as error:
        raise Unreadable("op", str(error)) from error
    if inspect.isfunction(function):
        declared = inspect.signature(function).parameters.values()
        if all(one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in declared):
            return [[Keyword(one.name, None, one.default is one.empty) for one in declared]]
    is_registry = name.startswith("torch.ops.")
    packet = function if is_registry else getattr(torch.ops.aten, function.__name__, None)
    return [
        [
            Keyword(
                "input" if one.name == "self" and not is_registry else one.name,
                "Tensor" in str(one.type),
                not one.has_default_value(),
            )
            for one in schema.arguments
        ]
        for schema in getattr(packet, "_schemas", {}).values()
        if not any(one.is_out for one in schema.arguments)
    ]
