"""What tells two runs of equal cases apart, so that dedup never removes a test that is another one."""

import os
import re
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from opconv.convert.formats import is_described, traits_of
from opconv.model.walk import referenced_files
from opconv.project.cases import BoundCase
from opconv.support.files import absolute
from opconv.validators.context import CheckedFile, python_source

# Extras that the model has no field for, but that their tool acts on.
_ACTIVE_EXTRA = re.compile(
    r"(?:.*\.)?(?:(?:aclnn|kernel|triton|fusion|dist)_api_type|outlier_values|align_32B|standard|st_mode"
    r"|compile_flag|batch_(?:axis|seed|slice_info)|device_ids|my_rank|manual_xpu_binaries)"
)
_active_key = lru_cache(1024)(_ACTIVE_EXTRA.fullmatch)
_MODE_IN_NAME = re.compile(r"arch\d+_|ttk_geir_")
_READS_NAME = re.compile(r"""["']testcase_name["']|\btestcase_name *=|(?:\.|\(|\bin )testcase_name\b""")
# A line that does more with a name than look for a word in it.
_COMPUTES_WITH_NAME = re.compile(
    r"(?:hash|md5|sha\d+|crc32|seed|rng|\bre\.\w+|\blen|\bint)\(.*name"
    r"|(?:case_|\b)name\b[^\n#]*(?:\.(?:r?split|r?partition|encode|endswith)\(|\[-?\d*:|\[-\d)"
)
_QUOTED_WORD = re.compile(r"""["'](\w{3,})["']""")


class _Place(NamedTuple):
    """The operator's copy, chip and mode, and what its TTK plugin may take from a row."""

    key: str
    name_words: list[str]
    uses_whole_name: bool
    columns: frozenset[str]


class RunContext:
    def __init__(self, checked: CheckedFile) -> None:
        self._checked = checked
        self._places: dict[tuple[str, str, str | None], _Place] = {}

    def __call__(self, subject: BoundCase) -> list[object]:
        case = subject.stated
        tool, home = subject.tool, subject.home
        traits = traits_of(tool)
        if (home, case.op, tool) not in self._places:
            self._places[home, case.op, tool] = self._place(subject, home, traits.has_row_plugins)
        place = self._places[home, case.op, tool]
        setting: list[object] = [place.key]
        if place.uses_whole_name:
            setting.append(case.name)
        elif place.name_words:
            setting += [word for word in place.name_words if word in case.name.lower()]
        # A TTK plugin may make the tensors that a row leaves open from its custom columns.
        is_open = traits.has_row_plugins and (not case.inputs or is_described(case))
        for key, value in case.extras.items():
            if is_open or key in place.columns or _is_active(key, value):
                setting.append((key, value))
        if traits.states_outputs:
            setting += [repr(absolute(Path(home).parent / name)) for _, name in referenced_files(case)]
            return setting
        if subject.case.outputs:
            # ATK fills an `out` like any input, which can test that it is overwritten.
            setting += [getattr(out, "data", None) for out in case.inputs[len(subject.case.inputs) :]]
        if case.source and any(tensor.data is None and 0 in tensor.shape for _, tensor in subject.tensors):
            # Which shape ATK gives a "null" tensor is not known, so the stated one may count.
            patches = case.source.spelling.items()
            setting += [(at, one["shape"]) for at, one in patches if isinstance(one, dict) and "shape" in one]
        return setting

    def _place(self, subject: BoundCase, home: str, is_row: bool) -> _Place:
        own = self._checked.catalog.operator_folder(home)
        declared = subject.found and self._checked.catalog.operator_folder(subject.found.folder)
        key = f"{declared or own!r} {subject.chip} {_MODE_IN_NAME.findall(Path(home).name)}"
        if is_row and "tests" in Path(home).parts and not os.path.isdir(Path(home).parent):  # noqa: PTH112
            return _Place(key, [], True, frozenset())  # a canonical file, away from the plugins of its rows
        plugins = python_source(own / "tests" / "assets") if own and is_row else ""
        quoted = frozenset(_QUOTED_WORD.findall(plugins))
        if not _READS_NAME.search(plugins):
            return _Place(key, [], False, quoted)
        return _Place(
            key, sorted(set(map(str.lower, quoted))), bool(_COMPUTES_WITH_NAME.search(plugins)), quoted
        )


def _is_active(key: str, value: object) -> bool:
    return bool(value and _active_key(key)) and value != f"{key.removesuffix('_api_type')}_function"
