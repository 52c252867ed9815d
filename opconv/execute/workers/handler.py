"""What a worker does with one case, and how any exception becomes that case's verdict."""

import time
import traceback
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from msgspec.structs import replace

from opconv.execute.cases import Task
from opconv.execute.errors import Broken, Contradiction, Skip
from opconv.execute.results import Result, Verdict, result
from opconv.language import tr, tr_later

Answer = TypeVar("Answer")
INSTALL_TORCH = tr_later(
    'install the extra with pip install ".[torch]" in a clone of opconv, or pip install torch'
)
_VERDICTS: dict[type[Exception], Verdict] = {Skip: "skip", Contradiction: "fail", Broken: "error"}
_LIBRARIES = {"site-packages", "dist-packages"}
_OWN = Path(__file__).parents[2]


@dataclass(frozen=True)
class Handler(Generic[Answer]):
    """Pickled and sent along with each batch. With `plugins`, each batch gets a process of its own."""

    plugins: bool = False

    def among(self, tasks: Iterable[Task]) -> "Handler[Answer]":
        """The work, once it knows all the selected cases. They are read only if it iterates over them."""
        return self

    def preload(self) -> None:
        """Import what is slow, once, before processes are forked. It must start no thread and no device."""

    def start(self) -> None:
        """Get ready in the process that runs the batch. An `OpconvError` ends the whole run."""

    def __call__(self, task: Task) -> Answer:
        raise NotImplementedError


def guarded(work: Handler[Answer], task: Task) -> Answer | Result:
    start = time.perf_counter()
    answer: Answer | Result
    try:
        answer = work(task)
    except BaseException as error:  # a plugin may call sys.exit
        answer = verdict_on(task, error)
    if isinstance(answer, Result):
        return replace(answer, seconds=round(time.perf_counter() - start, 4))
    return answer


def verdict_on(task: Task, error: BaseException, reference: str | None = None) -> Result:
    if isinstance(error, ModuleNotFoundError):
        package = (error.name or "?").partition(".")[0]
        error = Skip(
            tr("needs torch; {install_torch}", install_torch=INSTALL_TORCH)
            if package == "torch"
            else tr("needs the package {package}", package=package)
        )
    for kind, verdict in _VERDICTS.items():
        if isinstance(error, kind):
            return result(task, verdict, str(error), None, reference)
    return result(task, "error", described(error), None, reference)


def is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or "can't allocate memory" in str(error)  # as torch says it


def described(error: BaseException) -> str:
    """The exception on one line, with the place in the user's own code where it arose."""
    if is_out_of_memory(error):
        return tr("out of memory; --max-bytes also sets a worker's memory limit")
    text = " ".join(str(error).split())[:300]
    places = [
        f" ({path.name}:{line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if (path := Path(frame.f_code.co_filename)).is_absolute()
        and not (_LIBRARIES.intersection(path.parts) or path.is_relative_to(_OWN))
        and not path.is_relative_to(Path(traceback.__file__).parent)
    ]
    return f"{type(error).__name__}{': ' if text else ''}{text}{''.join(places[-1:])}"
