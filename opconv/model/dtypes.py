"""One name for each element type, the spellings that lead to it, and what it can hold."""

from typing import Literal, NamedTuple

Kind = Literal["bool", "int", "float", "complex"]


class DType(NamedTuple):
    """`low` and `high` are the finite limits. For a complex type, all numbers are those of each part."""

    name: str
    kind: Kind
    bits: int
    low: float
    high: float
    precision: int = 0  # a float's significant bits, the leading one included
    smallest: float = 1  # the least positive number that has all of them
    wider: str | None = None  # the dtype in which a reference computes, to be more exact than this one
    part: str | None = None  # the dtype of a complex number's parts

    @property
    def step(self) -> float:
        """The distance from 1 to the next number. Rounding changes a float by at most half of it."""
        return 2.0 ** (1 - self.precision) if self.precision else 1

    @property
    def working(self) -> str:
        """The dtype that holds these values while they are computed with."""
        if self.kind == "float" and self.bits < 32:
            return "float32"
        return {"complex32": "complex64", "int4": "int8", "uint1": "uint8"}.get(self.name, self.name)

    @property
    def widest(self) -> str:
        """The dtype that holds every value of this kind."""
        integer = "uint64" if self.name == "uint64" else "int64"
        return {"float": "float64", "complex": "complex128"}.get(self.kind, integer)


def _integer(name: str, bits: int) -> DType:
    if name.startswith("u"):
        return DType(name, "int", bits, 0, 2**bits - 1)
    return DType(name, "int", bits, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def _real(name: str, bits: int, high: float, precision: int, least_exponent: int, wider: str | None) -> DType:
    return DType(name, "float", bits, -high, high, precision, 2.0**least_exponent, wider)


def _complex(part: DType, wider: str | None) -> DType:
    bits = 2 * part.bits
    return part._replace(name=f"complex{bits}", kind="complex", bits=bits, wider=wider, part=part.name)


_FLOAT16 = _real("float16", 16, 65504.0, 11, -14, "float32")
_FLOAT32 = _real("float32", 32, (2 - 2**-23) * 2.0**127, 24, -126, "float64")
_FLOAT64 = _real("float64", 64, (2 - 2**-52) * 2.0**1023, 53, -1022, None)

DTYPES: dict[str, DType] = {
    dtype.name: dtype
    for dtype in (
        DType("bool", "bool", 8, 0, 1),
        *(_integer(f"int{bits}", bits) for bits in (4, 8, 16, 32, 64)),
        *(_integer(f"uint{bits}", bits) for bits in (1, 8, 16, 32, 64)),
        _FLOAT16,
        _real("bfloat16", 16, (2 - 2**-7) * 2.0**127, 8, -126, "float32"),
        _FLOAT32,
        _FLOAT64,
        _real("float8_e5m2", 8, 57344.0, 3, -14, "float32"),
        _real("float8_e4m3fn", 8, 448.0, 4, -6, "float32"),
        DType("float8_e8m0", "float", 8, 2.0**-127, 2.0**127, 1, 2.0**-127),
        _real("hifloat8", 8, 32768.0, 2, -15, "float32"),  # it has up to 4 significant bits near 1
        _real("float4_e2m1", 4, 6.0, 2, 0, None),
        _real("float4_e1m2", 4, 1.75, 3, 0, None),
        _complex(_FLOAT16, "complex64"),
        _complex(_FLOAT32, "complex128"),
        _complex(_FLOAT64, None),
    )
}
WIDER = {name: dtype.wider for name, dtype in DTYPES.items() if dtype.wider}
HALVES = ("float16", "bfloat16")
# Kernels hold a bool in an int8, and cases and definitions often say so.
SAME_STORAGE = {"bool": "int8", "int8": "bool"}
# Several elements share a byte, and case files count either elements or bytes.
PACKED_DTYPES = frozenset({"int2", "uint2", "hifloat4", *(name for name in DTYPES if DTYPES[name].bits < 8)})

# The numbers of CANN's ge::DataType.
DTYPE_CODES = {
    "float32": 0, "float16": 1, "int8": 2, "int32": 3, "uint8": 4, "int16": 6, "uint16": 7, "uint32": 8,
    "int64": 9, "uint64": 10, "float64": 11, "bool": 12, "string": 13, "complex64": 16, "complex128": 17,
    "bfloat16": 27, "undefined": 28, "int4": 29, "uint1": 30, "complex32": 33, "hifloat8": 34,
    "float8_e5m2": 35, "float8_e4m3fn": 36, "float8_e8m0": 37, "float4_e2m1": 40, "float4_e1m2": 41,
}  # fmt: skip
DTYPES_BY_CODE = {code: name for name, code in DTYPE_CODES.items()}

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


def named_dtype(value: object) -> str | None:
    """The dtype that an attribute names, in words or by its code."""
    if isinstance(value, str):
        return dtype_name(value)
    name = DTYPES_BY_CODE.get(value) if type(value) is int else None
    return None if name == "undefined" else name


def known_dtype(spelling: str) -> DType | None:
    return DTYPES.get(dtype_name(spelling) or "")


def limits_of(name: str | None) -> DType:
    """The dtype of that name, or float32 in place of an unknown one."""
    return DTYPES.get(name or "", _FLOAT32)
