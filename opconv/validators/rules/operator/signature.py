"""Rules about the dtypes and formats that an operator declares."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from opconv.language import tr
from opconv.model.case import Absent, Tensor
from opconv.model.dtypes import SAME_STORAGE, dtype_name
from opconv.model.formats import PLAIN_FORMATS, PRIVATE_FORMATS
from opconv.model.walk import members
from opconv.operators.declared.catalog import Catalog
from opconv.operators.declared.combinations import accepts_format, matching
from opconv.operators.declared.signature import Parameter, Signature, UnreadDeclaration
from opconv.validators.context import CheckedFile, Problem
from opconv.validators.rule import rule
from opconv.validators.rules.operator.grouping import Alike, declared_at, judged, listed


class Given(NamedTuple):
    """What a case gives a parameter. Unknown names are left out: reading has reported them."""

    side: str
    place: int
    parameter: Parameter
    dtypes: list[str]
    formats: list[str]

    @property
    def field(self) -> str:
        return f"{self.side}[{self.place}]"


def _given(alike: Alike) -> Iterator[Given]:
    if not alike.is_bound:
        return
    seen = set()
    for side, declared in (("inputs", alike.signature.inputs), ("outputs", alike.signature.outputs)):
        by_name = {parameter.name: parameter for parameter in declared}
        for place, operand in enumerate(getattr(alike.case, side) or ()):
            parameter = by_name.get(operand.name)
            if parameter is None or isinstance(operand, Absent) or id(parameter) in seen:
                continue
            seen.add(id(parameter))
            tensors = [member for member in members([operand]) if isinstance(member, Tensor)]
            dtypes = dict.fromkeys(tensor.dtype for tensor in tensors)
            formats = dict.fromkeys(tensor.stored_format for tensor in tensors)
            yield Given(
                side,
                place,
                parameter,
                [dtype for dtype in dtypes if dtype and dtype_name(dtype)],
                [name for name in formats if name in PLAIN_FORMATS or name in PRIVATE_FORMATS],
            )


def _undeclared_dtypes(given: Given) -> list[str]:
    declared = given.parameter.dtypes
    return [dtype for dtype in given.dtypes if dtype not in declared] if declared else []


def _undeclared_formats(given: Given) -> list[str]:
    declared = given.parameter.formats or (None,)
    return [name for name in given.formats if not any(accepts_format(one, name) for one in declared)]


def _takes_dtypes(other: Signature, givens: Sequence[Given]) -> bool:
    """Whether another declaration of the kernel, whose names may differ, has these dtypes together."""
    dtypes = []
    for given in givens:
        for parameter in getattr(other, given.side)[given.place :][:1]:
            if _undeclared_dtypes(given._replace(parameter=parameter)):
                return False
            if len(given.dtypes) == 1:
                dtypes.append((other.tensors.index(parameter), given.dtypes))
    return bool(matching(other, dtypes)) or not other.combinations


def _runs_on_cpu(alike: Alike, givens: Sequence[Given]) -> bool:
    return isinstance(alike.signature.aicpu, Signature) and _takes_dtypes(alike.signature.aicpu, givens)


def _falls_back(alike: Alike, givens: Sequence[Given]) -> bool:
    # TTK's kernel mode builds the AI Core kernel; any other route picks the engine that fits.
    return alike.tool != "ttk" and _runs_on_cpu(alike, givens)


def _is_open(alike: Alike, givens: Sequence[Given], catalog: Catalog) -> bool:
    """Something other than the declared lists may accept the case."""
    signature = alike.signature
    if (
        signature.runtime_support
        or signature.extent == "partial"
        or isinstance(signature.aicpu, UnreadDeclaration)
    ):
        return True
    # Some definitions lag behind the kernels that are built from them.
    prebuilt = catalog.prebuilt(alike.folder, alike.chip)
    return _runs_on_cpu(alike, givens) or any(b.combinations and _takes_dtypes(b, givens) for b in prebuilt)


@rule("undeclared-dtype", "error")
def undeclared_dtype(checked: CheckedFile) -> Iterator[Problem]:
    """A kernel case gives a tensor a dtype that the operator does not declare for it.

    No kernel is built for that dtype on the case's chip. The finding is a warning where an AI CPU kernel,
    a prebuilt one or code in the operator may still accept it, or where the definition is not at hand.
    Bad: a float32 `axis`, declared as int32 or int64.
    Good: an int32 `axis`.
    """
    return judged(checked, lambda alike: _dtype_problems(alike, checked.catalog))


def _dtype_problems(alike: Alike, catalog: Catalog) -> Iterator[Problem]:
    givens = list(_given(alike)) if alike.stated.level == "kernel" else []
    for given in givens:
        for dtype in _undeclared_dtypes(given):
            if _falls_back(alike, givens):
                return
            parameter, declared = given.parameter, given.parameter.dtypes or ()
            is_same_storage = SAME_STORAGE.get(dtype) in declared
            message = tr(
                "{parameter} is {dtype}, but {op} declares only {listed}",
                parameter=parameter.name,
                dtype=dtype,
                op=alike.signature.op,
                listed=listed(declared),
            )
            yield Problem(
                message,
                declared_at(alike.signature, parameter.line),
                f"{given.field}.dtype",
                doubtful=is_same_storage or _is_open(alike, givens, catalog),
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
    for given in _given(alike) if alike.stated.level == "api" and alike.signature.extent == "sets" else ():
        parameter = given.parameter
        for dtype in _undeclared_dtypes(given):
            documented = listed(parameter.dtypes or ())
            message = tr(
                "{parameter} is {dtype}, but the document of {op} lists {documented}",
                parameter=parameter.name,
                dtype=dtype,
                op=alike.signature.op,
                documented=documented,
            )
            yield Problem(message, declared_at(alike.signature, parameter.line), f"{given.field}.dtype")


@rule("undeclared-combination", "warning")
def undeclared_combination(checked: CheckedFile) -> Iterator[Problem]:
    """A kernel case has declared dtypes and formats, but in a combination that is not declared.

    A definition's lists are read in columns: the first entries of all tensors belong together, then the
    second, and so on. If a prebuilt kernel has the dtypes all the same, it is the definition that lags, and
    the finding is a note. So it is where only the formats do not go together.
    Bad: float16 in and float32 out, where both lists are `{DT_FLOAT16, DT_FLOAT}`.
    Good: float16 in and float16 out.
    """
    return judged(checked, lambda alike: _combination_problems(alike, checked.catalog))


def _combination_problems(alike: Alike, catalog: Catalog) -> Iterator[Problem]:
    signature = alike.signature
    if signature.extent != "columns":
        return
    givens = list(_given(alike))
    if any(map(_undeclared_dtypes, givens)):
        return
    columns = {id(tensor): column for column, tensor in enumerate(signature.tensors)}
    # A list that mixes dtypes has no one place in a column.
    placed = [(columns[id(given.parameter)], given) for given in givens if len(given.dtypes) == 1]
    dtypes = [(column, given.dtypes) for column, given in placed]
    if not matching(signature, dtypes):
        if not _falls_back(alike, givens):
            stated = listed(f"{given.parameter.name} {given.dtypes[0]}" for _, given in placed)
            message = tr("{op} declares no combination of {stated}", op=signature.op, stated=stated)
            yield Problem(
                message, _nearest(signature, placed), "inputs", doubtful=_is_open(alike, givens, catalog)
            )
    elif not any(map(_undeclared_formats, givens)):
        placed = [(column, given) for column, given in placed if len(given.formats) == 1]
        if not matching(signature, dtypes, [(column, given.formats[0]) for column, given in placed]):
            stated = listed(f"{g.parameter.name} {g.dtypes[0]} {g.formats[0]}" for _, g in placed)
            message = tr("{op} declares no combination of {stated}", op=signature.op, stated=stated)
            yield Problem(message, declared_at(signature), "inputs", doubtful=True)


def _nearest(signature: Signature, placed: Sequence[tuple[int, Given]]) -> str:
    changes = (
        [f"{g.parameter.name} {row[c][0]}" for c, g in placed if row[c][0] not in (g.dtypes[0], None)]
        for row in signature.combinations
    )
    fewest = min(changes, key=len)
    return tr(
        "the nearest one has {listed}; {declared_at}",
        listed=listed(fewest),
        declared_at=declared_at(signature),
    )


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
    for given in _given(alike) if alike.stated.level == "kernel" else ():
        for name in _undeclared_formats(given):
            parameter = given.parameter
            declared = listed(parameter.formats or ())
            yield Problem(
                tr(
                    "{parameter} is stored as {name}, but {op} declares only {declared}",
                    parameter=parameter.name,
                    name=name,
                    op=signature.op,
                    declared=declared,
                ),
                declared_at(signature, parameter.line),
                f"{given.field}.format",
                doubtful=signature.runtime_support or signature.extent == "partial",
            )
