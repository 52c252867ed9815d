"""What a built-in reference states about itself."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from typing import Any

from opconv.execute.references.builtin.parameters import Parameters


@dataclass(frozen=True, eq=False)
class Formula:
    """`numpy` declares the parameters: inputs first, attributes keyword-only, with their defaults.

    `torch` is given the same values, all by place unless it declares them alike. Neither sees a float
    narrower than float32. The strings that list names are separated by spaces.
    """

    serves: str  # one name of each `Op` that it computes; the `Op` has the other names
    numpy: Callable[..., Any]
    torch: Callable[..., Any] | str  # or the name of a function in `torch`
    _: KW_ONLY
    widens: bool = True
    elementwise: bool = False  # its inputs meet in one dtype, and may be in any format
    floating: bool = False  # integers are taken as floats
    also_gives: str = ""  # dtypes that a kernel's output may have besides the one of its `Op`
    kinds: str = "bool int float"  # of the inputs that it handles
    lists: str = ""  # parameters that are passed as flat Python lists, whether tensors or attributes
    numbers: str = ""  # likewise, as one Python number
    gathers: str = ""  # inputs that are lists of tensors
    apart: str = "condition mask"  # inputs that keep their own dtype
    ignores: str = ""  # attributes that change nothing, or that the declared outputs repeat
    statistics: Sequence[int] = ()  # outputs that cases declare flat as often as in their true shape
    only: Mapping[str, Sequence[Any]] = field(default_factory=dict)  # the values that are handled

    @cached_property
    def parameters(self) -> Parameters:
        return Parameters(self.numpy)

    @cached_property
    def plain(self) -> set[str]:
        return {*self.lists.split(), *self.numbers.split()}
