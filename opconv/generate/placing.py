"""The name of a new case and the file that it belongs in, which together settle its operator and chip."""

import os
import re
from collections.abc import Container, Sequence
from itertools import count
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from opconv.convert.formats import DEFAULT_TOOL, TOOLS, traits_of
from opconv.generate.targets import Unsafe
from opconv.language import tr
from opconv.model.case import Case, Source, Tool
from opconv.model.walk import tensors
from opconv.operators.chips import arch_folder, soc_name
from opconv.project.cases import BoundCase
from opconv.project.ci_layout import table_folder

_LONGEST_STEM = 110  # TTK names a data folder after a case of up to 120 characters


def placed(case: Case, donor: BoundCase, chip: str | None, is_on_all_chips: bool, to: Tool | None) -> Case:
    """The case with its source and chips. `to` is the tool that it is written for."""
    assert donor.found is not None
    tool = donor.tool or DEFAULT_TOOL
    to = to or tool
    chips: tuple[str, ...]
    if (traits_of(tool).is_run_by_ci or traits_of(to).is_run_by_ci) and donor.found.own_folder:
        folder = table_folder(donor.found.folder, chip)
        chips = () if chip is None or arch_folder(chip) else (soc_name(chip),)
    else:  # beside the donor, where its relative paths and its definition are found
        folder, arch_chip = Path(donor.home).parent, donor.chip
        if not donor.runs_on(chip):
            raise Unsafe(tr("the only cases to start from are for other chips"))
        chips = donor.stated.chips if chip is None or arch_chip or is_on_all_chips else (soc_name(chip),)
    stem = TOOLS[to].conventions().fill_stem(to, _plain_op(case), case.level)
    path = _unused_file(folder, stem, TOOLS[to].suffixes[0]).as_posix()
    # Another tool's kernel case would be written for such a tool as a call of its API.
    source = Source(to if traits_of(to).prefers_apis and case.level == "kernel" else tool, path)
    if case.level == "api" and donor.stated.source:  # it holds the C types of the arguments
        source = replace(source, spelling=_of_arguments(donor.stated.source.spelling))
    # A table's own columns describe the donor's row.
    extras = {} if traits_of(tool).has_row_plugins else case.extras
    return replace(case, chips=chips, priority=0, seed=None, source=source, extras=extras)


def _of_arguments(spelling: dict[str, Any]) -> dict[str, Any]:
    return {key: words for key, words in spelling.items() if key.startswith(("inputs[", "attrs["))}


def _plain_op(case: Case) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", case.op).strip("_")


def name_for(case: Case, words: Sequence[str]) -> str:
    """After its dtypes and formats, and the `words` for what else it tests."""
    given = [tensor for _, tensor in tensors(case)]
    dtypes = dict.fromkeys(tensor.dtype for tensor in given if tensor.dtype)
    formats = dict.fromkeys(tensor.stored_format.lower() for tensor in given if tensor.stored_format != "ND")
    stem = re.sub(r"\W", "_", "_".join([_plain_op(case), "fill", *dtypes, *formats, *words]), flags=re.ASCII)
    return stem if len(stem) <= _LONGEST_STEM else stem[:_LONGEST_STEM].rpartition("_")[0]


def unused_name(stem: str, taken: Container[str]) -> str:
    names = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
    return next(name for name in names if name not in taken)


def _unused_file(folder: Path, stem: str, suffix: str) -> Path:
    """Written back into the repository, the cases must not replace a table in any tool's format."""
    stems = (stem if number == 1 else f"{stem}{number}" for number in count(1))
    ends = {tool.suffixes[0] for tool in TOOLS.values()}
    unused = (s for s in stems if not any(os.path.lexists(folder / f"{s}{end}") for end in ends))
    return folder / f"{next(unused)}{suffix}"
