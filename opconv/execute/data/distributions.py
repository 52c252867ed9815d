"""Random elements for each `data` form. docs/run.md says how each meets each kind of dtype."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.random import Generator

from opconv.execute.data.elements import cast, element_type, elements, real, whole
from opconv.execute.errors import Skip
from opconv.language import tr
from opconv.layouts.strided import Array
from opconv.model import data as forms
from opconv.model.contents import planted_values
from opconv.model.dtypes import DType

# Draws are float64, so a large narrow tensor is filled piece by piece.
_PIECE = 2**20
_MOST_PLANTED = 2048
_UNSTATED = forms.Uniform(-2, 2)


Sampler = Callable[[int], Array]


def sample(data: forms.Data | None, name: str, count: int, random: Generator) -> Array:
    """`count` elements of the dtype `name`, as a flat array."""
    dtype, array_type = element_type(name)
    if dtype.part:
        parts = [sample(data, dtype.part, count, random) for _ in range(2)]
        parts[1][~np.isfinite(parts[1])] = 0
        return np.stack(parts, axis=1).view(array_type).ravel()
    data = data or _UNSTATED
    with np.errstate(all="ignore"):
        sampler = _sampler(data, dtype, random)
        if count <= _PIECE or isinstance(data, forms.Softmax):
            array = sampler(count)
        else:
            array = np.empty(count, array_type)
            for start in range(0, count, _PIECE):
                array[start : start + _PIECE] = sampler(min(_PIECE, count - start))
    if count and (wanted := _wanted(data, dtype)):
        _plant(array, elements(wanted, name), random)
    return array


def _sampler(data: forms.Data, dtype: DType, random: Generator) -> Sampler:
    match data:
        case forms.Uniform():
            return _uniform(data, dtype, random)
        case forms.Constant(value):
            return elements([value], dtype.name).repeat
        case forms.Choice(values):
            choices = elements(values, dtype.name)
            return lambda count: random.choice(choices, count)
    reals = _reals(data, random)
    return lambda count: _fitted(reals(count), dtype)


def _reals(data: forms.Data, random: Generator) -> Sampler:
    def once(parameter: Any) -> float:
        ends = parameter if isinstance(parameter, tuple) else None
        return float(_between(real(ends[0]), real(ends[1]), 1, random)[0]) if ends else real(parameter)

    match data:
        case forms.Normal():
            mean, std = once(data.mean), abs(once(data.std))
            return lambda count: random.normal(mean, std, count)
        case forms.Laplace():
            return lambda count: random.laplace(real(data.mean), abs(real(data.scale)), count)
        case forms.Beta():
            return lambda count: random.beta(real(data.alpha), real(data.beta), count)
        case forms.Triangular():
            peak, low, high = random.random(), real(data.low), real(data.high)
            return lambda count: low + (high - low) * random.triangular(0, peak, 1, count)
        case forms.Bounded():
            function = _SQUASHES[type(data)]
            return lambda count: function(_between(real(data.low), real(data.high), count, random))
    raise Skip(
        tr("only the case's own tool knows the generator {getattr!r}", getattr=getattr(data, "name", ""))
    )


def _softmax(values: Array) -> Array:
    powers: Array = np.exp(values - values.max(initial=-np.inf))
    powers /= powers.sum()
    return powers


_SQUASHES: dict[type, Callable[[Array], Array]] = {
    forms.Relu: lambda values: np.maximum(values, 0),
    forms.Sigmoid: lambda values: 1 / (1 + np.exp(-values)),
    forms.Softmax: _softmax,
    forms.Tanh: np.tanh,
}


def _between(low: float, high: float, count: int, random: Generator) -> Array:
    if math.isfinite(high - low) and low <= high:
        return random.uniform(low, high, count)
    share = random.random(count)
    return low * (1 - share) + high * share


def _fitted(values: Array, dtype: DType) -> Array:
    """Real numbers, cut to what the dtype holds."""
    if dtype.kind == "bool":
        return cast(np.trunc(values), "bool")
    high = np.nextafter(float(dtype.high), 0) if dtype.kind == "int" and dtype.bits == 64 else dtype.high
    values = np.clip(values, dtype.low, high)
    if dtype.kind == "int":
        values = np.nan_to_num(values).astype(dtype.widest)
    return cast(values, dtype.name)


def _uniform(data: forms.Uniform, dtype: DType, random: Generator) -> Sampler:
    if dtype.kind == "int" and not data.truncate:
        first, last = _integer_bounds(data, dtype)
        wide = np.dtype(dtype.widest)
        return lambda count: cast(random.integers(first, last, count, wide, endpoint=True), dtype.name)
    low, high = _bound(data.low, dtype.low), _bound(data.high, dtype.high)
    if dtype.kind == "bool":
        if data.truncate or low <= 0 < 1 <= high:
            return lambda count: random.random(count) < 0.5
        return lambda count: _between(low, high, count, random) != 0
    if dtype.kind == "int":
        return lambda count: _fitted(_between(low, high, count, random), dtype)
    if dtype.name == "float8_e8m0":  # it holds only positive powers of two
        low = low if low > 0 and data.low is not None else 2.0**-3
        high = high if high > low and data.high is not None else 2.0**7
    low, high = (min(max(bound, dtype.low), dtype.high) for bound in (low, high))
    if data.include_bounds and low <= 0.99 * dtype.low < 0.99 * dtype.high <= high and 16 <= dtype.bits < 64:
        # As in TTK: an even draw over the whole range would give only enormous values.
        most = int(math.log10(dtype.high))
        return lambda count: cast(
            random.uniform(-1, 1, count) * 10.0 ** random.integers(-most, most, count, endpoint=True),
            dtype.name,
        )

    def floats(count: int) -> Array:
        values = cast(_between(low, high, count, random), dtype.name)
        if data.low_open or data.high_open:  # rounding may reach an end
            wide = values.astype(np.float64)
            values[(data.low_open & (wide <= low)) | (data.high_open & (wide >= high))] = low / 2 + high / 2
        return values

    return floats


def _bound(stated: forms.Number | None, limit: float) -> float:
    value = math.inf if stated is None else real(stated)
    return 0.0 if math.isnan(value) else limit if math.isinf(value) else value


def _integer_bounds(data: forms.Uniform, dtype: DType) -> tuple[int, int]:
    low, high = (
        bound if isinstance(bound, int | float) else limit if bound is None else whole(bound, dtype)
        for bound, limit in ((data.low, dtype.low), (data.high, dtype.high))
    )
    first = whole(math.floor(low) + 1 if data.low_open else math.ceil(low), dtype)
    last = whole(math.ceil(high) - 1 if data.high_open else math.floor(high), dtype)
    return min(first, last), last


def _wanted(data: forms.Data, dtype: DType) -> list[Any]:
    """The values that must appear, with bounds as the dtype holds them."""
    if isinstance(data, forms.Uniform) and dtype.name == "float8_e8m0":
        data = replace(data, include_bounds=False)
    elif isinstance(data, forms.Uniform) and dtype.kind == "int" and data.include_bounds:
        low, high = _integer_bounds(data, dtype)
        data = replace(data, low=None if data.low is None else low, high=None if data.high is None else high)
    return planted_values(data)


def _plant(array: Array, wanted: Array, random: Generator) -> None:
    """Overwrite random places; in a large tensor about a quarter of them, as TTK does."""
    distinct = wanted[list({value.tobytes(): place for place, value in enumerate(wanted)}.values())]
    if array.size < distinct.size:
        distinct = random.choice(distinct, array.size, replace=False)
    each = min(max(array.size // (4 * distinct.size), 1), _MOST_PLANTED)
    array[random.choice(array.size, each * distinct.size, replace=False)] = distinct.repeat(each)
