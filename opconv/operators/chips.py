"""Chips: their names, their folders, and the ones that a case runs on.

A definition writes a chip as `ascend910b`, and a case as `Ascend910B`. A minus sign keeps a case off it.
"""

import re
from pathlib import Path

from opconv.model.case import Case
from opconv.support.files import absolute

# The chips that run the cases of each folder. The first stands for them all.
_ARCH_CHIPS = {"arch35": ("ascend950", "ascend910_95"), "arch22": ("ascend910b", "ascend910_93")}
_TILING_ONLY = {"arch32": _ARCH_CHIPS["arch22"], "arch20": ("ascend310p",)}
_FORMER_NAMES = {"ascend910_95": "ascend950"}


def chip_of(case_file: Path | str) -> str | None:
    """The chip that the `arch35` or `arch22` folder above a case file stands for."""
    for part in reversed(absolute(case_file).parts[:-1]):
        if part in _ARCH_CHIPS:
            return _ARCH_CHIPS[part][0]
        if part == "tests":
            break
    return None


def arch_folder(chip: str | None) -> str | None:
    """The folder that stands for this chip."""
    return next((folder for folder, chips in _ARCH_CHIPS.items() if chip == chips[0]), None)


def arch_chips(chip: str) -> tuple[str, ...]:
    """Every chip that runs the cases in this chip's folder."""
    return _ARCH_CHIPS.get(arch_folder(chip) or "", (chip,))


def tiling_folders(chip: str) -> tuple[str, ...]:
    """The folders in which a chip's own tiling usually lies."""
    own = [folder for folder, chips in _ARCH_CHIPS.items() if chip in chips]
    return (*own, *(folder for folder, chips in _TILING_ONLY.items() if chip in chips), chip)


def chip_name(spelling: str) -> str:
    return _FORMER_NAMES.get(spelling.lower(), spelling.lower())


def soc_name(chip: str) -> str:
    """As a case must spell it: `Ascend310P`."""
    return re.sub(r"ASCEND|KIRIN", lambda word: word[0].title(), chip.upper())


def is_misspelt(name: str) -> bool:
    """A case's chips are compared exactly, so one that is spelt as in a definition matches none."""
    return name.lstrip("-").lower().startswith("ascend") and "Ascend" not in name


def selected_chips(case: Case) -> list[str]:
    """The chips that a case asks to be run on."""
    return [chip.lower() for chip in case.chips if not chip.startswith("-")]


def runs_on(case: Case, folder_chip: str | None, chip: str | None) -> bool:
    """Whether the case is run on `chip`, or for None on any. `folder_chip` is `chip_of` its file."""
    names = [name.lower() for name in case.chips if not is_misspelt(name)]
    asked = [name for name in names if not name.startswith("-")]
    is_for_all = not selected_chips(case)
    if chip is None:
        return is_for_all or bool(asked)
    if folder_chip and chip not in arch_chips(folder_chip):
        return False
    return f"-{chip}" not in names and (is_for_all or chip in asked)
