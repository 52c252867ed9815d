"""Rules about how many inputs and outputs a case gives, and of which kind each is."""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from opconv.language import tr, tr_later
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Scalar, Tensor, call_order
from opconv.model.walk import members
from opconv.operators.declared.signature import Parameter, Signature
from opconv.support.words import counted
from opconv.validators.context import CheckedFile, Problem
from opconv.validators.rule import rule
from opconv.validators.rules.operator.grouping import Alike, declared_at, judged, listed

Entry = tuple[str, Operand | Attr]  # a field path, and what is there
_KIND_NAMES = {
    ("tensor", False): tr_later("one tensor"),
    ("tensor", True): tr_later("a tensor list"),
    ("scalar", False): tr_later("a scalar"),
    ("scalar", True): tr_later("a scalar list"),
    ("attr", False): tr_later("a plain value"),
}


@rule("slot-count", "error")
def slot_count(checked: CheckedFile) -> Iterator[Problem]:
    """A case has more or fewer inputs or outputs than the operator declares.

    Slots are matched by position. TTK wants exactly one for each declared tensor and aclScalar, with `None`
    for an optional one that is left out. For ATK, which adds the outputs itself, the finding is a warning.
    Bad: `((2, 3), (3, 4))` for an operator with the inputs x1, x2 and an optional bias.
    Good: `((2, 3), (3, 4), None)`.
    """
    return judged(checked, lambda alike: _count_problems(alike, alike.tool == "ttk"))


def _count_problems(alike: Alike, exact: bool) -> Iterator[Problem]:
    case, signature = alike.stated, alike.signature
    if case.level == "kernel":
        if exact or not alike.is_bound:
            yield from _kernel_counts(alike, exact)
    elif exact:
        entries = _api_tensors(case)
        # An absent scalar cannot be told from an absent last tensor.
        fewest = len(entries) - _unclear_absences(case, signature)
        if not fewest <= len(signature.tensors) <= len(entries):
            yield _wrong_count(signature, "inputs", len(entries), "tensor", signature.tensors)
        else:
            scalars = [parameter for parameter in signature.parameters if parameter.kind == "scalar"]
            count = len(_api_entries(case)) - len(case.attrs) - len(signature.tensors)
            if count != len(scalars):
                yield _wrong_count(signature, "scalar_dtypes", count, "scalar", scalars)
    elif alike.tool == "atk" or not alike.is_bound:
        count = len(_api_entries(case))
        given = [parameter for parameter in signature.parameters if parameter.role != "output"]
        if not len(given) - _possible_outputs(given) <= count <= len(signature.parameters):
            yield _wrong_count(signature, "inputs", count, "argument", given)._replace(doubtful=True)


def _kernel_counts(alike: Alike, exact: bool) -> Iterator[Problem]:
    signature = alike.signature
    for side in ("inputs", "outputs"):
        operands, declared = getattr(alike.stated, side), getattr(signature, side)
        if operands is None or (side == "outputs" and not declared):
            continue
        if any(len(operands) == len(getattr(on, side)) for on in (signature, *signature.per_chip.values())):
            continue
        is_list = any(parameter.is_list for parameter in declared)
        if len(operands) > len(declared):
            excused = is_list  # written as separate tensors
        else:
            excused = is_list or all(parameter.optional for parameter in declared[len(operands) :])
        if exact or not excused:
            problem = _wrong_count(signature, side, len(operands), side[:-1], declared)
            yield problem._replace(doubtful=alike.tool == "atk")


def _wrong_count(
    signature: Signature, field: str, count: int, noun: str, declared: Sequence[Parameter]
) -> Problem:
    names = listed(parameter.name for parameter in declared)
    message = tr(
        "the case has {given}, but {op} takes {count}",
        given=counted(count, noun),
        op=signature.op,
        count=len(declared),
    )
    help = declared_at(signature)
    if count < len(declared) and any(parameter.optional for parameter in declared):
        help = tr("an optional one that is left out still needs its place; {help}", help=help)
    return Problem(tr("{message}: {names}", message=message, names=names) if names else message, help, field)


def _possible_outputs(parameters: Sequence[Parameter]) -> int:
    """How many at the end are writable tensors, whose direction a header or document may have wrong."""

    def is_writable(parameter: Parameter) -> bool:
        return parameter.kind == "tensor" and "const" not in (parameter.c_type or "")

    return sum(1 for _ in takewhile(is_writable, reversed(parameters[1:])))


def _api_entries(case: Case) -> list[Entry]:
    """The arguments in the order of the call. An output that overwrites an input is not one more."""
    entries = []
    for side, place in call_order(case):
        for item in (getattr(case, side) or ())[place : place + 1]:
            if side != "outputs" or all(getattr(one, "in_place", None) is None for one in members([item])):
                entries.append((f"{side}[{place}]", item))
    return entries


def _api_tensors(case: Case) -> list[Entry]:
    return [entry for entry in _api_entries(case) if _kind(entry[1])[0] in ("tensor", "absent")]


def _unclear_absences(case: Case, signature: Signature) -> int:
    scalars = sum(parameter.kind == "scalar" for parameter in signature.parameters)
    return sum(isinstance(operand, Absent) for operand in case.inputs[-scalars:]) if scalars else 0


def _kind(item: Operand | Attr) -> tuple[str, bool]:
    if isinstance(item, OperandList):
        return "scalar" if any(isinstance(one, Scalar) for one in item.items) else "tensor", True
    return {Tensor: "tensor", Scalar: "scalar", Attr: "attr", Absent: "absent"}[type(item)], False


def _by_position(alike: Alike) -> Iterator[tuple[Entry, Parameter]]:
    """Each slot with its parameter, where their numbers agree."""
    case, signature = alike.stated, alike.signature
    options: list[tuple[list[Entry], Sequence[Parameter]]]
    if case.level == "kernel":
        options = [
            ([(f"{side}[{place}]", item) for place, item in enumerate(operands or ())], declared)
            for side, operands, declared in (
                ("inputs", case.inputs, signature.inputs),
                ("outputs", case.outputs, signature.outputs),
            )
        ]
    elif alike.tool == "atk":
        given = [parameter for parameter in signature.parameters if parameter.role != "output"]
        entries = _api_entries(case)
        options = [(entries, given if len(given) == len(entries) else signature.parameters)]
    else:
        options = [(_api_tensors(case), signature.tensors)]
    for entries, declared in options:
        if len(entries) == len(declared):
            yield from zip(entries, declared, strict=True)


@rule("slot-kind", "error")
def slot_kind(checked: CheckedFile) -> Iterator[Problem]:
    """A case gives a list where one tensor is declared, or another kind of argument than is declared.

    A list of one tensor is still a list, and an aclScalar is not a plain value. A lone tensor for a
    kernel's list is a warning, and so is any finding in an ATK case.
    Bad: `((2, 3),)` for an operator whose one input is a tensor list.
    Good: `(((2, 3),),)`.
    """
    return judged(checked, lambda alike: _kind_problems(alike, alike.tool == "ttk"))


def _kind_problems(alike: Alike, exact: bool) -> Iterator[Problem]:
    is_kernel = alike.stated.level == "kernel"
    if alike.is_bound and not is_kernel and alike.tool != "atk":
        return
    for (field, item), parameter in _by_position(alike):
        given, declared = _kind(item), (parameter.kind, parameter.is_list)
        if given == declared or given[0] == "absent" or (isinstance(item, Attr) and item.value is None):
            continue
        is_lone = is_kernel and not given[1]
        if is_lone and not exact:
            continue  # only TTK nests a list
        message = tr(
            "{parameter} is given as {given}, but {op} takes {declared}",
            parameter=parameter.name,
            given=_KIND_NAMES[given],
            op=alike.signature.op,
            declared=_KIND_NAMES[declared],
        )
        help = declared_at(alike.signature, parameter.line)
        yield Problem(message, help, field, doubtful=is_lone or alike.tool == "atk")


@rule("missing-tensor", "error")
def missing_tensor(checked: CheckedFile) -> Iterator[Problem]:
    """A kernel's required input or output is given as absent.

    The kernel cannot be called without it. For an output the finding is a warning. aclnn cases are not
    judged, since headers and documents often do not mark a tensor that may be null.
    Bad: `((2, 3), None)` for an operator that adds two tensors.
    Good: `((2, 3), (2, 3))`.
    """
    return judged(checked, _absences)


def _absences(alike: Alike) -> Iterator[Problem]:
    for (field, item), parameter in _by_position(alike) if alike.stated.level == "kernel" else ():
        if isinstance(item, Absent) and not parameter.optional and not parameter.is_list:
            message = tr(
                "the {role} {parameter} is absent, but {op} requires it",
                role=tr("output") if parameter.role == "output" else tr("input"),
                parameter=parameter.name,
                op=alike.signature.op,
            )
            help = declared_at(alike.signature, parameter.line)
            yield Problem(message, help, field, doubtful=parameter.role == "output")
