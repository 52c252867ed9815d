"""The built-in operators: one record each, with a NumPy reference and a torch counterpart."""

from opconv.execute.builtin import (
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
from opconv.execute.builtin.record import Operator, level_of
from opconv.model.case import Case, operator_key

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


def _key(level: str, name: str) -> tuple[str, str]:
    # An in-place API computes what the plain one does.
    return level, operator_key(name) if level == "kernel" else name.replace("aclnnInplace", "aclnn")


_BY_NAME = {_key(level_of(name), name): record for record in OPERATORS for name in record.names.split()}


def find(case: Case) -> Operator | None:
    return _BY_NAME.get(_key(case.level, case.op))
