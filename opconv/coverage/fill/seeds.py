"""A first case from an operator's shape rule, for families in which any shapes will do."""

import re
from functools import cache

from msgspec import UNSET
from msgspec.structs import replace

from opconv.coverage.fill.attributes import names_dtype
from opconv.coverage.fill.targets import Unsafe
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Shape, Tensor, operator_key
from opconv.model.data import Constant, Data, Uniform, Values
from opconv.operators.shapes import Outputs, elementwise, infer_outputs, reductions
from opconv.operators.shapes.kernels import KERNELS
from opconv.operators.shapes.rows import Row
from opconv.operators.signature import Parameter, Signature

# Rows fill whole bytes of any packed dtype, and end inside a 32-byte block of most.
_SHAPE = (33, 40)
_SECOND_SHAPE = (72,)
_FAMILIES = (
    elementwise.broadcast, elementwise.broadcast_list, elementwise.foreach, elementwise.along_axis,
    reductions.reduction,
)  # fmt: skip
# These have one input and an output like it, but need a positive definite matrix, or an image.
_PARTICULAR = frozenset({"cholesky", "mvnv2"})
_AXES = frozenset({"axis", "axes", "dim", "dimension"})
_SINGLE = frozenset({"value", "alpha", "scalar"})
_DOMAINS = (
    (re.compile(r"acosh"), 1.125, 10),
    (re.compile(r"asin(?!h)|acos|atanh|erfinv"), -0.875, 0.875),
    (
        re.compile(r"log(?!ical|sigmoid|softmax|addexp|sumexp)|sqrt|pow|ndtri|spence|expint|entropy|lpnorm"),
        0.125,
        0.875,
    ),
    (re.compile(r"div|mod|reciprocal|inv(?!ert)|adamapply"), 0.5, 4),
)


@cache
def _rows() -> dict[str, Row]:
    return {
        operator_key(name): row
        for row in KERNELS
        if row.family in _FAMILIES or (row.family is elementwise.like_input and len(row.inputs) == 1)
        for name in row.operators
        if operator_key(name) not in _PARTICULAR
    }


def takes_any_sizes(op: str) -> bool:
    """Sizes that are equal need only stay equal, and those of 1 stay 1."""
    row = _rows().get(operator_key(op))
    return row is not None and row.family is not elementwise.foreach and "?" not in row.outputs


def seed(op: str, signature: Signature) -> Case:
    """A case of float32 and int32 tensors, to be turned into each combination as any other case is."""
    key = operator_key(signature.op)
    row = _rows().get(key)
    if row is None or len(row.inputs) != len(signature.inputs):
        raise Unsafe("there is no kernel case to start from, and no shape rule that gives one")
    low, high = next(((low, high) for names, low, high in _DOMAINS if names.search(key)), (-4, 4))
    data = Uniform(low, high, include_bounds=True)
    inputs = tuple(
        _input(name, parameter, row, data)
        for name, parameter in zip(row.inputs, signature.inputs, strict=True)
    )
    attrs = tuple(filter(None, map(_attr, signature.attrs)))
    case = Case("seed", op, "kernel", inputs, attrs=attrs)
    # A rule takes a left-out attribute for its own default, which need not be the definition's.
    defaults = [
        Attr(name=attr.name, type=attr.type or "any", value=attr.default)
        for attr in signature.attrs
        if attr.default is not UNSET
    ]
    inferred = infer_outputs(replace(case, attrs=(*attrs, *defaults)))
    shapes = inferred.shapes if isinstance(inferred, Outputs) else ()
    if len(shapes) != len(signature.outputs) or not shapes or None in shapes:
        raise Unsafe("there is no kernel case to start from, and the shape rule leaves an output open")
    return replace(case, outputs=tuple(map(_output, signature.outputs, shapes)))


def _input(name: str, parameter: Parameter, row: Row, data: Data) -> Operand:
    if parameter.optional:
        return Absent()
    if name in _AXES:
        return Tensor(dtype="int32", shape=(1,), data=Values([1]), const=parameter.value_depend)
    tensor = Tensor(dtype="float32", shape=_SHAPE, data=data)
    is_foreach = row.family is elementwise.foreach
    if parameter.is_list:
        return OperandList(items=(tensor, replace(tensor, shape=_SECOND_SHAPE) if is_foreach else tensor))
    if name == "scalars":
        return replace(tensor, shape=(2,))
    if name in _SINGLE or is_foreach:
        return replace(tensor, shape=(1,), data=Constant(2), const=parameter.value_depend)
    return tensor


def _attr(parameter: Parameter) -> Attr | None:
    kind = parameter.type or "any"
    if names_dtype(parameter) and kind in ("int", "dtype"):
        return Attr(name=parameter.name, type="int", value=0)
    if parameter.name in _AXES and kind in ("int", "list_int"):
        return Attr(name=parameter.name, type=kind, value=1 if kind == "int" else [1])
    if parameter.name == "N" and kind == "int":
        return Attr(name="N", type=kind, value=2)  # the length of the list
    if parameter.optional:
        return None
    if parameter.name in _SINGLE and kind == "float":
        return Attr(name=parameter.name, type=kind, value=2.0)
    if parameter.default is UNSET:
        raise Unsafe(f"there is no kernel case to take the attribute {parameter.name} from")
    return Attr(name=parameter.name, type=kind, value=parameter.default)


def _output(parameter: Parameter, shape: Shape | list[Shape] | None) -> Operand:
    if isinstance(shape, list):
        return OperandList(items=tuple(Tensor(dtype="float32", shape=one) for one in shape))
    return Tensor(dtype="float32", shape=shape or ())
