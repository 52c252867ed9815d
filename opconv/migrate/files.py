"""Writing cases in one of the tools' formats, to a file or to a folder that mirrors their sources."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from msgspec import Struct, field
from msgspec.structs import replace

from opconv.convert.casefile import CaseFile, Unreadable
from opconv.convert.formats import TOOLS
from opconv.convert.losses import Losses
from opconv.convert.search import CaseSource
from opconv.language import tr
from opconv.migrate.losses import Ledger
from opconv.migrate.plan import Move, migrate
from opconv.migrate.readiness import Readiness, readiness
from opconv.migrate.specs import writer_for
from opconv.migrate.specs.writer import Carried, ReferenceWriter, WrittenTable, file_stem
from opconv.model.case import Case, Tool
from opconv.model.codec import inconsistency
from opconv.model.findings import Finding
from opconv.model.walk import referenced_files
from opconv.project.project import Project
from opconv.support.errors import OpconvError
from opconv.support.files import real_path
from opconv.support.receipts import copied_from

_ARCH = re.compile(r"arch\d+")


class _CarryingLedger(Ledger):
    """Notes what each written case brings along, and counts none of that as lost."""

    carried: dict[int, Carried] = {}  # by the identity of the case as it was read
    cases: list[tuple[str, Carried]] = []

    def compare(self, case: Case, read_back: Case) -> None:
        move = self.moves.get(id(case))
        stated = move.bound.stated if move else self.renamed.get(id(case), case)
        carried = self.carried.get(id(stated))
        if carried:
            carried.level = read_back.level
            self.cases.append((read_back.name, carried))
        if move and carried:
            move.meant = replace(move.meant, **{name: getattr(read_back, name) for name in carried.kept})
        Ledger.compare(self, case, read_back)


def render(
    entries: Sequence[Case | Move],
    to: Tool,
    losses: Losses,
    dialect: str | None = None,
    ledger: Ledger | None = None,
) -> list[str]:
    """The file's text: none if every case is refused, several if the tool cannot load them as one file."""
    ledger, sound = ledger or Ledger(), []
    for case in ledger.admit(entries, to):
        if fault := inconsistency(case):
            ledger.refuse(case, Unreadable(*fault))
        else:
            sound.append(case)
    texts = TOOLS[to].write(sound, ledger, dialect) if sound else []
    losses.absorb(ledger)
    return texts


def is_file_target(output: Path, to: Tool) -> bool:
    suffix = output.suffix.lower()
    if suffix in (".json", ".csv", ".jsonl", ".xlsx") and suffix != TOOLS[to].suffixes[0]:
        raise OpconvError(
            tr(
                "{to} is written as {suffixes}, not as {suffix}",
                to=to,
                suffixes=TOOLS[to].suffixes[0],
                suffix=suffix,
            )
        )
    return suffix == TOOLS[to].suffixes[0]


def one_file(output: Path, to: Tool, texts: list[str]) -> dict[Path, str]:
    if len(texts) > 1:
        raise OpconvError(
            tr("{why_split}; write to a folder instead", why_split=TOOLS[to].conventions().why_split)
        )
    return {output: texts[0]} if texts else {}


def mirrored(folder: Path, source: str, to: Tool, texts: list[str]) -> dict[Path, str]:
    """Where a source's texts go. The path comes from a case, so no part of it may lead out of the folder."""
    source = source.replace("\0", "_")
    if Path(source).is_absolute() and Path(source).is_relative_to(Path.cwd()):
        source = os.path.relpath(source)
    steps = PurePosixPath(source.replace("\\", "/").replace(":", "_")).parts
    *parents, name = [step for step in steps if step.strip("./ ") and step != "-"] or ["cases"]
    stem = PurePosixPath(name).stem
    targets = [
        folder.joinpath(
            *parents, f"{stem}{f'_part{number}' if len(texts) > 1 else ''}{TOOLS[to].suffixes[0]}"
        )
        for number in range(1, len(texts) + 1)
    ]
    for target in targets:
        if not real_path(target).is_relative_to(real_path(folder)):
            raise OpconvError(
                tr("{target} leads out of {folder} through a link", target=target, folder=folder)
            )
    return dict(zip(targets, texts, strict=True))


def _customary_path(source: str, case: Case, to: Tool, dialect: str | None) -> str:
    """Where operator repositories keep a migrated case. Outside a `tests` folder, beside its source."""
    conventions, path = TOOLS[to].conventions(), PurePosixPath(source.replace("\\", "/"))
    steps = list(path.parts[:-1])
    op = file_stem(case.op)
    arch = found[0] if (found := _ARCH.match(path.name)) else None
    start = max((place for place, step in enumerate(steps) if step in ("tests", "test")), default=None)
    if start is not None:
        arch = next(filter(_ARCH.fullmatch, steps[start:]), arch)
        steps[start:] = ["tests", "st", conventions.customary_folder(op, arch) or ""]
    stem = conventions.customary_stem(op, case.level, arch, dialect)
    return str(PurePosixPath(*steps, stem + TOOLS[to].suffixes[0]))


class _Migrated(NamedTuple):
    source: str
    customary_path: str
    texts: list[str]
    referenced: list[str]
    cases: list[tuple[str, Carried]]


class Conversion(Struct):
    """The output files of one run. All are held until the last is known, so that a clash writes none."""

    output: Path
    to: Tool
    dialect: str | None
    is_one_file: bool
    project: Project
    with_references: bool = False
    read: int = 0
    waiting: list[CaseFile] = []
    unplaced: list[_Migrated] = []
    texts: dict[Path, str] = {}
    origins: dict[str, str] = {}
    referenced: set[Path] = set()
    losses: Losses = field(default_factory=Losses)
    tables: list[tuple[WrittenTable, Path]] = []  # each with the place that it will have in its repository
    references: dict[Path, str] = {}

    def empty(self) -> "Conversion":
        return Conversion(
            self.output, self.to, self.dialect, self.is_one_file, self.project, self.with_references
        )

    def add(self, file: CaseFile) -> None:
        self.read += len(file.cases)
        if self.is_one_file:
            self.waiting.append(CaseFile(file.path, file.format, file.cases))
            return
        groups: dict[tuple[str, str | None], list[Case | Move]] = {}
        for entry in self._entries(file):
            stated = entry.bound.stated if isinstance(entry, Move) else entry
            source, place = (stated.source and stated.source.path) or file.path, None
            if isinstance(entry, Move) and entry.needs_new_file:
                place = _customary_path(source, entry.written, self.to, self.dialect)
            groups.setdefault((source, place), []).append(entry)
        for (source, place), entries in groups.items():
            home = Path((place or source).replace("\0", "_"))
            [target] = mirrored(self.output, place or source, self.to, [""])
            texts, cases = self._rendered(
                [(file.path, entry) for entry in entries], target.parent, home.parent
            )
            migrated = _Migrated(source, place or source, texts, _files(entries), cases)
            if place is None:
                self._claim_table(mirrored(self.output, source, self.to, texts), migrated)
            else:
                self.unplaced.append(migrated)

    def _rendered(
        self, entries: Sequence[tuple[str, Case | Move]], folder: Path, home_folder: Path
    ) -> tuple[list[str], list[tuple[str, Carried]]]:
        """Each entry comes with the file that it was read from."""
        ledger, writers = _CarryingLedger(), dict[str, ReferenceWriter]()
        for path, entry in entries if self.with_references else ():
            if path not in writers:
                writers[path] = writer_for(self.to)(self.project, path, folder, home_folder)
            if isinstance(entry, Move):
                ledger.carried[id(entry.bound.stated)] = writers[path].carry(entry)
            else:
                ledger.carried[id(entry)] = writers[path].native(entry)
        return render(
            [entry for _, entry in entries], self.to, self.losses, self.dialect, ledger
        ), ledger.cases

    def absorb(self, part: "Conversion") -> None:
        self.read += part.read
        self.waiting += part.waiting
        self.unplaced += part.unplaced
        self.referenced |= part.referenced
        self.tables += part.tables
        self.losses.absorb(part.losses)
        for path, text in part.texts.items():
            self._claim({path: text}, part.origins[str(path).casefold()], ())

    def finish(self) -> None:
        if entries := [(file.path, entry) for file in self.waiting for entry in self._entries(file)]:
            texts, cases = self._rendered(entries, self.output.parent, self.output.parent)
            whole = _Migrated("", str(self.output), texts, _files([entry for _, entry in entries]), cases)
            self._claim_table(one_file(self.output, self.to, texts), whole)
        for migrated in self.unplaced:
            self._place(migrated)
        self.references = writer_for(self.to).files([table for table, _ in self.tables])
        for path in self.references if not self.is_one_file else ():
            if not real_path(path).is_relative_to(real_path(self.output)) and path.is_relative_to(
                self.output
            ):
                raise OpconvError(
                    tr("{path} leads out of {output} through a link", path=path, output=self.output)
                )

    def _place(self, migrated: _Migrated) -> None:
        """A name that is taken gets a number. In the sources' own tree, so does that of another file."""
        [mirror] = mirrored(self.output, migrated.source, self.to, [""])
        source = Path(migrated.source.replace("\0", ""))
        is_own_tree = real_path(mirror.parent) == real_path(source.parent)
        stem, _, suffix = migrated.customary_path.rpartition(".")
        for number in count(1):
            name = f"{stem}_{number}.{suffix}" if number > 1 else migrated.customary_path
            placed = mirrored(self.output, name, self.to, migrated.texts)
            if not any(
                str(path).casefold() in self.origins or (is_own_tree and _is_taken(path, text, source))
                for path, text in placed.items()
            ):
                self._claim_table(placed, migrated)
                return

    def left_behind(self) -> list[Path]:
        return sorted(path for path in self.referenced if not os.path.exists(path))  # noqa: PTH110 (never raises)

    def readiness(self) -> list[Readiness]:
        return sorted(
            (readiness(*table, self.to, self.project.catalog) for table in self.tables),
            key=lambda one: one.path,
        )

    def _entries(self, file: CaseFile) -> Iterator[Case | Move]:
        outcomes = migrate(file, self.to, self.dialect, self.project)
        for case, outcome in zip(file.cases, outcomes, strict=True):
            if isinstance(outcome, Unreadable):
                self.losses.refuse(case, outcome)
            else:
                yield outcome

    def _claim_table(self, texts: dict[Path, str], migrated: _Migrated) -> None:
        """A table that its tool loads in parts counts as one, under the name of the first."""
        self._claim(texts, migrated.source, migrated.referenced)
        if texts and migrated.cases:
            path = next(iter(texts))
            home = Path(migrated.customary_path.replace("\0", "_")).parent / path.name
            self.tables.append((WrittenTable(path, migrated.source, migrated.cases), home))

    def _claim(self, texts: dict[Path, str], source: str, files: Sequence[str]) -> None:
        for path, text in texts.items():
            key = str(path).casefold()  # as on Windows and macOS
            if key in self.origins:
                raise OpconvError(
                    tr(
                        "{origins} and {source} would both be written to {path}",
                        origins=self.origins[key],
                        source=source,
                        path=path,
                    )
                )
            self.origins[key], self.texts[path] = source, text
            self.referenced.update(path.parent / name for name in files)


def _is_taken(path: Path, text: str, source: Path) -> bool:
    return (
        path.is_file() and path.read_bytes() != text.encode() and real_path(source) not in copied_from(path)
    )


def _files(entries: Sequence[Case | Move]) -> list[str]:
    cases = (entry.written if isinstance(entry, Move) else entry for entry in entries)
    return list({name for case in cases for _, name in referenced_files(case)})


def convert_source(blank: Conversion, source: CaseSource) -> tuple[Conversion, list[Finding]]:
    part, file = blank.empty(), blank.project.read(source)
    if file:
        part.add(file)
    return part, file.findings if file else []


def converted(project: Project, cases: Sequence[Case], output: Path | None, to: Tool) -> Conversion:
    """For one file, or for a folder that mirrors the cases' sources. Nothing is written."""
    conversion = Conversion(output or Path(), to, None, output is None or is_file_target(output, to), project)
    conversion.add(CaseFile("-", "canonical", list(cases)))
    conversion.finish()
    return conversion
