"""A case as a worker is given it. Nothing here needs NumPy."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from msgspec import Struct

from opconv.execute.errors import Broken
from opconv.language import tr
from opconv.model.case import Case
from opconv.operators.declared.signature import Signature
from opconv.project.plugins.executors import Executors
from opconv.project.plugins.finding import Surroundings
from opconv.support.files import real_path


class Origin(Struct, frozen=True):
    """Where a case lives. `path` is the file that was read, as it was given; the others are absolute.

    `home` is the file that a canonical case first came from, else the file itself.
    """

    path: str
    home: Path
    project: Path
    operator_folder: Path | None = None
    chip: str | None = None

    @property
    def surroundings(self) -> Surroundings:
        return Surroundings(self.home, self.project, self.operator_folder)

    def file(self, name: str) -> Path:
        """A file that the case names. A stranger's case must not read a device or a secret elsewhere."""
        try:
            path = real_path(self.home.parent / name)
            inside, regular = path.is_relative_to(real_path(self.project)), path.is_file()
        except (OSError, ValueError) as error:
            raise Broken(tr("cannot open {name!r}: {error}", name=name, error=error)) from error
        if not inside:
            raise Broken(tr("{name!r} is outside the project, so it is not read", name=name))
        if not regular:
            raise Broken(tr("{name!r} is missing, or is not a regular file", name=name))
        return path


class OutputFacts(Struct, frozen=True):
    """What the operator declares about one output. If `complete`, these inputs give no other dtype."""

    dtypes: frozenset[str] = frozenset()
    complete: bool = False
    shape_from_data: bool = False


class DeviceSide(Struct, frozen=True):
    """Of an ATK case whose executors may change its call: those, and the API that they call."""

    executors: Executors
    signature: Signature


class Task(Struct, frozen=True):
    """One case to run, and the same case as `stated` in its file.

    `case` is bound to its operator, unless its reference is called with the parameters as stated.
    """

    origin: Origin
    index: int
    case: Case
    stated: Case
    max_bytes: int = 2**30
    outputs: tuple[OutputFacts, ...] = ()
    gives_one_list: bool = False  # the case states no outputs, and its API's only output is a list
    device_side: DeviceSide | None = None
    # Set in the worker, once `case` is the recorded call: what makes the reference for that.
    own_reference: Callable[[], Any] | None = None


def names_function(case: Case) -> bool:
    """Whether the case's reference is a function of the framework."""
    if case.reference is None:
        return case.level == "framework"
    return case.reference.kind in ("function", "module", "tensor_method")
