"""How the toolkit classes, casts and promotes dtypes. Each function takes the enumerators' numbers."""

from typing import Any

from opconv.cpp import Opaque
from opconv.model.dtypes import DTYPES, DType
from opconv.operators import enums

_UNDEFINED = enums.DATA_TYPES["DT_UNDEFINED"]
_INTEGERS = {f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_PROMOTED = {
    "bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64",
    "complex32", "complex64", "complex128",
}  # fmt: skip
_KIND_ORDER = ("bool", "int", "float", "complex")


def _name(code: int) -> str:
    return enums.dtype_of(int(code)) or ""


def is_complex(code: int) -> bool:
    return _name(code).startswith("complex")


def is_floating(code: int) -> bool:
    return "float" in _name(code) and _name(code) != "hifloat4"


def is_integral(code: int, or_bool: bool = False) -> bool:
    return _name(code) in _INTEGERS or (bool(or_bool) and _name(code) == "bool")


def can_cast(source: int, target: int) -> bool:
    if _name(target) == "bool" and _name(source) != "bool":
        return False
    return is_complex(target) if is_complex(source) else not (is_floating(source) and is_integral(target))


def promote(first: int, second: int) -> Any:
    """As in PyTorch. Types outside its lattice have no common type."""
    if first == second:
        return first
    names = {_name(first), _name(second)}
    if names <= _PROMOTED:
        low, high = sorted(
            (DTYPES[name] for name in names), key=lambda d: (_KIND_ORDER.index(d.kind), d.bits)
        )
        return enums.data_type(_common(low, high))
    # The toolkit's table is irregular for the newest types, and for complex beside unsigned ones.
    if max(first, second) > enums.DATA_TYPES["DT_COMPLEX32"] or is_complex(first) or is_complex(second):
        return Opaque("the common type of two dtypes is not known")
    return _UNDEFINED


def _common(low: DType, high: DType) -> str:
    if {low.name, high.name} == {"int8", "uint8"}:
        return "int16"
    if low.kind != "float":
        return high.name
    if high.kind == "float":
        return "float32" if low.bits == high.bits else high.name
    part = 32 if low.name == "bfloat16" else low.bits
    return f"complex{max(2 * part, high.bits)}"
