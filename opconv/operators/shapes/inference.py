"""Finding a case's row and applying it."""

from functools import cache, lru_cache

from msgspec import Struct
from msgspec.structs import replace

from opconv.model.case import Absent, Case, OperandList, Shape, Tensor, operator_key
from opconv.operators.shapes.call import Call, Conflict, Undecided
from opconv.operators.shapes.rows import Row


class Outputs(Struct, frozen=True, gc=False):
    """For each output its logical shape, a list of shapes for a tensor list, or None if it is not known."""

    shapes: tuple[Shape | list[Shape] | None, ...]


class Unknown(Struct, frozen=True, gc=False):
    """There is no rule for the operator, or the case lacks something that the rule needs."""

    reason: str


class Impossible(Struct, frozen=True, gc=False):
    """The inputs and attributes cannot go together; `field` is where that shows."""

    reason: str
    field: str


_NO_RULE = Unknown("the operator has no shape rule")


@cache
def _table() -> dict[tuple[bool, str], Row]:
    from opconv.operators.shapes.apis import APIS
    from opconv.operators.shapes.kernels import KERNELS

    return {
        (rows is KERNELS, operator_key(name)): row
        for rows in (KERNELS, APIS)
        for row in rows
        for name in row.operators
    }


@lru_cache(1024)
def _row(op: str, level: str) -> Row | None:
    return _table().get((level == "kernel", operator_key(op)))


def infer_outputs(case: Case) -> Outputs | Unknown | Impossible:
    """What the case's inputs and attributes say of its outputs. Bind it first if a definition is at hand.

    The outputs that the case states are not needed; a convolution takes its output's format from them.
    """
    row = _row(case.op, case.level)
    if row is None:
        return _NO_RULE
    try:
        call = Call(_lined_up(case, row), row.inputs)
        result = _result(call, row)
        return Outputs(tuple([result if output == "*" else _plain(call, output) for output in row.outputs]))
    except Undecided as gap:
        return Unknown(str(gap))
    except Conflict as conflict:
        return Impossible(conflict.reason, conflict.field)


def _result(call: Call, row: Row) -> Shape | list[Shape] | None:
    try:
        return row.family(call, **row.options) if "*" in row.outputs else None
    except Undecided:
        if set(row.outputs) <= {"*", "?"}:
            raise
        return None


def _plain(call: Call, output: str) -> Shape | None:
    if output == "1":
        return ()
    return call.shape(output) if call.has(output) else None


def _lined_up(case: Case, row: Row) -> Case:
    """The case with one operand for each input of the row, except optional ones at the end."""
    inputs, start = case.inputs, row.list_input
    if start is not None and start < len(inputs) and isinstance(inputs[start], Tensor):
        # Without a definition, a list may still be written as separate tensors.
        end = len(inputs) - (len(row.inputs) - start - 1)
        items = tuple(item for item in inputs[start:end] if isinstance(item, Tensor))
        if len(items) != end - start:
            raise Undecided("the list is unclear")
        inputs = (*inputs[:start], OperandList(items=items), *inputs[end:])
        case = replace(case, inputs=inputs)
    if not all(isinstance(extra, Absent) for extra in inputs[len(row.inputs) :]):
        raise Undecided("the case has more inputs than the operator is known to take")
    return case
