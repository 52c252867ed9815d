"""Where msOpST's harness reads a sub-case's tensors, and where it leaves the results."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from opconv.convert.msopst.words import type_word
from opconv.convert.shared.device_files import DeviceFiles, Slot
from opconv.convert.shared.spelling import spellings
from opconv.language import tr
from opconv.model.case import Absent, Case, Tensor
from opconv.model.dtypes import dtype_name
from opconv.model.walk import members

_DATA = Path("test_data", "data")
_RESULTS = "result_files"
_SUB_CASE_NAME = re.compile(r"[\w,-]+_(case|sub)_[0-9]+_\w+", re.ASCII)
_LONGEST_SUB_CASE_NAME = 220  # leaves room for the rest of a file's name


class MsopstFiles(DeviceFiles):
    shares_folder = True

    def folder(self, case: Case) -> Path | None:
        """None unless the case is named as msOpST names one."""
        named = len(case.name) <= _LONGEST_SUB_CASE_NAME and _SUB_CASE_NAME.fullmatch(case.name)
        if not (named and case.level == "kernel" and re.fullmatch(r"[\w,-]{1,200}", case.op, re.ASCII)):
            return None
        return Path(case.op, "run", "out", _DATA)

    def refusal(self, case: Case) -> str | None:
        if self.folder(case):
            return None
        return tr("msOpST finds files by the name of its own sub-case; run opconv convert --to msopst first")

    def inputs(self, stated: Case, case: Case, outputs: Sequence[Tensor]) -> Iterator[tuple[str, int, Slot]]:
        """The harness numbers only the inputs that are present."""
        given = (
            (one, place) for place, one in enumerate(members(case.inputs)) if not isinstance(one, Absent)
        )
        return (("input", index, slot) for index, slot in enumerate(given))

    def name(
        self, case: Case, role: str, index: int, dtype: str | None, shape: tuple[int, ...]
    ) -> str | None:
        """A golden's name has the type as the case file spells it: `float` or `float32`."""
        if dtype is None or role == "input":
            return dtype and f"{case.name}_input_{index}.bin"
        spelt = (
            word
            for owner, key, word in spellings(case, "msopst")
            if (owner, key) == (f"output_desc[{index}]", "type") and str(word).isalnum()
        )
        word = next((word for word in spelt if dtype_name(str(word)) == dtype), type_word(dtype))
        return f"expect/{case.name}_expect_output_{index}_{word}.bin"

    def dump_folders(self, root: Path) -> Iterable[Path]:
        runs = [root, *root.glob("run/out"), *sorted(root.glob("*/run/out"))]
        return [
            run / part
            for run in ([root.parent] if root.name == _RESULTS else runs)
            for part in (_RESULTS, _DATA)
        ]

    def failed_cases(self, path: Path) -> Iterable[str]:
        if path.parts[-2:] != (_RESULTS, "result.txt"):
            return ()
        return re.findall(r"  (\S+)  \[fail\]", path.read_text("utf-8", "replace"))
