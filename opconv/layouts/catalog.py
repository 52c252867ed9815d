"""Every private format whose index map is verified, and the rules that apply one to a shape."""

import math

from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.pattern import Layout, Shape, Tiling


def _c0(c0: int) -> int:
    return c0


def _pixels_per_row(c0: int) -> int:
    if c0 % 4:
        raise LayoutError(tr("FRACTAL_Z_C04 needs a C0 that is a multiple of 4, not {c0}", c0=c0))
    return c0 // 4


_NC1HWC0 = "n (c1 c0) h w -> n c1 h w c0"
_NZ = "... (r1 r0) (k1 k0) -> ... k1 r1 r0 k0"

LAYOUTS = {
    "NC1HWC0": Layout(_NC1HWC0, c0=_c0),
    "NC1HWC0_C04": Layout(_NC1HWC0, c0=_c0, fixed_c0=4),
    "NDC1HWC0": Layout("n (c1 c0) d h w -> n d c1 h w c0", c0=_c0),
    "C1HWNCoC0": Layout("n (c1 c0) h w -> c1 h w n c0 c0", c0=_c0),
    "C1HWC0": Layout("(n1 n0) c h w -> n1 h w (c n0)", n0=_c0, c=1),
    "FRACTAL_NZ": Layout(_NZ, r0=16, k0=_c0),
    **{f"FRACTAL_NZ_C0_{c0}": Layout(_NZ, r0=16, k0=_c0, fixed_c0=c0) for c0 in (2, 4, 8, 16, 32)},
    "FRACTAL_ZZ": Layout("... (r1 r0) (k1 k0) -> ... r1 k1 r0 k0", r0=_c0, k0=_c0),
    "FRACTAL_Z": Layout("g (n1 n0) (c1 c0) h w -> (g c1 h w) n1 n0 c0", n0=16, c0=_c0),
    "FRACTAL_Z_C04": Layout("(n1 n0) c (s1 s0) -> s1 n1 n0 (s0 c)", n0=16, c=4, s0=_pixels_per_row),
    "FRACTAL_Z_WINO": Layout("(n2 n1 n0) (c1 c0) h w -> c1 n2 n1 (h w) n0 c0", n1=2, n0=8, c0=_c0),
    "FRACTAL_Z_3D": Layout("g (n1 n0) (c1 c0) d h w -> (g d c1 h w) n1 n0 c0", n0=16, c0=_c0),
    "FRACTAL_Z_3D_TRANSPOSE": Layout("(n1 n0) (c1 c0) d h w -> (d n1 h w) c1 c0 n0", n0=_c0, c0=16),
}
_FRACTAL_Z_FROM_ND = Layout("... (r1 r0) (k1 k0) -> ... r1 k1 k0 r0", r0=_c0, k0=16)

# The axes that a shape of rank 1, 2, ... gives, when it is shorter than its format.
_GIVEN_AXES = {
    "NCHW": ("C", "CH", "CHW"),
    "NHWC": ("C", "HW", "HWC"),
    "HWCN": ("C", "CN", "WCN"),
    "CHWN": ("C", "WN", "HWN"),
    "NCDHW": ("C", "HW", "DHW", "CDHW"),
    "NDHWC": ("C", "WC", "HWC", "DHWC"),
    "DHWCN": ("C", "CN", "WCN", "HWCN"),
    "DHWNC": ("C", "NC", "WNC", "HWNC"),
}


def full_rank(shape: Shape, plain_format: str) -> Shape:
    """`shape` with an extent of 1 for each axis of the named format that it leaves out."""
    if len(shape) == len(plain_format):
        return shape
    if len(shape) > len(plain_format) or plain_format not in _GIVEN_AXES:
        raise LayoutError(
            tr(
                "{plain_format} has {count} axes, but shape {shape} has {other_count}",
                plain_format=plain_format,
                count=len(plain_format),
                shape=shape,
                other_count=len(shape),
            )
        )
    given = dict(zip(("", *_GIVEN_AXES[plain_format])[len(shape)], shape, strict=True))
    return tuple(given.get(axis, 1) for axis in plain_format)


def home_format(private_format: str) -> str:
    """The plain format that has the axes of a private one: NCHW, NCDHW, or ND for a matrix."""
    layout = LAYOUTS[private_format]
    return "ND" if layout.is_matrix else "NCDHW" if "d" in layout.digits else "NCHW"


def tiling(shape: Shape, plain_format: str, private_format: str, c0: int, groups: int) -> Tiling:
    """How `private_format` stores a tensor of this logical shape and format."""
    from_matrix = (plain_format, private_format) == ("ND", "FRACTAL_Z")
    layout = _FRACTAL_Z_FROM_ND if from_matrix else LAYOUTS[private_format]
    if layout.fixed_c0 not in (None, c0):
        raise LayoutError(
            tr(
                "{private_format} always has C0 = {fixed_c0}, not {c0}",
                private_format=private_format,
                fixed_c0=layout.fixed_c0,
                c0=c0,
            )
        )
    # Other formats hold activations, which look the same whatever the groups of their convolution.
    holds_weights = private_format.startswith("FRACTAL_Z") and private_format != "FRACTAL_ZZ"
    if groups > 1 and holds_weights and "g" not in layout.digits:
        raise LayoutError(
            tr(
                "{private_format} from {plain_format} has no grouped form, but groups is {groups}",
                private_format=private_format,
                plain_format=plain_format,
                groups=groups,
            )
        )
    if layout.is_matrix:
        *leading, rows, columns = (1,) * (2 - len(shape)) + shape
        batch = {f"b{axis}": extent for axis, extent in enumerate(leading)}
        return layout.tile({**batch, "r": rows, "k": columns}, c0)

    home = home_format(private_format)
    if sorted(plain_format) != sorted(home):
        partners = ", ".join(name for name in _GIVEN_AXES if len(name) == len(home))
        raise LayoutError(
            tr(
                "{private_format} converts to and from {partners}, not {plain_format}",
                private_format=private_format,
                partners=partners,
                plain_format=plain_format,
            )
        )
    named = dict(zip(plain_format.lower(), full_rank(shape, plain_format), strict=True))
    most_channels = layout.block_sizes(c0).get("c", named["c"])
    if named["c"] > most_channels:
        raise LayoutError(
            tr(
                "{private_format} needs C <= {most_channels}, but {plain_format} {shape} has C = {c}",
                private_format=private_format,
                most_channels=most_channels,
                plain_format=plain_format,
                shape=shape,
                c=named["c"],
            )
        )
    if "g" not in layout.digits:
        return layout.tile(_pattern_axes(named, layout, 1), c0)
    if named["n"] % groups:
        raise LayoutError(
            tr(
                "groups = {groups} does not divide N = {n} of {plain_format} {shape}",
                groups=groups,
                n=named["n"],
                plain_format=plain_format,
                shape=shape,
            )
        )
    extents = _pattern_axes(named, layout, groups)
    # As many groups are merged as it takes for both channel counts to fill whole blocks.
    merged = math.lcm(c0 // math.gcd(extents["c"], c0), 16 // math.gcd(extents["n"], 16))
    return layout.tile(extents, c0, min(groups, merged))


def _pattern_axes(named: dict[str, int], layout: Layout, groups: int) -> dict[str, int]:
    """Split N into groups, or join H and W (neighbours in every plain format), as the pattern asks."""
    extents: dict[str, int] = {}
    for axis, extent in named.items():
        if axis == "n" and "g" in layout.digits:
            extents.update(g=groups, n=extent // groups)
        elif axis in "hw" and "s" in layout.digits:
            extents["s"] = named["h"] * named["w"]
        else:
            extents[axis] = extent
    return extents
