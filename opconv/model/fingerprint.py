"""Digests that are equal for cases that run the same test. They may change between releases."""

from collections.abc import Iterable
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

from opconv.model.case import Attr, Case, Operand, OperandList, Reference, Scalar, Tensor, call_order
from opconv.model.codec import to_json
from opconv.model.data import Constant, Data, File, Uniform, Values
from opconv.model.names import operator_key
from opconv.model.walk import members

_FIXED = frozenset({Constant, Values, File, type(None)})


class Fingerprint(NamedTuple):
    """Duplicates agree in the three digests. Near duplicates agree in `call` and in any stated `outputs`."""

    call: bytes
    outputs: bytes | None
    judging: bytes


def fingerprint(case: Case, setting: object = None) -> Fingerprint:
    """`setting` is whatever else tells two runs of the case apart, such as the chip of its folder."""
    # The sort is stable, so attributes without a name keep their order.
    attrs = [_attr(attr) for attr in sorted(case.attrs, key=_name)] if case.attrs else ()
    call = (case.level, operator_key(case.op), _operands(case.inputs), attrs)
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
    outputs = None if case.outputs is None else _digest(to_json(_operands(case.outputs)))
    return Fingerprint(_digest(to_json(call)), outputs, _shared_digest(to_json(judging)))


def draws_random_data(case: Case) -> bool:
    for item in members(case.inputs):
        if type(getattr(item, "data", None)) not in _FIXED:
            return True
    drawn = [attr.data for attr in case.attrs]
    drawn += [item.data for attr in case.attrs for item in attr.items or ()]
    return not _FIXED.issuperset(map(type, drawn))


def _digest(text: bytes) -> bytes:
    return blake2b(text, digest_size=16).digest()


# The cases of a file are mostly judged alike, and then hold one object between them.
_shared_digest = lru_cache(64)(_digest)


def _operands(operands: Iterable[Operand]) -> list[Any]:
    parts: list[Any] = []
    for x in operands:
        if type(x) is Tensor:
            flags = x.const, x.mutated, x.requires_grad, x.in_place, x.shape_from_data
            parts.append((x.dtype, x.shape, x.format, x.storage, x.dynamic, _data(x.data), flags))
        elif type(x) is Scalar:
            parts.append((x.dtype, _data(x.data)))
        else:
            parts.append({"items": _operands(x.items)} if type(x) is OperandList else None)
    return parts


def _data(data: Data | None) -> Any:
    if type(data) is Uniform:
        planted = sorted(to_json(_plain(value)) for value in data.include) if data.include else ()
        return _plain(data.low), _plain(data.high), data.low_open, data.high_open, planted
    if type(data) is Constant:
        return _plain(data.value), data.include
    return _plain(data.values) if type(data) is Values else data


def _plain(value: Any) -> Any:
    """1.0 as 1, where a dtype decides the type anyway. Negative zero stays what it is."""
    if type(value) is float and value.is_integer() and (value or str(value) == "0.0"):
        return int(value)
    return list(map(_plain, value)) if type(value) is list else value


def _name(attr: Attr) -> str:
    return attr.name or ""


def _attr(attr: Attr) -> Any:
    if attr.data is None and attr.items is None:
        return attr.name, attr.type, _plain(attr.value) if attr.type.endswith("float") else attr.value
    return attr.name, attr.type, _data(attr.data), attr.items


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
