"""Storage shapes, in pure Python so that lint can use them without NumPy."""

import itertools
import math
import operator
from collections.abc import Iterator, Sequence

from opconv.language import tr
from opconv.layouts import LayoutError
from opconv.layouts.catalog import LAYOUTS, full_rank, home_format, tiling
from opconv.layouts.pattern import Shape
from opconv.model.dtypes import known_dtype
from opconv.model.formats import PLAIN_FORMATS, format_name, permuted

_USUAL_C0 = 16


def checked_format(spelling: str) -> str:
    """The canonical name of a format that can be converted."""
    name = format_name(spelling) if isinstance(spelling, str) else None
    if name is not None and (name in PLAIN_FORMATS or name in LAYOUTS):
        return name
    problem = (
        tr("unknown format {spelling!r}", spelling=spelling)
        if name is None
        else tr("{name} has no verified index map", name=name)
    )
    raise LayoutError(
        tr(
            "{problem}; choose from {value}",
            problem=problem,
            value=", ".join([*sorted(PLAIN_FORMATS), *LAYOUTS]),
        )
    )


def checked_shape(shape: Sequence[int]) -> Shape:
    try:
        extents = tuple(map(operator.index, shape))
    except TypeError:
        raise LayoutError(tr("a shape is a sequence of whole numbers, not {shape!r}", shape=shape)) from None
    if any(extent < 0 for extent in extents):
        raise LayoutError(
            tr("shape {extents} has a negative extent; give the concrete shape", extents=extents)
        )
    return extents


def checked_count(name: str, value: int) -> int:
    if not hasattr(value, "__index__") or value < 1:
        raise LayoutError(
            tr("{name} must be a whole number of at least 1, not {value!r}", name=name, value=value)
        )
    return operator.index(value)


def c0_for_bits(bits: int) -> int:
    """The default C0: a row is 32 bytes, but never fewer than 16 elements."""
    return max(_USUAL_C0, 256 // bits)


def shared_format(first: str, second: str, rank: int) -> str:
    """The plain format in which a logical shape is read when both formats are private."""
    homes = {home_format(first), home_format(second)}
    if homes == {"NCHW", "NCDHW"}:
        raise LayoutError(
            tr(
                "cannot convert {first} to {second}: only one of them has a D axis",
                first=first,
                second=second,
            )
        )
    named = homes - {"ND"}
    # FRACTAL_Z holds a matrix as well as a filter; beside a matrix format the rank tells which.
    if not named or ("ND" in homes and "FRACTAL_Z" in (first, second) and rank != 4):
        return "ND"
    home = named.pop()
    if "ND" in homes and rank != len(home):
        raise LayoutError(
            tr(
                "{first} to {second} needs a logical shape in {home} order, not of rank {rank}",
                first=first,
                second=second,
                home=home,
                rank=rank,
            )
        )
    return home


def storage_shape(
    shape: Sequence[int],
    logical_format: str,
    stored_format: str,
    *,
    dtype: str | None = None,
    c0: int | None = None,
    groups: int = 1,
) -> Shape:
    """The shape in which `stored_format` holds a tensor whose logical format is a plain one.

    C0 is `c0`, else the one in the format's name, else the default for `dtype`, else 16.
    """
    logical, stored = checked_format(logical_format), checked_format(stored_format)
    shape, groups = checked_shape(shape), checked_count("groups", groups)
    c0 = None if c0 is None else checked_count("c0", c0)
    if logical in LAYOUTS:
        raise LayoutError(
            tr("the logical format must be a plain one such as ND or NCHW, not {logical}", logical=logical)
        )
    if stored in LAYOUTS:
        c0 = c0 or LAYOUTS[stored].fixed_c0 or _default_c0(dtype)
        return tiling(shape, logical, stored, c0, groups).storage_shape
    if logical == stored or "ND" in (logical, stored):
        return shape
    reordered = permuted(full_rank(shape, logical), logical, stored)
    if reordered is None:
        raise LayoutError(
            tr(
                "cannot convert {logical} to {stored}: they name different axes",
                logical=logical,
                stored=stored,
            )
        )
    return reordered


def _default_c0(dtype: str | None) -> int:
    if dtype is None:
        return _USUAL_C0
    known = known_dtype(dtype)
    if known is None:
        raise LayoutError(tr("dtype {dtype!r} has no default C0; give c0", dtype=dtype))
    return c0_for_bits(known.bits)


def storage_mismatch(
    shape: Sequence[int],
    logical_format: str,
    stored_shape: Sequence[int],
    stored_format: str,
    groups: int = 1,
) -> Shape | None:
    """The expected storage shape, if `stored_shape` is one that no Ascend tool would state.

    None means that it agrees or cannot be judged: dynamic extents, an unknown or unverified format,
    an impossible pair. C0 is the last stated extent. Strided views are not modelled. Never raises.
    """
    try:
        logical, stored = checked_format(logical_format), checked_format(stored_format)
        shape, stated = checked_shape(shape), checked_shape(stored_shape)
        expected = storage_shape(shape, logical, stored, groups=groups)
        if stored not in LAYOUTS:
            # Rank padding is a rule of blocking; no tool says what it means for a permutation.
            return None if len(expected) != len(shape) or (expected or (1,)) == (stated or (1,)) else expected
        if not shape or (logical == "ND" and shape == stated):  # TTK takes the latter as already stored
            return None
        c0 = LAYOUTS[stored].fixed_c0 or (stated[-1] if stated else 0) or _USUAL_C0
        if stated in _accepted_shapes(shape, logical, stored, c0, groups):
            return None
        if len(stated) != len(expected):  # then its last extent is hardly a C0
            return expected
        return storage_shape(shape, logical, stored, c0=c0, groups=groups)
    except LayoutError:
        return None


def equivalent_shapes(shape: Shape, logical: str, stored: str, c0: int, groups: int) -> list[Shape]:
    """The storage shape, then the one that the trans_data golden gives to the same bytes, if any."""
    tiles = tiling(shape, logical, stored, c0, groups)
    exact = tiles.storage_shape
    if "k1" in tiles.sizes:  # a matrix: its leading axes are merged into exactly one
        return [exact, (math.prod(exact[:-4]), *exact[-4:])]
    if stored == "FRACTAL_Z":  # under the alias FRACTAL_ZN, C1, H and W stay apart
        size = tiles.sizes
        return [exact, (size["g"] * size["c1"], size["h"], size["w"], *exact[1:])]
    return [exact]


def _accepted_shapes(shape: Shape, logical: str, stored: str, c0: int, groups: int) -> Iterator[Shape]:
    for reading in _readings(shape, logical, logical == "ND" or LAYOUTS[stored].is_matrix):
        try:
            yield from equivalent_shapes(reading, logical, stored, c0, groups)
        except LayoutError:
            continue
        # For these two, GE's shape rule differs from its own data converter.
        if stored in ("C1HWNCoC0", "FRACTAL_Z_3D_TRANSPOSE"):
            extent = dict(zip(logical, reading, strict=True))
            n1, c1, h, w = -(-extent["N"] // 16), -(-extent["C"] // c0), extent["H"], extent["W"]
            yield (extent["D"] * n1 * h * w, c1, 16, c0) if "D" in extent else (c1, h, w, n1, c0, c0)


def _readings(shape: Shape, logical: str, as_matrix: bool) -> Iterator[Shape]:
    """The full shapes that a short one may stand for."""
    if as_matrix:
        yield shape
        if len(shape) == 1:  # one row to the data converters, one column to GE's shape rule
            yield (*shape, 1)
    elif len(shape) == len(logical):
        yield shape
    else:  # an operator may choose which axes a short shape gives
        for axes in itertools.permutations(logical, len(shape)):
            given = dict(zip(axes, shape, strict=True))
            yield tuple(given.get(axis, 1) for axis in logical)
