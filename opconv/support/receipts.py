"""Receipts for written files, by which a later run knows an output that nobody has changed since.

They are kept in the user's cache folder, under the digest of the content. Without one, less is replaced.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

import msgspec

from opconv.support.files import is_stream, real_path


class Receipt(msgspec.Struct, frozen=True):
    """What made a file, and the digest of each file that it was made from, by relative path."""

    maker: str
    sources: dict[str, str | None] = {}


def file_digest(path: Path) -> str | None:
    digest = blake2b(digest_size=16)
    try:
        if is_stream(path):
            return None
        with path.open("rb") as stream:
            while block := stream.read(2**20):
                digest.update(block)
    except (OSError, ValueError):
        return None
    return digest.hexdigest()


def receipts_for(output: Path) -> list[Receipt]:
    return _receipts_at(_place(output))


def _receipts_at(place: Path | None) -> list[Receipt]:
    with suppress(OSError, ValueError):
        if place:
            return msgspec.json.Decoder(Receipt).decode_lines(place.read_bytes())
    return []


def copied_from(output: Path) -> list[Path]:
    """The sources of an unchanged output that was made from one file. It may have had several receipts."""
    folder = real_path(output).parent
    names = (
        name for receipt in receipts_for(output) if len(receipt.sources) == 1 for name in receipt.sources
    )
    return [source for name in names if (source := real_path(folder / name)) != real_path(output)]


def keep_receipt(output: Path, maker: str, sources: Mapping[str, str | None]) -> None:
    with suppress(OSError, ValueError):
        folder = real_path(output).parent
        digests = {
            name if name == "-" else os.path.relpath(real_path(name), folder): digest
            for name, digest in sources.items()
        }
        if (place := _place(output)) and (receipt := Receipt(maker, digests)) not in _receipts_at(place):
            place.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
            with place.open("ab") as stream:
                stream.write(msgspec.json.encode(receipt) + b"\n")


def _place(output: Path) -> Path | None:
    stated = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA")
    cache = Path(stated or os.path.expanduser("~/.cache"))  # noqa: PTH111 (never raises)
    digest = file_digest(output)
    return cache / "opconv" / "receipts" / digest if digest and cache.is_absolute() else None
