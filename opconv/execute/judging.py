"""The verdict on a backend's outputs."""

from typing import Any

from opconv.execute.compare.method import Method
from opconv.execute.compare.routing import choose
from opconv.execute.elements import name_of
from opconv.execute.expectation import Expectation
from opconv.execute.task import Result, Task, result
from opconv.model.dtypes import DTYPES
from opconv.support.words import counted


def judged(task: Task, expectation: Expectation, actual: list[Any], override: str | None) -> Result:
    reference = expectation.reference
    faults = [got for got in actual if isinstance(got, str)]
    if faults:
        return result(task, "fail", _joined(faults), None, reference.name)
    sizes = [got.size for got in actual if got is not None]
    own = None if override else reference.compare(actual, expectation.wide)
    faults, methods = _by_method(task, expectation, actual, override) if own is None else (own, [])
    method = ", ".join(dict.fromkeys(one.name for one in methods)) or "the plugin's own"
    notes = dict.fromkeys(one.note for one in methods if one.note)
    if faults and expectation.is_random and "distribution" not in method:
        reason = "the reference draws random numbers, so only dtypes and shapes could be compared"
        return result(task, "checked", reason, None, reference.name)
    if faults:
        return result(task, "fail", "\n".join([_joined(faults), *notes]), method, reference.name)
    if not any(sizes):
        reason = "the outputs are empty, so only dtypes and shapes could be compared"
        return result(task, "checked", reason, None, reference.name)
    reason = f"compared {counted(sum(sizes), 'element')} in {counted(len(sizes), 'output')}"
    if open_outputs := len(expectation.outputs) - len(sizes):
        reason += f"; the reference leaves {counted(open_outputs, 'output')} open"
    return result(task, "pass", "; ".join([reason, *notes]), method, reference.name)


def _by_method(
    task: Task, expectation: Expectation, actual: list[Any], override: str | None
) -> tuple[list[str], list[Method]]:
    """What differs, and the method of each output."""
    reference = expectation.reference
    faults, methods = [], []
    got_all, wide = reference.before_comparing(actual, expectation.wide)
    for output in expectation.outputs:
        place = output.place
        if actual[place] is None:
            continue
        got, dtype = got_all[place], name_of(actual[place].dtype)
        method = choose(task.case, override, place, dtype, reference.standards)
        plain = reference.before_comparing(actual, expectation.plain)[1][place] if method.three_way else None
        fault = method.differences(got, wide[place], plain)
        if fault:
            plain = reference.before_comparing(actual, expectation.plain)[1][place]
            if plain is not None and plain.shape == got.shape and not method.differences(got, plain, plain):
                # Where rounding decides the result, either precision of the reference is right.
                either = method.exact or DTYPES[dtype].kind in ("int", "bool")
                fault = None if either else f"{fault}\nit does agree with the reference on unwidened inputs"
        methods.append(method)
        faults += [f"{output.label}: {fault}"] if fault else []
    return faults, methods


def _joined(faults: list[str]) -> str:
    more = [f"and {counted(len(faults) - 3, 'other output')}"] if len(faults) > 3 else []
    return "\n".join(faults[:3] + more)
