"""The built-in operators: one record each, with a NumPy reference and a torch counterpart."""

from opconv.execute.references.builtin import (
    activations,
    arithmetic,
    batch_norms,
    convolutions,
    elementary,
    foreach,
    indexing,
    losses,
    movement,
    norm_gradients,
    norms,
    optimizers,
    pooling,
    products,
    reductions,
)
from opconv.execute.references.builtin.record import Operator
from opconv.model.case import Case
from opconv.operators.ops import find_op

__all__ = ["OPERATORS", "Operator", "find"]

OPERATORS: list[Operator] = [
    *elementary.OPERATORS,
    *arithmetic.OPERATORS,
    *activations.OPERATORS,
    *foreach.OPERATORS,
    *reductions.OPERATORS,
    *products.OPERATORS,
    *convolutions.OPERATORS,
    *pooling.OPERATORS,
    *movement.OPERATORS,
    *indexing.OPERATORS,
    *norms.OPERATORS,
    *batch_norms.OPERATORS,
    *norm_gradients.OPERATORS,
    *losses.OPERATORS,
    *optimizers.OPERATORS,
]


_BY_OP = {op.names: record for record in OPERATORS for op in record.ops}


def find(case: Case) -> Operator | None:
    op = find_op(case.op, case.level)
    return _BY_OP.get(op.names) if op else None
