"""Bytes to text."""

import codecs
from typing import NamedTuple

from charset_normalizer import from_bytes

from opconv.convert.casefile import Unreadable

_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, "\ufeff".encode("gb18030"))


class Text(NamedTuple):
    content: str
    encoding: str
    mark: bytes

    def encode(self, content: str) -> bytes:
        """Other content, saved the way this text was."""
        by_mark = {
            codecs.BOM_UTF16_LE: "utf-16-le",
            codecs.BOM_UTF16_BE: "utf-16-be",
            codecs.BOM_UTF8: "utf-8",
        }
        return self.mark + content.encode(by_mark.get(self.mark, self.encoding))


def decode(data: bytes, encoding: str | None) -> Text:
    if encoding is None:
        # Case files are full of punctuation, which the default threshold would take for mojibake.
        match = from_bytes(
            data, cp_isolation=["ascii", "utf_8", "utf_16", "gb18030"], threshold=100.0, steps=1
        ).best()
        if match is None:
            raise Unreadable(None, "the file is not UTF-8, UTF-16 or GB18030 text", "pass --encoding")
        encoding = match.encoding
    try:
        content = data.decode(encoding).removeprefix("\ufeff")
    except UnicodeError as error:
        raise Unreadable(None, f"the file is not {encoding} text: {error}", "check --encoding") from error
    mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
    return Text(content, codecs.lookup(encoding).name, mark)
