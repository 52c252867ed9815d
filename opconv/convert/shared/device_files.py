"""How a tool names the files of a case's tensors. docs/device-data.md lists the names."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import NamedTuple

from opconv.model.case import Case, Member, Scalar, Tensor, call_order
from opconv.model.walk import members

# A member of a case with lists flattened, and its place among the inputs; None for an output.
Slot = tuple[Member, int | None]
# In order of preference, where one tensor was dumped in several.
DUMP_SUFFIXES = (".bin", ".npy", ".pt")
# For each kernel output whose shape depends on the data, a hidden last output has a rank and eight sizes.
SHAPE_WORDS = 9


class DataFile(NamedTuple):
    """`mode` is how TTK built the operator, or empty. A `logical` file holds a view, not its buffer."""

    role: str
    mode: str
    place: int
    path: Path
    dtype: str | None = None
    logical: bool = False


class DeviceFiles(ABC):
    shares_folder = False  # among an operator's cases; otherwise a case's folder is replaced as a whole
    takes_wide_goldens = False

    @abstractmethod
    def folder(self, case: Case) -> Path | None:
        """None if the tool could not find the case's files, and then `refusal` says why."""

    @abstractmethod
    def refusal(self, case: Case) -> str | None: ...

    @abstractmethod
    def inputs(self, stated: Case, case: Case, outputs: Sequence[Tensor]) -> Iterator[tuple[str, int, Slot]]:
        """The role and number of each file that the tool loads before it runs the bound `case`."""

    @abstractmethod
    def name(
        self, case: Case, role: str, index: int, dtype: str | None, shape: tuple[int, ...]
    ) -> str | None:
        """`dtype` is None for an absent tensor, which may need no file."""

    def is_data_file(self, name: str) -> bool:
        return False

    def open_shapes(self, stated: Case) -> list[int]:
        """The outputs whose shapes the tool wants in a hidden last output."""
        return []

    def dump_folders(self, root: Path) -> Iterable[Path]:
        return ()

    def failed_cases(self, path: Path) -> Iterable[str]:
        """The cases that the device could not run, if this file lists them."""
        return ()

    def dumps(
        self, case: Case, flat: Mapping[str, list[DataFile]], folders: Mapping[str, list[Path]]
    ) -> Iterable[DataFile]:
        """The case's files, other than those that begin with just its name."""
        return ()


def shape_words(shapes: Sequence[tuple[int, ...]]) -> list[int]:
    """The hidden output: each shape's rank, its sizes, then ones. Bit 31 marks the words as 64-bit."""
    padded = ([len(shape), *shape, *[1] * SHAPE_WORDS][:SHAPE_WORDS] for shape in shapes)
    first, *rest = (word for words in padded for word in words)
    return [first | 2**31, *rest]


def numbered_slots(case: Case) -> tuple[list[Slot], list[Slot]]:
    """What a dump numbers as `input_<i>` and as `scalar_<i>`. An API's tensors include its outputs."""
    places = count()
    inputs: list[list[Slot]] = [[(item, next(places)) for item in members([one])] for one in case.inputs]
    if case.level == "kernel":
        return [slot for slots in inputs for slot in slots], []
    scalar_at = next((at for at, slots in enumerate(inputs) if _holds(slots, Scalar)), len(inputs))
    tensors: list[Slot] = []
    scalars: list[Slot] = []
    for side, at in call_order(case):
        if side == "inputs":  # as in a row, an absent operand that follows a scalar is one too
            (scalars if at >= scalar_at and not _holds(inputs[at], Tensor) else tensors).extend(inputs[at])
        elif side == "outputs" and case.outputs:
            items = list(members([case.outputs[at]]))
            if all(getattr(item, "in_place", None) is None for item in items):
                tensors += [(item, None) for item in items]
    return tensors, scalars


def _holds(slots: list[Slot], kind: type) -> bool:
    return any(isinstance(member, kind) for member, _ in slots)


def held_form(dtype: str, shape: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
    """The dtype and shape of the array in which a dump holds a tensor."""
    if dtype == "complex32":
        return "float16", (*shape, 2)
    return ("uint8", (-(-math.prod(shape) // 8),)) if dtype == "uint1" else (dtype, shape)
