"""Digests that are equal for cases that run the same test. They may change between releases."""

from collections.abc import Iterable
from hashlib import blake2b
from typing import Any, NamedTuple

from opconv.model.case import (
    Attr,
    Case,
    Operand,
    Reference,
    Scalar,
    Tensor,
    call_order,
    members,
    operator_key,
)
from opconv.model.codec import to_json
from opconv.model.data import Constant, Data, File, Uniform, Values


class Fingerprint(NamedTuple):
    """Duplicates agree in the three digests. Near duplicates agree in `call` and in any stated `outputs`."""

    call: bytes
    outputs: bytes | None
    judging: bytes


def fingerprint(case: Case, setting: object = None) -> Fingerprint:
    """`setting` is whatever else tells two runs of the case apart, such as the chip of its folder."""
    unnamed = [_attr(attr) for attr in case.attrs if attr.name is None]
    named = {attr.name: _attr(attr) for attr in case.attrs if attr.name is not None}
    if len(unnamed) + len(named) < len(case.attrs):  # a name is given twice
        unnamed = list(map(_attr, case.attrs))
    call = (case.level, operator_key(case.op), _operands(case.inputs), unnamed, sorted(named.items()))
    judging = (
        case.compare and (case.compare.method, sorted(case.compare.params.items()), case.compare.per_output),
        _reference(case.reference),
        sorted(case.chips),
        case.enabled,
        case.expect,
        case.backward,
        case.call and _order(case),
        # A kernel takes its operands by position; elsewhere a name may be a keyword.
        case.level != "kernel" and [operand.name for operand in case.inputs],
        case.level == "kernel" and [_truncates(item) for item in members(case.inputs)],
        setting,
    )
    outputs = None if case.outputs is None else _digest(_operands(case.outputs))
    return Fingerprint(_digest(call), outputs, _digest(judging))


def draws_random_data(case: Case) -> bool:
    drawn = [getattr(item, "data", None) for item in members(case.inputs)]
    drawn += [attr.data for attr in case.attrs]
    drawn += [item.data for attr in case.attrs for item in attr.items or ()]
    return any(not isinstance(data, Constant | Values | File | None) for data in drawn)


def _digest(value: Any) -> bytes:
    return blake2b(to_json(value), digest_size=16).digest()


def _operands(operands: Iterable[Operand]) -> list[Any]:
    return [
        (
            *(x.dtype, x.shape, x.format, x.storage, x.dynamic, _data(x.data)),
            *(x.const, x.mutated, x.requires_grad, x.in_place, x.shape_from_data),
        )
        if isinstance(x, Tensor)
        else (x.dtype, _data(x.data))
        if isinstance(x, Scalar)
        else {"items": _operands(x.items)}
        if hasattr(x, "items")
        else None
        for x in operands
    ]


def _data(data: Data | None) -> Any:
    if isinstance(data, Uniform):
        planted = sorted(to_json(_plain(value)) for value in data.include) if data.include else ()
        return _plain(data.low), _plain(data.high), data.low_open, data.high_open, planted
    if isinstance(data, Constant):
        return _plain(data.value), data.include
    return _plain(data.values) if isinstance(data, Values) else data


def _plain(value: Any) -> Any:
    """1.0 as 1, where a dtype decides the type anyway. Negative zero stays what it is."""
    if type(value) is float and value.is_integer() and (value or str(value) == "0.0"):
        return int(value)
    return list(map(_plain, value)) if type(value) is list else value


def _attr(attr: Attr) -> Any:
    if attr.data is None and attr.items is None:
        return attr.type, _plain(attr.value) if attr.type.endswith("float") else attr.value
    return attr.type, _data(attr.data), attr.items


def _reference(reference: Reference | None) -> Any:
    if reference is None:
        return None
    params = reference.params
    # Where a plugin is the reference, what is not a dotted name is only the case's title.
    if "function" in params and ("." not in str(params["function"]) or " " in str(params["function"])):
        params = {**params, "function": None}
    return reference.kind, reference.target, reference.arrays, sorted(params.items())


def _order(case: Case) -> list[tuple[str, int]] | None:
    """The order of what is passed by position, unless it is the plain one."""
    order = [(side, at) for side, at in call_order(case) if side != "attrs" or case.attrs[at].name is None]
    return None if order == sorted(order, key=lambda step: ("iao".index(step[0][0]), step[1])) else order


def _truncates(item: Operand) -> bool:
    return isinstance(item, Tensor) and isinstance(item.data, Uniform) and item.data.truncate
