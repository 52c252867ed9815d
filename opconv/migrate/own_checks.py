"""What the operator's own code says of a migrated case: whether it is refused, and a kernel's outputs."""

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.language import tr
from opconv.model.case import Case, Operand, OperandList, Source, Tensor, Tool
from opconv.model.walk import members
from opconv.operators.binding.binder import bind
from opconv.operators.host.answers import Refused
from opconv.project.cases import BoundCase
from opconv.project.project import Project


def as_written(bound: BoundCase, case: Case, to: Tool) -> BoundCase:
    """`case` is bound to `bound.signature`. The target tool runs it as it stands, with no executor."""
    plain = replace(case, reference=None, extras={}, source=Source(to))
    return replace(bound, stated=plain, case=replace(plain))


def refuse_invalid(project: Project, bound: BoundCase) -> None:
    if bound.case.expect or not bound.case.enabled:
        return
    answer = project.own_code.judge(bound)
    if isinstance(answer, Refused):
        why = answer.why
        place = f"{answer.path.name}:{answer.line}"
        raise Unreadable(
            "call", tr("the operator's own check at {place} refuses the call: {why}", place=place, why=why)
        )


def inferred_outputs(project: Project, bound: BoundCase) -> list[Operand] | None:
    """By a kernel's InferShape, with dtypes from its InferDataType or else its definition."""
    signature = bound.signature
    if signature is None or any(
        getattr(one, "stored_format", "ND") != "ND" for one in members(bound.case.inputs)
    ):
        return None
    shapes = getattr(project.own_code.shapes(bound), "outputs", ())
    dtypes = getattr(project.own_code.dtypes(bound), "outputs", ())
    if len(shapes) != len(signature.outputs) or any(
        parameter.shape_from_data for parameter in signature.outputs
    ):
        return None
    outputs: list[Operand] = []
    for at, parameter in enumerate(signature.outputs):
        names = (
            dtypes[at]
            if at < len(dtypes) and len(dtypes[at]) == len(shapes[at])
            else [None] * len(shapes[at])
        )
        items = [
            Tensor(dtype=name, shape=shape)
            for name, shape in zip(names, shapes[at], strict=True)
            if shape is not None and min(shape, default=0) >= 0
        ]
        if not items or len(items) < len(names):
            return None
        outputs.append(OperandList(items=tuple(items)) if parameter.is_list else items[0])
    settled = bind(replace(bound.case, outputs=tuple(outputs)), signature).outputs or ()
    return list(settled) if all(getattr(one, "dtype", None) for one in members(settled)) else None
