"""What `lint --fix` does to a file: first the safe repairs, then the fixes that change a test."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from opconv.convert.casefile import CaseFile, Edit
from opconv.convert.editors import editor_for
from opconv.convert.shared.editing import CannotEdit, CaseText
from opconv.model.case import Case
from opconv.model.diff import meaning
from opconv.model.findings import Finding
from opconv.model.fix import with_fixes
from opconv.validators.baseline import Keyed
from opconv.validators.engine import Linter, check_file
from opconv.validators.fixes import REPAIRED_RULES, NotRewritable, Rewrite, opened, read_back, repaired

# Rules of the readers whose fix is to write what the reader understood.
_WRITTEN_AS_READ = frozenset({"reversed-range", "list-length"})


class Fault(NamedTuple):
    """What identifies a finding while its file is edited."""

    position: int | None
    rule: str
    field: str | None


def _fault(finding: Finding) -> Fault:
    return Fault(finding.index, finding.rule, finding.field)


class FileFixes(NamedTuple):
    """The new text of a file, and the findings that the safe and the unsafe edits remove."""

    rewrite: Rewrite
    safe: list[Finding]
    unsafe: list[Finding]


class _Draft:
    """A file's text after some edits, read and linted. An entry goes by its first case's position."""

    def __init__(self, linter: Linter, rewrite: Rewrite) -> None:
        self.linter, self.rewrite = linter, rewrite
        self.file: CaseFile = read_back(rewrite, linter.project.options)
        self.findings = check_file(linter, self.file)
        self.cases = {place.position: case for case, place in self.file.placed()}
        self.places = {place.position: place for place in self.file.places}
        firsts: dict[int, int] = {}
        self.entry_of = {p.position: firsts.setdefault(p.start, p.position) for p in self.file.places}

    def faults(self, errors_only: bool = False) -> Counter[Fault]:
        findings = (keyed.finding for keyed in self.findings)
        return Counter(_fault(one) for one in findings if one.severity == "error" or not errors_only)

    def edited(self, edits: Iterable[Edit]) -> "_Draft":
        return _Draft(self.linter, self.rewrite.with_edits(edits))


def _may_be_fixed(keyed: Keyed) -> bool:
    return bool(keyed.fixes) or keyed.finding.rule in _WRITTEN_AS_READ


def planned_fixes(
    linter: Linter, reported: Iterable[Keyed], unsafe: bool
) -> Iterator[tuple[str, FileFixes | NotRewritable]]:
    """For each file with findings that can be fixed: its new text, or why it must stay. Nothing is saved."""
    by_path: dict[str, list[Keyed]] = {}
    for keyed in reported:
        if keyed.finding.rule in REPAIRED_RULES or (unsafe and _may_be_fixed(keyed)):
            by_path.setdefault(keyed.finding.path, []).append(keyed)
    # With every rule, so that `--select` cannot hide an error that a fix would add.
    linter = Linter(linter.project, ("*",))
    for path, of_file in by_path.items():
        try:
            fixes = _file_fixes(linter, path, of_file, unsafe)
        except NotRewritable as reason:
            yield path, reason
        else:
            if fixes.rewrite.edits:
                yield path, fixes


def _file_fixes(linter: Linter, path: str, reported: list[Keyed], unsafe: bool) -> FileFixes:
    options, findings = linter.project.options, [keyed.finding for keyed in reported]
    text, _ = opened(path, options)
    first = _Draft(linter, Rewrite(path, text, text.content))
    rewrite = repaired(first.rewrite, first.file, findings, options)
    safe = last = _Draft(linter, rewrite) if rewrite.edits else first
    untried = {_fault(keyed.finding) for keyed in reported if unsafe and _may_be_fixed(keyed)}
    while chosen := _next_fixes(last, untried):
        untried -= {_fault(keyed.finding) for group in chosen.values() for keyed in group}
        last = _with_sound_fixes(last, chosen)
    return FileFixes(last.rewrite, _removed(findings, first, safe), _removed(findings, safe, last))


def _removed(findings: Sequence[Finding], before: _Draft, after: _Draft) -> list[Finding]:
    gone, removed = before.faults() - after.faults(), []
    for finding in findings:
        if gone[fault := _fault(finding)] > 0:
            gone[fault] -= 1
            removed.append(finding)
    return removed


def _next_fixes(draft: _Draft, untried: set[Fault]) -> dict[int, list[Keyed]]:
    """For each entry, the findings of one rule about one field. A fix may change the next one."""
    chosen: dict[int, list[Keyed]] = {}
    misspelt = {keyed.finding.index for keyed in draft.findings if keyed.finding.rule == "misspelt-attr"}
    for keyed in draft.findings:
        fault = _fault(keyed.finding)
        if fault.rule == "output-shape" and fault.position in misspelt:
            continue  # the stated shape may be right for the attribute that was meant
        if fault in untried and fault.position in draft.cases and _may_be_fixed(keyed):
            group = chosen.setdefault(draft.entry_of[fault.position], [])
            if not group or _fault(group[0].finding)[1:] == fault[1:]:
                group.append(keyed)
    return chosen


def _with_sound_fixes(draft: _Draft, chosen: dict[int, list[Keyed]]) -> _Draft:
    """An entry's edit is kept if it reads back as promised, removes its findings and adds no error."""
    try:
        editor = editor_for(draft.file.format, draft.rewrite.content, draft.linter.project.options)
    except CannotEdit:
        return draft
    edits: dict[int, Edit] = {}
    promised: dict[int, Case] = {}
    for entry, group in chosen.items():
        place = draft.places[entry]
        text = old = draft.rewrite.content[place.start : place.end]
        with suppress(CannotEdit):
            for keyed in group:
                finding, position = keyed.finding, keyed.finding.index or 0
                stated = CaseText(text, draft.cases[position], position - entry)
                if keyed.fixes:
                    for fix in keyed.fixes:
                        text = editor.with_fix(stated._replace(text=text), fix)
                    promised[position] = with_fixes(stated.case, keyed.fixes)
                else:
                    text = editor.as_read(stated, finding.rule, finding.field or "")
            if text != old:
                edits[entry] = Edit(place.start, place.end, text)
    while edits:
        new = draft.edited(edits.values())
        wrong = {fault.position for fault in new.faults(errors_only=True) - draft.faults(errors_only=True)}
        left = new.faults()
        wrong |= {k.finding.index for entry in edits for k in chosen[entry] if left[_fault(k.finding)]}
        wrong |= new.cases.keys() ^ draft.cases.keys()
        for position in new.cases.keys() & draft.cases.keys():
            due = promised.get(position) if draft.entry_of[position] in edits else None
            if meaning(new.cases[position]) != meaning(due or draft.cases[position]):
                wrong.add(position)
        if not wrong:
            return new
        unsound = {entry for position, entry in draft.entry_of.items() if position in wrong} & edits.keys()
        edits = {entry: edit for entry, edit in edits.items() if unsound and entry not in unsound}
    return draft
