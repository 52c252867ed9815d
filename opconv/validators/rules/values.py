"""Rules about the data that a case asks for."""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from math import prod

from opconv.convert.atk.spelt import attribute_words
from opconv.language import tr
from opconv.model.case import Attr, Case, OperandList, Scalar, Tensor, tool_of
from opconv.model.data import Choice, Constant, Data, Normal, Uniform
from opconv.model.dtypes import DTYPES, HALVES, DType
from opconv.operators.declared.signature import Signature
from opconv.operators.ops import domain_of
from opconv.project.cases import BoundCase
from opconv.validators.context import CheckedFile, Problem, problem_in
from opconv.validators.rule import rule

_MODE_NAME = re.compile(r"(?i)reduce|reduction|approximate|algo(rithm)?|method|\w*(mode|dtype|type|layout)")
_INTEGERS = frozenset(name for name, dtype in DTYPES.items() if dtype.kind == "int" and dtype.bits > 1)
_NARROW_INTEGERS = {
    f"{name}{ending}": name
    for name in ("int8", "uint8", "int16", "uint16", "int32", "uint32")
    for ending in ("", "_t")
}
_ROUNDED = (*HALVES, "float32")
_TTK_DEFAULT = [-2, 2]  # which no author wrote


def _finite_bounds(data: Data | None) -> list[float]:
    if isinstance(data, Uniform):
        return [bound for bound in (data.low, data.high) if isinstance(bound, int | float)]
    return [data.value] if isinstance(data, Constant) and not isinstance(data.value, str) else []


def _outside(value: float, dtype: DType) -> bool:
    # People round the limits of a float type, and write one past those of an integer type.
    slack = 1 if dtype.kind == "int" else dtype.high / 100
    return not dtype.low - slack <= value <= dtype.high + slack


@rule("value-outside-dtype", "warning")
def value_outside_dtype(checked: CheckedFile) -> Iterator[Problem]:
    """A case asks for values that the dtype cannot hold.

    They are wrapped, clipped or turned into infinities, so other values are tested than the case states.
    Two habits get only a note: a signed range reused for an unsigned type, and a wider type's limits in
    TTK, which draws within the dtype. Booleans are not judged. A plain value is held to the integer type that
    an ATK case gives it, and to the C type of its parameter.
    Bad: int8 with the range `[0, 255]`.
    Good: uint8 with the range `[0, 255]`.
    """
    # Readers share one object among equal ranges, so each is judged once.
    verdicts: dict[tuple[str | None, int, bool], Problem | None] = {}
    for subject in checked.subjects:
        case = subject.stated
        if case.expect:
            continue
        is_clamped = tool_of(case) == "ttk"
        for place, operand in enumerate(case.inputs):
            for item in operand.items if type(operand) is OperandList else (operand,):
                dtype, data = getattr(item, "dtype", None), getattr(item, "data", None)
                key = dtype, id(data), is_clamped
                if key not in verdicts:
                    verdicts[key] = _misfit(data, DTYPES.get(dtype or ""), is_clamped)
                if misfit := verdicts[key]:
                    yield misfit._replace(subject=subject, field=f"inputs[{place}].data")
                    break
        if case.attrs and case.level == "api":
            yield from _narrowed_values(subject)
        if case.attrs and (names := domain_of(case.op).fills_between):
            for name, message in _fill_bounds(subject.case, names):
                yield problem_in(
                    subject, name, message, tr("keep both bounds within the dtype, or expect an error")
                )


def _narrowed_values(subject: BoundCase) -> Iterator[Problem]:
    """Attributes that their own types cannot hold, and the scalars that a TTK row sets by attributes."""
    case, signature = subject.stated, subject.signature
    typed = [(attr, word) for attr, word in attribute_words(case) if word in _NARROW_INTEGERS]
    if signature and subject.is_bound and (c_types := _narrow_parameters(signature)):
        typed += [(attr, c_types[attr.name]) for attr in subject.case.attrs if attr.name in c_types]
    found = {}
    for attr, word in typed:
        dtype = DTYPES[_NARROW_INTEGERS[word]]
        values = attr.value if isinstance(attr.value, list) else [attr.value]
        for value in (*values, *_finite_bounds(attr.data)):
            if type(value) is int and not dtype.low <= value <= dtype.high:
                message = tr("the value {value} does not fit {dtype}", value=value, dtype=dtype.name)
                help = tr(
                    "stay within {low:.0f} to {high:.0f}, or choose a wider dtype",
                    low=dtype.low,
                    high=dtype.high,
                )
                found[message] = problem_in(subject, attr.name, message, help)
                break
    yield from found.values()
    for scalar in subject.case.inputs if subject.tool == "ttk" else ():
        is_set = type(scalar) is Scalar and any(attr.name == scalar.name for attr in case.attrs)
        if is_set and (misfit := _misfit(scalar.data, DTYPES.get(scalar.dtype or ""), False)):  # type: ignore[union-attr]
            yield misfit._replace(subject=subject, field=scalar.name)


@lru_cache(16)
def _narrow_parameters(signature: Signature) -> dict[str | None, str]:
    words = {one.name: (one.c_type or "").removeprefix("const ") for one in signature.attrs}
    return {name: word for name, word in words.items() if word in _NARROW_INTEGERS and word.endswith("_t")}


def _misfit(data: Data | None, dtype: DType | None, is_clamped: bool) -> Problem | None:
    bounds = _finite_bounds(data)
    if dtype is None or dtype.name in ("bool", "uint1", "float8_e8m0") or bounds == _TTK_DEFAULT:
        return None
    if not any(_outside(bound, dtype) for bound in bounds):
        return None
    overlaps = len(bounds) == 2 and bounds[0] < dtype.high and bounds[1] > dtype.low
    what = (
        tr("the range {bounds} to {other_bounds}", bounds=bounds[0], other_bounds=bounds[1])
        if len(bounds) == 2
        else tr("the value {bounds}", bounds=bounds[0])
    )
    help = tr("stay within {low:.6g} to {high:.6g}, or choose a wider dtype", low=dtype.low, high=dtype.high)
    is_usual = overlaps and _is_usual_excess(bounds[0], bounds[1], dtype, is_clamped)
    return Problem(tr("{what} does not fit {dtype}", what=what, dtype=dtype.name), help, doubtful=is_usual)


def _is_usual_excess(low: float, high: float, dtype: DType, is_clamped: bool) -> bool:
    reused_for_unsigned = dtype.low == 0 and not _outside(high, dtype)
    return reused_for_unsigned or (is_clamped and max(-low, high) >= DTYPES["float16"].high)


def _fill_bounds(case: Case, names: tuple[str, str]) -> Iterator[tuple[str, str]]:
    dtype = DTYPES.get(getattr(case.inputs[0], "dtype", None) or "") if case.inputs else None
    for attr in case.attrs:
        if dtype and attr.name in names and dtype.kind != "bool" and isinstance(attr.value, int | float):
            value = attr.value - (attr.name == names[1])
            if not dtype.low <= value <= dtype.high:
                yield (
                    attr.name,
                    tr(
                        "{attr} is {value}, which does not fit the {dtype} tensor that it fills",
                        attr=attr.name,
                        value=attr.value,
                        dtype=dtype.name,
                    ),
                )


@rule("all-zero-integers", "warning")
def all_zero_integers(checked: CheckedFile) -> Iterator[Problem]:
    """An integer input is drawn from a range in which every value becomes 0.

    msOpST's default range, 0.1 to 1, does this to every integer tensor, and most kernels pass on zeros.
    Bad: int32 with no `value_range`.
    Good: `"value_range": [-100, 100]`, or `[0, 0]` where zeros are meant.
    """
    for subject in checked.subjects:
        for field, tensor in subject.tensors:
            if tensor.dtype not in _INTEGERS or not field.startswith("inputs"):
                continue
            if (why := _why_zero(tensor.data)) and 0 not in tensor.shape:
                message = tr("every element of this {dtype} input is 0: {why}", dtype=tensor.dtype, why=why)
                yield problem_in(
                    subject, f"{field}.data", message, tr("widen the range, or ask for the constant 0")
                )


def _why_zero(data: Data | None) -> str | None:
    if isinstance(data, Uniform) and not data.include and len(bounds := _finite_bounds(data)) == 2:
        low, high = bounds
        if low > -1 and (high <= 1 if data.truncate or data.high_open else high < 1):
            return (
                tr("the range {low} to {high} holds no other whole number", low=low, high=high)
                if not data.truncate
                else tr("values from {low} up to {high} are cut toward zero", low=low, high=high)
            )
    if isinstance(data, Normal):
        means, spreads = (
            [abs(float(x)) for x in (p if isinstance(p, tuple) else [p])] for p in (data.mean, data.std)
        )
        if max(means) + 5 * max(spreads) < 1:
            return tr("the normal distribution stays between -1 and 1")
    return None


@rule("enum-given-as-range", "warning")
def enum_given_as_range(checked: CheckedFile) -> Iterator[Problem]:
    """An attribute that selects a mode is drawn at random.

    Which mode is tested is left to chance, and may be one that the operator does not support.
    Bad: the ATK attribute `reduce` with `"range_values": [0, 2]`.
    Good: one case for each mode, with `"range_values": 1`.
    """
    for subject in checked.subjects:
        for attr in subject.case.attrs:
            if attr.data is not None and _is_drawn_mode(attr):
                message = tr("{attr} selects a mode, but is drawn at random", attr=attr.name)
                yield problem_in(subject, attr.name, message, tr("give each mode a case of its own"))


def _is_drawn_mode(attr: Attr) -> bool:
    is_drawn = isinstance(attr.data, Uniform | Choice | Normal)
    return (
        is_drawn and attr.type in ("int", "string", "dtype") and bool(_MODE_NAME.fullmatch(attr.name or ""))
    )


@rule("tolerance-too-tight", "warning")
def tolerance_too_tight(checked: CheckedFile) -> Iterator[Problem]:
    """A long sum is allowed less absolute error than rounding gives it, and no relative tolerance is set.

    Terms of both signs cancel, so a result near zero fails by chance under `--compare close`. The estimate
    is the square root of the number of terms, times their size, times the dtype's rounding error.
    Bad: a float32 sum of 65,536 terms with only `absolute_precision` 1e-08.
    Good: `precision_tolerances` `((0.0001, 0.0001),)` and `absolute_precision` 0.05.
    """
    for subject in checked.subjects:
        case, compare = subject.stated, subject.stated.compare
        if (
            compare is None
            or compare.per_output
            or compare.params.keys() != {"atol"}
            or tool_of(case) == "atk"
        ):
            continue
        if not case.inputs or not case.outputs or not (adds_up := domain_of(case.op).adds_up):
            continue
        source, result, allowed = case.inputs[0], case.outputs[0], compare.params["atol"]
        if not isinstance(source, Tensor) or not isinstance(result, Tensor) or result.dtype not in _ROUNDED:
            continue
        bounds = _finite_bounds(source.data)
        terms = min(prod(source.shape) // max(prod(result.shape), 1), 2**62)
        if (
            terms < 1024
            or len(bounds) < 2
            or not bounds[0] < 0 < bounds[1]
            or not isinstance(allowed, int | float)
        ):
            continue
        error = math.sqrt(terms) * float(max(map(abs, bounds))) * DTYPES[result.dtype].step / 2
        error /= terms if adds_up == "mean" else 1
        if allowed < error / 10:
            message = tr(
                "an absolute tolerance of {allowed} with no relative one is below {dtype} rounding",
                allowed=allowed,
                dtype=result.dtype,
            )
            yield problem_in(
                subject,
                "compare",
                tr("{message} for a sum of {terms} terms", message=message, terms=terms),
                tr("allow about {error:.0e} or more", error=error),
            )
