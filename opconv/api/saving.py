"""Writing chosen or new cases in a tool's format. Unlike a conversion, this never replaces a file."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from opconv.api.migrating import Surroundings
from opconv.convert.casefile import CaseFile
from opconv.convert.writing import Conversion, is_file_target
from opconv.model.case import Case, Tool
from opconv.support.errors import OpconvError
from opconv.support.files import atomic_write


def converted(cases: Sequence[Case], output: Path, to: Tool, surroundings: Surroundings) -> Conversion:
    """For a .json or .csv file, or else a folder that mirrors the cases' sources. Nothing is written."""
    conversion = Conversion(output, to, None, is_file_target(output, to), surroundings.means)
    conversion.add(CaseFile("-", "canonical", list(cases)))
    conversion.finish()
    return conversion


def save(texts: Mapping[Path, str]) -> None:
    """A file with other content may be the only copy of its cases, so then none is written."""
    for path, text in texts.items():
        try:
            is_taken = path.is_file() and path.read_bytes() not in (b"", text.encode())
        except OSError as error:
            raise OpconvError(f"cannot write {path}: {error.strerror}") from error
        if is_taken:
            raise OpconvError(f"{path} exists, and its cases would be lost; remove it or choose another -o")
    for path, text in texts.items():
        with atomic_write(path) as stream:
            stream.write(text.encode())
