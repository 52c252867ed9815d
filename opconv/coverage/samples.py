"""A few of an operator's cases, as far as is needed to ask its checks about other cells."""

from typing import Any, NamedTuple

from msgspec import UNSET

from opconv.model.case import Absent, OperandList, Shape, Tensor
from opconv.model.walk import members
from opconv.project.cases import BoundCase

MOST_SAMPLES = 8


class Sample(NamedTuple):
    """By input, the number of its tensors, and the shape of the first unless it is a constant.

    `op` and `home` find the operator again.
    """

    op: str
    home: str
    counts: dict[str, int]
    shapes: dict[str, Shape]
    values: dict[str, Any]  # of the attributes

    @classmethod
    def of(cls, bound: BoundCase) -> "Sample":
        counts, shapes = {}, {}
        for operand in bound.case.inputs:
            name = operand.name or ""
            counts[name] = (
                len(operand.items) if isinstance(operand, OperandList) else int(type(operand) is not Absent)
            )
            first = next(members([operand]), None)
            if type(first) is Tensor and not first.const:
                shapes[name] = first.shape
        values = {attr.name or "": attr.value for attr in bound.case.attrs if attr.value is not UNSET}
        return cls(bound.stated.op, bound.home, counts, shapes, values)

    @property
    def rank(self) -> int:
        return max(map(len, self.shapes.values()), default=0)

    @property
    def of_highest_rank(self) -> list[str]:
        return [name for name, shape in self.shapes.items() if len(shape) == self.rank]
