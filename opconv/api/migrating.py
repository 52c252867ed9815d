"""Writing cases in any of the tools' formats, whichever they came from."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path

from opconv.convert.casefile import CaseFile
from opconv.convert.losses import Losses
from opconv.convert.writing import Conversion, Target, is_file_target, one_file, render
from opconv.model.case import Case
from opconv.support.files import atomic_write, refuse_overwrite


def write_cases(
    cases: Sequence[Case],
    output: Path,
    to: Target,
    *,
    ops: Iterable[str | os.PathLike[str]] = (),
    protected: Iterable[Path] = (),
) -> Losses:
    """Write to a .json or .csv file, or else to a folder that mirrors each case's `source.path`.

    Cases may be bound or not. `ops` are further places of definitions, and `protected` the files that
    must not be overwritten. `written` of the result falls short by the cases that were refused.
    """
    conversion = Conversion(output, to, None, is_file_target(output, to))
    conversion.add(CaseFile("-", "canonical", list(cases)))
    conversion.finish()
    inputs = list(protected)
    for path in conversion.texts:
        refuse_overwrite(path, inputs)
    for path, text in conversion.texts.items():
        with atomic_write(path) as stream:
            stream.write(text.encode())
    return conversion.losses


def as_one_file(cases: Sequence[Case], to: Target) -> tuple[str, Losses]:
    """The text of one file with these cases, empty if all are refused, and its losses."""
    losses = Losses()
    return "".join(one_file(Path(), render(cases, to, losses)).values()), losses
