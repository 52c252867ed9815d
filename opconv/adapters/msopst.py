"""An msOpST expectation function as the golden of a TTK row."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from opconv.adapters.arrays import dtype_of, leaves
from opconv.adapters.loading import beside, located
from opconv.adapters.rows import ConvertedRow


def outputs(row: ConvertedRow, widened: bool) -> Any:
    """msOpST never widens, and passes everything by keyword."""
    keywords = {argument["name"]: _keyword(row, argument) for argument in row.call["arguments"]}
    path = located(row.folder, row.call["file"])
    with beside(path, {}) as load:
        return getattr(load(path), row.call["function"])(**keywords)


def _keyword(row: ConvertedRow, argument: Mapping[str, Any]) -> Any:
    if "tensor" not in argument:
        return row.value(argument)
    tensor = dict(argument["tensor"])
    if "output" not in argument:
        array = np.array(row.value(argument))
        tensor.update(shape=list(array.shape), value=array.astype(np.int8) if array.dtype == bool else array)
        return tensor if row.is_listed else {**tensor, "dtype": dtype_of(array)}
    if not row.is_listed:
        shapes = [shape for slot in row.context["output_ori_shapes"] for shape in _shapes(slot)]
        dtypes = list(leaves(row.context["output_dtypes"]))
        tensor.update(dtype=dtypes[argument["output"]], shape=list(shapes[argument["output"]]))
    return tensor


def _shapes(slot: Any) -> Any:
    return slot if slot and isinstance(slot[0], (list, tuple)) else [slot]
