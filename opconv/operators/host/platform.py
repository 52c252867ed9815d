"""The chip, as host code sees it: its architecture is known, and its core counts and sizes are not."""

from typing import Any

from opconv.cpp import U32, U64, CallSite, Enumerator, Native, Opaque, method, store, with_call
from opconv.operators import enums

_ARCHITECTURES = {
    "ascend910": 1001, "ascend310p": 2002, "ascend910b": 2201, "ascend910_93": 2201, "ascend310b": 3002,
    "ascend950": 3510, "ascend910_95": 3510,
}  # fmt: skip
# The tiling platform has no version of its own for this chip.
_SEEN_AS = {"ascend910_93": "ascend910b"}
_SIZE = "the chip's core count and buffer sizes are not known"


class Platform(Native):
    type_names = ("PlatformAscendC", "PlatFormInfos")

    def __init__(self, chip: str | None) -> None:
        self._chip = chip

    @method("GetSocVersion")
    def soc_version(self) -> Any:
        if self._chip not in _ARCHITECTURES:
            return Opaque("the chip is not known")
        return enums.soc_version(_SEEN_AS.get(self._chip, self._chip).upper())

    @method("GetCurNpuArch")
    def architecture(self) -> Any:
        if (number := _ARCHITECTURES.get(self._chip or "")) is None:
            return Opaque("the chip is not known")
        return Enumerator(number, f"DAV_{number}", "NpuArch")

    @method("GetCoreNum", "GetCoreNumAiv", "GetCoreNumAic", "GetCoreNumVector", "GetLibApiWorkSpaceSize")
    def count(self) -> Opaque:
        return Opaque(_SIZE, U32)

    @method("GetCoreMemSize", "GetLocalMemSize", "GetCoreMemBw")
    @with_call
    def memory_size(self, call: CallSite, kind: Any, size: Any) -> None:
        place = call.place(1, size)
        store(place.holder, place.key, Opaque(_SIZE, U64))


def make_platform(info: Any = None) -> Any:
    return info if isinstance(info, Platform) else Platform(None)
