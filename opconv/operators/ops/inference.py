"""Applying a case's row: the shapes and dtypes of its outputs."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec.structs import replace

from opconv.language import tr, tr_later
from opconv.model.case import Case, Operand, OperandList, Scalar, Shape, Tensor
from opconv.model.dtypes import DTYPES, DType, named_dtype
from opconv.model.formats import PLAIN_FORMATS
from opconv.model.promotion import common_dtype, promote
from opconv.model.walk import members
from opconv.operators.ops.call import Impossible, OpCall, Unknown
from opconv.operators.ops.op import Op, OutputRule
from opconv.operators.ops.table import find_op


class Outputs(NamedTuple):
    """For each output its logical shape, a list of shapes for a tensor list, or None if it is not known."""

    shapes: tuple[Shape | list[Shape] | None, ...]


def _as_float(dtype: DType, _: OpCall) -> str:
    return "float32" if dtype.kind in ("bool", "int") else dtype.name


# Each gives an output's dtype from the one that it would have without the word.
DTYPE_RULES: dict[str, Callable[[DType, OpCall], str]] = {
    "float": _as_float,
    "real": lambda dtype, call: dtype.part or dtype.name,
    "angle": lambda dtype, call: dtype.part or _as_float(dtype, call),
    "complex": lambda dtype, call: promote(dtype.name, "complex32"),
    "sum": lambda dtype, call: "int64" if dtype.kind in ("bool", "int") else dtype.name,
    "quotient": lambda dtype, call: dtype.name if call.integer("mode") else _as_float(dtype, call),
    "index": lambda dtype, call: "int64",  # a kernel may give int32 instead
}
_NO_ROW = Unknown(tr_later("the operator has no shape rule"))


def infer_outputs(case: Case) -> Outputs | Unknown | Impossible:
    """What the case's inputs and attributes say of its outputs. Bind it first if a definition is at hand.

    The outputs that the case states are not needed; a convolution takes its output's format from them.
    """
    op = find_op(case.op, case.level)
    if op is None:
        return _NO_ROW
    return Unknown(tr("the shape depends on the data")) if op.at_most else _shapes(op, case)


def _shapes(op: Op, case: Case) -> Outputs | Unknown | Impossible:
    try:
        call = _lined_up(op, case)
        result = _by_rule(op, call)
        return Outputs(
            tuple([result if shape == "*" else _shape(op, call, shape) for shape, _ in op.outputs])
        )
    except (Unknown, Impossible) as answer:
        return answer.with_traceback(None)


def _by_rule(op: Op, call: OpCall) -> Shape | list[Shape] | None:
    try:
        return op.rule(call, **op.options) if op.rule else None
    except Unknown:
        if all(output.shape in "*?" for output in op.outputs):
            raise
        return None


def _shape(op: Op, call: OpCall, word: str) -> Shape | list[Shape] | None:
    if "+" in word:
        return call.broadcast(word.split("+"))
    if word in op.lists:
        return call.shapes(word)
    if word == "1":
        return ()
    return call.shape(word) if call.has(word) else None


def _lined_up(op: Op, case: Case) -> OpCall:
    """The case with one operand for each input of the row, except optional ones at the end."""
    inputs = case.inputs
    start = op.inputs.index(op.lists[0]) if len(op.lists) == 1 else len(inputs)
    if start < len(inputs) and isinstance(inputs[start], Tensor):
        # Without a definition, a list may still be written as separate tensors.
        end = len(inputs) - (len(op.inputs) - start - 1)
        items = tuple(item for item in inputs[start:end] if isinstance(item, Tensor))
        if len(items) != end - start:
            raise Unknown(tr("the list is unclear"))
        inputs = (*inputs[:start], OperandList(items=items), *inputs[end:])
        case = replace(case, inputs=inputs)
    if any(isinstance(extra, Tensor | OperandList) for extra in inputs[len(op.inputs) :]):
        raise Unknown(tr("the case has more inputs than the operator is known to take"))
    return OpCall(case, op.inputs)


def output_dtypes(op: Op, case: Case) -> list[str | list[str] | None]:
    """For each output its dtype, those of the list input that it follows, or None if it is not known."""
    call = OpCall(case, op.inputs)
    dtypes: list[str | list[str] | None] = []
    for place, output in enumerate(op.outputs):
        try:
            if place == 0 and op.dtype_attr and (value := call.value(op.dtype_attr, None)) is not None:
                dtypes.append(named_dtype(value))
            elif output.shape in op.lists:
                dtypes.append([_changed(one.dtype, output, call) for one in _operands(call, output.shape)])
            else:
                dtypes.append(_dtype(op, call, output))
        except Unknown:
            dtypes.append(None)
    return dtypes


def _operands(call: OpCall, word: str) -> list[Tensor | Scalar]:
    named = members(call.operand(name) for name in word.split("+") if name in call.names)
    return [one for one in named if isinstance(one, Tensor | Scalar)]


def _source(op: Op, output: OutputRule) -> str:
    """The inputs that an output comes from."""
    named = (word for word in output if word.partition("+")[0] in op.inputs)
    return next(named, op.inputs[0] if op.inputs else "")


def _dtype(op: Op, call: OpCall, output: OutputRule) -> str | None:
    if output.dtype in (*DTYPES, "?"):
        return None if output.dtype == "?" else output.dtype
    operands = _operands(call, _source(op, output) if output.dtype in ("", *DTYPE_RULES) else output.dtype)
    if len(operands) == 1 and isinstance(operands[0], Tensor):
        return _changed(operands[0].dtype, output, call)
    return (
        _changed(common_dtype(operands, call.case.level != "kernel"), output, call)
        if all(one.dtype in DTYPES for one in operands)
        else None
    )


def _changed(dtype: str | None, output: OutputRule, call: OpCall) -> str:
    rule = DTYPE_RULES.get(output.dtype)
    if dtype is None or (rule and dtype not in DTYPES):
        raise Unknown(tr("an input has no known dtype"))
    return rule(DTYPES[dtype], call) if rule else dtype


def output_tensors(case: Case) -> list[Tensor | OperandList] | Unknown | Impossible:
    """The outputs of a bound case, if every dtype and shape is known."""
    op = find_op(case.op, case.level)
    if op is None:
        return _NO_ROW
    # An output that is like an input is stored like it too, whatever the format and dtype.
    answer = _shapes(op, case if op.rule else replace(case, inputs=tuple(map(_bare, case.inputs))))
    if not isinstance(answer, Outputs):
        return answer
    call, outputs = _lined_up(op, case), list[Tensor | OperandList]()
    for output, shape, dtype in zip(op.outputs, answer.shapes, output_dtypes(op, call.case), strict=True):
        if shape is None or dtype is None:
            return Unknown(tr("the rule leaves an output open"))
        sources = [one for one in _operands(call, _source(op, output)) if isinstance(one, Tensor)]
        shapes = shape if isinstance(shape, list) else [shape]
        items = []
        for place, sizes in enumerate(shapes):
            source = sources[min(place, len(sources) - 1)] if sources and op.keeps_format else None
            if source and source.format not in PLAIN_FORMATS and source.shape != sizes:
                return Unknown(tr("the logical shape is not known"))
            format = source.format if source and len(source.shape) == len(sizes) else "ND"
            name = dtype[place] if isinstance(dtype, list) else dtype
            items.append(Tensor(dtype=name, shape=sizes, format=format, shape_from_data=op.at_most))
        outputs.append(OperandList(items=tuple(items)) if isinstance(shape, list) else items[0])
    return outputs


def _bare(operand: Operand) -> Operand:
    return replace(operand, dtype=None, format="ND") if isinstance(operand, Tensor) else operand
