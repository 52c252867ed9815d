"""Convolution."""

import math
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from opconv.execute.errors import Contradiction
from opconv.execute.references.builtin.common import F, is_float, torch
from opconv.execute.references.builtin.record import Operator
from opconv.execute.references.builtin.windows import SlidingWindow, channels_first, order, window_of
from opconv.language import tr
from opconv.model.case import Case


class _Plan(NamedTuple):
    """A convolution's geometry: the permutations of x and the filter to channels first, and of y from it."""

    x: list[int]
    filter: list[int]
    y: list[int]
    window: SlidingWindow


def _plan(
    x: Any,
    filter: Any,
    strides: Any,
    pads: Any,
    dilations: Any,
    groups: int,
    data_format: str,
    pad_mode: str,
    case: Case,
) -> _Plan:
    first = channels_first(len(data_format))
    operands = (*case.inputs[:2], (case.outputs or case.inputs)[0])
    x_format, filter_format, y_format = (getattr(operand, "format", "ND") for operand in operands)
    x_format = data_format if x_format == "ND" else x_format
    y_format = x_format if y_format == "ND" else y_format
    filter_format = first if filter_format == "ND" and x_format == first else filter_format
    axes = order(x_format, first), order(filter_format, first), order(first, y_format)
    if filter.ndim != len(first):
        raise Contradiction(
            tr(
                "the filter's shape {shape} does not fit the format {filter_format}",
                shape=list(filter.shape),
                filter_format=filter_format,
            )
        )
    filters, channels, *kernel = (filter.shape[axis] for axis in axes[1])
    window = window_of(x.shape, x_format, kernel, strides, dilations, pads, pad_mode)
    if groups < 1 or filters % groups or x.shape[axes[0][1]] != channels * groups:
        raise Contradiction(
            tr(
                "x {shape} and the filter {other_shape} do not fit groups={groups}",
                shape=list(x.shape),
                other_shape=list(filter.shape),
                groups=groups,
            )
        )
    return _Plan(*axes, window)


def _needs_float64(x: Any, filter: Any) -> bool:
    """Integers are multiplied as floats, which is far quicker, and exact while every sum stays small."""
    if is_float(x) or 0 in (*x.shape, *filter.shape):
        return False
    largest = [max(-int(one.min()), int(one.max())) for one in (x, filter)]
    return bool(math.prod(largest) * math.prod(filter.shape[1:]) >= 2**24)


def _convolve(x: Any, filter: Any, bias: Any, scale: Any, groups: int, plan: _Plan) -> Any:
    x, filter = x.transpose(plan.x), filter.transpose(plan.filter)
    dtype = np.result_type(x, np.float64 if _needs_float64(x, filter) else np.float32)
    batch, filters, channels, counts = len(x), len(filter), filter.shape[1], plan.window.counts(x.shape[2:])
    y = np.zeros((batch, groups, filters // groups, math.prod(counts)), dtype)
    for place, met in plan.window.taps(x, 0):
        weights = filter[(..., *place)].astype(dtype).reshape(groups, filters // groups, channels)
        y += weights @ met.astype(dtype, order="C").reshape(batch, groups, channels, math.prod(counts))
    result = y.reshape(batch, filters, math.prod(counts))
    result = result if scale is None else result * scale.reshape(-1, 1)
    result = result if bias is None else result + bias.reshape(-1, 1)
    return result.reshape(batch, filters, *counts).transpose(plan.y)


def _torch_convolve(x: Any, filter: Any, bias: Any, scale: Any, groups: int, plan: _Plan) -> Any:
    x, filter = x.permute(plan.x), filter.permute(plan.filter)
    dtype = torch.float64 if _needs_float64(x, filter) else torch.promote_types(x.dtype, torch.float32)
    window, conv = plan.window, F.conv2d if x.ndim == 4 else F.conv3d
    y = conv(
        window.pad_tensor(x.to(dtype), 0), filter.to(dtype), None, window.strides, 0, window.dilations, groups
    )
    y = y.movedim(1, -1)
    y = y if scale is None else y * scale.flatten()
    return (y if bias is None else y + bias.flatten()).movedim(-1, 1).permute(plan.y)


def _conv2d(
    side: Any,
    x: Any,
    filter: Any,
    bias: Any = None,
    *,
    strides: Any,
    pads: Any = (0,),
    dilations: Any = (1,),
    groups: int = 1,
    data_format: str = "NCHW",
    pad_mode: str = "SPECIFIC",
    case: Case,
) -> Any:
    plan = _plan(x, filter, strides, pads, dilations, groups, data_format, pad_mode, case)
    return side(x, filter, bias, None, groups, plan)


def _conv3d(
    side: Any,
    x: Any,
    filter: Any,
    bias: Any = None,
    scale: Any = None,
    *,
    strides: Any,
    pads: Any = (0,),
    dilations: Any = (1,),
    groups: int = 1,
    data_format: str = "NCDHW",
    pad_mode: str = "SPECIFIC",
    case: Case,
) -> Any:
    plan = _plan(x, filter, strides, pads, dilations, groups, data_format, pad_mode, case)
    return side(x, filter, bias, scale, groups, plan)


convolution = partial(
    Operator,
    lists="strides pads dilations",
    ignores="enable_hf32",
    also_gives="int32 float16 bfloat16",  # of quantised operands
    only={"offset_x": (0,), "pad_mode": ("SPECIFIC", "SAME", "VALID")},
)

OPERATORS = [
    convolution("conv2d", partial(_conv2d, _convolve), partial(_conv2d, _torch_convolve)),
    convolution("conv3dv2", partial(_conv3d, _convolve), partial(_conv3d, _torch_convolve)),
]
