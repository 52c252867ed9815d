"""Convolution and pooling. A layout is a format's letters, such as NCHW."""

from typing import Literal

from opconv.language import tr
from opconv.model.case import Shape, Tensor
from opconv.operators.ops.call import OpCall, Unknown, as_shape
from opconv.operators.ops.op import each, ops

_LAYOUTS = {2: ("NCHW", "NHWC"), 3: ("NCDHW", "NDHWC")}
_FILTER_LAYOUTS = {2: ("NCHW", "NHWC", "HWCN"), 3: ("NCDHW", "NDHWC", "DHWCN")}
_CONV_MODES = ("SPECIFIC", "VALID", "SAME", "SAME_UPPER", "SAME_LOWER")
Pads = list[tuple[int, int]]
# Whether ceil mode drops a last window that starts in the padding.
LastWindow = Literal["dropped", "unknown"]


def _letters(dims: int) -> str:
    return "DHW"[-dims:]


def _sizes(shape: Shape, layout: str) -> dict[str, int]:
    if len(shape) != len(layout):
        raise Unknown(tr("a tensor of rank {count} is not {layout}", count=len(shape), layout=layout))
    return dict(zip(layout, shape, strict=True))


def _per_axis(
    call: OpCall, name: str | None, layout: str, dims: int, default: int | None = None
) -> list[int]:
    """A positive number for each spatial axis, from one for all, one each, or one for each of the layout."""
    if name is None:
        return [1] * dims
    values = call.ints(name) if default is None else call.ints(name, default)
    if len(values) == len(layout) > dims:
        if any(value != 1 for letter, value in zip(layout, values, strict=True) if letter in "NC"):
            raise Unknown(tr("{name} spans samples or channels", name=name))
        values = [values[layout.index(letter)] for letter in _letters(dims)]
    values = values * dims if len(values) == 1 else values
    if len(values) != dims or min(values) < 1:
        raise Unknown(tr("{name} is not a positive number for each axis", name=name))
    return values


def _pads(call: OpCall, name: str, dims: int) -> Pads:
    values = call.ints(name, 0)
    values = values * dims if len(values) == 1 else values
    if len(values) not in (dims, 2 * dims) or min(values) < 0:
        raise Unknown(tr("{name} is not a padding for each axis", name=name))
    step = len(values) // dims
    return list(zip(values[::step], values[step - 1 :: step], strict=True))


def _places(
    sizes: list[int],
    window: list[int],
    strides: list[int],
    dilations: list[int],
    pads: Pads,
    ceil: LastWindow | None = None,
) -> list[int]:
    """How often the window fits along each axis."""
    counts = []
    for size, width, stride, dilation, (before, after) in zip(
        sizes, window, strides, dilations, pads, strict=True
    ):
        room = size + before + after - (width - 1) * dilation - 1
        count = (room + (stride - 1 if ceil else 0)) // stride + 1
        if ceil and (count - 1) * stride >= size + before:
            if ceil == "unknown":
                raise Unknown(tr("the last window starts in the padding"))
            count -= 1
        if count < 1 or size < 1 or width < 1:
            raise Unknown(tr("the window does not fit, which some operators answer with an empty tensor"))
        counts.append(count)
    return counts


def _same(sizes: list[int], strides: list[int]) -> list[int]:
    return [-(-size // stride) for size, stride in zip(sizes, strides, strict=True)]


def _check_channels(call: OpCall, weight: str, channels: int, per_group: int, groups: int) -> None:
    if groups < 1 or 0 in (channels, per_group):
        raise Unknown(tr("there are no groups of channels"))
    if channels == per_group * groups:
        return
    if groups == 1 and channels % per_group == 0 and call.case.level == "kernel":
        return  # a kernel may work the groups out by itself
    reason = tr(
        "the input has {channels} channels, but the filter takes {per_group} in each of {groups} groups",
        channels=channels,
        per_group=per_group,
        groups=groups,
    )
    raise call.impossible(weight, reason)


def convolution(call: OpCall, dims: int) -> Shape:
    """A kernel's convolution. Each tensor has its own format; strides and dilations follow the input's."""
    x, weight = call.tensor("x"), call.tensor("filter")
    if x.format not in _LAYOUTS[dims] or weight.format not in _FILTER_LAYOUTS[dims]:
        raise Unknown(tr("the formats do not name the axes"))
    source, taps = _sizes(x.shape, x.format), _sizes(weight.shape, weight.format)
    _check_channels(call, "filter", source["C"], taps["C"], call.integer("groups", 1))
    sizes, window = ([of[letter] for letter in _letters(dims)] for of in (source, taps))
    strides = _per_axis(call, "strides", x.format, dims)
    mode = call.word("pad_mode|padding", _CONV_MODES, "SPECIFIC")
    if mode.startswith("SAME"):
        places = _same(sizes, strides)
    else:
        pads = [(0, 0)] * dims if mode == "VALID" else _pads(call, "pads", dims)
        places = _places(sizes, window, strides, _per_axis(call, "dilations", x.format, dims, 1), pads)
    result = source | {"C": taps["N"]} | dict(zip(_letters(dims), places, strict=True))
    stated = call.case.outputs[0] if call.case.outputs else None
    layout = stated.format if isinstance(stated, Tensor) and stated.format in _LAYOUTS[dims] else x.format
    return tuple(result[letter] for letter in layout)


def torch_convolution(call: OpCall, depthwise: bool = False) -> Shape:
    """A convolution with channels first and PyTorch's parameters, transposed or not."""
    x, weight = call.tensor("input"), call.tensor("weight")
    dims = len(x.shape) - 2
    if not 1 <= dims <= 3 or len(weight.shape) != len(x.shape):
        raise Unknown(tr("the input and the weight are not batches of one rank"))
    if any(tensor.format != "ND" and not tensor.format.startswith("NC") for tensor in (x, weight)):
        raise Unknown(tr("the channels are not first"))
    sizes, window = list(x.shape[2:]), list(weight.shape[2:])
    strides, dilations = (_per_axis(call, name, "", dims, 1) for name in ("stride", "dilation"))
    pads, groups = _pads(call, "padding", dims), x.shape[1] if depthwise else call.integer("groups", 1)
    if not call.flag("transposed"):
        _check_channels(call, "weight", x.shape[1], weight.shape[1], groups)
        return (x.shape[0], weight.shape[0], *_places(sizes, window, strides, dilations, pads))
    places = [
        (size - 1) * stride - sum(pad) + (width - 1) * dilation + extra + 1
        for size, width, stride, dilation, pad, (extra, _) in zip(
            sizes, window, strides, dilations, pads, _pads(call, "output_padding", dims), strict=True
        )
    ]
    if min(*places, groups) < 1:
        raise Unknown(tr("the padding leaves nothing"))
    return (x.shape[0], weight.shape[1] * groups, *places)


def _data_layout(call: OpCall, dims: int, default: str | None) -> str:
    """The layout that `data_format` gives `x`. Operators differ on which wins if its format disagrees."""
    format = call.tensor("x").format
    layout = call.word("data_format", _LAYOUTS[dims], format if format in _LAYOUTS[dims] else default)
    if format not in ("ND", layout):
        raise Unknown(tr("data_format and the input's format disagree"))
    return layout


def pooling(
    call: OpCall,
    dims: int,
    layout: str | None = None,
    mode: str | None = None,
    dilation: str | None = None,
    last_window: LastWindow = "unknown",
) -> Shape:
    """Windows over the spatial axes. `mode` names the attribute that is SAME, VALID or CALCULATED."""
    layout = _data_layout(call, dims, layout)
    source = _sizes(call.shape("x"), layout)
    sizes = [source[letter] for letter in _letters(dims)]
    if call.flag("global_pooling"):
        places = [1] * dims
    else:
        padding = call.word(mode, ("SAME", "VALID", "CALCULATED")) if mode else "CALCULATED"
        ceil = last_window if call.flag("ceil_mode") else None
        if ceil and padding == "VALID":
            raise Unknown(tr("only some operators round up without padding"))
        widths, strides = (_per_axis(call, name, layout, dims) for name in ("ksize", "strides"))
        if padding == "SAME":
            places = _same(sizes, strides)
        else:
            pads = [(0, 0)] * dims if padding == "VALID" else _pads(call, "pads", dims)
            places = _places(sizes, widths, strides, _per_axis(call, dilation, layout, dims, 1), pads, ceil)
    result = source | dict(zip(_letters(dims), places, strict=True))
    return tuple(result[letter] for letter in layout)


def adaptive_pooling(call: OpCall, dims: int, layout: str) -> Shape:
    """The spatial axes take the given sizes; the axis of the samples may be left out."""
    x, sizes = call.tensor("x"), call.ints("output_size")
    layout = call.word("data_format", _LAYOUTS[dims], layout)
    if x.format not in ("ND", layout) or len(x.shape) - dims not in (1, 2):
        raise Unknown(tr("the spatial axes are unclear"))
    if len(sizes) != dims or min(sizes) < 1:
        raise Unknown(tr("output_size is not a positive number for each axis"))
    end = len(x.shape) - layout.endswith("C")
    return (*x.shape[: end - dims], *sizes, *x.shape[end:])


def global_pooling(call: OpCall) -> Shape:
    """One number for each sample and channel, with channels first."""
    x = call.tensor("x")
    if len(x.shape) < 3 or (x.format != "ND" and not x.format.startswith("NC")):
        raise Unknown(tr("the channels are not first"))
    return x.shape[:2] + (1,) * (len(x.shape) - 2)


def blocks(call: OpCall, into: Literal["depth", "space"]) -> Shape:
    """Square blocks of pixels move into the channels, or out of them."""
    layout, block = _data_layout(call, 2, "NHWC"), call.integer("block_size")
    sizes = _sizes(call.shape("x"), layout)
    if block < 1:
        raise Unknown(tr("the block is empty"))
    factors = {"C": block * block, "H": block, "W": block}
    for letter, factor in factors.items():
        if (letter == "C") == (into == "depth"):
            sizes[letter] *= factor
        elif sizes[letter] % factor:
            raise call.impossible(
                "block_size",
                tr(
                    "{letter} is {sizes}, which {factor} does not divide",
                    letter=letter,
                    sizes=sizes[letter],
                    factor=factor,
                ),
            )
        else:
            sizes[letter] //= factor
    return tuple(sizes.values())


def torch_pooling(call: OpCall, dims: int) -> Shape:
    """Windows over the last axes, with torch's parameters. Without strides, the windows do not overlap."""
    x = call.tensor("x")
    if len(x.shape) - dims not in (1, 2) or x.format.endswith("C"):
        raise Unknown(tr("the spatial axes are unclear"))
    widths = _per_axis(call, "kernel_size", "", dims)
    strides = _per_axis(call, "stride|strides", "", dims) if call.ints("stride|strides") else widths
    dilations, pads = _per_axis(call, "dilation", "", dims, 1), _pads(call, "padding|paddings", dims)
    ceil: LastWindow | None = "dropped" if call.flag("ceil_mode") else None
    return (*x.shape[:-dims], *_places(list(x.shape[-dims:]), widths, strides, dilations, pads, ceil))


def time_convolution(call: OpCall) -> Shape:
    """Over the first axis of (time, batch, channels)."""
    x, weight = call.shape("x"), call.shape("weight")
    if len(x) != 3 or len(weight) != 3:
        raise Unknown(tr("the input or the weight does not have three axes"))
    return as_shape([x[0] + 2 * call.integer("pad") - weight[0] + 1, x[1], weight[2]])


def grid(call: OpCall) -> Shape:
    """The coordinates of each place in a batch of images."""
    size = call.sizes("size")
    if len(size) < 3:
        raise Unknown(tr("size has no spatial axes"))
    return size[0], *size[2:], len(size) - 2


_POOL_GRADIENTS = """
    AdaptiveAvgPool2d AdaptiveAvgPool3d AdaptiveMaxPool2d AdaptiveMaxPool3d AvgPool2d AvgPool3d
    MaxPool2dWithIndices MaxPool2dWithMask MaxPool3dWithArgmax MaxUnpool2d MaxUnpool3d
"""
_INDEXED = "x -> * *:index"
ROWS = [
    # Convolutions
    ops("Conv2D=Conv2DV2", "x filter bias offset_w", convolution, dims=2),
    ops("QuantConv2D", "x filter scale bias offset -> *:?", convolution, dims=2),
    ops("ExtendConv2D", "x filter bias offset_w scale0 relu0 clip0 scale1 relu1 clip1 -> *:? ?:?",
        convolution, dims=2),
    ops("Conv3D", "x filter bias offset_w", convolution, dims=3),
    ops("Conv3DV2", "x filter bias scale offset offset_w", convolution, dims=3),
    ops("QuantConv3D", "x filter scale bias offset -> *:?", convolution, dims=3),
    ops("aclnnConvolution torch.ops.aten.convolution", "input weight bias", torch_convolution),
    ops("aclnnQuantConvolution", "input weight bias scale offset -> *:?", torch_convolution),
    ops("aclnnConvDepthwise2d", "input weight bias", torch_convolution, depthwise=True),
    ops("aclnnConvTbc", "x weight bias", time_convolution),
    ops("aclnnConvTbcBackward", "dy x weight bias -> x weight bias"),
    ops("Conv3DBackpropFilterV2", "x filter_size dy -> *:?", OpCall.sizes, name="filter_size"),
    ops("Conv3DBackpropInputV2", "input_size filter dy -> *:dy", OpCall.sizes, name="input_size"),
    # Pools
    ops("AvgPool MaxPool", "x", pooling, dims=2, layout="NHWC", mode="padding"),
    ops("MaxPoolV2", "x ksize strides", pooling, dims=2, layout="NHWC", mode="padding"),
    ops("MaxPoolWithArgmax", _INDEXED, pooling, dims=2, layout="NHWC", mode="padding"),
    ops("MaxPoolV3", "x", pooling, dims=2, layout="NCHW", mode="padding_mode", last_window="dropped"),
    ops("AvgPoolV2", "x", pooling, dims=2, layout="NCHW", mode="padding_mode"),
    ops("MaxPoolWithArgmaxV3", _INDEXED, pooling, dims=2, layout="NCHW", dilation="dilation",
        last_window="dropped"),
    ops("AvgPool3D", "x", pooling, dims=3, layout="NDHWC"),
    ops("MaxPool3D", "x", pooling, dims=3, layout="NDHWC", mode="padding", dilation="dilation"),
    ops("MaxPool3DWithArgmaxV2", _INDEXED, pooling, dims=3, layout="NCDHW", dilation="dilation"),
    ops("aclnnAvgPool2d", "x", torch_pooling, dims=2),
    ops("aclnnAvgPool3d", "x", torch_pooling, dims=3),
    ops("aclnnMaxPool2dWithIndices", "x -> * *:int32", torch_pooling, dims=2),
    ops("aclnnMaxPool3dWithArgmax", "x -> * *:int32", torch_pooling, dims=3),
    ops("AdaptiveAvgPool2d=aclnnAdaptiveAvgPool2d", "x", adaptive_pooling, dims=2, layout="NCHW"),
    ops("AdaptiveAvgPool3d", "x", adaptive_pooling, dims=3, layout="NDHWC"),
    ops("aclnnAdaptiveAvgPool3d", "x", adaptive_pooling, dims=3, layout="NCDHW"),
    ops("AdaptiveMaxPool2d aclnnAdaptiveMaxPool2d", _INDEXED, adaptive_pooling, dims=2, layout="NCHW"),
    ops("AdaptiveMaxPool3d aclnnAdaptiveMaxPool3d", "x -> * *:int32", adaptive_pooling, dims=3,
        layout="NCDHW"),
    ops("GlobalAveragePool=GlobalAvgPool GlobalLpPool aclnnGlobalAveragePool aclnnGlobalMaxPool", "x",
        global_pooling),
    ops("MaxPoolGrad MaxPoolGradWithArgmax MaxPoolGradWithArgmaxV3", "x other1 other2"),
    ops("AdaptiveAvgPool3dGrad" + each("aclnn{}Backward", _POOL_GRADIENTS), "dy x indices -> x"),
    ops("AdaptiveAvgPool2dGrad", "dy", OpCall.sizes, name="orig_input_shape"),
    ops("AvgPool3DGrad AvgPoolGrad AvgPoolV2Grad", "orig_input_shape dy -> *:dy", OpCall.sizes,
        name="orig_input_shape"),
    ops("SpaceToDepth", "x", blocks, into="depth"),
    ops("DepthToSpace", "x", blocks, into="space"),
    ops("aclnnAffineGrid", "theta", grid, keeps_format=False),
]  # fmt: skip
