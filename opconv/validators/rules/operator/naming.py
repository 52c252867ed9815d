"""Rules about which operator a case names, and on which chip."""

from collections.abc import Iterator
from itertools import starmap
from pathlib import Path

from opconv.language import tr
from opconv.model.case import Case, tool_of
from opconv.model.names import operator_key, snake_cases
from opconv.operators.chips import arch_chips, chip_name, is_misspelt, selected_chips, soc_name
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.signature import Signature, UnreadDeclaration
from opconv.project.cases import BoundCase
from opconv.support.words import closest, shown
from opconv.validators.context import CheckedFile, CheckedFolder, Problem, problem_in
from opconv.validators.rule import rule
from opconv.validators.rules.operator.grouping import declared_at, listed


@rule("op-name-spelling", "error")
def op_name_spelling(checked: CheckedFile) -> Iterator[Problem]:
    """An operator's name has other underscores or capitals than the registered one.

    opconv finds the operator all the same, but the case's own tool looks for the exact name. TTK takes
    the snake case of the class, the folder's name or the definition's `opInterface`; msOpST takes the
    class name. A kernel's name gets a warning, since newer TTK also tries it without underscores and
    letter case.
    Bad: `squareddifference` for the class `SquaredDifference`.
    Good: `squared_difference`.
    """
    verdicts: dict[tuple[int, str | None], Problem | None] = {}
    for subject in checked.subjects:
        if subject.found and subject.signature and not subject.stated.expect:
            key = id(subject.found), subject.tool
            if key not in verdicts:
                verdicts[key] = _misspelling(subject.stated, subject.signature, subject.found.folder)
            if problem := verdicts[key]:
                doubtful = problem.doubtful or not subject.stated.enabled
                yield problem_in(subject, "op", problem.message, problem.help, doubtful)


def _snake_names(op: str, folder: Path) -> list[str]:
    """The likeliest first. A folder that is named in one of the styles settles the style."""
    styles = snake_cases(op)
    return [folder.name] if folder.name in styles else [*styles, folder.name]


def _misspelling(case: Case, signature: Signature, folder: Path) -> Problem | None:
    tool, snake = tool_of(case), [*signature.interfaces, *_snake_names(signature.op, folder)]
    if case.level == "api" or tool == "msopst":
        spellings = [signature.op]
    else:
        spellings = snake if tool == "ttk" else [signature.op, *snake]
    spellings = [name for name in spellings if operator_key(name) == operator_key(case.op)]
    if not spellings or case.op in spellings:
        return None
    message = tr(
        "{op} is not the operator's spelling, which is {spellings}", op=shown(case.op), spellings=spellings[0]
    )
    return Problem(message, tr("write {spellings}", spellings=spellings[0]), doubtful=case.level == "kernel")


@rule("unknown-operator", "warning")
def unknown_operator(checked: CheckedFile) -> Iterator[Problem]:
    """A case lies in an operator's folder, but names an operator that is declared nowhere.

    The name is likely a mistake, and the case cannot be held to any declaration.
    Bad: `sqaure` in a table under `math/square`.
    Good: `square`.
    """
    verdicts: dict[tuple[str, str], Problem | None] = {}
    for subject in checked.subjects:
        case = subject.stated
        if subject.found is None and case.level != "framework" and not case.expect:
            if (case.op, case.level) not in verdicts:
                folder = checked.operator_folder
                verdicts[case.op, case.level] = _unknown(case, folder, checked.catalog) if folder else None
            if problem := verdicts[case.op, case.level]:
                yield problem_in(subject, "op", problem.message, problem.help)


def _unknown(case: Case, folder: Path, catalog: Catalog) -> Problem | None:
    kernels = [
        declared.op
        for found in catalog.definitions(folder)
        if (declared := found.signature or found.unreadable)
    ]
    if case.level == "api":
        # The build can generate an API from a definition, which then has no header here.
        names = [api.op for api in catalog.apis(folder)] + [f"aclnn{kernel}" for kernel in kernels]
    elif tool_of(case) == "ttk":
        names = [_snake_names(op, folder)[0] for op in kernels]
    else:
        names = kernels
    if not names or operator_key(case.op) in map(operator_key, names):
        return None
    meant = closest(case.op, names, 0) or names[0]
    message = tr("no operator is called {op}; did you mean {meant}?", op=shown(case.op), meant=meant)
    return Problem(message, tr("if it is declared elsewhere, name that place with --ops"))


@rule("chip-not-declared", "warning")
def chip_not_declared(checked: CheckedFile) -> Iterator[Problem]:
    """A kernel case is for a chip that the definition does not register.

    This kernel is not built for that chip, so the case fails there or tests another copy of the operator.
    The chip comes from the `arch35` or `arch22` folder, or from the case. If the case also names a
    registered chip, or an AI CPU kernel can stand in, the finding is a note.
    Bad: a table in `tests/st/arch35` beside a definition with only `AddConfig("ascend910b")`.
    Good: that table in `tests/st/arch22`.
    """
    verdicts: dict[tuple[int, tuple[str, ...]], Problem | None] = {}
    for subject in checked.subjects:
        case, signature = subject.stated, subject.signature
        if signature and signature.chips and not case.expect:
            key = id(subject.found), case.chips
            if key not in verdicts:
                verdicts[key] = _unregistered(subject, signature, subject.chip)
            if problem := verdicts[key]:
                yield problem_in(subject, "chips", problem.message, problem.help, problem.doubtful)


def _unregistered(subject: BoundCase, signature: Signature, arch_chip: str | None) -> Problem | None:
    registered = [chip_name(chip) for chip in signature.chips or ()]
    wanted = selected_chips(subject.stated)
    if arch_chip and not wanted:
        excluded = {chip_name(chip[1:]) for chip in subject.stated.chips}
        if arch_chip not in excluded and set(arch_chips(arch_chip)).isdisjoint(registered):
            wanted = [arch_chip]
    # TTK compares names exactly, so a case that asks for a chip by its former name is not run on it.
    if not (missing := [chip for chip in wanted if chip not in (*registered, *(signature.chips or ()))]):
        return None
    message = tr(
        "the case is for {listed}, but {op} registers only {other_listed}",
        listed=listed(missing),
        op=signature.op,
        other_listed=listed(registered),
    )
    doubtful = missing != wanted or bool(signature.aicpu or (subject.found and subject.found.one_of_several))
    return Problem(message, declared_at(signature), doubtful=doubtful)


@rule("chip-spelling", "warning")
def chip_spelling(checked: CheckedFile) -> Iterator[Problem]:
    """A TTK row spells a chip as definitions do, in lower case.

    TTK compares `soc_series` exactly, so the row is never selected for that chip, or never kept off it.
    Bad: `('ascend950',)`.
    Good: `('Ascend950',)`.
    """
    for subject in checked.subjects:
        for chip in subject.stated.chips if subject.tool == "ttk" else ():
            if is_misspelt(chip):
                meant = soc_name(chip)
                yield problem_in(
                    subject,
                    "soc_series",
                    tr("TTK knows no chip {chip}", chip=shown(chip)),
                    tr("write {meant!r}", meant=meant),
                )


@rule("unreadable-definition", "note", "folder")
def unreadable_definition(folder: CheckedFolder) -> Iterator[Problem]:
    """An operator's definition or aclnn prototype cannot be read without compiling it.

    That need not be a fault, but its cases are then held to a lesser source, or to nothing. Under
    `--since` it is an error if the base commit's version could be read.
    Bad: dtype lists that come from an object of a helper class.
    Good: dtype lists in braces, in named vectors or from plain functions.
    """
    unread: dict[UnreadDeclaration, Signature | None] = {}
    for found in folder.catalog.definitions(folder.path):
        if found.unreadable:
            unread[found.unreadable] = found.signature
        if found.signature and isinstance(found.signature.aicpu, UnreadDeclaration):
            unread.setdefault(found.signature.aicpu, found.signature)
    if (folder.path / "tests" / "st").is_dir():  # reading every API is slow, and only cases need them
        unread |= {
            api: None for api in folder.catalog.apis(folder.path) if isinstance(api, UnreadDeclaration)
        }
    return starmap(unreadable_problem, unread.items())


def unreadable_problem(what: UnreadDeclaration, stand_in: Signature | None) -> Problem:
    help = (
        tr("cases are held to {path} alone", path=stand_in.path.name)
        if stand_in
        else tr("cases are not held to it")
    )
    message = tr("the declaration of {op} cannot be read: {reason}", op=what.op, reason=what.reason)
    return Problem(message, help, path=what.path, line=what.line)
