"""An msOpST expectation function, which takes each tensor as a dict under the name that the case gives it."""

from types import ModuleType
from typing import Any

import numpy as np

from opconv.execute.cases import Task
from opconv.execute.data.call import Call, attr_value
from opconv.execute.data.elements import cast, name_of
from opconv.execute.errors import Contradiction
from opconv.execute.references.base import LoadedReference
from opconv.execute.references.plugins import loading
from opconv.execute.references.plugins.arrays import as_outputs
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model.case import Case, Tensor
from opconv.model.dtypes import dtype_name
from opconv.model.walk import leaves, members

_TYPE_CODES = {"float32": "DT_FLOAT", "float64": "DT_DOUBLE", "bfloat16": "DT_BF16"}


def _has_bytes_of(array: Array, dtype: str) -> bool:
    """msOpST saves a result as it is, and reads it back as the declared type."""
    return name_of(array.dtype) == dtype or cast(array, dtype).tobytes() == array.tobytes()


class ExpectationFunction(LoadedReference):
    arrays = "stored"
    widens = False  # msOpST never does, and these functions cast by the dtype that they are told

    def __init__(self, task: Task, target: str) -> None:
        file, _, self._function = target.rpartition(":")
        self._path, self._stated = task.origin.file(file), task.stated
        self.name = tr("{function} in {path}", function=self._function, path=self._path.name)

    def compute(self, call: Call) -> list[Array | None]:
        def expected(module: ModuleType) -> list[Array | None]:
            function = loading.member(module, self._function, self._path)
            return as_outputs(function(**self._keywords(call)), call.case)

        arrays = loading.run(self._path, expected)
        for place, (array, output) in enumerate(zip(arrays, members(call.case.outputs or ()), strict=False)):
            dtype = output.dtype if isinstance(output, Tensor) else None
            if array is not None and dtype and not _has_bytes_of(array, dtype):
                raise Contradiction(
                    tr(
                        "{name} gives {name_of} for output {output}, but msOpST reads those bytes as "
                        "{dtype}; cast the result in the function",
                        name=self.name,
                        name_of=name_of(array.dtype),
                        output=output.name or place,
                        dtype=dtype,
                    )
                )
        return arrays

    def _keywords(self, call: Call) -> dict[str, Any]:
        stated = self._stated
        given = [
            pair
            for pair in zip(members(call.case.inputs), leaves(call.stored), strict=True)
            if isinstance(pair[0], Tensor)
        ]
        # Binding may have renamed the inputs or put them in the definition's order, but never both.
        by_name = {tensor.name: array for tensor, array in given}
        inputs = described_tensors(stated, "input_desc")
        names = [name for name, _ in inputs]
        arrays = (
            [by_name[name] for name in names]
            if all(name and name in by_name for name in names)
            else [array for _, array in given]
        )
        for (_, entry), array in zip(inputs, arrays, strict=True):
            entry["value"] = array.astype(np.int8) if array.dtype == bool else array.copy()
        tensors = inputs + described_tensors(stated, "output_desc")
        keywords: dict[str, Any] = {name: entry for name, entry in tensors if name}
        for attr in stated.attrs:
            value = attr_value(attr)
            if attr.type == "dtype":
                value = type_code(value)
            keywords |= {attr.name: value} if attr.name else {}
        return keywords


def type_code(dtype: Any) -> str:
    return _TYPE_CODES.get(dtype) or f"DT_{str(dtype).upper()}"


def described_tensors(stated: Case, side: str) -> list[tuple[str | None, dict[str, Any]]]:
    spelling = stated.source.spelling if stated.source else {}
    described = []
    for place, tensor in enumerate(members(stated.inputs if side == "input_desc" else stated.outputs or ())):
        if isinstance(tensor, Tensor):
            spelt = spelling.get(f"{side}[{place}]", {}).get("type")
            usual = "double" if tensor.dtype == "float64" else tensor.dtype
            dtype = spelt if isinstance(spelt, str) and dtype_name(spelt) == tensor.dtype else usual
            entry = {"dtype": dtype, "shape": list(tensor.stored_shape), "format": tensor.stored_format}
            described.append((tensor.name, entry))
    return described
