"""What tells two runs of equal cases apart, so that dedup never removes a test that is another one."""

import re
from functools import lru_cache
from pathlib import Path

from opconv.model.case import referenced_files
from opconv.operators.folders import absolute, chip_of
from opconv.validators.subjects import CheckedFile, Subject, python_source

# Extras that the model has no field for, but that their tool acts on.
_ACTIVE_EXTRA = re.compile(
    r"(?:.*\.)?(?:(?:aclnn|kernel|triton|fusion|dist)_api_type|outlier_values|align_32B|standard|st_mode"
    r"|compile_flag|batch_(?:axis|seed|slice_info)|device_ids|my_rank|manual_xpu_binaries)"
)
_active_key = lru_cache(1024)(_ACTIVE_EXTRA.fullmatch)
_MODE_IN_NAME = re.compile(r"arch\d+_|ttk_geir_")
_READS_NAME = re.compile(r"""["']testcase_name["']|\btestcase_name *=""")
_QUOTED_WORD = re.compile(r"""["'](\w{3,})["']""")


class Setting:
    def __init__(self, checked: CheckedFile) -> None:
        self._checked = checked
        self._places: dict[tuple[str, str], tuple[str, list[str]]] = {}

    def __call__(self, subject: Subject) -> list[object]:
        case, format = subject.case, self._checked.format
        home = self._checked.home(case)
        if (home, case.op) not in self._places:
            self._places[home, case.op] = self._place(subject, home)
        place, words = self._places[home, case.op]
        setting: list[object] = [place]
        if words:
            setting += [word for word in words if word in case.name.lower()]
        for key, value in case.extras.items():
            # A TTK plugin may make the tensors of a row that has none from its custom columns.
            if (format == "ttk" and not case.inputs) or _is_active(key, value):
                setting.append((key, value))
        if format != "atk":
            setting += [repr(absolute(Path(home).parent / name)) for _, name in referenced_files(case)]
        elif subject.bound.outputs:
            # ATK fills an `out` like any input, which can test that it is overwritten.
            setting += [getattr(out, "data", None) for out in case.inputs[len(subject.bound.inputs) :]]
        return setting

    def _place(self, subject: Subject, home: str) -> tuple[str, list[str]]:
        """The operator's copy, chip and mode; and the words by which its plugin may pick data from a name."""
        own = self._checked.catalog.operator_folder(home)
        declared = subject.found and self._checked.catalog.operator_folder(subject.found.folder)
        place = f"{declared or own!r} {chip_of(home)} {_MODE_IN_NAME.findall(Path(home).name)}"
        plugins = python_source(own / "tests" / "assets") if own and self._checked.format == "ttk" else ""
        words = _QUOTED_WORD.findall(plugins.lower()) if _READS_NAME.search(plugins) else []
        return place, sorted(set(words))


def _is_active(key: str, value: object) -> bool:
    return bool(value and _active_key(key)) and value != f"{key.removesuffix('_api_type')}_function"
