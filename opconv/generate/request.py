"""What `fill` is asked for."""

from typing import Literal, NamedTuple, get_args

from opconv.convert.formats import TOOLS
from opconv.language import tr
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
            raise OpconvError(tr("unknown level {level}; choose kernel or api", level=shown(self.level)))
        if self.depth not in get_args(Depth):
            raise OpconvError(
                tr("unknown depth {depth}; choose dtypes, edges or pairs", depth=shown(self.depth))
            )
        if self.level == "api" and self.depth != "dtypes":
            raise OpconvError(tr("edges and pairs are made only for kernels; leave out --depth or --level"))
        tool = TOOLS.get(self.to or "")
        if tool and tool.dialects and self.level not in tool.dialects.values():
            raise OpconvError(
                tr(
                    "{title} has no {level} cases; choose another format with --to",
                    title=tool.title,
                    level=self.level,
                )
            )
        if tool and self.refusals and not tool.traits.states_failures:
            other = tool_for_refusals(self.level)
            raise OpconvError(
                tr(
                    "a case for {title} cannot expect a failure; use --refusals with --to {other}",
                    title=tool.title,
                    other=other,
                )
            )


def tool_for_refusals(level: str) -> Tool:
    """One whose cases can expect a failure, and that is meant for this level."""
    able = [
        name
        for name, tool in TOOLS.items()
        if tool.traits.states_failures and level in tool.dialects.values()
    ]
    return min(able, key=lambda name: TOOLS[name].traits.prefers_apis != (level == "api"))
