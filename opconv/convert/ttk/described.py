"""Rows that leave their shapes or dtypes to the spec's `describe`, which makes them from other columns."""

from collections.abc import Iterable

from opconv.convert.ttk.columns import is_known_column
from opconv.convert.ttk.inference import KEYWORD
from opconv.model.case import Case, Tensor
from opconv.model.walk import members

_INPUT_COLUMNS = ("input_", "tensor_", "scalar_", "dyn_input_", "manual_input_", "manual_tensor_", "inplace_")
_INDEX_COLUMNS = ("output_tensor_indexes", "output_inplace_indexes")


def has_own_column(columns: Iterable[str]) -> bool:
    return any(not is_known_column(column) and not column.startswith("column ") for column in columns)


def is_described(case: Case) -> bool:
    """Whether TTK would ask the spec for the case's shapes or dtypes. The spec may have no answer."""
    if not case.extras or case.source is None or case.source.format != "ttk":
        return False
    has_dtype = any(isinstance(item, Tensor) and item.dtype for item in members(case.inputs))
    return not has_dtype and has_own_column(case.extras)


def waits_for_shapes(column: str, output_shapes: str) -> bool:
    """Whether a cell speaks of tensors that exist only once `describe` has given the shapes."""
    if column.startswith("output_") and KEYWORD.fullmatch(output_shapes):
        return True
    return is_known_column(column) and (column.startswith(_INPUT_COLUMNS) or column in _INDEX_COLUMNS)
