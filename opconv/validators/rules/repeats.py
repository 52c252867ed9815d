"""Rules that compare a case with its name, or with the other cases."""

import re
from collections import Counter
from collections.abc import Iterator

from opconv.convert.atk.spelt import attribute_words
from opconv.language import tr, tr_later
from opconv.model.case import Attr, Case, Operand, OperandList, Scalar, Tensor
from opconv.model.dtypes import DTYPES, dtype_name
from opconv.model.names import operator_key
from opconv.model.walk import members
from opconv.project.cases import BoundCase
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.duplicates.groups import Mark, Twins, promises_more
from opconv.validators.rule import rule

# Only words that can mean nothing but one dtype: `float`, `int` and `s8` are left out.
_DTYPE_IN_NAME = re.compile(
    r"(?<![a-z0-9])(?:b?float|b?fp|bf|f(?=16|32|64)|u?int|complex)(?:8|16|32|64|128)(?![a-z0-9])"
)


@rule("duplicate-case", "warning", "run")
def duplicate_case(twins: Twins) -> Iterator[tuple[Mark, Problem]]:
    """A case runs the same test as an earlier one.

    It costs device time and adds no coverage; where only the seed differs, it adds one more draw of the
    same data. If the names promise different things, one of the two was meant to be another test.
    `opconv dedup` removes duplicates.
    Bad: `pinf_axis_empty` and `pninf_axis_valid`, with the same cells.
    Good: the second sets `p` and `axes`.
    """
    kept = twins.keep
    for twin in twins.drop:
        where = "" if twin.path == kept.path else tr(" of another file")
        message = (
            tr("the case repeats {case}{where} but for its seed", case=kept.case, where=where)
            if twins.is_reseeded(twin)
            else tr("the case repeats {case}{where}", case=kept.case, where=where)
        )
        advice = (
            tr("the names promise different tests, so repair one")
            if promises_more(twin, kept)
            else tr(
                "opconv dedup --write{option} removes one of them",
                option=" --drop-reseeded" * (twin.draw != kept.draw),
            )
        )
        yield (
            twin,
            Problem(
                message,
                tr("see {path}:{line}; {advice}", path=kept.path, line=kept.line, advice=advice)
                if where
                else advice,
            ),
        )


@rule("duplicate-name", "warning")
def duplicate_name(checked: CheckedFile) -> Iterator[Problem]:
    """Two cases of one file have the same name or id.

    Names select cases and label results and data folders. TTK renames the second, and ATK seeds both alike.
    Bad: two rows named `add_001`.
    Good: `add_001` and `add_002`.
    """
    seen = set()
    for subject in checked.subjects:
        key = subject.stated.name, subject.home
        if key in seen:
            yield problem_in(
                subject,
                "name",
                tr("an earlier case is also named {name}", name=subject.stated.name),
                tr("rename one"),
            )
        seen.add(key)


@rule("name-contradicts-case", "warning")
def name_contradicts_case(checked: CheckedFile) -> Iterator[Problem]:
    """A case's name gives a dtype that nothing in the case has.

    Either the dtype was meant to be tested and is not, or reports mislead about what failed.
    Bad: `Add_float16_001` with float32 tensors.
    Good: `Add_float32_001`.
    """
    for subject in checked.subjects:
        case = subject.stated
        if case.source and case.source.format == "atk":
            continue
        promised = [
            dtype for word in _DTYPE_IN_NAME.findall(case.name.lower()) if (dtype := dtype_name(word))
        ]
        if not promised:
            continue
        operands = members((*subject.case.inputs, *(subject.case.outputs or ())))
        present = list(dict.fromkeys(x.dtype for x in operands if isinstance(x, Tensor | Scalar) and x.dtype))
        # A kernel case named after an API tells the dtypes from before that API's casts.
        from_api = case.level == "kernel" and "aclnn" in case.name
        for dtype in dict.fromkeys(promised):
            if present and dtype not in present and _is_displaced(dtype, promised, present, case):
                message = tr(
                    "the name says {dtype}, but the case has only {present}",
                    dtype=dtype,
                    present=", ".join(present),
                )
                yield problem_in(subject, "name", message, tr("correct the name or the dtypes"), from_api)


def _is_displaced(dtype: str, promised: list[str], present: list[str], case: Case) -> bool:
    """A name may also speak of an attribute, the operator, an unstated output or an inner precision."""
    if dtype in operator_key(case.op) or any(dtype_name(str(attr.value)) == dtype for attr in case.attrs):
        return False
    if set(promised).isdisjoint(present):
        return True
    rivals = (DTYPES[other].kind for other in present if other not in promised and other in DTYPES)
    return case.outputs is not None and DTYPES[dtype].kind in rivals


@rule("type-drift", "warning")
def type_drift(checked: CheckedFile) -> Iterator[Problem]:
    """A parameter has another type than in most cases of the same operator in the file.

    An operator's parameter has one type, so the odd cases are likely mistakes. In an ATK file, an integer's
    width counts too.
    Bad: `{'axes': [0]}` in most rows and `{'axes': '0'}` in one.
    Good: `{'axes': [0]}` in all.
    """
    yield from _width_drift(checked)
    types = {(attr.name, attr.type) for one in checked.subjects for attr in one.case.attrs if attr.name}
    kinds = {(slot.name, type(slot)) for one in checked.subjects for slot in one.stated.inputs if slot.name}
    if len({name for name, _ in (*types, *kinds)}) == len(types) + len(kinds):  # as in nearly every file
        return
    uses: dict[tuple[str, str], list[tuple[str, BoundCase]]] = {}
    for subject in checked.subjects:
        case = subject.stated
        if case.level == "framework" or case.expect:  # Python functions take several types
            continue
        # Values for an input tensor are a number or a list by its shape; binding moves those away.
        stated = {attr.name: attr for attr in case.attrs}
        for parameter in (*case.inputs, *(one for one in subject.case.attrs if stated.get(one.name) == one)):
            if parameter.name and (kind := _kind(parameter)):
                uses.setdefault((case.op, parameter.name), []).append((kind, subject))
    for (_, name), used in uses.items():
        counts = Counter(kind for kind, _ in used)
        usual = counts.most_common(1)[0][0]
        for kind, subject in used if len(counts) > 1 else ():
            if kind != usual:
                # A number for a flag or for a list of one is converted, and so only untidy.
                mild = "text" not in kind + usual and "tensor" not in kind + usual
                yield problem_in(
                    subject,
                    name,
                    tr("{name} is {kind} here, but {usual} in most cases", name=name, kind=kind, usual=usual),
                    None,
                    mild,
                )


def _width_drift(checked: CheckedFile) -> Iterator[Problem]:
    """ATK hands an attribute over as the C type that the case names."""
    uses: dict[tuple[str, str], dict[str, list[BoundCase]]] = {}
    for subject in checked.subjects:
        case = subject.stated
        for attr, word in attribute_words(case) if case.attrs and not case.expect else ():
            if attr.name and attr.type in ("int", "list_int"):
                width = "int64" if word in (None, "int") else word.removesuffix("_t")
                uses.setdefault((case.op, attr.name), {}).setdefault(width, []).append(subject)
    for (_, name), by_width in uses.items():
        usual = max(by_width, key=lambda width: len(by_width[width]))
        for width, subjects in by_width.items():
            for subject in subjects if width != usual else ():
                yield problem_in(
                    subject,
                    name,
                    tr(
                        "{name} is typed {width} here, but {usual} in most cases",
                        name=name,
                        width=width,
                        usual=usual,
                    ),
                )


_ATTR_KINDS = {
    "int": tr_later("a number"),
    "float": tr_later("a number"),
    "bool": tr_later("a flag"),
    "string": tr_later("text"),
    "dtype": tr_later("text"),
}


def _kind(parameter: Operand | Attr) -> str | None:
    if isinstance(parameter, Attr):
        if parameter.value is None:
            return None
        return tr("a list") if parameter.type.startswith("list") else _ATTR_KINDS.get(parameter.type)
    if isinstance(parameter, OperandList):
        return tr("a list")
    return (
        tr("a tensor")
        if isinstance(parameter, Tensor)
        else tr("a number")
        if isinstance(parameter, Scalar)
        else None
    )
