"""What a worker does for `opconv run`. Only a worker imports NumPy, the operators and the backend."""

import pkgutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import import_module

from opconv.execute.backends.base import Backend
from opconv.execute.cases import Task
from opconv.execute.results import Result
from opconv.execute.workers.handler import Answer, Handler, described
from opconv.language import tr
from opconv.support.errors import OpconvError

TORCH = "opconv.execute.backends.torch_backend:Torch"
_SLOW_IMPORTS = (
    "ml_dtypes",
    "torch",
    "opconv.execute.references.torch_function",
    "opconv.execute.references.plugins.atk",
)


@dataclass(frozen=True)
class ReferenceHandler(Handler[Answer]):
    """A handler that calls references."""

    def preload(self) -> None:
        import_module("opconv.execute.check.case")
        for module in _SLOW_IMPORTS if self.plugins else ():
            with suppress(ImportError):
                import_module(module)


@dataclass(frozen=True)
class CaseChecker(ReferenceHandler[Result]):
    backend: str = TORCH  # its class, as `module:name`
    argument: str = ""
    seed: int = 0
    compare: str | None = None

    def start(self) -> None:
        _opened(self.backend, self.argument)

    def __call__(self, task: Task) -> Result:
        from opconv.execute.check.case import run_case

        return run_case(task, _opened(self.backend, self.argument), self.seed, self.plugins, self.compare)


@cache
def _opened(backend: str, argument: str) -> Backend:
    try:
        opened: Backend = pkgutil.resolve_name(backend)(argument)
    except OpconvError:
        raise
    except Exception as error:
        raise OpconvError(tr("cannot start the backend: {described}", described=described(error))) from error
    return opened
