"""The named constants of the aclnn layer, and the chip as that layer sees it."""

from typing import Any

from opconv.cpp import I32, U64, Enumerator, Native, Opaque, method
from opconv.operators import enums
from opconv.operators.host.platform import Platform

# Checks ask for ranges of these, so their order matters. It is not the order that tiling sees.
_SOC_ORDER = """ASCEND910 ASCEND910B ASCEND910_93 ASCEND950 ASCEND910E ASCEND310 ASCEND310P ASCEND310B
ASCEND310C ASCEND610LITE KIRINX90 KIRIN9030 ASCEND350"""
_SOCS = {name: Enumerator(code, name, "SocVersion") for code, name in enumerate(_SOC_ORDER.split())}
_SOCS["ASCEND910_95"] = _SOCS["ASCEND950"]
# The chips that an API may run on, the usual ones first.
CHIPS = ("ascend910b", "ascend950", "ascend910_93", "ascend310p", "ascend910", "ascend310b")
_NUMBERS: dict[str, Any] = {
    **dict.fromkeys(("ACLNN_SUCCESS", "ACL_SUCCESS", "ACL_ERROR_NONE", "OK"), I32(0)),
    "ACLNN_ERR_PARAM_NULLPTR": I32(161001),
    "ACLNN_ERR_PARAM_INVALID": I32(161002),
    "ACLNN_ERR_RUNTIME_ERROR": I32(361001),
    "ACLNN_ERR_INNER_NULLPTR": I32(561103),
    "ACL_ERROR_INVALID_PARAM": I32(100000),
    "ACL_DT_UNDEFINED": I32(-1),
    "ACL_FORMAT_UNDEFINED": I32(-1),
    "MAX_DIM_NUM": U64(25),
}
TOOLKIT_DTYPES = frozenset(filter(None, map(enums.dtype_of, enums.DATA_TYPES.values())))
_INNER_ERROR = I32(561000)


def constant(parts: tuple[str, ...]) -> Any:
    name = parts[-1]
    if parts[-2:-1] == ("SocVersion",):
        return _SOCS.get(name)
    if name in _NUMBERS:
        return _NUMBERS[name]
    if name.startswith("ACLNN_ERR_"):
        return _INNER_ERROR
    if name.startswith("ACL_"):  # the public enumerations have the numbers of the inner ones
        return enums.FORMATS.get(name[4:], enums.DATA_TYPES.get(f"DT_{name[4:]}"))
    return enums.constant(parts)


def dtype_enumerator(dtype: str) -> Any:
    return enums.DATA_TYPES["DT_UNDEFINED"] if dtype == "undefined" else enums.data_type(dtype)


def format_enumerator(format: str) -> Any:
    return Enumerator(255, "FORMAT_MAX", "Format") if format == "UNDEFINED" else enums.format_of(format)


class PlatformInfo(Native):
    """The chip of the call that is being evaluated."""

    def __init__(self) -> None:
        self.chip = ""

    @method("GetSocVersion")
    def soc_version(self) -> Any:
        return _SOCS.get(self.chip.upper(), Opaque(f"the chip {self.chip} is not known"))

    @method("GetCurNpuArch")
    def architecture(self) -> Any:
        return Platform(self.chip).architecture()

    def other_method(self, name: str) -> Any:
        return lambda *_: Opaque(f"{name} of the chip is not known")
