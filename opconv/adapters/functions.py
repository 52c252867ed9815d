"""A function or layer of torch as a reference, called as ATK calls it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import reduce
from pathlib import Path
from typing import Any

import torch

from opconv.adapters.arrays import each, leaves, to_torch
from opconv.adapters.descriptions import as_declared, tensor_value
from opconv.adapters.rows import ConvertedRow

Parameters = list[tuple[Any, Any]]


def torch_named(name: str) -> Any:
    return reduce(getattr, name.strip().split(".")[1:], torch)


def parameters(row: ConvertedRow) -> Parameters:
    """Each argument's name, if it has one, and its value."""
    pairs = []
    for argument in row.call["arguments"]:
        value = each(to_torch, row.value(argument))
        pairs.append(
            (argument.get("name"), getattr(torch, value) if argument.get("as") == "dtype" else value)
        )
    return pairs


def wider(value: Any) -> Any:
    return each(lambda one: one.float() if one.dtype in (torch.float16, torch.bfloat16) else one, value)


def outputs(row: ConvertedRow, widened: bool) -> Any:
    function, given = torch_named(row.call["function"]), parameters(row)
    given = wider(given) if widened else given
    torch.manual_seed(row.seed)
    if isinstance(function, type):
        built = row.call.get("constructor_args", 0)
        function, given = _called(function, given[:built]), given[built:]
    elif row.call["function"].startswith("torch.Tensor."):
        given[0] = None, given[0][1]
    result, chosen = _called(function, given), row.call.get("result")
    if chosen is not None:
        return given[chosen][1] if isinstance(chosen, int) else dict(given)[chosen]
    return given[0][1] if result is None else result  # it worked in place


def expectation(folder: Path, call: Mapping[str, Any], keywords: Mapping[str, Any]) -> list[Any]:
    """For msOpST, which passes each tensor as a dict under its name."""
    given = dict(keywords)
    for place, name in enumerate(leaves(call["inputs"])):
        given[str(place)] = tensor_value(keywords[name]) if name in keywords else None
    row = ConvertedRow("", folder, call, given)
    return as_declared(outputs(row, call["widens"]), [keywords.get(name) for name in leaves(call["outputs"])])


def _called(function: Any, given: Parameters) -> Any:
    return function(
        *(value for key, value in given if not key), **{key: value for key, value in given if key}
    )
