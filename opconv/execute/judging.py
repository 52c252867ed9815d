"""The verdict on a backend's outputs."""

from typing import Any

from opconv.execute.compare.method import Method
from opconv.execute.compare.routing import choose
from opconv.execute.elements import cast, name_of
from opconv.execute.expectation import Expectation
from opconv.execute.task import Result, Task, result
from opconv.model.dtypes import DTYPES
from opconv.support.words import counted


def judged(task: Task, expectation: Expectation, actual: list[Any], override: str | None) -> Result:
    reference = expectation.reference
    faults = [got for got in actual if isinstance(got, str)]
    if faults:
        return result(task, "fail", _joined(faults), None, reference.name)
    faults, methods, random = _differences(task, expectation, actual, override)
    sizes = [got.size for place, got in enumerate(actual) if got is not None and place not in random]
    method = ", ".join(dict.fromkeys(one.name for one in methods)) or "the plugin's own"
    notes = dict.fromkeys(one.note for one in methods if one.note)
    if faults:
        return result(task, "fail", "\n".join([_joined(faults), *notes]), method, reference.name)
    if not any(sizes):
        cause = "the reference draws random numbers" if random else "the outputs are empty"
        reason = f"{cause}, so only dtypes and shapes could be compared"
        return result(task, "checked", reason, None, reference.name)
    reason = f"compared {counted(sum(sizes), 'element')} in {counted(len(sizes), 'output')}"
    if random:
        reason += f"; the reference draws random numbers for {counted(len(random), 'other output')}"
    if open_outputs := sum(expectation.wide[output.place] is None for output in expectation.outputs):
        reason += f"; the reference leaves {counted(open_outputs, 'output')} open"
    return result(task, "pass", "; ".join([reason, *notes]), method, reference.name)


def _differences(
    task: Task, expectation: Expectation, actual: list[Any], override: str | None
) -> tuple[list[str], list[Method], set[int]]:
    """What differs, the methods used, and the places of the outputs that chance keeps from being judged."""
    own = None if override else expectation.reference.compare(actual, expectation.wide)
    if own is not None:
        random = _beyond_own_comparison(expectation, actual) if own else set()
        if random:
            agreeing = _with_outputs(actual, {place: expectation.wide[place] for place in random})
            own = expectation.reference.compare(agreeing, expectation.wide) or []
        return own, [], random
    faults, methods = _by_method(task, expectation, actual, override)
    random = {
        place
        for place in faults
        if "distribution" not in methods[place].name and place in expectation.redrawn
    }
    return (
        [fault for place, fault in faults.items() if place not in random],
        [method for place, method in methods.items() if place not in random],
        random,
    )


def _beyond_own_comparison(expectation: Expectation, actual: list[Any]) -> set[int]:
    """The random outputs, unless the plugin's comparison is made for them and accepts another draw."""
    redrawn = {place: array for place, array in expectation.redrawn.items() if actual[place] is not None}
    other = _with_outputs(actual, dict(enumerate(expectation.wide)) | redrawn)
    return set(redrawn) if redrawn and expectation.reference.compare(other, expectation.wide) else set()


def _with_outputs(actual: list[Any], arrays: dict[int, Any]) -> list[Any]:
    """As if the backend had given these arrays."""
    return [
        cast(arrays[place], name_of(got.dtype)) if got is not None and place in arrays else got
        for place, got in enumerate(actual)
    ]


def _by_method(
    task: Task, expectation: Expectation, actual: list[Any], override: str | None
) -> tuple[dict[int, str], dict[int, Method]]:
    """By place, what differs and the method."""
    reference = expectation.reference
    faults, methods = {}, {}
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
        methods[place] = method
        if fault:
            faults[place] = f"{output.label}: {fault}"
    return faults, methods


def _joined(faults: list[str]) -> str:
    more = [f"and {counted(len(faults) - 3, 'other output')}"] if len(faults) > 3 else []
    return "\n".join(faults[:3] + more)
