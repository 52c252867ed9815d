"""What is known of a recorded call. Nothing here needs NumPy."""

from msgspec import Struct

from opconv.model.case import Case, Tensor

# An argument of the stated case: its place among `case.inputs`, and its place in a list.
InputPlace = tuple[int, int]


class DeviceCall(Struct, frozen=True):
    """`case` is the stated one with the arguments that the API is really given.

    If they `fit` the API's signature, they have its names and order. Otherwise they keep the case's names,
    and the outputs are left out; so they are too if nothing tells their shapes.

    `sources` has, for each member of `case.inputs`, the stated tensor whose drawn values it holds.
    `made` names the tensors whose values an executor makes or changes, and `result_places` says which of
    the reference's `results` each output member is compared with. `is_drawn` means that an executor chose
    a shape or a plain value at random. `labels` has, by parameter, the stated name or position under which
    its argument was converted.
    """

    case: Case
    fits: bool
    sources: tuple[InputPlace | None, ...] = ()
    made: tuple[str, ...] = ()
    results: tuple[Tensor, ...] = ()
    result_places: tuple[int | None, ...] = ()
    is_drawn: bool = False
    why_no_outputs: str | None = None
    more_outputs: tuple[str, ...] = ()  # parameters that look like inputs, but are given an output
    labels: dict[str, str | int] = {}
