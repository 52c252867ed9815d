"""The numbers and phrases that the reports share."""

import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from opconv.convert.formats import DEFAULT_TOOL
from opconv.coverage.reports.classes import CLASSES
from opconv.coverage.tables import CellChange, CellCount, Changes, Measure, OperatorRow, Refusal, RowState
from opconv.language import tr_later, tr_now, worded
from opconv.project.ci_layout import table_folder
from opconv.project.will_run import REASONS
from opconv.support.files import absolute
from opconv.support.words import counted

STATES: dict[RowState, str] = {
    "tested": tr_later("tested"),
    "api": tr_later("reached through its API"),
    "not-run": tr_later("no case will run"),
    "unread": tr_later("its cases could not be read"),
    "elsewhere": tr_later("only other chips or APIs of this operator have cases"),
    "none": tr_later("no case of any kind"),
}
ANY_CHIP = tr_later("any chip")
CHANGE_WORDS = {"gained": tr_later("gained"), "lost": tr_later("lost"), "untested": tr_later("untested")}
_SHAPE_GROUPS = {
    "kind": tr_later("shape"),
    "rank": tr_later("rank"),
    "tail": tr_later("tail"),
    "size": tr_later("size"),
}


def percent(covered: int, declared: int) -> float | None:
    """The share as printed, to one decimal. Rounding never makes a part into nothing or all."""
    if not declared:
        return None
    share = round(100 * covered / declared, 1)
    return min(max(share, 0.1), 99.9) if 0 < covered < declared else share


class Figure(NamedTuple):
    """Sums over some rows. `untested` of them have no case that will run.

    Of those, `through_api` are reached through their API, and declare `api_combinations`.
    """

    declared: int
    covered: int
    passed: int
    operators: int
    untested: int
    stated: int
    through_api: int
    api_combinations: int

    @property
    def percent(self) -> float | None:
        return percent(self.covered, self.declared)

    @property
    def share(self) -> str:
        return share(self.covered, self.declared)

    def __str__(self) -> str:
        return tr_now(
            "{covered:,} of {declared:,} ({share})",
            covered=self.covered,
            declared=self.declared,
            share=self.share,
        )


def share(covered: int, declared: int) -> str:
    return f"{percent(covered, declared):.1f}%" if declared else "-"


def figure(entries: Iterable[OperatorRow]) -> Figure:
    rows = [row for row in entries if row.declared]
    reached = [row.declared for row in rows if row.state == "api"]
    return Figure(
        sum(row.declared for row in rows),
        sum(row.covered for row in rows),
        sum(row.passed for row in rows),
        len(rows),
        sum(not row.cases for row in rows),
        sum(row.stated for row in rows),
        len(reached),
        sum(reached),
    )


def _figures(named: Iterable[tuple[str, OperatorRow]]) -> dict[str, Figure]:
    groups: dict[str, list[OperatorRow]] = {}
    for name, row in named:
        groups.setdefault(name, []).append(row)
    return {name: one for name in sorted(groups) if (one := figure(groups[name])).declared}


def by_chip(measure: Measure) -> dict[str, Figure]:
    """The largest first."""
    figures = _figures((row.chip, row) for row in measure.kernels)
    return dict(sorted(figures.items(), key=lambda item: -item[1].declared))


def by_folder(measure: Measure) -> dict[str, Figure]:
    """The kernels under each folder, at any depth, that holds some of them but not all."""
    rows = [row for row in measure.kernels if row.declared]
    above = {path: [str(one) for one in PurePosixPath(path).parents] for path in {row.path for row in rows}}
    figures = _figures((folder, row) for row in rows for folder in above[row.path])
    return {folder: one for folder, one in figures.items() if one.operators < len(rows)}


def row_note(row: OperatorRow) -> str:
    """What a reader must know beside the numbers of a row."""
    operator = row.operator
    notes = [row.note]
    if row.state == "api":
        notes.append(STATES["api"])
    if row.unmatched:
        notes.append(tr_now("{unmatched:,} not as declared", unmatched=row.unmatched))
    notes += [
        tr_now("{cases:,} left out: {reason}", cases=cases, reason=REASONS[reason])
        for reason, cases in row.left_out.items()
    ]
    if operator and operator.unread:
        notes.append(tr_now("{errors} left something unread", errors=counted(len(operator.unread), "error")))
    if operator and row.level == "api" and any(one.op == row.op for one in operator.unreadable):
        notes.append(tr_now("some dtypes in its document could not be read"))
    return tr_now("; ").join(map(worded, filter(None, notes)))


def case_folder(row: OperatorRow) -> str:
    """Where new cases go."""
    return table_folder(absolute(row.path), row.chip or None).as_posix()


def fill_command(row: OperatorRow, every_chip: bool = False) -> str | None:
    """What writes cases for the combinations or API dtypes that have none, in the operator's folder."""
    if not row.path or row.stated == row.declared:
        return None
    path = f"./{row.path}" if row.path.startswith("-") else row.path
    chip = ["--chip", row.chip] if row.chip and not every_chip else []
    level = ["--level", "api"] if row.level == "api" else []
    # The output folder mirrors paths from the working folder.
    output = ["-o", "new-cases"] if Path(path).is_absolute() else ["-o", "."]
    return shlex.join(["opconv", "fill", path, *chip, *level, "--to", DEFAULT_TOOL, *output])


def headlines(measure: Measure) -> Iterator[tuple[str, str]]:
    """Each figure that there is something declared for, with its name."""
    chips = list(by_chip(measure))
    if not any(chips):
        kernels = tr_now("Kernel dtype and format combinations")
    elif len(chips) == 1:
        kernels = tr_now("Kernel dtype and format combinations on {chip}", chip=chips[0])
    else:
        kernels = tr_now("Kernel dtype and format combinations on {count} chips", count=len(chips))
    for name, rows in ((kernels, measure.kernels), (tr_now("Documented API dtypes"), measure.apis)):
        if (one := figure(rows)).declared:
            passed = (
                tr_now(", {passed:,} by a case that passed", passed=one.passed)
                if measure.with_verdict
                else ""
            )
            yield name, tr_now("{figure} covered{passed}", figure=one, passed=passed)
        if one.stated > one.covered:
            yield (
                tr_now("With the cases that will not run"),
                tr_now("{stated:,} of {declared:,} have a case", stated=one.stated, declared=one.declared),
            )
        if one.through_api:
            reached = len({(row.path, row.key) for row in rows if row.declared and row.state == "api"})
            total = len({(row.path, row.key) for row in rows if row.declared})
            yield (
                tr_now("Kernels reached only through their API"),
                tr_now(
                    "{reached:,} of {total:,}, with {api_combinations:,} of the uncovered combinations",
                    reached=reached,
                    total=total,
                    api_combinations=one.api_combinations,
                ),
            )
    if not chips:
        yield kernels, tr_now("none is declared here; --ops names a place with definitions")


def remarks(measure: Measure) -> Iterator[str]:
    """What the figures leave out."""
    if measure.unmatched:
        yield tr_now(
            "{cases} with slots, dtypes or formats that are not declared",
            cases=counted(measure.unmatched, "case"),
        )
    notes: Counter[str] = Counter()
    for row in measure.entries:
        notes[row.note] += row.cases
    for note, cases in sorted(notes.items()):
        if note and cases:
            yield tr_now("{cases} with {note}", cases=counted(cases, "case"), note=note)
    for reason, words in REASONS.items():
        if files := measure.left_out.get(reason):
            yield tr_now(
                "{cases} in {files} ({words})",
                cases=counted(files.total(), "case"),
                files=counted(len(files), "file"),
                words=words,
            )
    if measure.findings:
        yield tr_now("what {errors} left unread", errors=counted(len(measure.findings), "error"))


def alerts(measure: Measure) -> Iterator[tuple[str, str, str]]:
    """What a reviewer of the change must know: a title, the file and the detail."""
    for finding in measure.settings_edits:
        yield tr_now("Measured without this edit"), finding.path, worded(finding.message)
    for finding in measure.newly_unread:
        yield tr_now("Made unreadable"), finding.path, worded(finding.message)


def cell_name(cell: CellCount) -> str:
    if cell.aspect == "combination":
        return (
            tr_now("{dtypes} (undeclared)", dtypes=cell.value) if cell.subject == "undeclared" else cell.value
        )
    return f"{cell_group(cell)} {cell_class(cell)}"


def cell_group(cell: CellCount) -> str:
    if cell.aspect == "value":
        return tr_now("value")
    if cell.aspect == "list":
        return tr_now("{name} length", name=cell.subject)
    return worded(_SHAPE_GROUPS.get(cell.subject, cell.subject)) if cell.aspect == "shape" else cell.subject


def cell_class(cell: CellCount) -> str:
    name, _ = CLASSES.get(f"{cell.aspect} {cell.value}", (cell.value, ""))
    return worded(name)


def refusals(measure: Measure) -> Iterator[tuple[str, str, list[tuple[str, Refusal]]]]:
    """An operator, the chips that refuse alike, and for each check its cells and its first message."""
    chips: dict[tuple[str, str, tuple[tuple[str, Refusal], ...]], list[str]] = {}
    for row in measure.entries if measure.asked_own_code else ():
        checks: dict[tuple[str, int], tuple[Refusal, dict[str, list[str]]]] = {}
        for cell in row.cells:
            if one := cell.refusal:
                _, groups = checks.setdefault((one.path, one.line), (one, {}))
                groups.setdefault(cell_group(cell), []).append(cell_class(cell))
        told = [
            ("; ".join(f"{name}: {', '.join(values)}" for name, values in groups.items()), one)
            for one, groups in checks.values()
        ]
        if told:
            chips.setdefault((row.path, row.op, tuple(told)), []).append(row.chip)
    return ((op, ", ".join(filter(None, names)), list(told)) for (_, op, told), names in chips.items())


def change_counts(changes: Changes) -> str:
    """How the figures moved."""
    counts = Counter((one.row.level if one.declared else "other", str(one.change)) for one in changes.cells)
    names = {"kernel": tr_now("combinations"), "api": tr_now("API dtypes"), "other": tr_now("other cells")}
    words = {
        "gained": tr_later("{count:,} gained"),
        "lost": tr_later("{count:,} lost"),
        "untested": tr_later("{count:,} newly declared without a case"),
    }
    parts = []
    for kind, name in names.items():
        if told := [tr_now(text, count=count) for how, text in words.items() if (count := counts[kind, how])]:
            parts.append(tr_now("{name}: {told}", name=name, told=tr_now(", ").join(told)))
    return tr_now("; ").join(parts) or tr_now("nothing gained or lost")


def change_rows(changes: Changes) -> Iterator[tuple[str, str, str, list[str]]]:
    return grouped_cells(changes.cells)


def grouped_cells(changed: list[CellChange]) -> Iterator[tuple[str, str, str, list[str]]]:
    """The change, operator, chips and cells; losses first. Chips that changed alike share a row."""
    ordered = sorted(changed, key=lambda one: not one.declared)
    for change in ("lost", "untested", "gained"):
        cells: dict[tuple[str, str, str], list[str]] = {}
        for one in ordered:
            if one.change == change:
                cells.setdefault((one.row.path, one.row.op, one.row.chip), []).append(cell_name(one.cell))
        chips: dict[tuple[str, str, tuple[str, ...]], list[str]] = {}
        for (path, op, chip), names in cells.items():
            chips.setdefault((path, op, tuple(names)), []).append(chip)
        for (_, op, alike), names in chips.items():
            yield change, op, " ".join(names), list(alike)
