"""The chip, as host code sees it: its architecture and features are known, but not its sizes."""

from typing import Any, NamedTuple

from opconv.cpp import U32, U64, CallSite, Enumerator, Native, Opaque, method, store, text_of, with_call
from opconv.cpp.containers import NOT_FOUND
from opconv.operators import enums

_ARCHITECTURES = {
    "ascend910": 1001, "ascend310p": 2002, "ascend910b": 2201, "ascend910_93": 2201, "ascend310b": 3002,
    "ascend950": 3510, "ascend910_95": 3510,
}  # fmt: skip
# The tiling platform has no version of its own for this chip.
_SEEN_AS = {"ascend910_93": "ascend910b"}
UNKNOWN_SIZE = "the chip's core count and buffer sizes are not known"


class _Entry(NamedTuple):
    """What is known of one text in a chip's description: whether it is there, and words in it or not."""

    exists: bool
    words: dict[str, bool] = {}


_NO_MIXED_WIDTHS = {"Intrinsic_mmad": _Entry(True, {"s8s4": False})}
# As the unit tests of ops-nn describe the chips. Matrix operators choose their tiling by these.
_DESCRIPTIONS = {
    "ascend310p": {**_NO_MIXED_WIDTHS, "Intrinsic_fix_pipe_l0c2out": _Entry(False)},
    "ascend910b": {
        **_NO_MIXED_WIDTHS,
        "Intrinsic_fix_pipe_l0c2out": _Entry(True),
        "Intrinsic_data_move_l12bt": _Entry(True, {"bf16": False}),
    },
    "ascend950": {
        **_NO_MIXED_WIDTHS,
        "Intrinsic_fix_pipe_l0c2out": _Entry(True),
        "Intrinsic_data_move_l12bt": _Entry(True, {"bf16": True}),
        "cube_vector_combine": _Entry(True, {"fuse": False}),
    },
}
_UNDESCRIBED = "the chip's description is not known"


class _EntryText(Native):
    """Stands in for the string that `GetPlatformRes` fills. Any other question has an unknown answer."""

    def __init__(self, entry: _Entry) -> None:
        self._entry = entry

    def _has(self, word: Any) -> bool | None:
        return self._entry.exists and self._entry.words.get(text_of(word))

    @method("find")
    def find(self, word: Any) -> Any:
        has = self._has(word)
        return Opaque(_UNDESCRIBED, U64) if has is None else U64(0) if has else NOT_FOUND

    def equals(self, other: Any) -> Any:
        return Opaque(_UNDESCRIBED, bool) if not text_of(other) or self._has(other) is not False else False

    @method("empty")
    def is_empty(self) -> Any:
        # Where the only known fact is a word that is lacking, the entry may be missing altogether.
        words = self._entry.words
        return Opaque(_UNDESCRIBED, bool) if words and not any(words.values()) else not self._entry.exists


class Platform(Native):
    type_names = ("PlatformAscendC", "PlatFormInfos")

    def __init__(self, chip: str | None) -> None:
        self._chip = chip or ""
        self._seen_as = _SEEN_AS.get(self._chip, self._chip)

    @method("GetSocVersion")
    def soc_version(self) -> Any:
        if self._chip not in _ARCHITECTURES:
            return Opaque("the chip is not known")
        return enums.soc_version(self._seen_as.upper())

    @method("GetCurNpuArch")
    def architecture(self) -> Any:
        if (number := _ARCHITECTURES.get(self._chip)) is None:
            return Opaque("the chip is not known")
        return Enumerator(number, f"DAV_{number}", "NpuArch")

    @method("GetCoreNum", "GetCoreNumAiv", "GetCoreNumAic", "GetCoreNumVector", "GetLibApiWorkSpaceSize")
    def count(self) -> Opaque:
        return Opaque(UNKNOWN_SIZE, U32)

    @method("GetCoreMemSize", "GetLocalMemSize", "GetCoreMemBw")
    @with_call
    def memory_size(self, call: CallSite, kind: Any, size: Any) -> None:
        place = call.place(1, size)
        store(place.holder, place.key, Opaque(UNKNOWN_SIZE, U64))

    @method("GetPlatformRes", "GetPlatformResWithLock")
    @with_call
    def description(self, call: CallSite, section: Any, key: Any, text: Any = None) -> Any:
        entry = None if text is None else _DESCRIPTIONS.get(self._seen_as, {}).get(text_of(key))
        place = call.place(1, key) if text is None else call.place(2, text)
        place.holder[place.key] = _EntryText(entry) if entry else Opaque(_UNDESCRIBED)
        return entry.exists if entry else Opaque(_UNDESCRIBED, bool)


def make_platform(info: Any = None) -> Any:
    return info if isinstance(info, Platform) else Platform(None)
