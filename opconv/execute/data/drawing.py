"""A case's values, which depend on the case and the run's seed alone."""

import hashlib
import math
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.random import PCG64, Generator

from opconv.execute.cases import Origin
from opconv.execute.data.call import Call
from opconv.execute.data.distributions import sample
from opconv.execute.data.elements import cast, element_type, elements, name_of
from opconv.execute.data.storage import convertible, is_view, pack, unpack
from opconv.execute.errors import Broken, Contradiction
from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.elements import byte_count, from_device_bytes
from opconv.layouts.npy import parse_npy
from opconv.layouts.strided import Array
from opconv.model.case import Attr, Case, Operand, OperandList, Scalar, Tensor
from opconv.model.data import Choice, Constant, Data, File, Values, is_number, number
from opconv.model.walk import groups_of, leaves, map_members, map_tensors, members

_ATTR_DTYPES = {"int": "int64", "bool": "bool"}


def case_seed(case: Case, seed: int, purpose: str) -> int:
    """64 bits from the run's seed and the case's own, or its name where it has none."""
    key = repr((purpose, seed, case.name if case.seed is None else case.seed)).encode()
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), "big")


def pin(case: Case, seed: int = 0) -> Case:
    """The case with a fixed value for each attribute and scalar that is drawn at run time."""
    drawn = any(attr.data or attr.items is not None for attr in case.attrs) or any(
        type(member) is Scalar and not _is_fixed(member.data) for member in members(case.inputs)
    )
    if not drawn:
        return case
    random = Generator(PCG64(case_seed(case, seed, "parameters")))

    def operand(one: Any) -> Any:
        if isinstance(one, Scalar) and not _is_fixed(one.data):
            return replace(one, data=Constant(_one(one.data, one.dtype or "float32", random)))
        return one

    def attr(one: Attr) -> Attr:
        dtype = _ATTR_DTYPES.get(one.type.removeprefix("list_"), "float32")
        if one.items is not None:
            values = [_one(item.data, dtype, random) if item.data else item.value for item in one.items]
            return replace(one, items=None, value=values)
        return replace(one, data=None, value=_one(one.data, dtype, random)) if one.data else one

    return replace(case, inputs=map_members(operand, case.inputs), attrs=tuple(map(attr, case.attrs)))


def _is_fixed(data: Data | None) -> bool:
    return type(data) is Constant and not data.include


def _one(data: Data | None, dtype: str, random: Generator) -> Any:
    if isinstance(data, Choice | Values):
        values = list(leaves(data.values))
        if not values:
            raise Contradiction(tr("a value is to be chosen from an empty list"))
        return values[random.integers(len(values))]
    return number(_python_number(sample(data, dtype, 1, random)))


def draw(case: Case, origin: Origin, seed: int) -> Call:
    case, groups = pin(case, seed), groups_of(case)
    if any(getattr(member, "storage", None) for member in members((*case.inputs, *(case.outputs or ())))):
        case = map_tensors(lambda tensor: convertible(tensor, groups), case)
    random = Generator(PCG64(case_seed(case, seed, "tensors")))

    def both_forms(operand: Operand) -> tuple[Any, Any]:
        if isinstance(operand, OperandList):
            pairs = [both_forms(item) for item in operand.items]
            return [pair[0] for pair in pairs], [pair[1] for pair in pairs]
        if isinstance(operand, Scalar):
            return (value := scalar_value(operand)), value
        if not isinstance(operand, Tensor):
            return None, None
        dtype, data = element_type(operand.dtype)[0].name, operand.data
        if isinstance(data, File):
            stored = read_tensor(origin, data.path, dtype, operand.stored_shape)
        elif isinstance(data, Values):
            stored = _listed(data, dtype, operand.stored_shape)
        elif is_view(operand):
            stored = sample(data, dtype, math.prod(operand.stored_shape), random).reshape(
                operand.stored_shape
            )
        else:
            logical = sample(data, dtype, math.prod(operand.shape), random).reshape(operand.shape)
            return logical, pack(logical, operand, groups)
        return unpack(stored, operand, groups), stored

    pairs = [both_forms(operand) for operand in case.inputs]
    return Call(case, [pair[0] for pair in pairs], [pair[1] for pair in pairs])


def scalar_value(scalar: Scalar) -> Any:
    assert isinstance(scalar.data, Constant)
    value = scalar.data.value
    if scalar.dtype is None:
        return float(value) if isinstance(value, str) else value
    return _python_number(elements([value], scalar.dtype))  # rounded, as the device will get it


def _python_number(one: Array) -> Any:
    exact = element_type(name_of(one.dtype))[0].kind in ("int", "bool")
    return (one if exact else cast(one, "float64")).item()


def _listed(data: Values, dtype: str, shape: tuple[int, ...]) -> Array:
    values = list(leaves(data.values)) if math.prod(shape) else []
    if not all(map(is_number, values)):
        raise Contradiction(tr("a tensor's values hold something that is not a number"))
    array = elements(values, dtype)
    if array.size == math.prod(shape):
        return array.reshape(shape)
    try:
        return np.broadcast_to(array.reshape(np.shape(data.values)), shape).copy()
    except ValueError:
        raise Contradiction(
            tr("{size} values are given for a tensor of shape {shape}", size=array.size, shape=list(shape))
        ) from None


def read_tensor(origin: Origin, name: str, dtype: str, shape: tuple[int, ...]) -> Array:
    """A `.npy` file, or raw device bytes."""
    path, size = origin.file(name), byte_count(dtype, shape)
    if (found := path.stat().st_size) > 16 * math.prod(shape) + 2**16:
        raise Broken(
            tr(
                "{name!r} has {found:,} bytes, but {dtype} {shape} takes {size:,}",
                name=name,
                found=found,
                dtype=dtype,
                shape=list(shape),
                size=size,
            )
        )
    try:
        if path.suffix == ".npy":
            array = parse_npy(path.read_bytes())
            unnamed = array.dtype.type is np.void  # how NumPy saves an extension dtype
            array = array.view(element_type(dtype)[1]) if unnamed else cast(array, dtype)
            return array.reshape(shape).copy()
        return from_device_bytes(path.read_bytes(), dtype, shape, bit_order="big").copy()
    except (LayoutError, ValueError) as error:
        raise Broken(tr("{name!r}: {error}", name=name, error=error)) from error
