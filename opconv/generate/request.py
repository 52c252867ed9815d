"""What `fill` is asked for."""

from typing import Literal, NamedTuple, get_args

from opconv.model.case import Tool
from opconv.support.errors import OpconvError
from opconv.support.words import shown

Depth = Literal["dtypes", "edges", "pairs"]
FillLevel = Literal["kernel", "api"]


class Request(NamedTuple):
    """`chip` is in lower case, and `to` is the tool that the cases are written for."""

    chip: str | None = None
    to: Tool | None = None
    level: FillLevel = "kernel"
    depth: Depth = "dtypes"
    refusals: bool = False

    def check(self) -> None:
        if self.level not in get_args(FillLevel):
            raise OpconvError(f"unknown level {shown(self.level)}; choose kernel or api")
        if self.depth not in get_args(Depth):
            raise OpconvError(f"unknown depth {shown(self.depth)}; choose dtypes, edges or pairs")
        if self.level == "api" and self.depth != "dtypes":
            raise OpconvError("edges and pairs are made only for kernels; leave out --depth or --level")
        if self.level == "api" and self.to == "msopst":
            raise OpconvError("msOpST calls no API; use --to ttk or --to atk")
        if self.refusals and self.to == "ttk":
            raise OpconvError(
                "a TTK row cannot expect a failure; use --refusals with --to msopst or --to atk"
            )
