"""The built-in operators: one record each, with a NumPy reference and a torch counterpart."""

from importlib import import_module

from opconv.execute.references.builtin.record import Operator
from opconv.model.case import Case
from opconv.operators.ops import find_op

__all__ = ["OPERATORS", "Operator", "find"]

_FAMILIES = """
    elementary arithmetic activations foreach reductions products convolutions pooling movement indexing
    norms batch_norms norm_gradients losses optimizers
"""
OPERATORS: list[Operator] = [
    record for family in _FAMILIES.split() for record in import_module(f"{__name__}.{family}").OPERATORS
]
_BY_OP = {op.names: record for record in OPERATORS for op in record.ops}


def find(case: Case) -> Operator | None:
    op = find_op(case.op, case.level)
    return _BY_OP.get(op.names) if op else None
