"""The dtype in which operands of several dtypes meet, by torch's rules but without torch."""

from collections.abc import Iterable
from functools import cache, reduce

from opconv.model.case import Scalar, Tensor
from opconv.model.dtypes import DTYPES

_KINDS = ("bool", "int", "float", "complex")
_NUMBER_KINDS = {bool: "bool", int: "int", float: "float", complex: "complex"}
# The dtype that a number of each kind takes when no tensor decides.
_DEFAULTS = {"bool": "bool", "int": "int64", "float": "float32", "complex": "complex64"}


def kind_rank(name: str) -> int:
    """0 for bool, 1 for integers, 2 for floats and 3 for complex types."""
    return _KINDS.index(DTYPES[name].kind)


@cache
def castable(name: str) -> frozenset[str]:
    """The dtypes into which a result of this dtype may be written: those of its kind or a higher one."""
    return frozenset(other for other in DTYPES if kind_rank(other) >= kind_rank(name))


@cache
def promote(one: str, other: str) -> str:
    if one == other:
        return one
    low, high = sorted((DTYPES[one], DTYPES[other]), key=lambda dtype: (kind_rank(dtype.name), dtype.bits))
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


def common_dtype(operands: Iterable[object], tiered: bool = True) -> str | None:
    """For `Tensor`s, `Scalar`s and Python numbers. A number counts only if its kind is above the tensors'.

    Where `tiered`, as for an API, so does a tensor of rank 0. Operands of no known dtype are left out.
    """
    tiers: tuple[list[str], ...] = ([], [], [])
    for operand in operands:
        if type(operand) is Tensor and operand.dtype in DTYPES:
            tiers[tiered and not operand.shape].append(operand.dtype)
        elif type(operand) is Scalar and operand.dtype in DTYPES:
            tiers[2].append(_DEFAULTS[DTYPES[operand.dtype].kind])
        elif type(operand) in _NUMBER_KINDS:
            tiers[2].append(_DEFAULTS[_NUMBER_KINDS[type(operand)]])
    names = [reduce(promote, tier) for tier in tiers if tier]
    return reduce(_outranking, names) if names else None


def _outranking(first: str, later: str) -> str:
    if kind_rank(later) <= kind_rank(first):
        return first
    return promote(
        first, "complex32" if (DTYPES[first].kind, DTYPES[later].kind) == ("float", "complex") else later
    )


def rounds_integers(operands: Iterable[object]) -> bool:
    """Whether an integer tensor meets floats, and so is rounded to their dtype before anything is computed.

    Wider floats would round it less, and give another result.
    """
    kinds = {DTYPES[one.dtype].kind for one in operands if type(one) is Tensor and one.dtype in DTYPES}
    return "int" in kinds and not kinds.isdisjoint(("float", "complex"))
