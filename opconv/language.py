"""Messages in the user's language.

A message is always its English text, so baselines, groups and written files cannot depend on the language.
In another language it also carries its translation, which `worded` gives to whatever prints it.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Literal, SupportsIndex

if TYPE_CHECKING:
    from gettext import NullTranslations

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
        return paired(str.__add__(self, other), self.translation + worded(other))

    def __radd__(self, other: str) -> str:
        return paired(str.__add__(other, self), worded(other) + self.translation)

    def __mul__(self, times: SupportsIndex) -> str:
        return paired(str.__mul__(self, times), self.translation * times)


class _Constant(Message):
    @property
    def translation(self) -> str:  # type: ignore[override]
        return translated(english(self))


def paired(text: str, translation: str) -> str:
    if translation == text:
        return text
    message = Message(text)
    message.translation = translation
    return message


def worded(text: str) -> str:
    """What to print for a message. Any other text stays as it is."""
    return text.translation if isinstance(text, Message) else text


def tr(template: str, /, **values: object) -> str:
    """A message, from a literal template for `str.format`. Values may be messages themselves.

    Text without values is no template, so its braces are not doubled.
    """
    text = template.format_map(values) if values else str.__str__(template)
    if _look_up is None:
        return text
    # An error is a message too, by way of `str`.
    local = {name: getattr(str(value), "translation", value) for name, value in values.items()}
    translation = _look_up(str.__str__(template))
    return paired(text, translation.format_map(local) if values else translation)


def tr_now(template: str, /, **values: object) -> str:
    """For a report's own words, which are printed and never compared or stored."""
    return worded(tr(template, **values))


def tr_later(text: str) -> str:
    """A constant, made before the language is known.

    Pass it through `tr` where the Python API can return it, since callers expect a plain `str` there.
    """
    return _Constant(text)


def english(value: object) -> str:
    """A hook for msgspec, which encodes no subclass of `str`."""
    if not isinstance(value, Message):
        raise TypeError(f"cannot encode {type(value).__name__}")
    return str.__str__(value)


def translated(text: str) -> str:
    """The catalog's entry for text that is no template, such as a rule's page."""
    return text if _look_up is None else _look_up(text)


def join_messages(separator: str, parts: Iterable[str]) -> str:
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
        _look_up = translations().gettext


def translations() -> "NullTranslations":
    import gettext

    if _language == "en":
        return gettext.NullTranslations()
    return gettext.translation("opconv", LOCALE_FOLDER, [LOCALES[_language]])


def locale_language() -> Language:
    """By the variables that gettext reads, in its order."""
    names = filter(None, map(os.environ.get, ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG")))
    return "zh" if next(names, "").startswith("zh") else "en"
