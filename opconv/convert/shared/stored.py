"""The logical and stored form of a tensor, from the two descriptions that TTK and msOpST give."""

from functools import lru_cache
from typing import NamedTuple

from opconv.convert.casefile import Remark
from opconv.language import tr
from opconv.model.case import Storage
from opconv.model.formats import PLAIN_FORMATS, permuted
from opconv.support.words import shown


class Form(NamedTuple):
    shape: tuple[int, ...]
    format: str
    storage: Storage | None = None
    remark: Remark | None = None


@lru_cache(8192)
def tensor_form(
    shape: tuple[int, ...], format: str, ori_shape: tuple[int, ...] | None, ori_format: str | None
) -> Form:
    """Use the `ori_` description as the logical one where it can be; else the stored one serves as both."""
    as_stored = Form(shape, format)
    if ori_shape is not None and min(ori_shape, default=0) < 0:
        ori_shape = None
    if format not in PLAIN_FORMATS:
        relabelled = ori_shape == shape and ori_format == "ND"
        if ori_shape is None or ori_format not in PLAIN_FORMATS or relabelled:
            return as_stored
        return Form(ori_shape, ori_format, Storage(format, shape))
    if ori_format not in PLAIN_FORMATS:
        ori_format = format
    transposed = ori_format != format and permuted(shape, format, ori_format) is not None
    storage = None if ori_format == format else Storage(format, shape if transposed else None)
    if ori_shape is None:
        return as_stored if transposed else Form(shape, ori_format, storage)
    if (permuted(ori_shape, ori_format, format) if transposed else ori_shape) == shape:
        return Form(ori_shape, ori_format, storage)
    logical, stored = shown(list(ori_shape)), shown(list(shape))
    message = tr(
        "the logical shape {logical} ({ori_format}) cannot be stored as {stored} ({format})",
        logical=logical,
        ori_format=ori_format,
        stored=stored,
        format=format,
    )
    remark = Remark("logical-shape", None, message, tr("the stored shape is used; make the two agree"))
    if {*shape, *ori_shape} <= {1}:  # the tools hold a scalar as one element
        return Form(shape, ori_format, storage)
    return Form(shape, format, None, remark) if transposed else Form(shape, ori_format, storage, remark)
