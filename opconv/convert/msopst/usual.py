"""A tensor that is written in the usual way: a static one, of which msOpST has nothing to say.

Such a tensor is checked by its type and read once for each alternative, not for each sub-case. Any other
goes through `alternatives` and `parts`, which also explain what is wrong; both ways must give the same.
"""

from typing import Annotated, Any

from msgspec import Meta, Struct, ValidationError, convert

from opconv.convert.msopst.distributions import DEFAULT_RANGE, DISTRIBUTIONS, read_data, write_data
from opconv.convert.msopst.words import FORMATS, MARKERS, TYPES, type_word
from opconv.convert.stored import tensor_form
from opconv.model.case import Count, Member, Shape, Storage, Tensor
from opconv.model.codec import to_json
from opconv.model.data import Data, Uniform
from opconv.model.dtypes import dtype_name

Patch = dict[str, Any]
_Word = Annotated[str, Meta(min_length=1)]
_Words = _Word | Annotated[list[str], Meta(min_length=1)]
_Bound = int | float
_FORMATS = FORMATS.difference(MARKERS)
_DTYPES = {word: dtype_name(word) or word for word in TYPES}
_RESPELT = {word: {"type": word} for word in TYPES if type_word(word) != word}


class _Output(Struct, forbid_unknown_fields=True, gc=False):
    format: _Words
    type: _Words
    shape: list[Count | Shape]
    name: _Word = ""
    ori_format: _Words = ""
    ori_shape: Annotated[list[Count | Shape], Meta(min_length=1)] = []


class _Input(_Output, gc=False):
    data_distribute: _Words = ""
    value_range: Annotated[list[_Bound | tuple[_Bound, _Bound]], Meta(min_length=1)] = []


class Usual(Struct, gc=False):
    """Each list holds alternatives; `counts` are those of formats, shapes and types."""

    name: str | None
    counts: tuple[int, int, int]
    formats: list[str]
    shapes: list[Shape]
    types: list[str]
    ori_formats: list[str]
    ori_shapes: list[Shape]
    distribution: str | None = None
    bounds: tuple[Any, Any] | None = None


class Column(Struct, gc=False):
    """One tensor in each sub-case, and how each was spelt; no `patches` if all are as opconv writes them."""

    members: list[Member]
    patches: list[Patch]


def usual(raw: Any, is_input: bool) -> Usual | None:
    try:
        stated = convert(raw, _Input if is_input else _Output)
    except ValidationError:
        return None
    formats, types, shapes = _words(stated.format), _words(stated.type), _tuples(stated.shape)
    if not (shapes and _FORMATS.issuperset(formats) and TYPES.issuperset(types)):
        return None
    counts = len(formats), len(shapes), len(types)
    tensor = Usual(stated.name or None, counts, formats, shapes, types, [], [])
    if stated.ori_format or stated.ori_shape:
        tensor.ori_formats = _words(stated.ori_format)
        tensor.ori_shapes = _tuples(stated.ori_shape) if stated.ori_shape else []
        is_in_step = (len(tensor.ori_formats), len(tensor.ori_shapes)) == counts[:2]
        if not (is_in_step and _FORMATS.issuperset(tensor.ori_formats)):
            return None
    if isinstance(stated, _Input):
        if stated.data_distribute:
            tensor.distribution, *more = _words(stated.data_distribute)
            if more or tensor.distribution not in DISTRIBUTIONS:
                return None
        if stated.value_range:
            pairs = _tuples(stated.value_range)
            if len(pairs) != 1 or len(pairs[0]) != 2 or pairs[0][0] > pairs[0][1]:
                return None
            tensor.bounds = pairs[0]
    return tensor


def _words(stated: str | list[str]) -> list[str]:
    return [stated] if isinstance(stated, str) else stated


def _tuples(stated: list[Any]) -> list[Any]:
    """The alternatives of a key whose one value is a list itself; none if numbers and lists are mixed."""
    kinds = set(map(type, stated))
    if tuple not in kinds:
        return [tuple(stated)]
    return stated if len(kinds) == 1 else []


def read_column(tensor: Usual, is_input: bool) -> Column | None:
    """None if the two descriptions of the tensor disagree, which is a finding."""
    layouts: list[tuple[Shape, str, Storage | None, Patch]] = []
    if tensor.ori_formats:
        for format, ori_format in zip(tensor.formats, tensor.ori_formats, strict=True):
            for shape, ori_shape in zip(tensor.shapes, tensor.ori_shapes, strict=True):
                logical, logical_format, storage, remark = tensor_form(shape, format, ori_shape, ori_format)
                if remark:
                    return None
                patch: Patch = {} if storage and ori_format == logical_format else {"ori_format": ori_format}
                if not storage or ori_shape != logical:
                    patch = {"shape": list(shape), **patch, "ori_shape": list(ori_shape)}
                layouts.append((logical, logical_format, storage, patch))
    else:
        layouts = [(shape, format, None, {}) for format in tensor.formats for shape in tensor.shapes]
    contents = []
    is_respelt = bool(tensor.ori_formats)
    for word in tensor.types:
        dtype, patch = _DTYPES[word], _RESPELT.get(word, {})
        data, patch = _read_data(tensor, dtype, patch) if is_input else (None, patch)
        contents.append((dtype, data, patch))
        is_respelt = is_respelt or bool(patch)
    name = tensor.name
    return Column(
        [
            Tensor(name, dtype=dtype, shape=shape, format=format, storage=storage, data=data)
            for shape, format, storage, _ in layouts
            for dtype, data, _ in contents
        ],
        [layout[3] | content[2] for layout in layouts for content in contents] if is_respelt else [],
    )


def _read_data(tensor: Usual, dtype: str, patch: Patch) -> tuple[Data, Patch]:
    """The data, and `patch` with how it was spelt."""
    low, high = tensor.bounds or DEFAULT_RANGE
    data = read_data(tensor.distribution or "uniform", low, high, dtype)
    # Only a uniform distribution is sure to keep the two numbers as they are.
    if type(data) is not Uniform and tensor.bounds:  # noqa: SIM102
        if to_json(tensor.bounds) != to_json(write_data(data, dtype)[1]):
            patch = patch | {"value_range": [low, high]}
    if not (tensor.distribution and tensor.bounds):
        stated = {"data_distribute": tensor.distribution, "value_range": tensor.bounds}
        patch = patch | {"omit": [key for key, value in stated.items() if not value]}
    return data, patch
