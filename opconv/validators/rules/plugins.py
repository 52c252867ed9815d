"""Rules about goldens, executors and expectation functions. They are parsed, and never run."""

import ast
import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from opconv.language import tr
from opconv.model.case import Case, Tensor
from opconv.model.walk import members
from opconv.operators.ops import find_op
from opconv.project.cases import BoundCase
from opconv.project.plugins.executors import executors_of
from opconv.project.plugins.finding import (
    Surroundings,
    registered_near,
    syntax_tree,
    ttk_plugins,
    undefined_names,
)
from opconv.support.files import real_path
from opconv.support.words import closest, shown
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule

_CONFLICT_MARKS = ("<<<<<<<", "=======", ">>>>>>>")


def _callers(checked: CheckedFile) -> Iterator[tuple[BoundCase, Surroundings]]:
    """The first of the cases that are run with the same plugins."""
    firsts: dict[tuple[object, ...], BoundCase] = {}
    for subject in checked.subjects if checked.file.path != "-" else ():
        case, reference = subject.stated, subject.stated.reference
        if case.enabled:
            device = str(case.extras.get("aclnn_api_type"))
            named = reference and (reference.kind, reference.target)
            firsts.setdefault((subject.home, subject.tool, case.op, case.level, named, device), subject)
    for subject in firsts.values():
        yield subject, checked.own_code.around(subject, checked.file.path)


def _expectation(case: Case, around: Surroundings) -> tuple[Path, str] | None:
    """The file and name of an msOpST case's function, if that file is in the project."""
    if (
        case.reference is None
        or case.reference.kind != "expect_func"
        or "\0" in (case.reference.target or "")
    ):
        return None
    file, _, name = (case.reference.target or "").rpartition(":")
    path = real_path(around.home.parent / file)
    is_at_hand = path.is_relative_to(real_path(around.project)) and os.path.isfile(path)  # noqa: PTH113
    return (path, name) if is_at_hand else None


@rule("broken-plugin", "error")
def broken_plugin(checked: CheckedFile) -> Iterator[Problem]:
    """A plugin of the cases is not valid Python, or registers a name that it does not define.

    Every case that needs the plugin then fails. The finding is in the plugin's file. A fault in an f-string
    is a warning, since a later Python may accept it.
    Bad: `__golden__ = {"kernel": {"add": "add_golden"}}` in a file that defines only `add`.
    Good: `def add_golden(x1, x2, **kwargs)` in that file.
    """
    paths: dict[Path, None] = {}
    for subject, around in _callers(checked):
        case = subject.stated
        paths |= {one.path: None for one in executors_of(around, case) if one and one.path}
        if expectation := _expectation(case, around):
            paths[expectation[0]] = None
        if subject.tool == "ttk":
            paths |= {path: None for path, one in registered_near(around) if _is_for_ttk(path, one.role)}
    for path in paths:
        if isinstance(error := syntax_tree(path), SyntaxError):
            is_conflict = (error.text or "").startswith(_CONFLICT_MARKS)
            help = tr("resolve the merge conflict") if is_conflict else error.msg
            doubtful = "f-string" in error.msg
            yield Problem(
                tr("the file is not valid Python"), help, doubtful=doubtful, line=error.lineno, path=path
            )
        for name, op in dict.fromkeys((one.name, one.subject) for one in undefined_names(path)):
            message = tr(
                "{name} is registered for {op}, but the file does not define it",
                name=shown(name),
                op=shown(op),
            )
            yield Problem(message, tr("define it, or correct the name"), path=path)


def _is_for_ttk(path: Path, role: str) -> bool:
    return path.parent.name == "assets" if role == "unparsed" else role != "executor"


@rule("unregistered-plugin", "warning")
def unregistered_plugin(checked: CheckedFile) -> Iterator[Problem]:
    """Cases need an executor or a golden that no file near them registers.

    ATK cannot run a case without its executors. TTK fails a row without a golden, unless NumPy or torch has a
    function of the operator's name; for the common operators that opconv knows, the finding is therefore a
    note. It is given once for a file, at the first such case.
    Bad: a table for `aclnnStretch`, and a golden.py that registers only the kernel `stretch`.
    Good: `__golden__ = {"kernel": {"stretch": "f"}, "aclnn": {"aclnnStretch": "g"}}`.
    """
    told = set()
    for subject, around in _callers(checked):
        for problem in _unregistered(subject, around) if around.operator_folder else ():
            if problem.message not in told:
                told.add(problem.message)
                yield problem._replace(subject=None, line=subject.place.line)


def _unregistered(subject: BoundCase, around: Surroundings) -> Iterator[Problem]:
    case = subject.stated
    for executor in executors_of(around, case):
        if executor and executor.path is None:
            known = [one.subject for _, one in registered_near(around) if one.role == "executor"]
            meant = closest(executor.name, known, 0.6)
            help = (
                tr("did you mean {meant}?", meant=meant)
                if meant
                else tr("add the executor's file beside the cases")
            )
            yield Problem(
                tr("no file near the cases registers the executor {executor}", executor=shown(executor.name)),
                help,
            )
    if subject.tool != "ttk" or case.level == "framework" or case.expect or _brings_golden(case):
        return
    # With no plugin at all, the CI script skips the table, which `never-run-no-reference` says.
    if any((around.operator_folder or Path()).glob("tests/assets/*.py")) and not ttk_plugins(
        around, case, "golden"
    ):
        table = "kernel" if case.level == "kernel" else "aclnn"
        message = tr("no plugin of the operator registers a golden for {op}", op=shown(case.op))
        help = tr('add it to `__golden__["{table}"]` in tests/assets', table=table)
        yield Problem(message, help, doubtful=find_op(case.op, case.level) is not None)


def _brings_golden(case: Case) -> bool:
    return case.reference is not None and case.reference.kind == "files"


@rule("expectation-function", "error")
def expectation_function(checked: CheckedFile) -> Iterator[Problem]:
    """An msOpST case's expectation function is not defined, or its parameters do not fit the case.

    msOpST passes each named input that is present, each named output and each attribute as a keyword. If the
    call fails, the whole run ends.
    Bad: `def calc_expect_func(x, y)` for a case with the input x, the output y and the attribute axis.
    Good: `def calc_expect_func(x, y, axis)`.
    """
    find = cache(_function)
    for subject in checked.subjects if checked.file.path != "-" else ():
        case = subject.stated
        if case.reference is None or case.reference.kind != "expect_func" or not case.inputs:
            continue
        if expectation := _expectation(case, checked.own_code.around(subject, checked.file.path)):
            for message, help in _misfits(case, find(*expectation), *expectation):
                yield problem_in(subject, "reference", message, help)


def _function(path: Path, name: str) -> ast.FunctionDef | bool:
    """The plain function of this name, or else whether the file may define the name in another way."""
    module = syntax_tree(path)
    if isinstance(module, SyntaxError):
        return True
    binders = [node for node in ast.walk(module) if _may_bind(node, name)]
    if len(binders) > 1 and all(
        isinstance(node, ast.FunctionDef) and node in module.body for node in binders
    ):
        binders = binders[-1:]
    match binders:
        case [ast.FunctionDef(decorator_list=[]) as function] if function in module.body:
            return function
    return bool(binders)


def _may_bind(node: ast.AST, name: str) -> bool:
    match node:
        case ast.alias("*") | ast.Name("globals" | "locals" | "vars" | "setattr" | "exec"):
            return True
        case ast.alias(imported, alias):
            return (alias or imported) == name
        case ast.FunctionDef(bound) | ast.ClassDef(bound) | ast.Name(bound, ast.Store()):
            return bound in (name, "__getattr__")
    return False


def _misfits(
    case: Case, function: ast.FunctionDef | bool, path: Path, name: str
) -> Iterator[tuple[str, str]]:
    if function is False:
        yield (
            tr("the expectation function {name} is not defined in its file", name=shown(name)),
            tr("see {path}", path=path.name),
        )
    if isinstance(function, bool):
        return
    tensors = (one.name for one in members((*case.inputs, *(case.outputs or ()))) if isinstance(one, Tensor))
    given = dict.fromkeys(filter(None, (*tensors, *(attr.name for attr in case.attrs))))
    takes, help = function.args, tr("see {path}, line {lineno}", path=path.name, lineno=function.lineno)
    leading = [*takes.posonlyargs, *takes.args]
    required = leading[: len(leading) - len(takes.defaults)]
    required += [one for one, default in zip(takes.kwonlyargs, takes.kw_defaults, strict=True) if not default]
    names = {one.arg for one in (*takes.args, *takes.kwonlyargs)}
    surplus = ", ".join(key for key in given if key not in names and not takes.kwarg)
    lacking = ", ".join(one.arg for one in required if one.arg not in given or one in takes.posonlyargs)
    if surplus and lacking:
        yield (
            tr(
                "the expectation function takes {lacking}, but the case passes {surplus}",
                lacking=lacking,
                surplus=surplus,
            ),
            help,
        )
    elif surplus:
        yield (
            tr("the case passes {surplus}, which the expectation function does not take", surplus=surplus),
            help,
        )
    elif lacking:
        yield (
            tr("the expectation function needs {lacking}, which the case does not pass", lacking=lacking),
            help,
        )
