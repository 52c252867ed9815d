"""Small helpers for messages."""

from collections.abc import Iterable
from typing import Any

from opconv.language import current_language, in_both, paired, translated, worded


def shown(value: Any, width: int = 60) -> str:
    """A user's value, quoted and short enough for one line of a message."""
    text = repr(value)
    return text if len(text) <= width else f"{text[: width - 3]}..."


def counted(count: int, noun: str) -> str:
    """The catalog has the entry `{count:,} NOUN`, which Chinese gives the noun's own measure word."""
    plural = f"{noun[:-1]}ies" if noun.endswith("ry") else f"{noun}s"
    text = f"{count:,} {noun if count == 1 else plural}"
    if current_language() == "en":
        return text
    return paired(text, translated(f"{{count:,}} {noun}").format(count=count))


def closest(word: str, known: Iterable[str], cutoff: float = 0.8) -> str | None:
    """The known word that `word` is most likely a misspelling of."""
    from difflib import get_close_matches

    by_lower_case = {name.lower(): name for name in sorted(known)}
    word = word[:100].lower()
    reordered = [name for name in by_lower_case if sorted(name.split("_")) == sorted(word.split("_"))]
    matches = reordered or get_close_matches(word, by_lower_case, 1, cutoff)
    return by_lower_case[matches[0]] if matches else None


def log_line(text: str) -> str:
    """A printable line that no CI runner takes for a command, such as `::error::` or `##[error]`."""
    text = printable(worded(text)).replace("##[", "#\\x23[")
    return text.replace(":", "\\x3a", 1) if text.lstrip().startswith("::") else text


def printable(text: str) -> str:
    """Text that cannot move a terminal's cursor or start a line of its own in a log."""
    return in_both(_escaped, text)


def _escaped(text: str) -> str:
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
