"""How the values of an operand or attribute are made."""

import math
from typing import Any, Literal

from msgspec import Struct

# Non-finite numbers are strings in memory as in the file, so that a case holding NaN equals itself.
Number = int | float | Literal["inf", "-inf", "nan"]
NON_FINITE = ("inf", "-inf", "nan")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) or value in NON_FINITE


def number(value: float) -> Number:
    """A Python number in the model's form. `float(x)` is the way back."""
    if isinstance(value, float) and not math.isfinite(value):
        return "nan" if math.isnan(value) else "inf" if value > 0 else "-inf"
    return value


def jsonable(value: Any) -> Any:
    """A nested value with lists for tuples and strings for non-finite numbers."""
    if isinstance(value, float):
        return number(value)
    if isinstance(value, list | tuple):
        return [jsonable(item) for item in value]
    if isinstance(value, dict):
        return {str(key): jsonable(item) for key, item in value.items()}
    return value


class Record(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    pass


class Distribution(Record, frozen=True, tag_field="dist", tag=str.lower):
    pass


class Uniform(Distribution, frozen=True):
    """Evenly drawn from `low` to `high`. An omitted bound is the dtype's finite limit."""

    low: Number | None = None
    high: Number | None = None
    low_open: bool = False
    high_open: bool = False
    truncate: bool = False
    include_bounds: bool = False
    include: tuple[Number, ...] = ()


class Normal(Distribution, frozen=True):
    """A pair for `mean` or `std` is a range from which that parameter is drawn once."""

    mean: Number | tuple[Number, Number]
    std: Number | tuple[Number, Number]


class Constant(Distribution, frozen=True):
    """Every element is `value`, except those that `include` plants."""

    value: bool | Number
    include: tuple[Number, ...] = ()


class Values(Distribution, frozen=True):
    """The elements themselves, as a nested list."""

    values: list[Any]


class File(Distribution, frozen=True):
    """The stored elements are in a file."""

    path: str


class Choice(Distribution, frozen=True):
    """Each element is one of `values`."""

    values: list[Any]


class Laplace(Distribution, frozen=True):
    mean: Number
    scale: Number


class Beta(Distribution, frozen=True):
    alpha: Number
    beta: Number


class Bounded(Distribution, frozen=True):
    low: Number
    high: Number


class Triangular(Bounded, frozen=True):
    """From `low` to `high`, around one peak that is drawn uniformly."""


class Relu(Bounded, frozen=True):
    """max(0, u) for u uniform from `low` to `high`."""


class Sigmoid(Bounded, frozen=True):
    """The logistic function of values uniform from `low` to `high`."""


class Softmax(Bounded, frozen=True):
    """The softmax, over the whole tensor, of values uniform from `low` to `high`."""


class Tanh(Bounded, frozen=True):
    """The hyperbolic tangent of values uniform from `low` to `high`."""


class Custom(Distribution, frozen=True):
    """A generator that only the case's own tool knows."""

    name: str
    params: dict[str, Any] = {}


# An input that a TTK hook builds on the device. Its unknown sizes are -1 in `dynamic` and 1 in `shape`.
BUILT_ON_DEVICE = Custom("npu_preprocess")

Data = (
    Uniform | Normal | Constant | Values | File | Choice | Laplace | Beta
    | Triangular | Relu | Sigmoid | Softmax | Tanh | Custom
)  # fmt: skip
