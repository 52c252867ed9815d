"""A first case from an operator's shape rule, for families in which any shapes will do."""

from msgspec import UNSET
from msgspec.structs import replace

from opconv.generate.attributes import names_dtype
from opconv.generate.targets import Unsafe
from opconv.model.case import Absent, Attr, Case, Operand, OperandList, Shape, Tensor
from opconv.model.data import Constant, Data, Uniform, Values
from opconv.operators.declared.signature import Parameter, Signature
from opconv.operators.ops import Op, Outputs, find_op, infer_outputs
from opconv.operators.ops.elementwise import broadcast_given
from opconv.operators.ops.reductions import along_axis, reduction

# Rows fill whole bytes of any packed dtype, and end inside a 32-byte block of most.
_SHAPE = (33, 40)
_SECOND_SHAPE = (72,)
_AXES = frozenset({"axis", "axes", "dim", "dimension"})
_SINGLE = frozenset({"value", "alpha", "scalar"})


def _takes_any_shapes(op: Op) -> bool:
    """Whether tensors of one shape, with data from a plain range, always make a valid call."""
    if op.domain.floats is None:
        return False
    if op.rule:
        return op.rule in (broadcast_given, along_axis, reduction)
    return op.inputs == (op.outputs[0].shape,) or "+" in op.outputs[0].shape or _is_foreach(op)


def _is_foreach(op: Op) -> bool:
    return op.outputs[0].shape in op.lists


def takes_any_sizes(name: str) -> bool:
    """Sizes that are equal need only stay equal, and those of 1 stay 1."""
    op = find_op(name, "kernel")
    if op is None or _is_foreach(op):
        return False
    return _takes_any_shapes(op) and all(output.shape != "?" for output in op.outputs)


def seed(op: str, signature: Signature) -> Case:
    """A case of float32 and int32 tensors, to be turned into each combination as any other case is."""
    row = find_op(signature.op, "kernel")
    if (
        row is None
        or not row.domain.floats
        or not _takes_any_shapes(row)
        or len(row.inputs) != len(signature.inputs)
    ):
        raise Unsafe("there is no kernel case to start from, and no shape rule that gives one")
    data = Uniform(*row.domain.floats, include_bounds=True)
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


def _input(name: str, parameter: Parameter, row: Op, data: Data) -> Operand:
    if parameter.optional:
        return Absent()
    if name in _AXES:
        return Tensor(dtype="int32", shape=(1,), data=Values([1]), const=parameter.value_depend)
    tensor = Tensor(dtype="float32", shape=_SHAPE, data=data)
    is_foreach = _is_foreach(row)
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
