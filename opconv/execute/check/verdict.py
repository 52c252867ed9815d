"""The verdict on a backend's outputs."""

from dataclasses import dataclass, field
from typing import Any

from opconv.execute.cases import Task
from opconv.execute.check.expected import Expectation
from opconv.execute.compare.method import Method
from opconv.execute.compare.pair import Inconclusive
from opconv.execute.compare.routing import choose
from opconv.execute.data.elements import cast, name_of
from opconv.execute.results import Result, result
from opconv.language import join_messages, tr
from opconv.model.dtypes import DTYPES
from opconv.support.words import counted


@dataclass
class _Comparison:
    """`doubts` say why a comparison proves nothing. `random` are the places that chance keeps from one."""

    faults: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    methods: list[Method] = field(default_factory=list)
    random: set[int] = field(default_factory=set)


def judged(task: Task, expectation: Expectation, actual: list[Any], override: str | None) -> Result:
    reference = expectation.reference
    if faults := [got for got in actual if isinstance(got, str)]:
        return result(task, "fail", _joined(faults), None, reference.name)
    try:
        found = None if override else _by_spec(expectation, actual)
        found = found or _by_method(task, expectation, actual, override)
    except Inconclusive as doubt:
        found = _Comparison(doubts=[str(doubt)])
    method = ", ".join(dict.fromkeys(one.name for one in found.methods)) or tr("the plugin's own")
    notes = dict.fromkeys(one.note for one in found.methods if one.note)
    if found.faults:
        return result(
            task, "fail", join_messages("\n", [_joined(found.faults), *notes]), method, reference.name
        )
    if found.doubts:
        return result(
            task, "checked", join_messages(tr("; "), dict.fromkeys(found.doubts)), None, reference.name
        )
    sizes = [got.size for place, got in enumerate(actual) if got is not None and place not in found.random]
    if not any(sizes):
        cause = tr("the reference draws random numbers") if found.random else tr("the outputs are empty")
        reason = tr("{cause}, so only dtypes and shapes could be compared", cause=cause)
        return result(task, "checked", reason, None, reference.name)
    reason = tr(
        "compared {elements} in {outputs}",
        elements=counted(sum(sizes), "element"),
        outputs=counted(len(sizes), "output"),
    )
    if found.random:
        reason += tr(
            "; the reference draws random numbers for {outputs}",
            outputs=counted(len(found.random), "other output"),
        )
    if open_outputs := sum(expectation.wide[output.place] is None for output in expectation.outputs):
        reason += tr("; the reference leaves {outputs} open", outputs=counted(open_outputs, "output"))
    if undumped := sum(
        actual[output.place] is None and expectation.wide[output.place] is not None
        for output in expectation.outputs
    ):
        reason += tr(
            "; {members} not compared, since TTK dumps only the first of a list",
            members=counted(undumped, "list member"),
        )
    return result(task, "pass", join_messages(tr("; "), [reason, *notes]), method, reference.name)


def _by_spec(expectation: Expectation, actual: list[Any]) -> _Comparison | None:
    """None unless the operator's spec has a comparison of its own."""

    def faults_with(arrays: dict[int, Any]) -> list[str] | None:
        """As if the backend had given these outputs."""
        given = [
            got if got is None or place not in arrays else cast(arrays[place], name_of(got.dtype))
            for place, got in enumerate(actual)
        ]
        return expectation.spec.compare(given, expectation.wide, expectation.call)

    if not (faults := faults_with({})):
        return None if faults is None else _Comparison()
    redrawn = {place: array for place, array in expectation.redrawn.items() if actual[place] is not None}
    # A comparison that accepts another draw is made for random outputs, so its refusal stands.
    if not redrawn or not faults_with(dict(enumerate(expectation.wide)) | redrawn):
        return _Comparison(faults)
    faults = faults_with({place: expectation.wide[place] for place in redrawn})
    return _Comparison(faults or [], random=set(redrawn))


def _by_method(task: Task, expectation: Expectation, actual: list[Any], override: str | None) -> _Comparison:
    spec, found = expectation.spec, _Comparison()
    got_all, wide = spec.before_comparing(actual, expectation.wide)
    for output in expectation.outputs:
        place = output.place
        if actual[place] is None:
            continue
        got, dtype = got_all[place], name_of(actual[place].dtype)
        method = choose(task.case, override, place, dtype, spec.standards)
        plain = spec.before_comparing(actual, expectation.plain)[1][place] if method.three_way else None
        try:
            fault = method.differences(got, wide[place], plain)
        except Inconclusive as doubt:
            found.doubts.append(str(doubt))
            continue
        if fault and _agrees(method, got, spec.before_comparing(actual, expectation.plain)[1][place]):
            # Where rounding decides the result, either precision of the reference is right.
            either = method.exact or DTYPES[dtype].kind in ("int", "bool")
            fault = (
                None
                if either
                else tr("{fault}\nit does agree with the reference on unwidened inputs", fault=fault)
            )
        if fault and "distribution" not in method.name and place in expectation.redrawn:
            found.random.add(place)
            continue
        found.methods.append(method)
        found.faults += [tr("{label}: {fault}", label=output.label, fault=fault)] if fault else []
    return found


def _agrees(method: Method, got: Any, plain: Any) -> bool:
    try:
        return plain is not None and plain.shape == got.shape and not method.differences(got, plain, plain)
    except Inconclusive:  # the difference that was found stands
        return False


def _joined(faults: list[str]) -> str:
    more = [tr("and {outputs}", outputs=counted(len(faults) - 3, "other output"))] if len(faults) > 3 else []
    return join_messages("\n", faults[:3] + more)
