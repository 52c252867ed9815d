"""Messages in the user's language.

A message is always its English text, so baselines, groups and written files cannot depend on the language.
In another language it also carries its translation, which `worded` gives to whatever prints it.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal

Language = Literal["en", "zh"]
LOCALE_FOLDER = Path(__file__).with_name("locale")
LOCALES = {"zh": "zh_CN"}

_language: Language = "en"
_look_up: Callable[[str], str] | None = None


class Message(str):
    """English text with its translation. `+` keeps both; an f-string or `str.join` keeps only the English."""

    translation: str

    def __str__(self) -> str:
        return self  # so that `str(error)` keeps the translation

    def __add__(self, other: str) -> str:
        return paired(f"{self}{other}", self.translation + worded(other))

    def __radd__(self, other: str) -> str:
        return paired(f"{other}{self}", worded(other) + self.translation)


def paired(english: str, translation: str) -> str:
    if translation == english:
        return english
    message = Message(english)
    message.translation = translation
    return message


def worded(text: str) -> str:
    """What to print for a message. Any other text stays as it is."""
    return text.translation if isinstance(text, Message) else text


def tr(template: str, /, **values: object) -> str:
    """A message, from a literal template for `str.format`. Values may be messages themselves."""
    english = template.format_map(values)
    if _look_up is None:
        return english
    local = {name: worded(value) if isinstance(value, str) else value for name, value in values.items()}
    return paired(english, _look_up(template).format_map(local))


def tr_now(template: str, /, **values: object) -> str:
    """For a report's own words, which are printed and never compared or stored."""
    return worded(tr(template, **values))


def tr_later(template: str) -> str:
    """Marks a constant for the catalog. Pass it to `tr` where it is used, once the language is known."""
    return template


def translated(text: str) -> str:
    """The catalog's entry for text that is no template, such as a rule's page."""
    return text if _look_up is None else _look_up(text)


def joined(separator: str, parts: Iterable[str]) -> str:
    """`str.join` for messages."""
    if _look_up is None:
        return separator.join(parts)
    parts = list(parts)
    return paired(separator.join(parts), worded(separator).join(map(worded, parts)))


def in_both(change: Callable[[str], str], text: str) -> str:
    """Change a message and its translation alike."""
    return paired(change(text), change(text.translation)) if isinstance(text, Message) else change(text)


def current_language() -> Language:
    return _language


def set_language(language: Language) -> None:
    """For this process. Only the command line calls it, so the Python API speaks English."""
    global _language, _look_up
    _language, _look_up = language, None
    if language != "en":
        import gettext

        _look_up = gettext.translation("opconv", LOCALE_FOLDER, [LOCALES[language]]).gettext


def locale_language() -> Language:
    """By the variables that gettext reads, in its order."""
    names = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
    return "zh" if next(names, "").startswith("zh") else "en"
