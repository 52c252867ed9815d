"""One name for each element type, the spellings that lead to it, and what it can hold."""

from typing import Literal, NamedTuple

Kind = Literal["bool", "int", "float", "complex"]


class DType(NamedTuple):
    """`low` and `high` are the finite limits; for a complex type, those of each part."""

    name: str
    kind: Kind
    bits: int
    low: float
    high: float


def _integer(name: str, bits: int) -> DType:
    if name.startswith("u"):
        return DType(name, "int", bits, 0, 2**bits - 1)
    return DType(name, "int", bits, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def _real(name: str, bits: int, high: float, kind: Kind = "float") -> DType:
    return DType(name, kind, bits, -high, high)


_FLOAT32_MAX = (2 - 2**-23) * 2.0**127
_FLOAT64_MAX = (2 - 2**-52) * 2.0**1023

DTYPES: dict[str, DType] = {
    dtype.name: dtype
    for dtype in (
        DType("bool", "bool", 8, 0, 1),
        *(_integer(f"int{bits}", bits) for bits in (4, 8, 16, 32, 64)),
        *(_integer(f"uint{bits}", bits) for bits in (1, 8, 16, 32, 64)),
        _real("float16", 16, 65504.0),
        _real("bfloat16", 16, (2 - 2**-7) * 2.0**127),
        _real("float32", 32, _FLOAT32_MAX),
        _real("float64", 64, _FLOAT64_MAX),
        _real("float8_e5m2", 8, 57344.0),
        _real("float8_e4m3fn", 8, 448.0),
        DType("float8_e8m0", "float", 8, 2.0**-127, 2.0**127),
        _real("hifloat8", 8, 32768.0),
        _real("float4_e2m1", 4, 6.0),
        _real("float4_e1m2", 4, 1.75),
        _real("complex32", 32, 65504.0, "complex"),
        _real("complex64", 64, _FLOAT32_MAX, "complex"),
        _real("complex128", 128, _FLOAT64_MAX, "complex"),
    )
}

# Names that CANN or ATK know, but for which opconv has no limits and no array form.
OPAQUE_DTYPES = frozenset({
    "string", "qint8", "qint16", "qint32", "quint8", "quint16", "int2", "uint2",
    "float6_e3m2", "float6_e2m3", "hifloat4", "hifloat32", "tfloat32",
})  # fmt: skip

_SPELLINGS = {
    "float16": "fp16 f16 half float16_t",
    "bfloat16": "bf16 bfp16",
    "float32": "float fp32 f32",
    "float64": "double fp64 f64",
    "int4": "s4",
    "int8": "s8 int8_t",
    "int16": "s16 int16_t",
    "int32": "s32 int int32_t",
    "int64": "s64 int64_t",
    "uint1": "u1 s1 int1",
    "uint8": "u8 uint8_t",
    "uint16": "u16 uint16_t",
    "uint32": "u32 uint32_t",
    "uint64": "u64 uint64_t",
    "complex32": "c32",
    "complex64": "c64",
    "complex128": "c128",
    "float8_e5m2": "fp8_e5m2 f8_e5m2 fp8e5m2",
    "float8_e4m3fn": "fp8_e4m3fn f8_e4m3fn fp8e4m3",
    "float8_e8m0": "fp8_e8m0 f8_e8m0 float8_e8m0fnu",
    "hifloat8": "hif8 hifp8",
    "float4_e2m1": "fp4_e2m1 f4_e2m1 float4_e2m1fn fp4_e2m1fn f4_e2m1fn",
    "float4_e1m2": "fp4_e1m2 f4_e1m2 float4_e1m2fn fp4_e1m2fn f4_e1m2fn",
    "hifloat32": "hf32",
    "tfloat32": "tf32",
}
_NAMES = {name: name for name in (*DTYPES, *OPAQUE_DTYPES)} | {
    spelling: name for name, spellings in _SPELLINGS.items() for spelling in spellings.split()
}


def dtype_name(spelling: str) -> str | None:
    """The canonical name for any tool's spelling (`fp16`, `DT_FLOAT`, `torch.half`), or None."""
    return _NAMES.get(spelling) or _NAMES.get(
        spelling.strip().lower().removeprefix("dt_").removeprefix("torch.")
    )
