"""Rules about the dtypes and formats that an operator declares."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opconv.model.case import Absent, Tensor, members
from opconv.model.dtypes import dtype_name
from opconv.model.formats import PLAIN_FORMATS, PRIVATE_FORMATS
from opconv.operators.signature import Parameter, Signature
from opconv.validators.registry import rule
from opconv.validators.rules.operator.judging import Alike, declared_at, judged, listed
from opconv.validators.subjects import CheckedFile, Problem


class Given(NamedTuple):
    """What a case gives a parameter. Unknown names are left out: reading has reported them."""

    field: str
    parameter: Parameter
    dtypes: list[str]
    formats: list[str]


def _given(alike: Alike) -> Iterator[Given]:
    if not alike.is_bound:
        return
    seen = set()
    for side, declared in (("inputs", alike.signature.inputs), ("outputs", alike.signature.outputs)):
        by_name = {parameter.name: parameter for parameter in declared}
        for place, operand in enumerate(getattr(alike.bound, side) or ()):
            parameter = by_name.get(operand.name)
            if parameter is None or isinstance(operand, Absent) or id(parameter) in seen:
                continue
            seen.add(id(parameter))
            tensors = [member for member in members([operand]) if isinstance(member, Tensor)]
            dtypes = dict.fromkeys(tensor.dtype for tensor in tensors)
            formats = dict.fromkeys(tensor.stored_format for tensor in tensors)
            yield Given(
                f"{side}[{place}]",
                parameter,
                [dtype for dtype in dtypes if dtype and dtype_name(dtype)],
                [name for name in formats if name in PLAIN_FORMATS or name in PRIVATE_FORMATS],
            )


def _undeclared_dtypes(given: Given) -> list[str]:
    declared = given.parameter.dtypes
    return [dtype for dtype in given.dtypes if dtype not in declared] if declared else []


def _undeclared_formats(given: Given) -> list[str]:
    declared = given.parameter.formats or (None,)
    return [name for name in given.formats if not any(_accepts(one, name) for one in declared)]


def _accepts(declared: str | None, given: str) -> bool:
    return declared in (None, given) or (declared == "ND" and given in PLAIN_FORMATS)


def _may_run_on_cpu(signature: Signature, givens: Sequence[Given]) -> bool:
    if not isinstance(signature.aicpu, Signature):
        return signature.aicpu is not None
    for given in givens:
        side, _, place = given.field[:-1].partition("[")
        for parameter in getattr(signature.aicpu, side)[int(place) :][:1]:
            if _undeclared_dtypes(given._replace(parameter=parameter)):
                return False
    return True


def _is_open(alike: Alike, givens: Sequence[Given]) -> bool:
    """Something other than the declared lists may accept the case."""
    signature = alike.signature
    return signature.runtime_support or signature.extent == "partial" or _may_run_on_cpu(signature, givens)


def _falls_back(alike: Alike, givens: Sequence[Given]) -> bool:
    # TTK's kernel mode builds the AI Core kernel; any other route picks the engine that fits.
    signature = alike.signature
    return (
        alike.tool != "ttk" and isinstance(signature.aicpu, Signature) and _may_run_on_cpu(signature, givens)
    )


@rule("undeclared-dtype", "error")
def undeclared_dtype(checked: CheckedFile) -> Iterator[Problem]:
    """A kernel case gives a tensor a dtype that the operator does not declare for it.

    No kernel is built for that dtype on the case's chip. The finding is a warning where an AI CPU kernel
    or code in the operator may still accept it, or where only a prototype or a list of binaries is known.
    Bad: a float32 `axis`, declared as int32 or int64.
    Good: an int32 `axis`.
    """
    return judged(checked, _dtype_problems)


def _dtype_problems(alike: Alike) -> Iterator[Problem]:
    givens = list(_given(alike)) if alike.case.level == "kernel" else []
    for given in givens:
        for dtype in _undeclared_dtypes(given):
            if _falls_back(alike, givens):
                return
            parameter, declared = given.parameter, given.parameter.dtypes or ()
            # Kernels hold a bool in an int8, and cases often say so.
            is_same_storage = {"bool": "int8", "int8": "bool"}.get(dtype) in declared
            message = (
                f"{parameter.name} is {dtype}, but {alike.signature.op} declares only {listed(declared)}"
            )
            yield Problem(
                message,
                declared_at(alike.signature, parameter.line),
                f"{given.field}.dtype",
                doubtful=is_same_storage or _is_open(alike, givens),
            )


@rule("undocumented-dtype", "note")
def undocumented_dtype(checked: CheckedFile) -> Iterator[Problem]:
    """An aclnn case gives a tensor a dtype that the API's document does not list for it.

    One of the two is wrong, and often it is the document. The kernel's dtypes say nothing here, since an
    API may cast its arguments or call another kernel.
    Bad: an int32 `self`, documented as FLOAT or FLOAT16.
    Good: a float32 `self`, or INT32 in the document.
    """
    return judged(checked, _undocumented)


def _undocumented(alike: Alike) -> Iterator[Problem]:
    for given in _given(alike) if alike.case.level == "api" and alike.signature.extent == "sets" else ():
        parameter = given.parameter
        for dtype in _undeclared_dtypes(given):
            documented = listed(parameter.dtypes or ())
            message = (
                f"{parameter.name} is {dtype}, but the document of {alike.signature.op} lists {documented}"
            )
            yield Problem(message, declared_at(alike.signature, parameter.line), f"{given.field}.dtype")


@rule("undeclared-combination", "error")
def undeclared_combination(checked: CheckedFile) -> Iterator[Problem]:
    """A kernel case has declared dtypes and formats, but in a combination that is not declared.

    A definition's lists are read in columns: the first entries of all tensors belong together, then the
    second, and so on. Where only the formats do not go together, the finding is a warning.
    Bad: float16 in and float32 out, where both lists are `{DT_FLOAT16, DT_FLOAT}`.
    Good: float16 in and float16 out.
    """
    return judged(checked, _combination_problems)


def _combination_problems(alike: Alike) -> Iterator[Problem]:
    signature = alike.signature
    if signature.extent != "columns":
        return
    givens = list(_given(alike))
    if any(map(_undeclared_dtypes, givens)):
        return
    columns = {id(tensor): column for column, tensor in enumerate(signature.tensors)}
    # A list that mixes dtypes has no one place in a column.
    placed = [(columns[id(given.parameter)], given) for given in givens if len(given.dtypes) == 1]
    rows = list(signature.combinations)
    for column, given in placed:
        rows = [row for row in rows if row[column][0] in (given.dtypes[0], None)]
    if not rows:
        if not _falls_back(alike, givens):
            stated = listed(f"{given.parameter.name} {given.dtypes[0]}" for _, given in placed)
            message = f"{signature.op} declares no combination of {stated}"
            yield Problem(message, _nearest(signature, placed), "inputs", doubtful=_is_open(alike, givens))
    elif not any(map(_undeclared_formats, givens)):
        placed = [(column, given) for column, given in placed if len(given.formats) == 1]
        for column, given in placed:
            rows = [row for row in rows if _accepts(row[column][1], given.formats[0])]
        if not rows:
            stated = listed(f"{g.parameter.name} {g.dtypes[0]} {g.formats[0]}" for _, g in placed)
            message = f"{signature.op} declares no combination of {stated}"
            yield Problem(message, declared_at(signature), "inputs", doubtful=True)


def _nearest(signature: Signature, placed: Sequence[tuple[int, Given]]) -> str:
    changes = (
        [f"{g.parameter.name} {row[c][0]}" for c, g in placed if row[c][0] not in (g.dtypes[0], None)]
        for row in signature.combinations
    )
    return f"the nearest one has {listed(min(changes, key=len))}; {declared_at(signature)}"


@rule("undeclared-format", "warning")
def undeclared_format(checked: CheckedFile) -> Iterator[Problem]:
    """A kernel case stores a tensor in a format that the operator does not declare for it.

    The kernel is not written for that layout. A declared ND accepts any plain format, such as NCHW. Where
    all tensors have one format and shape the layout may not matter, and the finding is a note.
    Bad: an NC1HWC0 input to a pooling operator that declares only ND.
    Good: an NCHW input.
    """
    for problem in judged(checked, _format_problems):
        tensors = problem.subject.tensors if problem.subject else []
        layouts = {(tensor.stored_format, tensor.stored_shape) for _, tensor in tensors}
        yield problem._replace(doubtful=True) if len(layouts) == 1 else problem


def _format_problems(alike: Alike) -> Iterator[Problem]:
    signature = alike.signature
    for given in _given(alike) if alike.case.level == "kernel" else ():
        for name in _undeclared_formats(given):
            parameter = given.parameter
            declared = listed(parameter.formats or ())
            yield Problem(
                f"{parameter.name} is stored as {name}, but {signature.op} declares only {declared}",
                declared_at(signature, parameter.line),
                f"{given.field}.format",
                doubtful=signature.runtime_support or signature.extent == "partial",
            )
