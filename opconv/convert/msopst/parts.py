"""One tensor or attribute of an msOpST sub-case, read and written."""

from typing import Any

from msgspec import UNSET

from opconv.convert.casefile import Remark, Unreadable, within
from opconv.convert.msopst.distributions import DEFAULT_RANGE, read_data, write_data
from opconv.convert.msopst.words import FORMATS, MARKERS, TYPES, refused, type_word
from opconv.convert.shared.stored import Form, tensor_form
from opconv.convert.shared.vocabulary import read_dtype, read_format, reversed_range
from opconv.language import tr
from opconv.model.case import Absent, Attr, Dynamic, Member, Tensor
from opconv.model.data import Data, File, Values, is_number
from opconv.model.dtypes import dtype_name
from opconv.support.words import shown

_ITEM_TYPES = ("int", "float", "bool", "string")
_ATTR_TYPES = (*_ITEM_TYPES, *(f"list_{kind}" for kind in _ITEM_TYPES), "list_list_int", "data_type")
_LOOSE_ATTR_TYPES = {kind.replace("_", ""): kind for kind in _ATTR_TYPES} | {
    "str": "string",
    "liststr": "list_string",
    "type": "data_type",
}


def is_absent(picked: dict[str, Any], mindspore: bool) -> bool:
    return picked["type"] == "UNDEFINED" or (not mindspore and picked["format"] in MARKERS)


def read_tensor(picked: dict[str, Any], field: str, mindspore: bool, remarks: list[Remark]) -> Member:
    name = picked.get("name") or None
    if is_absent(picked, mindspore) or picked["type"] == "RESERVED":
        return Absent(name)
    dtype = read_dtype(picked["type"], f"{field}.type", remarks)
    shape, dynamic = tuple(picked["shape"]), None
    if min(shape, default=0) < 0:
        if mindspore:
            raise Unreadable(f"{field}.shape", tr("MindSpore mode has no dynamic shapes"))
        ranges = None if -2 in shape else picked.get("shape_range")
        dynamic = Dynamic(shape, tuple(map(tuple, ranges)) if ranges else None)
        shape = tuple(picked["typical_shape"])
    form = Form(shape, "ND") if mindspore else _form(picked, shape, field, remarks)
    if form.remark and not dynamic:
        remarks.append(within(f"{field}.ori_shape", form.remark))
    return Tensor(
        name=name,
        dtype=dtype,
        shape=form.shape,
        format=form.format,
        storage=form.storage,
        dynamic=dynamic,
        data=_data(picked, dtype, field, remarks) if field.startswith("input") else None,
        const=picked.get("is_const") is True,
    )


def _form(picked: dict[str, Any], shape: tuple[int, ...], field: str, remarks: list[Remark]) -> Form:
    ori_shape, ori_format = picked.get("ori_shape"), picked.get("ori_format")
    if ori_format and ori_format not in FORMATS:
        ori_format = read_format(ori_format, f"{field}.ori_format", remarks)
    return tensor_form(
        shape,
        picked["format"],
        None if ori_shape is None else tuple(ori_shape),
        ori_format,
    )


def _data(picked: dict[str, Any], dtype: str, field: str, remarks: list[Remark]) -> Data:
    if value := picked.get("value"):
        return File(value) if isinstance(value, str) else Values(value)
    stated = {} if "value" in picked else picked
    name, (low, high) = stated.get("data_distribute", "uniform"), stated.get("value_range", DEFAULT_RANGE)
    if float(low) > float(high):
        if name in ("normal", "laplace", "beta"):
            remarks.append(refused(f"{field}.value_range", tr("the first number may not exceed the second")))
        else:
            remarks.append(reversed_range(f"{field}.value_range", low, high))
            low, high = high, low
    return read_data(name, low, high, dtype)


def write_tensor(tensor: Member, is_input: bool, mindspore: bool) -> dict[str, Any]:
    raw: dict[str, Any] = {"name": tensor.name} if tensor.name else {}
    if not isinstance(tensor, Tensor):
        return raw | {"format": "UNDEFINED", "type": "UNDEFINED", "shape": []}
    if not mindspore:
        raw["format"] = tensor.stored_format
    raw |= {"type": type_word(tensor.dtype or "UNDEFINED"), "shape": list(tensor.stored_shape)}
    if tensor.storage and not mindspore:
        raw |= {"ori_format": tensor.format, "ori_shape": list(tensor.shape)}
    if tensor.dynamic and not mindspore:
        raw |= {"shape": list(tensor.dynamic.shape), "typical_shape": raw["shape"]}
        if tensor.dynamic.ranges:
            raw["shape_range"] = [list(pair) for pair in tensor.dynamic.ranges]
    if isinstance(tensor.data, File | Values) and is_input:
        raw["value"] = tensor.data.path if isinstance(tensor.data, File) else tensor.data.values
    elif is_input:
        raw["data_distribute"], raw["value_range"] = write_data(tensor.data, tensor.dtype)
    if tensor.const and is_input:
        raw["is_const"] = True
    return raw


def read_attr(raw: Any, field: str, remarks: list[Remark]) -> Attr:
    if not isinstance(raw, dict):
        raise Unreadable(field, tr("expected an attribute, found {raw}", raw=shown(raw)))
    for key in ("name", "type"):
        if not raw.get(key) or not isinstance(raw[key], str):
            raise Unreadable(f"{field}.{key}", tr("an attribute needs a {key}, as text", key=key))
    if "value" not in raw:
        raise Unreadable(f"{field}.value", tr("the attribute {name} has no value", name=shown(raw["name"])))
    value, loose = raw["value"], raw["type"].strip().replace("_", "").lower()
    kind: str = _LOOSE_ATTR_TYPES.get(loose) or raw["type"]
    if raw["type"] not in _ATTR_TYPES:
        help = (
            tr("write {kind!r}", kind=kind)
            if kind in _ATTR_TYPES
            else tr("use one of {attr_types}", attr_types=", ".join(_ATTR_TYPES))
        )
        remarks.append(
            refused(f"{field}.type", tr("it has no attribute type {type}", type=shown(raw["type"])), help)
        )
    if kind in _ATTR_TYPES and not _fits(value, kind):
        mended = _mended(value, kind)
        repair = tr("write {mended}", mended=shown(mended)) if _fits(mended, kind) else None
        remarks.append(
            refused(
                f"{field}.value", tr("{value} is not of type {kind}", value=shown(value), kind=kind), repair
            )
        )
        value = mended if repair else value
    if kind == "data_type":
        kind, value = "dtype", (isinstance(value, str) and dtype_name(value)) or value
    return Attr(name=raw["name"], type=kind, value=value)


def _fits(value: Any, kind: str) -> bool:
    if kind.startswith("list_"):
        return isinstance(value, list) and all(_fits(item, kind[5:]) for item in value)
    if kind == "float":
        return is_number(value) and not isinstance(value, int)
    if kind == "data_type":
        return isinstance(value, str) and value in TYPES
    return isinstance(value, {"int": int, "bool": bool, "string": str}[kind])


def _mended(value: Any, kind: str) -> Any:
    if isinstance(value, list):
        return [_mended(item, kind) for item in value]
    if kind == "data_type" and isinstance(value, str):
        return type_word(value)
    return float(value) if kind.endswith("float") and type(value) is int and abs(value) < 2**53 else value


def write_attr(attr: Attr) -> dict[str, Any]:
    if not attr.name or attr.value is UNSET:
        raise Unreadable("attrs", tr("an msOpST attribute needs a name and a fixed value"))
    kind = "data_type" if attr.type == "dtype" else attr.type
    return {"name": attr.name, "type": kind, "value": _mended(attr.value, kind)}
