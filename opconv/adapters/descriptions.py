"""The dicts in which msOpST describes tensors to an expectation function."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from opconv.adapters.arrays import cast, leaves, to_numpy


def tensor_dtype(tensor: Mapping[str, Any]) -> Any:
    return {"float": "float32", "double": "float64"}.get(tensor["dtype"], tensor["dtype"])


def tensor_value(tensor: Mapping[str, Any]) -> Any:
    """In its own dtype, since msOpST passes a bool as int8."""
    return np.atleast_1d(cast(tensor["value"], tensor_dtype(tensor)))


def as_declared(results: Any, outputs: Sequence[Any]) -> list[Any]:
    """msOpST reads a result's bytes as the declared type. It checks no output after the last result."""
    arrays = []
    for place, result in enumerate(list(leaves(results))[: len(outputs)]):
        if outputs[place] is not None:
            if result is None:
                break
            array = cast(to_numpy(result), tensor_dtype(outputs[place]))
            shape = outputs[place]["shape"]
            arrays.append(array.reshape(shape) if array.size == np.prod(shape) else array)
    return arrays
