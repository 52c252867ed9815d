"""The dtype in which operands of several dtypes meet, by torch's rules but without torch."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

from opconv.execute.call import flattened
from opconv.model.case import Tensor
from opconv.model.dtypes import DTYPES

_KINDS = ("bool", "int", "float", "complex")
_NUMBERS = {bool: "bool", int: "int64", float: "float32", complex: "complex64"}


def _rank(name: str) -> int:
    return _KINDS.index(DTYPES[name].kind)


def promote(one: str, other: str) -> str:
    if one == other:
        return one
    low, high = sorted((DTYPES[one], DTYPES[other]), key=lambda dtype: (_rank(dtype.name), dtype.bits))
    if (low.kind, high.kind) == ("float", "complex"):
        return (
            "complex64"
            if (low.name, high.name) == ("bfloat16", "complex32")
            else f"complex{max(high.bits, 2 * low.bits)}"
        )
    if low.kind != high.kind:
        return high.name
    if low.kind == "int" and not (high.low <= low.low and low.high <= high.high):
        return f"int{min(2 * high.bits, 64)}"
    return "float32" if low.bits == high.bits else high.name


def common_dtype(operands: Iterable[Any], tiered: bool) -> str | None:
    """For `Tensor`s and Python numbers. A number counts only if it is of a higher kind than the tensors.

    Where `tiered`, as for an API, so does a tensor of rank 0.
    """
    tiers: tuple[list[str], ...] = ([], [], [])
    for operand in flattened(list(operands)):
        if type(operand) is Tensor and operand.dtype:
            tiers[tiered and not operand.shape].append(operand.dtype)
        elif type(operand) in _NUMBERS:
            tiers[2].append(_NUMBERS[type(operand)])
    names = [reduce(promote, tier) for tier in tiers if tier]
    return reduce(_outranking, names) if names else None


def _outranking(first: str, later: str) -> str:
    if _rank(later) <= _rank(first):
        return first
    return promote(
        first, "complex32" if (DTYPES[first].kind, DTYPES[later].kind) == ("float", "complex") else later
    )
