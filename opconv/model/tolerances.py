"""Figures that both the writers and the comparisons need."""

_CLOSE = {"float16": 0.001, "bfloat16": 0.001, "complex32": 0.001, "float8_e4m3fn": 0.25, "float8_e5m2": 0.5}


def close_default(dtype: str | None) -> float:
    """What TTK's `close` takes for an rtol or ptol that is not stated."""
    return _CLOSE.get(dtype or "", 0.0001)
