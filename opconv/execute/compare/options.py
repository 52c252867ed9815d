"""The methods' names, and their thresholds with where each came from. Nothing here needs NumPy."""

import math
from collections.abc import Collection, Iterable

from opconv.execute.errors import Contradiction
from opconv.language import join_messages, tr, tr_later

TTK_NAMES = ("mixed", "stat_rel_err", "close", "cosine", "binary", "requant", "quant", "cross_check")
ATK_MIXED_NAMES = ("mixed_tolerance_bm", "mixed_tolerance_bm_v2")
ATK_NAMES = (*ATK_MIXED_NAMES, "single_bm", "cv_fused_double_benchmark", "equal", "stand_quantize")
NAMES = (*TTK_NAMES, *ATK_NAMES, "msopst", "distribution")
CASE, SPEC = tr_later("the case file"), tr_later("the operator's spec")

# A key, its value, and who states it. Later entries win.
Stated = tuple[str, object, str]


class Options:
    def __init__(self, stated: Iterable[Stated]) -> None:
        self.stated = {key: (value, origin) for key, value, origin in stated if value is not None}
        self.notes: list[str] = []
        self._used: dict[str, list[str]] = {}
        self._defaults = False

    def number(self, key: str, default: float, most: float = math.inf) -> float:
        if key not in self.stated:
            self._defaults = True
            return default
        value, origin = self.stated[key]
        if isinstance(value, str) and value == "inf":
            value = math.inf
        if not isinstance(value, int | float) or not 0 <= value <= most:
            due = (
                tr("a number from 0 up") if most == math.inf else tr("a number from 0 to {most:g}", most=most)
            )
            raise Contradiction(
                tr(
                    "the comparison's {key} is {value!r:.40} in {origin}; it must be {due}",
                    key=key,
                    value=value,
                    origin=origin,
                    due=due,
                )
            )
        number = float(min(value, 1e300))  # finite, so that it can multiply a zero
        self._used.setdefault(origin, []).append(f"{key} {number:g}")
        return number

    def word(self, key: str, default: str, choices: Collection[str]) -> str:
        if key not in self.stated:
            return default
        value, origin = self.stated[key]
        if not isinstance(value, str) or value not in choices:
            due = ", ".join(choices)
            raise Contradiction(
                tr(
                    "the comparison's {key} is {value!r:.40} in {origin}; choose from {due}",
                    key=key,
                    value=value,
                    origin=origin,
                    due=due,
                )
            )
        self._used.setdefault(origin, []).append(f"{key} {value}")
        return value

    def source(self, method: str, dtype: str) -> str:
        """Where the thresholds that were read came from."""
        parts = [
            tr("{used} from {origin}", used=", ".join(used), origin=origin)
            for origin, used in self._used.items()
        ]
        if self._defaults:
            parts.append(
                tr("otherwise its defaults for {dtype}", dtype=dtype)
                if parts
                else tr("its defaults for {dtype}", dtype=dtype)
            )
        return (
            tr("{method} with {parts}", method=method, parts=join_messages(tr(", "), parts))
            if parts
            else tr("{method} for {dtype}", method=method, dtype=dtype)
        )
