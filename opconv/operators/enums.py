"""The toolkit's enumerations and named constants."""

import re
from collections.abc import Callable
from typing import Any

from opconv.cpp import U32, U64, Enumerator, Opaque
from opconv.language import tr
from opconv.model.dtypes import DTYPE_CODES, DTYPES, dtype_name

_SPELT = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}
# Those that no case file gives by number.
_OTHER_CODES = {
    "qint8": 18, "qint16": 19, "qint32": 20, "quint8": 21, "quint16": 22, "resource": 23, "string_ref": 24,
    "dual": 25, "variant": 26, "int2": 31, "uint2": 32, "float6_e3m2": 38, "float6_e2m3": 39, "hifloat4": 42,
    "max": 43,
}  # fmt: skip
# Each name's place is its number. A dash is a number that is not used.
_FORMATS = """
NCHW NHWC ND NC1HWC0 FRACTAL_Z NC1C0HWPAD NHWC1C0 FSR_NCHW FRACTAL_DECONV C1HWNC0 FRACTAL_DECONV_TRANSPOSE
FRACTAL_DECONV_SP_STRIDE_TRANS NC1HWC0_C04 FRACTAL_Z_C04 CHWN FRACTAL_DECONV_SP_STRIDE8_TRANS HWCN
NC1KHKWHWC0 BN_WEIGHT FILTER_HWCK - - - - - C1HWNCoC0 MD NDHWC FRACTAL_ZZ FRACTAL_NZ NCDHW DHWCN NDC1HWC0
FRACTAL_Z_3D CN NC DHWNC FRACTAL_Z_3D_TRANSPOSE FRACTAL_ZN_LSTM FRACTAL_Z_G RESERVED ALL NULL ND_RNN_BIAS
FRACTAL_ZN_RNN NYUV NYUV_A NCL FRACTAL_Z_WINO C1HWC0 FRACTAL_NZ_C0_16 FRACTAL_NZ_C0_32 FRACTAL_NZ_C0_2
FRACTAL_NZ_C0_4 FRACTAL_NZ_C0_8 END
"""


def _numbered(prefix: str, names: str, family: str) -> dict[str, Enumerator]:
    listed = enumerate(names.split())
    return {prefix + name: Enumerator(code, prefix + name, family) for code, name in listed if name != "-"}


_BY_DTYPE = {
    dtype: Enumerator(code, f"DT_{_SPELT.get(dtype, dtype.upper())}", "DataType")
    for dtype, code in (DTYPE_CODES | _OTHER_CODES).items()
}
DATA_TYPES = {value.name: value for value in _BY_DTYPE.values()}
FORMATS = _numbered("FORMAT_", _FORMATS, "Format")
_DTYPE_OF = {int(value): dtype for dtype, value in _BY_DTYPE.items() if dtype_name(dtype)}
_SOCS = _numbered("", "ASCEND910 ASCEND910B ASCEND910_93 ASCEND950 ASCEND310P ASCEND310B", "SocVersion")
_SOCS["ASCEND910_95"] = _SOCS["ASCEND950"]
SUCCESS, FAILED = U32(0), U32(0xFFFFFFFF)
_NAMED: dict[str, Any] = DATA_TYPES | FORMATS | {
    "GRAPH_SUCCESS": SUCCESS, "SUCCESS": SUCCESS, "GRAPH_FAILED": FAILED, "FAILED": FAILED,
    "GRAPH_PARAM_INVALID": U32(50331649), "PARAM_INVALID": U32(1343225857), "UNKNOWN_DIM": -1,
    "UNKNOWN_DIM_NUM": -2, "kMaxDimNum": U64(25), "kInvalidDimValue": -(2**63),
    "kDataTypeSizeBitOffset": U32(1000), "DAV_RESV": Enumerator(0xFFFF, "DAV_RESV", "NpuArch"),
}  # fmt: skip


def soc_version(name: str) -> Enumerator:
    """Releases of the toolkit number the chips differently, so the number only tells them apart."""
    return _SOCS[name] if name in _SOCS else newer_enumerator(name, "SocVersion")


def newer_enumerator(name: str, family: str) -> Enumerator:
    """One whose number is not known. It is given one that tells it from the others."""
    return Enumerator(1000 + int.from_bytes(name.encode(), "big") % 999_983, name, family)


def constant(parts: tuple[str, ...]) -> Any:
    name = parts[-1]
    if parts[-2:-1] == ("SocVersion",):
        return soc_version(name)
    if found := re.fullmatch(r"DAV_(\d{4})", name):
        return Enumerator(int(found[1]), name, "NpuArch")
    if name in ("SUCCESS", "FAILED") and parts[:-1] not in ((), ("ge",)):
        return None
    return _NAMED.get(name)


def _by_number(names: dict[str, Enumerator], family: str) -> Callable[[int], Enumerator]:
    known = {int(value): value for value in names.values()}
    return lambda number: known[number] if number in known else Enumerator(number, str(int(number)), family)


ENUMS = {"DataType": _by_number(DATA_TYPES, "DataType"), "Format": _by_number(FORMATS, "Format")}


def data_type(dtype: str | None) -> Enumerator | Opaque:
    return (
        _BY_DTYPE[dtype]
        if dtype in _BY_DTYPE
        else Opaque(tr("the case does not give a dtype that the toolkit has"))
    )


def dtype_of(value: Any) -> str | None:
    return _DTYPE_OF.get(int(value)) if isinstance(value, int) else None


def format_of(name: str) -> Enumerator | Opaque:
    return FORMATS.get(f"FORMAT_{name}", Opaque(tr("the toolkit has no format {name}", name=name)))


def element_size(value: Any) -> int | None:
    """In bytes. For a dtype of less than a byte, the toolkit gives 1000 and its bits."""
    if (dtype := DTYPES.get(dtype_of(value) or "")) is None:
        return None
    return dtype.bits // 8 or 1000 + dtype.bits
