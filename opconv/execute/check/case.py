"""Checking one case, in the same way on every backend."""

import re

from msgspec.structs import replace

from opconv.execute.backends.base import Backend
from opconv.execute.backends.replay import Replay
from opconv.execute.backends.torch_backend import Torch, repeats
from opconv.execute.cases import Task
from opconv.execute.check.actual import backend_outputs, given_inputs
from opconv.execute.check.expected import Expectation, prepared
from opconv.execute.check.verdict import judged
from opconv.execute.data.drawing import pin
from opconv.execute.device import as_on_device
from opconv.execute.errors import Skip
from opconv.execute.references.base import LoadedReference
from opconv.execute.references.plugins import has_reference
from opconv.execute.references.plugins.ttk_spec import Spec
from opconv.execute.references.select import BuiltIn, built_in, choose_reference
from opconv.execute.results import Result, result
from opconv.execute.workers.handler import described, verdict_on
from opconv.language import tr
from opconv.support.words import counted, shown


def run_case(
    task: Task, backend: Backend, seed: int = 0, plugins: bool = False, compare: str | None = None
) -> Result:
    """Raises what `guarded` turns into the other verdicts."""
    if not isinstance(backend, Torch):  # which calls torch, not the API
        task = as_on_device(task, seed, plugins)
    task = replace(task, case=pin(task.case, seed))
    case = task.case
    if case.backward:
        raise Skip(tr("opconv does not run the backward pass"))
    if case.expect and not backend.validates_arguments:
        raise Skip(tr("an expected failure is judged only on a backend that validates its arguments"))
    alone = backend.why_not(case)
    # torch on the CPU stands in for no device, so what it cannot run is still worth its reference's check.
    stand_in = isinstance(backend, Torch) and backend.on_cpu
    if alone and not stand_in:
        raise Skip(alone)
    if case.expect:
        return _expected_failure(task, backend, seed, plugins)

    reference = choose_reference(task, plugins)
    note, has_only_built_in = reference.note, isinstance(reference, BuiltIn)
    if has_only_built_in and not plugins:
        has_only_built_in = not has_reference(task)

    def noted(outcome: Result) -> Result:
        reason = tr("{reason}; {note}", reason=outcome.reason, note=note) if note else outcome.reason
        return replace(outcome, reason=reason, has_only_built_in=has_only_built_in)

    if stand_in and repeats(case, reference):
        if independent := built_in(case):
            reference = independent
        else:
            alone = tr("the torch backend would be the same computation")
    try:
        call = prepared(task, reference, seed, plugins, backend.inputs(case))
        expectation = Expectation(reference, call, seed, Spec.of(task) if plugins else None)
        expectation.refuse_beyond(task.max_bytes)
        arrays = expectation.wide if expectation.declared else expectation.plain
        alone = alone or reference.keeps_inputs
        try:
            if not alone:
                actual = backend_outputs(
                    backend, expectation, task.gives_one_list and isinstance(backend, Replay)
                )
                return noted(judged(task, expectation, actual, compare))
        except Skip as reason:
            if not stand_in:
                raise
            alone = str(reason)
    except Exception as error:
        return verdict_on(task, error, reference.name)
    count = counted(sum(array is not None for array in arrays), "output")
    verified = (
        tr("gives {count} of the declared shape", count=count)
        if expectation.declared
        else tr("runs and gives {count}", count=count)
    )
    checked = result(
        task,
        "checked",
        tr("the reference {verified}; {alone}", verified=verified, alone=alone),
        None,
        reference.name,
    )
    return noted(replace(checked, cause=alone))


def _expected_failure(task: Task, backend: Backend, seed: int, plugins: bool) -> Result:
    call = prepared(task, LoadedReference(), seed, plugins)
    wanted = (task.case.expect and task.case.expect.message) or ""
    try:
        backend.run(call.case, given_inputs(backend, call))
    except (Skip, MemoryError):
        raise
    except Exception as error:
        if _matches(wanted, str(error)):
            return result(task, "pass", tr("refused as expected: {described}", described=described(error)))
        return result(
            task,
            "fail",
            tr(
                "expected a refusal with {wanted}, but got {described}",
                wanted=shown(wanted),
                described=described(error),
            ),
        )
    return result(task, "fail", tr("the call was expected to fail, but it ran"))


def _matches(wanted: str, message: str) -> bool:
    try:
        return wanted in message or bool(re.search(wanted, message))
    except re.error:
        return False
