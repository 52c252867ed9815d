"""What computes a case's expected outputs."""

from typing import Literal

from opconv.execute.data.call import Call
from opconv.layouts.strided import Array


class LoadedReference:
    """Made anew for each case. Any method may raise `Skip`, as for a missing package."""

    name = ""  # for messages: `add_golden in golden.py`
    function = ""  # the dotted name of the torch function, if it is nothing but that
    arrays: Literal["logical", "stored"] = "logical"
    # False where a wider input would change the result's meaning, not only its rounding.
    widens = True
    # Set by `prepare` or `compute` to say why no backend can be given the inputs that it really used.
    keeps_inputs: str | None = None
    note: str | None = None  # added to the reason of a case that ran

    def begin(self, call: Call) -> None:
        """In place of `prepare`, where only the outputs are wanted, and no backend is given the inputs."""

    def prepare(self, call: Call) -> Call:
        """The call with inputs that meet the operator's preconditions. The backend gets these too."""
        return call

    def compute(self, call: Call) -> list[Array | None]:
        """The outputs with lists flattened, None for one that it leaves open. `call` is left as it was.

        It is called with the widened call, the plain one, or both in turn.
        """
        raise NotImplementedError
