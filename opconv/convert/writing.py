"""Writing cases in one of the tools' formats, to a file or to a folder that mirrors their sources."""

import os
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Literal

from msgspec import Struct, field

from opconv.convert.atk import writer as atk
from opconv.convert.casefile import CaseFile, ReadOptions, Unreadable
from opconv.convert.losses import Losses
from opconv.convert.msopst import writer as msopst
from opconv.convert.msopst.words import MOST_ENTRIES
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource
from opconv.convert.ttk import writer as ttk
from opconv.convert.ttk.columns import Dialect
from opconv.model.case import Case, referenced_files
from opconv.model.codec import inconsistency
from opconv.model.findings import Finding
from opconv.support.errors import OpconvError

Target = Literal["atk", "msopst", "ttk"]
SUFFIXES: dict[Target, str] = {"atk": ".json", "msopst": ".json", "ttk": ".csv"}


def render(cases: Sequence[Case], to: Target, losses: Losses, dialect: Dialect | None = None) -> list[str]:
    """The file's text: none if every case is refused, several if the tool cannot load them as one file."""
    own = []
    for case in cases:
        if fault := inconsistency(case):
            losses.refuse(case, Unreadable(*fault))
        elif case.source is None or case.source.format == to:
            own.append(case)
        else:
            message = f"converting {case.source.format} cases to {to} is not supported yet"
            losses.refuse(case, Unreadable("source.format", message))
    if not own:
        return []
    return (
        ttk.write(own, losses, dialect)
        if to == "ttk"
        else (atk if to == "atk" else msopst).write(own, losses)
    )


def is_file_target(output: Path, to: Target) -> bool:
    suffix = output.suffix.lower()
    if suffix in (".json", ".csv", ".jsonl", ".xlsx") and suffix != SUFFIXES[to]:
        raise OpconvError(f"{to} is written as {SUFFIXES[to]}, not as {suffix}")
    return suffix == SUFFIXES[to]


def one_file(output: Path, texts: list[str]) -> dict[Path, str]:
    if len(texts) > 1:
        raise OpconvError(
            f"msOpST loads at most {MOST_ENTRIES} entries from a file; write to a folder instead"
        )
    return {output: texts[0]} if texts else {}


def mirrored(folder: Path, source: str, to: Target, texts: list[str]) -> dict[Path, str]:
    """Where a source's texts go. The path comes from a case, so no part of it may lead out of the folder."""
    source = source.replace("\0", "_")
    if Path(source).is_absolute() and Path(source).is_relative_to(Path.cwd()):
        source = os.path.relpath(source)
    steps = PurePosixPath(source.replace("\\", "/").replace(":", "_")).parts
    *parents, name = [step for step in steps if step.strip("./ ") and step != "-"] or ["cases"]
    stem = PurePosixPath(name).stem
    targets = [
        folder.joinpath(*parents, f"{stem}{f'_part{number}' if len(texts) > 1 else ''}{SUFFIXES[to]}")
        for number in range(1, len(texts) + 1)
    ]
    for target in targets:
        if not target.resolve().is_relative_to(folder.resolve()):
            raise OpconvError(f"{target} leads out of {folder} through a link")
    return dict(zip(targets, texts, strict=True))


class Conversion(Struct):
    """The output files of one run. All are held until the last is known, so that a clash writes none."""

    output: Path
    to: Target
    dialect: Dialect | None
    is_one_file: bool
    read: int = 0
    waiting: list[Case] = []
    texts: dict[Path, str] = {}
    origins: dict[str, str] = {}
    referenced: set[Path] = set()
    losses: Losses = field(default_factory=Losses)

    def empty(self) -> "Conversion":
        return Conversion(self.output, self.to, self.dialect, self.is_one_file)

    def add(self, file: CaseFile) -> None:
        self.read += len(file.cases)
        if self.is_one_file:
            self.waiting += file.cases
            return
        by_source: dict[str, list[Case]] = {}
        for case in file.cases:
            by_source.setdefault((case.source and case.source.path) or file.path, []).append(case)
        for source, cases in by_source.items():
            texts = render(cases, self.to, self.losses, self.dialect)
            self._claim(mirrored(self.output, source, self.to, texts), source, cases)

    def absorb(self, part: "Conversion") -> None:
        self.read += part.read
        self.waiting += part.waiting
        self.referenced |= part.referenced
        self.losses.items += part.losses.items
        self.losses.objections += part.losses.objections
        self.losses.written += part.losses.written
        for path, text in part.texts.items():
            self._claim({path: text}, part.origins[str(path).casefold()], ())

    def finish(self) -> None:
        if self.waiting:
            texts = render(self.waiting, self.to, self.losses, self.dialect)
            self._claim(one_file(self.output, texts), "", self.waiting)

    def left_behind(self) -> list[Path]:
        return sorted(path for path in self.referenced if not os.path.exists(path))  # noqa: PTH110 (never raises)

    def _claim(self, texts: dict[Path, str], source: str, cases: Sequence[Case]) -> None:
        for path, text in texts.items():
            key = str(path).casefold()  # as on Windows and macOS
            if key in self.origins:
                raise OpconvError(f"{self.origins[key]} and {source} would both be written to {path}")
            self.origins[key], self.texts[path] = source, text
            self.referenced.update(path.parent / name for case in cases for _, name in referenced_files(case))


def convert_source(
    blank: Conversion, options: ReadOptions, source: CaseSource
) -> tuple[Conversion, list[Finding]]:
    part, file = blank.empty(), read_source(source, options)
    if file:
        part.add(file)
    return part, file.findings if file else []
