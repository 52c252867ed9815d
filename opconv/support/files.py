"""Writing files so that a full disk or Ctrl-C leaves the old content whole."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from opconv.support.errors import OpconvError


def real_path(path: Path | str) -> Path:
    """Unlike `Path.resolve`, this never raises on a loop of links."""
    return Path(os.path.realpath(path))


@contextmanager
def atomic_write(path: Path) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes replace `path` only if the block ends without an error."""
    if path.is_dir():
        raise OpconvError(f"cannot write {path}: it is a folder")
    if path.exists() and not path.is_file():  # /dev/null or a pipe must not be replaced
        with path.open("wb") as stream:
            yield stream
        return
    target = real_path(path)
    # A killed run leaves this file behind. Its suffix keeps a later search from taking it for cases.
    partial = target.with_name(f".opconv-{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as stream:
                yield stream
            if target.exists():
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OpconvError(f"cannot write {path}: {error.strerror or error}") from error


def refuse_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise OpconvError(f"{output} is also an input; choose another output")


def replace_unchanged(path: Path, old: bytes, new: bytes) -> None:
    """Rewrite a file, unless someone changed it after `old` was read."""
    with atomic_write(path) as stream:
        stream.write(new)
        stream.flush()
        os.fsync(stream.fileno())  # there may be no other copy, and the power can fail
        if path.read_bytes() != old:
            raise OpconvError(f"{path} changed while opconv was working on it; it was left alone")
