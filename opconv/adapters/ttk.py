"""A TTK golden or input function, called for a case of msOpST or ATK."""

from __future__ import annotations

import importlib
import inspect
from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np

from opconv.adapters.arrays import (
    assign,
    cast,
    dtype_of,
    each,
    is_array,
    is_torch,
    leaves,
    to_torch,
)
from opconv.adapters.descriptions import as_declared, tensor_dtype, tensor_value
from opconv.adapters.loading import beside, located


def _called(folder: Path, plugin: Mapping[str, Any], args: Sequence[Any], keywords: Mapping[str, Any]) -> Any:
    path = located(folder, plugin["file"])
    with beside(path, {}) as load:
        function: Any = reduce(getattr, plugin["function"].split("."), load(path))
        declared = inspect.signature(function).parameters
        if all(one.kind is not one.VAR_KEYWORD for one in declared.values()):
            keywords = {key: value for key, value in keywords.items() if key in declared}
        placed = [key for key, one in declared.items() if one.kind is one.POSITIONAL_OR_KEYWORD][: len(args)]
        return function(*args, **{key: value for key, value in keywords.items() if key not in placed})


def _slots(names: Sequence[Any], given: Mapping[str, Any], fact: Any) -> tuple[Any, ...]:
    return tuple(
        _slots(name, given, fact) if isinstance(name, list) else fact(given[name]) if name in given else None
        for name in names
    )


def expectation(folder: Path, call: Mapping[str, Any], given: Mapping[str, Any]) -> list[Any]:
    """`given` are the keywords of msOpST, in which a tensor is a dict."""
    inputs = _slots(call["inputs"], given, tensor_value)
    keywords = {key: given[name] for key, name in call["attributes"].items() if name in given}
    keywords.update(call["context"], golden_mode="Enable")
    for side in ("input", "output"):
        names = call[f"{side}s"]
        keywords[f"{side}_dtypes"] = _slots(names, given, tensor_dtype)
        keywords[f"{side}_ori_shapes"] = _slots(names, given, lambda one: tuple(one["shape"]))
        keywords[f"{side}_formats"] = keywords[f"{side}_ori_formats"] = _slots(
            names, given, lambda one: one["format"]
        )
    try:
        results = _called(folder, call["golden"], inputs, keywords)
    except (TypeError, RuntimeError):  # many goldens were only ever run widened, and cannot take bfloat16
        if "bfloat16" not in leaves(keywords["input_dtypes"]):
            raise
        wide = each(lambda one: cast(one, "float32") if dtype_of(one) == "bfloat16" else one, inputs)
        results = _called(folder, call["golden"], wide, keywords)
    return as_declared(results, [given.get(name) for name in leaves(call["outputs"])])


def _api_call(call: Mapping[str, Any], outputs: Mapping[str, Any], data: Any) -> tuple[list[Any], Any]:
    torch = importlib.import_module("torch")

    def blank(output: Any) -> Any:
        if isinstance(output, list):
            return [blank(one) for one in output]
        return output and torch.ones(output["shape"]).to(getattr(torch, output["dtype"]))

    def scalar(value: Any, dtype: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return [scalar(item, dtype[place]) for place, item in enumerate(value)]
        return value if value is None else torch.tensor(value, dtype=getattr(torch, dtype))

    given, args = dict(data.kwargs), []
    for name in call["parameters"]:
        value = blank(outputs[name]) if name in outputs else given[name]
        args.append(scalar(value, call["scalars"][name]) if name in call["scalars"] else value)
    tensors = [args[place] for place, name in enumerate(call["parameters"]) if name in call["tensors"]]
    keywords = {
        **call["context"],
        "tensor_dtypes": each(dtype_of, tuple(tensors)),
        "tensor_formats": tuple(call["tensors"].values()),
        "scalar_dtypes": tuple(call["scalars"].values()),
        "use_numpy": False,
        "use_torch": True,
    }
    return args, keywords


def customize(folder: Path, call: Mapping[str, Any], outputs: Mapping[str, Any], data: Any) -> None:
    """Let the input function change the tensors of ATK's `input_data`."""
    if "input" in call:
        args, keywords = _api_call(call, outputs, data)
        result = _called(folder, call["input"], args, {**keywords, "input_ranges": call["ranges"]})
        slots = list(leaves([data.kwargs[name] for name in call["tensors"] if name not in outputs]))
        for place, value in enumerate(leaves(result)):
            if value is not None:
                assign(slots[place], to_torch(value).expand(slots[place].shape))


def golden(folder: Path, call: Mapping[str, Any], outputs: Mapping[str, Any], data: Any) -> Any:
    """ATK allocates the API's outputs like these results, so they get the row's dtypes and shapes."""
    args, keywords = _api_call(call, outputs, data)
    blanks = [args[call["parameters"].index(name)] for name in call["results"]]
    shapes = each(lambda one: one.new_empty(one.shape), blanks)
    results = iter(leaves(_called(folder, call["golden"], args, keywords)))

    def result(like: Any) -> Any:
        if isinstance(like, list):
            return [result(one) for one in like]
        value = next(results, None)
        if like is None or value is None:
            return None
        value = value if is_torch(value) else to_torch(value if is_array(value) else np.asarray(value))
        return (value.reshape(like.shape) if value.numel() == like.numel() else value).to(like.dtype)

    found = [one for one in map(result, shapes) if one is not None]
    return found[0] if len(found) == 1 and not isinstance(found[0], list) else tuple(found)
