"""Turning a case into one that covers given cells, if the operator takes such a case."""

import math
from collections.abc import Collection, Iterator
from functools import cache, partial
from itertools import chain, islice
from typing import Any

from msgspec.structs import replace

from opconv.coverage.cells import Cell, parameter_cells
from opconv.coverage.shapes import BROADCAST, shape_cells
from opconv.coverage.values import SpecialValues
from opconv.generate.attributes import names_dtype
from opconv.generate.changes import Hints, other_values, related_shapes
from opconv.generate.checking import Checked, Checker, Rejected, Shapes
from opconv.generate.depth.shapes import with_shape_cells
from opconv.generate.editing import (
    constant,
    given,
    is_listed,
    main_shape,
    operand_for,
    reshaped,
    value_of,
    with_input,
    with_value,
    without,
)
from opconv.generate.meanings import is_axis, is_count, likely_value
from opconv.generate.sizes import takes_any_sizes
from opconv.generate.starts.sketch import SourceSketch
from opconv.generate.targets import Target, Targets, Unsafe, changed, known_limits
from opconv.language import tr
from opconv.model.case import Case, OperandList, Tensor
from opconv.model.data import Uniform
from opconv.operators.declared.signature import Parameter

_LENGTHS = {"1": 1, "2-8": 3, "9+": 9}
_MOST_JUDGED = 8
_MOST_CHOICES = 4
_ROOM_FOR_SPECIALS = 8


def cells_of(case: Case, checker: Checker) -> set[Cell]:
    """Of a bound case, all but its combination."""
    return {*parameter_cells(case, checker.signature), *shape_cells(case), *SpecialValues()(case)}


class Variants:
    """`examples` show what the optional inputs and the attributes may be."""

    def __init__(self, checker: Checker, examples: list[SourceSketch]) -> None:
        self._checker, self._examples = checker, examples
        self._parameters = {one.name: one for one in (*checker.signature.inputs, *checker.signature.attrs)}
        self._takes_any_sizes = takes_any_sizes(checker.signature.op)

    def covering(self, base: Case, targets: Targets, wanted: Collection[Cell]) -> Checked | None:
        """`base` is a bound case that the operator takes."""
        try:
            for candidate in islice(self._candidates(base, targets, sorted(wanted)), _MOST_JUDGED):
                checked = self._checked(candidate, base, targets)
                if not checked or not set(wanted) <= cells_of(checked.case, self._checker):
                    continue
                if BROADCAST not in wanted or self._broadcasts(checked.case, base):
                    return checked
        except Unsafe:
            pass
        return None

    def _checked(self, case: Case, base: Case, targets: Targets) -> Checked | None:
        """Where tiling cannot be evaluated, nothing says that the operator takes other shapes."""
        try:
            if _without_data(case) == _without_data(base):
                return self._checker.judged(case)
            checked = self._checker.completed(case, targets, _outputs_that_hold(case, base))
        except Unsafe:
            return None
        return checked if checked.is_accepted or self._takes_any_sizes else None

    def _broadcasts(self, case: Case, base: Case) -> bool:
        """An InferShape that only copies its first input's shape shows no broadcasting."""
        return BROADCAST in shape_cells(base) or any(
            getattr(output, "shape", None) == main_shape(case) for output in case.outputs or ()
        )

    def _candidates(self, base: Case, targets: Targets, wanted: list[Cell]) -> Iterator[Case]:
        has = cells_of(base, self._checker)
        cases = [base]
        for cell in (
            cell for cell in wanted if cell[0] in ("optional", "attribute", "list") and cell not in has
        ):
            changes = (self._with_parameter(case, targets, cell) for case in cases)
            cases = list(islice(chain.from_iterable(changes), _MOST_CHOICES))
        sized = [cell for cell in wanted if cell[0] == "shape" and cell != BROADCAST]
        specials = [cell[2] for cell in wanted if cell[0] == "value"]
        for case in cases:
            if sized and self._takes_any_sizes and BROADCAST not in wanted:
                case = _without_broadcast(case)
            for shaped in islice(
                with_shape_cells(case, sized, self._checker.signature), _MOST_JUDGED // len(cases)
            ):
                if BROADCAST in wanted and BROADCAST not in has:
                    shaped = _with_broadcast(shaped)
                yield _with_special(shaped, targets, specials[0]) if specials else shaped

    def _with_parameter(self, case: Case, targets: Targets, cell: Cell) -> Iterator[Case]:
        aspect, name, state = cell
        parameter = self._parameters[name]
        if aspect == "list":
            yield self._with_length(case, parameter, _LENGTHS[state])
        elif state == "absent":
            yield without(case, name)
        elif state == "present":
            yield from self._with_optional(case, targets, parameter)
        elif state in ("true", "false"):
            yield with_value(case, parameter, state == "true")
        elif state == "default":
            yield replace(case, attrs=tuple(attr for attr in case.attrs if attr.name != name))
        elif not names_dtype(parameter) and not is_count(parameter):
            values = (value for value in self._values(case, targets, parameter) if value != parameter.default)
            yield from (with_value(case, parameter, value) for value in islice(values, _MOST_CHOICES))

    def _with_length(self, case: Case, parameter: Parameter, length: int) -> Case:
        """Lists of one length keep one length, and so does whatever counts them."""
        old = sum(name == parameter.name for name, _ in given(case))
        for operand in case.inputs if old else ():
            if isinstance(operand, OperandList) and len(operand.items) == old:
                items = tuple(operand.items[place % old] for place in range(length))
                case = with_input(case, operand.name or "", replace(operand, items=items))
            elif isinstance(operand, Tensor) and operand.name == "scalars":
                case = with_input(case, "scalars", Tensor(shape=(length,)))
        for attr in filter(is_count, self._checker.signature.attrs):
            case = with_value(case, attr, length)
        return case

    def _with_optional(self, case: Case, targets: Targets, parameter: Parameter) -> Iterator[Case]:
        """Its shape must be shown by an example or checked by the operator: a kernel may read beyond it."""
        name, main = parameter.name, main_shape(case)
        if parameter.value_depend and not parameter.is_list:
            for value in (*self._shown(name), likely_value(parameter, main)):
                yield with_input(case, name, constant(value))
            return
        for example in self._examples:
            if name in example.inputs:
                first = max(
                    (shapes[0] for shapes in example.inputs.values()), key=lambda s: (len(s), math.prod(s))
                )
                sizes = dict(zip(first[::-1], main[::-1], strict=False)) | {1: 1}
                shape = example.inputs[name][0]
                shape = main if shape == first else tuple(sizes.get(size, size) for size in shape)
                yield with_input(case, name, operand_for(parameter, [shape]))
                break
        for shape in related_shapes(case, name, Hints())[:8]:
            candidate = with_input(case, name, operand_for(parameter, [shape]))
            if self._checked(candidate, case, targets) and self._checker.checks_shape(
                candidate, targets, name
            ):
                yield candidate

    def _shown(self, name: str) -> list[Any]:
        shown = [example.values[name] for example in self._examples if name in example.values]
        return [value for place, value in enumerate(shown[:64]) if value not in shown[:place]]

    def _values(self, case: Case, targets: Targets, parameter: Parameter) -> Iterator[Any]:
        """Those that examples show, then those that are safe to guess: a wrong one would be refused."""
        yield from self._shown(parameter.name)
        main, old = main_shape(case), value_of(case, parameter)
        if parameter.type == "float" and isinstance(old := parameter.default, float):
            yield old / 2 or 0.5
        elif parameter.type == "int" and is_axis(parameter.name):
            yield from (0, -1)
        elif parameter.type in ("int", "string"):
            try:
                self._checker.completed(
                    with_value(case, parameter, -77 if parameter.type == "int" else "?"), targets
                )
            except Rejected as rejected:
                for value in other_values(parameter, main, Hints.of(rejected.refusal)):
                    if self._checked(with_value(case, parameter, value), case, targets):
                        yield value
            except Unsafe:
                return


def _outputs_that_hold(case: Case, base: Case) -> Shapes:
    """The case's own, for where none can be inferred. An attribute or a constant may have changed them."""

    def settings(one: Case) -> object:
        constants = [tensor.data for _, tensor in given(one) if is_listed(tensor)]
        return [attr for attr in one.attrs if attr.type != "float"], constants

    outputs = case.outputs or () if settings(case) == settings(base) else ()
    return {one.name or "": [one.shape] for one in outputs if isinstance(one, Tensor)}


def _without_data(case: Case) -> object:
    drawn = [(name, tensor.shape, is_listed(tensor) and tensor.data) for name, tensor in given(case)]
    return drawn, case.attrs, any(tensor.dtype is None for _, tensor in given(case))


def _without_broadcast(case: Case) -> Case:
    """Operands that are broadcast get the result's shape, which then is the main one."""
    result = getattr(next(iter(case.outputs or ()), None), "shape", None)
    if result is None or BROADCAST not in shape_cells(case):
        return case
    return reshaped(case, lambda shape: result if math.prod(shape) > 1 else shape)


def _with_broadcast(case: Case) -> Case:
    """The first of the inputs of the main shape is stretched along an axis."""
    main = main_shape(case)
    alike = [name for name, tensor in given(case) if tensor.shape == main and not is_listed(tensor)]
    if len(set(alike)) < 2 or not main:
        raise Unsafe(tr("it has no two inputs to broadcast"))
    place = next((place for place, size in enumerate(main) if size > 1), 0)
    case = replace(case, outputs=None)  # only inferred ones can show that it broadcasts
    return reshaped(case, lambda shape: (*shape[:place], 1, *shape[place + 1 :]), alike[0])


@cache
def _specials(dtype: str) -> list[dict[str, Any]]:
    """In groups that go into one tensor: an overflow would hide what becomes of a NaN."""
    limits = known_limits(dtype)
    odd = (
        {"nan": "nan", "inf": "inf", "-inf": "-inf", "-0": -0.0}
        if limits.kind in ("float", "complex")
        else {}
    )
    return [odd, {"max": limits.high, "min": limits.low} if limits.kind != "bool" else {}]


def _with_special(case: Case, targets: Targets, special: str) -> Case:
    """In the first input that holds plain numbers."""
    for name, tensor in given(case):
        target = targets["input", name]
        if target.is_index or is_listed(tensor) or not isinstance(tensor.data, Uniform):
            continue
        group = next((group for group in _specials(tensor.dtype) if special in group), None)
        if group is None:
            continue
        has_room = math.prod(tensor.shape) >= _ROOM_FOR_SPECIALS
        planted = tuple(group.values()) if has_room else (group[special],)
        data = replace(tensor.data, include=planted, include_bounds=tensor.data.include_bounds and has_room)
        return changed(case, targets, partial(_with_data, data, target))
    raise Unsafe(tr("no input can hold it"))


def _with_data(data: Uniform, chosen: Target, tensor: Tensor, target: Target) -> Tensor:
    return replace(tensor, data=data) if target is chosen else tensor
