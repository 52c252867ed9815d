"""Cells, the things that a case can cover, and those that come from a case's parameters."""

import math
import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import UNSET

from opconv.model.case import Absent, Attr, Case, OperandList
from opconv.model.data import Constant
from opconv.model.walk import members
from opconv.operators.declared.signature import Combination, Parameter, Signature

# An aspect, what it is about, and a class: ("attribute", "keep_dims", "true").
Cell = tuple[str, str, str]

ASPECTS = ("combination", "dtype", "optional", "attribute", "list", "shape", "value")
LIST_LENGTHS = {"1": range(1, 2), "2-8": range(2, 9), "9+": range(9, 17)}  # the last has no end
_WORD = re.compile(r"[A-Za-z]\w{0,39}")  # the name of a mode, not free text


def combination_cell(signature: Signature, combination: Combination) -> Cell:
    inputs = len(signature.inputs)
    return "combination", "declared", _label(combination[:inputs], combination[inputs:])


def stated_combination(case: Case) -> Cell:
    """The dtypes and formats of a kernel case that hits no declared combination."""
    sides = []
    for operands in (case.inputs, case.outputs or ()):
        firsts = [next(members([operand]), Absent()) for operand in operands]
        sides.append(
            [
                ("absent", None)
                if isinstance(one, Absent)
                else (one.dtype, getattr(one, "stored_format", None))
                for one in firsts
            ]
        )
    return "combination", "undeclared", _label(*sides)


def _label(*sides: Iterable[tuple[str | None, str | None]]) -> str:
    def named(dtype: str | None, format: str | None) -> str:
        return (dtype or "any") + ("" if format in ("ND", None) else f" {format}")

    return " -> ".join(", ".join([named(*pair) for pair in side]) for side in sides).strip()


def documented_dtypes(signature: Signature) -> list[Cell]:
    """Only inputs: an ATK case does not state its outputs."""
    return [("dtype", one.name, dtype) for one in signature.inputs for dtype in one.dtypes or ()]


def parameter_goals(signature: Signature) -> Iterator[Cell]:
    """The cells that the signature calls for, apart from dtypes and formats."""
    for parameter in signature.inputs:
        if parameter.optional:
            yield from (("optional", parameter.name, state) for state in ("present", "absent"))
        if parameter.is_list:
            yield from (("list", parameter.name, length) for length in LIST_LENGTHS)
    for parameter in signature.attrs:
        if parameter.type == "bool":
            yield from (("attribute", parameter.name, state) for state in ("true", "false"))
        elif _has_default(parameter):
            yield from (("attribute", parameter.name, state) for state in ("default", "other"))


def _has_default(parameter: Parameter) -> bool:
    return parameter.optional and (parameter.default is not UNSET or parameter.default_text is not None)


def parameter_cells(case: Case, signature: Signature | None) -> list[Cell]:
    """`signature` is the one that the case is bound to. Without one, inputs are known by their place."""
    cells: list[Cell] = []
    by_dtype = case.level != "kernel"
    for place, operand in enumerate(case.inputs):
        name = (signature and operand.name) or f"inputs[{place}]"
        if isinstance(operand, Absent):
            cells.append(("optional", name, "absent"))
            continue
        cells.append(("optional", name, "present"))
        if isinstance(operand, OperandList):
            length = len(operand.items)
            cells.append(("list", name, str(length) if length < 2 else "9+" if length > 8 else "2-8"))
            dtypes = dict.fromkeys([getattr(item, "dtype", None) for item in operand.items if by_dtype])
            cells += [("dtype", name, dtype) for dtype in dtypes if dtype]
        elif by_dtype and operand.dtype:
            cells.append(("dtype", name, operand.dtype))
    if signature is None:
        for place, attr in enumerate(case.attrs):
            cells += _attribute_cells(attr.name or f"attrs[{place}]", attr, None)
        return list(dict.fromkeys(cells))  # names may repeat
    stated = {attr.name: attr for attr in case.attrs}
    for parameter in signature.attrs:
        if parameter.name in stated:
            cells += _attribute_cells(parameter.name, stated[parameter.name], parameter)
        elif _has_default(parameter) and parameter.type != "bool":
            cells.append(("attribute", parameter.name, "default"))
    return cells


def _attribute_cells(name: str, attr: Attr, declared: Parameter | None) -> Iterator[Cell]:
    value = attr.data.value if isinstance(attr.data, Constant) else attr.value
    if isinstance(items := attr.items or value, list | tuple):
        yield "list", name, str(len(items)) if len(items) <= 8 else "9+"
    if value is UNSET:
        return  # it is drawn at run time
    if (declared.type if declared else attr.type) == "bool":
        if value in (False, True):
            yield "attribute", name, "true" if value else "false"
    elif declared and _has_default(declared):
        yield "attribute", name, "default" if value is None or _same(value, declared.default) else "other"
    elif isinstance(value, str) and _WORD.fullmatch(value):
        yield "attribute", name, f'"{value}"'
    elif isinstance(value, int | float):
        yield "attribute", name, "negative" if value < 0 else "positive" if value else "zero"


def _same(value: Any, default: Any) -> bool:
    if isinstance(value, float) and isinstance(default, float):
        return math.isclose(value, default, rel_tol=1e-6)  # a default is a float32
    if isinstance(value, list) and isinstance(default, list | tuple):
        return len(value) == len(default) and all(map(_same, value, default))
    return bool(value == default)
