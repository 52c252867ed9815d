"""Rules about cases that the operator's own code refuses, or that its declaration has no place for."""

import os
from collections.abc import Iterator

from opconv.language import tr
from opconv.model.case import Case, call_order
from opconv.operators.declared.signature import Signature
from opconv.operators.host.answers import Refused
from opconv.project.cases import BoundCase
from opconv.project.hits import Given, can_cover, combination_hit, declared_by_chip, given_by, why_unmatched
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule
from opconv.validators.rules.operator.grouping import declared_at

_SLOT_RULES = frozenset({"slot-count", "slot-kind", "missing-tensor"})
_ATTRIBUTE_RULES = frozenset({"misspelt-attr", "missing-attr", "c-parameter"})
_DTYPE_RULES = frozenset({"undeclared-dtype", "undeclared-combination", "undocumented-dtype"})
_FORMAT_RULES = frozenset({"undeclared-format"})
_SHAPE_RULES = frozenset({"output-shape", "incompatible-inputs", "outside-limits"})


@rule("refused-by-operator", "error")
def refused_by_operator(checked: CheckedFile) -> Iterator[Problem]:
    """The operator's own tiling, or its API's argument checks, refuse the case, and no failure is expected.

    opconv [evaluates that C++ code](host-code.md), and reports a case only if every path refuses it, on every
    chip that it is meant for. The message is the author's own, and the help names the check and its values.
    It is a warning for a disabled case, and for a TTK aclnn row, which may test the API's own checks but has
    no column to say so. A fault that another rule reports is not reported again.
    Bad: `{'p': 0}`, where tiling has `OP_CHECK_IF(p == 0, ..., return ge::GRAPH_FAILED)`.
    Good: `{'p': 2}`.
    """
    for subject, answer in checked.answers:
        if isinstance(answer, Refused) and not subject.stated.expect:
            yield _refusal(subject, answer)


def _refusal(subject: BoundCase, answer: Refused) -> Problem:
    assert subject.signature is not None
    assert subject.found is not None
    op, case = subject.signature.op, subject.stated
    if not (why := answer.why):
        message = tr("{op} refuses the case without a message", op=op)
    else:
        message = tr("{op} refuses the case: {why}", op=op, why=why)
    source = os.path.relpath(answer.path, subject.found.folder.resolve()).replace(os.sep, "/")
    help = tr("see {source}, line {line}", source=source, line=answer.line)
    if answer.message and (values := answer.operands):
        help = tr("see {source}, line {line}, where {values}", source=source, line=answer.line, values=values)
    doubtful = not case.enabled or (case.level == "api" and subject.tool == "ttk")
    problem = problem_in(subject, None, message, help, doubtful)
    return problem._replace(same_as=_rules_about(answer))


def _rules_about(answer: Refused) -> frozenset[str]:
    """The rules that may have found the same fault, going by what the author's check speaks of."""
    words = " ".join([answer.message, *(part for pair in answer.values for part in pair)]).lower()
    if "type" in words or "dt_" in words:
        return _SLOT_RULES | _DTYPE_RULES
    return _SLOT_RULES | _ATTRIBUTE_RULES | (_FORMAT_RULES if "format" in words else _SHAPE_RULES)


@rule("not-as-declared", "note")
def not_as_declared(checked: CheckedFile) -> Iterator[Problem]:
    """A case fits nothing that its operator declares, so coverage cannot count it for a combination.

    It is reported only where no other rule says why. The case may still be right: its executor may build
    another call, or another kernel than the declared one may run it.
    Bad: an ATK case with the inputs self, helper and flag, for an API that takes self and flag.
    Good: the inputs self and flag.
    """
    explaining = _SLOT_RULES | _DTYPE_RULES | _FORMAT_RULES
    known: dict[tuple[object, ...], Problem | None] = {}
    for subject in checked.subjects:
        case, signature = subject.stated, subject.signature
        if signature is None or (subject.is_bound and case.level != "kernel") or not can_cover(case):
            continue
        given = given_by(subject)
        key = id(subject.found), subject.chip, case.chips, given, *(() if given else _argument_names(case))
        if key not in known:
            known[key] = _no_combination(subject, given) if given else _misfit(subject, signature)
        if problem := known[key]:
            yield problem._replace(subject=subject, same_as=explaining)


def _argument_names(case: Case) -> list[str]:
    steps = (step for step in call_order(case) if step[0] == "inputs" or case.level == "api")
    return [one.name or "?" for side, at in steps for one in (getattr(case, side) or ())[at : at + 1]]


def _misfit(subject: BoundCase, signature: Signature) -> Problem | None:
    if subject.is_bound:
        return None
    declared = signature.inputs if signature.level == "kernel" else signature.parameters
    given, wanted = ", ".join(_argument_names(subject.stated)), ", ".join(one.name for one in declared)
    message = tr("the case's arguments do not line up with the parameters of {op}", op=signature.op)
    return Problem(
        message,
        tr(
            "the case has ({given}) for ({wanted}); {declared_at}",
            given=given,
            wanted=wanted,
            declared_at=declared_at(signature),
        ),
        "inputs",
    )


def _no_combination(subject: BoundCase, given: Given) -> Problem | None:
    signatures = [on for chip, on in declared_by_chip(subject.found).items() if subject.runs_on(chip)]
    if not signatures or any(combination_hit(given, on) is not None for on in signatures):
        return None
    first = signatures[0]
    message = tr(
        "the case hits no combination of {op}: {why_unmatched}",
        op=first.op,
        why_unmatched=why_unmatched(given, first),
    )
    return Problem(message, declared_at(first), "inputs")
