"""`--backend replay:DIR`: the outputs that a run of TTK or msOpST dumped."""

import filecmp
import math
from collections.abc import Callable, Sequence
from copy import copy
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from opconv.convert.dumps import Dumps
from opconv.convert.shared.device_files import SHAPE_WORDS, DataFile, held_form, numbered_slots
from opconv.execute.backends.base import Backend
from opconv.execute.data.drawing import scalar_value
from opconv.execute.data.elements import cast, element_type, name_of
from opconv.execute.data.storage import is_view, pack
from opconv.execute.errors import Broken, Contradiction, Skip
from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.elements import byte_count, from_device_bytes, to_device_bytes
from opconv.layouts.npy import parse_npy, reinterpret
from opconv.layouts.strided import Array
from opconv.model.case import Absent, Case, Member, OperandList, Scalar, Tensor
from opconv.model.dtypes import dtype_name
from opconv.model.walk import groups_of, leaves, members
from opconv.support.words import counted

# Inputs are dumped under these whichever modes run.
_INPUT_ONLY_MODES = {"", "dyn", "fail"}


class Replay(Backend):
    """Gives what lies in the folder `argument`. Where modes differ, `in_mode` must choose one."""

    def __init__(self, argument: str) -> None:
        super().__init__(argument)
        self._dumps = Dumps(Path(argument))
        self._mode: str | None = None
        self._drawn: Callable[[], Sequence[Any]] | None = None

    def in_mode(self, mode: str, drawn: Callable[[], Sequence[Any]] | None = None) -> "Replay":
        """`drawn` gives the stored inputs that `gen-data` draws, to tell its files from a dump's."""
        chosen = copy(self)
        chosen._mode, chosen._drawn = mode, drawn
        return chosen

    def modes(self, case: Case) -> list[list[str]]:
        """The modes that dumped outputs, with those whose files are the same in one group."""
        groups: list[tuple[list[DataFile], list[str]]] = []
        for mode in sorted({file.mode for file in self._dumps.of(case) if file.role == "output"}):
            files = list(self._files(case, "output", mode).values())
            for others, modes in groups:
                if len(files) == len(others) and all(map(_same, files, others)):
                    modes.append(mode)
                    break
            else:
                groups.append((files, [mode]))
        return [modes for _, modes in groups]

    def holds(self, case: Case, role: str) -> bool:
        return any(file.role == role for file in self._dumps.of(case))

    def output_paths(self, case: Case) -> list[Path]:
        return [file.path for file in self._dumps.of(case) if file.role == "output"]

    def why_not(self, case: Case) -> str | None:
        """Raises for a device run that did not finish the case, since a skip would leave the run green."""
        if case.name in self._dumps.failed:
            raise Broken(tr("msOpST's result.txt says that the device could not run it"))
        files = self._dumps.of(case)
        started, finished = ({one.mode for one in files if one.role == role} for role in ("input", "output"))
        if started and not finished:
            raise Contradiction(
                tr("its dump has inputs but no output: the device run died, or dumped no outputs")
            )
        if not finished:
            raise Contradiction(
                tr(
                    "the folder has no dump of it: the device run did not get that far; if it ran only some "
                    "cases, choose those with --case"
                )
            )
        if "" not in finished and (died := started - finished - _INPUT_ONLY_MODES):
            raise Contradiction(
                tr("its dump has inputs but no output in mode {died}", died=", ".join(sorted(died)))
            )
        return None

    def inputs(self, case: Case) -> list[Any] | None:
        modes = {file.mode for file in self._dumps.of(case) if file.role == "input"}
        if not modes:
            return None
        # Files without a mode may be a replay set that the run did not use.
        mode = self._mode if self._mode in modes - {""} else max(modes)
        found: dict[int | None, Any] = {}
        for role, slots in zip(("input", "scalar"), numbered_slots(case), strict=True):
            # The tools differ in whether absent tensors and outputs get a number, but not in the order.
            files = list(self._files(case, role, mode if role == "input" else "").values())
            given = [(member, place) for member, place in slots if not isinstance(member, Absent)]
            if len(files) != len(given):
                given = [(member, place) for member, place in given if place is not None]
            if len(files) != len(given) and (files or role == "input"):
                raise Broken(
                    tr(
                        "its dump has {files}, but the case has {count}",
                        files=counted(len(files), role),
                        count=len(given),
                    )
                )
            for file, (member, place) in zip(files, given, strict=False):
                found[place] = None if place is None else self._input(case, file, member, place)
        values = (
            found.get(place, scalar_value(member) if isinstance(member, Scalar) else None)
            for place, member in enumerate(members(case.inputs))
        )
        return [
            [next(values) for _ in operand.items] if isinstance(operand, OperandList) else next(values)
            for operand in case.inputs
        ]

    def _input(self, case: Case, file: DataFile, member: Member, place: int) -> Any:
        groups = groups_of(case)
        if not (isinstance(member, Tensor) and is_view(member)):
            return _input(file, member, groups, as_view=False)
        readings, errors = {}, []
        for as_view in (file.logical, not file.logical) if case.level != "kernel" else (file.logical,):
            try:
                readings[as_view] = _input(file, member, groups, as_view)
            except Broken as error:
                errors.append(error)
        if not readings:
            raise errors[0]
        # A view may be as large as its buffer, and the files of gen-data may lie among the outputs.
        if len(readings) == 2 and file.logical and self._drawn:
            drawn = list(leaves(self._drawn()))[place]
            if readings[False].tobytes() == drawn.tobytes():
                return readings[False]
        return next(iter(readings.values()))

    def undumped(self, case: Case, mode: str) -> list[int]:
        """The places of list members that are not there: of an aclnn list, TTK dumps only the first."""
        slots = [len(list(members([output]))) for output in case.outputs or ()]
        files = self._files(case, "output", mode)
        if case.level != "api" or max(files) >= len(slots):
            return []
        return sorted(set(range(sum(slots))) - set(accumulate(slots, initial=0)))

    def run(self, case: Case, inputs: Sequence[Any]) -> list[Any]:
        mode = self._mode
        if mode is None:
            [mode, *_], *others = self.modes(case)
            if others:
                raise Broken(tr("its dump has modes whose outputs differ, and none was chosen"))
        files = self._files(case, "output", mode)
        if case.outputs is None:
            return [
                _contents(files[at], None) if at in files else None
                for at in range(min(max(files), 2**16) + 1)
            ]
        declared = list(members(case.outputs))
        outputs: list[Any] = [None] * len(declared)
        if undumped := self.undumped(case, mode):  # the files are numbered by list, not by member
            firsts = [place for place in range(len(declared)) if place not in undumped]
            files = {firsts[at]: file for at, file in files.items() if at < len(firsts)} or files
        for place, tensor in enumerate(declared):
            if place in undumped:
                outputs[place] = ...
            elif isinstance(tensor, Tensor):
                if place not in files:  # also one that the reference leaves open: the run went wrong
                    raise Contradiction(tr("the dump has no file for output {place}", place=place))
                outputs[place] = _contents(files[place], tensor)
        open_shapes = [at for at, one in enumerate(declared) if getattr(one, "shape_from_data", False)]
        if open_shapes and case.level == "kernel" and (hidden := files.pop(len(declared), None)):
            for at, shape in zip(open_shapes, _reported_shapes(hidden, len(open_shapes)), strict=True):
                outputs[at] = _leading(outputs[at], declared[at], shape)
        if max(files) >= len(declared):
            raise Contradiction(
                tr(
                    "the case has {outputs}, but there is {path}",
                    outputs=counted(len(declared), "output"),
                    path=files[max(files)].path.name,
                )
            )
        return outputs

    def _files(self, case: Case, role: str, mode: str) -> dict[int, DataFile]:
        files: dict[int, DataFile] = {}
        for file in self._dumps.of(case):
            if (file.role, file.mode) == (role, mode):
                first = files.setdefault(file.place, file)
                if first.logical != file.logical:  # what the run dumped counts, not a replay set beside it
                    files[file.place] = file if file.logical else first
                elif first is not file and first.path.suffix == file.path.suffix and not _same(first, file):
                    raise Broken(
                        tr(
                            "both {path} and {other_path} hold its {role} {place}",
                            path=first.path,
                            other_path=file.path,
                            role=role,
                            place=file.place,
                        )
                    )
        return dict(sorted(files.items()))


def _same(one: DataFile, other: DataFile) -> bool:
    return one.place == other.place and filecmp.cmp(one.path, other.path, shallow=False)


def _contents(file: DataFile, tensor: Tensor | None) -> Array | bytes:
    """Raw device bytes; or an array, where the file has a shape of its own."""
    path, dtype = file.path, element_type(tensor.dtype)[0].name if tensor else None
    if path.suffix == ".pt":
        raise Skip(tr("its dump is in .pt files, which are pickles and are not loaded; dump as bin or npy"))
    if not path.is_file():
        raise Broken(tr("{path} is not a regular file", path=path.name))
    size = path.stat().st_size
    if tensor and size > 16 * max(math.prod(tensor.shape), math.prod(tensor.stored_shape)) + 2**16:
        raise Contradiction(
            tr(
                "{path} has {size:,} bytes, far more than {dtype} {shape} takes",
                path=path.name,
                size=size,
                dtype=dtype,
                shape=list(tensor.shape),
            )
        )
    held = dtype and held_form(dtype, ())[0]
    if dtype and file.dtype and dtype_name(file.dtype) not in (dtype, held):
        raise Contradiction(tr("{path} should hold {dtype}", path=path.name, dtype=dtype))
    if path.suffix == ".bin":
        return path.read_bytes()
    try:
        array = parse_npy(path.read_bytes())
        if array.dtype.type is np.void and not (held or file.dtype):
            return array.tobytes()
        array = reinterpret(array, held or file.dtype or name_of(array.dtype))
    except LayoutError as error:
        raise Contradiction(tr("{path}: {error}", path=path.name, error=error)) from error
    # What comes from the device as bytes is saved flat.
    return array if array.ndim > 1 and held == dtype else bytes(to_device_bytes(array, bit_order="big"))


def _input(file: DataFile, member: Member, groups: int, as_view: bool) -> Any:
    tensor = member if isinstance(member, Tensor) else Tensor(dtype=getattr(member, "dtype", None), shape=())
    dtype, kind = element_type(tensor.dtype)[0][:2]
    shape = tensor.shape if as_view else tensor.stored_shape
    try:
        data = _contents(file, tensor)
        array = from_device_bytes(data, dtype, shape, bit_order="big") if isinstance(data, bytes) else data
        if array.shape != shape and array.size != 1:
            raise LayoutError(
                tr(
                    "holds the shape {shape}, not {other_shape}",
                    shape=list(array.shape),
                    other_shape=list(shape),
                )
            )
        array = array.reshape(shape).copy()
    except (LayoutError, ValueError) as error:
        raise Broken(
            tr("{path} is no input of this case: {error}", path=file.path.name, error=error)
        ) from error
    if isinstance(member, Scalar):
        return (cast(array, "float64") if kind == "float" else array).item()
    return pack(array, tensor, groups) if as_view else array


def _reported_shapes(file: DataFile, count: int) -> list[tuple[int, ...]]:
    data = bytes(_contents(file._replace(dtype=None), None))
    wide = data[3:4] == b"\x80"  # marks 64-bit words; 32-bit ones fill the first half
    if len(data) != 8 * SHAPE_WORDS * count:
        raise Contradiction(
            tr(
                "{path} does not hold the shapes of {outputs}",
                path=file.path.name,
                outputs=counted(count, "output"),
            )
        )
    rows = np.frombuffer(data, "<u8" if wide else "<u4", SHAPE_WORDS * count).reshape(count, -1).tolist()
    return [tuple(sizes[: rank & 0xFF]) for rank, *sizes in rows]


def _leading(buffer: Array | bytes, tensor: Any, shape: tuple[int, ...]) -> Array:
    """The part of an output's buffer that the device says it filled."""
    data = buffer if isinstance(buffer, bytes) else to_device_bytes(buffer, bit_order="big")
    try:
        return from_device_bytes(
            data[: byte_count(tensor.dtype, shape)], tensor.dtype, shape, bit_order="big"
        )
    except LayoutError as error:
        raise Contradiction(
            tr("the device reports the shape {shape}: {error}", shape=list(shape), error=error)
        ) from error
