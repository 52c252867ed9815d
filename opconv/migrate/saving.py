"""Writing chosen or new cases."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.overwriting import CaseOutputs
from opconv.convert.search import CaseSource
from opconv.migrate.files import Conversion, is_file_target
from opconv.migrate.references import Surroundings
from opconv.model.case import Case, Tool
from opconv.support.settings import find_settings


def converted(cases: Sequence[Case], output: Path, to: Tool, surroundings: Surroundings) -> Conversion:
    """For a .json or .csv file, or else a folder that mirrors the cases' sources. Nothing is written."""
    conversion = Conversion(output, to, None, is_file_target(output, to), surroundings.means)
    conversion.add(CaseFile("-", "canonical", list(cases)))
    conversion.finish()
    return conversion


def save_cases(cases: Sequence[Case], path: Path, content: bytes, force: bool) -> None:
    """For `opconv.write`, whose sources are the files that its cases came from."""
    origins = sorted({case.source.path for case in cases if case.source and case.source.path})
    names = [name for name in origins if os.path.isfile(name)]  # noqa: PTH113 (never raises)
    sources = [CaseSource(name, True, Path(name).stat().st_size) for name in names]
    options = ReadOptions(limits=find_settings(Path.cwd())[0].limits)
    # Cases that a program made up exist nowhere else, and only that program makes them again.
    maker = f"write {Path(sys.argv[0]).name}"
    CaseOutputs(names, sources, options, force, maker, "force=True").write({path: content})
