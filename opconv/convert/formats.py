"""The file formats. Each tool's is a package of its name, with a `reader` and a `writer`."""

from typing import Literal, NamedTuple

from opconv.model.case import Tool
from opconv.support.errors import OpconvError

FormatName = Literal[Tool, "canonical"]


class Format(NamedTuple):
    title: str
    suffixes: tuple[str, ...]  # the first is the one that is written


FORMATS: dict[FormatName, Format] = {
    "atk": Format("ATK", (".json",)),
    "msopst": Format("msOpST", (".json",)),
    "ttk": Format("TTK", (".csv", ".tsv", ".xlsx", ".xlsm")),
    "canonical": Format("JSON Lines", (".jsonl",)),
}


def check_format(name: str) -> None:
    if name not in FORMATS:
        raise OpconvError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
