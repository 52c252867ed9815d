"""Raw device dumps, whose dtype and shape are known only from outside."""

from contextlib import suppress

from opconv.language import join_messages, tr
from opconv.layouts import LayoutError
from opconv.layouts.catalog import LAYOUTS
from opconv.layouts.elements import BitOrder, byte_count, checked_dtype, from_device_bytes
from opconv.layouts.pattern import Shape
from opconv.layouts.shapes import shared_format, storage_shape
from opconv.layouts.strided import Array
from opconv.layouts.transforms import transform

_C0_IN_USE = (2, 4, 8, 16, 32, 64, 256)


def parse_dump(
    data: bytes,
    src: str,
    dst: str,
    dtype: str,
    shape: Shape,
    c0: int | None,
    groups: int,
    bit_order: BitOrder,
) -> Array:
    """The array, in format `src`, that `transform` takes with the same arguments."""
    if src not in LAYOUTS:
        return from_device_bytes(data, dtype, shape, bit_order=bit_order)
    plain = shared_format(src, dst, len(shape)) if dst in LAYOUTS else dst

    def stored_shape(c0: int | None) -> Shape:
        return storage_shape(shape, plain, src, dtype=dtype, c0=c0, groups=groups)

    def array(c0: int | None) -> Array:
        return from_device_bytes(data, dtype, stored_shape(c0), bit_order=bit_order)

    def logical_bytes(c0: int) -> bytes:
        return transform(array(c0), src, plain, shape=shape, c0=c0, groups=groups).tobytes()

    c0 = LAYOUTS[src].fixed_c0 or c0
    stored = stored_shape(c0)
    fitting = []
    for other in _C0_IN_USE:
        with suppress(LayoutError):
            if byte_count(dtype, stored_shape(other)) == len(data):
                fitting.append(other)
    if len(data) == (expected := byte_count(dtype, stored)):
        # Operators hold 32-bit types in blocks of 16 or of 8, and a dump does not say which.
        is_open = c0 is None and checked_dtype(dtype).bits == 32 and 8 in fitting
        if is_open and logical_bytes(8) != logical_bytes(16):
            raise LayoutError(
                tr("its size fits a C0 of 16 and of 8, which order the elements differently; give --c0")
            )
        return array(c0)
    hint = (
        tr("; a C0 of {fitting} would fit", fitting=join_messages(tr(" or "), map(str, fitting)))
        if fitting
        else ""
    )
    raise LayoutError(
        tr(
            "expected {expected} bytes for {checked_dtype} {src} shape {stored}, which stores "
            "{plain} {shape}, but found {count}{hint}",
            expected=expected,
            checked_dtype=checked_dtype(dtype).name,
            src=src,
            stored=stored,
            plain=plain,
            shape=shape,
            count=len(data),
            hint=hint,
        )
    )
