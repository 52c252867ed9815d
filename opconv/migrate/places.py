"""The folder and file name under which the operator repositories keep each kind of case file."""

import re
from pathlib import PurePosixPath

from opconv.model.case import Case, Tool
from opconv.model.names import snake_case

_DIALECTS = {"kernel": "kernel", "api": "aclnn", "framework": "e2e"}
_ARCH = re.compile(r"arch\d+")


def customary_path(source: str, case: Case, to: Tool, dialect: str | None) -> str:
    """Where a migrated case belongs. Outside a `tests` folder, that is beside its source."""
    path = PurePosixPath(source.replace("\\", "/"))
    steps = list(path.parts[:-1])
    op = re.sub(r"\W", "_", case.op, flags=re.ASCII)[:100]
    arch = _ARCH.match(path.name)
    start = max((place for place, step in enumerate(steps) if step in ("tests", "test")), default=None)
    if start is not None:
        arch = next(filter(None, map(_ARCH.fullmatch, steps[start:])), arch)
        inner = [op] if to == "atk" else [arch[0]] if arch else []
        steps[start:] = ["tests", "st", *inner]
    if to == "ttk":
        name = f"ttk_{dialect or _DIALECTS[case.level]}_{snake_case(op.removeprefix('aclnn'))}_st.csv"
    elif to == "atk":
        name = f"{arch[0]}_atk_{op}.json" if arch else f"atk_{op}.json"
    else:
        name = f"{op}_case.json"
    return str(PurePosixPath(*steps, name))
