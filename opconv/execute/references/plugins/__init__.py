"""References and input functions that teams wrote for TTK, ATK and msOpST, run unchanged.

Only `has_reference` runs none of their code. docs/plugins.md gives the conventions.
"""

from collections.abc import Callable

from opconv.execute.cases import Task
from opconv.execute.data.call import Call
from opconv.execute.errors import Skip
from opconv.execute.references.base import LoadedReference
from opconv.execute.references.plugins.msopst import ExpectationFunction
from opconv.execute.references.plugins.ttk import Golden, with_custom_inputs
from opconv.language import tr
from opconv.model.data import File
from opconv.model.walk import members
from opconv.project.plugins import finding


def has_reference(task: Task) -> bool:
    stated = task.case.reference
    if stated is None:
        return bool(finding.ttk_plugins(task.origin.surroundings, task.case, "golden"))
    if stated.kind == "executor":
        return finding.executor_file(task.origin.surroundings, stated.target or "") is not None
    return stated.kind == "expect_func"


def reference(task: Task) -> LoadedReference | None:
    """The plugin that the case names; if it names no reference, its operator's TTK golden."""
    stated = task.case.reference
    if stated is None:
        return Golden.of(task)
    if stated.kind == "expect_func":
        return ExpectationFunction(task, stated.target or "")
    if stated.kind != "executor":
        return None
    path = finding.executor_file(task.origin.surroundings, stated.target or "")
    if path is None:
        raise Skip(tr("no Python file near the case registers the executor {target!r}", target=stated.target))
    from opconv.execute.references.plugins.atk import Executor

    return Executor(task, path, stated)


def input_function(task: Task) -> Callable[[Call], Call] | None:
    """The operator's TTK input function, unless the case brings data files or another tool's reference."""
    if not finding.follows_ttk(task.case):
        return None
    from_files = any(isinstance(getattr(one, "data", None), File) for one in members(task.case.inputs))
    if from_files or not finding.ttk_plugins(task.origin.surroundings, task.case, "input"):
        return None
    return lambda call: with_custom_inputs(task, call)
