"""A case for given dtypes and formats that owes nothing to another case."""

import math
from collections.abc import Iterator
from itertools import chain, groupby, islice
from typing import NamedTuple

from msgspec.structs import replace

from opconv.generate.attributes import attrs_for
from opconv.generate.changes import Hints, related_shapes
from opconv.generate.checking import Checked, Checker, Rejected, Shapes
from opconv.generate.editing import given, is_listed, main_shape, operand_for, resized, with_input, with_value
from opconv.generate.meanings import likely_value
from opconv.generate.mending import mended
from opconv.generate.sizes import MOST_ELEMENTS, takes_any_sizes
from opconv.generate.starts.building import built, guesses, mismatches
from opconv.generate.starts.sketch import SourceSketch
from opconv.generate.suite import Suite
from opconv.generate.targets import Targets, Unsafe, changed
from opconv.language import tr
from opconv.model.case import Case
from opconv.operators.ops import domain_of

_FEW_SKETCHES = 4
_MOST_MENDED = 2
_GUESSED = "guessed from the definition"


class Start(NamedTuple):
    checked: Checked
    origin: str


class _Refused(NamedTuple):
    reason: Rejected
    case: Case
    outputs: Shapes
    origin: str


def first_cases(
    suite: Suite, checker: Checker, chip: str | None, targets: Targets, needed: list[str], thorough: bool
) -> Iterator[Start | Unsafe]:
    """The likeliest first, and why the others fail. `needed` are optional inputs that it must give.

    Unless `thorough`, only a few sketches are tried, and none is mended.
    """
    signature = checker.signature
    if domain_of(signature.op).floats is None:
        yield Unsafe(tr("there is no case to start from, and no plain range gives data that it takes"))
        return
    blank, refused = suite.blank(signature, chip), list[_Refused]()
    for sketch in islice(_sketches(suite, checker, chip, targets), None if thorough else _FEW_SKETCHES):
        origin = f"from {sketch.origin}" if sketch.origin else _GUESSED
        try:
            whole = with_needed(_typed(built(blank, sketch, signature, targets), targets), targets, needed)
            whole = replace(whole, attrs=attrs_for(whole, targets, signature))
        except Unsafe as reason:
            yield reason
            continue
        for case, outputs in _small_first(whole, sketch.outputs):
            try:
                yield Start(checker.completed(case, targets, outputs), origin)
            except Rejected as reason:
                refused.append(_Refused(reason, case, outputs, origin))
            except Unsafe as reason:
                yield reason
    for refusal, case, outputs, origin in _worth_mending(refused):
        try:
            if not thorough:
                raise refusal
            yield Start(mended(checker, case, targets, refusal, outputs), f"{origin} and mended")
        except Unsafe as reason:
            yield reason


def _worth_mending(refused: list[_Refused]) -> list[_Refused]:
    """Those that got furthest, each to another check. A guess may get far only because checks are lax."""
    ranked = sorted(refused, key=lambda one: one.reason.reach, reverse=True)
    chosen: list[_Refused] = []
    for is_guess in (False, True):
        group = [one for one in ranked if (one.origin == _GUESSED) == is_guess]
        furthest = (next(alike) for _, alike in groupby(group, key=lambda one: one.reason.reach))
        chosen += islice(furthest, _MOST_MENDED)
    return chosen


def _sketches(suite: Suite, checker: Checker, chip: str | None, targets: Targets) -> Iterator[SourceSketch]:
    """Where any shapes will do, no file is read unless the first guess fails."""
    guessed = guesses(checker.signature)
    if takes_any_sizes(checker.signature.op):
        yield from islice(guessed, 1)
    stated = suite.sketches(checker.signature, chip)
    yield from chain(
        sorted(stated, key=lambda sketch: mismatches(sketch, targets, checker.signature)), guessed
    )


def _typed(case: Case, targets: Targets) -> Case:
    return changed(case, targets, lambda tensor, target: replace(tensor, dtype=target.dtype))


def with_needed(case: Case, targets: Targets, needed: list[str]) -> Case:
    for name in needed:
        if name not in dict(given(case)):
            parameter = targets["input", name].parameter
            if parameter.value_depend and not parameter.is_list:
                case = with_value(case, parameter, likely_value(parameter, main_shape(case)))
            else:
                case = with_input(case, name, operand_for(parameter, related_shapes(case, name, Hints())[:1]))
    return case


def _small_first(case: Case, outputs: Shapes) -> Iterator[tuple[Case, Shapes]]:
    """A unit test may use huge shapes, since it makes no data."""
    small, its_outputs = case, outputs
    largest = max((math.prod(tensor.shape) for _, tensor in given(case)), default=0)
    # Listed values, such as paddings, were chosen for the sizes as they are.
    is_kept = largest <= 8 * MOST_ELEMENTS and any(is_listed(tensor) for _, tensor in given(case))
    if is_kept:
        yield case, outputs
    for cap in (256, 64, 16):
        sizes = sorted({size for _, tensor in given(small) for size in tensor.shape}, reverse=True)
        for size in (size for size in sizes if size > cap):
            if all(math.prod(tensor.shape) <= MOST_ELEMENTS for _, tensor in given(small)):
                break
            small = resized(small, size, cap)
            its_outputs = {
                name: [tuple(cap if old == size else old for old in shape) for shape in shapes]
                for name, shapes in its_outputs.items()
            }
    if small is not case:
        # An output's size that no input has was computed from the old sizes.
        old = {1, *(size for _, tensor in given(case) for size in tensor.shape)}
        yield small, {name: its_outputs[name] for name in outputs if old.issuperset(chain(*outputs[name]))}
    if largest <= 64 * MOST_ELEMENTS and not is_kept:
        yield case, outputs
