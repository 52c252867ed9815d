"""One parameter of an ATK case, which is an entry or a list of entries, read and written."""

import re
from functools import lru_cache
from typing import Any

from msgspec import UNSET, Raw, Struct
from msgspec.json import Decoder
from msgspec.structs import replace

from opconv.convert.atk.values import FIELD, Special, read_data, read_special, with_flags, write_data
from opconv.convert.casefile import Remark, Unreadable, within
from opconv.convert.shared.json_array import parse, split_array, whole_numbers
from opconv.convert.shared.spelling import differences
from opconv.convert.shared.vocabulary import ignored_key, read_dtype
from opconv.language import tr
from opconv.model.case import Absent, Attr, AttrItem, Member, Operand, OperandList, Scalar, Tensor, attr_type
from opconv.model.codec import to_json
from opconv.model.data import Choice, Constant
from opconv.model.dtypes import dtype_name, known_dtype
from opconv.support.words import shown

_KINDS = {f"{kind}{ending}": kind for kind in ("tensor", "scalar", "attr") for ending in ("", "s", "_tuple")}
_KEYS = frozenset({"name", "type", "required", "dtype", "shape", FIELD, "backward"})
_UNMODELLED_KEYS = frozenset({"align_32B", "outlier_values"})
_ATTR_TYPES = {"attr_bool": "bool", "str": "string", "string": "string", "torch_dtype": "dtype"}
_DTYPE_WORDS = {
    "float16": "fp16", "bfloat16": "bf16", "float32": "fp32", "float64": "fp64", "hifloat32": "hf32",
    "tfloat32": "tf32", "float8_e4m3fn": "fp8e4m3", "float8_e5m2": "fp8e5m2",
}  # fmt: skip
_INT = frozenset({int})
_ATTR_WORDS = {"float": "double", "dtype": "torch_dtype", "none": "int"}
_FULL_SHAPE = re.compile(rb'"shape"\s*:\s*(\[\s*[1-9]\d{0,17}(?:,\s*[1-9]\d{0,17})*\s*\])')
_sizes = Decoder(tuple[int, ...]).decode


class Entry(Struct, frozen=True, gc=False):
    """`extras` and `remarks` name fields relative to the entry."""

    value: Member | Attr
    spelling: dict[str, Any]
    extras: dict[str, Any]
    remarks: tuple[Remark, ...]


class AtkParameter(Struct, frozen=True, gc=False):
    """A parameter at its place in a case, with spelling, extras and remarks under their full names.

    The value of a `non_param` entry is the entry itself.
    """

    value: Operand | Attr | dict[str, Any]
    spelling: dict[str, Any]
    extras: dict[str, Any]
    remarks: tuple[Remark, ...]


# Repeats lie close together, so a small cache hits almost as often as a large one.
@lru_cache(512)
def read_parameter(text: bytes, position: int, backward: bool) -> AtkParameter:
    field = f"inputs[{position}]"
    if text.startswith(b"["):
        return _read_list(split_array(text), field, backward)
    try:
        if text.find(b"non_param") > 0 and _is_non_param(raw := parse(text)):
            return AtkParameter(raw, {}, {}, ())
        entry = _entry(text, backward, False)
    except Unreadable as error:
        raise error.within(field) from None
    return _placed(entry, entry.spelling, field)


def _is_non_param(raw: Any) -> bool:
    return isinstance(raw, dict) and raw.get("dtype") == "non_param"


def _read_list(texts: list[Raw], field: str, backward: bool) -> AtkParameter:
    if not texts:
        raise Unreadable(field, tr("an empty list of entries has no type, and ATK rejects it"))
    entries: list[Entry] = []
    try:
        for text in texts:
            entries.append(_member(bytes(text), backward))
    except Unreadable as error:
        raise error.within(f"{field}[{len(entries)}]") from None
    values = [entry.value for entry in entries]
    attrs = [value for value in values if isinstance(value, Attr)]
    name = values[0].name
    if 0 < len(attrs) < len(values):
        raise Unreadable(field, tr("one list mixes attributes with tensors or scalars"))
    whole: Attr | OperandList
    if attrs:
        whole = _list_attr(name, attrs)
    else:
        items = [replace(value, name=None) for value in values if not isinstance(value, Attr)]
        whole = OperandList(name=name, items=tuple(items))
    patches = [entry.spelling for entry in entries]
    # An entry is spelt as if it stood alone; in a list that is not uniform it needs its own name and dtype.
    if len({value.name for value in values}) > 1 or (isinstance(whole, Attr) and whole.type == "list"):
        patches = [
            {**patch, **{key: item[key] for key in ("name", "dtype") if key in item}}
            for patch, item in zip(patches, map(parse, texts), strict=True)
        ]
    alike = len(set(map(to_json, patches))) == 1
    spelling = {field: patches[0]} if alike and patches[0] else {}
    extras: dict[str, Any] = {}
    remarks: list[Remark] = []
    for place, entry in enumerate(entries):
        if entry.extras or entry.remarks or not alike:
            patch = {} if alike else patches[place]
            part = _placed(entry, patch, f"{field}[{place}]")
            spelling |= part.spelling
            extras |= part.extras
            remarks += part.remarks
    return AtkParameter(whole, spelling, extras, tuple(remarks))


def _placed(entry: Entry, spelling: dict[str, Any], field: str) -> AtkParameter:
    return AtkParameter(
        entry.value,
        {field: spelling} if spelling else spelling,
        entry.extras and {f"{field}.{key}": extra for key, extra in entry.extras.items()},
        entry.remarks and tuple(within(field, remark) for remark in entry.remarks),
    )


def _list_attr(name: str | None, attrs: list[Attr]) -> Attr:
    kinds = {attr.type for attr in attrs}
    kind = f"list_{kinds.pop()}" if len(kinds) == 1 else "list"
    if all(attr.data is None for attr in attrs):
        return Attr(name=name, type=kind, value=[attr.value for attr in attrs])
    return Attr(name=name, type=kind, items=tuple(AttrItem(attr.value, attr.data) for attr in attrs))


@lru_cache(512)
def _member(text: bytes, backward: bool) -> Entry:
    return _entry(text, backward, True)


def _entry(text: bytes, backward: bool, listed: bool) -> Entry:
    """Tensors differ mostly by shape, so the rest of their entry is read once for all of them."""
    around = _FULL_SHAPE.split(text)
    if len(around) == 3:
        entry = _read_entry(around[0] + b'"shape":[1]' + around[2], backward, listed)
        # Any other result means that the shape found was not the one that counts.
        if type(value := entry.value) is Tensor and value.shape == (1,):
            return Entry(replace(value, shape=_sizes(around[1])), entry.spelling, entry.extras, entry.remarks)
    return _read_entry(text, backward, listed)


def _is_shape(shape: Any) -> bool:
    return type(shape) is list and _INT.issuperset(map(type, shape)) and (not shape or min(shape) >= 0)


@lru_cache(2048)
def _read_entry(text: bytes, backward: bool, listed: bool) -> Entry:
    raw = parse(text)
    if not isinstance(raw, dict):
        raise Unreadable(None, tr("expected an entry, found {raw}", raw=shown(raw)))
    word, dtype, name = raw.get("type"), raw.get("dtype"), raw.get("name") or None
    kind = _KINDS.get(word.strip().lower()) if isinstance(word, str) else None
    if kind is None:
        raise Unreadable(
            "type",
            tr("{word} is not an entry type", word=shown(word)),
            tr("use one of {kinds}", kinds=", ".join(_KINDS)),
        )
    if not isinstance(dtype, str):
        raise Unreadable("dtype", tr("expected the name of a dtype, found {dtype}", dtype=shown(dtype)))
    if not isinstance(name, str | None):
        raise Unreadable("name", tr("expected text, found {name}", name=shown(name)))
    remarks: list[Remark] = []
    if not listed and str(word).strip().lower() != kind:
        message = tr(
            "an entry of type {word} stands alone, so it is read as one {kind}", word=word, kind=kind
        )
        remarks.append(Remark("unclear-value", "type", message, tr("put it in [ ] if a list is meant")))
    value: Member | Attr
    if kind == "attr":
        value = _read_attr(name, dtype, raw.get(FIELD), remarks)
    else:
        value = _read_operand(raw, kind, name, backward, remarks)
    extras = {
        key: item
        for key, item in raw.items()
        if key not in _KEYS and (key not in _UNMODELLED_KEYS or item is not None)
    }
    for key in sorted(extras.keys() - _UNMODELLED_KEYS):
        remarks.append(ignored_key("ATK", key, key, _KEYS, raw))
    plain = write_entry(value, name, listed) | extras
    return Entry(value, differences(raw, plain), extras, tuple(remarks))


def _read_operand(
    raw: dict[str, Any], kind: str, name: str | None, backward: bool, remarks: list[Remark]
) -> Member:
    values = raw.get(FIELD)
    special = read_special(values)
    if special is Special.ABSENT or (special and kind == "scalar"):
        return Absent(name)
    if values is None and raw.get("required") is False and raw.get("shape") is None:
        remarks.append(_no_values(tr('it is read as left out; write "default" for that')))
        return Absent(name)
    dtype = read_dtype(raw["dtype"], "dtype", remarks)
    data = None
    if values is None:
        remarks.append(_no_values())
    elif special is None:
        data = read_data(with_flags(values) if dtype == "bool" else values, remarks)
    if kind == "scalar":
        return Scalar(name, dtype, data)
    shape: Any = raw.get("shape")
    if special is Special.EMPTY and not (_is_shape(shape) and 0 in shape):
        shape = [0]
    if not _is_shape(shape):
        if not _is_shape(whole_numbers(shape)):
            raise Unreadable(
                "shape", tr("expected a list of sizes from 0 up, found {shape}", shape=shown(shape))
            )
        shape = whole_numbers(shape)
        remarks.append(
            Remark(
                "unclear-value", "shape", tr("a size has a decimal point"), tr("write {shape}", shape=shape)
            )
        )
    requires_grad = backward and raw.get("backward") is True
    return Tensor(name=name, dtype=dtype, shape=tuple(shape), data=data, requires_grad=requires_grad)


def _read_attr(name: str | None, dtype: str, raw: Any, remarks: list[Remark]) -> Attr:
    known = known_dtype(dtype)
    kind = _ATTR_TYPES.get(dtype.strip().lower()) or (known.kind if known else dtype)
    if raw is None or read_special(raw):
        return Attr(name=name, type=kind, value=None)
    if raw == []:
        return Attr(name=name, type=f"list_{kind}", value=[])
    if known or kind == "bool":
        try:
            data = read_data(raw, remarks)
        except Unreadable:
            message = tr("{raw} is not a number or a range; it is kept as the value", raw=shown(raw))
            if kind == "bool" and (flags := with_flags(raw)) != raw:
                help = tr("it is read as a boolean; write it without quotes")
                remarks.append(Remark("unclear-value", FIELD, message, help))
                return _read_attr(name, dtype, flags, [])
            remarks.append(Remark("unclear-value", FIELD, message))
            return Attr(name=name, type=kind, value=raw)
        if not isinstance(data, Constant):
            return Attr(name=name, type=kind, data=data)
        is_flag = kind == "bool" and data.value in (0, 1)
        return Attr(name=name, type=kind, value=bool(data.value) if is_flag else data.value)
    options = raw if isinstance(raw, list) else [raw]
    if kind == "dtype":
        options = [(isinstance(word, str) and dtype_name(word)) or word for word in options]
    if len(options) == 1:
        return Attr(name=name, type=kind, value=options[0])
    return Attr(name=name, type=kind, data=Choice(options))


def write_parameter(parameter: Operand | Attr) -> dict[str, Any] | list[dict[str, Any]]:
    name = parameter.name
    if isinstance(parameter, OperandList):
        return [write_entry(item, name, True) for item in parameter.items]
    if not isinstance(parameter, Attr) or not parameter.type.startswith("list"):
        return write_entry(parameter, name, False)
    listed = parameter.value if isinstance(parameter.value, list) else ()
    items = parameter.items or [AttrItem(value) for value in listed]
    kind = parameter.type.removeprefix("list").removeprefix("_")
    if not items:
        return write_entry(replace(parameter, type=kind or "int"), name, False)
    return [
        write_entry(Attr(type=kind or attr_type(item.value), value=item.value, data=item.data), name, True)
        for item in items
    ]


def write_entry(value: Member | Attr, name: str | None, listed: bool) -> dict[str, Any]:
    shape: list[int] | None = None
    values: Any
    if isinstance(value, Attr):
        kind, dtype = "attr", _ATTR_WORDS.get(value.type, value.type)
        if value.type.startswith("list_"):
            dtype = _ATTR_WORDS.get(value.type[5:], value.type[5:])
        values = write_data(value.data) if value.value is UNSET else value.value
        if values is None:
            values = Special.ABSENT.value
        elif isinstance(values, str) and value.data is None and value.type != "string":
            values = [values]
    elif isinstance(value, Absent):
        kind, dtype, shape, values = "tensor", "fp32", [1], Special.ABSENT.value
    else:
        kind, values = "scalar", write_data(value.data)
        dtype = _DTYPE_WORDS.get(value.dtype or "float32", value.dtype or "")
        if isinstance(value, Tensor):
            kind, shape = "tensor", list(value.shape)
            if value.data is None and 0 in shape:
                values = [Special.EMPTY.value]
    return {
        "name": name or "",
        "type": f"{kind}s" if listed else kind,
        "required": True,
        "dtype": dtype,
        "shape": shape,
        FIELD: values,
        "backward": isinstance(value, Tensor) and value.requires_grad,
        "align_32B": None,
    }


def _no_values(help: str | None = None) -> Remark:
    return Remark("unclear-value", FIELD, tr("the entry does not say what values it has"), help)
