"""A tensor that is written in a usual way, to which msOpST has no objection.

Such a tensor is checked by its type and read once for each alternative, not for each sub-case. Any other
goes through `alternatives` and `parts`, which also explain what is wrong; both ways must give the same.
"""

from operator import attrgetter, itemgetter
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType, ValidationError, convert

from opconv.convert.msopst.distributions import DEFAULT_RANGE, DISTRIBUTIONS, read_data, write_data
from opconv.convert.msopst.words import FORMATS, MARKERS, TYPES, type_word
from opconv.convert.shared.stored import tensor_form
from opconv.model.case import Count, Dynamic, Member, Shape, Storage, Tensor
from opconv.model.codec import to_json
from opconv.model.data import Data, Uniform, Values
from opconv.model.dtypes import dtype_name

Patch = dict[str, Any]
_Layout = tuple[Shape, str, Storage | None, Dynamic | None, Patch]
_FILLED = Meta(min_length=1)
_Words = Annotated[str, _FILLED] | Annotated[list[str], _FILLED]
_Size = Annotated[int, Meta(ge=-2)]
_Bound = int | float
_PATCH = itemgetter(-1)
_FORMATS = FORMATS.difference(MARKERS)
_DTYPES = {word: dtype_name(word) or word for word in TYPES}
_RESPELT: dict[str, dict[str, Any]] = {word: {"type": word} for word in TYPES if type_word(word) != word}


class _Static(Struct, forbid_unknown_fields=True, gc=False, kw_only=True):
    """A key is empty only if it is left out."""

    format: _Words
    type: _Words
    shape: list[Count | Shape]
    name: Annotated[str, _FILLED] = ""
    ori_format: _Words = ""
    ori_shape: Annotated[list[_Size | tuple[_Size, ...]], _FILLED] = []
    data_distribute: _Words = ""
    value_range: Annotated[list[_Bound | tuple[_Bound, _Bound]], _FILLED] = []
    value: Annotated[list[Any], _FILLED] = []
    is_const: bool | UnsetType = UNSET


class _Dynamic(_Static, gc=False, kw_only=True):
    shape: list[_Size | tuple[_Size, ...]]
    typical_shape: list[Count | Shape]
    shape_range: Annotated[list[tuple[int, int]], _FILLED] = []


_LAYOUT_KEYS = {
    _Static: attrgetter("shape", "format", "ori_shape", "ori_format"),
    _Dynamic: attrgetter("shape", "format", "ori_shape", "ori_format", "typical_shape", "shape_range"),
}


class Usual(Struct, gc=False):
    """Each list holds alternatives; `counts` are those of formats, shapes and types."""

    stated: _Static
    counts: tuple[int, int, int]
    formats: list[str]
    shapes: list[Shape]
    types: list[str]
    layouts: list[_Layout] | None = None  # once they are worked out


class Column(Struct, gc=False):
    """One tensor in each sub-case, and how each was spelt; no `patches` if all are as opconv writes them."""

    members: list[Member]
    patches: list[Patch]


def usual(raw: Any) -> Usual | None:
    """Only the alternatives, so that their number can be judged before anything is built."""
    try:
        stated = convert(raw, _Dynamic if type(raw) is dict and "typical_shape" in raw else _Static)
    except ValidationError:
        return None
    formats, types, shapes = _words(stated.format), _words(stated.type), _tuples(stated.shape)
    if shapes and _FORMATS.issuperset(formats) and TYPES.issuperset(types):
        return Usual(stated, (len(formats), len(shapes), len(types)), formats, shapes, types)
    return None


def _words(stated: str | list[str]) -> list[str]:
    return [stated] if isinstance(stated, str) else stated


def _tuples(stated: list[Any]) -> list[Any]:
    """The alternatives of a key whose one value is a list itself; none if numbers and lists are mixed."""
    kinds = set(map(type, stated))
    if tuple not in kinds:
        return [tuple(stated)]
    return stated if len(kinds) == 1 else []


def read_column(tensor: Usual, is_input: bool, like: Usual | None = None) -> Column | None:
    """None if its other keys turn out not to be usual. `like` is often laid out in the same way."""
    shared = like.layouts if like and _is_laid_out_alike(tensor.stated, like.stated) else None
    layouts = tensor.layouts = shared or _layouts(tensor)
    contents = _contents(tensor, is_input)
    if not layouts or not contents:
        return None
    name, const = tensor.stated.name or None, tensor.stated.is_const is True
    members: list[Member] = [
        Tensor(
            name,
            dtype=dtype,
            shape=shape,
            format=form,
            storage=storage,
            dynamic=dynamic,
            data=data,
            const=const,
        )
        for shape, form, storage, dynamic, _ in layouts
        for dtype, data, _ in contents
    ]
    if tensor.stated.ori_format or any(map(_PATCH, contents)):
        return Column(members, [layout[-1] | content[-1] for layout in layouts for content in contents])
    return Column(members, [])


def _is_laid_out_alike(one: _Static, other: _Static) -> bool:
    layout = _LAYOUT_KEYS[type(one)]
    return type(one) is type(other) and layout(one) == layout(other)


def _layouts(tensor: Usual) -> list[_Layout] | None:
    """For each format and shape: the logical shape and format, the storage, what is dynamic, the spelling."""
    stated = tensor.stated
    shapes = (
        _dynamic(stated, tensor.shapes) if type(stated) is _Dynamic else [(s, None) for s in tensor.shapes]
    )
    if not stated.ori_format and not stated.ori_shape:
        return [(shape, format, None, dynamic, {}) for format in tensor.formats for shape, dynamic in shapes]
    ori_formats, ori_shapes = _words(stated.ori_format), _tuples(stated.ori_shape) if stated.ori_shape else []
    if len(ori_formats) != len(tensor.formats) or not _FORMATS.issuperset(ori_formats):
        return None
    if len(ori_shapes) != len(shapes):
        return None
    layouts: list[_Layout] = []
    for format, ori_format in zip(tensor.formats, ori_formats, strict=True):
        for (shape, dynamic), ori_shape in zip(shapes, ori_shapes, strict=True):
            logical, logical_format, storage, remark = tensor_form(shape, format, ori_shape, ori_format)
            if remark:
                return None
            patch: Patch = {} if storage and ori_format == logical_format else {"ori_format": ori_format}
            if not storage or ori_shape != logical:
                anchor = dynamic.shape if dynamic else shape
                patch = {"shape": list(anchor), **patch, "ori_shape": list(ori_shape)}
            layouts.append((logical, logical_format, storage, dynamic, patch))
    return layouts


def _dynamic(stated: _Dynamic, shapes: list[Shape]) -> list[tuple[Shape, Dynamic | None]]:
    """The shape that is run beside each that is compiled; nothing unless all are dynamic and run alike."""
    typical, ranges = _tuples(stated.typical_shape), tuple(stated.shape_range)
    if len(typical) not in (1, len(shapes)) or len(set(typical)) > 1:
        return []
    if any(low > high != -1 for low, high in ranges):
        return []
    if not all(min(shape, default=0) in ((-1,) if ranges else (-1, -2)) for shape in shapes):
        return []
    return [(typical[0], Dynamic(shape, ranges or None)) for shape in shapes]


def _contents(tensor: Usual, is_input: bool) -> list[tuple[str, Data | None, Patch]] | None:
    """For each type: the dtype, the data and their spelling."""
    stated = tensor.stated
    is_drawn = bool(stated.data_distribute or stated.value_range)
    if stated.is_const is False or (not is_input and (is_drawn or stated.value or stated.is_const)):
        return None
    if stated.value and (is_drawn or tensor.counts != (1, 1, 1)):
        return None
    if stated.value or not is_input:
        values = Values(stated.value) if stated.value else None
        return [(_DTYPES[word], values, _RESPELT.get(word, {})) for word in tensor.types]
    distribution, *more = _words(stated.data_distribute or "uniform")
    pairs = _tuples(stated.value_range or DEFAULT_RANGE)
    if more or distribution not in DISTRIBUTIONS or len(pairs) != 1 or len(pairs[0]) != 2:
        return None
    low, high = pairs[0]
    if low > high:
        return None
    omitted = [] if stated.data_distribute else ["data_distribute"]
    omitted += [] if stated.value_range else ["value_range"]
    contents: list[tuple[str, Data | None, Patch]] = []
    for word in tensor.types:
        dtype, patch = _DTYPES[word], _RESPELT.get(word, {})
        data = read_data(distribution, low, high, dtype)
        # Only a uniform distribution is sure to keep the two numbers as they are.
        may_differ = type(data) is not Uniform and stated.value_range
        if may_differ and to_json([low, high]) != to_json(write_data(data, dtype)[1]):
            patch = patch | {"value_range": [low, high]}
        contents.append((dtype, data, patch | {"omit": omitted} if omitted else patch))
    return contents
