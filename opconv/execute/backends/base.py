"""What a backend author implements. docs/backends.md has a worked example."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

from opconv.model.case import Case

if TYPE_CHECKING:
    from numpy.typing import NDArray


class Backend:
    """Something that runs operators. It is made in each worker process, from what follows `NAME:`."""

    # The form in which `run` takes and gives tensors: as the device stores them, or logical.
    arrays: Literal["stored", "logical"] = "stored"
    # Whether `run` raises for a call that the real operator refuses. Only then are expected failures run.
    validates_arguments: bool = False

    def __init__(self, argument: str = "") -> None:
        self.argument = argument

    def why_not(self, case: Case) -> str | None:
        """Why the case cannot be run here, or None if it can."""
        raise NotImplementedError

    def inputs(self, case: Case) -> Sequence[Any] | None:
        """The stored inputs of a run that has already happened. None lets opconv draw them."""
        return None

    def run(self, case: Case, inputs: Sequence[Any]) -> Sequence[NDArray[Any] | bytes | None]:
        """The outputs, with lists flattened: arrays, or raw device bytes.

        `inputs` has an array, a number, None or a list of these for each of `case.inputs`. They are
        the backend's own copies. Every attribute of `case` has its `value`.
        """
        raise NotImplementedError
