"""A case in other formats: axes in another order, with all that is listed by axis, or blocked storage."""

from math import prod
from typing import Any

from msgspec.structs import replace

from opconv.generate.targets import Target, Targets, Unsafe, changed, known_limits, paired
from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.shapes import storage_shape
from opconv.model.case import Attr, Case, Storage, Tensor
from opconv.model.data import Constant, Values
from opconv.model.dtypes import DTYPES
from opconv.model.formats import PLAIN_FORMATS, format_name, permuted

_BY_AXIS = frozenset({"strides", "dilations", "dilation", "ksize", "output_padding"})
_SPATIAL = frozenset({"pads"})
_AXIS_NAMES = frozenset({"axis", "axes", "dim", "dims", "perm"})
_WEIGHTS = frozenset({"filter", "weight"})


def in_formats(case: Case, targets: Targets) -> Case:
    """The bound case with each tensor stored as its target asks. The dtypes are still the old ones."""
    attrs = {attr.name: attr.value for attr in case.attrs}
    groups = attrs["groups"] if type(attrs.get("groups")) is int else 1
    layout = format_name(str(attrs.get("data_format")))
    moved = changed(case, targets, lambda tensor, target: _stored(tensor, target, layout, groups))
    pairs = [
        (old, new, target)
        for (old, target), (new, _) in zip(paired(case, targets), paired(moved, targets), strict=True)
    ]
    if all(old.stored_format == new.stored_format for old, new, _ in pairs):
        return moved
    for name, value in attrs.items():
        if name != "data_format" and isinstance(value, str) and format_name(value):
            raise Unsafe(tr("the attribute {name} would have to follow the new format", name=name))
    reordered = [
        (old, new, target)
        for old, new, target in pairs
        if len(old.shape) > 1 and new.format != "ND" and _axes(old, layout) != new.format
    ]
    if not reordered:
        return moved
    if _AXIS_NAMES.intersection([*attrs, *(target.name for target in targets.values())]):
        raise Unsafe(tr("an axis is named by its number, which another format changes"))
    shapes = {old.shape: new.shape for old, new, _ in reordered}
    moved = changed(moved, targets, lambda tensor, target: _naming_shapes(tensor, target, shapes))
    # Attributes follow the first input that is no weight.
    old, new, _ = next(
        (pair for pair in pairs if len(pair[0].shape) > 1 and pair[2].name not in _WEIGHTS), reordered[0]
    )
    return replace(moved, attrs=tuple(_reordered(a, _axes(old, layout), new.format) for a in case.attrs))


def stored_as(tensor: Tensor, target: Target) -> Tensor:
    """A tensor whose logical shape is new, in the target's format."""
    tensor, rank = replace(tensor, storage=None, dynamic=None), len(tensor.shape)
    if tensor.format not in PLAIN_FORMATS or len(tensor.format) != rank:
        tensor = replace(tensor, format="ND")
    wanted = target.format or "ND"
    if wanted not in PLAIN_FORMATS:
        if tensor.format == "ND" and not wanted.startswith("FRACTAL_NZ"):
            tensor = replace(tensor, format=named_axes(rank)[0])
        return _blocked(tensor, target, wanted, 1)
    if _passes_for(tensor.format, target):
        return tensor
    if wanted != "ND" and rank > 1 and rank != len(wanted) and not _is_table(tensor, target):
        raise Unsafe(tr("no case gives {target} the axes of {wanted}", target=target.name, wanted=wanted))
    return replace(tensor, format=wanted)


def _is_table(tensor: Tensor, target: Target) -> bool:
    """Paddings and crops have a row for each axis of another tensor. Their own format is only a label."""
    return target.is_index and len(tensor.shape) == 2 and isinstance(tensor.data, Values)


def named_axes(rank: int) -> tuple[str, ...]:
    """The usual formats of that rank, with the channels first and last."""
    return {3: ("NCL",), 4: ("NCHW", "NHWC"), 5: ("NCDHW", "NDHWC")}.get(rank, ("ND",))


def check_packing(case: Case, donor: Case, targets: Targets) -> None:
    """Elements that share a byte must not be split between two rows, or by a bound."""
    old = {target.parameter: tensor.dtype for tensor, target in paired(donor, targets)}
    for tensor, target in paired(case, targets):
        bits = DTYPES[tensor.dtype].bits if tensor.dtype in DTYPES else 8
        if bits >= 8 or _bits(old[target.parameter]) == bits:
            continue
        bounds = _bounds_given(case, targets) if target.carried else []
        if any(size % (8 // bits) for size in (*(tensor.shape[-1:] or (1,)), *bounds)):
            raise Unsafe(
                tr(
                    "{target} packs {bits} elements in a byte, and no case is aligned to that",
                    target=target.name,
                    bits=8 // bits,
                )
            )


def _bits(dtype: str | None) -> int | None:
    return DTYPES[dtype].bits if dtype in DTYPES else None


def _bounds_given(case: Case, targets: Targets) -> list[int]:
    """What constant inputs may say about the last axis: its offset, size or padding."""
    bounds = []
    for tensor, target in paired(case, targets):
        if target.is_index and isinstance(tensor.data, Values | Constant):
            value: Any = tensor.data.values if isinstance(tensor.data, Values) else tensor.data.value
            while isinstance(value, list) and value:
                value = value[-1]
            bounds += [value] if isinstance(value, int) else []
    return bounds


def _axes(tensor: Tensor, layout: str | None) -> str:
    """The format that names a tensor's axes: its own, or that of the attribute `data_format`."""
    return layout if tensor.format == "ND" and layout and len(layout) == len(tensor.shape) else tensor.format


def _stored(tensor: Tensor, target: Target, layout: str | None, groups: int) -> Tensor:
    stored = tensor.stored_format
    wanted = target.format or stored
    if stored in PLAIN_FORMATS:
        if _passes_for(stored, target):
            return tensor
        if tensor.storage and (tensor.storage.strides or tensor.stored_shape != tensor.shape):
            raise Unsafe(tr("{target} is not stored as its logical shape", target=target.name))
        tensor = replace(tensor, format=stored)
    elif wanted == stored and _bits(target.dtype or tensor.dtype) == _bits(tensor.dtype):
        return tensor
    elif tensor.format not in PLAIN_FORMATS:
        raise Unsafe(tr("the logical shape of {target} is not stated", target=target.name))
    if isinstance(tensor.data, Values) and prod(tensor.shape) != max(tensor.shape, default=1):
        raise Unsafe(
            tr(
                "the values of {target} are listed in the order of {stored}",
                target=target.name,
                stored=stored,
            )
        )
    tensor = replace(tensor, storage=None)
    if _passes_for(tensor.format, target):
        return tensor
    if wanted in PLAIN_FORMATS:
        return _plain(tensor, target, wanted, _axes(tensor, layout))
    return _blocked(tensor, target, wanted, groups)


def _passes_for(plain: str, target: Target) -> bool:
    """A declared ND takes any plain format that has no combination of its own."""
    return target.format in (None, plain) or (target.format == "ND" and plain not in target.formats)


def _plain(tensor: Tensor, target: Target, wanted: str, axes: str) -> Tensor:
    # Without a name, channels come first.
    if (
        len(tensor.shape) <= 1
        or _is_table(tensor, target)
        or axes == wanted
        or (wanted == "ND" and axes.startswith("NC"))
    ):
        return replace(tensor, format=wanted)
    shape = permuted(tensor.shape, axes, wanted)
    if shape is None:
        raise Unsafe(tr("no case gives {target} the axes of {wanted}", target=target.name, wanted=wanted))
    return replace(tensor, format=wanted, shape=shape)


def _blocked(tensor: Tensor, target: Target, wanted: str, groups: int) -> Tensor:
    dtype = known_limits(target.dtype or tensor.dtype)
    if dtype.bits not in (8, 16) or dtype.name == "float8_e8m0":
        raise Unsafe(
            tr(
                "operators differ on the blocks of {dtype} in {wanted}, and no case shows them",
                dtype=dtype.name,
                wanted=wanted,
            )
        )
    if len(tensor.shape) < 2 or (tensor.format == "ND" and 1 in tensor.shape[-2:]):
        raise Unsafe(
            tr("{target} is a vector, which {wanted} is not meant for", target=target.name, wanted=wanted)
        )
    try:
        shape = storage_shape(tensor.shape, tensor.format, wanted, dtype=dtype.name, groups=groups)
    except LayoutError as error:
        raise Unsafe(str(error)) from None
    return replace(tensor, storage=Storage(wanted, shape))


def _naming_shapes(tensor: Tensor, target: Target, shapes: dict[tuple[int, ...], tuple[int, ...]]) -> Tensor:
    """A constant input such as `input_size` repeats the shape of another tensor."""
    if target.is_index and isinstance(tensor.data, Values):
        for old, new in shapes.items():
            if tensor.data.values == list(old):
                return replace(tensor, data=Values(list(new)))
    return tensor


def _reordered(attr: Attr, old: str, new: str) -> Attr:
    if attr.name == "data_format" and new != "ND":
        return replace(attr, value=new)
    if old == new or not isinstance(attr.value, list) or len(attr.value) != len(old) or attr.name in _SPATIAL:
        return attr
    values = permuted(tuple(attr.value), old, new) if attr.name in _BY_AXIS else None
    if values is None:
        raise Unsafe(tr("the attribute {attr} may be listed by axis", attr=attr.name))
    return replace(attr, value=list(values))
