"""What a case's arrays take, and whether that is too much. Nothing here needs NumPy."""

import math

from opconv.language import tr
from opconv.model.case import Case, Tensor
from opconv.model.dtypes import limits_of
from opconv.model.walk import members

# Where only shapes are wanted, a larger case gets values only for its small tensors.
SHAPE_RUN_BYTES = 2**25
_MOST_AXES = 64  # as in NumPy and torch
_MOST_ELEMENTS = 2**58  # of 16 bytes each, in a size that fits 63 bits


def too_large(case: Case, size: int, max_bytes: int) -> str | None:
    """Why a case of `size` bytes cannot be run, or None."""
    if size > max_bytes:
        return tr(
            "too large: it needs {shown_bytes}, and --max-bytes is {other_shown_bytes}",
            shown_bytes=shown_bytes(size),
            other_shown_bytes=shown_bytes(max_bytes),
        )
    for one in members((*case.inputs, *(case.outputs or ()))):
        for shape in (one.shape, one.stored_shape) if isinstance(one, Tensor) else ():
            if len(shape) > _MOST_AXES:
                return tr("an array cannot have more than {most_axes} axes", most_axes=_MOST_AXES)
            if 0 in shape and math.prod(filter(None, shape)) > _MOST_ELEMENTS:
                return tr("an array cannot have such long axes, even if it is empty")
    return None


def case_bytes(case: Case) -> int:
    """What its arrays take: logical, stored and widened. Unstated outputs count as the largest input."""
    inputs = [_tensor_bytes(one) for one in members(case.inputs) if isinstance(one, Tensor)]
    outputs = [_tensor_bytes(one) for one in members(case.outputs or ()) if isinstance(one, Tensor)]
    return sum(inputs) + (sum(outputs) if case.outputs else max(inputs, default=0))


def _tensor_bytes(tensor: Tensor) -> int:
    dtype = limits_of(tensor.dtype)
    own = max(dtype.bits // 8, 1)
    widened = max(2 * own, 4) if dtype.kind in ("float", "complex") and dtype.high < 1e300 else 0
    count = math.prod(tensor.shape) + (math.prod(tensor.stored_shape) if tensor.storage else 0)
    return count * (own + widened)


def shown_bytes(size: int) -> str:
    for power, unit in enumerate(("bytes", "kB", "MB", "GB", "TB", "PB")):
        if size < 1024 ** (power + 1):
            return f"{size / 1024**power:.4g} {unit}"
    return tr("more than an exabyte")
