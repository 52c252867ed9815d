"""What TTK cannot parse or run, though the meaning is clear."""

from collections.abc import Iterator, Sequence
from typing import Any

from opconv.convert.casefile import Remark
from opconv.convert.ttk.slots import is_sequence
from opconv.language import tr, tr_later
from opconv.model.case import Attr
from opconv.operators.declared.signature import Signature
from opconv.support.words import shown

_FROM_4D = ("NC1HWC0", "FRACTAL_Z", "FRACTAL_Z_C04")
_FROM_5D = ("NDC1HWC0", "FRACTAL_Z_3D")
# For each format, those that some revision of TTK can make of it.
_CONVERSIONS = {
    **dict.fromkeys(("NCHW", "NHWC", "HWCN"), _FROM_4D),
    **dict.fromkeys(("NCDHW", "NDHWC"), _FROM_5D),
    "DHWCN": (*_FROM_5D, "NC1HWC0"),
    "ND": ("FRACTAL_NZ", "FRACTAL_Z", "FRACTAL_ZN_RNN"),
    "NC1HWC0": ("NCHW", "NHWC", "HWCN"),
    **dict.fromkeys(_FROM_5D, ("NCDHW", "NDHWC", "DHWCN")),
    "FRACTAL_NZ": ("ND",),
}
# By a C parameter's type, the values that ctypes takes for it.
_C_VALUES = {
    "dtype": (tr_later("the integer code of a dtype"), ("int", "bool")),
    "string": (tr_later("text"), ("string",)),
    "int": (tr_later("an integer"), ("int", "bool")),
    "float": (tr_later("a number"), ("float", "int", "bool")),
}


def misplaced_nones(entries: Sequence[Any], kind: str) -> Iterator[Remark]:
    """`None` may stand for a whole slot, and in lists of tuples for a member after the first."""
    if kind == "paths":
        return
    holds_tuples = kind.endswith(("shapes", "ranges", "tolerances"))
    for entry in entries:
        if not is_sequence(entry) or not entry:
            continue
        if is_sequence(entry[0]):
            inner = entry if kind == "tolerances" else ()
            faulty = [pair for pair in inner if pair and None in pair]
        elif kind == "ranges":
            faulty = [entry] if any(map(is_sequence, entry)) else []
        else:
            faulty = [entry] if None in entry else []
        for group in faulty:
            help = tr("give each member a value, or write None for the whole slot")
            if kind == "tolerances" and not any(map(is_sequence, group)):
                help = tr("write both rtol and ptol, or None for the whole pair")
            elif holds_tuples:
                help = tr("begin a list with a tuple, or write None for the whole slot")
            yield Remark(
                "bad-literal", None, tr("TTK cannot parse the None in {group}", group=shown(group)), help
            )


def short_tolerances(pairs: Sequence[Any]) -> Iterator[Remark]:
    for pair in pairs:
        if pair is not None and len(pair) < 2 and None not in pair:
            message = tr("TTK crashes on the tolerance {pair}, which is not a pair", pair=shown(tuple(pair)))
            yield Remark("refused-by-tool", None, message, tr("write (rtol, ptol)"))


def can_convert(source: str, target: str, has_one_shape: bool) -> bool:
    is_relabelled = has_one_shape and "ND" in (source, target)
    return source == target or is_relabelled or target in _CONVERSIONS.get(source, ())


def unpassable(attrs: Sequence[Attr], signature: Signature) -> Iterator[tuple[str, str]]:
    """The plain C parameters that an aclnn row gives a value of the wrong type, each with the reason."""
    given = {attr.name: attr for attr in attrs}
    for parameter in signature.attrs:
        attr = given.get(parameter.name)
        if attr is None or parameter.type not in _C_VALUES or attr.data is not None:
            continue
        wanted, kinds = _C_VALUES[parameter.type]
        if attr.value is None or attr.type not in kinds:
            yield (
                parameter.name,
                tr(
                    "TTK cannot pass {value} as {parameter}: it takes {wanted}",
                    value=shown(attr.value),
                    parameter=parameter.name,
                    wanted=wanted,
                ),
            )
