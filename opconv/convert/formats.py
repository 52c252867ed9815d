"""The table of formats. Each tool has a package of its name here."""

from importlib import import_module

from opconv.convert.format import Format, Traits
from opconv.language import tr
from opconv.model.case import Case
from opconv.support.errors import OpconvError

_NAMES = ("atk", "msopst", "ttk")
DEFAULT_TOOL = "ttk"  # for new cases, and for text that no tool recognises

TOOLS: dict[str, Format] = {name: import_module(f"opconv.convert.{name}").FORMAT for name in _NAMES}
SUFFIXES = {name: tool.suffixes for name, tool in TOOLS.items()} | {"canonical": (".jsonl",)}
CASE_SUFFIXES = tuple(suffix for suffixes in SUFFIXES.values() for suffix in suffixes)
FormatName = str
_PLAIN = Traits()


def check_format(name: str) -> None:
    if name not in SUFFIXES:
        raise OpconvError(
            tr("unknown format {name!r}; choose from {suffixes}", name=name, suffixes=", ".join(SUFFIXES))
        )


def traits_of(name: str | None) -> Traits:
    return TOOLS[name].traits if name in TOOLS else _PLAIN


def is_described(case: Case) -> bool:
    """Whether the case's own tool would ask a plugin for its shapes or dtypes."""
    tool = TOOLS.get(case.source.format) if case.source and case.extras else None
    return tool is not None and tool.is_described(case)
