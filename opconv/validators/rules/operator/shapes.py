"""Rules that hold a case's shapes to one another."""

from collections.abc import Iterator
from functools import lru_cache
from itertools import islice, zip_longest
from math import prod

from opconv.language import tr
from opconv.model.case import Case, Operand, OperandList, Shape, Tensor
from opconv.model.dtypes import PACKED_DTYPES
from opconv.model.formats import PLAIN_FORMATS, permuted
from opconv.model.walk import fields, members
from opconv.operators.host.answers import Refused, Undecided
from opconv.operators.ops import Impossible, Outputs, infer_outputs
from opconv.operators.ops.call import text
from opconv.project.cases import BoundCase
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule


@lru_cache(1)
def _inferred(checked: CheckedFile) -> list[tuple[BoundCase, Outputs | Impossible]]:
    """Worked out once for both rules. A case that does not fit its definition is another rule's matter."""
    return [
        (subject, answer)
        for subject in checked.subjects
        if not subject.stated.expect
        and (subject.signature is None or subject.case is not subject.stated)
        and isinstance(answer := infer_outputs(subject.case), Outputs | Impossible)
    ]


def _is_doubtful(subject: BoundCase) -> bool:
    """The case is not run, a plugin may rework its inputs, or it may be meant to be refused."""
    case = subject.stated
    if case.level == "api" and case.source is not None and case.source.format == "ttk":
        return True  # such rows probe an API's own checks, and TTK has no column to say so
    return not case.enabled or (case.reference is not None and case.reference.kind == "executor")


@rule("output-shape", "error")
def output_shape(checked: CheckedFile) -> Iterator[Problem]:
    """An output is declared with another shape than the inputs and attributes give it.

    TTK puts the reference's shape in its place with only a warning, so the case passes without testing the
    shape that it states; other tools allocate a buffer of the wrong size. The same number of elements in
    another shape is a warning, as is a TTK aclnn row, which may test the API's own checks. Single elements
    all count as one shape. Where opconv has no rule for a kernel's output, the operator's own InferShape is
    [evaluated](host-code.md), and another number of elements is a warning. `--unsafe-fixes` writes the shape
    that the inputs give.
    Bad: Pow of `(1204,)` and `(1,)` with the output `(1024,)`.
    Good: the output `(1204,)`.
    """
    yield from _against_infershape(checked)
    for subject, answer in _inferred(checked):
        outputs = subject.case.outputs
        if not isinstance(answer, Outputs) or not outputs:
            continue
        if len(answer.shapes) == 1 and isinstance(answer.shapes[0], list) and len(outputs) > 1:
            yield from _listed(subject, "outputs", outputs, answer.shapes[0])
            continue
        for place, (output, due) in enumerate(zip(outputs, answer.shapes, strict=False)):
            if isinstance(due, list):
                is_list = isinstance(output, OperandList)
                field = f"outputs[{place}].items" if is_list else "outputs"
                yield from _listed(subject, field, getattr(output, "items", (output,)), due)
            elif due is not None and (problem := _compared(subject, f"outputs[{place}]", output, due)):
                yield problem


def _against_infershape(checked: CheckedFile) -> Iterator[Problem]:
    """InferShape is often simpler than the kernel, so it speaks only of outputs that no table gives."""
    tables = {id(subject): answer for subject, answer in _inferred(checked)}
    for subject in checked.subjects:
        case, signature, table = subject.case, subject.signature, tables.get(id(subject), Outputs(()))
        if case.level != "kernel" or case.expect or signature is None or not isinstance(table, Outputs):
            continue
        if any(isinstance(due, list) for due in table.shapes) and len(table.shapes) == 1:
            continue
        pairs = enumerate(zip_longest(case.outputs or (), table.shapes))
        outputs = [(place, output) for place, (output, due) in pairs if output and due is None]
        if not outputs:
            continue
        inferred = checked.own_code.shapes(subject, checked.file.path)
        if isinstance(inferred, Refused | Undecided):
            continue
        for place, output in outputs:
            if not signature.outputs[place].shape_from_data:
                yield from islice(_differences(subject, place, output, inferred.outputs[place]), 1)


def _differences(
    subject: BoundCase, place: int, output: Operand, shapes: tuple[Shape | None, ...]
) -> Iterator[Problem]:
    is_list = isinstance(output, OperandList)
    for at, (tensor, due) in enumerate(zip(members([output]), shapes, strict=False)):
        if not isinstance(tensor, Tensor) or due is None or prod(due) == prod(tensor.shape):
            continue
        if place and min(prod(due), prod(tensor.shape)) <= 1:
            continue  # one of the two takes a later output to be unused
        field = f"outputs[{place}].items[{at}]" if is_list else f"outputs[{place}]"
        if problem := _compared(subject, field, tensor, due):
            message = tr(
                "the output is declared as {text}, but InferShape gives {other_text}",
                text=text(tensor.shape),
                other_text=text(due),
            )
            help = tr("declare {text}, or correct the inputs, the attributes or InferShape", text=text(due))
            yield problem._replace(message=message, help=help, doubtful=True)


def _listed(
    subject: BoundCase, field: str, items: tuple[Operand, ...], due: list[Shape]
) -> Iterator[Problem]:
    if len(items) != len(due):
        message = tr(
            "the output list has {count} tensors, but the inputs give {other_count}",
            count=len(items),
            other_count=len(due),
        )
        yield problem_in(subject, field, message, tr("declare one output for each"), _is_doubtful(subject))
        return
    problems = [_compared(subject, f"{field}[{n}]", item, due[n]) for n, item in enumerate(items)]
    # A list gets one finding, the gravest, which carries the fixes for all its members.
    found = sorted(filter(None, problems), key=lambda problem: problem.doubtful)
    if found:
        yield found[0]._replace(fixes=tuple(fix for problem in found for fix in problem.fixes))


def _compared(subject: BoundCase, field: str, output: Operand, due: Shape) -> Problem | None:
    if not isinstance(output, Tensor) or output.shape == due or output.shape_from_data:
        return None
    if output.format not in PLAIN_FORMATS or output.dtype in PACKED_DTYPES:
        return None
    same_count = prod(output.shape) == prod(due)
    if same_count and (prod(due) == 1 or _is_explained(subject.case, output, due)):
        return None
    message = tr(
        "the output is declared as {text}, but the inputs give {other_text}",
        text=text(output.shape),
        other_text=text(due),
    )
    if same_count:
        message += tr(", with as many elements")
    help = tr("declare {text}, or correct the inputs and attributes", text=text(due))
    problem = problem_in(subject, f"{field}.shape", message, help, same_count or _is_doubtful(subject))
    stated = None if _is_doubtful(subject) else _stated_field(subject, output)
    return problem.with_fix(f"{stated}.shape", due) if stated else problem


def _stated_field(subject: BoundCase, output: Tensor) -> str | None:
    """Where the file has this output. Binding may have put it in a list, or at another position."""
    bound, stated = (
        [(field, one) for field, one in fields("outputs", case.outputs or ()) if isinstance(one, Tensor)]
        for case in (subject.case, subject.stated)
    )
    if [one.shape for _, one in bound] != [one.shape for _, one in stated]:
        return None
    return next((field for (_, one), (field, _) in zip(bound, stated, strict=True) if one is output), None)


def _is_explained(case: Case, output: Tensor, due: Shape) -> bool:
    """The output is only in another format than the input, or TTK's REDUCE, which keeps the rank, gave it."""
    first = case.inputs[0] if case.inputs else None
    if isinstance(first, Tensor) and permuted(due, first.format, output.format) == output.shape:
        return True
    return case.source is not None and "REDUCE" in str(case.source.spelling.get("output_shapes"))


@rule("incompatible-inputs", "error")
def incompatible_inputs(checked: CheckedFile) -> Iterator[Problem]:
    """The shapes and attributes of a case cannot go together, and no failure is expected.

    Shapes that do not broadcast, matrices with unequal K, an axis out of range and the like are refused
    before anything is computed. It is a warning where an ATK executor may rework the inputs, and for a
    TTK aclnn row, which may test the API's own checks but has no column to say so.
    Bad: Add of `(2, 3)` and `(4,)`.
    Good: Add of `(2, 3)` and `(3,)`.
    """
    for subject, answer in _inferred(checked):
        if isinstance(answer, Impossible):
            help = tr("correct the shapes or the attributes")
            yield problem_in(subject, answer.field, answer.reason, help, _is_doubtful(subject))
