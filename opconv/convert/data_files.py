"""The names under which TTK and msOpST keep a case's tensors. docs/device-data.md lists them."""

import hashlib
import math
import re
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from opconv.convert.msopst.words import type_word
from opconv.convert.shared.spelling import spellings
from opconv.model.case import Case, Member, Scalar, Tensor, call_order
from opconv.model.dtypes import dtype_name
from opconv.model.walk import members

# A member of a case with lists flattened, and its place among the inputs; None for an output.
Slot = tuple[Member, int | None]

TTK_DATA_FILE = re.compile(r"(input|scalar|golden)_[0-9]+_\w+\.(bin|npy|pt)")
# For each kernel output whose shape depends on the data, TTK's hidden last output has a rank and eight sizes.
TTK_SHAPE_WORDS = 9
# The logical formats that TTK can get back from a stored one.
_TTK_WAYS_BACK = {
    "NC1HWC0": ("NCHW", "NHWC", "HWCN"),
    "NDC1HWC0": ("NCDHW", "NDHWC", "DHWCN"),
    "FRACTAL_Z_3D": ("NCDHW", "NDHWC", "DHWCN"),
    "FRACTAL_NZ": ("ND",),
}
MSOPST_DATA = Path("test_data", "data")
MSOPST_RESULTS = "result_files"
_SUB_CASE_NAME = re.compile(r"[\w,-]+_(case|sub)_[0-9]+_\w+", re.ASCII)
_LONGEST_SUB_CASE_NAME = 220  # leaves room for the rest of a file's name


def ttk_folder(name: str) -> str:
    """The case's name if that is plain, else what is plain of it and a digest of the whole."""
    plain = re.sub(r"[^A-Za-z0-9_.-]+", "_", name).strip("._") or "case"
    if plain == name and len(name) <= 120:
        return name
    return f"{plain[:96]}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:12]}"


def ttk_refusal(case: Case) -> str | None:
    """Why TTK would crash on any data set for the case. It turns a kernel's inputs back to logical ones."""
    if case.level != "kernel" or (case.reference and case.reference.kind == "files"):
        return None
    for place, tensor in enumerate(members(case.inputs)):
        if not isinstance(tensor, Tensor):
            continue
        logical, stored = tensor.format, tensor.stored_format
        same = logical == stored or (tensor.shape == tensor.stored_shape and "ND" in (logical, stored))
        if not same and logical not in _TTK_WAYS_BACK.get(stored, ()):
            return (
                f"TTK would crash on its data set: it cannot convert input {tensor.name or place} "
                f"from {stored} back to {logical}"
            )
    return None


def ttk_shape_words(shapes: Sequence[tuple[int, ...]]) -> list[int]:
    """The hidden output: each shape's rank, its sizes, then ones. Bit 31 marks the words as 64-bit."""
    padded = ([len(shape), *shape, *[1] * TTK_SHAPE_WORDS][:TTK_SHAPE_WORDS] for shape in shapes)
    first, *rest = (word for words in padded for word in words)
    return [first | 2**31, *rest]


def ttk_slots(case: Case) -> tuple[list[Slot], list[Slot]]:
    """What TTK numbers as `input_<i>` and as `scalar_<i>`. An API's tensors include its outputs."""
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


def ttk_form(dtype: str, shape: tuple[int, ...]) -> tuple[str, tuple[int, ...]]:
    """The dtype and shape of the array in which TTK holds a tensor."""
    if dtype == "complex32":
        return "float16", (*shape, 2)
    return ("uint8", (-(-math.prod(shape) // 8),)) if dtype == "uint1" else (dtype, shape)


def ttk_file(role: str, index: int, dtype: str | None, shape: tuple[int, ...] = ()) -> str:
    """A file of a replay set. `dtype` is None for an absent tensor."""
    if dtype is None:
        return f"{role}_{index}_none.bin"
    dtype, shape = ttk_form(dtype, shape)
    suffix = f"__shape_{'x'.join(map(str, shape)) or 'scalar'}" if role == "golden" else ""
    return f"{role}_{index}_{dtype}{suffix}.bin"


def msopst_folder(case: Case) -> Path | None:
    """Where msOpST's harness reads the case's inputs; None unless the case is named as msOpST names one."""
    named = len(case.name) <= _LONGEST_SUB_CASE_NAME and _SUB_CASE_NAME.fullmatch(case.name)
    if not (named and case.level == "kernel" and re.fullmatch(r"[\w,-]{1,200}", case.op, re.ASCII)):
        return None
    return Path(case.op, "run", "out", MSOPST_DATA)


def msopst_input(case: Case, index: int) -> Path:
    """`index` counts the inputs that are present, as the harness does when it opens them."""
    return Path(f"{case.name}_input_{index}.bin")


def msopst_expected(case: Case, index: int, dtype: str) -> Path:
    """The name has the type as the case file spells it: `float` or `float32`."""
    spelt = (
        word
        for owner, key, word in spellings(case, "msopst")
        if (owner, key) == (f"output_desc[{index}]", "type") and str(word).isalnum()
    )
    word = next((word for word in spelt if dtype_name(str(word)) == dtype), type_word(dtype))
    return Path("expect", f"{case.name}_expect_output_{index}_{word}.bin")
