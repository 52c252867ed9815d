"""Bytes to text."""

import codecs
from typing import NamedTuple

from charset_normalizer import from_bytes

from opconv.convert.casefile import Unreadable
from opconv.language import tr

_MARK = "\ufeff"


class DecodedText(NamedTuple):
    """`encoding` is a codec that adds no byte-order mark of its own; `mark` is the file's, if any."""

    content: str
    encoding: str
    mark: bytes

    def encode(self, content: str) -> bytes:
        """Other content, saved the way this text was."""
        return self.mark + content.encode(self.encoding)


def decode(data: bytes, encoding: str | None) -> DecodedText:
    if encoding is None:
        # With nothing sampled, no text looks like mojibake, and the first encoding that fits is taken.
        match = from_bytes(
            data,
            steps=1,
            chunk_size=0,
            cp_isolation=["utf_8", "utf_16", "gb18030"],
            preemptive_behaviour=False,
        ).best()
        if match is None:
            raise Unreadable(None, tr("the file is not UTF-8, UTF-16 or GB18030 text"), tr("pass --encoding"))
        encoding = match.encoding
    codec = codecs.lookup(encoding).name.removesuffix("-sig")
    if codec in ("utf-16", "utf-32"):
        codec += "-be" if data.startswith(_MARK.encode(f"{codec}-be")) else "-le"
    try:
        content = data.decode(codec)
        if codec != "utf-8":
            content.encode()  # some codecs let half a surrogate pair through
    except UnicodeError as error:
        raise Unreadable(
            None,
            tr("the file is not {encoding} text: {error}", encoding=encoding, error=error),
            tr("check --encoding"),
        ) from error
    return DecodedText(
        content.removeprefix(_MARK), codec, _MARK.encode(codec) if content.startswith(_MARK) else b""
    )
