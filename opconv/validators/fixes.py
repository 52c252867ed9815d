"""Changing a case file in place: the safe repairs of `lint --fix`, and the removals of `dedup --write`."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Collection, Iterable
from os.path import commonprefix
from pathlib import Path
from typing import NamedTuple

from opconv.convert.casefile import CaseFile, Edit, ReadOptions, Unreadable
from opconv.convert.formats import traits_of
from opconv.convert.reading import is_workbook, load, read_source
from opconv.convert.search import CaseSource
from opconv.convert.shared.text import DecodedText, decode
from opconv.language import tr
from opconv.model.case import Case
from opconv.model.diff import meaning
from opconv.model.findings import Finding
from opconv.support.files import is_read_only, is_stream, real_path, replace_unchanged
from opconv.support.git import work_tree
from opconv.support.links import held_link
from opconv.support.words import printable

REPAIRED_RULES = frozenset({"bad-literal", "empty-row", "json-syntax"})
_CONTEXT = 100
_LONGEST_DIFF_LINE = 20_000
_COMMA = re.compile(r"\s*,\s*")
_AUTO_NAME = re.compile(rb'^\{"name":"auto_testcase_name_\d+"')


class Rewrite(NamedTuple):
    path: str
    text: DecodedText
    content: str
    edits: int = 0
    excerpts: tuple[tuple[str, str], ...] = ()  # each edit with a little text around it, before and after

    def with_edits(self, edits: Iterable[Edit]) -> "Rewrite":
        pieces, excerpts, at = [], [], 0
        for edit in sorted(edits):
            pieces += [self.content[at : edit.start], edit.text]
            excerpts.append(_excerpt(self.content, edit))
            at = edit.end
        content = "".join(pieces) + self.content[at:]
        return Rewrite(self.path, self.text, content, self.edits + len(excerpts), (*self.excerpts, *excerpts))

    def save(self) -> None:
        replace_unchanged(
            Path(self.path), self.text.encode(self.text.content), self.text.encode(self.content)
        )


def _excerpt(content: str, edit: Edit) -> tuple[str, str]:
    before, after = (
        content[max(edit.start - _CONTEXT, 0) : edit.start],
        content[edit.end : edit.end + _CONTEXT],
    )
    old, new = (f"{before}{text}{after}" for text in (content[edit.start : edit.end], edit.text))
    same_start, same_end = len(commonprefix([old, new])), len(commonprefix([old[::-1], new[::-1]]))  # noqa: RUF071
    start, cut = max(same_start - _CONTEXT, 0), max(same_end - _CONTEXT, 0)
    return old[start : len(old) - cut], new[start : len(new) - cut]


class NotRewritable(Exception):
    """Why a file is left as it is."""


def opened(path: str, options: ReadOptions) -> tuple[DecodedText, CaseFile]:
    if path == "-":
        raise NotRewritable(tr("standard input cannot be rewritten"))
    if is_stream(Path(path)) or not Path(path).is_file():
        raise NotRewritable(tr("it is not a plain file"))
    if is_read_only(Path(path)):
        raise NotRewritable(tr("it is read-only"))
    is_outside = not real_path(path).is_relative_to(work_tree(Path.cwd()) or Path.cwd())
    if is_outside and (link := held_link(Path(path))):
        raise NotRewritable(
            tr("the link {link} leads out of the repository; name the file itself", link=link)
        )
    try:
        data = load(CaseSource(path, True, Path(path).stat().st_size), options)
        if is_workbook(data):
            raise NotRewritable(tr("opconv does not write workbooks"))
        text = decode(data, options.encoding)
    except Unreadable as error:
        raise NotRewritable(str(error)) from error
    if text.encode(text.content) != data:
        raise NotRewritable(tr("saving it would change other bytes"))
    return text, _read(path, data, options)


def _read(path: str, data: bytes, options: ReadOptions) -> CaseFile:
    return read_source(CaseSource(path, True, len(data), data), options) or CaseFile(path)


def read_back(rewrite: Rewrite, options: ReadOptions) -> CaseFile:
    return _read(rewrite.path, rewrite.text.encode(rewrite.content), options)


def _verified(rewrite: Rewrite, before: CaseFile, wanted: Iterable[Case], options: ReadOptions) -> Rewrite:
    """Reading the new text must give the cases that are to stay, and leave no more unread."""

    def tests(cases: Iterable[Case]) -> list[bytes]:
        return [_AUTO_NAME.sub(b"", meaning(case)) for case in cases]

    def unread(file: CaseFile) -> int:
        return sum(finding.severity == "error" for finding in file.findings)

    after = read_back(rewrite, options)
    if tests(after.cases) != tests(wanted) or (after.cases and unread(after) > unread(before)):
        raise NotRewritable(tr("the edit would change its other cases"))
    return rewrite


def repaired(
    original: Rewrite, file: CaseFile, findings: Collection[Finding], options: ReadOptions
) -> Rewrite:
    """The text with the reader's repairs for these findings."""
    reported = {(finding.rule, finding.line) for finding in findings}
    starts = [place.start for place in file.places]
    edits: list[Edit] = []
    line, at = 1, 0
    for edit in sorted(file.repairs):
        line, at = line + original.content.count("\n", at, edit.start), edit.start
        # A row may span several lines, and its findings are reported at the first.
        rows_above = bisect_right(starts, edit.start)
        row_line = file.places[rows_above - 1].line if rows_above else line
        if (edit.rule, line) in reported or (edit.rule, row_line) in reported:
            edits.append(edit)
    return _verified(original.with_edits(edits), file, file.cases, options) if edits else original


def without(path: str, indexes: Collection[int], options: ReadOptions) -> tuple[Rewrite | None, list[int]]:
    """The file without these cases, and those of them that cannot be taken out of their entry."""
    text, file = opened(path, options)
    places = {place.position: place for place in file.places}
    if any(index not in places for index in indexes):
        raise NotRewritable(tr("it changed while opconv was working on it"))
    sharing = Counter(place.start for place in file.places)
    stuck = [index for index in indexes if sharing[places[index].start] > 1]
    dropped = sorted(set(indexes) - set(stuck))
    if not dropped:
        return None, stuck
    content, pieces, at = text.content, [], 0
    for place in map(places.__getitem__, dropped):
        gap, at = content[at : place.start], place.end
        if traits_of(file.format).is_json_array:
            # An element takes the comma before it along, or, if it comes first, the one after it.
            if gap.rstrip().endswith(","):
                gap = gap.rstrip()[:-1]
            elif comma := _COMMA.match(content, at):
                at = comma.end()
        pieces.append(gap)
    gone = set(dropped)
    staying = [case for case, place in file.placed() if place.position not in gone]
    return _verified(
        Rewrite(path, text, "".join(pieces) + content[at:], len(dropped)), file, staying, options
    ), stuck


def unified_diff(rewrite: Rewrite) -> str:
    """Where a changed line is too long to read, only the text around each edit is shown."""
    import difflib

    old, new = (re.findall(r"[^\n]*\n|[^\n]+", text) for text in (rewrite.text.content, rewrite.content))
    name = printable(rewrite.path.lstrip("/"))
    lines = list(difflib.unified_diff(old, new, f"a/{name}", f"b/{name}", n=1))
    if rewrite.excerpts and any(len(line) > _LONGEST_DIFF_LINE for line in lines):
        lines[2:] = (
            f"@@ part of a long line @@\n-{printable(before)}\n+{printable(after)}\n"
            for before, after in rewrite.excerpts
        )
    return "".join(map(_diff_line, lines))


def _diff_line(line: str) -> str:
    if len(line) > _LONGEST_DIFF_LINE:
        return f"{line[:2000]} ... (cut short)\n"
    return line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n"
