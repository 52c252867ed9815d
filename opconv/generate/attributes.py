"""Attributes that must follow the dtypes and formats."""

import re
from typing import Any

from msgspec import UNSET
from msgspec.structs import replace

from opconv.generate.targets import Target, Targets, Unsafe, family, known_limits, paired
from opconv.generate.values import number_for
from opconv.language import tr
from opconv.model.case import Attr, Case
from opconv.model.dtypes import DTYPE_CODES, dtype_name
from opconv.operators.declared.signature import Parameter, Signature

_NAMES_DTYPE = re.compile(r"(\w+_)?dtype\d?|(dst|out|output)_type|T(out|argmax|idx)|out_idx")
# Settings of which each quantised dtype allows its own values. All of them allow the default.
_QUANTISING = frozenset({"round_mode", "scale_alg", "dst_type_max", "max_dtype_value"})
# Numbers that are cast to the dtype of the first input.
_OPERANDS = frozenset({"value", "alpha", "scalar"})
_AS_THE_INPUT = -1

Changes = list[tuple[str | None, str | None, Target]]


def names_dtype(parameter: Parameter) -> bool:
    return parameter.type == "dtype" or bool(_NAMES_DTYPE.fullmatch(parameter.name))


def attrs_for(case: Case, targets: Targets, signature: Signature) -> tuple[Attr, ...]:
    """The attributes of a bound case, for the dtypes of the targets."""
    given = {target: tensor.dtype for tensor, target in paired(case, targets)}
    changes = [(old, target.dtype or old, target) for target, old in given.items()]
    declared = {parameter.name: parameter for parameter in signature.attrs}
    # `src_format` repeats the format of `src`.
    formats = {f"{one.name}_format": one.format for one in targets.values() if one.name != "data"}
    formats = {
        name: value for name, value in formats.items() if name in declared and declared[name].type == "string"
    }
    return tuple(
        replace(attr, value=formats.get(attr.name) or _value(attr.value, declared[attr.name], changes))
        if attr.name in declared and attr.value is not UNSET and changes
        else attr
        for attr in case.attrs
    )


def _value(value: Any, parameter: Parameter, changes: Changes) -> Any:
    if names_dtype(parameter):
        return _dtype_value(value, parameter.name, changes)
    old, new, _ = next((change for change in changes if not change[2].is_input), changes[0])
    if parameter.name == "quant_mode" and parameter.type == "int" and old != new:
        raise Unsafe(tr("no case shows which quant_mode goes with {new}", new=new))
    if parameter.name in _QUANTISING and old != new and parameter.default is not UNSET:
        is_rounded_away = new == "hifloat8" and parameter.default == "rint"
        return "round" if is_rounded_away else parameter.default
    old, new, _ = changes[0]
    if parameter.name in _OPERANDS and parameter.type == "float" and old != new:
        return float(number_for(value, known_limits(new)))
    if parameter.name == "enable_hf32" and any(old == "float32" != new for old, new, _ in changes):
        return False
    return value


def _says(value: Any, dtype: str | None) -> bool:
    if isinstance(value, str):
        return dtype_name(value) == dtype or value.endswith(f".q{dtype}")
    return bool(value == DTYPE_CODES.get(dtype or "", UNSET))


def _dtype_value(value: Any, name: str, changes: Changes) -> Any:
    """The attribute speaks of an output that the inputs leave open, else of a tensor that it agrees with."""
    if value == _AS_THE_INPUT:
        return value
    chosen = [change for change in changes if not change[2].is_input and not change[2].carried]
    numbered = [change for change in chosen if name[-1].isdigit() and change[2].name[-1] == name[-1]]
    subjects = [
        *numbered,
        *(change for change in chosen if _says(value, change[0])),
        *(change for change in chosen if change[2].varies),
        *(change for change in reversed(changes) if _says(value, change[0])),
    ]
    if not subjects or _says(value, subjects[0][1]):
        return value
    old, new, _ = subjects[0]
    if not isinstance(value, str):
        if new not in DTYPE_CODES:
            raise Unsafe(tr("the number of {new} for the attribute {name} is not known", new=new, name=name))
        return DTYPE_CODES[new]
    if value.startswith("DT_"):
        return "DT_" + {"float32": "FLOAT", "bfloat16": "BF16", "float64": "DOUBLE"}.get(
            str(new), str(new).upper()
        )
    # `torch.qint8` shows how to spell another integer, but not a float.
    if old and new and value.endswith(old) and (value == old or family(old)[0] == family(new)[0]):
        return value.removesuffix(old) + new
    raise Unsafe(tr("no case shows how the attribute {name} spells {new}", name=name, new=new))
