"""Writing files so that a full disk or Ctrl-C leaves the old content whole."""

import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from opconv.language import tr
from opconv.support.errors import OpconvError


def absolute(path: Path | str) -> Path:
    # Not `resolve`: a linked case file belongs to the operator that links to it.
    text = os.path.abspath(path)  # noqa: PTH100
    return path if isinstance(path, Path) and str(path) == text else Path(text)


def shown_path(path: Path) -> str:
    return (path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path).as_posix()


def real_path(path: Path | str) -> Path:
    """Unlike `Path.resolve`, this never raises on a loop of links."""
    return Path(os.path.realpath(path))


def is_stream(path: Path) -> bool:
    """A device, a pipe, or a name for an open file. It is written to, and never replaced."""
    name = path.as_posix()
    if name in ("/dev/stdout", "/dev/stderr") or name.startswith(("/dev/fd/", "/proc/self/fd/")):
        return True
    return path.exists() and not path.is_file() and not path.is_dir()


def is_read_only(path: Path) -> bool:
    """The mode bits count too, because root may write anywhere."""
    return path.is_file() and not (path.stat().st_mode & stat.S_IWUSR and os.access(path, os.W_OK))


def refuse_read_only(path: Path) -> None:
    if is_read_only(path):
        raise OpconvError(tr("cannot write {path}: it is read-only", path=path))


@contextmanager
def atomic_write(path: Path, keep_links: bool = False) -> Iterator[BinaryIO]:
    """Yield a stream whose bytes replace `path` only if the block ends without an error.

    The file keeps its mode and owner. Other hard links to it keep the old content, unless `keep_links`.
    """
    if path.is_dir():
        raise OpconvError(tr("cannot write {path}: it is a folder", path=path))
    if is_stream(path):
        with path.open("ab") as stream:
            yield stream
        return
    refuse_read_only(path)
    target = real_path(path)
    # A killed run leaves this file behind. Its suffix keeps a later search from taking it for cases.
    partial = target.with_name(f".opconv-{os.urandom(6).hex()}.tmp")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with partial.open("xb") as stream:
                can_replace = not target.exists() or _copy_rights(target, partial)
                yield stream
            if can_replace and not (keep_links and target.stat().st_nlink > 1):
                partial.touch()
                partial.replace(target)
            else:
                _copy_over(partial, target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise OpconvError(
            tr("cannot write {path}: {strerror}", path=path, strerror=error.strerror or error)
        ) from error


def _copy_over(partial: Path, target: Path) -> None:
    """This is not atomic, so the new content stays beside the file until the copy is whole."""
    whole = partial.rename(partial.with_name(f"{target.name}{partial.name}"))
    try:
        shutil.copyfile(whole, target)
    except OSError as error:
        raise OpconvError(
            tr(
                "cannot write {target}: {strerror}; its new content is in {whole}",
                target=target,
                strerror=error.strerror,
                whole=whole,
            )
        ) from error
    whole.unlink()


def _copy_rights(old: Path, new: Path) -> bool:
    """False if `new` cannot be given to the owner and group of `old`, as only root can give files away."""
    wanted = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):
            os.chown(new, wanted.st_uid, wanted.st_gid)
    shutil.copystat(old, new)
    given = new.stat()
    return (given.st_uid, given.st_gid) == (wanted.st_uid, wanted.st_gid)


def refuse_overwrite(output: Path, inputs: Iterable[Path]) -> None:
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise OpconvError(tr("{output} is also an input; choose another output", output=output))


def replace_unchanged(path: Path, old: bytes, new: bytes) -> None:
    """Rewrite a file, unless someone changed it after `old` was read."""
    with atomic_write(path, keep_links=True) as stream:
        stream.write(new)
        stream.flush()
        os.fsync(stream.fileno())  # there may be no other copy, and the power can fail
        if path.read_bytes() != old:
            raise OpconvError(
                tr("{path} changed while opconv was working on it; it was left alone", path=path)
            )


def own_path(path: Path | str) -> Path:
    """The real path, but of a link itself and not of its target."""
    path = absolute(path)
    return real_path(path.parent) / path.name


def is_within(path: Path | str, scopes: Iterable[Path | str]) -> bool:
    paths = real_path(path), own_path(path)
    return any(one.is_relative_to(real_path(scope)) for scope in scopes for one in paths)
