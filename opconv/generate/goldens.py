"""A golden for the new TTK rows of an operator that has none, or else what its author must write."""

import keyword
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from opconv.convert.formats import TOOLS
from opconv.model.case import Case, Reference, Source, Tensor
from opconv.operators.declared.signature import Signature
from opconv.operators.ops import find_op, output_dtypes
from opconv.operators.ops.elementwise import broadcast_given
from opconv.project.cases import Binder, BoundCase
from opconv.project.plugins.finding import ttk_plugins
from opconv.project.project import Project


class MissingGolden(NamedTuple):
    """`code` is the golden's signature and registration, for a file in `folder`."""

    op: str
    folder: Path
    code: str


def with_goldens(project: Project, cases: Sequence[Case]) -> tuple[list[Case], list[MissingGolden]]:
    """The cases of an operator that is plainly a torch function name it. Converting them writes the spec."""
    groups: dict[tuple[Path, str], list[BoundCase]] = {}
    for one in map(Binder(project.catalog), cases):
        assert one.found
        groups.setdefault((one.found.folder, one.stated.op), []).append(one)
    tool = next(name for name, one in TOOLS.items() if one.traits.prefers_apis)  # its cases name functions
    changed, missing = {}, []
    for (folder, op), group in groups.items():
        first = group[0]
        if any(one.stated.reference for one in group) or first.signature is None:
            continue
        if ttk_plugins(project.own_code.around(first), first.stated, "golden"):
            continue
        functions = set(map(_torch_function, group))
        if None in functions or not find_spec("torch"):
            missing.append(MissingGolden(op, folder / "tests" / "assets", _code(op, first.signature)))
            continue
        reference = Reference("function", functions.pop())
        for one in group:  # a TTK row names no reference, so until it is written the case is no such row
            changed[one.stated.name] = replace(one.stated, reference=reference, source=Source(tool, one.home))
    return [changed.get(case.name, case) for case in cases], missing


def _torch_function(bound: BoundCase) -> str | None:
    """Only where the tensors are all that it takes, and it gives the output's dtype."""
    case, op = bound.case, find_op(bound.case.op, bound.case.level)
    if op is None or op.rule not in (None, broadcast_given) or not bound.signature or bound.signature.attrs:
        return None
    operands = (*case.inputs, *(case.outputs or ()))
    if len(case.inputs) != len(op.inputs) or len(operands) != len(op.inputs) + 1:
        return None
    if not all(isinstance(one, Tensor) and not (one.const or one.storage) for one in operands):
        return None
    if output_dtypes(op, case) != [getattr(operands[-1], "dtype", None)]:
        return None
    return next((name for name in op.names if name.startswith("torch.")), None)


def _code(op: str, signature: Signature) -> str:
    def spelt(name: str) -> str:
        return f"{name}_" if keyword.iskeyword(name) else name

    if signature.level == "api":
        section, names = "aclnn", [spelt(one.name) for one in signature.parameters]
    else:
        keywords = [one.name for one in signature.attrs if not keyword.iskeyword(one.name)]
        section, names = "kernel", [spelt(one.name) for one in signature.inputs]
        names += ["*", *(f"{name}=None" for name in keywords)] if keywords else []
    return (
        f'__golden__ = {{"{section}": {{"{op}": "{op}_golden"}}}}\n'
        f"def {op}_golden({', '.join([*names, '**kwargs'])}): ..."
    )
