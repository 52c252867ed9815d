"""Single changes to a case. One of them may mend a refusal, or bring one about."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, permutations, zip_longest
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.generate.attributes import names_dtype
from opconv.generate.editing import (
    given,
    is_listed,
    main_shape,
    operand_for,
    reshaped,
    resized,
    value_of,
    with_input,
    with_value,
    without,
)
from opconv.generate.formats import named_axes
from opconv.generate.meanings import SHAPES, likely_shape, likely_value
from opconv.model.case import Case, Shape, Tensor
from opconv.model.dtypes import DTYPE_CODES
from opconv.model.names import operator_key, snake_case
from opconv.model.walk import map_tensors
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.host.answers import Refused

_MOST_HINTS = 5
_MOST_FOR_A_COMPARISON = 16
_LONGEST_AXIS = 2**14


class Hints(NamedTuple):
    """The numbers and words in what a refusal says, and the two integers that its check compared."""

    numbers: list[int] = []
    words: list[str] = []
    compared: tuple[int, ...] = ()

    @classmethod
    def of(cls, refusal: Refused | None) -> "Hints":
        text = " ".join([refusal.message, *chain(*refusal.values)]) if refusal else ""
        numbers = [int(number) for number in re.findall(r"(?<![\w.])-?\d{1,5}(?![\d.]\d)", text)]
        words = re.findall(r"[A-Za-z]\w*", text)
        return cls(
            list(dict.fromkeys(numbers)), list(dict.fromkeys(words)), refusal.compared if refusal else ()
        )

    def names(self, parameter: Parameter) -> bool:
        """`gammaShape` names gamma, and `x_dim` names x."""
        key, start = operator_key(parameter.name), snake_case(parameter.name) + "_"
        return any(
            (snake_case(word) + "_").startswith(start) or (len(key) > 3 and key in operator_key(word))
            for word in self.words
        )


def single_changes(case: Case, signature: Signature, hints: Hints) -> Iterator[Case]:
    """Those to parameters that the hints name come first. Within each kind, the likeliest do."""
    named, others = list[Iterator[Case]](), list[Iterator[Case]]()
    for parameter in (*signature.inputs, *signature.attrs):
        (named if hints.names(parameter) else others).append(_to_parameter(case, parameter, hints))
    yield from islice(_to_equal_sides(case, signature, hints), _MOST_FOR_A_COMPARISON)
    yield from _in_turns([*named, _to_sizes(case, hints), _to_formats(case)])
    yield from _in_turns(others)


def _in_turns(groups: list[Iterator[Case]]) -> Iterator[Case]:
    return filter(None, chain.from_iterable(zip_longest(*groups)))


def _to_equal_sides(case: Case, signature: Signature, hints: Hints) -> Iterator[Case]:
    """One side of the comparison may be a size, an attribute or a rank. It takes the other side's value."""
    named = {one.name for one in signature.inputs if hints.names(one)}
    drawn = [(name, tensor.shape) for name, tensor in given(case) if not is_listed(tensor)]
    shapes = dict.fromkeys(shape for name, shape in sorted(drawn, key=lambda pair: pair[0] not in named))
    for old, new in permutations(hints.compared, 2):
        if not 0 < new <= _LONGEST_AXIS or old == new:
            continue
        for parameter in signature.attrs:
            if parameter.type == "int" and hints.names(parameter) and value_of(case, parameter) == old:
                yield with_value(case, parameter, new)
        for shape in shapes:
            for changed in _with_size(shape, old, new):
                swap = partial(_swapped, shape, changed)
                yield from (
                    reshaped(case, swap, name) for name, its in drawn if its == shape and name in named
                )
                yield reshaped(case, swap)


def _with_size(shape: Shape, old: int, new: int) -> list[Shape]:
    """The last axes first. An axis that a shape lacks reads as 0."""
    places = [place for place, size in enumerate(shape) if size == old][::-1]
    return [(*shape[:place], new, *shape[place + 1 :]) for place in places] if old else [(*shape, new)]


def _swapped(old: Shape, new: Shape, shape: Shape) -> Shape:
    return new if shape == old else shape


def _to_sizes(case: Case, hints: Hints) -> Iterator[Case]:
    main = main_shape(case)
    for old, new in _swaps(case, hints):
        yield resized(case, old, new)
    for number in [number for number in hints.numbers if number > 0 and number not in main][:_MOST_HINTS]:
        yield from (resized(case, size, number) for size in dict.fromkeys(main[::-1]) if size > 1)
    for size in main[-1:]:
        yield from (resized(case, size, number) for number in (128, 256) if 1 < size != number)
    for shape in sorted(SHAPES, key=lambda shape: len(shape) not in hints.numbers):
        yield reshaped(case, partial(_swapped, main, shape))


def _swaps(case: Case, hints: Hints) -> list[tuple[int, int]]:
    """A message often gives both the size that it found and the one that it wants."""
    sizes = {size for _, tensor in given(case) for size in tensor.shape}
    pairs = permutations([number for number in hints.numbers if number > 0][:_MOST_HINTS], 2)
    return sorted((pair for pair in pairs if pair[0] in sizes and pair[0] > 1), key=min, reverse=True)[:4]


def _to_formats(case: Case) -> Iterator[Case]:
    for choice in (0, -1) if len(main_shape(case)) > 2 else ():

        def named(tensor: Tensor, choice: int = choice) -> Tensor:
            return replace(tensor, format=named_axes(len(tensor.shape))[choice])

        yield map_tensors(named, case)


def related_shapes(case: Case, name: str, hints: Hints) -> list[Shape]:
    """What an input may have to be, beside the others."""
    main = main_shape(case)
    others = [tensor.shape for other, tensor in given(case) if other != name and not is_listed(tensor)]
    shapes = [likely_shape(name, main, False), (1,), main[-1:], main, main[:1], main[:-1], main[1:2]]
    shapes += [(*other[:-1], *main[other[-1] :]) for other in others if other and other[-1] <= len(main)]
    shapes += [(*main[:-1], 1), *others, main[1:], main[:2], (*main[:-2], *main[:-3:-1]), (), (1, *main[-1:])]
    for own in [tensor.shape for other, tensor in given(case) if other == name][:1]:
        numbers = [number for number in hints.numbers if number > 0][:_MOST_HINTS]
        shapes[2:2] = [(*own[:-1], number) for number in numbers] + [(number, *own[1:]) for number in numbers]
        swaps = [pair for pair in _swaps(case, hints) if pair[0] in own]
        shapes[:0] = [tuple(new if size == old else size for size in own) for old, new in swaps]
        shapes += [(*own, 1), (1, *own), (*own, 2), own[:-1], own[1:]]
    return list(dict.fromkeys(shapes))


def _to_parameter(case: Case, parameter: Parameter, hints: Hints) -> Iterator[Case]:
    name = parameter.name
    tensors = [tensor for other, tensor in given(case) if other == name]
    if parameter.role != "attr" and parameter.optional and tensors:
        yield without(case, name)
    if parameter.role == "attr" or (parameter.value_depend and not parameter.is_list):
        old = value_of(case, parameter)
        values = other_values(parameter, main_shape(case), hints)
        yield from (with_value(case, parameter, value) for value in values if value != old)
    elif parameter.kind == "tensor":
        for shape in related_shapes(case, name, hints):
            if not tensors or shape != tensors[0].shape:
                yield with_input(case, name, operand_for(parameter, [shape] * (len(tensors) or 1)))


def other_values(parameter: Parameter, main: Shape, hints: Hints) -> list[Any]:
    """Values that an attribute or a constant input may take."""
    kind, numbers = parameter.type or "list_int", hints.numbers[:_MOST_HINTS]
    if names_dtype(parameter) and kind == "int":
        return [*numbers, *DTYPE_CODES.values()]
    if kind == "list_int":
        spatial = [len(main) - 2] * (len(main) > 3)
        told = [number for number in numbers if 0 < number <= 10]
        lengths = dict.fromkeys(
            [*(n for n in spatial if n in told), *told, len(main) or 1, *spatial, 1, 2, 2 * len(main) or 2]
        )
        lists = [likely_value(parameter, main), *([n] for n in numbers), list(main), [0], [-1]]
        lists += [[0, size] for size in main]
        lists[1:1] = [[item] * length for length in lengths for item in (1, 0, 2)]
        return [
            *lists,
            [1, 1, *[2] * (len(main) - 2)],
            [1, *[2] * (len(main) - 2), 1],
            list(main[2:] or main),
        ]
    plain: dict[str, list[Any]] = {
        "bool": [True, False],
        "int": [*numbers, 1, 0, 2, -1, *main],
        "float": [1.0, 0.5, 0.0, 1e-5, *map(float, numbers)],
        "string": [*([parameter.default] * isinstance(parameter.default, str)), *hints.words[::-1][:16]],
        "list_float": [[1.0] * length for length in (1, 2, 3, len(main) or 1)],
    }
    return list(dict.fromkeys(plain[kind])) if kind in ("int", "float") else plain.get(kind, [])
