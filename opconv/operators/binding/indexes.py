"""Integer ranges that are meant as the places along an axis."""

from msgspec.structs import replace

from opconv.model.case import Case, Operand, Tensor
from opconv.model.data import Uniform
from opconv.model.walk import map_members, members


def within_axes(case: Case) -> Case:
    """The case with each range that reaches one past an axis of another input narrowed to that axis.

    Real ATK cases index an axis of n with [0, n] or [-1, n - 1], so ATK evidently never draws those
    ends, though no document says so. A range whose bounds must appear is left alone.
    """
    given = [member for member in members(case.inputs) if type(member) is Tensor]

    def narrowed(operand: Operand) -> Operand:
        match operand:
            case Tensor(dtype="int32" | "int64", data=Uniform(int(low), int(high)) as data) if (
                data == Uniform(low, high)
            ):
                sizes = {size for other in given if other is not operand for size in other.shape if size}
                if low in (0, -high) and high in sizes:
                    return replace(operand, data=Uniform(low, high - 1))
                if low == -1 and high + 1 in sizes:
                    return replace(operand, data=Uniform(0, high))
        return operand

    inputs = map_members(narrowed, case.inputs)
    return case if inputs == case.inputs else replace(case, inputs=inputs)
