"""Plain torch calls, which ATK passes as written and a TTK e2e row as tensors and keywords."""

from collections.abc import Sequence
from functools import cache
from importlib.util import find_spec
from typing import Any, NamedTuple

from msgspec.structs import replace

from opconv.convert.casefile import Unreadable
from opconv.convert.shared.attributes import attr_of
from opconv.language import tr
from opconv.migrate.differences import Note
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Reference, Scalar, call_order
from opconv.model.data import Constant
from opconv.model.dtypes import DTYPES, dtype_name
from opconv.model.walk import members


class Keyword(NamedTuple):
    """A parameter of a torch function. `is_tensor` is None where its declaration does not say."""

    name: str
    is_tensor: bool | None
    required: bool


def as_e2e(case: Case, notes: list[Note]) -> Case:
    """Tensors in the function's order, and every other argument by its keyword."""
    reference = case.reference
    function = reference and reference.kind == "function" and not reference.params and reference.target
    if not function or not function.startswith("torch."):
        raise Unreadable(
            "reference", tr("the case is not a plain call of a torch function, as an e2e row is")
        )
    stated = [getattr(case, side)[place] for side, place in call_order(case) if side != "outputs"]
    arguments = [_plain_value(argument) for argument in stated]
    if arguments != stated:
        notes.append(Note("inputs", "approximated", tr("a scalar becomes a keyword, which has no dtype")))
    named = next(filter(None, (_named(arguments, keywords) for keywords in _overloads(function))), None)
    if named is None:
        raise Unreadable(
            "inputs",
            tr(
                "the arguments fit no form of {function} that the installed torch declares", function=function
            ),
        )
    if case.op != function:
        notes.append(
            Note(
                "op",
                "approximated",
                tr("{op} becomes {function}, which was its reference", op=case.op, function=function),
            )
        )
    for argument in stated:
        if argument.name and not isinstance(argument, Attr | Scalar):
            notes.append(
                Note(
                    "inputs",
                    "dropped",
                    tr("the tensor {argument} is passed by its place", argument=argument.name),
                )
            )
    attrs = [argument for argument in named if isinstance(argument, Attr)]
    return replace(
        case,
        op=function,
        level="framework",
        inputs=tuple(argument for argument in named if not isinstance(argument, Attr)),
        outputs=None,
        attrs=tuple(attr_of(one.name, f"torch.{one.value}") if one.type == "dtype" else one for one in attrs),
        call=None,
        reference=None,
    )


def _plain_value(argument: Operand | Attr) -> Operand | Attr:
    items: Any = [] if isinstance(argument, Attr) else list(members([argument]))
    if not items or not all(isinstance(item, Scalar) and isinstance(item.data, Constant) for item in items):
        return argument
    values = [_as_held(item.data.value, item.dtype) for item in items]
    kind = "float" if any(isinstance(value, str) for value in values) else attr_of(None, values[0]).type
    if isinstance(argument, OperandList):
        return Attr(name=argument.name, type=f"list_{kind}", value=values)
    return Attr(name=argument.name, type=kind, value=values[0])


def _as_held(value: Any, dtype: str | None) -> Any:
    """torch's result may have another dtype for 2 than for 2.0."""
    is_float = dtype in DTYPES and DTYPES[dtype or ""].kind == "float"
    return float(value) if is_float and isinstance(value, int) else value


def _named(arguments: Sequence[Operand | Attr], keywords: Sequence[Keyword]) -> list[Operand | Attr] | None:
    """The arguments in this overload's order and under its names, or None if they do not fit it."""
    if len(arguments) > len(keywords):
        return None
    given = {one.name or keyword.name: one for one, keyword in zip(arguments, keywords, strict=False)}
    named, skipped = [], False
    for keyword in keywords:
        argument = given.pop(keyword.name, None)
        if argument is None:
            if keyword.required:
                return None
            skipped = skipped or keyword.is_tensor is True
            continue
        is_tensor = not isinstance(argument, Attr)
        if is_tensor and (skipped or not (keyword.is_tensor is not False or isinstance(argument, Absent))):
            return None
        if not is_tensor and keyword.is_tensor:
            return None
        named.append(replace(argument, name=keyword.name))
    return None if given else named


def from_e2e(case: Case, notes: list[Note]) -> Case:
    """ATK evaluates the name and calls it, so a tensor that follows a keyword needs its own."""
    if not case.op.startswith("torch."):
        raise Unreadable("op", tr("the case is not a plain call of a torch function, as ATK needs"))
    attrs = tuple(_with_dtype(attr) for attr in case.attrs)
    keys = {attr.name for attr in attrs}
    inputs = list(case.inputs)
    for keywords in _overloads(case.op):
        free = [keyword for keyword in keywords if keyword.name not in keys]
        if keys <= {keyword.name for keyword in keywords} and len(free) >= len(inputs):
            for place, keyword in enumerate(free[: len(inputs)]):
                if keywords[place] != keyword:
                    inputs[place] = replace(inputs[place], name=keyword.name)
            break
    if case.reference:
        notes.append(
            Note("reference", "dropped", tr("{op} on the CPU takes the place of golden_api", op=case.op))
        )
    reference = Reference("function", case.op)
    return replace(case, inputs=tuple(inputs), attrs=attrs, call=None, reference=reference)


def _with_dtype(attr: Attr) -> Attr:
    is_dtype = isinstance(attr.value, str) and (
        attr.value.startswith("torch.") or "dtype" in (attr.name or "")
    )
    name = is_dtype and dtype_name(attr.value)
    return replace(attr, type="dtype", value=name) if name else attr


@cache
def _overloads(name: str) -> list[list[Keyword]]:
    """The parameters of a torch function, as Python or the operator registry declares them."""
    if not find_spec("torch"):
        raise Unreadable(
            "inputs", tr("naming the arguments of a torch function needs torch, which is not installed")
        )
    import inspect

    import torch

    from opconv.execute.errors import Skip
    from opconv.execute.references.torch_function import torch_function

    try:
        function = torch_function(name)
    except Skip as error:
        raise Unreadable("op", str(error)) from error
    if inspect.isfunction(function):
        declared = inspect.signature(function).parameters.values()
        if all(one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY) for one in declared):
            return [[Keyword(one.name, None, one.default is one.empty) for one in declared]]
    is_registry = name.startswith("torch.ops.")
    packet = function if is_registry else getattr(torch.ops.aten, function.__name__, None)
    return [
        [
            Keyword(
                "input" if one.name == "self" and not is_registry else one.name,
                "Tensor" in str(one.type),
                not one.has_default_value(),
            )
            for one in schema.arguments
        ]
        for schema in getattr(packet, "_schemas", {}).values()
        if not any(one.is_out for one in schema.arguments)
    ]
