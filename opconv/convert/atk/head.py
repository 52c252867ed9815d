"""The keys of an ATK case other than its id and parameters, read and written."""

import re
from functools import lru_cache
from typing import Any

from msgspec import Raw, Struct
from msgspec.structs import replace

from opconv.convert.atk.thresholds import misspelt_thresholds
from opconv.convert.casefile import Remark, Unreadable
from opconv.convert.shared.json_array import parse
from opconv.convert.shared.spelling import differences
from opconv.convert.shared.vocabulary import ignored_key
from opconv.language import tr
from opconv.model.case import Case, Compare, Expect, Level, Reference
from opconv.model.codec import to_json
from opconv.model.data import number
from opconv.support.words import shown

DEFAULT_METHOD = "atk_default"
_REFERENCE_KINDS = {"function": "function", "method": "module", "tensor": "tensor_method"}
_API_TYPES = {kind: api_type for api_type, kind in _REFERENCE_KINDS.items()}
_TEXT_KEYS = ("name", "aclnn_name", "kernel_name", "api_type", "expected_error_msg")
_MODELLED_KEYS = frozenset({
    *_TEXT_KEYS, "standard", "backward", "outputs", "note", "default_seed", "method_inputs", "tensor_input",
})  # fmt: skip
_OTHER_KEYS = frozenset({
    "aclnn_api_type", "is_boundary", "api", "version", "compute_times", "triton_api_type", "kernel_api_type",
    "fusion_api_type", "dist_api_type", "acl_json", "downloaded", "save_name", "uuid", "xrun_cs_name",
    "xrun_data", "triton_name", "fusion_mode", "strategy",
})  # fmt: skip
# A value of another type goes to `extras`.
_PLAIN_TYPES: dict[str, tuple[type, ...]] = {"note": (str,), "default_seed": (int,), "outputs": (int, str)}
_POWER = re.compile(r"(\d{1,3})\*\*\(?(-?\d{1,2})\)?")


class Head(Struct, frozen=True):
    """A case without name and parameters. Its `seed` is set only by `default_seed`."""

    case: Case
    spelling: dict[str, Any]
    remarks: tuple[Remark, ...]
    leading: list[Raw]


@lru_cache(1024)
def read_head(text: bytes) -> Head:
    raw = parse(text)
    leading, params = _take_leading(raw)
    for key in _TEXT_KEYS:
        if not isinstance(raw.get(key), str | None):
            raise Unreadable(key, tr("expected text, found {raw}", raw=shown(raw[key])))
    op, level = operator(raw)
    extras = {key: value for key, value in raw.items() if key not in _MODELLED_KEYS}
    remarks = [ignored_key("ATK", key, key, _MODELLED_KEYS, raw) for key in extras if key not in _OTHER_KEYS]
    if level == "api" and raw.get("kernel_name"):
        extras["kernel_name"] = raw["kernel_name"]
    for key, kinds in _PLAIN_TYPES.items():
        if raw.get(key) is not None and type(raw[key]) not in kinds:
            extras[key] = raw.pop(key)
    if "outputs" in extras:
        message = tr("outputs selects an in-place argument by position or name; it cannot describe outputs")
        remarks.append(Remark("unclear-value", "outputs", message, tr("delete it")))
    compare, rest = _read_standard(raw.get("standard"))
    remarks += misspelt_thresholds(compare)
    if rest:
        extras["standard"] = rest
    expected = raw.get("expected_error_msg")
    case = Case(
        "",
        op,
        level,
        reference=_read_reference(raw),
        compare=compare,
        expect=None if expected is None else Expect("failure", expected or None),
        backward=str(raw.get("backward")).lower() in ("true", "1"),
        seed=raw.get("default_seed"),
        note=raw.get("note"),
        extras=extras,
    )
    plain = write_head(case)
    if case.seed is not None:
        del raw["default_seed"]
    spelling = differences(extras | raw, plain)
    if case.seed is not None:
        spelling["default_seed"] = case.seed
    if params:
        reference = case.reference or Reference("function")
        case = replace(case, reference=replace(reference, params=reference.params | params))
    return Head(case, spelling, tuple(remarks), [Raw(to_json(entry)) for entry in leading])


def _take_leading(raw: dict[str, Any]) -> tuple[list[Any], dict[str, Any]]:
    """Take out the receiver and the constructor's arguments, which lead the canonical call."""
    leading = []
    params: dict[str, Any] = {}
    if raw.get("tensor_input"):
        leading.append(raw.pop("tensor_input"))
        params["receiver"] = True
    if raw.get("method_inputs"):
        arguments = raw.pop("method_inputs")
        if not isinstance(arguments, list):
            raise Unreadable(
                "method_inputs",
                tr("expected a list of entries, found {arguments}", arguments=shown(arguments)),
            )
        leading += arguments
        params["constructor_args"] = len(arguments)
    return leading, params


def operator(raw: dict[str, Any]) -> tuple[str, Level]:
    if api := raw.get("aclnn_name"):
        return (api if str(api).startswith("acl") else f"aclnn{api}"), "api"
    if raw.get("kernel_name"):
        return raw["kernel_name"], "kernel"
    if raw.get("name"):
        return raw["name"], "framework"
    raise Unreadable(
        "aclnn_name", tr("the case names no operator"), tr("give aclnn_name, kernel_name or name")
    )


def _read_reference(raw: dict[str, Any]) -> Reference | None:
    api_type, name = raw.get("api_type") or "function", raw.get("name")
    params = {} if raw.get("outputs") is None else {"result": raw["outputs"]}
    if api_type not in _REFERENCE_KINDS:
        return Reference("executor", api_type, params={"function": name, **params} if name else params)
    return Reference(_REFERENCE_KINDS[api_type], name, params=params) if name else None


def _read_standard(standard: Any) -> tuple[Compare, dict[str, Any]]:
    if not isinstance(standard, dict | None):
        raise Unreadable(
            "standard", tr("expected an object with acc and perf, found {standard}", standard=shown(standard))
        )
    rest = dict(standard or {})
    method = rest.pop("acc", None) or "default"
    options: Any = None
    if isinstance(method, dict) and len(method) == 1:
        [(method, options)] = method.items()
    if not isinstance(method, str) or not isinstance(options, dict | None):
        raise Unreadable("standard.acc", tr("expected a method's name, or one name with its options"))
    if rest.get("perf") == "not_key":
        del rest["perf"]
    params = {key: _threshold(value) for key, value in (options or {}).items()}
    return Compare(DEFAULT_METHOD if method == "default" else method, params), rest


def _threshold(value: Any) -> Any:
    """The number that text such as `2**-8` or `1e-3` stands for; any other value as it is."""
    if not isinstance(value, str):
        return value
    try:
        power = _POWER.fullmatch(value.replace(" ", ""))
        return number(float(power[1]) ** int(power[2]) if power else float(value))
    except (ValueError, ArithmeticError):
        return value


def write_head(case: Case) -> dict[str, Any]:
    reference = case.reference or Reference("function")
    if reference.kind == "executor":
        name, api_type = reference.params.get("function"), reference.target
    else:
        name, api_type = reference.target, _API_TYPES.get(reference.kind, "function")
    head: dict[str, Any] = {"name": name or ""}
    if case.level == "api":
        bare = case.op.removeprefix("aclnn")
        head["aclnn_name"] = bare if bare and not bare.startswith("acl") else case.op
    elif case.level == "kernel":
        head["kernel_name"] = case.op
    else:
        head["name"] = case.op
    compare = case.compare or Compare(DEFAULT_METHOD)
    method = "default" if compare.method == DEFAULT_METHOD else compare.method
    rest = case.extras.get("standard")
    head["api_type"] = api_type
    head["standard"] = {
        "acc": {method: compare.params} if compare.params else method,
        "perf": "not_key",
        **({key: rest[key] for key in rest if key != "acc"} if isinstance(rest, dict) else {}),
    }
    optional = {
        "expected_error_msg": case.expect and (case.expect.message or ""),
        "backward": case.backward or None,
        "outputs": reference.params.get("result"),
        "note": case.note,
    }
    head |= {key: value for key, value in optional.items() if value is not None}
    return head | {
        key: value for key, value in case.extras.items() if key not in head and _is_extra(key, case)
    }


def identity(case: Case) -> tuple[str, str]:
    """The `name` and `id`, which no two cases of a file may share."""
    return str(write_head(case)["name"]), case.name.rpartition("_")[2]


def _is_extra(key: str, case: Case) -> bool:
    """Whether writing the key would leave the case's own fields as they are."""
    if key in _PLAIN_TYPES:
        return type(case.extras[key]) not in _PLAIN_TYPES[key]
    return key not in _MODELLED_KEYS or (key == "kernel_name" and case.level == "api")
