"""What an output may replace. docs/outputs.md states these rules for users."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from opconv.convert.casefile import CaseFile, ReadOptions
from opconv.convert.formats import CASE_SUFFIXES
from opconv.convert.reading import read_source
from opconv.convert.search import CaseSource, likely_source
from opconv.language import tr
from opconv.model.case import Case
from opconv.model.fingerprint import Fingerprint, fingerprint
from opconv.support.errors import OpconvError
from opconv.support.files import atomic_write, is_stream, real_path, refuse_read_only
from opconv.support.git import committed_versions
from opconv.support.links import refuse_links
from opconv.support.receipts import Receipt, copied_from, file_digest, keep_receipt, receipts_for
from opconv.support.words import counted, shown

COPY = "copy"  # the maker of a file whose cases all stand in its sources
FILL = "fill"
_REPORT = "report"
_CASE_SUFFIXES = {".xls", *CASE_SUFFIXES}
_Identity = tuple[str, int | None, Fingerprint]


def check_report(path: Path, force: bool) -> None:
    """For every output that holds no cases. Not even `force` lets it replace a case file."""
    if not force:
        refuse_links(path)
    if is_stream(path) or not path.is_file():
        return
    refuse_read_only(path)
    if Receipt(_REPORT) not in receipts_for(path) and _case_file(path, ReadOptions()):
        raise OpconvError(
            tr("{path} is a case file, and this output holds no cases; choose another name", path=path)
        )


def note_report(path: Path) -> None:
    """A report under a name such as out.csv could later be taken for a damaged case file."""
    if path.suffix.lower() in _CASE_SUFFIXES:
        keep_receipt(path, _REPORT, {})


@dataclass
class CaseOutputs:
    """The case files that one run writes. `paths` are as the user named them, and lead to `sources`."""

    paths: Sequence[str]
    sources: Sequence[CaseSource]
    options: ReadOptions
    force: bool
    maker: str = COPY
    force_option: str = "--force"
    spares_other_files: bool = False  # those that hold no cases

    def without_own(self, output: Path, suffix: str) -> "CaseOutputs":
        """Leave out what an earlier conversion wrote among its sources, as it is to be made again."""
        target = real_path(output)
        sources = [
            source
            for source in self.sources
            if source.named
            or not (source.path.endswith(suffix) and real_path(source.path).is_relative_to(target))
            or self._real_sources.isdisjoint(copied_from(Path(source.path)))
            or not self.is_earlier_output(Path(source.path))
        ]
        return replace(self, sources=sources)

    def write(self, contents: Mapping[Path, bytes], origins: Mapping[Path, str] | None = None) -> None:
        """Write all, or none if one is refused. `origins` gives the source of a file that has only one."""
        for path, content in contents.items():
            self.check(path, content)
        for path, content in contents.items():
            with atomic_write(path) as stream:
                stream.write(content)
            self.note(path, (origins or {}).get(path))

    def note(self, path: Path, origin: str | None = None) -> None:
        names = [source.path for source in self.sources]
        if origin and real_path(origin.replace("\0", "")) in self._real_sources:
            names = [origin]
        elif origin:  # its cases came by way of a canonical file
            names = [name for name in names if name.endswith(".jsonl")] or names
        elif self.maker.startswith(FILL):  # new cases stand in no source
            names = list(self.paths)
        keep_receipt(path, self.maker, {name: self._digest(Path(name)) for name in names})

    def check(self, path: Path, content: bytes = b"") -> None:
        if not self.force:
            refuse_links(path, self.paths, self.force_option)
        if is_stream(path) or not path.is_file():
            return
        refuse_read_only(path)
        if self.force or self.is_earlier_output(path) or _has_content(path, content):
            return
        old = _case_file(path, self.options)
        if old is None and not (self.spares_other_files and path.stat().st_size):
            return
        advice = tr(
            "choose another output, or replace it with {force_option}", force_option=self.force_option
        )
        if old is None or old.errors or not old.cases:
            raise OpconvError(
                tr(
                    "{path} may hold cases that cannot be read, and they would be lost; {advice}",
                    path=path,
                    advice=advice,
                )
            )
        if lost := self._only_here(path, old.cases, content):
            raise OpconvError(
                tr(
                    "{path} holds {cases} that would be lost, such as {lost}; {advice}",
                    path=path,
                    cases=counted(len(lost), "case"),
                    lost=shown(lost[0].name),
                    advice=advice,
                )
            )

    def is_earlier_output(self, path: Path) -> bool:
        """Whether opconv wrote just this content, from files that are read again now or are unchanged."""
        folder = real_path(path).parent
        return any(
            receipt.maker in (self.maker, COPY, _REPORT)
            and all(
                (receipt.maker == self.maker and self._is_read_again(folder, name))
                or self._is_unchanged(real_path(folder / name), digest, path)
                for name, digest in receipt.sources.items()
            )
            for receipt in receipts_for(path)
        )

    def _is_unchanged(self, source: Path, digest: str | None, output: Path) -> bool:
        return digest is not None and source != real_path(output) and self._digest(source) == digest

    def _is_read_again(self, folder: Path, name: str) -> bool:
        source = Path(os.path.normpath(folder / name))
        return (
            "-" in self.paths if name == "-" else not self._real_paths.isdisjoint((source, *source.parents))
        )

    def _only_here(self, path: Path, old: list[Case], content: bytes) -> list[Case]:
        new = read_source(
            CaseSource(str(path), True, len(content), content), ReadOptions(limits=self.options.limits)
        )
        written = set(map(_identity, new.cases if new else ()))
        if not (lost := [case for case in old if _identity(case) not in written]):
            return []
        target = real_path(path)
        kept: set[_Identity] = set()
        edited: Counter[str] = Counter()
        origins = {real_path(origin) for origin in map(_origin, lost) if origin} - self._real_sources
        others = [CaseSource(str(one), True, one.stat().st_size) for one in origins if os.path.isfile(one)]  # noqa: PTH113
        # An export that is older than its table may lack edits of the table's rows.
        is_stale = cache(lambda export: export.is_file() and export.stat().st_mtime < target.stat().st_mtime)
        for holder, origin, identity in (*self._source_cases, *self._cases_of(others)):
            if holder == target:
                continue
            if origin != target:
                kept.add(identity)
            elif not is_stale(holder):
                edited[identity[0]] += 1  # exported from this very file, so it counts only if it comes back
        coming_back = Counter(case.name for case in (new.cases if new else ())) & edited
        present = Counter(case.name for case in old)
        lost = [case for case in lost if _identity(case) not in kept]
        return self._not_in_git(
            target, [case for case in lost if coming_back[case.name] < present[case.name]]
        )

    def _not_in_git(self, target: Path, cases: list[Case]) -> list[Case]:
        """Without the cases that are a committed state of their source, which has been edited since."""
        by_name = {identity[0]: holder for holder, _, identity in self._source_cases}
        by_source: dict[Path | None, list[Case]] = {}
        for case in cases:
            origin = real_path(_origin(case) or target)
            source = origin if origin in self._real_sources else by_name.get(case.name)
            by_source.setdefault(None if source == target else source, []).append(case)
        for source, left in by_source.items():
            for content in committed_versions(source) if source else ():
                earlier = self._cases_of([CaseSource(str(source), True, len(content), content)])
                known = {identity for _, _, identity in earlier}
                left[:] = [case for case in left if _identity(case) not in known]
                if not left:
                    break
        return [case for left in by_source.values() for case in left]

    def _cases_of(self, sources: Iterable[CaseSource]) -> Iterator[tuple[Path, Path | None, _Identity]]:
        """Each case with the file that holds it and the one that it first came from."""
        resolved = cache(real_path)
        for source in sources:
            can_be_read_twice = source.content is not None or not is_stream(Path(source.path))
            file = read_source(source, self.options) if can_be_read_twice else None
            for case in file.cases if file else ():
                origin = _origin(case)
                yield resolved(source.path), resolved(origin) if origin else None, _identity(case)

    @cached_property
    def _source_cases(self) -> list[tuple[Path, Path | None, _Identity]]:
        return list(self._cases_of(self.sources))

    @cached_property
    def _digest(self) -> Callable[[Path], str | None]:
        return cache(file_digest)

    @cached_property
    def _real_paths(self) -> set[Path]:
        return set(map(real_path, self.paths))

    @cached_property
    def _real_sources(self) -> set[Path]:
        return {real_path(source.path) for source in self.sources}


def _origin(case: Case) -> str | None:
    path = case.source and case.source.path
    return path if path and "\0" not in path else None


def _identity(case: Case) -> _Identity:
    return case.name, case.seed, fingerprint(case)


def _has_content(path: Path, content: bytes) -> bool:
    return path.stat().st_size == len(content) and path.read_bytes() == content


def _case_file(path: Path, options: ReadOptions) -> CaseFile | None:
    """What the file holds, if that is cases or may be. One that cannot be read gives no case."""
    suffix, name = path.suffix.lower(), str(path)
    if suffix in (".bin", ".npy"):
        return None
    source = CaseSource(name, False, path.stat().st_size)
    file = read_source(source, ReadOptions(limits=options.limits))
    if file is not None:
        return file if file.cases or file.errors else None
    # Rows without a header, a damaged first line and a protected workbook all look like something else.
    is_table = suffix in _CASE_SUFFIXES and suffix != ".json"
    return CaseFile(name) if suffix.startswith(".xls") or (is_table and likely_source(name)) else None


def save_cases(options: ReadOptions, cases: Sequence[Case], path: Path, content: bytes, force: bool) -> None:
    """For `opconv.write`, whose sources are the files that its cases came from."""
    origins = sorted({case.source.path for case in cases if case.source and case.source.path})
    names = [name for name in origins if os.path.isfile(name)]  # noqa: PTH113 (never raises)
    sources = [CaseSource(name, True, Path(name).stat().st_size) for name in names]
    # Cases that a program made up exist nowhere else, and only that program makes them again.
    maker = tr("write {path}", path=Path(sys.argv[0]).name)
    CaseOutputs(names, sources, options, force, maker, "force=True").write({path: content})
