"""The `task_result` that an executor is given: the case in ATK's own words, on a lone node."""

from typing import Any

from opconv.execute.references.plugins.atk_names import AtkConfig
from opconv.model import data as forms
from opconv.model.case import Attr, Case, OperandList, Reference, Scalar, Tensor, call_order
from opconv.model.dtypes import dtype_name
from opconv.model.walk import leaves, members

_DTYPE_WORDS = {"float16": "fp16", "bfloat16": "bf16", "float32": "fp32", "float64": "fp64"}
_ATTR_WORDS = {"float": "double", "dtype": "torch_dtype"}


def task_result(case: Case, reference: Reference, backend: str = "cpu") -> AtkConfig:
    """`case` is the one that the file states, before any value is drawn."""
    spelling, compare = _spelling(case), case.compare
    method = compare.method.replace("atk_default", "default") if compare else "default"
    is_plugin = reference.kind == "executor"
    number = case.name.rpartition("_")[2]
    labels = [
        AtkConfig(name=name, type="attr", dtype="non_param", shape=None, range_values=value, required=True)
        for name, value in non_params(case, reference).items()
    ]
    fields: dict[str, Any] = {
        "id": int(number) if number.isdecimal() else case.seed or 0,
        "name": reference.params.get("function", "") if is_plugin else reference.target or "",
        "aclnn_name": spelling.get("aclnn_name", case.op.removeprefix("aclnn"))
        if case.level == "api"
        else None,
        "kernel_name": case.op if case.level == "kernel" else None,
        "api_type": reference.target if is_plugin else "function",
        "inputs": entries(case) + labels,
        "outputs": reference.params.get("result"),
        "standard": AtkConfig(
            acc={method: compare.params} if compare and compare.params else method, perf="not_key"
        ),
        "backward": case.backward,
        "expected_error_msg": case.expect and case.expect.message,
        "default_seed": spelling.get("default_seed"),
    }

    def entry_of(index: int | None = None, name: str | None = None) -> Any:
        """The first entry of an argument, or None for one that the case does not have."""
        firsts = [next(leaves(one)) for one in fields["inputs"]]
        if name is not None:
            return next((one for one in firsts if one.name == name), None)
        return firsts[index] if index is not None and index < len(firsts) else None

    fields["get_input_data_config"] = entry_of
    node = AtkConfig(name=backend, backend=backend, devices=[0])
    return AtkConfig(
        case_config=AtkConfig(
            **{"aclnn_api_type": "aclnn_function", "api": "pytorch"} | case.extras | fields
        ),
        name=backend,
        backend=backend,
        device=backend,
        device_id=0,
        nodes=AtkConfig(nodes=[node], get_main_node=lambda: node),
        task_type=["accuracy"],
        output_info_list=[],
        is_get_output_task=False,
        is_benchmark_task=False,
        is_dist=False,
        disable_id_seed=False,
    )


def entries(case: Case) -> list[Any]:
    """For each parameter its entry, or its list of entries."""
    spelling, listed = _spelling(case), []
    slots = [getattr(case, side)[at] for side, at in call_order(case) if side != "outputs"]
    for place, slot in enumerate(slots):
        own = spelling.get(f"inputs[{place}]", {})
        parts = _parts(slot)
        listed.append(
            _entry(slot, slot.name, "", own)
            if parts is None
            else [
                _entry(part, slot.name, "s", spelling.get(f"inputs[{place}][{at}]", own))
                for at, part in enumerate(parts)
            ]
        )
    return listed


def non_params(case: Case, reference: Reference) -> dict[str, Any]:
    """The values that are for the plugin alone. The reader has moved `format` to the tensors."""
    values = dict(reference.params.get("non_params") or {})
    slots = [member for member in members(case.inputs) if not isinstance(member, Scalar)]
    formats = [getattr(slot, "format", "ND") for slot in slots]
    for _, entry in _spelling(case).get("non_params", ()):
        spelt = entry.get("range_values")
        if entry.get("name") == "format" and all(name in f"ND {spelt}".upper() for name in formats):
            values["format"] = spelt
    if "format" not in values and set(formats) - {"ND"}:
        first = formats[0]
        fits = [isinstance(slot, Tensor) and len(slot.shape) == len(first) for slot in slots]
        implied = [
            first if fit or (isinstance(slot, Tensor) and not any(fits)) else "ND"
            for slot, fit in zip(slots, fits, strict=True)
        ]
        values["format"] = first if formats == implied else "_".join(formats)
    return {
        name: value[0] if isinstance(value, list) and len(value) == 1 else value
        for name, value in values.items()
    }


def _spelling(case: Case) -> dict[str, Any]:
    return case.source.spelling if case.source and case.source.format == "atk" else {}


def _parts(slot: Any) -> list[Any] | None:
    if isinstance(slot, OperandList):
        return list(slot.items)
    if not isinstance(slot, Attr) or not slot.type.startswith("list"):
        return None
    kind = slot.type.removeprefix("list_")
    if slot.items:
        return [Attr(type=kind, value=item.value, data=item.data) for item in slot.items]
    return [Attr(type=kind, value=value) for value in slot.value or ()] or None


def _entry(slot: Any, name: str | None, plural: str, spelt: dict[str, Any]) -> AtkConfig:
    if isinstance(slot, Attr):
        kind, dtype = "attr", _ATTR_WORDS.get(slot.type, slot.type)
        values = _range_values(slot.data) if slot.data else "default" if slot.value is None else slot.value
    else:
        kind, dtype = "scalar" if isinstance(slot, Scalar) else "tensor", getattr(slot, "dtype", "float32")
        values = _range_values(slot.data) if hasattr(slot, "data") else "default"
        if hasattr(slot, "dtype") and dtype_name(str(spelt.get("dtype"))) != dtype:
            spelt = {
                key: value for key, value in spelt.items() if key != "dtype"
            }  # the case was edited since
    fields = {
        "type": kind + plural,
        "dtype": _DTYPE_WORDS.get(dtype, dtype),
        "required": True,
        "backward": False,
    }
    shape = list(slot.shape) if isinstance(slot, Tensor) else None
    return AtkConfig(
        **fields | {key: spelt[key] for key in fields if key in spelt},
        name=name or "",
        shape=shape,
        range_values=values,
    )


def _range_values(data: forms.Data | None) -> Any:
    match data:
        case forms.Constant(value):
            return value
        case forms.Uniform(low, high):
            return ["-inf" if low is None else low, "inf" if high is None else high]
        case forms.Normal(mean, std):
            return {"name": "nd", "mean": forms.jsonable(mean), "std": forms.jsonable(std)}
        case forms.Choice(values):
            return list(values)
    return ["null"]
