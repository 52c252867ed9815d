"""What a shape rule can do for the case to start from: mend its outputs, and make it small."""

from math import prod
from typing import TypeVar

from msgspec.structs import replace

from opconv.generate.targets import Targets, changed, paired
from opconv.model.case import Case, Operand, OperandList, Shape, Tensor
from opconv.model.data import Values
from opconv.model.formats import PLAIN_FORMATS
from opconv.operators.ops import Op, Outputs, find_op, infer_outputs
from opconv.operators.ops.elementwise import broadcast_given
from opconv.operators.ops.reductions import along_axis, reduction

Output = TypeVar("Output", bound=Operand)

# A tensor of this size takes no time to run, yet spans many blocks.
MOST_ELEMENTS = 2**16
# Longest axes to try. The shorter ones are even, for packed dtypes, and end inside a block.
_CAPS = (MOST_ELEMENTS, 4104, 200, 40, 10, 4, 2)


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
    op = find_op(name)
    if op is None or _is_foreach(op):
        return False
    return _takes_any_shapes(op) and all(output.shape != "?" for output in op.outputs)


def _is_plain(tensor: Tensor) -> bool:
    return tensor.format in PLAIN_FORMATS and tensor.stored_shape == tensor.shape


def with_due_outputs(case: Case) -> Case:
    """TTK passes a row whose output has the wrong shape, and a new case must not inherit that."""
    inferred = infer_outputs(case)
    if not isinstance(inferred, Outputs) or len(inferred.shapes) != len(case.outputs or ()):
        return case
    formats = {"ND", *(operand.format for operand in case.inputs[:1] if isinstance(operand, Tensor))}

    def mended(output: Output, due: Shape | list[Shape] | None) -> Output:
        if isinstance(output, OperandList) and isinstance(due, list) and len(due) == len(output.items):
            return replace(output, items=tuple(map(mended, output.items, due)))
        if not isinstance(output, Tensor) or not isinstance(due, tuple) or output.shape_from_data:
            return output
        is_judged = (
            _is_plain(output) and output.format in formats and (prod(due), prod(output.shape)) != (1, 1)
        )
        return replace(output, shape=due) if is_judged else output

    return replace(case, outputs=tuple(map(mended, case.outputs or (), inferred.shapes)))


def shrunk(case: Case, targets: Targets) -> Case:
    """The case with its longest axes cut short, where the operator's family allows any sizes."""
    given = [tensor for tensor, target in paired(case, targets) if not (target.is_index and target.is_input)]
    if not takes_any_sizes(case.op) or not all(_is_plain(x) and type(x.data) is not Values for x in given):
        return case

    def capped(tensor: Tensor, cap: int) -> Tensor:
        shape = tuple(min(size, cap) for size in tensor.shape)
        return replace(tensor, shape=shape, storage=tensor.storage and replace(tensor.storage, shape=None))

    fitting = (cap for cap in _CAPS if all(prod(capped(x, cap).shape) <= MOST_ELEMENTS for x in given))
    cap = next(fitting, _CAPS[-1])
    return changed(case, targets, lambda tensor, _: capped(tensor, cap) if tensor in given else tensor)
