"""TTK's replay sets and dumps: a folder for each case, or flat files that name the mode."""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from opconv.convert.shared.device_files import (
    DUMP_SUFFIXES,
    DataFile,
    DeviceFiles,
    Slot,
    held_form,
    numbered_slots,
)
from opconv.convert.ttk.refusals import can_convert
from opconv.language import tr
from opconv.model.case import Absent, Case, Tensor, tool_of
from opconv.model.names import is_in_place_api
from opconv.model.walk import members

_IN_FOLDER = re.compile(
    r"(?P<role>input|output|scalar)(?:_(?P<mode>[a-z]\w*?))?_(?P<index>[0-9]{1,9})_(?P<dtype>[a-z]\w*?)"
    r"(?:__?shape_\w+)?"
)
_FLAT_MODES = ("dyn", "cst", "bin", "geir", "fail")


class TtkFiles(DeviceFiles):
    takes_wide_goldens = True

    def folder(self, case: Case) -> Path:
        return Path(_folder_name(case.name))

    def refusal(self, case: Case) -> str | None:
        """TTK turns a kernel's inputs back to logical ones, and crashes where it cannot."""
        if case.level != "kernel" or (case.reference and case.reference.kind == "files"):
            return None
        for place, tensor in enumerate(members(case.inputs)):
            if not isinstance(tensor, Tensor):
                continue
            logical, stored = tensor.format, tensor.stored_format
            if not can_convert(stored, logical, tensor.shape == tensor.stored_shape):
                return tr(
                    "TTK would crash on its data set: it cannot convert input {tensor} from {stored} back to "
                    "{logical}",
                    tensor=tensor.name or place,
                    stored=stored,
                    logical=logical,
                )
        return None

    def inputs(self, stated: Case, case: Case, outputs: Sequence[Tensor]) -> Iterator[tuple[str, int, Slot]]:
        # The row decides which numbers are absent; binding may have moved absent operands, but no others.
        row = case if case.level == "kernel" else stated
        for role, numbered, slots in zip(
            ("input", "scalar"), numbered_slots(row), numbered_slots(case), strict=True
        ):
            made = [(tensor, None) for tensor in outputs] if role == "input" and _lacks_outputs(case) else []
            given = iter([*(slot for slot in slots if not isinstance(slot[0], Absent)), *made])
            for index, (member, _) in enumerate([*numbered, *made]):
                yield role, index, (member, None) if isinstance(member, Absent) else next(given)

    def name(self, case: Case, role: str, index: int, dtype: str | None, shape: tuple[int, ...]) -> str:
        if dtype is None:
            return f"{role}_{index}_none.bin"
        dtype, shape = held_form(dtype, shape)
        suffix = f"__shape_{'x'.join(map(str, shape)) or 'scalar'}" if role == "golden" else ""
        return f"{role}_{index}_{dtype}{suffix}.bin"

    def is_data_file(self, name: str) -> bool:
        return bool(re.fullmatch(r"(input|scalar|golden)_[0-9]+_\w+\.(bin|npy|pt)", name))

    def open_shapes(self, stated: Case) -> list[int]:
        outputs = members(stated.outputs or ()) if stated.level == "kernel" else ()
        return [place for place, output in enumerate(outputs) if getattr(output, "shape_from_data", False)]

    def dump_folders(self, root: Path) -> Iterable[Path]:
        return [root / "dump"]

    def dumps(
        self, case: Case, flat: Mapping[str, list[DataFile]], folders: Mapping[str, list[Path]]
    ) -> Iterable[DataFile]:
        prefix = str(case.extras.get("dump_file_prefix") or "").strip("'\" ")
        for name in dict.fromkeys(filter(None, (prefix, case.name))):
            yield from flat.get(name, []) if name != case.name else ()
            for mode in _FLAT_MODES:
                yield from (file._replace(mode=mode) for file in flat.get(f"{name}_{mode}", []))
            for folder in folders.get(_folder_name(name), []):
                held = list(_in_folder(folder))
                # TTK dumps an API's input as its view. A replay set has no outputs, and holds the buffer.
                views = case.level != "kernel" and any(file.role == "output" for file in held)
                yield from (file._replace(logical=views and file.role == "input") for file in held)


def _folder_name(name: str) -> str:
    """The case's name if that is plain, else what is plain of it and a digest of the whole."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("._") or "case"
    if plain == name and len(name) <= 120:
        return name
    return f"{plain[:96]}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def _lacks_outputs(case: Case) -> bool:
    """Whether a row for this case would have tensors for outputs, which the case itself does not list."""
    if case.level != "api" or case.outputs is not None or tool_of(case) == "ttk":
        return False
    overwrites = any((operand.name or "").endswith("Ref") for operand in case.inputs)
    return not (overwrites or is_in_place_api(case.op))


def _in_folder(folder: Path) -> Iterable[DataFile]:
    for path in folder.iterdir():
        if (
            path.suffix in DUMP_SUFFIXES
            and (name := _IN_FOLDER.fullmatch(path.stem))
            and name["dtype"] != "none"
        ):
            yield DataFile(name["role"], name["mode"] or "", int(name["index"]), path, name["dtype"])
