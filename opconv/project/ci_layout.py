"""Where the CI script of ops-math, ops-nn and repositories like them looks for TTK tables."""

import re
from functools import lru_cache
from pathlib import Path

from opconv.operators.chips import arch_folder
from opconv.support.files import absolute

SCRIPT = "scripts/ci/ops_st_test.sh"
PREFIXES = {"kernel": "ttk_kernel_", "api": "ttk_aclnn_", "framework": "ttk_e2e_"}


@lru_cache(1024)
def repository_with_script(folder: Path) -> Path | None:
    """The repository around an absolute folder, if its script picks tables by these prefixes."""
    script = folder / SCRIPT
    if script.is_file():
        return folder if b"ttk_kernel" in script.read_bytes() else None
    return (
        None
        if folder == folder.parent or (folder / ".git").exists()
        else repository_with_script(folder.parent)
    )


def has_run_name(path: Path) -> bool:
    return path.name.startswith(tuple(PREFIXES.values())) and path.name.endswith(".csv")


def is_in_run_folder(path: Path) -> bool:
    return re.search(r"/tests/st(/arch\d+)?$", absolute(path).parent.as_posix()) is not None


def is_run_by_name_and_place(path: Path) -> bool:
    return has_run_name(path) and is_in_run_folder(path)


def table_folder(operator_folder: Path, chip: str | None) -> Path:
    """Where the repositories' CI looks for an operator's tables."""
    folder = operator_folder / "tests" / "st" / (arch_folder(chip) or "")
    return folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
