"""A bound API case as the arguments that its tool passes to `aclnnXxxGetWorkspaceSize`."""

from enum import Enum
from typing import Any, Final, NamedTuple

from msgspec import UNSET

from opconv.model.case import Absent, Attr, AttrItem, Case, Operand, OperandList, Scalar, Tensor
from opconv.model.data import NON_FINITE, Constant, Uniform
from opconv.model.walk import members
from opconv.operators.declared.signature import Parameter, Signature


class Missing(Enum):
    UNKNOWN = "unknown"


UNKNOWN: Final = Missing.UNKNOWN


class Unknowns(NamedTuple):
    """The parameters, by their names in the signature, that may not reach the API as the case states them.

    Nothing is known of `arguments`, not even whether they are null. Of `formats` the tensors' formats are
    unknown, and of `values` the values of scalars and attributes, and the lengths of arrays.
    """

    arguments: frozenset[str] = frozenset()
    formats: frozenset[str] = frozenset()
    values: frozenset[str] = frozenset()


class TensorArgument(NamedTuple):
    """Any field may be `UNKNOWN`. `strides` is None for a dense tensor."""

    dtype: Any = UNKNOWN
    shape: Any = UNKNOWN
    format: Any = UNKNOWN
    stored_shape: Any = UNKNOWN
    strides: Any = UNKNOWN
    offset: Any = UNKNOWN


class ScalarArgument(NamedTuple):
    dtype: Any
    value: Any


# One entry for each parameter: None for a null pointer, `UNKNOWN`, one of the two above, a plain value,
# or a list of these.
Arguments = list[Any]
_ANY_TENSOR = TensorArgument()


def arguments_of(case: Case, signature: Signature, unknowns: Unknowns) -> Arguments:
    stated: dict[str | None, Operand | Attr] = {attr.name: attr for attr in case.attrs}
    for operand in (*(case.outputs or ()), *case.inputs):
        stated[operand.name] = operand
    from_atk = case.source is not None and case.source.format == "atk"
    # ATK passes a format only through a plugin, which also decides which tensors get it.
    labelled = from_atk and any(type(one) is Tensor and one.format != "ND" for one in members(case.inputs))
    arguments: Arguments = []
    for parameter in signature.parameters:
        name = parameter.name
        given = stated.get(name)
        if name in unknowns.arguments:
            arguments.append(UNKNOWN)
        elif given is None:
            allocated = parameter.role == "output" and not parameter.optional and not parameter.is_list
            arguments.append(_ANY_TENSOR if allocated else UNKNOWN)
        elif isinstance(given, Attr):
            arguments.append(UNKNOWN if name in unknowns.values else _attribute(given, parameter))
        elif parameter.kind != "attr" and _fits(given, parameter):
            any_format = labelled or name in unknowns.formats
            arguments.append(_operand(given, from_atk, any_format, name in unknowns.values))
        else:
            arguments.append(UNKNOWN)
    return arguments


def _fits(operand: Operand, parameter: Parameter) -> bool:
    kinds = (Absent, Tensor if parameter.kind == "tensor" else Scalar)
    if type(operand) is OperandList:
        return parameter.is_list and all(type(item) in kinds for item in operand.items)
    return type(operand) is Absent or (type(operand) in kinds and not parameter.is_list)


def _operand(operand: Operand, from_atk: bool, any_format: bool, any_value: bool) -> Any:
    if type(operand) is Tensor:
        dtype, shape, storage = operand.dtype or UNKNOWN, operand.shape, operand.storage
        # An aclTensor is made with one format, which is both the view's and the storage's.
        format = UNKNOWN if any_format else operand.stored_format
        if from_atk:  # how it stores a tensor is an option of the run, and no part of the case
            made_empty = shape == (0,) and operand.data is None  # by "null", which leaves the shape open
            return TensorArgument(dtype, UNKNOWN if made_empty else shape, format)
        if storage is None:
            return TensorArgument(dtype, shape, format, shape, None, 0)
        return TensorArgument(dtype, shape, format, operand.stored_shape, storage.strides, storage.offset)
    if type(operand) is Scalar:
        return ScalarArgument(operand.dtype or UNKNOWN, UNKNOWN if any_value else _fixed(operand.data))
    if type(operand) is OperandList:
        return [_operand(item, from_atk, any_format, any_value) for item in operand.items]
    return None


def _fixed(data: Any) -> Any:
    """The one number that a distribution yields, or `UNKNOWN`."""
    if type(data) is Constant and not data.include:
        return _number(data.value)
    if type(data) is Uniform and data.low is not None and data.low == data.high and not data.include:
        return _number(data.low)
    return UNKNOWN


def _number(value: Any) -> Any:
    return value if isinstance(value, int | float) else float(value) if value in NON_FINITE else UNKNOWN


def _attribute(attr: Attr, parameter: Parameter) -> Any:
    kind = parameter.type or ""
    if not kind.startswith("list_"):
        return _plain(attr, kind)
    if attr.value is None:
        return None
    items = [AttrItem(value) for value in attr.value] if type(attr.value) is list else attr.items
    return UNKNOWN if items is None else [_plain(item, kind[5:]) for item in items]


def _plain(stated: Attr | AttrItem, kind: str) -> Any:
    """A value of another kind than the parameter's is unknown: the tool may convert it or refuse it."""
    value = _fixed(stated.data) if stated.value is UNSET else stated.value
    if kind == "string":
        return value if value is None or type(value) is str else UNKNOWN
    if kind == "dtype":
        return value if type(value) in (int, str) else UNKNOWN
    value = _number(value)
    if kind == "float":
        return float(value) if value is not UNKNOWN and not 2**63 < abs(value) < float("inf") else UNKNOWN
    fits = kind in ("int", "bool") and isinstance(value, int) and -(2**63) <= value < 2**63
    return UNKNOWN if not fits else bool(value) if kind == "bool" else int(value)
